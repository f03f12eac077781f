//! The spots of a flow: those of the whole, of each query in it, and of its expressions and scripts.

use std::collections::{BTreeMap, HashSet};

use braid_schema::{ColumnId, Dataset, Edge, Expr, Flow, Operation, Step, StepId, StepKind, Topology};
use petgraph::unionfind::UnionFind;

use super::expression::{Names, Tree};
use super::{ABSENT, Difference, Scope, Sink, Spot, Wording, hash, script, sum};

/// The fewest steps that copies have in common when they differ by a step.
const MIN_COMMON_STEPS: usize = 3;

/// A step with its expressions taken apart.
struct Parts {
    expressions: Vec<Tree>,
    hash: u64,
}

struct Reading<'a> {
    flow: &'a Flow,
    topology: Topology<'a>,
    names: Names<'a>,
    parts: Vec<Parts>,
}

pub(super) fn spots(flow: &Flow, sink: &mut Sink<'_>) {
    let reading = Reading::of(flow);
    for (id, step) in flow.step_ids().zip(&flow.steps).filter(|(_, step)| !step.disabled) {
        reading.parts[id.index()].expressions.iter().for_each(|tree| tree.spots(id, &reading.names, sink));
        step.operation.code().for_each(|code| script::spots(code, id, sink));
    }
    reading.spots_among(&flow.step_ids().collect::<Vec<_>>(), Scope::Flow, sink);
    queries(flow).for_each(|steps| reading.spots_among(&steps, Scope::Query, sink));
}

impl<'a> Reading<'a> {
    fn of(flow: &'a Flow) -> Self {
        let (topology, names) = (flow.topology(), Names::of(flow));
        let outputs = topology.outputs();
        let parts = flow.step_ids().zip(&flow.steps).map(|(id, step)| {
            let rows = topology.input_columns(id, &outputs).first().copied();
            let incoming: HashSet<_> = rows.filter(|_| step.kind() == StepKind::Lookup).into_iter().flatten().collect();
            Parts::of(step, &|column| incoming.contains(&column), &names)
        });
        let parts = parts.collect();
        Self { flow, topology, names, parts }
    }

    /// The steps are in order. Their hash is that of the bag of steps and of the edges between them.
    fn spots_among(&self, steps: &[StepId], scope: Scope, sink: &mut Sink<'_>) {
        let is_understood = |id: &StepId| !matches!(self.flow.step(*id).kind(), StepKind::Opaque | StepKind::Pass);
        if !steps.iter().any(is_understood) {
            return;
        }
        let own = |id: StepId| self.parts[id.index()].hash;
        let inside = |edges: &[&'a Edge]| -> Vec<&'a Edge> {
            let is_inside = |edge: &&Edge| [edge.from, edge.to].iter().all(|end| steps.binary_search(end).is_ok());
            edges.iter().copied().filter(is_inside).collect()
        };
        let link = |edge: &Edge, from: u64, to: u64| hash((from, to, edge.kind, &edge.output, edge.input));
        let sources = steps.iter().filter_map(|id| match &self.flow.step(*id).operation {
            Operation::Source { dataset, .. } => Some(hash(dataset.key())),
            _ => None,
        });
        let sources = sum(sources) as u16;
        let edges = steps.iter().flat_map(|id| inside(self.topology.incoming(*id)));
        let whole = sum(steps.iter().copied().map(own).chain(edges.map(|it| link(it, own(it.from), own(it.to)))));
        let spot = |around, value, step, difference| Spot {
            surroundings: hash((scope, difference, around)),
            value,
            step,
            sources,
            scope,
            difference,
        };
        let working = steps.iter().filter(|id| self.flow.step(**id).kind() != StepKind::Pass).count();
        if working >= MIN_COMMON_STEPS {
            sink(spot(whole, ABSENT, steps[0], Difference::Step), &Wording::default);
        }
        for &id in steps {
            let (parts, step) = (&self.parts[id.index()], self.flow.step(id));
            let [incoming, outgoing] = [self.topology.incoming(id), self.topology.outgoing(id)].map(inside);
            let attached = |value: u64| {
                let incoming = incoming.iter().map(|edge| link(edge, own(edge.from), value));
                sum(incoming.chain(outgoing.iter().map(|edge| link(edge, value, own(edge.to)))).chain([value]))
            };
            let without = whole.wrapping_sub(attached(parts.hash));
            let blanked = without.wrapping_add(attached(hash("blank")));
            for (index, tree) in parts.expressions.iter().enumerate().filter(|_| !step.disabled) {
                let others = parts.hash.wrapping_sub(hash((index, tree.hash())));
                for hole in tree.holes() {
                    let around = hash((blanked, others, index, hole.rest));
                    sink(spot(around, hole.value, id, hole.difference), &|| tree.word(&hole, &self.names));
                }
            }
            for (name, value) in step.settings.iter().filter(|_| !step.disabled) {
                let around = hash((blanked, parts.hash.wrapping_sub(hash((name, value))), name));
                let word = || Wording { text: format!("{name} = {value}"), within: None };
                sink(spot(around, hash(value), id, Difference::Constant), &word);
            }
            // Copies that read or write other tables are meant to.
            let is_plumbing = matches!(step.operation, Operation::Source { .. } | Operation::Pass { .. });
            if working <= MIN_COMMON_STEPS || is_plumbing {
                continue;
            }
            let word = || Wording { text: self.describe(id), within: None };
            sink(spot(blanked, parts.hash, id, Difference::Step), &word);
            if let [before] = incoming[..] {
                let bridge = |after: &&Edge| Edge { input: after.input, ..before.clone() };
                let bridges = outgoing.iter().map(|after| link(&bridge(after), own(before.from), own(after.to)));
                sink(spot(without.wrapping_add(sum(bridges)), parts.hash, id, Difference::Step), &word);
            }
        }
    }

    fn describe(&self, id: StepId) -> String {
        let step = self.flow.step(id);
        let read = step.operation.reads();
        let name = |column| {
            let (own, is_read) = (self.flow.column(column).name.clone(), read.contains(&column));
            if is_read { self.names.among(column, &read, own) } else { own }
        };
        let meaning = step.describe(&name);
        if step.kind() == StepKind::Opaque { format!("{}: {meaning}", step.label()) } else { meaning }
    }
}

impl Parts {
    /// Where a target writes, and what a source reads, are left out.
    fn of(step: &Step, is_incoming: &dyn Fn(ColumnId) -> bool, names: &Names<'_>) -> Self {
        let mut operation = step.operation.clone();
        let taken = operation.expressions_mut().into_iter().map(|expr| std::mem::replace(expr, Expr::NULL));
        let expressions: Vec<_> = taken.map(|expr| Tree::of(&expr, is_incoming, names)).collect();
        match &mut operation {
            Operation::Source { dataset, columns } => {
                columns.clear();
                *dataset = Dataset::table("", "");
            }
            Operation::Target(target) => target.dataset = Dataset::table("", ""),
            Operation::Project { columns } => columns.sort_by_cached_key(|column| names.bare(*column)),
            _ => {}
        }
        let head = hash((step.label(), step.disabled, operation.describe(&|column| names.bare(column))));
        let placed = expressions.iter().enumerate().map(|(index, tree)| hash((index, tree.hash())));
        Self { hash: head.wrapping_add(sum(placed.chain(step.settings.iter().map(hash)))), expressions }
    }
}

/// The steps that one step of a tool became, or else those that rows connect, if they read a dataset.
fn queries(flow: &Flow) -> impl Iterator<Item = Vec<StepId>> {
    let mut groups = UnionFind::new(flow.steps.len());
    for edge in flow.edges.iter().filter(|edge| edge.carries_rows()) {
        if flow.step(edge.from).origin == flow.step(edge.to).origin {
            groups.union(edge.from.index(), edge.to.index());
        }
    }
    let mut queries: BTreeMap<usize, Vec<StepId>> = BTreeMap::new();
    flow.step_ids().for_each(|id| queries.entry(groups.find_mut(id.index())).or_default().push(id));
    let reads = |id: &StepId| matches!(flow.step(*id).operation, Operation::Source { .. });
    queries.into_values().filter(move |steps| steps.len() > 1 && steps.iter().any(reads))
}
