//! Views follow the log. Each is brought up to date for the flows that changed, and a read waits for that.

mod audit;
mod consolidation;
mod drift;
mod duplicates;
mod impact;
mod kept;
mod lineage;
mod patterns;
mod rebuild;
mod refactoring;
mod savings;
mod search;
mod similarity;
mod suggestions;
mod upkeep;
mod usage;

use std::sync::{Arc, Mutex};

use braid_analysis::Cancel;
use braid_store::{Revision, StoredFlow};
pub(super) use consolidation::{Content, Merges, Pick};
pub(crate) use consolidation::{ESTATE, Merged, Objective};
pub(super) use duplicates::DuplicateIndex;
pub(crate) use duplicates::{Cluster, DuplicateQuery, Pair};
pub(super) use kept::Kept;
pub(crate) use lineage::DatasetName;
pub(super) use lineage::{ambiguous, datasets_meant};
pub(super) use patterns::PatternViews;
pub(crate) use patterns::Selection;
use rayon::prelude::*;
pub(crate) use refactoring::Survey;
pub(super) use savings::SavingsView;
pub(super) use search::SearchView;
pub(super) use similarity::NamelessIndex;
pub(crate) use similarity::{Compared, Search, Subject, mode};
use tokio::sync::{OwnedRwLockReadGuard, RwLock};
pub(super) use upkeep::Reached;
use upkeep::Storage;

use super::catalog::{Changes, Flows};
use super::{Service, compute};
use crate::error::Result;

/// How many entries are held between being prepared and being inserted.
const BATCH: usize = 2048;

/// An index over the models of flows.
pub(super) trait Index: Default + Send + Sync + 'static {
    type Entry: Send;

    /// Set for an index that is saved, so that a restart takes up where it was.
    const STORAGE: Option<Storage<Self>> = None;

    /// The part of an insert that needs no index, and so runs in parallel.
    fn prepare(flow: &StoredFlow) -> Self::Entry;
    /// Replaces the flow of this name, if there is one.
    fn put(&mut self, name: Arc<str>, entry: Self::Entry);
    fn take(&mut self, name: &str);

    /// Works out, in a lull between writes, what a read would otherwise have to. The next write cancels it.
    fn settle(&self, _cancel: &Cancel) {}

    /// Differs from its earlier value when reads or `settle` have worked out something that is worth saving.
    fn progress(&self) -> u64 {
        0
    }
}

/// Implements [`Index`] for a type that has `insert` and `remove`, and is not saved.
macro_rules! impl_index {
    ($index:ty, $entry:ty, |$flow:ident| $prepare:expr) => {
        impl super::Index for $index {
            type Entry = $entry;

            fn prepare($flow: &braid_store::StoredFlow) -> $entry {
                $prepare
            }

            fn put(&mut self, name: std::sync::Arc<str>, entry: $entry) {
                self.insert(name, entry);
            }

            fn take(&mut self, name: &str) {
                self.remove(name);
            }
        }
    };
}
use impl_index;

/// An index with the flows that it holds, so that an answer is of one revision throughout.
#[derive(Default)]
pub(super) struct Indexed<I> {
    pub revision: Revision,
    /// An answer may share them. They are copied only if one still does when the next write comes.
    pub flows: Arc<Flows>,
    pub index: I,
    /// How many flows were put or taken since it was made or restored.
    edits: u64,
    /// Its edits and progress when it was last saved.
    saved: Mutex<(u64, u64)>,
}

pub(super) type View<I> = Arc<RwLock<Indexed<I>>>;

impl<I: Index> Indexed<I> {
    pub fn of(flows: impl IntoIterator<Item = Arc<StoredFlow>>, revision: Revision) -> Self {
        let mut indexed = Self::default();
        indexed.apply(flows.into_iter().map(|flow| (flow.name.clone(), Some(flow))).collect(), revision);
        indexed
    }

    pub fn named(&self, names: &[Arc<str>]) -> Vec<Arc<StoredFlow>> {
        names.iter().map(|name| self.flows[name].clone()).collect()
    }

    fn apply(&mut self, changes: Changes, revision: Revision) {
        let (gone, remodelled) = take_in(Arc::make_mut(&mut self.flows), changes);
        gone.iter().for_each(|name| self.index.take(name));
        for batch in remodelled.chunks(BATCH) {
            let entries: Vec<_> = batch.par_iter().map(|flow| I::prepare(flow)).collect();
            batch.iter().zip(entries).for_each(|(flow, entry)| self.index.put(flow.name.clone(), entry));
        }
        self.edits += (gone.len() + remodelled.len()) as u64;
        self.revision = revision;
    }
}

impl Service {
    /// The view, once it holds every write that was acknowledged before the call.
    pub(super) async fn current<I: Index>(&self, view: &View<I>) -> Result<OwnedRwLockReadGuard<Indexed<I>>> {
        let wanted = self.revision();
        let reading = view.clone().read_owned().await;
        if reading.revision >= wanted {
            return Ok(reading);
        }
        drop(reading);
        let mut writing = view.clone().write_owned().await;
        if writing.revision >= wanted {
            return Ok(writing.downgrade());
        }
        let (changes, revision) = {
            let catalog = self.catalog();
            (catalog.changes_since(writing.revision), catalog.revision())
        };
        let snapshots = self.snapshots.clone();
        let catching_up = compute(move |_| {
            // Were this to panic, the view would be left empty, and be built afresh by the next read.
            let mut indexed = std::mem::take(&mut *writing);
            if indexed.revision == 0 {
                indexed = Indexed::restore(&snapshots, &changes).unwrap_or(indexed);
            }
            indexed.apply(changes, revision);
            *writing = indexed;
            writing.downgrade()
        });
        catching_up.await
    }
}

async fn is_in_memory<I: Index>(view: &View<I>) -> bool {
    view.read().await.revision > 0
}

/// Changes the flows of a view, and gives what its index must follow: the names that are gone, and the new models.
fn take_in(flows: &mut Flows, changes: Changes) -> (Vec<Arc<str>>, Vec<Arc<StoredFlow>>) {
    let (mut gone, mut remodelled) = (Vec::new(), Vec::new());
    for (name, flow) in changes {
        let Some(flow) = flow else {
            gone.extend(flows.remove(&name).map(|_| name));
            continue;
        };
        if flows.insert(name, flow.clone()).is_none_or(|old| old.model_digest != flow.model_digest) {
            remodelled.push(flow);
        }
    }
    (gone, remodelled)
}
