//! `braid dictionary`.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, Subcommand};
use serde_json::{Value, json};

use super::client::{Client, Connection};
use super::files::read_text;
use super::moment::{Moment, moment};
use super::output::{drawn_names, list, print, print_json, progress, say, suggestions, table, text, warn};
use crate::service::count;

const FIND: &str = "query($pattern: String!, $prefix: String, $tag: String, $after: String) {
    flowsWithPattern(pattern: $pattern, prefix: $prefix, tag: $tag, after: $after) {
        truncated nodes { flow { name } count } pageInfo { hasNextPage endCursor } } }";
const MATCHES: &str =
    "query($name: String!, $prefer: [ID!]) { flow(name: $name) { bpmn(prefer: $prefer) { truncatedPatterns
    matches { id pattern title chosen drawnAs parent overlaps steps { id name origin } } } } }";

/// For each match, when the answer is for people.
const MAX_NAMED: usize = 4;

#[derive(Args)]
pub(super) struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Print the answer as JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// List the entries, with the number of flows that hold each.
    List {
        /// A revision, a day or an instant
        #[arg(long, value_name = "WHEN", value_parser = moment)]
        as_of: Option<Moment>,
        #[command(flatten)]
        connection: Connection,
    },
    /// Print an entry's JSON.
    Show {
        /// A revision, a day or an instant
        #[arg(long, value_name = "WHEN", value_parser = moment)]
        as_of: Option<Moment>,
        #[command(flatten)]
        entry: Named,
    },
    /// Add the entries in a JSON file, each in place of any of its name.
    Set {
        /// One entry, or a list of them
        file: PathBuf,
        #[command(flatten)]
        connection: Connection,
    },
    /// Remove an entry, a built-in one too.
    Remove(Named),
    /// Bring back a built-in entry that was replaced or removed.
    Restore(Named),
    /// List the flows that hold a pattern.
    Find {
        /// Only the flows whose names begin so
        #[arg(long)]
        prefix: Option<String>,
        /// Only the flows with this tag
        #[arg(long)]
        tag: Option<String>,
        #[command(flatten)]
        entry: Named,
    },
    /// List the patterns in a flow, with those that lost an overlap.
    Matches {
        /// The flow's name, or the end of it
        flow: String,
        /// A match or a pattern that is to win its overlaps
        #[arg(long, value_name = "ID")]
        prefer: Vec<String>,
        #[command(flatten)]
        connection: Connection,
    },
}

#[derive(Args)]
struct Named {
    /// The entry's name, in any letter case
    name: String,
    #[command(flatten)]
    connection: Connection,
}

pub(super) async fn run(Arguments { command, json }: Arguments) -> Result<()> {
    let working = progress("reading the dictionary", None);
    let client = match &command {
        Command::Set { connection, .. } => connection.open(true),
        Command::List { connection, .. } | Command::Matches { connection, .. } => connection.open(false),
        Command::Show { entry, .. }
        | Command::Find { entry, .. }
        | Command::Remove(entry)
        | Command::Restore(entry) => entry.connection.open(false),
    };
    let client = client.await?;
    let answer = ask(&client, &command).await;
    client.close().await?;
    drop(working);
    let answer = answer?;
    match command {
        _ if json => print_json(&answer),
        Command::List { .. } => show_entries(list(&answer)),
        Command::Show { .. } => print(&format!("{}\n", text(&answer["json"]))),
        Command::Set { .. } => list(&answer)
            .iter()
            .try_for_each(|it| say(format!("{} {}", text(&it["origin"]).to_lowercase(), text(&it["name"])))),
        Command::Remove(_) | Command::Restore(_) => {
            say(format!("{}; revision {}", text(&answer["summary"]), answer["revision"]))
        }
        Command::Find { .. } => show_flows(&answer),
        Command::Matches { .. } => show_matches(&answer),
    }
}

async fn ask(client: &Client, command: &Command) -> Result<Value> {
    Ok(match command {
        Command::List { as_of, .. } => entries(client, *as_of, "title description composite flowCount").await?,
        Command::Show { as_of, entry } => named(client, *as_of, &entry.name).await?,
        Command::Set { file, .. } => {
            let shown = || file.display().to_string();
            let json = read_text(file).with_context(shown)?;
            let query = "mutation($json: String!) { it: setDictionaryEntries(json: $json) { name origin } }";
            client.ask(query, json!({ "json": json })).await.with_context(shown)?["it"].take()
        }
        Command::Remove(entry) | Command::Restore(entry) => {
            let verb = if matches!(command, Command::Remove(_)) { "remove" } else { "restore" };
            let query =
                format!("mutation($name: String!) {{ it: {verb}DictionaryEntry(name: $name) {{ revision summary }} }}");
            client.ask(&query, json!({ "name": named(client, None, &entry.name).await?["name"] })).await?["it"].take()
        }
        Command::Find { prefix, tag, entry } => {
            client.warn_if_none_chosen(prefix.as_deref(), tag.as_deref()).await?;
            let pattern = named(client, None, &entry.name).await?["name"].take();
            let (mut variables, mut nodes) = (json!({ "pattern": pattern, "prefix": prefix, "tag": tag }), Vec::new());
            loop {
                let page = client.ask(FIND, variables.clone()).await?["flowsWithPattern"].take();
                nodes.extend_from_slice(list(&page["nodes"]));
                if page["pageInfo"]["hasNextPage"] != true {
                    break json!({ "nodes": nodes, "truncated": page["truncated"] });
                }
                variables["after"] = page["pageInfo"]["endCursor"].clone();
            }
        }
        Command::Matches { flow, prefer, .. } => {
            let name = client.flow_name(flow).await?;
            let mut answer = client.ask(MATCHES, json!({ "name": name, "prefer": prefer })).await?;
            ensure!(!answer["flow"].is_null(), "there is no flow \"{name}\"");
            answer["flow"]["bpmn"].take()
        }
    })
}

async fn entries(client: &Client, as_of: Option<Moment>, fields: &str) -> Result<Value> {
    let query = format!("query($asOf: Int) {{ dictionary(asOf: $asOf) {{ entries {{ name origin {fields} }} }} }}");
    let variables = json!({ "asOf": Moment::revision(as_of, client).await? });
    Ok(client.ask(&query, variables).await?["dictionary"]["entries"].take())
}

async fn named(client: &Client, as_of: Option<Moment>, name: &str) -> Result<Value> {
    let all = entries(client, as_of, "json").await?;
    let same = list(&all).iter().filter(|it| text(&it["name"]).eq_ignore_ascii_case(name));
    if let Some(entry) = same.min_by_key(|it| it["name"] != name) {
        return Ok(entry.clone());
    }
    let (names, given) = (list(&all).iter().map(|it| text(&it["name"])), name.to_lowercase());
    let is_near = |own: &str| own.contains(&given) || strsim::jaro_winkler(own, &given) > 0.85;
    bail!("the dictionary has no entry \"{name}\"{}", suggestions(names.filter(|it| is_near(&it.to_lowercase()))))
}

fn show_entries(entries: &[Value]) -> Result<()> {
    let row = |it: &Value| {
        [
            text(&it["name"]).to_owned(),
            if it["composite"] == true { "pattern" } else { "mapping" }.to_owned(),
            text(&it["origin"]).to_lowercase().replace('_', "-"),
            it["flowCount"].as_u64().map(|count| count.to_string()).unwrap_or_default(),
            text(&it["description"]).to_owned(),
        ]
    };
    table(["name", "kind", "origin", ">flows", "description"], entries.iter().map(row))
}

fn show_flows(found: &Value) -> Result<()> {
    let flows = list(&found["nodes"]);
    if !flows.is_empty() {
        table(
            [">matches", "flow"],
            flows.iter().map(|it| [it["count"].to_string(), text(&it["flow"]["name"]).into()]),
        )?;
    }
    if found["truncated"] == true {
        warn("the search used up its budget in some flows, so there may be more");
    }
    say(count(flows.len(), "flow"))
}

fn show_matches(diagram: &Value) -> Result<()> {
    let row = |it: &Value| {
        let rivals = list(&it["overlaps"]).iter().map(text).collect::<Vec<_>>().join(", ");
        let form = text(&it["drawnAs"]).to_lowercase().replace('_', "-");
        let drawn = match it["parent"].as_str() {
            _ if it["chosen"] == false => format!("no: lost to {rivals}"),
            Some(parent) => format!("{form} in {parent}"),
            None => form,
        };
        let names = drawn_names(&it["steps"]);
        let more = if names.len() > MAX_NAMED { ", ..." } else { "" };
        [text(&it["id"]).to_owned(), drawn, names[..names.len().min(MAX_NAMED)].join(", ") + more]
    };
    for pattern in list(&diagram["truncatedPatterns"]) {
        warn(format!("the search for {} used up its budget, so there may be more", text(pattern)));
    }
    match list(&diagram["matches"]) {
        [] => say("The flow holds no composite pattern."),
        matches => table(["id", "drawn", "steps"], matches.iter().map(row)),
    }
}
