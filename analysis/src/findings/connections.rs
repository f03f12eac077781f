//! The databases that flows connect to, and how much the files tell of each.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use braid_schema::Dataset;
use serde::Serialize;

use super::census::Census;

#[derive(Debug, Clone, Serialize)]
pub struct Connection {
    /// The namespace of its tables, or the name that files declare it under.
    pub name: String,
    pub remark: Remark,
    /// How many files, tests among them, declare a connection of this name.
    pub files: usize,
    /// How many production flows use it, and how many tests.
    pub flows: usize,
    pub tests: usize,
}

/// From the least said to the most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Remark {
    /// Files declare it, and no step of theirs uses it.
    Unused,
    /// It is known only by a name.
    NoHost,
    /// Its address holds a variable without a value.
    Unresolved,
    /// Its host and database are known.
    Addressed,
}

pub(super) fn find(census: &Census<'_>) -> Vec<Connection> {
    let mut connections = BTreeMap::new();
    for flow in &census.flows {
        let tables = flow.references.reads.iter().chain(&flow.references.writes).filter(|it| it.is_table());
        let namespaces: BTreeSet<_> = tables.map(|table| &table.namespace).collect();
        for name in namespaces.into_iter().filter(|it| *it != Dataset::DEFAULT_NAMESPACE) {
            let remark = match name {
                _ if name.contains("${") => Remark::Unresolved,
                _ if name.contains('/') => Remark::Addressed,
                _ => Remark::NoHost,
            };
            let connection = connections.entry(name.to_lowercase()).or_insert_with(|| Connection::new(name, remark));
            *if flow.is_test { &mut connection.tests } else { &mut connection.flows } += 1;
        }
    }
    let declared = || census.estate.files.iter().flat_map(|file| file.connections.iter());
    let used: BTreeSet<_> = declared().filter(|(_, is_used)| *is_used).map(|(name, _)| name.to_lowercase()).collect();
    for (name, _) in declared() {
        let key = name.to_lowercase();
        // One that is used and has an address is listed under that.
        if !used.contains(&key) || connections.contains_key(&key) {
            connections.entry(key).or_insert_with(|| Connection::new(name, Remark::Unused)).files += 1;
        }
    }
    let mut connections: Vec<_> = connections.into_values().collect();
    connections.sort_by_key(|it| (it.remark, Reverse(it.flows), Reverse(it.files)));
    connections
}

impl Connection {
    fn new(name: &str, remark: Remark) -> Self {
        Self { name: name.to_owned(), remark, files: 0, flows: 0, tests: 0 }
    }
}
