//! `UPDATE` and `DELETE`: a query finds the rows, and a target changes those that agree with them.

use std::collections::HashSet;

use braid_schema::{Column, ColumnId, Dialect, Expr, Field, Operation, Operator, StepId, TargetKey, WriteMode};
use sqlparser::ast::{self, TableFactor};

use super::from::whole_table;
use super::target::field;
use super::{Lowering, Outcome, Relation, invalid, unknown, unsupported};
use crate::sql::catalog::Table;
use crate::sql::name::{Name, same};
use crate::sql::syntax::Kind;

/// The table that a statement changes, and the step that reads it.
pub(super) struct Changed {
    pub table: Table,
    /// What the statement calls it.
    pub exposed: Name,
    pub source: StepId,
    /// If it is changed through a query: the query's names, each with the table's.
    through: Option<Vec<(String, String)>>,
}

impl Changed {
    /// Gives the fields the names that the table has for them.
    pub fn rename(&self, fields: &mut [Field]) {
        for field in fields {
            if let Some((_, stored)) = self.through.iter().flatten().find(|(name, _)| same(name, &field.name)) {
                field.name.clone_from(stored);
            }
        }
    }
}

impl Lowering<'_, '_> {
    pub(super) fn update(&mut self, update: &ast::Update) -> Outcome<()> {
        let asked = self.asked_back(update.returning.as_deref(), update.output.as_ref());
        let from = match &update.from {
            Some(ast::UpdateTableFromKind::AfterSet(from) | ast::UpdateTableFromKind::BeforeSet(from)) => &from[..],
            None => &[],
        };
        let tables = self.with_target(&update.table, from);
        let inputs = self.tables(tables.iter().copied())?;
        let step = self.restrict(inputs, update.selection.as_ref())?;
        let named = written_name(&update.table.relation)?;
        let (mut changes, mut variables) = (Vec::<(Changed, Vec<Field>)>::new(), Vec::new());
        for assignment in &update.assignments {
            let column = match &assignment.target {
                ast::AssignmentTarget::ColumnName(column) => Name::from(column),
                ast::AssignmentTarget::Tuple(columns) => columns.first().map(Name::from).unwrap_or_default(),
            };
            if column.last().starts_with('@') {
                variables.push((column.last().to_owned(), self.expr(&assignment.value)?));
                continue;
            }
            // In MySQL each assignment may name another of the joined tables.
            let owner = self.owner(&column).filter(|_| !update.table.joins.is_empty());
            let changed = self.changed(owner.as_ref().unwrap_or(&named), Some(column.last()), &tables)?;
            let fields = self.assignments(&changed.table, std::slice::from_ref(assignment))?;
            if self.rules.is(Dialect::Mysql) && update.table.joins.is_empty() {
                self.scope().assigned.extend(fields.iter().map(|field| (field.name.clone(), field.value.clone())));
            }
            match changes.iter_mut().find(|(other, _)| other.source == changed.source) {
                Some((_, earlier)) => earlier.extend(fields),
                None => changes.push((changed, fields)),
            }
        }
        self.scope().assigned.clear();
        let step = self.first_rows(step, &update.order_by, update.limit.as_ref())?;
        let values = changes.iter().flat_map(|(_, fields)| fields).map(|field| &field.value);
        let step = self.provide_for(step, values.chain(variables.iter().map(|(_, value)| value)));
        let is_whole = matches!(tables[..], [only] if only.joins.is_empty())
            && update.selection.is_none()
            && update.limit.is_none();
        let mut returned = Vec::new();
        for (changed, fields) in changes {
            if is_whole && asked.is_none() && self.update_temporary(&changed, &fields, step) {
                continue;
            }
            let written = self.change(&changed, WriteMode::Update, fields, step);
            returned.extend(
                asked.map(|it| self.returned_rows(it, written, (&changed.exposed, &changed.table))).transpose()?,
            );
        }
        variables.into_iter().for_each(|(name, value)| self.set(&name, value, step));
        asked.map_or(Ok(()), |asked| self.give_back(asked, returned))
    }

    /// A temporary table in which every row gets new values starts afresh, so that its old values lead nowhere.
    fn update_temporary(&mut self, changed: &Changed, fields: &[Field], input: StepId) -> bool {
        let Some(name) = self.catalog.name_of_temporary(&changed.table.dataset).filter(|_| changed.through.is_none())
        else {
            return false;
        };
        let stored = self.builder.flow.step(changed.source).operation.writes();
        let columns = self.catalog.columns(&changed.table);
        if columns.iter().any(Column::is_wildcard)
            || fields.iter().any(|field| !columns.iter().any(|it| it.name == field.name))
        {
            return false;
        }
        let value = |(column, old): (&Column, ColumnId)| {
            let new = fields.iter().rfind(|field| field.name == column.name);
            new.cloned().unwrap_or_else(|| Field::new(&column.name, Expr::Column(old)))
        };
        let fields = columns.iter().zip(stored).map(value).collect();
        let dataset = self.define(&name, Kind::Temporary, Some(columns));
        self.write(&dataset, WriteMode::Replace, fields, Some(input));
        true
    }

    pub(super) fn delete(&mut self, delete: &ast::Delete) -> Outcome<()> {
        let asked = self.asked_back(delete.returning.as_deref(), delete.output.as_ref());
        let (ast::FromTable::WithFromKeyword(from) | ast::FromTable::WithoutKeyword(from)) = &delete.from;
        let Some(first) = from.first() else { return invalid("the DELETE names no table") };
        let mut names: Vec<Name> = delete.tables.iter().map(Name::from).collect();
        let tables = match &delete.using {
            Some(using) => self.with_target(first, using),
            None => from.iter().collect(),
        };
        if names.is_empty() {
            names.push(written_name(&first.relation)?);
        }
        if let ([_], None, None, None) = (&from[..], &delete.using, &delete.selection, &delete.limit)
            && first.joins.is_empty()
            && asked.is_none()
            && let Some(table) = whole_table(&first.relation).filter(|table| !self.is_cte(table))
            && let exposed = written_name(&first.relation)?
            && names.iter().all(|name| exposed.answers_to(&name.0) || table.answers_to(&name.0))
        {
            self.truncate(&table);
            return Ok(());
        }
        let inputs = self.tables(tables.iter().copied())?;
        let step = self.restrict(inputs, delete.selection.as_ref())?;
        let step = self.first_rows(step, &delete.order_by, delete.limit.as_ref())?;
        let mut returned = Vec::new();
        for name in names {
            let changed = self.changed(&name, None, &tables)?;
            let written = self.change(&changed, WriteMode::Delete, Vec::new(), step);
            returned.extend(
                asked.map(|it| self.returned_rows(it, written, (&changed.exposed, &changed.table))).transpose()?,
            );
        }
        asked.map_or(Ok(()), |asked| self.give_back(asked, returned))
    }

    /// The tables to read. T-SQL and MySQL name the target again among the others, and mean the same rows.
    fn with_target<'t>(
        &self,
        target: &'t ast::TableWithJoins,
        others: &'t [ast::TableWithJoins],
    ) -> Vec<&'t ast::TableWithJoins> {
        let is_repeated = match &target.relation {
            TableFactor::Table { name, alias: None, .. } => {
                let name = Name::from(name);
                let is_exposed = |it: &TableFactor| written_name(it).is_ok_and(|other| other.answers_to(&name.0));
                let is_stored = |it: &TableFactor| {
                    self.rules.is(Dialect::Tsql) && stored_name(it).is_some_and(|other| other.answers_to(&name.0))
                };
                factors(others).any(|factor| is_exposed(factor) || is_stored(factor))
            }
            _ => false,
        };
        (!is_repeated).then_some(target).into_iter().chain(others).collect()
    }

    fn owner(&mut self, column: &Name) -> Option<Name> {
        if column.is_qualified() {
            return Some(Name(column.0[..column.0.len() - 1].to_vec()));
        }
        self.scope().entries.iter().find(|entry| same(&entry.name, column.last())).map(|entry| (*entry.table).clone())
    }

    /// The table among those read that has this alias or name. If that is a query, it is the table that gives the column.
    pub(super) fn changed(
        &mut self,
        name: &Name,
        column: Option<&str>,
        tables: &[&ast::TableWithJoins],
    ) -> Outcome<Changed> {
        let all = || factors(tables.iter().copied());
        let factor = all().find(|it| written_name(it).is_ok_and(|other| other == *name || other.answers_to(&name.0)));
        let factor = factor.or_else(|| all().find(|it| stored_name(it).is_some_and(|other| other.answers_to(&name.0))));
        let Some(factor) = factor else { return invalid(format!("the statement reads no table named {name}")) };
        let exposed = written_name(factor)?;
        let entries = self.scope().entries.iter().filter(|entry| *entry.table == exposed);
        let columns: Vec<_> = entries.map(|entry| (entry.name.clone(), entry.column)).collect();
        let stored = stored_name(factor).filter(|name| !self.is_cte(name));
        let flow = &self.builder.flow;
        let sources: Vec<_> =
            flow.step_ids().filter(|step| matches!(flow.step(*step).operation, Operation::Source { .. })).collect();
        let named = columns.iter().find(|(name, _)| stored.is_none() && column.is_some_and(|it| same(it, name)));
        let wanted = named.map_or(&columns[..], std::slice::from_ref);
        let gives = |step: &StepId| {
            flow.step(*step).operation.writes().iter().any(|made| wanted.iter().any(|(_, it)| it == made))
        };
        let giving: Vec<_> = sources.iter().copied().filter(gives).collect();
        let (([source], _) | ([], [source])) = (&giving[..], &sources[..]) else {
            return unsupported("changing rows through a query of several tables");
        };
        if let Some(stored) = stored {
            return Ok(Changed {
                table: self.catalog.table(&stored, &mut self.notes),
                exposed,
                source: *source,
                through: None,
            });
        }
        let table = Table::new(flow.step(*source).operation.datasets_read()[0].clone(), None);
        let names = columns.into_iter().map(|(name, column)| (name, flow.column(column).name.clone()));
        Ok(Changed { table, exposed, source: *source, through: Some(names.collect()) })
    }

    /// Rows have no identity, but those that agree in every column that the statement reads are treated alike.
    pub(super) fn change(
        &mut self,
        changed: &Changed,
        mode: WriteMode,
        mut fields: Vec<Field>,
        input: StepId,
    ) -> StepId {
        let mut used = self.used_columns();
        used.extend(fields.iter().flat_map(|field| field.value.columns()));
        let certain: HashSet<_> = self.certain.values().collect();
        let flow = &self.builder.flow;
        let key = |column| {
            let (name, value) = (flow.column(column).name.clone(), Expr::Column(column));
            let is_guess = self.wildcards.contains_key(&column) && !certain.contains(&column);
            TargetKey {
                value: if is_guess { unknown(&name, vec![value]) } else { value },
                name,
                operator: Operator::NotDistinct,
            }
        };
        let mut keys: Vec<_> =
            flow.step(changed.source).operation.writes().into_iter().filter(|it| used.contains(it)).map(key).collect();
        changed.rename(&mut fields);
        if changed.through.is_some() {
            // A query can tell equal rows apart, for instance by numbering them.
            keys.push(TargetKey {
                name: Column::WILDCARD.to_owned(),
                operator: Operator::Equal,
                value: unknown("this row", Vec::new()),
            });
        }
        self.write_by(&changed.table.dataset, mode, fields, keys, Some(input))
    }

    pub(super) fn assignments(&mut self, table: &Table, assignments: &[ast::Assignment]) -> Outcome<Vec<Field>> {
        let mut fields = Vec::new();
        for ast::Assignment { target, value } in assignments {
            if let ast::AssignmentTarget::ColumnName(name) = target
                && let Some(special) = self.part_or_row(table, &name.into(), value)?
            {
                fields.extend(special);
                continue;
            }
            let names: Vec<_> = match target {
                ast::AssignmentTarget::ColumnName(name) => std::slice::from_ref(name),
                ast::AssignmentTarget::Tuple(names) => names,
            }
            .iter()
            .map(|name| Name::from(name).last().to_owned())
            .collect();
            let values = match value {
                _ if names.len() == 1 => Some(vec![self.expr(value)?]),
                ast::Expr::Subquery(query) => {
                    let row = self.single_row(query)?;
                    self.by_position(&row.columns, &names)
                }
                _ => Some(self.row(value)?).filter(|values| values.len() == names.len()),
            };
            let Some(values) = values else { return invalid("a SET gives more or fewer values than it names columns") };
            fields.extend(names.iter().zip(values).map(|(name, value)| field(table, name, value)));
        }
        Ok(fields)
    }

    /// `SET column.field = value`, which keeps the column's other fields, and Oracle's `SET ROW = record`.
    fn part_or_row(&mut self, table: &Table, name: &Name, value: &ast::Expr) -> Outcome<Option<Vec<Field>>> {
        let columns = || table.definition.iter().flat_map(|definition| &definition.columns);
        if self.rules.is(Dialect::Oracle) && same(name.last(), "ROW") && name.0[0].quote_style.is_none() {
            let record = self.expr(value)?;
            let values = self.fields_of(record);
            let rows = Relation { step: StepId(0), columns: values };
            return self.fields_for(table, Vec::new(), &rows).map(Some);
        }
        let is_column = |part: &ast::Ident| columns().any(|column| same(&column.name, &part.value));
        let is_table = |part: &ast::Ident| {
            self.scopes.iter().flat_map(|it| &it.entries).any(|it| same(it.table.last(), &part.value))
        };
        let start = usize::from(name.0.first().is_some_and(is_table));
        let Some([column, _, ..]) = name.0.get(start..).filter(|path| path.first().is_some_and(is_column)) else {
            return Ok(None);
        };
        let parts = vec![self.reference(&name.0[..=start])?, Expr::text(name.last()), self.expr(value)?];
        Ok(Some(vec![field(table, &column.value, self.own_function("set_field", parts))]))
    }

    fn first_rows(&mut self, input: StepId, order: &[ast::OrderByExpr], count: Option<&ast::Expr>) -> Outcome<StepId> {
        let (keys, count) = (self.sort_keys(order)?, self.row_count(count)?);
        let sorted = self.sort(input, keys);
        Ok(self.limit(sorted, count, None))
    }
}

fn factors<'t>(tables: impl IntoIterator<Item = &'t ast::TableWithJoins>) -> impl Iterator<Item = &'t TableFactor> {
    let parts =
        |table: &'t ast::TableWithJoins| table.joins.iter().map(|join| &join.relation).rev().chain([&table.relation]);
    let mut pending: Vec<_> = tables.into_iter().flat_map(|table| parts(table).rev()).collect();
    pending.reverse();
    std::iter::from_fn(move || {
        let next = pending.pop()?;
        if let TableFactor::NestedJoin { table_with_joins, .. } = next {
            pending.extend(parts(table_with_joins));
        }
        Some(next)
    })
}

fn stored_name(factor: &TableFactor) -> Option<Name> {
    if let TableFactor::Table { name, args: None, .. } = factor { Some(name.into()) } else { None }
}

/// What the statement calls a table.
pub(super) fn written_name(factor: &TableFactor) -> Outcome<Name> {
    match factor {
        TableFactor::Table { alias: Some(alias), .. } | TableFactor::Derived { alias: Some(alias), .. } => {
            Ok(Name(vec![alias.name.clone()]))
        }
        TableFactor::Table { name, .. } => Ok(name.into()),
        TableFactor::Derived { .. } => Ok(Name::default()),
        _ => unsupported("changing the rows of a function or join"),
    }
}
