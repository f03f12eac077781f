//! An order in which flows can move: each after those that it calls and those that fill what it reads.
//!
//! Datasets are nodes of the graph too, so a table with many writers and many readers adds their sum of edges and not
//! their product. Flows that need one another move together.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use serde::Serialize;

use super::census::{Census, Users};
use super::words::listed;

#[derive(Debug, Clone, Serialize)]
pub struct WavePlace {
    /// From 1.
    pub wave: usize,
    pub flow: Arc<str>,
    /// The number that it shares with the flows that it both needs and is needed by.
    pub cycle: Option<usize>,
    /// What keeps it, or its cycle, out of the wave before.
    pub after: Option<String>,
    /// The first few datasets that close its cycle. `None` if only calls do.
    pub through: Option<String>,
}

/// What a flow, or a cycle, waits for: a flow, and the dataset that leads from it unless it is called.
type Cause = (usize, Option<usize>);

/// A flow, or the flows of a cycle.
struct Group {
    wave: usize,
    cause: Option<Cause>,
    flows: Vec<usize>,
    datasets: BTreeSet<usize>,
}

/// By wave, and the flows of a cycle together. Tests and flows to retire have no place.
pub(super) fn plan(census: &Census<'_>, is_retired: &[bool]) -> Vec<WavePlace> {
    let count = census.flows.len();
    let datasets: Vec<_> = census.datasets.values().filter(|it| !it.readers.is_empty()).collect();
    let graph = dependencies(census, &datasets, &|flow| !census.flows[flow].is_test && !is_retired[flow]);
    let dataset_at = |node: usize| Some(node.checked_sub(count)? / 2);
    // For a flow its wave and itself, and for a dataset those of its last writer.
    let mut levels = vec![None::<(usize, Reverse<usize>)>; graph.node_count()];
    let mut groups = Vec::<Group>::new();
    // A component comes after all that it has edges to, and those of its own members have no level yet.
    for component in kosaraju_scc(&graph) {
        let links =
            component.iter().flat_map(|&node| graph.neighbors(node).map(move |need| [node.index(), need.index()]));
        let needs = links.filter_map(|ends| {
            let (wave, Reverse(flow)) = levels[ends[1]]?;
            Some((wave, Reverse((flow, ends.into_iter().find_map(dataset_at)))))
        });
        let (wave, cause) = needs.max().map_or((1, None), |(wave, Reverse(cause))| (wave + 1, Some(cause)));
        let (mut flows, read): (Vec<usize>, Vec<usize>) =
            component.iter().map(|it| it.index()).partition(|it| *it < count);
        flows.iter().for_each(|flow| levels[*flow] = Some((wave, Reverse(*flow))));
        for &dataset in &read {
            levels[dataset] =
                graph.neighbors(NodeIndex::new(dataset)).filter_map(|writer| levels[writer.index()]).max();
        }
        flows.sort_unstable();
        let datasets = read.into_iter().filter_map(dataset_at).collect();
        groups.extend((!flows.is_empty()).then_some(Group { wave, cause, flows, datasets }));
    }
    groups.retain(|group| !census.flows[group.flows[0]].is_test && !is_retired[group.flows[0]]);
    groups.sort_by_key(|group| (group.wave, group.flows[0]));
    let (mut places, mut cycles) = (Vec::new(), 0);
    for group in groups {
        let is_cycle = group.flows.len() > 1;
        cycles += usize::from(is_cycle);
        let after = group.cause.map(|(flow, dataset)| match dataset {
            Some(dataset) => format!("{}, which writes {}", census.short(flow), datasets[dataset].dataset),
            None => format!("{}, which it calls", census.short(flow)),
        });
        let through =
            (!group.datasets.is_empty()).then(|| listed(group.datasets.iter().map(|it| &datasets[*it].dataset)));
        places.extend(group.flows.iter().map(|flow| WavePlace {
            wave: group.wave,
            flow: census.flows[*flow].name.clone(),
            cycle: is_cycle.then_some(cycles),
            after: after.clone(),
            through: through.clone(),
        }));
    }
    places
}

/// An edge leads to what is needed. The flows come first among the nodes, and then each dataset has two. A flow that
/// fills what it reads, as all that keep a log do, waits at the second, and only for the writers that do not read it.
fn dependencies(census: &Census<'_>, datasets: &[&Users], moves: &dyn Fn(usize) -> bool) -> DiGraph<(), ()> {
    let mut graph = DiGraph::new();
    let flows: Vec<_> = census.flows.iter().map(|_| graph.add_node(())).collect();
    for (caller, flow) in census.flows.iter().enumerate().filter(|(caller, _)| moves(*caller)) {
        graph.extend_with_edges(flow.callees.iter().filter(|it| moves(**it)).map(|it| (flows[caller], flows[*it])));
    }
    for users in datasets {
        let [for_readers, for_keepers] = [graph.add_node(()), graph.add_node(())];
        // A job hands its variables down to the flows that it runs, and must not wait for them in a circle.
        let is_handed_down = |flow: usize| users.is_variable() && !census.flows[flow].callees.is_empty();
        for &filler in users.fillers.iter().filter(|flow| moves(**flow) && !is_handed_down(**flow)) {
            graph.add_edge(for_readers, flows[filler], ());
            if users.readers.binary_search(&filler).is_err() {
                graph.add_edge(for_keepers, flows[filler], ());
            }
        }
        for &reader in users.readers.iter().filter(|flow| moves(**flow)) {
            let is_keeper = users.writers.binary_search(&reader).is_ok();
            graph.add_edge(flows[reader], if is_keeper { for_keepers } else { for_readers }, ());
        }
    }
    graph
}
