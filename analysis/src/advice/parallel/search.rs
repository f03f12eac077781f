//! Turns the lists of a plan into Forks wherever that is allowed and saves time.

use super::lanes::{self, Room, fork_seconds, longest_first};
use super::list::{List, Part};
use crate::advice::dependency::Dependencies;
use crate::advice::numbers::{greatest, total};
use crate::advice::plan::{Lanes, Path, Plan, Time, Times, longest_path};
use crate::advice::tasks::Loop;
use crate::budget::Budget;

/// How deep Forks and the lists in them nest.
const MAX_DEPTH: usize = 64;
/// Merging tries every new lane for every old one.
const MAX_MERGED: usize = 2000;

pub(in crate::advice) struct Search<'a> {
    pub times: &'a Times,
    pub dependencies: &'a Dependencies,
    pub loops: &'a [Loop],
    /// Only the slowest lane of each Fork is searched further.
    pub critical_path_only: bool,
    /// Times that are guessed cannot tell that one lane has room for another, so lanes merge only where that is faster.
    pub is_guessed: bool,
    pub budget: Budget<'a>,
}

/// A list, with the size of each member.
struct Weighed<'p> {
    list: List<'p>,
    sizes: Vec<Size>,
}

#[derive(Clone, Copy)]
struct Size {
    /// One task after the other.
    work: Time,
    /// With all the cores that it can use.
    span: f64,
}

/// Independent parts that run in turn in one lane.
struct Lane {
    parts: Vec<usize>,
    room: Room,
    /// A guess, before it is searched.
    seconds: f64,
}

impl Search<'_> {
    /// The plan has no Forks yet. When the budget ends, the rest stays as it is.
    pub fn optimize(&mut self, plan: &Plan, room: Room, depth: usize) -> Plan {
        if room.threads == 1 {
            return plan.clone();
        }
        let weighed = self.weighed(plan);
        self.arrange(&weighed, Vec::from_iter(0..weighed.sizes.len()), room, depth)
    }

    /// The least time that any number of cores could give, if threads started at once.
    pub fn span(&self, plan: &Plan) -> f64 {
        match plan {
            Plan::Task(task) => self.times.tasks[*task].seconds,
            Plan::Switch { paths, .. } => total(paths.iter().map(|path| path.probability * self.span(&path.body))),
            Plan::Loop { number, rounds, body, .. } => match &self.loops[*number] {
                Loop { is_tangled: true, .. } => self.times.seconds(plan),
                Loop { obstacle: None, .. } => rounds.min(1.0) * self.span(body),
                Loop { .. } => rounds * self.span(body),
            },
            Plan::List(_) | Plan::Fork { .. } => {
                let List { members, before } = List::of(plan, self.dependencies);
                longest_path(members.iter().map(|member| self.span(member)).zip(before))
            }
        }
    }

    fn weighed<'p>(&self, plan: &'p Plan) -> Weighed<'p> {
        let list = List::of(plan, self.dependencies);
        let sizes = list.members.iter().map(|it| Size { work: self.times.time(it), span: self.span(it) }).collect();
        Weighed { list, sizes }
    }

    fn arrange(&mut self, weighed: &Weighed<'_>, mut rest: Vec<usize>, room: Room, depth: usize) -> Plan {
        let (mut head, mut tails) = (Vec::new(), Vec::new());
        while !rest.is_empty() {
            let part = weighed.list.part(std::mem::take(&mut rest));
            let is_searched = room.threads > 1 && depth < MAX_DEPTH && self.budget.spend(part.size());
            let middle = if is_searched { part.middle() } else { part.members.len()..part.members.len() };
            let mut inside = |members: &[usize]| -> Vec<Plan> {
                members.iter().map(|member| self.inside(&weighed.list.members[*member], room, depth)).collect()
            };
            head.extend(inside(&part.members[..middle.start]));
            tails.push(inside(&part.members[middle.end..]));
            if !middle.is_empty() {
                let (lanes, later) = weighed.list.part(part.members[middle].to_vec()).lanes();
                head.push(self.fork(
                    weighed,
                    lanes.into_iter().map(|lane| weighed.list.part(lane)).collect(),
                    room,
                    depth,
                ));
                rest = later;
            }
        }
        Plan::list(head.into_iter().chain(tails.into_iter().rev().flatten()))
    }

    /// Searches the lists that a member holds.
    fn inside(&mut self, member: &Plan, room: Room, depth: usize) -> Plan {
        match member {
            Plan::Switch { decision, paths } => {
                let path =
                    |it: &Path| Path { body: self.optimize(&it.body, room, depth + 1), port: it.port.clone(), ..*it };
                Plan::Switch { decision: *decision, paths: paths.iter().map(path).collect() }
            }
            &Plan::Loop { number, rounds, ref body, .. } if !self.loops[number].is_tangled => {
                let searched = Box::new(self.optimize(body, room, depth + 1));
                let in_turn = Plan::Loop { number, rounds, lanes: Lanes::ONE, body: searched };
                let (lanes, seconds) = lanes::spread(self.times, rounds, self.times.time(body), room);
                let pays = self.loops[number].obstacle.is_none() && seconds < self.times.seconds(&in_turn);
                if pays { Plan::Loop { number, rounds, lanes, body: body.clone() } } else { in_turn }
            }
            _ => member.clone(),
        }
    }

    /// Runs independent parts at once, if that beats running them in turn.
    fn fork(&mut self, weighed: &Weighed<'_>, parts: Vec<Part>, room: Room, depth: usize) -> Plan {
        let size = |part: &Part| {
            let sizes = || part.members.iter().map(|member| weighed.sizes[*member]);
            let span = longest_path(sizes().map(|it| it.span).zip(part.before.iter().map(|it| it.iter().copied())));
            Size { span, ..Size::sum(sizes()) }
        };
        let sizes: Vec<Size> = parts.iter().map(size).collect();
        let chosen = self.choose(&sizes, room);
        let crowding = room.crowding(chosen.len());
        let mut search = |lane: Lane| {
            let search = |part: &usize| self.arrange(weighed, parts[*part].members.clone(), lane.room, depth + 1);
            Plan::list(lane.parts.iter().map(search).collect::<Vec<_>>())
        };
        let mut lanes: Vec<Plan> = chosen.into_iter().map(&mut search).collect();
        if lanes.len() == 1 {
            return lanes.remove(0);
        }
        let fork = Plan::Fork { lanes: longest_first(lanes, |lane| self.times.seconds(lane)), crowding };
        let (forked, serial) = (self.times.seconds(&fork), Size::sum(sizes).work.seconds);
        if forked < serial || (self.is_guessed && forked == serial) {
            return fork;
        }
        Plan::list(parts.iter().flat_map(|part| &part.members).map(|member| weighed.list.members[*member].clone()))
    }

    /// The fastest of a lane for each part, merged lanes, and lanes packed into the room. Of equals, that with the fewest.
    fn choose(&mut self, sizes: &[Size], room: Room) -> Vec<Lane> {
        let work: Vec<f64> = sizes.iter().map(|size| size.work.seconds).collect();
        let most = work.len().min(room.threads);
        self.budget.spend(most * (work.len() + room.cores));
        let mut groupings: Vec<_> = lanes::counts(most, room).into_iter().map(|it| lanes::pack(&work, it)).collect();
        groupings.extend((3..=MAX_MERGED).contains(&work.len()).then(|| lanes::merge(&work)));
        let costed = groupings.into_iter().filter(|groups| groups.len() <= room.threads).map(|groups| {
            let lanes = longest_first(self.allot(groups, sizes, room), |lane| lane.seconds);
            let start = if lanes.len() == 1 { 0.0 } else { self.times.thread_start };
            (fork_seconds(lanes.iter().map(|lane| lane.seconds), start), lanes)
        });
        let rank = |lanes: &[Lane]| if self.is_guessed { usize::MAX - lanes.len() } else { lanes.len() };
        let best = costed.min_by(|a, b| a.0.total_cmp(&b.0).then(rank(&a.1).cmp(&rank(&b.1))));
        best.expect("one lane always fits").1
    }

    /// Each spare core goes to the slowest lane that can use it.
    fn allot(&self, groups: Vec<Vec<usize>>, sizes: &[Size], room: Room) -> Vec<Lane> {
        let sizes: Vec<Size> = groups.iter().map(|parts| Size::sum(parts.iter().map(|part| sizes[*part]))).collect();
        let (mut cores, crowding) = (vec![1; groups.len()], room.crowding(groups.len()));
        let slowest = greatest(sizes.iter().map(|size| size.work.seconds));
        for _ in groups.len()..room.cores {
            let need =
                |(size, cores): (&Size, &usize)| Some(size.work.seconds / *cores as f64).filter(|it| *it > size.span);
            let neediest = || greatest(sizes.iter().zip(&cores).map(|lane| need(lane).unwrap_or(0.0)));
            let lane = if self.critical_path_only { slowest } else { neediest() };
            cores[lane] += 1;
        }
        let count = groups.len();
        let lanes = groups.into_iter().zip(sizes).zip(cores).enumerate().map(|(lane, ((parts, size), cores))| {
            let is_searched = count <= room.cores && (lane == slowest || !self.critical_path_only);
            let threads = if is_searched { room.threads * cores / room.cores } else { 1 };
            let seconds = (size.work.crowded(crowding) / cores as f64).max(size.span);
            Lane { parts, room: Room { cores, threads }, seconds }
        });
        lanes.collect()
    }
}

impl Size {
    /// Of things that run in turn.
    fn sum(sizes: impl IntoIterator<Item = Self>) -> Self {
        sizes.into_iter().fold(Self { work: Time::default(), span: 0.0 }, |sum, Self { work, span }| Self {
            work: Time { seconds: sum.work.seconds + work.seconds, wait: sum.work.wait + work.wait },
            span: sum.span + span,
        })
    }
}
