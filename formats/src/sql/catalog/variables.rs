//! A script's variables and records, and the temporary tables that hold their values.

use braid_schema::Column;

use super::{Catalog, Table};

impl Catalog<'_> {
    /// `Some(None)` for a variable that is declared but has not been set.
    pub fn variable(&self, name: &str) -> Option<Option<&Table>> {
        if self.variables.is_empty() { None } else { self.variables.get(&name.to_lowercase()).map(Option::as_ref) }
    }

    pub fn declare(&mut self, name: &str) {
        self.variables.entry(name.to_lowercase()).or_default();
    }

    pub fn declare_parameter(&mut self, name: &str) {
        self.declare(name);
        self.parameters.insert(name.to_lowercase());
        self.positions.push(name.to_owned());
    }

    /// Whether the script declares it for itself.
    pub fn is_local(&self, name: &str) -> bool {
        self.variable(name).is_some() && !self.parameters.contains(&name.to_lowercase())
    }

    /// The table that a variable's new value goes into.
    pub fn assign(&mut self, name: &str, columns: Vec<Column>) -> Table {
        let old = self.variable(name).flatten().cloned();
        let table = self.temporary(name, old, Some(columns));
        self.variables.insert(name.to_lowercase(), Some(table.clone()));
        table
    }

    /// A record that a loop sets has a table from its declaration on.
    pub fn shape(&mut self, name: &str, fields: Vec<String>) {
        self.shapes.insert(name.to_lowercase(), fields);
        if self.variable(name).flatten().is_some() {
            self.new_record(name);
        }
    }

    /// The table of a record, one of whose fields is about to be set.
    pub fn record(&mut self, name: &str) -> Table {
        self.variable(name).flatten().cloned().unwrap_or_else(|| self.new_record(name))
    }

    fn new_record(&mut self, name: &str) -> Table {
        let fields = self.shapes.get(&name.to_lowercase()).filter(|fields| !fields.is_empty());
        let columns = fields.map(|fields| fields.iter().map(Column::named).collect());
        self.assign(name, columns.unwrap_or_else(|| vec![Column::named(Column::WILDCARD)]))
    }
}
