//! Finds counts that cannot all be true of one flow, as when runs of another version were recorded for it.

use braid_schema::{EdgeKind, Flow, Operation, StepId};

use crate::cost::Measured;

/// Forecasts that rest on different runs differ a little, so only those that are further apart than this count.
const TOLERANCE: f64 = 2.0;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Contradiction {
    /// A step gets other rows than the one before it gives.
    Between { from: StepId, to: StepId, given: f64, got: f64 },
    /// A step that adds no rows gives more than it gets.
    Within { step: StepId, got: f64, given: f64 },
}

pub fn never_adds_rows(operation: &Operation) -> bool {
    matches!(
        operation,
        Operation::Filter { .. }
            | Operation::Derive { .. }
            | Operation::Project { .. }
            | Operation::Window { .. }
            | Operation::Distinct { .. }
            | Operation::Sort { .. }
            | Operation::Limit { .. }
    )
}

/// In the order of the steps.
pub fn contradictions(flow: &Flow, measured: &Measured) -> Vec<Contradiction> {
    let (topology, mut found) = (flow.topology(), Vec::new());
    let exceeds = |a: f64, b: f64| a > TOLERANCE * b.max(1.0);
    for (id, step) in flow.step_ids().zip(&measured.steps) {
        for (edge, got) in topology.inputs(id).iter().zip(&step.rows_in) {
            let Some(got) = *got else { continue };
            let takes_all =
                edge.kind == EdgeKind::Data && !matches!(flow.step(edge.from).operation, Operation::Router { .. });
            let before = measured.step(edge.from).and_then(|before| before.rows_out).filter(|_| takes_all);
            if let Some(given) = before.filter(|given| exceeds(*given, got) || exceeds(got, *given)) {
                found.push(Contradiction::Between { from: edge.from, to: id, given, got });
            }
            if let Some(given) =
                step.rows_out.filter(|given| exceeds(*given, got) && never_adds_rows(&flow.step(id).operation))
            {
                found.push(Contradiction::Within { step: id, got, given });
            }
        }
    }
    found
}
