//! `braid generate`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use serde_json::json;

use super::files::write_with_folders;
use super::output::{conclude, progress};
use crate::service::count;

#[derive(Args)]
pub(super) struct Arguments {
    /// How many flows to make
    #[arg(long, default_value_t = 1000, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    flows: u32,
    /// The same seed gives the same estate
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// A new or empty folder
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Print the answer as JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(Arguments { flows, seed, out, json }: Arguments) -> Result<()> {
    ensure!(!out.read_dir().is_ok_and(|mut entries| entries.next().is_some()), "{} is not empty", out.display());
    let working = progress("generating", None);
    for file in braid_seed::generate(flows as usize, seed).files {
        write_with_folders(&out.join(file.path), &file.text)?;
    }
    drop(working);
    let line = format!("wrote {} to {}", count(flows as usize, "flow"), out.display());
    conclude(json, &json!({ "flows": flows, "folder": out.to_string_lossy() }), line)
}
