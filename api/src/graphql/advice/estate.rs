//! The schedule of the estate's jobs.

use std::sync::Arc;

use async_graphql::{Context, Object};
use braid_analysis::advice::estate;

use super::marks::{AdviceBasis, AdviceDoubt, AdviceLink, SimulatedRuns, basis_note, notes};
use super::ranges::trial;
use crate::error::Result;
use crate::graphql::flow::Flow;
use crate::graphql::limits::allowed;
use crate::graphql::page::Connection;
use crate::service::advice::ScheduledEstate;
use crate::service::compute;

pub(super) struct EstateSchedule(pub Arc<ScheduledEstate>);

/// By its place in the order of starts.
pub(in crate::graphql) struct ScheduledJob(Arc<ScheduledEstate>, usize);

impl EstateSchedule {
    fn doubtful(&self) -> usize {
        self.0.schedule.jobs.iter().filter(|job| !job.doubts.is_empty()).count()
    }
}

/// Two jobs without doubts may run at once unless one waits for the other, directly or through third ones.
#[Object]
impl EstateSchedule {
    async fn basis(&self) -> AdviceBasis {
        self.0.basis.into()
    }

    /// No job has doubts.
    async fn certain(&self) -> bool {
        self.doubtful() == 0
    }

    /// The budget ended before all callees and names were looked into. The jobs concerned have doubts.
    async fn truncated(&self) -> bool {
        self.0.schedule.truncated
    }

    /// What to know before following it.
    async fn notes(&self) -> Vec<String> {
        let doubts =
            format!("Jobs with doubts ({}) may depend on others in ways that lineage does not show.", self.doubtful());
        let notes = notes([
            (self.doubtful() > 0, &doubts),
            (self.0.schedule.truncated, "The budget ended before all callees and names were looked into."),
            (self.0.jobs.len() > 1, "Every job is taken to run once, be it daily, monthly, a first load or a test."),
        ]);
        basis_note(self.0.basis).into_iter().chain(notes).collect()
    }

    /// One job after the other.
    async fn serial_seconds(&self) -> f64 {
        self.0.schedule.serial_seconds
    }

    async fn seconds(&self) -> f64 {
        self.0.schedule.seconds
    }

    /// The least that any number of cores could give.
    async fn longest_path_seconds(&self) -> f64 {
        self.0.schedule.longest_path_seconds
    }

    async fn waves(&self) -> usize {
        self.0.schedule.jobs.iter().map(|job| job.wave).max().unwrap_or(0)
    }

    /// By their starts.
    async fn jobs(&self, first: Option<i32>, after: Option<String>) -> Result<Connection<ScheduledJob>> {
        Connection::slice(
            (0..self.0.schedule.jobs.len()).map(|place| ScheduledJob(self.0.clone(), place)),
            first,
            after,
        )
    }

    /// Starts each job as soon as those that it waits for have ended and a core is free.
    async fn simulation(
        &self,
        #[graphql(default = 1)] seed: i32,
        #[graphql(default = 20)] runs: i32,
        #[graphql(default = 0.2, desc = "Each time is drawn from within this share around its estimate.")]
        variation: f64,
    ) -> Result<SimulatedRuns> {
        let (trial, scheduled) = (trial(seed, ("runs", runs), variation)?, self.0.clone());
        compute(move |cancel| scheduled.schedule.simulate(&trial, cancel).into()).await
    }
}

impl ScheduledJob {
    fn job(&self) -> &estate::ScheduledJob {
        &self.0.schedule.jobs[self.1]
    }
}

#[Object]
impl ScheduledJob {
    async fn flow(&self) -> Flow {
        Flow::now(&self.0.jobs[self.job().job].0)
    }

    /// From 1. It waits only for jobs of earlier waves.
    async fn wave(&self) -> usize {
        self.job().wave
    }

    /// From 0.
    async fn core(&self) -> usize {
        self.job().slot.core
    }

    /// In seconds.
    async fn start(&self) -> f64 {
        self.job().slot.start
    }

    async fn end(&self) -> f64 {
        self.job().slot.end
    }

    /// Its time rests on runs.
    async fn measured(&self) -> bool {
        self.0.jobs[self.job().job].1
    }

    /// It lies on the longest path.
    async fn critical(&self) -> bool {
        self.job().is_critical
    }

    /// The gravest, and at most 8.
    async fn doubts(&self, context: &Context<'_>) -> Result<Vec<AdviceDoubt>> {
        allowed(context, self.job().doubts.iter().map(AdviceDoubt::from))
    }

    /// Of several writers of a dataset only the last, which waits for the others.
    async fn waits_for(&self, context: &Context<'_>) -> Result<Vec<AdviceLink>> {
        allowed(context, self.job().waits_for.iter().map(|it| AdviceLink::new(it, None, &self.0.jobs[it.from].0.name)))
    }
}
