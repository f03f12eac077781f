//! A flow's proposals, and those that it has adopted.

use std::sync::Arc;

use async_graphql::{Context, ID, Object, SimpleObject};
use braid_analysis::optimizer::Proposal;
use braid_store::StoredFlow;
use tokio::sync::OnceCell;

use super::Technique;
use super::reoptimization::{self, OptimalityCondition, Reoptimization};
use crate::error::Result;
use crate::graphql::diff::FlowDiff;
use crate::graphql::flow::Flow;
use crate::graphql::limits::allowed;
use crate::graphql::page::{Connection, page_size};
use crate::graphql::service;
use crate::service::compute;
use crate::service::optimizer::{self, Optimized};

pub(in crate::graphql) struct Optimization {
    flow: Flow,
    optimized: OnceCell<Arc<Optimized>>,
}

struct OptimizationProposal {
    optimized: Arc<Optimized>,
    /// The proposals whose changes it shows. It has all before them too.
    shown: std::ops::RangeInclusive<usize>,
    draft: OnceCell<Arc<StoredFlow>>,
}

/// Proposals that were made a version.
#[derive(SimpleObject)]
struct Adoption {
    /// The version that it made.
    version: i32,
    /// The version that was optimized.
    from: i32,
    /// One for each proposal.
    techniques: Vec<Technique>,
    reasons: Vec<String>,
    /// As they were estimated then.
    seconds_before: f64,
    seconds_after: f64,
    uses_defaults: bool,
}

impl Optimization {
    pub fn of(flow: &Flow) -> Self {
        Self { flow: flow.clone(), optimized: OnceCell::new() }
    }

    async fn optimized(&self, context: &Context<'_>) -> Result<&Arc<Optimized>> {
        let Flow { stored, as_of, draft } = &self.flow;
        self.optimized
            .get_or_try_init(async || service(context).optimize(stored, *as_of, *draft).await.map(Arc::new))
            .await
    }
}

/// Times are the work of all steps in one run, in seconds.
#[Object]
impl Optimization {
    /// Of the flow as it is.
    async fn seconds(&self, context: &Context<'_>) -> Result<f64> {
        Ok(self.optimized(context).await?.optimization.seconds())
    }

    /// With all proposals.
    async fn optimized_seconds(&self, context: &Context<'_>) -> Result<f64> {
        let Optimized { optimization, proposals, .. } = &**self.optimized(context).await?;
        Ok(proposals.last().map_or_else(|| optimization.seconds(), |last| last.seconds_after))
    }

    /// Some of its figures rest on rows or times that no run has measured.
    async fn uses_defaults(&self, context: &Context<'_>) -> Result<bool> {
        Ok(self.optimized(context).await?.uses_defaults)
    }

    /// False if a heuristic stood in for a search, or the budget ended it.
    async fn exact(&self, context: &Context<'_>) -> Result<bool> {
        Ok(self.optimized(context).await?.optimization.is_exact())
    }

    /// What a reader of the figures should know.
    async fn notes(&self, context: &Context<'_>) -> Result<Vec<String>> {
        Ok(self.optimized(context).await?.notes.clone())
    }

    /// At most 50. Each builds on those before it, and is cheaper.
    async fn proposals(&self, context: &Context<'_>) -> Result<Vec<OptimizationProposal>> {
        let optimized = self.optimized(context).await?;
        allowed(
            context,
            (0..optimized.proposals.len()).map(|place| OptimizationProposal::new(optimized, place..=place)),
        )
    }

    /// All proposals as one, beside the flow as it is. Its technique is that which saves the most.
    async fn best(&self, context: &Context<'_>) -> Result<Option<OptimizationProposal>> {
        let optimized = self.optimized(context).await?;
        Ok(optimized.proposals.len().checked_sub(1).map(|last| OptimizationProposal::new(optimized, 0..=last)))
    }

    /// The latest adoption that this version holds, which `undoOptimization` takes back.
    async fn adopted(&self, context: &Context<'_>) -> Result<Option<Adoption>> {
        let adoption =
            |optimizer::Adoption {
                 from, techniques, reasons, seconds_before, seconds_after, uses_defaults, ..
             }| {
                let techniques = techniques.into_iter().map(Into::into).collect();
                Adoption { version: from + 1, from, techniques, reasons, seconds_before, seconds_after, uses_defaults }
            };
        Ok(self.optimized(context).await?.adoptions.last().cloned().map(adoption))
    }

    /// Those under which the plan stays the best, at the latest statistics, the closest to breaking first.
    async fn conditions(
        &self,
        context: &Context<'_>,
        #[graphql(default = 20)] first: i32,
    ) -> Result<Vec<OptimalityCondition>> {
        let conditions = service(context).conditions(self.optimized(context).await?.clone()).await?;
        allowed(context, conditions.into_iter().take(page_size(Some(first))?).map(Into::into))
    }

    /// The number of all `conditions`.
    async fn condition_count(&self, context: &Context<'_>) -> Result<usize> {
        Ok(service(context).conditions(self.optimized(context).await?.clone()).await?.len())
    }

    /// The times that arriving statistics had any of its versions optimized again, the latest first.
    async fn events(
        &self,
        context: &Context<'_>,
        #[graphql(default = 100)] first: i32,
        after: Option<String>,
    ) -> Result<Connection<Reoptimization>> {
        reoptimization::page(context, Some(&self.flow.stored.name), first, after).await
    }
}

impl OptimizationProposal {
    fn new(optimized: &Arc<Optimized>, shown: std::ops::RangeInclusive<usize>) -> Self {
        Self { optimized: optimized.clone(), shown, draft: OnceCell::new() }
    }

    fn changes(&self) -> &[Proposal] {
        &self.optimized.proposals[self.shown.clone()]
    }

    async fn draft(&self) -> Result<&Arc<StoredFlow>> {
        let (optimized, last) = (self.optimized.clone(), *self.shown.end());
        self.draft.get_or_try_init(|| compute(move |_| Arc::new(optimized.draft(&optimized.proposals[last])))).await
    }
}

/// A flow that gives the same rows in less time.
#[Object]
impl OptimizationProposal {
    /// For `adoptProposal`, which adopts it with those before it. It outlives a restart.
    async fn id(&self) -> Result<ID> {
        Ok(self.optimized.id(self.draft().await?).into())
    }

    async fn technique(&self) -> Technique {
        let saving = |proposal: &Proposal| proposal.seconds_before - proposal.seconds_after;
        let changes = self.changes();
        changes.iter().fold(&changes[0], |most, it| if saving(it) > saving(most) { it } else { most }).technique.into()
    }

    /// What to do, and why that is cheaper.
    async fn reason(&self) -> String {
        self.changes().iter().map(|proposal| &*proposal.reason).collect::<Vec<_>>().join(" ")
    }

    /// The whole flow's time with the proposals before it.
    async fn seconds_before(&self) -> f64 {
        self.optimized.proposals[*self.shown.start()].seconds_before
    }

    async fn seconds_after(&self) -> f64 {
        self.optimized.proposals[*self.shown.end()].seconds_after
    }

    /// Its saving rests on rows or times that no run has measured, such as those of a step that it adds.
    async fn uses_defaults(&self) -> bool {
        self.changes().iter().any(|proposal| proposal.uses_defaults)
    }

    /// The names of the steps that it moves or changes, or whose input it changes.
    async fn steps(&self, context: &Context<'_>) -> Result<Vec<String>> {
        let steps: std::collections::BTreeSet<_> = self.changes().iter().flat_map(|proposal| &proposal.steps).collect();
        allowed(context, steps.into_iter().map(|step| self.optimized.costing.flow.model.step(*step).name.clone()))
    }

    /// A draft.
    async fn flow(&self) -> Result<Flow> {
        Ok(Flow::draft(self.draft().await?))
    }

    /// From the flow with the proposals before it.
    async fn diff(&self) -> Result<FlowDiff> {
        let (optimized, earlier, after) =
            (self.optimized.clone(), self.shown.start().checked_sub(1), self.draft().await?.clone());
        compute(move |_| {
            let before = earlier.map(|place| optimized.draft(&optimized.proposals[place]));
            FlowDiff::between(before.as_ref().unwrap_or(&optimized.costing.flow), &after)
        })
        .await
    }
}
