//! What the rules for sorted and unsorted variants share: a step's keys, and the order that its rows are known to have.

use braid_schema::{ColumnId, Expr, JoinKind, Operation, Operator, SortKey};

use super::demand::ignores_arrival;
use super::parts::Parts;
use super::tree::{Node, Role, Tree};

/// The other variant of an operation, if it is not this one yet.
pub(super) fn with_sorted(operation: &Operation, wanted: bool) -> Option<Operation> {
    let mut operation = operation.clone();
    let (Operation::Join { sorted, .. } | Operation::Aggregate { sorted, .. } | Operation::Distinct { sorted, .. }) =
        &mut operation
    else {
        return None;
    };
    (std::mem::replace(sorted, wanted) != wanted).then_some(operation)
}

/// For each input, the columns by which a step brings rows together, if the order within a group means nothing to it.
pub(super) fn keys_by_input(node: &Node) -> Option<Vec<Vec<ColumnId>>> {
    let keys = match node.operation() {
        Operation::Aggregate { keys, grouping_sets, .. }
            if grouping_sets.is_empty() && ignores_arrival(node.operation()) =>
        {
            vec![keys.clone()]
        }
        Operation::Distinct { keys, .. } if keys.is_empty() || node.columns.iter().all(|it| keys.contains(it)) => {
            vec![node.columns.clone()]
        }
        Operation::Join {
            kind: JoinKind::Inner | JoinKind::Left | JoinKind::Right | JoinKind::Full,
            condition,
            ..
        } => {
            let pair = |conjunct: &Expr| {
                let Expr::Apply { operator: Operator::Equal | Operator::NotDistinct, arguments } = conjunct else {
                    return None;
                };
                let on = |port: usize| {
                    arguments.iter().filter_map(Expr::as_column).find(|it| node.inputs[port].columns.contains(it))
                };
                on(0).zip(on(1))
            };
            let (left, right) = condition.conjuncts().into_iter().map(pair).collect::<Option<(Vec<_>, Vec<_>)>>()?;
            vec![left, right]
        }
        _ => return None,
    };
    (!keys[0].is_empty()).then_some(keys)
}

/// Whether all inputs are sorted by their keys, in one sequence and the same directions.
pub(super) fn are_sorted(parts: &Parts, inputs: &[Tree], keys: &[Vec<ColumnId>]) -> bool {
    let sequence = |(input, keys): (&Tree, &Vec<ColumnId>)| {
        let place = |key: &SortKey| {
            Some((keys.iter().position(|it| key.value == Expr::Column(*it))?, key.descending, key.nulls_first))
        };
        let start: Vec<_> = order_of(parts, input).iter().map_while(place).collect();
        (0..keys.len()).all(|key| start.iter().any(|it| it.0 == key)).then_some(start)
    };
    let sequences: Vec<_> = inputs.iter().zip(keys).map(sequence).collect();
    // A single input may be sorted in any sequence, but a merge compares its keys in theirs.
    let is_in_sequence = |it: &Vec<(usize, bool, bool)>| inputs.len() == 1 || it.is_sorted_by_key(|key| key.0);
    sequences.iter().all(|it| it.as_ref().is_some_and(is_in_sequence) && *it == sequences[0])
}

pub(super) fn is_sorted_by(parts: &Parts, node: &Node, keys: &[SortKey]) -> bool {
    order_of(parts, node).starts_with(keys)
}

/// Whether a sort only merges inputs that are sorted by its keys already.
pub(crate) fn is_sorted_merge(parts: &Parts, sort: &Node) -> bool {
    let (Operation::Sort { keys }, [union]) = (sort.operation(), &sort.inputs[..]) else { return false };
    let Operation::Union { columns, .. } = union.operation() else { return false };
    union.inputs.iter().enumerate().all(|(port, input)| {
        let on_input = |key: &SortKey| {
            let from = columns.iter().find(|made| key.value == Expr::Column(made.column))?.from[port]?;
            Some(SortKey { value: Expr::Column(from), ..key.clone() })
        };
        keys.iter().map(on_input).collect::<Option<Vec<_>>>().is_some_and(|keys| is_sorted_by(parts, input, &keys))
    })
}

fn order_of(parts: &Parts, node: &Node) -> Vec<SortKey> {
    match node.operation() {
        _ if matches!(node.piece.role, Role::Input(_)) => Vec::new(),
        // A setting may name a collation.
        Operation::Sort { keys } if parts.flow.step(node.piece.origin).settings.is_empty() => keys.clone(),
        Operation::Derive { assignments, .. } => {
            let renamed = |key: SortKey| {
                let copy = assignments.iter().find(|it| it.value == key.value).map(|it| Expr::Column(it.column));
                let is_kept = key.value.columns().all(|column| node.columns.contains(&column));
                SortKey { value: copy.filter(|_| !is_kept).unwrap_or(key.value), ..key }
            };
            order_of(parts, &node.inputs[0]).into_iter().map(renamed).collect()
        }
        Operation::Filter { .. }
        | Operation::Project { .. }
        | Operation::Pass { .. }
        | Operation::Lookup { .. }
        | Operation::Aggregate { sorted: true, .. }
        | Operation::Distinct { sorted: true, .. }
        | Operation::Join { kind: JoinKind::Inner | JoinKind::Left, sorted: true, .. } => {
            order_of(parts, &node.inputs[0])
        }
        _ => Vec::new(),
    }
}
