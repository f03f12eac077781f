//! Chooses and orders the attributes that partition messages, and rewrites a plan for them.

use std::collections::BTreeSet;

use braid_schema::{ColumnId, StepId};

use super::waiting::{BatchCost, Level};
use crate::advice::numbers::total;

/// The most levels of a partition tree.
pub const MAX_KEYS: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Attribute {
    pub column: ColumnId,
    pub kind: AttributeKind,
    /// How many values it has.
    pub distinct: u64,
    /// Nobody gave that number.
    pub is_assumed: bool,
}

/// How the flow tests an attribute, the strictest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum AttributeKind {
    Value,
    ValueList,
    Range,
}

/// A step as batching sees it.
#[derive(Debug, Clone, PartialEq)]
pub(in crate::advice) struct Operator {
    pub step: StepId,
    /// For one message.
    pub seconds: f64,
    /// It does the same work for messages that agree in these columns. `None` if it must see each message.
    pub needs: Option<BTreeSet<ColumnId>>,
}

/// One line of the rewritten plan. Levels count from 0, the whole batch.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BatchStep {
    /// Runs once for each partition of that level, or without one for each message.
    Run { step: StepId, level: Option<usize> },
    /// PSplit, and the start of a loop over the subpartitions.
    Split { from: usize, to: usize },
    /// The end of the loops below `to`, and PMerge.
    Merge { from: usize, to: usize },
}

/// The fewest distinct values go on top, which gives the fewest partitions and the largest batches.
pub(in crate::advice) fn order_attributes(attributes: &mut [Attribute]) {
    attributes.sort_by_key(|attribute| attribute.distinct);
}

/// The most that the tree can hold, over all its levels.
pub fn partitions(scheme: &[Attribute]) -> f64 {
    scheme.iter().rev().fold(0.0, |below, attribute| attribute.distinct as f64 * (1.0 + below)).max(1.0)
}

/// The candidates that let at least this share of a message's time be shared, the one that saves most first.
pub(super) fn worthwhile(mut candidates: Vec<Attribute>, operators: &[Operator], least_share: f64) -> Vec<Attribute> {
    let least = least_share * total(operators.iter().map(|operator| operator.seconds));
    loop {
        let shared: Vec<&Operator> = operators.iter().filter(|it| level(it, &candidates).is_some()).collect();
        let saving = |attribute: &Attribute| {
            let needing = shared.iter().filter(|it| it.needs.as_ref().is_some_and(|it| it.contains(&attribute.column)));
            total(needing.map(|operator| operator.seconds))
        };
        let mut savings: Vec<(f64, Attribute)> = candidates.iter().map(|it| (saving(it), *it)).collect();
        savings.retain(|(saving, _)| *saving > 0.0 && *saving >= least);
        savings.sort_by(|a, b| b.0.total_cmp(&a.0));
        let kept: Vec<Attribute> = savings.into_iter().take(MAX_KEYS).map(|(_, attribute)| attribute).collect();
        if kept.len() == candidates.len() {
            return kept;
        }
        candidates = kept;
    }
}

pub(in crate::advice) fn cost(operators: &[Operator], scheme: &[Attribute]) -> BatchCost {
    let at = |wanted| total(operators.iter().filter(|it| level(it, scheme) == wanted).map(|it| it.seconds));
    let deeper = (1..scheme.len()).map(|depth| Level {
        seconds: at(Some(depth)),
        subpartitions: scheme[1..=depth].iter().map(|attribute| attribute.distinct as f64).product(),
    });
    BatchCost { shared: at(Some(0)), each: at(None), deeper: deeper.collect() }
}

/// A loop takes in the steps of its level and of none that follow. The last needs no merge.
pub(in crate::advice) fn rewrite(operators: &[Operator], scheme: &[Attribute]) -> Vec<BatchStep> {
    let (mut plan, mut open) = (Vec::new(), Vec::new());
    for operator in operators {
        let level = level(operator, scheme);
        if let Some(level) = level {
            let from = open.last().copied().unwrap_or(0);
            open.retain(|split| *split <= level);
            let to = open.last().copied().unwrap_or(0);
            plan.extend((to < from).then_some(BatchStep::Merge { from, to }));
            if to < level {
                plan.push(BatchStep::Split { from: to, to: level });
                open.push(level);
            }
        }
        plan.push(BatchStep::Run { step: operator.step, level });
    }
    plan
}

/// That of the deepest attribute that it needs, if the scheme has them all.
fn level(operator: &Operator, scheme: &[Attribute]) -> Option<usize> {
    let place = |column: &ColumnId| scheme.iter().position(|attribute| attribute.column == *column);
    operator.needs.as_ref()?.iter().try_fold(0, |deepest, column| Some(deepest.max(place(column)?)))
}
