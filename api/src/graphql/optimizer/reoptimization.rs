//! The conditions that are watched, the log of what came of that, and the settings for it.

use async_graphql::{Context, Enum, SimpleObject};
use braid_analysis::optimizer::{self, ConditionState, Policy};
use chrono::{DateTime, Utc};

use super::Technique;
use crate::error::Result;
use crate::graphql::limits::allowed;
use crate::graphql::page::{Connection, cursor, page_size, slice};
use crate::graphql::service;
use crate::service::Page;
use crate::service::optimizer::LoggedReoptimization;

/// An inequality between two figures, under which a choice of the optimizer stays right.
#[derive(SimpleObject)]
pub(super) struct OptimalityCondition {
    technique: Technique,
    text: String,
    left: f64,
    right: f64,
    holds: bool,
    /// It is not watched itself, but followed from two that are.
    implied: bool,
}

/// A new search for a flow's best plan. It changes no flow: the new plan is among the proposals.
#[derive(SimpleObject)]
pub(in crate::graphql) struct Reoptimization {
    /// Counts from 1, over all flows.
    number: i64,
    flow: String,
    version: i32,
    /// The time of the run that led to it.
    at: DateTime<Utc>,
    trigger: ReoptimizationTrigger,
    /// Up to 20 that were broken.
    conditions: Vec<OptimalityCondition>,
    /// The decisions that were searched for again.
    searched: usize,
    /// The decisions that were taken over, since their conditions held.
    kept: usize,
    /// The plan is another than before.
    changed: bool,
    /// The time of the old plan under the new statistics.
    seconds_before: f64,
    seconds_after: f64,
    /// The reasons of the new plan's proposals, and the advice that is watched.
    plan: Vec<String>,
}

#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "optimizer::Trigger")]
pub(super) enum ReoptimizationTrigger {
    /// When arriving statistics break a condition.
    OnDemand,
    /// With the first run after each period.
    Periodic,
    Off,
}

/// Times are those between the runs' own instants.
#[derive(SimpleObject)]
pub(super) struct ReoptimizationSettings {
    trigger: ReoptimizationTrigger,
    period_seconds: f64,
    /// No condition is tested on a younger plan.
    minimum_age_seconds: f64,
    /// The relative amount by which a condition must fail.
    margin: f64,
    /// In how many runs in a row it must do so.
    patience: u32,
}

pub(super) async fn page(
    context: &Context<'_>,
    flow: Option<&str>,
    first: i32,
    after: Option<String>,
) -> Result<Connection<Reoptimization>> {
    let skipped: usize = cursor(after.clone())?.unwrap_or(0);
    let wanted = skipped.saturating_add(page_size(Some(first))? + 1).min(i32::MAX as usize);
    let (logged, total) = service(context).reoptimizations(flow, wanted).await?;
    let (page, page_info) = slice(logged, Some(first), after)?;
    let items = allowed(context, page.items.into_iter().map(Into::into))?;
    Ok(Connection::new(Page { items, total, has_next: page.has_next }, page_info))
}

impl From<ConditionState> for OptimalityCondition {
    fn from(ConditionState { technique, text, left, right, holds, is_implied }: ConditionState) -> Self {
        Self { technique: technique.into(), text, left, right, holds, implied: is_implied }
    }
}

impl From<LoggedReoptimization> for Reoptimization {
    fn from(LoggedReoptimization { id, flow, version, event }: LoggedReoptimization) -> Self {
        Self {
            number: id,
            flow,
            version,
            at: DateTime::from_timestamp_micros(event.at).unwrap_or_default(),
            trigger: event.trigger.into(),
            conditions: event.broken.into_iter().map(Into::into).collect(),
            searched: event.searched,
            kept: event.kept,
            changed: event.is_changed,
            seconds_before: event.seconds_before,
            seconds_after: event.seconds_after,
            plan: event.plan,
        }
    }
}

impl From<Policy> for ReoptimizationSettings {
    fn from(Policy { trigger, period, minimum_age, margin, patience }: Policy) -> Self {
        Self { trigger: trigger.into(), period_seconds: period, minimum_age_seconds: minimum_age, margin, patience }
    }
}
