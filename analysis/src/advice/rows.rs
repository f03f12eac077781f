//! Which steps work on one row at a time.

use std::collections::BTreeSet;

use braid_schema::{ColumnId, Flow, JoinKind, Operation, Routing, SetOperator, Topology};

/// For each step, the columns of a row further down for which it is worked out anew: the parameters of a query that
/// runs once for each row.
pub(super) fn row_parameters(flow: &Flow, topology: &Topology<'_>) -> Vec<BTreeSet<ColumnId>> {
    let mut parameters = vec![BTreeSet::new(); flow.steps.len()];
    let mut outputs = None;
    for &step in topology.order() {
        let operation = &flow.step(step).operation;
        let mut own: BTreeSet<_> =
            operation.expressions().into_iter().flat_map(|(_, expr)| expr.outer_columns()).collect();
        topology.incoming(step).iter().for_each(|edge| own.extend(&parameters[edge.from.index()]));
        if !own.is_empty() && matches!(operation, Operation::Join { .. } | Operation::Lookup { .. }) {
            let inputs = topology.input_columns(step, outputs.get_or_insert_with(|| topology.outputs()));
            inputs.first().copied().into_iter().flatten().for_each(|column| _ = own.remove(column));
        }
        parameters[step.index()] = own;
    }
    parameters
}

/// Whether what it makes of a row on this input depends on the other rows there.
pub(super) fn combines_rows(operation: &Operation, input: usize) -> bool {
    match operation {
        Operation::Aggregate { .. }
        | Operation::Distinct { .. }
        | Operation::Window { .. }
        | Operation::Limit { .. } => true,
        Operation::Union { operator, .. } => *operator != SetOperator::UnionAll,
        Operation::Router { routing, .. } => *routing == Routing::RoundRobin,
        Operation::Join { kind: JoinKind::Inner, .. } => false,
        Operation::Join { kind: JoinKind::Full, .. } => true,
        Operation::Join { kind: JoinKind::Right, .. } => input == 0,
        Operation::Join { .. } | Operation::Lookup { .. } => input > 0,
        _ => false,
    }
}
