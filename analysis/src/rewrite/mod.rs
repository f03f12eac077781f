//! Rewrites that change no result, under bag semantics with NULLs.
//!
//! [`standardize`] splits every filter into its conditions and moves each as far upstream as the rules allow, so that
//! two wordings of one flow become alike. A condition moves only if it is deterministic and cannot fail, and only
//! across a deterministic step that feeds nothing else and has no control or error edges. Each rule adds the
//! conditions of its own kind of step. No rule crosses a limit, a router, a call, a target or an opaque step.
//!
//! The optimizer applies a rule only where it pays. For it, `parts` cuts a flow into trees, `demand` tells what later
//! steps ask of each, the rules give all other forms of a `tree`, and `assemble` and `check` make a flow of them again.

mod aggregate_before_join;
mod assemble;
mod check;
mod conversions;
mod decorrelate_aggregate;
mod demand;
mod distribute_filter_over_union;
mod draft;
mod exclusion;
mod insert_projection;
mod merge_cases;
mod move_derive_after_join;
mod move_filter_before_derive;
mod move_filter_before_grouping;
mod move_filter_before_join;
mod move_filter_before_lookup;
mod move_filter_before_sort;
mod move_filter_upstream;
mod move_selection_with_inputs;
mod parts;
mod prune_columns;
mod reorder_cases;
mod reorder_joins;
mod replace_hash_by_merge;
mod replace_merge_by_hash;
mod roll_up;
mod sorting;
mod split_conjunction;
#[cfg(test)]
mod tests;
mod tree;

pub(crate) use aggregate_before_join::aggregate_before_join;
use braid_schema::{ColumnId, Expr, Flow, Operation, StepId};
pub(crate) use check::check;
pub(crate) use conversions::may_be_guarded;
pub(crate) use decorrelate_aggregate::decorrelate_aggregates;
pub(crate) use demand::Reliance;
use draft::{Condition, Draft};
pub(crate) use insert_projection::insert_projection;
pub(crate) use merge_cases::merge_cases;
pub(crate) use move_derive_after_join::move_derives_after_joins;
pub(crate) use parts::{Part, Parts};
pub(crate) use prune_columns::{prune_columns, without_idle_steps};
pub(crate) use reorder_cases::{case_blocks, reorder_cases};
pub(crate) use reorder_joins::{Inputs, JoinGroup};
pub(crate) use roll_up::{feeds_scaling, roll_up};
use rustc_hash::FxHashSet;
pub(crate) use sorting::is_sorted_merge;
pub(crate) use split_conjunction::{fails_on_some_row, is_movable};
pub(crate) use tree::{Node, Rewrite, Role, Rows, Share, Tree, digest};

/// The most steps that one condition crosses, which keeps the work linear in the size of the flow.
const MAX_MOVES: u32 = 256;
/// The most columns that a message names.
const MAX_SPELLED: usize = 6;

/// Says where a condition on a step's output goes, or declines.
type Rule = fn(&Site<'_>, &Expr) -> Option<Move>;

const RULES: &[(&str, Rule)] = &[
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

/// Every place upstream to which the last step of a tree can move, if it drops rows.
pub(crate) fn early_selections(parts: &Parts, node: &Tree) -> Vec<Rewrite> {
    let mut found = move_filter_upstream::move_filter_upstream(parts, node);
    found.extend(move_selection_with_inputs::move_selection_with_inputs(parts, node));
    found
}

/// The last step of a tree working on sorted rows if it does not, and the other way round.
pub(crate) fn other_variant(parts: &Parts, node: &Tree, order: Reliance) -> Option<Rewrite> {
    replace_merge_by_hash::replace_merge_by_hash(parts, node, order)
        .or_else(|| replace_hash_by_merge::replace_hash_by_merge(parts, node, order))
}

pub(crate) fn spell_columns(flow: &Flow, columns: &[ColumnId]) -> String {
    let mut names: Vec<_> = columns.iter().take(MAX_SPELLED).map(|column| flow.column(*column).name.clone()).collect();
    names.extend((columns.len() > MAX_SPELLED).then(|| format!("and {} more", columns.len() - MAX_SPELLED)));
    names.join(", ")
}

fn apply(rules: &[(&str, Rule)], flow: &Flow) -> Standardized {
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
struct Site<'a> {
    flow: &'a Flow,
    operation: &'a Operation,
    inputs: Vec<FxHashSet<ColumnId>>,
}

enum Move {
    /// To these input ports, each in the terms of that input.
    Before(Vec<(usize, Expr)>),
    /// Into the step's own condition.
    Merge,
}

impl Site<'_> {
    /// Whether one input has every column that the condition reads.
    fn provides(&self, port: usize, condition: &Expr) -> bool {
        condition.columns().all(|column| self.inputs[port].contains(&column))
    }

    /// The condition as it is on one input, if it reads nothing else.
    fn before(&self, port: usize, condition: &Expr) -> Option<Move> {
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
fn checked_move(rules: &[(&str, Rule)], site: &Site<'_>, condition: &Condition) -> Option<Move> {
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

/// The condition with other columns, if `map` has one for each that it reads.
fn renamed(condition: &Expr, map: impl Fn(ColumnId) -> Option<ColumnId>) -> Option<Expr> {
    let mut renamed = condition.clone();
    let mut complete = true;
    renamed.transform(&mut |part| {
        if let Expr::Column(column) = part {
            match map(*column) {
                Some(other) => *column = other,
                None => complete = false,
            }
        }
    });
    complete.then_some(renamed)
}
