//! Lowers a job: its entries become steps, and its hops control edges.

use std::collections::HashSet;

use braid_schema::{Diagnostic, Edge, StepId};

use super::entries;
use super::lowering::{self, Lowered, Lowering};
use super::scope::Scope;
use crate::canvas::Plan;

pub(super) fn lower(scope: &Scope<'_>) -> Result<Lowered, Diagnostic> {
    let nodes = &scope.document.nodes;
    let starts: Vec<_> = (0..nodes.len()).filter(|&index| entries::is_start(&nodes[index])).collect();
    let plan = scope.document.plan(&starts);
    lowering::run(scope, |lowering| walk(lowering, &plan, !starts.is_empty()))
}

fn walk(lowering: &mut Lowering<'_>, plan: &Plan, has_start: bool) -> Result<(), Diagnostic> {
    // By entry, those of its steps that wait for no other of them.
    let mut heads = vec![Vec::new(); plan.order.len()];
    for &index in &plan.order {
        let (first_step, first_edge) = (lowering.builder.flow.steps.len(), lowering.builder.flow.edges.len());
        let first_diagnostic = lowering.diagnostics.len();
        lowering.lower_node(index, Vec::new(), Vec::new(), entries::lower);
        let disabled = has_start && !plan.reached[index];
        if disabled {
            lowering.soften_diagnostics(first_diagnostic);
            lowering.note("UNREACHED_ENTRY", "no enabled hops lead to it from the start, so it never runs");
        }
        lowering.close_node(first_step, disabled)?;
        let waiting: HashSet<_> = lowering.builder.flow.edges[first_edge..].iter().map(|edge| edge.to).collect();
        let steps = lowering.tool.spans[index].clone().map(|step| StepId(step as u32));
        heads[index] = steps.filter(|step| !waiting.contains(step)).collect();
    }
    let forward = plan.order.iter().flat_map(|&index| &plan.incoming[index]).map(|hop| (hop, false));
    for (&hop, back) in forward.chain(plan.back.iter().map(|hop| (hop, true))) {
        let edge = lowering.control_edge(hop);
        lowering.builder.flow.edges.extend(heads[hop.to].iter().map(|&to| Edge { to, back, ..edge.clone() }));
    }
    lowering.builder.flow.disabled_edges = plan.disabled.iter().map(|&hop| lowering.control_edge(hop)).collect();
    Ok(())
}
