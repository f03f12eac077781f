//! A small shop, and scripts over it as flows and as requirements.

mod alternatives;
mod conflicts;
pub(crate) mod differential;
mod drawn;
pub(crate) mod queries;
mod rewrites;
mod run_time;
mod sharing;

use std::sync::Arc;

use braid_formats::FileSet;
use braid_schema::{Dialect, Flow, Format, SourceFile};

use super::{MultiFlow, Requirement};

const SHOP: &str = "
    CREATE TABLE customer (id INTEGER, name TEXT, country TEXT, tier INTEGER);
    CREATE TABLE orders (id INTEGER, customer_id INTEGER, amount INTEGER, status TEXT, day INTEGER);
    CREATE TABLE item (order_id INTEGER, product TEXT, qty INTEGER, price INTEGER);";

/// A script in SQLite's dialect over the shop's tables.
pub(crate) fn import(sql: &str) -> Flow {
    import_over(SHOP, sql)
}

fn import_over(definitions: &str, sql: &str) -> Flow {
    let file = |path: &str, text: &str| SourceFile {
        path: path.into(),
        format: Format::Sql,
        dialect: Some(Dialect::Sqlite),
        text: text.into(),
    };
    let estate: FileSet = [file("tables.sql", definitions)].into_iter().collect();
    braid_formats::import(&file("query.sql", sql), &estate).unwrap().flows.remove(0).flow
}

fn requirement(name: &str, sql: &str) -> Requirement {
    Requirement::prepare(name.into(), Arc::new(import(sql)))
}

/// The requirements `r1`, `r2` and so on, each a script.
fn requirements(scripts: &[impl AsRef<str>]) -> Vec<Requirement> {
    scripts.iter().zip(1..).map(|(sql, number)| requirement(&format!("r{number}"), sql.as_ref())).collect()
}

/// Makes each query fill the table that is named like its requirement.
fn filling_tables(queries: &[impl AsRef<str>]) -> Vec<String> {
    queries.iter().zip(1..).map(|(query, number)| format!("CREATE TABLE r{number} AS {};", query.as_ref())).collect()
}

fn multi_flow(requirements: impl IntoIterator<Item = Requirement>) -> MultiFlow {
    let mut multi_flow = MultiFlow::default();
    requirements.into_iter().for_each(|requirement| multi_flow.insert(requirement));
    multi_flow
}
