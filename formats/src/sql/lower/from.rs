//! The tables of a `FROM`.

use std::ops::Range;

use braid_schema::{Assignment, Branch, ColumnId, Dataset, Dialect, Expr, FileFormat, JoinKind, Operation, StepId};
use sqlparser::ast::{self, TableFactor};

use super::scope::{Entry, Reach};
use super::{Lowering, Outcome, Relation, unknown};
use crate::sql::catalog::Table;
use crate::sql::dialect::Rules;
use crate::sql::name::{Name, among, same};

/// Rows whose columns are these entries of the block.
#[derive(Clone)]
pub(super) struct Input {
    pub step: StepId,
    pub entries: Range<usize>,
}

impl Lowering<'_, '_> {
    /// The items between the commas, which [`Self::restrict`] joins by the conditions of the `WHERE`.
    pub(super) fn tables<'t>(
        &mut self,
        from: impl IntoIterator<Item = &'t ast::TableWithJoins>,
    ) -> Outcome<Vec<Input>> {
        let mut inputs = Vec::new();
        for item in from {
            let (level, mark) = (self.scopes.len() - 1, self.correlations.len());
            let mut input = self.factor(&item.relation, false)?;
            if self.is_correlated(level, mark) {
                inputs.push(input);
                input = self.cross(std::mem::take(&mut inputs));
            }
            for join in &item.joins {
                input = self.join(input, join, &mut inputs)?;
            }
            inputs.push(input);
        }
        Ok(inputs)
    }

    fn is_correlated(&self, level: usize, mark: usize) -> bool {
        self.correlations[mark..].iter().any(|(used, _)| *used == level)
    }

    /// Every combination of the rows. Of no inputs that is one row.
    pub(super) fn cross(&mut self, inputs: Vec<Input>) -> Input {
        let joined = inputs.into_iter().reduce(|left, right| Input {
            step: self.add_join(JoinKind::Inner, Expr::TRUE, left.step, right.step),
            entries: left.entries.start..right.entries.end,
        });
        joined.unwrap_or_else(|| Input { step: self.one_row(), entries: 0..0 })
    }

    pub(super) fn add_join(&mut self, kind: JoinKind, condition: Expr, left: StepId, right: StepId) -> StepId {
        self.add(Operation::Join { kind, condition, sorted: false }, [left, right])
    }

    /// `is_applied` lets a sub-query see the tables before it, as the word `LATERAL` does.
    pub(super) fn factor(&mut self, factor: &TableFactor, is_applied: bool) -> Outcome<Input> {
        self.nested(|this| {
            let start = this.scope().entries.len();
            let step = this.factor_step(factor, is_applied)?;
            Ok(Input { step, entries: start..this.scope().entries.len() })
        })
    }

    fn factor_step(&mut self, factor: &TableFactor, is_applied: bool) -> Outcome<StepId> {
        match factor {
            TableFactor::Table { name, alias, args: None, .. } => {
                if let Some(file) = file_in(name, self.rules) {
                    let (rows, spare) = self.source(&Table::new(file, None));
                    return self.enter_as(rows, alias.as_ref(), Name::default(), Some(spare));
                }
                let name = Name::from(name);
                if among(&name.to_string(), "DUAL SYS.DUAL SYSIBM.SYSDUMMY1") {
                    return Ok(self.one_row());
                }
                if self.is_array_path(&name) {
                    return self.unnest(&[ast::Expr::CompoundIdentifier(name.0)], alias.as_ref(), None);
                }
                let (mut rows, spare) = self.named_rows(&name);
                let conditions = narrowings(factor).iter().map(|part| unknown(part.trim(), Vec::new())).collect();
                rows.step = self.filter(rows.step, conditions);
                self.enter_as(rows, alias.as_ref().filter(|alias| !is_template(alias)), name, spare)
            }
            TableFactor::Derived { lateral, subquery, alias, sample } => {
                // DuckDB makes a sub-query lateral when it needs to be.
                let hides = !lateral && !is_applied && !self.rules.is(Dialect::Duckdb);
                let hidden = hides.then(|| std::mem::take(self.scope()));
                let rows = self.query(subquery);
                if let Some(hidden) = hidden {
                    *self.scope() = hidden;
                }
                let mut rows = rows?;
                rows.step =
                    self.filter(rows.step, sample.iter().map(|it| unknown(sample_text(it), Vec::new())).collect());
                self.enter_as(rows, alias.as_ref(), Name::default(), None)
            }
            TableFactor::NestedJoin { table_with_joins, alias } => {
                let start = self.scope().entries.len();
                let inputs = self.tables([&**table_with_joins])?;
                let step = self.cross(inputs).step;
                if alias.is_none() {
                    return Ok(step);
                }
                let rows = self.take_entries(start, step);
                self.enter_as(rows, alias.as_ref(), Name::default(), None)
            }
            TableFactor::Pivot { .. } | TableFactor::Unpivot { .. } => self.reshape(factor),
            _ => self.table_function(factor),
        }
    }

    /// `CONNECT BY` gives each row once for every path to it, by conditions that the model cannot state.
    pub(super) fn hierarchy(&mut self, inputs: Vec<Input>, clauses: &[ast::ConnectByKind]) -> Outcome<Input> {
        let input = self.cross(inputs);
        let conditions = clauses.iter().flat_map(|clause| match clause {
            ast::ConnectByKind::ConnectBy { relationships, .. } => &relationships[..],
            ast::ConnectByKind::StartWith { condition, .. } => std::slice::from_ref(&**condition),
        });
        let when = unknown("CONNECT BY", self.exprs(conditions)?);
        let step = self.provide_for(input.step, [&when]);
        let column = self.builder.column("level");
        let branches = vec![Branch { when, then: unknown("the levels of the row", Vec::new()) }];
        let assignments = vec![Assignment { column, value: Expr::Case { branches, otherwise: Box::new(Expr::NULL) } }];
        let step = self.add(Operation::Expand { assignments, drops: Vec::new() }, [step]);
        Ok(Input { step, ..input })
    }

    /// BigQuery reads `FROM t, t.list` as the elements of that column.
    fn is_array_path(&self, name: &Name) -> bool {
        let ([table, column, ..], true) = (&name.0[..], self.rules.is(Dialect::Bigquery)) else { return false };
        let has_it = |entry: &Entry| {
            let is_open = entry.reach == Reach::Plain && self.is_wildcard(entry.column);
            same(entry.table.last(), &table.value)
                && (same(&entry.name, &column.value)
                    || (!entry.table.is_qualified() && (is_open || same(&entry.name, &table.value))))
        };
        self.scopes.iter().flat_map(|scope| &scope.entries).any(has_it)
    }

    /// Removes the block's last entries, and gives them as columns of this step.
    pub(super) fn take_entries(&mut self, start: usize, step: StepId) -> Relation {
        let plain = self.scope().entries.drain(start..).filter(|entry| entry.reach == Reach::Plain);
        Relation { step, columns: plain.map(|entry| (entry.name, entry.column)).collect() }
    }

    pub(super) fn enter_as(
        &mut self,
        rows: Relation,
        alias: Option<&ast::TableAlias>,
        name: Name,
        spare: Option<ColumnId>,
    ) -> Outcome<StepId> {
        let names: Vec<_> = alias.iter().flat_map(|alias| &alias.columns).map(|it| it.name.value.clone()).collect();
        let spare = spare.filter(|_| names.is_empty());
        let rows = self.rename(rows, names)?;
        self.enter(alias.map_or(name, |alias| Name(vec![alias.name.clone()])), &rows, spare);
        Ok(rows.step)
    }
}

/// The table, if the factor stands for all of its rows.
pub(super) fn whole_table(factor: &TableFactor) -> Option<Name> {
    let TableFactor::Table { name, args: None, .. } = factor else { return None };
    narrowings(factor).is_empty().then(|| name.into())
}

/// The text of each clause after a table's name that picks among its rows.
fn narrowings(factor: &TableFactor) -> Vec<String> {
    let TableFactor::Table { alias, version, sample, partitions, json_path, .. } = factor else { return Vec::new() };
    let mut parts: Vec<_> = version.iter().map(ToString::to_string).collect();
    parts.extend(alias.iter().filter(|alias| is_template(alias)).map(|alias| alias.name.value.clone()));
    parts.extend(sample.iter().map(sample_text));
    parts.extend(partitions.iter().map(|partition| format!("PARTITION {partition}")));
    parts.extend(json_path.iter().map(ToString::to_string));
    parts
}

/// A template in the place of an alias holds more of the statement, such as a `WHERE`.
fn is_template(alias: &ast::TableAlias) -> bool {
    alias.name.value.starts_with("${") && !alias.explicit
}

fn sample_text(sample: &ast::TableSampleKind) -> String {
    let (ast::TableSampleKind::BeforeTableAlias(sample) | ast::TableSampleKind::AfterTableAlias(sample)) = sample;
    sample.to_string()
}

/// The file that stands in the place of a table: DuckDB's `'path'` and Spark's ``format.`path` ``.
fn file_in(name: &ast::ObjectName, rules: Rules) -> Option<Dataset> {
    let parts: Vec<_> = name.0.iter().filter_map(|part| part.as_ident()).collect();
    let (path, format) = match (rules.0, &parts[..]) {
        (Some(Dialect::Duckdb), [path]) if path.quote_style == Some('\'') => {
            (&path.value, path.value.rsplit_once('.')?.1)
        }
        (Some(Dialect::Spark), [format, path]) if path.value.contains('/') => (&path.value, &*format.value),
        _ => return None,
    };
    let format = match format.to_lowercase().as_str() {
        "parquet" => Some(FileFormat::Parquet),
        "csv" if rules.is(Dialect::Duckdb) => Some(FileFormat::Detected),
        _ => None,
    };
    Some(Dataset::file(path).in_format(format))
}
