//! The statements that write a target.

mod alter;
mod change;
mod declare;
mod latest;

use std::collections::{HashMap, HashSet};

use braid_schema::{
    Column, ColumnId, DataType, DatasetKind, Expr, Field, JoinKind, Literal, Operation, StepId, Target, WriteMode,
};

pub(super) use self::change::is_statement;
pub(super) use self::latest::keeps_key;
use super::Refusal;
use super::engine::{Engine, comment};
use super::select::{Closing, Select, UNKNOWN_COLUMNS, order_by, with_definitions};
use super::writer::Writer;

pub(super) const NO_ROWS: &str = "it has no rows to write";

impl Writer<'_> {
    pub fn write_target(&mut self, step: StepId, target: &Target, rows: Option<Select>) -> Result<(), Refusal> {
        let target = &self.with_constants(step, target);
        let statement = self.flow.step(step).vendor_type.as_deref();
        if statement == Some("SELECT")
            && self.tables.is_read_before(&target.dataset, self.layout.positions[step.index()])
        {
            let name = &target.dataset.name;
            return Err(format!(
                "its result is named after its file, and would replace the table {name} that is read; rename the file"
            ));
        }
        if self.queries.is_some() {
            return self.add_target(step, target, rows);
        }
        let first = self.statements.len();
        match (target.mode, rows) {
            (_, rows) if target.dataset.kind == DatasetKind::File => self.write_file(step, target, rows)?,
            (_, None) if empties(target) => self.push(self.empty(&self.table(&target.dataset)?))?,
            (WriteMode::Update, None) => self.alter(step, target)?,
            (_, None) => return Err(NO_ROWS.into()),
            (WriteMode::Append | WriteMode::Replace, Some(rows)) => self.fill(step, target, rows)?,
            (WriteMode::Update | WriteMode::Delete | WriteMode::Upsert, Some(rows)) => {
                self.change(step, target, rows)?
            }
        }
        if let Some(statement) = self.statements.get_mut(first).filter(|statement| !statement.starts_with("--")) {
            statement.insert_str(0, &(comment(&self.flow.step(step).name) + "\n"));
        }
        Ok(())
    }

    /// Ends the script with an error if there are any rows.
    pub fn fail_on_rows(&mut self, step: StepId, rows: &Select) -> Result<(), Refusal> {
        if self.queries.is_some() || self.engine == Engine::Ansi {
            return Err("it ends the run".into());
        }
        let note = comment(&format!("rows have reached the step {}", self.flow.step(step).name));
        let message: String = note.chars().skip(3).collect();
        let arriving = with_definitions(&rows.definitions, &rows.text(&[], &Closing::default()));
        let table = self.new_name();
        if self.engine == Engine::Spark || self.engine == Engine::Duckdb {
            let function = if self.engine == Engine::Spark { "raise_error" } else { "error" };
            let failure = format!("CASE WHEN count(*) > 0 THEN {function}({}) ELSE 0 END", self.engine.text(&message)?);
            let query = format!("SELECT {failure} AS failure FROM (\n{arriving}\n) AS arriving");
            self.push(self.engine.create_table(&table, &query, true))?;
        } else {
            let name = self.engine.identifier(&message[..message.floor_char_boundary(63)], true)?;
            self.push(format!(
                "CREATE TEMPORARY TABLE {table} (failure INTEGER CONSTRAINT {name} CHECK (failure = 0))"
            ))?;
            self.push(format!("INSERT INTO {table} SELECT 1 FROM (\n{arriving}\n) AS arriving"))?;
        }
        self.push(format!("DROP TABLE {table}"))
    }

    /// A constant text or NULL takes its column's type only where it is written out, and not on its way through a query.
    fn with_constants(&self, step: StepId, target: &Target) -> Target {
        let mut target = target.clone();
        if self.creates(step, &target) {
            return target;
        }
        let keeps_values = |operation: &&Operation| match operation {
            Operation::Join { kind, .. } => !matches!(kind, JoinKind::Right | JoinKind::Full),
            Operation::Aggregate { .. } | Operation::Union { .. } | Operation::Target(_) => false,
            _ => true,
        };
        let mut constants = HashMap::new();
        for operation in self.layout.upstream(step).take_while(keeps_values) {
            match operation {
                Operation::Derive { assignments, .. } => {
                    constants.extend(assignments.iter().map(|it| (it.column, &it.value)))
                }
                Operation::Values { columns, rows, .. } if rows.len() == 1 => {
                    constants.extend(columns.iter().copied().zip(&rows[0]))
                }
                _ => {}
            }
        }
        for field in target.fields.iter_mut().filter(|field| target.keys.iter().all(|key| key.value != field.value)) {
            match field.value.as_column().and_then(|column| constants.get(&column)) {
                Some(&constant @ Expr::Literal(Literal::Null | Literal::Text(_))) => field.value = constant.clone(),
                _ if self.kinds.is_null(&field.value) => field.value = Expr::NULL,
                _ => {}
            }
        }
        target
    }

    fn fill(&mut self, step: StepId, target: &Target, rows: Select) -> Result<(), Refusal> {
        let dataset = &target.dataset;
        if dataset.kind == DatasetKind::Temporary && !self.temporaries.contains_key(&dataset.key()) {
            let creates = target.mode == WriteMode::Replace;
            let typed = if creates { target.clone() } else { self.with_declared_types(target)? };
            let (_, query) = self.fields(step, &typed, rows, creates)?;
            let table = self.scratch_table(step, &query)?;
            self.temporaries.insert(dataset.key(), table);
            return Ok(());
        }
        let table = self.table(dataset)?;
        if target.mode == WriteMode::Append
            && let Some(listed) = self.listed_rows(step, target)?
        {
            return self
                .push(format!("INSERT INTO {table} ({})\nVALUES {listed}", self.field_names(target)?.join(", ")));
        }
        let creates = self.creates(step, target);
        let (names, query) = self.fields(step, target, rows, creates)?;
        let columns = names.join(", ");
        let (is_temporary, is_view) = (dataset.kind == DatasetKind::Temporary, dataset.kind == DatasetKind::View);
        match (target.mode, self.engine) {
            (WriteMode::Append, _) => self.push(format!("INSERT INTO {table} ({columns})\n{query}")),
            (_, Engine::Ansi) if is_view => self.push(format!("CREATE VIEW {table} AS\n{query}")),
            (_, Engine::Sqlite) if is_view => {
                self.push(format!("DROP VIEW IF EXISTS {table}"))?;
                self.push(format!("CREATE VIEW {table} AS\n{query}"))
            }
            _ if is_view => self.push(format!("CREATE OR REPLACE VIEW {table} AS\n{query}")),
            _ if self.is_conditional(step) => match self.engine {
                Engine::Ansi => Err("a table cannot be created on the condition that it is missing".into()),
                engine => self.push(engine.create_table(&format!("IF NOT EXISTS {table}"), &query, false)),
            },
            (_, Engine::Duckdb) if creates && !is_temporary => {
                self.push(format!("CREATE OR REPLACE TABLE {table} AS\n{query}"))
            }
            _ if creates => {
                match self.engine {
                    Engine::Ansi if !is_temporary => {}
                    Engine::Ansi => self.push(format!("DROP TABLE {table}"))?,
                    _ => self.push(format!("DROP TABLE IF EXISTS {table}"))?,
                }
                self.push(self.engine.create_table(&table, &query, is_temporary))
            }
            // A table that exists keeps its types, keys and grants.
            (_, engine) => {
                let staged = self.scratch_table(step, &query)?;
                if engine != Engine::Ansi && !self.tables.declared.contains(&dataset.key()) {
                    self.push(format!("CREATE TABLE IF NOT EXISTS {table} AS SELECT * FROM {staged} LIMIT 0"))?;
                }
                if target.keys.is_empty() {
                    self.push(self.empty(&table))?;
                } else {
                    self.empty_partition(step, target)?;
                }
                let item = |(field, name): (&Field, &String)| match &field.value {
                    Expr::Literal(constant) => engine.literal(constant),
                    _ => Ok(name.clone()),
                };
                let items = target.fields.iter().zip(&names).map(item).collect::<Result<Vec<_>, _>>()?;
                self.push(format!("INSERT INTO {table} ({columns}) SELECT {} FROM {staged}", items.join(", ")))
            }
        }
    }

    /// The rows of an `INSERT ... VALUES`, whose constants take the types of the table's columns.
    fn listed_rows(&self, step: StepId, target: &Target) -> Result<Option<String>, Refusal> {
        let Some(Operation::Values { columns, rows, repeat: None }) = self.layout.upstream(step).next() else {
            return Ok(None);
        };
        let place = |field: &Field| columns.iter().position(|column| field.value == Expr::Column(*column));
        let is_constant = |value: &Expr| matches!(value, Expr::Literal(_));
        let is_plain = target
            .fields
            .iter()
            .all(|field| field.name != "*" && (place(field).is_some() || is_constant(&field.value)));
        if !is_plain
            || rows.is_empty()
            || target.fields.is_empty()
            || !rows.iter().flatten().all(Expr::is_deterministic)
        {
            return Ok(None);
        }
        let places: Vec<_> = target.fields.iter().map(place).collect();
        let line = |row: &Vec<Expr>| {
            let values =
                target.fields.iter().zip(&places).map(|(field, place)| place.map_or(&field.value, |it| &row[it]));
            Ok(format!("({})", self.write_all(&[], values)?.join(", ")))
        };
        Ok(Some(rows.iter().map(line).collect::<Result<Vec<_>, Refusal>>()?.join(",\n")))
    }

    /// A temporary table is made from its first rows, so these must have all its columns, and in their types.
    pub fn with_declared_types(&self, target: &Target) -> Result<Target, Refusal> {
        let mut typed = target.clone();
        for Column { name, data_type } in self.tables.declared_columns(&target.dataset) {
            let Some(field) = typed.fields.iter_mut().find(|field| field.name.eq_ignore_ascii_case(name)) else {
                return Err(format!("it leaves the column {name} of a temporary table to a default that is not known"));
            };
            if let Some(to) = data_type.clone().filter(|it| !matches!(it, DataType::Other(_)))
                && !matches!(&field.value, Expr::Cast { to: own, .. } if *own == to)
            {
                field.value = Expr::Cast { value: Box::new(field.value.clone()), to, safe: false };
            }
        }
        Ok(typed)
    }

    /// Whether a step defines its table, as a query does, and does not load one that is defined elsewhere.
    pub fn creates(&self, step: StepId, target: &Target) -> bool {
        let statement = self.flow.step(step).vendor_type.as_deref().unwrap_or_default();
        let is_definition = statement.starts_with("CREATE") || statement.starts_with("SELECT");
        target.mode == WriteMode::Replace && (is_definition || target.dataset.kind != DatasetKind::Table)
    }

    pub fn is_conditional(&self, step: StepId) -> bool {
        self.flow.step(step).vendor_type.as_deref() == Some("CREATE TABLE IF NOT EXISTS")
    }

    fn field_names(&self, target: &Target) -> Result<Vec<String>, Refusal> {
        target.fields.iter().map(|field| self.engine.identifier(&field.name, target.dataset.case_sensitive)).collect()
    }

    fn empty(&self, table: &str) -> String {
        format!("{} {table}", if self.engine == Engine::Spark { "TRUNCATE TABLE" } else { "DELETE FROM" })
    }

    /// The names of a target's columns, and the query that gives them.
    pub fn fields(
        &mut self,
        step: StepId,
        target: &Target,
        rows: Select,
        creates: bool,
    ) -> Result<(Vec<String>, String), Refusal> {
        if target.fields.is_empty() {
            return Err("it writes no column".into());
        }
        let mut seen = HashSet::new();
        let reused = |value: &&Expr| value.as_column().is_none_or(|column| !seen.insert(column));
        let reads: Vec<_> =
            target.fields.iter().map(|field| &field.value).filter(reused).flat_map(Expr::columns).collect();
        let rows = self.stored(rows, &reads)?;
        let (mut names, mut items) = (Vec::new(), Vec::new());
        for field in &target.fields {
            let value = self.value(&rows, &field.value)?;
            let is_wildcard =
                |column: &ColumnId| self.flow.columns.get(column.index()).is_some_and(Column::is_wildcard);
            let wildcard = field.value.as_column().filter(is_wildcard);
            match (wildcard, field.name.as_str()) {
                (Some(wildcard), "*") if creates && !value.is_computed() && self.layout.is_whole(step, wildcard) => {
                    items.push(value.sql())
                }
                (Some(_), _) | (_, "*") => return Err(UNKNOWN_COLUMNS.into()),
                (None, name) => {
                    let name = self.engine.identifier(name, target.dataset.case_sensitive)?;
                    items.push(format!("{} AS {name}", value.sql()));
                    names.push(name);
                }
            }
        }
        let clauses = if self.engine == Engine::Ansi { String::new() } else { order_by("\n", &rows.order) };
        Ok((names, with_definitions(&rows.definitions, &rows.text(&items, &Closing { distinct: false, clauses }))))
    }
}

/// Whether a target without an input empties its table.
pub(super) fn empties(target: &Target) -> bool {
    matches!(target.mode, WriteMode::Delete | WriteMode::Replace) && target.keys.is_empty() && target.fields.is_empty()
}
