//! Which steps a script needs, in which order, and which of their columns.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};

use braid_schema::{ColumnId, Dataset, Expr, Flow, Operation, SetOperator, StepId, Topology};

use super::select::Live;

/// What some targets need of one step.
pub(super) struct Need {
    /// Without the columns that nobody reads.
    pub operation: Operation,
    /// The columns of its rows that somebody reads.
    pub columns: Live,
    /// The same for each input.
    pub inputs: Vec<Live>,
    pub readers: usize,
}

/// Every step, as far as possible in the order of the flow. A source that no edge orders after a write to its table
/// comes before that write.
fn order(flow: &Flow, topology: &Topology<'_>) -> Vec<StepId> {
    let written: HashSet<_> =
        flow.steps.iter().flat_map(|it| it.operation.datasets_written()).map(Dataset::key).collect();
    let can_wait =
        |step: StepId| !flow.step(step).operation.datasets_read().iter().any(|it| written.contains(&it.key()));
    let rank = |step: StepId| Reverse((can_wait(step), step));
    let mut waiting: Vec<usize> = flow.step_ids().map(|step| topology.incoming(step).len()).collect();
    let mut ready: BinaryHeap<_> = flow.step_ids().filter(|step| waiting[step.index()] == 0).map(rank).collect();
    let mut order = Vec::new();
    while let Some(Reverse((_, step))) = ready.pop() {
        order.push(step);
        for edge in topology.outgoing(step) {
            waiting[edge.to.index()] -= 1;
            ready.extend((waiting[edge.to.index()] == 0).then(|| rank(edge.to)));
        }
    }
    order
}

/// A flow with what is known of all its steps.
pub(super) struct Layout<'a> {
    pub flow: &'a Flow,
    pub topology: &'a Topology<'a>,
    pub outputs: Vec<Vec<ColumnId>>,
    pub order: Vec<StepId>,
    /// Each step's place in `order`.
    pub positions: Vec<usize>,
    /// The columns that are read by a mask later, and must leave their file as texts.
    pub masked: HashSet<ColumnId>,
    outer: HashSet<ColumnId>,
    /// For a source's column or a copy of one: that column, and all those of its source.
    origins: HashMap<ColumnId, (ColumnId, &'a [ColumnId])>,
}

impl<'a> Layout<'a> {
    pub fn new(flow: &'a Flow, topology: &'a Topology<'a>) -> Self {
        let order = order(flow, topology);
        let mut positions = vec![0; order.len()];
        order.iter().enumerate().for_each(|(position, step)| positions[step.index()] = position);
        let expressions = flow.steps.iter().flat_map(|step| step.operation.expressions());
        let outer = expressions.flat_map(|(_, expr)| expr.outer_columns()).collect();
        let mut origins = HashMap::new();
        for &step in &order {
            match &flow.step(step).operation {
                Operation::Source { columns, .. } => {
                    origins.extend(columns.iter().map(|it| (*it, (*it, &columns[..]))))
                }
                Operation::Derive { assignments, .. } => {
                    for assignment in assignments {
                        let origin = assignment.value.as_column().and_then(|from| origins.get(&from).copied());
                        origins.extend(origin.map(|origin| (assignment.column, origin)));
                    }
                }
                _ => {}
            }
        }
        let masked = masked_columns(flow, &order);
        Self { flow, topology, outputs: topology.outputs(), order, positions, masked, outer, origins }
    }

    /// Whether every known column of a wildcard's table still arrives under its name, so that `*` writes the right ones.
    pub fn is_whole(&self, target: StepId, wildcard: ColumnId) -> bool {
        let name = |column: ColumnId| &self.flow.column(column).name;
        let original =
            |column| self.origins.get(&column).map(|(from, _)| *from).filter(|from| name(*from) == name(column));
        let arriving = self.topology.input_columns(target, &self.outputs).concat();
        let intact: HashSet<_> = arriving.into_iter().filter_map(original).collect();
        self.origins.get(&wildcard).is_some_and(|(_, known)| known.iter().all(|column| intact.contains(column)))
    }

    /// The steps that a step's rows come from through first inputs, nearest first.
    pub fn upstream(&self, step: StepId) -> impl Iterator<Item = &'a Operation> {
        let before = |step: &StepId| self.topology.inputs(*step).first().map(|edge| edge.from);
        std::iter::successors(before(&step), before).map(|step| &self.flow.step(step).operation)
    }

    /// The steps that feed these targets, and the targets.
    pub fn needs(&self, targets: impl Iterator<Item = StepId>) -> HashMap<StepId, Need> {
        let mut asked: HashMap<StepId, (Live, usize)> = targets.map(|target| (target, Default::default())).collect();
        let mut pending: BinaryHeap<_> = asked.keys().map(|step| (self.positions[step.index()], *step)).collect();
        let mut needs = HashMap::new();
        while let Some((_, step)) = pending.pop() {
            let (columns, readers) = asked.remove(&step).unwrap_or_default();
            let operation = pruned(&self.flow.step(step).operation, &columns);
            let reads: Live = operation.reads().into_iter().collect();
            let mut inputs = Vec::new();
            for (edge, arriving) in
                self.topology.inputs(step).iter().zip(self.topology.input_columns(step, &self.outputs))
            {
                let is_needed = |column: &ColumnId| match &operation {
                    Operation::Distinct { keys, .. } if keys.is_empty() => true,
                    Operation::Join { .. } | Operation::Lookup { .. } if self.outer.contains(column) => true,
                    _ => reads.contains(column) || columns.contains(column),
                };
                let live: Live = arriving.iter().copied().filter(is_needed).collect();
                let (wanted, readers) = asked.entry(edge.from).or_insert_with(|| {
                    pending.push((self.positions[edge.from.index()], edge.from));
                    Default::default()
                });
                wanted.extend(&live);
                *readers += 1;
                inputs.push(live);
            }
            // Each reader of a router tests its cases anew.
            let cases = reads.into_iter().filter(|_| matches!(operation, Operation::Router { .. }));
            let columns = columns.into_iter().chain(cases).collect();
            needs.insert(step, Need { operation, columns, inputs, readers });
        }
        needs
    }
}

fn masked_columns(flow: &Flow, order: &[StepId]) -> HashSet<ColumnId> {
    let mut masked = HashSet::new();
    for operation in order.iter().rev().map(|step| &flow.step(*step).operation) {
        let copied: Vec<_> = match operation {
            Operation::Union { columns, .. } => {
                columns.iter().filter(|it| masked.contains(&it.column)).flat_map(|it| it.from.clone()).collect()
            }
            Operation::Derive { assignments, .. } => {
                assignments.iter().filter(|it| masked.contains(&it.column)).map(|it| it.value.as_column()).collect()
            }
            _ => Vec::new(),
        };
        masked.extend(copied.into_iter().flatten());
        for expr in operation.subexpressions() {
            if let Expr::Function { name, arguments, .. } = expr
                && name == "kettle.with_mask"
            {
                masked.extend(arguments.first().and_then(Expr::as_column));
            }
        }
    }
    masked
}

fn pruned(operation: &Operation, live: &Live) -> Operation {
    let mut operation = operation.clone();
    match &mut operation {
        Operation::Source { columns, .. } | Operation::Project { columns } => columns.retain(|it| live.contains(it)),
        Operation::Derive { assignments, .. } => assignments.retain(|it| live.contains(&it.column)),
        Operation::Aggregate { measures, .. } => measures.retain(|it| live.contains(&it.column)),
        Operation::Window { functions } => functions.retain(|it| live.contains(&it.measure.column)),
        Operation::Union { operator: SetOperator::UnionAll, columns } => columns.retain(|it| live.contains(&it.column)),
        _ => {}
    }
    operation
}
