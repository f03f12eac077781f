//! `ON CONFLICT` and `ON DUPLICATE KEY`.

use braid_schema::{Expr, Field, JoinKind, Operator, StepId, WriteMode};
use sqlparser::ast::{self, OnConflictAction, OnInsert};

use super::scope::{Entry, Reach};
use super::target::key;
use super::{Lowering, Outcome, unknown, unsupported};
use crate::sql::catalog::Table;
use crate::sql::name::{Name, among, same};

impl Lowering<'_, '_> {
    pub(super) fn upsert(
        &mut self,
        insert: &ast::Insert,
        conflict: &OnInsert,
        (name, table): (&Name, &Table),
        mut fields: Vec<Field>,
        input: StepId,
    ) -> Outcome<StepId> {
        let (target, assignments, condition) = match conflict {
            OnInsert::DuplicateKeyUpdate(assignments) => (None, &assignments[..], None),
            OnInsert::OnConflict(ast::OnConflict { conflict_target, action }) => match action {
                OnConflictAction::DoNothing => (conflict_target.as_ref(), &[][..], None),
                OnConflictAction::DoUpdate(it) => {
                    (conflict_target.as_ref(), &it.assignments[..], it.selection.as_ref())
                }
            },
            _ => return unsupported("this kind of upsert"),
        };
        let key_names = match target {
            Some(ast::ConflictTarget::Columns { columns, .. }) => &columns[..],
            _ => &[],
        };
        let is_key = |field: &&Field| key_names.iter().any(|key| same(&key.value, &field.name));
        let mut keys: Vec<_> =
            fields.iter().filter(is_key).map(|field| key(&field.name, field.value.clone())).collect();
        // A part of the key that is left to its default does not identify a row by the others.
        if keys.len() < key_names.len() {
            keys.clear();
        }
        let new_row = insert.insert_alias.as_ref().map(|it| Name::from(&it.row_alias)).filter(|it| !it.0.is_empty());
        let new_row = new_row.unwrap_or_else(|| Name::plain("excluded"));
        let copied: Option<Vec<_>> = assignments.iter().map(|assignment| copied_column(assignment, &new_row)).collect();
        if let (Some(copied), None) = (copied, condition) {
            fields.iter_mut().for_each(|field| field.insert_only = !copied.iter().any(|name| same(name, &field.name)));
            return Ok(self.write_by(&table.dataset, WriteMode::Upsert, fields, keys, Some(input)));
        }

        // An update that computes its values is a `MERGE`: the rows that exist are joined, and the others appended.
        let new = self.compute(input, fields.iter().map(|field| (field.name.clone(), field.value.clone())).collect());
        let from_query = std::mem::take(&mut self.scope().entries);
        let (old, spare) = self.source(table);
        let alias = insert.table_alias.as_ref().map_or_else(|| name.clone(), |alias| Name(vec![alias.alias.clone()]));
        self.enter(alias, &old, Some(spare));
        let start = self.scope().entries.len();
        let aliases = insert.insert_alias.iter().flat_map(|it| it.col_aliases.iter().flatten());
        let aliases: Vec<_> = aliases.map(|name| name.value.clone()).collect();
        let is_renamed = !aliases.is_empty();
        let renamed = self.rename(new.clone(), aliases)?;
        self.enter(new_row.clone(), &renamed, None);
        let is_own = |entry: &&Entry| old.columns.iter().any(|(name, _)| same(name, &entry.name));
        let hidden: Vec<_> = from_query.iter().map(|entry| is_own(&entry)).collect();
        self.scope().entries[start..]
            .iter_mut()
            .filter(|_| !is_renamed)
            .for_each(|entry| entry.reach = Reach::Qualified);
        let visible = from_query.into_iter().zip(hidden).filter(|(entry, _)| entry.reach != Reach::Spare);
        self.scope().entries.extend(
            visible.map(|(it, hidden)| Entry { reach: if hidden { Reach::Qualified } else { it.reach }, ..it }),
        );
        self.scope().new_row = Some(new_row);
        let mut tests = Vec::new();
        for key in &keys {
            let stored = self.by_name(&old, &key.name).unwrap_or_else(|| self.member(spare, &key.name));
            tests.push(Expr::binary(Operator::Equal, Expr::Column(stored), key.value.clone()));
        }
        let matches = if tests.is_empty() { unknown("the same unique key", Vec::new()) } else { Expr::all(tests) };
        let (updates, condition) = (self.assignments(table, assignments)?, self.optional_expr(condition)?);
        let matched = self.add_join(JoinKind::Inner, matches.clone(), new.step, old.step);
        let matched = self.provide_for(matched, updates.iter().map(|field| &field.value).chain(&condition));
        let matched = self.filter(matched, Vec::from_iter(condition));
        self.write_by(&table.dataset, WriteMode::Update, updates, keys, Some(matched));
        let unmatched = self.add_join(JoinKind::Anti, matches, new.step, old.step);
        Ok(self.write(&table.dataset, WriteMode::Append, fields, Some(unmatched)))
    }
}

/// The column of `c = excluded.c` or `c = VALUES(c)`.
fn copied_column(assignment: &ast::Assignment, new_row: &Name) -> Option<String> {
    let ast::AssignmentTarget::ColumnName(column) = &assignment.target else { return None };
    let copied = match &assignment.value {
        ast::Expr::CompoundIdentifier(parts) if let [row, name] = &parts[..] => {
            same(&row.value, new_row.last()).then_some(name)?
        }
        ast::Expr::Function(call) => new_value(call)?,
        _ => return None,
    };
    same(&copied.value, Name::from(column).last()).then(|| copied.value.clone())
}

/// The column of MySQL's `VALUES(c)`.
pub(super) fn new_value(call: &ast::Function) -> Option<&ast::Ident> {
    let ast::FunctionArguments::List(list) = &call.args else { return None };
    match super::function::arguments(&list.args)[..] {
        [ast::Expr::Identifier(name)] if among(&call.name.to_string(), "VALUES VALUE") => Some(name),
        _ => None,
    }
}
