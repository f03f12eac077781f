//! Moves a filter that keeps or drops whole groups ahead of an aggregate, a distinct or a window.
//!
//! Before: `orders -> aggregate(sum(total) by status) -> filter(status = 'open')`
//! After:  `orders -> filter(status = 'open') -> aggregate(sum(total) by status)`
//!
//! Not applied to an aggregate without keys, which gives a row even for no input; to grouping sets, which put NULLs
//! into keys; or to groups of adjacent rows, two of which would become one when the rows between them go.

use braid_schema::{Expr, Operation};

use super::standardize::{Move, Site};

pub(super) fn apply(site: &Site<'_>, condition: &Expr) -> Option<Move> {
    let keeps_groups_whole = match site.operation {
        Operation::Aggregate { keys, grouping_sets, sorted: false, .. } => !keys.is_empty() && grouping_sets.is_empty(),
        Operation::Distinct { keys, sorted: false } => {
            keys.is_empty() || condition.columns().all(|column| keys.contains(&column))
        }
        Operation::Window { functions } => functions.iter().all(|function| {
            !function.sorted && condition.columns().all(|column| function.partition.contains(&Expr::Column(column)))
        }),
        _ => false,
    };
    keeps_groups_whole.then(|| site.before(0, condition)).flatten()
}
