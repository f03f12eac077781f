//! Orders each column so that few segments cross: barycentre sweeps and swaps of neighbours, from two starting orders.

use super::grid::{Grid, Segment};

/// Bounds the work, whatever the graph.
const MAX_SWEEPS: usize = 24;
/// A large grid gets fewer sweeps, so that about this many vertices are sorted in all. The first few gain the most.
const MAX_SORTED: usize = 60_000;
const MIN_SWEEPS: usize = 6;
/// The sweeps without a gain after which a start is given up.
const PATIENCE: usize = 6;

#[derive(Clone)]
pub(super) struct Columns {
    /// By rank: the vertices from the top, band after band.
    pub(super) vertices: Vec<Vec<usize>>,
    /// By vertex: its place in its column.
    pub(super) places: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Left,
    Right,
}

pub(super) fn order(grid: &Grid) -> Columns {
    let (crossings, columns) = improve(grid, Columns::by_search(grid, Side::Right));
    if crossings == 0 {
        return columns;
    }
    let (other_crossings, other) = improve(grid, Columns::by_search(grid, Side::Left));
    if other_crossings < crossings { other } else { columns }
}

fn improve(grid: &Grid, mut columns: Columns) -> (usize, Columns) {
    let mut best = (columns.crossings(grid), columns.clone());
    let mut last_gain = 0;
    for sweep in 0..(MAX_SORTED / grid.vertices.len().max(1)).clamp(MIN_SWEEPS, MAX_SWEEPS) {
        if best.0 == 0 || sweep >= last_gain + PATIENCE {
            break;
        }
        let count = columns.vertices.len();
        // Turning ties round in every other pair of sweeps gets out of many a local minimum.
        let turn_ties = sweep % 4 >= 2;
        for step in 0..count {
            let (rank, side) = if sweep % 2 == 0 { (step, Side::Left) } else { (count - 1 - step, Side::Right) };
            columns.sort(grid, rank, side, turn_ties);
        }
        (0..count).for_each(|rank| columns.swap_neighbours(grid, rank));
        let crossings = columns.crossings(grid);
        if crossings < best.0 {
            (best, last_gain) = ((crossings, columns.clone()), sweep);
        }
    }
    best
}

impl Columns {
    /// The order of a depth-first search towards one side, in which a tree has no crossing.
    fn by_search(grid: &Grid, towards: Side) -> Self {
        let count = grid.vertices.len();
        let ranks = grid.vertices.iter().map(|vertex| vertex.rank + 1).max().unwrap_or(0);
        let mut columns = Self { vertices: vec![Vec::new(); ranks], places: vec![0; count] };
        let is_root = |&vertex: &usize| match towards {
            Side::Right => grid.vertices[vertex].incoming.is_empty(),
            Side::Left => grid.vertices[vertex].outgoing.is_empty(),
        };
        let mut roots: Vec<usize> = (0..count).filter(is_root).collect();
        roots.sort_by_key(|&root| grid.vertices[root].incoming.is_empty() && grid.vertices[root].outgoing.is_empty());
        let mut pending: Vec<usize> = roots.into_iter().rev().collect();
        let mut seen = vec![false; count];
        while let Some(vertex) = pending.pop() {
            if std::mem::replace(&mut seen[vertex], true) {
                continue;
            }
            columns.vertices[grid.vertices[vertex].rank].push(vertex);
            let mut next: Vec<_> = segments(grid, vertex, towards).collect();
            next.sort_by_key(|segment| (segment.drop, segment.lane.is_some()));
            pending.extend(
                next.iter().rev().map(|segment| if towards == Side::Right { segment.to } else { segment.from }),
            );
        }
        for rank in 0..ranks {
            columns.vertices[rank].sort_by_key(|&vertex| grid.vertices[vertex].band);
            columns.renumber(rank);
        }
        columns
    }

    /// Sorts a column by the mean place of each vertex's neighbours on one side. A vertex without any stays put.
    fn sort(&mut self, grid: &Grid, rank: usize, side: Side, turn_ties: bool) {
        let (mut slots, mut moving) = (Vec::new(), Vec::new());
        for (slot, &vertex) in self.vertices[rank].iter().enumerate() {
            let (sum, count) = self.ends(grid, vertex, side).fold((0, 0), |(sum, count), end| (sum + end, count + 1));
            if let Some(mean) = (sum as u64 * 1024).checked_div(count) {
                slots.push(slot);
                moving.push((
                    grid.vertices[vertex].band,
                    mean,
                    if turn_ties { usize::MAX - slot } else { slot },
                    vertex,
                ));
            }
        }
        moving.sort_unstable();
        for (slot, (.., vertex)) in slots.into_iter().zip(moving) {
            self.vertices[rank][slot] = vertex;
        }
        self.renumber(rank);
    }

    fn swap_neighbours(&mut self, grid: &Grid, rank: usize) {
        let sorted_ends = |&vertex: &usize| {
            [Side::Left, Side::Right].map(|side| {
                let mut ends: Vec<_> = self.ends(grid, vertex, side).collect();
                ends.sort_unstable();
                ends
            })
        };
        if self.vertices[rank].len() < 2 {
            return;
        }
        let mut ends: Vec<_> = self.vertices[rank].iter().map(sorted_ends).collect();
        let column = &mut self.vertices[rank];
        for lower in (1..column.len()).chain((1..column.len()).rev()) {
            let crossings = |upper: usize, lower: usize| -> usize {
                (0..2).map(|side| inversions(&ends[upper][side], &ends[lower][side])).sum()
            };
            let same_band = grid.vertices[column[lower - 1]].band == grid.vertices[column[lower]].band;
            if same_band && crossings(lower, lower - 1) < crossings(lower - 1, lower) {
                column.swap(lower - 1, lower);
                ends.swap(lower - 1, lower);
            }
        }
        self.renumber(rank);
    }

    /// Counts with a Fenwick tree, after Barth, Jünger and Mutzel.
    fn crossings(&self, grid: &Grid) -> usize {
        let mut crossings = 0;
        for pair in self.vertices.windows(2) {
            let leaving = pair[0].iter().flat_map(|&vertex| segments(grid, vertex, Side::Right));
            let mut ends: Vec<_> = leaving.map(|it| (self.start(it), self.places[it.to])).collect();
            ends.sort_unstable();
            let mut tree = vec![0; pair[1].len() + 1];
            for (earlier, (_, place)) in ends.into_iter().enumerate() {
                crossings += earlier - fenwick_prefix(place + 1).map(|cell| tree[cell]).sum::<usize>();
                fenwick_covers(place, tree.len()).for_each(|cell| tree[cell] += 1);
            }
        }
        crossings
    }

    /// Where a vertex's segments on one side end, in half places.
    fn ends<'a>(&'a self, grid: &'a Grid, vertex: usize, side: Side) -> impl Iterator<Item = usize> + 'a {
        segments(grid, vertex, side)
            .map(move |it| if side == Side::Left { self.start(it) } else { 2 * self.places[it.to] })
    }

    /// A foot counts as half a place further down.
    fn start(&self, segment: &Segment) -> usize {
        2 * self.places[segment.from] + usize::from(segment.drop > 0)
    }

    fn renumber(&mut self, rank: usize) {
        for (place, &vertex) in self.vertices[rank].iter().enumerate() {
            self.places[vertex] = place;
        }
    }
}

fn segments(grid: &Grid, vertex: usize, side: Side) -> impl Iterator<Item = &Segment> {
    let vertex = &grid.vertices[vertex];
    if side == Side::Left { &vertex.incoming } else { &vertex.outgoing }.iter().map(|&index| &grid.segments[index])
}

/// The pairs in which the upper vertex's end lies under the lower one's. The shorter of the sorted lists sets the cost.
fn inversions(upper: &[usize], lower: &[usize]) -> usize {
    if upper.len() < lower.len() {
        upper.iter().map(|end| lower.partition_point(|other| other < end)).sum()
    } else {
        lower.iter().map(|end| upper.len() - upper.partition_point(|other| other <= end)).sum()
    }
}

/// The cells of a Fenwick tree that together cover the first `count` places.
pub(super) fn fenwick_prefix(count: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(count), |cell| Some(cell & cell.saturating_sub(1))).take_while(|&cell| cell > 0)
}

/// The cells of a Fenwick tree that cover a place.
pub(super) fn fenwick_covers(place: usize, cells: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(place + 1), |cell| Some(cell + (cell & cell.wrapping_neg())))
        .take_while(move |&cell| cell < cells)
}
