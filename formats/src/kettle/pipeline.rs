//! Lowers a transformation: follows its hops, and carries the layout of the rows along each.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap, HashSet};

use braid_schema::{DataType, Diagnostic, Edge, EdgeKind, Expr, Routing, Stream};

use super::element::Element;
use super::expression::TEXT;
use super::lowering::{self, Lowered, Lowering};
use super::scope::Scope;
use super::steps;
use crate::canvas::{Layout, Plan, Rows};

pub(crate) type Layouts = HashMap<(usize, usize), Layout>;

pub(super) fn lower(scope: &Scope<'_>) -> Result<Lowered, Diagnostic> {
    let plan = scope.document.plan(&[]);
    lowering::run(scope, |lowering| walk(lowering, &plan, |_, _, _| {}))
}

/// A transformation that cannot be lowered has those of the hops before the fault.
pub(super) fn layouts(scope: &Scope<'_>) -> Layouts {
    let (plan, layouts) = (scope.document.plan(&[]), RefCell::new(Layouts::new()));
    let note = |lowering: &Lowering<'_>, receiver, rows: &Rows| {
        layouts.borrow_mut().insert((lowering.current.index, receiver), lowering.layout(rows));
    };
    _ = lowering::run(scope, |lowering| walk(lowering, &plan, note));
    layouts.into_inner()
}

/// `on_hop` sees the rows that the current step sends to a receiver.
fn walk(
    lowering: &mut Lowering<'_>,
    plan: &Plan,
    on_hop: impl Fn(&Lowering<'_>, usize, &Rows),
) -> Result<(), Diagnostic> {
    let switched_off: HashSet<_> = plan.disabled.iter().flat_map(|hop| [hop.from, hop.to]).collect();
    let mut arrivals: Vec<Vec<(usize, Rows)>> = vec![Vec::new(); plan.order.len()];
    for &index in &plan.order {
        let (first_step, first_edge) = (lowering.builder.flow.steps.len(), lowering.builder.flow.edges.len());
        let first_diagnostic = lowering.diagnostics.len();
        let mut arrived = std::mem::take(&mut arrivals[index]);
        let ports: HashMap<_, _> = plan.incoming[index].iter().map(|hop| hop.from).zip(0..).collect();
        arrived.sort_by_key(|(from, _)| ports.get(from).copied());
        let receivers = plan.outgoing[index].iter().map(|hop| hop.to).collect();
        lowering.lower_node(index, arrived, receivers, steps::lower);
        note_copies(lowering);
        for (receiver, rows) in deliveries(lowering) {
            on_hop(lowering, receiver, &rows);
            arrivals[receiver].push((index, rows));
        }
        // A step without an enabled hop runs only if it has no hop at all and is on the canvas.
        let is_alone = plan.incoming[index].is_empty() && plan.outgoing[index].is_empty();
        let disabled =
            is_alone && (switched_off.contains(&index) || !lowering.node().element.flag_or("GUI/draw", true));
        if disabled {
            lowering.soften_diagnostics(first_diagnostic);
        }
        lowering.close_node(first_step, disabled)?;
        // A hop whose rows the step does not take still joins the two.
        let senders: BTreeSet<_> =
            lowering.builder.flow.edges[first_edge..].iter().map(|edge| edge.from.index()).collect();
        for &hop in &plan.incoming[index] {
            if senders.range(lowering.tool.spans[hop.from].clone()).next().is_none() {
                let edge = lowering.control_edge(hop);
                lowering.builder.flow.edges.push(edge);
            }
        }
    }
    for &hop in &plan.back {
        lowering.current.origin = lowering::origin(&lowering.tool.scope.document.nodes[hop.to]);
        lowering.warn("CYCLE", "its hops form a loop, and no rows are followed along the one that closes it");
        let edge = Edge { back: true, ..lowering.control_edge(hop) };
        lowering.builder.flow.edges.push(edge);
    }
    let disabled = plan.disabled.iter().map(|&hop| Edge { kind: EdgeKind::Data, ..lowering.control_edge(hop) });
    lowering.builder.flow.disabled_edges = disabled.collect();
    Ok(())
}

/// The rows that the step just lowered puts on each of its hops.
fn deliveries(lowering: &mut Lowering<'_>) -> Vec<(usize, Rows)> {
    let node = lowering.node();
    let mut sent = std::mem::take(&mut lowering.current.sent);
    if let Some(errors) = node.errors
        && let Some(receiver) = lowering.receiver(errors.text("target_step|target_transform"))
    {
        sent.retain(|(to, _)| *to != receiver);
        sent.push((receiver, rejected_rows(lowering, errors)));
    }
    if lowering.rows.stream.is_none() {
        return sent;
    }
    let served: HashSet<_> = sent.iter().map(|(to, _)| *to).collect();
    let others: Vec<_> = lowering.current.receivers.iter().copied().filter(|to| !served.contains(to)).collect();
    if others.len() < 2 || !node.element.flag_or("distribute", true) {
        sent.extend(others.into_iter().map(|to| (to, lowering.rows.clone())));
        return sent;
    }
    let cases = (1..=others.len()).map(|number| (number.to_string(), None)).collect();
    sent.extend(others.into_iter().zip(lowering.route(Routing::RoundRobin, cases)));
    sent
}

/// The rows as they came in, and the fields that describe the error. Those stay pending, so that the hop itself is
/// the error edge.
fn rejected_rows(lowering: &mut Lowering<'_>, errors: Element<'_>) -> Rows {
    let last = lowering.last_step();
    let without_input = || Rows { stream: Some(Stream::errors(last)), ..Rows::default() };
    let mut rows = lowering.current.rejected.take().unwrap_or_else(without_input);
    lowering.on(&mut rows, |lowering| {
        for (setting, function, data_type) in [
            ("nr_valuename", "kettle.error_count", DataType::BigInt),
            ("descriptions_valuename", "kettle.error_descriptions", TEXT),
            ("fields_valuename", "kettle.error_fields", TEXT),
            ("codes_valuename", "kettle.error_codes", TEXT),
        ] {
            lowering.add_named(errors.text(setting), Expr::function(function, Vec::new()), Some(data_type));
        }
    });
    rows
}

fn note_copies(lowering: &mut Lowering<'_>) {
    let copies = lowering.node().element.text("copies").trim();
    if !matches!(copies, "" | "1") {
        lowering.note("STEP_COPIES", format!("it runs in {copies} copies, and is modelled as one"));
    }
}
