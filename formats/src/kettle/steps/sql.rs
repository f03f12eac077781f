//! Steps that hold SQL, which the SQL importer reads.

use braid_schema::{Edge, Expr, Matching, Operation, StepId};
use regex::Captures;

use super::sql_text::{CALL, PARAMETER, bind, own_statement, unknown_parameter};
use crate::canvas::Rows;
use crate::kettle::element::Element;
use crate::kettle::expression::volatile;
use crate::kettle::lowering::{Lowering, Outcome, Unsupported};

/// A query whose `?`s take the fields of each incoming row, or of the only one, in their order.
pub(super) fn table_input(lowering: &mut Lowering<'_>, step: Element<'_>) -> Outcome {
    let text = own_statement(lowering, step, step.flag("variables_active"))?;
    let (mut named, mut count, has_names) = (Vec::new(), 0, step.flag("use_named_parameters"));
    let text = PARAMETER.replace_all(&text, |found: &Captures<'_>| {
        let name = found.get(1).filter(|_| has_names);
        let token = if name.is_some() { "?" } else { &found[0] };
        named.extend(name.map(|name| name.as_str().trim().to_owned()));
        count += usize::from(token == "?");
        token.to_owned()
    });
    if !lowering.has_input() || (count == 0 && !step.flag("execute_each_row")) {
        lowering.rows = query(lowering, &text, &vec![unknown_parameter(Vec::new()); count], step.text("limit"))?;
        return Ok(());
    }
    match lowering.input_from(step.text("lookup")) {
        Some(rows) => lowering.start_from(vec![rows]),
        None => lowering.read_input(),
    }
    let parameters =
        if named.is_empty() { by_position(lowering, count) } else { outer(lowering, named.iter().map(String::as_str)) };
    let rows = query(lowering, &text, &parameters, step.text("limit"))?;
    lowering.for_each_row(rows);
    Ok(())
}

/// Positions are known up to the first wildcard. Parameters beyond the fields come from further rows.
fn by_position(lowering: &Lowering<'_>, count: usize) -> Vec<Expr> {
    let slots = &lowering.rows.slots;
    let known = slots.iter().take_while(|slot| !slot.is_wildcard()).count();
    let rivals =
        || slots[if known == slots.len() { 0 } else { known }..].iter().map(|slot| Expr::Outer(slot.column)).collect();
    (0..count)
        .map(|place| if place < known { Expr::Outer(slots[place].column) } else { unknown_parameter(rivals()) })
        .collect()
}

fn outer<'n>(lowering: &mut Lowering<'_>, names: impl IntoIterator<Item = &'n str>) -> Vec<Expr> {
    let parameters = names.into_iter().map(|name| Expr::Outer(lowering.column(name))).collect();
    lowering.settle();
    parameters
}

pub(super) fn database_join(lowering: &mut Lowering<'_>, step: Element<'_>) -> Outcome {
    let parameters = outer(lowering, step.texts("parameter/field/name"));
    let text = own_statement(lowering, step, step.flag("replace_vars"))?;
    let limit = step.text("rowlimit").trim();
    let (matching, limit) = if limit == "1" { (Matching::First, "") } else { (Matching::All, limit) };
    let rows = query(lowering, &text, &parameters, limit)?;
    lowering.combine(Operation::Lookup { condition: Expr::TRUE, matching, required: !step.flag("outer_join") }, rows);
    Ok(())
}

/// "Execute SQL script": once before any row is read, or for each row.
pub(super) fn execute(lowering: &mut Lowering<'_>, step: Element<'_>) -> Outcome {
    let text = own_statement(lowering, step, step.flag("replace_variables"))?;
    let has_receivers = !lowering.current.receivers.is_empty();
    if step.flag("execute_each_row") {
        lowering.read_input();
        let parameters = outer(lowering, step.texts("arguments/argument/name"));
        let (text, parameters) = if step.flag("set_params") { (text, parameters) } else { bind(&text, parameters)? };
        let ran = lowering.script_for_each_row(&lowering.connection(), &text, &parameters);
        lowering.rows.dropped.extend(has_receivers.then_some(ran));
    } else {
        let last = script(lowering, &text, &[]);
        if !has_receivers {
            return Ok(());
        }
        let row = lowering.empty_rows(None);
        lowering.builder.flow.edges.push(Edge::control(last, row));
    }
    for action in ["update", "insert", "delete", "read"] {
        lowering.add_named(
            step.text(&format!("{action}_field")),
            volatile("affected_rows", vec![Expr::text(action)]),
            None,
        );
    }
    Ok(())
}

/// The rows of a query on the step's connection, up to a limit.
pub(in crate::kettle) fn query(
    lowering: &mut Lowering<'_>,
    text: &str,
    parameters: &[Expr],
    limit: &str,
) -> Result<Rows, Unsupported> {
    let database = lowering.connection();
    let mut rows = match CALL.is_match(text) {
        true => lowering.procedure_rows(&database, text, parameters)?,
        false => lowering.query(&database, text, parameters)?,
    };
    lowering.on(&mut rows, |lowering| lowering.limit(limit));
    Ok(rows)
}

/// Adds the steps of a script on the step's connection, and gives the last.
pub(in crate::kettle) fn script(lowering: &mut Lowering<'_>, text: &str, parameters: &[Expr]) -> StepId {
    lowering.script(&lowering.connection(), text, parameters)
}
