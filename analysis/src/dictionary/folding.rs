//! Says which chosen matches can be sub-processes. The others are drawn as annotations, with their steps in the open.
//!
//! A sub-process lies in one pool, and is one node to the process around it. So no path may leave it and come back, not
//! even by way of another sub-process, for that would draw a loop where the flow has none.

use std::collections::BTreeSet;

use braid_schema::{Operation, StepId};
use petgraph::graph::DiGraph;

use super::Match;
use super::entry::Meaning;
use super::graph::Graph;
use super::overlap::MAX_DEPTH;

pub(super) fn fold(matches: &mut [Match], graph: &Graph<'_>) {
    let back_edges = graph.flow.edges.iter().filter(|edge| edge.back);
    let looping: BTreeSet<StepId> = back_edges.flat_map(|edge| [edge.from, edge.to]).collect();
    for it in matches.iter_mut().filter(|it| it.is_chosen) {
        let steps = || it.steps.iter().map(|&step| graph.flow.step(step));
        let pool = graph.flow.step(it.anchor).pool();
        // A lookup and its table are one task, and a box around one task would only hide it.
        let has_several = steps().filter(|step| !matches!(step.operation, Operation::Source { .. })).count() > 1;
        it.is_sub_process = matches!(it.entry.meaning, Meaning::Composite { sub_process: Some(_), .. })
            && has_several
            && steps().all(|step| step.pool() == pool)
            && !it.steps.iter().any(|step| looping.contains(step))
            && !is_reentered(&it.steps, graph);
    }
    while (0..MAX_DEPTH).any(|depth| unfold_cycles(matches, graph, depth)) {}
}

fn is_reentered(steps: &[StepId], graph: &Graph<'_>) -> bool {
    let last = steps.iter().map(|step| graph.places[step.index()]).max().unwrap_or(0);
    let is_inside = |step: &StepId| steps.binary_search(step).is_ok();
    let next = |step: StepId| graph.topology.outgoing(step).iter().map(|edge| edge.to);
    let mut pending: Vec<StepId> = steps.iter().flat_map(|&step| next(step)).filter(|to| !is_inside(to)).collect();
    let mut seen = BTreeSet::new();
    while let Some(step) = pending.pop() {
        if is_inside(&step) {
            return true;
        }
        if graph.places[step.index()] < last && seen.insert(step) {
            pending.extend(next(step));
        }
    }
    false
}

/// Where sub-processes of one depth lead to each other, unfolds the smaller half of them. Says whether it did.
fn unfold_cycles(matches: &mut [Match], graph: &Graph<'_>, depth: usize) -> bool {
    let count = graph.flow.steps.len();
    let mut nodes: Vec<usize> = (0..count).collect();
    let mut depths = vec![0; count];
    let mut found = 0;
    for (index, it) in matches.iter().enumerate().filter(|(_, it)| it.is_sub_process) {
        if depths[it.anchor.index()] == depth {
            it.steps.iter().for_each(|step| nodes[step.index()] = count + index);
            found += 1;
        }
        it.steps.iter().for_each(|step| depths[step.index()] += 1);
    }
    if found < 2 {
        return false;
    }
    let edges = graph.flow.edges.iter().filter(|edge| !edge.back);
    let edges = edges.map(|edge| (nodes[edge.from.index()] as u32, nodes[edge.to.index()] as u32));
    let folded = DiGraph::<(), ()>::from_edges(edges.filter(|(from, to)| from != to));
    let cycles: Vec<_> = petgraph::algo::kosaraju_scc(&folded).into_iter().filter(|cycle| cycle.len() > 1).collect();
    for cycle in &cycles {
        let on_it: BTreeSet<usize> = cycle.iter().filter_map(|node| node.index().checked_sub(count)).collect();
        on_it.iter().skip(on_it.len() / 2).for_each(|&index| matches[index].is_sub_process = false);
    }
    !cycles.is_empty()
}
