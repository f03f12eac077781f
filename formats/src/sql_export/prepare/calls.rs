//! Puts the steps of called flows in the place of their calls. A call that cannot give way stays, to be refused.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use braid_schema::{
    Call, ColumnId, DatasetKind, Edge, Expr, Flow, MAX_CALL_DEPTH, MAX_MERGED_STEPS, Operation, SideEffect, Step,
    StepId,
};

use super::parameters::{self, Values};

pub(super) struct Calls<'a> {
    pub callees: &'a BTreeMap<String, Arc<Flow>>,
    /// Those that the flows so far declare or use.
    pub variables: BTreeSet<String>,
    /// In the callees so far.
    pub steps: usize,
}

impl Calls<'_> {
    pub fn expand(&mut self, flow: &Flow, values: &Values, depth: usize) -> Flow {
        let mut flow = without_mappings(flow.inlined().into_owned());
        self.variables.extend(flow.parameters.keys().cloned());
        parameters::fill_in(&mut flow, values, &mut self.variables);
        let topology = flow.topology();
        let mut bodies = BTreeMap::new();
        for id in flow.step_ids().filter(|id| !flow.step(*id).disabled && depth < MAX_CALL_DEPTH) {
            let has_rows = topology.incoming(id).iter().chain(topology.outgoing(id)).any(|edge| edge.carries_rows());
            if let Operation::Call(call) = &flow.step(id).operation
                && !has_rows
                && runs_once(flow.step(id), call)
                && let Some(callee) = self.callees.get(&call.callee)
                && self.steps + callee.steps.len() <= MAX_MERGED_STEPS
            {
                self.steps += callee.steps.len();
                let mut values = values.clone();
                for (name, argument) in &call.arguments {
                    match argument {
                        Expr::Literal(value) => values.insert(name.clone(), value.clone()),
                        _ => values.remove(name),
                    };
                }
                bodies.insert(id, (self.expand(callee, &values, depth + 1), self.steps));
            }
        }
        if bodies.is_empty() { flow } else { splice(&flow, bodies) }
    }
}

/// A mapping works on its caller's rows as one stream. An executor, whose ports have other names, runs for each row.
fn without_mappings(mut flow: Flow) -> Flow {
    let is_mapping = |call: &Call| {
        let mut ports = call.inputs.iter().chain(&call.outputs).map(|binding| &binding.port);
        call.body.is_some() && ports.all(|port| port.starts_with("input") || port.starts_with("output"))
    };
    while flow.steps.iter().any(|step| matches!(&step.operation, Operation::Call(call) if is_mapping(call)))
        && let Ok(inlined) = flow.inline(is_mapping)
    {
        flow = inlined;
    }
    flow
}

/// Kettle's and Hop's loops are calls with arguments under the tool's name, or of a type of their own.
fn runs_once(step: &Step, call: &Call) -> bool {
    !call.missing
        && call.procedure.is_none()
        && !call.arguments.keys().any(|name| name.starts_with("kettle."))
        && !step.vendor_type.as_ref().is_some_and(|it| it.eq_ignore_ascii_case("repeat"))
}

/// Each call becomes a step that its body waits for, the body, and a step that waits for its effects. A body comes with a
/// number of its own, which keeps its temporary tables apart from those of other runs.
fn splice(caller: &Flow, mut bodies: BTreeMap<StepId, (Flow, usize)>) -> Flow {
    let mut flow = Flow { title: caller.title.clone(), columns: caller.columns.clone(), ..Flow::default() };
    let mut ends = Vec::new();
    for id in caller.step_ids() {
        let step = caller.step(id);
        let Some((body, number)) = bodies.remove(&id) else {
            ends.push([flow.add_step(step.clone()); 2]);
            continue;
        };
        let mark = Step { operation: Operation::Pass { effect: SideEffect::None }, ..step.clone() };
        let start = flow.add_step(mark.clone());
        let (first_step, first_column) = (flow.steps.len() as u32, flow.columns.len() as u32);
        let moved = |inner: StepId| StepId(first_step + inner.0);
        let end = StepId(first_step + body.steps.len() as u32);
        let topology = body.topology();
        for inner in body.step_ids().filter(|inner| !body.step(*inner).disabled) {
            flow.edges.extend(topology.incoming(inner).is_empty().then(|| Edge::control(start, moved(inner))));
            let ends_run = body.step(inner).operation == Operation::Pass { effect: SideEffect::Abort };
            let writes = !body.step(inner).operation.datasets_written().is_empty();
            if writes || (ends_run && !topology.inputs(inner).is_empty()) {
                flow.edges.push(Edge::control(moved(inner), end));
            }
        }
        flow.edges.push(Edge::control(start, end));
        flow.edges.extend(body.edges.iter().map(|edge| Edge {
            from: moved(edge.from),
            to: moved(edge.to),
            ..edge.clone()
        }));
        flow.columns.extend(body.columns);
        for mut inner in body.steps {
            inner.name = format!("{}: {}", step.name, inner.name);
            inner.operation.map_columns(&mut |column| ColumnId(first_column + column.0));
            for dataset in inner.operation.datasets_mut().filter(|dataset| dataset.kind == DatasetKind::Temporary) {
                dataset.namespace += &format!(" {number}");
            }
            flow.add_step(inner);
        }
        ends.push([start, flow.add_step(Step { origin: None, ..mark })]);
    }
    let moved = |edge: &Edge| Edge { from: ends[edge.from.index()][1], to: ends[edge.to.index()][0], ..edge.clone() };
    flow.edges.extend(caller.edges.iter().map(moved));
    flow
}
