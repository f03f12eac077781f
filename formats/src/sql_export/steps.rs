//! Folds a step into the query of the one before it.

use braid_schema::{
    Assignment, ColumnId, DataType, Dataset, DatasetKind, Edge, Expr, FileFormat, Operation, Operator, Routing,
    SetOperator, StepId, UnionColumn,
};

use super::Refusal;
use super::engine::Engine;
use super::queries::Link;
use super::select::{Closing, Live, OrderKey, Relation, Select, UNKNOWN_COLUMNS, Value, label, order_by};
use super::tables::check_name;
use super::value::Kind;
use super::writer::Writer;

impl Writer<'_> {
    pub fn select(
        &mut self,
        step: StepId,
        operation: &Operation,
        mut inputs: Vec<Select>,
        live: &Live,
    ) -> Result<Select, Refusal> {
        let outer = operation.expressions().into_iter().flat_map(|(_, expr)| expr.outer_columns());
        let outer: Vec<_> = outer.collect();
        if let Operation::Union { operator, columns } = operation {
            return self.union(*operator, columns, inputs);
        }
        let second = if inputs.len() > 1 { inputs.pop() } else { None };
        let mut rows = inputs.pop().unwrap_or_default();
        let reads: Vec<_> = match operation {
            Operation::Derive { assignments, .. } => assignments
                .iter()
                .filter(|it| it.value.as_column().is_none())
                .flat_map(|it| it.value.columns())
                .collect(),
            Operation::Project { .. } => Vec::new(),
            // DuckDB plans an uncorrelated sub-query better in its test than as a column, and a correlated one worse.
            Operation::Filter { condition } if self.engine == Engine::Duckdb => {
                let is_only_tested = |column: &ColumnId| {
                    rows.uncorrelated.contains(column)
                        && !live.contains(column)
                        && condition.columns().filter(|other| other == column).count() == 1
                };
                condition.columns().filter(|column| !is_only_tested(column)).collect()
            }
            _ => operation.reads(),
        };
        rows = self.stored(rows, &reads)?;
        rows.outer.extend(outer);
        let second = second.map(|rows| self.stored(rows, &reads)).transpose()?.unwrap_or_default();
        match operation {
            Operation::Source { dataset, columns } => self.source(step, dataset, columns),
            Operation::Values { columns, rows: listed, repeat } => {
                let rows = self.values(rows, columns, listed)?;
                if let Some(count) = repeat { self.repeat(rows, count) } else { Ok(rows) }
            }
            Operation::Filter { condition } => self.filter(rows, condition),
            Operation::Derive { assignments, .. } => self.derive(rows, assignments),
            Operation::Expand { assignments, .. } => self.expand(rows, assignments),
            Operation::Join { kind, condition, sorted } => self.join(*kind, condition, *sorted, rows, second),
            Operation::Lookup { condition, matching, required } => {
                self.lookup(condition, *matching, *required, [rows, second], live)
            }
            Operation::Aggregate { keys, measures, grouping_sets, sorted } => {
                self.aggregate(rows, keys, measures, grouping_sets, *sorted)
            }
            Operation::Window { functions } => self.window(rows, functions),
            Operation::Distinct { keys, sorted } => self.distinct(rows, keys, *sorted),
            Operation::Sort { keys } => {
                // Sorting is stable in the tools that promise anything, and a further key is never wrong.
                let earlier = std::mem::take(&mut rows.order);
                rows.order = [self.order_keys(&rows, keys)?, earlier].concat();
                Ok(rows)
            }
            Operation::Limit { count, offset } => {
                let (count, offset) = (self.write_all(&[&rows], count)?.pop(), self.write_all(&[&rows], offset)?.pop());
                let clauses = order_by("\n", &rows.order) + &self.engine.limit(count.as_deref(), offset.as_deref());
                self.close(rows, &Closing { distinct: false, clauses })
            }
            Operation::Router { routing: Routing::RoundRobin, .. } => Err("it deals rows out in turn".into()),
            _ => Ok(rows),
        }
    }

    fn source(&mut self, step: StepId, dataset: &Dataset, columns: &[ColumnId]) -> Result<Select, Refusal> {
        let table = match (dataset.kind, dataset.format.as_deref()) {
            (DatasetKind::File, Some(FileFormat::Delimited(layout))) => {
                return self.read_text(dataset, layout, columns);
            }
            (DatasetKind::File, _) => self.file(dataset)?,
            _ if self.queries.is_some() => {
                check_name(dataset)?;
                Link::Source(step).marker()
            }
            _ => self.table(dataset)?,
        };
        let name = |id: &ColumnId| match self.flow.column(*id) {
            column if column.is_wildcard() => Ok((*id, "*".to_owned())),
            column => Ok((*id, self.engine.identifier(&column.name, dataset.case_sensitive)?)),
        };
        let names = columns.iter().map(name).collect::<Result<_, Refusal>>()?;
        self.read(Relation { table, names, ..Relation::default() })
    }

    /// A NULL that is stored or handed on needs its column's type, or PostgreSQL takes it for a text.
    fn typed(&self, column: ColumnId, value: &Expr) -> Expr {
        match self.flow.columns.get(column.index()).and_then(|it| it.data_type.clone()) {
            Some(to) if *value == Expr::NULL && !matches!(to, DataType::Other(_)) => {
                Expr::Cast { value: Box::new(Expr::NULL), to, safe: false }
            }
            _ => value.clone(),
        }
    }

    pub fn values(&mut self, empty: Select, columns: &[ColumnId], rows: &[Vec<Expr>]) -> Result<Select, Refusal> {
        let nulls = [vec![Expr::NULL; columns.len()]];
        let mut lines = Vec::new();
        for (position, row) in if rows.is_empty() { &nulls[..] } else { rows }.iter().enumerate() {
            let row: Vec<_> = columns.iter().zip(row).map(|(column, value)| self.typed(*column, value)).collect();
            lines.push(format!("({})", [vec![position.to_string()], self.write_all(&[], &row)?].concat().join(", ")));
        }
        let labels: Vec<_> = columns.iter().map(|column| label(self.flow, *column)).collect();
        let heading = [&["sort0".to_owned()], &labels[..]].concat();
        let text = match self.engine {
            Engine::Sqlite => {
                let items: Vec<_> = heading.iter().zip(1..).map(|(name, at)| format!("column{at} AS {name}")).collect();
                format!("SELECT {} FROM (VALUES {})", items.join(", "), lines.join(", "))
            }
            _ => format!("SELECT * FROM (VALUES {}) AS listed ({})", lines.join(", "), heading.join(", ")),
        };
        let value = Value::Stored { table: String::new(), name: heading[0].clone() };
        let order = (rows.len() > 1).then_some(OrderKey::ascending(value));
        let names = columns.iter().copied().zip(labels).collect();
        let relation =
            Relation { names, order: order.into_iter().collect(), outer: empty.outer, ..Relation::default() };
        let relation = self.define(text, relation)?;
        let mut select = self.read(relation)?;
        select.conditions.extend(rows.is_empty().then(|| "FALSE".into()));
        Ok(select)
    }

    fn filter(&mut self, mut rows: Select, condition: &Expr) -> Result<Select, Refusal> {
        let conditions = self.write_all(&[&rows], condition.conjuncts())?;
        rows.conditions.extend(conditions);
        Ok(rows)
    }

    fn derive(&mut self, mut rows: Select, assignments: &[Assignment]) -> Result<Select, Refusal> {
        for Assignment { column, value } in assignments {
            let value = self.value(&rows, &self.typed(*column, value))?;
            rows.values.insert(*column, value);
        }
        Ok(rows)
    }

    /// The rows that a router sends along an edge.
    pub fn route(&mut self, rows: Select, edge: &Edge) -> Result<Select, Refusal> {
        let Operation::Router { routing, cases } = &self.flow.step(edge.from).operation else { return Ok(rows) };
        let Some(position) = cases.iter().position(|case| Some(&case.port) == edge.output.as_ref()) else {
            return Ok(rows);
        };
        let own = &cases[position].condition;
        let rivals = match (own, routing) {
            (None, _) => &cases[..],
            (Some(_), Routing::First) => &cases[..position],
            (Some(_), _) => &[],
        };
        let is_not_true = |condition: &Expr| {
            Expr::unary(Operator::Not, Expr::function("coalesce", vec![condition.clone(), Expr::FALSE]))
        };
        let condition = Expr::all(rivals.iter().flat_map(|case| &case.condition).map(is_not_true).chain(own.clone()));
        self.filter(rows, &condition)
    }

    fn union(
        &mut self,
        operator: SetOperator,
        columns: &[UnionColumn],
        inputs: Vec<Select>,
    ) -> Result<Select, Refusal> {
        let keyword = match (operator, self.engine) {
            (SetOperator::IntersectAll | SetOperator::ExceptAll, Engine::Sqlite) => {
                return Err("there is no INTERSECT ALL or EXCEPT ALL".into());
            }
            (SetOperator::UnionAll, _) => "\nUNION ALL\n",
            (SetOperator::Intersect, _) => "\nINTERSECT\n",
            (SetOperator::IntersectAll, _) => "\nINTERSECT ALL\n",
            (SetOperator::Except, _) => "\nEXCEPT\n",
            (SetOperator::ExceptAll, _) => "\nEXCEPT ALL\n",
        };
        if columns.iter().any(|made| self.flow.column(made.column).is_wildcard()) {
            return Err(UNKNOWN_COLUMNS.into());
        }
        let mut whole = Select::default();
        let mut branches = Vec::new();
        for (port, mut rows) in inputs.into_iter().enumerate() {
            let item = |made: &UnionColumn| {
                let given = made.from[port].map(Expr::Column).filter(|it| !self.kinds.is_null(it));
                // PostgreSQL takes a NULL for a text if the input before it has one too.
                let kind = self.kinds.of(&Expr::Column(made.column)).filter(|_| self.engine == Engine::Postgres);
                let null =
                    |kind: Kind| Expr::Cast { value: Box::new(Expr::NULL), to: kind.narrowest_type(), safe: false };
                let value = self.value(&rows, &given.or(kind.map(null)).unwrap_or(Expr::NULL))?.sql();
                Ok(format!("{value} AS {}", label(self.flow, made.column)))
            };
            let items = columns.iter().map(item).collect::<Result<Vec<_>, Refusal>>()?;
            branches.push(rows.text(&items, &Closing::default()));
            whole.adopt(&mut rows);
        }
        let names = columns.iter().map(|made| (made.column, label(self.flow, made.column))).collect();
        let relation = Relation { definitions: whole.definitions, names, outer: whole.outer, ..Relation::default() };
        let relation = self.define(branches.join(keyword), relation)?;
        self.read(relation)
    }
}
