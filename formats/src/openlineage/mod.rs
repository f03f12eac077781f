//! OpenLineage events, read into flows and written from them.
//!
//! An event becomes a [`Report`], and those of one run merge in any order. `current` chooses the reports that tell a
//! job's lineage, and `lower` gives that its steps.

mod current;
mod event;
pub mod export;
mod facets;
mod file;
mod lower;
mod name;
pub mod posted;
mod published;
mod report;
mod run;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use braid_schema::{Diagnostic, SourceFile, TableDefinition};
pub use current::{MAX_CANDIDATES, Standing, deciding};
pub use event::Malformed;
pub(crate) use file::holds_events;
pub use name::Name;
pub use published::project;
pub use report::{Report, Subject};
pub use run::{Run, RunDataset, RunState};

use self::current::current;
use self::file::Events;
use self::published::Published;
use crate::{Estate, Imported};

/// A flow for each job. Of a project's files that tell of one job, the first holds its flow and reads the others.
pub(crate) fn import(file: &SourceFile, estate: &dyn Estate) -> Result<Imported, Diagnostic> {
    let Events { subjects, diagnostics } = file::read(&file.text)?;
    let mut imported = Imported { flows: Vec::new(), diagnostics };
    let published = Published { estate, path: &file.path };
    let mut others = BTreeMap::new();
    for (subject, mut reports) in subjects {
        let paths = published.files_of(&subject);
        if let Some(first) = paths.first().filter(|first| **first < file.path) {
            let message = format!("the events of {} are read with those in {first}", subject.name());
            imported.diagnostics.push(Diagnostic::note("READ_TOGETHER", message));
            continue;
        }
        for path in paths.into_iter().filter(|path| *path != file.path) {
            let events = others.entry(path).or_insert_with_key(|path| file::read(&estate.source(path)?.text).ok());
            reports.extend(events.as_mut().and_then(|events| events.subjects.remove(&subject)).into_iter().flatten());
        }
        if let Some(report) = current(reports) {
            imported.flows.extend(lower::flow(&report, &published)?);
        }
    }
    Ok(imported)
}

pub(crate) fn definitions(file: &SourceFile) -> Vec<TableDefinition> {
    let subjects = file::read(&file.text).map(|events| events.subjects).unwrap_or_default();
    subjects.into_values().filter_map(current).flat_map(|report| published::marks(&report)).collect()
}

/// The runs that event files tell of the job whose flow is named with this part, the latest first.
pub fn runs_in<'a>(texts: impl IntoIterator<Item = &'a str>, part: &str) -> Vec<Run> {
    let reports = subjects(texts).filter(|(subject, _)| subject.part() == part).flat_map(|(_, reports)| reports);
    let mut runs: Vec<_> = Report::merged(reports).iter().filter_map(Run::of).collect();
    runs.sort_by(|a, b| b.place.cmp(&a.place));
    runs
}

/// The runs of all jobs in event files, each with the part that names its job's flow, and its job.
pub fn all_runs<'a>(texts: impl IntoIterator<Item = &'a str>) -> Vec<(String, Name, Run)> {
    let reports = Report::merged(subjects(texts).flat_map(|(_, reports)| reports));
    reports.iter().filter_map(|it| Some((it.subject.part(), it.subject.name().clone(), Run::of(it)?))).collect()
}

fn subjects<'a>(texts: impl IntoIterator<Item = &'a str>) -> impl Iterator<Item = (Subject, Vec<Report>)> {
    texts.into_iter().filter_map(|text| file::read(text).ok()).flat_map(|events| events.subjects)
}
