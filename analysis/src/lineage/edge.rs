//! Columns, and the edges between them.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use braid_schema::{Column, Dataset, DatasetKey, Step, Transformation};

/// A column of a dataset. `*` stands for columns that cannot be known.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct DatasetColumn {
    pub dataset: Dataset,
    pub name: String,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct ColumnEdge {
    pub target: DatasetColumn,
    pub source: DatasetColumn,
    /// The source's values reach the target. Otherwise it only steers.
    pub direct: bool,
    /// Some path gives the edge without crossing an opaque step or resting on a guess.
    pub certain: bool,
    /// Sorted, and all direct or all indirect.
    pub transformations: Vec<Transformation>,
    /// Sorted. Empty unless the lineage was explained.
    pub derivations: Vec<Derivation>,
}

/// The value that a target gets, or the condition or key by which a source steers it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Derivation {
    /// In an answer across flows.
    pub flow: Option<Arc<str>>,
    pub step: StepPlace,
    pub expression: Arc<str>,
}

/// Where users find a step in its file.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct StepPlace {
    pub line: Option<u32>,
    pub name: Arc<str>,
}

pub(super) type ColumnKey = (DatasetKey, String);
pub(super) type EdgeSet = BTreeMap<(ColumnKey, ColumnKey, bool), ColumnEdge>;

impl StepPlace {
    pub(super) fn of(step: &Step) -> Self {
        Self { line: step.line, name: step.name_in_file().into() }
    }
}

impl ColumnEdge {
    /// Leaves one direct and one indirect edge between two columns.
    pub(super) fn join(self, set: &mut EdgeSet) {
        match set.entry((self.target.key(), self.source.key(), !self.direct)) {
            Entry::Vacant(place) => _ = place.insert(self),
            Entry::Occupied(known) => {
                let known = known.into_mut();
                known.certain |= self.certain;
                add_sorted(&mut known.transformations, self.transformations);
                add_sorted(&mut known.derivations, self.derivations);
            }
        }
    }
}

impl DatasetColumn {
    pub(super) fn key(&self) -> ColumnKey {
        (self.dataset.key(), self.name.to_lowercase())
    }

    pub(super) fn is_wild(&self) -> bool {
        self.name == Column::WILDCARD
    }
}

fn add_sorted<T: Ord>(sorted: &mut Vec<T>, items: Vec<T>) {
    for item in items {
        if let Err(place) = sorted.binary_search(&item) {
            sorted.insert(place, item);
        }
    }
}
