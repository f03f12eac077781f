//! Lifted flows, indexed for matching.

use std::ops::{Index, Range};

use petgraph::graph::UnGraph;
use petgraph::visit::EdgeRef;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::fragment::{EdgeType, Label, Reach};
use crate::canonical::Graph;

/// Up to here a scan is faster than a binary search.
const FEW_NEIGHBOURS: usize = 8;

/// Never used twice, and higher for a later shape.
pub(super) type ShapeId = u32;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Shapes {
    by_id: FxHashMap<ShapeId, Shape>,
    /// The shapes that have each type of edge, earliest first. None is empty.
    holders: FxHashMap<EdgeType, Vec<ShapeId>>,
    /// For each id so far.
    is_present: Vec<bool>,
}

/// Tells one state of the shapes from every other.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Moment {
    /// The id of the first shape that came later.
    pub next_id: ShapeId,
    /// How many shapes had been removed.
    pub removed: usize,
}

/// It has no loops, and equal edges between two vertices are one.
#[derive(Serialize, Deserialize)]
pub(super) struct Shape {
    /// Sorted.
    pub labels: Box<[Label]>,
    /// By vertex, and then by reach.
    neighbours: Box<[Neighbour]>,
    first_neighbour: Box<[u32]>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Neighbour {
    pub reach: Reach,
    pub vertex: u32,
    /// There is no other way to it, in any direction.
    pub is_bridged: bool,
    /// No other edge joins the two.
    pub is_single: bool,
}

impl Shapes {
    pub fn add(&mut self, shape: Shape) -> ShapeId {
        let id = self.is_present.len() as ShapeId;
        self.is_present.push(true);
        shape.edge_types().into_iter().for_each(|edge| self.holders.entry(edge).or_default().push(id));
        self.by_id.insert(id, shape);
        id
    }

    pub fn remove(&mut self, id: ShapeId) {
        self.is_present[id as usize] = false;
        for edge in self.by_id.remove(&id).iter().flat_map(Shape::edge_types) {
            let holders = self.holders.entry(edge).or_default();
            if let Ok(at) = holders.binary_search(&id) {
                holders.remove(at);
            }
            if holders.is_empty() {
                self.holders.remove(&edge);
            }
        }
    }

    pub fn contains(&self, id: ShapeId) -> bool {
        self.is_present[id as usize]
    }

    pub fn moment(&self) -> Moment {
        Moment { next_id: self.is_present.len() as ShapeId, removed: self.is_present.len() - self.by_id.len() }
    }

    /// The shapes from this one on, latest first.
    pub fn since(&self, first: ShapeId) -> impl Iterator<Item = ShapeId> {
        (first..self.moment().next_id).rev().filter(|id| self.contains(*id))
    }

    /// Each type of edge with its holders, in no particular order.
    pub fn edge_types(&self) -> impl Iterator<Item = (EdgeType, &[ShapeId])> {
        self.holders.iter().map(|(edge, holders)| (*edge, &holders[..]))
    }

    /// Earliest first.
    pub fn holders(&self, edge: EdgeType) -> &[ShapeId] {
        self.holders.get(&edge).map_or(&[], |holders| holders)
    }

    /// The shapes that have all these types of edge, latest first.
    pub fn holders_of_all(&self, edges: impl Iterator<Item = EdgeType>) -> Vec<ShapeId> {
        let mut lists: Vec<_> = edges.map(|edge| self.holders(edge)).collect();
        lists.sort_unstable_by_key(|holders| holders.len());
        let Some((fewest, others)) = lists.split_first() else { return Vec::new() };
        let has_others = |id: &ShapeId| others.iter().all(|holders| holders.binary_search(id).is_ok());
        fewest.iter().rev().copied().filter(has_others).collect()
    }
}

impl Index<ShapeId> for Shapes {
    type Output = Shape;

    fn index(&self, id: ShapeId) -> &Shape {
        &self.by_id[&id]
    }
}

impl Shape {
    /// The graph is in canonical form.
    pub fn new(graph: Graph<Label, Label>) -> Self {
        let Graph { labels, mut edges } = graph;
        edges.retain(|(from, to, _)| from != to);
        edges.dedup();
        let mut pairs: Vec<(u32, u32)> = edges.iter().map(|&(from, to, _)| (from.min(to), from.max(to))).collect();
        pairs.sort_unstable();
        let bridges = bridges(&pairs);
        let mut ends = Vec::with_capacity(2 * edges.len());
        for (from, to, label) in edges {
            let pair = (from.min(to), from.max(to));
            let is_bridged = bridges.binary_search(&pair).is_ok();
            let is_single = pairs.get(pairs.partition_point(|it| *it < pair) + 1) != Some(&pair);
            let (outgoing, incoming) =
                (Reach::outgoing(label, labels[to as usize]), Reach::incoming(label, labels[from as usize]));
            ends.push((from, Neighbour { reach: outgoing, vertex: to, is_bridged, is_single }));
            ends.push((to, Neighbour { reach: incoming, vertex: from, is_bridged, is_single }));
        }
        ends.sort_unstable();
        let first = |vertex| ends.partition_point(|(owner, _)| *owner < vertex) as u32;
        Self {
            first_neighbour: (0..=labels.len() as u32).map(first).collect(),
            neighbours: ends.iter().map(|(_, neighbour)| *neighbour).collect(),
            labels: labels.into(),
        }
    }

    pub fn labelled(&self, label: Label) -> Range<u32> {
        let start = self.labels.partition_point(|it| *it < label);
        start as u32..(start + self.labels[start..].partition_point(|it| *it == label)) as u32
    }

    pub fn neighbours(&self, vertex: u32) -> &[Neighbour] {
        let (start, end) = (self.first_neighbour[vertex as usize], self.first_neighbour[vertex as usize + 1]);
        &self.neighbours[start as usize..end as usize]
    }

    /// Sorted by vertex.
    pub fn reached(&self, vertex: u32, reach: Reach) -> &[Neighbour] {
        let all = self.neighbours(vertex);
        if all.len() > FEW_NEIGHBOURS {
            let rest = &all[all.partition_point(|it| it.reach < reach)..];
            return &rest[..rest.partition_point(|it| it.reach == reach)];
        }
        let rest = &all[all.iter().take_while(|it| it.reach != reach).count()..];
        &rest[..rest.iter().take_while(|it| it.reach == reach).count()]
    }

    /// Each edge, as its start and its end as seen from there.
    pub fn edges(&self) -> impl Iterator<Item = (u32, &Neighbour)> {
        let from = |vertex| self.neighbours(vertex).iter().map(move |neighbour| (vertex, neighbour));
        (0..self.labels.len() as u32).flat_map(from).filter(|(_, neighbour)| neighbour.reach.is_outgoing())
    }

    pub fn edge_type(&self, from: u32, to: &Neighbour) -> EdgeType {
        (self.labels[from as usize], to.reach)
    }

    /// Sorted, and each once.
    pub fn edge_types(&self) -> Vec<EdgeType> {
        let mut types: Vec<_> = self.edges().map(|(from, to)| self.edge_type(from, to)).collect();
        types.sort_unstable();
        types.dedup();
        types
    }
}

/// The edges on no cycle when direction is ignored. Both lists are sorted, and have the lower end first.
fn bridges(pairs: &[(u32, u32)]) -> Vec<(u32, u32)> {
    let bundles: Vec<&[(u32, u32)]> = pairs.chunk_by(|a, b| a == b).collect();
    let simple = UnGraph::<(), ()>::from_edges(bundles.iter().map(|bundle| bundle[0]));
    let found = petgraph::algo::bridges(&simple).map(|edge| bundles[edge.id().index()]);
    let mut bridges: Vec<_> = found.filter(|bundle| bundle.len() == 1).map(|bundle| bundle[0]).collect();
    bridges.sort_unstable();
    bridges
}
