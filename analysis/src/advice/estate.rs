//! A schedule for whole jobs, by what they and their callees read and write.
//!
//! A dataset's writers go first, then those that both read and write it, then its readers. That order of all jobs is
//! a list like any other, so its dependency graph has few edges even where thousands use one table.

use braid_schema::{Flow, Operation};
use rustc_hash::FxHashMap;

use super::dependency::{Access, Dependencies, DependencyKind};
use super::footprint::{Footprint, Survey};
use super::graph::{ordered_parts, owners};
use super::numbers::{greatest, longest, total};
pub use super::simulation::cores::Slot;
use super::simulation::cores::{Activity, place, simulate_activities};
use super::simulation::{SimulatedRuns, Trial};
use super::{Doubt, DoubtKind, Link};
use crate::Cancel;
use crate::lineage::LineageIndex;

/// A flow that is to be scheduled. It takes one core for its time.
pub struct Job<'a> {
    pub name: &'a str,
    pub flow: &'a Flow,
    pub seconds: f64,
}

#[derive(Debug, Clone)]
pub struct EstateSchedule {
    /// By their starts, each after those that it waits for.
    pub jobs: Vec<ScheduledJob>,
    pub serial_seconds: f64,
    pub seconds: f64,
    pub longest_path_seconds: f64,
    /// The budget ended before all callees and names were looked into. The jobs concerned have doubts.
    pub truncated: bool,
    /// In the order of the list.
    activities: Vec<Activity>,
    dependencies: Dependencies,
    cores: usize,
}

#[derive(Debug, Clone, PartialEq)]
pub struct ScheduledJob {
    /// Its place among the jobs that were given. Links name jobs so too.
    pub job: usize,
    /// From 1. It waits only for jobs of earlier waves.
    pub wave: usize,
    pub slot: Slot,
    /// It lies on the longest path.
    pub is_critical: bool,
    pub waits_for: Vec<Link>,
    pub doubts: Vec<Doubt>,
}

/// Those of some flows that no other of them calls, even through third ones. Of flows that only call each other, the first.
pub fn entry_points<'a>(chosen: &[&'a str], estate: &'a LineageIndex) -> Vec<&'a str> {
    let (mut names, mut calls) = (chosen.to_vec(), Vec::new());
    let mut numbers: FxHashMap<&str, usize> = names.iter().copied().zip(0..).collect();
    while let Some(name) = names.get(calls.len()) {
        let steps = estate.model(name).into_iter().flat_map(|flow| flow.enabled_steps());
        let callees = steps.filter_map(|step| match &step.operation {
            Operation::Call(call) if !call.missing => Some(*numbers.entry(&call.callee).or_insert_with(|| {
                names.push(&call.callee);
                names.len() - 1
            })),
            _ => None,
        });
        calls.push(Vec::from_iter(callees));
    }
    let edges: Vec<_> =
        calls.iter().zip(0..).flat_map(|(callees, from)| callees.iter().map(move |to| (from, *to))).collect();
    let (mut is_called, mut entries) = (vec![false; names.len()], Vec::new());
    for part in ordered_parts(names.len(), &edges) {
        entries.extend(part.iter().all(|flow| !is_called[*flow]).then_some(part[0]));
        part.iter().flat_map(|flow| &calls[*flow]).for_each(|callee| is_called[*callee] = true);
    }
    entries.sort_unstable();
    entries.into_iter().map(|flow| names[flow]).collect()
}

/// Where lineage leaves a choice, the order of the jobs decides.
pub fn schedule(jobs: &[Job<'_>], estate: &LineageIndex, cores: usize, cancel: &Cancel) -> EstateSchedule {
    let mut survey = Survey::new(estate, cancel);
    let mut given: Vec<Footprint> =
        jobs.iter().map(|job| survey.footprint(job.flow, job.flow.step_ids(), true)).collect();
    let mut accesses = survey.accesses(&mut given);
    let order = in_order(&mut given, &accesses, |job| jobs[job].name);
    let mut footprints: Vec<Footprint> = order.iter().map(|job| std::mem::take(&mut given[*job])).collect();
    let dependencies = Dependencies::of(&Vec::from_iter(order.iter().map(|job| std::mem::take(&mut accesses[*job]))));
    let links: Vec<Vec<Link>> = (0..jobs.len()).map(|at| survey.links(dependencies.before(at), &footprints)).collect();
    for (at, links) in links.iter().enumerate() {
        mark_guesses(at, links, &mut footprints, |other| jobs[order[other]].name);
    }

    let activity = |(job, links): (&usize, &Vec<Link>)| {
        let seconds = jobs[*job].seconds;
        Activity { busy: seconds, wait: 0.0, after: links.iter().map(|link| link.from).collect(), urgency: seconds }
    };
    let mut activities: Vec<Activity> = order.iter().zip(&links).map(activity).collect();
    let is_critical = set_urgencies(&mut activities);

    let (slots, mut scheduled) = (place(&activities, cores), Vec::<ScheduledJob>::new());
    for (at, (links, footprint)) in links.into_iter().zip(footprints).enumerate() {
        scheduled.push(ScheduledJob {
            job: order[at],
            wave: 1 + links.iter().map(|link| scheduled[link.from].wave).max().unwrap_or(0),
            slot: slots[at],
            is_critical: is_critical[at],
            waits_for: links.into_iter().map(|link| Link { from: order[link.from], ..link }).collect(),
            doubts: footprint.doubts.into_iter().collect(),
        });
    }
    scheduled.sort_by(|a, b| a.slot.start.total_cmp(&b.slot.start));
    EstateSchedule {
        jobs: scheduled,
        serial_seconds: total(jobs.iter().map(|job| job.seconds)),
        seconds: longest(slots.iter().map(|slot| slot.end)),
        longest_path_seconds: longest(activities.iter().map(|activity| activity.urgency)),
        truncated: survey.is_cut_short(),
        activities,
        dependencies,
        cores,
    }
}

impl EstateSchedule {
    /// A job starts as soon as those that it waits for have ended and a core is free.
    pub fn simulate(&self, trial: &Trial, cancel: &Cancel) -> SimulatedRuns {
        simulate_activities(&self.activities, &self.dependencies, self.cores, trial, cancel)
    }
}

/// Makes each job as urgent as the longest path from its start to the end of all, and tells which lie on the longest.
fn set_urgencies(activities: &mut [Activity]) -> Vec<bool> {
    let mut next = vec![None; activities.len()];
    for at in (0..activities.len()).rev() {
        let (earlier, rest) = activities.split_at_mut(at);
        for &from in &rest[0].after {
            let through = earlier[from].busy + rest[0].urgency;
            if through >= earlier[from].urgency {
                (earlier[from].urgency, next[from]) = (through, Some(at));
            }
        }
    }
    let mut is_critical = vec![false; activities.len()];
    let first = (!activities.is_empty()).then(|| greatest(activities.iter().map(|activity| activity.urgency)));
    std::iter::successors(first, |at| next[*at]).for_each(|at| is_critical[at] = true);
    is_critical
}

/// Marks the jobs of each cycle. One that may write a dataset under another name goes before its readers too, unless
/// that would close a cycle.
fn in_order<'a>(jobs: &mut [Footprint], accesses: &[Access], name: impl Fn(usize) -> &'a str) -> Vec<usize> {
    let datasets = jobs.iter().flat_map(|job| job.reads.last().max(job.writes.last())).max().map_or(0, |last| last + 1);
    // Each dataset is two nodes, as it is written and as it is after updates. They are the lowest, so they hold up no job.
    let (first_job, mut edges) = (2 * datasets, Vec::from_iter((0..datasets).map(|it| (2 * it, 2 * it + 1))));
    for (Footprint { reads, writes, .. }, job) in jobs.iter().zip(first_job..) {
        edges.extend(writes.iter().map(|it| (job, 2 * it + usize::from(reads.contains(it)))));
        edges.extend(reads.iter().map(|it| (2 * it + usize::from(!writes.contains(it)), job)));
    }
    let only_jobs = |part: Vec<usize>| Vec::from_iter(part.into_iter().filter_map(|node| node.checked_sub(first_job)));
    let parts =
        |edges: &[_]| Vec::from_iter(ordered_parts(first_job + accesses.len(), edges).into_iter().map(only_jobs));
    let certain = parts(&edges);
    for cycle in certain.iter().filter(|part| part.len() > 1) {
        for (job, next) in cycle.iter().zip(cycle.iter().cycle().skip(1)) {
            jobs[*job].doubt(Doubt::new(DoubtKind::Cycle, name(*next)));
        }
    }
    for (access, job) in accesses.iter().zip(first_job..) {
        let others = access.may_write.iter().map(|resource| resource.dataset());
        edges.extend(others.filter(|it| *it < datasets).map(|it| (job, 2 * it + 1)));
    }
    let (mut likely, rank) = (parts(&edges), owners(jobs.len(), &certain));
    likely.iter_mut().for_each(|part| part.sort_by_key(|job| rank[*job]));
    likely.concat()
}

/// Two writers of a dataset never run at once, but lineage does not tell which is to go first unless only one reads it.
/// Nor does it order jobs whose datasets only may be one.
fn mark_guesses<'a>(at: usize, links: &[Link], jobs: &mut [Footprint], name: impl Fn(usize) -> &'a str) {
    for link in links {
        let Some(dataset) = &link.dataset else { continue };
        let (earlier, later) = (&jobs[link.from], &jobs[at]);
        let is_fed = later
            .reads
            .intersection(&earlier.writes)
            .any(|it| !(earlier.reads.contains(it) && later.writes.contains(it)));
        for (job, other) in [(at, link.from), (link.from, at)] {
            if !link.is_certain {
                jobs[job].doubt(Doubt::new(DoubtKind::OtherSpelling, dataset));
            } else if link.kind != DependencyKind::Anti && !is_fed {
                jobs[job].doubt(Doubt::new(DoubtKind::AssumedOrder, format!("\"{}\" write {dataset}", name(other))));
            }
        }
    }
}
