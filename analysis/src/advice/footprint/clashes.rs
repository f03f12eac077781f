//! Turns footprints into operators of a dependency graph, and its edges back into reasons.

use std::collections::{BTreeMap, BTreeSet};

use braid_schema::{Dataset, DatasetKey, DatasetKind};
use rustc_hash::FxHashMap;

use super::{Footprint, Survey};
use crate::advice::dependency::{Access, Dependency, DependencyKind, Resource};
use crate::advice::{Doubt, DoubtKind};
use crate::lineage::spellings::{last_part, qualifiers_agree};

/// A dataset that may be more others than this is marked, and orders nothing.
const MAX_RIVALS: usize = 16;

/// Why one task or job waits for another.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Link {
    pub from: usize,
    pub kind: DependencyKind,
    pub dataset: Option<Dataset>,
    /// Otherwise the two use datasets that may be one.
    pub is_certain: bool,
}

impl Survey<'_> {
    /// What each does as an operator. A write may also hit the datasets that may be the same under another name.
    /// A doubt about a pattern of files goes if nobody writes a file.
    pub fn accesses(&mut self, footprints: &mut [Footprint]) -> Vec<Access> {
        let written: BTreeSet<usize> = footprints.iter().flat_map(|it| &it.writes).copied().collect();
        let writes_files = written.iter().any(|dataset| self.datasets[*dataset].kind == DatasetKind::File);
        let rivals = self.rivals(&written);
        let resources = |datasets: &mut dyn Iterator<Item = &usize>| datasets.map(|it| self.resource(*it)).collect();
        let access = |footprint: &mut Footprint| {
            footprint.doubts.retain(|doubt| writes_files || doubt.kind != DoubtKind::FilePattern);
            if let Some(dataset) = footprint.writes.iter().find(|it| rivals.get(it).is_some_and(Option::is_none)) {
                footprint.doubt(Doubt::new(DoubtKind::OtherSpelling, self.dataset(*dataset)));
            }
            let others = footprint.writes.iter().filter_map(|dataset| rivals.get(dataset)).flatten().flatten();
            Access {
                reads: resources(&mut footprint.reads.iter()),
                writes: resources(&mut footprint.writes.iter()),
                may_write: resources(&mut others.filter(|other| !footprint.writes.contains(other))),
                ..Access::default()
            }
        };
        footprints.iter_mut().map(access).collect()
    }

    /// The most telling of an operator's dependencies on each earlier one.
    pub fn links(&self, dependencies: &[Dependency], footprints: &[Footprint]) -> Vec<Link> {
        let is_certain = |&&Dependency { from, to, kind, resource }: &&Dependency| {
            resource.map(Resource::dataset).is_none_or(|dataset| {
                (kind == DependencyKind::Anti || footprints[from].writes.contains(&dataset))
                    && (kind == DependencyKind::Data || footprints[to].writes.contains(&dataset))
            })
        };
        let link = |all: &[Dependency]| {
            let best = all.iter().find(is_certain).unwrap_or(&all[0]);
            let dataset = best.resource.map(|resource| self.dataset(resource.dataset()).clone());
            Link { from: best.from, kind: best.kind, dataset, is_certain: is_certain(&best) }
        };
        dependencies.chunk_by(|a, b| a.from == b.from).map(link).collect()
    }

    fn resource(&self, number: usize) -> Resource {
        if self.datasets[number].is_stored() { Resource::System(number) } else { Resource::Variable(number) }
    }

    /// For each written dataset that may be others, those, or `None` if they are too many to tell.
    fn rivals(&mut self, written: &BTreeSet<usize>) -> FxHashMap<usize, Option<Vec<usize>>> {
        let mut namesakes = BTreeMap::<String, Vec<(usize, DatasetKey)>>::new();
        for number in (0..self.datasets.len()).filter(|number| self.datasets[*number].is_stored()) {
            let key = self.datasets[number].key();
            namesakes.entry(last_part(&key)).or_default().push((number, key));
        }
        let mut rivals = FxHashMap::default();
        for group in namesakes.values().filter(|group| group.len() > 1) {
            for (number, key) in group.iter().filter(|(number, _)| written.contains(number)) {
                let others = group.iter().filter(|(other, its)| other != number && qualifiers_agree(key, its));
                let found =
                    self.budget.spend(group.len()).then(|| Vec::from_iter(others.take(MAX_RIVALS + 1).map(|it| it.0)));
                rivals.insert(*number, found.filter(|found| found.len() <= MAX_RIVALS));
            }
        }
        rivals
    }
}
