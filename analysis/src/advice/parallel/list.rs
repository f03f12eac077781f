//! One list of a plan with the dependencies between its members, and the lanes that those leave (WC2).

use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

use crate::advice::dependency::Dependencies;
use crate::advice::plan::Plan;

pub(super) struct List<'p> {
    pub members: &'p [Plan],
    /// For each member, the earlier ones that it depends on.
    pub before: Vec<Vec<usize>>,
}

/// Some members of a list, in its order, with the dependencies among them. These go by places in `members`.
pub(super) struct Part {
    pub members: Vec<usize>,
    pub before: Vec<Vec<usize>>,
}

impl<'p> List<'p> {
    pub fn of(plan: &'p Plan, dependencies: &Dependencies) -> Self {
        let members = if let Plan::List(members) = plan { members } else { std::slice::from_ref(plan) };
        let tasks = members.iter().enumerate().flat_map(|(member, plan)| plan.tasks().map(move |task| (task, member)));
        let owners: FxHashMap<usize, usize> = tasks.collect();
        let before = members.iter().enumerate().map(|(member, plan)| {
            let earlier = plan.tasks().flat_map(|task| dependencies.before(task)).filter_map(|it| owners.get(&it.from));
            let mut earlier: Vec<usize> = earlier.copied().filter(|earlier| *earlier != member).collect();
            earlier.sort_unstable();
            earlier.dedup();
            earlier
        });
        Self { members, before: before.collect() }
    }

    pub fn part(&self, members: Vec<usize>) -> Part {
        let inside =
            |member: &usize| self.before[*member].iter().filter_map(|it| members.binary_search(it).ok()).collect();
        Part { before: members.iter().map(inside).collect(), members }
    }
}

impl Part {
    pub fn size(&self) -> usize {
        self.members.len() + self.before.iter().map(Vec::len).sum::<usize>()
    }

    /// The places between those at the start that all later ones wait for, and those at the end that wait for all.
    pub fn middle(&self) -> std::ops::Range<usize> {
        let count = self.members.len();
        let free_from = self.before.iter().map(|before| before.last().map_or(0, |latest| latest + 1));
        let start = free_from.enumerate().filter(|(place, from)| from < place).map(|(_, from)| from).min();
        let mut awaited_by = vec![count; count];
        for (place, before) in self.before.iter().enumerate().rev() {
            before.iter().for_each(|earlier| awaited_by[*earlier] = place);
        }
        let end = awaited_by.into_iter().enumerate().filter(|(place, by)| *by > place + 1).map(|(_, by)| by).max();
        start.unwrap_or(count)..end.unwrap_or(count)
    }

    /// Two or more lanes of members that no dependency joins, and the members that have to wait for several of these.
    /// The part has several members that depend on none.
    pub fn lanes(&self) -> (Vec<Vec<usize>>, Vec<usize>) {
        let mut joined = UnionFind::<usize>::new(self.members.len());
        for (place, before) in self.before.iter().enumerate() {
            before.iter().for_each(|earlier| _ = joined.union(*earlier, place));
        }
        let mut lane_of: Vec<Option<usize>> = joined.into_labeling().into_iter().map(Some).collect();
        if lane_of.iter().all(|lane| *lane == lane_of[0]) {
            for (place, before) in self.before.iter().enumerate() {
                let lane = before.first().map_or(Some(place), |first| lane_of[*first]);
                lane_of[place] = lane.filter(|_| before.iter().all(|earlier| lane_of[*earlier] == lane));
            }
        }
        let (mut lanes, mut numbers, mut later) = (Vec::<Vec<usize>>::new(), FxHashMap::default(), Vec::new());
        for (&member, lane) in self.members.iter().zip(lane_of) {
            let Some(lane) = lane else {
                later.push(member);
                continue;
            };
            let number = *numbers.entry(lane).or_insert(lanes.len());
            lanes.resize(lanes.len().max(number + 1), Vec::new());
            lanes[number].push(member);
        }
        (lanes, later)
    }
}
