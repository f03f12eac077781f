//! The findings of the report, for a repository or for files that are stored nowhere.
//!
//! Either becomes a `Subject`, to which the report's `settings` are applied. So both give the same findings.

mod loose;
mod settings;
mod subject;
mod unread;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use braid_analysis::findings::{Budget, File, FileStatus};
use braid_formats::connections;
use braid_schema::SourceFile;
use braid_store::{Digest, Revision, Source};
pub(crate) use loose::{LooseFile, read_loose};
use rayon::prelude::*;
pub(crate) use settings::ReportSettings;
pub(crate) use subject::{Mapping, Prepared, Report};
use subject::{Named, Subject, is_trigger};
use tokio::sync::Mutex;

use super::{FileReport, Service, compute};
use crate::error::{Code, Result};

/// How many files are held at once while their connections are read.
const BATCH: usize = 256;

type Declared = Arc<[(String, bool)]>;

#[derive(Default)]
pub(super) struct Cache {
    /// Held while findings are worked out, so that those who ask at once share the work.
    kept: Mutex<Kept>,
    unread: unread::Memory,
}

#[derive(Default)]
struct Kept {
    /// The revision, and how often the unread files had changed.
    state: (Revision, u64),
    /// Without and with `thorough`.
    reports: [Option<Arc<Report>>; 2],
    /// By the text of their file.
    connections: HashMap<Digest, Declared>,
}

impl Cache {
    pub async fn forget(&self) {
        *self.kept.lock().await = Kept::default();
    }
}

impl Service {
    /// With the revision that they are of. `thorough` lifts the report's own budgets.
    pub async fn findings(&self, thorough: bool) -> Result<(Revision, Arc<Report>)> {
        let mut kept = self.findings.kept.lock().await;
        let (changes, unread) = self.unread_files().await?;
        if let Some(report) =
            kept.reports[usize::from(thorough)].as_ref().filter(|_| kept.state == (self.revision(), changes))
        {
            return Ok((kept.state.0, report.clone()));
        }
        let (revision, settings, mut subject, sources) = self.subject()?;
        kept.connections = self.connections(&sources, &kept.connections).await?;
        for (file, source) in subject.files.iter_mut().zip(&sources) {
            file.connections = kept.connections.get(&source.text).cloned().unwrap_or_default();
        }
        subject.add_unread(BTreeMap::clone(&unread));
        let finding = compute(move |cancel| {
            let report = subject.prepare(&settings)?.assess(budget(thorough), cancel);
            let report = (!cancel.is_cancelled()).then(|| Arc::new(report));
            report.ok_or_else(|| Code::Unavailable.because("the search for findings was cancelled"))
        });
        let report = finding.await??;
        if std::mem::replace(&mut kept.state, (revision, changes)) != (revision, changes) {
            kept.reports = Default::default();
        }
        Ok((revision, kept.reports[usize::from(thorough)].insert(report).clone()))
    }

    /// The stored estate at one revision, with the source of each file.
    fn subject(&self) -> Result<(Revision, ReportSettings, Subject, Vec<Source>)> {
        let catalog = self.catalog();
        let flows = catalog.flows.values().map(|flow| Named {
            name: flow.name.clone(),
            path: flow.path.clone(),
            format: flow.source.format,
            model: flow.model.clone(),
            is_trigger: is_trigger(&flow.diagnostics),
            is_tagged_test: flow.tags.iter().any(|tag| tag.eq_ignore_ascii_case("test")),
        });
        let files = catalog.files.values().map(|file| {
            let FileReport { flows, diagnostics, .. } = FileReport::of(file, catalog.flows_of(&file.path));
            let (status, connections) = (FileStatus::of(&diagnostics), Declared::default());
            File { path: file.path.clone(), status, is_test: false, flows: flows.len(), diagnostics, connections }
        });
        let subject = Subject {
            flows: flows.collect(),
            files: files.collect(),
            identity: catalog.identity.clone(),
            run_time: catalog.run_time(),
        };
        let settings = catalog.setting(ReportSettings::KEY)?.unwrap_or_default();
        Ok((catalog.revision(), settings, subject, catalog.files.values().map(|file| file.source).collect()))
    }

    /// What these sources declare. Only those that are not known yet are read.
    async fn connections(
        &self,
        sources: &[Source],
        known: &HashMap<Digest, Declared>,
    ) -> Result<HashMap<Digest, Declared>> {
        let declaring = sources.iter().filter(|source| connections::are_declared_in(source.format));
        let (old, new): (Vec<&Source>, Vec<_>) = declaring.partition(|source| known.contains_key(&source.text));
        let mut found: HashMap<_, _> = old.iter().map(|source| (source.text, known[&source.text].clone())).collect();
        for batch in new.chunks(BATCH) {
            let mut files = Vec::new();
            for &&Source { text, format, dialect } in batch {
                files.push((
                    text,
                    SourceFile { path: String::new(), format, dialect, text: self.store.text(text).await? },
                ));
            }
            let read = |(digest, file): &(Digest, SourceFile)| (*digest, Declared::from(connections::declared(file)));
            found.extend(compute(move |_| files.par_iter().map(read).collect::<Vec<_>>()).await?);
        }
        Ok(found)
    }
}

pub(crate) fn budget(thorough: bool) -> Budget {
    if thorough { Budget::THOROUGH } else { Budget::USUAL }
}
