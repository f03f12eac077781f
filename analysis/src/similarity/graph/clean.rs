//! The paper's cleaning: drops the steps that reach no target, and puts filters ahead.

use braid_schema::{
    DatasetKind, Edge, EdgeKind, Flow, JoinKind, Matching, Operation, Routing, SideEffect, Step, StepId,
};

use super::dates;
use super::inline::inline_helper_columns;
use crate::rewrite;

pub(super) struct Cleaned {
    pub flow: Flow,
    /// For each step, the step of the original that it is, or is a part of.
    pub origins: Vec<StepId>,
    /// No step leads to an end, so all were kept.
    pub is_aimless: bool,
}

/// Pruning comes first, because a branch that only logs would keep a filter from moving.
/// It keeps the steps that lead to one that `is_end` accepts.
pub(super) fn clean(flow: &Flow, is_end: fn(&Step) -> bool) -> Cleaned {
    let pruned = prune(flow, is_end);
    let mut standard = rewrite::standardize(&pruned.flow);
    inline_helper_columns(&mut standard.flow);
    let origins = standard.origins.iter().map(|step| pruned.origins[step.index()]).collect();
    Cleaned { flow: standard.flow, origins, ..pruned }
}

/// Whether it does anything, so that a flow under construction may yet lead it to a target. The target that a bare
/// query is given does not count, since its author has not chosen one.
pub(super) fn is_work(step: &Step) -> bool {
    match step.operation {
        Operation::Target(_) if is_query_result(step) => false,
        Operation::Pass { .. } => is_outcome(step),
        _ => !step.disabled,
    }
}

/// Whether it is the target that a bare query is given, which is named after the query's file.
pub(crate) fn is_query_result(step: &Step) -> bool {
    step.vendor_type.as_deref() == Some("SELECT")
        && matches!(&step.operation, Operation::Target(target) if target.dataset.kind != DatasetKind::File)
}

/// Whether running it matters even if no step follows it.
pub(super) fn is_outcome(step: &Step) -> bool {
    !step.disabled
        && match step.operation {
            Operation::Pass { effect: SideEffect::Log | SideEffect::Wait } => false,
            // It stands for something that moves no rows, such as dropping a table.
            Operation::Pass { effect: SideEffect::None } => !step.settings.is_empty(),
            _ => step.operation.has_side_effect(),
        }
}

fn prune(flow: &Flow, is_end: fn(&Step) -> bool) -> Cleaned {
    let mut live = live_steps(flow, is_end);
    let is_aimless = !live.contains(&true);
    let simplify = if is_aimless { Step::clone } else { without_logging };
    if is_aimless {
        live.fill(true);
    }
    let origins: Vec<_> = flow.step_ids().filter(|step| live[step.index()]).collect();
    let new_id = |step: StepId| StepId(origins.partition_point(|kept| *kept < step) as u32);
    let edges = flow.edges.iter().filter(|edge| live[edge.to.index()]);
    let mut pruned = Flow {
        columns: flow.columns.clone(),
        steps: origins.iter().map(|step| simplify(flow.step(*step))).collect(),
        edges: edges.map(|edge| Edge { from: new_id(edge.from), to: new_id(edge.to), ..edge.clone() }).collect(),
        ..Flow::default()
    };
    turn_one_way_routers_into_filters(&mut pruned);
    pruned.steps.iter_mut().for_each(turn_lookup_of_all_matches_into_join);
    let expressions = pruned.steps.iter_mut().flat_map(|step| step.operation.expressions_mut());
    expressions.for_each(|expr| expr.transform(&mut dates::respell));
    Cleaned { flow: pruned, origins, is_aimless }
}

fn live_steps(flow: &Flow, is_end: fn(&Step) -> bool) -> Vec<bool> {
    let mut predecessors = vec![Vec::new(); flow.steps.len()];
    flow.edges.iter().for_each(|edge| predecessors[edge.to.index()].push(edge.from));
    let mut live: Vec<_> = flow.steps.iter().map(is_end).collect();
    let mut pending: Vec<_> = flow.step_ids().filter(|step| live[step.index()]).collect();
    while let Some(step) = pending.pop() {
        let reached = predecessors[step.index()].iter().filter(|it| !std::mem::replace(&mut live[it.index()], true));
        pending.extend(reached);
    }
    live
}

fn without_logging(step: &Step) -> Step {
    let mut step = step.clone();
    if let Operation::Pass { effect: effect @ SideEffect::Log } = &mut step.operation {
        *effect = SideEffect::None;
    }
    step
}

fn turn_lookup_of_all_matches_into_join(step: &mut Step) {
    if let Operation::Lookup { condition, matching: Matching::All, required } = &step.operation {
        let kind = if *required { JoinKind::Inner } else { JoinKind::Left };
        step.operation = Operation::Join { kind, condition: condition.clone(), sorted: false };
    }
}

/// A drawn filter often sends its other rows to a do-nothing step. With that gone, it is the filter that SQL has.
fn turn_one_way_routers_into_filters(flow: &mut Flow) {
    let topology = flow.topology();
    let condition = |step: StepId| {
        let Operation::Router { routing: Routing::First | Routing::Every, cases } = &flow.step(step).operation else {
            return None;
        };
        let (first, others) = cases.split_first().filter(|_| !topology.inputs(step).is_empty())?;
        if others.iter().any(|case| case.port == first.port) {
            return None;
        }
        let is_on_first = |edge: &&Edge| edge.kind == EdgeKind::Data && edge.output.as_ref() == Some(&first.port);
        first.condition.clone().filter(|_| topology.outgoing(step).iter().all(is_on_first))
    };
    let conditions: Vec<_> = flow.step_ids().map(condition).collect();
    for edge in flow.edges.iter_mut().filter(|edge| conditions[edge.from.index()].is_some()) {
        edge.output = None;
    }
    for (step, condition) in flow.steps.iter_mut().zip(conditions) {
        if let Some(condition) = condition {
            step.operation = Operation::Filter { condition };
        }
    }
}
