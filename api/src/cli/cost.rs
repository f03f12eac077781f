//! `braid cost`.

use anyhow::{Result, ensure};
use clap::Args;
use serde_json::{Value, json};

use super::client::Common;
use super::estimate::duration;
use super::finite::finite;
use super::output::{list, number, print_json, say, table, text};
use crate::service::count;

const QUERY: &str = "query($name: String!, $version: Int, $whatIf: [WhatIfInput!]!, $scale: Float!) {
    flow(name: $name, version: $version) { cost(whatIf: $whatIf, scale: $scale) {
        workSeconds busySeconds elapsedSeconds measuredSeconds basis partial runs carriedFromVersion notes
        assumed { namespace name } bottleneck { step { id name } share wholeSeconds } criticalPath { step { id name } }
        trend { direction secondsPerRun changePerRun rowsChangePerRun points { run at seconds rows } }
        correlations { first second firstKeeps secondKeeps bothKeep }
        steps { step { id name origin kind } rowsIn rowsOut selectivity seconds waitSeconds share frequency rounds
            rowsBasis timeBasis critical partial runs paths { port share measured } } } } }";

#[derive(Args)]
pub(super) struct Arguments {
    /// The flow's name, the end of it, or the path of its file
    name: String,
    /// An earlier version of it
    #[arg(long)]
    version: Option<i32>,
    /// Suppose that a dataset had these rows, as orders=5000000. May be repeated
    #[arg(long, value_name = "DATASET=ROWS", value_parser = size)]
    what_if: Vec<(String, u64)>,
    /// That of these datasets. Needed only when a name is ambiguous
    #[arg(long, requires = "what_if")]
    namespace: Option<String>,
    /// Suppose that all other inputs were this many times as large
    #[arg(long, value_name = "FACTOR", default_value_t = 1.0, value_parser = finite)]
    scale: f64,
    #[command(flatten)]
    common: Common,
}

pub(super) async fn run(
    Arguments { name, version, what_if, namespace, scale, common: Common { json, connection } }: Arguments,
) -> Result<()> {
    let client = connection.open(false).await?;
    let name = client.flow_name(&name).await?;
    let input = |(dataset, rows): (String, u64)| json!({ "dataset": dataset, "namespace": namespace, "rows": rows });
    let what_if: Vec<_> = what_if.into_iter().map(input).collect();
    let variables = json!({ "name": name, "version": version, "whatIf": what_if, "scale": scale });
    let cost = client.ask(QUERY, variables).await?["flow"]["cost"].take();
    client.close().await?;
    let version = version.map(|version| format!(" of version {version}")).unwrap_or_default();
    ensure!(!cost.is_null(), "there is no flow \"{name}\"{version}");
    if json {
        return print_json(&cost);
    }
    let headings = [">id", "step", ">rows in", ">rows out", "rows are", ">time", ">share", "time is"];
    table(headings, list(&cost["steps"]).iter().map(row))?;
    say("")?;
    summary(&cost).into_iter().try_for_each(|(label, line)| say(format!("{label:<15}{line}")))?;
    if !list(&cost["notes"]).is_empty() {
        say("")?;
    }
    list(&cost["notes"]).iter().try_for_each(|note| say(text(note)))
}

fn row(step: &Value) -> [String; 8] {
    let rows = |rows: &Value| format!("{:.0}", rows.as_f64().unwrap_or(0.0));
    let rows_in: Vec<_> = list(&step["rowsIn"]).iter().map(rows).collect();
    let has_rows = !rows_in.is_empty() || step["rowsOut"] != 0.0 || step["rowsBasis"] == "MEASURED";
    let basis = text(&step["timeBasis"]).to_lowercase();
    [
        text(&step["step"]["id"]).to_owned(),
        text(&step["step"]["name"]).to_owned(),
        rows_in.join(" + "),
        if has_rows { rows(&step["rowsOut"]) } else { String::new() },
        if has_rows { text(&step["rowsBasis"]).to_lowercase() } else { String::new() },
        duration(&step["seconds"]),
        percent(&step["share"]),
        if step["partial"] == true { format!("{basis}, partial") } else { basis },
    ]
}

fn summary(cost: &Value) -> Vec<(&'static str, String)> {
    let name = |step: &Value| text(&step["step"]["name"]).to_owned();
    let runs = match cost["carriedFromVersion"].as_i64() {
        Some(version) => format!("by the runs of version {version}"),
        None => count(number(&cost["runs"]), "run"),
    };
    let mut lines = vec![
        ("Total work", format!("{} ({}, {runs})", duration(&cost["workSeconds"]), text(&cost["basis"]).to_lowercase())),
        ("Elapsed", format!("{} if independent steps run at once", duration(&cost["elapsedSeconds"]))),
    ];
    if !cost["measuredSeconds"].is_null() {
        lines.push(("Runs take", duration(&cost["measuredSeconds"])));
    }
    if let bottleneck @ Value::Object(_) = &cost["bottleneck"] {
        let share = bottleneck["wholeSeconds"].as_f64().zip(cost["workSeconds"].as_f64()).map(|(own, all)| own / all);
        lines.push(("Bottleneck", format!("{}, with {} of the work", name(bottleneck), percent(&json!(share)))));
    }
    let mut path: Vec<_> = list(&cost["criticalPath"]).iter().map(name).collect();
    path.dedup();
    lines.push(("Critical path", path.join(" > ")));
    if let trend @ Value::Object(_) = &cost["trend"] {
        let change = match (trend["changePerRun"].as_f64(), trend["rowsChangePerRun"].as_f64()) {
            _ if trend["direction"] == "STEADY" => String::new(),
            (Some(seconds), _) => format!(" by {} a run", duration(&seconds.abs().into())),
            (None, rows) => format!(" by {:.0} rows a run", rows.unwrap_or(0.0).abs()),
        };
        let (direction, runs) = (text(&trend["direction"]).to_lowercase(), list(&trend["points"]).len());
        lines.push(("Trend", format!("{direction}{change}, over the latest {runs} runs")));
    }
    lines
}

fn percent(share: &Value) -> String {
    format!("{:.0}%", 100.0 * share.as_f64().unwrap_or(0.0))
}

fn size(given: &str) -> Result<(String, u64), &'static str> {
    let parse = |(dataset, rows): (&str, &str)| Some((dataset.to_owned(), rows.parse().ok()?));
    given.rsplit_once('=').and_then(parse).ok_or("give a dataset, `=`, and a whole number")
}
