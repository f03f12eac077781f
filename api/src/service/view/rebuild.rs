//! Puts fresh views in the place of those in memory and on disk.

use super::{Index, Indexed, View, is_in_memory};
use crate::error::Result;
use crate::service::{Service, compute};

impl Service {
    /// Drops the saved views, and replaces those in memory. Each answers reads until its successor is ready.
    pub(in crate::service) async fn rebuild_views(&self) -> Result<()> {
        self.snapshots.clear()?;
        self.rebuild_search().await?;
        self.replace(&self.lineage).await?;
        self.replace(&self.similarity).await?;
        self.replace(&self.similarity_without_names).await?;
        self.replace(&self.duplicates).await?;
        self.replace(&self.duplicates_without_names).await?;
        self.replace(&self.patterns.by_operator).await?;
        self.replace(&self.patterns.by_settings).await?;
        self.replace(&self.estate).await?;
        self.replace(&self.drift).await?;
        self.replace(&self.suggestions).await?;
        self.forget_answers().await;
        // An old view may have been saved once more before it was replaced.
        self.save_views().await;
        Ok(())
    }

    /// Drops all that is worked out when it is asked for, and then kept.
    async fn forget_answers(&self) {
        self.forget_past().await;
        *self.candidates.lock().await = Indexed::default();
        *self.savings.lock().await = Default::default();
        self.merges.forget();
        self.patterns.forget_selections().await;
        self.dictionary.forget().await;
        self.kept.forget().await;
        self.findings.forget().await;
    }

    async fn replace<I: Index>(&self, view: &View<I>) -> Result<()> {
        if !is_in_memory(view).await {
            return Ok(());
        }
        let (flows, revision) = {
            let catalog = self.catalog();
            (catalog.flows.values().cloned().collect::<Vec<_>>(), catalog.revision())
        };
        let building = compute(move |cancel| {
            let fresh = Indexed::<I>::of(flows, revision);
            fresh.index.settle(cancel);
            fresh
        });
        let fresh = building.await?;
        // The next read takes it on from its revision, through any writes that came meanwhile.
        let old = std::mem::replace(&mut *view.write().await, fresh);
        compute(move |_| drop(old)).await
    }
}
