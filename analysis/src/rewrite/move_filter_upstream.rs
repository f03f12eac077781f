//! Finds every place upstream to which a filter, or some of its conditions, can move. Each crossing is one of the
//! `move_filter_before` rules, which consolidation applies whatever it costs.
//!
//! Before: `join(orders -> derive(tax), customer) -> filter(total > 0 AND vip)`
//! After:  `join(orders -> filter(total > 0) -> derive(tax), customer -> filter(vip))`
//!
//! A condition that can fail crosses only steps that hand on every row, and only with the rest of its filter, which
//! may guard it. Moves among adjacent filters that cannot fail are left to whoever orders those.

use braid_schema::{Expr, JoinKind, Operation, StepId};

use super::draft::Condition;
use super::move_filter_before_join::port_for_own_condition;
use super::parts::Parts;
use super::renamed;
use super::standardize::{Move, RULES, Site, checked_move};
use super::tree::{Node, Piece, Rewrite, Role, Share, Tree};
use crate::cost::is_inner_join;

type Conjuncts = Vec<(Expr, Share)>;

/// A tree, and the furthest step that was crossed.
type Moved = (Tree, StepId);

/// `node` is a filter, or an inner join with conditions on one input alone.
pub(super) fn move_filter_upstream(parts: &Parts, node: &Tree) -> Vec<Rewrite> {
    let name = parts.name(node.piece.origin);
    let (moves, subject) = match node.operation() {
        Operation::Filter { .. } => (sink(parts, &node.piece, node.piece.conjuncts(), &node.inputs[0]), name),
        Operation::Join { kind: JoinKind::Inner, sorted: false, .. } => {
            let site = site(parts, node);
            let is_one_sided =
                |(expr, _): &(Expr, Share)| parts.is_safe(expr) && port_for_own_condition(&site, expr).is_some();
            let (moving, kept) = node.piece.conjuncts().into_iter().partition(is_one_sided);
            let join = parts.inner_join(node.piece.origin, kept, node.inputs.clone());
            (sink(parts, &node.piece, moving, &join), format!("the conditions of {name} on one input"))
        }
        _ => return Vec::new(),
    };
    let rewrite = |(tree, crossed): Moved| {
        let is_join = |it: &Node| it.piece.origin == crossed && is_inner_join(it.operation());
        let count = |tree: &Node| tree.nodes().find(|it| is_join(it)).map(|it| it.piece.conjuncts().len());
        let place = if count(&tree) > count(node) { "into" } else { "before" };
        Rewrite { what: format!("move {subject} {place} {}", parts.name(crossed)), tree }
    };
    moves.into_iter().map(rewrite).collect()
}

/// Nearest first.
fn sink(parts: &Parts, filter: &Piece, conjuncts: Conjuncts, below: &Tree) -> Vec<Moved> {
    if conjuncts.is_empty() || matches!(below.piece.role, Role::Input(_)) {
        return Vec::new();
    }
    let is_safe = conjuncts.iter().all(|(expr, _)| parts.is_safe(expr));
    if is_safe && below.is_free_filter() {
        let deeper = sink(parts, filter, conjuncts, &below.inputs[0]);
        return deeper.into_iter().map(|(tree, crossed)| (below.with_input(0, tree), crossed)).collect();
    }
    let site = site(parts, below);
    let moves: Vec<_> = conjuncts.iter().map(|(expr, _)| crossing(parts, below, &site, expr)).collect();
    let moves_whole = hands_on_every_row(below) && moves.iter().all(Option::is_some);
    let (mut staying, mut merged, mut by_port) = (Vec::new(), Vec::new(), vec![Conjuncts::new(); below.inputs.len()]);
    for ((expr, share), found) in conjuncts.into_iter().zip(moves) {
        match found.filter(|_| moves_whole || parts.is_safe(&expr)) {
            Some(Move::Before(places)) => places.into_iter().for_each(|(port, expr)| by_port[port].push((expr, share))),
            Some(Move::Merge) if matches!(below.operation(), Operation::Join { sorted: false, .. }) => {
                merged.push((expr, share))
            }
            _ => staying.push((expr, share)),
        }
    }
    let ports: Vec<_> = (0..by_port.len()).filter(|port| !by_port[*port].is_empty()).collect();
    if ports.is_empty() && merged.is_empty() {
        return Vec::new();
    }
    let finish = |inputs: Vec<Tree>| {
        let crossed = match merged.is_empty() {
            true => below.with_inputs(inputs),
            false => parts.inner_join(below.piece.origin, [below.piece.conjuncts(), merged.clone()].concat(), inputs),
        };
        parts.filter(filter, staying.clone(), crossed)
    };
    let inputs = below.inputs.iter().zip(&by_port);
    let nearest: Vec<_> = inputs.map(|(input, own)| parts.filter(filter, own.clone(), input.clone())).collect();
    let mut found = vec![(finish(nearest.clone()), below.piece.origin)];
    let mut furthest = nearest.clone();
    for &port in &ports {
        for (tree, crossed) in sink(parts, filter, by_port[port].clone(), &below.inputs[port]) {
            let mut inputs = nearest.clone();
            (inputs[port], furthest[port]) = (tree.clone(), tree);
            found.push((finish(inputs), crossed));
        }
    }
    if ports.len() > 1 && found.len() > 2 {
        found.push((finish(furthest), found[found.len() - 1].1));
    }
    found
}

fn site<'a>(parts: &'a Parts, node: &'a Node) -> Site<'a> {
    let inputs = node.inputs.iter().map(|input| input.columns.iter().copied().collect()).collect();
    Site { flow: &parts.flow, operation: node.operation(), inputs }
}

fn crossing(parts: &Parts, below: &Node, site: &Site<'_>, condition: &Expr) -> Option<Move> {
    match (&below.piece.role, below.operation()) {
        (Role::Branching(steps), _) => {
            let Operation::Union { columns, .. } = &parts.flow.step(*steps.last()?).operation else { return None };
            let carried = |column| {
                let from = &columns.iter().find(|made| made.column == column)?.from;
                from[0].filter(|_| from.iter().all(|it| *it == from[0]))
            };
            site.before(0, &renamed(condition, carried)?)
        }
        (_, Operation::Filter { .. }) => site.before(0, condition),
        _ => checked_move(RULES, site, &Condition::new(condition.clone(), below.piece.origin)),
    }
}

/// Whether each row of its first input comes out, with its values.
pub(super) fn hands_on_every_row(node: &Node) -> bool {
    matches!(
        node.operation(),
        Operation::Sort { .. }
            | Operation::Project { .. }
            | Operation::Derive { .. }
            | Operation::Pass { .. }
            | Operation::Lookup { required: false, .. }
            | Operation::Join { kind: JoinKind::Left, .. }
    )
}
