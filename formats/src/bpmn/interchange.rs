//! Diagram interchange: where everything is drawn. Each collapsed sub-process has a plane of its own to go down into.

use std::collections::BTreeMap;

use super::diagram::{Diagram, Gateway, Node, Symbol, Tone, link_id, pool_id};
use super::geometry::Geometry;
use super::markup::{Attributes, Markup};
use super::shapes::{Caption, PlacedNode};
use crate::layout::{Point, Rect};

/// `subject` is the id of the process or collaboration that the main plane shows.
pub(super) fn write(out: &mut Markup, diagram: &Diagram, geometry: &Geometry, subject: &str) {
    let mut planes: BTreeMap<Option<usize>, (Vec<usize>, Vec<usize>)> = BTreeMap::new();
    (0..diagram.nodes.len()).for_each(|node| planes.entry(diagram.plane(node)).or_default().0.push(node));
    for (index, link) in diagram.links.iter().enumerate() {
        planes.entry(diagram.plane(link.from)).or_default().1.push(index);
    }
    for (owner, (nodes, links)) in planes {
        let owner = owner.map(|node| &diagram.nodes[node]);
        let (subject, name) = owner.map_or((subject, &diagram.title), |node| (&node.id, &node.label));
        let id = |role: &str| owner.map_or_else(|| role.to_owned(), |node| format!("{role}_of_{}", node.id));
        out.element("bpmndi:BPMNDiagram", &[("id", &id("diagram")), ("name", name)], |out| {
            out.element("bpmndi:BPMNPlane", &[("id", &id("plane")), ("bpmnElement", &subject)], |out| {
                for (pool, placed) in geometry.pools.iter().enumerate().filter(|_| owner.is_none()) {
                    shape(out, &pool_id(pool), placed.bounds, None, &[("isHorizontal", &true)]);
                }
                nodes.iter().for_each(|&index| node(out, &diagram.nodes[index], &geometry.nodes[index]));
                for &index in &links {
                    edge(out, &link_id(index), &geometry.links[index].points, Some(&geometry.links[index].caption));
                }
            });
        });
    }
}

fn node(out: &mut Markup, node: &Node, placed: &PlacedNode) {
    let is_coloured = node.tone != Tone::Plain && !node.symbol.is_expanded();
    let (fill, outline) = if is_coloured { node.tone.colours() } else { ("", "") };
    let marker = if node.symbol == Symbol::Gateway(Gateway::Exclusive) { "true" } else { "" };
    let expanded =
        if let Symbol::SubProcess { style, .. } = node.symbol { style.expanded.to_string() } else { String::new() };
    let style: &Attributes<'_> = &[
        ("isMarkerVisible", &marker),
        ("isExpanded", &expanded),
        ("color:background-color", &fill),
        ("color:border-color", &outline),
    ];
    shape(out, &node.id, placed.shape.bounds, (!node.symbol.is_activity()).then_some(&placed.shape.caption), style);
    placed.boundary.iter().for_each(|event| shape(out, &node.boundary_id(), event.bounds, Some(&event.caption), &[]));
    for (place, (attached, association)) in placed.attached.iter().enumerate() {
        match place.checked_sub(node.data.len()) {
            Some(note) => shape(out, &node.annotations[note].id, attached.bounds, None, &[]),
            None => shape(out, &node.data_id(place), attached.bounds, Some(&attached.caption), &[]),
        }
        edge(out, &node.association_id(place), association, None);
    }
}

fn shape(out: &mut Markup, element: &str, place: Rect, caption: Option<&Caption>, style: &Attributes<'_>) {
    let id = format!("{element}_di");
    let attributes: &Attributes<'_> = &[("id", &id), ("bpmnElement", &element)];
    out.element("bpmndi:BPMNShape", &[attributes, style].concat(), |out| {
        bounds(out, place);
        label(out, caption);
    });
}

fn edge(out: &mut Markup, element: &str, points: &[Point], caption: Option<&Caption>) {
    out.element("bpmndi:BPMNEdge", &[("id", &format_args!("{element}_di")), ("bpmnElement", &element)], |out| {
        points.iter().for_each(|Point { x, y }| out.empty("di:waypoint", &[("x", x), ("y", y)]));
        label(out, caption);
    });
}

fn label(out: &mut Markup, caption: Option<&Caption>) {
    if let Some(caption) = caption.filter(|caption| !caption.is_empty()) {
        out.element("bpmndi:BPMNLabel", &[], |out| bounds(out, caption.bounds));
    }
}

fn bounds(out: &mut Markup, Rect { x, y, width, height }: Rect) {
    out.empty("dc:Bounds", &[("x", &x), ("y", &y), ("width", &width), ("height", &height)]);
}
