//! Keeps a flow's own variables apart from their namesakes in other flows.

use std::collections::BTreeMap;

use braid_schema::{Dataset, DatasetKind, Flow, Operation};

/// Makes the variables that these flows set, and that `is_own` accepts, known to them alone. `owner` is the name of
/// their flow or file. A variable that they only read is given from outside, and stays one for the estate.
pub(crate) fn confine_variables(flows: &mut [&mut Flow], owner: &str, is_own: impl Fn(&str) -> bool) {
    let mut own = BTreeMap::new();
    let mut pending: Vec<&Flow> = flows.iter().map(|flow| &**flow).collect();
    while let Some(flow) = pending.pop() {
        let enabled = flow.enabled_steps();
        let written = enabled.flat_map(|step| step.operation.datasets_written());
        let names = written.filter(|it| it.kind == DatasetKind::Variable && is_own(&it.name)).map(|it| it.name.clone());
        own.extend(names.map(|name| (name, format!("{}:{owner}", Dataset::VARIABLE_NAMESPACE))));
        pending.extend(flow.bodies());
    }
    if !own.is_empty() {
        flows.iter_mut().for_each(|flow| confine(flow, &own));
    }
}

fn confine(flow: &mut Flow, own: &BTreeMap<String, String>) {
    flow.own_variables.clone_from(own);
    for step in &mut flow.steps {
        // One that is handed to a callee has that flow's namespace already.
        let is_shared = |it: &Dataset| it.kind == DatasetKind::Variable && it.namespace == Dataset::VARIABLE_NAMESPACE;
        for variable in step.operation.datasets_mut().filter(|it| is_shared(it)) {
            own.get(&variable.name).into_iter().for_each(|namespace| variable.namespace.clone_from(namespace));
        }
        if let Operation::Call(call) = &mut step.operation {
            call.body.iter_mut().for_each(|body| confine(body, own));
        }
    }
}
