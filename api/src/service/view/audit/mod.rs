//! Compares each view with one that is built afresh.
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

use super::{Indexed, View, is_in_memory};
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
        Ok(stored.insert((revision, self.flows_at(revision).await?.into())).1.clone())
    }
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
