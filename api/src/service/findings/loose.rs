//! Reads files for one report. Nothing is stored, so no model is serialized and no database is opened.

use std::collections::{BTreeMap, HashMap};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use braid_analysis::findings::{File, FileStatus};
use braid_analysis::lineage::LineageIndex;
use braid_formats::{FileSet, Imported, Unreadable, connections};
use braid_schema::{Diagnostic, Dialect, Identity, IdentityRule, SourceFile, TableDefinition};
use rayon::prelude::*;

use super::subject::{Named, Subject};
use super::{Prepared, ReportSettings};
use crate::error::{Code, Result};
use crate::service::upload::{Recognized, recognize};
use crate::service::{Content, RuleChange, Upload};

pub(crate) struct LooseFile {
    pub path: String,
    pub bytes: Result<Vec<u8>, Unreadable>,
}

/// The files that may be readable, by path, and why each of the others is not.
#[derive(Default)]
struct Pile {
    sources: BTreeMap<String, (Arc<SourceFile>, Vec<Arc<TableDefinition>>)>,
    unread: BTreeMap<String, Diagnostic>,
}

/// The flows are those that `ingest` and then `setIdentity` would give. `tick` is called for each file that is read.
pub(crate) fn read_loose(
    files: Vec<LooseFile>,
    dialect: Option<Dialect>,
    (settings, rules): (&ReportSettings, Vec<RuleChange>),
    tick: &(dyn Fn() + Sync),
) -> Result<Prepared> {
    let mut pile = Pile::of(files, dialect);
    let (aliases, naming): (Vec<_>, Vec<_>) = rules.into_iter().partition(|it| matches!(it, RuleChange::Alias { .. }));
    let mut rules = settle(naming, &LineageIndex::default(), &Identity::default())?;
    let mut subject = pile.read(identity(&rules)?, tick);
    // An alias is given by a name, which only the flows tie to a dataset.
    if !aliases.is_empty() {
        let mut index = LineageIndex::default();
        subject.flows.drain(..).for_each(|flow| index.insert(flow.name, flow.model));
        rules.extend(settle(aliases, &index, &subject.identity)?);
        drop(index);
        subject = pile.read(identity(&rules)?, &|| ());
    }
    subject.add_unread(pile.unread);
    subject.prepare(settings)
}

fn settle(changes: Vec<RuleChange>, index: &LineageIndex, naming: &Identity) -> Result<Vec<IdentityRule>> {
    changes.into_iter().map(|change| Ok(change.settle(index, &[], naming)?.0)).collect()
}

fn identity(rules: &[IdentityRule]) -> Result<Identity> {
    Identity::new(rules.iter().cloned()).map_err(|conflict| Code::Conflict.because(conflict))
}

impl Pile {
    fn of(files: Vec<LooseFile>, dialect: Option<Dialect>) -> Self {
        let (mut pile, mut uploads) = (Self::default(), Vec::new());
        for LooseFile { path, bytes } in files {
            match bytes {
                Ok(bytes) => uploads.push(Upload { path, content: Ok(Content::Bytes(bytes)), format: None, dialect }),
                Err(unreadable) => pile.set_aside(path, unreadable),
            }
        }
        let defining = recognize(uploads).into_par_iter().map(|Recognized { path, file }| {
            // If this panics so does the import, which reports it.
            let definitions = |file: &SourceFile| catch_unwind(|| braid_formats::definitions(file)).unwrap_or_default();
            (path, file.map(|file| (definitions(&file).into_iter().map(Arc::new).collect(), Arc::new(file))))
        });
        for (path, file) in defining.collect::<Vec<_>>() {
            match file {
                Ok(_) if pile.sources.contains_key(&path) => {
                    let why = Diagnostic::error("DUPLICATE_PATH", "a later file has the same path, and was not read");
                    pile.set_aside(path, Unreadable::Failed(why));
                }
                Ok((definitions, file)) => _ = pile.sources.insert(path, (file, definitions)),
                Err(unreadable) => pile.set_aside(path, unreadable),
            }
        }
        pile
    }

    fn set_aside(&mut self, path: String, (Unreadable::Failed(why) | Unreadable::Skipped(why)): Unreadable) {
        self.unread.entry(path).or_insert(why);
    }

    /// A file that fails is withdrawn, and the others are read again without it.
    fn read(&mut self, identity: Identity, mut tick: &(dyn Fn() + Sync)) -> Subject {
        loop {
            let mut estate = FileSet::defining(self.sources.values().cloned());
            estate.identity = identity.clone();
            let readings = self.sources.par_iter().map(|(path, (file, _))| {
                let outcome = catch_unwind(AssertUnwindSafe(|| braid_formats::import(file, &estate)));
                let fault = |_| Err(Diagnostic::error("INTERNAL", "a fault in Braid stopped the import"));
                tick();
                (path.clone(), outcome.unwrap_or_else(fault).map(|imported| named(file, imported)))
            });
            let (mut flows, mut files, mut owners, count) =
                (Vec::new(), Vec::new(), HashMap::new(), self.sources.len());
            for (path, reading) in readings.collect::<Vec<_>>() {
                match reading.and_then(|read| claim(&read.0, &mut owners).map(|()| read)) {
                    Ok((own, file)) => {
                        flows.extend(own);
                        files.push(file);
                    }
                    Err(why) => {
                        self.sources.remove(&path);
                        self.unread.insert(path, why);
                    }
                }
            }
            if self.sources.len() == count {
                flows.sort_by(|a, b| a.name.cmp(&b.name));
                return Subject { flows, files, identity: Arc::new(identity), run_time: Arc::default() };
            }
            tick = &|| ();
        }
    }
}

fn named(source: &SourceFile, Imported { flows, mut diagnostics }: Imported) -> (Vec<Named>, File) {
    let path = Arc::<str>::from(source.path.as_str());
    let flows = flows.into_iter().map(|flow| {
        diagnostics.extend(flow.diagnostics);
        let name = flow.part.map_or_else(|| path.clone(), |part| format!("{path}#{part}").into());
        Named { name, path: path.clone(), format: source.format, model: Arc::new(flow.flow), is_tagged_test: false }
    });
    let flows: Vec<_> = flows.collect();
    diagnostics.sort_by_key(|diagnostic| diagnostic.line);
    let (status, connections) = (FileStatus::of(&diagnostics), connections::declared(source).into());
    let file = File { path, status, is_test: false, flows: flows.len(), diagnostics, connections };
    (flows, file)
}

/// A `#` in a path can give two flows one name.
fn claim(flows: &[Named], owners: &mut HashMap<Arc<str>, Arc<str>>) -> Result<(), Diagnostic> {
    flows.iter().try_for_each(|Named { name, path, .. }| match owners.insert(name.clone(), path.clone()) {
        Some(owner) => {
            Err(Diagnostic::error("NAME_TAKEN", format!("the name \"{name}\" belongs to a flow of {owner}")))
        }
        None => Ok(()),
    })
}
