//! Cuts a flow into tasks, and puts them into the plan that runs one at a time.

mod groups;
mod loops;
mod reorder;
mod scopes;
mod session;

use std::collections::BTreeSet;

use braid_schema::{Edge, Flow, Operation, SideEffect, StepId};
use fixedbitset::FixedBitSet;
pub use groups::Grain;
pub(super) use loops::Loop;
use scopes::{Scope, Scopes};

use super::Subject;
use super::dependency::Access;
use super::footprint::{Footprint, Survey};
use super::graph::ancestors;
use super::numbers::total;
use super::plan::{Lanes, Path, Plan, Time};
use crate::Cancel;

/// Tasks go by their places in an order in which they can run, in which each Switch and loop is in one piece.
pub(super) struct Tasks<'a> {
    pub subject: Subject<'a>,
    pub survey: Survey<'a>,
    pub steps: Vec<Vec<StepId>>,
    /// A flow with a step for each task.
    pub graph: Flow,
    pub conditions: Vec<Vec<String>>,
    pub footprints: Vec<Footprint>,
    /// With the order that the flow gives them.
    pub accesses: Vec<Access>,
    /// By that order.
    pub ancestors: Vec<FixedBitSet>,
    pub loops: Vec<Loop>,
    /// How many of the first tasks must share a database session, as the last of them reads its state.
    pub in_session: usize,
    scopes: Vec<Vec<Scope>>,
}

impl<'a> Tasks<'a> {
    pub fn of(subject: Subject<'a>, grain: Option<Grain>, guessed_rounds: f64, cancel: &'a Cancel) -> Self {
        let mut unordered = groups::of(subject.flow, grain);
        let order = Scopes::of(&groups::graph(subject, &unordered)).order();
        let steps: Vec<_> = order.into_iter().map(|task| std::mem::take(&mut unordered[task])).collect();
        let graph = groups::graph(subject, &steps);
        let Scopes { scopes, conditions, cycles, .. } = Scopes::of(&graph);

        let mut survey = Survey::new(subject.estate, cancel);
        let footprint = |steps: &Vec<StepId>| survey.footprint(subject.flow, steps.iter().copied(), false);
        let mut footprints: Vec<_> = steps.iter().map(footprint).collect();
        let mut accesses = survey.accesses(&mut footprints);
        for edge in graph.edges.iter().filter(|edge| !edge.back) {
            let access = &mut accesses[edge.to.index()];
            if edge.carries_rows() { &mut access.rows_from } else { &mut access.after }.push(edge.from.index());
        }
        let reads_session = |steps: &Vec<StepId>| steps.iter().any(|it| session::reads_session(subject.flow.step(*it)));
        let in_session = if is_job(subject.flow) {
            0
        } else {
            let in_session = steps.iter().rposition(reads_session).map_or(0, |last| last + 1);
            footprints[..in_session].iter_mut().for_each(|footprint| footprint.is_gate = true);
            hold_in_place(subject.flow, &steps, in_session, &mut accesses);
            in_session
        };
        for (access, _) in accesses.iter_mut().zip(&scopes).filter(|(_, scopes)| !scopes.is_empty()) {
            access.may_write.append(&mut access.writes);
        }
        let ancestors = ancestors(accesses.iter().map(|it| it.rows_from.iter().chain(&it.after).copied()));
        let loops = Vec::new();
        let mut tasks = Self {
            subject,
            survey,
            steps,
            graph,
            conditions,
            footprints,
            accesses,
            ancestors,
            loops,
            in_session,
            scopes,
        };
        tasks.loops = tasks.find_loops(cycles, guessed_rounds);
        tasks
    }

    pub fn len(&self) -> usize {
        self.steps.len()
    }

    pub fn name(&self, task: usize) -> &str {
        &self.graph.steps[task].name
    }

    /// For each task, whether every way to it passes a failure link, and no Switch shows that, as when several entries
    /// share a handler.
    pub fn shared_handlers(&self) -> Vec<bool> {
        let (topology, mut follows_failure) = (self.graph.topology(), vec![false; self.len()]);
        for &task in topology.order() {
            let incoming = topology.incoming(task);
            follows_failure[task.index()] = !incoming.is_empty()
                && incoming.iter().all(|edge| is_failure(edge) || follows_failure[edge.from.index()]);
        }
        let is_shown = |scopes: &[Scope]| scopes.iter().any(|scope| scope.port() == Some(Edge::FAILURE));
        follows_failure.into_iter().zip(&self.scopes).map(|(follows, scopes)| follows && !is_shown(scopes)).collect()
    }

    /// How many have a failure link, for which they keep their place.
    pub fn with_failure_links(&self) -> usize {
        BTreeSet::from_iter(self.graph.edges.iter().filter(|edge| is_failure(edge)).map(|edge| edge.from)).len()
    }

    /// Of one execution of each, which in a loop is one round.
    pub fn times(&self, wait_share: f64) -> Vec<Time> {
        let mut rounds = vec![1.0; self.len()];
        for found in self.loops.iter().filter(|found| found.is_in_plan) {
            found.tasks.iter().for_each(|task| rounds[*task] = found.rounds);
        }
        let time = |(steps, rounds): (&Vec<StepId>, f64)| {
            let times: Vec<Time> = steps.iter().map(|step| self.time(*step, rounds, wait_share)).collect();
            Time { seconds: total(times.iter().map(|it| it.seconds)), wait: total(times.iter().map(|it| it.wait)) }
        };
        self.steps.iter().zip(rounds).map(time).collect()
    }

    /// Of one of a step's rounds. What a run measured of it covers them all.
    pub fn time(&self, step: StepId, rounds: f64, wait_share: f64) -> Time {
        let Subject { flow, estimate, measured, .. } = self.subject;
        let priced = estimate.step(step);
        let covers_all = measured.step(step).is_some_and(|it| it.seconds.is_some() || it.rounds.is_some())
            || matches!(&flow.step(step).operation, Operation::Call(it) if it.body.is_some() && !it.inputs.is_empty());
        let once = if priced.frequency > 0.0 { priced.seconds / priced.frequency } else { priced.elapsed };
        let seconds = if covers_all { once / rounds.max(1.0) } else { once };
        let share = priced.wait.filter(|_| priced.seconds > 0.0).map_or(wait_share, |wait| wait / priced.seconds);
        Time { seconds, wait: seconds * share.min(1.0) }
    }

    /// With its Switches and loops, and no Fork.
    pub fn serial_plan(&self) -> Plan {
        self.nest(&Vec::from_iter(0..self.len()), 0)
    }

    fn nest(&self, tasks: &[usize], depth: usize) -> Plan {
        let scope = |task: usize, depth: usize| self.scopes[task].get(depth);
        let runs = tasks.chunk_by(|a, b| scope(*a, depth).is_some() && scope(*a, depth) == scope(*b, depth));
        Plan::list(runs.map(|run| match scope(run[0], depth) {
            Some(Scope::Loop(number)) => self.repeated(*number, self.nest(run, depth + 1)),
            Some(Scope::Switch(decision)) => {
                let paths = run.chunk_by(|a, b| scope(*a, depth + 1) == scope(*b, depth + 1)).map(|path| {
                    let port = scope(path[0], depth + 1).and_then(Scope::port).unwrap_or_default().to_owned();
                    Path { probability: self.probability(*decision, &port), port, body: self.nest(path, depth + 2) }
                });
                Plan::Switch { decision: *decision, paths: paths.collect() }
            }
            _ => {
                let own = self.loops.iter().position(|it| it.is_in_plan && it.call.is_some() && it.tasks == run);
                own.map_or(Plan::Task(run[0]), |number| self.repeated(number, Plan::Task(run[0])))
            }
        }))
    }

    fn repeated(&self, number: usize, body: Plan) -> Plan {
        Plan::Loop { number, rounds: self.loops[number].rounds, lanes: Lanes::ONE, body: Box::new(body) }
    }

    /// Where no run has counted, a step succeeds, and a router's cases share evenly what is left.
    fn probability(&self, decision: usize, port: &str) -> f64 {
        let counted =
            self.steps[decision].iter().map(|step| self.subject.estimate.shares(*step)).rfind(|it| !it.is_empty());
        let counted = counted.unwrap_or_default();
        if let Some((_, share)) = counted.iter().find(|(name, _)| name == port) {
            return share.min(1.0);
        }
        let left = (1.0 - total(counted.iter().map(|(_, share)| *share))).max(0.0);
        let mut open: BTreeSet<&str> = match &self.graph.steps[decision].operation {
            Operation::Router { cases, .. } => cases.iter().map(|case| case.port.as_str()).collect(),
            _ if port == Edge::FAILURE && counted.is_empty() => return 0.0,
            _ => return left,
        };
        counted.iter().for_each(|(name, _)| _ = open.remove(name.as_str()));
        if open.contains(port) { left / open.len() as f64 } else { 0.0 }
    }
}

fn is_failure(edge: &Edge) -> bool {
    edge.output.as_deref() == Some(Edge::FAILURE)
}

fn is_job(flow: &Flow) -> bool {
    flow.steps.iter().any(|step| step.operation == Operation::Pass { effect: SideEffect::Start })
}

/// A job draws its whole order, but a script's edges tell only what its tables need. Any test in it may be followed by
/// a return, which the flow does not show. So no statement passes a test, an abort or a wait, nor one of the first
/// `in_session`.
fn hold_in_place(flow: &Flow, tasks: &[Vec<StepId>], in_session: usize, accesses: &mut [Access]) {
    let topology = flow.topology();
    let may_exit = |step: &StepId| match flow.step(*step).operation {
        Operation::Router { .. } => !topology.outgoing(*step).iter().any(|edge| edge.carries_rows()),
        Operation::Pass { effect: SideEffect::Abort | SideEffect::Wait } => topology.inputs(*step).is_empty(),
        _ => false,
    };
    let mut last_exit = None;
    for (task, (steps, access)) in tasks.iter().zip(accesses).enumerate() {
        if task < in_session || steps.iter().any(may_exit) {
            access.after.extend(last_exit.replace(task).unwrap_or(0)..task);
        } else {
            access.after.extend(last_exit);
        }
    }
}
