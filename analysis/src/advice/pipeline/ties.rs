//! Which neighbouring tasks must stay in one stage, because successive messages would otherwise see each other's work.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use braid_schema::StepId;

use crate::advice::dependency::Resource;
use crate::advice::numbers::total;
use crate::advice::tasks::Tasks;

/// A run of tasks, and why they stay together.
pub(super) type Tie = (RangeInclusive<usize>, String);

/// Runs of tasks that are never parted.
pub(super) struct Units {
    pub tasks: Vec<RangeInclusive<usize>>,
    /// By task.
    pub owners: Vec<usize>,
    /// In the average run.
    pub seconds: Vec<f64>,
    pub begins_foreach: BTreeSet<usize>,
    pub ends_foreach: BTreeSet<usize>,
}

/// The tasks that use one dataset.
#[derive(Default)]
struct Users {
    first: usize,
    last: usize,
    any_reads: bool,
    any_writes: bool,
    /// One does more than add rows.
    any_changes: bool,
}

/// Those of loops whose rounds depend on each other, and of all who use a dataset that is not only read or only added to.
pub(super) fn of(tasks: &Tasks<'_>) -> Vec<Tie> {
    let looping = tasks.loops.iter().filter(|found| found.call.is_none() && found.obstacle.is_some());
    let loops = looping.map(|it| (it.tasks[0]..=it.tasks[it.tasks.len() - 1], "they are a loop".to_owned()));
    let mut by_dataset = BTreeMap::<usize, Users>::new();
    for (task, (access, footprint)) in tasks.accesses.iter().zip(&tasks.footprints).enumerate() {
        let written = access.writes.iter().chain(&access.may_write).map(|resource| (resource, true));
        for (resource, is_write) in access.reads.iter().map(|resource| (resource, false)).chain(written) {
            let Resource::System(dataset) = *resource else { continue };
            let users = by_dataset.entry(dataset).or_insert(Users { first: task, ..Users::default() });
            users.last = task;
            users.any_reads |= !is_write;
            users.any_writes |= is_write;
            users.any_changes |= footprint.changes.contains(&dataset);
        }
    }
    let shared = by_dataset
        .into_iter()
        .filter(|(_, it)| it.first < it.last && it.any_writes && (it.any_reads || it.any_changes));
    let why =
        |dataset| format!("a message must be done with {} before the next uses it", tasks.survey.dataset(dataset));
    loops.chain(shared.map(|(dataset, users)| (users.first..=users.last, why(dataset)))).collect()
}

impl Units {
    pub fn of(tasks: &Tasks<'_>, ties: &[Tie]) -> Self {
        let mut reach = Vec::from_iter(0..tasks.len());
        ties.iter().for_each(|(run, _)| reach[*run.start()] = reach[*run.start()].max(*run.end()));
        let (mut runs, mut owners) = (Vec::<RangeInclusive<usize>>::new(), Vec::new());
        for (task, reach) in reach.into_iter().enumerate() {
            match runs.last_mut() {
                Some(run) if run.contains(&task) => *run = *run.start()..=reach.max(*run.end()),
                _ => runs.push(task..=reach),
            }
            owners.push(runs.len() - 1);
        }
        let foreach = tasks.loops.iter().filter(|found| found.call.is_none() && found.obstacle.is_none());
        let ends = foreach.map(|found| (owners[found.tasks[0]], owners[found.tasks[found.tasks.len() - 1]]));
        let (begins_foreach, ends_foreach) = ends.filter(|(first, last)| first < last).unzip();
        let step_seconds = |step: &StepId| tasks.subject.estimate.step(*step).seconds;
        let seconds =
            runs.iter().map(|run| total(tasks.steps[run.clone()].iter().flatten().map(step_seconds))).collect();
        Self { tasks: runs, owners, seconds, begins_foreach, ends_foreach }
    }

    pub fn steps(&self, tasks: &Tasks<'_>, unit: usize) -> Vec<StepId> {
        tasks.steps[self.tasks[unit].clone()].concat()
    }

    pub fn name(&self, tasks: &Tasks<'_>, unit: usize) -> String {
        match (*self.tasks[unit].start(), *self.tasks[unit].end()) {
            (first, last) if first == last => tasks.name(first).to_owned(),
            (first, last) => format!("{} to {}", tasks.name(first), tasks.name(last)),
        }
    }

    /// For each unit of several tasks, the reason that holds most of them.
    pub fn explained(&self, tasks: &Tasks<'_>, ties: &[Tie]) -> impl Iterator<Item = String> {
        let mut widest = BTreeMap::<usize, &Tie>::new();
        for tie in ties {
            let known = widest.entry(self.owners[*tie.0.start()]).or_insert(tie);
            *known = std::cmp::max_by_key(tie, *known, |(run, _)| run.end() - run.start());
        }
        let explain = |(unit, (_, why)): (usize, &Tie)| {
            let [first, last] = [self.tasks[unit].start(), self.tasks[unit].end()].map(|task| tasks.name(*task));
            format!("the steps from \"{first}\" to \"{last}\" stay together: {why}")
        };
        widest.into_iter().map(explain).collect::<Vec<_>>().into_iter()
    }
}
