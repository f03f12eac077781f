//! Copies a filter to every input of a union.
//!
//! Before: `union(orders, returns) -> filter(total > 0)`
//! After:  `union(orders -> filter(total > 0), returns -> filter(total > 0))`
//!
//! Not applied unless each column that it reads is known to have one type on all inputs. Otherwise the union converts
//! values, and `'10' < '9'` is not `10 < 9`.

use braid_schema::{Expr, Operation, SetOperator};

use super::renamed;
use super::standardize::{Move, Site};

pub(super) fn apply(site: &Site<'_>, condition: &Expr) -> Option<Move> {
    let Operation::Union { operator: SetOperator::UnionAll, columns } = site.operation else { return None };
    let on_port = |port: usize| {
        renamed(condition, |column| {
            let from = &columns.iter().find(|made| made.column == column)?.from;
            let data_type = |port: usize| site.flow.column(from[port]?).data_type.as_ref();
            from[port].filter(|_| data_type(port).is_some() && data_type(port) == data_type(0))
        })
    };
    (0..site.inputs.len()).map(|port| Some((port, on_port(port)?))).collect::<Option<_>>().map(Move::Before)
}
