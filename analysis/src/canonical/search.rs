//! Finds a canonical order of vertices by refinement and individualization (McKay's scheme).
//!
//! Edges that join all of one cell to all of another say nothing more, and without them a graph falls into pieces
//! that are ordered one by one. So a fan of equal branches costs no more than its size.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use petgraph::unionfind::UnionFind;

use super::partition::Partition;

/// From, to and label. No two are equal.
pub(super) type Edge = (u32, u32, u32);

/// The vertices and edges that a search may visit, besides [`PASSES`] times the graph.
const BUDGET: usize = 1_000_000;
const PASSES: usize = 16;
const MAX_DEPTH: usize = 128;

/// The vertices in canonical order, which sorts them by colour.
///
/// Past the budget, ties are broken without trying the alternatives. That order is still canonical if the vertices
/// that tie are interchangeable, so only a large graph that is regular without being symmetric can have two forms.
pub(super) fn order(colours: &[u32], edges: &[Edge]) -> Vec<u32> {
    let mut search = Search { budget: BUDGET + PASSES * (colours.len() + edges.len()) };
    search.order(colours, edges, 0).unwrap_or_else(|| Partition::refined(colours, edges).break_ties())
}

/// The place of each vertex in an order.
pub(super) fn positions(order: &[u32]) -> Vec<u32> {
    let mut positions = vec![0; order.len()];
    order.iter().zip(0..).for_each(|(&vertex, place)| positions[vertex as usize] = place);
    positions
}

struct Search {
    budget: usize,
}

/// A connected part of a graph, numbered on its own.
#[derive(Default)]
struct Piece {
    vertices: Vec<u32>,
    edges: Vec<Edge>,
}

impl Search {
    fn order(&mut self, colours: &[u32], edges: &[Edge], depth: usize) -> Option<Vec<u32>> {
        self.budget = self.budget.checked_sub(colours.len() + edges.len()).filter(|_| depth < MAX_DEPTH)?;
        let partition = Partition::refined(colours, edges);
        let Some(tie) = partition.smallest_tie() else { return Some(partition.order) };
        let edges = telling_edges(&partition, edges);
        if edges.is_empty() {
            return Some(partition.order);
        }
        let pieces = pieces(colours.len(), &edges);
        if pieces.len() > 1 {
            self.order_pieces(&partition.cell, pieces, depth)
        } else {
            self.try_each(tie, &partition.cell, &edges, depth)
        }
    }

    fn order_pieces(&mut self, cells: &[u32], pieces: Vec<Piece>, depth: usize) -> Option<Vec<u32>> {
        let mut forms = Vec::with_capacity(pieces.len());
        for Piece { vertices, edges } in pieces {
            let mut colours: Vec<u32> = vertices.iter().map(|&vertex| cells[vertex as usize]).collect();
            let order = if edges.is_empty() { vec![0] } else { self.order(&colours, &edges, depth + 1)? };
            colours.sort_unstable();
            let vertices: Vec<u32> = order.iter().map(|&local| vertices[local as usize]).collect();
            forms.push((colours, renumbered(&edges, &order), vertices));
        }
        forms.sort_unstable();
        let mut order: Vec<u32> = forms.into_iter().flat_map(|(_, _, vertices)| vertices).collect();
        order.sort_by_key(|&vertex| cells[vertex as usize]);
        Some(order)
    }

    /// Puts each tied vertex first in turn, and keeps the least form. Two equal forms reveal an automorphism, and of
    /// the vertices that it exchanges only one is tried.
    fn try_each(&mut self, tie: &[u32], cells: &[u32], edges: &[Edge], depth: usize) -> Option<Vec<u32>> {
        let mut orbits = UnionFind::<u32>::new(cells.len());
        let mut forms: BTreeMap<Vec<Edge>, Vec<u32>> = BTreeMap::new();
        let mut tried: Vec<u32> = Vec::new();
        for &chosen in tie {
            if tried.iter().any(|&earlier| orbits.equiv(earlier, chosen)) {
                continue;
            }
            tried.push(chosen);
            let colours: Vec<u32> =
                cells.iter().zip(0..).map(|(cell, it)| 2 * cell + u32::from(it != chosen)).collect();
            let order = self.order(&colours, edges, depth + 1)?;
            match forms.entry(renumbered(edges, &order)) {
                Entry::Vacant(entry) => _ = entry.insert(order),
                Entry::Occupied(entry) => entry.get().iter().zip(order).for_each(|(&a, b)| _ = orbits.union(a, b)),
            }
        }
        forms.into_values().next()
    }
}

/// The edges that the cells alone do not imply.
fn telling_edges(partition: &Partition, edges: &[Edge]) -> Vec<Edge> {
    let class =
        |&(from, to, label): &Edge| (partition.cell[from as usize], partition.cell[to as usize], label, from == to);
    let mut edges = edges.to_vec();
    edges.sort_unstable_by_key(class);
    let is_telling = |alike: &&[Edge]| {
        let (from, to, _, is_loop) = class(&alike[0]);
        let partners = if is_loop { 1 } else { partition.members(to).len() - usize::from(from == to) };
        alike.len() < partition.members(from).len() * partners
    };
    edges.chunk_by(|a, b| class(a) == class(b)).filter(is_telling).flatten().copied().collect()
}

fn pieces(count: usize, edges: &[Edge]) -> Vec<Piece> {
    let mut joined = UnionFind::<u32>::new(count);
    edges.iter().for_each(|&(from, to, _)| _ = joined.union(from, to));
    let roots = joined.into_labeling();
    let mut pieces: Vec<Piece> = std::iter::repeat_with(Piece::default).take(count).collect();
    let mut local = Vec::with_capacity(count);
    for (&root, vertex) in roots.iter().zip(0..) {
        let vertices = &mut pieces[root as usize].vertices;
        local.push(vertices.len() as u32);
        vertices.push(vertex);
    }
    for &(from, to, label) in edges {
        pieces[roots[from as usize] as usize].edges.push((local[from as usize], local[to as usize], label));
    }
    pieces.retain(|piece| !piece.vertices.is_empty());
    pieces
}

pub(super) fn renumbered<E: Ord + Clone>(edges: &[(u32, u32, E)], order: &[u32]) -> Vec<(u32, u32, E)> {
    let position = positions(order);
    let moved = |(from, to, label): &(u32, u32, E)| (position[*from as usize], position[*to as usize], label.clone());
    let mut edges: Vec<_> = edges.iter().map(moved).collect();
    edges.sort_unstable();
    edges
}
