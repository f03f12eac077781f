//! Components that test rows, and send those that fail to their rejects.

use std::collections::{HashMap, HashSet};

use braid_schema::{Expr, Literal, Operation, Operator, Routing};

use crate::canvas::Outcome;
use crate::canvas::expression::logic::{comparison, negate};
use crate::canvas::expression::{TEXT, cast, is_null, is_numeric, not, number};
use crate::talend::java::talend;
use crate::talend::lowering::Lowering;
use crate::talend::node::{Line, Node};
use crate::talend::schema::{Declared, data_type};

/// Keeps the rows for which the condition holds, and sends the others to the rejects if those are used.
pub(super) fn keep(lowering: &mut Lowering<'_>, condition: Expr) {
    if !lowering.has_output("REJECT") {
        lowering.then(Operation::Filter { condition });
        return;
    }
    let cases = vec![("true".to_owned(), Some(condition)), ("false".to_owned(), None)];
    let mut both = lowering.route(Routing::First, cases);
    lowering.send("REJECT", &both[1]);
    lowering.rows = both.swap_remove(0);
}

pub(super) fn filter(lowering: &mut Lowering<'_>, node: &Node<'_>) -> Outcome {
    lowering.need_main(node);
    let mut conditions: Vec<_> = node.table("CONDITIONS").iter().map(|line| condition(lowering, line)).collect();
    if node.flag("USE_ADVANCED") {
        conditions.push(lowering.java(node.get("ADVANCED_COND")));
    }
    let is_any = matches!(node.get("LOGICAL_OP"), "||" | "or") && !conditions.is_empty();
    keep(lowering, if is_any { Expr::any(conditions) } else { Expr::all(conditions) });
    Ok(())
}

/// A line's function is a template of Java. Each of them is false for NULL, whatever the operator, as in SQL.
fn condition(lowering: &mut Lowering<'_>, line: &Line<'_>) -> Expr {
    let (source, function) = (format!("input_row.{}", line.get("INPUT_COLUMN")), line.get("FUNCTION").trim());
    let (symbol, target) = (line.get("OPERATOR"), line.get("RVALUE").trim());
    let test =
        function.split_once(':').filter(|(guard, _)| guard.contains("null")).map_or(function, |(_, test)| test.trim());
    let filled = |code: &str| code.replace("$source", &source).replace("$operator", symbol).replace("$target", target);
    let Some(operator) = comparison(symbol) else { return lowering.java(&filled("$source $operator $target")) };
    if let Some(code) = test.strip_suffix("$operator true").filter(|_| matches!(symbol, "==" | "!=")) {
        let holds = lowering.java(&filled(code));
        return if operator == Operator::Equal { holds } else { not(holds) };
    }
    let subject =
        [".compareTo($target) $operator 0", "$operator $target"].iter().find_map(|end| test.strip_suffix(end));
    let Some(subject) = subject.or(test.is_empty().then_some("$source")) else {
        return lowering.java(&filled(function));
    };
    let (left, mut right) = (lowering.java(&filled(subject)), lowering.java(target));
    // The value is parsed as the column's type, so a number may stand in quotes.
    if let Expr::Literal(Literal::Text(digits)) = &right
        && lowering.java_type(&left).is_some_and(|it| is_numeric(&it))
        && let Some(parsed) = number(digits)
    {
        right = Expr::Literal(parsed);
    }
    match (operator, right) {
        (Operator::Equal, Expr::NULL) => is_null(left),
        (Operator::NotEqual, Expr::NULL) => negate(is_null(left)),
        (operator, right) => Expr::binary(operator, left, right),
    }
}

pub(super) fn compliance(lowering: &mut Lowering<'_>, node: &Node<'_>) -> Outcome {
    lowering.need_main(node);
    let custom = node.table_if("CUSTOMER", "CHECKCOLS");
    let custom: HashMap<_, _> = custom.iter().map(|line| (line.get("SCHEMA_COLUMN"), line)).collect();
    let other = node.schemas.iter().find(|schema| schema.connector == "OTHER").filter(|_| node.flag("CHECK_ANOTHER"));
    let other = other.map_or(&[][..], |schema| &schema.columns);
    let emptied = node.table("EMPTY_NULL_TABLE");
    let emptied: HashSet<_> =
        emptied.iter().filter(|it| it.flag("EMPTY_NULL")).map(|it| it.get("SCHEMA_COLUMN")).collect();
    let (mut conditions, mut cuts) = (Vec::new(), Vec::new());
    for (place, column) in node.columns().iter().enumerate() {
        let rule = match (custom.get(column.name), other.get(place)) {
            (Some(line), _) => Declared {
                java_type: line.get("SELECTED_TYPE"),
                pattern: line.get("DATEPATTERN").trim_matches('"'),
                nullable: line.flag("NULLABLE"),
                length: column.length.filter(|_| line.flag("MAX_LENGTH")),
                ..*column
            },
            (None, Some(other)) => *other,
            (None, None) if node.flag("CHECK_ANOTHER") => continue,
            (None, None) => *column,
        };
        let (value, is_text) = (lowering.field(column.name), column.data_type() == Some(TEXT));
        let or_null = |test| if rule.nullable { Expr::any([is_null(value.clone()), test]) } else { test };
        if !rule.nullable {
            let is_emptied = is_text && (node.flag("ALL_EMPTY_ARE_NULL") || emptied.contains(column.name));
            let filled = Expr::binary(Operator::NotEqual, value.clone(), Expr::text(""));
            conditions.push(if is_emptied { filled } else { not(is_null(value.clone())) });
        }
        if is_text && data_type(rule.java_type).is_some_and(|it| it != TEXT) {
            let arguments = vec![value.clone(), Expr::text(rule.java_type), Expr::text(rule.pattern)];
            let is_empty = rule.nullable.then(|| Expr::binary(Operator::Equal, value.clone(), Expr::text("")));
            conditions.push(or_null(Expr::any(is_empty.into_iter().chain([talend("can_be_read_as", arguments)]))));
        }
        let Some(length) = rule.length.map(Expr::number) else { continue };
        if is_text && node.flag("SUB_STRING") {
            cuts.push((column.name, Expr::function("left", vec![value.clone(), length])));
        } else {
            conditions.extend(fits_length(value.clone(), column, length, rule.precision).map(or_null));
        }
    }
    keep(lowering, Expr::all(conditions));
    cuts.into_iter().for_each(|(name, value)| lowering.replace(name, value, Some(TEXT)));
    Ok(())
}

/// Whether a value is short enough. Only texts, integers and decimals are measured.
fn fits_length(value: Expr, column: &Declared<'_>, length: Expr, precision: Option<u32>) -> Option<Expr> {
    let text = match column.java_type {
        "BigDecimal" => return Some(talend("fits_digits", vec![value, length, Expr::number(precision.unwrap_or(0))])),
        "Integer" => cast(value, TEXT),
        _ if column.data_type() == Some(TEXT) => value,
        _ => return None,
    };
    Some(Expr::binary(Operator::LessOrEqual, Expr::function("length", vec![text]), length))
}
