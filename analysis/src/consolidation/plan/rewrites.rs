//! Tells which rewrites lead from a requirement's own flow to its steps in a plan, by comparing the two. A rewrite that
//! was tried and undone leaves no difference, and is not named.

use std::collections::{BTreeMap, BTreeSet};

use braid_schema::{Flow, Operation, StepId, StepKind, Topology};
use fixedbitset::FixedBitSet;

use super::{Note, Plan};
use crate::consolidation::Requirement;
use crate::consolidation::requirement::dataset_key;
use crate::cost::is_inner_join;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rewrite {
    /// A condition has changed places with a step of one input.
    Swap,
    /// A condition has moved ahead of a join, a lookup or a union.
    Distribute,
    /// A condition or a derivation has moved behind one.
    Factorize,
    /// One step does what several did.
    Merge,
    /// The conditions of one step are tested in several.
    Split,
    /// Inner joins have another order.
    Reassociate,
    /// A step besides a source gives it and another requirement exactly their rows.
    FullMatch,
    /// A shared step gives one of its users more rows than that needs, and a residual filter follows.
    PartialMatch,
    /// An aggregate is worked out from a finer one.
    RollUp,
    /// A correlated aggregate is worked out for all keys at once.
    Decorrelate,
}

/// A graph, with what is upstream of each step.
struct Survey<'a> {
    flow: &'a Flow,
    topology: Topology<'a>,
    /// The steps upstream of each step.
    upstream: Vec<FixedBitSet>,
    /// How many joins, lookups and unions are among these and the step itself.
    meetings: Vec<u64>,
    /// Equal for equal multisets of datasets.
    datasets: Vec<u64>,
}

impl Plan {
    pub(in crate::consolidation) fn rewrites(&self, requirement: &Requirement) -> BTreeSet<Rewrite> {
        let mut rewrites = self.matches(requirement.name());
        let Some(origins) = self.origins.get(requirement.name()) else { return rewrites };
        let origin = |key| origins.get(key).filter(|origin| origin.is_unique).map(|origin| origin.step);
        let (own, part) = (requirement.flow(), self.used_by_one(requirement.name()));
        let places: Vec<_> = part.keys.iter().map(origin).collect();
        let (before, after) = (Survey::of(own), Survey::of(&part.flow));
        let mut tested: Vec<(StepId, StepId)> = Vec::new();
        for step in part.flow.step_ids() {
            let operation = &part.flow.step(step).operation;
            let conditions = self.notes.get(&part.keys[step.index()]).map_or(&[][..], |note| &note.conditions);
            let mut parts: BTreeMap<StepId, usize> = BTreeMap::new();
            conditions.iter().filter_map(origin).for_each(|from| *parts.entry(from).or_default() += 1);
            tested.extend(parts.keys().map(|from| (*from, step)));
            let is_split = |(from, count): (&StepId, &usize)| *count < conjunct_count(&own.step(*from).operation);
            let is_decorrelated = |from: StepId| operation.keys().len() > own.step(from).operation.keys().len();
            rewrites.extend(places[step.index()].is_some_and(is_decorrelated).then_some(Rewrite::Decorrelate));
            let has_gained = |from: StepId| computed(operation) > computed(&own.step(from).operation);
            rewrites.extend(parts.iter().any(is_split).then_some(Rewrite::Split));
            rewrites
                .extend((parts.len() > 1 || places[step.index()].is_some_and(has_gained)).then_some(Rewrite::Merge));
        }
        let own_joins: BTreeSet<_> = before.inner_joins().collect();
        rewrites.extend(after.inner_joins().any(|join| !own_joins.contains(&join)).then_some(Rewrite::Reassociate));
        let unary = part.flow.step_ids().filter(|step| after.topology.inputs(*step).len() == 1);
        let unary: Vec<_> = unary.filter_map(|step| Some((places[step.index()]?, step))).collect();
        let follows_more_joins =
            |&(was, is): &(StepId, StepId)| after.meetings[is.index()] > before.meetings[was.index()];
        rewrites.extend(unary.iter().any(follows_more_joins).then_some(Rewrite::Factorize));
        for (from, step) in tested {
            let is_swapped = |&(was, is): &(StepId, StepId)| {
                (before.leads(was, from) && after.leads(step, is)) || (before.leads(from, was) && after.leads(is, step))
            };
            rewrites.extend(unary.iter().any(is_swapped).then_some(Rewrite::Swap));
            // A condition that stands in a join follows that join when the joins are reordered.
            if part.flow.step(step).kind() == StepKind::Filter {
                let (was, is) = (before.meetings[from.index()], after.meetings[step.index()]);
                rewrites.extend((is < was).then_some(Rewrite::Distribute).or((is > was).then_some(Rewrite::Factorize)));
            }
        }
        rewrites
    }

    /// How the requirement's steps meet those of others.
    fn matches(&self, name: &str) -> BTreeSet<Rewrite> {
        let topology = self.flow.topology();
        let is_own = |step: StepId| self.is_used_by(step, name);
        let has = |step: StepId, mark: fn(&Note) -> bool| self.notes.get(&self.keys[step.index()]).is_some_and(mark);
        let mut matches = BTreeSet::new();
        // For each of its steps, the users for which a residual filter follows.
        let mut narrowed: Vec<BTreeSet<&str>> = vec![BTreeSet::new(); self.keys.len()];
        for &step in topology.order().iter().rev() {
            let mut later = std::mem::take(&mut narrowed[step.index()]);
            let users = self.used_by(step);
            if is_own(step) && self.flow.step(step).kind() != StepKind::Source && !later.contains(name) {
                matches.extend((users.len() > later.len() + 1).then_some(Rewrite::FullMatch));
            }
            let (is_residual, is_roll_up) = (has(step, |note| note.is_residual), has(step, |note| note.is_roll_up));
            later.extend(users.iter().filter(|_| is_residual).map(|user| &**user));
            for edge in topology.inputs(step) {
                matches.extend((is_residual && is_own(edge.from)).then_some(Rewrite::PartialMatch));
                matches.extend((is_roll_up && is_own(edge.from)).then_some(Rewrite::RollUp));
                narrowed[edge.from.index()].extend(&later);
            }
        }
        matches
    }
}

impl<'a> Survey<'a> {
    fn of(flow: &'a Flow) -> Self {
        let (topology, count) = (flow.topology(), flow.steps.len());
        let mut upstream = vec![FixedBitSet::with_capacity(count); count];
        let (mut meetings, mut datasets) = (vec![0_u64; count], vec![0_u64; count]);
        for &step in topology.order() {
            let (at, inputs) = (step.index(), topology.inputs(step));
            let mut above = std::mem::take(&mut upstream[at]);
            meetings[at] = u64::from(inputs.len() > 1);
            datasets[at] = flow.step(step).operation.datasets_read().first().map_or(0, |it| dataset_key(it).word());
            for from in inputs.iter().map(|edge| edge.from) {
                above.union_with(&upstream[from.index()]);
                above.insert(from.index());
                meetings[at] = meetings[at].saturating_add(meetings[from.index()]);
                datasets[at] = datasets[at].wrapping_add(datasets[from.index()]);
            }
            upstream[at] = above;
        }
        Self { flow, topology, upstream, meetings, datasets }
    }

    fn leads(&self, from: StepId, to: StepId) -> bool {
        self.upstream[to.index()].contains(from.index())
    }

    fn inner_joins(&self) -> impl Iterator<Item = u64> {
        let is_inner = |step: &StepId| is_inner_join(&self.flow.step(*step).operation);
        self.flow.step_ids().filter(is_inner).map(|step| self.datasets[step.index()])
    }
}

fn conjunct_count(operation: &Operation) -> usize {
    match operation {
        Operation::Filter { condition } | Operation::Join { condition, .. } => condition.conjuncts().len(),
        _ => 0,
    }
}

/// How many columns a step computes that equal steps could add to.
fn computed(operation: &Operation) -> usize {
    match operation {
        Operation::Derive { assignments, .. } => assignments.iter().filter(|it| it.value.as_column().is_none()).count(),
        Operation::Aggregate { .. } | Operation::Window { .. } | Operation::Union { .. } => operation.writes().len(),
        _ => 0,
    }
}
