//! Multi-flow optimization: waiting messages that agree on a key run as one batch, so what depends only on the key is
//! done once.
//!
//! A message is one row of the flow's input. `messages` finds what each step needs of it, `scheme` chooses the keys,
//! and `waiting` the pace. `tree` is the queue that the simulation fills.

mod messages;
pub(super) mod scheme;
mod tree;
mod waiting;

use std::collections::BTreeMap;

use braid_schema::{ColumnId, Flow, StepId};
pub use messages::{Messages, inputs};
pub use scheme::{Attribute, AttributeKind, BatchStep, MAX_KEYS, partitions};
pub(super) use tree::{Outbound, PartitionTree};
pub use waiting::{BatchCost, Goal, Level, Load, Pace, Totals, Verdict};

use super::simulation::{self, Arrivals, SimulatedBatches, Trial};
use crate::Cancel;

/// Those of an attribute for which nobody gave a number.
pub const DEFAULT_DISTINCT: u64 = 100;

#[derive(Debug, Clone, PartialEq)]
pub struct Options {
    /// Messages a second.
    pub rate: f64,
    pub latency_limit: f64,
    pub goal: Goal,
    /// Columns of the input, in place of those that pay. At most [`MAX_KEYS`].
    pub keys: Option<Vec<ColumnId>>,
    pub distinct: BTreeMap<ColumnId, u64>,
    /// The share of a message's time that a key must let messages share.
    pub least_saving: f64,
    /// In place of what the steps' times give.
    pub cost: Option<BatchCost>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Batching {
    /// The levels of the partition tree, from the top.
    pub scheme: Vec<Attribute>,
    pub plan: Vec<BatchStep>,
    pub cost: BatchCost,
    pub load: Load,
    pub pace: Pace,
}

impl Messages {
    /// If the keys that pay give too many partitions for the latency limit, each alone and then none are tried.
    /// An error says why batching does not apply.
    pub fn batch(&self, options: &Options) -> Result<Batching, String> {
        let attribute = |column: &ColumnId| {
            let (kind, given) = (self.tested.get(column).copied(), options.distinct.get(column).copied());
            let (distinct, is_assumed) = (given.unwrap_or(DEFAULT_DISTINCT), given.is_none());
            Attribute { column: *column, kind: kind.unwrap_or(AttributeKind::Value), distinct, is_assumed }
        };
        let schemes: Vec<Vec<Attribute>> = match &options.keys {
            Some(keys) => vec![keys.iter().map(attribute).collect()],
            None => {
                let all = scheme::worthwhile(
                    self.tested.keys().map(attribute).collect(),
                    &self.operators,
                    options.least_saving,
                );
                let alone = all.iter().map(|it| scheme::worthwhile(vec![*it], &self.operators, options.least_saving));
                let fewer = alone.chain([Vec::new()]).filter(|_| options.cost.is_none());
                [all.clone()].into_iter().chain(fewer).collect()
            }
        };
        let advised = schemes.into_iter().map(|scheme| self.advise(scheme, options));
        let sharing = advised.filter(|it| BatchCost { each: 0.0, ..it.cost.clone() }.seconds(1.0) > 0.0);
        // Of equals the first wins, which shares the most. Under overload, what counts is how much gets through.
        let rank = |it: &Batching| {
            if it.pace.verdict == Verdict::Overloaded {
                (Verdict::Overloaded, -it.throughput())
            } else {
                (it.pace.verdict, 0.0)
            }
        };
        let best = sharing.min_by(|a, b| rank(a).0.cmp(&rank(b).0).then(rank(a).1.total_cmp(&rank(b).1)));
        best.ok_or_else(|| "messages share no work".to_owned())
    }

    fn advise(&self, mut scheme: Vec<Attribute>, options: &Options) -> Batching {
        scheme::order_attributes(&mut scheme);
        let cost = options.cost.clone().unwrap_or_else(|| scheme::cost(&self.operators, &scheme));
        let partitions = scheme.first().map_or(1.0, |top| top.distinct as f64);
        let load = Load { rate: options.rate, partitions, latency_limit: options.latency_limit };
        let (plan, pace) = (scheme::rewrite(&self.operators, &scheme), cost.pace(&load, options.goal));
        Batching { scheme, plan, cost, load, pace }
    }
}

impl Batching {
    /// The messages a second that batches of its size get through when they run back to back.
    pub fn throughput(&self) -> f64 {
        self.pace.size / self.cost.seconds(self.pace.size)
    }

    pub fn simulate(&self, arrivals: Arrivals, trial: &Trial, cancel: &Cancel) -> SimulatedBatches {
        // Single messages run in the order of their arrival.
        let keys = if self.pace.wait > 0.0 { &self.scheme[..] } else { &[] };
        let distinct: Vec<u64> = keys.iter().map(|attribute| attribute.distinct).collect();
        let single = BatchCost::linear(0.0, self.cost.seconds(1.0));
        let cost = if self.pace.wait > 0.0 { &self.cost } else { &single };
        simulation::batches((cost, &self.load, &self.pace), &distinct, arrivals, trial, cancel)
    }

    /// The rewritten plan as indented lines.
    pub fn outline(&self, flow: &Flow) -> Vec<String> {
        let key = |level: usize| &flow.column(self.scheme[level].column).name;
        let name = |step: StepId| &flow.step(step).name;
        let mut open: Vec<usize> = Vec::new();
        let line = |step: &BatchStep| {
            if let BatchStep::Merge { to, .. } = step {
                open.retain(|level| level <= to);
            }
            let indent = "  ".repeat(open.len());
            match *step {
                BatchStep::Run { step, level: Some(_) } => format!("{indent}once: {}", name(step)),
                BatchStep::Run { step, level: None } => format!("{indent}each message: {}", name(step)),
                BatchStep::Merge { .. } => format!("{indent}PMerge"),
                BatchStep::Split { from, to } => {
                    open.push(to);
                    let keys: Vec<&str> = (from + 1..=to).map(|level| key(level).as_str()).collect();
                    format!("{indent}PSplit, and for each {}:", keys.join(" and "))
                }
            }
        };
        self.plan.iter().map(line).collect()
    }
}
