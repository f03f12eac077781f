//! `braid backup`, `braid check` and `braid rebuild`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use braid_store::Location;
use clap::Args;
use serde_json::json;

use super::output::{conclude, print_json, progress, say};
use super::repository::Repository;
use crate::service::{Service, count};

#[derive(Args)]
pub(super) struct Backup {
    /// The new data folder. To restore it, name it with --data
    #[arg(value_name = "DIR")]
    to: PathBuf,
    #[command(flatten)]
    common: Arguments,
}

#[derive(Args)]
pub(super) struct Arguments {
    /// Print the answer as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    repository: Repository,
}

pub(super) async fn back_up(Backup { to, common: Arguments { json, repository } }: Backup) -> Result<()> {
    let working = progress("copying", None);
    repository.existing()?.back_up(&Location::folder(&to)).await?;
    drop(working);
    conclude(json, &json!({ "folder": to.to_string_lossy() }), format!("backed up to {}", to.display()))
}

pub(super) async fn check(Arguments { json, repository }: Arguments) -> Result<()> {
    let working = progress("checking", None);
    let service = Service::open(&repository.existing()?).await?;
    let problems = service.check().await?;
    service.close().await?;
    drop(working);
    let revision = service.revision();
    match (json, problems.is_empty()) {
        (true, _) => print_json(&json!({ "revision": revision, "problems": problems }))?,
        (false, true) => say(format!("revision {revision} is sound"))?,
        (false, false) => problems.iter().try_for_each(say)?,
    }
    ensure!(problems.is_empty(), "found {}", count(problems.len(), "problem"));
    Ok(())
}

pub(super) async fn rebuild(Arguments { json, repository }: Arguments) -> Result<()> {
    let working = progress("rebuilding", None);
    let service = Service::open(&repository.existing()?).await?;
    let event = service.rebuild().await?;
    service.close().await?;
    drop(working);
    let line = match &event {
        Some(event) => format!("rebuilt as revision {}: {}", event.revision, event.summary),
        None => "rebuilt, and no flow changed".to_owned(),
    };
    conclude(json, &json!({ "revision": service.revision(), "summary": event.map(|event| event.summary) }), line)
}
