//! The operations that GraphQL and the command line offer, on one repository.

mod access;
pub(crate) mod advice;
mod catalog;
pub(crate) mod dictionary;
pub(crate) mod findings;
mod follow;
mod identity;
mod import;
mod job_event;
mod json;
mod lifters;
mod maintenance;
pub(crate) mod measurements;
pub(crate) mod openlineage;
pub(crate) mod optimizer;
mod progress;
mod read;
mod settings;
mod sizes;
mod source_to_target;
mod upload;
mod view;
mod work;
mod write;

use std::sync::{Arc, RwLock, RwLockReadGuard};

pub(crate) use access::Caller;
use braid_analysis::consolidation::MultiFlow;
use braid_analysis::drift::DriftIndex;
use braid_analysis::lineage::LineageIndex;
use braid_analysis::refactoring::CandidateIndex;
use braid_analysis::similarity::SimilarityIndex;
use braid_analysis::suggestions::SuggestionIndex;
use braid_store::{Location, Revision, Snapshots, Store, Topic};
use catalog::Catalog;
pub(crate) use identity::RuleChange;
pub(crate) use progress::{Progress, Stage};
pub(crate) use read::{FlowFilter, Page};
pub(crate) use sizes::{DatasetSize, SizeChange};
use tokio::sync::{Mutex, watch};
pub(crate) use upload::{Content, Upload, clean_path, entry_path, zip_folder};
pub(crate) use view::{Cluster, Compared, DuplicateQuery, Pair, Search, Subject, mode};
pub(crate) use view::{DatasetName, ESTATE, Merged, Objective, Selection, Survey};
use view::{DuplicateIndex, NamelessIndex};
use view::{Indexed, Merges, PatternViews, SearchView, View};
pub(crate) use work::{STACK_BYTES, caller, compute, jobs, on_behalf_of};
pub(crate) use write::{
    Applied, FileReport, ImportStatus, Integrated, Integrating, Outcome, Proposal, Purged, SUBFLOW_FOLDER, count,
};

use crate::error::Result;

pub(crate) struct Service {
    location: Location,
    pub store: Store,
    catalog: RwLock<Catalog>,
    tokens: access::Tokens,
    followed: follow::Followed,
    /// Held from the planning of a write until the catalog has it, and while other servers' writes are applied.
    writer: Arc<Mutex<()>>,
    written: watch::Sender<()>,
    recorder: openlineage::Recorder,
    snapshots: Snapshots,
    search: SearchView,
    lineage: View<LineageIndex>,
    similarity: View<SimilarityIndex>,
    drift: View<DriftIndex>,
    similarity_without_names: View<NamelessIndex>,
    duplicates: View<DuplicateIndex<false>>,
    duplicates_without_names: View<DuplicateIndex<true>>,
    /// Held while either is read.
    duplicates_turn: Arc<Mutex<()>>,
    patterns: PatternViews,
    estate: View<Arc<MultiFlow>>,
    /// It catches up only when it is read, so that writes do not pay for it.
    suggestions: View<SuggestionIndex>,
    merges: Merges,
    reached: view::Reached,
    candidates: Arc<Mutex<Indexed<CandidateIndex>>>,
    savings: view::SavingsView,
    kept: view::Kept,
    dictionary: dictionary::Matches,
    optimizer: optimizer::Watch,
    findings: findings::Cache,
    past: Mutex<Option<Arc<Indexed<LineageIndex>>>>,
}

impl Service {
    /// Loads the catalog. Each view is restored or built when it is first read.
    pub async fn open(location: &Location) -> Result<Arc<Self>> {
        let store = Store::open(location).await?;
        let location = &store.location().clone();
        // The catalog is read in several statements, between which no other server may write.
        let leases = (store.lease(Topic::Measurements).await?, store.lease(Topic::Estate).await?);
        let head = store.head().await?;
        let catalog = Catalog::load(&store, head.revision).await?;
        drop(leases);
        let service = Arc::new(Self {
            location: location.clone(),
            catalog: RwLock::new(catalog),
            store,
            tokens: Default::default(),
            followed: head.into(),
            writer: Arc::default(),
            written: watch::Sender::default(),
            recorder: openlineage::Recorder::default(),
            snapshots: Snapshots::at(location),
            search: Arc::default(),
            lineage: Arc::default(),
            similarity: Arc::default(),
            drift: Arc::default(),
            similarity_without_names: Arc::default(),
            duplicates: Arc::default(),
            duplicates_without_names: Arc::default(),
            duplicates_turn: Arc::default(),
            patterns: PatternViews::default(),
            estate: Arc::default(),
            suggestions: Arc::default(),
            merges: Merges::default(),
            reached: Default::default(),
            candidates: Arc::default(),
            savings: Arc::default(),
            kept: Default::default(),
            dictionary: Default::default(),
            optimizer: Default::default(),
            findings: Default::default(),
            past: Mutex::default(),
        });
        service.load_tokens().await?;
        service.scrub_saved_views()?;
        Ok(service)
    }

    /// Waits for the write in progress, saves the views, and closes the database.
    pub async fn close(&self) -> Result<()> {
        let _turn = self.writer.lock().await;
        self.save_views().await;
        Ok(self.store.close().await?)
    }

    pub fn revision(&self) -> Revision {
        self.catalog().revision()
    }

    /// Only the holder of `writer` may keep this for long.
    fn catalog(&self) -> RwLockReadGuard<'_, Catalog> {
        self.catalog.read().expect("no write was left half applied")
    }
}
