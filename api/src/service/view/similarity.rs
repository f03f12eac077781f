//! Similar flows.

use std::sync::Arc;

use braid_analysis::Cancel;
use braid_analysis::similarity::{
    self, Algorithm, Comparison, ComparisonGraph, Entry, Explanation, Mode, Query, SimilarityIndex,
};
use braid_store::StoredFlow;

use super::Index;
use super::upkeep::Storage;
use crate::error::Result;
use crate::service::catalog::Flows;
use crate::service::{Service, compute};

/// The index of flows without their names. It is built when it is first asked for.
#[derive(Default)]
pub(in crate::service) struct NamelessIndex(pub(super) SimilarityIndex);

#[derive(Clone)]
pub(crate) struct Compared {
    pub here: Subject,
    pub there: Arc<StoredFlow>,
    pub comparison: Comparison,
}

/// A flow that is asked about, and how its graph is made.
#[derive(Clone)]
pub(crate) struct Subject {
    pub flow: Arc<StoredFlow>,
    pub mode: Mode,
    /// Its steps count even if they lead to no target.
    pub is_unfinished: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Search {
    pub least: f64,
    pub first: usize,
    /// A draft is also compared with the stored flow of its own name.
    pub is_draft: bool,
}

pub(crate) struct Similar<T> {
    pub flows: Vec<T>,
    pub truncated: bool,
}

impl Index for SimilarityIndex {
    type Entry = Entry;

    const STORAGE: Option<Storage<Self>> = Some(Storage::named("similarity"));

    fn prepare(flow: &StoredFlow) -> Entry {
        Entry::of(&flow.model)
    }

    fn put(&mut self, name: Arc<str>, entry: Entry) {
        self.insert(name, entry);
    }

    fn take(&mut self, name: &str) {
        self.remove(name);
    }
}

impl Index for NamelessIndex {
    type Entry = Entry;

    fn prepare(flow: &StoredFlow) -> Entry {
        Entry::of_graph(&ComparisonGraph::in_mode(&flow.model, Mode::IgnoreNames))
    }

    fn put(&mut self, name: Arc<str>, entry: Entry) {
        self.0.insert(name, entry);
    }

    fn take(&mut self, name: &str) {
        self.0.remove(name);
    }
}

impl Service {
    pub async fn similar(&self, here: Subject, search: Search) -> Result<Similar<Compared>> {
        self.with_index(here.mode, move |index, flows, cancel| {
            let found = index.similar(&here.entry(index, flows), search.query(&here), cancel);
            let flows = found.hits.into_iter().map(|hit| here.against(&flows[&hit.name], hit.comparison));
            Similar { flows: flows.collect(), truncated: found.truncated }
        })
        .await
    }

    /// Each flow comes with the share of this one that it holds.
    pub async fn containing(&self, here: Subject, search: Search) -> Result<Similar<(Compared, f64)>> {
        self.with_index(here.mode, move |index, flows, cancel| {
            let found = index.containing(&here.entry(index, flows), search.query(&here), cancel);
            let flows = found.hits.into_iter().map(|hit| (here.against(&flows[&hit.name], hit.comparison), hit.share));
            Similar { flows: flows.collect(), truncated: found.truncated }
        })
        .await
    }

    async fn with_index<T: Send + 'static>(
        &self,
        mode: Mode,
        job: impl FnOnce(&SimilarityIndex, &Flows, &Cancel) -> T + Send + 'static,
    ) -> Result<T> {
        match mode {
            Mode::Full => {
                let view = self.current(&self.similarity).await?;
                compute(move |cancel| job(&view.index, &view.flows, cancel)).await
            }
            Mode::IgnoreNames => {
                let view = self.current(&self.similarity_without_names).await?;
                compute(move |cancel| job(&view.index.0, &view.flows, cancel)).await
            }
        }
    }
}

impl Subject {
    pub fn new(flow: &Arc<StoredFlow>, mode: Mode) -> Self {
        Self { flow: flow.clone(), mode, is_unfinished: false }
    }

    pub async fn compare(self, there: Arc<StoredFlow>, algorithm: Algorithm) -> Result<Compared> {
        let comparing = compute(move |cancel| {
            let other = ComparisonGraph::in_mode(&there.model, self.mode);
            self.against(&there, similarity::compare(&self.graph(), &other, algorithm, cancel))
        });
        comparing.await
    }

    fn graph(&self) -> ComparisonGraph {
        let graph = if self.is_unfinished { ComparisonGraph::of_unfinished } else { ComparisonGraph::in_mode };
        graph(&self.flow.model, self.mode)
    }

    fn entry(&self, index: &SimilarityIndex, flows: &Flows) -> Entry {
        let is_indexed = flows.get(&self.flow.name).is_some_and(|it| it.model_digest == self.flow.model_digest);
        let indexed = index.entry(&self.flow.name).filter(|_| is_indexed && !self.is_unfinished);
        indexed.unwrap_or_else(|| Entry::of_graph(&self.graph()))
    }

    fn against(&self, there: &Arc<StoredFlow>, comparison: Comparison) -> Compared {
        Compared { here: self.clone(), there: there.clone(), comparison }
    }
}

impl Search {
    fn query(self, here: &Subject) -> Query<'_> {
        Query { min_similarity: self.least, first: self.first, except: (!self.is_draft).then_some(&here.flow.name) }
    }
}

impl Compared {
    pub async fn explain(self) -> Result<Explanation> {
        let explaining = compute(move |_| {
            let there = ComparisonGraph::in_mode(&self.there.model, self.here.mode);
            similarity::explain(&self.here.graph(), &there, &self.comparison)
        });
        explaining.await
    }
}

pub(crate) fn mode(ignores_names: bool) -> Mode {
    if ignores_names { Mode::IgnoreNames } else { Mode::Full }
}
