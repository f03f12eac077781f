//! `MERGE`: a join for the rows that match, anti joins for those that do not, and a target for each clause.

use braid_schema::{Column, Expr, Field, JoinKind, StepId, WriteMode};
use sqlparser::ast::{self, MergeAction, MergeClauseKind, MergeInsertKind, MergeUpdateKind};

use super::deferred::Deferreds;
use super::from::Input;
use super::scope::{Entry, Reach};
use super::target::field;
use super::update::{Changed, written_name};
use super::{Lowering, Outcome, Relation, invalid, not_true};
use crate::sql::name::Name;

impl Lowering<'_, '_> {
    pub(super) fn merge(&mut self, merge: &ast::Merge) -> Outcome<()> {
        let asked = self.asked_back(None, merge.output.as_ref());
        let target = self.factor(&merge.table, false)?;
        let table = ast::TableWithJoins { relation: merge.table.clone(), joins: Vec::new() };
        let changed = self.changed(&written_name(&merge.table)?, None, &[&table])?;
        let source = self.factor(&merge.source, false)?;
        let all = self.scope().entries.clone();
        let new = all[source.entries.clone()].iter().filter(|entry| entry.reach == Reach::Plain);
        let new: Vec<_> = new.map(|entry| (entry.name.clone(), entry.column)).collect();
        let mut returned = Vec::new();
        for side in [Side::Both, Side::Source, Side::Target] {
            let clauses: Vec<_> = merge.clauses.iter().filter(|clause| Side::of(clause) == side).collect();
            if clauses.is_empty() {
                continue;
            }
            self.scope().entries.clone_from(&all);
            self.scope().deferred = Deferreds::default();
            let on = self.expr(&merge.on)?;
            let (kind, first, second): (_, &Input, _) = match side {
                Side::Both => (JoinKind::Inner, &target, &source),
                Side::Source => (JoinKind::Anti, &source, &target),
                Side::Target => (JoinKind::Anti, &target, &source),
            };
            let mut step = self.join_on(kind, on, first, second)?;
            if kind == JoinKind::Anti {
                self.scope().entries.drain(second.entries.clone());
            }
            // What is given back may name the source's columns, which such a row lacks.
            if side == Side::Target && asked.is_some() {
                let absent = all[source.entries.clone()].iter().filter(|it| it.reach == Reach::Plain);
                let nulls = self.compute(step, absent.clone().map(|it| (it.name.clone(), Expr::NULL)).collect());
                let entry =
                    |(it, (_, column)): (&Entry, (String, _))| Entry { column, reach: Reach::Qualified, ..it.clone() };
                self.scope().entries.extend(absent.zip(nulls.columns).map(entry));
                step = nulls.step;
            }
            for (position, clause) in clauses.iter().enumerate() {
                let condition = self.optional_expr(clause.predicate.as_ref())?;
                step = self.provide_for(step, &condition);
                let chosen = self.filter(step, Vec::from_iter(condition.clone()));
                let written =
                    self.merge_action(&clause.action, &changed, Relation { step: chosen, columns: new.clone() })?;
                if let Some((asked, written)) = asked.zip(written) {
                    returned.push(self.returned_rows(asked, written, (&changed.exposed, &changed.table))?);
                }
                // A row takes only the first clause that holds for it.
                self.scope().deferred = Deferreds::default();
                if position + 1 < clauses.len() {
                    step = self.filter(step, vec![condition.map_or(Expr::FALSE, not_true)]);
                }
            }
        }
        asked.map_or(Ok(()), |asked| self.give_back(asked, returned))
    }

    /// `rows` has the columns of the statement's source.
    fn merge_action(&mut self, action: &MergeAction, changed: &Changed, mut rows: Relation) -> Outcome<Option<StepId>> {
        let only_where = match action {
            MergeAction::Insert(insert) => insert.insert_predicate.as_ref(),
            MergeAction::Update(update) => update.update_predicate.as_ref(),
            _ => None,
        };
        let only_where = self.optional_expr(only_where)?;
        rows.step = self.provide_for(rows.step, &only_where);
        rows.step = self.filter(rows.step, Vec::from_iter(only_where));
        Ok(Some(match action {
            MergeAction::DoNothing { .. } => return Ok(None),
            MergeAction::Delete { .. } => self.change(changed, WriteMode::Delete, Vec::new(), rows.step),
            MergeAction::Update(update) => {
                let fields = match &update.kind {
                    MergeUpdateKind::Set(assignments) => self.assignments(&changed.table, assignments)?,
                    MergeUpdateKind::Wildcard => self.same_names(changed, &rows),
                };
                let deletes = self.optional_expr(update.delete_predicate.as_ref())?;
                let step = self.provide_for(rows.step, fields.iter().map(|field| &field.value).chain(&deletes));
                let written = self.change(changed, WriteMode::Update, fields, step);
                let Some(deletes) = deletes else { return Ok(Some(written)) };
                // Oracle tests the updated row, whose values the stream does not hold.
                let doomed = self.filter(written, vec![super::unknown("after the update", vec![deletes])]);
                self.change(changed, WriteMode::Delete, Vec::new(), doomed)
            }
            MergeAction::Insert(insert) => {
                if let MergeInsertKind::Values(values) = &insert.kind {
                    let [row] = &values.rows[..] else { return invalid("a MERGE inserts one row at a time") };
                    let values = self.row_of_values(&row.content)?;
                    let step = self.provide_for(rows.step, &values);
                    rows = self.listed(step, values);
                }
                let names = insert.columns.iter().map(|column| Name::from(column).last().to_owned()).collect();
                let mut fields = match insert.kind {
                    MergeInsertKind::Wildcard => self.same_names(changed, &rows),
                    _ => self.fields_for(&changed.table, names, &rows)?,
                };
                changed.rename(&mut fields);
                self.write(&changed.table.dataset, WriteMode::Append, fields, Some(rows.step))
            }
        }))
    }

    /// Spark's `SET *` and `INSERT *`.
    fn same_names(&mut self, changed: &Changed, rows: &Relation) -> Vec<Field> {
        let columns = self.catalog.columns(&changed.table);
        if columns.iter().any(Column::is_wildcard) {
            return rows
                .columns
                .iter()
                .map(|(name, column)| field(&changed.table, name, Expr::Column(*column)))
                .collect();
        }
        columns
            .iter()
            .filter_map(|it| Some(Field::new(&it.name, Expr::Column(self.by_name(rows, &it.name)?))))
            .collect()
    }
}

/// Which sides have the rows that a clause is for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Both,
    Source,
    Target,
}

impl Side {
    fn of(clause: &ast::MergeClause) -> Self {
        match clause.clause_kind {
            MergeClauseKind::Matched => Self::Both,
            MergeClauseKind::NotMatched | MergeClauseKind::NotMatchedByTarget => Self::Source,
            MergeClauseKind::NotMatchedBySource => Self::Target,
        }
    }
}
