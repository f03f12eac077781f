//! Splits a condition into parts that can move on their own.
//!
//! Before: `filter((a AND b) OR (a AND c))`
//! After:  `filter(a) -> filter(b OR c)`
//!
//! Both splitting and factoring hold in three-valued logic. A part that can fail stays where it is, behind the others,
//! which may guard it. So does one that reads an outer row.

use braid_schema::{Expr, Flow, Literal, Operator};
use rustc_hash::FxHashSet;

/// The parts that may move, and those that may not.
pub(super) fn split(flow: &Flow, condition: &Expr) -> (Vec<Expr>, Vec<Expr>) {
    let normal = condition.normalize(&|column| flow.column(column).name.to_lowercase());
    normal.conjuncts().into_iter().flat_map(factor).partition(is_movable)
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

/// Takes out of a disjunction what all its alternatives require.
fn factor(condition: &Expr) -> Vec<Expr> {
    let Expr::Apply { operator: Operator::Or, arguments } = condition else { return vec![condition.clone()] };
    let alternatives: Vec<Vec<&Expr>> = arguments.iter().map(Expr::conjuncts).collect();
    let Some((first, others)) = alternatives.split_first() else { return vec![condition.clone()] };
    let mut common: FxHashSet<&Expr> = first.iter().copied().collect();
    for other in others {
        common = other.iter().copied().filter(|part| common.contains(part)).collect();
    }
    let mut parts: Vec<Expr> = first.iter().copied().filter(|part| common.contains(part)).cloned().collect();
    let rests: Vec<Expr> = alternatives
        .iter()
        .map(|parts| Expr::all(parts.iter().copied().filter(|part| !common.contains(part)).cloned()))
        .collect();
    if !rests.contains(&Expr::TRUE) {
        parts.push(Expr::any(rests));
    }
    parts
}
