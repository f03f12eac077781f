//! `braid statistics`.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use braid_formats::file_too_large;
use braid_schema::Limit;
use clap::{Args, Subcommand};
use serde_json::{Value, json};

use super::client::{Client, Common};
use super::finite::finite;
use super::lineage::spell;
use super::output::{list, number, print_json, progress, say, table, text, warn};
use crate::service::count;

const IMPORT: &str = "mutation($csv: String!, $flow: String, $run: String, $decimal: DecimalMark, $dayFirst: Boolean,
        $version: Int, $skipInvalid: Boolean!) {
    importStatistics(csv: $csv, flow: $flow, version: $version, run: $run, decimal: $decimal, dayFirst: $dayFirst,
            skipInvalid: $skipInvalid) {
        recorded repeated rejected runs problems { place message } warnings { place message } } }";
const FLOWS: &str = "query($after: String) { page: measuredFlows(after: $after) {
    nodes { flow { name version } version runs } pageInfo { hasNextPage endCursor } } }";
const DATASETS: &str = "query($after: String) { page: measuredDatasets(after: $after) {
    nodes { dataset { namespace name } rows } pageInfo { hasNextPage endCursor } } }";
const SETTINGS: &str = "mutation($settings: StatisticsSettingsInput!) { setStatisticsSettings(settings: $settings) {
    method alpha windowRuns windowSeconds aging engine threadStartSeconds } }";

#[derive(Args)]
pub(super) struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Record the runs in a CSV file, under headings such as flow,run,at,step,rows_in,rows_out,seconds.
    Import(Import),
    /// List the flows and datasets that have runs.
    List(Common),
    /// Show or change how forecasts are made.
    Settings(Settings),
}

#[derive(Args)]
struct Import {
    /// With `-`, it is read from standard input
    file: PathBuf,
    /// The flow of the rows that name none
    #[arg(long)]
    flow: Option<String>,
    /// The version that ran, for the rows that name none. By default the current one
    #[arg(long)]
    version: Option<i32>,
    /// The run of the rows that name none
    #[arg(long, value_name = "ID")]
    run: Option<String>,
    /// The decimal mark, if the file's numbers leave it open
    #[arg(long, value_parser = ["point", "comma"], ignore_case = true)]
    decimal: Option<String>,
    /// 01/03/2026 is the first of March
    #[arg(long, conflicts_with = "month_first")]
    day_first: bool,
    /// 01/03/2026 is the third of January
    #[arg(long)]
    month_first: bool,
    /// That of a file without a byte order mark
    #[arg(long, value_name = "NAME", default_value = "utf-8", value_parser = encoding)]
    encoding: &'static encoding_rs::Encoding,
    /// Record the valid rows. Otherwise one invalid row refuses the file
    #[arg(long)]
    skip_invalid: bool,
    #[command(flatten)]
    common: Common,
}

#[derive(Args)]
struct Settings {
    /// How the next run's figure follows from the earlier ones
    #[arg(long, value_parser = ["exponential", "moving", "weighted", "regression"], ignore_case = true)]
    method: Option<String>,
    /// The weight of a new run in the exponential average, 0.001 to 1
    #[arg(long, value_parser = finite)]
    alpha: Option<f64>,
    /// The most runs in the window of the other methods, 1 to 1000
    #[arg(long, value_name = "RUNS")]
    window_runs: Option<u32>,
    /// How far that window reaches back from the latest run. 0 removes the limit
    #[arg(long, value_name = "SECONDS", value_parser = finite)]
    window_seconds: Option<f64>,
    /// The part by which each run lowers the stored probability of the second of two filters
    #[arg(long, value_parser = finite)]
    aging: Option<f64>,
    /// Whose formulas say how a step's time grows with its rows
    #[arg(long, value_parser = ["hashing", "nested-loop"], ignore_case = true)]
    engine: Option<String>,
    /// What it takes to start a parallel lane
    #[arg(long, value_name = "SECONDS", value_parser = finite)]
    thread_start: Option<f64>,
    #[command(flatten)]
    common: Common,
}

pub(super) async fn run(Arguments { command }: Arguments) -> Result<()> {
    let (Command::Import(Import { common, .. }) | Command::List(common) | Command::Settings(Settings { common, .. })) =
        &command;
    let client = common.connection.open(false).await?;
    let (answer, show): (_, fn(&Value) -> Result<()>) = match &command {
        Command::Import(arguments) => (import(&client, arguments).await, show_receipt),
        Command::List(_) => (measured(&client).await, show_measured),
        Command::Settings(arguments) => (settings(&client, arguments).await, show_settings),
    };
    client.close().await?;
    if common.json { print_json(&answer?) } else { show(&answer?) }
}

async fn import(client: &Client, arguments: &Import) -> Result<Value> {
    let shown = || arguments.file.display().to_string();
    let bytes = read(&arguments.file).with_context(shown)?;
    let (csv, encoding, is_damaged) = arguments.encoding.decode(&bytes);
    ensure!(
        !is_damaged && !csv.contains('\0'),
        "{} is not text in {}: save it as CSV in UTF-8, or name its encoding, as in --encoding windows-1252",
        shown(),
        encoding.name()
    );
    let flow = client.optional_flow_name(arguments.flow.as_deref()).await?;
    let variables = json!({
        "csv": csv, "flow": flow, "run": arguments.run, "decimal": arguments.decimal.as_deref().map(enum_value),
        "dayFirst": (arguments.day_first || arguments.month_first).then_some(arguments.day_first),
        "version": arguments.version, "skipInvalid": arguments.skip_invalid,
    });
    let _progress = progress("recording", None);
    Ok(client.ask(IMPORT, variables).await?["importStatistics"].take())
}

fn read(file: &Path) -> Result<Vec<u8>> {
    let source: Box<dyn Read> =
        if file == Path::new("-") { Box::new(std::io::stdin()) } else { Box::new(std::fs::File::open(file)?) };
    let mut bytes = Vec::new();
    source.take(Limit::FileBytes.get() as u64 + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() <= Limit::FileBytes.get(), file_too_large());
    Ok(bytes)
}

fn encoding(label: &str) -> Result<&'static encoding_rs::Encoding, &'static str> {
    encoding_rs::Encoding::for_label_no_replacement(label.as_bytes()).ok_or("give a name such as windows-1252")
}

fn enum_value(word: &str) -> String {
    word.to_uppercase().replace('-', "_")
}

async fn measured(client: &Client) -> Result<Value> {
    Ok(json!({ "flows": client.pages(FLOWS, json!({})).await?, "datasets": client.pages(DATASETS, json!({})).await? }))
}

async fn settings(client: &Client, given: &Settings) -> Result<Value> {
    let mut settings = json!({
        "method": given.method.as_deref().map(enum_value), "alpha": given.alpha, "windowRuns": given.window_runs,
        "aging": given.aging, "engine": given.engine.as_deref().map(enum_value), "threadStartSeconds": given.thread_start,
    });
    if let Some(seconds) = given.window_seconds {
        settings["windowSeconds"] = json!((seconds != 0.0).then_some(seconds));
    }
    Ok(client.ask(SETTINGS, json!({ "settings": settings })).await?["setStatisticsSettings"].take())
}

fn show_receipt(receipt: &Value) -> Result<()> {
    for (kind, remarks) in [("left out", "problems"), ("warning", "warnings")] {
        list(&receipt[remarks])
            .iter()
            .for_each(|it| warn(format!("{kind}: {}: {}", text(&it["place"]), text(&it["message"]))));
    }
    say(format!(
        "Recorded {}, with {}. Known already: {}. Left out: {}.",
        count(number(&receipt["recorded"]), "row"),
        count(number(&receipt["runs"]), "new run"),
        number(&receipt["repeated"]),
        number(&receipt["rejected"])
    ))
}

fn show_measured(measured: &Value) -> Result<()> {
    let (flows, datasets) = (list(&measured["flows"]), list(&measured["datasets"]));
    if flows.is_empty() && datasets.is_empty() {
        return say("No run is recorded. Import some with `braid statistics import FILE`.");
    }
    if !flows.is_empty() {
        let row = |it: &Value| {
            let version = format!("{} of {}", it["version"], it["flow"]["version"]);
            [text(&it["flow"]["name"]).to_owned(), version, it["runs"].to_string()]
        };
        table(["flow", "version", ">runs"], flows.iter().map(row))?;
    }
    if !datasets.is_empty() {
        let row = |it: &Value| [spell(&it["dataset"]), format!("{:.0}", it["rows"].as_f64().unwrap_or(0.0))];
        table(["dataset", ">rows"], datasets.iter().map(row))?;
    }
    Ok(())
}

fn show_settings(settings: &Value) -> Result<()> {
    let flags = [
        ("method", "method"),
        ("alpha", "alpha"),
        ("window-runs", "windowRuns"),
        ("window-seconds", "windowSeconds"),
        ("aging", "aging"),
        ("engine", "engine"),
        ("thread-start", "threadStartSeconds"),
    ];
    let row = |(flag, field): (&str, &str)| match &settings[field] {
        Value::Null => [flag.to_owned(), "no limit".to_owned()],
        Value::String(word) => [flag.to_owned(), word.to_lowercase().replace('_', "-")],
        number => [flag.to_owned(), number.to_string()],
    };
    table(["setting", "value"], flags.map(row))
}
