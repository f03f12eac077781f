//! A flow's rows and times, as its runs measured them.

use std::sync::Arc;

use async_graphql::{Context, Enum, InputObject, Object, SimpleObject};
use braid_analysis::cost::{self, CriticalPath};
use braid_schema::StepId;

use super::notes::notes;
use super::trend::CostTrend;
use crate::error::{Code, Result};
use crate::graphql::dataset::Dataset;
use crate::graphql::flow::Flow;
use crate::graphql::limits::allowed;
use crate::graphql::service;
use crate::graphql::statistics::Count;
use crate::graphql::step::Step;
use crate::service::compute;
use crate::service::measurements::{Costing, Question};

const MAX_TREND_RUNS: i32 = 1000;
const MAX_SCALE: f64 = 1e9;

pub(in crate::graphql) struct Cost {
    costing: Costing,
    estimate: cost::Estimate,
    path: CriticalPath,
    is_draft: bool,
}

/// Another size for one of the datasets that a flow, or one that it calls, reads.
#[derive(InputObject)]
pub(in crate::graphql) struct WhatIfInput {
    dataset: String,
    /// Needed when the flow reads several of that name.
    namespace: Option<String>,
    rows: Count,
}

/// What a figure rests on.
#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "cost::Basis")]
enum CostBasis {
    /// The forecast from runs of this very step.
    Measured,
    /// Worked out from measured or given figures: for other rows, another version, a called flow or a part of a step.
    Scaled,
    /// It rests on a default or a guess, and is uncalibrated.
    Default,
}

#[derive(SimpleObject)]
struct StepCost {
    step: Step,
    /// For each input.
    rows_in: Vec<f64>,
    rows_out: f64,
    /// Rows out over rows in, and for a join over the product of its inputs.
    selectivity: Option<f64>,
    /// In the average run: with all its rounds and the flow that it calls, times its `frequency`.
    seconds: f64,
    /// If it is a part of a tool's step that was timed as one, the `seconds` of all the parts. Otherwise its own.
    whole_seconds: f64,
    /// The part of `seconds` in which it waits for another system, if that was measured.
    wait_seconds: Option<f64>,
    /// Its part of `workSeconds`, from 0 to 1.
    share: f64,
    /// The part of a job's runs in which it runs.
    frequency: f64,
    /// How often it runs in a loop, if that was measured.
    rounds: Option<f64>,
    rows_basis: CostBasis,
    time_basis: CostBasis,
    /// It is on the critical path.
    critical: bool,
    /// It is opaque, or calls a flow that cannot be priced in full, and that work is left out.
    partial: bool,
    /// How many runs told of it, counted up to 1,000.
    runs: u64,
    paths: Vec<PathCost>,
}

#[derive(SimpleObject)]
struct PathCost {
    port: String,
    /// Of its step's rows. In a job, of the times that its step runs.
    share: f64,
    /// Otherwise it is guessed from its condition.
    measured: bool,
    /// To test its condition on one row, if that was measured.
    seconds_per_row: Option<f64>,
}

/// What is known of two neighbouring filters, from the runs of all versions. A router's case counts as a filter that
/// keeps the rows which it leaves to the next.
#[derive(SimpleObject)]
struct Correlation {
    /// The conditions, in the order in which they stand.
    first: String,
    second: String,
    /// The part of the rows that it keeps when it comes first. Null until a run has had it there.
    first_keeps: Option<f64>,
    second_keeps: Option<f64>,
    both_keep: f64,
}

impl Cost {
    pub async fn of(context: &Context<'_>, flow: &Flow, what_if: Vec<WhatIfInput>, scale: f64) -> Result<Self> {
        if !(0.0..=MAX_SCALE).contains(&scale) {
            return Err(Code::InvalidInput.because(format!("`scale` is 0 to {MAX_SCALE}, not {scale}")));
        }
        let sizes = what_if.into_iter().map(|it| (it.dataset, it.namespace, it.rows.0)).collect();
        let question = Question { as_of: flow.as_of, is_draft: flow.draft, sizes, scale: Some(scale) };
        let (costing, is_draft) = (service(context).costing_for(&flow.stored, question).await?, flow.draft);
        compute(move |_| {
            let estimate = costing.estimate();
            Self { path: estimate.critical_path(&costing.flow.model), costing, estimate, is_draft }
        })
        .await
    }

    fn model(&self) -> &Arc<braid_schema::Flow> {
        &self.costing.flow.model
    }

    fn step_costs(&self, steps: impl Iterator<Item = StepId>) -> Vec<StepCost> {
        let (all, critical) = (self.estimate.seconds(), std::collections::HashSet::<_>::from_iter(&self.path.steps));
        let of_step = |id: StepId| {
            let (step, forecast) = (self.estimate.step(id), self.costing.measured.step(id));
            let path = |(port, share): &(String, f64)| {
                let counted = forecast.and_then(|forecast| forecast.path(port));
                let seconds_per_row = counted.and_then(|path| path.seconds_per_row);
                PathCost { port: port.clone(), share: *share, measured: counted.is_some(), seconds_per_row }
            };
            StepCost {
                step: Step::of(self.model(), id),
                rows_in: self.estimate.rows_in(id).to_vec(),
                rows_out: step.rows,
                selectivity: step.selectivity,
                seconds: step.seconds,
                whole_seconds: step.whole_seconds,
                wait_seconds: step.wait,
                share: if all > 0.0 { step.seconds / all } else { 0.0 },
                frequency: step.frequency,
                rounds: forecast.and_then(|forecast| forecast.rounds),
                rows_basis: step.rows_basis.into(),
                time_basis: step.time_basis.into(),
                critical: critical.contains(&id),
                partial: step.is_partial,
                runs: forecast.map_or(0, |forecast| forecast.runs.min(MAX_TREND_RUNS as u64)),
                paths: self.estimate.shares(id).iter().map(path).collect(),
            }
        };
        steps.map(of_step).collect()
    }
}

/// What one run is expected to cost.
#[Object]
impl Cost {
    /// The time of all steps together.
    async fn work_seconds(&self) -> f64 {
        self.estimate.seconds()
    }

    /// `workSeconds` without the measured waits for other systems.
    async fn busy_seconds(&self) -> f64 {
        self.estimate.busy_seconds()
    }

    /// The time of the critical path: that of a run in which each step starts once those before it have ended.
    async fn elapsed_seconds(&self) -> f64 {
        self.path.seconds
    }

    /// The forecast of a whole run's duration, if this version's runs were timed. A what-if does not change it.
    async fn measured_seconds(&self) -> Option<f64> {
        self.costing.duration
    }

    /// The worst of the steps' `timeBasis`.
    async fn basis(&self) -> CostBasis {
        self.estimate.basis().into()
    }

    /// The work of some step is left out.
    async fn partial(&self) -> bool {
        self.estimate.is_partial()
    }

    /// The recorded runs of this version.
    async fn runs(&self) -> u64 {
        self.costing.summary.runs
    }

    /// The earlier version whose runs stand in, for the steps that still do the same.
    async fn carried_from_version(&self) -> Option<i32> {
        self.costing.carried_from
    }

    /// What the figures assume and leave out, in sentences.
    async fn notes(&self) -> Vec<String> {
        notes(&self.costing, &self.estimate, self.path.seconds)
    }

    /// The datasets that it reads and whose rows nobody gave or measured. Each is taken to hold 100,000.
    async fn assumed(&self, context: &Context<'_>) -> Result<Vec<Dataset>> {
        allowed(context, self.estimate.assumed().cloned().map(Dataset::from))
    }

    /// In the order of `Flow.steps`. A disabled step costs nothing.
    async fn steps(&self, context: &Context<'_>) -> Result<Vec<StepCost>> {
        allowed(context, self.step_costs(self.model().step_ids()))
    }

    /// The step with the most `wholeSeconds`, or its largest part.
    async fn bottleneck(&self) -> Option<StepCost> {
        self.step_costs(self.estimate.bottleneck().into_iter()).pop()
    }

    /// The longest chain of steps, from its first to its last.
    async fn critical_path(&self, context: &Context<'_>) -> Result<Vec<StepCost>> {
        allowed(context, self.step_costs(self.path.steps.iter().copied()))
    }

    /// Over this version's latest runs, of which there may be 2 to 1,000. Null if it has fewer than two.
    async fn trend(&self, context: &Context<'_>, #[graphql(default = 30)] runs: i32) -> Result<Option<CostTrend>> {
        if !(2..=MAX_TREND_RUNS).contains(&runs) {
            return Err(Code::InvalidInput.because(format!("`runs` is 2 to {MAX_TREND_RUNS}, not {runs}")));
        }
        let limit = if self.is_draft { 0 } else { runs as usize };
        let points = service(context).latest_runs(&self.costing.flow, self.costing.observed_version(), limit).await?;
        Ok(CostTrend::of(allowed(context, points)?))
    }

    async fn correlations(&self, context: &Context<'_>) -> Result<Vec<Correlation>> {
        let rows = self.costing.summary.correlations.of(self.model()).into_iter();
        let rows = rows.map(|([first, second], row)| Correlation {
            first,
            second,
            first_keeps: row.first,
            second_keeps: row.second,
            both_keep: row.joint,
        });
        allowed(context, rows)
    }
}
