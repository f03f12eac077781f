//! Moves a step that drops rows upstream, together with the derivations and lookups whose columns it reads. Such a step
//! is a filter, a lookup that drops misses, or a semi or anti join.
//!
//! Before: `orders -> lookup(product) -> lookup(customer) -> filter(customer.vip)`
//! After:  `orders -> lookup(customer) -> filter(customer.vip) -> lookup(product)`
//!
//! Not applied when a moving step can fail and would get rows that it was spared; to a lookup that multiplies rows,
//! which would change their order; on the side that an outer join fills with NULLs; or near a correlated sub-query.

use braid_schema::{JoinKind, Matching, Operation, StepId};

use super::check::{have_same_columns, is_wired};
use super::move_filter_upstream::hands_on_every_row;
use super::parts::Parts;
use super::tree::{Node, Rewrite, Role, Tree};

/// The most steps that move together.
const MAX_MOVED: usize = 4;

pub(super) fn move_selection_with_inputs(parts: &Parts, node: &Tree) -> Vec<Rewrite> {
    let drops_rows = match node.operation() {
        Operation::Filter { .. } | Operation::Join { kind: JoinKind::Semi | JoinKind::Anti, sorted: false, .. } => true,
        Operation::Lookup { required, .. } => *required && can_move(parts, node),
        _ => false,
    };
    if !drops_rows {
        return Vec::new();
    }
    let rewrite = |moved: Moved| {
        let names: Vec<_> = moved.steps.iter().map(|step| parts.name(*step)).collect();
        Rewrite {
            tree: moved.tree,
            what: format!("move {} before {}", names.join(" with "), parts.name(moved.crossed)),
        }
    };
    let moves = sink(parts, &[node], &node.inputs[0]).into_iter();
    // A filter alone has its own rule, which also splits it and follows renames.
    let is_new = |moved: &Moved| moved.steps.len() > 1 || !matches!(node.operation(), Operation::Filter { .. });
    moves.filter(is_new).filter(|it| have_same_columns(&it.tree, node) && is_wired(&it.tree)).map(rewrite).collect()
}

struct Moved {
    tree: Tree,
    /// Last to first.
    steps: Vec<StepId>,
    crossed: StepId,
}

/// `block` holds the moving steps, last to first.
fn sink(parts: &Parts, block: &[&Tree], below: &Tree) -> Vec<Moved> {
    let is_correlated = parts.is_correlated(below) || below.inputs.iter().any(|input| parts.is_correlated(input));
    if is_correlated || matches!(below.piece.role, Role::Input(_) | Role::Branching(_)) {
        return Vec::new();
    }
    let mut reads: Vec<_> = block.iter().flat_map(|step| step.operation().reads()).collect();
    reads.retain(|column| below.columns.contains(column));
    let provides = |port: &usize| reads.iter().all(|column| below.inputs[*port].columns.contains(column));
    let Some(port) = open_ports(block, below).iter().copied().find(provides) else {
        let joins_in = block.len() < MAX_MOVED && !provides(&0) && can_move(parts, below);
        return if joins_in { sink(parts, &[block, &[below]].concat(), &below.inputs[0]) } else { Vec::new() };
    };
    if !hands_on_every_row(below) && !block.iter().all(|step| step.piece.is_safe) {
        return Vec::new();
    }
    let over = |input: &Tree| block.iter().rev().fold(input.clone(), |input, step| step.with_input(0, input));
    let finish = |input: Tree| match below.operation() {
        Operation::Project { .. } => {
            below.with_operation(Operation::Project { columns: over(below).columns.clone() }, vec![input])
        }
        _ => below.with_input(port, input),
    };
    let steps = block.iter().map(|step| step.piece.origin).collect();
    let nearest = Moved { tree: over(&below.inputs[port]), steps, crossed: below.piece.origin };
    let all = [nearest].into_iter().chain(sink(parts, block, &below.inputs[port]));
    all.map(|moved| Moved { tree: finish(moved.tree), ..moved }).collect()
}

/// The inputs of a step on which the block has the effect that it has on the step's rows.
fn open_ports(block: &[&Tree], below: &Node) -> &'static [usize] {
    let keeps_order = !block.iter().any(|step| matches!(step.operation(), Operation::Join { .. }));
    match below.operation() {
        Operation::Join { sorted: true, .. } | Operation::Sort { .. } if !keeps_order => &[],
        Operation::Join { kind: JoinKind::Inner, .. } => &[0, 1],
        Operation::Join { kind: JoinKind::Left | JoinKind::Semi | JoinKind::Anti, .. }
        | Operation::Sort { .. }
        | Operation::Filter { .. }
        | Operation::Derive { .. }
        | Operation::Project { .. }
        | Operation::Lookup { .. }
        | Operation::Pass { .. } => &[0],
        _ => &[],
    }
}

/// A lookup with settings may fail or write in ways that its operation does not tell.
fn can_move(parts: &Parts, node: &Node) -> bool {
    match node.operation() {
        Operation::Derive { .. } => true,
        Operation::Lookup { matching, .. } => {
            *matching != Matching::All && parts.flow.step(node.piece.origin).settings.is_empty()
        }
        _ => false,
    }
}
