//! A pattern of parts with its places, and which of those can share a subflow.

use std::cell::LazyCell;
use std::sync::Arc;

use braid_schema::{EdgeKind, Flow, Operation, SideEffect, StepId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::candidate::Candidate;
use super::form::{Form, digest};
use super::host::Host;
use super::members::{Hosts, Members};
use super::outline::{Likeness, Part, groups, links_among};
use super::piece::Piece;
use super::replace::check_outputs;
use super::{Obstacle, Refusal, saving};
use crate::canonical::Digest;

pub(super) struct Fragment {
    pub likeness: Likeness,
    /// Two or more, by flow. Those in one flow share no part.
    pub places: Vec<Place>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Place {
    pub flow: usize,
    /// They correspond by position to those of the other places.
    pub parts: Vec<u32>,
}

/// A place that can be cut out.
pub(super) struct Cut<'a> {
    pub place: &'a Place,
    pub piece: Piece<'a>,
}

/// Places that can share a subflow. The first to come always can, so none stays empty.
#[derive(Default)]
struct Set<'a> {
    cuts: Vec<Cut<'a>>,
    /// One for each cut, all with one key.
    forms: Vec<Form>,
    started: Vec<StepId>,
}

impl Place {
    pub fn steps(&self, members: &Members) -> Vec<StepId> {
        members[self.flow].outline.steps(&self.parts)
    }

    pub fn cut<'a>(&'a self, hosts: &'a Hosts<'_>) -> Result<Cut<'a>, Refusal> {
        let (host, steps) = (hosts.get(self.flow), self.steps(hosts.members));
        host.check(&steps)?;
        let piece = Piece::cut(host, &steps);
        check_outputs(host, &piece)?;
        Ok(Cut { place: self, piece })
    }
}

impl Cut<'_> {
    /// Tells whether it can share a subflow with these, which have its form and are in the order of their flows.
    pub fn check_beside(&self, others: &[Cut<'_>], started: &[StepId], host: &Host<'_>) -> Result<(), Refusal> {
        if let Some(first) = self.piece.started.first().filter(|_| !started.is_empty() && self.piece.started != started)
        {
            let problem = "is where control enters, and in the other occurrences it is not";
            return Err(host.refuse(Obstacle::SeveralStarts, self.piece.steps[first.index()], problem));
        }
        let others = &others[others.partition_point(|other| other.place.flow < self.place.flow)..];
        let others =
            others.iter().take_while(|other| other.place.flow == self.place.flow).map(|it| &it.piece.steps[..]);
        let taken: FxHashMap<_, _> = others.flat_map(|steps| steps.iter().map(move |step| (*step, steps))).collect();
        if taken.is_empty() {
            return Ok(());
        }
        host.check_paths(&self.piece.steps, |step| taken.get(&step).copied().unwrap_or_default())
    }
}

impl Fragment {
    /// Its parts come in the order that they have in the first place.
    pub fn new(likeness: Likeness, mut places: Vec<Place>) -> Option<Self> {
        places.sort_by_cached_key(|place| (place.flow, place.parts.iter().min().copied()));
        let first = &places.first().filter(|first| places.len() > 1 && first.parts.len() > 1)?.parts;
        let mut order: Vec<_> = (0..first.len()).collect();
        order.sort_unstable_by_key(|position| first[*position]);
        for place in &mut places {
            place.parts = order.iter().map(|position| place.parts[*position]).collect();
        }
        Some(Self { likeness, places })
    }

    pub fn identity(&self) -> Digest {
        digest(&self.places)
    }

    /// If all its places could share one subflow.
    pub fn saving(&self, members: &Members) -> usize {
        saving(self.places[0].steps(members).len(), self.places.len())
    }

    /// The steps that sorting its places may look at.
    pub fn work(&self, members: &Members) -> usize {
        self.places.iter().map(|place| members[place.flow].flow.steps.len()).sum()
    }

    /// A candidate for each set of places that can share a subflow. If a step keeps some place out, also the smaller
    /// fragments on either side of that step.
    pub fn sort(self: Arc<Self>, hosts: &Hosts<'_>) -> (Vec<Candidate>, Vec<Fragment>) {
        let members = hosts.members;
        if is_factored(&members[self.places[0].flow].flow, &self.places[0].steps(members)) {
            return Default::default();
        }
        let mut sets: Vec<Set<'_>> = Vec::new();
        let (mut numbers, mut at_fault) = (FxHashMap::default(), None);
        for place in &self.places {
            let joined = place.cut(hosts).and_then(|cut| {
                let form = Form::of(&cut.piece, self.likeness.wording());
                let number = *numbers.entry(form.key).or_insert(sets.len());
                if number == sets.len() {
                    at_fault = at_fault.or_else(|| Some(sets.first()?.forms[0].first_difference(&form)?.index()));
                    sets.push(Set::default());
                }
                let Set { started, cuts, forms } = &mut sets[number];
                cut.check_beside(cuts, started, hosts.get(place.flow))?;
                if started.is_empty() {
                    started.clone_from(&cut.piece.started);
                }
                cuts.push(cut);
                forms.push(form);
                Ok(())
            });
            if let (Err(refusal), None) = (joined, at_fault) {
                at_fault = place.steps(members).iter().position(|step| Some(*step) == refusal.step);
            }
        }
        let candidates = sets.into_iter().filter_map(|set| Candidate::of(members, &self, set.cuts, set.forms));
        (candidates.collect(), at_fault.map(|step| self.split(step, members)).unwrap_or_default())
    }

    /// What is left on each side of a cut ahead of the step at this position. If nothing is ahead, the step is cut off.
    fn split(&self, step: usize, members: &Members) -> Vec<Fragment> {
        let (first, outline) = (&self.places[0].parts, &members[self.places[0].flow].outline);
        let positions =
            first.iter().zip(0..).flat_map(|(part, at)| outline.parts[*part as usize].steps.iter().map(move |_| at));
        let Some(at_fault) = positions.into_iter().nth(step) else { return Vec::new() };
        let links = links_among(first, &outline.links);
        let (mut is_behind, mut pending) = (vec![false; first.len()], vec![at_fault]);
        while let Some(part) = pending.pop() {
            if !std::mem::replace(&mut is_behind[part as usize], true) {
                pending.extend(links.iter().filter(|link| link.0 == part).map(|link| link.1));
            }
        }
        let sides = if is_behind.contains(&false) {
            [true, false].map(|side| groups(first.len(), &links, |part| is_behind[part as usize] == side)).concat()
        } else {
            groups(first.len(), &links, |part| part != at_fault)
        };
        let smaller = |side: Vec<u32>| {
            let within =
                |place: &Place| Place { parts: side.iter().map(|at| place.parts[*at as usize]).collect(), ..*place };
            Self::new(self.likeness, self.places.iter().map(within).collect())
        };
        sides.into_iter().filter_map(smaller).collect()
    }
}

/// Places in these flows whose parts are like those of `model` and linked as they are, and that overlap none of `known`.
pub(super) fn further_places(
    model: &Place,
    known: &[Place],
    members: &Members,
    flows: impl Iterator<Item = usize>,
    is_alike: impl Fn(&Part, &Part) -> bool,
) -> Vec<Place> {
    let outline = &members[model.flow].outline;
    let links = links_among(&model.parts, &outline.links);
    let in_flow = |flow: usize| {
        let known = &known[known.partition_point(|place| place.flow < flow)..];
        let taken: FxHashSet<_> = known.iter().take_while(|it| it.flow == flow).flat_map(|it| &it.parts).collect();
        let other = &members[flow].outline;
        let fits = |own: usize, part: usize| {
            is_alike(&outline.parts[model.parts[own] as usize], &other.parts[part]) && !taken.contains(&(part as u32))
        };
        other.search(model.parts.len(), &links, fits).into_iter().map(move |parts| Place { flow, parts })
    };
    flows.flat_map(in_flow).collect()
}

/// Whether the steps only feed one flow of the estate and take what it gives, as all its callers must.
fn is_factored(flow: &Flow, steps: &[StepId]) -> bool {
    let is_call = |step: StepId| matches!(flow.step(step).operation, Operation::Call(_));
    let calls_with_rows = LazyCell::new(|| {
        flow.edges.iter().any(|edge| edge.kind != EdgeKind::Control && (is_call(edge.from) || is_call(edge.to)))
    });
    let mut callee = None;
    let all = steps.iter().all(|step| match &flow.step(*step).operation {
        Operation::Call(call) => !call.missing && *callee.get_or_insert(&call.callee) == &call.callee,
        Operation::Source { .. } | Operation::Target(_) => *calls_with_rows,
        operation => matches!(operation, Operation::Pass { .. }),
    });
    let is_idle = |step: &StepId| flow.step(*step).operation == Operation::Pass { effect: SideEffect::None };
    (all && callee.is_some()) || steps.iter().all(is_idle)
}
