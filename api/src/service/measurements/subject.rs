//! The flows and datasets that runs tell of, and how reports name them.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use braid_schema::{Dataset, DatasetKey, Flow, Operation, Step};
use braid_store::{Store, StoreError, StoredFlow};
use serde::{Deserialize, Serialize};

use super::Named;
use crate::error::{Error, Result};
use crate::service::catalog::Flows;
use crate::service::json::to_json;
use crate::service::sizes::key_of;
use crate::service::view::datasets_meant;
use crate::service::{Service, compute};

/// Its JSON is its key in the log.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Subject {
    Flow(Arc<str>),
    Dataset { namespace: String, name: String },
}

/// What one series of runs is about. A dataset has one, in which it is the only step of a flow that reads it.
#[derive(Clone)]
pub(super) struct Version {
    pub subject: Subject,
    pub number: i32,
    pub model: Arc<Flow>,
}

impl From<DatasetKey> for Subject {
    fn from(DatasetKey { namespace, name }: DatasetKey) -> Self {
        Self::Dataset { namespace, name }
    }
}

impl Subject {
    pub fn key(&self) -> String {
        to_json(self)
    }
}

impl Version {
    pub const DATASET_STEP: &str = "read";

    pub fn of(flow: &StoredFlow) -> Self {
        Self { subject: Subject::Flow(flow.name.clone()), number: flow.version, model: flow.model.clone() }
    }

    /// `current` is the subject's flow as it is now. `None` if there is no such version.
    pub async fn find(
        store: &Store,
        subject: &Subject,
        number: Option<i32>,
        current: Option<Arc<StoredFlow>>,
    ) -> Result<Option<Self>> {
        match (subject, current.filter(|flow| number.is_none_or(|number| number == flow.version))) {
            (Subject::Dataset { namespace, name }, _) => {
                let dataset = Dataset { case_sensitive: true, ..Dataset::table(namespace, name) };
                let read = Step::new(Self::DATASET_STEP, Operation::Source { dataset, columns: Vec::new() });
                let model = Arc::new(Flow { steps: vec![read], ..Flow::default() });
                Ok(Some(Self { subject: subject.clone(), number: 0, model }))
            }
            (Subject::Flow(_), Some(current)) => Ok(Some(Self::of(&current))),
            (Subject::Flow(_), None) if number.is_none() => Ok(None),
            (Subject::Flow(name), None) => {
                let versions = store.versions(name, number, store.revision_at(None).await?).await?;
                Ok(versions.last().map(|flow| Self::of(flow)))
            }
        }
    }

    /// The version that the log speaks of.
    pub async fn stored(store: &Store, subject: &Subject, number: i32, now: Option<Arc<StoredFlow>>) -> Result<Self> {
        let lost =
            || StoreError::Damaged(format!("there are runs of {} version {number}, which is lost", subject.key()));
        Ok(Self::find(store, subject, Some(number), now).await?.ok_or_else(lost)?)
    }
}

impl Service {
    pub(super) fn current_flow(&self, subject: &Subject) -> Option<Arc<StoredFlow>> {
        let Subject::Flow(name) = subject else { return None };
        self.catalog().flows.get(name).cloned()
    }

    /// What each name means, or why it means nothing, and the names of datasets that no flow uses.
    pub(super) async fn subjects(
        self: &Arc<Self>,
        names: BTreeSet<Named>,
    ) -> Result<(BTreeMap<Named, Result<Subject, String>>, BTreeSet<Named>)> {
        let (flows, datasets): (Vec<_>, Vec<_>) = names.into_iter().partition(|it| matches!(it, Named::Flow { .. }));
        let service = self.clone();
        let finding = compute(move |_| {
            let catalog = service.catalog();
            let short_names = OnceCell::new();
            let find = |named: Named| {
                let Named::Flow { name, .. } = &named else { return None };
                let found = flow_named(name, &catalog.flows, &short_names);
                Some((named, found))
            };
            flows.into_iter().filter_map(find).collect::<BTreeMap<_, _>>()
        });
        let mut subjects = finding.await?;
        if datasets.is_empty() {
            return Ok((subjects, BTreeSet::new()));
        }
        let identity = self.identity(None).await?;
        self.with_lineage(None, move |view, _| {
            let mut unused = BTreeSet::new();
            for named in datasets {
                let Named::Dataset { name, namespace } = &named else { continue };
                let found = datasets_meant(name, namespace.as_deref(), &view.index, &identity);
                let key = key_of(name, namespace.as_deref(), &found).map(Subject::from).map_err(|error| error.message);
                unused.extend(found.is_empty().then(|| named.clone()));
                subjects.insert(named, key);
            }
            (subjects, unused)
        })
        .await
    }
}

/// Tools log a flow under its title or its file's name, which will do if no other flow has it.
fn flow_named<'a>(
    name: &str,
    flows: &'a Flows,
    short_names: &OnceCell<HashMap<String, BTreeSet<&'a Arc<str>>>>,
) -> Result<Subject, String> {
    if let Some(flow) = flows.get(name) {
        return Ok(Subject::Flow(flow.name.clone()));
    }
    let short_names = short_names.get_or_init(|| {
        let mut names = HashMap::<_, BTreeSet<_>>::new();
        for (name, flow) in flows {
            let ends = name.match_indices(['/', '#']).map(|(at, _)| &name[at + 1..]);
            for short in ends.chain([&**name, flow.model.title.as_str()]) {
                names.entry(short.to_lowercase()).or_default().insert(name);
            }
        }
        names
    });
    let meant: Vec<_> =
        short_names.get(&name.replace('\\', "/").to_lowercase()).into_iter().flatten().take(2).collect();
    match meant[..] {
        [] => Err(Error::no_flow(name).message),
        [only] => Ok(Subject::Flow((*only).clone())),
        [one, other, ..] => Err(format!("several flows answer to \"{name}\", such as {one} and {other}")),
    }
}
