//! `braid rows`.

use anyhow::Result;
use clap::Args;
use serde_json::{Value, json};

use super::client::{Common, graphql_name};
use super::lineage::spell;
use super::output::{list, print_json, say, table, text};
use crate::graphql::Storage;

const SET: &str = "mutation($datasets: [DatasetStatisticsInput!]!) {
    setDatasetStatistics(datasets: $datasets) { dataset { namespace name } rows storage used } }";
const LIST: &str = "query($after: String) { page: datasetStatistics(after: $after) {
    nodes { dataset { namespace name } rows storage used } pageInfo { hasNextPage endCursor } } }";

#[derive(Args)]
pub(super) struct Arguments {
    /// Datasets and their rows, as orders=1500000. Without any, those that were given are listed
    #[arg(value_name = "DATASET=ROWS", value_parser = count)]
    counts: Vec<(String, Option<u64>)>,
    /// That of all these datasets. Needed only when a name is ambiguous
    #[arg(long, requires = "counts")]
    namespace: Option<String>,
    /// How all these datasets are read, if not as the flows say: a table may be a view over a file
    #[arg(long, value_enum, ignore_case = true, requires = "counts")]
    storage: Option<Storage>,
    #[command(flatten)]
    common: Common,
}

pub(super) async fn run(
    Arguments { counts, namespace, storage, common: Common { json, connection } }: Arguments,
) -> Result<()> {
    let client = connection.open(false).await?;
    let mut datasets = Vec::new();
    if counts.is_empty() {
        datasets = client.pages(LIST, json!({})).await?;
    } else {
        let input = |(dataset, rows): (String, Option<u64>)| {
            let mut input = json!({ "dataset": dataset, "namespace": namespace, "rows": rows });
            if storage.is_some() || rows.is_none() {
                input["storage"] = json!(storage.map(graphql_name));
            }
            input
        };
        let inputs: Vec<_> = counts.into_iter().map(input).collect();
        datasets
            .extend_from_slice(list(&client.ask(SET, json!({ "datasets": inputs })).await?["setDatasetStatistics"]));
    }
    client.close().await?;
    if json {
        return print_json(&datasets.into());
    }
    if datasets.is_empty() {
        return say("No dataset has a row count. Give some, as in `braid rows orders=1500000`.");
    }
    table([">rows", "dataset", "read as", "note"], datasets.iter().map(row))
}

fn row(known: &Value) -> [String; 4] {
    [
        known["rows"].as_u64().map_or("default".to_owned(), |rows| rows.to_string()),
        spell(&known["dataset"]),
        text(&known["storage"]).to_lowercase(),
        if known["used"] == true { "" } else { "no flow reads or writes it" }.to_owned(),
    ]
}

fn count(given: &str) -> Result<(String, Option<u64>), &'static str> {
    let parse = |(dataset, rows): (&str, &str)| {
        Some((dataset.to_owned(), if rows == "default" { None } else { Some(rows.parse().ok()?) }))
    };
    given.rsplit_once('=').and_then(parse).ok_or("give a dataset, `=`, and a whole number or `default`")
}
