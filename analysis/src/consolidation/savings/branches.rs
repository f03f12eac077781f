//! Which flows a job runs only instead of one another.
//!
//! Each job that makes a decision gets its dominator tree, with a node for every outcome of a step. A flow stands at the
//! lowest node that dominates all the job's ways of calling it, directly or through other jobs. Two flows are on opposite
//! branches if the paths to them part at two outcomes of one step.

use std::collections::BTreeMap;

use braid_schema::{EdgeKind, Flow, Operation, Routing, StepId};
use petgraph::algo::dominators;
use petgraph::graph::{DiGraph, NodeIndex};
use rayon::prelude::*;

/// Flows are known by their positions in the estate, which is in name order.
pub(crate) struct Branches {
    jobs: Vec<Job>,
    /// For each flow, the jobs that run it and its node in each, in the order of the jobs.
    places: Vec<Vec<(usize, usize)>>,
}

struct Job {
    flow: usize,
    /// The job's steps come first, then its start, then the outcomes.
    parents: Vec<usize>,
    depths: Vec<usize>,
    start: usize,
}

impl Branches {
    pub fn of(flows: &[(&str, &Flow)]) -> Self {
        let position = |name: &str| flows.binary_search_by_key(&name, |flow| flow.0).ok();
        let of_flow = |(_, flow): &(&str, &Flow)| {
            calls(flow).filter_map(|(step, callee)| Some((step, position(callee)?))).collect()
        };
        let callees: Vec<Vec<(StepId, usize)>> = flows.iter().map(of_flow).collect();
        let deciding = flows.par_iter().enumerate().filter(|(flow, _)| !callees[*flow].is_empty());
        let jobs: Vec<Job> = deciding.filter_map(|(position, flow)| Job::of(position, flow.1)).collect();
        let mut places = vec![Vec::new(); flows.len()];
        for (index, job) in jobs.iter().enumerate() {
            job.places(&callees).into_iter().for_each(|(flow, node)| places[flow].push((index, node)));
        }
        Self { jobs, places }
    }

    /// Whether a job that makes a decision runs the flow.
    pub fn holds(&self, flow: usize) -> bool {
        !self.places[flow].is_empty()
    }

    /// The first job that has the two on opposite branches.
    pub fn opposing(&self, a: usize, b: usize) -> Option<usize> {
        self.places[a].iter().find_map(|&(index, here)| {
            let there = self.places[b][self.places[b].binary_search_by_key(&index, |(job, _)| *job).ok()?].1;
            let job = &self.jobs[index];
            job.meet(here, there).1.iter().all(|below| below.is_some_and(|node| node > job.start)).then_some(job.flow)
        })
    }
}

fn calls(flow: &Flow) -> impl Iterator<Item = (StepId, &str)> {
    flow.step_ids().filter(|id| !flow.step(*id).disabled).filter_map(|id| match &flow.step(id).operation {
        Operation::Call(call) if !call.missing => Some((id, call.callee.as_str())),
        _ => None,
    })
}

impl Job {
    /// `None` if no step has two outcomes.
    fn of(position: usize, flow: &Flow) -> Option<Self> {
        let topology = flow.topology();
        let mut graph = DiGraph::<(), ()>::new();
        let steps: Vec<NodeIndex> = flow.steps.iter().map(|_| graph.add_node(())).collect();
        let start = graph.add_node(());
        let mut decides = false;
        for id in flow.step_ids() {
            if topology.incoming(id).is_empty() {
                graph.add_edge(start, steps[id.index()], ());
            }
            let takes_one = match flow.step(id).operation {
                Operation::Router { routing, .. } => routing == Routing::First && topology.inputs(id).is_empty(),
                _ => true,
            };
            let mut outcomes = BTreeMap::new();
            for edge in topology.outgoing(id) {
                let mut from = steps[id.index()];
                if let Some(port) = edge.output.as_ref().filter(|_| takes_one && edge.kind == EdgeKind::Control) {
                    let outcome = *outcomes.entry(port).or_insert_with(|| graph.add_node(()));
                    graph.update_edge(from, outcome, ());
                    from = outcome;
                }
                graph.add_edge(from, steps[edge.to.index()], ());
            }
            decides |= outcomes.len() > 1;
        }
        decides.then_some(())?;
        let tree = dominators::simple_fast(&graph, start);
        let parents: Vec<_> =
            graph.node_indices().map(|node| tree.immediate_dominator(node).unwrap_or(start).index()).collect();
        let mut depths = vec![0; parents.len()];
        for node in petgraph::algo::toposort(&graph, None).ok()?.into_iter().filter(|node| *node != start) {
            depths[node.index()] = depths[parents[node.index()]] + 1;
        }
        Some(Self { flow: position, parents, depths, start: start.index() })
    }

    /// The node of each flow that it runs. A flow's node only ever moves up, so calls in a circle end.
    fn places(&self, callees: &[Vec<(StepId, usize)>]) -> BTreeMap<usize, usize> {
        let mut places = BTreeMap::new();
        let mut pending: Vec<_> = callees[self.flow].iter().map(|(step, callee)| (*callee, step.index())).collect();
        while let Some((flow, node)) = pending.pop() {
            let node = places.get(&flow).map_or(node, |known| self.meet(*known, node).0);
            if flow != self.flow && places.insert(flow, node) != Some(node) {
                pending.extend(callees[flow].iter().map(|(_, callee)| (*callee, node)));
            }
        }
        places
    }

    /// The lowest node above or at both, and the node just below it on the way to each.
    fn meet(&self, a: usize, b: usize) -> (usize, [Option<usize>; 2]) {
        let (mut ends, mut below) = ([a, b], [None; 2]);
        while ends[0] != ends[1] {
            let deeper = usize::from(self.depths[ends[1]] > self.depths[ends[0]]);
            below[deeper] = Some(ends[deeper]);
            ends[deeper] = self.parents[ends[deeper]];
        }
        (ends[0], below)
    }
}
