//! What event files tell one another. Each fact is a mark: a definition under a name that no table has.

use std::collections::BTreeSet;

use braid_schema::{Column, TableDefinition};

use super::facets::{self, Schema, Symlinks};
use super::report::Facets;
use super::{Name, Report, Subject, posted};
use crate::estate::precedence;
use crate::{Estate, table_key};

/// The file tells of this job or dataset.
const EVENTS: &str = "events";
/// This job runs the one in the mark.
const CHILD: &str = "child";
/// This is another name of the dataset in the mark.
const SYMLINK: &str = "symlink";
/// The columns that a dataset event gives.
const DECLARED: &str = "declared columns";
/// The columns that a job gives its output.
const WRITTEN: &str = "written columns";

/// The most symlinks that are followed from one name.
const MAX_HOPS: usize = 8;

pub(super) fn marks(report: &Report) -> Vec<TableDefinition> {
    let (subject, own) = (&report.subject, report.subject.name());
    let spelled = |name: &Name| vec![name.namespace.clone(), name.name.clone()];
    let mut marks = vec![mark(EVENTS, &subject.part(), Vec::new())];
    let parent = report.facets.get::<Name>(facets::PARENT_JOB).filter(|parent| parent != own);
    marks.extend(parent.map(|parent| mark(CHILD, &parent.label(), spelled(own))));
    let declared = matches!(subject, Subject::Dataset(_)).then_some((own, &report.facets));
    for (name, facets) in report.datasets().chain(declared) {
        marks.extend(symlinks(facets).filter(|it| it != name).map(|it| mark(SYMLINK, &it.label(), spelled(name))));
    }
    let written = report.outputs.iter().map(|(name, output)| (WRITTEN, (name, &output.facets)));
    for (kind, (name, facets)) in written.chain(declared.map(|it| (DECLARED, it))) {
        marks.extend(columns(facets).map(|columns| mark(kind, &name.label(), columns)));
    }
    marks
}

pub(super) fn symlinks(facets: &Facets) -> impl Iterator<Item = Name> + use<> {
    facets.get::<Symlinks>(facets::SYMLINKS).and_then(|it| it.identifiers).into_iter().flatten()
}

pub(super) fn columns(facets: &Facets) -> Option<Vec<String>> {
    facets.get(facets::SCHEMA).map(Schema::columns).filter(|columns| !columns.is_empty())
}

/// The marks of the estate, as seen from one file.
pub(super) struct Published<'a> {
    pub estate: &'a dyn Estate,
    pub path: &'a str,
}

impl Published<'_> {
    /// The project's files that tell of a job or dataset, in the order of their paths.
    pub fn files_of(&self, subject: &Subject) -> Vec<String> {
        let paths = self.find(EVENTS, &subject.part()).map(|(path, _)| path);
        paths.filter(|path| project(path) == project(self.path)).collect()
    }

    /// The project's jobs that this one runs.
    pub fn children(&self, job: &Name) -> BTreeSet<Name> {
        let marks = self.find(CHILD, &job.label()).filter(|(path, _)| project(path) == project(self.path));
        marks.filter_map(|(_, words)| name(words)).collect()
    }

    pub fn flow_name(&self, job: &Name) -> Option<String> {
        let subject = Subject::Job(job.clone());
        let path = self.files_of(&subject).into_iter().next()?;
        Some(if path == posted::path(&subject) { path } else { format!("{path}#{}", subject.part()) })
    }

    /// The dataset of which this name is a symlink, if just one claims it. Of names that link to one another, the least.
    pub fn primary(&self, given: &Name) -> Name {
        let mut chain = vec![given.clone()];
        for hop in 0..MAX_HOPS {
            let marks = self.find(SYMLINK, &chain[hop].label());
            let mut claimants: BTreeSet<_> = marks.filter_map(|(_, words)| name(words)).collect();
            let Some(next) = claimants.pop_first().filter(|_| claimants.is_empty()) else { break };
            if let Some(start) = chain.iter().position(|seen| *seen == next) {
                return chain.drain(start..).fold(next, Ord::min);
            }
            chain.push(next);
        }
        chain.swap_remove(chain.len() - 1)
    }

    /// A dataset event counts before a job that writes it.
    pub fn columns(&self, dataset: &Name) -> Option<Vec<String>> {
        [DECLARED, WRITTEN].into_iter().find_map(|kind| {
            let rivals = self.find(kind, &dataset.label());
            rivals.min_by(|(a, _), (b, _)| precedence(self.path, a).cmp(&precedence(self.path, b))).map(|(_, it)| it)
        })
    }

    fn find(&self, kind: &str, about: &str) -> impl Iterator<Item = (String, Vec<String>)> + use<> {
        let wanted = mark(kind, about, Vec::new()).name;
        let marks = self.estate.tables(&table_key(&wanted)).into_iter().filter(move |(_, mark)| mark.name == wanted);
        marks.map(|(path, mark)| (path, mark.columns.iter().map(|word| word.name.clone()).collect()))
    }
}

/// Its name has no dot, so that all of it is its key.
fn mark(kind: &str, about: &str, words: Vec<String>) -> TableDefinition {
    let name = format!("{} (OpenLineage {kind})", about.replace('.', "%2E"));
    TableDefinition { name, columns: words.into_iter().map(Column::named).collect() }
}

fn name(words: Vec<String>) -> Option<Name> {
    let [namespace, name] = words.try_into().ok()?;
    Some(Name { namespace, name })
}

/// The outermost folder.
pub fn project(path: &str) -> &str {
    path.split_once('/').map_or("", |(folder, _)| folder)
}
