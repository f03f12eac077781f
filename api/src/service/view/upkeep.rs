//! Keeps the views current between reads, and saves those whose work a restart should not repeat.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use braid_store::{Revision, Snapshots, StoreError};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Index, Indexed, View};
use crate::error::Result;
use crate::service::catalog::Changes;
use crate::service::{Service, compute};

/// How long writes must pause before a view is settled and saved. Amid the writes of an import, that work would be
/// thrown away each time, and it grows with the estate.
const LULL: Duration = Duration::from_secs(1);
/// Between two tries at a search index that cannot be written.
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// A running server saves a view once one in so many of its flows has changed, so that what saving adds to a write
/// does not grow with the estate.
const FLOWS_PER_EDIT: u64 = 100;

/// The revision that each followed view holds. A view cannot tell that itself while it is locked to catch up.
#[derive(Default)]
pub(in crate::service) struct Reached {
    search: AtomicI32,
    lineage: AtomicI32,
    similarity: AtomicI32,
    duplicates: AtomicI32,
    patterns_by_operator: AtomicI32,
    patterns_by_settings: AtomicI32,
    estate: AtomicI32,
}

/// What a snapshot holds: the digest of each flow's model, and the index of those flows.
type Snapshot<I> = (BTreeMap<Arc<str>, [u8; 32]>, I);

/// How an index is put on disk and read back.
pub(in crate::service) struct Storage<I> {
    save: fn(&Snapshots, &str, &Indexed<I>) -> Result<(), StoreError>,
    load: fn(&Snapshots, &str) -> Option<Snapshot<I>>,
    name: &'static str,
}

impl<I: Serialize + DeserializeOwned> Storage<I> {
    pub const fn named(name: &'static str) -> Self {
        let save = |snapshots: &Snapshots, name: &str, view: &Indexed<I>| {
            let digests = view.flows.iter().map(|(name, flow)| (name.clone(), flow.model_digest.bytes())).collect();
            snapshots.save::<Snapshot<&I>>(name, &(digests, &view.index))
        };
        Self { save, load: |snapshots, name| snapshots.load(name), name }
    }
}

impl<I: Index> Indexed<I> {
    /// The saved index, less the flows that have changed since. It goes by content, so it may be of any history.
    pub(super) fn restore(snapshots: &Snapshots, estate: &Changes) -> Option<Self> {
        let storage = I::STORAGE?;
        let (digests, index) = (storage.load)(snapshots, storage.name)?;
        let flows: BTreeMap<_, _> = estate.iter().filter_map(|(name, flow)| Some((name, flow.as_ref()?))).collect();
        let (mut restored, mut held) = (Self { index, ..Self::default() }, Vec::new());
        for (name, digest) in digests {
            match flows.get(&name).filter(|flow| flow.model_digest.bytes() == digest) {
                Some(flow) => held.push((flow.name.clone(), Arc::clone(flow))),
                None => {
                    restored.index.take(&name);
                    restored.edits += 1;
                }
            }
        }
        restored.flows = Arc::new(held.into_iter().collect());
        restored.saved = Mutex::new((0, restored.index.progress()));
        Some(restored)
    }

    fn save(&self, snapshots: &Snapshots) -> Result<()> {
        let mut saved = self.saved();
        let state = (self.edits, self.index.progress());
        if let Some(storage) = I::STORAGE.filter(|_| *saved != state) {
            (storage.save)(snapshots, storage.name, self)?;
            *saved = state;
        }
        Ok(())
    }

    /// Whether so few flows have changed since it was saved that a restart would catch up with them at once.
    fn is_nearly_saved(&self) -> bool {
        let unsaved = self.edits - self.saved().0;
        unsaved > 0 && unsaved * FLOWS_PER_EDIT < self.flows.len() as u64
    }

    fn saved(&self) -> MutexGuard<'_, (u64, u64)> {
        self.saved.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Service {
    /// Keeps every view current, so that reads seldom wait. It never returns.
    pub async fn follow_writes(self: Arc<Self>) {
        let reached = &self.reached;
        tokio::join!(
            self.follow_search(),
            self.follow(&self.lineage, &reached.lineage),
            self.follow(&self.similarity, &reached.similarity),
            self.follow(&self.duplicates, &reached.duplicates),
            self.follow(&self.patterns.by_operator, &reached.patterns_by_operator),
            self.follow(&self.patterns.by_settings, &reached.patterns_by_settings),
            self.follow(&self.estate, &reached.estate),
        );
    }

    /// The revision that [`Self::follow_writes`] has brought each view to. It never waits.
    pub fn view_revisions(&self) -> Vec<(&'static str, Revision)> {
        let reached = &self.reached;
        vec![
            ("search", reached.search.load(Relaxed)),
            ("lineage", reached.lineage.load(Relaxed)),
            ("similarity", reached.similarity.load(Relaxed)),
            ("duplicates", reached.duplicates.load(Relaxed)),
            ("patterns", reached.patterns_by_operator.load(Relaxed).min(reached.patterns_by_settings.load(Relaxed))),
            ("estate", reached.estate.load(Relaxed)),
        ]
    }

    /// Saves what the views have worked out since they were last saved. A failure loses nothing but that work.
    pub(in crate::service) async fn save_views(&self) {
        report(self.save(&self.similarity).await);
        report(self.save(&self.duplicates).await);
        report(self.save(&self.duplicates_without_names).await);
        report(self.save(&self.patterns.by_operator).await);
        report(self.save(&self.patterns.by_settings).await);
    }

    /// It needs the disk and the database, which may come back without a write to tell of it.
    async fn follow_search(&self) {
        let (mut written, mut pause) = (self.written.subscribe(), LULL);
        loop {
            match self.current_search().await.map(|index| index.checkpoint().revision) {
                Ok(revision) => {
                    self.reached.search.store(revision, Relaxed);
                    pause = LULL;
                    _ = written.changed().await;
                }
                Err(error) => {
                    report(Err(error));
                    _ = tokio::time::timeout(pause, written.changed()).await;
                    pause = LONGEST_PAUSE.min(2 * pause);
                }
            }
        }
    }

    async fn follow<I: Index>(&self, view: &View<I>, reached: &AtomicI32) {
        let mut written = self.written.subscribe();
        loop {
            let caught_up = self.current(view).await.map(|current| reached.store(current.revision, Relaxed));
            let settling = async {
                caught_up?;
                tokio::time::sleep(LULL).await;
                drop(self.writer.lock().await);
                let (current, snapshots) = (view.clone().read_owned().await, self.snapshots.clone());
                let working = compute(move |cancel| {
                    current.index.settle(cancel);
                    if cancel.is_cancelled() || current.is_nearly_saved() { Ok(()) } else { current.save(&snapshots) }
                });
                working.await?
            };
            tokio::select! {
                biased;
                _ = written.changed() => continue,
                outcome = settling => report(outcome),
            }
            _ = written.changed().await;
        }
    }

    async fn save<I: Index>(&self, view: &View<I>) -> Result<()> {
        let (view, snapshots) = (view.clone().read_owned().await, self.snapshots.clone());
        compute(move |_| view.save(&snapshots)).await?
    }
}

fn report(outcome: Result<()>) {
    if let Err(error) = outcome {
        tracing::warn!("a view could not follow the latest write: {}", error.message);
    }
}
