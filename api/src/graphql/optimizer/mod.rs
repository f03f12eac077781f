//! Cheaper versions of a flow.

mod optimization;
mod reoptimization;

use async_graphql::{Context, Enum, ID, Object};
use braid_analysis::optimizer::{self, Arrivals, Wishes};
pub(super) use optimization::Optimization;
pub(super) use reoptimization::Reoptimization;
use reoptimization::{ReoptimizationSettings, ReoptimizationTrigger};

use super::flow::Flow;
use super::page::Connection;
use super::service;
use crate::error::{Code, Result};

#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "optimizer::Technique")]
enum Technique {
    /// A filter, or another step that drops rows, moves upstream.
    EarlySelection,
    /// Adjacent filters change places.
    FilterOrder,
    /// Columns are left out, or dropped sooner.
    EarlyProjection,
    JoinOrder,
    /// An input of a join is aggregated before it.
    EarlyGroupBy,
    /// A router's cases change places.
    SwitchOrder,
    /// A value that several cases of a router test is worked out once.
    SwitchMerge,
    /// A join, an aggregate or a distinct sorts and merges where it hashed, or the other way round.
    SortVariant,
    /// Only in conditions: those of the stages that `watchAdvice` watches.
    Vectorization,
    /// Only in conditions: those of the batches that `watchAdvice` watches.
    Batching,
}

#[derive(Default)]
pub(super) struct OptimizerQueries;

#[Object]
impl OptimizerQueries {
    /// The times that arriving statistics had a flow optimized again, the latest first.
    async fn reoptimizations(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "Only those of the flow of this name.")] flow: Option<String>,
        #[graphql(default = 100)] first: i32,
        after: Option<String>,
    ) -> Result<Connection<Reoptimization>> {
        reoptimization::page(context, flow.as_deref(), first, after).await
    }

    async fn reoptimization_settings(&self, context: &Context<'_>) -> Result<ReoptimizationSettings> {
        Ok(service(context).reoptimization_policy().await?.into())
    }
}

#[derive(Default)]
pub(super) struct OptimizerMutations;

#[Object]
impl OptimizerMutations {
    /// Gives a flow a new version with a proposal and all before it. That version stands until the flow's file changes.
    /// It is a `CONFLICT` if the flow has changed since, or its statistics no longer lead to that proposal.
    async fn adopt_proposal(&self, context: &Context<'_>, id: ID) -> Result<Flow> {
        Ok(Flow::now(&service(context).adopt_proposal(&id).await?))
    }

    /// Gives a flow a new version, which is as it was before its latest adoption.
    async fn undo_optimization(&self, context: &Context<'_>, flow: String) -> Result<Flow> {
        Ok(Flow::now(&service(context).undo_optimization(&flow).await?))
    }

    /// For the whole estate. What is left out stays as it is.
    async fn set_reoptimization(
        &self,
        context: &Context<'_>,
        trigger: Option<ReoptimizationTrigger>,
        period_seconds: Option<f64>,
        minimum_age_seconds: Option<f64>,
        margin: Option<f64>,
        patience: Option<u32>,
    ) -> Result<ReoptimizationSettings> {
        let changing = service(context).set_reoptimization_policy(move |policy| {
            policy.trigger = trigger.map_or(policy.trigger, Into::into);
            policy.period = period_seconds.unwrap_or(policy.period);
            policy.minimum_age = minimum_age_seconds.unwrap_or(policy.minimum_age);
            policy.margin = margin.unwrap_or(policy.margin);
            policy.patience = patience.unwrap_or(policy.patience);
        });
        Ok(changing.await?.into())
    }

    /// From a flow's next run on, also watches the conditions of its advised stages, its batches or both. With neither,
    /// that ends.
    async fn watch_advice(
        &self,
        context: &Context<'_>,
        flow: String,
        #[graphql(default)] stages: bool,
        #[graphql(desc = "Messages a second. Give it with `latencyLimit` to watch batches.")] rate: Option<f64>,
        #[graphql(desc = "In seconds.")] latency_limit: Option<f64>,
    ) -> Result<Flow> {
        let batches = match (rate, latency_limit) {
            (None, None) => None,
            (Some(rate), Some(latency_limit)) if [rate, latency_limit].iter().all(|it| (1e-9..=1e9).contains(it)) => {
                Some(Arrivals { rate, latency_limit })
            }
            _ => {
                return Err(
                    Code::InvalidInput.because("give both `rate` and `latencyLimit`, each above 0 and at most 1e9")
                );
            }
        };
        Ok(Flow::now(&service(context).watch_advice(flow, Wishes { stages, batches }).await?))
    }
}
