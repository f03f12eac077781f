//! Imports the files of a write, and reads again those that depend on them.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use braid_formats::{Imported, ImportedFlow};
use braid_schema::{Diagnostic, Flow, Identity, SourceFile, native};
use braid_store::{ChangeKind, Dependency, Digest, Source, StoredFile, StoredFlow};
use rayon::prelude::*;

use super::overlay::{Overlay, Reading, load};
use super::own_version::replacement_notes;
use super::plan::Plan;
use crate::error::Result;
use crate::service::import::{flow_name, name_taken};

/// Why each of these files could not be read.
pub(super) type Failures = BTreeMap<Arc<str>, Diagnostic>;

impl Plan<'_> {
    /// Stores and removes files, and resolves their dependants again. A file that fails changes nothing.
    pub(super) fn change_files(&mut self, files: Vec<SourceFile>, removed: &[Arc<str>]) -> Result<Failures> {
        let catalog = self.catalog;
        let mut overlay = Overlay::new(catalog, self.fetch, files, removed);
        let (mut readings, failures) = self.read_incoming(&mut overlay)?;
        let affected: HashSet<_> = overlay.changed.keys().flat_map(|path| overlay.affected(path)).collect();
        let dependants =
            affected.iter().filter(|_| !self.is_draft).flat_map(|dependency| catalog.dependants(dependency));
        let dependants: BTreeSet<_> = dependants.filter(|path| !overlay.changed.contains_key(*path)).cloned().collect();
        readings.extend(overlay.read(dependants.into_iter().collect())?);
        for path in removed {
            catalog.flows_of(path).iter().for_each(|flow| self.drop_flow(flow));
            self.write.files.insert(path.clone(), None);
        }
        if !self.is_draft {
            overlay.changed.keys().try_for_each(|path| self.end_refactoring(path))?;
        }
        self.keep(overlay, readings)?;
        Ok(failures)
    }

    /// Reads every stored file again, as this release understands it.
    pub(in crate::service) fn reread_all(&mut self) -> Result<()> {
        let stored = self.catalog.files.values().map(|file| load(file, self.fetch));
        let overlay = Overlay::new(self.catalog, self.fetch, stored.collect::<Result<_>>()?, &[]);
        let readings = overlay.read(self.catalog.files.keys().cloned().collect())?;
        for (path, reading) in readings {
            let definitions = overlay.changed[&path].iter().flat_map(|it| it.definitions.clone()).collect();
            let file = StoredFile { definitions, ..(*self.catalog.files[&path]).clone() };
            self.keep_file(file, Parsed::new(reading))?;
        }
        Ok(())
    }

    /// Reads again the files in which these rules give a dataset another name than the standing rules do.
    pub(in crate::service) fn relink(&mut self, identity: &Identity) -> Result<()> {
        let catalog = self.catalog;
        let is_affected = |file: &StoredFile| {
            let mut replaced = file.dependencies.iter().filter_map(|dependency| match dependency {
                Dependency::Spelling(dataset) => Some(dataset),
                _ => None,
            });
            replaced.any(|it| identity.resolve(it, &file.path) != catalog.identity.resolve(it, &file.path))
                || catalog.flows_of(&file.path).iter().any(|flow| identity.renames(&flow.model, &file.path))
        };
        let affected = catalog.files.par_iter().filter(|(_, file)| is_affected(file)).map(|(path, _)| path.clone());
        let mut overlay = Overlay::new(catalog, self.fetch, Vec::new(), &[]);
        overlay.identity = identity;
        let readings = overlay.read(affected.collect())?;
        self.keep(overlay, readings.into_iter().collect())
    }

    /// A file that fails is withdrawn, and those that consulted it are read again without it.
    fn read_incoming(&self, overlay: &mut Overlay<'_>) -> Result<(BTreeMap<Arc<str>, Reading>, Failures)> {
        let (mut readings, mut failures) = (BTreeMap::new(), Failures::new());
        let mut pending: Vec<_> = overlay.changed.keys().cloned().collect();
        while !pending.is_empty() {
            readings.extend(overlay.read(pending)?);
            let mut stale = HashSet::new();
            for (path, failure) in self.failures(&readings) {
                stale.extend(overlay.affected(&path));
                overlay.withdraw(&path);
                readings.remove(&path);
                failures.insert(path, failure);
            }
            let is_stale = |reading: &Reading| reading.dependencies.iter().any(|it| stale.contains(it));
            pending = readings.iter().filter(|(_, reading)| is_stale(reading)).map(|(path, _)| path.clone()).collect();
        }
        Ok((readings, failures))
    }

    /// The files that could not be read, and those with a flow whose name is taken.
    fn failures(&self, readings: &BTreeMap<Arc<str>, Reading>) -> Failures {
        let mut owners = HashMap::new();
        let failures = readings.iter().filter_map(|(path, reading)| {
            let imported = match &reading.outcome {
                Ok(imported) => imported,
                Err(failure) => return Some((path.clone(), failure.clone())),
            };
            imported.flows.iter().find_map(|flow| {
                let name = flow_name(path, flow);
                let stored = self.catalog.flows.get(&name).map(|flow| &flow.path).filter(|owner| *owner != path);
                let owner = stored.or(owners.insert(name.clone(), path))?;
                Some((path.clone(), name_taken(&name, owner)))
            })
        });
        failures.collect()
    }

    fn keep(&mut self, mut overlay: Overlay<'_>, readings: BTreeMap<Arc<str>, Reading>) -> Result<()> {
        let parsed: Vec<_> = readings.into_par_iter().map(|(path, reading)| (path, Parsed::new(reading))).collect();
        for (path, parsed) in parsed {
            let Some(incoming) = overlay.changed.remove(&path).flatten() else {
                self.keep_file((*self.catalog.files[&path]).clone(), parsed)?;
                continue;
            };
            self.write.texts.insert(incoming.source.text, Arc::unwrap_or_clone(incoming.file).text);
            let file = StoredFile {
                path,
                source: incoming.source,
                definitions: incoming.definitions,
                dependencies: BTreeSet::new(),
                diagnostics: Vec::new(),
                removed_flows: BTreeSet::new(),
            };
            self.keep_file(file, parsed)?;
        }
        Ok(())
    }

    fn keep_file(&mut self, file: StoredFile, Parsed { flows, diagnostics, dependencies }: Parsed) -> Result<()> {
        if let Some(flows) = flows {
            let mut lost: BTreeMap<_, _> =
                self.catalog.flows_of(&file.path).into_iter().map(|flow| (flow.name.clone(), flow)).collect();
            let several = flows.len() > 1 || lost.len() > 1;
            for ((flow, digest, json), position) in flows.into_iter().zip(0..) {
                let name = flow_name(&file.path, &flow);
                if file.removed_flows.contains(&*name) {
                    continue;
                }
                let old = lost.remove(&name);
                let new = StoredFlow {
                    version: self.catalog.last_version(&name) + 1,
                    name,
                    created: self.write.revision,
                    since: self.write.revision,
                    path: file.path.clone(),
                    position,
                    source: file.source,
                    tags: old.as_ref().map(|old| old.tags.clone()).unwrap_or_default(),
                    diagnostics: flow.diagnostics,
                    model: braid_store::held(flow.flow),
                    model_digest: digest,
                };
                if old.as_ref().is_none_or(|old| old.model_digest != digest) {
                    self.write.texts.insert(digest, json);
                }
                self.keep_flow(old.as_deref(), new, several)?;
            }
            lost.values().for_each(|flow| self.drop_flow(flow));
        }
        let file = StoredFile { diagnostics, dependencies, ..file };
        if self.catalog.files.get(&file.path).is_none_or(|old| **old != file) {
            self.write.files.insert(file.path.clone(), Some(Arc::new(file)));
        }
        Ok(())
    }

    /// A changed file gives its flow a new version. Of several flows in a file, only those that changed get one.
    fn keep_flow(&mut self, old: Option<&StoredFlow>, mut new: StoredFlow, several: bool) -> Result<()> {
        let Some(old) = old else {
            self.put_flow(new, Some(ChangeKind::Added));
            return Ok(());
        };
        let may_be_untouched = several && Source { text: new.source.text, ..old.source } == new.source;
        let refactored = self.carry_refactorings(old, &mut new, may_be_untouched)?;
        let is_changed = refactored.or(self.carry_adoptions(old, &mut new, may_be_untouched)?).unwrap_or_else(|| {
            old.source != new.source && !(may_be_untouched && without_lines(&old.model) == without_lines(&new.model))
        });
        if is_changed {
            self.put_flow(new, Some(ChangeKind::Changed));
            return Ok(());
        }
        new.diagnostics.extend(replacement_notes(old));
        let resolved = old.source == new.source;
        if !resolved || old.model_digest != new.model_digest || old.diagnostics != new.diagnostics {
            let same_version = StoredFlow { version: old.version, created: old.created, ..new };
            self.put_flow(same_version, resolved.then_some(ChangeKind::Resolved));
        }
        Ok(())
    }
}

/// A reading with each model in its stored form.
struct Parsed {
    /// `None` when a stored file cannot be read any more. Its flows then stand as they are.
    flows: Option<Vec<(ImportedFlow, Digest, String)>>,
    diagnostics: Vec<Diagnostic>,
    dependencies: BTreeSet<Dependency>,
}

impl Parsed {
    fn new(Reading { outcome, dependencies }: Reading) -> Self {
        match outcome {
            Ok(Imported { flows, diagnostics }) => {
                let stored = |flow: ImportedFlow| {
                    let json = native::write_compact(&flow.flow);
                    (flow, Digest::of(&json), json)
                };
                Self { flows: Some(flows.into_iter().map(stored).collect()), diagnostics, dependencies }
            }
            Err(failure) => {
                let message = format!("its flows may be out of date, since it could not be read again: {failure}");
                let warning = Diagnostic::warning("OUT_OF_DATE", message).at_line(failure.line);
                Self { flows: None, diagnostics: vec![warning], dependencies }
            }
        }
    }
}

pub(super) fn without_lines(flow: &Flow) -> Flow {
    let mut flow = flow.clone();
    flow.steps.iter_mut().for_each(|step| step.line = None);
    flow
}
