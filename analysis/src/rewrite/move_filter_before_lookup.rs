//! Moves a filter ahead of a lookup, so fewer rows are looked up.
//!
//! Before: `orders -> lookup(customer) -> filter(total > 0)`
//! After:  `orders -> filter(total > 0) -> lookup(customer)`
//!
//! Not applied when the filter reads a looked-up column: filtering the second input would change which row matches.

use braid_schema::{Expr, Operation};

use super::standardize::{Move, Site};

pub(super) fn apply(site: &Site<'_>, condition: &Expr) -> Option<Move> {
    let Operation::Lookup { .. } = site.operation else { return None };
    site.before(0, condition)
}
