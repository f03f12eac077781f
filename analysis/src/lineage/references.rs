//! What a flow names outside itself.

use std::collections::{BTreeMap, BTreeSet};

use braid_schema::{Column, Dataset, DatasetKey, Flow, Operation, Step};

/// The lasting datasets and the flows that a flow's enabled steps use, those inside its sub-flows included.
/// A subflow that a refactoring made uses no dataset itself: each caller does, with its own arguments.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct References {
    /// Sorted, one spelling for each. Using a variable is a read.
    pub reads: Vec<Dataset>,
    pub writes: Vec<Dataset>,
    /// Only the flow's own calls.
    pub calls: Vec<Callee>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Callee {
    pub name: String,
    pub missing: bool,
}

impl References {
    pub fn of(flow: &Flow) -> Self {
        let (mut reads, mut writes) = (BTreeMap::new(), BTreeMap::new());
        if !flow.subflow {
            collect(&flow.inlined(), &mut reads, &mut writes);
        }
        let calls = flow.enabled_steps().filter_map(|step| match &step.operation {
            Operation::Call(call) => Some(Callee { name: call.callee.clone(), missing: call.missing }),
            _ => None,
        });
        let calls = calls.collect::<BTreeSet<_>>().into_iter().collect();
        Self { reads: reads.into_values().collect(), writes: writes.into_values().collect(), calls }
    }
}

/// The names that a flow gives values to without writing a variable: its parameters' defaults and its calls' arguments.
pub(super) fn supplied_variables(flow: &Flow) -> BTreeSet<String> {
    let flow = &*flow.inlined();
    let defaults = flow.parameters.iter().filter(|(_, default)| default.is_some()).map(|(name, _)| name);
    let calls =
        flow.enabled_steps().filter_map(|it| if let Operation::Call(call) = &it.operation { Some(call) } else { None });
    defaults.chain(calls.flat_map(|call| call.arguments.keys())).cloned().collect()
}

/// Visits the enabled steps of an inlined flow and of its sub-flows, each with the flow that holds it.
pub(super) fn visit<'a>(flow: &'a Flow, visitor: &mut impl FnMut(&'a Flow, &'a Step)) {
    for step in flow.enabled_steps() {
        visitor(flow, step);
        if let Operation::Call(call) = &step.operation
            && let Some(body) = call.inner()
        {
            visit(body, visitor);
        }
    }
}

/// The columns of lasting datasets that a flow names, by their lower-case names. An opaque step names none.
#[derive(Default)]
pub(super) struct NamedColumns {
    pub read: BTreeMap<DatasetKey, BTreeSet<String>>,
    /// With the least spelling.
    pub written: BTreeMap<DatasetKey, BTreeMap<String, String>>,
    /// What opaque steps seem to read.
    pub guessed: BTreeSet<DatasetKey>,
}

impl NamedColumns {
    pub fn of(flow: &Flow) -> Self {
        let mut named = Self::default();
        if flow.subflow {
            return named;
        }
        visit(&flow.inlined(), &mut |flow, step| match &step.operation {
            Operation::Source { dataset, columns } if dataset.is_lasting() => {
                let names = columns.iter().map(|column| flow.column(*column).name.to_lowercase());
                named.read.entry(dataset.key()).or_default().extend(names);
            }
            Operation::Target(target) if target.dataset.is_lasting() => {
                let returned = target.returns.iter().map(|column| &flow.column(*column).name);
                for name in target.keys.iter().map(|key| &key.name).chain(returned) {
                    named.read.entry(target.dataset.key()).or_default().insert(name.to_lowercase());
                }
                let written = named.written.entry(target.dataset.key()).or_default();
                for field in &target.fields {
                    written.entry(field.name.to_lowercase()).or_insert_with(|| field.name.clone());
                }
            }
            Operation::Opaque(opaque) => named.guessed.extend(opaque.reads.iter().map(Dataset::key)),
            _ => {}
        });
        named
    }

    /// All that it may read, with `*` for what opaque steps read.
    pub fn readable(&self) -> impl Iterator<Item = (&DatasetKey, &str)> {
        let read = self.read.iter().flat_map(|(dataset, names)| names.iter().map(move |name| (dataset, name.as_str())));
        read.chain(self.guessed.iter().map(|dataset| (dataset, Column::WILDCARD)))
    }
}

type Datasets = BTreeMap<DatasetKey, Dataset>;

fn collect(flow: &Flow, reads: &mut Datasets, writes: &mut Datasets) {
    visit(flow, &mut |flow, Step { operation, .. }| {
        operation.datasets_read().iter().for_each(|dataset| note(reads, dataset));
        operation.datasets_written().iter().for_each(|dataset| note(writes, dataset));
        variables_read(flow, operation).for_each(|variable| note(reads, &variable));
    });
}

/// Those in the names of its datasets and in its expressions.
pub(crate) fn variables_read(flow: &Flow, operation: &Operation) -> impl Iterator<Item = Dataset> {
    operation.variables().map(|name| flow.variable(name))
}

fn note(datasets: &mut Datasets, dataset: &Dataset) {
    if dataset.is_lasting() {
        let least = datasets.entry(dataset.key()).or_insert_with(|| dataset.clone());
        if dataset < least {
            *least = dataset.clone();
        }
    }
}
