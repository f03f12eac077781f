//! `catalog.json`: the columns that the warehouse gave for a project's tables.

use std::collections::{BTreeMap, HashMap};

use braid_schema::{Column, Diagnostic, TableDefinition};
use serde::Deserialize;

use super::manifest::{or_default, qualified_name};
use crate::Imported;
use crate::sql::column_type;

#[derive(Deserialize)]
pub(super) struct Catalog {
    nodes: BTreeMap<String, Table>,
    #[serde(default, deserialize_with = "or_default")]
    sources: BTreeMap<String, Table>,
    #[serde(default, deserialize_with = "or_default")]
    errors: Vec<String>,
}

#[derive(Deserialize)]
struct Table {
    metadata: Place,
    columns: BTreeMap<String, Listed>,
}

#[derive(Deserialize)]
struct Place {
    database: Option<String>,
    schema: Option<String>,
    name: String,
}

#[derive(Deserialize)]
struct Listed {
    index: i64,
    name: String,
    #[serde(rename = "type")]
    data_type: Option<String>,
}

pub(super) fn tables(catalog: Catalog) -> (Imported, Vec<TableDefinition>) {
    let mut types = HashMap::new();
    let mut tables = BTreeMap::new();
    for Table { metadata: place, columns } in catalog.nodes.values().chain(catalog.sources.values()) {
        // BigQuery lists the fields of a record too, as `record.field`.
        let is_field = |name: &str| name.split_once('.').is_some_and(|(record, _)| columns.contains_key(record));
        let mut listed: Vec<_> = columns.values().filter(|column| !is_field(&column.name)).collect();
        listed.sort_by_key(|column| column.index);
        let columns = listed.into_iter().map(|Listed { name, data_type, .. }| Column {
            name: name.clone(),
            data_type: data_type.as_ref().map(|it| types.entry(it).or_insert_with(|| column_type(it)).clone()),
        });
        let columns: Vec<_> = columns.collect();
        if !columns.is_empty() {
            tables.insert(qualified_name(place.database.as_deref(), place.schema.as_deref(), &place.name), columns);
        }
    }
    let diagnostics = catalog
        .errors
        .first()
        .map(|first| Diagnostic::note("CATALOG_INCOMPLETE", format!("dbt could not list every table: {first}")));
    let imported = Imported { flows: Vec::new(), diagnostics: diagnostics.into_iter().collect() };
    (imported, tables.into_iter().map(|(name, columns)| TableDefinition { name, columns }).collect())
}
