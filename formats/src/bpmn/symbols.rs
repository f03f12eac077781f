//! BPMN's symbols in SVG.

use braid_schema::notation::{Instances, SubProcess, Task};

use super::diagram::{Gateway, Position, Trigger};
use super::markup::{Attributes, Markup};
use crate::layout::{Point, Rect};

pub(super) const INK: &str = "#22242a";
pub(super) const PAPER: &str = "#ffffff";
const MARKER_PITCH: i64 = 18;
const PLUS: &str = "m-7 -7h14v14h-14zm3 7h8m-4 -4v8";

/// Its kind is shown in its upper left corner.
pub(super) fn task(out: &mut Markup, bounds: Rect, kind: Task) {
    rectangle(out, bounds, &[("rx", &10)]);
    let corner = Point { x: bounds.x + 17, y: bounds.y + 13 };
    let drawing = match kind {
        Task::Plain => return,
        Task::Send | Task::Receive => return trigger(out, corner, Trigger::Message, kind == Task::Send),
        Task::Service => {
            "m-2 -8h4l1 3l3 -1l2 3l-2 3l2 3l-2 3l-3 -1l-1 3h-4l-1 -3l-3 1l-2 -3l2 -3l-2 -3l2 -3l3 1z\
             m-.5 8a2.5 2.5 0 0 0 5 0a2.5 2.5 0 0 0 -5 0"
        }
        Task::Script => "m-4 -8h11q-5 4 -1 8t-2 8h-11q6 -4 2 -8t1 -8zm0 4h6m-5 4h6m-6 4h6",
        Task::User => "m-7 8v-4q0 -4 7 -4t7 4v4zm3 -12a4 4 0 0 0 8 0a4 4 0 0 0 -8 0",
        Task::Manual => "m-9 -2l5 -4h5l-2 3h10v2h-8h7v2h-7h6v2h-6h4v2h-14z",
        Task::BusinessRule => "m-9 -6h18v13h-18zm0 4h18m-18 4h18m-13 -4v9",
    };
    figure(out, corner, drawing, &[("stroke-width", &1)]);
}

pub(super) fn call(out: &mut Markup, bounds: Rect) {
    rectangle(out, bounds, &[("rx", &10), ("stroke-width", &3.5)]);
    markers(out, bounds, &[PLUS]);
}

pub(super) fn sub_process(out: &mut Markup, bounds: Rect, style: SubProcess) {
    rectangle(out, bounds, &[("rx", &10)]);
    let instances = style.instances.map(|instances| match instances {
        Instances::Parallel => "m-5 -6v12m1 0v-12m3.5 0v12m1 0v-12m3.5 0v12m1 0v-12",
        Instances::Sequential => "m-6 -5h12m0 1h-12m0 3.5h12m0 1h-12m0 3.5h12m0 1h-12",
    });
    let compensation = style.for_compensation.then_some("m-7 0l7 -5v10zm7 0l7 -5v10z");
    let drawings: Vec<_> = [instances, compensation, (!style.expanded).then_some(PLUS)].into_iter().flatten().collect();
    markers(out, bounds, &drawings);
}

/// Side by side at the foot of an activity.
fn markers(out: &mut Markup, bounds: Rect, drawings: &[&str]) {
    let first = bounds.centre().x - MARKER_PITCH * (drawings.len() as i64 - 1) / 2;
    for (drawing, index) in drawings.iter().zip(0..) {
        figure(
            out,
            Point { x: first + index * MARKER_PITCH, y: bounds.bottom() - 9 },
            drawing,
            &[("stroke-width", &1)],
        );
    }
}

pub(super) fn gateway(out: &mut Markup, centre: Point, kind: Gateway) {
    figure(out, centre, "m-25 0l25 -25l25 25l-25 25z", &[]);
    let marker = match kind {
        Gateway::Parallel => "m-13 0h26m-13 -13v26",
        Gateway::Exclusive => "m-8 -9l16 18m0 -18l-16 18",
        Gateway::Inclusive => "m-11 0a11 11 0 0 0 22 0a11 11 0 0 0 -22 0",
        Gateway::Complex => "m-13 0h26m-13 -13v26m-9 -22l18 18m0 -18l-18 18",
        Gateway::EventBased => {
            let rings = "m-15 0a15 15 0 0 0 30 0a15 15 0 0 0 -30 0m3 0a12 12 0 0 0 24 0a12 12 0 0 0 -24 0";
            figure(out, centre, rings, &[("stroke-width", &1)]);
            return figure(out, centre, "m0 -8l8 6l-3 9h-10l-3 -9z", &[]);
        }
    };
    figure(out, centre, marker, &[("stroke-width", &3.5)]);
}

pub(super) fn event(out: &mut Markup, bounds: Rect, position: Position, kind: Option<Trigger>, dashes: &str) {
    let (Point { x, y }, radius) = (bounds.centre(), bounds.width / 2);
    let rings: &[(i64, f32)] = match position {
        Position::Start => &[(radius, 1.5)],
        Position::Intermediate => &[(radius, 1.2), (radius - 3, 1.2)],
        Position::End => &[(radius - 2, 4.0)],
    };
    for (radius, width) in rings {
        out.empty(
            "circle",
            &[("cx", &x), ("cy", &y), ("r", radius), ("stroke-width", width), ("stroke-dasharray", &dashes)],
        );
    }
    kind.into_iter().for_each(|kind| trigger(out, bounds.centre(), kind, position == Position::End));
}

/// A trigger that is thrown is filled, and one that is caught is not.
fn trigger(out: &mut Markup, centre: Point, kind: Trigger, thrown: bool) {
    let drawing = match kind {
        Trigger::Message => "m-9 -6h18v13h-18zl9 7l9 -7",
        Trigger::Error => "m-8 9l4 -17l7 9l5 -10l-4 18l-7 -9z",
        Trigger::Escalation => "m0 -10l7 18l-7 -7l-7 7z",
    };
    let (fill, stroke) = if thrown { (INK, PAPER) } else { ("none", INK) };
    figure(out, centre, drawing, &[("fill", &fill), ("stroke", &stroke), ("stroke-width", &1)]);
    if thrown && kind == Trigger::Message {
        figure(out, centre, "m-9 -6l9 7l9 -7z", &[("fill", &fill), ("stroke", &stroke), ("stroke-width", &1)]);
    }
}

/// A path in relative commands, starting from a point.
pub(super) fn figure(out: &mut Markup, Point { x, y }: Point, drawing: &str, style: &Attributes<'_>) {
    let path = format!("M{x} {y}{drawing}");
    let attributes: &Attributes<'_> = &[("d", &path)];
    out.empty("path", &[attributes, style].concat());
}

pub(super) fn rectangle(out: &mut Markup, Rect { x, y, width, height }: Rect, style: &Attributes<'_>) {
    let attributes: &Attributes<'_> = &[("x", &x), ("y", &y), ("width", &width), ("height", &height)];
    out.empty("rect", &[attributes, style].concat());
}
