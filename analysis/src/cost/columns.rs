//! Which columns a step has to make and to be given. An engine does no work for the others.

use std::borrow::Cow;
use std::collections::BTreeSet;

use braid_schema::{Column, ColumnId, DatasetKind, Operation};

pub(crate) type Columns = BTreeSet<ColumnId>;

/// The operation without the columns that it would make for nobody.
pub(crate) fn without_unneeded<'a>(operation: &'a Operation, needed: &Columns, all: &[Column]) -> Cow<'a, Operation> {
    if operation.writes().iter().all(|column| needed.contains(column)) {
        return Cow::Borrowed(operation);
    }
    let mut operation = operation.clone();
    match &mut operation {
        // A file's columns are told apart by their position, and a wildcard stands for those that are not listed.
        Operation::Source { dataset, columns }
            if dataset.kind == DatasetKind::Table && !columns.iter().any(|it| all[it.index()].is_wildcard()) =>
        {
            columns.retain(|column| needed.contains(column));
        }
        Operation::Derive { assignments, .. } => assignments.retain(|it| needed.contains(&it.column)),
        Operation::Aggregate { measures, .. } => measures.retain(|it| needed.contains(&it.column)),
        _ => {}
    }
    Cow::Owned(operation)
}

/// For each input, those of its `arriving` columns that the step reads or has to hand on. `outer` holds the columns
/// that correlated sub-queries read.
pub(crate) fn needed_inputs(
    operation: &Operation,
    needed: &Columns,
    outer: &Columns,
    arriving: &[&[ColumnId]],
    all: &[Column],
) -> Vec<Columns> {
    let reads = operation.reads();
    let needs_all = match operation {
        Operation::Distinct { keys, .. } => keys.is_empty(),
        Operation::Call(_) | Operation::Opaque(_) => true,
        _ => writes_wildcard(operation, all),
    };
    let is_correlating = matches!(operation, Operation::Join { .. } | Operation::Lookup { .. });
    let is_needed = |port: usize, column: &ColumnId| {
        needs_all
            || needed.contains(column)
            || reads.binary_search(column).is_ok()
            || (is_correlating && port == 0 && outer.contains(column))
    };
    let of_input =
        |(port, input): (usize, &&[ColumnId])| input.iter().copied().filter(|it| is_needed(port, it)).collect();
    arriving.iter().enumerate().map(of_input).collect()
}

/// Whether it is a target that writes columns whose names are unknown, and so may write any that it is given.
pub(crate) fn writes_wildcard(operation: &Operation, all: &[Column]) -> bool {
    matches!(operation, Operation::Target(_)) && operation.reads().iter().any(|it| all[it.index()].is_wildcard())
}

/// The columns that a flow's correlated sub-queries read from their outer rows.
pub(crate) fn outer_columns<'a>(operations: impl Iterator<Item = &'a Operation>) -> Columns {
    operations.flat_map(Operation::expressions).flat_map(|(_, expr)| expr.outer_columns()).collect()
}
