//! SQL to column lineage, against sqlglot on the same files: the time that each takes, and where they disagree.
//!
//!     PYTHON=venv/bin/python cargo bench -p braid-analysis --bench sql_lineage -- DIALECT PATH...
//!
//! The paths make one estate. Without `PYTHON` only Braid is measured, and the dialect `any` leaves it to detection.

#[path = "support/timing.rs"]
mod timing;

use std::collections::BTreeSet;
use std::fmt::Write as _;
use std::hint::black_box;
use std::io::Write as _;
use std::path::Path;
use std::process::{Command, Stdio};

use braid_analysis::lineage::{ColumnEdge, FlowLineage};
use braid_formats::FileSet;
use braid_schema::{Dialect, Flow, Format, Operation, SourceFile};
use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};
use walkdir::WalkDir;

const ROUNDS: usize = 5;
const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

struct Traced<'a> {
    path: &'a str,
    flow: Flow,
    edges: Vec<ColumnEdge>,
}

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with("--")).collect();
    let [dialect, paths @ ..] = &arguments[..] else { return println!("Name a dialect and folders of SQL files.") };
    let files = read(paths, dialect);
    let mut times: Vec<_> = (0..ROUNDS).map(|_| timing::timed(|| _ = black_box(trace(&files))).1).collect();
    times.sort_by(f64::total_cmp);
    let (time, traced) = (times[ROUNDS / 2], trace(&files));
    println!("{} files, {} bytes", files.len(), files.iter().map(|file| file.text.len()).sum::<usize>());
    print_opaque_share(&traced);
    println!("Braid: {time:.4} s");
    if let Some(python) = std::env::var_os("PYTHON") {
        let mut peer = Command::new(python);
        peer.current_dir(ROOT).args(["tests/engines/sqlglot_lineage.py", dialect, &time.to_string()]);
        let mut peer =
            peer.args(files.iter().map(|file| &file.path)).stdin(Stdio::piped()).spawn().expect("PYTHON runs");
        peer.stdin.take().expect("it is piped").write_all(direct_edges(&traced).as_bytes()).expect("the peer reads");
        assert!(peer.wait().expect("the peer has started").success(), "sqlglot has failed");
    }
}

fn read(paths: &[String], dialect: &str) -> Vec<SourceFile> {
    let named = || Dialect::deserialize(StrDeserializer::<Error>::new(dialect)).expect("the dialect is known");
    let found = paths.iter().flat_map(|path| WalkDir::new(Path::new(ROOT).join(path)).sort_by_file_name());
    let found = found.map(|entry| entry.expect("the path can be read").into_path());
    let file = |path: std::path::PathBuf| SourceFile {
        text: String::from_utf8_lossy(&std::fs::read(&path).expect("the file can be read")).into_owned(),
        path: path.display().to_string(),
        format: Format::Sql,
        dialect: (dialect != "any").then(named),
    };
    found.filter(|path| path.extension().is_some_and(|it| it == "sql")).map(file).collect()
}

/// All the way from text to edges, on one thread.
fn trace(files: &[SourceFile]) -> Vec<Traced<'_>> {
    let estate: FileSet = files.iter().cloned().collect();
    let mut traced = Vec::new();
    for file in files {
        let imported =
            braid_formats::import(file, &estate).unwrap_or_else(|it| panic!("{}: {}", file.path, it.message));
        for flow in imported.flows.into_iter().map(|it| it.flow) {
            traced.push(Traced { path: &file.path, edges: FlowLineage::of(&flow).column_edges(), flow });
        }
    }
    traced
}

/// A statement counts if it writes, calls or is opaque. Plain DDL, which makes no step, would only raise the share.
fn print_opaque_share(traced: &[Traced<'_>]) {
    let lines = |wanted: fn(&Operation) -> bool| -> BTreeSet<_> {
        let steps = traced.iter().flat_map(|it| it.flow.steps.iter().map(|step| (it.path, step)));
        steps.filter(|(_, step)| wanted(&step.operation)).map(|(path, step)| (path, step.line)).collect()
    };
    let (all, opaque) = (lines(Operation::has_side_effect), lines(|it| matches!(it, Operation::Opaque(_))));
    println!("{} of {} statements have no opaque step", all.len() - opaque.len(), all.len());
    opaque.iter().for_each(|(path, line)| println!("  opaque: {path}:{}", line.unwrap_or_default()));
}

/// A line for each: the file, the position of the written column, its source, and whether the edge is certain.
fn direct_edges(traced: &[Traced<'_>]) -> String {
    let mut lines = String::new();
    for Traced { path, flow, edges } in traced {
        let last_target = flow.steps.iter().rev().find_map(|step| match &step.operation {
            Operation::Target(target) => Some(target),
            _ => None,
        });
        for (position, field) in last_target.iter().flat_map(|target| &target.fields).enumerate() {
            for ColumnEdge { source, certain, .. } in
                edges.iter().filter(|it| it.direct && it.target.name == field.name)
            {
                writeln!(lines, "{path}\t{position}\t{}.{}\t{certain}", source.dataset.name, source.name).unwrap();
            }
        }
    }
    lines
}
