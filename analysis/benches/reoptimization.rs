//! Replays a trace with workload shifts, and compares optimizing on demand with optimizing on a timer.
//!
//! Like the dissertation's (§6.5) it lasts 36 periods of five minutes. A flow of three filters and two joins runs every
//! two seconds on noisy data. A run costs what the plan in force takes on that run's true figures. A number
//! among the arguments is that of the traces.

use std::process::ExitCode;

use braid_analysis::cost::{Model, Statistics};
use braid_analysis::optimizer::{Advised, Facts, Monitor, Policy, Trigger};
use braid_analysis::statistics::{Observation, Run, Settings, Summary};
use braid_formats::FileSet;
use braid_schema::{Dialect, Flow, Format, Operation, SourceFile};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

const SCRIPT: &str = "
    CREATE TABLE event (a INT, b INT, c INT, device INT, place INT);
    CREATE TABLE device (device_id INT);
    CREATE TABLE place (place_id INT);
    CREATE TABLE result AS SELECT a, b, c, device, place, device_id, place_id
    FROM (SELECT * FROM (SELECT * FROM (SELECT * FROM event WHERE a > 0) x WHERE b > 0) y WHERE c > 0) z
    JOIN device ON device = device_id JOIN place ON place = place_id;";

const SECONDS_BETWEEN_RUNS: i64 = 2;
const RUNS: i64 = 36 * 300 / SECONDS_BETWEEN_RUNS + 1;
const NOISE: f64 = 0.1;
const SEEDS: u64 = 5;

/// The second at which each workload begins, and the share of its rows that each filter and each join keeps.
const WORKLOADS: [(i64, [f64; 5]); 5] = [
    (0, [0.2, 0.6, 0.8, 0.9, 0.5]),
    (1930, [0.7, 0.6, 0.8, 0.9, 0.5]),
    (4270, [0.7, 0.6, 0.8, 0.3, 0.5]),
    (6410, [0.7, 0.9, 0.8, 0.3, 0.5]),
    (8650, [0.2, 0.9, 0.8, 0.3, 0.5]),
];

#[derive(Default)]
struct Replay {
    optimizations: usize,
    /// How often the plan became one that it had been before under the same workload.
    flaps: usize,
    seconds: f64,
}

fn main() -> ExitCode {
    let file = SourceFile {
        path: "load.sql".into(),
        format: Format::Sql,
        dialect: Some(Dialect::Duckdb),
        text: SCRIPT.into(),
    };
    let estate: FileSet = [file.clone()].into_iter().collect();
    let flow = braid_formats::import(&file, &estate).expect("the script is valid").flows.remove(0).flow;
    println!("| Seed | Trigger | Optimizations | Flaps | Seconds of all runs |\n|---|---|---|---|---|");
    let mut is_met = true;
    let seeds = std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(SEEDS);
    for seed in 0..seeds {
        let [_, periodic, on_demand] = [Trigger::Off, Trigger::Periodic, Trigger::OnDemand].map(|trigger| {
            let found = replay(&flow, seed, trigger);
            println!("| {seed} | {trigger:?} | {} | {} | {:.1} |", found.optimizations, found.flaps, found.seconds);
            found
        });
        is_met &= on_demand.optimizations * 6 <= periodic.optimizations
            && on_demand.seconds <= periodic.seconds
            && on_demand.flaps == 0;
    }
    println!(
        "\nAt most a sixth of the optimizations, at no higher cost and without flapping: {}",
        if is_met { "met" } else { "MISSED" }
    );
    if is_met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn replay(flow: &Flow, seed: u64, trigger: Trigger) -> Replay {
    let (mut rng, policy) = (ChaCha8Rng::seed_from_u64(seed), Policy { trigger, ..Policy::default() });
    let (mut summary, mut monitor, mut replay) = (Summary::default(), None::<Monitor>, Replay::default());
    let mut plans = Vec::new();
    for second in (0..RUNS).map(|number| number * SECONDS_BETWEEN_RUNS) {
        let (start, shares) =
            WORKLOADS.into_iter().rfind(|(start, _)| *start <= second).expect("the first starts at 0");
        let run = run(flow, second, shares, &mut rng);
        let forecast = facts(flow, &mut summary, &run);
        let monitor = monitor.get_or_insert_with(|| Monitor::start(flow, forecast.clone(), Advised::default(), run.at));
        replay.seconds += monitor.plan().seconds_under(facts(flow, &mut Summary::default(), &run));
        plans.push((start, monitor.plan().digest()));
        plans.dedup();
        if let Some(event) = monitor.observe(forecast, run.at, &policy) {
            replay.optimizations += 1;
            replay.flaps += usize::from(event.is_changed && plans.contains(&(start, monitor.plan().digest())));
        }
    }
    replay
}

/// Every step takes a microsecond for each row that goes in or out, and every figure is off by up to the noise.
fn run(flow: &Flow, second: i64, shares: [f64; 5], rng: &mut ChaCha8Rng) -> Run {
    let (topology, mut shares) = (flow.topology(), shares.into_iter());
    let mut noisy = |value: f64| value * rng.random_range(1.0 - NOISE..1.0 + NOISE);
    let mut run = Run { at: second * 1_000_000, ..Run::default() };
    for &id in topology.order() {
        let inputs: Vec<_> = topology.inputs(id).iter().filter_map(|edge| run.steps[&edge.from.0].rows_out).collect();
        let first = inputs.first().map_or(0.0, |rows| *rows as f64);
        let rows = match &flow.step(id).operation {
            Operation::Source { dataset, .. } => noisy(if dataset.name == "event" { 100_000.0 } else { 200.0 }),
            Operation::Filter { .. } | Operation::Join { .. } => first * noisy(shares.next().expect("one for each")),
            _ => first,
        };
        let seconds = noisy((inputs.iter().sum::<u64>() as f64 + rows) * 1e-6);
        run.steps.insert(
            id.0,
            Observation { rows_out: Some(rows as u64), seconds: Some(seconds), ..Observation::default() },
        );
    }
    run
}

fn facts(flow: &Flow, summary: &mut Summary, run: &Run) -> Facts {
    let (settings, statistics) = (Settings::default(), Statistics::default());
    summary.record(flow, run, &settings);
    let measured = summary.measured(flow, &statistics, &settings);
    Facts::new(flow, &Model::new(&statistics, &measured, settings.engine), &summary.correlations)
}
