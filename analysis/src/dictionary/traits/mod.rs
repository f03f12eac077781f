//! What a step is for, as far as its meaning and its neighbours tell. No shape of a few steps can say these things.

mod names;
mod purposes;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use braid_schema::Operator::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual};
use braid_schema::{ColumnId, Dataset, DatasetKey, Edge, EdgeKind, Expr, Flow, Operation, StepId, Topology, WriteMode};

use super::optype::pairs_rows;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Trait {
    /// A write that ends the validity of a row's earlier version, in a table that gets the new one too.
    KeepsVersions,
    /// It finds a dimension's own key by other columns.
    GivesSurrogateKey,
    /// A lookup or join on a table that the flow writes.
    ReadsLoadedTable,
    /// It tests whether a value differs from the same value in another dataset.
    ComparesVersions,
    /// A filter that keeps the row numbered 1 in each group.
    KeepsFirstOfGroup,
    /// A filter that keeps all the others.
    KeepsRepeats,
    /// A target that is named for rejected rows, in a flow that stores other rows elsewhere.
    StoresRejects,
    /// All its rows were rejected by an earlier step.
    Rejected,
    /// Its rows have been worked on, and are worked on further and then written.
    MidFlow,
}

impl Trait {
    pub(super) const NAMES: [(&str, Self); 9] = [
        ("keepsVersions", Self::KeepsVersions),
        ("givesSurrogateKey", Self::GivesSurrogateKey),
        ("readsLoadedTable", Self::ReadsLoadedTable),
        ("comparesVersions", Self::ComparesVersions),
        ("keepsFirstOfGroup", Self::KeepsFirstOfGroup),
        ("keepsRepeats", Self::KeepsRepeats),
        ("storesRejects", Self::StoresRejects),
        ("rejected", Self::Rejected),
        ("midFlow", Self::MidFlow),
    ];
}

pub(super) struct Facts<'a> {
    flow: &'a Flow,
    topology: &'a Topology<'a>,
    tables: HashMap<DatasetKey, usize>,
    /// The tables whose rows it changes or adds to. One that it fills afresh holds no earlier state.
    loaded: HashSet<usize>,
    appended: HashSet<usize>,
    /// For a column that is read from a dataset, or computed from such a one: that source, and its column.
    roots: HashMap<ColumnId, (&'a Dataset, ColumnId)>,
    /// The columns of sources whose values reach a target or a step that is not understood.
    delivered: HashSet<ColumnId>,
    /// The columns of sources that are compared with those of a lookup's current row.
    correlated: HashSet<ColumnId>,
    row_numbers: HashSet<ColumnId>,
    /// By step: the source whose rows it hands on, with nothing joined to them.
    sources: Vec<Option<StepId>>,
    rejected: Vec<bool>,
    worked_on: Vec<bool>,
    works_on: Vec<bool>,
    /// Some table or file that it writes is not named for rejected rows.
    stores_good_rows: bool,
}

/// Whether the rows on an edge are turned away: as errors, by a case that is named so, or to be given an error's text.
pub(super) fn rejects(flow: &Flow, edge: &Edge) -> bool {
    let describes_error = || match &flow.step(edge.to).operation {
        Operation::Derive { assignments, .. } if flow.step(edge.to).origin == flow.step(edge.from).origin => {
            !assignments.is_empty() && assignments.iter().all(|it| names::is_about_errors(&flow.column(it.column).name))
        }
        _ => false,
    };
    let is_named = |port: &str| names::is_about_errors(port) || describes_error();
    edge.kind == EdgeKind::Error || (edge.kind == EdgeKind::Data && edge.output.as_deref().is_some_and(is_named))
}

impl<'a> Facts<'a> {
    pub(super) fn of(flow: &'a Flow, topology: &'a Topology<'a>) -> Self {
        let count = flow.steps.len();
        let mut facts = Self {
            flow,
            topology,
            tables: number_tables(flow),
            loaded: HashSet::new(),
            appended: HashSet::new(),
            roots: HashMap::new(),
            delivered: HashSet::new(),
            correlated: HashSet::new(),
            row_numbers: HashSet::new(),
            sources: vec![None; count],
            rejected: vec![false; count],
            worked_on: vec![false; count],
            works_on: vec![false; count],
            stores_good_rows: false,
        };
        topology.order().iter().for_each(|&step| facts.note(step));
        let mut reaches_target = vec![false; count];
        for &step in topology.order().iter().rev() {
            let operation = &flow.step(step).operation;
            let next = || topology.outgoing(step).iter().filter(|it| it.kind == EdgeKind::Data).map(|it| it.to.index());
            reaches_target[step.index()] =
                !operation.datasets_written().is_empty() || next().any(|it| reaches_target[it]);
            let is_work = is_work(operation) && !matches!(operation, Operation::Opaque(_));
            facts.works_on[step.index()] =
                (is_work && reaches_target[step.index()]) || next().any(|it| facts.works_on[it]);
            facts.note_deliveries(operation);
        }
        facts
    }

    fn note(&mut self, id: StepId) {
        let (step, inputs) = (self.flow.step(id), self.topology.inputs(id));
        let operation = &step.operation;
        let own_rows =
            if matches!(operation, Operation::Lookup { .. }) { &inputs[..inputs.len().min(1)] } else { inputs };
        self.rejected[id.index()] =
            !own_rows.is_empty() && own_rows.iter().all(|it| self.rejected[it.from.index()] || rejects(self.flow, it));
        // What a reading step of the file does to its own columns is a part of the reading.
        let is_apart = |from: StepId| step.origin.is_none() || self.flow.step(from).origin != step.origin;
        self.worked_on[id.index()] =
            inputs.iter().any(|it| self.worked_on[it.from.index()] || (is_work(operation) && is_apart(it.from)));
        self.stores_good_rows |=
            operation.datasets_written().iter().any(|it| it.is_stored() && !names::holds_rejects(it));
        match operation {
            Operation::Source { dataset, columns } if dataset.is_stored() => {
                self.sources[id.index()] = Some(id);
                self.roots.extend(columns.iter().map(|&column| (column, (dataset, column))));
            }
            Operation::Target(target) if !step.disabled && target.mode != WriteMode::Replace => {
                let table = self.number(&target.dataset);
                self.loaded.insert(table);
                self.appended.extend((target.mode == WriteMode::Append).then_some(table));
            }
            Operation::Filter { condition } => {
                let tests = condition.conjuncts().into_iter().filter(|it| it.outer_columns().next().is_some());
                self.correlated.extend(tests.flat_map(Expr::columns));
            }
            Operation::Window { functions } => {
                let numbers =
                    functions.iter().filter(|it| it.measure.function == "row_number" && !it.partition.is_empty());
                self.row_numbers.extend(numbers.map(|it| it.measure.column));
            }
            Operation::Derive { assignments, .. } => {
                for it in assignments {
                    self.roots.extend(self.root(&it.value).map(|root| (it.column, root)));
                    if it.value.as_column().is_some_and(|old| self.row_numbers.contains(&old)) {
                        self.row_numbers.insert(it.column);
                    }
                }
            }
            _ => {}
        }
        let keeps_rows = !matches!(operation, Operation::Opaque(_) | Operation::Call(_) | Operation::Aggregate { .. });
        if let ([only], true) = (inputs, keeps_rows) {
            self.sources[id.index()] = self.sources[only.from.index()];
        }
    }

    /// Must see a step after all those that it leads to.
    fn note_deliveries(&mut self, operation: &Operation) {
        let is_delivered = |column| self.delivered.contains(column);
        let more: Vec<ColumnId> = match operation {
            Operation::Target(_) | Operation::Opaque(_) | Operation::Call(_) => operation.reads(),
            Operation::Derive { assignments, .. } => {
                assignments.iter().filter(|it| is_delivered(&it.column)).flat_map(|it| it.value.columns()).collect()
            }
            Operation::Union { columns, .. } => columns
                .iter()
                .filter(|it| is_delivered(&it.column))
                .flat_map(|it| it.from.iter().flatten())
                .copied()
                .collect(),
            _ => Vec::new(),
        };
        self.delivered.extend(more);
    }

    pub(super) fn traits(&self, id: StepId) -> Vec<Trait> {
        let operation = &self.flow.step(id).operation;
        let mut leaving = self.topology.outgoing(id).iter();
        let traits = [
            (Trait::KeepsVersions, matches!(operation, Operation::Target(target) if self.keeps_versions(target))),
            (Trait::GivesSurrogateKey, self.gives_surrogate_key(id)),
            (Trait::ReadsLoadedTable, self.reference(id, 1).is_some_and(|(table, _)| self.is_loaded(table))),
            (Trait::ComparesVersions, self.compares_versions(operation)),
            (Trait::KeepsFirstOfGroup, self.cuts_groups(operation, [(Equal, 1), (LessOrEqual, 1), (Less, 2)])),
            (Trait::KeepsRepeats, self.cuts_groups(operation, [(NotEqual, 1), (Greater, 1), (GreaterOrEqual, 2)])),
            (
                Trait::StoresRejects,
                self.stores_good_rows && operation.datasets_written().iter().any(names::holds_rejects),
            ),
            (Trait::Rejected, self.is_rejected(id)),
            (Trait::MidFlow, leaving.any(|edge| edge.kind == EdgeKind::Data && self.is_mid_flow(id, edge.to))),
        ];
        traits.into_iter().filter_map(|(it, holds)| holds.then_some(it)).collect()
    }

    pub(super) fn table(&self, id: StepId) -> Option<usize> {
        let dataset =
            self.flow.step(id).operation.datasets_written().first().or_else(|| Some(self.reference(id, 1)?.0))?;
        Some(self.number(dataset))
    }

    pub(super) fn is_rejected(&self, id: StepId) -> bool {
        self.rejected[id.index()]
    }

    pub(super) fn is_mid_flow(&self, from: StepId, to: StepId) -> bool {
        self.worked_on[from.index()] && self.works_on[to.index()]
    }

    fn number(&self, dataset: &Dataset) -> usize {
        self.tables[&dataset.key()]
    }

    fn is_loaded(&self, dataset: &Dataset) -> bool {
        self.loaded.contains(&self.number(dataset))
    }

    /// The table on one input of a lookup or a join, and the columns read from it.
    fn reference(&self, id: StepId, port: usize) -> Option<(&'a Dataset, &'a [ColumnId])> {
        let input = self.topology.inputs(id).get(port).filter(|_| pairs_rows(&self.flow.step(id).operation))?;
        match &self.flow.step(self.sources[input.from.index()]?).operation {
            Operation::Source { dataset, columns } => Some((dataset, columns)),
            _ => None,
        }
    }

    fn root(&self, value: &Expr) -> Option<(&'a Dataset, ColumnId)> {
        value.columns().find_map(|column| self.roots.get(&column).copied())
    }
}

fn is_work(operation: &Operation) -> bool {
    !matches!(operation, Operation::Target(_) | Operation::Pass { .. } | Operation::Project { .. })
}

/// Gives each dataset a number. One without a connection is the table of its name that has one, if only one has.
fn number_tables(flow: &Flow) -> HashMap<DatasetKey, usize> {
    let operations = flow.steps.iter().map(|step| &step.operation);
    let datasets = operations.flat_map(|it| it.datasets());
    let mut spellings = BTreeMap::<String, BTreeSet<DatasetKey>>::new();
    datasets.map(Dataset::key).for_each(|key| _ = spellings.entry(key.name.clone()).or_default().insert(key));
    let mut tables = HashMap::new();
    for keys in spellings.into_values() {
        let is_one = keys.len() == 2 && keys.iter().any(|key| key.namespace == Dataset::DEFAULT_NAMESPACE);
        let first = tables.len();
        tables
            .extend(keys.into_iter().enumerate().map(|(index, key)| (key, if is_one { first } else { first + index })));
    }
    tables
}
