//! What the rest of a flow asks of a step's rows: which columns, and how much of their order.

use std::collections::BTreeSet;

use braid_schema::{
    ColumnId, Dataset, DatasetKind, EdgeKind, Expr, Flow, Matching, Operation, Step, StepId, Topology, WindowFunction,
    WriteMode,
};
use rustc_hash::FxHashSet;

use crate::cost::{Columns, needed_inputs, outer_columns, writes_wildcard};

#[derive(Clone, Default)]
pub(crate) struct Demand {
    pub columns: Columns,
    pub order: Reliance,
    /// A further column could be seen, or could reach a join twice.
    pub is_open: bool,
}

#[derive(Clone, Copy, Default, Hash)]
pub(crate) struct Reliance {
    /// A step needs rows sorted by its keys. A sort in between meets that.
    on_keys: bool,
    /// The order shows in a file or a result, if the rows have one.
    shown: bool,
    /// Which rows or values come out depends on it, even on that of ties in a sort.
    on_all: bool,
}

impl Reliance {
    const ALL: Self = Self { on_keys: false, shown: false, on_all: true };
    const SHOWN: Self = Self { on_keys: false, shown: true, on_all: false };

    /// Whether rows must stay in their order.
    pub fn binds(self, is_ordered: bool) -> bool {
        self.on_keys || self.on_all || (self.shown && is_ordered)
    }

    fn and(self, other: Self) -> Self {
        Self {
            on_keys: self.on_keys || other.on_keys,
            shown: self.shown || other.shown,
            on_all: self.on_all || other.on_all,
        }
    }

    /// That on one input of an operation, given that on its output.
    pub fn before(self, operation: &Operation, port: usize) -> Self {
        let sorted = Self { on_keys: true, ..self };
        match operation {
            _ if operation.expressions().iter().any(|(_, expr)| !expr.is_deterministic()) => Self::ALL,
            Operation::Sort { .. } => Self { on_keys: false, ..self },
            Operation::Aggregate { .. } if !ignores_arrival(operation) => Self::ALL,
            Operation::Aggregate { sorted: false, .. } => Self::default(),
            Operation::Aggregate { .. } | Operation::Join { sorted: true, .. } => sorted,
            Operation::Distinct { keys, sorted: true } if keys.is_empty() => sorted,
            Operation::Lookup { matching, .. } => match (port, matching) {
                (0, _) | (_, Matching::All) => self,
                (_, Matching::First | Matching::Last) => Self::ALL,
                _ => Self::default(),
            },
            Operation::Window { functions } if !functions.iter().all(treats_ties_alike) => Self::ALL,
            Operation::Target(target) => match (target.mode, target.dataset.kind) {
                (WriteMode::Upsert | WriteMode::Update, _) | (_, DatasetKind::Variable) => Self::ALL,
                _ if !target.returns.is_empty() => Self::ALL,
                (_, DatasetKind::Table) => self,
                _ => self.and(Self::SHOWN),
            },
            _ if operation.needs_order() => Self::ALL,
            _ => self,
        }
    }
}

/// Whether an aggregate's measures are the same in whichever order a group's rows arrive.
pub(super) fn ignores_arrival(aggregate: &Operation) -> bool {
    let Operation::Aggregate { measures, .. } = aggregate else { return false };
    let is_partial_sum = |function: &str| matches!(function, "sum_counts" | "sum_integer_sums");
    let others: Vec<_> = measures.iter().filter(|it| !is_partial_sum(&it.function)).cloned().collect();
    // A measure with an order of its own still takes ties as they come.
    others.iter().all(|it| it.order.is_empty())
        && !Operation::Aggregate { keys: Vec::new(), measures: others, grouping_sets: Vec::new(), sorted: false }
            .needs_order()
}

fn treats_ties_alike(function: &WindowFunction) -> bool {
    let name = function.measure.function.as_str();
    !function.sorted
        && function.frame.is_none()
        && matches!(name, "avg" | "count" | "dense_rank" | "max" | "min" | "rank" | "sum")
}

/// Whether an operation's rows may have an order that somebody meant.
pub(super) fn has_order(operation: &Operation, has_ordered_input: bool) -> bool {
    match operation {
        Operation::Source { dataset, .. } => dataset.kind != DatasetKind::Table,
        Operation::Sort { .. } | Operation::Values { .. } | Operation::Call(_) | Operation::Opaque(_) => true,
        Operation::Aggregate { sorted, .. } => *sorted,
        _ => has_ordered_input,
    }
}

/// The demand on each step. `narrow` may give the operation that a step becomes once the demand on it is known.
pub(super) fn demands(
    flow: &Flow,
    topology: &Topology<'_>,
    mut narrow: impl FnMut(StepId, &Columns) -> Option<Operation>,
) -> Vec<Demand> {
    let outputs = topology.outputs();
    let outer = outer_columns(flow.steps.iter().map(|step| &step.operation));
    let read: BTreeSet<_> = flow.steps.iter().flat_map(|it| it.operation.datasets_read()).map(Dataset::key).collect();
    let mut all = vec![Demand::default(); flow.steps.len()];
    for &id in topology.order().iter().rev() {
        let (step, leaving) = (flow.step(id), topology.outgoing(id));
        let is_end = !leaving.iter().any(|edge| edge.kind == EdgeKind::Data);
        if is_end && !matches!(step.operation, Operation::Target(_)) {
            let columns = outputs[id.index()].iter().copied().collect();
            all[id.index()] = Demand { columns, order: Reliance::SHOWN, is_open: true };
        }
        let own = all[id.index()].clone();
        let narrowed = narrow(id, &own.columns);
        let operation = narrowed.as_ref().unwrap_or(&step.operation);
        let arriving = topology.input_columns(id, &outputs);
        let rejects = leaving.iter().any(|edge| edge.kind == EdgeKind::Error);
        let sees_all = rejects || sees_every_column(flow, step);
        let may_loop = operation.datasets_written().iter().any(|dataset| read.contains(&dataset.key()));
        let keeps_order = rejects || (may_loop && writes_what_it_reads(flow, topology, id));
        let needed = needed_inputs(operation, &own.columns, &outer, &arriving, &flow.columns);
        for (port, (edge, needed)) in topology.inputs(id).iter().zip(needed).enumerate() {
            let demand = &mut all[edge.from.index()];
            demand.columns.extend(needed);
            demand.columns.extend(arriving[port].iter().filter(|it| sees_all || is_in_settings(flow, step, **it)));
            demand.order =
                demand.order.and(if keeps_order { Reliance::ALL } else { own.order.before(operation, port) });
            demand.is_open |= sees_all
                || match operation {
                    Operation::Project { .. } | Operation::Aggregate { .. } | Operation::Union { .. } => false,
                    Operation::Join { .. } | Operation::Lookup { .. } => true,
                    _ => own.is_open,
                };
        }
    }
    all
}

fn sees_every_column(flow: &Flow, step: &Step) -> bool {
    let operation = &step.operation;
    let mut parts = operation.subexpressions();
    step.disabled
        || parts.any(|part| matches!(part, Expr::Unknown { .. }))
        || match operation {
            Operation::Target(_) => writes_wildcard(operation, &flow.columns),
            _ => operation.has_side_effect(),
        }
}

fn is_in_settings(flow: &Flow, step: &Step, column: ColumnId) -> bool {
    step.settings.values().any(|value| value.to_lowercase().contains(&flow.column(column).name.to_lowercase()))
}

/// Whether a target's rows come from its own dataset. Which of its writes the reading sees then depends on timing.
fn writes_what_it_reads(flow: &Flow, topology: &Topology<'_>, id: StepId) -> bool {
    let Operation::Target(target) = &flow.step(id).operation else { return false };
    let (key, mut seen, mut pending) = (target.dataset.key(), FxHashSet::default(), vec![id]);
    while let Some(next) = pending.pop() {
        if flow.step(next).operation.datasets_read().iter().any(|dataset| dataset.key() == key) {
            return true;
        }
        pending.extend(topology.inputs(next).iter().map(|edge| edge.from).filter(|from| seen.insert(*from)));
    }
    false
}
