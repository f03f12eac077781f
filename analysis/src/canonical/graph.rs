//! A labelled digraph and its canonical form.

use super::{Digest, search};

/// Loops and parallel edges are allowed.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Graph<V, E> {
    pub labels: Vec<V>,
    /// From, to and label. The ends index `labels`.
    pub edges: Vec<(u32, u32, E)>,
}

impl<V, E> Default for Graph<V, E> {
    fn default() -> Self {
        Self { labels: Vec::new(), edges: Vec::new() }
    }
}

impl<V: Ord + Clone, E: Ord + Clone> Graph<V, E> {
    pub fn add_vertex(&mut self, label: V) -> u32 {
        self.labels.push(label);
        self.labels.len() as u32 - 1
    }

    /// The same graph renumbered. Equal forms always mean isomorphic graphs, and isomorphic graphs have equal forms
    /// within the limit that [`search::order`] states.
    pub fn canonical(&self) -> Self {
        self.renumbered(&self.canonical_order())
    }

    /// The vertices in the order that they have in the canonical form.
    pub fn canonical_order(&self) -> Vec<u32> {
        let mut edges: Vec<_> = self.edges.iter().collect();
        edges.sort_unstable();
        let bundles: Vec<_> = edges.chunk_by(|a, b| a == b).map(|equal| (equal[0], equal.len())).collect();
        let labels: Vec<_> = bundles.iter().map(|(edge, count)| (&edge.2, count)).collect();
        let edges: Vec<_> = bundles.iter().zip(ranks(&labels)).map(|((it, _), label)| (it.0, it.1, label)).collect();
        search::order(&ranks(&self.labels), &edges)
    }

    /// The graph whose vertex `i` is this one's `order[i]`, with its edges sorted.
    pub fn renumbered(&self, order: &[u32]) -> Self {
        let edges = search::renumbered(&self.edges, order);
        Self { labels: order.iter().map(|&vertex| self.labels[vertex as usize].clone()).collect(), edges }
    }
}

impl<L: Copy> Graph<L, L> {
    /// Stands for the graph as it is numbered.
    pub fn digest<const N: usize>(&self, encode: fn(L) -> [u8; N]) -> Digest {
        let mut bytes = (self.labels.len() as u32).to_le_bytes().to_vec();
        self.labels.iter().for_each(|label| bytes.extend(encode(*label)));
        for (from, to, label) in &self.edges {
            bytes.extend([from.to_le_bytes(), to.to_le_bytes()].as_flattened());
            bytes.extend(encode(*label));
        }
        Digest::of(bytes)
    }
}

/// Small numbers that compare as the values do.
pub(super) fn ranks<T: Ord>(values: &[T]) -> Vec<u32> {
    let mut sorted: Vec<usize> = (0..values.len()).collect();
    sorted.sort_unstable_by_key(|&index| &values[index]);
    let mut ranks = vec![0; values.len()];
    for (equal, rank) in sorted.chunk_by(|&a, &b| values[a] == values[b]).zip(0..) {
        equal.iter().for_each(|&index| ranks[index] = rank);
    }
    ranks
}
