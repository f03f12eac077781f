//! The batch key, batch size and waiting time of one flow.

use std::sync::Arc;

use async_graphql::{Context, Enum, Object, SimpleObject};
use braid_analysis::advice::TimeBasis;
use braid_analysis::advice::batching::{self, DEFAULT_DISTINCT, Load, Messages, Verdict};
use braid_analysis::advice::simulation::Arrivals;
use braid_schema::Flow;

use super::marks::{AdviceBasis, AdviceDoubt, DIVIDED, basis_note, notes};
use super::ranges::{COUNT, SIMULATED, trial};
use crate::error::Result;
use crate::graphql::arguments::whole;
use crate::graphql::limits::allowed;
use crate::graphql::step::Step;
use crate::service::compute;

/// An error says why batching does not apply.
type Found = Result<(batching::Batching, Messages), String>;

#[derive(Clone)]
pub(super) struct Batching {
    model: Arc<Flow>,
    found: Arc<Found>,
    is_cost_given: bool,
    is_divided: bool,
}

#[derive(Enum, Clone, Copy, PartialEq, Eq)]
enum BatchVerdict {
    Feasible,
    /// Single messages keep up and meet the limit.
    Unneeded,
    /// No waiting time both keeps up and meets the limit. Batches are cut to `batchSize`, and the queue grows.
    Overloaded,
    /// Not even batches of one meet the limit.
    Infeasible,
    /// The flow does not work on each message by itself, or messages share no work.
    NotApplicable,
}

/// A level of the partition tree. Each partition holds one value of the column.
#[derive(SimpleObject)]
struct BatchKey {
    column: String,
    kind: BatchKeyKind,
    distinct_values: u64,
    /// Nobody gave that number.
    assumed: bool,
}

/// How the flow tests a key.
#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "batching::AttributeKind")]
enum BatchKeyKind {
    Value,
    ValueList,
    Range,
}

#[derive(SimpleObject)]
struct BatchTotals {
    batches: f64,
    work_seconds: f64,
    elapsed_seconds: f64,
    unbatched_seconds: f64,
}

/// Figures of a discrete-event simulation, not of real runs.
#[derive(SimpleObject)]
struct SimulatedBatches {
    /// Always true.
    simulated: bool,
    messages: usize,
    batches: usize,
    mean_batch_size: f64,
    mean_latency_seconds: f64,
    max_latency_seconds: f64,
    /// The share of the messages that missed the limit.
    late_share: f64,
    /// The most messages that had arrived and not run.
    longest_queue: usize,
    /// The most older messages that one went ahead of. It is counted only for ordered output.
    most_overtaken: usize,
    /// The results that left after that of a younger message.
    out_of_order: usize,
    /// The budget ended before all messages had left.
    truncated: bool,
}

impl Batching {
    pub fn new(model: Arc<Flow>, found: Found, is_cost_given: bool) -> Self {
        Self { model, found: Arc::new(found), is_cost_given, is_divided: false }
    }

    /// Says whether the steps' times are only shares of the time of whole runs.
    pub fn divided(self, is_divided: bool) -> Self {
        Self { is_divided, ..self }
    }

    fn advised(&self) -> Option<&batching::Batching> {
        self.found.as_ref().as_ref().ok().map(|(advised, _)| advised)
    }

    fn messages(&self) -> Option<&Messages> {
        self.found.as_ref().as_ref().ok().map(|(_, messages)| messages)
    }

    fn time_basis(&self) -> TimeBasis {
        self.messages()
            .map_or(TimeBasis::Defaults, |it| if self.is_cost_given { TimeBasis::Measured } else { it.basis })
    }
}

/// Where it does not apply, its figures are null and `warnings` says why.
#[Object]
impl Batching {
    async fn verdict(&self) -> BatchVerdict {
        self.advised().map_or(BatchVerdict::NotApplicable, |advised| match advised.pace.verdict {
            Verdict::Feasible => BatchVerdict::Feasible,
            Verdict::Unneeded => BatchVerdict::Unneeded,
            Verdict::Overloaded => BatchVerdict::Overloaded,
            Verdict::Infeasible => BatchVerdict::Infeasible,
        })
    }

    /// On overload, on a limit that cannot be met, and where batching does not apply.
    async fn warnings(&self) -> Vec<String> {
        match &*self.found {
            Ok((advised, _)) => warning(advised).into_iter().collect(),
            Err(why) => vec![format!("Batching does not apply: {why}.")],
        }
    }

    /// What to know before following it.
    async fn notes(&self) -> Vec<String> {
        let Ok((advised, messages)) = &*self.found else { return Vec::new() };
        let (verdict, assumed) = (
            advised.pace.verdict,
            format!("A key without a given number of values is taken to have {DEFAULT_DISTINCT}."),
        );
        let notes = notes([
            (self.is_divided && !self.is_cost_given, DIVIDED),
            (
                verdict == Verdict::Unneeded,
                "Single messages keep up and meet the limit, so none has to wait for a batch.",
            ),
            (advised.scheme.iter().any(|key| key.is_assumed), &assumed),
            (verdict == Verdict::Feasible, "The latency holds on average, for keys that are spread evenly."),
            (verdict == Verdict::Feasible, "A batch may read data that is newer than its messages."),
            (!messages.doubts.is_empty(), "It has doubts, so messages may depend on each other unseen."),
        ]);
        basis_note(self.time_basis()).into_iter().chain(notes).collect()
    }

    async fn basis(&self) -> AdviceBasis {
        self.time_basis().into()
    }

    /// The gravest, and at most 8.
    async fn doubts(&self) -> Vec<AdviceDoubt> {
        self.messages().into_iter().flat_map(|it| &it.doubts).map(AdviceDoubt::from).collect()
    }

    /// The step whose rows are the messages.
    async fn input(&self) -> Option<Step> {
        Some(Step::of(&self.model, self.messages()?.input))
    }

    /// The levels of the partition tree, from the top, which is the batch key. With none, all messages are one partition.
    async fn keys(&self) -> Vec<BatchKey> {
        let describe = |key: &batching::Attribute| {
            let column = self.model.column(key.column).name.clone();
            BatchKey { column, kind: key.kind.into(), distinct_values: key.distinct, assumed: key.is_assumed }
        };
        self.advised().into_iter().flat_map(|it| &it.scheme).map(describe).collect()
    }

    /// The most that the tree holds, over all its levels.
    async fn partitions(&self) -> Option<f64> {
        Some(batching::partitions(&self.advised()?.scheme))
    }

    /// The rewritten plan, with its PSplit and PMerge, as indented lines.
    async fn outline(&self, context: &Context<'_>) -> Result<Vec<String>> {
        allowed(context, self.advised().into_iter().flat_map(|advised| advised.outline(&self.model)))
    }

    /// The work that a batch does once.
    async fn shared_seconds(&self) -> Option<f64> {
        Some(self.advised()?.cost.shared)
    }

    /// That which it does for each message. Work for each partition of a deeper level is in neither.
    async fn message_seconds(&self) -> Option<f64> {
        Some(self.advised()?.cost.each)
    }

    /// The mean number of messages, and under overload the most.
    async fn batch_size(&self) -> Option<f64> {
        Some(self.advised()?.pace.size)
    }

    /// The oldest partition is dispatched at each multiple of this, or at once when late.
    async fn wait_seconds(&self) -> Option<f64> {
        Some(self.advised()?.pace.wait)
    }

    /// The expected worst. Null if the queue grows.
    async fn latency_seconds(&self) -> Option<f64> {
        self.advised()?.pace.latency
    }

    /// The messages a second that such batches get through when they run back to back.
    async fn throughput(&self) -> Option<f64> {
        Some(self.advised()?.throughput())
    }

    async fn totals(&self, #[graphql(default = 1000)] messages: i32) -> Result<Option<BatchTotals>> {
        let messages = whole("messages", messages, COUNT)? as f64;
        Ok(self.advised().map(|it| it.cost.totals(&it.pace, messages)).map(|it| BatchTotals {
            batches: it.batches,
            work_seconds: it.work,
            elapsed_seconds: it.elapsed,
            unbatched_seconds: it.unbatched_work,
        }))
    }

    /// Lets messages with random keys arrive at random, and runs them through the partition tree.
    async fn simulation(
        &self,
        #[graphql(default = 1)] seed: i32,
        #[graphql(default = 10000)] messages: i32,
        #[graphql(default = true, desc = "Hold each result until those of all older messages have left.")]
        ordered: bool,
        #[graphql(default = 100000, desc = "A message that finds this many in the tree waits outside.")] queue_capacity: i32,
        #[graphql(default = 0.0, desc = "Each time is drawn from within this share around its estimate.")]
        variation: f64,
    ) -> Result<Option<SimulatedBatches>> {
        let (trial, batching) = (trial(seed, ("messages", messages), variation)?, self.clone());
        let arrivals = Arrivals { ordered, capacity: whole("queueCapacity", queue_capacity, SIMULATED)? };
        let found = compute(move |cancel| Some(batching.advised()?.simulate(arrivals, &trial, cancel))).await?;
        Ok(found.map(|found| SimulatedBatches {
            simulated: true,
            messages: found.messages,
            batches: found.batches,
            mean_batch_size: found.mean_size,
            mean_latency_seconds: found.latency.mean,
            max_latency_seconds: found.latency.max,
            late_share: found.late_share,
            longest_queue: found.longest_queue,
            most_overtaken: found.most_overtaken,
            out_of_order: found.out_of_order,
            truncated: found.truncated,
        }))
    }
}

fn warning(advised: &batching::Batching) -> Option<String> {
    let (cost, load @ Load { rate, latency_limit, .. }) = (&advised.cost, &advised.load);
    let cause = if cost.seconds(1.0) > *latency_limit {
        format!("a single message takes {} s", rounded(cost.seconds(1.0)))
    } else if cost.each * rate >= 1.0 {
        format!(
            "no batch size gets through more than {} messages a second, and {rate} arrive",
            rounded(1.0 / cost.each)
        )
    } else {
        let latency = cost.latency(load, cost.smallest_wait(*rate).max(cost.seconds(1.0)));
        format!("batches that keep up with {rate} messages a second have a latency of {} s", rounded(latency))
    };
    match advised.pace.verdict {
        Verdict::Feasible | Verdict::Unneeded => None,
        Verdict::Overloaded => Some(format!(
            "Overload: {cause}. Batches that meet the limit of {latency_limit} s get through {} a second, so the queue grows.",
            rounded(advised.throughput())
        )),
        Verdict::Infeasible => {
            Some(format!("The limit of {latency_limit} s cannot be met, even by batches of one: {cause}."))
        }
    }
}

/// To four digits.
fn rounded(value: f64) -> f64 {
    format!("{value:.3e}").parse().unwrap_or(value)
}
