//! Finds the flows of an estate that share the most work, and what merging them would save.
//!
//! `groups` puts flows that start with the same work together, through an index and without comparing pairs. It keeps
//! apart those that `obstacles` says cannot run as one. Each group is then planned, merged and separately.

mod branches;
mod groups;
mod obstacles;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::Arc;

use braid_schema::{Dataset, Flow, Operation, StepKind};
pub(crate) use branches::Branches;
use groups::Group;
pub use obstacles::Obstacle;
use rayon::prelude::*;

use super::{MultiFlow, Plan, Requirement, RunTime};
use crate::Cancel;
use crate::cost::{Estimate, estimate};

/// The part of their time that flows must save to be listed, if all that they have in common is what they read.
const LEAST_SHARE: f64 = 0.05;

/// What merging some flows would save. A flow is in at most one saving that has no obstacle.
#[derive(Debug, Clone, PartialEq)]
pub struct Saving {
    /// In name order.
    pub flows: Vec<Arc<str>>,
    /// The steps of the merged graph that several of them use.
    pub shared_steps: usize,
    /// The datasets that those steps read.
    pub shared_sources: Vec<Dataset>,
    /// Under the objective of the fewest steps.
    pub steps: Comparison<usize>,
    /// Under the objective of the least run time.
    pub seconds: Comparison<f64>,
    /// The datasets for which nobody gave a row count.
    pub assumed: Vec<Dataset>,
    /// Some of their work is left out of both times.
    pub is_partial: bool,
    pub obstacles: Vec<Obstacle>,
}

/// Merged is never more than separate, and is the same if an obstacle stands in the way.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Comparison<T> {
    pub separate: T,
    pub merged: T,
}

/// Remembers each group's figures, so that a change to the estate costs only the planning of the groups that it touches.
#[derive(Default)]
pub struct SavingsFinder {
    objective: Arc<RunTime>,
    known: BTreeMap<Vec<Arc<str>>, Measured>,
}

/// A group, and its saving if that is worth listing.
type Measured = (Group, Option<Arc<Saving>>);

impl SavingsFinder {
    /// The most seconds first, then the most steps. `None` if it was cancelled.
    pub fn find(&mut self, estate: &MultiFlow, objective: &Arc<RunTime>, cancel: &Cancel) -> Option<Vec<Arc<Saving>>> {
        self.find_among(estate, &|_| true, objective, cancel)
    }

    /// The same for some of the flows. The others can still stand in their way.
    pub fn find_among(
        &mut self,
        estate: &MultiFlow,
        is_wanted: &dyn Fn(&str) -> bool,
        objective: &Arc<RunTime>,
        cancel: &Cancel,
    ) -> Option<Vec<Arc<Saving>>> {
        if self.objective != *objective {
            *self = Self { objective: objective.clone(), known: BTreeMap::new() };
        }
        let measured = groups::groups(estate, is_wanted, cancel)?.into_par_iter().map(|group| {
            let names: Vec<_> = group.members.iter().map(|member| member.name().clone()).collect();
            let saving = match self.known.get(&names) {
                Some((known, saving)) if known.is_same(&group) => saving.clone(),
                _ if cancel.is_cancelled() => return None,
                _ => measure(&group, objective).map(Arc::new),
            };
            Some((names, (group, saving)))
        });
        self.known = measured.collect::<Option<_>>()?;
        let mut savings: Vec<_> = self.known.values().filter_map(|(_, saving)| saving.clone()).collect();
        savings.sort_by(|a, b| b.saved_seconds().total_cmp(&a.saved_seconds()).then(b.size().cmp(&a.size())));
        Some(savings)
    }
}

impl Saving {
    pub fn saved_steps(&self) -> usize {
        self.steps.separate - self.steps.merged
    }

    pub fn saved_seconds(&self) -> f64 {
        self.seconds.separate - self.seconds.merged
    }

    /// Ranks by steps: those saved, and then those shared.
    pub fn size(&self) -> (usize, usize) {
        (self.saved_steps(), self.shared_steps)
    }
}

/// `None` if the flows have nothing in common but tables that are cheap to read again.
fn measure(Group { members, is_by_read, obstacles }: &Group, objective: &Arc<RunTime>) -> Option<Saving> {
    let members = &members.iter().map(Requirement::detached).collect::<Vec<_>>();
    let is_mergeable = obstacles.iter().all(|obstacle| matches!(obstacle, Obstacle::OppositeBranches { .. }));
    let merged = if is_mergeable { plan(members, None) } else { plan(&without_contact(members), None) };
    let graph = merged.graph();
    let shared: Vec<_> = graph.step_ids().filter(|id| merged.used_by(*id).len() > 1).map(|id| graph.step(id)).collect();
    if shared.is_empty() {
        return None;
    }
    let timed = |plan: &Plan| estimate(plan.graph(), objective.statistics());
    let alone: Vec<(usize, Estimate)> = members
        .iter()
        .map(|member| {
            let member = std::slice::from_ref(member);
            (plan(member, None).graph().steps.len(), timed(&plan(member, Some(objective))))
        })
        .collect();
    let steps: usize = alone.iter().map(|(steps, _)| steps).sum();
    let seconds: f64 = alone.iter().map(|(_, estimate)| estimate.seconds()).sum();
    let merged_steps = if is_mergeable { graph.steps.len().min(steps) } else { steps };
    let merged_seconds = if obstacles.is_empty() { timed(&plan(members, Some(objective))).seconds() } else { seconds };
    // Sums of the same times in another order differ in their last digits.
    let merged_seconds = if merged_seconds < seconds * (1.0 - 1e-9) { merged_seconds } else { seconds };
    let shares_more_than_reads = !is_by_read && shared.iter().any(|step| step.kind() != StepKind::Source);
    (shares_more_than_reads || merged_seconds < (1.0 - LEAST_SHARE) * seconds).then(|| Saving {
        flows: members.iter().map(|member| member.name().clone()).collect(),
        shared_steps: shared.len(),
        shared_sources: distinct(shared.iter().flat_map(|step| step.operation.datasets_read())),
        steps: Comparison { separate: steps, merged: merged_steps },
        seconds: Comparison { separate: seconds, merged: merged_seconds },
        assumed: distinct(alone.iter().flat_map(|(_, estimate)| estimate.assumed())),
        is_partial: alone.iter().any(|(_, estimate)| estimate.is_partial()),
        obstacles: obstacles.clone(),
    })
}

fn plan(members: &[Requirement], objective: Option<&Arc<RunTime>>) -> Arc<Plan> {
    let mut multi_flow = MultiFlow::default();
    multi_flow.set_cost_model(objective.map(|objective| objective.clone() as _));
    members.iter().for_each(|member| multi_flow.insert(member.clone()));
    multi_flow.plan()
}

/// The flows as they would be if each wrote datasets of its own, which shows what conflicting flows have in common.
fn without_contact(members: &[Requirement]) -> Vec<Requirement> {
    let apart = |member: &Requirement| {
        let mut flow = Flow::clone(member.flow());
        rename_written(&mut flow, member);
        Requirement::prepare(member.name().clone(), Arc::new(flow))
    };
    members.iter().map(apart).collect()
}

fn rename_written(flow: &mut Flow, member: &Requirement) {
    for step in &mut flow.steps {
        if let Operation::Call(call) = &mut step.operation {
            call.body.iter_mut().for_each(|body| rename_written(body, member));
        }
        for dataset in step.operation.datasets_mut().filter(|dataset| member.footprint().writes(dataset)) {
            dataset.namespace = format!("{} of {}", dataset.namespace, member.name());
        }
    }
}

fn distinct<'a>(datasets: impl Iterator<Item = &'a Dataset>) -> Vec<Dataset> {
    let by_key: BTreeMap<_, _> = datasets.map(|dataset| (dataset.key(), dataset)).collect();
    by_key.into_values().cloned().collect()
}
