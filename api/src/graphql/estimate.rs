//! Estimated rows and times, and what merging flows would save.

use std::sync::Arc;

use async_graphql::{Context, Enum, Object, SimpleObject};
use braid_analysis::{consolidation, cost};
use braid_schema::StepId;
use braid_store::Revision;

use super::dataset::Dataset;
use super::flow::{Flow, FlowList};
use super::limits::allowed;
use super::page::Connection;
use super::service;
use super::step::{Graph, Step};
use crate::error::Result;
use crate::service::measurements::{Costing, Question};
use crate::service::{Merged, compute};

pub(super) struct Estimate {
    graph: Graph,
    estimate: cost::Estimate,
}

#[derive(SimpleObject)]
pub(super) struct StepEstimate {
    step: Step,
    /// Those that it hands on.
    rows: f64,
    /// For a step with several readers, this includes storing its rows and reading them back.
    seconds: f64,
    /// It is opaque, or calls a flow whose steps it does not hold, and that work is left out.
    partial: bool,
}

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

impl Estimate {
    /// The price that `Flow.cost` gives, but without the flows that it calls. In the past, only stated sizes count.
    pub async fn of_flow(context: &Context<'_>, flow: &Flow, inlined: Arc<braid_schema::Flow>) -> Result<Self> {
        if flow.as_of.is_some_and(|revision| revision != service(context).revision()) {
            return Self::of(context, Graph::Single(inlined), flow.as_of).await;
        }
        let question = Question { is_draft: flow.draft, ..Question::default() };
        let Costing { flow, statistics, measured, .. } = service(context).costing_for(&flow.stored, question).await?;
        compute(move |_| {
            let is_as_stored = flow.model.extracted_calls().next().is_none();
            let measured = if is_as_stored { measured } else { measured.carried(&flow.model, &inlined) };
            let estimate = cost::price(&inlined, &cost::Model::new(&statistics, &measured, statistics.engine));
            Self { estimate, graph: Graph::Single(inlined) }
        })
        .await
    }

    /// As the run-time objective prices it now, or did at a revision.
    pub async fn of(context: &Context<'_>, graph: Graph, as_of: Option<Revision>) -> Result<Self> {
        let objective = service(context).run_time(as_of).await?;
        compute(move |_| Self { estimate: cost::estimate(graph.flow(), objective.statistics()), graph }).await
    }
}

/// Rests on what runs measured, else on the row counts that users gave and on fixed guesses. It serves to compare plans.
#[Object]
impl Estimate {
    /// The time of all steps as measured, else on one core of an engine like DuckDB.
    async fn seconds(&self) -> f64 {
        self.estimate.seconds()
    }

    /// The datasets that it reads and that have no row count. Each is taken to hold 100,000 rows.
    async fn assumed(&self, context: &Context<'_>) -> Result<Vec<Dataset>> {
        allowed(context, self.estimate.assumed().cloned().map(Dataset::from))
    }

    /// The work of some step is left out.
    async fn partial(&self) -> bool {
        self.estimate.is_partial()
    }

    async fn steps(&self, first: Option<i32>, after: Option<String>) -> Result<Connection<StepEstimate>> {
        let of_step = |id: StepId| {
            let cost::StepEstimate { rows, seconds, is_partial, .. } = self.estimate.step(id);
            StepEstimate { step: Step { graph: self.graph.clone(), id }, rows, seconds, partial: is_partial }
        };
        Connection::slice(self.graph.flow().step_ids().map(of_step), first, after)
    }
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
