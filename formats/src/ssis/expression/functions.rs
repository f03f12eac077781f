//! The language's functions, under SQL's names where they mean the same.

use braid_schema::{DataType, Expr, Literal};

use super::{Typed, ssis};
use crate::canvas::expression::{TEXT, extract, is_null, is_numeric, now};

/// A number of some kind, so that no cast of it is taken to do nothing.
pub(super) const NUMBER: DataType = DataType::Decimal { precision: None, scale: None };

/// Each part of a date, and its other spellings.
const DATE_PARTS: &[&[&str]] = &[
    &["year", "yy", "yyyy"],
    &["quarter", "qq", "q"],
    &["month", "mm", "m"],
    &["dayofyear", "dy", "y"],
    &["day", "dd", "d"],
    &["week", "wk", "ww"],
    &["weekday", "dw", "w"],
    &["hour", "hh"],
    &["minute", "mi", "n"],
    &["second", "ss", "s"],
    &["millisecond", "ms"],
];

/// `name` is in lower case.
pub(super) fn call(name: &str, arguments: Vec<Typed>) -> Option<Typed> {
    let (mut values, types): (Vec<_>, Vec<_>) = arguments.into_iter().unzip();
    let (value, data_type) = match (name, values.len()) {
        ("isnull", 1) => (is_null(values.pop()?), DataType::Boolean),
        ("replacenull", 2) => return Some((Expr::function("coalesce", values), common(&types))),
        ("upper" | "lower" | "trim" | "ltrim" | "rtrim" | "reverse", 1) | ("left" | "right", 2) | ("substring", 3) => {
            // None of these makes a text longer, and the last argument of some is the most that they keep.
            let kept =
                if let [_, .., Expr::Literal(Literal::Number(kept))] = &values[..] { kept.parse().ok() } else { None };
            let own = if let Some(DataType::Text { length }) = types[0] { length } else { None };
            (Expr::function(name, values), DataType::Text { length: own.into_iter().chain(kept).min() })
        }
        ("replace", 3) | ("replicate", 2) => (Expr::function(name, values), TEXT),
        ("token", 3) | ("hex", 1) => (ssis(name, values), TEXT),
        ("len", 1) => (Expr::function("length", values), DataType::Integer),
        ("findstring", 3) if values[2] == Expr::number(1) => {
            (Expr::function("position", values.into_iter().rev().skip(1).collect()), DataType::Integer)
        }
        ("findstring", 3) | ("tokencount", 2) | ("codepoint", 1) => (ssis(name, values), DataType::Integer),
        ("abs" | "floor" | "sign" | "sqrt" | "exp" | "ln", 1) | ("round" | "power", 2) => {
            (Expr::function(name, values), NUMBER)
        }
        ("ceiling", 1) => (Expr::function("ceil", values), NUMBER),
        ("log", 1) => (Expr::function("log10", values), NUMBER),
        ("square", 1) => (Expr::function("power", vec![values.pop()?, Expr::number(2)]), NUMBER),
        ("getdate", 0) => (now(), DataType::Timestamp),
        ("getutcdate", 0) => (Expr::function(name, values), DataType::Timestamp),
        ("year" | "month" | "day", 1) => (extract(name, values.pop()?), DataType::Integer),
        ("datepart", 2) | ("dateadd" | "datediff", 3) => {
            let part = date_part(&values[0])?;
            values[0] = Expr::text(part);
            let is_standard =
                name == "datepart" && matches!(part, "year" | "quarter" | "month" | "day" | "hour" | "minute");
            let data_type = if name == "dateadd" { DataType::Timestamp } else { DataType::Integer };
            (Expr::function(if is_standard { "extract" } else { name }, values), data_type)
        }
        _ => return None,
    };
    Some((value, Some(data_type)))
}

/// The type of a value that is one of several.
pub(super) fn common(types: &[Option<DataType>]) -> Option<DataType> {
    match types {
        [Some(DataType::Text { length: a }), Some(DataType::Text { length: b })] => {
            Some(DataType::Text { length: a.zip(*b).map(|(a, b)| a.max(b)) })
        }
        [a, b] if a == b => a.clone(),
        _ if types.iter().flatten().any(is_numeric) => Some(NUMBER),
        _ => types.iter().flatten().any(|it| matches!(it, DataType::Text { .. })).then_some(TEXT),
    }
}

fn date_part(written: &Expr) -> Option<&'static str> {
    let written = written.as_text()?;
    DATE_PARTS.iter().find(|spellings| spellings.iter().any(|it| it.eq_ignore_ascii_case(written))).map(|it| it[0])
}
