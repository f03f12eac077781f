//! Takes the durations and row counts of completed OpenLineage runs into the statistics.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use braid_formats::openlineage::{self, Name, Report, Run, RunDataset, RunState, posted, project};
use braid_schema::Format;
use braid_store::{StoredFile, StoredFlow};

use super::Receipt;
use super::merge::{Delivery, Figures};
use super::subject::Subject;
use crate::error::Result;
use crate::service::catalog::with_prefix;
use crate::service::openlineage::parse;
use crate::service::{Service, compute};

/// The flow that stands for a job, the job's name, and one of its runs.
type JobRun = (Arc<StoredFlow>, Name, Run);

impl Service {
    /// `reports` hold all that is known of their runs, whose jobs' flows are up to date.
    pub(in crate::service) async fn learn_from_reports(self: &Arc<Self>, reports: &[Report]) -> Result<()> {
        let of_job = |report: &Report| {
            let flow = self.catalog().flows.get(posted::path(&report.subject).as_str())?.clone();
            Some((flow, report.subject.name().clone(), Run::of(report)?))
        };
        self.learn_from(reports.iter().filter_map(of_job).collect()).await
    }

    /// Follows an import of the files at these paths.
    pub async fn learn_from_files(self: &Arc<Self>, paths: Vec<String>) -> Result<()> {
        let outcome = "the files are stored, but not the statistics of their runs, so import again";
        self.learn_from_event_files(paths).await.map_err(|error| error.after(outcome))
    }

    /// Reads the runs in those of these files that hold events, and in the files that are read together with them.
    async fn learn_from_event_files(self: &Arc<Self>, paths: Vec<String>) -> Result<()> {
        let mut folders = BTreeSet::new();
        for path in paths {
            let holds_events = |it: &Arc<StoredFile>| it.source.format == Format::Openlineage;
            if self.catalog().files.get(path.as_str()).is_some_and(holds_events) {
                folders.insert(project(&path).to_owned());
            }
        }
        for folder in folders {
            let (mut digests, mut flows) = (Vec::new(), BTreeMap::new());
            {
                let catalog = self.catalog();
                let files = with_prefix(&catalog.files, &folder);
                for file in files.filter(|it| it.source.format == Format::Openlineage && project(&it.path) == folder) {
                    digests.push(file.source.text);
                    let part = |flow: Arc<StoredFlow>| Some((flow.name.get(flow.path.len() + 1..)?.to_owned(), flow));
                    flows.extend(catalog.flows_of(&file.path).into_iter().filter_map(part));
                }
            }
            if flows.is_empty() {
                continue;
            }
            let mut texts = Vec::new();
            for digest in digests {
                texts.push(self.store.text(digest).await?);
            }
            let runs = compute(move |_| openlineage::all_runs(texts.iter().map(String::as_str))).await?;
            let of_job = |(part, job, run): (String, Name, Run)| Some((flows.get(&part)?.clone(), job, run));
            self.learn_from(runs.into_iter().filter_map(of_job).collect()).await?;
        }
        Ok(())
    }

    /// Reads all stored events, such as those that a release without statistics took in.
    pub(in crate::service) async fn learn_from_all_events(self: &Arc<Self>) -> Result<()> {
        let files = self.catalog().files.values().cloned().collect::<Vec<_>>();
        let paths: Vec<_> =
            files.iter().filter(|it| it.source.format == Format::Openlineage).map(|it| it.path.to_string()).collect();
        let horizon = self.statistics_settings()?.horizon();
        for path in &paths {
            let (reports, _) = self.store.runs(path, None, horizon).await?;
            self.learn_from_reports(&parse(&reports)?).await?;
        }
        self.learn_from_event_files(paths).await
    }

    async fn learn_from(self: &Arc<Self>, runs: Vec<JobRun>) -> Result<()> {
        let identity = self.identity(None).await?;
        let mut deliveries = BTreeMap::<Subject, Vec<Delivery>>::new();
        for (flow, job, run) in runs {
            let Some(ended) = run.ended.filter(|_| run.state == RunState::Completed) else { continue };
            let counts = |datasets: &[RunDataset]| -> BTreeMap<_, _> {
                let count = |it: &RunDataset| Some((identity.resolve(&it.name.dataset(), &flow.path).key(), it.rows?));
                datasets.iter().filter_map(count).collect()
            };
            let (read, written) = (counts(&run.inputs), counts(&run.outputs));
            let seconds = run.started.map(|started| (ended - started).as_seconds_f64()).filter(|it| *it >= 0.0);
            let mut deliver = |subject: Subject, seconds, read, written| {
                let (at, figures) = (Some(ended.timestamp_micros()), Figures::Events { seconds, read, written });
                let delivery = Delivery { place: String::new(), run: run.id.clone(), at, version: None, figures };
                deliveries.entry(subject).or_default().push(delivery);
            };
            // A job that is named like a flow is that flow, as in Braid's own export.
            let namesake = self.catalog().flows.get(job.name.as_str()).map(|flow| flow.name.clone());
            for name in namesake.into_iter().chain([flow.name.clone()]) {
                deliver(Subject::Flow(name), seconds, read.clone(), written.clone());
            }
            for (dataset, rows) in written.into_iter().chain(read).collect::<BTreeMap<_, _>>() {
                deliver(dataset.clone().into(), None, [(dataset, rows)].into(), BTreeMap::new());
            }
        }
        if !deliveries.is_empty() {
            self.deliver(deliveries, Receipt::default(), true).await?;
        }
        Ok(())
    }
}
