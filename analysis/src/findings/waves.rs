//! An order in which flows can move: each after those that it calls and those that fill what it reads.
//!
//! Datasets are nodes of the graph too, so a table with many writers and many readers adds their sum of edges and not
//! their product. Flows that need one another move together.

use std::sync::Arc;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use serde::Serialize;

use super::census::{Census, Users};

#[derive(Debug, Clone, Serialize)]
pub struct WavePlace {
    /// From 1.
    pub wave: usize,
    pub flow: Arc<str>,
    /// The number that it shares with the flows that it both needs and is needed by.
    pub cycle: Option<usize>,
    /// What keeps it, or its cycle, out of the wave before.
    pub after: Option<String>,
}

/// Where a strongly connected component stands.
#[derive(Clone, Default)]
struct Level {
    /// That of its flows, or for a dataset that of its last writer.
    wave: usize,
    /// The flow that decides this, and the dataset that leads from it here.
    cause: Option<(usize, Option<usize>)>,
}

/// By wave, and the flows of a cycle together. Tests and flows to retire have no place.
pub(super) fn plan(census: &Census<'_>, is_retired: &[bool]) -> Vec<WavePlace> {
    let count = census.flows.len();
    let datasets: Vec<_> = census.datasets.values().filter(|it| !it.readers.is_empty()).collect();
    let graph = dependencies(census, &datasets, &|flow| !census.flows[flow].is_test && !is_retired[flow]);
    let mut levels = vec![None::<Level>; graph.node_count()];
    let mut groups = Vec::new();
    // A component comes after all that it has edges to, and those of its own members have no level yet.
    for component in kosaraju_scc(&graph) {
        let needs = component.iter().flat_map(|node| graph.neighbors(*node)).map(NodeIndex::index);
        let needs = needs.filter_map(|need| {
            let Level { wave, cause } = levels[need].clone()?;
            let cause = if need < count { Some((need, None)) } else { cause.map(|it| (it.0, Some(need - count))) };
            Some(Level { wave, cause })
        });
        let mut level = needs.max_by_key(|it| (it.wave, std::cmp::Reverse(it.cause))).unwrap_or_default();
        let mut flows: Vec<_> = component.iter().map(|node| node.index()).filter(|node| *node < count).collect();
        flows.sort_unstable();
        if let Some(&first) = flows.first() {
            level.wave += 1;
            groups.push((level.clone(), flows));
            level.cause = Some((first, None));
        }
        component.iter().for_each(|node| levels[node.index()] = Some(level.clone()));
    }
    groups.retain(|(_, flows)| !census.flows[flows[0]].is_test && !is_retired[flows[0]]);
    groups.sort_by_key(|(level, flows)| (level.wave, flows[0]));
    let (mut places, mut cycles) = (Vec::new(), 0);
    for (Level { wave, cause }, flows) in groups {
        cycles += usize::from(flows.len() > 1);
        let after = cause.map(|(flow, dataset)| match dataset {
            Some(dataset) => format!("{}, which writes {}", census.short(flow), datasets[dataset].dataset),
            None => format!("{}, which it calls", census.short(flow)),
        });
        let cycle = (flows.len() > 1).then_some(cycles);
        let place =
            |flow: &usize| WavePlace { wave, flow: census.flows[*flow].name.clone(), cycle, after: after.clone() };
        places.extend(flows.iter().map(place));
    }
    places
}

/// An edge leads to what is needed. The flows come first among the nodes.
fn dependencies(census: &Census<'_>, datasets: &[&Users], moves: &dyn Fn(usize) -> bool) -> DiGraph<(), ()> {
    let mut graph = DiGraph::new();
    let flows: Vec<_> = census.flows.iter().map(|_| graph.add_node(())).collect();
    for (caller, flow) in census.flows.iter().enumerate().filter(|(caller, _)| moves(*caller)) {
        graph.extend_with_edges(flow.callees.iter().filter(|it| moves(**it)).map(|it| (flows[caller], flows[*it])));
    }
    for users in datasets {
        let dataset = graph.add_node(());
        // A job hands its variables down to the flows that it runs, and must not wait for them in a circle.
        let is_handed_down = |flow: usize| users.is_variable() && !census.flows[flow].callees.is_empty();
        let fillers = users.fillers.iter().filter(|flow| moves(**flow) && !is_handed_down(**flow));
        graph.extend_with_edges(fillers.map(|flow| (dataset, flows[*flow])));
        graph.extend_with_edges(users.readers.iter().filter(|it| moves(**it)).map(|flow| (flows[*flow], dataset)));
    }
    graph
}
