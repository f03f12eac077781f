//! `braid advise batch`.

use anyhow::Result;
use clap::Args;
use serde_json::{Value, json};

use super::{DOUBTS, Simulated, ask, duration, figure, say_all, say_caveats};
use crate::cli::finite::finite;
use crate::cli::output::{list, print_json, say, text};

const DECLARED: &str = "$rate: Float!, $limit: Float!, $goal: BatchGoal!, $input: String, $keys: [String!], \
    $distinct: [DistinctValuesInput!], $cost: BatchCostInput, $ordered: Boolean!";

#[derive(Args)]
pub(super) struct Arguments {
    /// The flow's name, the end of it, or the path of its file
    name: String,
    /// How many messages, each a row of its input, arrive in a second
    #[arg(long, value_parser = finite)]
    rate: f64,
    /// How long a message may take from its arrival to its result
    #[arg(long, value_name = "SECONDS", value_parser = finite)]
    latency_limit: f64,
    /// Wait as long as the limit allows, to do the least work
    #[arg(long)]
    least_work: bool,
    /// The dataset or step that brings the messages [default: the flow's main input]
    #[arg(long, value_name = "NAME")]
    input: Option<String>,
    /// Batch by these columns of the input [default: those that pay]
    #[arg(long, value_name = "COLUMN", value_delimiter = ',')]
    key: Vec<String>,
    /// How many different values messages have in a column [default: 100]
    #[arg(long, value_name = "COLUMN=COUNT", value_delimiter = ',', value_parser = distinct)]
    distinct: Vec<Value>,
    /// The work that a batch does once, in place of what the steps' times give
    #[arg(long, value_name = "SECONDS", value_parser = finite, requires = "message_seconds")]
    shared_seconds: Option<f64>,
    /// The work that it does for each message
    #[arg(long, value_name = "SECONDS", value_parser = finite, requires = "shared_seconds")]
    message_seconds: Option<f64>,
    /// Simulate without holding results back to keep their order
    #[arg(long)]
    unordered: bool,
    #[command(flatten)]
    shared: Simulated,
}

pub(super) async fn run(arguments: Arguments) -> Result<()> {
    let Arguments { name, rate, latency_limit, input, key, distinct, shared: Simulated { seed, common }, .. } =
        &arguments;
    let field = format!(
        "batching(rate: $rate, latencyLimit: $limit, goal: $goal, input: $input, keys: $keys, distinct: $distinct, cost: $cost) {{
            verdict warnings notes basis {DOUBTS} input {{ id name }} keys {{ column kind distinctValues assumed }} partitions
            outline sharedSeconds messageSeconds batchSize waitSeconds latencySeconds throughput
            totals {{ batches workSeconds elapsedSeconds unbatchedSeconds }}
            simulation(seed: $seed, ordered: $ordered) {{ simulated messages batches meanBatchSize meanLatencySeconds
                maxLatencySeconds lateShare longestQueue mostOvertaken outOfOrder truncated }} }}"
    );
    let cost =
        arguments.shared_seconds.map(|it| json!({ "sharedSeconds": it, "messageSeconds": arguments.message_seconds }));
    let variables = json!({
        "rate": rate, "limit": latency_limit, "goal": if arguments.least_work { "LEAST_WORK" } else { "LEAST_LATENCY" },
        "input": input, "keys": Some(key).filter(|keys| !keys.is_empty()), "distinct": distinct, "cost": cost,
        "ordered": !arguments.unordered, "seed": seed,
    });
    let batching = ask(&common.connection, name, (DECLARED, &field), variables).await?;
    if common.json {
        return print_json(&batching);
    }
    list(&batching["warnings"]).iter().try_for_each(|warning| say(text(warning)))?;
    if batching["verdict"] != "NOT_APPLICABLE" {
        show(&batching)?;
    }
    say_caveats(&batching)
}

fn show(batching: &Value) -> Result<()> {
    let key = |key: &Value| format!("{} ({} values)", text(&key["column"]), key["distinctValues"]);
    let keys: Vec<String> = list(&batching["keys"]).iter().map(key).collect();
    let [work, unbatched] = ["workSeconds", "unbatchedSeconds"].map(|it| duration(&batching["totals"][it]));
    let latency = &batching["latencySeconds"];
    let lines = [
        ("Messages", format!("the rows of {}", text(&batching["input"]["name"]))),
        (
            "Batch key",
            if keys.is_empty() { "none: all are one partition".to_owned() } else { keys.join(", and within it ") },
        ),
        ("Batch size", figure(&batching["batchSize"])),
        ("Waiting time", duration(&batching["waitSeconds"])),
        ("Worst latency", if latency.is_null() { "past the limit".to_owned() } else { duration(latency) }),
        ("1000 messages", format!("{work} of work, against {unbatched} one by one")),
    ];
    lines.into_iter().try_for_each(|(label, value)| say(format!("{label:<15}{value}")))?;
    say_all("Plan for a batch", list(&batching["outline"]).iter().map(text))?;
    let simulation = &batching["simulation"];
    let [mean, most] = ["meanLatencySeconds", "maxLatencySeconds"].map(|it| duration(&simulation[it]));
    let (count, disorder) = (&simulation["messages"], &simulation["outOfOrder"]);
    let cut = if simulation["truncated"] == true { ", cut short" } else { "" };
    let late = simulation["lateShare"].as_f64().unwrap_or(0.0) * 100.0;
    say("")?;
    say(format!(
        "Simulated{cut}: {count} messages take {mean} on average and {most} at most. {late:.1}% are late, and {disorder} out of order."
    ))
}

fn distinct(given: &str) -> Result<Value, String> {
    let parsed = given.rsplit_once('=').and_then(|(column, count)| Some((column, count.trim().parse::<i32>().ok()?)));
    let (column, values) = parsed.ok_or("write a column, `=` and a whole number")?;
    Ok(json!({ "column": column, "values": values }))
}
