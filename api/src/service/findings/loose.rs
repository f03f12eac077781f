//! Reads files for one report. Nothing is stored, so no model is serialized and no database is opened.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use braid_analysis::findings::{File, FileStatus};
use braid_analysis::lineage::LineageIndex;
use braid_formats::{Estate, FileSet, Imported, Unreadable, connections};
use braid_schema::{Dataset, Diagnostic, Dialect, Flow, Identity, IdentityRule, SourceFile, TableDefinition};
use rayon::prelude::*;

use super::subject::{Named, Subject, is_trigger};
use super::{Prepared, ReportSettings};
use crate::error::{Code, Result};
use crate::service::import::{definitions, flow_name, import, name_taken};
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

struct Reading {
    outcome: Result<(Vec<Named>, File), Diagnostic>,
    /// The files that its import learned of.
    consulted: BTreeSet<String>,
}

/// An estate that notes which files its answers name.
struct Witness<'a> {
    estate: &'a FileSet,
    consulted: RefCell<BTreeSet<String>>,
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
    let (mut index, no_rules) = (LineageIndex::default(), Identity::default());
    let rules = naming.into_iter().map(|change| Ok(change.settle(&index, &[], &no_rules)?.0));
    let mut rules = rules.collect::<Result<Vec<_>>>()?;
    let mut idle = pile.idle(&rules);
    let mut subject = pile.read(identity(&rules)?, tick);
    // An alias is given by a name, which only the flows tie to a dataset.
    if !aliases.is_empty() {
        subject.flows.drain(..).for_each(|flow| index.insert(flow.name, flow.model));
        for alias in aliases {
            match alias.settle(&index, &[], &subject.identity) {
                Ok((rule, _)) => rules.push(rule),
                Err(unused) if unused.code == Code::NotFound => idle.push(format!("In aliases, {}.", unused.message)),
                Err(error) => return Err(error),
            }
        }
        drop(index);
        subject = pile.read(identity(&rules)?, &|| ());
    }
    subject.add_unread(pile.unread);
    let mut prepared = subject.prepare(settings)?;
    prepared.warnings.extend(idle);
    Ok(prepared)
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
        let defining = recognize(uploads)
            .into_par_iter()
            .map(|Recognized { path, file }| (path, file.map(|file| (definitions(&file), Arc::new(file)))));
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

    /// A warning for each variable or connection that no file names, since it is likely to be mistyped.
    fn idle(&self, rules: &[IdentityRule]) -> Vec<String> {
        let mut named: Vec<(&str, &str)> = Vec::new();
        for rule in rules {
            match rule {
                IdentityRule::Variable { name, .. } => named.push(("variables", name.as_str())),
                IdentityRule::Connection { namespace, .. } if namespace != Dataset::DEFAULT_NAMESPACE => {
                    named.push(("connections", namespace.as_str()));
                }
                _ => {}
            }
        }
        for (file, _) in self.sources.values() {
            if named.is_empty() {
                break;
            }
            // Files hold a host and its database, or a scope and its variable, apart.
            let text = file.text.to_lowercase();
            named.retain(|(_, name)| !name.to_lowercase().split(['/', ':']).all(|part| text.contains(part)));
        }
        named.iter().map(|(setting, name)| format!("In {setting}, \"{name}\" stands in no file.")).collect()
    }

    fn set_aside(&mut self, path: String, (Unreadable::Failed(why) | Unreadable::Skipped(why)): Unreadable) {
        self.unread.entry(path).or_insert(why);
    }

    /// A file that fails is withdrawn, and those that learned of it are read again without it.
    fn read(&mut self, identity: Identity, tick: &(dyn Fn() + Sync)) -> Subject {
        let mut readings = BTreeMap::<String, Reading>::new();
        let mut pending: Vec<_> = self.sources.keys().cloned().collect();
        while !pending.is_empty() {
            let mut estate = FileSet::defining(self.sources.values().cloned());
            estate.identity = identity.clone();
            let read = pending.into_par_iter().map(|path| {
                let reading = Reading::of(&self.sources[&path].0, &estate);
                if !readings.contains_key(&path) {
                    tick();
                }
                (path, reading)
            });
            let read: Vec<_> = read.collect();
            readings.extend(read);
            let mut owners = HashMap::new();
            readings.retain(|path, reading| {
                let outcome = reading.outcome.as_ref().map_err(Diagnostic::clone);
                let Err(why) = outcome.and_then(|(flows, _)| claim(flows, &mut owners)) else { return true };
                self.sources.remove(path);
                self.unread.insert(path.clone(), why);
                false
            });
            let is_stale = |reading: &Reading| reading.consulted.iter().any(|path| !self.sources.contains_key(path));
            pending = readings.iter().filter(|(_, it)| is_stale(it)).map(|(path, _)| path.clone()).collect();
        }
        let (flows, files): (Vec<_>, _) = readings.into_values().filter_map(|reading| reading.outcome.ok()).unzip();
        let mut flows: Vec<Named> = flows.into_iter().flatten().collect();
        flows.sort_by(|a, b| a.name.cmp(&b.name));
        Subject { flows, files, identity: Arc::new(identity), run_time: Arc::default() }
    }
}

impl Reading {
    fn of(file: &SourceFile, estate: &FileSet) -> Self {
        let witness = Witness { estate, consulted: RefCell::default() };
        let outcome = import(file, &witness).map(|imported| named(file, imported));
        Self { outcome, consulted: witness.consulted.into_inner() }
    }
}

impl Estate for Witness<'_> {
    fn tables(&self, key: &str) -> Vec<(String, Arc<TableDefinition>)> {
        let tables = self.estate.tables(key);
        self.consulted.borrow_mut().extend(tables.iter().map(|(path, _)| path.clone()));
        tables
    }

    fn paths(&self, key: &str) -> Vec<String> {
        let paths = self.estate.paths(key);
        self.consulted.borrow_mut().extend(paths.iter().cloned());
        paths
    }

    fn source(&self, path: &str) -> Option<Arc<SourceFile>> {
        self.estate.source(path).inspect(|_| _ = self.consulted.borrow_mut().insert(path.to_owned()))
    }

    fn identify(&self, flow: &mut Flow, path: &str) {
        self.estate.identify(flow, path);
    }
}

fn named(source: &SourceFile, Imported { flows, mut diagnostics }: Imported) -> (Vec<Named>, File) {
    let path = Arc::<str>::from(source.path.as_str());
    let flows = flows.into_iter().map(|flow| {
        let (name, is_trigger) = (flow_name(&path, &flow), is_trigger(&flow.diagnostics));
        diagnostics.extend(flow.diagnostics);
        Named {
            name,
            path: path.clone(),
            format: source.format,
            model: Arc::new(flow.flow),
            is_tagged_test: false,
            is_trigger,
        }
    });
    let flows: Vec<_> = flows.collect();
    diagnostics.sort_by_key(|diagnostic| diagnostic.line);
    let (status, connections) = (FileStatus::of(&diagnostics), connections::declared(source).into());
    let file = File { path, status, is_test: false, flows: flows.len(), diagnostics, connections };
    (flows, file)
}

fn claim(flows: &[Named], owners: &mut HashMap<Arc<str>, Arc<str>>) -> Result<(), Diagnostic> {
    flows.iter().try_for_each(|Named { name, path, .. }| match owners.insert(name.clone(), path.clone()) {
        Some(owner) => Err(name_taken(name, &owner)),
        None => Ok(()),
    })
}
