//! Brings the rows for an update or upsert down to one for each key, which does what all of them would do in turn.

use std::collections::HashMap;

use braid_schema::{ColumnId, Expr, Field, Operator, Target, TargetKey, WriteMode};

use crate::sql_export::Refusal;
use crate::sql_export::select::{Closing, OrderKey, Select, Value};
use crate::sql_export::writer::Writer;

impl Writer<'_> {
    /// The last row of a key decides what is updated, and the first what is only inserted. Where a NULL matches
    /// nothing, each row with one stays. The keys and fields of the target that comes back are columns or constants.
    pub fn latest(&mut self, target: &Target, rows: Select) -> Result<(Target, Select), Refusal> {
        if !target.keys.iter().all(is_equality) {
            return Err("it finds rows by more than equality, so several of its own rows may change one".into());
        }
        if target.mode == WriteMode::Upsert {
            check_upsert(target)?;
        }
        let mut target = target.clone();
        let mut rows = self.as_columns(&mut target, rows)?;
        let keys: Vec<_> = target.keys.iter().filter_map(|key| key.value.as_column()).map(Expr::Column).collect();
        let (rank, size) = (self.new_column(), self.new_column());
        let over = self.over(self.write_all(&[&rows], &keys)?, &rows.order, None, true);
        rows.values.insert(rank, Value::Computed(format!("row_number() {over}")));
        let mut rows = self.close(rows, &Closing::default())?;

        let strict = target.keys.iter().filter(|key| key.operator == Operator::Equal);
        let is_apart = Expr::any(strict.map(|key| Expr::unary(Operator::IsNull, key.value.clone())));
        let partition = self.write_all(&[&rows], &keys)?;
        rows.values
            .insert(size, Value::Computed(format!("count(*) {}", self.over(partition.clone(), &[], None, false))));
        let by_rank = [OrderKey::ascending(rows.value(rank)?.clone())];
        let over = self.over(partition, &by_rank, None, false);
        for field in target.fields.iter_mut().filter(|field| field.insert_only && !keys.contains(&field.value)) {
            let Some(own) = field.value.as_column() else { continue };
            let (apart, own) = (self.value(&rows, &is_apart)?.sql(), rows.value(own)?.sql());
            let first = self.new_column();
            rows.values.insert(
                first,
                Value::Computed(format!("CASE WHEN {apart} THEN {own} ELSE first_value({own}) {over} END")),
            );
            field.value = Expr::Column(first);
        }
        let mut rows = self.close(rows, &Closing::default())?;
        let is_last = Expr::binary(Operator::Equal, Expr::Column(rank), Expr::Column(size));
        let stays = if is_apart == Expr::FALSE { is_last } else { Expr::any([is_last, is_apart]) };
        rows.conditions.extend(self.write_all(&[&rows], [&stays])?);
        rows.values.retain(|column, _| ![rank, size].contains(column));
        Ok((target, rows))
    }

    /// Computes each of a target's values once.
    fn as_columns(&mut self, target: &mut Target, rows: Select) -> Result<Select, Refusal> {
        let keys = target.keys.iter_mut().map(|key| &mut key.value);
        let values: Vec<_> = keys.chain(target.fields.iter_mut().map(|field| &mut field.value)).collect();
        let reads: Vec<_> = values.iter().flat_map(|value| value.columns()).collect();
        let mut rows = self.stored(rows, &reads)?;
        let mut made = HashMap::<Expr, ColumnId>::new();
        for value in values.into_iter().filter(|value| !matches!(value, Expr::Literal(_))) {
            let written = self.write_all(&[&rows], [&*value])?.remove(0);
            if value.as_column().is_none() {
                let column = *made.entry(value.clone()).or_insert_with(|| self.new_column());
                rows.values.insert(column, Value::Computed(written));
                *value = Expr::Column(column);
            }
        }
        self.stored(rows, &made.into_values().collect::<Vec<_>>())
    }
}

pub(super) fn is_equality(key: &TargetKey) -> bool {
    matches!(key.operator, Operator::Equal | Operator::NotDistinct)
}

/// Whether a field gives a key's column the value that found its row.
pub(in crate::sql_export) fn keeps_key(field: &Field, key: &TargetKey) -> bool {
    field.name.eq_ignore_ascii_case(&key.name) && field.value == key.value
}

fn check_upsert(target: &Target) -> Result<(), Refusal> {
    if target.keys.is_empty() {
        return Err("it does not name the key by which it finds the rows that exist".into());
    }
    match target.keys.iter().find(|key| !target.fields.iter().any(|field| keeps_key(field, key))) {
        Some(key) => Err(format!("it finds rows by the column {}, but does not insert that value into it", key.name)),
        None => Ok(()),
    }
}
