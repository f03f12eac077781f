//! What the whole flow does to each table, and the script's names for them.

use std::collections::{HashMap, HashSet};

use braid_schema::{
    Column, Dataset, DatasetKey, DatasetKind, Flow, Operation, StepId, Target, WriteMode, variables_in,
};

use super::writer::Writer;
use super::{Refusal, has_no_value};
use crate::table_key;

/// Positions are those in the order of the script.
#[derive(Default)]
pub(super) struct Tables {
    /// Begins the names that the script makes up, and none of the flow's.
    pub prefix: String,
    /// Those that the flow's own files define by a list of columns.
    pub declared: HashSet<DatasetKey>,
    /// By [`table_key`], the position of the last write under each spelling.
    last_writes: HashMap<String, HashMap<DatasetKey, usize>>,
    first_reads: HashMap<DatasetKey, usize>,
    /// The columns that steps read or write, with repeats, and without those that the flow adds later.
    temporary_columns: HashMap<DatasetKey, Vec<Column>>,
}

impl Tables {
    pub fn new(flow: &Flow, order: &[StepId]) -> Self {
        let mut tables = Self { prefix: "braid_".into(), ..Self::default() };
        let (mut names, mut added) = (HashSet::new(), HashSet::new());
        for (position, &step) in order.iter().enumerate().filter(|(_, step)| !flow.step(**step).disabled) {
            let (dataset, columns): (_, Vec<_>) = match &flow.step(step).operation {
                Operation::Source { dataset, columns } => {
                    tables.first_reads.entry(dataset.key()).or_insert(position);
                    (dataset, columns.iter().map(|column| flow.column(*column).clone()).collect())
                }
                Operation::Target(Target { dataset, fields, mode, .. }) => {
                    tables.last_writes.entry(table_key(&dataset.name)).or_default().insert(dataset.key(), position);
                    if *mode == WriteMode::Update
                        && flow.step(step).vendor_type.as_ref().is_some_and(|it| it.ends_with(" COLUMN"))
                    {
                        added.extend(fields.iter().map(|field| (dataset.key(), field.name.to_lowercase())));
                    }
                    (dataset, fields.iter().map(|field| Column::named(&field.name)).collect())
                }
                _ => continue,
            };
            names.insert(dataset.name.to_lowercase());
            if dataset.kind == DatasetKind::Temporary {
                let declared =
                    columns.into_iter().filter(|it| !added.contains(&(dataset.key(), it.name.to_lowercase())));
                tables.temporary_columns.entry(dataset.key()).or_default().extend(declared);
            }
        }
        while names.iter().any(|name| name.starts_with(&tables.prefix)) {
            tables.prefix.push('_');
        }
        tables
    }

    pub fn is_written_after(&self, dataset: &Dataset, position: usize) -> bool {
        let (key, mut writes) = (dataset.key(), self.last_writes.get(&table_key(&dataset.name)).into_iter().flatten());
        writes.any(|(written, last)| *last > position && may_be_one(&key, written))
    }

    pub fn is_read_before(&self, dataset: &Dataset, position: usize) -> bool {
        self.first_reads.get(&dataset.key()).is_some_and(|read| *read < position)
    }

    /// The columns that a temporary table must have from the start.
    pub fn declared_columns(&self, dataset: &Dataset) -> &[Column] {
        self.temporary_columns.get(&dataset.key()).map_or(&[], Vec::as_slice)
    }
}

/// `orders` and `main.orders` may be one table, but `eu.orders` and `us.orders` are two.
pub(crate) fn may_be_one(a: &DatasetKey, b: &DatasetKey) -> bool {
    a.namespace == b.namespace && a.name.rsplit('.').zip(b.name.rsplit('.')).all(|(a, b)| a == b)
}

/// Refuses a dataset that no statement can name.
pub(super) fn check_name(dataset: &Dataset) -> Result<(), Refusal> {
    match (dataset.kind, variables_in(&dataset.name).next()) {
        (DatasetKind::Variable, _) => Err(format!("{} is a variable, and a script works on tables", dataset.name)),
        (DatasetKind::Port, _) => Err("it exchanges rows with a calling flow".into()),
        (DatasetKind::Temporary, _) => Ok(()),
        (_, Some(variable)) => Err(has_no_value(variable)),
        (DatasetKind::Table, _) if dataset.name.ends_with("_*") => Err("its rows pick the names of its tables".into()),
        _ => Ok(()),
    }
}

impl Writer<'_> {
    /// A temporary table has a name of the script's, so that it hides no other flow's table.
    pub fn table(&self, dataset: &Dataset) -> Result<String, Refusal> {
        check_name(dataset)?;
        if dataset.kind != DatasetKind::Temporary {
            return self.engine.table(dataset);
        }
        self.temporaries.get(&dataset.key()).cloned().ok_or_else(|| UNFILLED.into())
    }
}

pub(crate) const UNFILLED: &str = "it uses a temporary table that nothing has filled yet";
