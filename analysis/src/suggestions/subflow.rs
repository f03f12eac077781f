//! A subflow as a caller sees it: its ports, its parameters, and what others give it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use braid_schema::{Call, ColumnId, Dataset, DatasetKind, Flow, Operation, SideEffect, StepId, Topology};

use super::unify::as_text;
use super::{Argument, Fit, SubflowFit};

pub(super) struct Subflow<'a> {
    pub name: &'a Arc<str>,
    pub flow: &'a Flow,
    pub topology: Topology<'a>,
    /// Some calls to it, each with its caller.
    pub calls: Vec<(&'a Flow, &'a Call)>,
    callers: usize,
}

/// The ports through which rows stream while the caller runs, as opposed to those for the results of a whole run.
pub(super) fn is_subflow_port(dataset: &Dataset) -> bool {
    dataset.kind == DatasetKind::Port && ["input", "output"].iter().any(|name| dataset.name.starts_with(name))
}

impl<'a> Subflow<'a> {
    pub fn new(name: &'a Arc<str>, flow: &'a Flow, calls: Vec<(&'a Flow, &'a Call)>, callers: usize) -> Self {
        Self { name, flow, topology: flow.topology(), calls, callers }
    }

    /// The steps that take rows from the caller, each with its port and columns.
    pub fn inputs(&self) -> impl Iterator<Item = (&'a str, &'a [ColumnId])> {
        self.flow.enabled_steps().filter_map(|step| match &step.operation {
            Operation::Source { dataset, columns } if is_subflow_port(dataset) => Some((&*dataset.name, &columns[..])),
            _ => None,
        })
    }

    /// Whether a step only connects it to its callers.
    pub fn is_port(&self, step: StepId) -> bool {
        let operation = &self.flow.step(step).operation;
        *operation == Operation::Pass { effect: SideEffect::Start } || operation.datasets().any(is_subflow_port)
    }

    /// The steps that do its work, each after those that lead to it.
    pub fn work(&self) -> Vec<StepId> {
        let order = self.topology.order().iter().copied();
        order.filter(|step| !self.is_port(*step) && !self.flow.step(*step).disabled).collect()
    }

    /// A fit without columns. It has an argument for each of `values`, each declared parameter, and each that
    /// callers give.
    pub fn fit(&self, fit: Fit, steps: Vec<StepId>, values: &BTreeMap<String, String>, reason: String) -> SubflowFit {
        let given = self.calls.iter().flat_map(|(_, call)| call.arguments.keys());
        let declared = self.flow.parameters.iter().filter(|(name, default)| !is_inherited(name, default.as_deref()));
        let changed = values.iter().filter(|(name, value)| !is_inherited(name, Some(value)));
        let names: BTreeSet<_> = given.chain(declared.map(|it| it.0)).chain(changed.map(|it| it.0)).collect();
        let argument = |name: &String| Argument {
            name: name.clone(),
            value: values.get(name).cloned(),
            example: self.calls.iter().find_map(|(_, call)| as_text(call.arguments.get(name)?)),
        };
        SubflowFit {
            subflow: self.name.clone(),
            fit,
            steps,
            arguments: names.into_iter().map(argument).collect(),
            inputs: Vec::new(),
            renames: Vec::new(),
            callers: self.callers,
            certain: true,
            reason,
        }
    }
}

/// Whether a value is the caller's variable of the same name, which needs no argument.
fn is_inherited(name: &str, value: Option<&str>) -> bool {
    value.and_then(|value| value.strip_prefix("${")?.strip_suffix('}')) == Some(name)
}

/// Each name once, in quotes, and only the first few.
pub(super) fn quoted<'n>(names: impl IntoIterator<Item = &'n str>) -> String {
    const SHOWN: usize = 6;
    let mut seen = BTreeSet::new();
    let names: Vec<_> = names.into_iter().filter(|name| seen.insert(*name)).collect();
    let shown = names.iter().take(SHOWN).map(|name| format!("\"{name}\"")).collect::<Vec<_>>().join(", ");
    if names.len() > SHOWN { format!("{shown} and {} more", names.len() - SHOWN) } else { shown }
}
