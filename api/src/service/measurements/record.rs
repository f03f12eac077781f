//! Takes in a request's entries: all of them in one transaction, or none.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use braid_analysis::statistics::StepReport;
use braid_store::{Forecast, Topic};

use super::fold::Folded;
use super::merge::{Delivery, Figures};
use super::subject::{Subject, Version};
use super::{Entry, Named, Receipt, Recorded, Remark};
use crate::error::{Code, Error, Result};
use crate::service::json::to_json;
use crate::service::work::detach;
use crate::service::{Service, count};

pub(super) const MAX_ENTRIES: usize = 1_000_000;
const MAX_RUN_CHARS: usize = 256;
/// About thirty years.
const MAX_SECONDS: f64 = 1e9;
/// How many problems a refusal names.
const NAMED: usize = 20;

impl Service {
    /// `receipt` holds what reading the entries has already found. Unless `skip_invalid`, one problem refuses all.
    pub async fn record_statistics(
        self: &Arc<Self>,
        entries: Vec<Entry>,
        mut receipt: Receipt,
        skip_invalid: bool,
    ) -> Result<Receipt> {
        if entries.len() > MAX_ENTRIES {
            return Err(too_many());
        }
        let (subjects, mut unused) = self.subjects(entries.iter().map(|it| it.subject.clone()).collect()).await?;
        let mut deliveries = BTreeMap::<_, Vec<_>>::new();
        for entry in entries {
            let place = entry.place.clone();
            if let Some(Named::Dataset { name, .. }) = unused.take(&entry.subject) {
                let message = format!("no flow reads or writes \"{name}\", so its name may be misspelled");
                receipt.warnings.push(Remark { place: place.clone(), message });
            }
            match subjects[&entry.subject].clone().and_then(|subject| Ok((subject, delivery(entry)?))) {
                Ok((subject, delivery)) => deliveries.entry(subject).or_default().push(delivery),
                Err(message) => receipt.problems.push(Remark { place, message }),
            }
        }
        self.deliver(deliveries, receipt, skip_invalid).await
    }

    /// Once begun it runs to its end even if its client goes, so that the forecasts never fall behind the log.
    pub(super) async fn deliver(
        self: &Arc<Self>,
        deliveries: BTreeMap<Subject, Vec<Delivery>>,
        receipt: Receipt,
        skip_invalid: bool,
    ) -> Result<Receipt> {
        let (turn, service) = (self.lease(Topic::Measurements).await?, self.clone());
        let recording = async move {
            let _turn = turn;
            service.record_runs(deliveries, receipt, skip_invalid).await
        };
        detach(recording).await?
    }

    async fn record_runs(
        self: &Arc<Self>,
        deliveries: BTreeMap<Subject, Vec<Delivery>>,
        mut receipt: Receipt,
        skip_invalid: bool,
    ) -> Result<Receipt> {
        let (settings, mut batches) = (self.statistics_settings()?, Vec::new());
        for (subject, deliveries) in deliveries {
            batches.extend(self.merge_runs(&subject, deliveries, &mut receipt).await?);
        }
        // By length first, so that line 9 comes before line 10.
        for remarks in [&mut receipt.problems, &mut receipt.warnings] {
            remarks.sort_by(|a, b| (a.place.len(), &a.place).cmp(&(b.place.len(), &b.place)));
        }
        if !skip_invalid && !receipt.problems.is_empty() {
            return Err(refusal(&receipt.problems));
        }
        let (mut runs, mut folded) = (Vec::new(), Vec::<Folded>::new());
        for batch in batches {
            runs.extend(batch.runs.iter().map(|run| run.stored(&batch.version)));
            let earlier = folded.last().filter(|earlier| earlier.version.subject == batch.version.subject);
            let next = self.fold(batch, earlier, settings).await?;
            folded.push(next);
        }
        if folded.is_empty() {
            return Ok(receipt);
        }
        let forecasts = folded.iter().map(|it| forecast(&it.version, to_json(&it.kept))).collect::<Vec<_>>();
        let states: Vec<_> = forecasts.iter().map(|forecast| forecast.state.clone()).collect();
        self.store.put_measurements(runs, forecasts).await?;
        let mut recorded = Vec::new();
        for (folded, state) in folded.into_iter().zip(states) {
            let current = self.current_flow(&folded.version.subject).filter(|it| it.version == folded.version.number);
            self.learn(folded.version, &state)?;
            recorded.extend(current.map(|flow| Recorded { flow, settings, before: folded.before, runs: folded.runs }));
        }
        for recorded in recorded {
            // The runs are stored by now, so the request has not failed.
            let place = recorded.flow.name.to_string();
            if let Err(error) = self.after_runs(recorded).await {
                let message = format!("its conditions could not be tested: {}", error.message);
                receipt.warnings.push(Remark { place, message });
            }
        }
        Ok(receipt)
    }
}

pub(super) fn forecast(version: &Version, state: String) -> Forecast {
    Forecast { subject: version.subject.key(), version: version.number, state }
}

pub(super) fn too_many() -> Error {
    Code::LimitExceeded.because(format!("give at most {MAX_ENTRIES} rows of statistics at once"))
}

fn refusal(problems: &[Remark]) -> Error {
    let lines: String = problems.iter().take(NAMED).map(|it| format!("\n  {}: {}", it.place, it.message)).collect();
    let more = if problems.len() > NAMED { format!("\n  and {} more", problems.len() - NAMED) } else { String::new() };
    Code::InvalidInput
        .because(format!("nothing was recorded, because of {}:{lines}{more}", count(problems.len(), "problem")))
}

/// Checks all that needs no flow.
fn delivery(Entry { place, subject, run, at, mut report, blocked }: Entry) -> Result<Delivery, String> {
    let of_paths = report.paths.iter().map(|(_, path)| ("a path's time", path.seconds));
    let times = [("the time", report.seconds), ("the wait", report.wait), ("the blocked time", blocked)];
    for (name, seconds) in times.into_iter().chain(of_paths) {
        if let Some(seconds) = seconds.filter(|seconds| !(0.0..=MAX_SECONDS).contains(seconds)) {
            return Err(format!("{name} is {seconds} seconds, and must be 0 to {MAX_SECONDS}"));
        }
    }
    if let Some(idle) = report.wait.into_iter().chain(blocked).reduce(|wait, blocked| wait + blocked) {
        let all = report.seconds.ok_or("waiting and blocked time are parts of the step's time, which is not given")?;
        if idle > all * (1.0 + 1e-9) {
            return Err(format!("the step waited or was blocked for {idle} seconds of only {all}"));
        }
        report.seconds = Some((all - blocked.unwrap_or(0.0)).max(0.0));
    }
    if BTreeSet::from_iter(report.paths.iter().map(|(port, _)| port)).len() < report.paths.len() {
        return Err("a path is given twice".to_owned());
    }
    let run = run.map(|run| run.trim().to_owned()).filter(|run| !run.is_empty());
    let instant = at.and_then(chrono::DateTime::from_timestamp_micros).map(|at| at.to_rfc3339());
    let run = run.or(instant).ok_or("give the run's id or its time, so that a repetition can be told")?;
    if run.chars().count() > MAX_RUN_CHARS {
        return Err(format!("a run's id holds at most {MAX_RUN_CHARS} characters"));
    }
    let rows_in = report.rows_in.iter().flatten().next().copied();
    let has_more = report.wait.is_some() || report.rounds.is_some() || !report.paths.is_empty();
    let has_counts = rows_in.is_some() || report.rows_out.is_some();
    if !has_counts && !has_more && report.seconds.is_none() {
        return Err("it gives no rows, time or path".to_owned());
    }
    let (version, figures) = match subject {
        Named::Dataset { .. } if has_more => return Err("a dataset has only rows and seconds".to_owned()),
        Named::Dataset { .. } => {
            let (step, rows_out) = (Version::DATASET_STEP.to_owned(), report.rows_out.or(rows_in));
            (None, Figures::Step(StepReport { step, rows_out, seconds: report.seconds, ..StepReport::default() }))
        }
        Named::Flow { version, .. } if !report.step.trim().is_empty() => (version, Figures::Step(report)),
        Named::Flow { .. } if has_counts || has_more => {
            return Err("it names no step, and a whole run has only seconds".to_owned());
        }
        Named::Flow { version, .. } => (version, Figures::Duration(report.seconds)),
    };
    Ok(Delivery { place, run, at, version, figures })
}
