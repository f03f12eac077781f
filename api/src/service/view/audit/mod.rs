//! Compares each view with one that is built afresh, and puts fresh ones in their place.
//!
//! Writes go on meanwhile. A view answers its `questions` at whatever revision it has reached, and is let go. Its twin is
//! then built from the flows that the database holds for that revision, and is asked the same.

mod answers;
mod questions;

use std::sync::Arc;

use answers::Answers;
use braid_analysis::Cancel;
use braid_store::{Revision, SearchIndex, StoredFlow};
use questions::Audited;
use rayon::prelude::*;

use super::{Index, Indexed, View};
use crate::error::Result;
use crate::service::{Service, compute, count};

/// The stored flows of the revision that was last asked for.
type Stored = Option<(Revision, Arc<[Arc<StoredFlow>]>)>;

impl Service {
    /// How the views differ from a rebuild, in words. One twin is in memory at a time.
    pub(in crate::service) async fn audit_views(&self) -> Result<Vec<String>> {
        let stored = &mut None;
        let problems = [
            self.audit_search(stored).await?,
            self.audit("lineage", &self.lineage, stored).await?,
            self.audit("similarity", &self.similarity, stored).await?,
            self.audit("similarity without names", &self.similarity_without_names, stored).await?,
            self.audit("duplicates", &self.duplicates, stored).await?,
            self.audit("duplicates without names", &self.duplicates_without_names, stored).await?,
            self.audit("patterns by operator", &self.patterns.by_operator, stored).await?,
            self.audit("patterns by settings", &self.patterns.by_settings, stored).await?,
            self.audit("the estate's multi-flow", &self.estate, stored).await?,
            self.audit("drift", &self.drift, stored).await?,
            self.audit("suggestions", &self.suggestions, stored).await?,
        ];
        Ok(problems.into_iter().flatten().collect())
    }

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
    pub(in crate::service) async fn forget_answers(&self) {
        *self.past.lock().await = None;
        *self.candidates.lock().await = Indexed::default();
        *self.savings.lock().await = Default::default();
        *self.unread.lock().expect("nothing panics under this lock") = None;
        self.merges.forget();
        self.patterns.forget_selections().await;
        self.dictionary.forget().await;
        self.kept.forget().await;
        self.advice.forget().await;
        self.findings.forget().await;
    }

    async fn audit<I: Audited>(&self, name: &str, view: &View<I>, stored: &mut Stored) -> Result<Option<String>> {
        let answering = if is_in_memory(view).await {
            let view = self.current(view).await?;
            compute(move |cancel| Some((view.revision, answers(&view, cancel)))).await?
        } else {
            let (changes, revision) = {
                let catalog = self.catalog();
                (catalog.changes_since(0), catalog.revision())
            };
            let snapshots = self.snapshots.clone();
            let restoring = compute(move |cancel| {
                let mut view = Indexed::<I>::restore(&snapshots, &changes)?;
                view.apply(changes, revision);
                Some((revision, answers(&view, cancel)))
            });
            restoring.await?
        };
        // A view that is neither in memory nor saved will be built afresh anyway.
        let Some((revision, kept)) = answering else { return Ok(None) };
        let flows = self.stored_flows(revision, stored).await?;
        let fresh = compute(move |cancel| answers(&Indexed::<I>::of(flows.iter().cloned(), revision), cancel)).await?;
        Ok(problem(&format!("the view of {name}"), &kept, &fresh))
    }

    async fn audit_search(&self, stored: &mut Stored) -> Result<Option<String>> {
        let index = self.current_search().await?;
        let (revision, imprints) = compute(move |_| (index.checkpoint().revision, index.imprints())).await?;
        let (imprints, flows) = (imprints?, self.stored_flows(revision, stored).await?);
        let comparing = compute(move |_| {
            let fresh = flows.par_iter().map(|flow| (flow.name.to_string(), SearchIndex::imprint_of(flow))).collect();
            let [kept, fresh] = [imprints, fresh].map(|imprints: Vec<_>| {
                let mut answers = Answers::default();
                imprints.into_iter().for_each(|(name, imprint)| answers.give("the words of", name, imprint));
                answers
            });
            problem("the search index", &kept, &fresh)
        });
        comparing.await
    }

    async fn stored_flows(&self, revision: Revision, stored: &mut Stored) -> Result<Arc<[Arc<StoredFlow>]>> {
        if let Some((_, flows)) = stored.as_ref().filter(|(at, _)| *at == revision) {
            return Ok(flows.clone());
        }
        let known = self.catalog().flows.values().map(|flow| (flow.model_digest, flow.model.clone())).collect();
        Ok(stored.insert((revision, self.store.flows(revision, known).await?.into())).1.clone())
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

async fn is_in_memory<I: Index>(view: &View<I>) -> bool {
    view.read().await.revision > 0
}

fn answers<I: Audited>(view: &Indexed<I>, cancel: &Cancel) -> Answers {
    let mut answers = Answers::default();
    for flow in view.flows.values() {
        answers.give("the version of", &flow.name, (flow.version, flow.since, &flow.tags, flow.model_digest));
    }
    view.index.answer(&view.flows, &mut answers, cancel);
    answers
}

fn problem(view: &str, kept: &Answers, fresh: &Answers) -> Option<String> {
    let differences = kept.differences(fresh);
    let (number, first) = (count(differences.len(), "answer"), differences.first()?);
    Some(format!("{view} differs from a fresh one in {number}, such as {first}, which `braid rebuild` mends"))
}

#[cfg(test)]
mod tests;
