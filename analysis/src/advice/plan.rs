//! A flow's tasks as nested lists, Forks, Switches and loops, and the time that such a plan takes.

use super::numbers::longest;
use crate::cost::{SwitchPath, Timing};

#[derive(Debug, Clone, PartialEq)]
pub enum Plan {
    Task(usize),
    List(Vec<Plan>),
    /// Its lanes are started in turn, run at once, and are all awaited.
    Fork {
        lanes: Vec<Plan>,
        /// The lanes for each core, and at least 1.
        crowding: f64,
    },
    /// At most one path runs. The decision is a task that stands before it.
    Switch {
        decision: usize,
        paths: Vec<Path>,
    },
    Loop {
        /// Its place among the flow's loops.
        number: usize,
        rounds: f64,
        lanes: Lanes,
        body: Box<Plan>,
    },
}

#[derive(Debug, Clone, PartialEq)]
pub struct Path {
    pub port: String,
    pub probability: f64,
    pub body: Plan,
}

/// The lanes that share the rounds of a loop. One is no Fork.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Lanes {
    pub count: usize,
    pub crowding: f64,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Times {
    pub tasks: Vec<Time>,
    pub thread_start: f64,
}

/// Of one execution of a task.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Time {
    pub seconds: f64,
    /// The part of it that needs no core.
    pub wait: f64,
}

/// Where a task stands in a chart of the plan.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Place {
    pub start: f64,
    pub end: f64,
    pub lane: usize,
}

impl Time {
    /// When it shares its core.
    pub fn crowded(self, crowding: f64) -> f64 {
        crowding * (self.seconds - self.wait) + self.wait
    }
}

impl Lanes {
    pub const ONE: Self = Self { count: 1, crowding: 1.0 };

    /// The rounds of each lane: whole ones as evenly as they go, and then the part of one that a mean leaves over.
    pub(super) fn rounds(self, rounds: f64) -> Vec<f64> {
        let each = (rounds / self.count as f64).floor();
        let left = rounds - each * self.count as f64;
        (0..self.count).map(|lane| each + (left - lane as f64).clamp(0.0, 1.0)).collect()
    }
}

impl Plan {
    /// A list without lists in it, or its only member.
    pub(super) fn list(plans: impl IntoIterator<Item = Plan>) -> Self {
        let members = |plan| if let Self::List(inner) = plan { inner } else { vec![plan] };
        let mut plans: Vec<Plan> = plans.into_iter().flat_map(members).collect();
        if plans.len() == 1 { plans.remove(0) } else { Self::List(plans) }
    }

    pub(super) fn children(&self) -> Vec<&Plan> {
        match self {
            Self::Task(_) => Vec::new(),
            Self::List(plans) | Self::Fork { lanes: plans, .. } => plans.iter().collect(),
            Self::Switch { paths, .. } => paths.iter().map(|path| &path.body).collect(),
            Self::Loop { body, .. } => vec![body],
        }
    }

    /// It and all inside it, parents first.
    pub(super) fn descendants(&self) -> impl Iterator<Item = &Plan> {
        let mut pending = vec![self];
        std::iter::from_fn(move || pending.pop().inspect(|plan| pending.extend(plan.children().into_iter().rev())))
    }

    pub(super) fn tasks(&self) -> impl Iterator<Item = usize> {
        self.descendants().filter_map(|plan| if let Self::Task(task) = plan { Some(*task) } else { None })
    }
}

impl Times {
    /// The expected time, by the cost model's formulas.
    pub fn seconds(&self, plan: &Plan) -> f64 {
        self.timing(plan, 1.0).seconds(self.thread_start)
    }

    /// Of a plan without Forks, with the part of it that needs no core.
    pub fn time(&self, plan: &Plan) -> Time {
        let seconds = self.seconds(plan);
        Time { seconds, wait: (2.0 * seconds - self.timing(plan, 2.0).seconds(self.thread_start)).clamp(0.0, seconds) }
    }

    /// When every decision takes its slowest path, with the place of each task. A loop shows its first round.
    pub fn chart(&self, plan: &Plan) -> (f64, Vec<Place>) {
        let mut places = vec![Place::default(); self.tasks.len()];
        let (end, _) = self.lay_out(plan, (0.0, 0), 1.0, &mut places);
        (end, places)
    }

    fn timing(&self, plan: &Plan, outer: f64) -> Timing {
        match plan {
            Plan::Task(task) => Timing::Operator(self.tasks[*task].crowded(outer)),
            Plan::List(plans) => Timing::List(plans.iter().map(|plan| self.timing(plan, outer)).collect()),
            Plan::Fork { lanes, crowding } => {
                Timing::Fork(lanes.iter().map(|lane| self.timing(lane, outer * crowding)).collect())
            }
            Plan::Switch { paths, .. } => {
                let body = |path: &Path| self.timing(&path.body, outer);
                let path = |path: &Path| SwitchPath { probability: path.probability, predicate: 0.0, body: body(path) };
                Timing::Switch(paths.iter().map(path).collect())
            }
            Plan::Loop { rounds, lanes, body, .. } => {
                let round = self.timing(body, outer * lanes.crowding).seconds(self.thread_start);
                Timing::Operator(self.loop_seconds(*rounds, *lanes, round))
            }
        }
    }

    pub fn loop_seconds(&self, rounds: f64, lanes: Lanes, round: f64) -> f64 {
        let lane = |rounds| Timing::Iteration { rounds, body: Box::new(Timing::Operator(round)) };
        let timing = if lanes.count == 1 {
            lane(rounds)
        } else {
            Timing::Fork(lanes.rounds(rounds).into_iter().map(lane).collect())
        };
        timing.seconds(self.thread_start)
    }

    /// Gives the plan's end, and how many lanes it takes.
    fn lay_out(&self, plan: &Plan, (start, lane): (f64, usize), outer: f64, places: &mut [Place]) -> (f64, usize) {
        match plan {
            Plan::Task(task) => {
                places[*task] = Place { start, end: start + self.tasks[*task].crowded(outer), lane };
                (places[*task].end, 1)
            }
            Plan::List(plans) => plans.iter().fold((start, 1), |(start, widest), plan| {
                let (end, width) = self.lay_out(plan, (start, lane), outer, places);
                (end, width.max(widest))
            }),
            Plan::Fork { lanes, crowding } => {
                lanes.iter().zip(1..).fold((start, 0), |(latest, taken), (plan, turn)| {
                    let begins = start + f64::from(turn) * self.thread_start;
                    let (end, width) = self.lay_out(plan, (begins, lane + taken), outer * crowding, places);
                    (end.max(latest), taken + width)
                })
            }
            Plan::Switch { paths, .. } => paths.iter().fold((start, 1), |(latest, widest), path| {
                let (end, width) = self.lay_out(&path.body, (start, lane), outer, places);
                (end.max(latest), width.max(widest))
            }),
            Plan::Loop { rounds, lanes, body, .. } => {
                let begins = start + if lanes.count > 1 { self.thread_start } else { 0.0 };
                let (end, width) = self.lay_out(body, (begins, lane), outer * lanes.crowding, places);
                (end.max(start + self.loop_seconds(*rounds, *lanes, end - begins)), width * lanes.count)
            }
        }
    }
}

/// The longest way through items in their order, each of which waits for some earlier ones.
pub(super) fn longest_path<I: IntoIterator<Item = usize>>(items: impl IntoIterator<Item = (f64, I)>) -> f64 {
    let mut ends: Vec<f64> = Vec::new();
    for (seconds, after) in items {
        ends.push(seconds + longest(after.into_iter().map(|earlier| ends[earlier])));
    }
    longest(ends)
}
