//! Lets messages arrive at random, collects them in a partition tree, and runs one batch at a time on a fixed grid.

use rand::Rng;

use super::{Chance, Spread, Trial, WORK};
use crate::Cancel;
use crate::advice::batching::{BatchCost, Load, Outbound, Pace, PartitionTree};
use crate::budget::Budget;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Arrivals {
    /// Results are held back until those of all older messages have left.
    pub ordered: bool,
    /// A message that finds this many in the tree waits outside.
    pub capacity: usize,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct SimulatedBatches {
    /// Those that left.
    pub messages: usize,
    pub batches: usize,
    pub mean_size: f64,
    pub latency: Spread,
    /// The share of the messages that took longer than the limit.
    pub late_share: f64,
    /// The most messages that had arrived and not run.
    pub longest_queue: usize,
    /// The most older messages that one went ahead of. It is counted only for ordered output.
    pub most_overtaken: usize,
    /// The results that left after that of a younger message.
    pub out_of_order: usize,
    /// The budget ended before all messages had left.
    pub truncated: bool,
}

/// `distinct` holds the number of values of each level's attribute. Keys are spread evenly.
pub(in crate::advice) fn simulate(
    (cost, load, pace): (&BatchCost, &Load, &Pace),
    distinct: &[u64],
    Arrivals { ordered, capacity }: Arrivals,
    trial: &Trial,
    cancel: &Cancel,
) -> SimulatedBatches {
    let (mut chance, mut budget) = (Chance::of(trial), Budget::new(10 * WORK, cancel));
    let mut arrivals = vec![chance.gap(load.rate)];
    while arrivals.len() < trial.count {
        arrivals.push(arrivals[arrivals.len() - 1] + chance.gap(load.rate));
    }
    let (mut tree, mut outbound) = (PartitionTree::default(), Outbound::default());
    let (mut result, mut latencies) = (SimulatedBatches::default(), Vec::new());
    let (mut now, mut tick, mut admitted, mut run, mut youngest) = (0.0_f64, 0.0_f64, 0, 0, 0);
    while run < arrivals.len() && !budget.is_spent() {
        tick += 1.0;
        if tree.is_empty() {
            now = now.max(arrivals[admitted]);
            tick = if pace.wait > 0.0 { tick.max((now / pace.wait).ceil()) } else { tick };
        }
        now = now.max(tick * pace.wait);
        let arrived = arrivals.partition_point(|arrival| *arrival <= now);
        result.longest_queue = result.longest_queue.max(arrived - run);
        while admitted < arrived && tree.len() < capacity && budget.spend(1) {
            let keys: Vec<u64> = distinct.iter().map(|values| chance.random.random_range(0..*values)).collect();
            if ordered {
                budget.spend(tree.partitions());
                result.most_overtaken = result.most_overtaken.max(tree.overtaken_by(&keys));
            }
            tree.enqueue(&keys, admitted);
            admitted += 1;
        }
        let Some(batch) = tree.dequeue(pace.size_limit.unwrap_or(usize::MAX)) else { break };
        budget.spend(batch.messages.len() + 5 * batch.requeued);
        now += cost.seconds_with(batch.messages.len() as f64, batch.subpartitions.iter().map(|it| *it as f64))
            * chance.factor();
        (run, result.batches) = (run + batch.messages.len(), result.batches + 1);
        for message in if ordered { outbound.release(batch.messages) } else { batch.messages } {
            result.out_of_order += usize::from(message < youngest);
            youngest = youngest.max(message);
            latencies.push(now - arrivals[message]);
        }
    }
    let late = latencies.iter().filter(|latency| **latency > load.latency_limit).count();
    SimulatedBatches {
        messages: latencies.len(),
        mean_size: run as f64 / result.batches.max(1) as f64,
        late_share: late as f64 / latencies.len().max(1) as f64,
        truncated: latencies.len() < trial.count,
        latency: Spread::of(latencies),
        ..result
    }
}
