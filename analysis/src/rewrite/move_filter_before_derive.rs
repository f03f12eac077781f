//! Moves a filter ahead of a step that computes or renames columns.
//!
//! Before: `orders -> derive(total = price * 2, key = id) -> filter(key > 0)`
//! After:  `orders -> filter(id > 0) -> derive(total = price * 2, key = id)`
//!
//! Not applied when the filter reads a computed column, or one that an expansion makes.

use braid_schema::{Expr, Operation};

use super::renamed;
use super::standardize::{Move, Site};

pub(super) fn apply(site: &Site<'_>, condition: &Expr) -> Option<Move> {
    match site.operation {
        Operation::Derive { assignments, .. } => {
            let before = renamed(condition, |column| {
                if site.inputs[0].contains(&column) {
                    return Some(column);
                }
                assignments.iter().find(|assignment| assignment.column == column)?.value.as_column()
            })?;
            Some(Move::Before(vec![(0, before)]))
        }
        Operation::Expand { .. } => site.before(0, condition),
        _ => None,
    }
}
