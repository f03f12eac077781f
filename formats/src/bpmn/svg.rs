//! The picture, in BPMN's own symbols. Pointing at a shape shows its documentation.

use std::collections::HashSet;

use super::diagram::{Boundary, Diagram, Guard, Link, Node, Position, Symbol, Tone};
use super::geometry::{Geometry, POOL_HEADER, PlacedLink};
use super::markup::{Attributes, Markup};
use super::shapes::{BRACKET, Caption, PlacedNode};
use super::symbols::{INK, PAPER, call, event, figure, gateway, rectangle, sub_process, task};
use super::text::{Paragraph, document, line_height};
use crate::layout::{Point, Rect};

const FAINT_INK: &str = "#565b66";
const CORNER_RADIUS: i64 = 8;
const MARGIN: i64 = 20;
const TITLE_FONT: i64 = 16;
const TITLE_HEIGHT: i64 = 30;

pub(super) fn write(diagram: &Diagram, geometry: &Geometry) -> String {
    let title = Paragraph::wrap(&diagram.title, TITLE_FONT, geometry.size.width.max(600), 1);
    // Bold letters are wider.
    let width = geometry.size.width.max(title.size.width * 9 / 8) + 2 * MARGIN;
    let height = geometry.size.height + TITLE_HEIGHT + 2 * MARGIN;
    let (x, y) = (-MARGIN, -MARGIN - TITLE_HEIGHT);
    let attributes: &Attributes<'_> = &[
        ("xmlns", &"http://www.w3.org/2000/svg"),
        ("width", &width),
        ("height", &height),
        ("viewBox", &format_args!("{x} {y} {width} {height}")),
        ("font-family", &"Arial, Helvetica, 'Liberation Sans', sans-serif"),
    ];
    Markup::document("svg", attributes, |out| {
        out.text("title", &[], &diagram.title);
        rectangle(out, Rect { x, y, width, height }, &[("fill", &PAPER)]);
        let style: &Attributes<'_> =
            &[("y", &-14), ("font-size", &TITLE_FONT), ("font-weight", &"bold"), ("fill", &INK)];
        out.text("text", style, &title.text);
        let pen: &Attributes<'_> = &[
            ("fill", &"none"),
            ("stroke", &INK),
            ("stroke-width", &1.5),
            ("stroke-linejoin", &"round"),
            ("text-anchor", &"middle"),
        ];
        out.element("g", pen, |out| {
            for pool in &geometry.pools {
                let header = Rect { width: POOL_HEADER, ..pool.bounds };
                rectangle(out, pool.bounds, &[]);
                rectangle(out, header, &[("fill", &"#f4f4f5")]);
                let Point { x, y } = header.centre();
                let turn = format!("translate({x} {y}) rotate(-90)");
                out.element("g", &[("transform", &turn)], |out| caption(out, &pool.caption, INK));
            }
            // A sub-process comes before the nodes in it, and so lies under them.
            let is_shown = |node: usize| diagram.plane(node).is_none();
            for index in (0..diagram.nodes.len()).filter(|&node| is_shown(node)) {
                node(out, diagram, &diagram.nodes[index], &geometry.nodes[index]);
            }
            let links = || diagram.links.iter().zip(&geometry.links).filter(|(link, _)| is_shown(link.from));
            let branches = links().filter(|(link, _)| matches!(link.guard, Guard::When(_)));
            let branch_starts = branches.filter_map(|(_, placed)| placed.points.first()).collect();
            links().for_each(|(it, placed)| link(out, diagram, it, placed, &branch_starts));
        });
    })
}

fn node(out: &mut Markup, diagram: &Diagram, node: &Node, placed: &PlacedNode) {
    let (fill, outline) = node.tone.colours();
    let bounds = placed.shape.bounds;
    let group = if let Symbol::SubProcess { group, .. } = &node.symbol { group } else { "" };
    // What is shared inside an expanded sub-process could not be told from its background.
    let fill = if node.symbol.is_expanded() { "#fafafb" } else { fill };
    out.element(
        "g",
        &[("data-element", &node.id), ("data-match", &group), ("fill", &fill), ("stroke", &outline)],
        |out| {
            out.text("title", &[], &node.documentation);
            match node.symbol {
                Symbol::Task(kind) => task(out, bounds, kind),
                Symbol::Call { .. } => call(out, bounds),
                Symbol::SubProcess { style, .. } => sub_process(out, bounds, style),
                Symbol::Gateway(kind) => gateway(out, bounds.centre(), kind),
                Symbol::Event(position, kind) => event(out, bounds, position, kind, ""),
            }
            caption(out, &placed.shape.caption, if node.tone == Tone::Disabled { FAINT_INK } else { INK });
        },
    );
    if let Some((boundary, shape)) = node.boundary.zip(placed.boundary.as_ref()) {
        let dashes = if boundary == Boundary::Rejects { "5 3" } else { "" };
        out.element("g", &[("fill", &PAPER)], |out| {
            event(out, shape.bounds, Position::Intermediate, Some(boundary.trigger()), dashes);
            caption(out, &shape.caption, INK);
        });
    }
    for (it, (shape, association)) in node.data.iter().zip(&placed.attached) {
        let dataset = &diagram.datasets[it.dataset];
        out.element("g", &[("fill", &PAPER)], |out| {
            out.text("title", &[], &document(&dataset.to_string()));
            let drawing = if dataset.is_stored() {
                "m-23 -15a23 6 0 0 1 46 0v30a23 6 0 0 1 -46 0za23 6 0 0 0 46 0m-46 5a23 6 0 0 0 46 0m-46 5a23 6 0 0 0 46 0"
            } else {
                "m-16 -21h21l11 11v31h-32zm21 0v11h11"
            };
            figure(out, shape.bounds.centre(), drawing, &[]);
            figure(out, shape.bounds.centre(), drawing, &[("fill", &"none")]);
            caption(out, &shape.caption, INK);
        });
        at_end(out, association[0], association[1], "M-8 -4L0 0L-8 4", "none");
    }
    for (it, (shape, _)) in node.annotations.iter().zip(&placed.attached[node.data.len()..]) {
        out.element("g", &[("data-match", &it.group)], |out| {
            out.text("title", &[], &it.documentation);
            let Rect { x, y, height, .. } = shape.bounds;
            figure(
                out,
                Point { x, y },
                &format!("m{BRACKET} 0h-{BRACKET}v{height}h{BRACKET}"),
                &[("stroke-width", &1)],
            );
            caption(out, &shape.caption, INK);
        });
    }
    for (_, association) in &placed.attached {
        line(out, association, &[("stroke-dasharray", &"1 4"), ("stroke-linecap", &"round")]);
    }
}

fn link(out: &mut Markup, diagram: &Diagram, link: &Link, placed: &PlacedLink, branch_starts: &HashSet<&Point>) {
    let ([first, second, ..], [.., before, last]) = (&placed.points[..], &placed.points[..]) else { return };
    let is_message = diagram.is_message(link);
    line(out, &placed.points, &[("stroke-dasharray", &if is_message { "8 5" } else { "" })]);
    at_end(out, *before, *last, "M-10 -4L-1 0L-10 4z", if is_message { PAPER } else { INK });
    if is_message {
        out.empty("circle", &[("cx", &first.x), ("cy", &first.y), ("r", &3.5), ("fill", &PAPER)]);
    }
    // On a line that it shares with other branches, the default flow's slash would seem to be theirs.
    if link.guard == Guard::Otherwise && !branch_starts.contains(first) {
        at_end(out, *second, *first, "M-5 -5L-11 5", "none");
    }
    if !placed.caption.is_empty() {
        out.element("g", &[], |out| {
            out.text("title", &[], if let Guard::When(condition) = &link.guard { condition } else { "" });
            caption(out, &placed.caption, INK);
        });
    }
}

fn caption(out: &mut Markup, caption: &Caption, ink: &str) {
    let (x, mut y) = (caption.bounds.centre().x, caption.bounds.y);
    for (index, paragraph) in caption.paragraphs.iter().enumerate() {
        let (size, ink) = (paragraph.font_size, if index == 0 { ink } else { FAINT_INK });
        for line in &paragraph.lines {
            out.text(
                "text",
                &[("x", &x), ("y", &(y + size)), ("font-size", &size), ("fill", &ink), ("stroke", &"none")],
                line,
            );
            y += line_height(size);
        }
    }
}

/// Draws at the end of a line, with the x axis along it. Markers would need ids, which clash on a page of pictures.
fn at_end(out: &mut Markup, from: Point, to: Point, drawing: &str, fill: &str) {
    let (x, y) = ((to.x - from.x) as f64, (to.y - from.y) as f64);
    let length = (x * x + y * y).sqrt().max(1.0);
    let (cos, sin) = (x / length, y / length);
    let turn = format!("matrix({cos:.2} {sin:.2} {:.2} {cos:.2} {} {})", 0.0 - sin, to.x, to.y);
    out.empty("path", &[("d", &drawing), ("fill", &fill), ("transform", &turn)]);
}

/// Corners are round, which shows which way an edge goes where it meets or leaves a line that it shares.
fn line(out: &mut Markup, points: &[Point], style: &Attributes<'_>) {
    let (Some(first), Some(last)) = (points.first(), points.last()) else { return };
    let mut path = format!("M{} {}", first.x, first.y);
    for corner in points.windows(3) {
        let Point { x, y } = corner[1];
        let reach = |end: Point| ((end.x - x).abs() + (end.y - y).abs()) / 2;
        let radius = CORNER_RADIUS.min(reach(corner[0])).min(reach(corner[2]));
        let towards =
            |end: Point| format!("{} {}", x + radius * (end.x - x).signum(), y + radius * (end.y - y).signum());
        path += &format!("L{}Q{x} {y} {}", towards(corner[0]), towards(corner[2]));
    }
    path += &format!("L{} {}", last.x, last.y);
    let attributes: &Attributes<'_> = &[("d", &path)];
    out.empty("path", &[attributes, style].concat());
}
