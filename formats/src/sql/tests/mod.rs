//! Small scripts, and the flows that they give.

mod definitions;
mod embedded;
mod limits;
mod queries;
mod scripts;
mod statements;

use std::fmt::Write;

use braid_schema::{Dialect, Format, SourceFile};
use expect_test::Expect;

use crate::{FileSet, Imported};

const DDL: &str = "CREATE TABLE a (k INT, x INT); CREATE TABLE b (k INT, y INT); CREATE TABLE c (j INT, z TEXT);";

fn file(path: &str, dialect: Option<Dialect>, text: &str) -> SourceFile {
    SourceFile { path: path.to_owned(), format: Format::Sql, dialect, text: text.to_owned() }
}

/// Imports `r.sql` beside the definitions of the tables `a`, `b` and `c`.
fn import(dialect: Option<Dialect>, sql: &str) -> Imported {
    let script = file("r.sql", dialect, sql);
    let estate: FileSet = [file("ddl.sql", None, DDL), script.clone()].into_iter().collect();
    super::import(&script, &estate).unwrap()
}

fn check(dialect: impl Into<Option<Dialect>>, sql: &str, expected: Expect) {
    let imported = import(dialect.into(), sql);
    let mut text = String::new();
    for flow in &imported.flows {
        flow.part.iter().for_each(|part| writeln!(text, "#{part}").unwrap());
        write!(text, "{}", flow.flow).unwrap();
    }
    for it in imported.diagnostics.iter().chain(imported.flows.iter().flat_map(|flow| &flow.diagnostics)) {
        writeln!(text, "{}{}: {}", it.code, it.line.map(|line| format!(" at {line}")).unwrap_or_default(), it.message)
            .unwrap();
    }
    expected.assert_eq(&text);
}
