//! Merges flows into a multi-flow that does their shared work once.
//!
//! A [`MultiFlow`] holds its requirements and indexes them. The merged graph, a [`Plan`], is derived when it is asked
//! for. It is a function of the set of requirements and what was picked for each: their order does not matter, and a
//! removal leaves no trace.
//!
//! `lower` names each step of one requirement by its meaning, as a `site` and a request for some of its rows. `layout`
//! chooses the steps that answer all requests, and `plan` writes them as a flow. `dependencies` orders writers before
//! readers and finds conflicts. A cost `model` ranks the `alternatives`.

mod alternatives;
mod condition;
mod dependencies;
mod implication;
mod key;
mod layout;
mod logical;
mod lower;
mod model;
mod plan;
mod requirement;
mod run_time;
mod savings;
mod site;
#[cfg(test)]
pub(crate) mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

pub use alternatives::{Alternative, Choice};
use braid_schema::{Flow, InvalidFlow};
pub use dependencies::Conflict;
use dependencies::Dependencies;
use key::Key;
use layout::{JoinCounts, Layout};
pub use model::{CostModel, FewestSteps, Planner, Reach};
pub use plan::{Plan, Rewrite};
pub use requirement::Requirement;
pub use run_time::RunTime;
use rustc_hash::FxHashMap;
pub(crate) use savings::Branches;
pub use savings::{Obstacle, Saving, SavingsFinder};

type Members = BTreeMap<Arc<str>, Requirement>;

/// How many subgraphs are kept.
const KEPT_PARTS: usize = 64;

/// A set of requirements, by name. A clone shares their flows.
#[derive(Debug, Clone, Default)]
pub struct MultiFlow {
    members: Members,
    dependencies: Dependencies,
    /// Who starts from each shareable source. Requirements without one in common share nothing.
    sources: FxHashMap<Key, BTreeSet<Arc<str>>>,
    join_counts: JoinCounts,
    model: Option<Arc<dyn CostModel>>,
    /// Made when an integration is first counted, and then kept up to date. There is none amid conflicts.
    layout: OnceLock<Option<Layout>>,
    whole: OnceLock<Arc<Plan>>,
    /// By requirement. A clone shares them until either changes.
    parts: Arc<Mutex<FxHashMap<Arc<str>, Plan>>>,
}

/// How the steps of one requirement in a multi-flow divide.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Integration {
    /// Those that other requirements use too.
    pub reused_steps: usize,
    /// Those that are there for it alone.
    pub added_steps: usize,
}

/// Why a multi-flow cannot be given as one flow.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum MergeError {
    #[error(transparent)]
    Conflict(#[from] Conflict),
    #[error("the multi-flow cannot be given as one flow: {0}")]
    Invalid(#[from] InvalidFlow),
}

impl MultiFlow {
    /// Adds a requirement, or replaces that of the same name. One that conflicts is taken and stays unshared.
    pub fn insert(&mut self, requirement: Requirement) {
        if self.layout.get().is_some() && self.check(&requirement).is_err() {
            self.layout.take();
        }
        let old = self.members.insert(requirement.name().clone(), requirement.clone());
        self.reindex(old.as_ref(), Some(&requirement));
    }

    /// Takes a requirement out, and says whether it was there.
    pub fn remove(&mut self, name: &str) -> bool {
        self.members.remove(name).inspect(|old| self.reindex(Some(old), None)).is_some()
    }

    fn reindex(&mut self, old: Option<&Requirement>, new: Option<&Requirement>) {
        self.forget_plans();
        if let Some(old) = old {
            self.dependencies.remove(old);
            for source in old.sources() {
                if self.sources.get_mut(source).is_some_and(|users| users.remove(old.name()) && users.is_empty()) {
                    self.sources.remove(source);
                }
            }
        }
        if let Some(new) = new {
            self.dependencies.insert(new);
            for &source in new.sources() {
                self.sources.entry(source).or_default().insert(new.name().clone());
            }
        }
        let [old_joins, new_joins] = [old, new].map(|it| it.map_or(&[][..], Requirement::joins));
        let reranked = self.join_counts.change(old_joins, new_joins);
        let Some(Some(layout)) = self.layout.get_mut() else {
            self.layout.take();
            return;
        };
        let [old, new] = [old, new].map(|it| it.map(|it| it.logical(Reach::All)).unwrap_or_default());
        layout.change(&old.ends, &new.ends, &self.join_counts, &reranked);
    }

    /// Sets the objective. Without a model it is the fewest steps.
    pub fn set_cost_model(&mut self, model: Option<Arc<dyn CostModel>>) {
        self.forget_plans();
        self.layout.take();
        self.model = model;
    }

    fn forget_plans(&mut self) {
        (self.whole, self.parts) = Default::default();
    }

    pub fn cost_model(&self) -> Option<&Arc<dyn CostModel>> {
        self.model.as_ref()
    }

    /// What the whole graph costs under the objective.
    pub fn cost(&self) -> f64 {
        self.model.as_deref().unwrap_or(&FewestSteps).cost(&self.plan())
    }

    /// Tells whether inserting a requirement would make it conflict with another or close a cycle.
    pub fn check(&self, requirement: &Requirement) -> Result<(), Conflict> {
        self.dependencies.check(&self.members, requirement)
    }

    pub fn len(&self) -> usize {
        self.members.len()
    }

    pub fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    pub fn get(&self, name: &str) -> Option<&Requirement> {
        self.members.get(name)
    }

    /// In name order.
    pub fn requirements(&self) -> impl Iterator<Item = &Requirement> {
        self.members.values()
    }

    /// What keeps requirements from running as one flow. Those that are named share no step.
    pub fn conflicts(&self) -> Vec<Conflict> {
        self.dependencies.conflicts(&self.members)
    }

    /// The whole graph, which is kept until the next change.
    pub fn plan(&self) -> Arc<Plan> {
        if let Some(plan) = self.whole.get() {
            return plan.clone();
        }
        // Planning runs on rayon, where waiting for another thread's initialization could deadlock.
        let plan = Arc::new(self.plan_for(self.requirements().collect()));
        self.whole.get_or_init(|| plan).clone()
    }

    /// The steps of [`Self::plan`] that one requirement uses, and the edges between them. It takes planning all who
    /// share a source with that one, so it is kept until the next change.
    pub fn subgraph(&self, name: &str) -> Option<Plan> {
        let requirement = self.members.get(name)?;
        let parts = || self.parts.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(part) = parts().get(name) {
            return Some(part.clone());
        }
        let part = self.plan_around(requirement).used_by_one(name);
        let mut parts = parts();
        if parts.len() >= KEPT_PARTS {
            parts.clear();
        }
        parts.insert(requirement.name().clone(), part.clone());
        Some(part)
    }

    /// Counts the steps of a requirement's [subgraph](Self::subgraph). For the fewest steps, and without conflicts,
    /// this looks only at the sites that the requirement uses.
    pub fn integration(&self, name: &str) -> Option<Integration> {
        let requirement = self.members.get(name)?;
        let lay_out = || {
            let logicals: Vec<_> = self.requirements().map(|it| it.logical(Reach::All)).collect();
            Layout::of(logicals.iter().flat_map(|logical| &logical.ends), &self.join_counts)
        };
        let layout = self.layout.get_or_init(|| (self.model.is_none() && self.conflicts().is_empty()).then(lay_out));
        Some(match layout {
            Some(layout) if !self.may_skip_a_choice_of_columns(requirement) => {
                layout.usage(&requirement.logical(Reach::All).ends)
            }
            _ => self.plan_around(requirement).integration(name),
        })
    }

    /// Whether a step that the layout has may be left out, which depends on the columns that others add upstream.
    fn may_skip_a_choice_of_columns(&self, requirement: &Requirement) -> bool {
        let logical = requirement.logical(Reach::All);
        logical.chooses_columns()
            && Layout::of(&logical.ends, &self.join_counts).steps().count()
                > self.plan_for(vec![requirement]).keys.len()
    }

    /// One valid flow that does what all the requirements do, with writers ahead of their readers.
    pub fn runnable_flow(&self) -> Result<Flow, MergeError> {
        match self.conflicts().into_iter().next() {
            Some(conflict) => Err(conflict.into()),
            None => Ok(self.plan().flow()?.clone()),
        }
    }

    /// A plan that is right about the steps of one requirement. Only those that share a source with it need be in it.
    fn plan_around(&self, requirement: &Requirement) -> Arc<Plan> {
        if self.model.is_some() || self.whole.get().is_some() {
            return self.plan();
        }
        let sharers = requirement.sources().iter().flat_map(|source| &self.sources[source]);
        let neighbours: BTreeSet<_> = sharers.chain([requirement.name()]).collect();
        Arc::new(self.plan_for(neighbours.into_iter().map(|name| &self.members[name]).collect()))
    }

    fn plan_for(&self, requirements: Vec<&Requirement>) -> Plan {
        self.model.as_deref().unwrap_or(&FewestSteps).choose(&Planner::new(self, requirements))
    }
}
