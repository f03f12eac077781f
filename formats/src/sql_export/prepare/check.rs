//! Refuses a flow that does something besides moving rows between the tables of one database, and files.

use std::collections::{HashMap, HashSet};

use braid_schema::{Call, Edge, EdgeKind, Flow, Operation, SideEffect, StepId, Topology};

use crate::sql_export::Refusal;

/// A script stops at its first error, so a job's branch that only logs a failure and aborts has nothing left to do.
pub(super) fn drop_failure_branches(flow: &mut Flow) {
    let topology = flow.topology();
    let mut dropped = HashSet::new();
    for &id in topology.order() {
        let follows_failure = |edge: &&Edge| {
            let is_decision = matches!(flow.step(edge.from).operation, Operation::Router { .. });
            dropped.contains(&edge.from)
                || (edge.kind == EdgeKind::Control && edge.output.as_deref() == Some(Edge::FAILURE) && !is_decision)
        };
        let is_silent = matches!(flow.step(id).operation, Operation::Pass { effect } if effect != SideEffect::Notify);
        if is_silent && !topology.incoming(id).is_empty() && topology.incoming(id).iter().all(follows_failure) {
            dropped.insert(id);
        }
    }
    flow.edges.retain(|edge| !dropped.contains(&edge.to));
    dropped.into_iter().for_each(|id| flow.steps[id.index()].disabled = true);
}

pub(super) fn check(flow: &Flow) -> Result<(), (StepId, Refusal)> {
    let topology = flow.topology();
    let is_job = flow.steps.iter().any(|step| step.operation == Operation::Pass { effect: SideEffect::Start });
    let mut namespaces = HashMap::new();
    for id in flow.step_ids().filter(|id| !flow.step(*id).disabled) {
        let step = flow.step(id);
        match &step.operation {
            Operation::Opaque(_) => return Err((id, format!("what it does ({}) was not understood", step.label()))),
            Operation::Call(call) => return Err((id, why_not_inlined(call, !topology.inputs(id).is_empty()))),
            Operation::Pass { effect: SideEffect::Abort } if topology.inputs(id).is_empty() => {
                return Err((id, "it ends the run".into()));
            }
            Operation::Pass { effect: SideEffect::Notify } => return Err((id, "it sends a message".into())),
            Operation::Target(_) if step.vendor_type.as_deref() == Some("RENAME") => {
                return Err((id, "it renames a table".into()));
            }
            _ if is_job && runs_for_each_hop(flow, &topology, id) => {
                return Err((id, "several hops lead to it, and it runs once for each".into()));
            }
            _ => {}
        }
        super::settings::check(step).map_err(|reason| (id, reason))?;
        for dataset in step.operation.datasets().filter(|dataset| dataset.is_table()) {
            let key = dataset.key();
            let first = *namespaces.entry(key.name).or_insert(dataset);
            if first.key().namespace != key.namespace {
                return Err((
                    id,
                    format!("{dataset} and {first} would be one table, as a script runs on one database"),
                ));
            }
        }
    }
    for edge in flow.edges.iter().filter(|edge| !flow.step(edge.to).disabled) {
        let is_conditional = edge.back || edge.output.as_deref().is_some_and(|port| port != Edge::SUCCESS);
        let is_decision = matches!(flow.step(edge.from).operation, Operation::Router { .. });
        match edge.kind {
            _ if flow.step(edge.from).disabled => return Err((edge.to, "it follows a disabled step".into())),
            EdgeKind::Error => return Err((edge.from, "it hands on the rows that it fails on".into())),
            EdgeKind::Control if is_conditional || is_decision => {
                return Err((edge.to, "whether it runs depends on a condition or a loop".into()));
            }
            _ => {}
        }
    }
    Ok(())
}

fn why_not_inlined(call: &Call, has_rows: bool) -> Refusal {
    let why = match call {
        Call { missing: true, .. } => "which the estate lacks",
        Call { procedure: Some(_), .. } => "which shares variables or temporary tables with it",
        _ if has_rows => "with rows that cannot be followed through it",
        _ => "which is written out only where a single flow runs it once, within the limits of depth and size",
    };
    format!("it calls {}, {why}", call.callee)
}

/// In a job, an entry runs whenever one of those before it ends. That is harmless for one that only ends the job.
fn runs_for_each_hop(flow: &Flow, topology: &Topology<'_>, id: StepId) -> bool {
    let step = flow.step(id);
    let Some(own) = &step.origin else { return false };
    let is_harmless = match step.operation {
        Operation::Pass { effect } => effect == SideEffect::Wait || topology.outgoing(id).is_empty(),
        _ => false,
    };
    let is_hop = |edge: &&&Edge| !edge.carries_rows() && flow.step(edge.from).origin.as_ref() != Some(own);
    !is_harmless && topology.incoming(id).iter().filter(is_hop).count() > 1
}
