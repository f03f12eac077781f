//! `braid drift`.

use anyhow::Result;
use clap::Args;
use serde_json::{Value, json};

use super::client::Connection;
use super::exit::trip_on_any;
use super::output::{list, number, print_json, progress, say, text};
use crate::service::count;

const QUERY: &str = "query($prefix: String, $tag: String, $flow: String, $first: Int!, $places: Int!) {
    drift(prefix: $prefix, tag: $tag, flow: $flow, first: $first) { totalCount nodes { scope difference hasMajority
        variants { text example count places(first: $places) { flow { name } step { name origin line } } } } } }";

/// For each variant, and for each of its texts, when the answer is for people.
const MAX_PLACES: i32 = 8;
const MAX_CHARS: usize = 400;

#[derive(Args)]
pub(super) struct Arguments {
    /// List only the drift in which this flow has a part
    flow: Option<String>,
    /// Compare only the flows whose names begin so
    #[arg(long)]
    prefix: Option<String>,
    /// Compare only the flows with this tag
    #[arg(long)]
    tag: Option<String>,
    /// The most findings to list
    #[arg(long, value_name = "COUNT", default_value_t = 20)]
    first: u16,
    /// Exit with 3 if any copies differ
    #[arg(long)]
    fail_on_any: bool,
    /// Print the answer as JSON, with every place and whole texts
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    connection: Connection,
}

pub(super) async fn run(
    Arguments { flow, prefix, tag, first, fail_on_any, json, connection }: Arguments,
) -> Result<()> {
    let working = progress("comparing", None);
    let client = connection.open(false).await?;
    client.warn_if_none_chosen(prefix.as_deref(), tag.as_deref()).await?;
    let flow = client.optional_flow_name(flow.as_deref()).await?;
    let places = if json { i32::MAX } else { MAX_PLACES };
    let variables = json!({ "prefix": prefix, "tag": tag, "flow": flow, "first": first, "places": places });
    let found = &client.ask(QUERY, variables).await?["drift"];
    client.close().await?;
    drop(working);
    if json { print_json(found) } else { show_all(found) }?;
    trip_on_any(fail_on_any, &found["totalCount"], "finding")
}

fn show_all(found: &Value) -> Result<()> {
    let (findings, total) = (list(&found["nodes"]), number(&found["totalCount"]));
    findings.iter().try_for_each(show)?;
    match findings.len() < total {
        true => say(format!("{} of {}: raise --first for more.", findings.len(), count(total, "finding"))),
        false => say(count(total, "finding")),
    }
}

fn show(drift: &Value) -> Result<()> {
    let scope = text(&drift["scope"]).to_lowercase();
    let difference = match (&*scope, text(&drift["difference"])) {
        ("script", "STEP") => "a few lines".to_owned(),
        (_, difference) => format!("one {}", difference.to_lowercase()),
    };
    let majority = if drift["hasMajority"] == true { "" } else { ", with no majority" };
    say(format!("Copies of one {scope} differ by {difference}{majority}"))?;
    for variant in list(&drift["variants"]) {
        let (copies, places) = (variant["count"].as_u64().unwrap_or(0), list(&variant["places"]));
        let mut lines = text(&variant["text"]).lines();
        say(format!("{copies:>5} x {}", shorten(lines.next().unwrap_or("(absent)"))))?;
        lines.try_for_each(|line| say(format!("        {}", shorten(line))))?;
        variant["example"].as_str().map_or(Ok(()), |example| say(format!("        as in {}", shorten(example))))?;
        for place in places {
            let step = &place["step"];
            let line = step["line"].as_u64().map(|line| format!(":{line}")).unwrap_or_default();
            let origin = step["origin"].as_str().map(|origin| format!("  {origin}")).unwrap_or_default();
            say(format!("          {}{line}{origin}", text(&place["flow"]["name"])))?;
        }
        if copies > places.len() as u64 {
            say(format!("          and {} more", copies - places.len() as u64))?;
        }
    }
    say("")
}

fn shorten(line: &str) -> String {
    line.char_indices().nth(MAX_CHARS).map_or_else(|| line.to_owned(), |(end, _)| format!("{}...", &line[..end]))
}
