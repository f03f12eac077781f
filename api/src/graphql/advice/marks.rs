//! What all advice says of its own footing: the basis of its times, its doubts, and why one thing waits for another.

use async_graphql::{Enum, SimpleObject};
use braid_analysis::advice::{self, Link, simulation};

use crate::graphql::dataset::Dataset;

/// What the times behind some advice rest on.
#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "advice::TimeBasis")]
pub(super) enum AdviceBasis {
    /// Runs, or figures that were given, for at least 99% of the time.
    Measured,
    Mixed,
    /// Fixed guesses, which compare plans and promise no duration.
    Defaults,
}

/// Why something that lineage shows to be independent may not be.
#[derive(SimpleObject)]
pub(super) struct AdviceDoubt {
    kind: AdviceDoubtKind,
    message: String,
}

#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "advice::DoubtKind")]
enum AdviceDoubtKind {
    /// Jobs need each other's results. They run in turn, in the order of their names.
    Cycle,
    MissingCallee,
    OpaqueStep,
    /// The budget ended before a callee or a view was looked into.
    NotFollowed,
    GuessedCallee,
    UnknownExpression,
    /// A dataset's name holds a variable.
    RunTimeName,
    /// It reads files by a pattern or a variable.
    FilePattern,
    /// Two names may mean one dataset.
    OtherSpelling,
    /// It clashes with another, and neither the flow nor lineage says which goes first.
    AssumedOrder,
}

/// Why a task or a job waits for another.
#[derive(SimpleObject)]
pub(super) struct AdviceLink {
    /// The other's place in `Schedule.tasks`, from 0. Null for a job.
    task: Option<usize>,
    name: String,
    kind: AdviceLinkKind,
    /// Null for an edge of the flow.
    dataset: Option<Dataset>,
    /// Otherwise the two use datasets that only may be one.
    certain: bool,
}

#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "advice::DependencyKind")]
enum AdviceLinkKind {
    /// It reads what the other writes.
    Data,
    /// Both write the dataset.
    Output,
    /// It overwrites what the other reads.
    Anti,
    /// The flow puts them in this order.
    Order,
}

/// Figures of a discrete-event simulation, not of real runs.
#[derive(SimpleObject)]
pub(super) struct SimulatedRuns {
    /// Always true.
    simulated: bool,
    runs: usize,
    mean_seconds: f64,
    #[graphql(name = "p95Seconds")]
    p95_seconds: f64,
    max_seconds: f64,
    /// The share of the cores' time that was used.
    utilization: f64,
    /// How often something began before what it waits for had ended.
    broken_dependencies: usize,
    /// The budget allowed fewer runs than were asked for. If it allowed none, all figures are 0.
    truncated: bool,
}

impl AdviceLink {
    pub fn new(link: &Link, task: Option<usize>, name: &str) -> Self {
        let (kind, dataset) = (link.kind.into(), link.dataset.clone().map(Dataset::from));
        Self { task, name: name.to_owned(), kind, dataset, certain: link.is_certain }
    }
}

impl From<&advice::Doubt> for AdviceDoubt {
    fn from(doubt: &advice::Doubt) -> Self {
        Self { kind: doubt.kind.into(), message: doubt.to_string() }
    }
}

impl From<simulation::SimulatedRuns> for SimulatedRuns {
    fn from(found: simulation::SimulatedRuns) -> Self {
        let simulation::SimulatedRuns { runs, seconds, utilization, broken_dependencies, truncated } = found;
        let simulation::Spread { mean: mean_seconds, p95: p95_seconds, max: max_seconds } = seconds;
        Self {
            simulated: true,
            runs,
            mean_seconds,
            p95_seconds,
            max_seconds,
            utilization,
            broken_dependencies,
            truncated,
        }
    }
}

pub(super) const DIVIDED: &str = "Only whole runs were timed. Their time is divided among the steps by default prices, so \
    what the advice gains is a guess.";

pub(super) fn basis_note(basis: advice::TimeBasis) -> Option<String> {
    match basis {
        advice::TimeBasis::Measured => None,
        advice::TimeBasis::Mixed => Some("Some times are default estimates, not measurements.".to_owned()),
        advice::TimeBasis::Defaults => Some(
            "The times are default estimates, not measurements. They compare plans, and promise no duration."
                .to_owned(),
        ),
    }
}

/// The notes that hold.
pub(super) fn notes<const N: usize>(notes: [(bool, &str); N]) -> impl Iterator<Item = String> {
    notes.into_iter().filter(|(holds, _)| *holds).map(|(_, note)| note.to_owned())
}
