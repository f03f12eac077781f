//! What each command does, and where the rows of a query go.

use braid_schema::{Column, Dataset, DatasetKind, Dialect, Operation, Target, WriteMode};
use sqlparser::ast::{self, SetExpr};

use super::{Lowering, Outcome, Relation, unsupported};
use crate::sql::catalog::Table;
use crate::sql::name::Name;
use crate::sql::script::Results;
use crate::sql::syntax::{Command, Kind};

impl Lowering<'_, '_> {
    pub fn command(&mut self, command: &Command, results: &mut Results) -> Outcome<()> {
        self.steps_for(command, results)?;
        for step in &mut self.builder.flow.steps {
            match &mut step.operation {
                Operation::Target(target) => {
                    // The first rows of a table that the script has made anew take the place of the old ones.
                    let is_renewed =
                        self.catalog.renewed.remove(&target.dataset.key()).as_ref() == Some(&self.catalog.guard);
                    if is_renewed && target.mode == WriteMode::Append {
                        target.mode = WriteMode::Replace;
                    }
                    // A temporary table is known only by the rows that it gets.
                    if !target.dataset.is_lasting() {
                        self.catalog.declared.remove(&target.dataset.key());
                    }
                    step.vendor_type.get_or_insert_with(|| statement_type(command, target).to_owned());
                }
                Operation::Call(_) => self.catalog.renewed.clear(),
                _ => {}
            }
        }
        Ok(())
    }

    fn steps_for(&mut self, command: &Command, results: &mut Results) -> Outcome<()> {
        match command {
            Command::Select(query) => {
                let rows = self.query(query)?;
                self.give(&rows, results)?;
            }
            Command::SelectInto { into, temporary, query } => self.select_into(into, *temporary, query)?,
            Command::Change(statement) => self.change_rows(statement)?,
            Command::Create(create) => self.create(create)?,
            Command::Alter { table, alteration, fill } => self.alter(table, alteration, fill)?,
            Command::Rename { from, to } => self.rename_table(from, to),
            Command::Drop(name) => self.catalog.drop(name),
            Command::Truncate(name) => self.truncate(name),
            Command::Load { table, columns, file, replaces } => self.load(table, columns, file, *replaces)?,
            Command::Unload { query, file, format } => {
                let rows = self.query(query)?;
                self.replace(&Dataset::file(file).in_format(format.clone()), &rows);
            }
            Command::Declare(name) => self.catalog.declare(name),
            Command::Assign { variables, is_record, query } => self.assign(variables, *is_record, query)?,
            Command::Shape(name, shape) => self.shape(name, shape),
            Command::Call(_) | Command::Dynamic(_) | Command::Lose(_) => return unsupported("a call outside a script"),
            Command::Include(path) => self.include(path),
        }
        Ok(())
    }

    pub(super) fn change_rows(&mut self, statement: &ast::Statement) -> Outcome<()> {
        match statement {
            ast::Statement::Insert(insert) => self.insert(insert),
            ast::Statement::Update(update) => self.block(|this| this.update(update)),
            ast::Statement::Delete(delete) => self.block(|this| this.delete(delete)),
            ast::Statement::Merge(merge) => self.block(|this| this.merge(merge)),
            ast::Statement::Query(query) => match &*query.body {
                SetExpr::Insert(inner) | SetExpr::Update(inner) | SetExpr::Delete(inner) | SetExpr::Merge(inner) => {
                    self.with_ctes(query, |this| this.change_rows(inner))
                }
                _ => unsupported("this kind of statement"),
            },
            _ => unsupported("this kind of statement"),
        }
    }

    fn select_into(&mut self, into: &[Name], temporary: bool, query: &ast::Query) -> Outcome<()> {
        let has_no_such_tables = self.rules.is_any(&[Dialect::Oracle, Dialect::Mysql, Dialect::Snowflake]);
        if let [table] = into
            && !has_no_such_tables
            && (table.is_qualified() || !table.last().starts_with('@'))
            && self.catalog.variable(&table.0[0].value).is_none()
        {
            let kind = if temporary { Kind::Temporary } else { Kind::Table };
            let rows = self.query_for(table, kind, query)?;
            self.store(table, kind, &rows, &[]);
            return Ok(());
        }
        self.assign(&into.iter().map(Name::to_string).collect::<Vec<_>>(), false, query)
    }

    fn give(&mut self, rows: &Relation, results: &mut Results) -> Outcome<()> {
        let (table, mode) = match results {
            Results::Dropped => return Ok(()),
            Results::Named { name, columns, count } => {
                let mut dataset = self.catalog.dataset(name);
                *count += 1;
                if columns.is_empty() {
                    dataset.name += &if *count == 1 { String::new() } else { format!("_{count}") };
                    self.replace(&dataset, rows);
                    return Ok(());
                }
                let table = Table::new(dataset, Some(columns.iter().map(Column::named).collect()));
                (table, if *count == 1 { WriteMode::Replace } else { WriteMode::Append })
            }
            Results::Gathered(table) => {
                let columns = self.definition_of(rows);
                (table.get_or_insert_with(|| self.catalog.unnamed("result", columns)).clone(), WriteMode::Append)
            }
            Results::Value(table) => (table.clone(), WriteMode::Append),
        };
        let fields = self.fields_for(&table, Vec::new(), rows)?;
        self.write(&table.dataset, mode, fields, Some(rows.step));
        Ok(())
    }
}

/// A target whose type begins with `CREATE` or `SELECT` makes its dataset. Any other writes one that exists.
fn statement_type(command: &Command, target: &Target) -> &'static str {
    match (command, target.mode) {
        (Command::Truncate(_), _) => "TRUNCATE",
        (Command::Load { .. }, _) => "LOAD",
        (_, WriteMode::Append | WriteMode::Upsert) => "INSERT",
        (_, WriteMode::Update) => "UPDATE",
        (_, WriteMode::Delete) => "DELETE",
        (Command::Select(_) | Command::Unload { .. }, _) => "SELECT",
        (Command::SelectInto { .. } | Command::Assign { .. }, _) => "SELECT INTO",
        (Command::Rename { .. }, _) => "RENAME",
        (Command::Change(_), _) if target.dataset.is_lasting() => "INSERT OVERWRITE",
        _ if target.dataset.kind == DatasetKind::View => "CREATE VIEW",
        _ => "CREATE TABLE",
    }
}
