//! The parallel schedule of one flow.

use std::sync::Arc;

use async_graphql::{Context, Enum, Object, SimpleObject};
use braid_analysis::advice::{self, BrokenRule, TimeBasis, parallel};
use braid_schema::Format;

use super::marks::{AdviceBasis, AdviceDoubt, AdviceLink, DIVIDED, SimulatedRuns, basis_note, notes};
use super::ranges::trial;
use crate::error::{Code, Result};
use crate::graphql::flow::Flow;
use crate::graphql::limits::allowed;
use crate::graphql::step::Step;
use crate::service::{compute, count};

#[derive(Clone)]
pub(super) struct Schedule {
    model: Arc<braid_schema::Flow>,
    found: Arc<parallel::Schedule>,
    keeps_order: bool,
    is_divided: bool,
    is_script: bool,
}

struct ScheduledTask(Schedule, usize);

/// What a schedule does not part. The steps that one step in the file became always stay together.
#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "advice::Grain")]
pub(super) enum TaskGrain {
    /// Each step ends before those that take its rows begin.
    Steps,
    /// Steps that rows join: a statement of a script, an entry of a job, a whole data flow.
    Statements,
}

/// A loop, or a call that is made for each row.
#[derive(SimpleObject)]
struct ScheduledLoop {
    name: String,
    /// Places in `Schedule.tasks`.
    tasks: Vec<usize>,
    rounds: f64,
    /// No run has counted the rounds.
    assumed: bool,
    /// Its rounds may run at once, and so in another order.
    independent: bool,
    /// Why they may not.
    reason: Option<String>,
    /// How many share the rounds.
    lanes: usize,
    serial_seconds: f64,
    seconds: f64,
}

/// A link of the flow between two tasks that no dataset or variable ties together.
#[derive(SimpleObject)]
struct LooseLink {
    from: ScheduledTask,
    to: ScheduledTask,
}

impl Schedule {
    pub fn new(
        flow: &Flow,
        found: Result<parallel::Schedule, BrokenRule>,
        keeps_order: bool,
        is_divided: bool,
    ) -> Result<Self> {
        let found =
            found.map_err(|broken| Code::Internal.because(format!("the schedule was withheld, as {broken}")))?;
        let is_script = flow.stored.source.format == Format::Sql;
        Ok(Self { model: flow.stored.model.clone(), found: Arc::new(found), keeps_order, is_divided, is_script })
    }

    fn has_doubts(&self) -> bool {
        self.found.tasks.iter().any(|task| !task.doubts.is_empty())
    }
}

/// It has passed the check of the dependency rules. Its times are expected ones, with each branch by its probability.
#[Object]
impl Schedule {
    async fn basis(&self) -> AdviceBasis {
        self.found.basis.into()
    }

    /// No task has doubts.
    async fn certain(&self) -> bool {
        !self.has_doubts()
    }

    /// Any two things run at once.
    async fn parallel(&self) -> bool {
        self.found.is_parallel()
    }

    /// A budget ended, so there may be a faster schedule.
    async fn truncated(&self) -> bool {
        self.found.truncated
    }

    /// What to know before following it.
    async fn notes(&self) -> Vec<String> {
        let (found, is_parallel) = (&self.found, self.found.is_parallel());
        let held = format!(
            "A task with a failure link keeps its place, whatever its lineage. That holds for {}.",
            count(found.with_failure_links, "task")
        );
        let notes = notes([
            (self.is_divided, DIVIDED),
            (
                !is_parallel,
                "Nothing runs at once: the tasks wait for each other, or threads would cost more than they save.",
            ),
            (found.with_failure_links > 0 && (!self.keeps_order || !is_parallel), &held),
            (
                found.uses_session,
                "A task reads what earlier ones left in the session, such as a row count or the last key. Those up to it \
                 run in turn, and on one connection.",
            ),
            (
                self.is_script,
                "Statements that move no rows, such as CREATE TABLE, DROP, ALTER, REFRESH and COMMIT, are not shown. Each \
                 must stay between all that stands before it and all that follows.",
            ),
            (
                is_parallel && self.has_doubts(),
                "Tasks with doubts may depend on others in ways that lineage does not show.",
            ),
            (
                !found.loose_links.is_empty() && (!self.keeps_order || found.reordered_seconds < Some(found.seconds)),
                "Without its loose links, a task no longer waits for the success of the one before it. Lineage does not \
                 see foreign keys, triggers, locks, or what a log entry stands for.",
            ),
            (
                is_parallel && found.uses_temporaries,
                "It has temporary tables, which other database sessions may not see.",
            ),
            (is_parallel, "A lane goes on when another fails, and no transaction spans two."),
            (found.loops.iter().any(|it| it.is_assumed), "The rounds of some loops are assumed, not counted."),
            (found.loops.iter().any(|it| it.lanes > 1), "Rounds that run at once add their rows in another order."),
            (found.truncated, "The flow is too large to be searched whole, so there may be a faster schedule."),
        ]);
        basis_note(found.basis).into_iter().chain(notes).collect()
    }

    /// One task after the other.
    async fn serial_seconds(&self) -> f64 {
        self.found.serial_seconds
    }

    async fn seconds(&self) -> f64 {
        self.found.seconds
    }

    /// When every decision takes its slowest path, as in the tasks' `start` and `end`.
    async fn worst_seconds(&self) -> f64 {
        self.found.worst_seconds
    }

    /// The least that any number of cores could give.
    async fn longest_path_seconds(&self) -> f64 {
        self.found.longest_path_seconds
    }

    /// What `keepOrder: false` gives. Null for a flow of more than 2,000 tasks, which keeps its order.
    async fn reordered_seconds(&self) -> Option<f64> {
        self.found.reordered_seconds
    }

    /// Those that `keepOrder: false` drops.
    async fn loose_links(&self, context: &Context<'_>) -> Result<Vec<LooseLink>> {
        let task = |task| ScheduledTask(self.clone(), task);
        allowed(context, self.found.loose_links.iter().map(|&(from, to)| LooseLink { from: task(from), to: task(to) }))
    }

    /// Its lists, Forks, branches and loops as indented lines. A task with doubts ends in ` (?)`.
    async fn outline(&self, context: &Context<'_>) -> Result<Vec<String>> {
        allowed(context, self.found.outline())
    }

    /// Each after those that it waits for.
    async fn tasks(&self, context: &Context<'_>) -> Result<Vec<ScheduledTask>> {
        allowed(context, (0..self.found.tasks.len()).map(|task| ScheduledTask(self.clone(), task)))
    }

    async fn loops(&self, context: &Context<'_>) -> Result<Vec<ScheduledLoop>> {
        let describe = |found: &parallel::LoopAdvice| {
            let parallel::LoopAdvice { name, tasks, rounds, is_assumed, obstacle, lanes, serial_seconds, seconds } =
                found.clone();
            let (independent, reason) = (obstacle.is_none(), obstacle);
            ScheduledLoop {
                name,
                tasks,
                rounds,
                assumed: is_assumed,
                independent,
                reason,
                lanes,
                serial_seconds,
                seconds,
            }
        };
        allowed(context, self.found.loops.iter().map(describe))
    }

    /// Plays it out on its cores, with a path drawn at each decision.
    async fn simulation(
        &self,
        #[graphql(default = 1)] seed: i32,
        #[graphql(default = 100)] runs: i32,
        #[graphql(default = 0.2, desc = "Each time is drawn from within this share around its estimate.")]
        variation: f64,
    ) -> Result<SimulatedRuns> {
        let (trial, found) = (trial(seed, ("runs", runs), variation)?, self.found.clone());
        compute(move |cancel| found.simulate(&trial, cancel).into()).await
    }
}

impl ScheduledTask {
    fn task(&self) -> &parallel::Task {
        &self.0.found.tasks[self.1]
    }
}

/// A step, a statement or an entry of a job.
#[Object]
impl ScheduledTask {
    async fn name(&self) -> &str {
        &self.task().name
    }

    async fn steps(&self, context: &Context<'_>) -> Result<Vec<Step>> {
        allowed(context, self.task().steps.iter().map(|step| Step::of(&self.0.model, *step)))
    }

    /// From 0. Tasks on opposite branches can have one lane at one time.
    async fn lane(&self) -> usize {
        self.task().place.lane
    }

    /// In seconds. In a loop, that of the first round.
    async fn start(&self) -> f64 {
        self.task().place.start
    }

    async fn end(&self) -> f64 {
        self.task().place.end
    }

    /// Its time rests on runs.
    async fn measured(&self) -> bool {
        self.task().basis == TimeBasis::Measured
    }

    /// It runs only if all of these hold.
    async fn conditions(&self, context: &Context<'_>) -> Result<Vec<&String>> {
        allowed(context, &self.task().conditions)
    }

    /// The gravest, and at most 9.
    async fn doubts(&self, context: &Context<'_>) -> Result<Vec<AdviceDoubt>> {
        allowed(context, self.task().doubts.iter().map(AdviceDoubt::from))
    }

    async fn waits_for(&self, context: &Context<'_>) -> Result<Vec<AdviceLink>> {
        let tasks = &self.0.found.tasks;
        allowed(
            context,
            self.task().waits_for.iter().map(|it| AdviceLink::new(it, Some(it.from), &tasks[it.from].name)),
        )
    }
}
