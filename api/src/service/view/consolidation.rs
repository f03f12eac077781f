//! Multi-flows: `estate`, and those that users give requirements to.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt;
use std::sync::{Arc, Mutex};

use braid_analysis::consolidation::{Choice, CostModel, MultiFlow, Plan, Requirement};
use braid_store::{Revision, StoredFlow, StoredMultiFlow};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Index;
use crate::error::Result;
use crate::service::catalog::Flows;
use crate::service::settings::Setting;
use crate::service::{Service, compute};

pub(crate) const ESTATE: &str = "estate";
/// How many named multi-flows are kept merged.
const KEPT: usize = 64;

/// A multi-flow at one version.
#[derive(Clone, Default)]
pub(crate) struct Merged {
    pub name: String,
    /// `None` in a dry run, as is the revision that made it.
    pub version: Option<i32>,
    pub revision: Option<Revision>,
    pub requirements: Arc<Flows>,
    pub multi_flow: Arc<MultiFlow>,
    /// Held while the graph, or a part of it, is planned.
    planning: Arc<tokio::sync::Mutex<()>>,
}

/// Stored under the name of its multi-flow.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Objective {
    #[default]
    FewestSteps,
    RunTime,
}

/// The alternative that a user has picked for a requirement.
#[derive(PartialEq, Serialize, Deserialize)]
pub(in crate::service) struct Pick {
    pub alternative: String,
}

/// All that decides the steps of one version of a multi-flow.
pub(in crate::service) struct Content {
    version: i32,
    revision: Revision,
    requirements: Flows,
    /// By the name of the requirement.
    choices: HashMap<String, Choice>,
    model: Option<Arc<dyn CostModel>>,
}

/// Multi-flows as they were last merged, by their name and whether that was for the past. Any other version is reached
/// by the requirements that differ.
#[derive(Default)]
pub(in crate::service) struct Merges(Mutex<HashMap<(String, bool), Merged>>);

impl Merged {
    /// The whole graph. The fields of one request run together, and would each plan it in memory of their own.
    pub async fn plan(&self) -> Result<Arc<Plan>> {
        let (_planning, multi_flow) = (self.planning.lock().await, self.multi_flow.clone());
        compute(move |_| multi_flow.plan()).await
    }

    /// What one requirement uses of it.
    pub async fn subgraph(&self, requirement: String) -> Result<Option<Plan>> {
        let (_planning, multi_flow) = (self.planning.lock().await, self.multi_flow.clone());
        compute(move |_| multi_flow.subgraph(&requirement)).await
    }
}

impl Setting for Objective {
    const KIND: &str = "objective";
}

impl fmt::Display for Objective {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::RunTime { "run time" } else { "fewest steps" })
    }
}

impl Setting for Pick {
    const KIND: &str = "pick";
}

impl Pick {
    /// The multi-flow's name is quoted, so that no two pairs of names have one key.
    pub fn key(multi_flow: &str, requirement: &str) -> String {
        format!("in {} for {requirement}", serde_json::Value::from(multi_flow))
    }
}

impl Content {
    /// `picks` are those of all multi-flows.
    pub fn new(
        stored: &StoredMultiFlow,
        flow: impl Fn(&str) -> Option<Arc<StoredFlow>>,
        picks: BTreeMap<String, Pick>,
        model: Option<Arc<dyn CostModel>>,
    ) -> Self {
        let prefix = Pick::key(&stored.name, "");
        let choice = |(key, pick): (&String, &Pick)| {
            Some((key.strip_prefix(&prefix)?.to_owned(), Choice::parse(&pick.alternative)?))
        };
        Self {
            version: stored.version,
            revision: stored.revision,
            requirements: stored.requirements.iter().filter_map(|name| Some((name.clone(), flow(name)?))).collect(),
            choices: picks.iter().filter_map(choice).collect(),
            model,
        }
    }
}

/// The `estate`. A subflow runs only as a part of its callers, so it is no requirement.
impl Index for Arc<MultiFlow> {
    type Entry = Requirement;

    fn prepare(flow: &StoredFlow) -> Requirement {
        Requirement::prepare(flow.name.clone(), flow.model.clone())
    }

    fn put(&mut self, name: Arc<str>, requirement: Requirement) {
        if requirement.flow().subflow {
            self.take(&name);
        } else {
            Arc::make_mut(self).insert(requirement);
        }
    }

    fn take(&mut self, name: &str) {
        Arc::make_mut(self).remove(name);
    }
}

impl Merges {
    pub fn merge(&self, name: &str, content: Content) -> Merged {
        self.merge_in((name.to_owned(), false), content)
    }

    pub(super) fn forget(&self) {
        self.0.lock().expect("nothing panics under this lock").clear();
    }

    fn merge_in(&self, slot: (String, bool), content: Content) -> Merged {
        let Content { version, revision, requirements, choices, model } = content;
        let kept = || self.0.lock().expect("nothing panics under this lock");
        let Merged { requirements: before, mut multi_flow, .. } = kept().remove(&slot).unwrap_or_default();
        let is_same_model = match (multi_flow.cost_model(), &model) {
            (Some(old), Some(new)) => Arc::ptr_eq(old, new),
            (old, new) => old.is_none() && new.is_none(),
        };
        if !is_same_model {
            Arc::make_mut(&mut multi_flow).set_cost_model(model);
        }
        let automatic = Choice::Automatic;
        let choice = |flow: &StoredFlow| choices.get(&*flow.name).unwrap_or(&automatic);
        let (mut changed, mut gone) = (Vec::new(), Vec::new());
        // All three are in name order, so one pass finds what differs.
        let mut old = before.values().zip(multi_flow.requirements()).peekable();
        for flow in requirements.values() {
            gone.extend(std::iter::from_fn(|| old.next_if(|(it, _)| it.name < flow.name)).map(|(it, _)| it));
            let same = old.next_if(|(it, _)| it.name == flow.name);
            if same.is_none_or(|(it, held)| it.model_digest != flow.model_digest || held.choice() != choice(flow)) {
                changed.push(flow);
            }
        }
        gone.extend(old.map(|(it, _)| it));
        gone.into_iter().for_each(|flow| _ = Arc::make_mut(&mut multi_flow).remove(&flow.name));
        let prepare =
            |flow: &&Arc<StoredFlow>| Requirement::picked(flow.name.clone(), flow.model.clone(), choice(flow).clone());
        for requirement in changed.par_iter().map(prepare).collect::<Vec<_>>() {
            Arc::make_mut(&mut multi_flow).insert(requirement);
        }
        let (version, revision, requirements) = (Some(version), Some(revision), Arc::new(requirements));
        let merged =
            Merged { name: slot.0.clone(), version, revision, requirements, multi_flow, planning: Arc::default() };
        let mut kept = kept();
        if kept.len() >= KEPT {
            kept.clear();
        }
        kept.insert(slot, merged.clone());
        merged
    }
}

impl Service {
    pub async fn multi_flow(self: &Arc<Self>, name: &str, version: Option<i32>) -> Result<Option<Merged>> {
        if name == ESTATE && version.is_none_or(|version| version == self.revision()) {
            let view = self.current(&self.estate).await?;
            if version.is_none_or(|version| version == view.revision) {
                let (version, multi_flow) = (Some(view.revision), view.index.clone());
                let requirements = match multi_flow.len() == view.flows.len() {
                    true => view.flows.clone(),
                    false => compute(move |_| Arc::new(without_subflows(&view.flows))).await?,
                };
                return Ok(Some(Merged {
                    planning: Arc::default(),
                    name: ESTATE.to_owned(),
                    version,
                    revision: version,
                    requirements,
                    multi_flow,
                }));
            }
        }
        let content = match version {
            Some(version) => self.past_content(name, version).await?,
            None => self.content(name)?,
        };
        let (service, slot) = (self.clone(), (name.to_owned(), version.is_some()));
        compute(move |_| content.map(|content| service.merges.merge_in(slot, content))).await
    }

    pub fn multi_flow_names(&self) -> Vec<String> {
        let names: BTreeSet<_> = self.catalog().multi_flows.keys().cloned().chain([ESTATE.to_owned()]).collect();
        names.into_iter().collect()
    }

    fn content(&self, name: &str) -> Result<Option<Content>> {
        let catalog = self.catalog();
        let Some(stored) = catalog.multi_flows.get(name) else { return Ok(None) };
        let model =
            (catalog.setting(name)? == Some(Objective::RunTime)).then(|| catalog.run_time() as Arc<dyn CostModel>);
        Ok(Some(Content::new(stored, |flow| catalog.flows.get(flow).cloned(), catalog.settings()?, model)))
    }

    /// A version with the flows, picks, objective and row counts of the revision that made it.
    async fn past_content(&self, name: &str, version: i32) -> Result<Option<Content>> {
        if name == ESTATE && (0..=self.revision()).contains(&version) {
            let requirements = without_subflows(&self.past(version).await?.flows);
            return Ok(Some(Content {
                version,
                revision: version,
                requirements,
                choices: HashMap::new(),
                model: None,
            }));
        }
        let Some(stored) = self.store.multi_flow(name, version).await? else { return Ok(None) };
        let as_of = Some(stored.revision);
        let model = match self.setting(name, as_of).await? {
            Some(Objective::RunTime) => Some(self.run_time(as_of).await? as Arc<dyn CostModel>),
            _ => None,
        };
        let past = self.past(stored.revision).await?;
        Ok(Some(Content::new(&stored, |flow| past.flows.get(flow).cloned(), self.settings(as_of).await?, model)))
    }
}

fn without_subflows(flows: &Flows) -> Flows {
    flows.iter().filter(|(_, flow)| !flow.model.subflow).map(|(name, flow)| (name.clone(), flow.clone())).collect()
}
