//! The steps of a job's SQL, with its tables tied to the job's datasets.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use braid_schema::{
    Column, Dataset, DatasetKey, DatasetKind, Diagnostic, Dialect, Expr, Field, Flow, FlowBuilder, Operation,
    SourceFile, TableDefinition,
};

use super::Lowering;
use super::datasets::Datasets;
use crate::openlineage::facets::{self, Sql};
use crate::openlineage::{Name, published};
use crate::sql::{Embedded, lower_query, lower_script};
use crate::{Estate, table_key};

/// A dataset of the job under a name that SQL may use: its own, or that of a symlink.
struct Table<'a> {
    spelled: Name,
    dataset: &'a Name,
}

/// The estate, in which the schemas of the job's datasets come first.
struct Tables<'a> {
    tables: Vec<Table<'a>>,
    datasets: &'a Datasets<'a>,
}

impl Lowering<'_> {
    /// Whether the job has SQL that fits its datasets. If not, no step is added.
    pub(super) fn sql(&mut self) -> bool {
        let Some(facet) = self.job.facets.get::<Sql>(facets::SQL) else { return false };
        let tables = self.job.datasets().flat_map(|(dataset, facets)| {
            published::symlinks(facets).chain([dataset.clone()]).map(move |spelled| Table { spelled, dataset })
        });
        let tables = tables.filter(|table| table.spelled.dataset().kind == DatasetKind::Table).collect();
        let tables = Tables { tables, datasets: self.datasets };
        let schemes = tables.tables.iter().map(|table| table.spelled.scheme());
        let sql = Embedded {
            text: &facet.query,
            dialect: facet.dialect.into_iter().chain(schemes).find_map(|name| dialect(&name)),
            namespace: Dataset::DEFAULT_NAMESPACE,
            parameters: &[],
            path: self.datasets.published.path,
            estate: &tables,
        };
        let (before, mut notes) = (self.builder.clone(), Vec::new());
        let Datasets { inputs, outputs, .. } = self.datasets;
        let written = || outputs.iter().map(|output| &output.dataset);
        let rows = lower_query(&sql, &mut self.builder, &mut notes).ok();
        if rows.is_none() {
            lower_script(&sql, false, &mut self.builder, &mut notes);
        }
        tables.bind(&mut self.builder);
        let unread = self.untouched(inputs, Operation::datasets_read);
        if let (Some(rows), [output]) = (rows, &outputs[..])
            && (inputs.is_empty() || unread.len() < inputs.len())
        {
            let fields = rows.columns.into_iter().map(|(name, column)| Field::new(name, Expr::Column(column)));
            self.target(output, fields.collect(), Some(rows.stream));
        }
        let unwritten = self.untouched(written(), Operation::datasets_written);
        let fits = match (outputs.len(), inputs.len()) {
            (0, 0) => true,
            (0, inputs) => unread.len() < inputs,
            (outputs, _) => unwritten.len() < outputs,
        };
        if !fits {
            if !self.builder.flow.steps.is_empty() {
                let message = format!("the SQL of {} does not fit its datasets", self.job.subject.name().name);
                self.diagnostics.push(Diagnostic::note("SQL_NOT_USED", message));
            }
            self.builder = before;
            return false;
        }
        self.diagnostics.extend(notes.into_iter().map(|note| note.at_line(None)));
        if !unwritten.is_empty() {
            self.guess(inputs.clone(), unwritten);
        }
        if !unread.is_empty() {
            self.guess(unread, written().cloned().collect());
        }
        true
    }

    /// Stated lineage often leaves out the columns that only steer. Those that the job's SQL names are read all the same.
    pub(super) fn columns_only_in_sql(&mut self) {
        let mut from_sql = Lowering::new(self.job, self.datasets);
        if !from_sql.sql() {
            return;
        }
        let stated = columns_read(&self.builder.flow);
        let mut left_out = BTreeMap::<_, Vec<_>>::new();
        for (key, (dataset, name)) in columns_read(&from_sql.builder.flow) {
            if !stated.contains_key(&key) && self.datasets.inputs.iter().any(|input| input.key() == key.0) {
                left_out.entry(dataset).or_default().push(self.builder.column(name));
            }
        }
        left_out.into_iter().for_each(|(dataset, columns)| _ = self.source(&dataset, columns));
    }
}

/// By dataset and lower-case name.
fn columns_read(flow: &Flow) -> BTreeMap<(DatasetKey, String), (Dataset, String)> {
    let mut read = BTreeMap::new();
    for step in &flow.steps {
        if let Operation::Source { dataset, columns } = &step.operation {
            let names = columns.iter().map(|column| &flow.column(*column).name);
            read.extend(names.map(|name| ((dataset.key(), name.to_lowercase()), (dataset.clone(), name.clone()))));
        }
    }
    read
}

impl Tables<'_> {
    /// A table that the job does not name lies where those that it names do, if that is one place.
    fn bind(&self, builder: &mut FlowBuilder) {
        let mut namespaces: BTreeSet<_> = self.tables.iter().map(|table| &table.spelled.namespace).collect();
        let namespace = namespaces.pop_first().filter(|_| namespaces.is_empty());
        for step in &mut builder.flow.steps {
            let datasets = step.operation.datasets_mut();
            for dataset in datasets.filter(|it| it.is_table()) {
                match (self.meant_by(dataset), namespace) {
                    (Some(name), _) => *dataset = self.datasets.resolve(name),
                    (None, Some(namespace)) => dataset.namespace.clone_from(namespace),
                    (None, None) => {}
                }
            }
        }
    }

    /// The one dataset of the very name, else the one that agrees with it in all the parts that both have.
    fn meant_by(&self, table: &Dataset) -> Option<&Name> {
        let name = table.name.to_lowercase();
        let only = |fits: &dyn Fn(&str) -> bool| {
            let fitting = self.tables.iter().filter(|table| fits(&table.spelled.name.to_lowercase()));
            let mut datasets: BTreeSet<_> = fitting.map(|table| table.dataset).collect();
            datasets.pop_first().filter(|_| datasets.is_empty())
        };
        only(&|it| it == name).or_else(|| only(&|it| it.rsplit('.').zip(name.rsplit('.')).all(|(a, b)| a == b)))
    }
}

impl Estate for Tables<'_> {
    fn tables(&self, key: &str) -> Vec<(String, Arc<TableDefinition>)> {
        let own = self.tables.iter().filter(|table| table_key(&table.spelled.name) == key).filter_map(|table| {
            let columns = self.datasets.columns(table.dataset)?.into_iter().map(Column::named).collect();
            let definition = TableDefinition { name: table.spelled.name.clone(), columns };
            Some((self.datasets.published.path.to_owned(), Arc::new(definition)))
        });
        let own: Vec<_> = own.collect();
        if own.is_empty() { self.datasets.published.estate.tables(key) } else { own }
    }

    fn paths(&self, key: &str) -> Vec<String> {
        self.datasets.published.estate.paths(key)
    }

    fn source(&self, path: &str) -> Option<Arc<SourceFile>> {
        self.datasets.published.estate.source(path)
    }
}

/// By the name that the SQL facet gives it, or by the scheme of a namespace.
fn dialect(name: &str) -> Option<Dialect> {
    match name.to_lowercase().as_str() {
        "postgresql" | "redshift" => Some(Dialect::Postgres),
        "mssql" | "sqlserver" => Some(Dialect::Tsql),
        "databricks" => Some(Dialect::Spark),
        name => serde_json::from_value(name.into()).ok(),
    }
}
