//! A flow's rows and times, and where its time goes.

use std::collections::BTreeMap;

use braid_schema::{Dataset, DatasetKey, Edge, Flow, StepId};

#[derive(Debug, Clone, PartialEq)]
pub struct Estimate {
    pub(super) steps: Vec<StepEstimate>,
    pub(super) inputs: Vec<Inputs>,
    /// For each step, the part of its rows or runs that leaves by each port.
    pub(super) shares: Vec<Vec<(String, f64)>>,
    pub(super) assumed: BTreeMap<DatasetKey, Dataset>,
}

/// What a figure rests on, from the best to the worst.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Basis {
    /// The forecast from runs of this very step.
    #[default]
    Measured,
    /// Worked out from measured or given figures.
    Scaled,
    /// It rests on a default or a guess, and is uncalibrated.
    Default,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct StepEstimate {
    /// Those that it hands on, over all its ports.
    pub rows: f64,
    /// Its work in the average run. By default, for a step with several readers, this includes storing its rows and
    /// reading them back.
    pub seconds: f64,
    /// If it is a part of a vendor's step that was timed as one, the `seconds` of all the parts. Otherwise its own.
    pub whole_seconds: f64,
    /// From its start to its end, when it runs. A called flow may work in parallel.
    pub elapsed: f64,
    /// The part of `seconds` in which it waits for another system, if that was measured.
    pub wait: Option<f64>,
    pub selectivity: Option<f64>,
    /// The part of the runs in which it runs at all.
    pub frequency: f64,
    pub abstract_cost: f64,
    pub rows_basis: Basis,
    pub time_basis: Basis,
    /// It does work that the estimate leaves out: it is opaque, or calls a flow that was not priced.
    pub is_partial: bool,
    /// It is disabled, or only directs a job's control, so there is nothing in it to measure.
    pub is_idle: bool,
}

/// The rows on a step's inputs.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Inputs {
    /// As the steps before it give them. For the source of a temporary dataset, those that were put into that.
    pub arriving: Vec<f64>,
    pub rows: Vec<f64>,
    pub basis: Basis,
}

/// The chain of steps that decides how long a run lasts if every step starts as soon as those before it have ended.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct CriticalPath {
    /// The expected elapsed time. A job's measured branches count by their frequency.
    pub seconds: f64,
    pub steps: Vec<StepId>,
}

impl Estimate {
    pub fn step(&self, step: StepId) -> StepEstimate {
        self.steps[step.index()]
    }

    /// By port.
    pub fn rows_in(&self, step: StepId) -> &[f64] {
        &self.inputs[step.index()].rows
    }

    /// A router's paths, and those of a job's step that were counted.
    pub fn shares(&self, step: StepId) -> &[(String, f64)] {
        &self.shares[step.index()]
    }

    pub fn share(&self, step: StepId, port: &str) -> Option<f64> {
        self.shares(step).iter().find(|(name, _)| name == port).map(|(_, share)| *share)
    }

    /// The time of all steps together.
    pub fn seconds(&self) -> f64 {
        self.steps.iter().fold(0.0, |sum, step| sum + step.seconds)
    }

    /// Without the measured waits for other systems.
    pub fn busy_seconds(&self) -> f64 {
        self.steps.iter().fold(0.0, |sum, step| sum + step.seconds - step.wait.unwrap_or(0.0))
    }

    /// The datasets that it reads and whose rows nobody gave or measured.
    pub fn assumed(&self) -> impl Iterator<Item = &Dataset> {
        self.assumed.values()
    }

    pub fn is_partial(&self) -> bool {
        self.steps.iter().any(|step| step.is_partial)
    }

    /// The worst of the times of its steps that work.
    pub fn basis(&self) -> Basis {
        self.steps.iter().filter(|step| !step.is_idle).map(|step| step.time_basis).max().unwrap_or(Basis::Default)
    }

    /// The step that takes the most time, and of equals the first. One that was timed as a whole counts as a whole, and
    /// its largest part stands for it.
    pub fn bottleneck(&self) -> Option<StepId> {
        let timed = (0..).map(StepId).zip(&self.steps).filter(|(_, step)| step.seconds > 0.0);
        let slower = |a: &StepEstimate, b: &StepEstimate| {
            b.whole_seconds.total_cmp(&a.whole_seconds).then(b.seconds.total_cmp(&a.seconds))
        };
        timed.min_by(|a, b| slower(a.1, b.1)).map(|(id, _)| id)
    }

    pub fn critical_path(&self, flow: &Flow) -> CriticalPath {
        let topology = flow.topology();
        // For each step, the time from its start to the end of the run, and the step that most of it goes through.
        let mut rest: Vec<(f64, Option<StepId>)> = vec![(0.0, None); flow.steps.len()];
        let longer =
            |a: (f64, Option<StepId>), b: (f64, Option<StepId>)| if b.0 > a.0 || a.1.is_none() { b } else { a };
        for &id in topology.order().iter().rev() {
            let mut branches = BTreeMap::<Option<&String>, (f64, Option<StepId>)>::new();
            for edge in topology.outgoing(id) {
                let chance = self.chance(edge);
                let branch = branches.entry(chance.and(edge.output.as_ref())).or_default();
                *branch = longer(*branch, (chance.unwrap_or(1.0) * rest[edge.to.index()].0, Some(edge.to)));
            }
            let always = branches.remove(&None).unwrap_or_default();
            let expected = branches.values().fold(0.0, |sum, (seconds, _)| sum + seconds);
            let heaviest = branches.into_values().fold((0.0, None), longer).1;
            let (seconds, next) = longer(always, (expected, heaviest));
            rest[id.index()] = (self.step(id).elapsed + seconds, next);
        }
        let starts = flow.step_ids().filter(|id| topology.incoming(*id).is_empty());
        let (seconds, first) = starts.map(|id| (rest[id.index()].0, Some(id))).fold((0.0, None), longer);
        let steps = std::iter::successors(first, |id| rest[id.index()].1);
        CriticalPath { seconds, steps: steps.filter(|id| !flow.step(*id).disabled).collect() }
    }

    /// How often control takes an edge, if runs have counted that.
    pub(super) fn chance(&self, edge: &Edge) -> Option<f64> {
        self.share(edge.from, edge.output.as_ref().filter(|_| !edge.carries_rows())?)
    }
}
