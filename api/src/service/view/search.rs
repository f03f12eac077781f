//! Full-text search. Its index is on disk, so after a restart it takes up where it was.

use std::sync::Arc;

use braid_store::{Checkpoint, SearchIndex, StoredFlow};
use tokio::sync::{OwnedRwLockReadGuard, RwLock};

use crate::error::Result;
use crate::service::{Service, compute};

/// Opened on first use.
pub(in crate::service) type SearchView = Arc<RwLock<Option<SearchIndex>>>;

type Current = OwnedRwLockReadGuard<Option<SearchIndex>, SearchIndex>;

impl Service {
    /// Each flow with its score, best first.
    pub async fn search(&self, text: String, first: usize) -> Result<Vec<(Arc<StoredFlow>, f32)>> {
        let index = self.current_search().await?;
        let hits = compute(move |_| index.search(&text, first.min(index.flow_count()))).await??;
        let catalog = self.catalog();
        Ok(hits.into_iter().filter_map(|hit| Some((catalog.flows.get(&*hit.flow)?.clone(), hit.score))).collect())
    }

    /// Builds the index afresh.
    pub(in crate::service) async fn rebuild_search(&self) -> Result<()> {
        let (mut writing, location) = (self.search.clone().write_owned().await, self.location.clone());
        let emptying = compute(move |_| {
            *writing = None;
            SearchIndex::create(&location).map(|index| *writing = Some(index))
        });
        emptying.await??;
        self.current_search().await.map(drop)
    }

    pub(in crate::service) async fn current_search(&self) -> Result<Current> {
        let wanted = self.revision();
        let reading = OwnedRwLockReadGuard::try_map(self.search.clone().read_owned().await, Option::as_ref);
        if let Some(index) = reading.ok().filter(|index| index.checkpoint().revision >= wanted) {
            return Ok(index);
        }
        let mut writing = self.search.clone().write_owned().await;
        // An index that fails to catch up is not put back, and so is opened anew at its last commit.
        let mut index = match writing.take() {
            Some(index) => index,
            None => self.open_search().await?,
        };
        // The files of an index keep the words of removed documents.
        if (1..self.catalog().last_purge).contains(&index.checkpoint().revision) {
            drop(index);
            index = SearchIndex::create(&self.location)?;
        }
        let (changes, checkpoint) = {
            let catalog = self.catalog();
            (catalog.changes_since(index.checkpoint().revision), Checkpoint::of(catalog.latest.as_ref()))
        };
        let catching_up = compute(move |_| {
            if index.checkpoint() != checkpoint {
                index.update(changes.iter().map(|(name, flow)| (&**name, flow.as_deref())), checkpoint)?;
            }
            *writing = Some(index);
            Ok(OwnedRwLockReadGuard::map(writing.downgrade(), |index| index.as_ref().expect("it was just put there")))
        });
        catching_up.await?
    }

    async fn open_search(&self) -> Result<SearchIndex> {
        let location = self.location.clone();
        let index = compute(move |_| SearchIndex::open(&location)).await??;
        let checkpoint = index.checkpoint();
        let logged = self.store.event(checkpoint.revision).await?;
        if checkpoint.revision <= self.revision() && Checkpoint::of(logged.as_ref()) == checkpoint {
            return Ok(index);
        }
        drop(index);
        Ok(SearchIndex::create(&self.location)?)
    }
}
