//! Recurring fragments.
//!
//! The whole estate is indexed under both built-in lifters, and its default question is answered after every write. A
//! configured lifter or a part of the estate gets an index when it is first asked about, which then follows the log.

use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use braid_analysis::Cancel;
use braid_analysis::patterns::{BaseLifter, Lifter, PatternEntry, PatternIndex, PatternQuery, Patterns};
use braid_store::{Revision, StoredFlow};
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use serde::{Deserialize, Serialize};

use super::upkeep::Storage;
use super::{BATCH, Index, View, take_in};
use crate::error::Result;
use crate::service::catalog::{Changes, Flows};
use crate::service::{STACK_BYTES, Service, compute};

/// The most indexes that are kept besides the estate's two.
const MAX_SELECTED: usize = 4;

/// A search keeps its threads until it ends, so it has threads of its own, and other work need not wait for it. One
/// runs at a time, which bounds their memory and lets the second of two equal ones use the first's answer.
static MINERS: LazyLock<Mutex<ThreadPool>> =
    LazyLock::new(|| ThreadPoolBuilder::new().stack_size(STACK_BYTES).build().expect("threads can be started").into());

/// Which flows are mined, and when two of their steps count as the same.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Selection {
    pub lifter: Lifter,
    pub prefix: String,
    pub tag: Option<String>,
}

/// The whole estate under a built-in lifter.
#[derive(Default, Serialize, Deserialize)]
pub(in crate::service) struct EstatePatterns<const WITH_SETTINGS: bool>(pub(super) PatternIndex);

#[derive(Default)]
pub(in crate::service) struct PatternViews {
    pub(super) by_operator: View<EstatePatterns<false>>,
    pub(super) by_settings: View<EstatePatterns<true>>,
    /// Most recently used last. A query that may have to search holds this lock, so that others wait without a thread.
    selected: Arc<tokio::sync::Mutex<Vec<Selected>>>,
}

#[derive(Default)]
struct Selected {
    selection: Selection,
    revision: Revision,
    flows: Flows,
    index: PatternIndex,
}

impl<const WITH_SETTINGS: bool> Index for EstatePatterns<WITH_SETTINGS> {
    type Entry = PatternEntry;

    const STORAGE: Option<Storage<Self>> =
        Some(Storage::named(if WITH_SETTINGS { "patterns-by-settings" } else { "patterns-by-operator" }));

    fn prepare(flow: &StoredFlow) -> PatternEntry {
        let base = if WITH_SETTINGS { BaseLifter::Settings } else { BaseLifter::Operator };
        PatternEntry::lifted(&flow.model, &base.into())
    }

    fn put(&mut self, name: Arc<str>, entry: PatternEntry) {
        self.0.insert(name, entry);
    }

    fn take(&mut self, name: &str) {
        self.0.remove(name);
    }

    fn settle(&self, cancel: &Cancel) {
        mine(&self.0, PatternQuery::default(), cancel);
    }

    fn progress(&self) -> u64 {
        self.0.work()
    }
}

impl PatternViews {
    pub(super) async fn forget_selections(&self) {
        self.selected.lock().await.clear();
    }
}

impl Service {
    /// Hands `read` the patterns and the flows that they were mined from.
    pub async fn patterns<T: Send + 'static>(
        &self,
        selection: Selection,
        query: PatternQuery,
        read: impl FnOnce(Patterns<'_>, &Flows) -> T + Send + 'static,
    ) -> Result<T> {
        if selection.lifter.rules.is_empty() && selection.prefix.is_empty() && selection.tag.is_none() {
            return match selection.lifter.base {
                BaseLifter::Operator => self.estate_patterns(&self.patterns.by_operator, query, read).await,
                BaseLifter::Settings => self.estate_patterns(&self.patterns.by_settings, query, read).await,
            };
        }
        let mut kept = self.patterns.selected.clone().lock_owned().await;
        let known = kept.iter().position(|it| it.selection == selection);
        let (changes, revision) = {
            let catalog = self.catalog();
            (catalog.changes_since(known.map_or(0, |at| kept[at].revision)), catalog.revision())
        };
        let mining = compute(move |cancel| {
            let mut selected =
                known.map_or_else(|| Selected { selection, ..Selected::default() }, |at| kept.remove(at));
            if kept.len() == MAX_SELECTED {
                kept.remove(0);
            }
            selected.apply(changes, revision);
            let answer = read(mine(&selected.index, query, cancel), &selected.flows);
            kept.push(selected);
            answer
        });
        mining.await
    }

    async fn estate_patterns<const WITH_SETTINGS: bool, T: Send + 'static>(
        &self,
        view: &View<EstatePatterns<WITH_SETTINGS>>,
        query: PatternQuery,
        read: impl FnOnce(Patterns<'_>, &Flows) -> T + Send + 'static,
    ) -> Result<T> {
        let (mut current, mut turn) = (self.current(view).await?, None);
        if current.index.0.current_patterns(query).is_none() {
            drop(current);
            turn = Some(self.patterns.selected.clone().lock_owned().await);
            current = self.current(view).await?;
        }
        let mining = compute(move |cancel| {
            let _turn = turn;
            read(mine(&current.index.0, query, cancel), &current.flows)
        });
        mining.await
    }
}

pub(super) fn mine<'a>(index: &'a PatternIndex, query: PatternQuery, cancel: &Cancel) -> Patterns<'a> {
    let search = || MINERS.lock().unwrap_or_else(PoisonError::into_inner).install(|| index.patterns(query, cancel));
    index.current_patterns(query).unwrap_or_else(search)
}

impl Selected {
    fn apply(&mut self, changes: Changes, revision: Revision) {
        let Selection { lifter, prefix, tag } = &self.selection;
        let has_tag = |flow: &Arc<StoredFlow>| tag.as_ref().is_none_or(|tag| flow.tags.contains(tag));
        let changes = changes.into_iter().filter(|(name, _)| name.starts_with(prefix));
        let (gone, remodelled) =
            take_in(&mut self.flows, changes.map(|(name, it)| (name, it.filter(has_tag))).collect());
        gone.iter().for_each(|name| self.index.remove(name));
        for batch in remodelled.chunks(BATCH) {
            let entries: Vec<_> = batch.par_iter().map(|flow| PatternEntry::lifted(&flow.model, lifter)).collect();
            batch.iter().zip(entries).for_each(|(flow, entry)| self.index.insert(flow.name.clone(), entry));
        }
        self.revision = revision;
    }
}

#[cfg(test)]
mod tests {
    use braid_store::Location;

    use super::*;
    use crate::service::{Content, Upload};

    /// A file of one flow, with a step for each letter.
    fn chain(labels: &str) -> Upload {
        let steps = labels.chars().enumerate().map(|(id, label)| format!("v {id} {label}\n"));
        let edges = (1..labels.len()).map(|id| format!("e {} {id} link\n", id - 1));
        let text = format!("t # 0\n{}", steps.chain(edges).collect::<String>());
        Upload { path: format!("{labels}.graph"), content: Ok(Content::Text(text)), format: None, dialect: None }
    }

    /// The patterns, and all the work of mining since the service was opened.
    async fn ask(service: &Service) -> (Vec<String>, u64) {
        let ids = |patterns: Patterns<'_>, _: &Flows| patterns.iter().map(|it| it.id()).collect();
        let ids = service.patterns(Selection::default(), PatternQuery::default(), ids).await.unwrap();
        (ids, service.patterns.by_operator.read().await.index.progress())
    }

    #[tokio::test]
    async fn a_restart_mines_nothing_and_a_write_only_its_own_flow() {
        let folder = tempfile::tempdir().unwrap();
        let location = Location::folder(folder.path());
        let service = Service::open(&location).await.unwrap();
        let files = ["abcdefg", "abcdefh", "bcdefgh", "cdefghi", "xyz"].map(chain);
        service.ingest(files.into(), Vec::new()).await.unwrap();
        service.current(&service.patterns.by_operator).await.unwrap().index.settle(&Cancel::default());
        let settled = service.patterns.by_operator.read().await.index.progress();
        let (patterns, afresh) = ask(&service).await;
        assert_eq!(afresh, settled);
        service.close().await.unwrap();
        drop(service);

        let service = Service::open(&location).await.unwrap();
        assert_eq!(ask(&service).await, (patterns.clone(), 0));
        service.ingest(vec![chain("wxy")], Vec::new()).await.unwrap();
        let (more, work) = ask(&service).await;
        assert_eq!(more.len(), patterns.len() + 1);
        assert!(work > 0 && 5 * work < afresh, "{work} of {afresh}");
    }
}
