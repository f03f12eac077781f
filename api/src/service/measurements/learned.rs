//! The latest forecasts of every flow and dataset, held in memory. They grow with the estate, not with its runs.

use std::collections::BTreeMap;
use std::sync::{Arc, MutexGuard};

use braid_analysis::consolidation::RunTime;
use braid_analysis::cost::{Lessons, Statistics};
use braid_analysis::statistics::{Settings, Summary};
use braid_schema::{DatasetKey, StepId};
use braid_store::Store;

use super::SETTINGS_KEY;
use super::fold::Kept;
use super::subject::{Subject, Version};
use crate::error::Result;
use crate::service::Service;
use crate::service::catalog::{Catalog, Flows};
use crate::service::json::from_json;

/// How many of a flow's versions with runs a later one can go back to.
const RECENT_VERSIONS: usize = 8;

#[derive(Default)]
pub(in crate::service) struct Learned {
    pub(super) flows: BTreeMap<Arc<str>, History>,
    counted: Arc<BTreeMap<DatasetKey, f64>>,
    /// Those of the datasets whose reading was timed.
    timed: BTreeMap<DatasetKey, Lessons>,
    reading: Option<Arc<Lessons>>,
    generation: u64,
    /// With the revision and the generation that it was last checked at.
    objective: Option<((i32, u64), Arc<RunTime>)>,
}

/// A flow's latest versions that have runs, and the latest whose runs told of its steps.
#[derive(Clone, Default)]
pub(super) struct History {
    recent: BTreeMap<i32, Arc<Known>>,
    pub with_steps: Option<Arc<Known>>,
}

pub(super) struct Known {
    pub version: Version,
    pub settings: Settings,
    pub summary: Summary,
    lessons: Lessons,
}

impl Known {
    /// From the stored text, so that a restart gives the very same numbers.
    pub fn of(version: Version, state: &str) -> Result<Self> {
        let Kept { settings, summary, lessons, .. } = from_json(state)?;
        Ok(Self { version, settings, summary, lessons })
    }
}

impl History {
    pub fn take(&mut self, known: Known) {
        let known = Arc::new(known);
        let is_superseded = |old: &Option<Arc<Known>>| old.iter().all(|it| it.version.number <= known.version.number);
        if known.summary.has_steps() && is_superseded(&self.with_steps) {
            self.with_steps = Some(known.clone());
        }
        self.recent.insert(known.version.number, known);
        if self.recent.len() > RECENT_VERSIONS {
            self.recent.pop_first();
        }
    }

    pub fn latest(&self) -> Option<&Known> {
        self.recent.values().next_back().map(Arc::as_ref)
    }

    pub fn versions(&self) -> impl Iterator<Item = &Known> {
        self.recent.values().chain(&self.with_steps).map(Arc::as_ref)
    }

    /// No earlier version would add to it.
    pub fn is_full(&self) -> bool {
        self.with_steps.is_some() && self.recent.len() == RECENT_VERSIONS
    }
}

impl Learned {
    pub async fn load(store: &Store, flows: &Flows) -> Result<Self> {
        let (mut learned, mut after) = (Self::default(), (String::new(), 0));
        loop {
            let page = store.forecasts_after(&after.0, after.1).await?;
            let Some(last) = page.last() else { return Ok(learned) };
            after = (last.subject.clone(), last.version);
            for stored in page {
                let subject = from_json(&stored.subject)?;
                let current = if let Subject::Flow(name) = &subject { flows.get(name).cloned() } else { None };
                learned
                    .take(Known::of(Version::stored(store, &subject, stored.version, current).await?, &stored.state)?);
            }
        }
    }

    fn take(&mut self, known: Known) {
        self.generation += 1;
        let key = match &known.version.subject {
            Subject::Flow(name) => return self.flows.entry(name.clone()).or_default().take(known),
            Subject::Dataset { namespace, name } => DatasetKey { namespace: namespace.clone(), name: name.clone() },
        };
        let measured = known.summary.measured(&known.version.model, &Statistics::default(), &known.settings);
        let read = measured.step(StepId(0)).cloned().unwrap_or_default();
        match read.rows_out {
            Some(rows) => Arc::make_mut(&mut self.counted).insert(key.clone(), rows),
            None => Arc::make_mut(&mut self.counted).remove(&key),
        };
        if self.timed.remove(&key).is_some() || read.seconds.is_some() {
            self.timed.extend(read.seconds.map(|_| (key, known.lessons)));
            self.reading = None;
        }
    }
}

impl Catalog {
    pub(super) fn learned(&self) -> MutexGuard<'_, Learned> {
        self.learned.lock().expect("nothing panics under this lock")
    }

    pub(super) fn statistics_settings(&self) -> Result<Settings> {
        Ok(self.setting(SETTINGS_KEY)?.unwrap_or_default())
    }

    /// What is known of datasets. A flow is priced with this and its own runs, and borrows nothing from other flows.
    pub(super) fn dataset_statistics(&self) -> Statistics {
        let engine = self.statistics_settings().unwrap_or_default().engine;
        let learned = &mut *self.learned();
        let lessons = learned.reading.get_or_insert_with(|| Arc::new(Lessons::merged(learned.timed.values()))).clone();
        Statistics { counted: learned.counted.clone(), lessons, engine, ..self.sizes.clone() }
    }

    /// The objective of the least run time, with all that runs have taught. It is the same `Arc` until that changes.
    pub fn run_time(&self) -> Arc<RunTime> {
        let mut statistics = self.dataset_statistics();
        let mut learned = self.learned();
        let stamp = (self.revision(), learned.generation);
        let old = match learned.objective.take() {
            Some((checked, old)) if checked == stamp => return learned.objective.insert((stamp, old)).1.clone(),
            old => old.map(|(_, old)| old),
        };
        let current = learned.flows.iter().filter(|(name, _)| self.flows.contains_key(*name));
        let of_flows = current.filter_map(|(_, history)| Some(&history.with_steps.as_ref()?.lessons));
        statistics.lessons = Arc::new(Lessons::merged(of_flows.chain(learned.timed.values())));
        let objective = old.filter(|old| *old.statistics() == statistics);
        learned.objective.insert((stamp, objective.unwrap_or_else(|| Arc::new(RunTime::new(statistics))))).1.clone()
    }
}

impl Service {
    pub(super) fn learn(&self, version: Version, state: &str) -> Result<()> {
        let known = Known::of(version, state)?;
        self.catalog().learned().take(known);
        Ok(())
    }

    /// Takes in the forecasts that were stored since their counter had this value.
    pub(in crate::service) async fn learn_since(&self, count: i64) -> Result<()> {
        for stored in self.store.forecasts_since(count).await? {
            let subject = from_json(&stored.subject)?;
            let version = Version::stored(&self.store, &subject, stored.version, self.current_flow(&subject));
            self.learn(version.await?, &stored.state)?;
        }
        Ok(())
    }

    /// Forgets the forecasts that are no longer stored.
    pub(in crate::service) async fn learn_afresh(&self) -> Result<()> {
        let flows = self.catalog().flows.clone();
        let fresh = Learned::load(&self.store, &flows).await?;
        let catalog = self.catalog();
        let mut learned = catalog.learned();
        *learned = Learned { generation: learned.generation + 1, ..fresh };
        Ok(())
    }

    /// Changes whenever a forecast does.
    pub fn statistics_generation(&self) -> u64 {
        self.catalog().learned().generation
    }

    /// The flows of the estate that have runs, by name, each with its latest version that has, and their number.
    pub fn measured_flows(&self) -> Vec<(Arc<braid_store::StoredFlow>, i32, u64)> {
        let catalog = self.catalog();
        let entry = |(name, history): (&Arc<str>, &History)| {
            let known = history.latest()?;
            Some((catalog.flows.get(name)?.clone(), known.version.number, known.summary.runs))
        };
        catalog.learned().flows.iter().filter_map(entry).collect()
    }

    /// The forecasts of the rows of the datasets that runs have counted.
    pub fn counted_datasets(&self) -> Arc<BTreeMap<DatasetKey, f64>> {
        self.catalog().learned().counted.clone()
    }
}
