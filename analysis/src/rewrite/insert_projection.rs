//! Drops columns as soon as they have been used for the last time.
//!
//! Before: `orders.csv -> filter(note <> '') -> sort(day) -> write(id, day)`
//! After:  `orders.csv -> filter(note <> '') -> keep(id, day) -> sort(day) -> write(id, day)`
//!
//! Not applied to rows of an unknown layout, or before a step that sees every column.

use braid_schema::Operation;

use super::parts::Parts;
use super::spell_columns;
use super::tree::{Node, Piece, Rewrite, Role, Rows, Tree};
use crate::cost::Columns;

/// A derivation drops the columns itself, and any other step gets a projection behind it.
pub(crate) fn insert_projection(parts: &Parts, node: &Tree, needed: &Columns) -> Option<Rewrite> {
    let (kept, mut idle): (Vec<_>, Vec<_>) = node.columns.iter().copied().partition(|column| needed.contains(column));
    if kept.is_empty() || node.columns.iter().any(|column| parts.flow.column(*column).is_wildcard()) {
        return None;
    }
    let tree = match node.operation() {
        Operation::Derive { assignments, drops } => {
            idle.retain(|column| node.inputs[0].columns.contains(column));
            let operation = Operation::Derive { assignments: assignments.clone(), drops: [&drops[..], &idle].concat() };
            node.with_operation(operation, node.inputs.clone())
        }
        Operation::Project { .. } => node.with_operation(Operation::Project { columns: kept }, node.inputs.clone()),
        _ => {
            let origin = if let Role::Input(edge) = &node.piece.role { edge.from } else { node.piece.origin };
            let piece =
                Piece::new(origin, Role::Added("columns"), Operation::Project { columns: kept }, Rows::All, true);
            Node::new(piece, vec![node.clone()])
        }
    };
    let what = format!("drop {} {}", spell_columns(&parts.flow, &idle), place(parts, node));
    (!idle.is_empty()).then_some(Rewrite { tree, what })
}

/// The step that feeds a tree may have other readers, which keep their columns.
fn place(parts: &Parts, node: &Tree) -> String {
    match &node.piece.role {
        Role::Input(edge) => format!("between {} and {}", parts.name_of(node), parts.name(edge.to)),
        Role::Added(_) => place(parts, &node.inputs[0]),
        _ => format!("after {}", parts.name_of(node)),
    }
}
