//! `braid advise`.

mod batch;
mod estate;
mod pipeline;
mod schedule;

use anyhow::{Result, ensure};
use clap::{Args, Subcommand};
use serde_json::Value;

use super::client::{Common, Connection};
use super::lineage::spell;
use super::output::{list, progress, say, text};

const DOUBTS: &str = "doubts { kind message }";
const LINKS: &str = "waitsFor { task name kind certain dataset { namespace name } }";
const SIMULATED_RUNS: &str = "simulation(seed: $seed) { simulated runs meanSeconds p95Seconds maxSeconds utilization brokenDependencies truncated }";
/// The most links or doubts that are shown for one task or job.
const MAX_SHOWN: usize = 2;
const YEAR: f64 = 365.0 * 86_400.0;

#[derive(Args)]
pub(super) struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Show which steps, statements or entries of a flow can run at once.
    Schedule(schedule::Arguments),
    /// Order the estate's jobs by their lineage.
    Estate(estate::Arguments),
    /// Group the steps of flows that run often into stages, for a budget of threads.
    Pipeline(pipeline::Arguments),
    /// Find the batch key, batch size and waiting time under a latency limit.
    Batch(batch::Arguments),
}

#[derive(Args)]
struct Simulated {
    /// Seeds the simulation
    #[arg(long, default_value_t = 1)]
    seed: i32,
    #[command(flatten)]
    common: Common,
}

pub(super) async fn run(Arguments { command }: Arguments) -> Result<()> {
    match command {
        Command::Schedule(arguments) => schedule::run(arguments).await,
        Command::Estate(arguments) => estate::run(arguments).await,
        Command::Pipeline(arguments) => pipeline::run(arguments).await,
        Command::Batch(arguments) => batch::run(arguments).await,
    }
}

/// The field that a query of one flow's advice calls `answer`.
async fn ask(
    connection: &Connection,
    flow: &str,
    (declared, field): (&str, &str),
    mut variables: Value,
) -> Result<Value> {
    let _working = progress("advising", None);
    let client = connection.open(false).await?;
    let name = client.flow_name(flow).await?;
    variables["name"] = name.as_str().into();
    let query = format!(
        "query($name: String!, $seed: Int!, {declared}) {{ flow(name: $name) {{ advice {{ answer: {field} }} }} }}"
    );
    let mut answer = client.ask(&query, variables).await?;
    client.close().await?;
    ensure!(!answer["flow"].is_null(), "there is no flow \"{name}\"");
    Ok(answer["flow"]["advice"]["answer"].take())
}

/// To three digits, or whole.
fn figure(value: &Value) -> String {
    match value.as_f64() {
        Some(number @ 100.0..) => format!("{number:.0}"),
        Some(number) => format!("{number:.2e}").parse().unwrap_or(number).to_string(),
        None => "unlimited".to_owned(),
    }
}

/// Minutes would be too coarse to hold against a limit, and guessed row counts can multiply to ages.
fn duration(seconds: &Value) -> String {
    match seconds.as_f64().unwrap_or(0.0) {
        1.0..1200.0 => format!("{} s", figure(seconds)),
        YEAR.. => "over a year".to_owned(),
        _ => super::estimate::duration(seconds),
    }
}

/// What a task or a job waits for, those with a reason in the data first.
fn awaited(links: &Value) -> String {
    let mut links: Vec<&Value> = list(links).iter().collect();
    links.sort_by_key(|link| link["dataset"].is_null());
    let describe = |link: &&Value| match (&link["dataset"], text(&link["name"])) {
        (Value::Null, name) => name.to_owned(),
        (dataset, name) => format!("{name} [{}{}]", spell(dataset), if link["certain"] == true { "" } else { "?" }),
    };
    let more = (links.len() > MAX_SHOWN).then(|| format!("and {} more", links.len() - MAX_SHOWN));
    links.iter().take(MAX_SHOWN).map(describe).chain(more).collect::<Vec<_>>().join(", ")
}

/// The times of a flow's or the estate's schedule.
fn say_times(schedule: &Value, cores: i32) -> Result<()> {
    let [planned, serial, least] = ["seconds", "serialSeconds", "longestPathSeconds"].map(|it| duration(&schedule[it]));
    let cores = crate::service::count(cores as usize, "core");
    say(format!("Estimated: {planned} on {cores}, against {serial} in a row. The longest path takes {least}."))?;
    let simulation = &schedule["simulation"];
    if simulation["runs"] == 0 {
        return say("It is too large to be simulated.");
    }
    let [mean, p95] = ["meanSeconds", "p95Seconds"].map(|it| duration(&simulation[it]));
    let (runs, broken) = (&simulation["runs"], &simulation["brokenDependencies"]);
    say(format!(
        "Simulated: {mean} on average and {p95} at the 95th percentile of {runs} runs, with {broken} broken dependencies."
    ))
}

/// A paragraph, if there is anything to say.
fn say_all(heading: &str, lines: impl IntoIterator<Item = impl AsRef<str>>) -> Result<()> {
    let mut lines = lines.into_iter().peekable();
    if lines.peek().is_some() {
        say("")?;
        say(heading)?;
    }
    lines.try_for_each(|line| say(format!("  {}", line.as_ref())))
}

fn say_caveats(advice: &Value) -> Result<()> {
    say_all("Doubts", list(&advice["doubts"]).iter().map(|doubt| text(&doubt["message"])))?;
    say_all("Notes", list(&advice["notes"]).iter().map(text))
}

fn doubts_of<'a>(name: &'a Value, item: &'a Value) -> impl Iterator<Item = String> + 'a {
    let doubts = list(&item["doubts"]);
    let more = (doubts.len() > MAX_SHOWN).then_some("more with --json");
    let messages = doubts.iter().take(MAX_SHOWN).map(|doubt| text(&doubt["message"])).chain(more);
    messages.map(|message| format!("{}: {message}", text(name)))
}
