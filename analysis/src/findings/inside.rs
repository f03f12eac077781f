//! Reads that a diagram does not show: those in scripts, and queries whose parameters come from rows.

use std::collections::{BTreeMap, BTreeSet};

use braid_schema::{DatasetKey, DatasetKind, Expr, Flow, Matching, Operation, StepId};
use rayon::prelude::*;
use serde::Serialize;

use super::Place;
use super::census::{Census, Counted, holds_data};

/// A table that steps which are not understood seem to read.
#[derive(Debug, Clone, Serialize)]
pub struct HiddenRead {
    pub dataset: String,
    /// No step that is understood reads it.
    pub only: bool,
    pub places: Vec<Place>,
}

/// A step of a tool whose SQL takes values from the incoming row.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RowQuery {
    pub place: Place,
    /// The fields that it takes.
    pub parameters: Vec<String>,
    /// Its rows come from a table, a file or a caller, so it may run many times. Otherwise they only carry settings.
    pub per_row: bool,
    pub datasets: Vec<String>,
}

/// Those that only such steps read come first.
pub(super) fn hidden_reads(census: &Census<'_>) -> Vec<HiddenRead> {
    let (mut hidden, mut plain) = (BTreeMap::<DatasetKey, BTreeSet<Place>>::new(), BTreeSet::new());
    for (_, flow) in census.production() {
        for step in flow.flow.enabled_steps() {
            for key in step.operation.datasets_read().iter().filter(|it| it.is_table()).map(|it| it.key()) {
                if matches!(step.operation, Operation::Opaque(_)) {
                    hidden.entry(key).or_default().insert(Place::of(&flow.name, step));
                } else {
                    plain.insert(key);
                }
            }
        }
    }
    let reads = hidden.into_iter().filter_map(|(key, places)| {
        let dataset = census.datasets.get(&key)?.dataset.to_string();
        Some(HiddenRead { dataset, only: !plain.contains(&key), places: places.into_iter().collect() })
    });
    let mut reads: Vec<_> = reads.collect();
    reads.sort_by_key(|read| !read.only);
    reads
}

/// Those that may run many times come first.
pub(super) fn row_queries(census: &Census<'_>) -> Vec<RowQuery> {
    let mut queries: Vec<_> = census.flows.par_iter().filter(|it| !it.is_test).flat_map_iter(queries_of).collect();
    queries.sort_by_key(|query| !query.per_row);
    queries
}

/// A correlated sub-query is its engine's business, and stays within the one step or statement that holds it.
fn queries_of(counted: &Counted<'_>) -> Vec<RowQuery> {
    let flow = &*counted.flow;
    let outer_columns = |id: StepId| {
        let expressions = flow.step(id).operation.expressions().into_iter();
        expressions.flat_map(|(_, expr)| expr.outer_columns())
    };
    if !flow.step_ids().any(|id| outer_columns(id).next().is_some()) {
        return Vec::new();
    }
    let mut parts = BTreeMap::<&str, Vec<StepId>>::new();
    for id in flow.step_ids().filter(|id| !flow.step(*id).disabled) {
        flow.step(id).origin.iter().for_each(|origin| parts.entry(origin).or_default().push(id));
    }
    let (topology, has_many) = (flow.topology(), gives_many_rows(flow));
    let queries = parts.values().filter_map(|steps| {
        let made: BTreeSet<_> = steps.iter().flat_map(|id| flow.step(*id).operation.writes()).collect();
        let taken = steps.iter().flat_map(|id| outer_columns(*id)).filter(|column| !made.contains(column));
        let parameters: BTreeSet<_> = taken.map(|column| flow.column(column).name.clone()).collect();
        let operations = steps.iter().map(|id| &flow.step(*id).operation);
        let datasets = operations.flat_map(|it| it.datasets());
        let datasets: BTreeSet<_> = datasets.filter(|it| holds_data(it)).map(ToString::to_string).collect();
        let mut providers = steps.iter().flat_map(|id| topology.inputs(*id)).map(|edge| edge.from);
        (!parameters.is_empty()).then(|| RowQuery {
            place: Place::of(&counted.name, flow.step(steps[0])),
            parameters: parameters.into_iter().collect(),
            per_row: providers.any(|id| steps.binary_search(&id).is_err() && has_many[id.index()]),
            datasets: datasets.into_iter().collect(),
        })
    });
    queries.collect()
}

/// For each step, whether it may give more than one row.
fn gives_many_rows(flow: &Flow) -> Vec<bool> {
    let (topology, mut has_many) = (flow.topology(), vec![false; flow.steps.len()]);
    let is_one = |count: &Expr| *count == Expr::number(1);
    for &id in topology.order() {
        let mut inputs = topology.inputs(id).iter().map(|edge| has_many[edge.from.index()]);
        has_many[id.index()] = match &flow.step(id).operation {
            Operation::Source { dataset, .. } => dataset.kind != DatasetKind::Variable,
            Operation::Values { rows, repeat, .. } => rows.len() > 1 || !repeat.iter().all(is_one),
            Operation::Aggregate { keys, .. } if keys.is_empty() => false,
            Operation::Limit { count: Some(count), .. } if is_one(count) => false,
            Operation::Lookup { matching, .. } if *matching != Matching::All => inputs.next().unwrap_or(false),
            Operation::Expand { .. } | Operation::Union { .. } => true,
            Operation::Opaque(_) | Operation::Call(_) => inputs.len() == 0 || inputs.any(|many| many),
            _ => inputs.any(|many| many),
        };
    }
    has_many
}
