//! Schedules, stage groups and batches.

mod batch_request;
mod batching;
mod estate;
mod marks;
mod pipeline;
mod ranges;
mod schedule;
mod threads;

use async_graphql::{Context, Object};
use batch_request::{BatchCostInput, BatchGoal, BatchRequest, DistinctValuesInput};
use batching::Batching;
use braid_analysis::Cancel;
use braid_analysis::advice::{Subject, parallel};
use estate::EstateSchedule;
pub(super) use estate::ScheduledJob;
use pipeline::Pipeline;
use schedule::{Schedule, TaskGrain};
use threads::{PipelineInput, ThreadShare};

use self::ranges::{CORES, COUNT, POSITIVE, SECONDS, THREADS};
use super::arguments::{number, share, whole};
use super::flow::Flow;
use super::service;
use crate::error::Result;
use crate::service::measurements::{Costing, Question};

#[derive(Default)]
pub(super) struct AdviceQueries;

#[Object]
impl AdviceQueries {
    /// When the estate's jobs can run, by what they and their callees read and write. A job is a flow with this prefix
    /// and tag that no other such flow calls. Each runs once, and takes one core.
    async fn estate_schedule(
        &self,
        context: &Context<'_>,
        #[graphql(default = 4)] cores: i32,
        prefix: Option<String>,
        tag: Option<String>,
    ) -> Result<EstateSchedule> {
        let cores = whole("cores", cores, THREADS)?;
        Ok(EstateSchedule(service(context).estate_schedule(prefix.unwrap_or_default(), tag, cores).await?))
    }

    /// Shares threads between the pipelines of up to 1,000 flows, by their loads. Each gets at least one.
    async fn shared_pipelines(
        &self,
        context: &Context<'_>,
        flows: Vec<PipelineInput>,
        threads: i32,
        #[graphql(default = 0.0, desc = "As in `Advice.pipeline`.")] slack_seconds: f64,
        #[graphql(default = 0.00001, desc = "As in `Advice.pipeline`.")] added_operator_seconds: f64,
    ) -> Result<Vec<ThreadShare>> {
        let slack = number("slackSeconds", slack_seconds, SECONDS)?;
        let added = number("addedOperatorSeconds", added_operator_seconds, SECONDS)?;
        ThreadShare::all(context, flows, whole("threads", threads, THREADS)?, slack, added).await
    }
}

pub(super) struct Advice(pub Flow);

/// Times are those of `Flow.cost`. Advice changes no flow.
#[Object]
impl Advice {
    /// Which of its steps, statements or job entries can run at once.
    #[expect(clippy::too_many_arguments, reason = "they are the field's arguments")]
    async fn schedule(
        &self,
        context: &Context<'_>,
        #[graphql(default = 4)] cores: i32,
        #[graphql(
            desc = "The most lanes at once, if more than the cores. Lanes that share a core overlap only their waits."
        )]
        threads: Option<i32>,
        #[graphql(default = true, desc = "If false, `looseLinks` are dropped, and lineage alone orders those tasks.")]
        keep_order: bool,
        #[graphql(desc = "By default statements, if several have an effect, and else steps.")] grain: Option<TaskGrain>,
        #[graphql(default = false, desc = "Look for further parallel work only in the slowest lane of each Fork.")]
        critical_path_only: bool,
        #[graphql(default = 10, desc = "Those of a loop that no run has counted.")] rounds: i32,
        #[graphql(
            default = 0.05,
            desc = "The part of a step's time that needs no core, where no run has measured it."
        )]
        wait_share: f64,
        #[graphql(desc = "By default that of `statisticsSettings`, or 0 if no time was measured.")]
        thread_start_seconds: Option<f64>,
    ) -> Result<Schedule> {
        let cores = whole("cores", cores, CORES)?;
        let threads = threads.map_or(Ok(cores), |threads| whole("threads", threads, cores..=*CORES.end()))?;
        let (rounds, wait_share) = (whole("rounds", rounds, COUNT)? as f64, share("waitShare", wait_share)?);
        let thread_start =
            thread_start_seconds.map(|start| number("threadStartSeconds", start, SECONDS)).transpose()?;
        let advising = self.ask(context, move |subject, costing, cancel| {
            let options = parallel::Options {
                cores,
                threads,
                thread_start,
                usual_thread_start: costing.settings.thread_start,
                wait_share,
                rounds,
                keeps_order: keep_order,
                critical_path_only,
                grain: grain.map(Into::into),
            };
            (parallel::schedule(subject, &options, cancel), costing.is_divided)
        });
        let (found, is_divided) = advising.await?;
        Schedule::new(&self.0, found, keep_order, is_divided)
    }

    /// Groups its steps into stages, each a thread, that work on successive messages at once. A message is one run.
    async fn pipeline(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The most stages. By default, the fewest that keep the pace of the slowest step.")]
        threads: Option<i32>,
        #[graphql(default = 1000, desc = "How many the times are for.")] messages: i32,
        #[graphql(default = 0.0, desc = "How much longer than the slowest step a stage may take.")] slack_seconds: f64,
        #[graphql(default = false, desc = "Try every grouping, if there are at most 10 operators.")] exhaustive: bool,
        #[graphql(default = 0.00001, desc = "What a Copy, And or Xor takes for a message.")]
        added_operator_seconds: f64,
    ) -> Result<Pipeline> {
        let options = braid_analysis::advice::pipeline::Options {
            threads: threads.map(|threads| whole("threads", threads, THREADS)).transpose()?,
            slack: number("slackSeconds", slack_seconds, SECONDS)?,
            is_exhaustive: exhaustive,
        };
        let added = number("addedOperatorSeconds", added_operator_seconds, SECONDS)?;
        Pipeline::of(context, self, options, added, whole("messages", messages, COUNT)?).await
    }

    /// How to batch messages that agree on a key, so that work which depends only on the key is done once. A message
    /// is one row of the flow's input.
    #[expect(clippy::too_many_arguments, reason = "they are the field's arguments")]
    async fn batching(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "Messages a second.")] rate: f64,
        #[graphql(desc = "The seconds that a message may take from its arrival to its result.")] latency_limit: f64,
        #[graphql(default_with = "BatchGoal::LeastLatency")] goal: BatchGoal,
        #[graphql(desc = "The dataset or step that brings the messages. By default, the flow's main input.")]
        input: Option<String>,
        #[graphql(desc = "Up to 8 columns of the input, in place of those that pay.")] keys: Option<Vec<String>>,
        #[graphql(desc = "A column that is left out is taken to have 100.")] distinct: Option<Vec<DistinctValuesInput>>,
        #[graphql(default = 0.05, desc = "The part of a message's time that a key must let messages share.")]
        min_saving: f64,
        #[graphql(desc = "In place of what the steps' times give.")] cost: Option<BatchCostInput>,
    ) -> Result<Batching> {
        let request = BatchRequest {
            rate: number("rate", rate, POSITIVE)?,
            latency_limit: number("latencyLimit", latency_limit, POSITIVE)?,
            least_saving: share("minSaving", min_saving)?,
            distinct: distinct.unwrap_or_default(),
            goal,
            input,
            keys,
            cost,
        };
        let model = self.0.stored.model.clone();
        self.ask(context, move |subject, costing, cancel| {
            request.answer(model, subject, cancel).map(|batching| batching.divided(costing.is_divided))
        })
        .await?
    }
}

impl Advice {
    async fn ask<T: Send + 'static>(
        &self,
        context: &Context<'_>,
        adviser: impl FnOnce(Subject<'_>, &Costing, &Cancel) -> T + Send + 'static,
    ) -> Result<T> {
        let Flow { stored, as_of, draft } = &self.0;
        service(context)
            .advise(stored, Question { as_of: *as_of, is_draft: *draft, ..Question::default() }, adviser)
            .await
    }
}
