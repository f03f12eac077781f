//! Lays a diagram out: the inside of each sub-process by itself, from the innermost on, and then the pools together.

use super::diagram::Diagram;
use super::shapes::{ACTIVITY, Caption, PlacedNode, Shape};
use crate::layout::{self, Layout, LayoutError, Point, Rect, Size};

pub(super) const POOL_HEADER: i64 = 30;
const POOL_GAP: i64 = 10;
const MIN_POOL_HEIGHT: i64 = 60;

/// In the order of the diagram's pools, nodes and links. A collapsed sub-process's inside has an origin of its own.
pub(super) struct Geometry {
    /// Of the main picture.
    pub(super) size: Size,
    pub(super) pools: Vec<Shape>,
    pub(super) nodes: Vec<PlacedNode>,
    pub(super) links: Vec<PlacedLink>,
}

pub(super) struct PlacedLink {
    pub(super) points: Vec<Point>,
    pub(super) caption: Caption,
}

/// The nodes and links that are laid out together.
#[derive(Clone, Default)]
struct Area {
    nodes: Vec<usize>,
    links: Vec<usize>,
}

impl Geometry {
    pub(super) fn of(diagram: &Diagram) -> Result<Self, LayoutError> {
        // The pools are the first area, and the sub-processes follow.
        let area_of = |scope: usize| (scope + 1).saturating_sub(diagram.pools.len());
        let mut areas = vec![Area::default(); 1 + diagram.sub_processes.len()];
        diagram.nodes.iter().enumerate().for_each(|(index, node)| areas[area_of(node.scope)].nodes.push(index));
        let mut entered_from_below = vec![false; diagram.nodes.len()];
        for (index, link) in diagram.links.iter().enumerate() {
            let [from, to] = [link.from, link.to].map(|node| diagram.nodes[node].scope);
            areas[area_of(from)].links.push(index);
            entered_from_below[link.to] |= from > to;
        }
        let nodes = diagram.nodes.iter().zip(entered_from_below);
        let link = |label| PlacedLink { points: Vec::new(), caption: Caption::of(label, ACTIVITY.width, 4) };
        let mut geometry = Self {
            size: Size::default(),
            pools: Vec::new(),
            nodes: nodes.map(|(node, below)| PlacedNode::at_origin(diagram, node, None, below)).collect(),
            links: diagram.links.iter().map(|it| link(&it.label)).collect(),
        };
        for (area, &owner) in areas[1..].iter().zip(&diagram.sub_processes).rev() {
            let inside = geometry.arrange(diagram, area)?.size;
            if diagram.nodes[owner].symbol.is_expanded() {
                geometry.nodes[owner] = PlacedNode::at_origin(diagram, &diagram.nodes[owner], Some(inside), false);
            }
        }
        let Layout { size, bands, .. } = geometry.arrange(diagram, &areas[0])?;
        let left = if diagram.has_pools() { POOL_HEADER } else { 0 };
        geometry.shift(&areas[0], Point { x: left, y: 0 });
        for (area, &owner) in areas[1..].iter().zip(&diagram.sub_processes) {
            if diagram.nodes[owner].symbol.is_expanded() {
                geometry.shift(area, geometry.nodes[owner].inner_origin());
            }
        }
        let pool = |(band, name): (&Rect, &String)| {
            let bounds = Rect { width: band.width + left, height: band.height - POOL_GAP, ..*band };
            Shape { bounds, caption: Caption::of(name, bounds.height.max(MIN_POOL_HEIGHT) - 4, 2) }
        };
        geometry.pools = bands.iter().zip(&diagram.pools).filter(|_| diagram.has_pools()).map(pool).collect();
        geometry.size = Size { width: size.width + left, ..size };
        Ok(geometry)
    }

    fn arrange(&mut self, diagram: &Diagram, area: &Area) -> Result<Layout, LayoutError> {
        let place = |node: usize| area.nodes.partition_point(|&other| other < node);
        let edge = |&index: &usize| {
            let (link, caption) = (&diagram.links[index], &self.links[index].caption);
            layout::Edge {
                from: place(link.from),
                to: place(link.to),
                label: (!caption.is_empty()).then(|| caption.size()),
                from_foot: link.from_boundary,
                back: link.back,
                loose: link.loose,
            }
        };
        let mut layout = layout::arrange(&layout::Graph {
            nodes: area.nodes.iter().map(|&node| self.nodes[node].outline(&diagram.nodes[node])).collect(),
            edges: area.links.iter().map(edge).collect(),
        })?;
        area.nodes.iter().zip(&layout.nodes).for_each(|(&node, bounds)| self.nodes[node].shift(bounds.centre()));
        for (&index, route) in area.links.iter().zip(std::mem::take(&mut layout.edges)) {
            let link = &mut self.links[index];
            (link.points, link.caption.bounds) = (route.points, route.label.unwrap_or(link.caption.bounds));
        }
        Ok(layout)
    }

    fn shift(&mut self, area: &Area, by: Point) {
        area.nodes.iter().for_each(|&node| self.nodes[node].shift(by));
        for &index in &area.links {
            let PlacedLink { points, caption } = &mut self.links[index];
            points.iter_mut().for_each(|point| point.shift(by));
            caption.bounds.shift(by);
        }
    }
}
