//! Queries: set operations, `VALUES`, order and limits.

use braid_schema::{
    Assignment, Column, ColumnId, Diagnostic, Dialect, Expr, Literal, Measure, Operation, SetOperator, SortKey, StepId,
    UnionColumn,
};
use sqlparser::ast::{self, SetExpr, SetQuantifier};

use super::scope::Entry;
use super::{Lowering, Outcome, Relation, invalid, unknown, unsupported};
use crate::sql::name::{Name, same};
use crate::sql::syntax::{MAX_ROWS, MORE_ROWS};

/// What a query asks of its body's rows.
#[derive(Default)]
pub(super) struct Request<'a> {
    pub order: Option<&'a ast::OrderBy>,
    /// Only whether there are rows matters, so the select list need not be computed.
    pub only_rows: bool,
    /// Receives the columns of a plain select's tables, which its rows still carry.
    pub entries: Option<&'a mut Vec<Entry>>,
}

impl Lowering<'_, '_> {
    pub fn query(&mut self, query: &ast::Query) -> Outcome<Relation> {
        self.query_with(query, Request::default())
    }

    pub(super) fn query_with<'q>(&mut self, query: &'q ast::Query, request: Request<'q>) -> Outcome<Relation> {
        if !query.pipe_operators.is_empty() {
            return unsupported("pipe syntax");
        }
        self.with_ctes(query, |this| {
            let mut rows = this.body(&query.body, Request { order: query.order_by.as_ref(), ..request })?;
            rows.step = this.query_limit(rows.step, query)?;
            match &query.for_clause {
                Some(clause) if *clause != ast::ForClause::Browse => Ok(this.document(&rows, clause)),
                _ => Ok(rows),
            }
        })
    }

    /// T-SQL's `FOR XML` and `FOR JSON` make one value of all rows.
    fn document(&mut self, rows: &Relation, clause: &ast::ForClause) -> Relation {
        let name = if matches!(clause, ast::ForClause::Json { .. }) { "json" } else { "xml" };
        let column = self.builder.column(name);
        let arguments = rows.ids().into_iter().map(Expr::Column).chain([Expr::text(clause.to_string())]).collect();
        let measures = vec![Measure::new(column, format!("tsql.for_{name}"), arguments)];
        Relation { step: self.aggregate(rows.step, Vec::new(), measures), columns: vec![(name.to_owned(), column)] }
    }

    pub(super) fn body(&mut self, body: &SetExpr, request: Request<'_>) -> Outcome<Relation> {
        let rows = match body {
            SetExpr::Select(select) => return self.nested(|this| this.block(|this| this.select(select, request))),
            SetExpr::Query(query) => self.query(query)?,
            SetExpr::SetOperation { .. } => self.set_operations(body)?,
            SetExpr::Values(values) => self.values(values)?,
            SetExpr::Table(table) => {
                self.named_rows(&Name::new(table.schema_name.iter().chain(&table.table_name).cloned())).0
            }
            SetExpr::Insert(change) | SetExpr::Update(change) | SetExpr::Delete(change) | SetExpr::Merge(change) => {
                self.wants_returned = true;
                self.change_rows(change)?;
                self.wants_returned = false;
                let step = StepId(self.builder.flow.steps.len().saturating_sub(1) as u32);
                self.returned.take().unwrap_or(Relation { step, columns: Vec::new() })
            }
        };
        let Some(order) = request.order else { return Ok(rows) };
        self.block(|this| {
            this.enter(Name::default(), &rows, None);
            let keys = this.order(order, &rows.columns)?;
            Ok(Relation { step: this.sort(rows.step, keys), columns: rows.columns })
        })
    }

    /// A chain nests to the left, and may be too long to recurse on.
    fn set_operations(&mut self, mut body: &SetExpr) -> Outcome<Relation> {
        let mut links = Vec::new();
        while let SetExpr::SetOperation { left, op, set_quantifier, right } = body {
            links.push(((*op, *set_quantifier), &**right));
            body = left;
        }
        links.reverse();
        let mut rows = self.body(body, Request::default())?;
        for run in links.chunk_by(|a, b| a.0 == b.0 && a.0.0 == ast::SetOperator::Union) {
            let mut inputs = vec![rows];
            for (_, right) in run {
                inputs.push(self.nested(|this| this.body(right, Request::default()))?);
            }
            let (operator, quantifier) = run[0].0;
            rows = self.combine(inputs, operator, quantifier)?;
        }
        Ok(rows)
    }

    /// There must be an input. A lone one needs no step.
    pub(super) fn union_all(&mut self, mut inputs: Vec<Relation>) -> Outcome<Relation> {
        match inputs.len() {
            1 => Ok(inputs.remove(0)),
            _ => self.combine(inputs, ast::SetOperator::Union, SetQuantifier::All),
        }
    }

    pub(super) fn combine(
        &mut self,
        mut inputs: Vec<Relation>,
        operator: ast::SetOperator,
        quantifier: SetQuantifier,
    ) -> Outcome<Relation> {
        let is_all = matches!(quantifier, SetQuantifier::All | SetQuantifier::AllByName);
        let mut layout: Vec<(String, Vec<Option<ColumnId>>)> = Vec::new();
        if matches!(quantifier, SetQuantifier::ByName | SetQuantifier::AllByName | SetQuantifier::DistinctByName) {
            for (name, _) in inputs.iter().flat_map(|input| &input.columns) {
                if !layout.iter().any(|(other, _)| same(other, name)) {
                    layout.push((name.clone(), inputs.iter().map(|input| self.by_name(input, name)).collect()));
                }
            }
            // The standard's `CORRESPONDING` keeps only what all sides have.
            layout.retain(|(_, from)| !self.rules.is(Dialect::Ansi) || from.iter().all(Option::is_some));
        } else {
            let names: Vec<_> = inputs[0].columns.iter().map(|(name, _)| name.clone()).collect();
            for input in &mut inputs[1..] {
                let Some(values) = self.by_position(&input.columns, &names) else {
                    return invalid(format!(
                        "the sides of {operator} have {} and {} columns",
                        names.len(),
                        input.columns.len()
                    ));
                };
                *input = self.compute(input.step, names.iter().cloned().zip(values).collect());
            }
            let from = |position: usize| inputs.iter().map(|input| Some(input.columns[position].1)).collect();
            layout.extend(names.into_iter().enumerate().map(|(position, name)| (name, from(position))));
        }
        let (mut columns, mut made) = (Vec::new(), Vec::new());
        for (name, from) in layout {
            let column = self.builder.column(&name);
            columns.push((name, column));
            made.push(UnionColumn { column, from });
        }
        let operator = match (operator, is_all) {
            (ast::SetOperator::Union, _) => SetOperator::UnionAll,
            (ast::SetOperator::Intersect, false) => SetOperator::Intersect,
            (ast::SetOperator::Intersect, true) => SetOperator::IntersectAll,
            (_, false) => SetOperator::Except,
            (_, true) => SetOperator::ExceptAll,
        };
        let mut step = self.add(Operation::Union { operator, columns: made }, inputs.iter().map(|input| input.step));
        if operator == SetOperator::UnionAll && !is_all {
            step = self.add(Operation::Distinct { keys: Vec::new(), sorted: false }, [step]);
        }
        Ok(Relation { step, columns })
    }

    fn values(&mut self, values: &ast::Values) -> Outcome<Relation> {
        self.block(|this| {
            let rows = values.rows.iter().map(|row| this.row_of_values(&row.content));
            let mut rows = rows.collect::<Outcome<Vec<_>>>()?;
            let width = rows.first().map_or(0, Vec::len);
            for row in rows.iter_mut().filter(|row| matches!(&row[..], [Expr::Variable(name)] if name == MORE_ROWS)) {
                *row = vec![unknown("more rows", Vec::new()); width];
                this.notes.push(Diagnostic::note(
                    "ROWS_LEFT_OUT",
                    format!("only the first {MAX_ROWS} rows of constants are kept"),
                ));
            }
            if rows.iter().any(|row| row.len() != width) {
                return invalid("the rows of VALUES differ in length");
            }
            let name = |position: usize| match this.rules.0 {
                Some(Dialect::Duckdb) => format!("col{position}"),
                Some(Dialect::Hive | Dialect::Spark) => format!("col{}", position + 1),
                _ => format!("column{}", position + 1),
            };
            let names: Vec<_> = (0..width).map(name).collect();
            if this.scope().deferred.items.is_empty() {
                let columns: Vec<_> = names.iter().map(|name| this.builder.column(name)).collect();
                let step = this.add(Operation::Values { columns: columns.clone(), rows, repeat: None }, []);
                return Ok(Relation { step, columns: names.into_iter().zip(columns).collect() });
            }
            let start = this.one_row();
            let step = this.provide_for(start, rows.iter().flatten());
            let compute = |row: Vec<Expr>| this.compute(step, names.iter().cloned().zip(row).collect());
            let inputs = rows.into_iter().map(compute).collect();
            this.union_all(inputs)
        })
    }

    /// A record gives a value for each of its fields.
    pub(super) fn row_of_values(&mut self, items: &[ast::Expr]) -> Outcome<Vec<Expr>> {
        let mut values = Vec::new();
        for item in items {
            if let ast::Expr::QualifiedWildcard(record, _) = item {
                let fields = self.star(Some(&record.into()), &Default::default())?;
                values.extend(fields.into_iter().map(|(_, column)| Expr::Column(column)));
            } else {
                values.push(self.expr(item)?);
            }
        }
        Ok(values)
    }

    /// A bare name or a number means a column of the result.
    pub(super) fn order(&mut self, order: &ast::OrderBy, outputs: &[(String, ColumnId)]) -> Outcome<Vec<SortKey>> {
        match &order.kind {
            ast::OrderByKind::All(options) => {
                Ok(outputs.iter().map(|(_, column)| self.sort_key(Expr::Column(*column), options)).collect())
            }
            ast::OrderByKind::Expressions(keys) => {
                let key = |key: &ast::OrderByExpr| {
                    let value = self.output_or_expr(&key.expr, outputs)?;
                    Ok(self.sort_key(value, &key.options))
                };
                keys.iter().map(key).collect()
            }
        }
    }

    pub(super) fn output_or_expr(&mut self, expr: &ast::Expr, outputs: &[(String, ColumnId)]) -> Outcome<Expr> {
        if let ast::Expr::Identifier(name) = expr
            && let Some((_, column)) = outputs.iter().find(|(output, _)| same(output, &name.value))
        {
            return Ok(Expr::Column(*column));
        }
        self.position_or_expr(expr, outputs)
    }

    pub(super) fn position_or_expr(&mut self, expr: &ast::Expr, outputs: &[(String, ColumnId)]) -> Outcome<Expr> {
        let value = self.expr(expr)?;
        let (Expr::Literal(Literal::Number(digits)), ast::Expr::Value(_)) = (&value, expr) else {
            return Ok(self.scope().deferred.column_of(&value).map_or(value, Expr::Column));
        };
        let position = digits.parse::<usize>().unwrap_or(0);
        if outputs.iter().take(position).any(|(name, _)| name == Column::WILDCARD) {
            let reads = outputs.iter().take(position).map(|(_, column)| Expr::Column(*column));
            return Ok(unknown(format!("column {position}"), reads.collect()));
        }
        match outputs.get(position.wrapping_sub(1)) {
            Some((_, column)) => Ok(Expr::Column(*column)),
            None => invalid(format!("the select list has no column {digits}")),
        }
    }

    pub(super) fn sort_keys(&mut self, keys: &[ast::OrderByExpr]) -> Outcome<Vec<SortKey>> {
        keys.iter().map(|key| self.expr(&key.expr).map(|value| self.sort_key(value, &key.options))).collect()
    }

    pub(super) fn sort_key(&self, value: Expr, options: &ast::OrderByOptions) -> SortKey {
        let descending = options.sort == Some(ast::OrderBySort::Desc);
        let value = match &options.sort {
            Some(ast::OrderBySort::Using(operator)) => unknown(format!("USING {operator}"), vec![value]),
            _ => value,
        };
        SortKey { value, descending, nulls_first: options.nulls_first.unwrap_or(self.rules.nulls_first(descending)) }
    }

    pub(super) fn sort(&mut self, input: StepId, keys: Vec<SortKey>) -> StepId {
        let input = self.provide_for(input, keys.iter().map(|key| &key.value));
        if keys.is_empty() { input } else { self.add(Operation::Sort { keys }, [input]) }
    }

    fn query_limit(&mut self, input: StepId, query: &ast::Query) -> Outcome<StepId> {
        let (count, offset) = match &query.limit_clause {
            Some(ast::LimitClause::LimitOffset { limit_by, .. }) if !limit_by.is_empty() => {
                return unsupported("LIMIT BY");
            }
            Some(ast::LimitClause::LimitOffset { limit, offset, .. }) => {
                (limit.as_ref(), offset.as_ref().map(|it| &it.value))
            }
            Some(ast::LimitClause::OffsetCommaLimit { offset, limit }) => (Some(limit), Some(offset)),
            None => (None, None),
        };
        let count = match &query.fetch {
            Some(fetch) if fetch.with_ties || fetch.percent => Some(self.unread(fetch, Vec::new())),
            Some(fetch) => self.row_count(fetch.quantity.as_ref())?.or(Some(Expr::number(1))),
            None => self.row_count(count)?,
        };
        let offset = self.row_count(offset)?;
        Ok(self.limit(input, count, offset))
    }

    /// `None` for no limit.
    pub(super) fn row_count(&mut self, count: Option<&ast::Expr>) -> Outcome<Option<Expr>> {
        let Some(count) = count else { return Ok(None) };
        self.block(|this| {
            let value = this.expr(count)?;
            Ok(match value {
                Expr::Literal(Literal::Null) => None,
                Expr::Literal(Literal::Number(digits)) if digits.starts_with('-') => None,
                _ if value.columns().next().is_some() => Some(unknown(count, Vec::new())),
                _ => Some(value),
            })
        })
    }

    pub(super) fn limit(&mut self, input: StepId, count: Option<Expr>, offset: Option<Expr>) -> StepId {
        if count.is_none() && offset.is_none() { input } else { self.add(Operation::Limit { count, offset }, [input]) }
    }

    /// The same rows under new identities, so that they can be joined with themselves.
    pub(super) fn copy(&mut self, rows: &Relation) -> Relation {
        let (mut assignments, mut columns) = (Vec::new(), Vec::new());
        for (name, old) in &rows.columns {
            let column = self.builder.flow.add_column(self.builder.flow.column(*old).clone());
            assignments.push(Assignment { column, value: Expr::Column(*old) });
            columns.push((name.clone(), column));
        }
        let copied = Relation { step: self.derive(rows.step, assignments), columns };
        Relation { step: self.add(Operation::Project { columns: copied.ids() }, [copied.step]), ..copied }
    }
}
