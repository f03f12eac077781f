//! Graphs laid out for drawing.

use async_graphql::{Context, InputObject, Object, SimpleObject};
use braid_formats::layout::{self, LayoutError};

use super::arguments::at_least;
use super::limits::allowed;
use crate::error::{Code, Result};
use crate::service::compute;

const MAX_NODES: usize = 5_000;
const MAX_EDGES: usize = 20_000;
/// Of a node or a label, in pixels.
const MAX_SIDE: u32 = 100_000;

#[derive(Default)]
pub(super) struct DrawingQueries;

#[Object]
impl DrawingQueries {
    /// Lays a graph of up to 5,000 nodes and 20,000 edges out from left to right, as the pages and BPMN diagrams are.
    /// No two boxes overlap, and edges go round them. Where things are placed may change between releases.
    async fn layout(
        &self,
        context: &Context<'_>,
        nodes: Vec<SizeInput>,
        edges: Vec<LayoutEdgeInput>,
    ) -> Result<Layout> {
        if nodes.len() > MAX_NODES || edges.len() > MAX_EDGES {
            let message = format!("a layout holds at most {MAX_NODES} nodes and {MAX_EDGES} edges");
            return Err(Code::LimitExceeded.because(message));
        }
        let node = |size: SizeInput| Ok(layout::Node { size: size.checked()?, ..layout::Node::default() });
        let graph = layout::Graph {
            nodes: nodes.into_iter().map(node).collect::<Result<_>>()?,
            edges: edges.into_iter().map(LayoutEdgeInput::checked).collect::<Result<_>>()?,
        };
        let arranged = compute(move |_| layout::arrange(&graph)).await?.map_err(|error| {
            let code = if error == LayoutError::TooLarge { Code::LimitExceeded } else { Code::InvalidInput };
            code.because(format!("the graph cannot be laid out: {error}"))
        })?;
        let route = |route: layout::Route| LayoutRoute {
            points: route.points.iter().map(|point| [point.x, point.y]).collect(),
            label: route.label.map(LayoutBox::from),
        };
        Ok(Layout {
            width: arranged.size.width,
            height: arranged.size.height,
            nodes: allowed(context, arranged.nodes.into_iter().map(LayoutBox::from))?,
            edges: allowed(context, arranged.edges.into_iter().map(route))?,
        })
    }
}

/// In pixels, from 1 to 100,000.
#[derive(InputObject)]
struct SizeInput {
    width: i32,
    height: i32,
}

/// `from` and `to` index the nodes.
#[derive(InputObject)]
struct LayoutEdgeInput {
    from: i32,
    to: i32,
    /// Room to keep free for its label.
    label: Option<SizeInput>,
    /// It closes a loop, so it is the one to run from right to left.
    #[graphql(default)]
    back: bool,
}

/// In pixels from the top left, and in the order of the nodes and edges that were given.
#[derive(SimpleObject)]
struct Layout {
    width: i64,
    height: i64,
    nodes: Vec<LayoutBox>,
    edges: Vec<LayoutRoute>,
}

#[derive(SimpleObject)]
struct LayoutBox {
    x: i64,
    y: i64,
    width: i64,
    height: i64,
}

#[derive(SimpleObject)]
struct LayoutRoute {
    /// Its start, its corners and its end, each as `[x, y]`.
    points: Vec<[i64; 2]>,
    label: Option<LayoutBox>,
}

impl SizeInput {
    fn checked(self) -> Result<layout::Size> {
        let side = |pixels: i32| {
            let refusal = || Code::InvalidInput.because(format!("a width or height is from 1 to {MAX_SIDE}"));
            Some(i64::from(pixels)).filter(|it| (1..=MAX_SIDE.into()).contains(it)).ok_or_else(refusal)
        };
        Ok(layout::Size { width: side(self.width)?, height: side(self.height)? })
    }
}

impl LayoutEdgeInput {
    fn checked(self) -> Result<layout::Edge> {
        Ok(layout::Edge {
            from: at_least(0, "from", self.from)?,
            to: at_least(0, "to", self.to)?,
            label: self.label.map(SizeInput::checked).transpose()?,
            back: self.back,
            ..layout::Edge::default()
        })
    }
}

impl From<layout::Rect> for LayoutBox {
    fn from(layout::Rect { x, y, width, height }: layout::Rect) -> Self {
        Self { x, y, width, height }
    }
}
