//! How alike two flows are as duplicates: the lower of their similarities with and without scaffolding.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Cancel;
use crate::similarity::compare::{measure, most_distance, similarity, whole_work};
use crate::similarity::ged::Options;
use crate::similarity::shape::Shape;

/// The most work on one search. It is the same for every pair, so a score depends on nothing but the two flows.
const PAIR_BUDGET: u64 = 10_000_000;

#[derive(Debug, Clone)]
pub(super) struct Shapes {
    pub whole: Arc<Shape>,
    /// Without scaffolding.
    pub own: Arc<Shape>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Score {
    /// That of a real matching.
    pub reached: f64,
    /// Proven. Above `reached` only if the budget ended.
    pub most: f64,
}

/// What has been spent on scores.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Effort {
    pub searches: u64,
    /// In the units of the budgets.
    pub work: u64,
}

impl Shapes {
    /// `None` if it is proven to be below `least`.
    pub fn score(&self, other: &Self, least: f64, effort: &mut Effort, cancel: &Cancel) -> Option<Score> {
        let own = score(&self.own, &other.own, least, effort, cancel)?;
        if self.own.digest == self.whole.digest && other.own.digest == other.whole.digest {
            return Some(own);
        }
        let whole = score(&self.whole, &other.whole, least, effort, cancel)?;
        Some(Score { reached: own.reached.min(whole.reached), most: own.most.min(whole.most) })
    }
}

fn score(here: &Shape, there: &Shape, least: f64, effort: &mut Effort, cancel: &Cancel) -> Option<Score> {
    let whole = here.weight() + there.weight();
    let at_most = most_distance(least, whole).filter(|at_most| here.least_distance(there) <= *at_most)?;
    let outcome = measure(here, there, Options { at_most, budget: PAIR_BUDGET, ..Options::default() }, cancel);
    effort.add(Effort { searches: 1, work: whole_work(&outcome, whole) });
    let [reached, most] = [outcome.distance, outcome.lower_bound].map(|distance| similarity(distance, whole));
    (outcome.lower_bound <= at_most).then_some(Score { reached, most })
}

impl Effort {
    pub(super) fn add(&mut self, more: Self) {
        self.searches += more.searches;
        self.work += more.work;
    }
}
