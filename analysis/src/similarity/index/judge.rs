//! Measures one flow's candidates within a budget, and remembers those that it could not settle.

use super::candidates::Candidate;
use crate::Cancel;
use crate::similarity::compare::{measure, most_distance, similarity, whole_work};
use crate::similarity::ged::{Options, Outcome};
use crate::similarity::shape::Shape;

/// The most work on one candidate, so that a hard one leaves some for the others.
const PAIR_BUDGET: u64 = 20_000_000;
/// The most work on all of one flow's candidates.
const BUDGET: u64 = 300_000_000;

pub(super) struct Judge<'a> {
    budget: u64,
    cancel: &'a Cancel,
    /// A class, or all that were never measured, and the most that its similarity can be.
    undecided: Vec<(Option<u32>, f64)>,
}

impl<'a> Judge<'a> {
    pub fn new(cancel: &'a Cancel) -> Self {
        Self { budget: BUDGET, cancel, undecided: Vec::new() }
    }

    /// Whether the budget is spent, with this candidate and the less promising ones still to come.
    pub fn gives_up(&mut self, candidate: &Candidate<'_>) -> bool {
        let is_spent = self.budget == 0 || self.cancel.is_cancelled();
        if is_spent {
            self.undecided.push((None, candidate.bound));
        }
        is_spent
    }

    /// The best matching found, if it makes the two at least this similar.
    pub fn within(&mut self, shape: &Shape, candidate: &Candidate<'_>, least: f64) -> Option<Outcome> {
        let whole = shape.weight() + candidate.class.shape.weight();
        let at_most = most_distance(least, whole)?;
        let options = Options { at_most, budget: PAIR_BUDGET.min(self.budget), ..Options::default() };
        let outcome = measure(shape, &candidate.class.shape, options, self.cancel);
        self.budget = self.budget.saturating_sub(whole_work(&outcome, whole));
        if outcome.lower_bound < outcome.distance && outcome.lower_bound <= at_most {
            self.undecided.push((Some(candidate.number), similarity(outcome.lower_bound, whole)));
        }
        (outcome.distance <= at_most).then_some(outcome)
    }

    /// Whether a class that is not listed may be at least this similar.
    pub fn may_have_missed(&self, least: f64, listed: &[u32]) -> bool {
        self.undecided.iter().any(|(class, bound)| *bound >= least && !class.is_some_and(|it| listed.contains(&it)))
    }
}
