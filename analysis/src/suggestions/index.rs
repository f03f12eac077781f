//! The estate's votes and subflows, kept up to date a flow at a time.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use braid_schema::{Call, DatasetKind, Flow, Operation, StepId};
use rustc_hash::FxHashMap;

use super::budget::Budget;
use super::draft::Draft;
use super::next::{Tally, Votes};
use super::outline::Outline;
use super::subflow::{Subflow, is_subflow_port};
use super::{OpenEnd, SubflowFit, SuggestionQuery, Suggestions, embed, feed};
use crate::Cancel;
use crate::canonical::fingerprint;

/// How many of a subflow's callers, the first by name, show what it is usually given.
const MAX_EXAMPLES: usize = 32;

/// The part of an insert that needs no index.
pub struct SuggestionEntry {
    flow: Arc<Flow>,
    fingerprint: String,
    votes: Votes,
}

#[derive(Default)]
pub struct SuggestionIndex {
    entries: FxHashMap<Arc<str>, SuggestionEntry>,
    /// The names of equal flows, by fingerprint. The first of them votes.
    copies: FxHashMap<String, BTreeSet<Arc<str>>>,
    tally: Tally,
    /// The flows that take rows from a caller or give rows to it.
    with_ports: BTreeSet<Arc<str>>,
    /// By the name of a flow that runs as a part of others, those others, each with its call.
    callers: BTreeMap<Arc<str>, BTreeMap<Arc<str>, StepId>>,
}

impl SuggestionEntry {
    pub fn new(flow: &Arc<Flow>) -> Self {
        Self { flow: flow.clone(), fingerprint: fingerprint(flow), votes: Votes::of(&Outline::of(flow)) }
    }
}

impl SuggestionIndex {
    /// Replaces the flow of this name, if there is one.
    pub fn insert(&mut self, name: Arc<str>, entry: SuggestionEntry) {
        self.remove(&name);
        if ports(&entry.flow).any(is_subflow_port) {
            self.with_ports.insert(name.clone());
        }
        for (step, call) in embedded_calls(&entry.flow) {
            self.callers.entry(call.callee.as_str().into()).or_default().entry(name.clone()).or_insert(step);
        }
        let copies = self.copies.entry(entry.fingerprint.clone()).or_default();
        if copies.first().is_none_or(|voter| name < *voter) {
            copies.first().into_iter().for_each(|voter| self.tally.remove(voter, &self.entries[voter].votes));
            self.tally.add(&name, &entry.votes);
        }
        copies.insert(name.clone());
        self.entries.insert(name, entry);
    }

    pub fn remove(&mut self, name: &str) {
        let Some(entry) = self.entries.remove(name) else { return };
        self.with_ports.remove(name);
        for (_, call) in embedded_calls(&entry.flow) {
            let callee = call.callee.as_str();
            if self.callers.get_mut(callee).is_some_and(|callers| callers.remove(name).is_some() && callers.is_empty())
            {
                self.callers.remove(callee);
            }
        }
        let Some(mut copies) = self.copies.remove(&entry.fingerprint) else { return };
        let has_voted = copies.first().is_some_and(|voter| **voter == *name);
        copies.remove(name);
        if has_voted {
            self.tally.remove(name, &entry.votes);
            copies.first().into_iter().for_each(|voter| self.tally.add(voter, &self.entries[voter].votes));
        }
        if !copies.is_empty() {
            self.copies.insert(entry.fingerprint, copies);
        }
    }

    pub fn suggest(&self, flow: &Flow, query: SuggestionQuery<'_>, cancel: &Cancel) -> Suggestions {
        let outline = Outline::of(flow);
        let ends = outline.open_ends();
        let draft = Draft::new(flow, ends.iter().map(|end| outline.steps[*end].last).collect());
        let mut budget = Budget::new(cancel);
        let mut subflows = self.subflows(&draft, query.name, &mut budget);
        let mut open_ends = self.next_steps(&outline, &ends, query.min_support);
        let mut lengths = open_ends.iter().map(|end| end.next_steps.len()).chain([subflows.len()]);
        let has_more = lengths.any(|length| length > query.first);
        subflows.truncate(query.first);
        open_ends.iter_mut().for_each(|end| end.next_steps.truncate(query.first));
        Suggestions { subflows, open_ends, has_more, truncated: budget.is_spent() }
    }

    /// What would come after the steps at these positions of an outline, were they its ends.
    pub fn next_steps(&self, outline: &Outline<'_>, ends: &[usize], min_support: usize) -> Vec<OpenEnd> {
        let (contexts, has_rows) = (outline.contexts(), outline.has_rows());
        let open_end = |end: &usize| {
            let kind = outline.kind(*end).filter(|_| has_rows[*end]);
            let next_steps = self.tally.next_steps(&contexts[*end], kind, min_support);
            OpenEnd { step: outline.steps[*end].main, next_steps }
        };
        ends.iter().map(open_end).collect()
    }

    fn subflows(&self, draft: &Draft<'_>, own_name: &str, budget: &mut Budget<'_>) -> Vec<SubflowFit> {
        // A flow with other ports, such as result rows, is run by its callers and is no part of them.
        let called = self
            .callers
            .keys()
            .filter(|name| self.entries.get(*name).is_some_and(|entry| ports(&entry.flow).next().is_none()));
        let mut fits = Vec::new();
        for name in self.with_ports.iter().chain(called).filter(|name| ***name != *own_name) {
            let flow = &self.entries[name].flow;
            if !budget.spend(flow.steps.len()) {
                break;
            }
            let callers = self.callers.get(name);
            let calls = callers.into_iter().flatten().take(MAX_EXAMPLES).filter_map(|(caller, step)| {
                let caller = &*self.entries[caller].flow;
                if let Operation::Call(call) = &caller.step(*step).operation { Some((caller, call)) } else { None }
            });
            let subflow = Subflow::new(name, flow, calls.collect(), callers.map_or(0, BTreeMap::len));
            let matched = embed::fits(&subflow, draft, budget);
            fits.extend(if matched.is_empty() { feed::fits(&subflow, draft, budget) } else { matched });
        }
        fits.sort_by_key(|it| (it.fit, !it.certain, Reverse((it.steps.len(), it.inputs.len(), it.callers))));
        fits
    }
}

fn ports(flow: &Flow) -> impl Iterator<Item = &braid_schema::Dataset> {
    let operations = flow.enabled_steps().map(|step| &step.operation);
    let datasets = operations.flat_map(|it| it.datasets());
    datasets.filter(|dataset| dataset.kind == DatasetKind::Port)
}

/// The calls whose callee runs as a part of the flow.
fn embedded_calls(flow: &Flow) -> impl Iterator<Item = (StepId, &Call)> {
    flow.step_ids().zip(&flow.steps).filter_map(|(id, step)| match &step.operation {
        Operation::Call(call) if call.body.is_some() && !step.disabled => Some((id, call)),
        _ => None,
    })
}
