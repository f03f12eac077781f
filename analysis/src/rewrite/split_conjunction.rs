//! Splits a condition into parts that can move on their own.
//!
//! Before: `filter((a AND b) OR (a AND c))`
//! After:  `filter(a) -> filter(b OR c)`
//!
//! Both splitting and factoring hold in three-valued logic. A part that can fail stays where it is, behind the others,
//! which may guard it. So does one that reads an outer row.

use braid_schema::{Expr, Flow, Operator};
use rustc_hash::FxHashSet;

use super::is_movable;

/// The parts that may move, and those that may not.
pub(super) fn split(flow: &Flow, condition: &Expr) -> (Vec<Expr>, Vec<Expr>) {
    let normal = condition.normalize(&|column| flow.column(column).name.to_lowercase());
    normal.conjuncts().into_iter().flat_map(factor).partition(is_movable)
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
