//! Merges the logical forms of requirements into one graph.

mod assemble;
mod graph;
mod rewrites;

use std::collections::BTreeMap;
use std::sync::Arc;

use braid_schema::{Edge, Flow, InvalidFlow, MAX_MERGED_STEPS, StepId};
pub use rewrites::Rewrite;
use rustc_hash::FxHashMap;

use super::key::Key;
use super::layout::{JoinCounts, Layout};
use super::logical::{Logical, Origins};
use super::{Integration, Requirement};

/// The merged steps of a multi-flow, with the requirements that use each.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Plan {
    pub(super) flow: Flow,
    pub(super) keys: Vec<Key>,
    pub(super) users: Vec<Vec<Arc<str>>>,
    /// By the key of the step.
    pub(super) notes: FxHashMap<Key, Note>,
    /// By the name of the requirement.
    pub(super) origins: BTreeMap<Arc<str>, Arc<Origins>>,
}

/// How a step came about.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Note {
    /// The keys of the conditions that it tests.
    pub conditions: Vec<Key>,
    /// It narrows rows that were kept wide for others.
    pub is_residual: bool,
    pub is_roll_up: bool,
}

impl Plan {
    /// The steps and edges, which may be more than a valid flow holds. A control edge leads from each step that writes
    /// a dataset to the steps of other requirements that read it, unless the writer is part of a conflict.
    pub fn graph(&self) -> &Flow {
        &self.flow
    }

    /// The graph, if it is a valid flow and small enough to export.
    pub fn flow(&self) -> Result<&Flow, InvalidFlow> {
        self.flow.validate_within(MAX_MERGED_STEPS).map(|()| &self.flow)
    }

    /// Names a step by its content: the same in the whole plan and in every subgraph.
    pub fn step_key(&self, step: StepId) -> String {
        self.keys[step.index()].to_string()
    }

    /// In name order. Their number is the step's share counter.
    pub fn used_by(&self, step: StepId) -> &[Arc<str>] {
        &self.users[step.index()]
    }

    /// An edge serves those who use the step that it leads to.
    pub fn edge_used_by(&self, edge: &Edge) -> &[Arc<str>] {
        self.used_by(edge.to)
    }

    pub(super) fn steps_of(&self, name: &str) -> impl Iterator<Item = StepId> {
        self.flow.step_ids().filter(move |id| self.is_used_by(*id, name))
    }

    fn is_used_by(&self, step: StepId, name: &str) -> bool {
        self.used_by(step).binary_search_by(|it| (**it).cmp(name)).is_ok()
    }

    pub(super) fn integration(&self, name: &str) -> Integration {
        let (reused, added): (Vec<_>, Vec<_>) = self.steps_of(name).partition(|step| self.used_by(*step).len() > 1);
        Integration { reused_steps: reused.len(), added_steps: added.len() }
    }

    pub(super) fn used_by_one(&self, name: &str) -> Self {
        let mut part = Self::default();
        let (mut steps, mut columns) = (FxHashMap::default(), FxHashMap::default());
        for id in self.steps_of(name) {
            let mut step = self.flow.step(id).clone();
            step.operation.map_columns(&mut |column| {
                *columns.entry(column).or_insert_with(|| part.flow.add_column(self.flow.column(column).clone()))
            });
            steps.insert(id, part.flow.add_step(step));
            part.keys.push(self.keys[id.index()]);
            part.users.push(self.used_by(id).to_vec());
        }
        let inside =
            |edge: &Edge| Some(Edge { from: *steps.get(&edge.from)?, to: *steps.get(&edge.to)?, ..edge.clone() });
        part.flow.edges = self.flow.edges.iter().filter_map(inside).collect();
        part
    }
}

pub(super) struct Member<'a> {
    pub requirement: &'a Requirement,
    pub logical: Arc<Logical>,
    pub in_conflict: bool,
}

/// Plans requirements that come in name order.
pub(super) fn plan(members: &[Member<'_>], counts: &JoinCounts) -> Plan {
    assemble::assemble(&Layout::of(members.iter().flat_map(|member| &member.logical.ends), counts), members)
}
