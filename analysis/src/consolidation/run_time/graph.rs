//! A plan that can be changed and priced. A node keeps the identity of its step, and new nodes follow those of the plan.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use braid_schema::{Column, ColumnId, Dataset, DatasetKey, Edge, EdgeKind, Expr, Operation, Step, StepId, Topology};

use crate::consolidation::Plan;
use crate::consolidation::key::Key;
use crate::cost::time::{self, Work};
use crate::cost::{
    Columns, Operator, RowEstimator, Statistics, is_inner_join, needed_inputs, outer_columns, without_unneeded,
};
use crate::rewrite::feeds_scaling;

pub(super) struct Graph<'a> {
    pub nodes: Vec<Node>,
    pub columns: Vec<Column>,
    /// The steps whose rows nobody reads.
    pub ends: Vec<StepId>,
    /// The columns that correlated sub-queries read.
    pub outer: Columns,
    estimator: RowEstimator<'a>,
}

#[derive(Clone)]
pub(super) struct Node {
    pub step: Step,
    pub key: Key,
    pub inputs: Vec<Edge>,
    pub outputs: Vec<ColumnId>,
    pub rows: f64,
    /// Its seconds for each unit of abstract cost, if runs have shown them.
    pub pace: Option<f64>,
    /// The outer columns that it or its inputs read, and that no join among them gives.
    pub free: Vec<ColumnId>,
    /// It only gives rows, and when it runs does not matter.
    pub is_pure: bool,
    /// A user has picked for a requirement that uses it to share no more than equal steps.
    pub is_held_back: bool,
    /// A step downstream multiplies, divides or averages, which would show it if a sum had more digits.
    pub feeds_scaling: bool,
    /// Equal for nodes that may differ only in their filters and in the columns that they add.
    pub shape: Key,
    pub readers: usize,
    /// The columns that its readers use.
    pub needed: Columns,
    pub is_stored: bool,
}

/// What one reader asks of a node.
#[derive(Clone)]
pub(super) struct Demand {
    pub columns: Columns,
    pub is_by_inner_join: bool,
}

impl<'a> Graph<'a> {
    pub fn of(plan: &Plan, statistics: &'a Statistics) -> Self {
        let flow = plan.graph();
        let topology = flow.topology();
        let outer = outer_columns(flow.steps.iter().map(|step| &step.operation));
        let unsettled = |(id, outputs): (StepId, _)| Node {
            outputs,
            ..Node::new(
                flow.step(id).clone(),
                plan.keys[id.index()],
                topology.inputs(id).iter().map(|it| (*it).clone()).collect(),
            )
        };
        let mut graph = Self {
            nodes: flow.step_ids().zip(topology.outputs()).map(unsettled).collect(),
            columns: flow.columns.clone(),
            ends: flow.step_ids().filter(|id| !topology.outgoing(*id).iter().any(|it| it.carries_rows())).collect(),
            outer,
            estimator: RowEstimator::new(statistics),
        };
        graph.nodes.iter_mut().zip(feeds_scaling(flow, &topology)).for_each(|(node, feeds)| node.feeds_scaling = feeds);
        graph.nodes.iter_mut().zip(purity(plan, &topology)).for_each(|(node, is_pure)| node.is_pure = is_pure);
        topology.order().iter().for_each(|id| graph.settle(*id));
        graph
    }

    /// Adds a pure node that nobody reads yet.
    pub fn add(&mut self, step: Step, key: Key, inputs: &[StepId]) -> StepId {
        let id = StepId(self.nodes.len() as u32);
        let arriving: Vec<_> = inputs.iter().map(|input| &self[*input].outputs[..]).collect();
        let outputs = step.operation.output(&arriving);
        self.outer.extend(outer_columns([&step.operation].into_iter()));
        let inputs = inputs.iter().zip(0..).map(|(from, port)| Edge::data(*from, id, port)).collect();
        self.nodes.push(Node { outputs, is_pure: true, ..Node::new(step, key, inputs) });
        self.settle(id);
        id
    }

    pub fn add_column(&mut self, column: Column) -> ColumnId {
        self.columns.push(column);
        ColumnId(self.columns.len() as u32 - 1)
    }

    /// Works out what follows from a node's inputs.
    fn settle(&mut self, id: StepId) {
        let node = &self.nodes[id.index()];
        let rows_in = self.rows_in(node);
        let mut free: Vec<_> = outer_columns([node.operation()].into_iter()).into_iter().collect();
        for edge in &node.inputs {
            let is_given =
                |column: &&ColumnId| node.correlates(edge) && self.arriving(&node.inputs[0]).contains(column);
            free.extend(self[edge.from].free.iter().filter(|column| !is_given(column)));
        }
        free.sort_unstable();
        free.dedup();
        let shape = super::families::shape(self, node, |input| self[input].shape);
        let operation = &self.nodes[id.index()].step.operation;
        let pace = self.estimator.lesson(operation).pace;
        let rows = self.estimator.settle(operation, &rows_in, None, &self.columns);
        let node = &mut self[id];
        (node.rows, node.pace, node.free, node.shape) = (rows, pace, free, shape);
    }

    fn rows_in(&self, node: &Node) -> Vec<f64> {
        let along = |edge: &Edge| self[edge.from].rows * self.estimator.share(self[edge.from].operation(), edge);
        node.inputs.iter().map(along).collect()
    }

    /// The columns on an edge. Rejected rows have those of the rejecting step's first input.
    fn arriving<'e>(&'e self, mut edge: &'e Edge) -> &'e [ColumnId] {
        while edge.kind == EdgeKind::Error {
            let Some(earlier) = self[edge.from].inputs.first() else { return &[] };
            edge = earlier;
        }
        &self[edge.from].outputs
    }

    /// The nodes that some end needs, each after its inputs.
    pub fn order(&self) -> Vec<StepId> {
        postorder(self.nodes.len(), &self.ends, |id| self[id].inputs.iter().map(|edge| edge.from).collect())
    }

    /// What a node asks of each of its inputs, if these of its columns are needed.
    pub fn demands(&self, id: StepId, needed: &Columns) -> Vec<Demand> {
        let operation = without_unneeded(self[id].operation(), needed, &self.columns);
        let arriving: Vec<_> = self[id].inputs.iter().map(|edge| self.arriving(edge)).collect();
        let inputs = needed_inputs(&operation, needed, &self.outer, &arriving, &self.columns).into_iter();
        inputs.map(|columns| Demand { columns, is_by_inner_join: is_inner_join(&operation) }).collect()
    }

    /// The seconds to compute a node from the stored ones upstream, whose columns that it reads are added to `read`.
    /// It visits a node once for each path, so the caller bounds their number.
    pub fn seconds(&self, id: StepId, demand: &Demand, read: &mut Columns) -> f64 {
        let node = &self[id];
        let mut rows_in = self.rows_in(node);
        let mut upstream = 0.0;
        for ((edge, asked), rows_in) in node.inputs.iter().zip(self.demands(id, &demand.columns)).zip(&mut rows_in) {
            let input = &self[edge.from];
            if input.is_stored {
                upstream += time::reading(input.rows, &asked.columns, &self.columns);
                read.extend(asked.columns);
            } else {
                upstream += self.seconds(edge.from, &asked, read);
                *rows_in = if asked.joins_on(input) { 0.0 } else { *rows_in };
            }
        }
        let statistics = self.estimator.statistics();
        if let Some(pace) = node.pace {
            let cost = statistics.engine.cost(Operator::of(node.operation()), &self.rows_in(node), node.rows);
            return upstream + pace * cost;
        }
        let work = Work {
            operation: &without_unneeded(node.operation(), &demand.columns, &self.columns),
            rows_in: &rows_in,
            rows_out: if demand.joins_on(node) { 0.0 } else { node.rows },
            needed: &demand.columns,
        };
        upstream + work.seconds(&self.columns, statistics, statistics.engine)
    }
}

impl Node {
    fn new(step: Step, key: Key, inputs: Vec<Edge>) -> Self {
        Self {
            step,
            key,
            inputs,
            outputs: Vec::new(),
            rows: 0.0,
            pace: None,
            free: Vec::new(),
            is_pure: false,
            is_held_back: false,
            feeds_scaling: false,
            shape: key,
            readers: 0,
            needed: Columns::new(),
            is_stored: false,
        }
    }

    pub fn operation(&self) -> &Operation {
        &self.step.operation
    }

    pub fn input(&self, port: usize) -> StepId {
        self.inputs[port].from
    }

    pub fn is_correlated(&self) -> bool {
        !self.free.is_empty()
    }

    /// Whether the steps behind one of its edges can read its first input as their outer row.
    pub fn correlates(&self, edge: &Edge) -> bool {
        edge.input == 1 && matches!(self.operation(), Operation::Join { .. } | Operation::Lookup { .. })
    }
}

impl Demand {
    pub fn of(columns: Columns) -> Self {
        Self { columns, is_by_inner_join: false }
    }

    fn joins_on(&self, node: &Node) -> bool {
        self.is_by_inner_join && is_inner_join(node.operation())
    }
}

impl Index<StepId> for Graph<'_> {
    type Output = Node;

    fn index(&self, id: StepId) -> &Node {
        &self.nodes[id.index()]
    }
}

impl IndexMut<StepId> for Graph<'_> {
    fn index_mut(&mut self, id: StepId) -> &mut Node {
        &mut self.nodes[id.index()]
    }
}

/// For each step of a plan, whether it [is pure](Node::is_pure).
fn purity(plan: &Plan, topology: &Topology<'_>) -> Vec<bool> {
    let flow = plan.graph();
    let mut writers: BTreeMap<DatasetKey, BTreeSet<&Arc<str>>> = BTreeMap::new();
    for id in flow.step_ids() {
        for dataset in flow.step(id).operation.datasets_written() {
            writers.entry(dataset.key()).or_default().extend(plan.used_by(id));
        }
    }
    let mut is_ordered = vec![false; flow.steps.len()];
    for edge in flow.edges.iter().filter(|edge| edge.kind != EdgeKind::Data) {
        is_ordered[edge.from.index()] = true;
        // Every copy of a source can wait for the writers that the source waits for.
        is_ordered[edge.to.index()] |= edge.back || !matches!(flow.step(edge.to).operation, Operation::Source { .. });
    }
    // What merges streams in an unknown way may rely on their having the same columns, which copies would not.
    let mut feeds_merge = vec![false; flow.steps.len()];
    for &id in topology.order().iter().rev() {
        let inputs = topology.inputs(id);
        let merges = inputs.len() > 1 && matches!(flow.step(id).operation, Operation::Call(_) | Operation::Opaque(_));
        if merges || feeds_merge[id.index()] {
            inputs.iter().for_each(|edge| feeds_merge[edge.from.index()] = true);
        }
    }
    let is_pure = |id: StepId| {
        let Step { operation, disabled, settings, .. } = flow.step(id);
        let is_steady = |dataset: &Dataset| {
            let is_written = |writers: &BTreeSet<_>| plan.used_by(id).iter().any(|user| writers.contains(user));
            dataset.is_lasting() && !writers.get(&dataset.key()).is_some_and(is_written)
        };
        let is_fixed =
            |expr: &Expr| expr.is_deterministic() && !expr.descendants().any(|it| matches!(it, Expr::Variable(_)));
        let is_tied =
            is_ordered[id.index()] || feeds_merge[id.index()] || matches!(operation, Operation::Router { .. });
        !(*disabled || is_tied || operation.has_side_effect())
            && settings.is_empty()
            && operation.datasets_read().iter().all(is_steady)
            && operation.expressions().iter().all(|(_, expr)| is_fixed(expr))
    };
    flow.step_ids().map(is_pure).collect()
}

/// All that is upstream of the ends, each after its inputs, and a first input's steps before a second's.
pub(super) fn postorder(count: usize, ends: &[StepId], inputs: impl Fn(StepId) -> Vec<StepId>) -> Vec<StepId> {
    let mut order = Vec::new();
    let mut is_seen = vec![false; count];
    let mut pending: Vec<_> = ends.iter().rev().map(|end| (*end, false)).collect();
    while let Some((id, is_finished)) = pending.pop() {
        if is_finished {
            order.push(id);
        } else if !std::mem::replace(&mut is_seen[id.index()], true) {
            pending.push((id, true));
            pending.extend(inputs(id).into_iter().rev().map(|input| (input, false)));
        }
    }
    order
}
