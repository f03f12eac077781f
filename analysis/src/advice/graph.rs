//! Orders and ancestors in graphs whose nodes are numbers.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fixedbitset::FixedBitSet;
use petgraph::graph::{DiGraph, NodeIndex};

/// Each node after those that lead to it, and otherwise the lowest first. `None` for a cycle of two or more nodes.
pub(super) fn stable_order(count: usize, edges: impl IntoIterator<Item = (usize, usize)>) -> Option<Vec<usize>> {
    let (mut followers, mut awaited) = (vec![Vec::new(); count], vec![0; count]);
    for (from, to) in edges.into_iter().filter(|(from, to)| from != to) {
        followers[from].push(to);
        awaited[to] += 1;
    }
    let mut ready: BinaryHeap<_> = (0..count).filter(|node| awaited[*node] == 0).map(Reverse).collect();
    let mut order = Vec::new();
    while let Some(Reverse(node)) = ready.pop() {
        order.push(node);
        for &follower in &followers[node] {
            awaited[follower] -= 1;
            ready.extend((awaited[follower] == 0).then_some(Reverse(follower)));
        }
    }
    (order.len() == count).then_some(order)
}

/// The strongly connected parts, each sorted, in their [`stable_order`] by their lowest nodes.
pub(super) fn ordered_parts(count: usize, edges: &[(usize, usize)]) -> Vec<Vec<usize>> {
    let mut graph = DiGraph::<(), ()>::with_capacity(count, edges.len());
    (0..count).for_each(|_| _ = graph.add_node(()));
    edges.iter().for_each(|(from, to)| _ = graph.add_edge(NodeIndex::new(*from), NodeIndex::new(*to), ()));
    let numbers = |part: Vec<NodeIndex>| part.into_iter().map(NodeIndex::index).collect();
    let mut parts: Vec<Vec<usize>> = petgraph::algo::kosaraju_scc(&graph).into_iter().map(numbers).collect();
    parts.iter_mut().for_each(|part| part.sort_unstable());
    parts.sort_unstable();
    let part_of = owners(count, &parts);
    let order = stable_order(parts.len(), edges.iter().map(|(from, to)| (part_of[*from], part_of[*to])));
    order.expect("parts form no cycle").into_iter().map(|part| std::mem::take(&mut parts[part])).collect()
}

/// For each node, the group that holds it.
pub(super) fn owners(count: usize, groups: &[Vec<usize>]) -> Vec<usize> {
    let mut owners = vec![usize::MAX; count];
    groups.iter().enumerate().for_each(|(group, nodes)| nodes.iter().for_each(|node| owners[*node] = group));
    owners
}

/// For each node, all that lead to it, given those that do so directly. They are lower than it is.
pub(super) fn ancestors<I: IntoIterator<Item = usize>>(parents: impl IntoIterator<Item = I>) -> Vec<FixedBitSet> {
    let mut ancestors: Vec<FixedBitSet> = Vec::new();
    for parents in parents {
        let mut own = FixedBitSet::with_capacity(ancestors.len());
        for parent in parents {
            own.union_with(&ancestors[parent]);
            own.insert(parent);
        }
        ancestors.push(own);
    }
    ancestors
}
