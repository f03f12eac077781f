//! Rewrites that change no result, under bag semantics with NULLs.
//!
//! `standardize` applies the filter rules wherever they hold, and `safety` tells which expressions may move at all.
//!
//! The optimizer applies a rule only where it pays. For it, `parts` cuts a flow into trees, `demand` tells what later
//! steps ask of each, the rules give all other forms of a `tree`, and `assemble` and `check` make a flow of them again.

mod aggregate_before_join;
mod assemble;
mod check;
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
mod safety;
mod sorting;
mod split_conjunction;
mod standardize;
#[cfg(test)]
mod tests;
mod tree;

pub(crate) use aggregate_before_join::aggregate_before_join;
use braid_schema::{ColumnId, Expr, Flow};
pub(crate) use check::check;
pub(crate) use decorrelate_aggregate::decorrelate_aggregates;
pub(crate) use demand::Reliance;
pub(crate) use insert_projection::insert_projection;
pub(crate) use merge_cases::merge_cases;
pub(crate) use move_derive_after_join::move_derives_after_joins;
pub(crate) use parts::{Part, Parts};
pub(crate) use prune_columns::{prune_columns, without_idle_steps};
pub(crate) use reorder_cases::{case_blocks, reorder_cases};
pub(crate) use reorder_joins::{Inputs, JoinGroup};
pub(crate) use roll_up::{feeds_scaling, roll_up};
pub(crate) use safety::{fails_on_some_row, is_movable, is_safe, may_be_guarded};
pub(crate) use sorting::is_sorted_merge;
pub use standardize::{Standardized, standardize};
pub(crate) use tree::{Node, Rewrite, Role, Rows, Share, Tree, digest};

/// The most columns that a message names.
const MAX_SPELLED: usize = 6;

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

/// The expression over other columns. Outer ones stay.
pub(crate) fn map_columns(expr: &Expr, map: impl FnMut(ColumnId) -> ColumnId) -> Expr {
    let mut expr = expr.clone();
    map_columns_in_place(&mut expr, map);
    expr
}

pub(crate) fn map_columns_in_place(expr: &mut Expr, mut map: impl FnMut(ColumnId) -> ColumnId) {
    expr.transform(&mut |part| {
        if let Expr::Column(column) = part {
            *column = map(*column);
        }
    });
}

/// The condition with other columns, if `map` has one for each that it reads.
fn renamed(condition: &Expr, map: impl Fn(ColumnId) -> Option<ColumnId>) -> Option<Expr> {
    let mut is_complete = true;
    let renamed = map_columns(condition, |column| {
        let other = map(column);
        is_complete &= other.is_some();
        other.unwrap_or(column)
    });
    is_complete.then_some(renamed)
}
