//! Runs activities on a number of cores. One that is ready takes a free core and keeps it for its busy time.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use super::{Agenda, Chance, Spread, Trial, WORK};
use crate::Cancel;
use crate::advice::dependency::Dependencies;
use crate::advice::numbers::longest;
use crate::advice::plan::{Plan, Time, Times};
use crate::budget::Budget;

/// A lane of a loop is played out for this many rounds, each of which stands for several if it has more.
const MAX_ROUNDS: f64 = 16.0;

#[derive(Debug, Clone, Default)]
pub(in crate::advice) struct Activity {
    pub busy: f64,
    /// Follows the busy time, and needs no core.
    pub wait: f64,
    /// Earlier activities that must have ended.
    pub after: Vec<usize>,
    /// Of those that are ready, the one with the most goes first, and then the earliest in the list.
    pub urgency: f64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Slot {
    pub start: f64,
    pub end: f64,
    pub core: usize,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct SimulatedRuns {
    pub runs: usize,
    pub seconds: Spread,
    /// The mean share of the cores' time that was used.
    pub utilization: f64,
    /// How often something began before what it depends on had ended.
    pub broken_dependencies: usize,
    /// The budget allowed fewer runs than were asked for.
    pub truncated: bool,
}

/// The activities of one run, and for each task the first that stands for it.
#[derive(Default)]
struct Run {
    activities: Vec<Activity>,
    first: Vec<Option<usize>>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Event {
    CoreFreed(usize),
    Ended(usize),
}

/// When and where each activity runs.
pub(in crate::advice) fn place(activities: &[Activity], cores: usize) -> Vec<Slot> {
    let mut followers = vec![Vec::new(); activities.len()];
    for (index, activity) in activities.iter().enumerate() {
        activity.after.iter().for_each(|earlier| followers[*earlier].push(index));
    }
    let mut awaited: Vec<usize> = activities.iter().map(|activity| activity.after.len()).collect();
    let mut released: Vec<usize> = (0..activities.len()).filter(|index| awaited[*index] == 0).collect();
    let mut free: BinaryHeap<_> = (0..cores).map(Reverse).collect();
    let (mut ready, mut agenda, mut now) = (BinaryHeap::new(), Agenda::new(), 0.0);
    let mut slots = vec![Slot::default(); activities.len()];
    loop {
        let mut starting = Vec::new();
        for index in released.drain(..) {
            if activities[index].busy > 0.0 {
                ready.push((activities[index].urgency.to_bits(), Reverse(index)));
            } else {
                starting.push((index, None));
            }
        }
        while let Some(&(_, Reverse(index))) = ready.peek()
            && let Some(Reverse(core)) = free.pop()
        {
            ready.pop();
            starting.push((index, Some(core)));
        }
        for (index, core) in starting {
            let Activity { busy, wait, .. } = activities[index];
            slots[index] = Slot { start: now, end: now + busy + wait, core: core.unwrap_or(0) };
            core.into_iter().for_each(|core| agenda.add(now + busy, Event::CoreFreed(core)));
            agenda.add(slots[index].end, Event::Ended(index));
        }
        let Some(next) = agenda.next_time() else { return slots };
        now = next;
        while agenda.next_time() == Some(now)
            && let Some((_, event)) = agenda.pop()
        {
            match event {
                Event::CoreFreed(core) => free.push(Reverse(core)),
                Event::Ended(index) => {
                    for &follower in &followers[index] {
                        awaited[follower] -= 1;
                        released.extend((awaited[follower] == 0).then_some(follower));
                    }
                }
            }
        }
    }
}

/// Runs a plan, with a path drawn at each decision.
pub(in crate::advice) fn simulate_plan(
    (plan, times): (&Plan, &Times),
    dependencies: &Dependencies,
    cores: usize,
    trial: &Trial,
    cancel: &Cancel,
) -> SimulatedRuns {
    repeat(dependencies, cores, trial, cancel, |chance, budget| {
        let run = Run { activities: vec![Activity::default()], first: vec![None; times.tasks.len()] };
        let mut player = Player { times, run, paths: BTreeMap::new(), chance, budget };
        player.play(plan, 0, 1.0);
        player.run
    })
}

/// Runs activities that are the tasks of the dependencies, one for one.
pub(in crate::advice) fn simulate_activities(
    activities: &[Activity],
    dependencies: &Dependencies,
    cores: usize,
    trial: &Trial,
    cancel: &Cancel,
) -> SimulatedRuns {
    repeat(dependencies, cores, trial, cancel, |chance, budget| {
        budget.spend(activities.len());
        let varied = activities.iter().map(|it| Activity { busy: it.busy * chance.factor(), ..it.clone() });
        Run { activities: varied.collect(), first: (0..activities.len()).map(Some).collect() }
    })
}

fn repeat(
    dependencies: &Dependencies,
    cores: usize,
    trial: &Trial,
    cancel: &Cancel,
    mut draw: impl FnMut(&mut Chance, &mut Budget<'_>) -> Run,
) -> SimulatedRuns {
    let (mut chance, mut budget) = (Chance::of(trial), Budget::new(WORK, cancel));
    let (mut elapsed, mut busy, mut broken_dependencies) = (Vec::new(), 0.0, 0);
    while elapsed.len() < trial.count {
        let Run { activities, first } = draw(&mut chance, &mut budget);
        if !budget.spend(first.len() + dependencies.all().count() + cores) {
            break;
        }
        let slots = place(&activities, cores);
        let pairs = dependencies.all().filter_map(|it| first[it.from].zip(first[it.to]));
        broken_dependencies += pairs.filter(|(from, to)| slots[*to].start < slots[*from].end).count();
        busy += activities.iter().map(|activity| activity.busy).sum::<f64>();
        elapsed.push(longest(slots.iter().map(|slot| slot.end)));
    }
    let offered = elapsed.iter().sum::<f64>() * cores as f64;
    SimulatedRuns {
        runs: elapsed.len(),
        utilization: if offered > 0.0 { busy / offered } else { 0.0 },
        seconds: Spread::of(elapsed),
        broken_dependencies,
        truncated: budget.is_spent(),
    }
}

/// Turns a plan into the activities of one run.
struct Player<'a, 'b> {
    times: &'a Times,
    run: Run,
    /// The path that each Switch takes throughout the run.
    paths: BTreeMap<*const Plan, Option<usize>>,
    chance: &'a mut Chance,
    budget: &'a mut Budget<'b>,
}

impl Player<'_, '_> {
    /// Gives the activity that ends the plan. All its times are multiplied by `scale`.
    fn play(&mut self, plan: &Plan, after: usize, scale: f64) -> usize {
        if !self.budget.spend(1) {
            return after;
        }
        match plan {
            Plan::Task(task) => {
                let (Time { seconds, wait }, factor) = (self.times.tasks[*task], scale * self.chance.factor());
                let activity = self.add((seconds - wait) * factor, wait * factor, vec![after]);
                self.run.first[*task].get_or_insert(activity);
                activity
            }
            Plan::List(plans) => plans.iter().fold(after, |after, plan| self.play(plan, after, scale)),
            Plan::Fork { lanes, .. } => {
                self.fork(lanes.len(), after, scale, |player, lane, start| player.play(&lanes[lane], start, scale))
            }
            Plan::Switch { paths, .. } => {
                let draw = || self.chance.pick(paths.iter().map(|path| path.probability));
                let taken = *self.paths.entry(plan).or_insert_with(draw);
                taken.map_or(after, |path| self.play(&paths[path].body, after, scale))
            }
            Plan::Loop { rounds, lanes, body, .. } => {
                let shares = lanes.rounds(*rounds);
                let lane = |player: &mut Self, lane: usize, start| {
                    let played = shares[lane].ceil().min(MAX_ROUNDS);
                    (0..played as usize).fold(start, |after, _| player.play(body, after, scale * shares[lane] / played))
                };
                if shares.len() == 1 { lane(self, 0, after) } else { self.fork(shares.len(), after, scale, lane) }
            }
        }
    }

    fn fork(
        &mut self,
        lanes: usize,
        after: usize,
        scale: f64,
        lane: impl Fn(&mut Self, usize, usize) -> usize,
    ) -> usize {
        let (mut started, mut ends) = (after, Vec::new());
        for index in 0..lanes {
            started = self.add(0.0, self.times.thread_start * scale, vec![started]);
            ends.push(lane(self, index, started));
        }
        self.add(0.0, 0.0, ends)
    }

    fn add(&mut self, busy: f64, wait: f64, after: Vec<usize>) -> usize {
        self.budget.spend(1);
        self.run.activities.push(Activity { busy, wait, after, urgency: 0.0 });
        self.run.activities.len() - 1
    }
}
