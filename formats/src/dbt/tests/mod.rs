//! Small manifests and catalogs, and the flows that they give.

mod columns;
mod files;
mod properties;
mod templates;
mod writes;

use std::fmt::Write;

use braid_schema::{Format, SourceFile};
use expect_test::Expect;
use serde_json::{Map, Value, json};

use crate::{FileSet, Imported};

/// A node of the package `shop`, in the schema `dw`, with more fields.
fn node(kind: &str, name: &str, fields: Value) -> Value {
    let node = json!({
        "unique_id": format!("{kind}.shop.{name}"), "resource_type": kind, "package_name": "shop", "name": name,
        "alias": name, "schema": "dw", "relation_name": format!("dw.{name}"),
    });
    with(node, fields)
}

fn model(name: &str, sql: &str, config: Value) -> Value {
    node("model", name, json!({ "compiled_code": sql, "config": config }))
}

/// The table `raw.NAME`.
fn source(name: &str) -> Value {
    node("source", name, json!({ "source_name": "raw", "schema": "raw", "relation_name": format!("raw.{name}") }))
}

fn with(mut node: Value, fields: Value) -> Value {
    node.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    node
}

fn reading(node: Value, inputs: &[&str]) -> Value {
    with(node, json!({ "depends_on": { "nodes": inputs } }))
}

fn file(path: &str, content: &Value) -> SourceFile {
    SourceFile { path: path.to_owned(), format: Format::Dbt, dialect: None, text: content.to_string() }
}

fn manifest(adapter: &str, nodes: &[Value]) -> SourceFile {
    let mut manifest = json!({ "nodes": {}, "metadata": {
        "dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json",
        "adapter_type": adapter, "project_name": "shop",
    } });
    for node in nodes {
        let section = match node["resource_type"].as_str().unwrap() {
            "source" => "sources",
            "exposure" => "exposures",
            _ => "nodes",
        };
        manifest[section][node["unique_id"].as_str().unwrap()] = node.clone();
    }
    file("shop/target/manifest.json", &manifest)
}

/// Of tables called `schema.name`, with spaces between their columns.
fn catalog(tables: &[(&str, &str)]) -> SourceFile {
    let table = |(name, columns): &(&str, &str)| {
        let (schema, table) = name.split_once('.').unwrap();
        let column =
            |(name, index): (&str, u32)| (name.to_owned(), json!({ "name": name, "index": index, "type": "INT" }));
        let columns: Map<_, _> = columns.split(' ').zip(1..).map(column).collect();
        ((*name).to_owned(), json!({ "metadata": { "schema": schema, "name": table }, "columns": columns }))
    };
    let metadata = json!({ "dbt_schema_version": "https://schemas.getdbt.com/dbt/catalog/v1.json" });
    let nodes: Map<_, _> = tables.iter().map(table).collect();
    file("shop/target/catalog.json", &json!({ "metadata": metadata, "nodes": nodes }))
}

/// Imports the first file, with all of them as the estate.
fn import(files: &[SourceFile]) -> Imported {
    crate::import(&files[0], &files.iter().cloned().collect::<FileSet>()).unwrap()
}

#[track_caller]
fn check(files: &[SourceFile], expected: Expect) {
    let (imported, mut text) = (import(files), String::new());
    for flow in &imported.flows {
        write!(text, "#{}\n{}", flow.part.as_deref().unwrap_or_default(), flow.flow).unwrap();
    }
    for it in imported.diagnostics.iter().chain(imported.flows.iter().flat_map(|flow| &flow.diagnostics)) {
        writeln!(text, "{}: {}", it.code, it.message).unwrap();
    }
    expected.assert_eq(&text);
}
