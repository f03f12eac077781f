//! A settings file to start from. All of it is commented out, so the next report is the same until the user edits it.

use braid_analysis::findings::{MissingKind, Remark};

use crate::service::findings::Report;

/// The most names from the estate that one setting is offered.
const MAX_OFFERED: usize = 50;

pub(super) fn of(report: &Report) -> String {
    let findings = &report.findings;
    let missing = |kind| findings.missing.iter().filter(move |it| it.kind == kind).map(|it| it.name.as_str());
    let hostless = findings.connections.iter().filter(|it| it.remark == Remark::NoHost).map(|it| it.name.as_str());
    let tests = list("tests", report.guessed_tests.iter().map(String::as_str));
    let entry_points = list("entry_points", findings.entry_points.iter().map(|it| &*it.flow));
    let written_outside = list("written_outside", missing(MissingKind::Writer));
    let variables = pairs(missing(MissingKind::Variable), "schema", "value");
    let connections = pairs(hostless, "DW", "host/database");
    format!(
        r#"## Settings for `braid report`, which reads this file from its --out folder and never changes it.
## To use a setting, take the single # off its lines.
##
## A glob for flows matches a folder, a file or a whole name, in any case: "archive", "*_old.ktr", "etl/**/copy of *".
## One for tables matches a name with or without its schema and its "(connection)".

## Files and flows to leave out, as if they were retired already.
# exclude = ["archive"]

## Tests are counted apart. Until this is set they are told by their names. An empty list says that there are none.
{tests}
## ALL the flows that a scheduler or a person starts. Until this is set, these are assumed.
{entry_points}
## Tables and files that reports or other systems read, which keeps their writers. An empty list says that there are none.
# read_outside = ["fact_*", "dim_*"]

## Tables that something else fills, so that they lack no writer.
{written_outside}
## Values for the variables in the names of tables and files.
[variables]
{variables}
## Connections that are given the same value are one database.
[connections]
{connections}
## Tables that are one, spelled as in the report.
[aliases]
# "orders_v" = "sales.orders (host/database)"
"#
    )
}

/// A list that is not whole must not be taken for all entry points, so it is not offered.
fn list<'a>(setting: &str, names: impl Iterator<Item = &'a str>) -> String {
    let lines: Vec<_> = names.map(|name| format!("#   {},\n", quoted(name))).collect();
    match lines.len() {
        0 => format!("# {setting} = []\n"),
        1..=MAX_OFFERED => format!("# {setting} = [\n{}# ]\n", lines.concat()),
        count => format!("## The report lists all {count}, which a few globs may cover.\n# {setting} = [\"folder\"]\n"),
    }
}

fn pairs<'a>(names: impl Iterator<Item = &'a str>, example: &'a str, value: &str) -> String {
    let mut names: Vec<_> = names.take(MAX_OFFERED).collect();
    names.sort_unstable();
    names.dedup();
    names.resize(names.len().max(1), example);
    names.iter().map(|name| format!("# {} = \"{value}\"\n", quoted(name))).collect()
}

/// JSON's escapes are TOML's too, but for the one control character that it leaves as it is.
fn quoted(name: &str) -> String {
    serde_json::Value::from(name).to_string().replace('\u{7f}', "\\u007f")
}
