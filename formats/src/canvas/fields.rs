//! Finds, adds, replaces and removes fields by name.
//!
//! Changes pile up in the rows and become one derive step, in which a later value has an earlier one written into it.

use braid_schema::{Assignment, ColumnId, DataType, Expr, Literal};

use super::expression::TEXT;
use super::values::fits_inline;
use super::{Layout, Lowering, Rows, Slot, Tool};

impl<T: Tool> Lowering<T> {
    /// Where the field of this name stands, by the tool's rule for case.
    pub fn position(&self, name: &str) -> Option<usize> {
        if T::NAMES_KEEP_CASE { self.rows.exact_position(name) } else { self.rows.position(name) }
    }

    /// The name that a new field gets: a second `id` becomes `id_1`.
    pub fn free_name(&self, name: &str) -> String {
        if self.position(name).is_none() { name.to_owned() } else { self.rows.free_name(name) }
    }

    /// The value of a field. It stays valid until the rows are settled.
    pub fn value(&mut self, name: &str) -> Expr {
        let position = match self.find(name) {
            Ok(position) => position,
            Err(unknown) => return unknown,
        };
        let column = self.rows.slots[position].column;
        if let Some(Assignment { value, .. }) = self.rows.pending.iter().find(|it| it.column == column) {
            if value.is_deterministic() && fits_inline(value) {
                return value.clone();
            }
            self.compute(Vec::new());
        }
        Expr::Column(column)
    }

    /// A field's own spelling of its name, and its value.
    pub fn lookup(&mut self, name: &str) -> (String, Expr) {
        let value = self.value(name);
        (self.rows.position(name).map_or(name, |position| &self.rows.slots[position].name).to_owned(), value)
    }

    pub fn values<'n>(&mut self, names: impl IntoIterator<Item = &'n str>) -> Vec<Expr> {
        names.into_iter().map(|name| self.value(name)).collect()
    }

    /// The column of a field. One that cannot be told for sure gets a pending column, whose value says so.
    pub fn column(&mut self, name: &str) -> ColumnId {
        match self.find(name) {
            Ok(position) => self.rows.slots[position].column,
            Err(unknown) => self.add(name, unknown, None),
        }
    }

    /// The columns of these fields, each once.
    pub fn columns<'n>(&mut self, names: impl IntoIterator<Item = &'n str>) -> Vec<ColumnId> {
        let mut columns = Vec::new();
        for name in names {
            let column = self.column(name);
            if !columns.contains(&column) {
                columns.push(column);
            }
        }
        columns
    }

    /// The position of a field, or else what stands for it in an expression.
    fn find(&mut self, name: &str) -> Result<usize, Expr> {
        T::before_finding(self, name);
        if let Some(position) = self.rows.position(name).or_else(|| self.rows.position_of_unnamed(name)) {
            return Ok(position);
        }
        let unknown = |reads| Err(Expr::Unknown { text: name.to_owned(), reads });
        if name.is_empty() || !self.rows.may_have(name) {
            self.warn("UNKNOWN_FIELD", format!("no field \"{name}\" is known to reach it"));
            return unknown(Vec::new());
        }
        let wildcards = self.rows.wildcards();
        if self.rows.pending.iter().any(|it| wildcards.contains(&it.column)) {
            self.compute(Vec::new());
        }
        if wildcards.len() > 1 || self.rows.may_be_renamed(name) {
            return unknown(wildcards.into_iter().map(Expr::Column).collect());
        }
        let column = self.member(wildcards[0], name);
        self.rows.slots.push(Slot { name: name.to_owned(), column });
        Ok(self.rows.slots.len() - 1)
    }

    /// Names a column behind a wildcard.
    pub fn member(&mut self, wildcard: ColumnId, name: &str) -> ColumnId {
        let column = self.builder.member(wildcard, name);
        self.owners.insert(column, wildcard);
        column
    }

    /// Adds a field at the end.
    pub fn add(&mut self, name: &str, value: Expr, data_type: Option<DataType>) -> ColumnId {
        let data_type = data_type.or_else(|| self.type_of(&value));
        let column = self.new_field(name, data_type);
        self.assign(column, value);
        column
    }

    /// Gives a field a new value in its place, or adds it if there is none of this name.
    pub fn replace(&mut self, name: &str, value: Expr, data_type: Option<DataType>) {
        self.replace_as(name, name, value, data_type);
    }

    /// Gives a field a new name and value in its place.
    pub fn replace_as(&mut self, name: &str, new_name: &str, value: Expr, data_type: Option<DataType>) {
        let data_type = data_type.or_else(|| self.type_of(&value));
        let old_type = self.field_type(name);
        let position = self.position(name);
        let kept_name = position.filter(|_| name == new_name).map(|position| self.rows.slots[position].name.clone());
        self.remove(name);
        self.add(kept_name.as_deref().unwrap_or(new_name), value, data_type.or(old_type));
        if let Some(position) = position {
            self.rows.slots[position..].rotate_right(1);
        }
    }

    pub fn remove(&mut self, name: &str) {
        if !self.rows.wildcards().is_empty() {
            // Naming the column is the only way to drop it from behind a wildcard.
            if self.rows.may_have(name) {
                _ = self.find(name);
            }
            self.rows.removed.insert(name.to_lowercase());
        }
        let Some(position) = self.position(name) else { return };
        let column = self.rows.slots.remove(position).column;
        match self.rows.pending.iter().position(|it| it.column == column) {
            Some(pending) => _ = self.rows.pending.remove(pending),
            None => self.rows.dropped.push(column),
        }
    }

    pub fn assign(&mut self, column: ColumnId, value: Expr) {
        self.tool.on_assignment(column, &value);
        self.rows.pending.push(Assignment { column, value });
    }

    pub fn field_type(&self, name: &str) -> Option<DataType> {
        self.type_of(&Expr::Column(self.rows.slots[self.rows.position(name)?].column))
    }

    pub fn layout(&self, rows: &Rows) -> Layout {
        rows.slots.iter().map(|slot| (slot.name.clone(), self.type_of(&Expr::Column(slot.column)))).collect()
    }

    /// The type of a value, where that is plain to see.
    pub fn type_of(&self, value: &Expr) -> Option<DataType> {
        match value {
            Expr::Column(column) => self.builder.flow.column(*column).data_type.clone().map(T::own_type),
            Expr::Cast { to, .. } => Some(to.clone()),
            Expr::Literal(Literal::Text(_)) | Expr::Variable(_) => Some(TEXT),
            _ => None,
        }
    }
}
