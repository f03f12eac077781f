//! What the files cannot tell: which flows are tests or entry points, and what is used from outside.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use braid_schema::{Dataset, DatasetKind};
use braid_store::{Event, Revision};
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use serde::{Deserialize, Serialize};

use crate::error::{Code, Result};
use crate::service::Service;
use crate::service::settings::Setting;

const MAX_GLOBS: usize = 10_000;
const MAX_GLOB_BYTES: usize = 1024;

/// Lists of globs. `None` leaves a matter to Braid's guess, and an empty list says that there is no such thing.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ReportSettings {
    pub exclude: Vec<String>,
    pub tests: Option<Vec<String>>,
    pub entry_points: Vec<String>,
    pub read_outside: Option<Vec<String>>,
    pub written_outside: Vec<String>,
}

/// One of the lists. Case does not count, and a glob also matches what is spelled exactly like it.
pub(super) struct Globs {
    setting: &'static str,
    given: Vec<String>,
    /// Those with a wildcard.
    set: GlobSet,
    /// For each of the set's, the position of the given one.
    owners: Vec<usize>,
    /// The positions of all, by their text. Thousands of plain names cost no more than one.
    plain: HashMap<String, Vec<usize>>,
}

impl Setting for ReportSettings {
    const KIND: &str = "settings";
}

impl ReportSettings {
    /// With the kind, it reads as the history shows it: "set the settings of the report".
    pub(super) const KEY: &str = "of the report";

    /// In the order of the fields.
    pub(super) fn globs(&self) -> Result<[Globs; 5]> {
        Ok([
            Globs::new("exclude", &self.exclude)?,
            Globs::new("tests", self.tests.as_deref().unwrap_or_default())?,
            Globs::new("entry_points", &self.entry_points)?,
            Globs::new("read_outside", self.read_outside.as_deref().unwrap_or_default())?,
            Globs::new("written_outside", &self.written_outside)?,
        ])
    }

    pub fn check(&self) -> Result<()> {
        self.globs().map(drop)
    }
}

impl Service {
    /// Replaces them all. `None` if nothing changed.
    pub async fn set_report_settings(self: &Arc<Self>, settings: ReportSettings) -> Result<Option<Event>> {
        let writing = self.write(move |plan| {
            settings.check()?;
            plan.set_setting(ReportSettings::KEY, Some(&settings).filter(|it| **it != ReportSettings::default()));
            Ok(())
        });
        Ok(writing.await?.event)
    }

    pub async fn report_settings(&self, as_of: Option<Revision>) -> Result<ReportSettings> {
        Ok(self.setting(ReportSettings::KEY, as_of).await?.unwrap_or_default())
    }
}

impl Globs {
    fn new(setting: &'static str, given: &[String]) -> Result<Self> {
        let invalid = |why: &dyn std::fmt::Display| Code::InvalidInput.because(format!("{setting}: {why}"));
        if given.len() > MAX_GLOBS || given.iter().any(|glob| glob.len() > MAX_GLOB_BYTES) {
            let limit = format!("{setting} holds at most {MAX_GLOBS} globs of {MAX_GLOB_BYTES} bytes");
            return Err(Code::LimitExceeded.because(limit));
        }
        let (mut set, mut owners, mut plain) = (GlobSetBuilder::new(), Vec::new(), HashMap::new());
        for (position, glob) in given.iter().enumerate() {
            let glob = fold(glob.trim());
            let glob = glob.trim_start_matches("./").trim_end_matches('/');
            if glob.contains(char::is_control) {
                return Err(invalid(&format!("{glob:?} holds a control character: write a path with /")));
            }
            if glob.is_empty() {
                return Err(invalid(&"a glob cannot be empty"));
            }
            plain.entry(glob.to_owned()).or_insert_with(Vec::new).push(position);
            if glob.contains(['*', '?', '[', '{']) {
                set.add(GlobBuilder::new(glob).literal_separator(true).build().map_err(|error| invalid(&error))?);
                owners.push(position);
            }
        }
        let set = set.build().map_err(|error| invalid(&error))?;
        Ok(Self { setting, given: given.to_vec(), set, owners, plain })
    }

    /// Whether one matches a run of whole parts of a flow's name or a path: a folder, a file, or a flow in a file.
    pub fn hold_name(&self, name: &str) -> bool {
        !self.matching_name(name).is_empty()
    }

    /// Whether one matches the name, with or without its qualifiers, its folders and its namespace.
    pub fn hold_dataset(&self, dataset: &Dataset) -> bool {
        !self.matching_dataset(dataset).is_empty()
    }

    pub fn matching_name(&self, name: &str) -> Vec<usize> {
        if self.given.is_empty() {
            return Vec::new();
        }
        let name = fold(name);
        let cuts = || name.match_indices(['/', '#']).map(|(at, _)| at);
        let runs = cuts()
            .map(|at| at + 1)
            .chain([0])
            .flat_map(|start| cuts().chain([name.len()]).filter(move |end| *end > start).map(move |end| start..end));
        runs.flat_map(|run| self.matching(&name[run])).collect()
    }

    pub fn matching_dataset(&self, dataset: &Dataset) -> Vec<usize> {
        if self.given.is_empty() {
            return Vec::new();
        }
        let [name, namespace] = [&dataset.name, &dataset.namespace].map(|text| fold(text));
        let is_path = dataset.kind == DatasetKind::File;
        let starts = name.match_indices(if is_path { '/' } else { '.' }).map(|(at, _)| at + 1).chain([0]);
        let spellings =
            starts.flat_map(|start| [name[start..].to_owned(), format!("{} ({namespace})", &name[start..])]);
        spellings.flat_map(|spelling| self.matching(&spelling)).collect()
    }

    /// A warning for each glob that is not among those that matched, since it is likely to be mistyped.
    pub fn idle(&self, matched: impl Iterator<Item = usize>, noun: &str) -> Vec<String> {
        let matched: HashSet<_> = matched.collect();
        let idle = self.given.iter().enumerate().filter(|(position, _)| !matched.contains(position));
        idle.map(|(_, glob)| format!("In {}, \"{glob}\" matches no {noun}.", self.setting)).collect()
    }

    fn matching(&self, text: &str) -> Vec<usize> {
        let wild = self.set.matches(text).into_iter().map(|glob| self.owners[glob]);
        wild.chain(self.plain.get(text).into_iter().flatten().copied()).collect()
    }
}

/// Paths are typed with either slash and in any case.
fn fold(text: &str) -> String {
    text.replace('\\', "/").to_lowercase()
}
