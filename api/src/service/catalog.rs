//! The estate as of the latest write, held in memory.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Bound;
use std::sync::{Arc, Mutex};

use braid_analysis::cost::Statistics;
use braid_formats::{file_key, table_key};
use braid_schema::{Identity, IdentityRule, TableDefinition};
use braid_store::{
    ChangeKind, Dependency, Event, RemovedFlow, Revision, Settings, Store, StoredFile, StoredFlow, StoredMultiFlow,
    Write,
};

use super::DatasetSize;
use super::measurements::Learned;
use super::progress::Activity;
use super::settings::Setting;
use crate::error::Result;

pub(crate) type Flows = BTreeMap<Arc<str>, Arc<StoredFlow>>;

/// Names of flows, each with what it is now. `None` is a removal.
pub(super) type Changes = Vec<(Arc<str>, Option<Arc<StoredFlow>>)>;

#[derive(Default)]
pub(super) struct Catalog {
    pub latest: Option<Event>,
    pub files: BTreeMap<Arc<str>, Arc<StoredFile>>,
    pub flows: Flows,
    pub multi_flows: BTreeMap<String, Arc<StoredMultiFlow>>,
    pub settings: Settings,
    /// Follows the sizes of datasets among the settings.
    pub sizes: Statistics,
    /// Follows the log of what runs measured, which changes without a write.
    pub learned: Mutex<Learned>,
    /// Follows the rules among the settings.
    pub identity: Arc<Identity>,
    pub directory: Directory,
    /// The revision of the latest purge, or 0. What was derived before it may hold what it erased.
    pub last_purge: Revision,
    pub activity: Activity,
    dependants: HashMap<Dependency, BTreeSet<Arc<str>>>,
    removed: HashMap<Arc<str>, RemovedFlow>,
    /// The last change of each flow, which is all that a view needs to catch up from any revision.
    last_changes: BTreeSet<(Revision, Arc<str>)>,
}

/// Files by what importers ask for.
#[derive(Default)]
pub(super) struct Directory {
    tables: HashMap<String, BTreeMap<Arc<str>, Vec<Arc<TableDefinition>>>>,
    paths: HashMap<String, BTreeSet<Arc<str>>>,
}

impl Catalog {
    pub async fn load(store: &Store, revision: Revision) -> Result<Self> {
        let mut catalog = Self { latest: store.event(revision).await?, ..Self::default() };
        // The files are entered while the models are still being parsed.
        let files = async {
            store.files(revision).await.map(|files| files.into_iter().for_each(|file| catalog.add_file(Arc::new(file))))
        };
        let ((), flows, removed, purges) =
            tokio::try_join!(files, store.flows(revision, HashMap::new()), store.removed_flows(), store.purges())?;
        catalog.last_changes = flows.iter().map(|flow| (flow.since, flow.name.clone())).collect();
        catalog.flows = flows.into_iter().map(|flow| (flow.name.clone(), flow)).collect();
        removed.into_iter().for_each(|flow| catalog.add_removed(flow));
        for (name, last_version, revision) in purges {
            catalog.note_purge(name.into(), last_version, revision);
        }
        catalog.multi_flows = store.multi_flows().await?.into_iter().map(|it| (it.name.clone(), it.into())).collect();
        catalog.settings = store.settings(None, revision).await?;
        catalog.learned = Mutex::new(Learned::load(store, &catalog.flows).await?);
        catalog.read_sizes();
        catalog.read_identity();
        Ok(catalog)
    }

    pub fn apply(&mut self, write: &Write, event: Event) {
        for (path, file) in &write.files {
            self.forget_file(path);
            file.iter().for_each(|file| self.add_file(file.clone()));
        }
        for (name, flow) in &write.flows {
            let last_version = self.last_version(name);
            let last_change = self.flows.remove(name).map(|old| old.since);
            let last_change = last_change.or(self.removed.remove(name).map(|old| old.removed));
            self.last_changes.remove(&(last_change.unwrap_or(0), name.clone()));
            match flow {
                Some(flow) => self.add_flow(flow.clone()),
                None => self.add_removed(RemovedFlow { name: name.clone(), last_version, removed: write.revision }),
            }
        }
        for purged in write.changes.iter().filter(|change| change.kind == ChangeKind::Purged) {
            self.note_purge(purged.flow.clone(), purged.version, write.revision);
        }
        self.multi_flows.extend(write.multi_flows.clone());
        for (kind, values) in &write.settings {
            let stored = self.settings.entry(kind.clone()).or_default();
            for (key, value) in values {
                match value {
                    Some(value) => stored.insert(key.clone(), value.clone()),
                    None => stored.remove(key),
                };
            }
        }
        if write.settings.contains_key(DatasetSize::KIND) {
            self.read_sizes();
        }
        if write.settings.contains_key(IdentityRule::KIND) {
            self.read_identity();
        }
        self.latest = Some(event);
    }

    pub fn revision(&self) -> Revision {
        self.latest.as_ref().map_or(0, |event| event.revision)
    }

    pub fn changes_since(&self, revision: Revision) -> Changes {
        let changed = self.last_changes.range((revision + 1, Arc::from(""))..);
        changed.map(|(_, name)| (name.clone(), self.flows.get(name).cloned())).collect()
    }

    /// 0 for a name that was never used. Versions count on after a removal.
    pub fn last_version(&self, name: &str) -> i32 {
        let removed = || self.removed.get(name).map_or(0, |flow| flow.last_version);
        self.flows.get(name).map_or_else(removed, |flow| flow.version)
    }

    /// In the order of the file.
    pub fn flows_of(&self, path: &str) -> Vec<Arc<StoredFlow>> {
        let mut flows: Vec<_> = named_after(&self.flows, path).filter(|flow| *flow.path == *path).cloned().collect();
        flows.sort_by_key(|flow| flow.position);
        flows
    }

    pub fn dependants(&self, dependency: &Dependency) -> impl Iterator<Item = &Arc<str>> + use<'_> {
        self.dependants.get(dependency).into_iter().flatten()
    }

    fn add_flow(&mut self, flow: Arc<StoredFlow>) {
        self.last_changes.insert((flow.since, flow.name.clone()));
        self.flows.insert(flow.name.clone(), flow);
    }

    fn add_removed(&mut self, flow: RemovedFlow) {
        self.last_changes.insert((flow.removed, flow.name.clone()));
        self.removed.insert(flow.name.clone(), flow);
    }

    /// The versions of a flow that was erased whole count on too, so that a name and a number never mean two things.
    fn note_purge(&mut self, name: Arc<str>, last_version: i32, revision: Revision) {
        self.last_purge = revision;
        if self.last_version(&name) < last_version && !self.flows.contains_key(&name) {
            let earlier = self.removed.get(&name).map_or(0, |flow| flow.removed);
            self.last_changes.remove(&(earlier, name.clone()));
            self.add_removed(RemovedFlow { name, last_version, removed: revision });
        }
    }

    fn add_file(&mut self, file: Arc<StoredFile>) {
        self.directory.add(&file.path, &file.definitions);
        for dependency in &file.dependencies {
            self.dependants.entry(dependency.clone()).or_default().insert(file.path.clone());
        }
        self.files.insert(file.path.clone(), file);
    }

    fn forget_file(&mut self, path: &str) {
        let Some(file) = self.files.remove(path) else { return };
        self.directory.remove(path, &file.definitions);
        for dependency in &file.dependencies {
            self.dependants.get_mut(dependency).map(|dependants| dependants.remove(path));
        }
    }
}

impl Directory {
    pub fn add(&mut self, path: &Arc<str>, definitions: &[Arc<TableDefinition>]) {
        self.paths.entry(file_key(path)).or_default().insert(path.clone());
        for table in definitions {
            self.tables.entry(table_key(&table.name)).or_default().entry(path.clone()).or_default().push(table.clone());
        }
    }

    pub fn remove(&mut self, path: &str, definitions: &[Arc<TableDefinition>]) {
        self.paths.get_mut(&file_key(path)).map(|paths| paths.remove(path));
        for table in definitions {
            self.tables.get_mut(&table_key(&table.name)).map(|files| files.remove(path));
        }
    }

    pub fn tables(&self, key: &str) -> impl Iterator<Item = (&Arc<str>, &Arc<TableDefinition>)> + use<'_> {
        let files = self.tables.get(key).into_iter().flatten();
        files.flat_map(|(path, tables)| tables.iter().map(move |table| (path, table)))
    }

    pub fn paths(&self, key: &str) -> impl Iterator<Item = &Arc<str>> + use<'_> {
        self.paths.get(key).into_iter().flatten()
    }
}

/// The entries under the names that a file's flows can have: its path, and that followed by `#`.
pub(super) fn named_after<'a, T>(
    map: &'a BTreeMap<Arc<str>, T>,
    path: &str,
) -> impl Iterator<Item = &'a T> + use<'a, T> {
    map.get(path).into_iter().chain(with_prefix(map, format!("{path}#")))
}

pub(super) fn with_prefix<T>(map: &BTreeMap<Arc<str>, T>, prefix: impl AsRef<str>) -> impl Iterator<Item = &T> {
    let from = map.range::<str, _>((Bound::Included(prefix.as_ref()), Bound::Unbounded));
    from.take_while(move |(key, _)| key.starts_with(prefix.as_ref())).map(|(_, value)| value)
}
