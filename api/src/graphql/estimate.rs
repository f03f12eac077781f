//! Estimated rows and times.

use std::sync::Arc;

use async_graphql::{Context, Object, SimpleObject};
use braid_analysis::cost;
use braid_schema::StepId;
use braid_store::Revision;

use super::dataset::Dataset;
use super::flow::Flow;
use super::limits::allowed;
use super::page::Connection;
use super::service;
use super::step::{Graph, Step};
use crate::error::Result;
use crate::service::compute;
use crate::service::measurements::{Costing, Question};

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
