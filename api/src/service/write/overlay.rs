//! The estate as it will be after a write, as importers see it.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, OnceLock};

use braid_formats::{Estate, Imported, file_key, table_key};
use braid_schema::{Diagnostic, Flow, Identity, SourceFile, TableDefinition};
use braid_store::{Dependency, Digest, Source, StoredFile};
use rayon::prelude::*;

use crate::error::{Error, Result};
use crate::service::catalog::{Catalog, Directory};
use crate::service::import::{definitions, import};

/// Reads a stored text. It blocks.
pub(in crate::service) type Fetch<'a> = &'a (dyn Fn(Digest) -> Result<String> + Sync);

pub(super) struct Overlay<'a> {
    catalog: &'a Catalog,
    fetch: Fetch<'a>,
    pub identity: &'a Identity,
    /// What replaces the stored file at a path. `None` removes it.
    pub changed: BTreeMap<Arc<str>, Option<Incoming>>,
    directory: Directory,
    fetched: Mutex<HashMap<Arc<str>, Arc<SourceFile>>>,
    failure: OnceLock<Error>,
}

pub(super) struct Incoming {
    pub file: Arc<SourceFile>,
    pub source: Source,
    pub definitions: Vec<Arc<TableDefinition>>,
}

/// A file's import, and what that asked about the estate.
pub(super) struct Reading {
    pub outcome: Result<Imported, Diagnostic>,
    pub dependencies: BTreeSet<Dependency>,
}

impl<'a> Overlay<'a> {
    pub fn new(catalog: &'a Catalog, fetch: Fetch<'a>, files: Vec<SourceFile>, removed: &[Arc<str>]) -> Self {
        let incoming = files.into_par_iter().map(|file| {
            let source = source_of(&file);
            let definitions = catalog.within_limits(&file.path, Some(source), || definitions(&file));
            (file.path.as_str().into(), Some(Incoming { source, file: Arc::new(file), definitions }))
        });
        let mut changed: BTreeMap<Arc<str>, _> = incoming.collect();
        let mut directory = Directory::default();
        for (path, incoming) in &changed {
            incoming.iter().for_each(|incoming| directory.add(path, &incoming.definitions));
        }
        changed.extend(removed.iter().map(|path| (path.clone(), None)));
        let identity = &catalog.identity;
        Self { catalog, fetch, identity, changed, directory, fetched: Mutex::default(), failure: OnceLock::new() }
    }

    /// Lets the stored file at this path, if there is one, stand after all.
    pub fn withdraw(&mut self, path: &str) {
        if let Some(Some(incoming)) = self.changed.remove(path) {
            self.directory.remove(path, &incoming.definitions);
        }
    }

    /// The questions whose answers the change at this path alters.
    pub fn affected(&self, path: &str) -> Vec<Dependency> {
        let old = self.catalog.files.get(path).map(|file| &file.definitions);
        let new = self.changed.get(path).and_then(Option::as_ref).map(|file| &file.definitions);
        let mut tables: HashMap<String, [Vec<_>; 2]> = HashMap::new();
        for (side, definitions) in [old, new].into_iter().enumerate() {
            for table in definitions.into_iter().flatten() {
                tables.entry(table_key(&table.name)).or_default()[side].push(table);
            }
        }
        let tables = tables.into_iter().filter(|(_, [old, new])| old != new).map(|(key, _)| Dependency::Tables(key));
        let presence = (old.is_some() != new.is_some()).then(|| Dependency::Paths(file_key(path)));
        tables.chain(presence).chain([Dependency::Source(path.to_owned())]).collect()
    }

    /// Imports the files at these paths, side by side.
    pub fn read(&self, paths: Vec<Arc<str>>) -> Result<Vec<(Arc<str>, Reading)>> {
        let activity = &self.catalog.activity;
        activity.files.fetch_add(paths.len(), Ordering::Relaxed);
        let readings = paths.into_par_iter().filter_map(|path| {
            activity.files_read.fetch_add(1, Ordering::Relaxed);
            let file = self.source(&path)?;
            let estate = Recorder { overlay: self, asked: RefCell::default() };
            let incoming = self.changed.get(&path).and_then(|change| Some(change.as_ref()?.source));
            let outcome = self.catalog.within_limits(&path, incoming, || import(&file, &estate));
            Some((path, Reading { outcome, dependencies: estate.asked.into_inner() }))
        });
        let readings = readings.collect();
        self.failure.get().cloned().map_or(Ok(readings), Err)
    }

    /// Runs a job that asks about the estate as an importer does.
    pub fn consult<T>(&self, job: impl FnOnce(&dyn Estate) -> T) -> Result<T> {
        let answer = job(&Recorder { overlay: self, asked: RefCell::default() });
        self.failure.get().cloned().map_or(Ok(answer), Err)
    }

    fn source(&self, path: &str) -> Option<Arc<SourceFile>> {
        if let Some(change) = self.changed.get(path) {
            return change.as_ref().map(|incoming| incoming.file.clone());
        }
        let stored = self.catalog.files.get(path)?;
        let fetched = || self.fetched.lock().expect("nothing panics under this lock");
        if let Some(file) = fetched().get(path) {
            return Some(file.clone());
        }
        let file = Arc::new(load(stored, self.fetch).map_err(|error| self.failure.set(error)).ok()?);
        fetched().insert(stored.path.clone(), file.clone());
        Some(file)
    }
}

pub(super) fn load(file: &StoredFile, fetch: Fetch<'_>) -> Result<SourceFile> {
    let Source { text, format, dialect } = file.source;
    Ok(SourceFile { path: file.path.to_string(), format, dialect, text: fetch(text)? })
}

pub(super) fn source_of(file: &SourceFile) -> Source {
    Source { text: Digest::of(&file.text), format: file.format, dialect: file.dialect }
}

struct Recorder<'a> {
    overlay: &'a Overlay<'a>,
    asked: RefCell<BTreeSet<Dependency>>,
}

impl Estate for Recorder<'_> {
    fn tables(&self, key: &str) -> Vec<(String, Arc<TableDefinition>)> {
        self.asked.borrow_mut().insert(Dependency::Tables(key.to_owned()));
        let Overlay { catalog, changed, directory, .. } = self.overlay;
        let standing = catalog.directory.tables(key).filter(|(path, _)| !changed.contains_key(*path));
        let tables = standing.chain(directory.tables(key)).map(|(path, table)| (path.to_string(), table.clone()));
        let mut tables: Vec<_> = tables.collect();
        tables.sort_by(|a, b| a.0.cmp(&b.0));
        tables
    }

    fn paths(&self, key: &str) -> Vec<String> {
        self.asked.borrow_mut().insert(Dependency::Paths(key.to_owned()));
        let Overlay { catalog, changed, directory, .. } = self.overlay;
        let standing = catalog.directory.paths(key).filter(|path| !changed.contains_key(*path));
        let mut paths: Vec<_> = standing.chain(directory.paths(key)).map(ToString::to_string).collect();
        paths.sort();
        paths
    }

    fn source(&self, path: &str) -> Option<Arc<SourceFile>> {
        self.asked.borrow_mut().insert(Dependency::Source(path.to_owned()));
        self.overlay.source(path)
    }

    fn identify(&self, flow: &mut Flow, path: &str) {
        let replaced = self.overlay.identity.apply(flow, path).into_iter();
        self.asked.borrow_mut().extend(replaced.map(|dataset| Dependency::Spelling(dataset.into())));
    }
}
