//! Which expressions may be worked out for other rows than those they were written for.
//!
//! Some errors show in the form of an expression. Others need types: integers that overflow, and texts that an engine
//! converts.

use braid_schema::{Column, DataType, Expr, Flow, Literal, Operation, Operator};

/// Of the functions that never fail on values of the right type, those that give a text,
const TO_TEXT: &[&str] = &[
    "concat",
    "concat_ws",
    "initcap",
    "left",
    "lower",
    "lpad",
    "ltrim",
    "md5",
    "replace",
    "reverse",
    "right",
    "rpad",
    "rtrim",
    "trim",
    "upper",
];
/// those that take a number or a date and give one,
const CALCULATING: &[&str] = &["abs", "ceil", "date_trunc", "extract", "floor", "round", "sign"];
/// and those that give one of their arguments.
const CHOOSING: &[&str] = &["coalesce", "greatest", "least", "nullif"];

/// Whether it may be worked out even for rows that a filter has kept from it.
pub(crate) fn is_safe(columns: &[Column], expr: &Expr) -> bool {
    is_movable(expr) && !may_be_guarded(columns, expr)
}

/// Whether a condition may be tested on other rows than those it was written for.
pub(crate) fn is_movable(condition: &Expr) -> bool {
    condition.is_deterministic() && !fails_on_some_row(condition) && condition.outer_columns().next().is_none()
}

/// Like [`Expr::can_fail`], but a literal interval such as `interval(3, 'month')` is safe.
pub(crate) fn fails_on_some_row(expr: &Expr) -> bool {
    if !expr.can_fail() {
        return false;
    }
    let mut rest = expr.clone();
    rest.transform(&mut |part| {
        if matches!(part, Expr::Function { name, arguments, .. }
            if name == "interval" && arguments.iter().all(|argument| matches!(argument, Expr::Literal(_))))
        {
            *part = Expr::Literal(Literal::Null);
        }
    });
    rest.can_fail()
}

/// Whether a filter may be keeping it from an error: it has arithmetic that may be on integers, calculates with a text, or
/// compares or mixes a text with a value of another type.
pub(crate) fn may_be_guarded(columns: &[Column], expr: &Expr) -> bool {
    use Operator::*;
    let is_wide = |expr: &Expr| match expr {
        Expr::Literal(Literal::Number(digits)) => digits.contains(['.', 'e', 'E']),
        _ => matches!(type_of(columns, expr), Some(DataType::Decimal { .. } | DataType::Real | DataType::Double)),
    };
    let has_text = |values: &[&Expr]| values.iter().any(|it| is_text(columns, it) == Some(true));
    let mixes = |values: &[&Expr]| has_text(values) && values.iter().any(|it| is_text(columns, it) == Some(false));
    expr.descendants().any(|part| match part {
        Expr::Apply { operator: Add | AddOrConcat | Subtract | Multiply | Negate, .. } => {
            part.columns().next().is_some() && (has_text(&part.children()) || !part.descendants().any(is_wide))
        }
        Expr::Apply { operator: Divide | DivideByType | Modulo, .. } => has_text(&part.children()),
        Expr::Apply {
            operator: Equal | NotEqual | NotDistinct | Less | LessOrEqual | Greater | GreaterOrEqual | In,
            ..
        } => mixes(&part.children()),
        Expr::Function { name, .. } if CALCULATING.contains(&name.as_str()) => has_text(&part.children()),
        _ => mixes(&choices(part)),
    })
}

/// A flow's columns, in which those that are derived as texts and have no type are texts.
pub(super) fn with_derived_texts(flow: &Flow) -> Vec<Column> {
    let mut columns = flow.columns.clone();
    for &step in flow.topology().order() {
        let Operation::Derive { assignments, .. } = &flow.step(step).operation else { continue };
        for assignment in assignments {
            if is_text(&columns, &assignment.value) == Some(true) {
                columns[assignment.column.index()].data_type.get_or_insert(DataType::Text { length: None });
            }
        }
    }
    columns
}

fn type_of<'a>(columns: &'a [Column], expr: &'a Expr) -> Option<&'a DataType> {
    match expr {
        Expr::Column(column) => columns[column.index()].data_type.as_ref(),
        Expr::Cast { to, .. } => Some(to),
        _ => None,
    }
}

/// `None` if its type is not known. A quoted literal takes the type of what it meets.
fn is_text(columns: &[Column], expr: &Expr) -> Option<bool> {
    match expr {
        Expr::Literal(Literal::Text(_) | Literal::Null) | Expr::Apply { operator: Operator::AddOrConcat, .. } => None,
        Expr::Literal(_) => Some(false),
        Expr::Apply { operator, .. } => Some(*operator == Operator::Concat),
        Expr::Function { name, .. } if TO_TEXT.contains(&name.as_str()) => Some(true),
        Expr::Function { name, .. }
            if CALCULATING.contains(&name.as_str()) || matches!(name.as_str(), "length" | "position") =>
        {
            Some(false)
        }
        Expr::Function { .. } | Expr::Case { .. } => {
            choices(expr).into_iter().filter_map(|it| is_text(columns, it)).max()
        }
        _ => type_of(columns, expr).map(|it| matches!(it, DataType::Text { .. })),
    }
}

/// The values of which it gives one.
fn choices(expr: &Expr) -> Vec<&Expr> {
    match expr {
        Expr::Function { name, .. } if CHOOSING.contains(&name.as_str()) => expr.children(),
        Expr::Case { branches, otherwise } => branches.iter().map(|it| &it.then).chain([&**otherwise]).collect(),
        _ => Vec::new(),
    }
}
