//! A flow as its author drew it: the steps that came from one step of the file count as one.

use std::collections::BTreeSet;

use braid_schema::{Flow, Operation, Routing, SideEffect, Step, StepId, StepKind};
use rustc_hash::FxHashMap;

use crate::similarity::is_query_result;

/// The most steps in a context.
const MAX_CONTEXT: usize = 4;
/// The most contexts of one length that a step has. Only a hub behind hubs has more, and keeps the first by their labels.
const MAX_PATHS: usize = 64;

/// Without disabled steps and hops.
pub struct Outline<'a> {
    flow: &'a Flow,
    pub steps: Vec<DrawnStep<'a>>,
}

pub struct DrawnStep<'a> {
    /// Its type in its tool, or its kind if no tool drew it.
    pub label: &'a str,
    /// The step that tells most of what it does.
    pub main: StepId,
    /// The step that its rows leave from.
    pub last: StepId,
    /// Positions in the outline.
    pub before: BTreeSet<usize>,
    pub after: BTreeSet<usize>,
    /// Rows leave it, not only control.
    pub(super) sends_rows: bool,
}

/// The labels along a path, up to a step.
pub(super) type Context<'a> = Vec<&'a str>;

impl<'a> Outline<'a> {
    pub fn of(flow: &'a Flow) -> Self {
        let mut steps: Vec<DrawnStep<'a>> = Vec::new();
        let mut by_origin = FxHashMap::default();
        let mut places = vec![None; flow.steps.len()];
        for &id in flow.topology().order().iter().filter(|id| !flow.step(**id).disabled) {
            let step = flow.step(id);
            let drawn = step.origin.as_deref().zip(step.vendor_type.as_deref());
            let place = drawn.map_or(steps.len(), |drawn| *by_origin.entry((drawn, step.line)).or_insert(steps.len()));
            if place == steps.len() {
                let label = drawn.map_or(step.label(), |(_, vendor_type)| vendor_type);
                let (before, after) = Default::default();
                steps.push(DrawnStep { label, main: id, last: id, before, after, sends_rows: false });
            }
            steps[place].last = id;
            if !is_plumbing(step) || is_plumbing(flow.step(steps[place].main)) {
                steps[place].main = id;
            }
            places[id.index()] = Some(place);
        }
        for edge in &flow.edges {
            if let (Some(from), Some(to)) = (places[edge.from.index()], places[edge.to.index()])
                && from != to
            {
                steps[from].after.insert(to);
                steps[from].sends_rows |= edge.carries_rows();
                steps[to].before.insert(from);
            }
        }
        Self { flow, steps }
    }

    /// The positions of the steps that neither write their rows nor hand them on, and of routers with an unused case.
    pub fn open_ends(&self) -> Vec<usize> {
        let used: BTreeSet<_> = self.flow.edges.iter().map(|edge| (edge.from, edge.output.as_deref())).collect();
        let is_result = |place: &usize| {
            let step = self.flow.step(self.steps[*place].main);
            step.origin.is_none() && is_query_result(step)
        };
        let is_open = |drawn: &DrawnStep<'_>| match &self.flow.step(drawn.main).operation {
            Operation::Target(_) | Operation::Pass { effect: SideEffect::Abort } => false,
            Operation::Router { cases, .. } if cases.iter().any(|it| !used.contains(&(drawn.main, Some(&it.port)))) => {
                true
            }
            _ => drawn.after.iter().all(is_result),
        };
        (0..self.steps.len()).filter(|place| is_open(&self.steps[*place])).collect()
    }

    /// By position, the contexts of each step, shortest first.
    pub(super) fn contexts(&self) -> Vec<Vec<Context<'a>>> {
        let mut all: Vec<Vec<Context<'a>>> = self.steps.iter().map(|step| vec![vec![step.label]]).collect();
        for length in 1..MAX_CONTEXT {
            for (place, step) in self.steps.iter().enumerate() {
                let shorter = step.before.iter().flat_map(|before| &all[*before]).filter(|path| path.len() == length);
                let shorter: BTreeSet<_> = shorter.collect();
                let longer = shorter.into_iter().take(MAX_PATHS).map(|path| [&path[..], &[step.label]].concat());
                let longer: Vec<_> = longer.collect();
                all[place].extend(longer);
            }
        }
        all
    }

    /// By position, whether a step gives any column.
    pub(super) fn has_rows(&self) -> Vec<bool> {
        let outputs = self.flow.topology().outputs();
        self.steps.iter().map(|step| !outputs[step.last.index()].is_empty()).collect()
    }

    /// What a step shares with those of other tools, unless it is opaque.
    pub(super) fn kind(&self, place: usize) -> Option<StepKind> {
        Some(self.flow.step(self.steps[place].main).kind()).filter(|kind| *kind != StepKind::Opaque)
    }
}

/// What an importer adds around the operation that a drawn step is for.
fn is_plumbing(step: &Step) -> bool {
    matches!(
        step.operation,
        Operation::Derive { .. }
            | Operation::Project { .. }
            | Operation::Union { .. }
            | Operation::Router { routing: Routing::RoundRobin, .. }
    )
}
