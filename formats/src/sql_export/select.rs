//! A `SELECT` that is still open to more conditions, columns and joins.

use std::collections::{BTreeMap, BTreeSet};

use braid_schema::{ColumnId, Flow};

use super::Refusal;

pub(super) const UNKNOWN_COLUMNS: &str =
    "it works on a table whose columns are not known; ingest the table's CREATE TABLE statement";

pub(super) const UNREACHED: &str = "a column that it reads does not reach it";

/// The columns that later steps read.
pub(super) type Live = BTreeSet<ColumnId>;

#[derive(Debug, Clone, Default)]
pub(super) struct Select {
    /// The common table expressions that it needs, in the order of their definition.
    pub definitions: BTreeMap<u32, String>,
    pub from: String,
    pub is_joined: bool,
    pub conditions: Vec<String>,
    pub values: BTreeMap<ColumnId, Value>,
    /// The values that are sub-queries with one result for all rows.
    pub uncorrelated: BTreeSet<ColumnId>,
    /// The order of its rows, as far as the flow sets one.
    pub order: Vec<OrderKey>,
    /// The columns of outer rows that it reads.
    pub outer: BTreeSet<ColumnId>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Value {
    /// A column of a table in the `FROM` clause, or `*` for all of them.
    Stored {
        table: String,
        name: String,
    },
    Computed(String),
}

#[derive(Debug, Clone)]
pub(super) struct OrderKey {
    pub value: Value,
    pub descending: bool,
    pub nulls_first: bool,
}

/// What closes a `SELECT`, so that the next step has to read it as a table.
#[derive(Default)]
pub(super) struct Closing {
    pub distinct: bool,
    /// The clauses after `WHERE`.
    pub clauses: String,
}

/// A table or a query with named columns, which any number of steps can read.
#[derive(Debug, Clone, Default)]
pub(super) struct Relation {
    pub definitions: BTreeMap<u32, String>,
    /// What stands for it in a `FROM` clause.
    pub table: String,
    pub names: BTreeMap<ColumnId, String>,
    /// Its order, over columns of no table yet.
    pub order: Vec<OrderKey>,
    pub outer: BTreeSet<ColumnId>,
    /// Only those of the table's rows are meant that have a 1 in each of these columns.
    pub marks: Vec<String>,
}

impl Value {
    pub fn sql(&self) -> String {
        match self {
            Self::Stored { table, name } => format!("{table}.{name}"),
            Self::Computed(sql) => sql.clone(),
        }
    }

    pub fn is_computed(&self) -> bool {
        matches!(self, Self::Computed(_))
    }

    pub fn is_wildcard(&self) -> bool {
        matches!(self, Self::Stored { name, .. } if name == "*")
    }

    fn table(&self) -> Option<&str> {
        if let Self::Stored { table, .. } = self { Some(table) } else { None }
    }
}

impl OrderKey {
    pub fn ascending(value: Value) -> Self {
        Self { value, descending: false, nulls_first: false }
    }
}

impl Select {
    pub fn value(&self, column: ColumnId) -> Result<&Value, Refusal> {
        self.values.get(&column).ok_or_else(|| UNREACHED.into())
    }

    /// Its text without its definitions.
    pub fn text(&self, items: &[String], closing: &Closing) -> String {
        let mut text = String::from(if closing.distinct { "SELECT DISTINCT " } else { "SELECT " });
        text += &if items.is_empty() { "1 AS present".into() } else { items.join(", ") };
        text += &format!("\nFROM {}", self.from);
        if !self.conditions.is_empty() {
            text += &format!("\nWHERE {}", self.conditions.join(" AND "));
        }
        text + &closing.clauses
    }

    /// Its text with a column for each value and order key, and the relation that the text gives.
    pub fn close(self, flow: &Flow, closing: &Closing) -> Result<(String, Relation), Refusal> {
        let all_values = || self.values.values().chain(self.order.iter().map(|key| &key.value));
        let wildcard = all_values().find(|value| value.is_wildcard());
        // Nothing could tell the unknown columns from others beside them later.
        if wildcard.is_some_and(|wildcard| all_values().any(|value| value.table() != wildcard.table())) {
            return Err(UNKNOWN_COLUMNS.into());
        }
        let mut items: Vec<String> = wildcard.iter().map(|wildcard| wildcard.sql()).collect();
        let mut select = |value: &Value, label: String| match value {
            Value::Stored { name, .. } if wildcard.is_some() => name.clone(),
            _ => {
                items.push(format!("{} AS {label}", value.sql()));
                label
            }
        };
        let names: BTreeMap<_, _> =
            self.values.iter().map(|(id, value)| (*id, select(value, label(flow, *id)))).collect();
        let order = self.order.iter().enumerate().map(|(position, key)| {
            let column = self.values.iter().find(|(_, value)| **value == key.value);
            let name =
                column.map_or_else(|| select(&key.value, format!("sort{position}")), |(id, _)| names[id].clone());
            OrderKey { value: Value::Stored { table: String::new(), name }, ..*key }
        });
        let order = order.collect();
        let text = self.text(&items, closing);
        Ok((text, Relation { definitions: self.definitions, names, order, outer: self.outer, ..Relation::default() }))
    }

    /// Takes over what another query needs, when that becomes a part of this one.
    pub fn adopt(&mut self, other: &mut Select) {
        self.definitions.extend(std::mem::take(&mut other.definitions));
        self.outer.append(&mut other.outer);
    }
}

impl Relation {
    pub fn read_as(mut self, alias: &str) -> Select {
        let stored = |name: String| Value::Stored { table: alias.to_owned(), name };
        for key in &mut self.order {
            if let Value::Stored { table, .. } = &mut key.value {
                alias.clone_into(table);
            }
        }
        Select {
            from: format!("{} AS {alias}", self.table),
            values: self.names.into_iter().map(|(column, name)| (column, stored(name))).collect(),
            conditions: self.marks.iter().map(|mark| format!("({alias}.{mark} = 1)")).collect(),
            definitions: self.definitions,
            order: self.order,
            outer: self.outer,
            ..Select::default()
        }
    }
}

pub(super) fn conjunction(conditions: &[String]) -> String {
    if conditions.is_empty() { "TRUE".into() } else { conditions.join(" AND ") }
}

pub(super) fn with_definitions(definitions: &BTreeMap<u32, String>, query: &str) -> String {
    if definitions.is_empty() {
        return query.to_owned();
    }
    format!("WITH {}\n{query}", definitions.values().map(String::as_str).collect::<Vec<_>>().join(",\n"))
}

/// The clause after `lead`, or nothing if there are no keys.
pub(super) fn order_by(lead: &str, keys: &[OrderKey]) -> String {
    let key = |key: &OrderKey| {
        let direction = if key.descending { " DESC" } else { "" };
        format!("{}{direction} NULLS {}", key.value.sql(), if key.nulls_first { "FIRST" } else { "LAST" })
    };
    if keys.is_empty() {
        String::new()
    } else {
        format!("{lead}ORDER BY {}", keys.iter().map(key).collect::<Vec<_>>().join(", "))
    }
}

/// A name for a column inside the script. It needs no quotes, and its number keeps it apart from every other.
pub(super) fn label(flow: &Flow, column: ColumnId) -> String {
    let name = flow.columns.get(column.index()).map_or("value", |column| &column.name);
    let name = name.trim_start_matches(|it: char| !it.is_ascii_alphabetic());
    let plain = |it: char| if it.is_ascii_alphanumeric() { it.to_ascii_lowercase() } else { '_' };
    let name: String = name.chars().take(40).map(plain).collect();
    format!("{}_{}", if name.is_empty() { "column" } else { &name }, column.0)
}
