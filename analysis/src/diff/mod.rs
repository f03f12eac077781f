//! What changed in a flow's structure between two of its versions.

use std::collections::{BTreeSet, VecDeque};
use std::hash::Hash;

use braid_schema::{Column, Edge, Flow, Operation, StepId};
use rustc_hash::FxHashMap;

use crate::canonical::{Digest, step_meanings};

/// Layout, descriptions and the order in the file make no difference.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct FlowDiff {
    /// Those of the later version in its order, and then the removed ones.
    pub steps: Vec<StepChange>,
    /// Edges of the later version.
    pub added_edges: Vec<Edge>,
    /// Edges of the earlier version.
    pub removed_edges: Vec<Edge>,
    /// The parameters that were added, removed or given another default.
    pub parameters: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StepChange {
    Added(StepId),
    Removed(StepId),
    /// It does something else, and may have another name too.
    Changed {
        before: StepId,
        after: StepId,
    },
    /// It does the same under another name.
    Renamed {
        before: StepId,
        after: StepId,
    },
}

/// Steps are paired by name and meaning, else by one of the two, else by their kind and a paired neighbour.
pub fn diff(before: &Flow, after: &Flow) -> FlowDiff {
    let flows = [before, after];
    let meanings = flows.map(step_meanings);
    let pairing = pair(flows, &meanings);
    let step = |side: usize, id: StepId| flows[side].step(id);
    let meaning = |side: usize, id: StepId| meanings[side][id.index()];
    let later = after.step_ids().filter_map(|after| match pairing.partners[1][after.index()] {
        None => Some(StepChange::Added(after)),
        Some(before) if meaning(0, before) != meaning(1, after) => Some(StepChange::Changed { before, after }),
        Some(before) if step(0, before).name_in_file() != step(1, after).name_in_file() => {
            Some(StepChange::Renamed { before, after })
        }
        Some(_) => None,
    });
    let removed = before.step_ids().filter(|id| pairing.partners[0][id.index()].is_none()).map(StepChange::Removed);
    let names: BTreeSet<_> = before.parameters.keys().chain(after.parameters.keys()).collect();
    FlowDiff {
        steps: later.chain(removed).collect(),
        added_edges: pairing.unmatched_edges(1, after, before),
        removed_edges: pairing.unmatched_edges(0, before, after),
        parameters: names
            .into_iter()
            .filter(|it| before.parameters.get(*it) != after.parameters.get(*it))
            .cloned()
            .collect(),
    }
}

/// For each step of the later version, that of the earlier which does the same, wherever it stands. A join may have
/// changed its sides and a router the order of its cases.
pub(crate) fn unchanged_steps(before: &Flow, after: &Flow) -> Vec<Option<StepId>> {
    let mut flows = [before.clone(), after.clone()];
    for step in flows.iter_mut().flat_map(|flow| &mut flow.steps) {
        if let Operation::Router { cases, .. } = &mut step.operation {
            cases.sort_by(|a, b| a.port.cmp(&b.port));
        }
    }
    let flows = flows.each_ref();
    let meanings = flows.map(step_meanings);
    let [_, partners] = pair(flows, &meanings).partners;
    let is_same = |old: StepId, new: StepId| {
        let steps = [before.step(old), after.step(new)];
        meanings[0][old.index()] == meanings[1][new.index()]
            || (steps[0].name == steps[1].name && flows[0].describe(old) == flows[1].describe(new))
    };
    after.step_ids().zip(partners).map(|(new, old)| old.filter(|old| is_same(*old, new))).collect()
}

fn pair(flows: [&Flow; 2], meanings: &[Vec<Digest>; 2]) -> Pairing {
    let mut pairing = Pairing { partners: flows.map(|flow| vec![None; flow.steps.len()]) };
    let step = |side: usize, id: StepId| flows[side].step(id);
    let meaning = |side: usize, id: StepId| meanings[side][id.index()];
    pairing.pair_by(|side, id| Some((step(side, id).name_in_file(), &step(side, id).name, meaning(side, id))));
    pairing.pair_by(|side, id| Some((step(side, id).name_in_file(), meaning(side, id))));
    pairing.pair_by(|side, id| Some((step(side, id).origin.as_ref()?, step(side, id).kind())));
    pairing.pair_by(|side, id| Some(meaning(side, id)));
    pairing.pair_by(|side, id| Some((&step(side, id).name, step(side, id).kind())));
    for upstream in [true, false] {
        let anchors = [0, 1].map(|side| pairing.anchors(side, flows[side], upstream));
        pairing.pair_by(|side, id| Some((anchors[side][id.index()]?, step(side, id).label())));
    }
    pairing
}

/// The two versions with a table's name before each column that it shares with another table. Meanings go by the
/// names of columns, so this lets [`diff`] see, and a reader too, that a step now uses the other one.
pub fn qualify_namesakes(before: &Flow, after: &Flow) -> [Flow; 2] {
    let read = [before, after].map(|flow| -> Vec<_> {
        let sources = flow.steps.iter().filter_map(|step| match &step.operation {
            Operation::Source { dataset, columns } => Some(columns.iter().map(move |column| (dataset, *column))),
            _ => None,
        });
        sources.flatten().map(|(dataset, id)| (dataset, id, flow.column(id).name.to_lowercase())).collect()
    });
    let [earlier, later] = [before, after]
        .map(|flow| flow.steps.iter().flat_map(|step| step.operation.datasets_read()).collect::<BTreeSet<_>>());
    let mut tables: FxHashMap<&str, BTreeSet<_>> = FxHashMap::default();
    for (dataset, _, name) in read.iter().flatten().filter(|(it, ..)| earlier.contains(it) && later.contains(it)) {
        tables.entry(name).or_default().insert(*dataset);
    }
    let mut flows = [before.clone(), after.clone()];
    for (flow, read) in flows.iter_mut().zip(&read) {
        for (dataset, id, name) in read.iter().filter(|(.., name)| name != Column::WILDCARD) {
            if tables.get(name.as_str()).is_some_and(|tables| tables.len() > 1 && tables.contains(dataset)) {
                flow.columns[id.index()].name.insert_str(0, &format!("{}.", dataset.name));
            }
        }
    }
    flows
}

/// For the earlier and the later version, each step's counterpart in the other.
struct Pairing {
    partners: [Vec<Option<StepId>>; 2],
}

impl Pairing {
    /// Pairs the free steps that have equal keys, in the order of their flows.
    fn pair_by<K: Hash + Eq>(&mut self, key: impl Fn(usize, StepId) -> Option<K>) {
        let mut waiting: FxHashMap<K, VecDeque<StepId>> = FxHashMap::default();
        for before in self.free(0) {
            key(0, before).into_iter().for_each(|key| waiting.entry(key).or_default().push_back(before));
        }
        for after in self.free(1) {
            if let Some(before) = key(1, after).and_then(|key| waiting.get_mut(&key)?.pop_front()) {
                self.partners[0][before.index()] = Some(after);
                self.partners[1][after.index()] = Some(before);
            }
        }
    }

    fn free(&self, side: usize) -> Vec<StepId> {
        (0..).map(StepId).zip(&self.partners[side]).filter(|(_, partner)| partner.is_none()).map(|(id, _)| id).collect()
    }

    /// For each step, a paired neighbour on one side of it, under its id in the earlier version.
    fn anchors(&self, side: usize, flow: &Flow, upstream: bool) -> Vec<Option<StepId>> {
        let mut anchors = vec![None; flow.steps.len()];
        for edge in &flow.edges {
            let (step, neighbour) = if upstream { (edge.to, edge.from) } else { (edge.from, edge.to) };
            let anchor =
                self.partners[side][neighbour.index()].map(|partner| if side == 0 { neighbour } else { partner });
            anchors[step.index()] = anchors[step.index()].max(anchor);
        }
        anchors
    }

    fn unmatched_edges(&self, side: usize, flow: &Flow, other: &Flow) -> Vec<Edge> {
        let others: BTreeSet<_> = other.edges.iter().collect();
        let partner = |id: StepId| self.partners[side][id.index()];
        let counterpart = |edge: &Edge| Some(Edge { from: partner(edge.from)?, to: partner(edge.to)?, ..edge.clone() });
        flow.edges.iter().filter(|edge| counterpart(edge).is_none_or(|it| !others.contains(&it))).cloned().collect()
    }
}

#[cfg(test)]
mod tests;
