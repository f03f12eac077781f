//! `braid advise schedule`.

use anyhow::Result;
use clap::{Args, ValueEnum};
use serde_json::{Value, json};

use super::{
    DOUBTS, LINKS, SIMULATED_RUNS, Simulated, ask, doubts_of, duration, figure, say_all, say_caveats, say_times,
};
use crate::cli::client::graphql_name;
use crate::cli::output::{list, print_json, say, text};

const DECLARED: &str =
    "$cores: Int!, $threads: Int, $keepOrder: Boolean!, $grain: TaskGrain, $critical: Boolean!, $rounds: Int!";

#[derive(Args)]
pub(super) struct Arguments {
    /// The flow's name, the end of it, or the path of its file
    name: String,
    /// How many tasks can work at once
    #[arg(long, value_name = "COUNT", default_value_t = 4)]
    cores: i32,
    /// Allow more lanes than cores, so that their waits overlap
    #[arg(long, value_name = "COUNT")]
    threads: Option<i32>,
    /// Drop the links of a job that lineage does not need
    #[arg(long)]
    reorder: bool,
    /// What is not parted [default: statements, if several have an effect]
    #[arg(long, value_enum, ignore_case = true)]
    grain: Option<Grain>,
    /// Look for further parallel work only in the slowest lane
    #[arg(long)]
    critical_path_only: bool,
    /// The rounds of a loop that no run has counted
    #[arg(long, value_name = "COUNT", default_value_t = 10)]
    rounds: i32,
    #[command(flatten)]
    shared: Simulated,
}

#[derive(ValueEnum, Debug, Clone, Copy)]
enum Grain {
    Steps,
    Statements,
}

pub(super) async fn run(arguments: Arguments) -> Result<()> {
    let Arguments { name, cores, threads, reorder, grain, critical_path_only, rounds, shared } = arguments;
    let Simulated { seed, common } = shared;
    let field = format!(
        "schedule(cores: $cores, threads: $threads, keepOrder: $keepOrder, grain: $grain, criticalPathOnly: $critical, \
            rounds: $rounds) {{
        basis certain parallel truncated notes serialSeconds seconds worstSeconds longestPathSeconds reorderedSeconds outline
        tasks {{ name steps {{ id }} lane start end measured conditions {DOUBTS} {LINKS} }}
        looseLinks {{ from {{ name }} to {{ name }} }}
        loops {{ name tasks rounds assumed independent reason lanes serialSeconds seconds }} {SIMULATED_RUNS} }}"
    );
    let variables = json!({
        "cores": cores, "threads": threads, "keepOrder": !reorder, "grain": grain.map(graphql_name),
        "critical": critical_path_only, "rounds": rounds, "seed": seed,
    });
    let schedule = ask(&common.connection, &name, (DECLARED, &field), variables).await?;
    if common.json {
        return print_json(&schedule);
    }
    list(&schedule["outline"]).iter().try_for_each(|line| say(text(line)))?;
    say("")?;
    say_times(&schedule, cores)?;
    say_all("Loops", list(&schedule["loops"]).iter().map(describe_loop))?;
    let reordered = &schedule["reorderedSeconds"];
    let pays = reordered.as_f64() < schedule["seconds"].as_f64();
    let heading = match reorder {
        true => "Dropped links".to_owned(),
        false => format!("Links that lineage does not need. With --reorder it takes {}.", duration(reordered)),
    };
    let links = list(&schedule["looseLinks"]).iter().filter(|_| reorder || pays);
    say_all(&heading, links.map(|link| format!("{} -> {}", text(&link["from"]["name"]), text(&link["to"]["name"]))))?;
    say_all("Doubts (?)", list(&schedule["tasks"]).iter().flat_map(|task| doubts_of(&task["name"], task)))?;
    say_caveats(&schedule)
}

fn describe_loop(found: &Value) -> String {
    let [seconds, serial] = ["seconds", "serialSeconds"].map(|it| duration(&found[it]));
    let how = match found["reason"].as_str() {
        Some(reason) => format!("in turn, as {reason}"),
        None if found["lanes"] == 1 => "independent, but lanes would save nothing".to_owned(),
        None => format!("on {} lanes, {seconds} against {serial}", found["lanes"]),
    };
    let assumed = if found["assumed"] == true { " (assumed)" } else { "" };
    format!("{}: {} rounds{assumed} {how}", text(&found["name"]), figure(&found["rounds"]))
}
