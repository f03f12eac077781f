//! Steps that make several rows of one.

use braid_schema::{Assignment, Branch, ColumnId, Expr, JoinKind, Operator};

use super::Refusal;
use super::engine::Engine;
use super::select::{Closing, OrderKey, Relation, Select, Value, label};
use super::value::{Kind, whole_number};
use super::writer::Writer;

const ORDINALITY: &str = "unnest.ordinality";

impl Writer<'_> {
    /// The series of one step are read side by side, and a shorter one is filled up with NULLs.
    pub fn expand(&mut self, mut rows: Select, assignments: &[Assignment]) -> Result<Select, Refusal> {
        let lists: Vec<_> = assignments.iter().filter(|it| call(&it.value).0 != ORDINALITY).collect();
        if let Some(listed) = lists.iter().map(|it| listed_items(&it.value)).collect::<Option<Vec<_>>>() {
            let count = listed.iter().map(|items| items.len()).max().unwrap_or(0);
            let (mut rows, number) = self.with_numbers(rows, 1, count as i64)?;
            for Assignment { column, value } in assignments {
                let value = listed_items(value).map_or(Expr::Column(number), |items| item_at(items, number));
                rows.values.insert(*column, self.value(&rows, &value)?);
            }
            return Ok(rows);
        }
        let [Assignment { column, value }] = lists[..] else {
            return Err("it reads several series side by side, which are not all spelled out".into());
        };
        if let (("generate_series", [first, last]), [_]) = (call(value), assignments)
            && let (Some(first), Some(last)) = (whole_number(first), whole_number(last))
        {
            let (mut rows, number) = self.with_numbers(rows, first, last)?;
            rows.values.insert(*column, rows.value(number)?.clone());
            return Ok(rows);
        }
        let (mut series, numbers) = self.series(&rows, value)?;
        // Spark explodes a value of an outer row only as a plain column.
        if self.engine == Engine::Spark {
            let list = self.new_column();
            rows.values.insert(list, Value::Computed(series));
            rows = self.close(rows, &Closing::default())?;
            let function = if call(value).0 == "explode_outer" { "explode_outer" } else { "explode" };
            series = format!("{function}({})", rows.value(list)?.sql());
            rows.values.remove(&list);
        }
        rows.values.insert(*column, Value::Computed(series));
        for numbered in assignments.iter().filter(|it| it.column != *column) {
            let numbers = numbers.clone().ok_or("the places in a list cannot be had there")?;
            rows.values.insert(numbered.column, Value::Computed(numbers));
        }
        if call(value).0 == "generate_series" && call(value).1.len() == 2 && !rows.order.is_empty() {
            let mut rows = self.close(rows, &Closing::default())?;
            rows.order.push(OrderKey::ascending(rows.value(*column)?.clone()));
            return Ok(rows);
        }
        // Nothing would keep the rows of one list in their order.
        rows.order.clear();
        self.close(rows, &Closing::default())
    }

    /// All the rows, and then all of them again.
    pub fn repeat(&mut self, mut rows: Select, count: &Expr) -> Result<Select, Refusal> {
        let Some(count) = whole_number(count) else {
            self.write_all(&[], [count])?;
            return Err("it repeats its rows a number of times that is not constant".into());
        };
        let order = std::mem::take(&mut rows.order);
        let (mut rows, number) = self.with_numbers(rows, 1, count)?;
        rows.order = [vec![OrderKey::ascending(rows.value(number)?.clone())], order].concat();
        Ok(rows)
    }

    /// What gives a row for each of a series' values in a select list, and what gives their places beside it. For
    /// Spark it is the list of the values.
    fn series(&self, rows: &Select, series: &Expr) -> Result<(String, Option<String>), Refusal> {
        let (name, arguments) = call(series);
        let unknown = || {
            format!(
                "it makes several rows of one by {}, which has no known equal there",
                if name.is_empty() { "code" } else { name }
            )
        };
        if !matches!(name, "unnest" | "explode" | "explode_outer" | "generate_series" | "range") {
            return Err(unknown());
        }
        let parts = self.write_all(&[rows], arguments)?;
        let is_whole = self.kinds.of_arithmetic(arguments).is_some_and(Kind::is_whole);
        Ok(match (name, &parts[..], self.engine) {
            ("unnest" | "explode", [list], Engine::Duckdb) => {
                (format!("unnest({list})"), Some(format!("generate_subscripts({list}, 1)")))
            }
            ("unnest" | "explode", [list], Engine::Postgres) => {
                (format!("unnest({list})"), Some(format!("generate_series(1, cardinality({list}))")))
            }
            ("unnest" | "explode" | "explode_outer", [list], Engine::Spark) => (list.clone(), None),
            ("generate_series" | "range", _, Engine::Duckdb) => (format!("unnest({name}({}))", parts.join(", ")), None),
            ("generate_series", [_, _, ..], Engine::Postgres) => (format!("{name}({})", parts.join(", ")), None),
            ("generate_series", [first, last], Engine::Spark) if is_whole => (sequence(first, last), None),
            _ => return Err(unknown()),
        })
    }

    /// Each row once for each of these numbers, which follow the rows' own order if they have one.
    fn with_numbers(&mut self, rows: Select, first: i64, last: i64) -> Result<(Select, ColumnId), Refusal> {
        let number = self.new_column();
        let name = label(self.flow, number);
        let text = match self.engine {
            Engine::Duckdb | Engine::Postgres => {
                format!("SELECT * FROM generate_series({first}, {last}) AS numbers ({name})")
            }
            Engine::Spark => format!("SELECT explode({}) AS {name}", sequence(&first.to_string(), &last.to_string())),
            Engine::Ansi | Engine::Sqlite => format!(
                "WITH RECURSIVE numbers ({name}) AS (VALUES ({first}) UNION ALL SELECT {name} + 1 FROM numbers WHERE {name} < {last})\n\
                 SELECT {name} FROM numbers WHERE {name} <= {last}"
            ),
        };
        let numbers = self.define(text, Relation { names: [(number, name)].into(), ..Relation::default() })?;
        let numbers = self.read(numbers)?;
        let mut rows = self.combine(JoinKind::Inner, &Expr::TRUE, rows, numbers)?;
        if !rows.order.is_empty() {
            rows.order.push(OrderKey::ascending(rows.value(number)?.clone()));
        }
        Ok((rows, number))
    }
}

fn call(expr: &Expr) -> (&str, &[Expr]) {
    if let Expr::Function { name, arguments, .. } = expr { (name, arguments) } else { ("", &[]) }
}

/// The items of a list that is spelled out, as in an unpivot.
fn listed_items(series: &Expr) -> Option<&[Expr]> {
    let ("unnest" | "explode", [list]) = call(series) else { return None };
    let ("array", items) = call(list) else { return None };
    Some(items)
}

fn item_at(items: &[Expr], number: ColumnId) -> Expr {
    let branch = |(item, place): (&Expr, usize)| Branch {
        when: Expr::binary(Operator::Equal, Expr::Column(number), Expr::number(place)),
        then: item.clone(),
    };
    Expr::Case { branches: items.iter().zip(1..).map(branch).collect(), otherwise: Box::new(Expr::NULL) }
}

/// Spark's `sequence` would count down to a last number below the first.
fn sequence(first: &str, last: &str) -> String {
    format!("CASE WHEN {first} <= {last} THEN sequence({first}, {last}) END")
}
