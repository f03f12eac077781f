//! What events have told so far. Reports merge to the same result in any order, and however often each is repeated.
//!
//! A report's JSON is part of the stored format.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Name;

/// Microseconds since 1970.
pub(super) type Time = i64;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Report {
    pub subject: Subject,
    pub(super) scope: Scope,
    /// The first and the last time of each type of event.
    pub(super) seen: BTreeMap<EventType, (Time, Time)>,
    /// The subject's own.
    pub(super) facets: Facets,
    pub(super) run_facets: Facets,
    #[serde(with = "pairs")]
    pub(super) inputs: Datasets,
    #[serde(with = "pairs")]
    pub(super) outputs: Datasets,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    Job(Name),
    Dataset(Name),
}

/// Which of a subject's events a report holds.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Scope {
    Run(String),
    /// The datasets that a job event of this time names.
    Declaration(Time),
    /// The facets of all its job or dataset events.
    Facets,
}

/// In the order in which events of one instant apply.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(super) enum EventType {
    Start,
    Running,
    Complete,
    Abort,
    Fail,
    Other,
}

pub(super) type Datasets = BTreeMap<Name, DatasetFacets>;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct DatasetFacets {
    pub facets: Facets,
    /// Its `inputFacets` or `outputFacets`.
    pub of_run: Facets,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Facets(pub BTreeMap<String, Facet>);

/// Of two, the greater stands.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Facet {
    pub stamp: (Time, EventType),
    /// `None` once it is deleted.
    pub json: Option<String>,
}

impl Report {
    /// The key of the report that holds the facets of job or dataset events.
    pub const FACETS_KEY: &str = "facets";

    pub(super) fn new(subject: Subject, scope: Scope, (time, event_type): (Time, EventType)) -> Self {
        let (facets, run_facets, inputs, outputs) = Default::default();
        Self { subject, scope, seen: [(event_type, (time, time))].into(), facets, run_facets, inputs, outputs }
    }

    /// One report for each subject and key.
    pub fn merged(reports: impl IntoIterator<Item = Report>) -> Vec<Report> {
        let mut merged = BTreeMap::new();
        for report in reports {
            match merged.entry((report.subject.clone(), report.key())) {
                Entry::Vacant(place) => _ = place.insert(report),
                Entry::Occupied(known) => known.into_mut().merge(report),
            }
        }
        merged.into_values().collect()
    }

    /// Reports of one subject belong together if this is the same.
    pub fn key(&self) -> String {
        match &self.scope {
            Scope::Run(id) => format!("run {id}"),
            Scope::Declaration(time) => format!("declaration {time}"),
            Scope::Facets => Self::FACETS_KEY.to_owned(),
        }
    }

    pub fn is_run(&self) -> bool {
        matches!(self.scope, Scope::Run(_))
    }

    pub fn merge(&mut self, other: Report) {
        for (event_type, (first, last)) in other.seen {
            let span = self.seen.entry(event_type).or_insert((first, last));
            *span = (span.0.min(first), span.1.max(last));
        }
        self.facets.merge(other.facets);
        self.run_facets.merge(other.run_facets);
        for (own, others) in [(&mut self.inputs, other.inputs), (&mut self.outputs, other.outputs)] {
            others.into_iter().for_each(|(name, facets)| own.entry(name).or_default().merge(facets));
        }
    }

    pub(super) fn began(&self) -> Time {
        self.seen.values().map(|(first, _)| *first).min().unwrap_or_default()
    }

    /// Inputs, then outputs.
    pub(super) fn datasets(&self) -> impl Iterator<Item = (&Name, &Facets)> {
        self.inputs.iter().chain(&self.outputs).map(|(name, dataset)| (name, &dataset.facets))
    }
}

impl Subject {
    pub fn name(&self) -> &Name {
        let (Self::Job(name) | Self::Dataset(name)) = self;
        name
    }

    /// What follows `#` in the name of its flow.
    pub(super) fn part(&self) -> String {
        match self {
            Self::Job(name) => name.label(),
            Self::Dataset(name) => format!("dataset/{}", name.label()),
        }
    }
}

impl DatasetFacets {
    pub fn merge(&mut self, other: DatasetFacets) {
        self.facets.merge(other.facets);
        self.of_run.merge(other.of_run);
    }
}

impl Facets {
    pub fn merge(&mut self, other: Facets) {
        for (name, facet) in other.0 {
            if self.0.get(&name).is_none_or(|own| *own < facet) {
                self.0.insert(name, facet);
            }
        }
    }

    /// Each was checked when its event came.
    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        braid_schema::json::parse(self.json(name)?).ok()
    }

    pub fn json(&self, name: &str) -> Option<&str> {
        self.0.get(name)?.json.as_deref()
    }

    /// The names and the JSON of those that are not deleted.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().filter_map(|(name, facet)| Some((name.as_str(), facet.json.as_deref()?)))
    }

    pub fn to_json(&self) -> Map<String, Value> {
        self.0.keys().filter_map(|name| Some((name.clone(), self.get(name)?))).collect()
    }
}

/// A map as a list, since JSON's keys are texts.
mod pairs {
    use serde::{Deserialize, Deserializer, Serializer};

    use super::Datasets;

    pub fn serialize<S: Serializer>(datasets: &Datasets, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(datasets)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Datasets, D::Error> {
        Ok(Vec::<(_, _)>::deserialize(deserializer)?.into_iter().collect())
    }
}
