//! `braid datasets`, `braid variables` and `braid source-to-target`.

use std::collections::BTreeSet;

use anyhow::Result;
use clap::Args;
use serde_json::{Value, json};

use super::client::{Common, Connection};
use super::lineage::{BLOCKERS, blocker, place, spell};
use super::moment::{Moment, moment};
use super::output::{list, print, print_json, progress, say, table, text};
use crate::service::count;

const DATASET: &str = "dataset { namespace name }";
const WRITES: &str =
    "writes { flow { name } steps { step { name line } mode conditions } calls { job callee conditions } }";

#[derive(Args)]
pub(super) struct Datasets {
    /// Only those that flows write and none is known to read
    #[arg(long, group = "finding")]
    unread: bool,
    /// Only the columns that flows write and no reader of their dataset names
    #[arg(long, group = "finding")]
    unread_columns: bool,
    /// Only those that several flows write, with how and when each does
    #[arg(long, group = "finding")]
    several_writers: bool,
    #[command(flatten)]
    listing: Listing,
}

#[derive(Args)]
pub(super) struct Listing {
    /// A revision, an RFC 3339 instant, or a day as YYYY-MM-DD, which means its end in UTC
    #[arg(long, value_name = "WHEN", value_parser = moment)]
    as_of: Option<Moment>,
    #[command(flatten)]
    common: Common,
}

#[derive(Args)]
pub(super) struct Mapping {
    /// Only the flows whose names begin with this
    #[arg(long)]
    prefix: Option<String>,
    /// Only the flows with this tag
    #[arg(long)]
    tag: Option<String>,
    /// Add the sources that only steer, such as join keys and conditions
    #[arg(long)]
    indirect: bool,
    /// A revision, an RFC 3339 instant, or a day as YYYY-MM-DD, which means its end in UTC
    #[arg(long, value_name = "WHEN", value_parser = moment)]
    as_of: Option<Moment>,
    /// Print the rows as JSON objects, not as CSV
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    connection: Connection,
}

pub(super) async fn datasets(Datasets { unread, unread_columns, several_writers, listing }: Datasets) -> Result<()> {
    if unread || unread_columns {
        let selection = format!("{DATASET} columns unused writers {{ name }} {BLOCKERS}");
        return listing.list("unread", &format!("columns: {unread_columns}"), &selection, show_unread).await;
    }
    if several_writers {
        return listing.list("datasets", "severalWriters: true", &format!("{DATASET} {WRITES}"), show_writers).await;
    }
    let show = |datasets: &[Value]| {
        let number = |flows: &Value| list(flows).len().to_string();
        let row = |it: &Value| [number(&it["readers"]), number(&it["writers"]), spell(&it["dataset"])];
        table([">readers", ">writers", "dataset"], datasets.iter().map(row))
    };
    listing.list("datasets", "", &format!("{DATASET} readers {{ name }} writers {{ name }}"), show).await
}

pub(super) async fn variables(listing: Listing) -> Result<()> {
    let show = |variables: &[Value]| {
        say(count(variables.len(), "variable"))?;
        for variable in variables {
            match text(&variable["namespace"]).split_once(':') {
                Some((_, owner)) => say(format!("{} (of {owner})", text(&variable["name"])))?,
                None => say(text(&variable["name"]))?,
            }
            for (field, verb) in [("setters", "set"), ("suppliers", "supplied"), ("readers", "read")] {
                list(&variable[field])
                    .iter()
                    .try_for_each(|flow| say(format!("  {verb} by {}", text(&flow["name"]))))?;
            }
        }
        Ok(())
    };
    listing.list("variables", "", "name namespace setters { name } suppliers { name } readers { name }", show).await
}

pub(super) async fn source_to_target(
    Mapping { prefix, tag, indirect, as_of, json, connection }: Mapping,
) -> Result<()> {
    let query = "query($prefix: String, $tag: String, $indirect: Boolean!, $asOf: Int) {
        sourceToTarget(prefix: $prefix, tag: $tag, indirect: $indirect, asOf: $asOf) }";
    let working = progress("tracing", None);
    let client = connection.open(false).await?;
    client.warn_if_none_chosen(prefix.as_deref(), tag.as_deref()).await?;
    let as_of = Moment::revision(as_of, &client).await?;
    let answer =
        client.ask(query, json!({ "prefix": prefix, "tag": tag, "indirect": indirect, "asOf": as_of })).await?;
    client.close().await?;
    drop(working);
    let sheet = text(&answer["sourceToTarget"]);
    if json { print_json(&objects(sheet)?) } else { print(sheet) }
}

/// Without the quotes that keep a spreadsheet from running a cell.
fn objects(sheet: &str) -> Result<Value> {
    let mut reader = csv::Reader::from_reader(sheet.as_bytes());
    let headings = reader.headers()?.clone();
    let object = |row: csv::StringRecord| -> Value {
        headings.iter().zip(&row).map(|(heading, cell)| (heading, cell.strip_prefix('\'').unwrap_or(cell))).collect()
    };
    reader.records().map(|row| Ok(object(row?))).collect()
}

impl Listing {
    async fn list(self, field: &str, arguments: &str, selection: &str, show: fn(&[Value]) -> Result<()>) -> Result<()> {
        let working = progress("looking", None);
        let client = self.common.connection.open(false).await?;
        let query = format!(
            "query($asOf: Int, $after: String) {{ page: {field}(asOf: $asOf, after: $after, {arguments}) {{
                nodes {{ {selection} }} pageInfo {{ hasNextPage endCursor }} }} }}"
        );
        let nodes = client.pages(&query, json!({ "asOf": Moment::revision(self.as_of, &client).await? })).await?;
        client.close().await?;
        drop(working);
        if self.common.json { print_json(&nodes.into()) } else { show(&nodes) }
    }
}

/// The blockers that could read any dataset are listed once.
fn show_unread(unread: &[Value]) -> Result<()> {
    let is_general = |it: &&Value| it["kind"] == "RUNS_UNKNOWN_CODE" || it["kind"] == "MISSING_CALLEE";
    let (mut general, mut has_more) = (BTreeSet::new(), false);
    for (unused, title) in [(true, "Unused in this estate"), (false, "No known reader, but one cannot be ruled out")] {
        let found: Vec<_> = unread.iter().filter(|it| it["unused"] == unused).collect();
        say(format!("{title}: {}", found.len()))?;
        for it in found {
            let columns: Vec<_> = list(&it["columns"]).iter().map(text).collect();
            say(format!(
                "  {}{}{}",
                spell(&it["dataset"]),
                if columns.is_empty() { "" } else { ": " },
                columns.join(", ")
            ))?;
            list(&it["writers"])
                .iter()
                .try_for_each(|flow| say(format!("      written by {}", text(&flow["name"]))))?;
            let (any, own): (Vec<_>, Vec<_>) = list(&it["blockers"]["nodes"]).iter().partition(is_general);
            own.into_iter().try_for_each(|it| say(format!("      {}", blocker(it))))?;
            match (it["blockers"]["truncated"] == true, any.is_empty()) {
                (true, true) => say("      and more")?,
                (is_cut, _) => has_more |= is_cut,
            }
            general.extend(any.into_iter().map(blocker));
        }
    }
    if !general.is_empty() {
        say("These may read any dataset")?;
    }
    general
        .iter()
        .map(String::as_str)
        .chain(has_more.then_some("and more"))
        .try_for_each(|line| say(format!("  {line}")))
}

fn show_writers(datasets: &[Value]) -> Result<()> {
    let only_if = |it: &Value| match list(&it["conditions"]) {
        [] => String::new(),
        conditions => format!(", only if {}", conditions.iter().map(text).collect::<Vec<_>>().join(" and ")),
    };
    say(format!("{} with several writers", count(datasets.len(), "dataset")))?;
    for dataset in datasets {
        say(spell(&dataset["dataset"]))?;
        for write in list(&dataset["writes"]) {
            for step in list(&write["steps"]) {
                let mode = step["mode"].as_str().unwrap_or("unknown").to_lowercase();
                say(format!("  {mode:<7}  {}{}", place(&write["flow"]["name"], &step["step"]), only_if(step)))?;
            }
            for call in list(&write["calls"]) {
                let callee = if call["callee"] == write["flow"]["name"] { "it" } else { text(&call["callee"]) };
                say(format!("           {} runs {callee}{}", text(&call["job"]), only_if(call)))?;
            }
        }
    }
    Ok(())
}
