//! Components that make rows out of their settings.

use std::collections::HashMap;

use braid_schema::{Expr, Literal, Operation};

use crate::canvas::expression::{TEXT, is_numeric, number};
use crate::canvas::{Outcome, Unsupported};
use crate::talend::java::{talend, volatile};
use crate::talend::lowering::{Lowering, absent};
use crate::talend::node::Node;
use crate::talend::schema::Declared;

pub(super) fn fixed(lowering: &mut Lowering<'_>, node: &Node<'_>) -> Outcome {
    if !node.flag("USE_INTABLE") && !node.flag("USE_INLINECONTENT") {
        return computed(lowering, node);
    }
    let mut rows = Vec::new();
    if node.flag("USE_INTABLE") {
        let lines = node.table("INTABLE");
        check_size(node, lines.len())?;
        for line in lines {
            let cells: HashMap<_, _> = line.0.iter().map(|(name, code)| (*name, &**code)).collect();
            rows.push(node.columns().iter().map(|column| value(lowering, column, cells.get(column.name))).collect());
        }
    } else {
        rows = inline_rows(lowering, node)?;
    }
    let repeat = repeat(lowering, node);
    let columns = node.columns().iter().map(|column| lowering.new_field(column.name, column.data_type())).collect();
    lowering.then(Operation::Values { columns, rows, repeat });
    Ok(())
}

fn inline_rows(lowering: &mut Lowering<'_>, node: &Node<'_>) -> Result<Vec<Vec<Expr>>, Unsupported> {
    let mut separator = |name| match lowering.java(node.get(name)) {
        Expr::Literal(Literal::Text(text)) if !text.is_empty() => Ok(text),
        _ => Err("its separators are not constants"),
    };
    let (between_rows, between_fields) = (separator("ROWSEPARATOR")?, separator("FIELDSEPARATOR")?);
    let content = node.get("INLINECONTENT").replace("\r\n", "\n");
    let between_rows = between_rows.replace("\r\n", "\n");
    let lines: Vec<_> = content.split(&between_rows).filter(|line| !line.is_empty()).collect();
    check_size(node, lines.len())?;
    let cell = |(column, text): (&Declared<'_>, Option<&str>)| match (column.data_type(), text) {
        (Some(TEXT) | None, Some(text)) => Expr::text(text),
        (_, None | Some("")) => absent(column),
        (Some(to), Some(text)) => match number(text.trim()).filter(|_| is_numeric(&to)) {
            Some(number) => Expr::Literal(number),
            None => lowering.convert_from(Expr::text(text), TEXT, "", column),
        },
    };
    let row = |line: &str| {
        let texts = line.split(&between_fields).map(Some).chain(std::iter::repeat(None));
        node.columns().iter().zip(texts).map(cell).collect()
    };
    Ok(lines.into_iter().map(row).collect())
}

/// Short lines under a wide schema would take far more room than the file does.
fn check_size(node: &Node<'_>, rows: usize) -> Outcome {
    let fits = rows.saturating_mul(node.columns().len()) <= node.element.range().len();
    if fits { Ok(()) } else { Err("its rows lack most of their values".into()) }
}

/// An expression for each column, which is evaluated anew for each row.
pub(super) fn computed(lowering: &mut Lowering<'_>, node: &Node<'_>) -> Outcome {
    let is_iterated = node.vendor_type == "tIterateToFlow";
    let lines = node.table(if is_iterated { "MAPPING" } else { "VALUES" });
    let cell = if node.vendor_type == "tRowGenerator" { "ARRAY" } else { "VALUE" };
    let codes: HashMap<_, _> = lines.iter().map(|line| (line.get("SCHEMA_COLUMN"), line.get(cell))).collect();
    let mut row = Vec::new();
    for column in node.columns() {
        row.push(match codes.get(column.name) {
            // The generator picks from a list of expressions.
            Some(code) if cell == "ARRAY" && !code.trim().is_empty() => match lowering.java_list(code) {
                mut one if one.len() == 1 => one.remove(0),
                several => volatile("pick", several),
            },
            code => value(lowering, column, code),
        });
    }
    let repeat = if is_iterated { Some(volatile("rounds", Vec::new())) } else { repeat(lowering, node) };
    if repeat.is_none() || row.iter().all(Expr::is_deterministic) {
        let columns = node.columns().iter().map(|column| lowering.new_field(column.name, column.data_type())).collect();
        lowering.then(Operation::Values { columns, rows: vec![row], repeat });
        return Ok(());
    }
    lowering.empty_rows(repeat);
    for (column, value) in node.columns().iter().zip(row) {
        lowering.add(column.name, value, column.data_type());
    }
    Ok(())
}

pub(super) fn rounds(lowering: &mut Lowering<'_>, node: &Node<'_>) -> Outcome {
    if node.vendor_type == "tForeach" {
        let rows = node.table("VALUES").iter().map(|line| vec![lowering.java(line.get("VALUE"))]).collect();
        let columns = vec![lowering.new_field("value", None)];
        lowering.then(Operation::Values { columns, rows, repeat: None });
    } else if node.flag("FORLOOP") {
        let bounds = ["FROM", "TO", "STEP"].map(|name| lowering.java(node.get(name)));
        lowering.empty_rows(Some(talend("count_range", bounds.to_vec())));
    } else {
        lowering.empty_rows(Some(volatile("rounds", Vec::new())));
        let defaults = [("DECLARATION", ""), ("CONDITION", ""), ("ITERATION", "")];
        lowering.keep_parameters(lowering.last_step(), node, &defaults);
    }
    Ok(())
}

/// The catchers' messages and statistics, and the names and values of the context.
pub(super) fn supplied(lowering: &mut Lowering<'_>, node: &Node<'_>) -> Outcome {
    lowering.empty_rows(Some(volatile("rounds", Vec::new())));
    for column in node.columns() {
        let value = volatile("state", vec![Expr::text(node.vendor_type), Expr::text(column.name)]);
        lowering.add(column.name, value, column.data_type());
    }
    Ok(())
}

fn repeat(lowering: &mut Lowering<'_>, node: &Node<'_>) -> Option<Expr> {
    Some(node.get("NB_ROWS").trim()).filter(|code| !matches!(*code, "" | "1")).map(|code| lowering.java(code))
}

fn value(lowering: &mut Lowering<'_>, column: &Declared<'_>, code: Option<&&str>) -> Expr {
    code.filter(|code| !code.trim().is_empty()).map_or_else(|| absent(column), |code| lowering.java(code))
}
