//! Clusters, pairs and templates. They are a view of their own, so that no search for similar flows waits for them.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use braid_analysis::Cancel;
use braid_analysis::similarity::Mode;
use braid_analysis::similarity::duplicates::{ClusterKind, Duplicates, Profile, Scope, Template};
use braid_store::StoredFlow;
use serde::{Deserialize, Serialize};

use super::similarity::mode;
use super::upkeep::Storage;
use super::{Index, View};
use crate::error::Result;
use crate::service::catalog::Flows;
use crate::service::{FlowFilter, Service, compute};

#[derive(Default, Serialize, Deserialize)]
pub(in crate::service) struct DuplicateIndex<const IGNORES_NAMES: bool>(Mutex<Duplicates>);

#[derive(Clone, PartialEq)]
pub(crate) struct DuplicateQuery {
    pub min_similarity: f64,
    pub mode: Mode,
    pub filter: FlowFilter,
}

#[derive(Clone)]
pub(crate) struct Cluster {
    pub kind: ClusterKind,
    /// The representative first, each with how it differs from that.
    pub members: Vec<(Arc<StoredFlow>, ClusterKind)>,
}

pub(crate) struct Pair {
    pub flows: [Arc<StoredFlow>; 2],
    pub similarity: f64,
}

/// A list, and whether a budget cut it short.
pub(crate) type Found<T> = (Vec<T>, bool);

impl<const IGNORES_NAMES: bool> Index for DuplicateIndex<IGNORES_NAMES> {
    type Entry = Profile;

    const STORAGE: Option<Storage<Self>> =
        Some(Storage::named(if IGNORES_NAMES { "duplicates-without-names" } else { "duplicates" }));

    fn prepare(flow: &StoredFlow) -> Profile {
        Profile::of(&flow.model, mode(IGNORES_NAMES))
    }

    fn put(&mut self, name: Arc<str>, profile: Profile) {
        self.lock().insert(name, profile);
    }

    fn take(&mut self, name: &str) {
        self.lock().remove(name);
    }

    fn settle(&self, cancel: &Cancel) {
        self.lock().settle(cancel);
    }

    fn progress(&self) -> u64 {
        self.lock().unsettled() as u64
    }
}

impl<const IGNORES_NAMES: bool> DuplicateIndex<IGNORES_NAMES> {
    pub(super) fn lock(&self) -> MutexGuard<'_, Duplicates> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Service {
    pub(super) async fn clusters(&self, query: DuplicateQuery) -> Result<Found<Cluster>> {
        self.ask_duplicates(query, |duplicates, scope, flows, cancel| {
            let found = duplicates.clusters(scope, cancel);
            let clusters = found.clusters.into_iter().map(|cluster| Cluster {
                kind: cluster.kind,
                members: cluster.members.iter().map(|member| (flows[&member.name].clone(), member.kind)).collect(),
            });
            (clusters.collect(), found.truncated)
        })
        .await
    }

    pub async fn pairs(&self, query: DuplicateQuery, first: usize) -> Result<Found<Pair>> {
        self.ask_duplicates(query, move |duplicates, scope, flows, cancel| {
            let found = duplicates.pairs(scope, first, cancel);
            let pairs = found.pairs.iter().map(|pair| Pair {
                flows: [&pair.here, &pair.there].map(|name| flows[name].clone()),
                similarity: pair.similarity,
            });
            (pairs.collect(), found.truncated)
        })
        .await
    }

    /// The templates that a flow of the filter has, each with its example and all its flows.
    pub async fn templates(
        &self,
        filter: FlowFilter,
    ) -> Result<Vec<(Template, Arc<StoredFlow>, Vec<Arc<StoredFlow>>)>> {
        let query = DuplicateQuery { min_similarity: 1.0, mode: Mode::Full, filter };
        self.ask_duplicates(query, |duplicates, scope, flows, _| {
            let is_wanted = |name: &Arc<str>| scope.is_wanted.is_none_or(|is_wanted| is_wanted(name));
            let wanted = duplicates.templates().into_iter().filter(|template| template.flows.iter().any(is_wanted));
            let with_flows = |template: Template| {
                let holders = template.flows.iter().map(|name| flows[name].clone()).collect();
                let example = flows[&template.example].clone();
                (template, example, holders)
            };
            wanted.map(with_flows).collect()
        })
        .await
    }

    async fn ask_duplicates<T: Send + 'static>(&self, query: DuplicateQuery, question: impl Question<T>) -> Result<T> {
        match query.mode {
            Mode::Full => self.ask(&self.duplicates, query, question).await,
            Mode::IgnoreNames => self.ask(&self.duplicates_without_names, query, question).await,
        }
    }

    async fn ask<const IGNORES_NAMES: bool, T: Send + 'static>(
        &self,
        view: &View<DuplicateIndex<IGNORES_NAMES>>,
        DuplicateQuery { min_similarity, filter, .. }: DuplicateQuery,
        question: impl Question<T>,
    ) -> Result<T> {
        // Readers queue here and not on the index's lock, where each would hold a thread that writes need.
        let turn = self.duplicates_turn.clone().lock_owned().await;
        let view = self.current(view).await?;
        let answering = compute(move |cancel| {
            let (_turn, mut duplicates) = (turn, view.index.lock());
            duplicates.settle(cancel);
            let is_wanted = |name: &str| view.flows.get(name).is_some_and(|flow| filter.accepts(flow));
            let scope = Scope { min_similarity, is_wanted: (!filter.accepts_all()).then_some(&is_wanted) };
            question(&duplicates, scope, &view.flows, cancel)
        });
        answering.await
    }
}

trait Question<T>: FnOnce(&Duplicates, Scope<'_>, &Flows, &Cancel) -> T + Send + 'static {}

impl<T, F: FnOnce(&Duplicates, Scope<'_>, &Flows, &Cancel) -> T + Send + 'static> Question<T> for F {}
