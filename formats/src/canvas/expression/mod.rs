//! The parser of the tools' small languages, and short ways to write the expressions that they mean.

pub(crate) mod java;
pub(crate) mod logic;
pub(crate) mod syntax;

use braid_schema::{Branch, DataType, Expr, Literal, Operator};

pub(crate) const TEXT: DataType = DataType::Text { length: None };

pub(crate) fn is_numeric(data_type: &DataType) -> bool {
    use DataType::{BigInt, Decimal, Double, Integer, Real, SmallInt};
    matches!(data_type, SmallInt | Integer | BigInt | Decimal { .. } | Real | Double)
}

pub(crate) fn number(digits: &str) -> Option<Literal> {
    Literal::is_number(digits)
        .then(|| Literal::Number(digits.parse::<i64>().map_or_else(|_| digits.to_owned(), |whole| whole.to_string())))
}

pub(crate) fn not(condition: Expr) -> Expr {
    Expr::unary(Operator::Not, condition)
}

pub(crate) fn is_null(value: Expr) -> Expr {
    Expr::unary(Operator::IsNull, value)
}

pub(crate) fn choose(when: Expr, then: Expr, otherwise: Expr) -> Expr {
    cases(vec![Branch { when, then }], otherwise)
}

pub(crate) fn cases(mut branches: Vec<Branch>, otherwise: Expr) -> Expr {
    match otherwise {
        otherwise if branches.is_empty() => otherwise,
        Expr::Case { branches: more, otherwise } => {
            branches.extend(more);
            Expr::Case { branches, otherwise }
        }
        otherwise => Expr::Case { branches, otherwise: Box::new(otherwise) },
    }
}

pub(crate) fn cast(value: Expr, to: DataType) -> Expr {
    Expr::Cast { value: Box::new(value), to, safe: false }
}

pub(crate) fn extract(part: &str, date: Expr) -> Expr {
    Expr::function("extract", vec![Expr::text(part), date])
}

pub(crate) fn now() -> Expr {
    Expr::function("current_timestamp", Vec::new())
}

/// A text without some pieces.
pub(crate) fn without(value: Expr, pieces: &[&str]) -> Expr {
    pieces.iter().fold(value, |value, piece| Expr::function("replace", vec![value, Expr::text(*piece), Expr::text("")]))
}

/// Two or more parts joined into one text, which is NULL if any part is.
pub(crate) fn concat(parts: impl IntoIterator<Item = Expr>) -> Expr {
    let parts = parts.into_iter().flat_map(|part| match part {
        Expr::Apply { operator: Operator::Concat, arguments } => arguments,
        other => vec![other],
    });
    Expr::Apply { operator: Operator::Concat, arguments: parts.collect() }
}

/// Whether the value is among the items, of which there may be none.
pub(crate) fn is_in(value: Expr, mut items: Vec<Expr>) -> Expr {
    match items.len() {
        0 => Expr::FALSE,
        1 => Expr::binary(Operator::Equal, value, items.remove(0)),
        _ => Expr::Apply { operator: Operator::In, arguments: [vec![value], items].concat() },
    }
}

/// The value of a text in which `${name}` stands for a variable.
pub(crate) fn template(text: &str, variable: impl Fn(&str) -> Expr) -> Expr {
    let (mut parts, mut rest) = (Vec::new(), text);
    while let Some((before, (name, after))) = rest.split_once("${").and_then(|(a, b)| Some((a, b.split_once('}')?))) {
        parts.extend((!before.is_empty()).then(|| Expr::text(before)));
        parts.push(variable(name));
        rest = after;
    }
    parts.extend((!rest.is_empty() || parts.is_empty()).then(|| Expr::text(rest)));
    if parts.len() == 1 { parts.remove(0) } else { concat(parts) }
}

/// Whether code holds this name as a whole word.
pub(crate) fn mentions(code: &str, name: &str) -> bool {
    let is_word = |it: char| it.is_alphanumeric() || it == '_';
    code.match_indices(name)
        .any(|(at, _)| !code[..at].ends_with(is_word) && !code[at + name.len()..].starts_with(is_word))
}
