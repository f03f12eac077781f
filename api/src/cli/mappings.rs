//! `braid export-mappings`.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::Args;
use serde_json::{Value, json};

use super::client::{Client, Connection};
use super::files::{is_in_the_way, write_with_folders};
use super::output::{list, print_json, progress, say, text, warn};
use crate::service::{clean_path, count};

const QUERY: &str = "query($flow: String) { mappingExport(flow: $flow) {
    files { path text flow isSubflow } refusals { flow subflow step reason } notes } }";

#[derive(Args)]
pub(super) struct Arguments {
    /// A subflow or one of its callers. Without it, every refactored Kettle and Hop flow
    flow: Option<String>,
    /// The folder to write to. Each file goes under its path in the repository
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Replace files that are there. The new ones lack your passwords
    #[arg(long)]
    overwrite: bool,
    /// Write the rest even if the tool cannot express some calls, whose steps then stay in their files
    #[arg(long)]
    partial: bool,
    /// Print what was written as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    connection: Connection,
}

pub(super) async fn run(Arguments { flow, out, overwrite, partial, json, connection }: Arguments) -> Result<()> {
    let working = progress("exporting", None);
    let client = connection.open(false).await?;
    let name = match flow {
        Some(given) => Some(subflow_or_flow(&client, &given).await?),
        None => None,
    };
    let mut export = client.ask(QUERY, json!({ "flow": name })).await?["mappingExport"].take();
    client.close().await?;
    drop(working);
    let (files, refusals) = (list(&export["files"]), list(&export["refusals"]));
    refusals.iter().for_each(show_refusal);
    match (files.is_empty(), refusals.len()) {
        (true, 0) => bail!("no Kettle or Hop flow is refactored"),
        (true, _) => bail!("no call can be written"),
        (false, refused @ 1..) if !partial => {
            bail!("nothing was written, since {} cannot be: --partial writes the others", count(refused, "call"))
        }
        _ => write(files, &out, overwrite)?,
    }
    if json {
        let files = export["files"].as_array_mut().into_iter().flatten();
        files.filter_map(Value::as_object_mut).for_each(|file| _ = file.remove("text"));
        return print_json(&export);
    }
    for file in files {
        let role = if file["isSubflow"] == true { "subflow" } else { "caller " };
        say(format!("{role}  {}", out.join(text(&file["path"])).display()))?;
    }
    list(&export["notes"]).iter().try_for_each(|note| say(text(note)))?;
    say("Braid imports these files to the same steps. It has not run them in their tool.")
}

/// A subflow also goes by the name that `braid refactor apply` gave it.
async fn subflow_or_flow(client: &Client, given: &str) -> Result<String> {
    let query = "query($name: String!) { refactoring(name: $name) { subflow { name } } }";
    match client.ask(query, json!({ "name": given })).await?["refactoring"]["subflow"]["name"].as_str() {
        Some(name) => Ok(name.to_owned()),
        None => client.flow_name(given).await,
    }
}

fn show_refusal(refusal: &Value) {
    let step = refusal["step"].as_str().map(|step| format!(", step \"{step}\"")).unwrap_or_default();
    let (flow, subflow) = (text(&refusal["flow"]), text(&refusal["subflow"]));
    warn(format!("{flow}{step}: cannot call {subflow}: {}", text(&refusal["reason"])));
}

/// Writes nothing if any file is in the way. One that holds the same text is not.
fn write(files: &[Value], out: &Path, overwrite: bool) -> Result<()> {
    let files = files.iter().map(|file| Ok((out.join(clean_path(text(&file["path"]))?), text(&file["text"]))));
    let files = files.collect::<Result<Vec<_>>>()?;
    if let Some((path, _)) = files.iter().find(|(path, text)| !overwrite && is_in_the_way(path, text)) {
        bail!("nothing was written, since {} exists: --overwrite replaces it", path.display());
    }
    files.iter().try_for_each(|(path, text)| write_with_folders(path, text))
}
