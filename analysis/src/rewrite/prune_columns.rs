//! Stops reading, computing and handing on the columns that no later step needs. It adds no step.
//!
//! Before: `orders(id, note, total) -> derive(tax, size) -> write(id, tax)`
//! After:  `orders(id, total) -> derive(tax) -> write(id, tax)`
//!
//! Not applied to a value that can fail, as that may be how a flow refuses bad rows; to a file, whose columns are told
//! apart by position; or before a step that sees every column, such as a distinct, a log or an opaque step.

use braid_schema::{ColumnId, DatasetKind, Flow, Operation, SetOperator, StepId};

use super::assemble::forget_stale_drops;
use super::demand::demands;
use super::is_movable;
use super::tree::Tree;
use crate::cost::Columns;

/// The flow, whose steps keep their identities, and the columns that each changed step has lost.
pub(crate) fn prune_columns(flow: &Flow) -> (Flow, Vec<(StepId, Vec<ColumnId>)>) {
    let topology = flow.topology();
    let (mut pruned, mut losses) = (flow.clone(), Vec::new());
    demands(flow, &topology, |id, needed| {
        let (operation, lost) = narrowed(flow, id, needed)?;
        pruned.steps[id.index()].operation = operation.clone();
        losses.push((id, lost));
        Some(operation)
    });
    forget_stale_drops(&mut pruned);
    losses.reverse();
    (pruned, losses)
}

/// The tree without the derivations before its last step that have nothing left to do.
pub(crate) fn without_idle_steps(tree: &Tree) -> Tree {
    let busy = |input: &Tree| {
        let input = without_idle_steps(input);
        match input.operation() {
            Operation::Derive { assignments, drops } if assignments.is_empty() && drops.is_empty() => {
                input.inputs[0].clone()
            }
            _ => input,
        }
    };
    if tree.inputs.is_empty() { tree.clone() } else { tree.with_inputs(tree.inputs.iter().map(busy).collect()) }
}

fn narrowed(flow: &Flow, id: StepId, needed: &Columns) -> Option<(Operation, Vec<ColumnId>)> {
    let step = flow.step(id);
    if step.disabled || !step.settings.is_empty() || step.operation.has_side_effect() {
        return None;
    }
    let is_known = |columns: &[ColumnId]| !columns.iter().any(|column| flow.column(*column).is_wildcard());
    let mut operation = step.operation.clone();
    let lost = match &mut operation {
        Operation::Source { dataset, columns } if dataset.kind == DatasetKind::Table && is_known(columns) => {
            remove(columns, needed, 1, |column| Some(*column))
        }
        Operation::Project { columns } if is_known(columns) => remove(columns, needed, 1, |column| Some(*column)),
        Operation::Union { operator: SetOperator::UnionAll, columns } if is_known(&step.operation.writes()) => {
            remove(columns, needed, 1, |made| Some(made.column))
        }
        Operation::Derive { assignments, .. } if is_known(&step.operation.writes()) => {
            remove(assignments, needed, 0, |it| is_movable(&it.value).then_some(it.column))
        }
        Operation::Aggregate { measures, .. } => {
            remove(measures, needed, 1, |it| it.expressions().all(|(_, expr)| is_movable(expr)).then_some(it.column))
        }
        _ => Vec::new(),
    };
    (!lost.is_empty()).then_some((operation, lost))
}

/// Removes the items that `column` names and nobody needs, but leaves `least`.
fn remove<T>(
    items: &mut Vec<T>,
    needed: &Columns,
    least: usize,
    column: impl Fn(&T) -> Option<ColumnId>,
) -> Vec<ColumnId> {
    let (most, mut lost) = (items.len().saturating_sub(least), Vec::new());
    items.retain(|item| {
        let idle = column(item).filter(|it| !needed.contains(it) && lost.len() < most);
        lost.extend(idle);
        idle.is_none()
    });
    lost
}
