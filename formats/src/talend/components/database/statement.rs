//! SQL and procedures that a component runs: once, or for each of its rows.

use braid_schema::{Binding, Dialect, Edge, Expr, Matching, Operation};

use super::connection;
use super::query::fill;
use crate::canvas::{Database, Outcome, Rows, Slot};
use crate::talend::java::outer;
use crate::talend::lowering::Lowering;
use crate::talend::node::Node;

pub(in crate::talend::components) fn run(lowering: &mut Lowering<'_>, node: &Node<'_>) -> Outcome {
    if node.flag("PROPAGATE_RECORD_SET") {
        return Err("it hands on its result as a Java object".into());
    }
    let has_input = lowering.take_main();
    let (connection, sql) = (connection(lowering, node), lowering.sql(node.get("QUERY"))?);
    let mut lines = node.table_if("USE_PREPAREDSTATEMENT", "SET_PREPAREDSTATEMENT_PARAMETERS");
    lines.sort_by_key(|line| line.get("PARAMETER_INDEX").trim().parse::<u32>().ok());
    let parameters: Vec<_> = lines.iter().map(|line| outer(lowering.java(line.get("PARAMETER_VALUE")))).collect();
    let first = lowering.builder.flow.steps.len();
    // The newer components hand on the rows of a query.
    let may_query = !node.stored.is_empty() && lowering.links_out().iter().any(|(_, link)| link.connector != "REJECT");
    match may_query.then(|| result(lowering, &connection.database, &sql.text, &parameters)).flatten() {
        Some(_) if has_input => return Err("it joins the rows of a query to its own".into()),
        Some(rows) => {
            lowering.rows = rows;
            fill(lowering, node.columns());
        }
        None if has_input => _ = lowering.script_for_each_row(&connection.database, &sql.text, &parameters),
        None => {
            let last = lowering.script(&connection.database, &sql.text, &parameters);
            if !lowering.links_out().is_empty() {
                let row = lowering.empty_rows(None);
                lowering.builder.flow.edges.push(Edge::control(last, row));
            }
        }
    }
    connection.qualify(lowering, first);
    sql.bind(lowering, first)
}

/// The rows that some SQL gives. If it gives none, nothing is left of the attempt.
fn result(lowering: &mut Lowering<'_>, database: &Database, text: &str, parameters: &[Expr]) -> Option<Rows> {
    let start = lowering.mark();
    let rows = lowering.script_rows(database, text, parameters).ok();
    if rows.is_none() {
        lowering.undo(start);
    }
    rows
}

pub(in crate::talend::components) fn procedure(lowering: &mut Lowering<'_>, node: &Node<'_>) -> Outcome {
    let has_input = lowering.take_main();
    let (connection, name) = (connection(lowering, node), lowering.known_name(node.get("SP_NAME"), "procedure")?);
    let (mut parameters, mut results) = (Vec::new(), Vec::new());
    results.extend(node.flag("IS_FUNCTION").then(|| node.get("RETURN").to_owned()));
    for line in node.table("SP_ARGS") {
        let (column, direction) = (line.get("COLUMN"), line.get("TYPE"));
        parameters.push(if direction.starts_with("IN") { outer(lowering.field(column)) } else { Expr::NULL });
        results.extend((direction != "IN").then(|| column.to_owned()));
    }
    let marks = vec!["?"; parameters.len()].join(", ");
    let text = match connection.database.dialect {
        Some(Dialect::Tsql) => format!("EXEC {name} {marks}"),
        _ => format!("CALL {name}({marks})"),
    };
    let last = lowering.script(&connection.database, &text, &parameters);
    let slots: Vec<_> = results.iter().map(|name| Slot::new(name, lowering.new_column(name, None))).collect();
    let Operation::Call(call) = &mut lowering.builder.flow.steps[last.index()].operation else {
        return Err(format!("\"{name}\" is not the name of a procedure").into());
    };
    let bound = slots.iter().map(|it| Binding { column: it.column, port: "output".to_owned(), name: it.name.clone() });
    call.outputs.extend(bound);
    let returned = Rows { stream: Some(last.into()), slots, ..Rows::default() };
    if has_input {
        lowering.rows.slots.retain(|slot| !results.contains(&slot.name));
        lowering
            .combine(Operation::Lookup { condition: Expr::TRUE, matching: Matching::First, required: false }, returned);
    } else {
        lowering.rows = returned;
    }
    Ok(())
}
