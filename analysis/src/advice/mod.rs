//! Advice on how to run flows as they are, after Böhm's "Cost-Based Optimization of Integration Flows".
//!
//! - `tasks` cuts a flow into tasks, and `footprint` tells what each reads and writes, with all that it calls.
//! - `dependency` derives what must wait for what, and checks a plan against that. `gate` does so for rewritten flows.
//! - [`parallel`] nests a flow's tasks into Forks, and [`estate`] schedules whole jobs.
//! - [`pipeline`] groups steps into stages that work on different messages at once.
//! - [`batching`] lets messages that agree on a key share work.
//! - [`simulation`] plays each of these out.
//!
//! Times are seconds, and come from the cost model. Callers see to it that all numbers are finite and in their ranges.

pub mod batching;
mod dependency;
mod doubt;
pub mod estate;
mod footprint;
mod gate;
mod graph;
mod numbers;
pub mod parallel;
pub mod pipeline;
mod plan;
mod rows;
pub mod simulation;
mod tasks;
#[cfg(test)]
mod tests;

use braid_schema::{Flow, StepId};
pub use dependency::{BrokenRule, DependencyKind};
pub use doubt::{Doubt, DoubtKind};
pub use footprint::Link;
pub(crate) use gate::check_rewrite;
pub use tasks::Grain;

use crate::cost::{Basis, Estimate, Measured, StepEstimate};
use crate::lineage::LineageIndex;

/// A flow with its times, and the estate that holds what it calls.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub flow: &'a Flow,
    pub estimate: &'a Estimate,
    pub measured: &'a Measured,
    pub estate: &'a LineageIndex,
}

/// What the times behind some advice rest on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TimeBasis {
    Measured,
    Mixed,
    Defaults,
}

impl TimeBasis {
    /// The share of the time that may be guessed, such as that of a job's start, with all still counting as measured.
    const NEGLIGIBLE: f64 = 0.01;

    pub fn of(steps: impl IntoIterator<Item = StepEstimate>) -> Self {
        let (mut known, mut guessed, mut is_partial) = (0.0, 0.0, false);
        for step in steps {
            *if step.time_basis == Basis::Default { &mut guessed } else { &mut known } += step.seconds;
            is_partial |= step.is_partial;
        }
        match is_partial || guessed > Self::NEGLIGIBLE * known {
            true if known > 0.0 => Self::Mixed,
            true => Self::Defaults,
            false => Self::Measured,
        }
    }

    /// That of two things together.
    pub fn and(self, other: Self) -> Self {
        if self == other { self } else { Self::Mixed }
    }
}

impl Subject<'_> {
    fn basis(&self, steps: impl IntoIterator<Item = StepId>) -> TimeBasis {
        TimeBasis::of(steps.into_iter().map(|step| self.estimate.step(step)))
    }

    /// What its own tool calls a step.
    fn name(&self, step: StepId) -> &str {
        let step = self.flow.step(step);
        step.name_in_file()
    }

    fn is_timed(&self, step: StepId) -> bool {
        self.measured.step(step).is_some_and(|forecast| forecast.seconds.is_some())
    }
}
