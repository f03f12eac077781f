//! `INSERT`, and its forms for several tables.

use braid_schema::{Expr, Field, StepId, WriteMode};
use sqlparser::ast;

use super::query::Request;
use super::target::key;
use super::{Lowering, Outcome, Relation, invalid, not_true, unknown, unsupported};
use crate::sql::catalog::Table;
use crate::sql::name::{Name, same};

impl Lowering<'_, '_> {
    pub(super) fn insert(&mut self, insert: &ast::Insert) -> Outcome<()> {
        if insert.multi_table_insert_type.is_some() {
            return self.block(|this| this.insert_several(insert));
        }
        let ast::TableObject::TableName(name) = &insert.table else { return unsupported("an INSERT into a query") };
        let name = Name::from(name);
        let asked = self.asked_back(insert.returning.as_deref(), insert.output.as_ref());
        let mut table = self.catalog.table(&name, &mut self.notes);
        let mut names: Vec<_> = insert.columns.iter().map(|column| Name::from(column).last().to_owned()).collect();
        names.extend(insert.after_columns.iter().map(|column| column.value.clone()));
        let mut entries = Vec::new();
        let rows = match &insert.source {
            Some(query) => self.query_with(query, Request { entries: Some(&mut entries), ..Request::default() })?,
            None => self.block(|this| {
                let fields = this.assignments(&table, &insert.assignments)?;
                let start = this.one_row();
                let step = this.provide_for(start, fields.iter().map(|field| &field.value));
                names = fields.iter().map(|field| field.name.clone()).collect();
                Ok(this.compute(step, fields.into_iter().map(|field| (field.name, field.value)).collect()))
            })?,
        };
        if insert.by_name {
            names = rows.columns.iter().map(|(name, _)| name.clone()).collect();
        }
        let fixed = self.partition(insert, &mut table, &mut names)?;
        let is_values = insert.source.as_ref().is_some_and(|query| matches!(*query.body, ast::SetExpr::Values(_)));
        let mut fields = match table.definition {
            _ if rows.columns.is_empty() => Vec::new(),
            None if is_values && names.is_empty() => self.unplaced(&table, &rows, false),
            _ => self.fields_for(&table, names, &rows)?,
        };
        let keys =
            fixed.iter().filter(|_| insert.overwrite).map(|field| key(&field.name, field.value.clone())).collect();
        fields.extend(fixed);
        let step = match &insert.on {
            Some(conflict) => self.block(|this| {
                this.scope().entries = entries;
                this.upsert(insert, conflict, (&name, &table), fields, rows.step)
            })?,
            None => {
                let replaces = insert.replace_into || insert.or == Some(ast::SqliteOnConflict::Replace);
                let ignores = insert.ignore || insert.or == Some(ast::SqliteOnConflict::Ignore);
                fields.iter_mut().for_each(|field| field.insert_only = ignores);
                let mode = match insert.overwrite {
                    true => WriteMode::Replace,
                    false if replaces || ignores => WriteMode::Upsert,
                    false => WriteMode::Append,
                };
                self.write_by(&table.dataset, mode, fields, keys, Some(rows.step))
            }
        };
        let Some(asked) = asked else { return Ok(()) };
        let exposed = insert.table_alias.as_ref().map_or(name, |alias| Name(vec![alias.alias.clone()]));
        let rows = self.block(|this| this.returned_rows(asked, step, (&exposed, &table)))?;
        self.give_back(asked, vec![rows])
    }

    /// The fields that Hive's `PARTITION (day = '...')` fixes, which the query then does not give.
    fn partition(&mut self, insert: &ast::Insert, table: &mut Table, names: &mut Vec<String>) -> Outcome<Vec<Field>> {
        let mut fixed = Vec::new();
        for item in insert.partitioned.iter().flatten() {
            match item {
                ast::Expr::BinaryOp { left, right, .. } if let ast::Expr::Identifier(name) = &**left => {
                    fixed.push(Field::new(&name.value, self.block(|this| this.expr(right))?));
                }
                ast::Expr::Identifier(name) if !names.is_empty() && !names.iter().any(|it| same(it, &name.value)) => {
                    names.push(name.value.clone());
                }
                _ => {}
            }
        }
        if let Some(definition) = table.definition.as_mut().filter(|_| !fixed.is_empty()) {
            let columns = &mut std::sync::Arc::make_mut(definition).columns;
            columns.retain(|column| !fixed.iter().any(|field| same(&field.name, &column.name)));
        }
        Ok(fixed)
    }

    /// `INSERT ALL` and `INSERT FIRST`.
    fn insert_several(&mut self, insert: &ast::Insert) -> Outcome<()> {
        let Some(query) = &insert.source else { return invalid("the INSERT has no query") };
        let rows = self.query(query)?;
        self.enter(Name::default(), &rows, None);
        let mode = if insert.overwrite { WriteMode::Replace } else { WriteMode::Append };
        let mut branches = vec![(Vec::new(), &insert.multi_table_into_clauses)];
        let mut earlier = Vec::new();
        for when in &insert.multi_table_when_clauses {
            let condition = self.expr(&when.condition)?;
            let is_first = insert.multi_table_insert_type == Some(ast::MultiTableInsertType::First);
            branches
                .push((earlier.iter().filter(|_| is_first).chain([&condition]).cloned().collect(), &when.into_clauses));
            earlier.push(not_true(condition));
        }
        branches.extend(insert.multi_table_else_clause.iter().map(|clauses| (earlier.clone(), clauses)));
        let mut writes = Vec::new();
        for (conditions, clauses) in &branches {
            for clause in *clauses {
                let value = |value: &ast::MultiTableInsertValue| match value {
                    ast::MultiTableInsertValue::Expr(value) => self.expr(value),
                    ast::MultiTableInsertValue::Default => Ok(unknown("DEFAULT", Vec::new())),
                };
                let values =
                    clause.values.as_ref().map(|list| list.values.iter().map(value).collect::<Outcome<Vec<_>>>());
                writes.push((conditions, clause, values.transpose()?));
            }
        }
        let read = writes.iter().flat_map(|(conditions, _, values)| conditions.iter().chain(values.iter().flatten()));
        let input = self.provide_for(rows.step, read);
        for (conditions, clause, values) in writes {
            let step = self.filter(input, conditions.clone());
            let rows = match values {
                Some(values) => self.listed(step, values),
                None => Relation { step, columns: rows.columns.clone() },
            };
            let table = self.catalog.table(&(&clause.table_name).into(), &mut self.notes);
            let fields = self.fields_for(&table, clause.columns.iter().map(|it| it.value.clone()).collect(), &rows)?;
            self.write(&table.dataset, mode, fields, Some(rows.step));
        }
        Ok(())
    }

    /// The rows of a `VALUES` list over a step's columns.
    pub(super) fn listed(&mut self, input: StepId, values: Vec<Expr>) -> Relation {
        let name = |value: &Expr| {
            value.as_column().map_or("(value)", |column| &self.builder.flow.column(column).name).to_owned()
        };
        let values = values.into_iter().map(|value| (name(&value), value)).collect();
        self.compute(input, values)
    }
}
