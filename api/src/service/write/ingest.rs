//! Imports files, and reports on each.

use std::collections::HashSet;
use std::sync::Arc;

use braid_formats::Unreadable;
use braid_schema::{Diagnostic, Severity};
use braid_store::{Revision, StoredFile, StoredFlow};

use super::Plan;
use super::overlay::source_of;
use crate::error::{Code, Result};
use crate::service::catalog::named_after;
use crate::service::upload::{Recognized, Upload, recognize};
use crate::service::{Service, compute};

pub(crate) struct FileReport {
    pub path: String,
    pub status: ImportStatus,
    pub flows: Vec<Arc<StoredFlow>>,
    /// The file's own and those of its flows.
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ImportStatus {
    Complete,
    Partial,
    Unchanged,
    Skipped,
    Failed,
}

impl Service {
    /// One write for all the files. It gives the revision that holds them.
    pub async fn ingest(
        self: &Arc<Self>,
        uploads: Vec<Upload>,
        tags: Vec<String>,
    ) -> Result<(Revision, Vec<FileReport>)> {
        let files = compute(|_| recognize(uploads)).await?;
        let written = self.write(move |plan| plan.ingest(files, &tags)).await?;
        let outcome = "the files that could be read are stored, but not the list of the others, so import again";
        self.remember_unread(&written.value).await.map_err(|error| error.after(outcome))?;
        Ok((written.revision, written.value))
    }

    /// Reads a file with the estate's definitions, and stores nothing.
    pub async fn draft(self: &Arc<Self>, upload: Upload) -> Result<FileReport> {
        let file = recognize_one(upload).await?;
        let reading = self.rehearse(|plan| {
            plan.is_draft = true;
            plan.ingest_one(file)
        });
        let mut report = reading.await?;
        if report.status == ImportStatus::Unchanged {
            report.status = understood(&report.diagnostics);
        }
        Ok(report)
    }
}

pub(super) async fn recognize_one(upload: Upload) -> Result<Recognized> {
    let files = <[_; 1]>::try_from(compute(|_| recognize(vec![upload])).await?);
    let [file] = files.map_err(|_| Code::InvalidInput.because("give one file here, not an archive of several"))?;
    Ok(file)
}

impl Plan<'_> {
    pub(super) fn ingest_one(&mut self, file: Recognized) -> Result<FileReport> {
        Ok(self.ingest(vec![file], &[])?.remove(0))
    }

    pub(super) fn ingest(&mut self, files: Vec<Recognized>, tags: &[String]) -> Result<Vec<FileReport>> {
        let (mut changed, mut outcomes, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
        for Recognized { path, file } in files {
            let in_use = if self.is_draft { None } else { self.in_use(&path)? };
            let outcome = file.and_then(|file| {
                if !seen.insert(path.clone()) {
                    let message = "an earlier file of this request has the same path";
                    return Err(Unreadable::Failed(Diagnostic::error("DUPLICATE_PATH", message)));
                }
                let stored = self.catalog.files.get(path.as_str());
                let unchanged = stored.is_some_and(|it| it.source == source_of(&file) && it.removed_flows.is_empty())
                    && !self.catalog.has_more_room(&path);
                if let Some(why) = in_use.filter(|_| !unchanged) {
                    return Err(Unreadable::Failed(Diagnostic::error("SUBFLOW_IN_USE", why)));
                }
                changed.extend((!unchanged).then_some(file));
                Ok(unchanged)
            });
            outcomes.push((path, outcome));
        }
        let mut failures = self.change_files(changed, &[])?;
        let reports = outcomes.into_iter().map(|(path, outcome)| {
            match outcome.and_then(|it| failures.remove(path.as_str()).map(Unreadable::Failed).map_or(Ok(it), Err)) {
                Ok(unchanged) => self.report(&path, unchanged, tags),
                Err(Unreadable::Skipped(why)) => Ok(self.unread(path, ImportStatus::Skipped, why)),
                Err(Unreadable::Failed(why)) => Ok(self.unread(path, ImportStatus::Failed, why)),
            }
        });
        reports.collect()
    }

    fn report(&mut self, path: &str, unchanged: bool, tags: &[String]) -> Result<FileReport> {
        let names: Vec<_> = self.flows_of(path).iter().map(|flow| flow.name.clone()).collect();
        let flows = names.iter().map(|name| self.tag(name, tags, &[])).collect::<Result<_>>()?;
        let planned = self.write.files.get(path).and_then(Option::as_ref);
        let mut report = FileReport::of(planned.unwrap_or_else(|| &self.catalog.files[path]), flows);
        if unchanged {
            report.status = ImportStatus::Unchanged;
        }
        Ok(report)
    }

    fn unread(&self, path: String, status: ImportStatus, why: Diagnostic) -> FileReport {
        let stands = !self.is_draft && why.code != "DUPLICATE_PATH" && self.catalog.files.contains_key(path.as_str());
        let kept = stands.then(|| Diagnostic::note("KEPT", "what was stored for this path stays as it was"));
        FileReport { path, status, flows: Vec::new(), diagnostics: [why].into_iter().chain(kept).collect() }
    }

    /// The flows that a file will hold, in its order.
    fn flows_of(&self, path: &str) -> Vec<Arc<StoredFlow>> {
        let planned = named_after(&self.write.flows, path).flatten();
        let mut flows = self.catalog.flows_of(path);
        flows.retain(|flow| !self.write.flows.contains_key(&flow.name));
        flows.extend(planned.filter(|flow| *flow.path == *path).cloned());
        flows.sort_by_key(|flow| flow.position);
        flows
    }
}

impl FileReport {
    pub(in crate::service) fn of(file: &StoredFile, flows: Vec<Arc<StoredFlow>>) -> Self {
        let diagnostics = file.diagnostics.iter().chain(flows.iter().flat_map(|flow| &flow.diagnostics));
        let mut diagnostics: Vec<_> = diagnostics.cloned().collect();
        diagnostics.sort_by_key(|diagnostic| diagnostic.line);
        Self { path: file.path.to_string(), status: understood(&diagnostics), flows, diagnostics }
    }
}

fn understood(diagnostics: &[Diagnostic]) -> ImportStatus {
    let whole = diagnostics.iter().all(|diagnostic| diagnostic.severity == Severity::Note);
    if whole { ImportStatus::Complete } else { ImportStatus::Partial }
}
