//! Every flow, with a grade for how hard it is to understand and to move.

use std::sync::Arc;

use braid_schema::{Expr, Flow, Format, StepKind};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::WavePlace;
use super::census::{Census, holds_data};

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Item {
    pub flow: Arc<str>,
    #[serde(serialize_with = "super::in_upper_case")]
    pub format: Format,
    pub is_test: bool,
    pub grade: Grade,
    pub score: usize,
    pub steps: usize,
    pub opaque_steps: usize,
    /// Tables and files.
    pub reads: usize,
    pub writes: usize,
    /// Tests count only for a test.
    pub callers: usize,
    pub wave: Option<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Grade {
    Low,
    Medium,
    High,
    VeryHigh,
}

impl Grade {
    pub const ALL: [Self; 4] = [Self::Low, Self::Medium, Self::High, Self::VeryHigh];

    /// How [`score`] and the grades are worked out, for readers.
    pub const METHOD: &str = "A step scores 1. A join, lookup, grouping, window, router or call scores 3, and a step \
        that is not understood 6. Every 10 operators and functions, and every 200 characters of script, add 1. The grade \
        is low below 20, medium below 60 and high below 150. It orders flows, and is no estimate of days.";

    fn of(score: usize) -> Self {
        match score {
            0..20 => Self::Low,
            20..60 => Self::Medium,
            60..150 => Self::High,
            _ => Self::VeryHigh,
        }
    }
}

/// Production before tests, and the most complex first.
pub(super) fn list(census: &Census<'_>, waves: &[WavePlace]) -> Vec<Item> {
    let waves: FxHashMap<_, _> = waves.iter().map(|place| (&place.flow, place.wave)).collect();
    let items = census.flows.par_iter().enumerate().map(|(position, counted)| {
        let score = score(&counted.flow);
        let [reads, writes] = [&counted.references.reads, &counted.references.writes]
            .map(|datasets| datasets.iter().filter(|dataset| holds_data(dataset)).count());
        Item {
            flow: counted.name.clone(),
            format: counted.format,
            is_test: counted.is_test,
            grade: Grade::of(score),
            score,
            steps: counted.flow.steps.len(),
            opaque_steps: counted.flow.enabled_steps().filter(|step| step.kind() == StepKind::Opaque).count(),
            reads,
            writes,
            callers: if counted.is_test { counted.callers.len() } else { census.callers(position).count() },
            wave: waves.get(&counted.name).copied(),
        }
    });
    let mut items: Vec<_> = items.collect();
    items.sort_by_key(|item| (item.is_test, std::cmp::Reverse(item.score)));
    items
}

fn score(flow: &Flow) -> usize {
    let (mut points, mut operators, mut characters) = (0, 0, 0);
    for step in flow.enabled_steps() {
        use StepKind::{Aggregate, Call, Join, Lookup, Opaque, Router, Window};
        points += match step.kind() {
            Opaque => 6,
            Join | Lookup | Aggregate | Window | Router | Call => 3,
            _ => 1,
        };
        let parts = step.operation.subexpressions();
        operators +=
            parts.filter(|part| matches!(part, Expr::Apply { .. } | Expr::Function { .. } | Expr::Case { .. })).count();
        characters += step.operation.code().map(|code| code.chars().count()).sum::<usize>();
    }
    points + operators / 10 + characters / 200
}
