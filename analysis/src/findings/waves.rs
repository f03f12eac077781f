//! An order in which flows can move: each after those that it calls and those that fill what it reads.
//!
//! Datasets are nodes of the graph too, so a table with many writers and many readers adds their sum of edges and not
//! their product. Flows that need one another move together.

use std::cmp::Reverse;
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

/// What a flow, or a cycle, waits for: a flow, and the dataset that leads from it unless it is called.
type Cause = (usize, Option<usize>);

/// By wave, and the flows of a cycle together. Tests and flows to retire have no place.
pub(super) fn plan(census: &Census<'_>, is_retired: &[bool]) -> Vec<WavePlace> {
    let count = census.flows.len();
    let datasets: Vec<_> = census.datasets.values().filter(|it| !it.readers.is_empty()).collect();
    let graph = dependencies(census, &datasets, &|flow| !census.flows[flow].is_test && !is_retired[flow]);
    // For a flow its wave and itself, and for a dataset those of its last writer.
    let mut levels = vec![None::<(usize, Reverse<usize>)>; graph.node_count()];
    let mut groups = Vec::<((usize, Option<Cause>), Vec<usize>)>::new();
    // A component comes after all that it has edges to, and those of its own members have no level yet.
    for component in kosaraju_scc(&graph) {
        let links =
            component.iter().flat_map(|&node| graph.neighbors(node).map(move |need| [node.index(), need.index()]));
        let needs = links.filter_map(|ends| {
            let (wave, Reverse(flow)) = levels[ends[1]]?;
            Some((wave, Reverse((flow, ends.iter().find_map(|node| node.checked_sub(count))))))
        });
        let (wave, cause) = needs.max().map_or((1, None), |(wave, Reverse(cause))| (wave + 1, Some(cause)));
        let (mut flows, read): (Vec<usize>, Vec<usize>) =
            component.iter().map(|it| it.index()).partition(|it| *it < count);
        flows.iter().for_each(|flow| levels[*flow] = Some((wave, Reverse(*flow))));
        for dataset in read {
            levels[dataset] =
                graph.neighbors(NodeIndex::new(dataset)).filter_map(|writer| levels[writer.index()]).max();
        }
        flows.sort_unstable();
        groups.extend((!flows.is_empty()).then_some(((wave, cause), flows)));
    }
    groups.retain(|(_, flows)| !census.flows[flows[0]].is_test && !is_retired[flows[0]]);
    groups.sort_by_key(|((wave, _), flows)| (*wave, flows[0]));
    let (mut places, mut cycles) = (Vec::new(), 0);
    for ((wave, cause), flows) in groups {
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
