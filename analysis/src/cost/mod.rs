//! Estimates the rows that each step of a flow gives, and the time that it takes.
//!
//! `counting` derives the rows, and then `pricing` the times. Both go by a step's `measured` forecast where it has one:
//! its selectivity gives its rows, and the `engine`'s abstract cost scales its time. A plan whose steps never ran can
//! still go by the `lessons` of other flows. For the rest, `statistics` holds the sizes of datasets, `rows` and
//! `selectivity` guess where the data would decide, `columns` tells which columns are needed, and `time` prices the work
//! as a columnar engine does it. Every figure says which of these it rests on.

mod columns;
mod counting;
mod engine;
mod estimate;
mod lessons;
mod measured;
mod model;
mod pricing;
mod rows;
mod selectivity;
mod statistics;
#[cfg(test)]
pub(crate) mod tests;
pub(crate) mod time;
mod timing;

use braid_schema::{Flow, JoinKind, Operation};
pub(crate) use columns::{Columns, needed_inputs, outer_columns, without_unneeded, writes_wildcard};
pub use engine::{Engine, Operator};
pub use estimate::{Basis, CriticalPath, Estimate, StepEstimate};
pub use lessons::Lessons;
pub use measured::{Baseline, Measured, PathForecast, StepForecast};
pub use model::{Callee, Callees, Model, WhatIf};
pub(crate) use pricing::width;
pub(crate) use rows::{MAX_ROWS, RowEstimator, keeps_rows};
pub use statistics::{DatasetStatistics, Statistics, Storage};
pub use timing::{SwitchPath, Timing};

/// The graph must be acyclic, but may be larger than a valid flow.
pub fn price(flow: &Flow, model: &Model<'_>) -> Estimate {
    price_with(flow, model, RowEstimator::new(model.statistics).supposing(model.what_if))
}

/// The price of a graph that has no runs of its own.
pub fn estimate(flow: &Flow, statistics: &Statistics) -> Estimate {
    price(flow, &Model::new(statistics, &Measured::default(), statistics.engine))
}

fn price_with<'a>(flow: &Flow, model: &Model<'a>, estimator: RowEstimator<'a>) -> Estimate {
    let topology = flow.topology();
    let (mut estimate, counted) = counting::count(flow, &topology, model, estimator);
    pricing::time(flow, &topology, model, &mut estimate, counted);
    estimate
}

/// An engine orders adjacent inner joins as it likes, so the rows between them are not charged for.
pub(crate) fn is_inner_join(operation: &Operation) -> bool {
    matches!(operation, Operation::Join { kind: JoinKind::Inner, .. })
}

/// Equal but for rounding.
pub(crate) fn is_same(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-9 * a.abs().max(b.abs())
}
