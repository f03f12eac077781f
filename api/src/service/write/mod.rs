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
mod refactoring;
mod requirements;
mod resolve;
mod summary;

use std::collections::BTreeSet;
use std::sync::Arc;

pub(crate) use adoption::Adoption;
use braid_store::{Event, StoredFlow};
pub(crate) use ingest::{FileReport, ImportStatus};
pub(super) use plan::Plan;
pub(crate) use refactoring::{Applied, Outcome, Proposal, SUBFLOW_FOLDER};
pub(crate) use requirements::{Integrated, Integrating};
pub(crate) use summary::count;
use tokio::runtime::Handle;

use super::{Service, compute};
use crate::error::{Code, Error, Result};

/// What a write gave, and its entry in the log. A write that changes nothing has none.
pub(super) struct Written<T> {
    pub value: T,
    pub event: Option<Event>,
    pub revision: i32,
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
        let turn = self.writer.clone().lock_owned().await;
        let service = self.clone();
        let writing = async move {
            let _turn = turn;
            let (value, mut write) = service.plan(job).await?;
            if write.is_empty() {
                return Ok(Written { value, event: None, revision: service.revision() });
            }
            let event = service.store.commit(&mut write, chrono::Utc::now()).await?;
            service.catalog.write().expect("no write was left half applied").apply(&write, event.clone());
            service.written.send_replace(());
            Ok(Written { value, revision: event.revision, event: Some(event) })
        };
        tokio::spawn(writing).await?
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
    ) -> Result<(T, braid_store::Write)> {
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
