//! Finds the steps of a draft that do what a subflow does, or what it begins with.

use std::collections::BTreeSet;

use braid_schema::{Edge, EdgeKind, Flow, Operation, StepId};
use rustc_hash::FxHashMap;

use super::budget::{Budget, upstream};
use super::draft::Draft;
use super::subflow::{Subflow, quoted};
use super::unify::{Unifier, skeleton};
use super::{Fit, SubflowFit};
use crate::canonical::has_ordered_inputs;
use crate::refactoring::case_of;

/// The search recurses once for each step, so a larger subflow is not looked for.
const MAX_STEPS: usize = 1_000;

/// The places that hold the whole subflow, or else the open ends that hold its beginning. No two share a step.
pub(super) fn fits(subflow: &Subflow<'_>, draft: &Draft<'_>, budget: &mut Budget<'_>) -> Vec<SubflowFit> {
    let work = subflow.work();
    if work.len() > MAX_STEPS {
        budget.cut();
        return Vec::new();
    }
    let alike = |step: &StepId| {
        let alike = draft.by_skeleton.get(&(subflow.flow.step(*step).label(), skeleton(subflow.flow, *step)));
        (*step, alike.cloned().unwrap_or_default())
    };
    let candidates: FxHashMap<_, _> = work.iter().map(alike).collect();
    let mut search = Search {
        subflow,
        draft,
        candidates: &candidates,
        budget,
        images: FxHashMap::default(),
        taken: BTreeSet::new(),
    };
    let mut fits = Vec::new();
    if let Some(&anchor) = work.iter().min_by_key(|step| candidates[step].len()).filter(|_| weight(subflow, &work) > 0)
    {
        fits.extend(candidates[&anchor].iter().filter_map(|&image| search.find(Fit::Replaces, &work, anchor, image)));
    }
    for &end in &draft.ends {
        let mut anchors = work.iter().rev().filter(|step| candidates[step].contains(&end));
        fits.extend(anchors.find_map(|&anchor| {
            let before = upstream(&subflow.topology, anchor, search.budget);
            let part: Vec<_> = work.iter().copied().filter(|step| before.contains(step)).collect();
            let is_telling = part.len() < work.len() && weight(subflow, &part) > 1;
            is_telling.then(|| search.find(Fit::Completes, &part, anchor, end))?
        }));
    }
    fits
}

/// How many of the steps do anything.
fn weight(subflow: &Subflow<'_>, steps: &[StepId]) -> usize {
    steps.iter().filter(|step| !matches!(subflow.flow.step(**step).operation, Operation::Pass { .. })).count()
}

struct Search<'a, 'b> {
    subflow: &'a Subflow<'a>,
    draft: &'a Draft<'a>,
    /// For each step of the subflow, the draft's steps with its skeleton.
    candidates: &'a FxHashMap<StepId, Vec<StepId>>,
    budget: &'a mut Budget<'b>,
    /// The draft's step for each of the subflow's so far.
    images: FxHashMap<StepId, StepId>,
    /// Those images, and the steps of earlier fits.
    taken: BTreeSet<StepId>,
}

/// Where an edge leaves a step, in terms that do not depend on names.
type Outlet<'a> = (EdgeKind, Result<usize, Option<&'a str>>);

impl Search<'_, '_> {
    /// Embeds `part`, whose steps come each after those that lead to it, so that `anchor` falls on `image`.
    fn find(&mut self, fit: Fit, part: &[StepId], anchor: StepId, image: StepId) -> Option<SubflowFit> {
        if part.iter().any(|step| self.candidates[step].is_empty()) || !self.budget.spend(part.len()) {
            return None;
        }
        self.images.clear();
        self.place(fit, part, &self.connected_order(part, anchor), &[image])
    }

    /// Each step comes after a neighbour where it has one, so that a wrong choice shows early.
    fn connected_order(&self, part: &[StepId], anchor: StepId) -> Vec<StepId> {
        let topology = &self.subflow.topology;
        let mut left: BTreeSet<_> = part.iter().copied().collect();
        let mut order = Vec::new();
        for start in [anchor].iter().chain(part) {
            let mut next = order.len();
            order.extend(left.take(start));
            while let Some(&step) = order.get(next) {
                let edges = topology.incoming(step).iter().chain(topology.outgoing(step));
                order.extend(edges.flat_map(|edge| [edge.from, edge.to]).filter(|other| left.remove(other)));
                next += 1;
            }
        }
        order
    }

    fn place(&mut self, fit: Fit, part: &[StepId], order: &[StepId], choices: &[StepId]) -> Option<SubflowFit> {
        let Some((&step, rest)) = order.split_first() else { return self.complete(fit, part) };
        let candidates = self.candidates;
        for &image in choices {
            if !self.budget.spend(1 + self.draft.topology.incoming(image).len()) {
                return None;
            }
            if !self.taken.insert(image) {
                continue;
            }
            self.images.insert(step, image);
            let next = rest.first().map_or(&[][..], |next| &candidates[next]);
            if let Some(found) = self.has_edges(step).then(|| self.place(fit, part, rest, next)).flatten() {
                return Some(found);
            }
            self.images.remove(&step);
            self.taken.remove(&image);
        }
        None
    }

    /// Whether the draft has every edge between a step and those that are placed.
    fn has_edges(&self, step: StepId) -> bool {
        let topology = &self.subflow.topology;
        topology.incoming(step).iter().chain(topology.outgoing(step)).all(|edge| {
            let (Some(_), Some(&to)) = (self.images.get(&edge.from), self.images.get(&edge.to)) else { return true };
            self.draft.topology.incoming(to).iter().any(|image| self.corresponds(edge, image))
        })
    }

    /// For two edges into corresponding steps. One from a port corresponds to any that brings rows from outside.
    fn corresponds(&self, edge: &Edge, image: &Edge) -> bool {
        let is_ordered = has_ordered_inputs(&self.subflow.flow.step(edge.to).operation);
        let same_start = match self.images.get(&edge.from) {
            Some(from) => *from == image.from && outlet(self.subflow.flow, edge) == outlet(self.draft.flow, image),
            None => edge.carries_rows() == image.carries_rows() && !self.images.values().any(|it| *it == image.from),
        };
        same_start && (!is_ordered || edge.input == image.input)
    }

    fn complete(&mut self, fit: Fit, part: &[StepId]) -> Option<SubflowFit> {
        let (subflow, draft) = (self.subflow, self.draft);
        let mut unifier = Unifier::new(subflow, draft.flow);
        let mut feeders = FxHashMap::default();
        for &step in part {
            let image = self.images[&step];
            self.budget.spend(part.len() + draft.outputs[image.index()].len()).then_some(())?;
            let inputs = self.pair_inputs(step)?;
            for (edge, image) in inputs.iter().filter(|(edge, _)| subflow.is_port(edge.from)) {
                let stream = (image.from, image.kind, image.output.clone());
                (*feeders.entry(edge.from).or_insert_with(|| stream.clone()) == stream).then_some(())?;
                let arriving = draft.topology.provider(image).map_or(&[][..], |from| &draft.outputs[from.index()]);
                unifier.offer(edge.from, arriving);
            }
            let ports: Vec<_> = inputs.iter().map(|(_, image)| image.input as usize).collect();
            (self.leaves_by_ports(step) && unifier.step(step, image, &ports)).then_some(())?;
        }
        let steps: Vec<_> = part.iter().map(|step| self.images[step]).collect();
        self.is_convex(&steps).then_some(())?;
        let names = quoted(steps.iter().map(|step| draft.flow.step(*step).name.as_str()));
        let reason = match fit {
            Fit::Replaces => format!("It does the same as {names}."),
            _ => {
                let done: BTreeSet<_> = part.iter().map(|step| &subflow.flow.step(*step).name).collect();
                let rest = subflow.work().into_iter().filter(|step| !part.contains(step));
                let mut rest: Vec<_> = rest.map(|step| &subflow.flow.step(step).name).collect();
                if rest.iter().any(|name| !done.contains(name)) {
                    rest.retain(|name| !done.contains(name));
                }
                format!("It begins as {names}, and goes on with {}.", quoted(rest.into_iter().map(String::as_str)))
            }
        };
        let (inputs, renames) = unifier.columns();
        Some(SubflowFit { inputs, renames, ..subflow.fit(fit, steps, &unifier.arguments, reason) })
    }

    /// Each edge that brings a step rows, with the draft's. The draft may have further edges only where the subflow
    /// starts, and only to run it after something.
    fn pair_inputs(&self, step: StepId) -> Option<Vec<(&Edge, &Edge)>> {
        let edges = self.subflow.topology.incoming(step).iter().copied();
        let (starts, edges): (Vec<_>, Vec<_>) =
            edges.partition(|it| !it.carries_rows() && self.subflow.is_port(it.from));
        let mut left = self.draft.topology.incoming(self.images[&step]).to_vec();
        let mut pairs = Vec::new();
        for &edge in &edges {
            let image = left.remove(left.iter().position(|image| self.corresponds(edge, image))?);
            pairs.extend(edge.carries_rows().then_some((edge, image)));
        }
        let is_outside = |edge: &&Edge| !edge.carries_rows() && !self.images.values().any(|it| *it == edge.from);
        let is_start = edges.is_empty() || !starts.is_empty();
        (left.is_empty() || is_start && left.iter().all(is_outside)).then_some(pairs)
    }

    /// Whether all that the rest of the draft takes from a step is something that the subflow hands out.
    fn leaves_by_ports(&self, step: StepId) -> bool {
        let (subflow, draft) = (self.subflow, self.draft);
        let (edges, image) = (subflow.topology.outgoing(step), self.images[&step]);
        let mut leaving =
            draft.topology.outgoing(image).iter().filter(|it| !self.images.values().any(|to| *to == it.to));
        leaving.all(|leaving| {
            let is_handed_out =
                |edge: &&Edge| subflow.is_port(edge.to) && outlet(subflow.flow, edge) == outlet(draft.flow, leaving);
            edges.iter().any(is_handed_out)
                || edges.is_empty() && !leaving.carries_rows()
                || draft.ends.contains(&image)
        })
    }

    /// Whether no path leaves the steps and comes back, which would make the call feed itself.
    fn is_convex(&mut self, steps: &[StepId]) -> bool {
        let (topology, inside): (_, BTreeSet<_>) = (&self.draft.topology, steps.iter().copied().collect());
        let feeders = steps.iter().flat_map(|step| topology.incoming(*step)).map(|edge| edge.from);
        let feeders: BTreeSet<_> = feeders.filter(|from| !inside.contains(from)).collect();
        feeders.into_iter().all(|from| upstream(topology, from, self.budget).is_disjoint(&inside))
            && self.budget.spend(0)
    }
}

fn outlet<'a>(flow: &Flow, edge: &'a Edge) -> Outlet<'a> {
    (edge.kind, case_of(flow, edge).ok_or(edge.output.as_deref()))
}
