//! The step that writes a table, and which of its columns gets which value.

use braid_schema::{
    Column, Dataset, Diagnostic, Dialect, Expr, Field, Operation, Operator, Step, StepId, Target, TargetKey, WriteMode,
};

use super::{Lowering, Outcome, Relation, invalid, unknown};
use crate::sql::catalog::Table;
use crate::sql::data_type::is_generated;
use crate::sql::name::{among, same};

impl Lowering<'_, '_> {
    pub(super) fn write(
        &mut self,
        dataset: &Dataset,
        mode: WriteMode,
        fields: Vec<Field>,
        input: Option<StepId>,
    ) -> StepId {
        self.write_by(dataset, mode, fields, Vec::new(), input)
    }

    pub(super) fn write_by(
        &mut self,
        dataset: &Dataset,
        mode: WriteMode,
        fields: Vec<Field>,
        keys: Vec<TargetKey>,
        input: Option<StepId>,
    ) -> StepId {
        let input = input.map(|input| self.doubted(input));
        self.add(Operation::Target(Target { dataset: dataset.clone(), mode, fields, keys, returns: Vec::new() }), input)
    }

    /// In dynamic SQL, an opaque step stands before each write.
    fn doubted(&mut self, rows: StepId) -> StepId {
        let Some(doubt) = self.catalog.doubt.clone() else { return rows };
        let step = Step { vendor_type: Some("SQL".to_owned()), ..Step::new("dynamic SQL", Operation::Opaque(doubt)) };
        self.builder.add(step, [rows.into()])
    }

    /// Gives the columns of the rows to these names or, without any, to the table's columns in order.
    pub(super) fn fields_for(&mut self, table: &Table, mut names: Vec<String>, rows: &Relation) -> Outcome<Vec<Field>> {
        let is_listed = !names.is_empty();
        if !is_listed {
            let Some(definition) = &table.definition else { return Ok(self.unplaced(table, rows, true)) };
            let mut columns: Vec<_> = definition.columns.iter().collect();
            if columns.len() != rows.columns.len() {
                columns.retain(|column| !is_generated(column.data_type.as_ref()));
            }
            if self.rules.is(Dialect::Postgres) && !rows.columns.iter().any(|(_, it)| self.is_wildcard(*it)) {
                columns.truncate(rows.columns.len());
            }
            names = columns.into_iter().map(|column| column.name.clone()).collect();
        }
        match self.by_position(&rows.columns, &names) {
            Some(values) => Ok(names.iter().zip(values).map(|(name, value)| field(table, name, value)).collect()),
            None if is_listed => {
                invalid(format!("{} values are given for {} columns", rows.columns.len(), names.len()))
            }
            None => Ok(self.unplaced(table, rows, true)),
        }
    }

    /// Without the order of the table's columns, the rows' own names are a guess at them.
    pub(super) fn unplaced(&mut self, table: &Table, rows: &Relation, has_names: bool) -> Vec<Field> {
        let message = format!(
            "no definition of {} fits the INSERT, which lists no columns, so its lineage is uncertain",
            table.dataset.name
        );
        self.notes.push(Diagnostic::note("UNKNOWN_LAYOUT", message));
        let is_name = |name: &str| {
            has_names
                && name.chars().all(|it| it.is_alphanumeric() || "_ ".contains(it))
                && !name.starts_with(char::is_numeric)
                && !among(name, "NULL")
        };
        let (named, unnamed): (Vec<_>, Vec<_>) = rows.columns.iter().partition(|(name, _)| is_name(name));
        let guess = |name: &str, reads| Field::new(name, unknown("by position", reads));
        let rest = (!unnamed.is_empty())
            .then(|| guess(Column::WILDCARD, unnamed.iter().map(|it| Expr::Column(it.1)).collect()));
        named.iter().map(|(name, column)| guess(name, vec![Expr::Column(*column)])).chain(rest).collect()
    }
}

/// Under the definition's spelling of the name.
pub(super) fn field(table: &Table, name: &str, value: Expr) -> Field {
    let columns = || table.definition.iter().flat_map(|definition| &definition.columns);
    let defined = columns().find(|it| it.name == name).or_else(|| columns().find(|it| same(&it.name, name)));
    Field::new(defined.map_or(name, |column| &column.name), value)
}

pub(super) fn key(name: &str, value: Expr) -> TargetKey {
    TargetKey { name: name.to_owned(), operator: Operator::Equal, value }
}
