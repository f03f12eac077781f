//! `braid advise estate`.

use anyhow::Result;
use clap::Args;
use serde_json::{Value, json};

use super::{DOUBTS, LINKS, SIMULATED_RUNS, Simulated, awaited, doubts_of, duration, say_all, say_caveats, say_times};
use crate::cli::output::{list, number, print_json, progress, say, table, text};
use crate::service::count;

const DECLARED: &str = "$cores: Int!, $prefix: String, $tag: String";
const FIELD: &str = "estateSchedule(cores: $cores, prefix: $prefix, tag: $tag)";

#[derive(Args)]
pub(super) struct Arguments {
    /// How many jobs can run at once
    #[arg(long, value_name = "COUNT", default_value_t = 4)]
    cores: i32,
    /// Only flows whose names start with this
    #[arg(long)]
    prefix: Option<String>,
    /// Only flows with this tag
    #[arg(long)]
    tag: Option<String>,
    /// The most jobs to list [default: 100, and all with --json]
    #[arg(long, value_name = "COUNT")]
    first: Option<usize>,
    #[command(flatten)]
    shared: Simulated,
}

pub(super) async fn run(
    Arguments { cores, prefix, tag, first, shared: Simulated { seed, common } }: Arguments,
) -> Result<()> {
    let first = first.unwrap_or(if common.json { usize::MAX } else { 100 });
    let working = progress("scheduling", None);
    let client = common.connection.open(false).await?;
    client.warn_if_none_chosen(prefix.as_deref(), tag.as_deref()).await?;
    let summary = format!(
        "query({DECLARED}, $seed: Int!) {{ {FIELD} {{ basis certain truncated notes serialSeconds seconds longestPathSeconds
            waves jobs(first: 0) {{ totalCount }} {SIMULATED_RUNS} }} }}"
    );
    let page = format!(
        "query({DECLARED}, $after: String) {{ {FIELD} {{ jobs(after: $after) {{ pageInfo {{ endCursor }}
            nodes {{ flow {{ name }} wave core start end measured critical {DOUBTS} {LINKS} }} }} }} }}"
    );
    let mut variables = json!({ "cores": cores, "prefix": prefix, "tag": tag, "seed": seed });
    let mut schedule = client.ask(&summary, variables.clone()).await?["estateSchedule"].take();
    let (total, mut jobs) = (number(&schedule["jobs"]["totalCount"]), Vec::new());
    while jobs.len() < first.min(total) {
        let page = &client.ask(&page, variables.clone()).await?["estateSchedule"]["jobs"];
        jobs.extend(list(&page["nodes"]).iter().take(first - jobs.len()).cloned());
        variables["after"] = page["pageInfo"]["endCursor"].clone();
        if variables["after"].is_null() {
            break;
        }
    }
    client.close().await?;
    drop(working);
    if common.json {
        schedule["jobs"]["nodes"] = jobs.into();
        return print_json(&schedule);
    }
    if total == 0 {
        return say("There are no jobs to schedule.");
    }
    table([">wave", ">start", ">end", ">core", "job", "waits for"], jobs.iter().map(row))?;
    let shown = if jobs.len() < total { format!("The first {} of ", jobs.len()) } else { String::new() };
    let waves = count(number(&schedule["waves"]), "wave");
    say("")?;
    say(format!("{shown}{} in {waves}. Those with * lie on the longest path.", count(total, "job")))?;
    say_times(&schedule, cores)?;
    say_all("Doubts (?)", jobs.iter().flat_map(|job| doubts_of(&job["flow"]["name"], job)))?;
    say_caveats(&schedule)
}

fn row(job: &Value) -> [String; 6] {
    let critical = if job["critical"] == true { " *" } else { "" };
    let doubtful = if list(&job["doubts"]).is_empty() { "" } else { " (?)" };
    let name = format!("{}{critical}{doubtful}", text(&job["flow"]["name"]));
    let (start, end) = (duration(&job["start"]), duration(&job["end"]));
    [job["wave"].to_string(), start, end, job["core"].to_string(), name, awaited(&job["waitsFor"])]
}
