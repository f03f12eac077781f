//! `braid advise pipeline`.

use anyhow::{Context, Result, ensure};
use clap::Args;
use serde_json::{Value, json};

use super::{DOUBTS, Simulated, ask, duration, figure, say_caveats};
use crate::cli::finite::finite;
use crate::cli::output::{list, number, print_json, progress, say, table, text};
use crate::service::count;

const DECLARED: &str = "$threads: Int, $messages: Int!, $slack: Float!, $exhaustive: Boolean!, \
    $isRunning: Boolean!, $running: [Float!]!, $queued: Int!, $rate: Float!, $period: Float!";
const CHANGE: &str = "change(running: $running, queued: $queued, rate: $rate, periodSeconds: $period) \
    @include(if: $isRunning) { flushSeconds changeSeconds pays }";

#[derive(Args)]
pub(super) struct Arguments {
    /// The flows' names, the ends of them, or the paths of their files. Several share the threads
    #[arg(required = true, value_name = "NAME")]
    names: Vec<String>,
    /// The most threads [default for one flow: as many as help]
    #[arg(long, value_name = "COUNT")]
    threads: Option<i32>,
    /// Messages a second: one figure for all flows, or one for each
    #[arg(long, value_name = "RATE", value_delimiter = ',', value_parser = finite)]
    rate: Vec<f64>,
    /// How much longer than the slowest step a stage may take
    #[arg(long, value_name = "SECONDS", default_value_t = 0.0, value_parser = finite)]
    slack: f64,
    /// For one flow: how many messages the times are for [default: 1000]
    #[arg(long, value_name = "COUNT")]
    messages: Option<i32>,
    /// For one flow of at most 10 operators: try every grouping
    #[arg(long)]
    exhaustive: bool,
    /// For one flow: tell whether replacing a pipeline pays whose stages take these times
    #[arg(long, value_name = "SECONDS", value_delimiter = ',', value_parser = finite, requires = "rate")]
    running: Vec<f64>,
    /// The messages that wait ahead of its slowest stage
    #[arg(long, value_name = "COUNT", default_value_t = 0, requires = "running")]
    queued: i32,
    /// The time in which the change must pay
    #[arg(long, value_name = "SECONDS", default_value_t = 300.0, value_parser = finite, requires = "running")]
    period: f64,
    #[command(flatten)]
    shared: Simulated,
}

pub(super) async fn run(arguments: Arguments) -> Result<()> {
    let Arguments { names, threads, rate, slack, messages, exhaustive, running, queued, period, shared } = &arguments;
    let Simulated { seed, common } = shared;
    ensure!(rate.len() <= 1 || rate.len() == names.len(), "give one --rate, or one for each flow");
    let [name] = &names[..] else { return share(&arguments).await };
    let field = format!(
        "pipeline(threads: $threads, messages: $messages, slackSeconds: $slack, exhaustive: $exhaustive) {{ {} {CHANGE} }}",
        fields()
    );
    let variables = json!({
        "threads": threads, "messages": messages.unwrap_or(1000), "slack": slack, "exhaustive": exhaustive,
        "isRunning": !running.is_empty(), "running": running, "queued": queued, "rate": rate.first().unwrap_or(&1.0),
        "period": period, "seed": seed,
    });
    let pipeline = ask(&common.connection, name, (DECLARED, &field), variables).await?;
    if common.json {
        return print_json(&pipeline);
    }
    show(&pipeline, messages.unwrap_or(1000))?;
    if rate.first().zip(pipeline["throughput"].as_f64()).is_some_and(|(rate, most)| *rate > most) {
        say(format!("Overload: {} messages arrive in a second, so its queue grows.", rate[0]))?;
    }
    if let Some(change) = pipeline["change"]["changeSeconds"].as_f64() {
        let verdict = if pipeline["change"]["pays"] == true { "pays" } else { "does not pay" };
        let (flush, by) = (duration(&pipeline["change"]["flushSeconds"]), duration(&change.abs().into()));
        let effect = if change <= 0.0 { "saves" } else { "loses" };
        say(format!(
            "Changing {verdict}: draining the queues takes {flush}, and the new pipeline {effect} {by} in the period."
        ))?;
    }
    say_caveats(&pipeline)
}

async fn share(arguments: &Arguments) -> Result<()> {
    let Arguments { names, threads, rate, slack, messages, exhaustive, running, shared, .. } = arguments;
    let Simulated { seed, common } = shared;
    ensure!(
        messages.is_none() && !exhaustive && running.is_empty(),
        "--messages, --exhaustive and --running are for one flow"
    );
    let threads = threads.context("give the --threads that the flows share")?;
    let working = progress("advising", None);
    let client = common.connection.open(false).await?;
    let mut flows = Vec::new();
    for (place, name) in names.iter().enumerate() {
        let rate = rate.get(place).or(rate.first()).context("give the --rate of each flow's messages")?;
        flows.push(json!({ "name": client.flow_name(name).await?, "rate": rate }));
    }
    let query = format!(
        "query($flows: [PipelineInput!]!, $threads: Int!, $slack: Float!, $seed: Int!) {{
            sharedPipelines(flows: $flows, threads: $threads, slackSeconds: $slack) {{
                flow {{ name }} load quota threads overloaded pipeline {{ {} }} }} }}",
        fields()
    );
    let variables = json!({ "flows": flows, "threads": threads, "slack": slack, "seed": seed });
    let shares = client.ask(&query, variables).await?["sharedPipelines"].take();
    client.close().await?;
    drop(working);
    if common.json {
        return print_json(&shares);
    }
    for share in list(&shares) {
        let threads = count(number(&share["threads"]), "thread");
        let overload = if share["overloaded"] == true { " Overload: its queue grows." } else { "" };
        say(format!(
            "{} gets {threads} for a load of {}.{overload}",
            text(&share["flow"]["name"]),
            figure(&share["load"])
        ))?;
        show(&share["pipeline"], 1000)?;
        say_caveats(&share["pipeline"])?;
        say("")?;
    }
    Ok(())
}

fn fields() -> String {
    format!(
        "applies reason basis notes {DOUBTS} serialSeconds seconds throughput stages {{ operators seconds bottleneck }}
        operators {{ kind name steps {{ id }} seconds inputs tokenInputs }}
        simulation(seed: $seed) {{ simulated messages seconds throughput meanLatencySeconds longestQueue outOfOrder truncated }}"
    )
}

fn show(pipeline: &Value, messages: i32) -> Result<()> {
    if let Some(reason) = pipeline["reason"].as_str() {
        return say(format!("No pipeline applies: {reason}."));
    }
    let operator = |place: &Value| {
        let operator = &pipeline["operators"][number(place)];
        if operator["kind"] == "STEPS" {
            text(&operator["name"]).to_owned()
        } else {
            format!("<{}>", text(&operator["kind"]))
        }
    };
    let row = |(stage, ordinal): (&Value, usize)| {
        let time = duration(&stage["seconds"]) + if stage["bottleneck"] == true { " *" } else { "  " };
        [ordinal.to_string(), time, list(&stage["operators"]).iter().map(operator).collect::<Vec<_>>().join(", ")]
    };
    table([">stage", ">time", "steps"], list(&pipeline["stages"]).iter().zip(1..).map(row))?;
    let [seconds, serial] = ["seconds", "serialSeconds"].map(|it| duration(&pipeline[it]));
    say("")?;
    say(format!(
        "Estimated: {messages} messages in at most {seconds}, against {serial} in a row. The slowest stage (*) lets {} through a second.",
        figure(&pipeline["throughput"])
    ))?;
    let simulation = &pipeline["simulation"];
    let (count, time, disorder) =
        (&simulation["messages"], duration(&simulation["seconds"]), &simulation["outOfOrder"]);
    say(format!("Simulated with varying times: {count} messages in {time}, with {disorder} out of order."))
}
