//! Posted OpenLineage events. They go into the log of runs, and a job's file follows when its lineage changes.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use braid_formats::openlineage::{self, MAX_CANDIDATES, Report, Run, Standing, posted};
use braid_schema::{Format, SourceFile};
use braid_store::{Dependency, Digest, RunEntry, RunPlace, StoredFlow, Topic};
use tokio::runtime::Handle;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, timeout_at};

use super::json::{from_json, to_json};
use super::work::detach;
use super::{Page, Service, compute};
use crate::error::{Code, Error, Result};

/// The most requests with events that are in progress.
const MAX_IN_PROGRESS: usize = 64;
/// How long a request waits for others. Clients give up after five seconds.
const PATIENCE: Duration = Duration::from_secs(3);

pub(super) struct Recorder {
    admission: Arc<Semaphore>,
}

/// A place among the requests in progress.
pub(crate) type Admission = OwnedSemaphorePermit;

impl Default for Recorder {
    fn default() -> Self {
        Self { admission: Arc::new(Semaphore::new(MAX_IN_PROGRESS)) }
    }
}

impl Service {
    pub fn admit_events(&self) -> Result<Admission> {
        self.recorder.admission.clone().try_acquire_owned().map_err(|_| busy())
    }

    /// Recording the same again changes nothing, so after `Unavailable` the caller just tries again.
    pub async fn record(self: &Arc<Self>, admission: Admission, reports: Vec<Report>) -> Result<()> {
        let (service, deadline) = (self.clone(), Instant::now() + PATIENCE);
        // What is logged reaches its flows even if the client goes.
        let logging = detach(async move {
            let (paths, runs) = service.log(reports, deadline).await?;
            let stale = service.stale(paths).await?;
            let publishing = async move {
                let _admission = admission;
                service.publish(stale).await?;
                service.learn_from_reports(&runs).await
            };
            Ok::<_, Error>(detach(publishing))
        });
        let publishing = logging.await??;
        timeout_at(deadline.max(Instant::now() + PATIENCE / 3), publishing).await.map_err(|_| busy())??
    }

    /// The latest first, after a run's place. Those of event files are read from the files as they are now.
    pub async fn runs(&self, flow: &StoredFlow, after: Option<(i64, String)>, first: usize) -> Result<Page<Run>> {
        let Some(part) = flow.name.strip_prefix(&format!("{}#", flow.path)).map(str::to_owned) else {
            let (reports, total) = self.store.runs(&flow.path, after, first + 1).await?;
            let has_next = reports.len() > first;
            let reports = compute(move |_| parse(&reports)).await??;
            return Ok(Page { items: reports.iter().take(first).filter_map(Run::of).collect(), total, has_next });
        };
        let mut texts = Vec::new();
        for digest in self.event_files(&flow.path) {
            texts.push(self.store.text(digest).await?);
        }
        let runs = compute(move |_| openlineage::runs_in(texts.iter().map(String::as_str), &part)).await?;
        Ok(Page::of(runs, |run| after.as_ref().is_none_or(|after| run.place < *after), first))
    }

    /// The texts of an event file and of those that are read together with it.
    fn event_files(&self, path: &str) -> Vec<Digest> {
        let catalog = self.catalog();
        let Some(file) = catalog.files.get(path) else { return Vec::new() };
        let others = file.dependencies.iter().filter_map(|dependency| match dependency {
            Dependency::Source(other) => catalog.files.get(other.as_str()),
            _ => None,
        });
        others.chain([file]).filter(|it| it.source.format == Format::Openlineage).map(|it| it.source.text).collect()
    }

    /// Merges reports into the log, in one transaction. Gives the paths of their subjects, and all that is now known of
    /// their runs.
    async fn log(&self, reports: Vec<Report>, deadline: Instant) -> Result<(Vec<String>, Vec<Report>)> {
        let mut keys = BTreeMap::<_, Vec<_>>::new();
        reports.iter().for_each(|report| keys.entry(posted::path(&report.subject)).or_default().push(report.key()));
        let paths = keys.keys().cloned().collect();
        let _turn = timeout_at(deadline, self.lease(Topic::Runs)).await.map_err(|_| busy())??;
        let mut stored = Vec::new();
        for (path, mut keys) in keys {
            keys.sort();
            keys.dedup();
            stored.extend(self.store.run_reports(&path, keys).await?);
        }
        let merging = compute(move |_| {
            let known = parse(&stored)?;
            let stored: HashSet<_> = stored.iter().collect();
            let merged = Report::merged(known.into_iter().chain(reports));
            let entries: Vec<_> = merged.iter().map(entry).filter(|entry| !stored.contains(&entry.report)).collect();
            Ok::<_, Error>((entries, merged))
        });
        let (entries, merged) = merging.await??;
        if !entries.is_empty() {
            self.store.put_runs(entries).await?;
        }
        Ok((paths, merged))
    }

    /// Brings these files up to the log. Another request may log more during a write, and find the file current.
    async fn publish(self: &Arc<Self>, mut paths: Vec<String>) -> Result<()> {
        while !paths.is_empty() {
            let (service, runtime, wanted) = (self.clone(), Handle::current(), paths.clone());
            // The log is read in the writer's turn, so that no older state follows a newer one.
            let written = self.write(move |plan| {
                let files = wanted.iter().map(|path| file(runtime.block_on(service.deciding(path))?));
                plan.follow_events(files.filter_map(Result::transpose).collect::<Result<_>>()?)
            });
            paths = if written.await?.event.is_some() { self.stale(paths).await? } else { Vec::new() };
        }
        Ok(())
    }

    /// Those of the paths whose files are not what the log makes of them.
    async fn stale(&self, paths: Vec<String>) -> Result<Vec<String>> {
        let mut stale = Vec::new();
        for path in paths {
            let reports = self.deciding(&path).await?;
            let wanted = compute(|_| file(reports).map(|file| file.map(|file| Digest::of(&file.text)))).await??;
            if wanted != self.catalog().files.get(path.as_str()).map(|file| file.source.text) {
                stale.push(path);
            }
        }
        Ok(stale)
    }

    /// The reports that a path's file follows from.
    async fn deciding(&self, path: &str) -> Result<Vec<String>> {
        let best = self.store.best_runs(path, MAX_CANDIDATES).await?.into_iter();
        let best: Vec<_> =
            best.map(|RunPlace { rank, began, key, execution }| Standing { rank, began, key, execution }).collect();
        let keys = openlineage::deciding(&best).into_iter().flatten().map(|standing| standing.key.clone());
        Ok(self.store.run_reports(path, keys.chain([Report::FACETS_KEY.to_owned()]).collect()).await?)
    }
}

fn entry(report: &Report) -> RunEntry {
    let Standing { rank, began, key, execution } = Standing::of(report);
    RunEntry {
        path: posted::path(&report.subject),
        is_run: report.is_run(),
        place: RunPlace { rank, began, key, execution },
        report: to_json(report),
    }
}

pub(super) fn parse(reports: &[String]) -> Result<Vec<Report>> {
    reports.iter().map(|json| from_json(json)).collect()
}

fn file(reports: Vec<String>) -> Result<Option<SourceFile>> {
    Ok(posted::file(parse(&reports)?))
}

fn busy() -> Error {
    Code::Unavailable.because("the server is busy: send the same again in a moment")
}
