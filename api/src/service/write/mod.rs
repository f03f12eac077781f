//! Every write goes one way: it is planned against the catalog, committed, and then applied to the catalog.

mod admitted;
mod adoption;
mod draft;
mod ingest;
mod mappings;
mod overlay;
mod own_version;
mod plan;
mod posted;
mod purge;
mod refactoring;
mod requirements;
mod resolve;
mod summary;

use std::collections::BTreeSet;
use std::sync::Arc;

pub(crate) use adoption::Adoption;
use braid_store::{Event, Revision, StoreError, StoredFlow, Topic, Write};
pub(crate) use ingest::{FileReport, ImportStatus};
pub(super) use plan::Plan;
pub(crate) use purge::Purged;
pub(crate) use refactoring::{Applied, Outcome, Proposal, SUBFLOW_FOLDER};
pub(crate) use requirements::{Integrated, Integrating};
pub(crate) use summary::count;
use tokio::runtime::Handle;

use super::progress::Stage;
use super::work::{caller, detach};
use super::{Service, compute};
use crate::error::{Code, Error, Result};

/// What a write gave, and its entry in the log. A write that changes nothing has none.
pub(super) struct Written<T> {
    pub value: T,
    pub event: Option<Event>,
    pub revision: Revision,
}

impl Service {
    pub async fn remove_flow(self: &Arc<Self>, name: String) -> Result<Event> {
        let missing = Error::no_flow(&name);
        self.write(move |plan| plan.remove_flow(&name)).await?.event.ok_or(missing)
    }

    pub async fn remove_files(self: &Arc<Self>, paths: Vec<String>) -> Result<Event> {
        let paths: Vec<Arc<str>> = BTreeSet::from_iter(paths).into_iter().map(Arc::from).collect();
        let written = self.write(move |plan| plan.remove_files(&paths)).await?;
        written.event.ok_or_else(|| Code::InvalidInput.because("name at least one file"))
    }

    pub async fn tag(self: &Arc<Self>, name: String, add: Vec<String>, remove: Vec<String>) -> Result<Arc<StoredFlow>> {
        Ok(self.write(move |plan| plan.tag(&name, &add, &remove)).await?.value)
    }

    /// Once begun, a write runs to its end even if its client goes, so that the catalog never falls behind the disk.
    pub(super) async fn write<T: Send + 'static>(
        self: &Arc<Self>,
        job: impl FnOnce(&mut Plan<'_>) -> Result<T> + Send + 'static,
    ) -> Result<Written<T>> {
        let turn = (self.lease(Topic::Estate).await?, self.writer.clone().lock_owned().await);
        let service = self.clone();
        let writing = async move {
            let _turn = turn;
            let written = service.write_in_turn(job).await;
            service.catalog().activity.enter(None);
            written
        };
        detach(writing).await?
    }

    async fn write_in_turn<T: Send + 'static>(
        self: &Arc<Self>,
        job: impl FnOnce(&mut Plan<'_>) -> Result<T> + Send + 'static,
    ) -> Result<Written<T>> {
        self.catalog().activity.enter(Some(Stage::Planning));
        let (value, mut write) = self.plan(job).await?;
        if write.is_empty() {
            return Ok(Written { value, event: None, revision: self.revision() });
        }
        self.catalog().activity.enter(Some(Stage::Storing));
        write.author = caller().and_then(|caller| caller.name);
        let storing = self.store.commit(&mut write, chrono::Utc::now()).await;
        let event = storing.map_err(commit_failure)?;
        tracing::info!(revision = event.revision, author = event.author, summary = event.summary, "write");
        self.apply(&write, event.clone()).await?;
        Ok(Written { value, revision: event.revision, event: Some(event) })
    }

    /// Brings memory up to a write that is on disk. The caller holds the writer's turn.
    pub(super) async fn apply(&self, write: &Write, event: Event) -> Result<()> {
        self.catalog.write().expect("no write was left half applied").apply(write, event);
        self.written.send_replace(());
        let is_purge = self.catalog().last_purge == write.revision;
        if is_purge { self.forget_purged().await } else { Ok(()) }
    }

    /// Plans a write and stores nothing. It waits for its turn, so that it does not keep a write from being applied.
    pub(super) async fn rehearse<T: Send + 'static>(
        self: &Arc<Self>,
        job: impl FnOnce(&mut Plan<'_>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let turn = self.writer.clone().lock_owned().await;
        let planned = self.plan(move |plan| {
            let _turn = turn;
            job(plan)
        });
        Ok(planned.await?.0)
    }

    async fn plan<T: Send + 'static>(
        self: &Arc<Self>,
        job: impl FnOnce(&mut Plan<'_>) -> Result<T> + Send + 'static,
    ) -> Result<(T, Write)> {
        let (service, runtime) = (self.clone(), Handle::current());
        let planning = compute(move |_| {
            let catalog = service.catalog();
            let fetch = |digest| Ok(runtime.block_on(service.store.text(digest))?);
            let mut plan = Plan::new(&catalog, &fetch);
            let value = job(&mut plan)?;
            plan.follow_members();
            if plan.write.summary.is_empty() {
                plan.write.summary = summary::summarize(&plan.write);
            }
            Ok((value, plan.write))
        });
        planning.await?
    }
}

fn commit_failure(error: StoreError) -> Error {
    tracing::error!(cause = error.to_string(), "a write failed");
    match error {
        StoreError::Full => Code::Unavailable.because(format!("{error}, so nothing was stored")),
        error => error.into(),
    }
}
