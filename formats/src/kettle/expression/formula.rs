//! The meaning of a spreadsheet formula, as in the "Formula" step.
//!
//! A function that has no twin in SQL is kept as `formula.<name>`.

use std::sync::LazyLock;

use braid_schema::{Expr, Operator};
use regex::Regex;

use super::{choose, extract, is_null, not};
use crate::canvas::expression::logic::comparison;
use crate::canvas::expression::number;
use crate::canvas::expression::syntax::{Grammar, Syntax, name_or_number};
use crate::kettle::lowering::Lowering;

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#""(?:[^"]|"")*"|\[[^\]]*\]|(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|[\w.]+|<>|[<>]=|\S"#)
        .expect("it is valid")
});

pub(super) static GRAMMAR: Grammar = Grammar {
    binary: &[&["=", "<>", "<", "<=", ">", ">="], &["&"], &["+", "-"], &["*", "/"], &["^"]],
    prefix: &["-", "+", "!"],
    postfix: &["%"],
    separators: &[",", ";"],
    ..Grammar::new(&TOKEN, leaf)
};

fn leaf(token: &str) -> Option<Syntax<'_>> {
    let inner = || token.get(1..token.len() - 1);
    match token.chars().next()? {
        '[' => inner().map(Syntax::Field),
        '"' => Some(Syntax::Text(inner()?.replace("\"\"", "\""))),
        _ => name_or_number(token),
    }
}

pub(super) fn lower(lowering: &mut Lowering<'_>, syntax: &Syntax<'_>) -> Option<Expr> {
    let mut all = |parts: &[Syntax<'_>]| parts.iter().map(|part| lower(lowering, part)).collect::<Option<Vec<_>>>();
    match syntax {
        Syntax::Number(digits) => number(digits).map(Expr::Literal),
        Syntax::Operation("%", operands) => operation("/", [all(operands)?, vec![Expr::number(100)]].concat()),
        Syntax::Operation(operator, operands) => operation(operator, all(operands)?),
        Syntax::Call(name, arguments) => Some(function(&name.to_lowercase(), all(arguments)?)),
        Syntax::Text(text) => Some(lowering.tool.scope.template(text)),
        Syntax::Field(name) => Some(lowering.value(name)),
        Syntax::Name(name) => {
            ["true", "false"].into_iter().find(|it| name.eq_ignore_ascii_case(it)).map(|it| function(it, Vec::new()))
        }
        Syntax::Member(..) | Syntax::New(..) | Syntax::Cast(..) => None,
    }
}

fn operation(operator: &str, mut arguments: Vec<Expr>) -> Option<Expr> {
    let operator = match (operator, arguments.len()) {
        ("+", 1) => return arguments.pop(),
        ("-", 1) => Operator::Negate,
        ("&", _) => return Some(function("concatenate", arguments)),
        ("^", _) => return Some(Expr::function("power", arguments)),
        ("+", _) => Operator::Add,
        ("-", _) => Operator::Subtract,
        ("*", _) => Operator::Multiply,
        ("/", _) => Operator::Divide,
        ("=", _) => Operator::Equal,
        ("<>", _) => Operator::NotEqual,
        (symbol, _) => comparison(symbol)?,
    };
    Some(Expr::Apply { operator, arguments })
}

fn function(name: &str, mut arguments: Vec<Expr>) -> Expr {
    let function = match (name, arguments.len()) {
        ("true", 0) => return Expr::TRUE,
        ("false", 0) => return Expr::FALSE,
        ("and", 1..) => return Expr::all(arguments),
        ("or", 1..) => return Expr::any(arguments),
        ("not", 1) => return not(arguments.remove(0)),
        ("isblank", 1) => return is_null(arguments.remove(0)),
        ("if", 2 | 3) => {
            let (when, then) = (arguments.remove(0), arguments.remove(0));
            return choose(when, then, arguments.pop().unwrap_or(Expr::FALSE));
        }
        ("year" | "month" | "day" | "hour" | "minute" | "second", 1) => return extract(name, arguments.remove(0)),
        ("concatenate", _) => {
            let parts = arguments.into_iter().flat_map(|part| match part {
                Expr::Function { name, arguments, .. } if name == "concat" => arguments,
                other => vec![other],
            });
            arguments = parts.collect();
            "concat"
        }
        ("abs" | "exp" | "ln" | "log10" | "lower" | "sign" | "sqrt" | "upper", 1)
        | ("left" | "right" | "power" | "round", 2) => name,
        ("int", 1) => "floor",
        ("len", 1) => "length",
        ("mid", 3) => "substring",
        ("substitute", 3) => "replace",
        ("proper", 1) => "initcap",
        ("max", 2..) => "greatest",
        ("min", 2..) => "least",
        ("today", 0) => "current_date",
        ("now", 0) => "current_timestamp",
        _ => &format!("formula.{name}"),
    };
    Expr::function(function, arguments)
}
