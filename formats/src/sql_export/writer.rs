//! The script so far, and the ways to end one query and begin the next.

use std::collections::HashMap;

use braid_schema::{ColumnId, DatasetKey, Dialect, Expr, Flow, SortKey, StepId, Topology};

use super::engine::{Engine, comment};
use super::queries::{Link, Purpose, Query};
use super::schedule::Layout;
use super::select::{Closing, OrderKey, Relation, Select, UNREACHED, Value, with_definitions};
use super::tables::Tables;
use super::value::{Kinds, Scope};
use super::{MAX_SCRIPT_BYTES, Refusal};

pub(super) const UNBOUND: &str = "it reads an outer row that no join gives it";

pub(super) struct Writer<'a> {
    pub flow: &'a Flow,
    pub engine: Engine,
    pub layout: Layout<'a>,
    pub kinds: Kinds,
    pub tables: Tables,
    pub statements: Vec<String>,
    /// The statements that end the script.
    pub clean_up: Vec<String>,
    /// If set, it takes the place of the statements.
    pub queries: Option<Vec<Query>>,
    /// The script's name for each temporary dataset that it has made so far.
    pub temporaries: HashMap<DatasetKey, String>,
    /// For each step, the dialect that it was written in.
    dialects: &'a [Option<Dialect>],
    names: u32,
    aliases: u32,
    columns: u32,
    bytes: usize,
}

impl<'a> Writer<'a> {
    pub fn new(flow: &'a Flow, topology: &'a Topology<'a>, engine: Engine, dialects: &'a [Option<Dialect>]) -> Self {
        let layout = Layout::new(flow, topology);
        Self {
            flow,
            engine,
            kinds: Kinds::new(flow, &layout.order, dialects),
            tables: Tables::new(flow, &layout.order),
            layout,
            statements: Vec::new(),
            clean_up: Vec::new(),
            queries: None,
            temporaries: HashMap::new(),
            dialects,
            names: 0,
            aliases: 0,
            columns: flow.columns.len() as u32,
            bytes: 0,
        }
    }

    /// Has expressions mean what they do in a step's own dialect.
    pub fn enter(&mut self, step: StepId) {
        self.kinds.written_in = self.dialects[step.index()];
    }

    /// An identity that no column of the flow has.
    pub fn new_column(&mut self) -> ColumnId {
        self.columns += 1;
        ColumnId(self.columns - 1)
    }

    pub fn scoped<T>(
        &self,
        tables: &[&Select],
        write: impl FnOnce(&Scope<'_>) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        let column = |column: ColumnId| {
            let value = tables.iter().find_map(|rows| rows.values.get(&column));
            value.map(Value::sql).ok_or_else(|| UNREACHED.to_owned())
        };
        write(&Scope {
            engine: self.engine,
            written_in: self.kinds.written_in,
            flow: self.flow,
            kinds: &self.kinds,
            column: &column,
        })
    }

    pub fn write_all<'e>(
        &self,
        tables: &[&Select],
        exprs: impl IntoIterator<Item = &'e Expr>,
    ) -> Result<Vec<String>, Refusal> {
        self.scoped(tables, |scope| scope.write_all(exprs))
    }

    pub fn value(&self, rows: &Select, expr: &Expr) -> Result<Value, Refusal> {
        match expr.as_column() {
            Some(column) => rows.value(column).cloned(),
            None => self.scoped(&[rows], |scope| scope.write(expr)).map(Value::Computed),
        }
    }

    /// A constant orders nothing, and SQL would take a number for the position of a column.
    pub fn order_keys(&self, rows: &Select, keys: &[SortKey]) -> Result<Vec<OrderKey>, Refusal> {
        let keys = keys.iter().filter(|key| key.value.columns().next().is_some() || !key.value.is_deterministic());
        keys.map(|key| {
            Ok(OrderKey {
                value: self.value(rows, &key.value)?,
                descending: key.descending,
                nulls_first: key.nulls_first,
            })
        })
        .collect()
    }

    /// The same rows, in which these columns are stored ones, so that no expression is written out twice.
    pub fn stored(&mut self, rows: Select, columns: &[ColumnId]) -> Result<Select, Refusal> {
        let is_computed = columns.iter().any(|column| rows.values.get(column).is_some_and(Value::is_computed));
        if is_computed { self.close(rows, &Closing::default()) } else { Ok(rows) }
    }

    /// Ends a query, and starts one that reads it.
    pub fn close(&mut self, rows: Select, closing: &Closing) -> Result<Select, Refusal> {
        let (text, relation) = rows.close(self.flow, closing)?;
        let relation = self.define(text, relation)?;
        self.read(relation)
    }

    /// Makes rows readable many times: from a scratch table if they `may_be_kept` and are the same for every outer row.
    pub fn share(&mut self, rows: Select, step: StepId, may_be_kept: bool) -> Result<Relation, Refusal> {
        let (text, relation) = rows.close(self.flow, &Closing::default())?;
        if !may_be_kept || !relation.outer.is_empty() {
            return self.define(text, relation);
        }
        let table = self.scratch_table(step, &with_definitions(&relation.definitions, &text))?;
        Ok(Relation { table, names: relation.names, order: relation.order, ..Relation::default() })
    }

    pub fn scratch_table(&mut self, step: StepId, query: &str) -> Result<String, Refusal> {
        if self.queries.is_some() {
            return Ok(Link::Query(self.add_query(step, Purpose::Shared, query)?).marker());
        }
        let table = self.new_name();
        let create = self.engine.create_table(&table, query, true);
        self.push(format!("{}\n{create}", comment(&self.flow.step(step).name)))?;
        // Nothing else gives the planner the statistics of a temporary table.
        if self.engine == Engine::Postgres {
            self.push(format!("ANALYZE {table}"))?;
        }
        self.clean_up.push(format!("DROP TABLE {table}"));
        Ok(table)
    }

    pub fn push(&mut self, statement: String) -> Result<(), Refusal> {
        if statement.contains('\0') {
            return Err(UNBOUND.into());
        }
        self.count(&statement)?;
        self.statements.push(statement);
        Ok(())
    }

    /// Names a query. One that reads an outer row has to stand where it is used.
    pub fn define(&mut self, text: String, mut relation: Relation) -> Result<Relation, Refusal> {
        self.count(&text)?;
        if relation.outer.is_empty() {
            relation.table = self.new_name();
            relation.definitions.insert(self.names, format!("{} AS (\n{text}\n)", relation.table));
        } else {
            relation.table = format!("(\n{text}\n)");
        }
        Ok(relation)
    }

    pub fn read(&mut self, relation: Relation) -> Result<Select, Refusal> {
        self.count(&relation.table)?;
        self.aliases += 1;
        Ok(relation.read_as(&format!("t{}", self.aliases)))
    }

    pub fn new_name(&mut self) -> String {
        self.names += 1;
        format!("{}{}", self.tables.prefix, self.names)
    }

    pub fn count(&mut self, text: &str) -> Result<(), Refusal> {
        self.bytes += text.len();
        if self.bytes > MAX_SCRIPT_BYTES {
            Err(format!("the script would pass {} MiB", MAX_SCRIPT_BYTES >> 20))
        } else {
            Ok(())
        }
    }
}
