//! `braid lineage --drop` and `--draft`.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use clap::ValueEnum;
use serde_json::{Value, json};

use super::show::{BLOCKERS, blocker, column, spell};
use super::{Arguments, show};
use crate::cli::client::Client;
use crate::cli::exit::Tripped;
use crate::cli::files::{file_input, file_name};
use crate::cli::output::{list, say, suggestions, text, warn};
use crate::service::count;

const FIELDS: &str = "files { path status diagnostics { severity line message } } changes { kind flow before after column { ...column } }
    breaks { flow writes certain column { ...column } } downstream { datasets { namespace name } flows { name } truncated }";
const COLUMN: &str = "fragment column on Column { dataset { namespace name } name }";

/// Each includes the one before.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub(super) enum Level {
    /// A flow uses, or may use, a column that would be gone
    Break,
    /// A flow is downstream of the change
    Change,
    /// Something that was not understood may be affected
    Doubt,
}

impl Level {
    pub fn judge(self, impact: &Value) -> Result<()> {
        let findings = [
            (Self::Break, &impact["breaks"], "the change breaks a flow, or may"),
            (Self::Change, &impact["downstream"]["flows"], "flows are downstream of the change"),
            (Self::Doubt, &impact["blockers"]["nodes"], "the change may affect what was not understood"),
        ];
        let tripped = findings.into_iter().find(|(level, found, _)| *level <= self && !list(found).is_empty());
        tripped.map_or(Ok(()), |(.., why)| Err(Tripped(why.to_owned()).into()))
    }
}

pub(super) fn drop_query() -> String {
    format!(
        "query($dataset: String!, $namespace: String, $column: String, $asOf: Int) {{
            dropImpact(dataset: $dataset, namespace: $namespace, column: $column, asOf: $asOf) {{ {FIELDS} {BLOCKERS} }} }}
        {COLUMN}"
    )
}

pub(super) async fn of_drafts(client: &Client, Arguments { draft, path, dialect, .. }: &Arguments) -> Result<Value> {
    ensure!(path.is_none() || draft.len() == 1, "--as takes a single draft");
    let stored = client.nodes("files", "", "path").await?;
    let stored: Vec<_> = stored.iter().map(|file| text(&file["path"])).collect();
    let mut files = Vec::new();
    for file in draft {
        let path = path.clone().map_or_else(|| stored_path(file, &stored), Ok)?;
        let input = file_input(file, &path, *dialect)?;
        if !stored.contains(&path.as_str()) {
            warn(format!(
                "no file is stored as \"{path}\", so it is taken for a new one; --as names the file that it replaces"
            ));
        }
        files.push(input);
    }
    let query =
        format!("query($files: [FileInput!]!) {{ draftImpact(files: $files) {{ {FIELDS} {BLOCKERS} }} }} {COLUMN}");
    Ok(client.ask(&query, json!({ "files": files })).await?["draftImpact"].take())
}

/// The stored path that shares the longest end with the path on disk. One that shares only the file's name must be the
/// only one of that name.
fn stored_path(file: &Path, stored: &[&str]) -> Result<String> {
    let on_disk = std::path::absolute(file)?.to_string_lossy().replace('\\', "/");
    let shared = |path: &&str| path.rsplit('/').zip(on_disk.rsplit('/')).take_while(|(a, b)| a == b).count();
    let longest = stored.iter().map(shared).max().unwrap_or(0).max(1);
    match stored.iter().filter(|path| shared(path) == longest).collect::<Vec<_>>()[..] {
        [] => Ok(file_name(file)),
        [only] => Ok((*only).to_owned()),
        ref several => bail!("{} may replace several files, so give --as{}", file.display(), suggestions(several)),
    }
}

pub(super) fn show(impact: &Value) -> Result<()> {
    for file in list(&impact["files"]) {
        say(format!("Draft of {}: {}", text(&file["path"]), text(&file["status"]).to_lowercase()))?;
        for fault in list(&file["diagnostics"]).iter().filter(|it| it["severity"] != "NOTE") {
            let line = fault["line"].as_u64().map(|line| format!("line {line}: ")).unwrap_or_default();
            say(format!("  {line}{}", text(&fault["message"])))?;
        }
    }
    if !list(&impact["files"]).is_empty() {
        say(format!("{} would differ", count(list(&impact["changes"]).len(), "column")))?;
    }
    list(&impact["changes"]).iter().try_for_each(show_change)?;
    say(format!("{} would break", count(list(&impact["breaks"]).len(), "use")))?;
    for found in list(&impact["breaks"]) {
        let verb = if found["writes"] == true { "write" } else { "read" };
        let verb = if found["certain"] == true { format!("{verb}s") } else { format!("may {verb}") };
        let used = &found["column"];
        let used = if used["name"] == "*" { spell(&used["dataset"]) } else { column(used) };
        say(format!("  {} {verb} {used}", text(&found["flow"])))?;
    }
    show::walk(&impact["downstream"], "downstream")?;
    if list(&impact["files"]).is_empty() && list(&impact["breaks"]).is_empty() {
        say("No flow is known to read or write a column of that name. Is it spelled as in the flows?")?;
    }
    let blockers = list(&impact["blockers"]["nodes"]);
    if !blockers.is_empty() {
        say("Lineage cannot show whether these are affected")?;
    }
    blockers.iter().try_for_each(|it| say(format!("  {}", blocker(it))))?;
    if impact["blockers"]["truncated"] == true { say("  and more") } else { Ok(()) }
}

fn show_change(change: &Value) -> Result<()> {
    let (kind, flow) = (text(&change["kind"]).to_lowercase(), change["flow"].as_str().unwrap_or("its definition"));
    say(format!("  {kind:<7}  {}, in {flow}", column(&change["column"])))?;
    match (change["before"].as_str(), change["after"].as_str()) {
        (Some(before), Some(after)) if before != after => say(format!("           {before}  ->  {after}")),
        _ => Ok(()),
    }
}
