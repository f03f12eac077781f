//! Lays a directed graph out from left to right, with edges made of horizontal and vertical lines.
//!
//! No two nodes or labels overlap, no edge runs through one, and edges share a line only when they share an end. The
//! result depends on the graph alone. The stages are Sugiyama's, a file each: `rank` picks columns, `grid` cuts the
//! edges at each column, `order` reduces crossings, `place` picks heights, and `route` draws the lines.

mod channel;
mod grid;
mod order;
mod place;
mod rank;
mod route;
#[cfg(test)]
mod tests;

/// The most nodes and edge pieces in one layout, where an edge has a piece for each column that it passes.
pub const MAX_PIECES: usize = 500_000;

/// Takes time near linear in the number of pieces.
pub fn arrange(graph: &Graph) -> Result<Layout, LayoutError> {
    if let Some(edge) = graph.edges.iter().position(|edge| edge.from.max(edge.to) >= graph.nodes.len()) {
        return Err(LayoutError::UnknownNode { edge });
    }
    let ranking = rank::rank(graph);
    let grid = grid::Grid::new(graph, &ranking)?;
    let columns = order::order(&grid);
    let heights = place::place(&grid, &columns);
    route::route(graph, &grid, &columns, &heights)
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum LayoutError {
    #[error("its nodes and edges need more than {MAX_PIECES} places in the picture")]
    TooLarge,
    #[error("edge {edge} names a node that does not exist")]
    UnknownNode { edge: usize },
}

/// Cycles, loops on one node and parallel edges are all allowed. Where it costs no crossing, earlier means higher.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Node {
    /// Edges arrive at the middle of its left side and leave from the middle of its right side.
    pub size: Size,
    /// Room kept free on top of it, centred, for a caption or for things attached to it.
    pub above: Size,
    pub below: Size,
    /// Edges that fan out, fan in or come from another band may use the middle of its top and bottom too.
    pub pointed: bool,
    /// Where edges that are `from_foot` start, heading down: an offset from its centre to a point on or under it.
    pub foot: Option<Point>,
    /// Nodes with the same number get a horizontal band to themselves. Bands are stacked by number.
    pub band: usize,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub label: Option<Size>,
    pub from_foot: bool,
    /// It closes a loop, so it is the one to run from right to left. In a cycle without such an edge, one is picked.
    pub back: bool,
    /// Its length does not matter, so its target stays near what follows it.
    pub loose: bool,
}

/// In the order of the graph's nodes and edges. Everything lies between the origin and `size`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Layout {
    pub size: Size,
    pub nodes: Vec<Rect>,
    pub edges: Vec<Route>,
    /// One for each band number in use, from the top.
    pub bands: Vec<Rect>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Route {
    /// Its start, its corners and its end.
    pub points: Vec<Point>,
    pub label: Option<Rect>,
}

/// In pixels, with `y` growing downwards.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Point {
    pub x: i64,
    pub y: i64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Size {
    pub width: i64,
    pub height: i64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Rect {
    pub x: i64,
    pub y: i64,
    pub width: i64,
    pub height: i64,
}

impl Point {
    pub fn shift(&mut self, by: Self) {
        (self.x, self.y) = (self.x + by.x, self.y + by.y);
    }
}

impl Rect {
    pub fn around(centre: Point, Size { width, height }: Size) -> Self {
        Self { x: centre.x - width / 2, y: centre.y - height / 2, width, height }
    }

    pub fn centre(&self) -> Point {
        Point { x: self.x + self.width / 2, y: self.y + self.height / 2 }
    }

    pub fn shift(&mut self, by: Point) {
        (self.x, self.y) = (self.x + by.x, self.y + by.y);
    }

    pub fn right(&self) -> i64 {
        self.x + self.width
    }

    pub fn bottom(&self) -> i64 {
        self.y + self.height
    }

    /// A rectangle centred on top of this one.
    pub fn above(&self, Size { width, height }: Size) -> Self {
        Self { x: self.centre().x - width / 2, y: self.y - height, width, height }
    }

    /// A rectangle centred under this one.
    pub fn below(&self, size: Size) -> Self {
        Self { y: self.bottom(), ..self.above(size) }
    }
}
