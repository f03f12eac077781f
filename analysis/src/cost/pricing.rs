//! The second pass of pricing: the time of each step. A measured one keeps its time, scaled by Eq. 3.1 where its rows
//! have changed, and any other gets the default price of its work.

use std::collections::BTreeMap;
use std::mem::discriminant;

use braid_schema::{Call, ColumnId, Edge, Flow, Operation, Routing, StepId, Topology};

use super::counting::Counted;
use super::time::{self, Work};
use super::{
    Basis, Callee, Columns, Engine, Estimate, Model, Operator, StepForecast, SwitchPath, Timing, is_inner_join,
    is_same, needed_inputs, outer_columns, without_unneeded,
};

/// Handling a row at all costs as much as moving this many cells.
const ROW_CELLS: f64 = 4.0;

pub(super) fn time(
    flow: &Flow,
    topology: &Topology<'_>,
    model: &Model<'_>,
    estimate: &mut Estimate,
    counted: Vec<Counted>,
) {
    let outputs = topology.outputs();
    let defaults = default_seconds(flow, topology, &outputs, model, estimate);
    let paces = Paces::of(flow, model);
    let unknown = StepForecast::default();
    for (id, counted) in flow.step_ids().zip(counted).filter(|(id, _)| !flow.step(*id).disabled) {
        let (operation, forecast) = (&flow.step(id).operation, model.measured.step(id).unwrap_or(&unknown));
        let (inputs, mut step) = (&estimate.inputs[id.index()], estimate.step(id));
        let operator = operator(operation, id, forecast, estimate);
        let cost = model.engine.cost(operator, &inputs.rows, step.rows);
        step.abstract_cost = cost;
        if model.engine == Engine::Hashing && !model.measured.steps.is_empty() {
            let sides = topology.input_columns(id, &outputs).into_iter().zip(inputs.rows.iter().copied());
            step.abstract_cost *= width(flow, sides.chain([(&outputs[id.index()][..], step.rows)]));
        }
        let rows_basis = if inputs.rows.is_empty() { step.rows_basis } else { inputs.basis };
        let callee = callee(operation, &counted, inputs.rows.is_empty(), model);
        let (default, rounds) = (defaults[id.index()], forecast.rounds.unwrap_or(1.0));
        let mut waiting = None;
        (step.seconds, step.time_basis) = if let Some(measured) = forecast.seconds {
            waiting = forecast.wait.filter(|_| measured > 0.0).map(|wait| (wait / measured).min(1.0));
            match &callee {
                Some(callee) if !is_same(callee.growth, 1.0) => {
                    (measured * callee.growth, callee.basis.max(Basis::Scaled))
                }
                _ => scaled(measured, forecast, step.abstract_cost, rows_basis, default),
            }
        } else if let Some(callee) = &callee {
            step.is_partial = callee.is_partial;
            estimate.assumed.extend(callee.assumed.iter().map(|dataset| (dataset.key(), dataset.clone())));
            ((callee.seconds + default) * rounds, callee.basis.max(Basis::Scaled))
        } else if let Some(pace) = counted.pace {
            (pace * cost, rows_basis.max(Basis::Scaled))
        } else {
            step.is_partial = matches!(operation, Operation::Call(_) | Operation::Opaque(_));
            let pace = forecast.is_inserted.then(|| paces.like(operator)).flatten();
            (pace.map_or(default * rounds, |pace| pace * step.abstract_cost), Basis::Default)
        };
        let overlapping = callee.filter(|_| forecast.seconds.is_none()).map_or(0.0, |it| it.seconds - it.elapsed);
        step.elapsed = step.seconds - overlapping * rounds;
        step.seconds *= step.frequency;
        step.wait = waiting.map(|part| part * step.seconds);
        step.whole_seconds = step.seconds;
        estimate.steps[id.index()] = step;
    }
    add_up_parts(flow, model, estimate);
}

fn add_up_parts(flow: &Flow, model: &Model<'_>, estimate: &mut Estimate) {
    let mut wholes = BTreeMap::<&String, Vec<usize>>::new();
    for (index, (step, forecast)) in flow.steps.iter().zip(&model.measured.steps).enumerate() {
        if let Some(origin) = step.origin.as_ref().filter(|_| forecast.is_apportioned) {
            wholes.entry(origin).or_default().push(index);
        }
    }
    for parts in wholes.into_values() {
        let seconds = parts.iter().map(|part| estimate.steps[*part].seconds).sum();
        parts.into_iter().for_each(|part| estimate.steps[part].whole_seconds = seconds);
    }
}

/// Eq. 3.1. It says nothing of a step that was measured without rows, to whose time the default is then added.
fn scaled(measured: f64, forecast: &StepForecast, cost: f64, rows_basis: Basis, default: f64) -> (f64, Basis) {
    match forecast.baseline.as_ref().filter(|before| !is_same(before.abstract_cost, cost)) {
        None => (measured, forecast.time_basis),
        Some(before) if before.abstract_cost > 0.0 => {
            (measured * cost / before.abstract_cost, rows_basis.max(before.basis).max(Basis::Scaled))
        }
        Some(_) => (measured + default, Basis::Default),
    }
}

/// A router that stops at the first true case tests the later ones on fewer rows. Where every case was timed, each
/// counts by its time.
fn operator(operation: &Operation, id: StepId, forecast: &StepForecast, estimate: &Estimate) -> Operator {
    let Operation::Router { routing: Routing::First, cases } = operation else { return Operator::of(operation) };
    let tested: Vec<_> = cases.iter().filter(|case| case.condition.is_some()).map(|case| &case.port).collect();
    let times: Option<Vec<f64>> = tested.iter().map(|port| forecast.path(port)?.seconds_per_row).collect();
    let weights = times.map(|times| (times.iter().sum::<f64>() / times.len() as f64, times)).filter(|it| it.0 > 0.0);
    let path = |(place, port): (usize, &&String)| SwitchPath {
        probability: estimate.share(id, port).unwrap_or(0.0),
        predicate: weights.as_ref().map_or(1.0, |(mean, times)| times[place] / mean),
        body: Timing::Operator(0.0),
    };
    Operator::Switch { tests: Timing::Switch(tested.iter().enumerate().map(path).collect()).seconds(0.0) }
}

/// The cells of the average row that goes in or out. A tool that runs step by step moves all of them, needed or not.
pub(crate) fn width<'a>(flow: &Flow, sides: impl Iterator<Item = (&'a [ColumnId], f64)>) -> f64 {
    let add = |(cells, all), (columns, rows)| (cells + rows * time::cells(columns, &flow.columns), all + rows);
    let (cells, rows): (f64, f64) = sides.fold((0.0, 0.0), add);
    ROW_CELLS + if rows > 0.0 { cells / rows } else { 0.0 }
}

/// A body that is given rows is priced for those. Otherwise the called flow's own runs know better.
fn callee(operation: &Operation, counted: &Counted, has_no_input: bool, model: &Model<'_>) -> Option<Callee> {
    let Operation::Call(Call { callee, body, .. }) = operation else { return None };
    let by_itself = model.callees.get(callee).filter(|_| has_no_input || counted.inside.is_none());
    by_itself.cloned().or_else(|| Some(Callee::of(body.as_ref()?, counted.inside.as_ref()?)))
}

/// The measured steps' seconds for each unit of abstract cost, in ascending order.
struct Paces(Vec<(Operator, f64)>);

impl Paces {
    fn of(flow: &Flow, model: &Model<'_>) -> Self {
        let steps = flow.steps.iter().zip(&model.measured.steps);
        let mut paces: Vec<_> =
            steps.filter_map(|(step, it)| Some((Operator::of(&step.operation), it.pace()?))).collect();
        paces.sort_by(|a, b| a.1.total_cmp(&b.1));
        Self(paces)
    }

    /// The median of the steps of its kind, else of those that talk to no other system, else of all.
    fn like(&self, operator: Operator) -> Option<f64> {
        let median = |is_like: &dyn Fn(&Operator) -> bool| {
            let paces: Vec<f64> = self.0.iter().filter(|(other, _)| is_like(other)).map(|(_, pace)| *pace).collect();
            paces.get(paces.len() / 2).copied()
        };
        median(&|other| discriminant(other) == discriminant(&operator))
            .or_else(|| median(&|other| *other != Operator::Invoke))
            .or_else(|| median(&|_| true))
    }
}

/// What each step would take if nothing had been timed.
fn default_seconds(
    flow: &Flow,
    topology: &Topology<'_>,
    outputs: &[Vec<ColumnId>],
    model: &Model<'_>,
    estimate: &Estimate,
) -> Vec<f64> {
    let readers = |step: StepId| topology.outgoing(step).iter().filter(|edge| edge.carries_rows());
    let joins_on = |edge: &Edge| {
        [edge.from, edge.to].iter().all(|end| is_inner_join(&flow.step(*end).operation))
            && readers(edge.from).count() == 1
            && model.engine == Engine::Hashing
    };
    let mut seconds = vec![0.0; flow.steps.len()];
    let mut needed = vec![Columns::default(); flow.steps.len()];
    let outer = outer_columns(flow.steps.iter().map(|step| &step.operation));
    for &id in topology.order().iter().rev().filter(|id| !flow.step(**id).disabled) {
        let columns = std::mem::take(&mut needed[id.index()]);
        let operation = without_unneeded(&flow.step(id).operation, &columns, &flow.columns);
        let inputs = needed_inputs(&operation, &columns, &outer, &topology.input_columns(id, outputs), &flow.columns);
        let (rows, mut rows_in) = (estimate.step(id).rows, estimate.rows_in(id).to_vec());
        for ((edge, wanted), rows_in) in topology.inputs(id).iter().zip(inputs).zip(&mut rows_in) {
            if readers(edge.from).count() > 1 {
                seconds[edge.from.index()] += time::reading(estimate.step(edge.from).rows, &wanted, &flow.columns);
            }
            *rows_in = if joins_on(edge) { 0.0 } else { *rows_in };
            needed[edge.from.index()].extend(wanted);
        }
        let storing = if readers(id).count() > 1 { time::storing(rows, &columns, &flow.columns) } else { 0.0 };
        let rows_out = if readers(id).any(|edge| joins_on(edge)) { 0.0 } else { rows };
        let work = Work { operation: &operation, rows_in: &rows_in, rows_out, needed: &columns };
        seconds[id.index()] += storing + work.seconds(&flow.columns, model.statistics, model.engine);
    }
    seconds
}
