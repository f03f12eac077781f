//! All that the runs of one version come to, in a size that does not depend on their number.

use std::collections::BTreeMap;

use braid_schema::{Edge, Flow, Operation, Routing, StepId, Topology};
use fixedbitset::FixedBitSet;
use serde::{Deserialize, Serialize};

use super::run::lasting_names;
use super::{Correlations, Observation, Run, Series, Settings};
use crate::cost::{Basis, Measured, Model, PathForecast, Statistics, StepForecast, price};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Summary {
    pub runs: u64,
    /// The time of the latest run, at which the windows end.
    pub latest: i64,
    pub correlations: Correlations,
    seconds: Series,
    steps: BTreeMap<String, StepSeries>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct StepSeries {
    runs: u64,
    rows_in: Vec<Series>,
    rows_out: Series,
    seconds: Series,
    wait: Series,
    rounds: Series,
    paths: BTreeMap<String, PathSeries>,
    is_apportioned: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct PathSeries {
    /// Its rows, and those of its step in the same runs. Their ratio weighs each run by its size, as other counts do.
    taken: Series,
    offered: Series,
    seconds_per_row: Series,
}

impl Summary {
    /// That of a later version before its first run. Only the correlations of steps that are still neighbours stay.
    pub fn following(&self, flow: &Flow) -> Self {
        Self { correlations: self.correlations.kept_in(flow), ..Self::default() }
    }

    /// Runs come oldest first.
    pub fn record(&mut self, flow: &Flow, run: &Run, settings: &Settings) {
        let topology = flow.topology();
        let steps = run.completed(flow, &topology);
        let loops = loops(flow, &topology);
        (self.runs, self.latest) = (self.runs + 1, run.at);
        let note = |series: &mut Series, sample: Option<f64>| {
            sample.into_iter().for_each(|sample| series.record(run.at, sample, settings));
        };
        let count = |rows: Option<u64>| rows.map(|rows| rows as f64);
        note(&mut self.seconds, run.seconds);
        for ((id, name), seen) in flow.step_ids().zip(lasting_names(flow)).zip(&steps) {
            let around = || loops.iter().filter(|body| body.contains(id.index()));
            let of_loop = |body: &FixedBitSet| body.ones().filter_map(|member| steps[member].rounds).min();
            let rounds = seen.rounds.or_else(|| around().filter_map(of_loop).max());
            let paths = paths(flow, id, seen, around().next().is_some());
            let counts = seen.rows_in.iter().chain([&seen.rows_out, &rounds]);
            if counts.flatten().next().is_none() && seen.seconds.is_none() && paths.is_empty() {
                continue;
            }
            let series = self.steps.entry(name).or_default();
            series.runs += 1;
            series.rows_in.resize(seen.rows_in.len(), Series::default());
            series.rows_in.iter_mut().zip(&seen.rows_in).for_each(|(series, rows)| note(series, count(*rows)));
            note(&mut series.rows_out, count(seen.rows_out));
            note(&mut series.seconds, seen.seconds);
            note(&mut series.wait, seen.wait);
            note(&mut series.rounds, count(rounds));
            series.is_apportioned = seen.seconds.map_or(series.is_apportioned, |_| seen.is_apportioned);
            for Taken { port, rows, of, seconds_per_row } in paths {
                let series = series.paths.entry(port.to_owned()).or_default();
                note(&mut series.taken, count(Some(rows)));
                note(&mut series.offered, count(Some(of)));
                note(&mut series.seconds_per_row, seconds_per_row);
            }
        }
        self.correlations.record(flow, &topology, &steps, settings);
    }

    /// Whether any run told more than its duration.
    pub fn has_steps(&self) -> bool {
        !self.steps.is_empty()
    }

    /// The forecast of a whole run's duration.
    pub fn seconds(&self, settings: &Settings) -> Option<f64> {
        self.seconds.forecast(self.latest, settings)
    }

    /// The forecasts, ready to price this flow or one that is made from it.
    pub fn measured(&self, flow: &Flow, statistics: &Statistics, settings: &Settings) -> Measured {
        let forecast = |series: &Series| series.forecast(self.latest, settings);
        let path = |(port, path): (&String, &PathSeries)| {
            let share = (forecast(&path.taken)? / forecast(&path.offered).filter(|rows| *rows > 0.0)?).min(1.0);
            Some(PathForecast { port: port.clone(), share, seconds_per_row: forecast(&path.seconds_per_row) })
        };
        let step = |series: &StepSeries| StepForecast {
            runs: series.runs,
            rows_in: series.rows_in.iter().map(forecast).collect(),
            rows_out: forecast(&series.rows_out),
            seconds: forecast(&series.seconds),
            wait: forecast(&series.wait),
            rounds: forecast(&series.rounds),
            paths: series.paths.iter().filter_map(path).collect(),
            is_apportioned: series.is_apportioned,
            time_basis: if series.is_apportioned { Basis::Scaled } else { Basis::Measured },
            ..StepForecast::default()
        };
        let steps = lasting_names(flow).into_iter().map(|name| self.steps.get(&name).map(step).unwrap_or_default());
        let mut steps: Vec<_> = steps.collect();
        if let Some(duration) = self.seconds(settings).filter(|_| self.divides_duration(flow)) {
            let counted = Measured { steps };
            let defaults = price(flow, &Model::new(statistics, &counted, settings.engine));
            // Nothing tells how far the steps overlapped, so they are given no more work than a run is known to hold.
            let in_turn: f64 = flow.step_ids().map(|id| defaults.step(id)).map(|it| it.elapsed * it.frequency).sum();
            let stretch = duration / in_turn.max(f64::MIN_POSITIVE);
            steps = counted.steps;
            for (id, step) in flow.step_ids().zip(&mut steps).filter(|(id, _)| !flow.step(*id).disabled) {
                (step.seconds, step.time_basis) = (Some(defaults.step(id).elapsed * stretch), Basis::Scaled);
            }
        }
        Measured::new(flow, steps, statistics, settings.engine)
    }

    /// Only whole runs were timed, so the steps get parts of that time in the ratio of their default prices. A job's
    /// steps do not, as the flows that it calls know better.
    pub fn divides_duration(&self, flow: &Flow) -> bool {
        self.seconds != Series::default()
            && self.steps.values().all(|step| step.seconds == Series::default())
            && !flow.steps.iter().any(|step| matches!(&step.operation, Operation::Call(call) if call.body.is_none()))
    }
}

/// How often a path was taken in one run, of how many chances.
struct Taken<'a> {
    port: &'a str,
    rows: u64,
    of: u64,
    seconds_per_row: Option<f64>,
}

fn paths<'a>(flow: &'a Flow, id: StepId, seen: &Observation, is_in_loop: bool) -> Vec<Taken<'a>> {
    let rows = |port: &str| seen.paths.get(port).and_then(|path| path.rows);
    let Some(counted) = seen.paths.values().filter_map(|path| path.rows).reduce(u64::saturating_add) else {
        return Vec::new();
    };
    if let (Operation::Router { routing, cases }, [rows_in]) = (&flow.step(id).operation, &seen.rows_in[..]) {
        let Some(all) = *rows_in else { return Vec::new() };
        let mut left = all;
        let (tested, default): (Vec<_>, Vec<_>) = cases.iter().partition(|case| case.condition.is_some());
        let taken = |case: &'a braid_schema::RouterCase| {
            let (rows, seconds) = (rows(&case.port)?, seen.paths.get(&case.port)?.seconds);
            let seconds_per_row = seconds.filter(|_| left > 0).map(|seconds| seconds / left as f64);
            left = left.saturating_sub(if *routing == Routing::First { rows } else { 0 });
            Some(Taken { port: &case.port, rows, of: all, seconds_per_row })
        };
        return tested.into_iter().chain(default).filter_map(taken).collect();
    }
    // A job's path that a run does not mention was not taken. A loop is left once, however often it went round.
    let taken = |port: &'a str| {
        let rows = rows(port).unwrap_or(0);
        let (rows, of) = if is_in_loop { (rows.min(1), 1) } else { (rows, counted) };
        Taken { port, rows, of, seconds_per_row: None }
    };
    ports(flow, id).into_iter().map(taken).collect()
}

/// The paths that rows or control can take out of a step.
pub(super) fn ports(flow: &Flow, id: StepId) -> Vec<&str> {
    if let Operation::Router { cases, .. } = &flow.step(id).operation {
        return cases.iter().map(|case| case.port.as_str()).collect();
    }
    let has_outcome = |edge: &Edge| edge.from == id && !edge.carries_rows() && edge.output.is_some();
    if flow.edges.iter().any(has_outcome) { vec![Edge::SUCCESS, Edge::FAILURE] } else { Vec::new() }
}

/// The steps of each of a job's loops.
fn loops(flow: &Flow, topology: &Topology<'_>) -> Vec<FixedBitSet> {
    let reached = |start: StepId, next: &dyn Fn(StepId) -> Vec<StepId>| {
        let (mut seen, mut open) = (FixedBitSet::with_capacity(flow.steps.len()), vec![start]);
        while let Some(step) = open.pop() {
            if !seen.put(step.index()) {
                open.extend(next(step));
            }
        }
        seen
    };
    let body = |back: &Edge| {
        let mut body = reached(back.to, &|step| topology.outgoing(step).iter().map(|edge| edge.to).collect());
        body.intersect_with(&reached(back.from, &|step| topology.incoming(step).iter().map(|it| it.from).collect()));
        body
    };
    flow.edges.iter().filter(|edge| edge.back).map(body).collect()
}
