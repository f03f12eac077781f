//! What a step waits for when several control edges lead to it, which each tool decides in its own way.

use std::collections::HashSet;

use braid_schema::{Edge, Flow, Operation, Step, StepId};

use super::connect::Merging;

pub(super) struct Waiting<'a> {
    flow: &'a Flow,
    is_job: bool,
    /// An entry runs whenever a hop arrives, as in Kettle and Hop. In other tools' jobs it waits for all of them.
    runs_on_each: bool,
    /// For control edges that are not hops between a job's entries.
    ordering: Merging,
    /// The steps of the file that hold others, and so became one step that opens and one that closes.
    containers: HashSet<&'a str>,
    /// The steps of the file that are set to wait for any one edge.
    eager: HashSet<&'a str>,
    /// The steps at which some edge may never arrive, though they run.
    unsure: HashSet<StepId>,
}

impl<'a> Waiting<'a> {
    pub(super) fn of(flow: &'a Flow) -> Self {
        let start = flow.steps.iter().find(|step| step.is_start());
        let mut opened = HashSet::new();
        let passes = flow.steps.iter().filter(|step| matches!(step.operation, Operation::Pass { .. }));
        let containers = passes.filter_map(|step| step.origin.as_deref()).filter(|name| !opened.insert(*name));
        let is_eager = |step: &&Step| {
            ["waits for", "waits_for"].iter().any(|key| step.settings.get(*key).is_some_and(|it| it.starts_with("any")))
        };
        let mut waiting = Self {
            flow,
            is_job: start.is_some(),
            runs_on_each: start
                .and_then(|it| it.vendor_type.as_ref())
                .is_none_or(|it| it.eq_ignore_ascii_case("special")),
            ordering: Merging::All,
            containers: containers.collect(),
            eager: flow.steps.iter().filter(is_eager).filter_map(|step| step.origin.as_deref()).collect(),
            unsure: HashSet::new(),
        };
        let control = || flow.edges.iter().filter(|edge| !edge.carries_rows());
        if control().any(|edge| edge.output.is_some() && !waiting.is_job_hop(edge)) {
            waiting.ordering = Merging::Taken;
        }
        let chooses = |edge: &&Edge| edge.output.as_deref().is_some_and(|port| port != Edge::SUCCESS);
        let routers = flow.step_ids().filter(|&id| matches!(flow.step(id).operation, Operation::Router { .. }));
        let choosing: HashSet<StepId> = control().filter(chooses).map(|edge| edge.from).chain(routers).collect();
        // A container ends when all in it that started has ended.
        let is_unsure =
            |it: &&Edge| choosing.contains(&it.from) || (!choosing.is_empty() && waiting.is_container(it.to));
        let unsure = control().filter(is_unsure).map(|edge| edge.to).collect();
        Self { unsure, ..waiting }
    }

    pub(super) fn merging(&self, edge: &Edge) -> Merging {
        let [from, to] = [edge.from, edge.to].map(|step| self.flow.step(step));
        // Hop's join action is the one entry that waits for the branches that lead to it.
        let is_join = to.vendor_type.as_ref().is_some_and(|vendor| vendor.eq_ignore_ascii_case("join"));
        let is_eager = from.origin != to.origin && to.origin.as_deref().is_some_and(|name| self.eager.contains(name));
        let closes = self.is_container(edge.to) && !to.settings.keys().any(|key| key.starts_with("waits"));
        match (edge.carries_rows(), self.is_job_hop(edge)) {
            (true, _) => Merging::All,
            _ if is_eager && !closes => Merging::Each,
            (_, false) => self.ordering,
            _ if self.runs_on_each && !is_join => Merging::Each,
            _ if is_join || self.unsure.contains(&edge.to) => Merging::Taken,
            _ => Merging::All,
        }
    }

    /// Whether it leads from one entry of a job to another, and not from step to step inside one.
    pub(super) fn is_job_hop(&self, edge: &Edge) -> bool {
        let [from, to] = [edge.from, edge.to].map(|step| &self.flow.step(step).origin);
        self.is_job && !edge.carries_rows() && (from.is_none() || from != to)
    }

    pub(super) fn is_container(&self, step: StepId) -> bool {
        self.flow.step(step).origin.as_deref().is_some_and(|name| self.containers.contains(name))
    }
}
