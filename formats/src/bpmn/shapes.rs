//! Sizes a node, its label and what is attached to it.
//!
//! A dataset is drawn on top of each activity that uses it, and a boundary event or an annotation under it. The layout
//! sees them as room around that one node, so an association never crosses anything.

use braid_schema::notation::Task;

use super::diagram::{Diagram, Node, Position, Symbol};
use super::label::dataset_name;
use super::text::Paragraph;
use crate::layout::{self, Point, Rect, Size};

const FONT: i64 = 12;
const SMALL_FONT: i64 = 10;
pub(super) const ACTIVITY: Size = Size { width: 150, height: 70 };
const ACTIVITY_PADDING: i64 = 7;
/// Kept free at the foot of an activity that has a marker or a boundary event there.
const MARKER_ROOM: i64 = 14;
const GATEWAY: Size = Size { width: 50, height: 50 };
const EVENT: Size = Size { width: 36, height: 36 };
const STORE: Size = Size { width: 46, height: 42 };
const DATA_OBJECT: Size = Size { width: 32, height: 42 };
const ASSOCIATION_LENGTH: i64 = 24;
const CAPTION_WIDTH: i64 = 110;
const CAPTION_GAP: i64 = 5;
/// From the middle of an activity to its boundary event.
const BOUNDARY_SHIFT: i64 = 44;
const ANNOTATION_WIDTH: i64 = 136;
/// How far the arms of an annotation's bracket reach.
pub(super) const BRACKET: i64 = 10;

pub(super) struct Shape {
    pub(super) bounds: Rect,
    pub(super) caption: Caption,
}

/// Paragraphs under one another.
pub(super) struct Caption {
    pub(super) bounds: Rect,
    pub(super) paragraphs: Vec<Paragraph>,
}

pub(super) struct PlacedNode {
    pub(super) shape: Shape,
    /// Each dataset, with its association in the direction of the data, and then each annotation.
    pub(super) attached: Vec<(Shape, [Point; 2])>,
    pub(super) boundary: Option<Shape>,
}

impl PlacedNode {
    /// `inside` is the size of what an expanded sub-process holds.
    pub(super) fn at_origin(diagram: &Diagram, node: &Node, inside: Option<Size>, entered_from_below: bool) -> Self {
        let shape = match node.symbol {
            Symbol::Gateway(_) => Shape::captioned(GATEWAY, Caption::of(&node.label, CAPTION_WIDTH, 3), Rect::above),
            Symbol::Event(..) => {
                let side = if entered_from_below { Rect::above } else { Rect::below };
                Shape::captioned(EVENT, Caption::of(&node.label, CAPTION_WIDTH, 3), side)
            }
            _ => inside.map_or_else(|| activity(node), |inside| expanded(node, inside)),
        };
        let notes_on_top = node.boundary.is_some() || matches!(node.symbol, Symbol::Event(..));
        let on_top = node.data.len() + if notes_on_top { node.annotations.len() } else { 0 };
        // Where the association of one in a row of attachments meets the node, and where it meets the attachment.
        let ends = |index: usize, count: usize, is_on_top: bool| {
            let (side, own) = (2 * index as i64 + 1 - count as i64, shape.bounds);
            let (y, away) = if is_on_top { (own.y, -ASSOCIATION_LENGTH) } else { (own.bottom(), ASSOCIATION_LENGTH) };
            let spread = if node.symbol.is_activity() { ACTIVITY.width / (2 * count as i64) } else { 0 };
            (Point { x: side * spread, y }, Point { x: side * ACTIVITY.width / 2, y: y + away })
        };
        let data = node.data.iter().enumerate().map(|(index, it)| {
            let dataset = &diagram.datasets[it.dataset];
            let size = if dataset.is_stored() { STORE } else { DATA_OBJECT };
            let mut shape =
                Shape::captioned(size, Caption::of(&dataset_name(dataset), ACTIVITY.width - 10, 2), Rect::above);
            let (dock, foot) = ends(index, on_top, true);
            shape.shift(Point { y: foot.y - size.height / 2, ..foot });
            (shape, if it.written { [dock, foot] } else { [foot, dock] })
        });
        let annotations = node.annotations.iter().enumerate().map(|(index, it)| {
            let (dock, near) = match notes_on_top {
                true => ends(node.data.len() + index, on_top, true),
                false => ends(index, node.annotations.len(), false),
            };
            let mut shape = annotation(&it.text);
            let half = shape.bounds.height / 2;
            shape.shift(Point { y: near.y + if notes_on_top { -half } else { half }, ..near });
            let arm = Point { x: shape.bounds.x + BRACKET, y: near.y };
            (shape, [dock, arm])
        });
        let attached = data.chain(annotations).collect();
        let boundary = node.boundary.map(|boundary| {
            let bounds = Rect::around(Point { x: BOUNDARY_SHIFT, y: shape.bounds.bottom() }, EVENT);
            let mut caption = Caption::of(boundary.label(), CAPTION_WIDTH, 1);
            (caption.bounds.x, caption.bounds.y) = (bounds.x - caption.bounds.width, bounds.centre().y + CAPTION_GAP);
            Shape { bounds, caption }
        });
        Self { attached, boundary, shape }
    }

    /// What the layout needs to know of it while it lies at the origin.
    pub(super) fn outline(&self, node: &Node) -> layout::Node {
        let own = self.shape.bounds;
        let shapes = self.attached.iter().map(|(shape, _)| shape).chain(&self.boundary).chain([&self.shape]);
        let parts: Vec<Rect> =
            shapes.flat_map(|shape| [shape.bounds, shape.caption.bounds]).filter(|it| it.height > 0).collect();
        let room = |overhang: &dyn Fn(&Rect) -> i64| {
            parts.iter().filter(|part| overhang(part) > 0).fold(Size::default(), |room, part| Size {
                width: room.width.max(2 * part.right().max(-part.x)),
                height: room.height.max(overhang(part)),
            })
        };
        layout::Node {
            size: Size { width: own.width, height: own.height },
            above: room(&|part| own.y - part.y),
            below: room(&|part| part.bottom() - own.bottom()),
            pointed: matches!(
                node.symbol,
                Symbol::Gateway(_) | Symbol::Event(Position::Start | Position::Intermediate, _)
            ),
            foot: self.boundary.as_ref().map(|event| Point { x: BOUNDARY_SHIFT, y: event.bounds.bottom() }),
            band: node.scope,
        }
    }

    /// Where the origin of an expanded sub-process's inside lies.
    pub(super) fn inner_origin(&self) -> Point {
        Point { x: self.shape.bounds.x, y: self.shape.caption.bounds.bottom() }
    }

    pub(super) fn shift(&mut self, by: Point) {
        self.shape.shift(by);
        self.boundary.iter_mut().for_each(|event| event.shift(by));
        for (shape, association) in &mut self.attached {
            shape.shift(by);
            association.iter_mut().for_each(|end| end.shift(by));
        }
    }
}

fn activity(node: &Node) -> Shape {
    let caption = Caption::of_activity(node, ACTIVITY.width);
    let is_marked = node.boundary.is_some() || node.symbol != Symbol::Task(Task::Plain);
    // Tools centre an activity's text, so the room for markers is kept on both sides.
    // They also set the small print at full size.
    let full_size = |note: &String| Paragraph::wrap(note, FONT, ACTIVITY.width - 2 * ACTIVITY_PADDING, 4).size.height;
    let text = caption.paragraphs[0].size.height + node.notes.iter().map(full_size).sum::<i64>();
    let needed = text + 2 * (ACTIVITY_PADDING + if is_marked { MARKER_ROOM } else { 0 });
    let size = Size { height: ACTIVITY.height.max((needed + 9) / 10 * 10), ..ACTIVITY };
    Shape { bounds: Rect::around(Point::default(), size), caption }
}

/// Its label stands at the top, over its inside.
fn expanded(node: &Node, inside: Size) -> Shape {
    let width = inside.width.max(ACTIVITY.width);
    let mut caption = Caption::of_activity(node, width);
    let height = ACTIVITY_PADDING + caption.bounds.height + inside.height;
    let bounds = Rect::around(Point::default(), Size { width: width + width % 2, height: height + height % 2 });
    caption.bounds.y = bounds.y + ACTIVITY_PADDING;
    Shape { bounds, caption }
}

/// Its text stands next to its bracket, and tools that break the text themselves have room to spare.
fn annotation(text: &str) -> Shape {
    let mut caption = Caption::of(text, ANNOTATION_WIDTH - 2 * BRACKET, 5);
    let size = Size { width: caption.bounds.width + 2 * BRACKET, height: (caption.bounds.height + 15) / 2 * 2 };
    let bounds = Rect::around(Point::default(), size);
    caption.bounds.x = bounds.x + BRACKET / 2;
    Shape { bounds, caption }
}

impl Shape {
    /// At the origin, with its caption above or below it.
    fn captioned(size: Size, mut caption: Caption, beside: fn(&Rect, Size) -> Rect) -> Self {
        let spaced = Rect::around(Point::default(), Size { height: size.height + 2 * CAPTION_GAP, ..size });
        caption.bounds = beside(&spaced, caption.size());
        Self { bounds: Rect::around(Point::default(), size), caption }
    }

    fn shift(&mut self, by: Point) {
        self.bounds.shift(by);
        self.caption.bounds.shift(by);
    }
}

impl Caption {
    pub(super) fn of(text: &str, width: i64, max_lines: usize) -> Self {
        Self::new(vec![Paragraph::wrap(text, FONT, width, max_lines)])
    }

    fn of_activity(node: &Node, width: i64) -> Self {
        let width = width - 2 * ACTIVITY_PADDING;
        let notes = node.notes.iter().map(|note| Paragraph::wrap(note, SMALL_FONT, width, 3));
        Self::new([Paragraph::wrap(&node.label, FONT, width, 7)].into_iter().chain(notes).collect())
    }

    fn new(paragraphs: Vec<Paragraph>) -> Self {
        let width = paragraphs.iter().map(|it| it.size.width).max().unwrap_or(0);
        let size = Size { width, height: paragraphs.iter().map(|it| it.size.height).sum() };
        Self { bounds: Rect::around(Point::default(), size), paragraphs }
    }

    pub(super) fn size(&self) -> Size {
        Size { width: self.bounds.width, height: self.bounds.height }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.bounds.height == 0
    }

    pub(super) fn text(&self) -> String {
        self.paragraphs.iter().map(|it| &*it.text).collect::<Vec<_>>().join("\n")
    }
}
