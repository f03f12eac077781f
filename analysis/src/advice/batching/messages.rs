//! Takes each row of one input for a message, and finds which of its columns each step's work depends on.

use std::collections::{BTreeMap, BTreeSet};

use braid_schema::{
    ColumnId, Dataset, DatasetKind, Expr, Flow, Operation, Operator as Op, StepId, Topology, WriteMode,
};
use rustc_hash::FxHashMap;

use super::scheme::{AttributeKind, Operator};
use crate::Cancel;
use crate::advice::dependency::Resource;
use crate::advice::footprint::Survey;
use crate::advice::rows::{combines_rows, row_parameters};
use crate::advice::{Doubt, Subject, TimeBasis};

/// The columns of a message that a value follows from. `None` if equal messages can give different ones.
type Origins = Option<BTreeSet<ColumnId>>;

/// A flow that works on each row of an input by itself.
#[derive(Debug, Clone, PartialEq)]
pub struct Messages {
    pub input: StepId,
    pub doubts: Vec<Doubt>,
    pub basis: TimeBasis,
    /// The columns of the input that lookups, filters and routers test.
    pub(super) tested: BTreeMap<ColumnId, AttributeKind>,
    pub(super) operators: Vec<Operator>,
}

/// The steps that read a table, a file or the caller's rows, the likeliest bringer of messages first: the caller's rows,
/// and then that which the first input of each step leads back to from a target.
pub fn inputs(flow: &Flow) -> Vec<(StepId, &Dataset, &[ColumnId])> {
    let topology = flow.topology();
    let mut is_main = vec![false; flow.steps.len()];
    for &step in topology.order().iter().rev().filter(|step| !flow.step(**step).disabled) {
        if let Some(first) = topology.inputs(step).first() {
            is_main[first.from.index()] |= is_main[step.index()] || flow.step(step).operation.has_side_effect();
        }
    }
    let sources =
        flow.step_ids().filter(|step| !flow.step(*step).disabled).filter_map(|step| match &flow.step(step).operation {
            Operation::Source { dataset, columns } if dataset.kind != DatasetKind::Variable => {
                Some((step, dataset, &columns[..]))
            }
            _ => None,
        });
    let mut sources: Vec<_> = sources.collect();
    sources.sort_by_key(|(step, dataset, _)| (dataset.kind != DatasetKind::Port, !is_main[step.index()]));
    sources
}

impl Messages {
    /// An error says why batching does not apply.
    pub fn of(subject: Subject<'_>, input: StepId, cancel: &Cancel) -> Result<Self, String> {
        let (flow, topology) = (subject.flow, subject.flow.topology());
        let steps: Vec<StepId> = topology.order().iter().copied().filter(|step| !flow.step(*step).disabled).collect();
        let parameters = row_parameters(flow, &topology);
        let mut is_fed = vec![false; flow.steps.len()];
        for &step in &steps {
            is_fed[step.index()] = step == input || topology.inputs(step).iter().any(|edge| is_fed[edge.from.index()]);
            let is_per_row = !parameters[step.index()].is_empty();
            if let Some(why) = obstacle(flow, &topology, step, &is_fed, is_per_row) {
                return Err(format!("\"{}\" {why}", subject.name(step)));
            }
        }
        let mut survey = Survey::new(subject.estate, cancel);
        let mut footprint = [survey.footprint(flow, steps.iter().copied(), true)];
        let access = survey.accesses(&mut footprint).remove(0);
        let own = flow.step(input).operation.datasets_read().first().map(Dataset::key);
        // Another spelling of the input is no lookup.
        let is_looked_up = |resource: &&Resource| {
            access.reads.contains(resource)
                && (access.writes.contains(resource) || Some(survey.dataset(resource.dataset()).key()) != own)
        };
        if let Some(resource) = access.writes.iter().chain(&access.may_write).find(is_looked_up) {
            let dataset = survey.dataset(resource.dataset());
            return Err(format!(
                "it reads {dataset}, which it may write too, so a message must see what those before it did"
            ));
        }

        let mut tracer = Tracer { flow, topology: &topology, origins: FxHashMap::default(), tested: BTreeMap::new() };
        flow.step(input).operation.writes().into_iter().for_each(|it| _ = tracer.origins.insert(it, Some([it].into())));
        let (outputs, mut operators) = (topology.outputs(), Vec::new());
        let rows = subject.estimate.step(input).rows.max(1.0);
        let mut is_placed = is_fed.clone();
        for &step in steps.iter().filter(|step| is_fed[step.index()]) {
            let fetching = fetching(&topology, step, &mut is_placed);
            let needs =
                if step == input { Some(BTreeSet::new()) } else { tracer.trace(step, &fetching, &is_fed, &outputs) };
            for side in fetching.into_iter().chain([step]) {
                // A query that is sent for each row was timed over all of them. A scan takes its time for one row too.
                let is_per_row = !parameters[side.index()].is_empty() || subject.name(side) == subject.name(step);
                let is_spread = side == step || (is_per_row && subject.is_timed(side));
                let seconds = subject.estimate.step(side).seconds / if is_spread { rows } else { 1.0 };
                operators.push(Operator { step: side, seconds, needs: needs.clone() });
            }
        }
        let [footprint] = footprint;
        let basis = subject.basis(operators.iter().map(|operator| operator.step));
        Ok(Self { input, doubts: footprint.doubts.into_iter().collect(), basis, tested: tracer.tested, operators })
    }
}

/// Why a step's result would depend on which messages run together. `is_fed` tells the steps that messages reach.
fn obstacle(
    flow: &Flow,
    topology: &Topology<'_>,
    step: StepId,
    is_fed: &[bool],
    is_per_row: bool,
) -> Option<&'static str> {
    let (operation, inputs) = (&flow.step(step).operation, topology.inputs(step));
    let fed: Vec<usize> = (0..inputs.len()).filter(|port| is_fed[inputs[*port].from.index()]).collect();
    match operation {
        Operation::Target(target) if target.mode == WriteMode::Replace && target.dataset.is_lasting() => {
            Some("replaces its dataset in each run, so each batch would wipe out the one before")
        }
        Operation::Target(_) | Operation::Call(_) if fed.is_empty() && !is_per_row => {
            Some("does its work once for a run, whatever messages there are")
        }
        Operation::Union { .. } if !fed.is_empty() && fed.len() < inputs.len() => {
            Some("adds rows that no message brings")
        }
        Operation::Join { .. } if fed.len() > 1 => Some("joins messages with each other"),
        _ if fed.iter().any(|port| combines_rows(operation, *port)) => Some("combines the rows of several messages"),
        _ => None,
    }
}

/// The steps that fetch what a step needs besides messages, unless an earlier step has had them. Sorted.
fn fetching(topology: &Topology<'_>, step: StepId, is_placed: &mut [bool]) -> Vec<StepId> {
    let (mut found, mut pending) = (Vec::new(), Vec::from_iter(topology.inputs(step).iter().map(|edge| edge.from)));
    while let Some(step) = pending.pop() {
        if !std::mem::replace(&mut is_placed[step.index()], true) {
            found.push(step);
            pending.extend(topology.incoming(step).iter().map(|edge| edge.from));
        }
    }
    found.sort_unstable();
    found
}

struct Tracer<'a> {
    flow: &'a Flow,
    topology: &'a Topology<'a>,
    /// Of the columns that travel with a message.
    origins: FxHashMap<ColumnId, Origins>,
    tested: BTreeMap<ColumnId, AttributeKind>,
}

impl Tracer<'_> {
    /// Notes the origins of the columns that a step makes, and gives those of its work.
    fn trace(&mut self, step: StepId, fetching: &[StepId], is_fed: &[bool], outputs: &[Vec<ColumnId>]) -> Origins {
        let operation = &self.flow.step(step).operation;
        let sides = fetching.iter().map(|side| &self.flow.step(*side).operation);
        let expressions: Vec<&Expr> =
            sides.clone().chain([operation]).flat_map(Operation::expressions).map(|it| it.1).collect();
        let needs = self.of(&expressions).filter(|_| !sides.clone().any(Operation::has_side_effect));
        match operation {
            Operation::Derive { assignments, .. } | Operation::Expand { assignments, .. } => {
                assignments.iter().for_each(|it| _ = self.origins.insert(it.column, self.of(&[&it.value])));
                return needs;
            }
            Operation::Join { .. } | Operation::Lookup { .. } | Operation::Filter { .. } | Operation::Router { .. } => {
            }
            _ => {
                self.origins.extend(operation.writes().into_iter().map(|column| (column, None)));
                // An opaque step may change any column that passes it.
                if matches!(operation, Operation::Opaque(_)) {
                    self.origins.extend(outputs[step.index()].iter().map(|column| (*column, None)));
                }
                return None;
            }
        }
        if needs.is_some() {
            expressions.iter().flat_map(|expr| expr.conjuncts()).for_each(|test| self.note(test));
        }
        let fetched = self.topology.inputs(step).iter().filter(|edge| !is_fed[edge.from.index()]);
        let columns = fetched.flat_map(|edge| &outputs[edge.from.index()]).copied().chain(operation.writes());
        self.origins.extend(columns.map(|column| (column, needs.clone())));
        needs
    }

    /// Columns that do not travel with the message are the same for all.
    fn of(&self, expressions: &[&Expr]) -> Origins {
        let mut all = BTreeSet::new();
        for expr in expressions {
            expr.is_deterministic().then_some(())?;
            for origins in expr.columns().chain(expr.outer_columns()).filter_map(|column| self.origins.get(&column)) {
                all.extend(origins.as_ref()?);
            }
        }
        Some(all)
    }

    fn note(&mut self, test: &Expr) {
        let kind = match test {
            Expr::Apply { operator: Op::In | Op::Or, .. } => AttributeKind::ValueList,
            Expr::Apply { operator: Op::Less | Op::LessOrEqual | Op::Greater | Op::GreaterOrEqual, .. } => {
                AttributeKind::Range
            }
            _ => AttributeKind::Value,
        };
        for column in self.of(&[test]).into_iter().flatten() {
            self.tested.entry(column).and_modify(|known| *known = kind.min(*known)).or_insert(kind);
        }
    }
}
