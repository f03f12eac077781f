//! Vectorization: a flow's steps as stages, each a thread, that work on successive messages at once.
//!
//! A message is one run. `network` gives every step a thread, and `grouping` then finds the fewest that are as fast.

pub(super) mod grouping;
mod network;
mod threads;
mod ties;

use std::collections::BTreeSet;

use braid_schema::StepId;
pub use grouping::{MAX_EXHAUSTIVE, capacity, fill};
use grouping::{Search, balance, buckets_of};
pub use network::{MAX_OPERATORS, Network, Operator, OperatorKind, Queue, vectorize};
pub use threads::{Change, Claim, Grant, pipelined_seconds, share_threads};

use super::graph::stable_order;
use super::numbers::{longest, total};
use super::simulation::{self, SimulatedStages, Trial};
use super::{Doubt, TimeBasis};
use crate::Cancel;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Options {
    /// The most stages.
    pub threads: Option<usize>,
    /// How much longer than the slowest step a stage may take.
    pub slack: f64,
    /// Also tries steps that are not neighbours together, if there are at most [`MAX_EXHAUSTIVE`] operators.
    pub is_exhaustive: bool,
}

/// A flow that can run as a pipeline.
#[derive(Debug, Clone, PartialEq)]
pub struct Vectorized {
    pub network: Network,
    /// Why some steps share an operator.
    pub ties: Vec<String>,
    pub doubts: Vec<Doubt>,
    pub basis: TimeBasis,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Pipeline {
    /// Each after those that feed it.
    pub stages: Vec<Stage>,
    /// The two ends of each queue.
    pub queues: Vec<(usize, usize)>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Stage {
    /// Of the network.
    pub operators: Vec<usize>,
    pub steps: Vec<StepId>,
    pub seconds: f64,
}

impl Network {
    pub fn times(&self) -> Vec<f64> {
        self.operators.iter().map(|operator| operator.seconds).collect()
    }

    /// For one message without a pipeline, which needs no added operators.
    pub fn serial_seconds(&self) -> f64 {
        total(self.operators.iter().filter(|it| it.kind == OperatorKind::Steps).map(|operator| operator.seconds))
    }

    /// The fewest stages that keep the pace of the slowest operator or, if threads are short, the fastest grouping.
    pub fn group(&self, options: &Options) -> Pipeline {
        let (times, links) = (self.times(), self.links());
        let capacity = capacity(&times, options.slack);
        let is_short = |count: usize| options.threads.filter(|threads| *threads < count);
        if options.is_exhaustive && times.len() <= MAX_EXHAUSTIVE {
            let search = Search { times: &times, links: &links };
            let fewest = search.fewest(capacity);
            let count = fewest.iter().max().map_or(0, |last| last + 1);
            return self.pipeline(&is_short(count).map_or(fewest, |threads| search.fastest(threads)));
        }
        let fewest = fill(&times, capacity);
        self.chain(&is_short(fewest.len()).map_or(fewest, |threads| balance(&times, threads)))
    }

    /// With stages of these numbers of neighbouring operators.
    pub fn chain(&self, sizes: &[usize]) -> Pipeline {
        self.pipeline(&buckets_of(sizes))
    }

    fn links(&self) -> Vec<(usize, usize)> {
        self.queues.iter().map(|queue| (queue.from, queue.to)).collect()
    }

    fn pipeline(&self, buckets: &[usize]) -> Pipeline {
        let count = buckets.iter().max().map_or(0, |last| last + 1);
        let links = self.links().into_iter().map(|(from, to)| (buckets[from], buckets[to]));
        let links: BTreeSet<_> = links.filter(|(from, to)| from != to).collect();
        let (mut places, mut stages) = (vec![0; count], vec![Stage::default(); count]);
        let order = stable_order(count, links.iter().copied()).expect("no grouping has a cycle");
        order.into_iter().enumerate().for_each(|(place, bucket)| places[bucket] = place);
        for (number, (operator, bucket)) in self.operators.iter().zip(buckets).enumerate() {
            let stage = &mut stages[places[*bucket]];
            stage.operators.push(number);
            stage.steps.extend(&operator.steps);
            stage.seconds += operator.seconds;
        }
        Pipeline { stages, queues: links.into_iter().map(|(from, to)| (places[from], places[to])).collect() }
    }
}

impl Pipeline {
    pub fn times(&self) -> Vec<f64> {
        self.stages.iter().map(|stage| stage.seconds).collect()
    }

    /// The time between two messages that leave.
    pub fn pace(&self) -> f64 {
        longest(self.times())
    }

    /// Each queue holds at most `capacity` messages.
    pub fn simulate(&self, capacity: usize, trial: &Trial, cancel: &Cancel) -> SimulatedStages {
        simulation::stages(&self.times(), &self.queues, capacity, trial, cancel)
    }
}
