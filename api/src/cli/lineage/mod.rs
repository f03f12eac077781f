//! `braid lineage`.

mod impact;
mod show;

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::{Args, ValueEnum};
use serde_json::{Value, json};
pub(super) use show::{BLOCKERS, blocker, place, spell};

use super::client::{Client, Connection, graphql_name};
use super::moment::{Moment, moment};
use super::output::{list, print_json, progress, suggestions, text};
use super::typos::nearest;
use crate::graphql::Dialect;

const WALK: &str = "query($dataset: String!, $namespace: String, $column: String, $direction: Direction!, $depth: Int,
        $directOnly: Boolean!, $asOf: Int, $edges: Boolean!) {
    lineage(dataset: $dataset, namespace: $namespace, column: $column, direction: $direction, depth: $depth,
            directOnly: $directOnly, asOf: $asOf) {
        datasets { namespace name } flows { name } truncated columnEdges @include(if: $edges) { ...edge } } }";
const PATH: &str = "query($from: ColumnInput!, $to: ColumnInput!, $directOnly: Boolean!, $asOf: Int) {
    lineagePath(from: $from, to: $to, directOnly: $directOnly, asOf: $asOf) { truncated hops { ...edge } } }";
const EDGE: &str = "fragment edge on ColumnEdge { source { ...column } target { ...column } direct certain
    transformations derivations { flow step { name line } expression } }
fragment column on Column { dataset { namespace name } name }";

#[derive(Args)]
pub(super) struct Arguments {
    /// A table, file or variable, as qualified in the flows: sales.orders
    #[arg(required_unless_present = "draft")]
    dataset: Option<String>,
    /// Start from this column of it
    #[arg(long)]
    column: Option<String>,
    /// Needed only when the name is ambiguous
    #[arg(long)]
    namespace: Option<String>,
    #[arg(long, value_enum, ignore_case = true, default_value_t = Direction::Upstream, conflicts_with_all = ["to", "impact"])]
    direction: Direction,
    /// The most hops from one dataset to the next
    #[arg(long, conflicts_with_all = ["to", "impact"])]
    depth: Option<u16>,
    /// From a column, leave out what only steers, such as join keys and conditions
    #[arg(long, requires = "column", conflicts_with = "impact")]
    direct_only: bool,
    /// Show the path from the column to --to-column of this dataset
    #[arg(long, value_name = "DATASET", requires_all = ["column", "to_column"], conflicts_with = "impact")]
    to: Option<String>,
    /// The column at which the path ends
    #[arg(long, value_name = "COLUMN", requires = "to")]
    to_column: Option<String>,
    /// Needed only when the name after --to is ambiguous
    #[arg(long, value_name = "NAMESPACE", requires = "to")]
    to_namespace: Option<String>,
    /// Show the impact of dropping the column, or without one the dataset
    #[arg(long, group = "impact")]
    drop: bool,
    /// Show the impact of importing these files in place of their stored versions
    #[arg(long, value_name = "FILE", num_args = 1.., group = "impact")]
    #[arg(conflicts_with_all = ["dataset", "column", "namespace", "as_of"])]
    draft: Vec<PathBuf>,
    /// The path in the repository of a single draft, if its path on disk does not end in it
    #[arg(long = "as", value_name = "PATH", requires = "draft")]
    path: Option<String>,
    /// The dialect of drafts, if not that of their stored versions
    #[arg(long, value_enum, ignore_case = true, value_name = "NAME", requires = "draft")]
    dialect: Option<Dialect>,
    /// Exit with 3 if the impact is this or worse
    #[arg(long, value_enum, ignore_case = true, value_name = "LEVEL", requires = "impact")]
    fail_on: Option<impact::Level>,
    /// A revision, an RFC 3339 instant, or a day as YYYY-MM-DD, which means its end in UTC
    #[arg(long, value_name = "WHEN", value_parser = moment)]
    as_of: Option<Moment>,
    /// Print the answer as JSON, with every column edge
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    connection: Connection,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum Direction {
    #[value(alias = "up")]
    Upstream,
    #[value(alias = "down")]
    Downstream,
}

pub(super) async fn run(arguments: Arguments) -> Result<()> {
    let working = progress("walking", None);
    let client = arguments.connection.open(false).await?;
    let answer = ask(&client, &arguments).await?;
    client.close().await?;
    drop(working);
    match (arguments.json, arguments.drop || !arguments.draft.is_empty(), &arguments.to) {
        (true, ..) => print_json(&answer)?,
        (_, true, _) => impact::show(&answer)?,
        (.., Some(_)) => show::path(&answer)?,
        _ => show::walk(&answer, &graphql_name(arguments.direction).to_lowercase())?,
    }
    arguments.fail_on.map_or(Ok(()), |level| level.judge(&answer))
}

async fn ask(client: &Client, arguments: &Arguments) -> Result<Value> {
    let Arguments { column, namespace, direction, depth, direct_only, json, .. } = arguments;
    let Some(dataset) = &arguments.dataset else { return impact::of_drafts(client, arguments).await };
    let as_of = Moment::revision(arguments.as_of, client).await?;
    let mut variables = json!({ "dataset": dataset, "namespace": namespace, "column": column });
    let (field, query) = if arguments.drop {
        ("dropImpact", impact::drop_query())
    } else if let Some(to) = &arguments.to {
        let to = json!({ "dataset": to, "namespace": arguments.to_namespace, "column": arguments.to_column });
        variables = json!({ "from": variables, "to": to, "directOnly": direct_only });
        ("lineagePath", format!("{PATH} {EDGE}"))
    } else {
        variables = json!({
            "dataset": dataset, "namespace": namespace, "column": column, "direction": graphql_name(direction),
            "depth": depth, "directOnly": direct_only, "edges": *json || column.is_some(),
        });
        ("lineage", format!("{WALK} {EDGE}"))
    };
    variables["asOf"] = json!(as_of);
    let answer = client.ask(&query, variables).await?[field].take();
    if answer.is_null() {
        require(client, dataset, namespace, as_of).await?;
        require(client, arguments.to.as_ref().unwrap_or(dataset), &arguments.to_namespace, as_of).await?;
    }
    Ok(answer)
}

/// Fails, with the names that may be meant, if no flow uses the dataset.
async fn require(client: &Client, dataset: &str, namespace: &Option<String>, as_of: Option<i64>) -> Result<()> {
    let query = "query($name: String!, $namespace: String, $asOf: Int) {
        lineage(dataset: $name, namespace: $namespace, direction: UPSTREAM, depth: 0, asOf: $asOf) { truncated }
        datasets(containing: $name, first: 10) { nodes { dataset { namespace name } } } }";
    let near = client.ask(query, json!({ "name": dataset, "namespace": namespace, "asOf": as_of })).await?;
    if near["lineage"].is_null() {
        ensure!(as_of.is_none(), "no flow read or wrote \"{dataset}\" at that time");
        let mut names: Vec<_> = list(&near["datasets"]["nodes"]).iter().map(|it| spell(&it["dataset"])).collect();
        if names.is_empty() {
            let query = "query($after: String) { page: datasets(after: $after) {
                nodes { dataset { name } } pageInfo { hasNextPage endCursor } } }";
            let all = client.pages(query, json!({})).await?;
            names.extend(
                nearest(dataset, all.iter().map(|it| text(&it["dataset"]["name"]))).into_iter().map(From::from),
            );
        }
        bail!("no flow reads or writes \"{dataset}\"{}", suggestions(names));
    }
    Ok(())
}
