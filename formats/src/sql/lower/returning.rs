//! The rows that a change gives back: `RETURNING`, and T-SQL's `OUTPUT`.

use std::rc::Rc;

use braid_schema::{Column, ColumnId, Expr, Operation, StepId, WriteMode};
use sqlparser::ast;

use super::function::arguments;
use super::scope::{Entry, Reach};
use super::{Lowering, Outcome, Relation, unsupported};
use crate::sql::catalog::Table;
use crate::sql::name::{Name, same};

/// What a statement asks to get back.
#[derive(Clone, Copy)]
pub(super) struct Returning<'a> {
    items: &'a [ast::SelectItem],
    into: Option<&'a ast::SelectInto>,
    /// The items name the rows `inserted` and `deleted`.
    is_output: bool,
}

impl Lowering<'_, '_> {
    /// `None` if there is no list, or if it only goes to the client.
    pub(super) fn asked_back<'x>(
        &mut self,
        returning: Option<&'x [ast::SelectItem]>,
        output: Option<&'x ast::OutputClause>,
    ) -> Option<Returning<'x>> {
        let asked = match output {
            Some(ast::OutputClause::Output { select_items, into_table, .. }) => {
                Returning { items: select_items, into: into_table.as_ref(), is_output: true }
            }
            Some(ast::OutputClause::Returning { select_items, .. }) => {
                Returning { items: select_items, into: None, is_output: false }
            }
            None => Returning { items: returning?, into: None, is_output: false },
        };
        (std::mem::take(&mut self.wants_returned) || asked.into.is_some()).then_some(asked)
    }

    /// The list for the rows of the target just added, whose table the statement calls `exposed`. The block has what
    /// else the list may name.
    pub(super) fn returned_rows(
        &mut self,
        asked: Returning<'_>,
        written: StepId,
        (exposed, table): (&Name, &Table),
    ) -> Outcome<Relation> {
        let outer = self.scope().entries.clone();
        let is_old = |entry: &Entry| *entry.table == *exposed && entry.reach != Reach::Spare;
        let mut old: Vec<_> = outer.iter().filter(|it| is_old(it)).map(|it| (it.name.clone(), it.column)).collect();
        let Operation::Target(target) = self.builder.flow.step(written).operation.clone() else {
            return unsupported("giving back these rows");
        };
        let is_insert = !matches!(target.mode, WriteMode::Update | WriteMode::Delete);
        if is_insert {
            old = self.filled_in(table);
        }
        let mut new: Vec<_> = old.iter().map(|(name, column)| (name.clone(), Expr::Column(*column))).collect();
        for field in target.fields {
            match new.iter_mut().find(|(name, _)| same(name, &field.name)) {
                Some((_, value)) => *value = field.value,
                None => new.push((field.name, field.value)),
            }
        }
        let mut versions = vec![(exposed.clone(), new)];
        let mut action = "UPDATE";
        if asked.is_output {
            let old = old.into_iter().map(|(name, column)| (name, Expr::Column(column))).collect();
            versions = vec![(Name::plain("inserted"), versions.remove(0).1), (Name::plain("deleted"), old)];
            if is_insert || target.mode == WriteMode::Delete {
                action = if is_insert { "INSERT" } else { "DELETE" };
                versions[usize::from(is_insert)].1.iter_mut().for_each(|(_, value)| *value = Expr::NULL);
            }
        }
        let (mut step, mut entries) = (written, Vec::new());
        for (name, values) in versions {
            let (rows, table) = (self.compute(step, values), Rc::new(name));
            let entry = |(name, column)| Entry { table: table.clone(), name, column, reach: Reach::Plain };
            entries.extend(rows.columns.into_iter().map(entry));
            step = rows.step;
        }
        entries.extend(outer.iter().filter(|it| asked.is_output || *it.table != *exposed).cloned());
        self.block(|this| {
            (this.scope().entries, this.scope().action) = (entries, Some(action));
            let rows = Relation { step, columns: this.items(asked.items)? };
            Ok(Relation { step: this.provide(rows.step, rows.ids()), ..rows })
        })
    }

    /// The table's columns as it holds them in the rows that the last step has inserted.
    fn filled_in(&mut self, table: &Table) -> Vec<(String, ColumnId)> {
        let add = |column: Column| (column.name.clone(), self.builder.flow.add_column(column));
        let columns: Vec<_> = self.catalog.columns(table).into_iter().map(add).collect();
        let mut step = self.builder.flow.steps.pop();
        if let Some(Operation::Target(target)) = step.as_mut().map(|step| &mut step.operation) {
            target.returns = columns.iter().map(|(_, column)| *column).collect();
        }
        // The builder notes the columns that a step makes when the step is added.
        step.into_iter().for_each(|step| _ = self.builder.add(step, []));
        columns
    }

    /// Hands on what each target of the statement has given back.
    pub(super) fn give_back(&mut self, asked: Returning<'_>, parts: Vec<Relation>) -> Outcome<()> {
        if parts.is_empty() {
            return Ok(());
        }
        let rows = self.union_all(parts)?;
        let (name, names) = match asked.into.and_then(|into| into.targets.first()) {
            Some(ast::Expr::Function(ast::Function { name, args: ast::FunctionArguments::List(list), .. })) => {
                let bare = |name: &ast::Expr| name.to_string().trim_matches(['[', ']', '"']).to_owned();
                (Name::from(name), arguments(&list.args).into_iter().map(bare).collect())
            }
            Some(ast::Expr::Identifier(name)) => (Name(vec![name.clone()]), Vec::new()),
            Some(ast::Expr::CompoundIdentifier(parts)) => (Name(parts.clone()), Vec::new()),
            Some(_) => return unsupported("this target of OUTPUT"),
            None => {
                self.returned = Some(rows);
                return Ok(());
            }
        };
        let table = self.catalog.table(&name, &mut self.notes);
        let fields = self.fields_for(&table, names, &rows)?;
        self.write(&table.dataset, WriteMode::Append, fields, Some(rows.step));
        Ok(())
    }
}
