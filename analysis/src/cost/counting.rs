//! The first pass of pricing: the rows of each step, from its forecast where it has one and else from guesses.

use std::collections::BTreeMap;

use braid_schema::{
    Call, DatasetKey, DatasetKind, Edge, EdgeKind, Expr, Flow, JoinKind, Matching, Operation, RouterCase, Routing,
    SideEffect, StepId, Topology,
};

use super::estimate::Inputs;
use super::rows::{RowEstimator, is_exact, multiplies, selectivity_base};
use super::{Basis, Estimate, Measured, Model, StepEstimate, StepForecast, is_same, price_with};

/// What the second pass needs to know of a step beside its rows.
#[derive(Default)]
pub(super) struct Counted {
    /// The steps of a call's body.
    pub inside: Option<Estimate>,
    /// Its seconds for each unit of abstract cost, as runs of any flow have shown them.
    pub pace: Option<f64>,
}

pub(super) fn count<'a>(
    flow: &Flow,
    topology: &Topology<'_>,
    model: &Model<'a>,
    mut estimator: RowEstimator<'a>,
) -> (Estimate, Vec<Counted>) {
    let steps = flow.steps.len();
    let mut estimate = Estimate {
        steps: vec![StepEstimate::default(); steps],
        inputs: vec![Inputs::default(); steps],
        shares: vec![Vec::new(); steps],
        assumed: Default::default(),
    };
    let mut counted: Vec<_> = std::iter::repeat_with(Counted::default).take(steps).collect();
    let (unknown, never_ran) = (StepForecast::default(), Measured::default());
    let mut temporaries = BTreeMap::<DatasetKey, Basis>::new();
    let lateral = lateral_joins(flow, topology);
    let for_each_row = Operation::Lookup { condition: Expr::TRUE, matching: Matching::All, required: true };
    for &id in topology.order() {
        estimate.steps[id.index()] = StepEstimate {
            frequency: frequency(&estimate, topology.incoming(id)),
            is_idle: flow.step(id).disabled
                || (topology.inputs(id).is_empty() && only_directs(&flow.step(id).operation)),
            rows_basis: Basis::Default,
            time_basis: Basis::Default,
            ..StepEstimate::default()
        };
        if flow.step(id).disabled {
            continue;
        }
        let (operation, forecast) = (&flow.step(id).operation, model.measured.step(id).unwrap_or(&unknown));
        let along = |edge: &&Edge| along(flow, edge, &estimate, model, &estimator);
        let mut inputs = inputs(forecast, topology.inputs(id).iter().map(along));
        if let Operation::Source { dataset, .. } = operation {
            inputs.arriving.extend(estimator.known(dataset).filter(|_| dataset.kind == DatasetKind::Temporary));
        }
        let known = forecast_rows(operation, forecast, &inputs, model);
        let lesson = estimator.lesson(operation);
        let counted_as = if lateral[id.index()] { &for_each_row } else { operation };
        let rows = estimator.settle(counted_as, &inputs.rows, known.map(|(rows, _)| rows), &flow.columns);
        let rows_basis = known.map(|(_, basis)| basis).unwrap_or_else(|| match operation {
            Operation::Source { dataset, .. } => {
                temporaries.get(&dataset.key()).copied().unwrap_or_else(|| estimator.basis(dataset))
            }
            _ if is_exact(operation) => inputs.basis.max(Basis::Scaled),
            _ if lesson.selectivity.is_some() => inputs.basis.max(Basis::Scaled),
            _ => Basis::Default,
        });
        counted[id.index()].pace = lesson.pace;
        match operation {
            Operation::Source { dataset, .. } if rows_basis == Basis::Default && dataset.is_lasting() => {
                estimate.assumed.entry(dataset.key()).or_insert_with(|| dataset.clone());
            }
            Operation::Target(target) if target.dataset.kind == DatasetKind::Temporary => {
                let basis = temporaries.entry(target.dataset.key()).or_insert(Basis::Scaled);
                *basis = rows_basis.max(*basis);
            }
            Operation::Call(Call { body: Some(body), .. }) => {
                let model = Model { measured: &never_ran, ..*model };
                let inside = price_with(body, &model, estimator.for_call(inputs.rows.first().copied()));
                counted[id.index()].inside = Some(inside);
            }
            _ => {}
        }
        let base = selectivity_base(operation, &inputs.rows).filter(|base| *base > 0.0);
        let step = &mut estimate.steps[id.index()];
        (step.rows, step.rows_basis, step.selectivity) = (rows, rows_basis, base.map(|base| rows / base));
        estimate.shares[id.index()] = match operation {
            Operation::Router { routing, cases } if !inputs.rows.is_empty() => shares(*routing, cases, forecast),
            _ => forecast.paths.iter().map(|path| (path.port.clone(), path.share)).collect(),
        };
        estimate.inputs[id.index()] = inputs;
    }
    (estimate, counted)
}

/// For each step, whether it is a join without a condition whose second input is a query for each row of the first.
fn lateral_joins(flow: &Flow, topology: &Topology<'_>) -> Vec<bool> {
    let (mut lateral, mut correlated) = (vec![false; flow.steps.len()], vec![false; flow.steps.len()]);
    for &id in topology.order() {
        let (operation, inputs) = (&flow.step(id).operation, topology.inputs(id));
        let is_correlated = |port: usize| inputs.get(port).is_some_and(|edge| correlated[edge.from.index()]);
        lateral[id.index()] =
            matches!(operation, Operation::Join { condition, .. } if *condition == Expr::TRUE) && is_correlated(1);
        let binds = lateral[id.index()] || matches!(operation, Operation::Lookup { .. });
        let inherits = (0..if binds { 1 } else { inputs.len() }).any(is_correlated);
        correlated[id.index()] =
            inherits || operation.expressions().iter().any(|(_, expr)| expr.outer_columns().next().is_some());
    }
    lateral
}

fn only_directs(operation: &Operation) -> bool {
    match operation {
        Operation::Pass { effect } => *effect != SideEffect::Wait,
        operation => matches!(operation, Operation::Router { .. }),
    }
}

/// A job's branches that nobody has counted are all taken to run.
fn frequency(estimate: &Estimate, incoming: &[&Edge]) -> f64 {
    let of = |edge: &&Edge| estimate.step(edge.from).frequency * estimate.chance(edge).unwrap_or(1.0);
    let fed = incoming.iter().filter(|edge| edge.carries_rows()).map(of).fold(1.0, f64::min);
    let called = incoming.iter().filter(|edge| !edge.carries_rows()).map(of).reduce(|sum, chance| sum + chance);
    called.unwrap_or(1.0).min(fed)
}

/// The rows on an edge.
fn along(flow: &Flow, edge: &Edge, so_far: &Estimate, model: &Model<'_>, guess: &RowEstimator<'_>) -> (f64, Basis) {
    let (from, operation) = (so_far.step(edge.from), &flow.step(edge.from).operation);
    if edge.kind == EdgeKind::Data && !matches!(operation, Operation::Router { .. }) {
        return (from.rows, from.rows_basis);
    }
    let port = edge.output.as_deref().filter(|_| edge.kind == EdgeKind::Data);
    let share = port.and_then(|port| so_far.share(edge.from, port)).unwrap_or_else(|| guess.share(operation, edge));
    let is_counted =
        |step: StepId| model.measured.step(step).zip(port).is_some_and(|(it, port)| it.path(port).is_some());
    (from.rows * share, if is_counted(edge.from) { from.rows_basis } else { Basis::Default })
}

/// Cases that were not counted divide what is left as their guesses do.
fn shares(routing: Routing, cases: &[RouterCase], forecast: &StepForecast) -> Vec<(String, f64)> {
    let guesses = super::rows::guessed_shares(routing, cases);
    let counted = |case: &RouterCase| forecast.path(&case.port).map(|path| path.share);
    let left = (1.0 - cases.iter().filter_map(counted).sum::<f64>()).max(0.0);
    let given_up: f64 = cases.iter().zip(&guesses).filter(|(it, _)| counted(it).is_some()).map(|(_, it)| it).sum();
    let stretch = if routing == Routing::Every || given_up >= 1.0 { 1.0 } else { left / (1.0 - given_up) };
    cases
        .iter()
        .zip(guesses)
        .map(|(case, guess)| (case.port.clone(), counted(case).unwrap_or(guess * stretch)))
        .collect()
}

/// A step gets the rows that were measured, changed as much as those that arrive have changed since.
fn inputs(forecast: &StepForecast, arriving: impl Iterator<Item = (f64, Basis)>) -> Inputs {
    let mut inputs = Inputs::default();
    for (port, (arriving, basis)) in arriving.enumerate() {
        let before = forecast.baseline.as_ref().map_or(Some(arriving), |it| it.arriving.get(port).copied());
        let (rows, basis) = match forecast.rows_in.get(port).copied().flatten().zip(before) {
            Some((measured, before)) if is_same(before, arriving) => (measured, forecast.rows_basis),
            Some((measured, before)) if before > 0.0 => (measured / before * arriving, basis.max(Basis::Scaled)),
            _ => (arriving, basis),
        };
        inputs.arriving.push(arriving);
        inputs.rows.push(rows);
        inputs.basis = inputs.basis.max(basis);
    }
    inputs
}

/// The rows that follow from a step's forecast, if any do.
fn forecast_rows(
    operation: &Operation,
    forecast: &StepForecast,
    inputs: &Inputs,
    model: &Model<'_>,
) -> Option<(f64, Basis)> {
    if inputs.rows.is_empty() {
        let measured = forecast.rows_out?;
        let supposed = operation.datasets_read().iter().find_map(|dataset| model.what_if.rows(dataset, measured));
        let refilled = || match (&forecast.baseline.as_ref()?.arriving[..], &inputs.arriving[..]) {
            (&[before], &[now]) if !is_same(before, now) => {
                Some(if before > 0.0 { measured / before * now } else { now })
            }
            _ => None,
        };
        return Some(supposed.or_else(refilled).map_or((measured, forecast.rows_basis), |rows| (rows, Basis::Scaled)));
    }
    let before = forecast.baseline.as_ref().map_or(&inputs.rows, |baseline| &baseline.rows_in);
    let changed = before.iter().zip(&inputs.rows).filter(|(before, now)| !is_same(**before, **now)).count();
    let measured = forecast.rows_out.filter(|_| changed == 0 && before.len() == inputs.rows.len());
    let Some(mut selectivity) = forecast.selectivity else { return measured.map(|rows| (rows, forecast.rows_basis)) };
    if changed > 1 && multiplies(operation) && model.what_if.scale > 0.0 {
        // Where all data grows alike, so does the number of keys, and a row finds as many partners as before.
        selectivity /= model.what_if.scale;
    }
    let rows = selectivity * selectivity_base(operation, &inputs.rows)?;
    if let Some(measured) = measured.filter(|measured| is_same(*measured, rows)) {
        return Some((measured, forecast.rows_basis));
    }
    let kept = match (operation, &inputs.rows[..]) {
        (Operation::Join { kind: JoinKind::Left, .. } | Operation::Lookup { required: false, .. }, [left, _]) => *left,
        (Operation::Join { kind: JoinKind::Right, .. }, [_, right]) => *right,
        (Operation::Join { kind: JoinKind::Full, .. }, [left, right]) => left.max(*right),
        _ => 0.0,
    };
    let measured_on = forecast.baseline.as_ref().map_or(Basis::Scaled, |baseline| baseline.basis);
    Some((rows.max(kept), inputs.basis.max(measured_on).max(Basis::Scaled)))
}
