//! A parallel schedule for one flow: its tasks nested into Forks (WC1 to WC4), and checked against the dependency rules.

pub(super) mod lanes;
mod list;
mod outline;
pub(super) mod search;

use braid_schema::{DatasetKind, StepId};
use lanes::Room;
use search::Search;

use super::dependency::{Access, BrokenRule, Dependencies, DependencyKind, Positions, Relation};
use super::graph::ancestors;
pub use super::plan::Place;
use super::plan::{Plan, Times};
use super::simulation::cores::simulate_plan;
use super::simulation::{SimulatedRuns, Trial};
use super::tasks::Tasks;
use super::{Doubt, DoubtKind, Grain, Link, Subject, TimeBasis};
use crate::Cancel;
use crate::budget::Budget;

/// The tasks and dependencies that one search looks at.
const WORK: usize = 100_000_000;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Options {
    pub cores: usize,
    /// The most lanes at once, and no fewer than the cores. Lanes that share a core slow each other down.
    pub threads: usize,
    pub thread_start: Option<f64>,
    /// Counts if that is not given, and some time was measured.
    pub usual_thread_start: f64,
    /// The part of a step's time that needs no core, where no run has measured it.
    pub wait_share: f64,
    /// Those of a loop that no run has counted.
    pub rounds: f64,
    /// Otherwise the links that lineage does not need are dropped.
    pub keeps_order: bool,
    pub critical_path_only: bool,
    pub grain: Option<Grain>,
}

#[derive(Debug, Clone)]
pub struct Schedule {
    pub tasks: Vec<Task>,
    pub loops: Vec<LoopAdvice>,
    pub basis: TimeBasis,
    /// Expected times: one task after the other, as planned, and with any number of cores.
    pub serial_seconds: f64,
    pub seconds: f64,
    pub longest_path_seconds: f64,
    /// As planned, when every decision takes its slowest path.
    pub worst_seconds: f64,
    /// As planned without the loose links. A very large flow has none.
    pub reordered_seconds: Option<f64>,
    /// The pairs of tasks that the flow links and that lineage does not order.
    pub loose_links: Vec<(usize, usize)>,
    /// Lanes would have to see each other's temporary datasets.
    pub uses_temporaries: bool,
    /// A task reads the state of its database session, so all up to it run in turn.
    pub uses_session: bool,
    /// How many tasks keep their place for a failure link.
    pub with_failure_links: usize,
    /// A budget ended, so there may be a faster plan.
    pub truncated: bool,
    pub(super) plan: Plan,
    times: Times,
    dependencies: Dependencies,
    cores: usize,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Task {
    pub name: String,
    pub steps: Vec<StepId>,
    pub place: Place,
    pub basis: TimeBasis,
    pub conditions: Vec<String>,
    pub doubts: Vec<Doubt>,
    pub waits_for: Vec<Link>,
    /// It runs only after a failure, though it stands on no path of a Switch that says so.
    pub is_shared_handler: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct LoopAdvice {
    pub name: String,
    pub tasks: Vec<usize>,
    pub rounds: f64,
    pub is_assumed: bool,
    /// Why its rounds must run in turn.
    pub obstacle: Option<String>,
    pub lanes: usize,
    pub serial_seconds: f64,
    pub seconds: f64,
}

/// An error means that the search has a fault.
pub fn schedule(subject: Subject<'_>, options: &Options, cancel: &Cancel) -> Result<Schedule, BrokenRule> {
    let tasks = Tasks::of(subject, options.grain, options.rounds, cancel);
    let basis = subject.basis(tasks.steps.iter().flatten().copied());
    // Default times have no scale against which a start could be weighed.
    let usual_start = if basis == TimeBasis::Defaults { 0.0 } else { options.usual_thread_start };
    let times =
        Times { tasks: tasks.times(options.wait_share), thread_start: options.thread_start.unwrap_or(usual_start) };
    let (serial, room) = (tasks.serial_plan(), Room { cores: options.cores, threads: options.threads });
    let search = |accesses: &[Access]| {
        let (dependencies, budget) = (Dependencies::of(accesses), Budget::new(WORK, cancel));
        let critical_path_only = options.critical_path_only;
        let mut search = Search {
            times: &times,
            dependencies: &dependencies,
            loops: &tasks.loops,
            critical_path_only,
            is_guessed: basis != TimeBasis::Measured,
            budget,
        };
        let plan = search.optimize(&serial, room, 0);
        dependencies.check(&plan).map_err(|broken| broken.named(|task| tasks.name(task).to_owned()))?;
        let (span, truncated) = (search.span(&serial), search.budget.is_spent());
        Ok::<_, BrokenRule>((plan, span, truncated, dependencies))
    };
    let reordered = tasks.reordered().map(|accesses| search(&accesses)).transpose()?;
    let reordered_seconds = reordered.as_ref().map(|(plan, ..)| times.seconds(plan));
    let loose_links =
        reordered.as_ref().map(|(.., dependencies)| loose_links(&tasks, dependencies)).unwrap_or_default();
    let is_refused = reordered.is_none() && !options.keeps_order;
    let (plan, longest_path_seconds, truncated, dependencies) =
        reordered.filter(|_| !options.keeps_order).map_or_else(|| search(&tasks.accesses), Ok)?;
    let (worst_seconds, places) = times.chart(&plan);
    let mut written = tasks.footprints.iter().flat_map(|footprint| &footprint.writes);
    Ok(Schedule {
        tasks: described(&tasks, &serial, &dependencies, places),
        loops: loops(&tasks, (&serial, &plan), &times, options),
        basis,
        serial_seconds: times.seconds(&serial),
        seconds: times.seconds(&plan),
        longest_path_seconds,
        worst_seconds,
        reordered_seconds,
        loose_links,
        uses_temporaries: written.any(|dataset| tasks.survey.dataset(*dataset).kind == DatasetKind::Temporary),
        uses_session: tasks.in_session > 0,
        with_failure_links: tasks.with_failure_links(),
        truncated: truncated || is_refused || tasks.survey.is_cut_short(),
        plan,
        times,
        dependencies,
        cores: options.cores,
    })
}

impl Schedule {
    pub fn simulate(&self, trial: &Trial, cancel: &Cancel) -> SimulatedRuns {
        simulate_plan((&self.plan, &self.times), &self.dependencies, self.cores, trial, cancel)
    }

    /// Whether any two things run at once.
    pub fn is_parallel(&self) -> bool {
        self.plan.descendants().any(|plan| match plan {
            Plan::Loop { lanes, .. } => lanes.count > 1,
            other => matches!(other, Plan::Fork { .. }),
        })
    }
}

fn loose_links(tasks: &Tasks<'_>, needed: &Dependencies) -> Vec<(usize, usize)> {
    let ancestors = ancestors((0..tasks.len()).map(|task| needed.before(task).iter().map(|it| it.from)));
    let links = tasks.graph.edges.iter().filter(|edge| !edge.back).map(|edge| (edge.from.index(), edge.to.index()));
    let mut loose: Vec<_> = links.filter(|(from, to)| !ancestors[*to].contains(*from)).collect();
    loose.dedup();
    loose
}

fn described(tasks: &Tasks<'_>, serial: &Plan, dependencies: &Dependencies, places: Vec<Place>) -> Vec<Task> {
    let (positions, handlers) = (Positions::of(serial), tasks.shared_handlers());
    let describe = |(task, place): (usize, Place)| {
        let mut waits_for = tasks.survey.links(dependencies.before(task), &tasks.footprints);
        waits_for.retain(|link| positions.relation(link.from, task) != Relation::Exclusive);
        let is_unordered =
            |link: &&Link| link.kind != DependencyKind::Order && !tasks.ancestors[task].contains(link.from);
        let assumed = waits_for.iter().filter(is_unordered).find_map(|link| {
            let clash = format!("\"{}\" use {}", tasks.name(link.from), link.dataset.as_ref()?);
            Some(Doubt::new(DoubtKind::AssumedOrder, clash))
        });
        let failure = handlers[task].then(|| "an earlier task ends in failure".to_owned());
        Task {
            name: tasks.name(task).to_owned(),
            steps: tasks.steps[task].clone(),
            place,
            basis: tasks.subject.basis(tasks.steps[task].iter().copied()),
            conditions: tasks.conditions[task].iter().cloned().chain(failure).collect(),
            doubts: tasks.footprints[task].doubts.iter().cloned().chain(assumed).collect(),
            waits_for,
            is_shared_handler: handlers[task],
        }
    };
    places.into_iter().enumerate().map(describe).collect()
}

/// A call that is only a part of its task is advised on as if it had all cores to itself.
fn loops(tasks: &Tasks<'_>, (serial, plan): (&Plan, &Plan), times: &Times, options: &Options) -> Vec<LoopAdvice> {
    let advise = |found: &super::tasks::Loop| {
        let round = found.call.map(|call| tasks.time(call, found.rounds, options.wait_share)).unwrap_or_default();
        let threads = if found.obstacle.is_none() { options.threads } else { 1 };
        let (lanes, seconds) = lanes::spread(times, found.rounds, round, Room { cores: options.cores, threads });
        LoopAdvice {
            name: found.call.map_or(tasks.name(found.tasks[0]), |call| tasks.subject.name(call)).to_owned(),
            tasks: found.tasks.clone(),
            rounds: found.rounds,
            is_assumed: found.is_assumed,
            obstacle: found.obstacle.clone(),
            lanes: lanes.count,
            serial_seconds: found.rounds * round.seconds,
            seconds,
        }
    };
    let mut loops: Vec<LoopAdvice> = tasks.loops.iter().map(advise).collect();
    for part in serial.descendants() {
        if let Plan::Loop { number, .. } = part {
            loops[*number].serial_seconds = times.seconds(part);
        }
    }
    for part in plan.descendants() {
        if let Plan::Loop { number, lanes, .. } = part {
            (loops[*number].lanes, loops[*number].seconds) = (lanes.count, times.seconds(part));
        }
    }
    loops
}
