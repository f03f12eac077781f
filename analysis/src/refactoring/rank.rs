//! Orders candidates by what each adds to those above it, which also gives the plan for the estate.
//!
//! The plan grows greedily. A candidate takes its occurrences that are free, and those that save more than the planned
//! ones which they overlap. So a large fragment still counts when a part of it, which is more common, ranks above.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};
use std::sync::Arc;

use braid_schema::StepId;
use rustc_hash::FxHashMap;

use super::members::Hosts;
use super::{Candidate, saving};
use crate::Cancel;

pub struct Ranked {
    pub candidate: Arc<Candidate>,
    /// The steps that it saves beyond the candidates above it.
    pub additional_saving: usize,
    /// Those that add nothing, and overlap this one more than any other. Largest saving first.
    pub variants: Vec<Arc<Candidate>>,
}

/// An extraction of the plan.
pub struct Planned {
    pub candidate: Arc<Candidate>,
    /// The candidate's position among the ranked.
    pub rank: usize,
    /// Positions among the candidate's.
    pub occurrences: Vec<usize>,
    pub saving: usize,
}

pub(super) fn rank(candidates: Vec<Arc<Candidate>>, hosts: &Hosts<'_>, cancel: &Cancel) -> (Vec<Ranked>, Vec<Planned>) {
    let mut planner = Planner {
        candidates: &candidates,
        hosts,
        held: vec![Vec::new(); hosts.members.len()],
        counts: vec![0; candidates.len()],
        ranked: Vec::new(),
        ranks: BTreeMap::new(),
    };
    planner.add_all(|candidate| !candidate.is_over_parameterized(), cancel);
    let plan = planner.plan();
    planner.add_all(Candidate::is_over_parameterized, cancel);
    let mut ranked = planner.ranked;
    ranked.iter_mut().for_each(|it| it.variants.sort_by_key(|it| (Reverse(it.saving()), it.parameter_count, it.id)));
    (ranked, plan)
}

/// A candidate and one of its occurrences, by their positions.
type Held = (usize, usize);

struct Planner<'a, 'h> {
    candidates: &'a [Arc<Candidate>],
    hosts: &'a Hosts<'h>,
    /// By flow, the occurrences that are planned.
    held: Vec<Vec<Held>>,
    /// By candidate, how many of its occurrences are.
    counts: Vec<usize>,
    ranked: Vec<Ranked>,
    /// By candidate, its position in `ranked`.
    ranks: BTreeMap<usize, usize>,
}

/// What a candidate would change in the plan.
#[derive(Default)]
struct Change {
    taken: Vec<usize>,
    displaced: BTreeSet<Held>,
    /// By planned candidate, the steps that it has in common with this one.
    overlaps: BTreeMap<usize, usize>,
    gain: usize,
}

impl Planner<'_, '_> {
    /// A gain is worked out again only when its candidate comes to the top, since gains all but never grow.
    fn add_all(&mut self, is_due: impl Fn(&Candidate) -> bool, cancel: &Cancel) {
        let candidates = self.candidates;
        let entry = |number: usize, gain: usize| {
            let candidate = &candidates[number];
            (gain, Reverse(candidate.parameter_count), candidate.step_count(), Reverse(candidate.id), number)
        };
        let due = candidates.iter().enumerate().filter(|(_, candidate)| is_due(candidate));
        let mut queue: BinaryHeap<_> = due.map(|(number, candidate)| entry(number, candidate.saving())).collect();
        while let Some((.., number)) = queue.pop().filter(|_| !cancel.is_cancelled()) {
            let change = self.change(number);
            if change.gain == 0 {
                let nearest = change.overlaps.iter().map(|(other, steps)| (*steps, Reverse(self.ranks[other]))).max();
                let nearest = nearest.and_then(|(_, Reverse(rank))| self.ranked.get_mut(rank));
                nearest.into_iter().for_each(|nearest| nearest.variants.push(candidates[number].clone()));
            } else if queue.peek().is_some_and(|next| *next > entry(number, change.gain)) {
                queue.push(entry(number, change.gain));
            } else {
                self.add(number, change);
            }
        }
    }

    fn change(&self, number: usize) -> Change {
        let (candidate, mut change) = (&self.candidates[number], Change::default());
        let occurrences: Vec<_> = (0..candidate.places.len()).collect();
        for occurrences in occurrences.chunk_by(|a, b| candidate.places[*a].flow == candidate.places[*b].flow) {
            self.take_in_flow(number, occurrences, &mut change);
        }
        let mut losses = BTreeMap::new();
        change.displaced.iter().for_each(|(other, _)| *losses.entry(*other).or_insert(0) += 1);
        let loss = |(other, lost): (usize, usize)| {
            self.saving(other, self.counts[other]) - self.saving(other, self.counts[other] - lost)
        };
        change.gain = self.saving(number, change.taken.len()).saturating_sub(losses.into_iter().map(loss).sum());
        change
    }

    fn take_in_flow(&self, number: usize, occurrences: &[usize], change: &mut Change) {
        let flow = self.candidates[number].places[occurrences[0]].flow;
        if self.held[flow].is_empty() {
            return change.taken.extend(occurrences);
        }
        let mut holders: FxHashMap<StepId, Held> = FxHashMap::default();
        for &held in &self.held[flow] {
            holders.extend(self.steps(held).iter().map(|step| (*step, held)));
        }
        for &occurrence in occurrences {
            let steps = self.steps((number, occurrence));
            let overlapped =
                steps.iter().filter_map(|step| holders.get(step)).filter(|it| !change.displaced.contains(it));
            let overlapped = overlapped.inspect(|(other, _)| *change.overlaps.entry(*other).or_default() += 1);
            let overlapped: BTreeSet<Held> = overlapped.copied().collect();
            if overlapped.iter().map(|held| self.steps(*held).len() - 1).sum::<usize>() >= steps.len() - 1 {
                continue;
            }
            let stays = |held: &&Held| !overlapped.contains(held) && !change.displaced.contains(held);
            let with = |step| holders.get(&step).filter(stays).map(|held| self.steps(*held)).unwrap_or_default();
            if self.hosts.get(flow).check_paths(steps, with).is_ok() {
                holders.extend(steps.iter().map(|step| (*step, (number, occurrence))));
                change.displaced.extend(overlapped);
                change.taken.push(occurrence);
            }
        }
    }

    fn add(&mut self, number: usize, Change { taken, displaced, gain, .. }: Change) {
        let candidates = self.candidates;
        for &(other, occurrence) in &displaced {
            self.held[candidates[other].places[occurrence].flow].retain(|held| *held != (other, occurrence));
            self.counts[other] -= 1;
        }
        for (other, _) in displaced {
            if self.counts[other] > 0 && self.saving(other, self.counts[other]) == 0 {
                candidates[other].places.iter().for_each(|place| self.held[place.flow].retain(|held| held.0 != other));
                self.counts[other] = 0;
            }
        }
        self.counts[number] = taken.len();
        taken.into_iter().for_each(|it| self.held[candidates[number].places[it].flow].push((number, it)));
        self.ranks.insert(number, self.ranked.len());
        self.ranked.push(Ranked {
            candidate: candidates[number].clone(),
            additional_saving: gain,
            variants: Vec::new(),
        });
    }

    fn plan(&self) -> Vec<Planned> {
        let mut planned: BTreeMap<_, Vec<usize>> = BTreeMap::new();
        for &(number, occurrence) in self.held.iter().flatten() {
            planned.entry((self.ranks[&number], number)).or_default().push(occurrence);
        }
        let extraction = |((rank, number), occurrences): ((usize, usize), Vec<usize>)| Planned {
            rank,
            candidate: self.candidates[number].clone(),
            saving: self.saving(number, occurrences.len()),
            occurrences,
        };
        planned.into_iter().map(extraction).collect()
    }

    fn steps(&self, (number, occurrence): Held) -> &[StepId] {
        &self.candidates[number].occurrences[occurrence].steps
    }

    fn saving(&self, number: usize, occurrences: usize) -> usize {
        saving(self.candidates[number].step_count(), occurrences)
    }
}
