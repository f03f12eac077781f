//! What a batch costs, and how long to wait between batches under a latency limit.

use crate::advice::numbers::least;

/// No batch is larger, even where its size costs nothing.
const MAX_SIZE: f64 = 1e9;

/// A batch of `b` messages takes `shared + each·b`, and what the deeper levels add.
#[derive(Debug, Clone, PartialEq)]
pub struct BatchCost {
    pub shared: f64,
    pub each: f64,
    /// From the second level of the partition tree on.
    pub deeper: Vec<Level>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Level {
    /// For each subpartition that holds a message.
    pub seconds: f64,
    /// How many there can be in one batch.
    pub subpartitions: f64,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Load {
    /// Messages a second.
    pub rate: f64,
    /// The distinct values of the top attribute, and 1 without one.
    pub partitions: f64,
    pub latency_limit: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    LeastLatency,
    /// For flows that share a machine: wait as long as the limit allows.
    LeastWork,
}

/// The better first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Feasible,
    /// Single messages keep up, and none waits less in a batch.
    Unneeded,
    /// No waiting time both keeps up and meets the limit. Batches are cut to the limit, and the queue grows.
    Overloaded,
    /// Not even batches of one meet the limit.
    Infeasible,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Pace {
    pub verdict: Verdict,
    /// One partition is dispatched at each multiple of this, or at once when late.
    pub wait: f64,
    /// The mean.
    pub size: f64,
    /// What a partition holds beyond this goes back into the queue.
    pub size_limit: Option<usize>,
    /// The expected worst, unless the queue grows.
    pub latency: Option<f64>,
}

/// What a number of messages take.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Totals {
    pub batches: f64,
    pub work: f64,
    pub elapsed: f64,
    pub unbatched_work: f64,
}

impl BatchCost {
    pub fn linear(shared: f64, each: f64) -> Self {
        Self { shared, each, deeper: Vec::new() }
    }

    /// Keys are taken to be spread evenly, which tells how many subpartitions a batch fills.
    pub fn seconds(&self, size: f64) -> f64 {
        let filled = |level: &Level| match level.subpartitions {
            ..=1.0 => 1.0,
            count => count * -((-1.0 / count).ln_1p() * size).exp_m1(),
        };
        self.seconds_with(size, self.deeper.iter().map(filled))
    }

    pub(in crate::advice) fn seconds_with(&self, size: f64, subpartitions: impl Iterator<Item = f64>) -> f64 {
        let deeper = self.deeper.iter().zip(subpartitions).map(|(level, filled)| level.seconds * filled);
        self.shared + self.each * size + deeper.sum::<f64>()
    }

    /// The time in which just as many messages arrive as a batch of that time holds. It is negative or infinite if
    /// they arrive faster than any batch takes them.
    pub fn smallest_wait(&self, rate: f64) -> f64 {
        let fullest = self.seconds_with(0.0, self.deeper.iter().map(|level| level.subpartitions));
        let wait = fullest / (1.0 - self.each * rate);
        if self.deeper.is_empty() || self.each * rate >= 1.0 {
            return wait;
        }
        least(wait, |wait| wait > 0.0 && self.seconds(rate * wait) <= wait)
    }

    /// That whose latency is the limit.
    fn largest_wait(&self, load: &Load) -> f64 {
        least(load.latency_limit, |wait| self.latency(load, wait) > load.latency_limit).next_down()
    }

    /// A message waits for at most one dispatch of each partition, and then for its batch.
    pub fn latency(&self, load: &Load, wait: f64) -> f64 {
        load.partitions * wait + self.seconds(load.rate * wait)
    }

    /// The size of batches that meet the limit when they run back to back.
    pub(in crate::advice) fn largest_size(&self, load: &Load) -> f64 {
        least(MAX_SIZE, |size| (load.partitions + 1.0) * self.seconds(size) > load.latency_limit)
    }

    pub fn pace(&self, load: &Load, goal: Goal) -> Pace {
        let (smallest, single) = (self.smallest_wait(load.rate), self.seconds(1.0));
        let is_valid = self.each * load.rate < 1.0 && self.latency(load, smallest) <= load.latency_limit;
        let wait = if goal == Goal::LeastWork { self.largest_wait(load).max(smallest) } else { smallest };
        let size = load.rate * wait;
        let singly = |verdict, latency| Pace { verdict, wait: 0.0, size: 1.0, size_limit: Some(1), latency };
        if is_valid && size >= 1.0 {
            let latency = Some(self.latency(load, wait));
            return Pace { verdict: Verdict::Feasible, wait, size, size_limit: None, latency };
        }
        if load.rate * single < 1.0 && single <= load.latency_limit {
            return singly(Verdict::Unneeded, Some(single));
        }
        match self.largest_size(load).floor() {
            ..1.0 => singly(Verdict::Infeasible, None),
            size => {
                let size_limit = Some(size as usize);
                Pace { verdict: Verdict::Overloaded, wait: self.seconds(size), size, size_limit, latency: None }
            }
        }
    }

    /// The first batch is collected before any work begins, and the last counts as full.
    pub fn totals(&self, pace: &Pace, messages: f64) -> Totals {
        let (batches, each) = ((messages / pace.size).ceil(), self.seconds(pace.size));
        let elapsed = pace.wait + (batches - 1.0) * pace.wait.max(each) + each;
        Totals { batches, work: batches * each, elapsed, unbatched_work: messages * self.seconds(1.0) }
    }
}
