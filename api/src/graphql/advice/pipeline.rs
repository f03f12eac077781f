//! The stage groups of one flow.

use std::sync::Arc;

use async_graphql::{Context, Enum, Object, SimpleObject};
use braid_analysis::advice::pipeline::{self, Change, MAX_EXHAUSTIVE, MAX_OPERATORS, Vectorized, pipelined_seconds};
use braid_analysis::advice::{TimeBasis, simulation};

use super::Advice;
use super::marks::{AdviceBasis, AdviceDoubt, DIVIDED, basis_note, notes};
use super::ranges::{COUNT, POSITIVE, SECONDS, SIMULATED, trial};
use crate::error::{Code, Result};
use crate::graphql::arguments::{number, whole};
use crate::graphql::limits::allowance;
use crate::graphql::step::Step;
use crate::service::compute;

#[derive(Clone)]
pub(super) struct Pipeline {
    pub model: Arc<braid_schema::Flow>,
    /// An error says why no pipeline applies.
    pub found: Arc<Result<(Vectorized, pipeline::Pipeline), String>>,
    pub messages: usize,
    pub is_exhaustive: bool,
    pub is_divided: bool,
}

/// One thread.
#[derive(SimpleObject)]
struct PipelineStage {
    steps: Vec<Step>,
    /// Places in `Pipeline.operators`.
    operators: Vec<usize>,
    /// For one message.
    seconds: f64,
    /// No stage takes longer.
    bottleneck: bool,
}

#[derive(SimpleObject)]
struct PipelineOperator {
    kind: PipelineOperatorKind,
    /// An added one has that of the step that it serves.
    name: String,
    steps: Vec<Step>,
    seconds: f64,
    /// The places of the operators whose messages it takes.
    inputs: Vec<usize>,
    /// Those of the operators that send it only the ids of messages.
    token_inputs: Vec<usize>,
}

#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "pipeline::OperatorKind")]
enum PipelineOperatorKind {
    /// Steps of the flow.
    Steps,
    /// Gives each of several readers the message.
    Copy,
    /// Ends the paths of a router, and releases messages in their order.
    Xor,
    /// Holds a message until an earlier write to the same dataset has reported it.
    And,
    /// Makes a message of each round of a foreach.
    Split,
    /// Puts those together again.
    UnionAll,
}

/// Whether to replace a running pipeline by the advised one.
#[derive(SimpleObject)]
struct PipelineChange {
    /// To drain the old one's queues.
    flush_seconds: f64,
    /// The new one's time for the period's messages, less the old one's.
    change_seconds: f64,
    /// The two add up to no more than 0.
    pays: bool,
}

/// Figures of a discrete-event simulation, not of real runs.
#[derive(SimpleObject)]
struct SimulatedPipeline {
    /// Always true.
    simulated: bool,
    messages: usize,
    seconds: f64,
    /// Messages a second.
    throughput: Option<f64>,
    /// From entering the first stage to leaving the last.
    mean_latency_seconds: f64,
    longest_queue: usize,
    /// How often a stage got a message out of its turn.
    out_of_order: usize,
    /// The budget allowed fewer messages than were asked for.
    truncated: bool,
}

impl Pipeline {
    pub async fn of(
        context: &Context<'_>,
        advice: &Advice,
        options: pipeline::Options,
        added: f64,
        messages: usize,
    ) -> Result<Self> {
        let grouping = advice.ask(context, move |subject, costing, cancel| {
            let found = pipeline::vectorize(subject, added, cancel).map(|vectorized| {
                let grouped = vectorized.network.group(&options);
                (vectorized, grouped)
            });
            (Arc::new(found), costing.is_divided)
        });
        let (model, (found, is_divided)) = (advice.0.stored.model.clone(), grouping.await?);
        Ok(Self { model, found, messages, is_exhaustive: options.is_exhaustive, is_divided })
    }

    fn vectorized(&self) -> Option<&Vectorized> {
        self.found.as_ref().as_ref().ok().map(|(vectorized, _)| vectorized)
    }

    fn grouped(&self) -> Option<&pipeline::Pipeline> {
        self.found.as_ref().as_ref().ok().map(|(_, grouped)| grouped)
    }

    fn steps(&self, steps: &[braid_schema::StepId]) -> Vec<Step> {
        steps.iter().map(|step| Step::of(&self.model, *step)).collect()
    }
}

/// Where it does not apply, its figures are null and its lists empty.
#[Object]
impl Pipeline {
    async fn applies(&self) -> bool {
        self.found.is_ok()
    }

    /// Why it does not.
    async fn reason(&self) -> Option<&String> {
        self.found.as_ref().as_ref().err()
    }

    async fn basis(&self) -> AdviceBasis {
        self.vectorized().map_or(TimeBasis::Defaults, |it| it.basis).into()
    }

    /// What to know before following it.
    async fn notes(&self) -> Vec<String> {
        let Some(found) = self.vectorized() else { return Vec::new() };
        let too_many = format!("It has more than {MAX_EXHAUSTIVE} operators, so only neighbours were grouped.");
        let notes = notes([
            (self.is_divided, DIVIDED),
            (true, "A message is one run. A pipeline helps a flow that runs often, and makes no single run faster."),
            (!found.doubts.is_empty(), "It has doubts, so successive runs may depend on each other unseen."),
            (self.is_exhaustive && found.network.operators.len() > MAX_EXHAUSTIVE, &too_many),
        ]);
        let ties = found.ties.iter().map(|tie| format!("Note that {tie}."));
        basis_note(found.basis).into_iter().chain(notes).chain(ties).collect()
    }

    /// The gravest, and at most 8.
    async fn doubts(&self) -> Vec<AdviceDoubt> {
        self.vectorized().into_iter().flat_map(|it| &it.doubts).map(AdviceDoubt::from).collect()
    }

    /// For all messages, one after the other.
    async fn serial_seconds(&self) -> Option<f64> {
        Some(self.vectorized()?.network.serial_seconds() * self.messages as f64)
    }

    /// For all messages, at most.
    async fn seconds(&self) -> Option<f64> {
        Some(pipelined_seconds(&self.grouped()?.times(), self.messages as f64))
    }

    /// Messages a second. Null if they take no time.
    async fn throughput(&self) -> Option<f64> {
        Some(1.0 / self.grouped()?.pace()).filter(|throughput| throughput.is_finite())
    }

    /// Each after those that feed it.
    async fn stages(&self, context: &Context<'_>) -> Result<Vec<PipelineStage>> {
        let pace = self.grouped().map(pipeline::Pipeline::pace);
        let describe = |stage: &pipeline::Stage| {
            let (steps, operators, seconds) = (self.steps(&stage.steps), stage.operators.clone(), stage.seconds);
            PipelineStage { steps, operators, seconds, bottleneck: Some(seconds) == pace }
        };
        allowance(context).take(self.grouped().into_iter().flat_map(|it| &it.stages).flat_map(|it| &it.steps))?;
        Ok(self.grouped().into_iter().flat_map(|it| &it.stages).map(describe).collect())
    }

    /// The full vectorization, in which each operator has a thread. Each comes after those that feed it.
    async fn operators(&self, context: &Context<'_>) -> Result<Vec<PipelineOperator>> {
        let Some(Vectorized { network, .. }) = self.vectorized() else { return Ok(Vec::new()) };
        allowance(context).take(network.operators.iter().flat_map(|operator| &operator.steps))?;
        let describe = |operator: &pipeline::Operator| {
            let (kind, name, steps) = (operator.kind.into(), operator.name.clone(), self.steps(&operator.steps));
            PipelineOperator {
                kind,
                name,
                steps,
                seconds: operator.seconds,
                inputs: Vec::new(),
                token_inputs: Vec::new(),
            }
        };
        let mut operators: Vec<_> = network.operators.iter().map(describe).collect();
        for queue in &network.queues {
            let operator = &mut operators[queue.to];
            if queue.is_token { &mut operator.token_inputs } else { &mut operator.inputs }.push(queue.from);
        }
        Ok(operators)
    }

    /// Queues are drained, never moved, so a change pays only if the next period makes up for that.
    async fn change(
        &self,
        #[graphql(desc = "What each stage of the running pipeline takes for a message, in order.")] running: Vec<f64>,
        #[graphql(default = 0, desc = "The messages that wait ahead of its slowest stage.")] queued: i32,
        #[graphql(desc = "Messages a second.")] rate: f64,
        #[graphql(default = 300.0, desc = "Until the next decision.")] period_seconds: f64,
    ) -> Result<Option<PipelineChange>> {
        if !(1..=MAX_OPERATORS).contains(&running.len()) {
            return Err(Code::InvalidInput.because(format!("`running` holds 1 to {MAX_OPERATORS} times")));
        }
        let running = running.into_iter().map(|it| number("running", it, SECONDS)).collect::<Result<Vec<_>>>()?;
        let messages = number("rate", rate, POSITIVE)? * number("periodSeconds", period_seconds, POSITIVE)?;
        let queued = whole("queued", queued, 0..=*COUNT.end())? as f64;
        let change = self.grouped().map(|grouped| Change::of(&running, queued, &grouped.times(), messages));
        Ok(change.map(|it| PipelineChange { flush_seconds: it.flush, change_seconds: it.change, pays: it.pays() }))
    }

    /// Sends the messages, all of which wait from the start, through the stages.
    async fn simulation(
        &self,
        #[graphql(default = 1)] seed: i32,
        #[graphql(default = 50, desc = "A stage blocks while a queue behind it holds this many.")] queue_capacity: i32,
        #[graphql(default = 0.2, desc = "Each time is drawn from within this share around its estimate.")]
        variation: f64,
    ) -> Result<Option<SimulatedPipeline>> {
        let trial = trial(seed, ("messages", self.messages.min(*SIMULATED.end()) as i32), variation)?;
        let (capacity, pipeline) = (whole("queueCapacity", queue_capacity, SIMULATED)?, self.clone());
        let found = compute(move |cancel| Some(pipeline.grouped()?.simulate(capacity, &trial, cancel))).await?;
        Ok(found.map(
            |simulation::SimulatedStages { messages, seconds, latency, longest_queue, out_of_order, .. }| {
                SimulatedPipeline {
                    simulated: true,
                    messages,
                    seconds,
                    throughput: (seconds > 0.0).then(|| messages as f64 / seconds),
                    mean_latency_seconds: latency.mean,
                    longest_queue,
                    out_of_order,
                    truncated: messages < self.messages,
                }
            },
        ))
    }
}
