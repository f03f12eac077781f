//! Sorts the inputs of a join, an aggregate or a distinct, unless they are sorted, and lets it work on adjacent rows.
//!
//! Before: `union(orders, returns) -> distinct`
//! After:  `union(orders -> sort, returns -> sort) -> sort -> distinct(on sorted rows)`
//!
//! A sort behind a union of sorted inputs is how the model spells a sorted merge.
//!
//! Not applied to a join on anything but equal columns; to keys whose type is unknown or differs between the inputs,
//! which would be sorted in different ways; or when a later step relies on the order of the rows.

use braid_schema::{ColumnId, DataType, Expr, Operation, SetOperator, SortKey};

use super::demand::Reliance;
use super::parts::Parts;
use super::sorting::{are_sorted, is_sorted_by, keys_by_input, with_sorted};
use super::tree::{Node, Piece, Rewrite, Role, Rows, Tree};

pub(super) fn replace_hash_by_merge(parts: &Parts, node: &Tree, order: Reliance) -> Option<Rewrite> {
    let (operation, keys) = (with_sorted(node.operation(), true)?, keys_by_input(node)?);
    if order.binds(node.is_ordered) {
        return None;
    }
    let name = parts.name(node.piece.origin);
    if are_sorted(parts, &node.inputs, &keys) {
        let what = format!("let {name} use the order that its rows have");
        return Some(Rewrite { tree: node.with_operation(operation, node.inputs.clone()), what });
    }
    let sort = |input: &Tree, keys: &[ColumnId]| {
        let key = |key: &ColumnId| SortKey { value: Expr::Column(*key), descending: false, nulls_first: true };
        let keys: Vec<_> = keys.iter().map(key).collect();
        if is_sorted_by(parts, input, &keys) {
            return input.clone();
        }
        Node::new(
            Piece::new(node.piece.origin, Role::Added("sort"), Operation::Sort { keys }, Rows::All, true),
            vec![input.clone()],
        )
    };
    let (inputs, each) = match (&node.inputs[..], node.inputs[0].operation()) {
        ([union], Operation::Union { operator: SetOperator::UnionAll, columns }) => {
            let on = |port: usize, key: &ColumnId| columns.iter().find(|made| made.column == *key)?.from[port];
            let each = (0..union.inputs.len()).map(|port| keys[0].iter().map(|key| on(port, key)).collect());
            let each: Vec<Vec<_>> = each.collect::<Option<_>>()?;
            let merged =
                union.with_inputs(union.inputs.iter().zip(&each).map(|(input, keys)| sort(input, keys)).collect());
            (vec![sort(&merged, &keys[0])], each)
        }
        (inputs, _) => (inputs.iter().zip(&keys).map(|(input, keys)| sort(input, keys)).collect(), keys),
    };
    let types = |keys: &Vec<ColumnId>| -> Option<Vec<&DataType>> {
        let known =
            |key: &ColumnId| parts.flow.column(*key).data_type.as_ref().filter(|it| !matches!(it, DataType::Other(_)));
        keys.iter().map(known).collect()
    };
    let first = types(&each[0])?;
    let what = format!("sort the rows for {name}, and merge them");
    each.iter()
        .all(|keys| types(keys).as_ref() == Some(&first))
        .then(|| Rewrite { tree: node.with_operation(operation, inputs), what })
}
