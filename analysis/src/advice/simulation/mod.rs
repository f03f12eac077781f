//! A discrete-event simulator that checks the advice: plans on cores, stages with bounded queues, and batches.
//!
//! It knows nothing of the formulas that it checks. One seed gives one answer, and a budget bounds its work.

mod batches;
pub(super) mod cores;
mod stages;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

pub(super) use batches::simulate as batches;
pub use batches::{Arrivals, SimulatedBatches};
pub use cores::SimulatedRuns;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
pub use stages::SimulatedStages;
pub(super) use stages::simulate as stages;

/// The events, or like units of work, of one simulation.
const WORK: usize = 5_000_000;

/// What every simulation is given.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Trial {
    pub seed: u64,
    /// Of runs, or of messages. At least 1.
    pub count: usize,
    /// Each time is drawn evenly from within this share, 0 to 1, around its estimate.
    pub variation: f64,
}

/// Events by their time, and at one time in their own order.
struct Agenda<E>(BinaryHeap<Reverse<(u64, E)>>);

impl<E: Ord> Agenda<E> {
    fn new() -> Self {
        Self(BinaryHeap::new())
    }

    /// Times are not negative, and so are ordered as their bits are.
    fn add(&mut self, at: f64, event: E) {
        self.0.push(Reverse((at.abs().to_bits(), event)));
    }

    fn next_time(&self) -> Option<f64> {
        self.0.peek().map(|Reverse((at, _))| f64::from_bits(*at))
    }

    fn pop(&mut self) -> Option<(f64, E)> {
        self.0.pop().map(|Reverse((at, event))| (f64::from_bits(at), event))
    }
}

struct Chance {
    random: ChaCha8Rng,
    variation: f64,
}

impl Chance {
    fn of(trial: &Trial) -> Self {
        Self { random: ChaCha8Rng::seed_from_u64(trial.seed), variation: trial.variation }
    }

    /// What to multiply a time by.
    fn factor(&mut self) -> f64 {
        1.0 + self.variation * (2.0 * self.unit() - 1.0)
    }

    /// The time to the next arrival of a Poisson process.
    fn gap(&mut self, rate: f64) -> f64 {
        -(1.0 - self.unit()).ln() / rate
    }

    /// None, with the probability that these leave over.
    fn pick(&mut self, probabilities: impl IntoIterator<Item = f64>) -> Option<usize> {
        let mut left = self.unit();
        probabilities.into_iter().position(|probability| {
            left -= probability;
            left < 0.0
        })
    }

    fn unit(&mut self) -> f64 {
        self.random.random()
    }
}

/// The mean, the 95th percentile and the maximum of some times.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Spread {
    pub mean: f64,
    pub p95: f64,
    pub max: f64,
}

impl Spread {
    fn of(mut times: Vec<f64>) -> Self {
        times.sort_by(f64::total_cmp);
        let Some(&max) = times.last() else { return Self::default() };
        let mean = times.iter().sum::<f64>() / times.len() as f64;
        Self { mean, p95: times[(times.len() * 95).div_ceil(100) - 1], max }
    }
}
