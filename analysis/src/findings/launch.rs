//! The flows that something outside the estate starts. Files hold no schedules, so unless the user names these they
//! are assumed, and generously: a wrong guess must keep a flow, not retire it.

use std::sync::Arc;

use braid_schema::{DatasetKind, Flow, Operation};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::census::{Census, holds_data};
use super::names::{folder_of, is_part_of, path_of};

/// A callee with this many callers is a utility, such as logging, and to call it does not make a flow a job.
pub(super) const UTILITY_CALLERS: usize = 5;

#[derive(Debug, Clone, Serialize)]
pub struct EntryPoint {
    pub flow: Arc<str>,
    pub reason: &'static str,
}

/// Each with its position.
pub(super) fn entry_points(census: &Census<'_>) -> Vec<(usize, EntryPoint)> {
    let assumed = if are_named(census) { FxHashMap::default() } else { assume(census) };
    let entries = census.production().filter_map(|(position, flow)| {
        let written = &flow.references.writes;
        let defines_views = !written.is_empty() && written.iter().all(|dataset| dataset.kind == DatasetKind::View);
        let reason = match assumed.get(&position) {
            _ if flow.is_entry_point => "The settings name it.",
            _ if flow.is_trigger => "It is a trigger, which its database runs.",
            _ if defines_views
                && census.estate.is_read_outside.is_none()
                && census.callers(position).next().is_none() =>
            {
                "Assumed: it defines a view, which is read and never called."
            }
            reason => *reason?,
        };
        Some((position, EntryPoint { flow: flow.name.clone(), reason }))
    });
    entries.collect()
}

/// With the reason for each.
fn assume(census: &Census<'_>) -> FxHashMap<usize, &'static str> {
    let jobs = jobs(census);
    let mut sizes = FxHashMap::<&str, usize>::default();
    census.flows.iter().for_each(|flow| *sizes.entry(path_of(&flow.name)).or_default() += 1);
    // The flows of an export stand beside those of their file, and the others beside those of their folder.
    let home = |flow: usize| {
        let name = &*census.flows[flow].name;
        if sizes[path_of(name)] > 1 { path_of(name) } else { folder_of(name) }
    };
    // How many more of the other flows there are run by a job than have no caller.
    let mut leads = FxHashMap::<&str, isize>::default();
    for (position, _) in census.production().filter(|(position, _)| !jobs.contains(position)) {
        let lead = leads.entry(home(position)).or_default();
        *lead += isize::from(census.callers(position).any(|caller| jobs.contains(&caller)));
        *lead -= isize::from(census.callers(position).next().is_none());
    }
    let mut assumed = FxHashMap::default();
    for circle in uncalled(census) {
        let reason = match circle[..] {
            [flow] if is_switched_off(&census.flows[flow].flow) => continue,
            [flow] if jobs.contains(&flow) => "Assumed: it is a job, and nothing calls it.",
            [flow] if leads[home(flow)] > 0 => continue,
            [_] => "Assumed: jobs do not run most of the flows beside it, so a scheduler may.",
            _ => "Assumed: it is one of several flows that call one another, and nothing else calls them.",
        };
        assumed.extend(circle.into_iter().map(|flow| (flow, reason)));
    }
    assumed
}

/// The flows, and the circles of flows, that production does not call, not even in a disabled step.
fn uncalled(census: &Census<'_>) -> Vec<Vec<usize>> {
    let mut calls = DiGraph::<(), ()>::new();
    let nodes: Vec<_> = census.flows.iter().map(|_| calls.add_node(())).collect();
    for (caller, flow) in census.production() {
        calls.extend_with_edges(flow.callees.iter().map(|callee| (nodes[caller], nodes[*callee])));
    }
    let circles = kosaraju_scc(&calls).into_iter().filter_map(|circle| {
        let members: FxHashSet<usize> = circle.iter().map(|node| node.index()).collect();
        let is_uncalled = |flow: &usize| {
            let counted = &census.flows[*flow];
            !counted.is_test
                && counted.disabled_calls.is_empty()
                && census.callers(*flow).all(|it| members.contains(&it))
        };
        members.iter().all(is_uncalled).then(|| members.iter().copied().collect::<Vec<_>>())
    });
    circles.collect()
}

pub(super) fn are_named(census: &Census<'_>) -> bool {
    census.production().any(|(_, flow)| flow.is_entry_point)
}

/// Whether it has disabled steps, and no other step does anything.
pub(super) fn is_switched_off(flow: &Flow) -> bool {
    flow.steps.iter().any(|step| step.disabled) && !flow.enabled_steps().any(|step| step.operation.has_side_effect())
}

/// The flows that run others, beside their own parts, without handing them rows.
fn jobs(census: &Census<'_>) -> FxHashSet<usize> {
    let callers = census.callees();
    let jobs = census.production().filter(|(_, counted)| {
        let flow = &counted.flow;
        let with_rows: FxHashSet<_> =
            flow.edges.iter().filter(|edge| edge.carries_rows()).flat_map(|edge| [edge.from, edge.to]).collect();
        let has_parts = counted.references.calls.iter().any(|callee| is_part_of(&callee.name, &counted.name));
        let has_own_work =
            has_parts || flow.enabled_steps().flat_map(|step| step.operation.datasets_written()).any(holds_data);
        flow.step_ids().filter(|id| !with_rows.contains(id)).any(|id| match &flow.step(id).operation {
            Operation::Call(call) if is_part_of(&call.callee, &counted.name) => false,
            Operation::Call(call) => !has_own_work || callers.get(&*call.callee).is_none_or(|it| *it < UTILITY_CALLERS),
            _ => false,
        })
    });
    jobs.map(|(position, _)| position).collect()
}
