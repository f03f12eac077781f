//! Moves a derivation behind an inner join, so that flows which compute different columns first can share the join.
//!
//! Before: `join(orders -> derive(total = price * 2), customer)`
//! After:  `join(orders, customer) -> derive(total = price * 2)`
//!
//! It then sees no value that it did not see before. Not applied to an outer join, which would give NULL where the
//! derivation gives a constant, nor when the join or a correlated step reads a computed column.

use std::borrow::Cow;

use braid_schema::{ColumnId, Edge, EdgeKind, Expr, Flow, JoinKind, Operation, StepId};
use rustc_hash::FxHashSet;

use super::draft::is_free;
use super::{is_movable, renamed};
use crate::cost::{Columns, outer_columns};

/// The most steps that one input of a join hands over, which keeps the work linear.
const MAX_MOVED: usize = 8;

/// The steps keep their identities. A projection that moves along becomes a derivation that only drops columns.
pub(crate) fn move_derives_after_joins(flow: &Flow) -> Cow<'_, Flow> {
    let topology = flow.topology();
    let is_join = |step: &StepId| {
        matches!(&flow.step(*step).operation, Operation::Join { kind: JoinKind::Inner, sorted: false, condition } if is_movable(condition))
            && is_free(flow, &topology, *step)
    };
    let joins: Vec<_> = topology.order().iter().copied().filter(is_join).collect();
    if joins.is_empty() {
        return Cow::Borrowed(flow);
    }
    let mut mover = Mover {
        flow: Cow::Borrowed(flow),
        is_free: flow.step_ids().map(|step| is_free(flow, &topology, step)).collect(),
        outer: outer_columns(flow.steps.iter().map(|step| &step.operation)),
        outputs: topology.outputs(),
        inputs: flow.step_ids().map(|step| vec![0; topology.inputs(step).len()]).collect(),
        readers: vec![Vec::new(); flow.steps.len()],
    };
    for (position, edge) in flow.edges.iter().enumerate().filter(|(_, edge)| edge.carries_rows()) {
        mover.inputs[edge.to.index()][edge.input as usize] = position;
        mover.readers[edge.from.index()].push(position);
    }
    for (join, port) in joins.into_iter().flat_map(|join| [(join, 0), (join, 1)]) {
        for (step, condition) in mover.movable(join, port) {
            mover.swap(step, join, port, condition);
        }
    }
    if matches!(&mover.flow, Cow::Owned(moved) if moved.validate().is_ok()) { mover.flow } else { Cow::Borrowed(flow) }
}

/// The lists are by step, and name edges by their positions.
struct Mover<'a> {
    flow: Cow<'a, Flow>,
    is_free: Vec<bool>,
    outer: Columns,
    outputs: Vec<Vec<ColumnId>>,
    inputs: Vec<Vec<usize>>,
    readers: Vec<Vec<usize>>,
}

impl Mover<'_> {
    fn input(&self, step: StepId, port: usize) -> StepId {
        self.flow.edges[self.inputs[step.index()][port]].from
    }

    /// The steps before a port up to the last that computes something, nearest first, each with the join's condition
    /// as it is without that step.
    fn movable(&self, join: StepId, port: usize) -> Vec<(StepId, Expr)> {
        let other: FxHashSet<_> = self.outputs[self.input(join, 1 - port).index()].iter().collect();
        let mut condition = self.flow.step(join).operation.expressions()[0].1.clone();
        let (mut moves, mut worthwhile) = (Vec::new(), 0);
        let mut step = self.input(join, port);
        while moves.len() < MAX_MOVED && self.is_free[step.index()] && self.readers[step.index()].len() == 1 {
            let assignments = match &self.flow.step(step).operation {
                Operation::Derive { assignments, .. } => &assignments[..],
                Operation::Project { .. } => &[],
                _ => break,
            };
            let before = self.input(step, 0);
            let is_plain = |column: &ColumnId| {
                !other.contains(column) && !self.outer.contains(column) && !self.flow.column(*column).is_wildcard()
            };
            let can_move = self.is_data(step)
                && self.outputs[before.index()].iter().chain(&self.outputs[step.index()]).all(is_plain)
                && assignments.iter().all(|it| it.value.outer_columns().next().is_none());
            let original = |column| match assignments.iter().find(|it| it.column == column) {
                Some(assignment) => assignment.value.as_column(),
                None => Some(column),
            };
            let Some(earlier) = renamed(&condition, original).filter(|_| can_move) else { break };
            moves.push((step, earlier.clone()));
            if assignments.iter().any(|it| it.value.as_column().is_none()) {
                worthwhile = moves.len();
            }
            (step, condition) = (before, earlier);
        }
        moves.truncate(worthwhile);
        moves
    }

    /// Whether a step's input is the rows that another gives, and not those that it rejects.
    fn is_data(&self, step: StepId) -> bool {
        self.flow.edges[self.inputs[step.index()][0]].kind == EdgeKind::Data
    }

    fn swap(&mut self, step: StepId, join: StepId, port: usize, condition: Expr) {
        let (into_step, into_join) = (self.inputs[step.index()][0], self.inputs[join.index()][port]);
        let arriving = self.outputs[self.input(step, 0).index()].clone();
        let joined = [&arriving[..], &self.outputs[self.input(join, 1 - port).index()]].concat();
        let flow = self.flow.to_mut();
        if let Operation::Project { columns } = &flow.step(step).operation {
            let drops = arriving.into_iter().filter(|column| !columns.contains(column)).collect();
            flow.steps[step.index()].operation = Operation::Derive { assignments: Vec::new(), drops };
        }
        flow.steps[join.index()].operation = Operation::Join { kind: JoinKind::Inner, condition, sorted: false };
        (flow.edges[into_step].to, flow.edges[into_step].input) = (join, port as u32);
        flow.edges[into_join] = Edge::data(join, step, 0);
        self.readers.swap(step.index(), join.index());
        self.readers[step.index()].iter().for_each(|edge| flow.edges[*edge].from = step);
        (self.inputs[join.index()][port], self.inputs[step.index()][0]) = (into_step, into_join);
        self.outputs[step.index()] = std::mem::replace(&mut self.outputs[join.index()], joined);
    }
}
