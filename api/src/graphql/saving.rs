//! What merging flows would save.

use std::sync::Arc;

use async_graphql::{Context, Enum, Object, SimpleObject};
use braid_analysis::consolidation;

use super::dataset::Dataset;
use super::flow::{Flow, FlowList};
use super::limits::allowed;
use super::page::Connection;
use super::service;
use crate::error::Result;
use crate::service::Merged;

pub(super) struct Saving {
    saving: Arc<consolidation::Saving>,
    flows: FlowList,
}

#[derive(Enum, clap::ValueEnum, Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum SavingOrder {
    /// The most seconds saved first, then the most steps.
    #[default]
    RunTime,
    /// The most steps saved first, then the most shared.
    Steps,
}

/// What keeps flows from running as one.
#[derive(SimpleObject)]
struct MergeObstacle {
    kind: MergeObstacleKind,
    message: String,
}

#[derive(Enum, Clone, Copy, PartialEq, Eq)]
enum MergeObstacleKind {
    /// They write the same dataset, or each reads what the other writes. Nothing is saved.
    Conflict,
    /// A third flow has to run after one and before the other. Nothing is saved.
    FlowBetween,
    /// A job runs one or the other. Steps can be saved, but no run time.
    OppositeBranches,
}

impl Saving {
    pub async fn page(
        context: &Context<'_>,
        estate: &Merged,
        order: SavingOrder,
        first: Option<i32>,
        after: Option<String>,
    ) -> Result<Connection<Self>> {
        let mut savings = service(context).savings(estate).await?.to_vec();
        if order == SavingOrder::Steps {
            savings.sort_by_key(|saving| std::cmp::Reverse(saving.size()));
        }
        let with_flows = |saving: Arc<consolidation::Saving>| {
            let flows = saving.flows.iter().filter_map(|name| estate.requirements.get(name)).cloned().collect();
            Self { saving, flows: FlowList(flows, None) }
        };
        Connection::slice(savings.into_iter().map(with_flows), first, after)
    }
}

/// Flows that share work, and what merging them would save.
#[Object]
impl Saving {
    /// 2 to 100, in name order. No flow is in two savings that have no obstacles, so those add up.
    async fn flows(&self, context: &Context<'_>) -> Result<Vec<Flow>> {
        self.flows.resolve(context)
    }

    /// The steps of the merged graph that several of the flows use.
    async fn shared_steps(&self) -> usize {
        self.saving.shared_steps
    }

    /// The datasets that those steps read.
    async fn shared_sources(&self, context: &Context<'_>) -> Result<Vec<Dataset>> {
        allowed(context, self.saving.shared_sources.iter().cloned().map(Dataset::from))
    }

    /// The steps of the flows, each as a multi-flow of its own.
    async fn separate_steps(&self) -> usize {
        self.saving.steps.separate
    }

    /// Under the objective of the fewest steps.
    async fn saved_steps(&self) -> usize {
        self.saving.saved_steps()
    }

    /// The estimated time to run each flow once.
    async fn separate_seconds(&self) -> f64 {
        self.saving.seconds.separate
    }

    /// Estimated, under the objective of the least run time. 0 if there is an obstacle.
    async fn saved_seconds(&self) -> f64 {
        self.saving.saved_seconds()
    }

    /// The datasets that the flows read and that have no row count. Each is taken to hold 100,000 rows.
    async fn assumed(&self, context: &Context<'_>) -> Result<Vec<Dataset>> {
        allowed(context, self.saving.assumed.iter().cloned().map(Dataset::from))
    }

    /// Opaque steps or calls do work that the times leave out.
    async fn partial(&self) -> bool {
        self.saving.is_partial
    }

    async fn obstacles(&self) -> Vec<MergeObstacle> {
        let describe = |obstacle: &consolidation::Obstacle| {
            let kind = match obstacle {
                consolidation::Obstacle::Conflict(_) => MergeObstacleKind::Conflict,
                consolidation::Obstacle::FlowBetween { .. } => MergeObstacleKind::FlowBetween,
                consolidation::Obstacle::OppositeBranches { .. } => MergeObstacleKind::OppositeBranches,
            };
            MergeObstacle { kind, message: obstacle.to_string() }
        };
        self.saving.obstacles.iter().map(describe).collect()
    }
}
