//! Values that the steps of several tools make in the same way.

use braid_schema::{ColumnId, DataType, Expr, Measure, Operation, WindowFunction};

use super::{Lowering, Tool};

/// The most parts of a value that is written into another, so that a chain of calculations cannot grow without end.
const MAX_INLINED_PARTS: usize = 48;

pub(crate) fn fits_inline(value: &Expr) -> bool {
    value.descendants().nth(MAX_INLINED_PARTS).is_none()
}

/// The column that has this value: the very one, or else a new one that the rows get when they are settled.
pub(crate) fn hold<T: Tool>(
    lowering: &mut Lowering<T>,
    name: &str,
    data_type: Option<DataType>,
    value: Expr,
) -> ColumnId {
    value.as_column().unwrap_or_else(|| {
        let column = lowering.new_column(name, data_type);
        lowering.assign(column, value);
        column
    })
}

/// Adds the window that works a measure out over the rows in their order of arrival.
pub(crate) fn in_order<T: Tool>(lowering: &mut Lowering<T>, measure: Measure, partition: Vec<Expr>) {
    let functions = vec![WindowFunction { measure, partition, frame: None, sorted: true }];
    lowering.then(Operation::Window { functions });
}

/// What an expansion takes to make a row of each item.
pub(crate) fn series(items: Vec<Expr>) -> Expr {
    Expr::pure_function("unnest", vec![Expr::pure_function("array", items)])
}
