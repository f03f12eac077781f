//! `braid check`, `braid rebuild` and `braid purge`.

use anyhow::{Result, ensure};
use clap::Args;
use serde_json::{Value, json};

use super::client::Common;
use super::output::{conclude, list, print_json, progress, say, text};
use crate::service::count;

#[derive(Args)]
pub(super) struct Purge {
    /// The flow's whole name
    flow: String,
    /// Remove the flow first, so that no version stays
    #[arg(long)]
    remove: bool,
    /// Confirm that this cannot be undone
    #[arg(long, required = true)]
    yes: bool,
    #[command(flatten)]
    common: Common,
}

pub(super) async fn check(Common { json, connection }: Common) -> Result<()> {
    let working = progress("checking", None);
    let answer = connection.open(false).await?.ask_once("{ revision problems: check }", json!({})).await?;
    drop(working);
    let problems = list(&answer["problems"]);
    match (json, problems.is_empty()) {
        (true, _) => print_json(&answer)?,
        (false, true) => say(format!("revision {} is sound", answer["revision"]))?,
        (false, false) => problems.iter().map(text).try_for_each(say)?,
    }
    ensure!(problems.is_empty(), "found {}", count(problems.len(), "problem"));
    Ok(())
}

pub(super) async fn rebuild(Common { json, connection }: Common) -> Result<()> {
    let working = progress("rebuilding", None);
    let client = connection.open(false).await?;
    let event = client.ask("mutation { rebuild { revision summary } }", json!({})).await?["rebuild"].take();
    let revision = client.ask("{ revision }", json!({})).await?["revision"].take();
    client.close().await?;
    drop(working);
    let line = match &event {
        Value::Null => "rebuilt, and no flow changed".to_owned(),
        event => format!("rebuilt as revision {}: {}", event["revision"], text(&event["summary"])),
    };
    conclude(json, &json!({ "revision": revision, "summary": event["summary"] }), line)
}

pub(super) async fn purge(Purge { flow, remove, common: Common { json, connection }, .. }: Purge) -> Result<()> {
    let working = progress("purging", None);
    let (client, name) = (connection.open(false).await?, json!({ "name": flow }));
    let before =
        client.ask("query($name: String!) { viewer { role } flow(name: $name) { name } }", name.clone()).await?;
    ensure!(before["viewer"]["role"] == "ADMIN", "this takes an admin's token");
    client.require_whole_flow_name(&flow).await?;
    if remove && !before["flow"].is_null() {
        client.ask("mutation($name: String!) { removeFlow(name: $name) { revision } }", name.clone()).await?;
    }
    let query = "mutation($name: String!) { purgeFlow(name: $name) { event { revision } erasedVersions keptVersions sharedWith } }";
    let purge = client.ask(query, name).await?["purgeFlow"].take();
    client.close().await?;
    drop(working);
    if json {
        return print_json(&purge);
    }
    say(format!("erased {} of {flow}", count(list(&purge["erasedVersions"]).len(), "version")))?;
    if let kept @ 1.. = list(&purge["keptVersions"]).len() {
        say(format!("kept {} of its present file; --remove erases the flow whole", count(kept, "version")))?;
    }
    let mut sharing = list(&purge["sharedWith"]).iter().map(text);
    sharing.try_for_each(|name| say(format!("an erased version's text stays as the source of {name}")))
}
