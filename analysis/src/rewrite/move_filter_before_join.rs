//! Moves a filter to the input of a join whose columns it reads, or into an inner join's condition if it reads both.
//!
//! Before: `join(orders, customer) -> filter(total > 0)`
//! After:  `join(orders -> filter(total > 0), customer)`
//!
//! Not applied on a side that an outer join fills with NULLs: the rows dropped there would come back as such rows.
//! A part of the join's own condition moves the other way round, never to a side whose unmatched rows are kept.

use braid_schema::{Expr, JoinKind, Operation};

use super::standardize::{Move, Site};

pub(super) fn apply(site: &Site<'_>, condition: &Expr) -> Option<Move> {
    let Operation::Join { kind, .. } = site.operation else { return None };
    match kind {
        JoinKind::Inner => site.before(0, condition).or_else(|| site.before(1, condition)).or(Some(Move::Merge)),
        JoinKind::Left | JoinKind::Semi | JoinKind::Anti => site.before(0, condition),
        JoinKind::Right => site.before(1, condition),
        JoinKind::Full => None,
    }
}

pub(super) fn port_for_own_condition(site: &Site<'_>, condition: &Expr) -> Option<usize> {
    let Operation::Join { kind, .. } = site.operation else { return None };
    let ports: &[usize] = match kind {
        JoinKind::Inner | JoinKind::Semi => &[0, 1],
        JoinKind::Left | JoinKind::Anti => &[1],
        JoinKind::Right => &[0],
        JoinKind::Full => &[],
    };
    ports.iter().copied().find(|port| site.provides(*port, condition))
}
