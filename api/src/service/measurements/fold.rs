//! Brings a version's forecasts up to its runs.
//!
//! Runs that follow the latest one, and further figures of that one, are folded into what is kept. A run that comes
//! late has the forecasts made again from the latest runs, of which only a bounded number matter.

use std::collections::BTreeMap;
use std::sync::Arc;

use braid_analysis::cost::{Lessons, Statistics};
use braid_analysis::statistics::{Run, Settings, Summary};
use braid_store::Topic;
use serde::{Deserialize, Serialize};

use super::merge::{Batch, Logged};
use super::record::forecast;
use super::subject::Version;
use crate::error::Result;
use crate::service::json::{from_json, to_json};
use crate::service::{Service, compute};

/// What is stored for a version.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Kept {
    /// Those that it was made with.
    pub settings: Settings,
    pub summary: Summary,
    pub lessons: Lessons,
    /// The time and the arrival of the latest run, and the summary without it.
    latest: (i64, i64),
    without_latest: Summary,
    /// What the version before left it.
    inherited: Summary,
}

pub(super) struct Folded {
    pub version: Version,
    pub kept: Kept,
    /// The summary before the runs that are news to it, and those.
    pub before: Summary,
    pub runs: Vec<Run>,
}

impl Service {
    /// `earlier` is an earlier version of the same request, whose forecasts are not stored yet.
    pub(super) async fn fold(&self, batch: Batch, earlier: Option<&Folded>, settings: Settings) -> Result<Folded> {
        let Batch { version, runs } = batch;
        let stored = self.store.forecast(&version.subject.key(), version.number).await?;
        let stored = stored.map(|it| from_json::<Kept>(&it.state).map(|kept| (it.version, kept))).transpose()?;
        let pending = earlier.map(|it| (it.version.number, it.kept.clone()));
        let kept = match stored.into_iter().chain(pending).max_by_key(|(number, _)| *number) {
            Some((number, kept)) if number == version.number => kept,
            before => {
                let summary = before.map(|(_, kept)| kept.summary.following(&version.model)).unwrap_or_default();
                Kept { settings, latest: (i64::MIN, 0), inherited: summary.clone(), summary, ..Kept::default() }
            }
        };
        if kept.settings != settings || runs.first().is_some_and(|first| first.order() < kept.latest) {
            return self.replay(Batch { version, runs }, kept, settings).await;
        }
        compute(move |_| {
            let is_amended = runs.first().is_some_and(|first| !first.is_new);
            let start = if is_amended { kept.without_latest.clone() } else { kept.summary.clone() };
            Folded::of(version, start, runs, kept)
        })
        .await
    }

    async fn replay(&self, Batch { version, runs }: Batch, kept: Kept, settings: Settings) -> Result<Folded> {
        let stored = self.store.latest_measurements(&version.subject.key(), version.number, settings.horizon()).await?;
        let replaying = compute(move |_| {
            let count = kept.summary.runs + runs.iter().filter(|run| run.is_new).count() as u64;
            let stored = stored.iter().map(|it| Logged::of(it, &version.model)).collect::<Result<Vec<_>>>()?;
            let all: BTreeMap<_, _> =
                stored.into_iter().chain(runs).map(|it| ((it.order(), it.id.clone()), it)).collect();
            let skipped = all.len().saturating_sub(settings.horizon());
            let runs: Vec<_> = all.into_values().skip(skipped).collect();
            let mut start = kept.inherited.clone();
            start.runs = count.saturating_sub(runs.len() as u64);
            let mut folded = Folded::of(version, start, runs, Kept { settings, ..kept });
            // Whoever watches the forecasts has seen all these runs but the late ones, so it is shown only their result.
            folded.before = folded.kept.without_latest.clone();
            folded.runs.drain(..folded.runs.len().saturating_sub(1));
            Ok(folded)
        });
        replaying.await?
    }

    /// Makes forecasts again from the log: all, or those that were made with other settings than the present ones.
    pub(in crate::service) async fn forecast_again(self: &Arc<Self>, all: bool) -> Result<()> {
        let _turn = self.lease(Topic::Measurements).await?;
        let (settings, mut after) = (self.statistics_settings()?, (String::new(), 0));
        loop {
            let (mut versions, mut forecasts) = (Vec::new(), Vec::new());
            let page = self.store.forecasts_after(&after.0, after.1).await?;
            let Some(last) = page.last() else { return Ok(()) };
            after = (last.subject.clone(), last.version);
            for stored in page {
                let (subject, kept) = (from_json(&stored.subject)?, from_json::<Kept>(&stored.state)?);
                if all || kept.settings != settings {
                    let version = Version::stored(&self.store, &subject, stored.version, self.current_flow(&subject));
                    let folded =
                        self.replay(Batch { version: version.await?, runs: Vec::new() }, kept, settings).await?;
                    forecasts.push(forecast(&folded.version, to_json(&folded.kept)));
                    versions.push(folded.version);
                }
            }
            self.store.put_measurements(Vec::new(), forecasts.clone()).await?;
            versions.into_iter().zip(forecasts).try_for_each(|(version, stored)| self.learn(version, &stored.state))?;
        }
    }
}

impl Folded {
    fn of(version: Version, before: Summary, runs: Vec<Logged>, mut kept: Kept) -> Self {
        let (flow, settings) = (&*version.model, kept.settings);
        kept.summary = before.clone();
        if let Some((latest, earlier)) = runs.split_last() {
            earlier.iter().for_each(|it| kept.summary.record(flow, &it.run, &settings));
            (kept.latest, kept.without_latest) = (latest.order(), kept.summary.clone());
            kept.summary.record(flow, &latest.run, &settings);
        }
        let measured = kept.summary.measured(flow, &Statistics::default(), &settings);
        kept.lessons = Lessons::of(flow, &measured, settings.engine);
        Self { version, kept, before, runs: runs.into_iter().map(|it| it.run).collect() }
    }
}
