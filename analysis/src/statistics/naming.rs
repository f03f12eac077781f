//! Finds the steps that a report means. Tools report their own steps, of which one may have become several.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashSet};

use braid_schema::{Edge, Flow, Operation, StepId, Topology};

use super::summary::ports;
use super::{Observation, PathCount};
use crate::cost::{Estimate, Statistics, estimate};

/// How many names a message offers.
const LISTED: usize = 8;

/// What a tool says of one step in one run.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct StepReport {
    /// Its name in the file, its name here, or its id.
    pub step: String,
    pub rows_in: Vec<Option<u64>>,
    pub rows_out: Option<u64>,
    pub seconds: Option<f64>,
    pub wait: Option<f64>,
    pub rounds: Option<u64>,
    /// By the name of a port, or of the step that it leads to.
    pub paths: Vec<(String, PathCount)>,
}

/// Why a report does not fit the flow.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Misfit {
    #[error("there is no step \"{step}\"; its steps are {known}")]
    UnknownStep { step: String, known: String },
    #[error("several steps are called \"{step}\": give one of the ids {ids}")]
    AmbiguousStep { step: String, ids: String },
    #[error("the step \"{0}\" is disabled, and never runs")]
    Disabled(String),
    #[error("the step \"{step}\" has no path \"{path}\"; its paths are {known}")]
    UnknownPath { step: String, path: String, known: String },
    #[error("the step \"{step}\" has {inputs} inputs, and rows are given for {given}")]
    Inputs { step: String, inputs: usize, given: usize },
}

pub struct StepNames<'a> {
    flow: &'a Flow,
    topology: Topology<'a>,
    /// By whether it is a name in the file, and by the folded name.
    steps: BTreeMap<(bool, String), Vec<StepId>>,
    defaults: OnceCell<Estimate>,
}

impl<'a> StepNames<'a> {
    pub fn of(flow: &'a Flow) -> Self {
        let mut steps = BTreeMap::<_, Vec<_>>::new();
        for (id, step) in flow.step_ids().zip(&flow.steps) {
            for (is_origin, name) in step.origin.iter().map(|it| (true, it)).chain([(false, &step.name)]) {
                steps.entry((is_origin, folded(name))).or_default().push(id);
            }
        }
        Self { flow, topology: flow.topology(), steps, defaults: OnceCell::new() }
    }

    /// Of a step that became several, the first gets the rows in and the last the rows out. Its time is divided among
    /// them as their default estimates are.
    pub fn observations(&self, report: &StepReport) -> Result<BTreeMap<u32, Observation>, Misfit> {
        let group = self.find(&report.step)?;
        let mut seen: BTreeMap<u32, Observation> = group.iter().map(|id| (id.0, Observation::default())).collect();
        for (id, share) in group.iter().zip(self.shares(&group)) {
            let step = seen.entry(id.0).or_default();
            (step.seconds, step.wait) = (report.seconds.map(|it| it * share), report.wait.map(|it| it * share));
            (step.rounds, step.is_apportioned) = (report.rounds, group.len() > 1 && report.seconds.is_some());
        }

        let entries = self.entries(&group);
        let given = report.rows_in.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
        if given > entries.len().max(1) {
            return Err(Misfit::Inputs { step: report.step.clone(), inputs: entries.len(), given });
        }
        // One number for several inputs may be their sum or the first, so it is left to the steps before to tell.
        let is_lookup = |edge: &&Edge| matches!(self.flow.step(edge.to).operation, Operation::Lookup { .. });
        if report.rows_in.len() > 1 || entries.len() == 1 || entries.first().is_some_and(is_lookup) {
            for (edge, rows) in entries.iter().zip(&report.rows_in[..given]) {
                let step = seen.entry(edge.to.0).or_default();
                step.rows_in.resize(self.topology.inputs(edge.to).len(), None);
                let port = self.topology.inputs(edge.to).iter().position(|input| input == edge);
                port.into_iter().for_each(|port| step.rows_in[port] = *rows);
            }
        }
        // What a lone source takes in is what it read.
        let read = report.rows_in.first().copied().flatten().filter(|_| entries.is_empty() && group.len() == 1);
        if let Some(exit) = self.exit(&group) {
            // Tools say that a step at the end of a flow gives no rows, and here it gives those that it wrote.
            let is_end = !entries.is_empty() && !self.topology.outgoing(exit).iter().any(|edge| edge.carries_rows());
            let is_target = matches!(self.flow.step(exit).operation, Operation::Target(_));
            let rows_out = report.rows_out.filter(|rows| *rows > 0 || !(is_end && is_target && given > 0));
            seen.entry(exit.0).or_default().rows_out = rows_out.or(read);
        }
        for (path, count) in &report.paths {
            let (id, port) = self.path(&group, &report.step, path)?;
            seen.entry(id.0).or_default().paths.insert(port.to_owned(), *count);
        }
        seen.retain(|_, step| *step != Observation::default());
        Ok(seen)
    }

    /// A name in the file comes before a name here, that before an id, and the exact spelling before another case.
    fn find(&self, name: &str) -> Result<Vec<StepId>, Misfit> {
        let (step, folded) = (name.trim().to_owned(), folded(name));
        let named = |is_origin: bool, is_exact: bool| {
            let spelling = |id: &StepId| {
                let step = self.flow.step(*id);
                step.origin.as_ref().filter(|_| is_origin).unwrap_or(&step.name).trim()
            };
            let ids = self.steps.get(&(is_origin, folded.clone()))?.iter().copied();
            let ids: Vec<_> = ids.filter(|id| !is_exact || spelling(id) == step).collect();
            let is_one = ids.len() == 1 || (is_origin && ids.iter().all(|id| spelling(id) == spelling(&ids[0])));
            (!ids.is_empty()).then_some((ids, is_one))
        };
        let by_id = || step.parse().ok().map(StepId).filter(|id| id.index() < self.flow.steps.len());
        let found = [(true, true), (false, true), (true, false), (false, false)]
            .into_iter()
            .find_map(|(is_origin, is_exact)| named(is_origin, is_exact))
            .or_else(|| Some((vec![by_id()?], true)));
        match found {
            Some((ids, true)) if ids.iter().all(|id| self.flow.step(*id).disabled) => Err(Misfit::Disabled(step)),
            Some((ids, true)) => Ok(ids.into_iter().filter(|id| !self.flow.step(*id).disabled).collect()),
            Some((ids, false)) => Err(Misfit::AmbiguousStep { step, ids: list(ids.iter().map(|id| id.0)) }),
            None => {
                // One step of the tool may have become several of one name.
                let mut seen = HashSet::new();
                let names = self.flow.steps.iter().filter(|step| seen.insert(&step.name)).take(LISTED + 1);
                let names: Vec<_> = names.map(|step| format!("\"{}\"", step.name)).collect();
                Err(Misfit::UnknownStep { step, known: list(names.into_iter()) })
            }
        }
    }

    fn shares(&self, group: &[StepId]) -> Vec<f64> {
        if group.len() == 1 {
            return vec![1.0];
        }
        let defaults = self.defaults.get_or_init(|| estimate(self.flow, &Statistics::default()));
        let all: f64 = group.iter().map(|id| defaults.step(*id).seconds).sum();
        group.iter().map(|id| defaults.step(*id).seconds / all).collect()
    }

    /// The edges that bring a group its rows.
    fn entries(&self, group: &[StepId]) -> Vec<&'a Edge> {
        let inputs = group.iter().flat_map(|id| self.topology.inputs(*id));
        inputs.copied().filter(|edge| group.binary_search(&edge.from).is_err()).collect()
    }

    /// The one step whose rows leave a group, or else the one with which it ends.
    fn exit(&self, group: &[StepId]) -> Option<StepId> {
        let readers = |id: StepId| self.topology.outgoing(id).iter().filter(|edge| edge.carries_rows());
        let leaves = |id: &StepId| readers(*id).any(|edge| group.binary_search(&edge.to).is_err());
        let mut exits: Vec<_> = group.iter().copied().filter(leaves).collect();
        if exits.is_empty() {
            exits.extend(group.iter().filter(|id| readers(**id).next().is_none()));
        }
        exits.first().copied().filter(|_| exits.len() == 1)
    }

    fn path(&self, group: &[StepId], step: &str, path: &str) -> Result<(StepId, &'a str), Misfit> {
        let all: Vec<_> = group.iter().flat_map(|id| ports(self.flow, *id).into_iter().map(|it| (*id, it))).collect();
        let is_meant = |name: &str| folded(name) == folded(path);
        let leads_there = |(id, port): &&(StepId, &str)| {
            let edges = self.topology.outgoing(*id).iter().filter(|edge| edge.output.as_deref() == Some(port));
            edges.map(|edge| self.flow.step(edge.to)).any(|to| is_meant(to.name_in_file()))
        };
        let by_port = all.iter().find(|(_, port)| *port == path).or(all.iter().find(|(_, port)| is_meant(port)));
        let by_step = || all.iter().find(leads_there).filter(|_| all.iter().filter(leads_there).count() == 1);
        by_port.or_else(by_step).copied().ok_or_else(|| Misfit::UnknownPath {
            step: step.to_owned(),
            path: path.to_owned(),
            known: list(all.iter().map(|(_, port)| format!("\"{port}\""))),
        })
    }
}

/// Case and the kind of white space make no difference.
fn folded(name: &str) -> String {
    name.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}

fn list(items: impl ExactSizeIterator<Item = impl ToString>) -> String {
    let more = if items.len() > LISTED { " and more" } else { "" };
    let listed: Vec<_> = items.take(LISTED).map(|item| item.to_string()).collect();
    if listed.is_empty() { "none".to_owned() } else { listed.join(", ") + more }
}
