//! What a step is for, as far as its meaning and its neighbours tell. No shape of a few steps can say these things.

mod names;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use braid_schema::{
    ColumnId, Dataset, DatasetKey, Edge, EdgeKind, Expr, Flow, JoinKind, Matching, Operation, Operator, StepId, Target,
    Topology, WriteMode,
};

use super::optype::is_stored;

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
    /// All its rows were rejected by an earlier step.
    Rejected,
    /// Its rows are worked on further, and then written.
    MidFlow,
}

impl Trait {
    pub(super) const NAMES: [(&str, Self); 7] = [
        ("keepsVersions", Self::KeepsVersions),
        ("givesSurrogateKey", Self::GivesSurrogateKey),
        ("readsLoadedTable", Self::ReadsLoadedTable),
        ("comparesVersions", Self::ComparesVersions),
        ("keepsFirstOfGroup", Self::KeepsFirstOfGroup),
        ("rejected", Self::Rejected),
        ("midFlow", Self::MidFlow),
    ];
}

/// How many other columns an update may set beside the one that ends a version, such as the time and the batch.
const MAX_AUDIT_COLUMNS: usize = 2;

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
    works_on: Vec<bool>,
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
            works_on: vec![false; count],
        };
        topology.order().iter().for_each(|&step| facts.note(step));
        let mut reaches_target = vec![false; count];
        for &step in topology.order().iter().rev() {
            let operation = &flow.step(step).operation;
            let next = || topology.outgoing(step).iter().filter(|it| it.kind == EdgeKind::Data).map(|it| it.to.index());
            reaches_target[step.index()] =
                !operation.datasets_written().is_empty() || next().any(|it| reaches_target[it]);
            let is_work = !matches!(
                operation,
                Operation::Target(_) | Operation::Pass { .. } | Operation::Project { .. } | Operation::Opaque(_)
            );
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
        match operation {
            Operation::Source { dataset, columns } if is_stored(dataset) => {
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
            (Trait::ReadsLoadedTable, self.reference(id).is_some_and(|(table, _)| self.is_loaded(table))),
            (Trait::ComparesVersions, self.compares_versions(operation)),
            (Trait::KeepsFirstOfGroup, self.keeps_first_of_group(operation)),
            (Trait::Rejected, self.is_rejected(id)),
            (Trait::MidFlow, leaving.any(|edge| edge.kind == EdgeKind::Data && self.works_towards_a_target(edge.to))),
        ];
        traits.into_iter().filter_map(|(it, holds)| holds.then_some(it)).collect()
    }

    pub(super) fn table(&self, id: StepId) -> Option<usize> {
        let dataset =
            self.flow.step(id).operation.datasets_written().first().or_else(|| Some(self.reference(id)?.0))?;
        Some(self.number(dataset))
    }

    pub(super) fn is_rejected(&self, id: StepId) -> bool {
        self.rejected[id.index()]
    }

    pub(super) fn works_towards_a_target(&self, id: StepId) -> bool {
        self.works_on[id.index()]
    }

    fn number(&self, dataset: &Dataset) -> usize {
        self.tables[&dataset.key()]
    }

    fn is_loaded(&self, dataset: &Dataset) -> bool {
        self.loaded.contains(&self.number(dataset))
    }

    /// The table on the second input of a lookup or a join, and the columns read from it.
    fn reference(&self, id: StepId) -> Option<(&'a Dataset, &'a [ColumnId])> {
        let is_binary = matches!(self.flow.step(id).operation, Operation::Lookup { .. } | Operation::Join { .. });
        let input = self.topology.inputs(id).get(1).filter(|_| is_binary)?;
        match &self.flow.step(self.sources[input.from.index()]?).operation {
            Operation::Source { dataset, columns } => Some((dataset, columns)),
            _ => None,
        }
    }

    fn root(&self, value: &Expr) -> Option<(&'a Dataset, ColumnId)> {
        value.columns().find_map(|column| self.roots.get(&column).copied())
    }

    fn keeps_versions(&self, target: &Target) -> bool {
        let inserts = match target.mode {
            WriteMode::Upsert => true,
            WriteMode::Update => self.appended.contains(&self.number(&target.dataset)),
            _ => false,
        };
        if !inserts || !is_stored(&target.dataset) {
            return false;
        }
        let is_bound_by = |operators: [Operator; 2]| target.keys.iter().any(|key| operators.contains(&key.operator));
        let finds_by_validity = is_bound_by([Operator::Less, Operator::LessOrEqual])
            && is_bound_by([Operator::Greater, Operator::GreaterOrEqual]);
        let changed = || target.fields.iter().filter(|field| !field.insert_only);
        let ends = changed().filter(|field| names::ends_validity(&field.name)).count();
        let flags = changed().filter(|field| names::marks_current(&field.name)).count();
        let only_closes = ends + flags > 0 && changed().count() <= ends + flags + MAX_AUDIT_COLUMNS;
        (finds_by_validity && target.mode == WriteMode::Upsert) || only_closes || (ends > 0 && flags > 0)
    }

    fn gives_surrogate_key(&self, id: StepId) -> bool {
        let condition = match &self.flow.step(id).operation {
            // It adds the row if it is new, changes none, and gives its key either way.
            Operation::Target(target) => {
                let only_adds = target.fields.iter().all(|field| field.insert_only);
                return target.mode == WriteMode::Upsert && only_adds && !target.returns.is_empty();
            }
            Operation::Lookup { matching: Matching::Exists(_) | Matching::Any(_), .. } => return false,
            Operation::Lookup { condition, .. }
            | Operation::Join { kind: JoinKind::Inner | JoinKind::Left, condition, .. } => condition,
            _ => return false,
        };
        let Some((table, columns)) = self.reference(id).filter(|(table, _)| !self.is_loaded(table)) else {
            return false;
        };
        let mut tested: HashSet<_> = condition.columns().filter_map(|it| Some(self.roots.get(&it)?.1)).collect();
        tested.extend(columns.iter().filter(|column| self.correlated.contains(column)));
        let is_key = |column: &&ColumnId| names::is_surrogate_key(&self.flow.column(**column).name, &table.name);
        let keys = || columns.iter().filter(is_key);
        columns.iter().any(|column| tested.contains(column))
            && !keys().any(|key| tested.contains(key))
            && keys().any(|key| self.delivered.contains(key))
    }

    fn compares_versions(&self, operation: &Operation) -> bool {
        if !matches!(operation, Operation::Filter { .. } | Operation::Router { .. } | Operation::Derive { .. }) {
            return false;
        }
        let mut parts = operation.expressions().into_iter().flat_map(|(_, expr)| expr.descendants());
        parts.any(|part| {
            let Some((Some(one), Some(other))) = unequal(part).map(|(a, b)| (self.root(a), self.root(b))) else {
                return false;
            };
            let (tables, [name, other_name]) =
                ([one.0, other.0].map(|it| self.number(it)), [one.1, other.1].map(|it| self.flow.column(it)));
            let is_loaded = tables.iter().any(|table| self.loaded.contains(table));
            tables[0] != tables[1] && (is_loaded || name.name.eq_ignore_ascii_case(&other_name.name))
        })
    }

    fn keeps_first_of_group(&self, operation: &Operation) -> bool {
        let Operation::Filter { condition } = operation else { return false };
        let is_number = |it: &Expr| it.as_column().is_some_and(|column| self.row_numbers.contains(&column));
        condition.conjuncts().into_iter().any(|part| match part {
            Expr::Apply { operator: Operator::Equal, arguments } => {
                arguments.iter().any(is_number) && arguments.contains(&Expr::number(1))
            }
            _ => false,
        })
    }
}

/// Gives each dataset a number. One without a connection is the table of its name that has one, if only one has.
fn number_tables(flow: &Flow) -> HashMap<DatasetKey, usize> {
    let operations = flow.steps.iter().map(|step| &step.operation);
    let datasets = operations.flat_map(|it| it.datasets_read().iter().chain(it.datasets_written()));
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

/// The two sides of a test that they differ.
fn unequal(expr: &Expr) -> Option<(&Expr, &Expr)> {
    let sides = match expr {
        Expr::Apply { operator: Operator::NotEqual, arguments } => arguments,
        Expr::Apply { operator: Operator::Not, arguments } => match arguments.first()? {
            Expr::Apply { operator: Operator::Equal | Operator::NotDistinct, arguments } => arguments,
            _ => return None,
        },
        _ => return None,
    };
    Some((sides.first()?, sides.get(1)?))
}
