//! A number for each column that a flow writes, which stays the same as long as the steps behind the column do.
//!
//! Names of steps and of columns along the way, and steps that only other columns need, have no part in it. Two ways to
//! one result may have different signatures.

use std::collections::BTreeMap;

use braid_schema::{
    Column, ColumnId, Dataset, DatasetKey, EdgeKind, Expr, Flow, Operation, SetOperator, Step, StepId, Topology,
};
use rustc_hash::FxHashMap;

use super::DatasetColumn;
use super::edge::ColumnKey;
use super::references::visit;
use super::trace::{all_columns, left_first};
use crate::hash::hash;

/// Stands for the columns that a step makes.
const MADE: ColumnId = ColumnId(u32::MAX);

/// Gives equal values one number, in all the flows that are compared.
#[derive(Default)]
pub(super) struct Values(FxHashMap<u64, ColumnId>);

/// With an entry for each write, in the order of the steps.
#[derive(Default)]
pub(super) struct Signatures {
    pub columns: BTreeMap<ColumnKey, (DatasetColumn, Vec<u64>)>,
    pub rows: BTreeMap<DatasetKey, Vec<u64>>,
}

struct Signer<'a> {
    flow: &'a Flow,
    values: &'a mut Values,
    columns: FxHashMap<ColumnId, ColumnId>,
    /// What is written so far, temporary datasets included.
    written: Signatures,
}

impl Signatures {
    pub(super) fn of(flow: &Flow, values: &mut Values) -> Self {
        let flow = &*flow.inlined();
        let mut signer = Signer { flow, values, columns: FxHashMap::default(), written: Self::default() };
        if !flow.subflow {
            signer.sign(&flow.topology());
        }
        let mut written = signer.written;
        written.columns.retain(|_, (column, _)| column.dataset.is_lasting());
        written
    }

    fn write(&mut self, dataset: &Dataset, rows: u64, mut fields: Vec<(&str, u64)>) {
        self.rows.entry(dataset.key()).or_default().push(rows);
        if fields.is_empty() {
            fields.push((all_columns(dataset), 0));
        }
        for (name, value) in fields {
            let column = DatasetColumn { dataset: dataset.clone(), name: name.to_owned() };
            self.columns.entry(column.key()).or_insert((column, Vec::new())).1.push(hash((rows, value)));
        }
    }

    /// What a column of a temporary dataset holds.
    fn read(&self, dataset: &DatasetKey, name: &str) -> u64 {
        let all = self.columns.range((dataset.clone(), String::new())..).take_while(|(key, _)| key.0 == *dataset);
        let held = |name: &str| self.columns.get(&(dataset.clone(), name.to_owned())).map(|(_, writes)| writes);
        match name {
            Column::WILDCARD => hash(all.map(|(key, (_, writes))| (&key.1, writes)).collect::<Vec<_>>()),
            _ => hash((held(name), held(Column::WILDCARD).map(|writes| (name, writes)))),
        }
    }
}

impl Signer<'_> {
    fn sign(&mut self, topology: &Topology<'_>) {
        let (flow, outputs) = (self.flow, topology.outputs());
        // In a loop a later step feeds an earlier one, so every step counts for every other.
        let steps = || flow.steps.iter().map(|step| (&step.operation, &step.settings, step.disabled));
        let looping = flow.edges.iter().any(|edge| edge.back).then(|| hash((steps().collect::<Vec<_>>(), &flow.edges)));
        let (mut rows, mut rejects) = (vec![0; flow.steps.len()], vec![0; flow.steps.len()]);
        for id in left_first(flow, topology) {
            let edges = topology.incoming(id).iter().filter(|edge| edge.carries_rows() || edge.output.is_some());
            let inputs = edges.map(|edge| match (edge.kind, &edge.output) {
                (EdgeKind::Error, _) => rejects[edge.from.index()],
                (_, Some(port)) => hash((rows[edge.from.index()], port)),
                (_, None) => rows[edge.from.index()],
            });
            let input = match inputs.collect::<Vec<_>>()[..] {
                [only] => only,
                ref inputs => hash((inputs, looping)),
            };
            let mut operation = flow.step(id).operation.clone();
            // Tells apart the two sides of a self-join.
            if let [_, right] = topology.input_columns(id, &outputs)[..]
                && matches!(operation, Operation::Join { .. } | Operation::Lookup { .. })
            {
                for column in right {
                    let value = self.number(hash((input, self.value_of(*column))));
                    self.columns.insert(*column, value);
                }
            }
            operation.map_columns(&mut |column| self.value_of(column));
            rejects[id.index()] = hash((input, &operation));
            let has_rejects = topology.outgoing(id).iter().any(|edge| edge.kind == EdgeKind::Error);
            let input = if has_rejects { hash(rejects[id.index()]) } else { input };
            let arriving = || topology.input_columns(id, &outputs).concat();
            rows[id.index()] = if flow.step(id).disabled { input } else { self.step(id, &operation, input, arriving) };
        }
    }

    /// Signs the columns that a step makes and writes, and gives the signature of its rows. `operation` is over values.
    fn step(&mut self, id: StepId, operation: &Operation, input: u64, arriving: impl Fn() -> Vec<ColumnId>) -> u64 {
        let flow = self.flow;
        let Step { operation: own, settings, .. } = flow.step(id);
        let input = if settings.is_empty() { input } else { hash((input, settings)) };
        let name = |column: &ColumnId| flow.column(*column).name.to_lowercase();
        let made = own.writes();
        let (rows, values): (u64, Vec<u64>) = match operation {
            Operation::Source { dataset, .. }
                if !dataset.is_lasting() && self.written.rows.contains_key(&dataset.key()) =>
            {
                let values = made.iter().map(|column| self.written.read(&dataset.key(), &name(column)));
                (hash((input, &self.written.rows[&dataset.key()])), values.collect())
            }
            Operation::Source { dataset, .. } => {
                let scan = hash((dataset.key(), &dataset.format));
                (hash((input, scan)), made.iter().map(|column| hash((scan, name(column)))).collect())
            }
            Operation::Derive { assignments, .. } => {
                for (column, assignment) in made.iter().zip(assignments) {
                    let value = if let Expr::Column(same) = assignment.value {
                        same
                    } else {
                        self.number(hash(&assignment.value))
                    };
                    self.columns.insert(*column, value);
                }
                return input;
            }
            Operation::Project { .. } | Operation::Pass { .. } => return input,
            Operation::Window { functions } => (input, functions.iter().map(|it| hash((input, it))).collect()),
            Operation::Aggregate { keys, measures, grouping_sets, sorted } => {
                let rows = hash((input, keys, grouping_sets, sorted));
                (rows, measures.iter().map(|measure| hash((rows, measure))).collect())
            }
            Operation::Union { operator: SetOperator::UnionAll, columns } => {
                (input, columns.iter().map(hash).collect())
            }
            Operation::Target(target) => {
                let rows = hash((input, target.mode, &target.keys, &target.dataset.format));
                let fields = target.fields.iter().map(|it| (it.name.as_str(), hash((&it.value, it.insert_only))));
                self.written.write(&target.dataset, rows, fields.collect());
                (input, made.iter().map(|column| hash((rows, target.dataset.key(), name(column)))).collect())
            }
            _ => {
                let sees_all =
                    matches!(operation, Operation::Opaque(_) | Operation::Call(_) | Operation::Distinct { .. });
                let seen = sees_all.then(|| arriving().into_iter().map(|it| self.value_of(it)).collect::<Vec<_>>());
                let rows = hash((input, operation, seen, self.read_inside(own)));
                self.write_inside(own, rows);
                (rows, (0..made.len()).map(|place| hash((rows, place))).collect())
            }
        };
        for (column, value) in made.into_iter().zip(values) {
            let value = self.number(value);
            self.columns.insert(column, value);
        }
        rows
    }

    /// What the temporary datasets hold that an opaque step or a procedure reads.
    fn read_inside(&self, operation: &Operation) -> Vec<u64> {
        let mut held = Vec::new();
        let mut read = |operation: &Operation| {
            let temporary = operation.datasets_read().iter().filter(|dataset| !dataset.is_lasting());
            held.extend(temporary.map(|dataset| self.written.read(&dataset.key(), Column::WILDCARD)));
        };
        match operation {
            Operation::Call(call) => call.procedure.iter().for_each(|it| visit(it, &mut |_, it| read(&it.operation))),
            other => read(other),
        }
        held
    }

    /// What an opaque step or a sub-flow writes.
    fn write_inside(&mut self, operation: &Operation, rows: u64) {
        let mut write = |operation: &Operation| {
            let fields = if let Operation::Target(target) = operation { &target.fields[..] } else { &[] };
            for dataset in operation.datasets_written() {
                self.written.write(dataset, rows, fields.iter().map(|field| (field.name.as_str(), 0)).collect());
            }
        };
        match operation {
            Operation::Call(call) => {
                call.inner().into_iter().for_each(|body| visit(body, &mut |_, it| write(&it.operation)))
            }
            other => write(other),
        }
    }

    fn value_of(&self, column: ColumnId) -> ColumnId {
        self.columns.get(&column).copied().unwrap_or(MADE)
    }

    fn number(&mut self, value: u64) -> ColumnId {
        let next = ColumnId(self.values.0.len() as u32);
        *self.values.0.entry(value).or_insert(next)
    }
}
