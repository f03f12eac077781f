//! Drops the sorts before a join, an aggregate or a distinct that works on sorted rows, and lets it hash.
//!
//! Before: `orders -> sort(day) -> aggregate(sum(total) by day, on sorted rows)`
//! After:  `orders -> aggregate(sum(total) by day)`
//!
//! Not applied unless the rows are known to be sorted by the keys, since runs of adjacent rows are otherwise not the
//! groups; when a measure or a distinct takes the first row of a group; or when a later step relies on the order.

use braid_schema::{Operation, SetOperator};

use super::demand::Reliance;
use super::parts::Parts;
use super::sorting::{are_sorted, keys_by_input, with_sorted};
use super::tree::{Rewrite, Tree};

pub(super) fn replace_merge_by_hash(parts: &Parts, node: &Tree, order: Reliance) -> Option<Rewrite> {
    let operation = with_sorted(node.operation(), false)?;
    if order.binds(node.is_ordered) || !are_sorted(parts, &node.inputs, &keys_by_input(node)?) {
        return None;
    }
    let mut dropped = Vec::new();
    let inputs = node.inputs.iter().map(|input| unsorted(parts, input, &mut dropped)).collect();
    let without =
        if dropped.is_empty() { String::new() } else { format!(", and only then remove {}", dropped.join(" and ")) };
    let what =
        format!("replace {}, which needs sorted rows, by a step that hashes{without}", parts.name(node.piece.origin));
    Some(Rewrite { tree: node.with_operation(operation, inputs), what })
}

/// The tree without the sorts that only the order of its rows comes from. `dropped` gets their names.
fn unsorted(parts: &Parts, node: &Tree, dropped: &mut Vec<String>) -> Tree {
    match node.operation() {
        Operation::Sort { .. } if parts.flow.step(node.piece.origin).settings.is_empty() => {
            dropped.push(parts.name(node.piece.origin));
            unsorted(parts, &node.inputs[0], dropped)
        }
        Operation::Filter { .. }
        | Operation::Project { .. }
        | Operation::Derive { .. }
        | Operation::Union { operator: SetOperator::UnionAll, .. } => {
            node.with_inputs(node.inputs.iter().map(|input| unsorted(parts, input, dropped)).collect())
        }
        _ => node.clone(),
    }
}
