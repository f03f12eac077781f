//! Merges what a request says of a subject's runs with what the log holds of them. A run stays with the version, and
//! keeps the time, that it was first given.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use braid_analysis::statistics::{Observation, Run, StepNames, StepReport, never_adds_rows};
use braid_schema::{Dataset, DatasetKey, Flow, Operation, StepId};
use braid_store::Measurement;

use super::subject::{Subject, Version};
use super::{Receipt, Remark};
use crate::error::Result;
use crate::service::json::{from_json, to_json};
use crate::service::{Service, compute};

pub(super) struct Delivery {
    pub place: String,
    pub run: String,
    pub at: Option<i64>,
    pub version: Option<i32>,
    pub figures: Figures,
}

pub(super) enum Figures {
    Step(StepReport),
    /// Of the whole run.
    Duration(Option<f64>),
    /// All that a run's events have told so far, so it replaces what they told before.
    Events {
        seconds: Option<f64>,
        read: BTreeMap<DatasetKey, u64>,
        written: BTreeMap<DatasetKey, u64>,
    },
}

/// The runs of one version that a request adds or adds to, in the order of their time.
pub(super) struct Batch {
    pub version: Version,
    pub runs: Vec<Logged>,
}

#[derive(Clone)]
pub(super) struct Logged {
    pub id: String,
    pub arrival: i64,
    pub is_new: bool,
    pub run: Run,
}

impl Logged {
    pub fn of(stored: &Measurement, flow: &Flow) -> Result<Self> {
        let run = from_json::<Run<String>>(&stored.figures)?.by_index(flow);
        Ok(Self { id: stored.run.clone(), arrival: stored.arrival, is_new: false, run })
    }

    pub fn stored(&self, version: &Version) -> Measurement {
        Measurement {
            subject: version.subject.key(),
            run: self.id.clone(),
            version: version.number,
            at: self.run.at,
            arrival: self.arrival,
            figures: to_json(&self.run.clone().by_name(&version.model)),
        }
    }

    pub fn order(&self) -> (i64, i64) {
        (self.run.at, self.arrival)
    }
}

impl Service {
    /// A batch for each version that has news, the earliest first.
    pub(super) async fn merge_runs(
        &self,
        subject: &Subject,
        deliveries: Vec<Delivery>,
        receipt: &mut Receipt,
    ) -> Result<Vec<Batch>> {
        let ids = BTreeSet::from_iter(deliveries.iter().map(|it| &it.run)).into_iter().cloned().collect();
        let stored = self.store.measurements(&subject.key(), ids).await?;
        let current = self.current_flow(subject);
        let latest = current.as_ref().map_or(0, |flow| flow.version);
        let mut homes: HashMap<_, _> = stored.iter().map(|it| (it.run.clone(), it.version)).collect();
        let unplaced = deliveries.iter().find(|it| it.version.is_none() && !homes.contains_key(&it.run));
        if let Some((flow, delivery)) = current.as_ref().zip(unplaced)
            && let Some(adoption) = self.adoptions(flow).await?.first()
        {
            let message = format!(
                "runs of {} without a version count for version {latest}, which the optimizer made. \
                 While the flow still runs as its file has it, give version {} with them",
                flow.name, adoption.from
            );
            receipt.warnings.push(Remark { place: delivery.place.clone(), message });
        }
        let mut versions = BTreeMap::<i32, (Vec<_>, Vec<_>)>::new();
        for delivery in deliveries {
            let home = *homes.entry(delivery.run.clone()).or_insert(delivery.version.unwrap_or(latest));
            if delivery.version.is_some_and(|version| version != home) {
                let message = format!("the run \"{}\" is one of version {home}", delivery.run);
                receipt.problems.push(Remark { place: delivery.place, message });
            } else {
                versions.entry(home).or_default().0.push(delivery);
            }
        }
        stored.into_iter().for_each(|run| versions.entry(run.version).or_default().1.push(run));
        let mut batches = Vec::new();
        for (number, (deliveries, stored)) in versions {
            let Some(version) = Version::find(&self.store, subject, Some(number), current.clone()).await? else {
                let problem =
                    |it: Delivery| Remark { place: it.place, message: format!("there is no version {number}") };
                receipt.problems.extend(deliveries.into_iter().map(problem));
                continue;
            };
            let last = self.store.latest_measurements(&subject.key(), number, 1).await?.pop();
            let mut own = std::mem::take(receipt);
            let merging = compute(move |_| (merge(version, deliveries, &stored, last, &mut own), own));
            let batch;
            (batch, *receipt) = merging.await?;
            batches.extend(Some(batch?).filter(|batch| !batch.runs.is_empty()));
        }
        Ok(batches)
    }
}

fn merge(
    version: Version,
    deliveries: Vec<Delivery>,
    stored: &[Measurement],
    last: Option<Measurement>,
    receipt: &mut Receipt,
) -> Result<Batch> {
    let (flow, now) = (&*version.model, chrono::Utc::now().timestamp_micros());
    let names = StepNames::of(flow);
    let known = stored.iter().map(|it| Ok((it.run.clone(), (Logged::of(it, flow)?, false))));
    let mut runs: HashMap<String, (Logged, bool)> = known.collect::<Result<_>>()?;
    let mut starts = HashMap::new();
    for (run, at) in deliveries.iter().filter_map(|it| Some((&it.run, it.at?))) {
        starts.entry(run.clone()).and_modify(|start: &mut i64| *start = at.min(*start)).or_insert(at);
    }
    let mut arrival = last.map_or(now, |last| last.arrival.max(now));
    for Delivery { place, run: id, figures, .. } in deliveries {
        let mut news = Run { at: starts.get(&id).copied().unwrap_or(now), ..Run::default() };
        match &figures {
            Figures::Step(report) => match names.observations(report) {
                Ok(steps) => news.steps = steps,
                Err(misfit) => {
                    receipt.problems.push(Remark { place, message: misfit.to_string() });
                    continue;
                }
            },
            Figures::Duration(seconds) => news.seconds = *seconds,
            Figures::Events { seconds, read, written } => {
                (news.seconds, news.steps) = (*seconds, ends(flow, read, written));
            }
        }
        if news.seconds.is_none() && news.steps.is_empty() {
            let message = "none of its figures belongs to one of the step's inputs or outputs".to_owned();
            receipt.warnings.push(Remark { place, message });
            continue;
        }
        receipt.warnings.extend(gain(flow, &news).map(|message| Remark { place: place.clone(), message }));
        let (logged, is_changed) = runs.entry(id).or_insert_with_key(|id| {
            arrival += 1;
            (Logged { id: id.clone(), arrival, is_new: true, run: Run { at: news.at, ..Run::default() } }, false)
        });
        let is_news = if let Figures::Events { .. } = figures {
            overwrite(&mut logged.run, news)
        } else {
            logged.run.absorb(&news).unwrap_or_else(|conflict| {
                receipt.warnings.push(Remark { place, message: format!("{conflict}, and that stands") });
                false
            })
        };
        *is_changed |= is_news;
        *(if is_news { &mut receipt.recorded } else { &mut receipt.repeated }) += 1;
    }
    let mut runs: Vec<_> = runs.into_values().filter(|(_, is_changed)| *is_changed).map(|(run, _)| run).collect();
    runs.sort_by_key(Logged::order);
    receipt.runs += runs.iter().filter(|run| run.is_new).count();
    Ok(Batch { version, runs })
}

/// Only a warning, since some tools count a row once for each step that it is copied to.
fn gain(flow: &Flow, run: &Run) -> Option<String> {
    run.steps.iter().find_map(|(id, seen)| {
        let (step, got, given) = (flow.step(StepId(*id)), (*seen.rows_in.first()?)?, seen.rows_out?);
        (given > got && never_adds_rows(&step.operation))
            .then(|| format!("\"{}\" cannot make {given} rows of {got}: are rows in and out swapped?", step.name))
    })
}

/// Keeps what other reports have added to the run. Says whether anything changed.
fn overwrite(run: &mut Run, news: Run) -> bool {
    let mut is_changed = false;
    if let Some(seconds) = news.seconds.filter(|new| run.seconds.is_none_or(|old| (old - new).abs() > 1e-7)) {
        (run.seconds, is_changed) = (Some(seconds), true);
    }
    for (id, Observation { rows_out, .. }) in news.steps {
        is_changed |= std::mem::replace(&mut run.steps.entry(id).or_default().rows_out, rows_out) != rows_out;
    }
    is_changed
}

/// The rows of the sources and targets. A count for a dataset that several steps read or write belongs to none of them.
fn ends(
    flow: &Flow,
    read: &BTreeMap<DatasetKey, u64>,
    written: &BTreeMap<DatasetKey, u64>,
) -> BTreeMap<u32, Observation> {
    let mut users = BTreeMap::<(bool, DatasetKey), Vec<u32>>::new();
    for (step, id) in flow.steps.iter().zip(0..).filter(|(step, _)| !step.disabled) {
        let (is_read, dataset): (_, &Dataset) = match &step.operation {
            Operation::Source { dataset, .. } => (true, dataset),
            Operation::Target(target) => (false, &target.dataset),
            // A job of which only the datasets are known is one step, and its rows are those that it reads.
            Operation::Opaque(opaque) if flow.steps.len() == 1 && opaque.reads.len() == 1 => (true, &opaque.reads[0]),
            _ => continue,
        };
        users.entry((is_read, dataset.key())).or_default().push(id);
    }
    let observation = |((is_read, dataset), steps): ((bool, DatasetKey), Vec<u32>)| {
        let ([step], rows) = (<[u32; 1]>::try_from(steps).ok()?, if is_read { read } else { written }.get(&dataset)?);
        Some((step, Observation { rows_out: Some(*rows), ..Observation::default() }))
    };
    users.into_iter().filter_map(observation).collect()
}
