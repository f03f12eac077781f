//! Statements that make, alter or empty a table.

use std::ops::ControlFlow;

use braid_schema::{Column, Dataset, DatasetKind, Dialect, Expr, Field, Operation, StepId, WriteMode};
use sqlparser::ast;

use super::{Lowering, Outcome, Relation, invalid, unknown};
use crate::sql::alteration::Alteration;
use crate::sql::catalog::Table;
use crate::sql::data_type::is_generated;
use crate::sql::name::{Name, number_repeats, same};
use crate::sql::syntax::{Create, Fill, Kind};

impl Lowering<'_, '_> {
    pub(super) fn create(&mut self, create: &Create) -> Outcome<()> {
        let was_dropped = self.catalog.take_dropped(&create.name);
        self.catalog.local_tables.extend(create.is_local.then(|| create.name.key()));
        let Some(query) = &create.query else {
            if create.if_absent && !was_dropped && self.catalog.own(&create.name).is_some() {
                return Ok(());
            }
            let mut columns: Vec<_> = create
                .like
                .iter()
                .flat_map(|like| self.catalog.columns(&self.catalog.table(like, &mut self.notes)))
                .collect();
            columns.extend(create.columns.iter().cloned());
            let dataset = self.define(&create.name, create.kind, Some(columns).filter(|columns| !columns.is_empty()));
            self.catalog.declared.insert(dataset.key());
            if (was_dropped || create.replaces) && dataset.is_lasting() {
                self.catalog.renewed.insert(dataset.key(), self.catalog.guard.clone());
            }
            return Ok(());
        };
        let mut rows = self.query_for(&create.name, create.kind, query)?;
        if !create.with_rows {
            rows.step = self.filter(rows.step, vec![Expr::FALSE]);
        }
        // MySQL adds the query's columns to the listed ones, by name. Elsewhere the list renames them.
        let adds = self.rules.is(Dialect::Mysql) && create.kind != Kind::View;
        let names = create.columns.iter().filter(|_| !adds).map(|column| column.name.clone()).collect();
        let rows = self.rename(rows, names)?;
        let target = self.store(&create.name, create.kind, &rows, &create.columns);
        if create.if_absent && !was_dropped && create.kind == Kind::Table {
            self.builder.flow.steps[target.index()].vendor_type = Some("CREATE TABLE IF NOT EXISTS".to_owned());
        }
        Ok(())
    }

    /// If the query cannot be read, later statements still know what kind of table the name means.
    pub(super) fn query_for(&mut self, name: &Name, kind: Kind, query: &ast::Query) -> Outcome<Relation> {
        _ = ast::visit_relations(query, |read| {
            self.catalog.keep_apart(&read.into(), name);
            ControlFlow::<()>::Continue(())
        });
        self.query(query).inspect_err(|_| _ = self.define(name, kind, None))
    }

    /// Makes a table of the rows. `declared` gives types, and columns that the rows leave empty.
    pub(super) fn store(&mut self, name: &Name, kind: Kind, rows: &Relation, declared: &[Column]) -> StepId {
        let mut made = self.definition_of(rows);
        for (column, (_, value)) in made.iter_mut().zip(&rows.columns).filter(|_| kind == Kind::Temporary) {
            column.data_type = self.record_type(*value).or(column.data_type.take());
        }
        let fields = fields(&made, rows);
        let find = |among: &'_ [Column], name: &str| among.iter().position(|it| same(&it.name, name));
        let mut columns: Vec<_> = declared.iter().filter(|it| find(&made, &it.name).is_none()).cloned().collect();
        for column in made {
            let declared = find(declared, &column.name).and_then(|position| declared[position].data_type.clone());
            columns.push(Column { data_type: declared.or(column.data_type), ..column });
        }
        let mut dataset = self.define(name, kind, Some(columns));
        self.catalog.declared.remove(&dataset.key());
        if kind == Kind::View && dataset.is_lasting() {
            dataset.kind = DatasetKind::View;
        }
        self.write(&dataset, WriteMode::Replace, fields, Some(rows.step))
    }

    pub(super) fn replace(&mut self, dataset: &Dataset, rows: &Relation) {
        let fields = fields(&self.definition_of(rows), rows);
        self.write(dataset, WriteMode::Replace, fields, Some(rows.step));
    }

    /// The columns of a table of these rows.
    pub(super) fn definition_of(&self, rows: &Relation) -> Vec<Column> {
        let column = |(name, column): &(String, _)| {
            let data_type = self.builder.flow.column(*column).data_type.clone();
            Column { name: name.clone(), data_type: data_type.filter(|it| !is_generated(Some(it))) }
        };
        let mut columns: Vec<_> = rows.columns.iter().map(column).collect();
        number_repeats(columns.iter_mut().map(|column| &mut column.name));
        columns
    }

    pub(super) fn define(&mut self, name: &Name, kind: Kind, columns: Option<Vec<Column>>) -> Dataset {
        let is_marked = name.has_temporary_mark()
            || self.catalog.is_private(name)
            || self.catalog.in_temporary_schema(name).is_some();
        let table = if kind == Kind::Temporary || is_marked {
            let old = self.catalog.own(name).cloned();
            self.catalog.temporary(name.last(), old, columns)
        } else {
            Table::new(self.catalog.dataset(name), columns)
        };
        self.catalog.define(name, table.clone());
        table.dataset
    }

    /// A change of columns is an update of every row, which takes no input.
    pub(super) fn alter(&mut self, name: &Name, alteration: &Alteration, fill: &Fill) -> Outcome<()> {
        let before = self.catalog.table(name, &mut Vec::new());
        let dataset = before.dataset.clone();
        self.catalog.alter(name, alteration, &mut self.notes);
        if !self.catalog.moves_rows || self.catalog.declared.contains(&dataset.key()) {
            return Ok(());
        }
        let (statement, field) = match alteration {
            Alteration::Add(Column { name, data_type }) => {
                let mut value = match fill {
                    Fill::Null => Expr::NULL,
                    Fill::Value(value) => self.block(|this| this.expr(value))?,
                    Fill::Unknown => unknown("what the table generates", Vec::new()),
                };
                if let Some(to) = data_type.clone() {
                    value = Expr::Cast { value: Box::new(value), to, safe: false };
                }
                ("ADD COLUMN", Field::new(name, value))
            }
            Alteration::Drop(name) => ("DROP COLUMN", Field::new(name, Expr::NULL)),
            // Lineage passes through a temporary table, so its values must be seen to move.
            Alteration::Rename { from, to }
                if !same(from, to) && !dataset.is_lasting() && before.definition.is_some() =>
            {
                let mut rows = self.source(&before).0;
                let Some((column, _)) = rows.columns.iter_mut().find(|(column, _)| same(column, from)) else {
                    return invalid(format!("{name} is not known to have the column {from}"));
                };
                column.clone_from(to);
                self.store(name, Kind::Temporary, &rows, &[]);
                return Ok(());
            }
            Alteration::Rename { from, to } if !same(from, to) => {
                ("RENAME COLUMN", Field::new(to, unknown(from, Vec::new())))
            }
            Alteration::Rename { .. } | Alteration::Move { .. } => return Ok(()),
        };
        let step = self.write(&dataset, WriteMode::Update, vec![field], None);
        self.builder.flow.steps[step.index()].vendor_type = Some(statement.to_owned());
        Ok(())
    }

    pub(super) fn truncate(&mut self, name: &Name) {
        let table = self.catalog.table(name, &mut self.notes);
        let columns = table.definition.as_ref().map(|definition| definition.columns.clone());
        if table.dataset.is_lasting() || self.define(name, Kind::Temporary, columns) == table.dataset {
            self.write(&table.dataset, WriteMode::Delete, Vec::new(), None);
        }
    }

    /// The rows move to the new name.
    pub(super) fn rename_table(&mut self, from: &Name, to: &Name) {
        let table = self.catalog.table(from, &mut self.notes);
        let rows = self.source(&table).0;
        self.catalog.forget(from);
        self.store(to, if table.dataset.is_lasting() { Kind::Table } else { Kind::Temporary }, &rows, &[]);
    }

    /// A file's columns have no names, so each of the table's comes from somewhere among them.
    pub(super) fn load(&mut self, name: &Name, names: &[String], file: &str, replaces: bool) -> Outcome<()> {
        let table = self.catalog.table(name, &mut self.notes);
        let rows = if file.eq_ignore_ascii_case("stdin") {
            let column = self.builder.column(Column::WILDCARD);
            let rows = vec![vec![unknown("the rows in the script", Vec::new())]];
            let step = self.add(Operation::Values { columns: vec![column], rows, repeat: None }, []);
            Relation { step, columns: vec![(Column::WILDCARD.to_owned(), column)] }
        } else {
            self.source(&Table::new(Dataset::file(file), None)).0
        };
        let fields = self.fields_for(&table, names.to_vec(), &rows)?;
        self.write(
            &table.dataset,
            if replaces { WriteMode::Replace } else { WriteMode::Append },
            fields,
            Some(rows.step),
        );
        Ok(())
    }
}

fn fields(columns: &[Column], rows: &Relation) -> Vec<Field> {
    columns
        .iter()
        .zip(&rows.columns)
        .map(|(column, (_, value))| Field::new(&column.name, Expr::Column(*value)))
        .collect()
}
