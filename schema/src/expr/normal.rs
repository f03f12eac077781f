//! The normal form, in which two wordings of one expression are equal.

use super::{Expr, Literal, Operator};
use crate::ColumnId;

type Namer<'a> = &'a dyn Fn(ColumnId) -> String;

impl Expr {
    /// An expression with the same value for every row: comparisons point one way, `NOT` is pushed inwards, integer
    /// constants are folded, `AND`, `OR` and `||` are flat, and commutative operands are sorted by their spelling
    /// under `name`. Sums are not re-associated, which would change floating-point results.
    ///
    /// As in SQL, the order of a conjunction guards nothing.
    pub fn normalize(&self, name: Namer<'_>) -> Expr {
        let mut normal = self.clone();
        normal.transform(&mut |expr| {
            if let Expr::Apply { operator, arguments } = expr {
                *expr = apply(*operator, std::mem::take(arguments), name);
            }
        });
        normal
    }
}

/// The normal form of an operator on arguments that are normal already.
fn apply(operator: Operator, mut arguments: Vec<Expr>, name: Namer<'_>) -> Expr {
    if !operator.accepts(arguments.len()) {
        return Expr::Apply { operator, arguments };
    }
    if let Some(constant) = fold(operator, &arguments) {
        return constant;
    }
    match operator {
        Operator::Greater | Operator::GreaterOrEqual => {
            arguments.reverse();
            let turned = if operator == Operator::Greater { Operator::Less } else { Operator::LessOrEqual };
            return Expr::Apply { operator: turned, arguments };
        }
        Operator::Not => return negate(arguments.remove(0), name),
        Operator::And | Operator::Or => return connect(operator, arguments, name),
        Operator::Concat => arguments = flatten(operator, arguments),
        Operator::In => {
            let list = distinct(arguments.split_off(1), name);
            arguments.extend(list);
            if arguments.len() == 2 {
                return apply(Operator::Equal, arguments, name);
            }
        }
        _ if operator.is_commutative() => sort(&mut arguments, name),
        _ => {}
    }
    Expr::Apply { operator, arguments }
}

fn negate(expr: Expr, name: Namer<'_>) -> Expr {
    let Expr::Apply { operator, mut arguments } = expr else {
        return match expr {
            Expr::Literal(Literal::Boolean(value)) => Expr::Literal(Literal::Boolean(!value)),
            other => Expr::unary(Operator::Not, other),
        };
    };
    let opposite = match operator {
        Operator::Not if arguments.len() == 1 => return arguments.remove(0),
        Operator::And | Operator::Or => {
            arguments = arguments.into_iter().map(|argument| negate(argument, name)).collect();
            if operator == Operator::And { Operator::Or } else { Operator::And }
        }
        Operator::Equal => Operator::NotEqual,
        Operator::NotEqual => Operator::Equal,
        Operator::Less => Operator::GreaterOrEqual,
        Operator::LessOrEqual => Operator::Greater,
        _ => return Expr::unary(Operator::Not, Expr::Apply { operator, arguments }),
    };
    apply(opposite, arguments, name)
}

fn connect(operator: Operator, arguments: Vec<Expr>, name: Namer<'_>) -> Expr {
    let (neutral, decisive) =
        if operator == Operator::And { (Expr::TRUE, Expr::FALSE) } else { (Expr::FALSE, Expr::TRUE) };
    let mut parts = flatten(operator, arguments);
    if parts.contains(&decisive) {
        return decisive;
    }
    parts.retain(|part| *part != neutral);
    Expr::chain(operator, distinct(parts, name), neutral)
}

fn flatten(outer: Operator, arguments: Vec<Expr>) -> Vec<Expr> {
    let parts = arguments.into_iter().flat_map(|argument| match argument {
        Expr::Apply { operator, arguments } if operator == outer => arguments,
        other => vec![other],
    });
    parts.collect()
}

/// Constants go last, as people write them.
fn sort(arguments: &mut [Expr], name: Namer<'_>) {
    // Two columns can have one spelling, and equal operands must still end up side by side.
    arguments.sort_unstable();
    arguments.sort_by_cached_key(|argument| (matches!(argument, Expr::Literal(_)), argument.spell(name)));
}

fn distinct(mut arguments: Vec<Expr>, name: Namer<'_>) -> Vec<Expr> {
    sort(&mut arguments, name);
    arguments.dedup_by(|a, b| a == b && a.is_deterministic());
    arguments
}

fn fold(operator: Operator, arguments: &[Expr]) -> Option<Expr> {
    let integer = |expr: &Expr| match expr {
        Expr::Literal(Literal::Number(digits)) => digits.parse::<i64>().ok(),
        _ => None,
    };
    let truth = |value| Some(Expr::Literal(Literal::Boolean(value)));
    match (operator, arguments) {
        (Operator::IsNull, [Expr::Literal(literal)]) => truth(*literal == Literal::Null),
        (Operator::Negate, [Expr::Literal(Literal::Number(digits))]) => Some(match integer(&arguments[0]) {
            Some(value) => Expr::number(value.checked_neg()?),
            None => digits.strip_prefix('-').map_or_else(|| Expr::number(format!("-{digits}")), Expr::number),
        }),
        (_, [left, right]) => {
            let (a, b) = (integer(left)?, integer(right)?);
            match operator {
                Operator::Add => a.checked_add(b).map(Expr::number),
                Operator::Subtract => a.checked_sub(b).map(Expr::number),
                Operator::Multiply => a.checked_mul(b).map(Expr::number),
                Operator::Equal | Operator::NotDistinct => truth(a == b),
                Operator::NotEqual => truth(a != b),
                Operator::Less => truth(a < b),
                Operator::LessOrEqual => truth(a <= b),
                Operator::Greater => truth(a > b),
                Operator::GreaterOrEqual => truth(a >= b),
                _ => None,
            }
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests;
