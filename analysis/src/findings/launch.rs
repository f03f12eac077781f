//! The flows that something outside the estate starts. Files hold no schedules, so unless the user names these they
//! are assumed, and generously: a wrong guess must keep a flow, not retire it.

use std::sync::Arc;

use braid_schema::{Flow, Operation};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::census::{Census, holds_data};
use super::enabled;
use super::names::folder_of;

/// A callee with this many callers is a utility, such as logging, and to call it does not make a flow a job.
pub(super) const UTILITY_CALLERS: usize = 5;

#[derive(Debug, Clone, Serialize)]
pub struct EntryPoint {
    pub flow: Arc<str>,
    pub reason: &'static str,
}

/// Each with its position.
pub(super) fn entry_points(census: &Census<'_>) -> Vec<(usize, EntryPoint)> {
    let entry = |flow: usize, reason| (flow, EntryPoint { flow: census.flows[flow].name.clone(), reason });
    if are_named(census) {
        let named = census.production().filter(|(_, flow)| flow.is_entry_point);
        return named.map(|(flow, _)| entry(flow, "The settings name it.")).collect();
    }
    let jobs = jobs(census);
    // How many more of each folder's other flows are run by a job than have no caller.
    let mut leads = FxHashMap::<&str, isize>::default();
    for (position, flow) in census.production().filter(|(position, _)| !jobs.contains(position)) {
        let lead = leads.entry(folder_of(&flow.name)).or_default();
        *lead += isize::from(census.callers(position).any(|caller| jobs.contains(&caller)));
        *lead -= isize::from(census.callers(position).next().is_none());
    }
    let uncalled = census.production().filter(|(position, flow)| {
        census.callers(*position).next().is_none() && flow.disabled_calls.is_empty() && !is_switched_off(&flow.flow)
    });
    let assumed = uncalled.filter_map(|(position, flow)| match jobs.contains(&position) {
        true => Some(entry(position, "Assumed: it is a job, and nothing calls it.")),
        false => (leads[folder_of(&flow.name)] <= 0)
            .then(|| entry(position, "Assumed: jobs do not run most flows of its folder, so a scheduler may.")),
    });
    assumed.collect()
}

pub(super) fn are_named(census: &Census<'_>) -> bool {
    census.production().any(|(_, flow)| flow.is_entry_point)
}

/// Whether it has disabled steps, and no other step does anything.
pub(super) fn is_switched_off(flow: &Flow) -> bool {
    flow.steps.iter().any(|step| step.disabled) && !enabled(flow).any(|step| step.operation.has_side_effect())
}

/// The flows that run others without handing them rows.
fn jobs(census: &Census<'_>) -> FxHashSet<usize> {
    let callers = census.callees();
    let jobs = census.production().filter(|(_, counted)| {
        let flow = &counted.flow;
        let with_rows: FxHashSet<_> =
            flow.edges.iter().filter(|edge| edge.carries_rows()).flat_map(|edge| [edge.from, edge.to]).collect();
        let has_own_work = enabled(flow).flat_map(|step| step.operation.datasets_written()).any(holds_data);
        flow.step_ids().filter(|id| !with_rows.contains(id)).any(|id| match &flow.step(id).operation {
            Operation::Call(call) => !has_own_work || callers.get(&*call.callee).is_none_or(|it| *it < UTILITY_CALLERS),
            _ => false,
        })
    });
    jobs.map(|(position, _)| position).collect()
}
