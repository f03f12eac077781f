//! Moves a filter ahead of a step that hands on every row with its values: a sort, a projection or an idle step.
//!
//! Before: `orders -> sort(day) -> filter(total > 0)`
//! After:  `orders -> filter(total > 0) -> sort(day)`
//!
//! Not applied to a step that logs or waits, which sees the rows that the filter drops.

use braid_schema::{Expr, Operation, SideEffect};

use super::standardize::{Move, Site};

pub(super) fn apply(site: &Site<'_>, condition: &Expr) -> Option<Move> {
    match site.operation {
        Operation::Sort { .. } | Operation::Project { .. } | Operation::Pass { effect: SideEffect::None } => {
            site.before(0, condition)
        }
        _ => None,
    }
}
