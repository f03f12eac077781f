//! What outlasts a statement but not the session: the names of temporary tables, and what a call hands on.

use braid_schema::{Dataset, DatasetKey, Dialect};

use super::{Catalog, Table};
use crate::sql::name::{Name, among};
use crate::sql::published::SESSION_MARK;
use crate::table_key;

impl Catalog<'_> {
    /// The name of a temporary table without the schema that holds all such tables. `None` if it has no such schema.
    pub fn in_temporary_schema(&self, name: &Name) -> Option<Name> {
        let schemas = match self.rules.0 {
            Some(Dialect::Sqlite | Dialect::Duckdb) => "temp",
            Some(Dialect::Tsql) if name.last().starts_with('#') => "tempdb dbo",
            _ => "pg_temp _session global_temp",
        };
        let [schema, .., table] = &name.0[..] else { return None };
        among(&schema.value, schemas).then(|| Name(vec![table.clone()]))
    }

    /// Whether every script knows the table by this name, although its rows do not last: `##name`, and Oracle's global
    /// temporary tables.
    pub fn is_global_temporary(&self, name: &Name) -> bool {
        let is_marked = || {
            let marks = self.estate.tables(&table_key(&format!("{name}{SESSION_MARK}")));
            let mut tables = marks.iter().filter_map(|(_, mark)| mark.name.strip_suffix(SESSION_MARK));
            tables.any(|table| name.answers_to(&table.split('.').map(Into::into).collect::<Vec<_>>()))
        };
        name.last().starts_with("##") || (self.rules.is(Dialect::Oracle) && is_marked())
    }

    /// Makes such a table a temporary one of this script.
    pub fn keep_private(&mut self, name: &Name) {
        if self.own(name).is_none() {
            let columns = self.table(name, &mut Vec::new()).definition.map(|it| it.columns.clone());
            let table = self.temporary(name.last(), None, columns);
            self.define(name, table);
        }
        self.private.insert(name.key());
    }

    pub fn is_private(&self, name: &Name) -> bool {
        !self.private.is_empty() && self.private.contains(&name.key())
    }

    /// A table variable whose type is defined elsewhere, or a temporary table that a routine reads without making it.
    pub(super) fn undefined_temporary(&self, name: &Name) -> Option<Dataset> {
        let [only] = &name.0[..] else { return None };
        let is_made_nearby = |key: String| self.made_nearby.contains(&key) && self.estate.tables(&key).is_empty();
        let is_callers = self.routine.is_some() && (name.has_temporary_mark() || is_made_nearby(name.key()));
        let is_variable =
            self.rules.is(Dialect::Tsql) && only.value.starts_with('@') && self.variable(&only.value).is_some();
        let scope = || self.routine.as_ref().map(|routine| format!(" in {routine}")).unwrap_or_default();
        (is_callers || is_variable).then(|| Dataset::temporary(format!("{}{}", only.value, scope())))
    }

    /// The temporary tables that a callee can see.
    pub fn session_tables(&self) -> impl Iterator<Item = &(Name, Table)> {
        let shared = self.tables.iter().filter(|(key, _)| !self.local_tables.contains(*key));
        shared.flat_map(|(_, tables)| tables).filter(|(_, table)| !table.dataset.is_lasting())
    }

    /// How much there is to look through for a call.
    pub fn size(&self) -> usize {
        self.tables.len() + self.lives.len()
    }

    /// Starts in the session of a caller, whose datasets it must not name again.
    pub fn called_from(&mut self, caller: &Catalog<'_>) {
        self.lives.clone_from(&caller.lives);
        self.doubt.clone_from(&caller.doubt);
        self.private.clone_from(&caller.private);
        if let Some(table) = &caller.trigger_on {
            self.enter_trigger(table);
        }
    }

    /// Gives a callee a table of its caller, under this name.
    pub fn share(&mut self, name: &Name, table: &Table) {
        self.define(name, Table { is_shared: true, guard: None, ..table.clone() });
    }

    pub fn share_variable(&mut self, name: &str, table: &Table) {
        self.variables.insert(name.to_lowercase(), Some(Table { is_shared: true, guard: None, ..table.clone() }));
    }

    /// Takes over the names that a callee has used, and with `tables` the temporary tables that it has made.
    pub fn returned_from(&mut self, callee: &Catalog<'_>, tables: bool) {
        self.lives.clone_from(&callee.lives);
        for (name, table) in callee.session_tables().filter(|_| tables).cloned() {
            let own = self.own(&name).filter(|own| own.dataset == table.dataset);
            let (guard, is_shared) = own.map_or((self.guard.clone(), false), |own| (own.guard.clone(), own.is_shared));
            self.define(&name, Table { guard, is_shared, ..table });
        }
    }

    /// An output parameter may have become a record.
    pub fn returned_variable(&mut self, name: &str, table: &Table) {
        if let Some(Some(own)) = self.variables.get_mut(&name.to_lowercase()) {
            own.definition.clone_from(&table.definition);
        }
    }

    /// The datasets that its caller can see too, which are not those made only to hold its arguments.
    pub fn shared_datasets(&self) -> impl Iterator<Item = DatasetKey> {
        let tables = self.tables.values().flatten().map(|(_, table)| table).chain(self.variables.values().flatten());
        tables.filter(|table| table.is_shared && !table.dataset.name.ends_with(']')).map(|table| table.dataset.key())
    }
}
