//! Splits every filter into its conditions and moves each as far upstream as the rules allow, so that two wordings of
//! one flow become alike.
//!
//! A condition moves only if it is deterministic and cannot fail, and only across a deterministic step that feeds nothing
//! else and has no control or error edges. Each rule adds the conditions of its own kind of step. No rule crosses a limit,
//! a router, a call, a target or an opaque step.

use braid_schema::{ColumnId, Expr, Flow, Operation, StepId};
use rustc_hash::FxHashSet;

use super::draft::{self, Condition, Draft};
use super::{
    distribute_filter_over_union, move_filter_before_derive, move_filter_before_grouping, move_filter_before_join,
    move_filter_before_lookup, move_filter_before_sort, split_conjunction,
};

/// The most steps that one condition crosses, which keeps the work linear in the size of the flow.
const MAX_MOVES: u32 = 256;

/// Says where a condition on a step's output goes, or declines.
pub(super) type Rule = fn(&Site<'_>, &Expr) -> Option<Move>;

pub(super) const RULES: &[(&str, Rule)] = &[
    ("move_filter_before_derive", move_filter_before_derive::apply),
    ("move_filter_before_sort", move_filter_before_sort::apply),
    ("move_filter_before_join", move_filter_before_join::apply),
    ("move_filter_before_lookup", move_filter_before_lookup::apply),
    ("move_filter_before_grouping", move_filter_before_grouping::apply),
    ("distribute_filter_over_union", distribute_filter_over_union::apply),
];

/// A flow in standard form, and where its steps came from.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Standardized {
    /// It has the columns of the original, under the same identities.
    pub flow: Flow,
    /// For each step, the step of the original that it is, or is a part of.
    pub origins: Vec<StepId>,
}

/// An equivalent flow with a filter for each condition, as early as is safe. The flow must be valid.
pub fn standardize(flow: &Flow) -> Standardized {
    apply(RULES, flow)
}

pub(super) fn apply(rules: &[(&str, Rule)], flow: &Flow) -> Standardized {
    let unchanged = || Standardized { flow: flow.clone(), origins: flow.step_ids().collect() };
    if !flow.steps.iter().any(|step| matches!(step.operation, Operation::Filter { .. } | Operation::Join { .. })) {
        return unchanged();
    }
    let topology = flow.topology();
    let outputs = topology.outputs();
    let mut draft = Draft::new(flow, &topology);
    for &step in topology.order().iter().rev().filter(|step| draft::is_free(flow, &topology, **step)) {
        let operation = &flow.step(step).operation;
        let arriving = draft.take_conditions_after(step);
        if let Operation::Filter { condition } = operation {
            let (movable, fixed) = split_conjunction::split(flow, condition);
            draft.set_condition(step, fixed);
            let own = movable.into_iter().map(|expr| Condition::new(expr, step));
            draft.put_before(step, 0, arriving.into_iter().chain(own));
        } else if !arriving.is_empty() || matches!(operation, Operation::Join { .. }) {
            let inputs = topology.input_columns(step, &outputs);
            let inputs = inputs.into_iter().map(|columns| columns.iter().copied().collect()).collect();
            cross(rules, &mut draft, step, &Site { flow, operation, inputs }, arriving);
        }
    }
    // Splitting can take a flow past the limits on its size.
    Some(draft.finish()).filter(|standard| standard.flow.validate().is_ok()).unwrap_or_else(unchanged)
}

/// A step that conditions try to cross.
pub(super) struct Site<'a> {
    pub flow: &'a Flow,
    pub operation: &'a Operation,
    pub inputs: Vec<FxHashSet<ColumnId>>,
}

pub(super) enum Move {
    /// To these input ports, each in the terms of that input.
    Before(Vec<(usize, Expr)>),
    /// Into the step's own condition.
    Merge,
}

impl Site<'_> {
    /// Whether one input has every column that the condition reads.
    pub fn provides(&self, port: usize, condition: &Expr) -> bool {
        condition.columns().all(|column| self.inputs[port].contains(&column))
    }

    /// The condition as it is on one input, if it reads nothing else.
    pub fn before(&self, port: usize, condition: &Expr) -> Option<Move> {
        self.provides(port, condition).then(|| Move::Before(vec![(port, condition.clone())]))
    }
}

fn cross(rules: &[(&str, Rule)], draft: &mut Draft<'_>, step: StepId, site: &Site<'_>, arriving: Vec<Condition>) {
    let mut kept = Vec::new();
    if let Operation::Join { condition, .. } = site.operation {
        let (movable, fixed) = split_conjunction::split(site.flow, condition);
        kept = fixed;
        for expr in movable {
            match move_filter_before_join::port_for_own_condition(site, &expr) {
                Some(port) => draft.put_before(step, port, [Condition::new(expr, step)]),
                None => kept.push(expr),
            }
        }
    }
    for condition in arriving {
        match checked_move(rules, site, &condition) {
            Some(Move::Before(places)) => {
                for (port, expr) in places {
                    draft.put_before(step, port, [Condition { expr, moves: condition.moves + 1, ..condition }]);
                }
            }
            Some(Move::Merge) => kept.push(condition.expr),
            None => draft.put_after(step, condition),
        }
    }
    if matches!(site.operation, Operation::Join { .. }) {
        draft.set_condition(step, kept);
    }
}

/// The move of the first rule that applies, provided that the condition finds its columns where it goes.
pub(super) fn checked_move(rules: &[(&str, Rule)], site: &Site<'_>, condition: &Condition) -> Option<Move> {
    if condition.moves >= MAX_MOVES {
        return None;
    }
    let (name, found) = rules.iter().find_map(|(name, rule)| Some((name, rule(site, &condition.expr)?)))?;
    let sound = match &found {
        Move::Before(places) => places.iter().all(|(port, expr)| site.provides(*port, expr)),
        Move::Merge => matches!(site.operation, Operation::Join { .. }),
    };
    debug_assert!(sound, "{name} moved a condition away from its columns");
    sound.then_some(found)
}
