//! What every rewrite must keep, whichever rule made it.

use braid_schema::{Edge, Flow, InvalidFlow, Operation, Step, StepId};
use rustc_hash::FxHashSet;

use super::tree::{Node, Role};
use crate::advice::{BrokenRule, check_rewrite};

#[derive(Debug, thiserror::Error)]
pub(crate) enum Violation {
    #[error(transparent)]
    Invalid(#[from] InvalidFlow),
    #[error("{0}")]
    Order(BrokenRule),
    #[error("it changes what the flow writes, calls or does not understand, or their order")]
    Effects,
    #[error("it changes which datasets the flow reads")]
    Reads,
    #[error("it changes the order of a job, or where rejected rows go")]
    Control,
}

/// The rewritten flow is valid, so each step finds the columns that it reads. It has the same interactions with the
/// outside in the same order, each target is given the same values, and control and error edges join the same steps.
/// Reads and writes that conflict keep their order.
pub(crate) fn check(before: &Flow, after: &Flow) -> Result<(), Violation> {
    after.validate()?;
    let effects = |flow: &'_ Flow| -> Vec<Step> {
        flow.steps.iter().filter(|step| step.operation.has_side_effect()).cloned().collect()
    };
    let reads =
        |flow: &Flow| -> Vec<_> { flow.steps.iter().flat_map(|it| it.operation.datasets_read()).cloned().collect() };
    let control = |flow: &Flow| {
        let name = |step: StepId| flow.step(step).name.clone();
        let end = |edge: &Edge| (!edge.carries_rows()).then(|| name(edge.to));
        let special = flow.edges.iter().filter(|edge| edge.kind != braid_schema::EdgeKind::Data);
        let mut edges: Vec<_> =
            special.map(|it| (name(it.from), it.kind, it.output.clone(), it.back, end(it))).collect();
        edges.sort();
        edges
    };
    if effects(before) != effects(after) {
        Err(Violation::Effects)
    } else if reads(before) != reads(after) {
        Err(Violation::Reads)
    } else if control(before) != control(after) {
        Err(Violation::Control)
    } else {
        check_rewrite(before, after).map_err(Violation::Order)
    }
}

/// Whether each step of a tree finds the columns that it reads, and no join gets a column twice.
pub(super) fn is_wired(tree: &Node) -> bool {
    tree.nodes().filter(|node| !matches!(node.piece.role, Role::Input(_))).all(|node| {
        let arriving: FxHashSet<_> = node.inputs.iter().flat_map(|input| &input.columns).collect();
        let is_join = matches!(node.operation(), Operation::Join { .. } | Operation::Lookup { .. });
        node.operation().reads().iter().all(|column| arriving.contains(column))
            && !(is_join && node.inputs[1].columns.iter().any(|column| node.inputs[0].columns.contains(column)))
    })
}

pub(super) fn have_same_columns(a: &Node, b: &Node) -> bool {
    a.columns.len() == b.columns.len() && a.columns.iter().collect::<FxHashSet<_>>() == b.columns.iter().collect()
}
