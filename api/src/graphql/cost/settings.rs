//! How forecasts are made, and for which engine.

use async_graphql::{Enum, InputObject, MaybeUndefined, SimpleObject};
use braid_analysis::cost::Engine;
use braid_analysis::statistics::{Method, Settings};

/// How the next run's figure follows from the earlier ones.
#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "Method")]
enum AggregationMethod {
    /// Each run moves the forecast by `alpha` of its distance. It has no window.
    Exponential,
    /// The mean of the window. It is the slowest to react.
    Moving,
    /// The mean of the window, with the n-th run counted n times.
    Weighted,
    /// The line through the window, one run on. It is the quickest, and overshoots at jumps.
    Regression,
}

/// Whose formulas say how a step's time grows with its rows.
#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "Engine")]
enum CostEngine {
    /// Joins and groups by hashing, as most SQL and ETL engines do.
    Hashing,
    /// Compares each row with each, unless they are sorted.
    NestedLoop,
}

#[derive(SimpleObject)]
pub(super) struct StatisticsSettings {
    method: AggregationMethod,
    /// The weight of a new run in the exponential average and in the correlation table.
    alpha: f64,
    /// The most runs in a window.
    window_runs: usize,
    /// How far a window reaches back from the version's latest run. Null if it has no limit.
    window_seconds: Option<f64>,
    /// The part by which each run lowers the stored probability of the second of two filters, so that it is tried first again.
    aging: f64,
    engine: CostEngine,
    /// What it takes to start a parallel lane.
    thread_start_seconds: f64,
}

/// What is left out stays as it is.
#[derive(InputObject)]
pub(super) struct StatisticsSettingsInput {
    method: Option<AggregationMethod>,
    /// 0.001 to 1.
    alpha: Option<f64>,
    /// 1 to 1,000.
    window_runs: Option<usize>,
    /// Null removes the limit.
    window_seconds: MaybeUndefined<f64>,
    /// 0 to 0.5.
    aging: Option<f64>,
    engine: Option<CostEngine>,
    thread_start_seconds: Option<f64>,
}

impl StatisticsSettingsInput {
    pub fn apply(self, settings: &mut Settings) {
        settings.method = self.method.map_or(settings.method, Into::into);
        settings.alpha = self.alpha.unwrap_or(settings.alpha);
        settings.window_runs = self.window_runs.unwrap_or(settings.window_runs);
        self.window_seconds.update_to(&mut settings.window_seconds);
        settings.aging = self.aging.unwrap_or(settings.aging);
        settings.engine = self.engine.map_or(settings.engine, Into::into);
        settings.thread_start = self.thread_start_seconds.unwrap_or(settings.thread_start);
    }
}

impl From<Settings> for StatisticsSettings {
    fn from(Settings { method, alpha, window_runs, window_seconds, aging, engine, thread_start }: Settings) -> Self {
        let (method, engine) = (method.into(), engine.into());
        Self { method, alpha, window_runs, window_seconds, aging, engine, thread_start_seconds: thread_start }
    }
}
