//! What flows refer to and the estate lacks.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use braid_schema::Dataset;
use serde::Serialize;

use super::census::{Census, Users, holds_data};
use super::names::path_of;
use crate::lineage::{self, LineageIndex};

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Missing {
    pub kind: MissingKind,
    pub name: String,
    /// The production flows that refer to it.
    pub flows: Vec<Arc<str>>,
    /// How many tests do.
    pub tests: usize,
    /// For a table that lacks a writer, one of its name that flows write under another connection.
    pub written_as: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum MissingKind {
    /// A flow, procedure or script that is called.
    Flow,
    /// A table that no flow writes, in a schema whose tables the estate mostly does write.
    Writer,
    /// A variable that nothing gives a value.
    Variable,
    /// Any other table or file that no flow writes. It is taken to come from outside.
    Source,
}

/// By kind, and the most used first.
pub(super) fn find(census: &Census<'_>, index: &LineageIndex) -> Vec<Missing> {
    let mut missing = callees(census);
    missing.extend(datasets(census));
    let unset = index.missing().into_iter().filter(|it| it.kind == lineage::MissingKind::Variable);
    missing.extend(unset.filter_map(|lineage::Missing { name, referred_by: mut flows, .. }| {
        let declares = |flow: usize| census.flows[flow].flow.parameters.keys().any(|it| it.eq_ignore_ascii_case(&name));
        // A parameter gets its value from whoever runs the flow.
        flows.retain(|flow| {
            !census.estate.identity.has_value(&name, path_of(flow)) && !census.position(flow).is_some_and(declares)
        });
        let tests = census.datasets.get(&Dataset::variable(&name).key()).map_or(0, |users| users.test_readers);
        (!flows.is_empty()).then_some(Missing { kind: MissingKind::Variable, name, flows, tests, written_as: None })
    }));
    missing.sort_by_key(|it| (it.kind, Reverse(it.flows.len())));
    missing
}

fn callees(census: &Census<'_>) -> Vec<Missing> {
    let mut callees = BTreeMap::new();
    for flow in &census.flows {
        for name in flow.references.calls.iter().filter(|callee| callee.missing).map(|callee| &callee.name) {
            let new = || Missing {
                kind: MissingKind::Flow,
                name: name.clone(),
                flows: Vec::new(),
                tests: 0,
                written_as: None,
            };
            let missing = callees.entry(name).or_insert_with(new);
            if flow.is_test { missing.tests += 1 } else { missing.flows.push(flow.name.clone()) }
        }
    }
    callees.into_values().collect()
}

fn datasets(census: &Census<'_>) -> Vec<Missing> {
    let schema_of = |users: &Users| {
        let parts = users.dataset.name_parts();
        (users.dataset.namespace.to_lowercase(), parts[..parts.len() - 1].join(".").to_lowercase())
    };
    // Above 0 for a schema of which more than three tables in four are written.
    let mut leads = BTreeMap::<_, isize>::new();
    for users in census.datasets.values().filter(|users| users.dataset.is_table()) {
        *leads.entry(schema_of(users)).or_default() += if users.fillers.is_empty() { -3 } else { 1 };
    }
    let written = census.datasets.iter().rev().filter(|(_, it)| it.dataset.is_table() && !it.fillers.is_empty());
    let written: BTreeMap<_, _> = written.map(|(key, users)| (&key.name, &users.dataset)).collect();
    let unwritten = census.datasets.values().filter(|it| holds_data(&it.dataset) && it.fillers.is_empty());
    let missing = unwritten.filter(|users| !users.readers.is_empty()).map(|users| {
        let dataset = &users.dataset;
        // Without a connection or a schema, nothing tells a source system from the warehouse.
        let is_placed = dataset.namespace != Dataset::DEFAULT_NAMESPACE || dataset.name.contains('.');
        let is_gap = dataset.is_table()
            && is_placed
            && !dataset.name.ends_with('}')
            && leads[&schema_of(users)] > 0
            && !(census.estate.is_written_outside)(dataset);
        Missing {
            kind: if is_gap { MissingKind::Writer } else { MissingKind::Source },
            name: dataset.to_string(),
            flows: users.readers.iter().map(|reader| census.flows[*reader].name.clone()).collect(),
            tests: users.test_readers,
            written_as: written.get(&dataset.key().name).filter(|_| is_gap).map(ToString::to_string),
        }
    });
    missing.collect()
}
