//! Applies the dependency rules to a rewritten data flow.
//!
//! Each edge is a variable that is written once, and a valid flow reads no column before it is made. So what is left to
//! check is the interactions: none is lost or doubled, and those that conflict keep their order.

use std::collections::BTreeMap;

use braid_schema::{Dataset, DatasetKey, Flow, Operation};
use fixedbitset::FixedBitSet;

use super::dependency::{Access, BrokenRule, Dependencies, Relation, Resource};
use super::graph::ancestors;

/// A step's name and the datasets that it reads and writes, and how many steps before it have the same.
type Identity<'a> = (&'a str, [Vec<DatasetKey>; 2], usize);

struct Interactions<'a> {
    /// In an order in which they can run, each with its place in that of all steps.
    steps: Vec<(Identity<'a>, &'a Operation, usize)>,
    ancestors: Vec<FixedBitSet>,
}

/// Steps are matched by their names and datasets. A read that nobody needs may go.
pub(crate) fn check_rewrite(before: &Flow, after: &Flow) -> Result<(), BrokenRule> {
    let (old, new) = (Interactions::of(before), Interactions::of(after));
    let (old_places, new_places) = (old.places(), new.places());
    for (interactions, others) in [(&old, &new_places), (&new, &old_places)] {
        let mut lasting = interactions.steps.iter().filter(|(_, operation, _)| operation.has_side_effect());
        if let Some(((name, ..), ..)) = lasting.find(|(identity, ..)| !others.contains_key(identity)) {
            return Err(BrokenRule::NotOnce(0).named(|_| (*name).to_owned()));
        }
    }
    let kept: Vec<_> = old.steps.iter().filter(|(identity, ..)| new_places.contains_key(identity)).collect();
    // Every interaction reads the system 0. What may touch anything writes it.
    let mut systems = BTreeMap::new();
    let mut access = |((_, datasets, _), operation, _): &(Identity<'_>, &Operation, usize)| {
        let [mut reads, mut writes] = datasets.clone().map(|keys| {
            let number = |key| {
                let next = systems.len() + 1;
                Resource::System(*systems.entry(key).or_insert(next))
            };
            keys.into_iter().map(number).collect::<Vec<_>>()
        });
        let is_open = matches!(operation, Operation::Call(_) | Operation::Opaque(_));
        if is_open { &mut writes } else { &mut reads }.push(Resource::System(0));
        Access { reads, may_write: writes, ..Access::default() }
    };
    let accesses: Vec<Access> = kept.iter().map(|step| access(step)).collect();
    let relation = |from: usize, to: usize| match old.relation(kept[from].2, kept[to].2) {
        Relation::Before => new.relation(new_places[&kept[from].0], new_places[&kept[to].0]),
        // The flow gave them no order to keep.
        _ => Relation::Before,
    };
    Dependencies::of(&accesses).check_order(relation).map_err(|broken| broken.named(|at| kept[at].0.0.to_owned()))
}

impl<'a> Interactions<'a> {
    fn of(flow: &'a Flow) -> Self {
        let topology = flow.topology();
        let mut places = vec![0; flow.steps.len()];
        topology.order().iter().enumerate().for_each(|(place, step)| places[step.index()] = place);
        let parents =
            topology.order().iter().map(|step| topology.incoming(*step).iter().map(|it| places[it.from.index()]));
        let (mut steps, mut seen) = (Vec::new(), BTreeMap::new());
        for (place, step) in topology.order().iter().map(|step| flow.step(*step)).enumerate() {
            let operation = &step.operation;
            let datasets = [operation.datasets_read(), operation.datasets_written()];
            if !step.disabled && (operation.has_side_effect() || !datasets[0].is_empty()) {
                let keys = datasets.map(|datasets| datasets.iter().map(Dataset::key).collect::<Vec<_>>());
                let count = seen.entry((&step.name, keys.clone())).and_modify(|count| *count += 1).or_insert(0);
                steps.push(((step.name.as_str(), keys, *count), operation, place));
            }
        }
        Self { steps, ancestors: ancestors(parents) }
    }

    fn places(&self) -> BTreeMap<&Identity<'a>, usize> {
        self.steps.iter().map(|(identity, _, place)| (identity, *place)).collect()
    }

    fn relation(&self, a: usize, b: usize) -> Relation {
        match (self.ancestors[b].contains(a), self.ancestors[a].contains(b)) {
            (true, _) => Relation::Before,
            (_, true) => Relation::After,
            _ => Relation::Concurrent,
        }
    }
}
