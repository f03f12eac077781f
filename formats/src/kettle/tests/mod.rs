//! Each case is a small file and the flow that it gives.

mod calls;
mod expressions;
mod hops;
mod jobs;
mod properties;
mod sql;
mod steps;

use std::fmt::Write;

use braid_schema::{Format, SourceFile};
use expect_test::Expect;

use crate::canvas::testing::show_flow;
use crate::{FileSet, ImportedFlow};

/// A step's name, type and settings.
type Step<'a> = (&'a str, &'a str, &'a str);

/// A file of orders with the fields `id`, `name` and `amount`.
const ORDERS: Step<'static> = (
    "in",
    "CsvInput",
    "filename=orders.csv; fields{field{name=id;type=Integer;} field{name=name;type=String;} field{name=amount;type=Number;}}",
);
/// A table that gets every field, which shows their names and order.
const OUT: Step<'static> = ("out", "TableOutput", "table=out;");

/// XML from a short form: `tag=text;` and `tag{...}`. A semicolon in a text is written `\;`.
fn xml(short: &str) -> String {
    let (mut xml, mut open) = (String::new(), Vec::new());
    let short = short.replace("\\;", "\0");
    let mut rest = short.trim_start();
    while let Some(at) = rest.find(['=', '{', '}']) {
        let (tag, after) = (rest[..at].trim(), &rest[at + 1..]);
        rest = match &rest[at..=at] {
            "=" => {
                let (text, after) = after.split_once(';').expect("a text ends with a semicolon");
                write!(xml, "<{tag}>{}</{tag}>", quick_xml::escape::escape(text.replace('\0', ";"))).unwrap();
                after
            }
            "{" => {
                write!(xml, "<{tag}>").unwrap();
                open.push(tag);
                after
            }
            _ => {
                write!(xml, "</{}>", open.pop().expect("braces pair up")).unwrap();
                after
            }
        };
    }
    xml
}

/// Hops as chains, as in `a>b>c d>c`. Instead of `>`, `-` is a disabled hop, and in a job `+` is followed on success
/// and `!` on failure.
fn hops(chains: &str) -> String {
    let mut hops = String::new();
    for chain in chains.split_whitespace() {
        let names: Vec<_> = chain.split(['>', '-', '+', '!']).collect();
        for (pair, mark) in names.windows(2).zip(chain.matches(['>', '-', '+', '!'])) {
            let settings = match mark {
                "-" => "enabled=N;",
                "+" => "evaluation=Y;",
                "!" => "evaluation=N;",
                _ => "unconditional=Y;",
            };
            hops += &xml(&format!("hop{{from={};to={};{settings}}}", pair[0], pair[1]));
        }
    }
    hops
}

/// The steps, each on a line of its own.
fn elements(tag: &str, steps: &[Step<'_>]) -> String {
    steps
        .iter()
        .map(|(name, kind, settings)| format!("\n{}", xml(&format!("{tag}{{name={name};type={kind};{settings}}}"))))
        .collect()
}

fn transformation(steps: &[Step<'_>], chains: &str, header: &str) -> String {
    format!(
        "<transformation>{}<order>{}</order>{}</transformation>",
        xml(header),
        hops(chains),
        elements("step", steps)
    )
}

fn job(entries: &[Step<'_>], chains: &str) -> String {
    format!("<job><entries>{}</entries><hops>{}</hops></job>", elements("entry", entries), hops(chains))
}

/// The first of some files, read with the others beside it.
fn import(files: &[(&str, String)]) -> Result<ImportedFlow, String> {
    let files = files.iter().map(|(path, text)| {
        let format = match path.rsplit('.').next() {
            Some("hpl" | "hwf") => Format::Hop,
            Some("sql") => Format::Sql,
            _ => Format::Kettle,
        };
        SourceFile { path: (*path).to_owned(), format, dialect: None, text: text.clone() }
    });
    let files: Vec<_> = files.collect();
    let imported = crate::import(&files[0], &files.iter().cloned().collect::<FileSet>());
    imported.map(|mut it| it.flows.remove(0)).map_err(|problem| format!("{}: {problem}", problem.code))
}

fn check_files(files: &[(&str, String)], expected: Expect) {
    let shown = import(files).map_or_else(
        |problem| problem,
        |imported| {
            let mut shown = show_flow(&imported.flow);
            for it in imported.diagnostics {
                writeln!(shown, "{:?} {} at line {}: {}", it.severity, it.code, it.line.unwrap_or(0), it.message)
                    .unwrap();
            }
            shown
        },
    );
    expected.assert_eq(&shown);
}

fn check(steps: &[Step<'_>], chains: &str, expected: Expect) {
    check_files(&[("etl/load.ktr", transformation(steps, chains, ""))], expected);
}

/// One step between [`ORDERS`] and [`OUT`].
fn check_step(kind: &str, settings: &str, expected: Expect) {
    check(&[ORDERS, ("step", kind, settings), OUT], "in>step>out", expected);
}
