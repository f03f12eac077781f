//! Braid as its users meet it: the binary, its server and its command line. One test program links them all.

mod access;
mod advice;
mod bpmn;
mod command_line;
mod concurrent_histories;
mod cost;
mod dbt;
mod drift;
mod duplicates;
mod fixtures;
mod history;
mod http;
mod identity;
mod impact;
mod ingest;
mod limits;
mod lineage;
mod mappings;
mod multi_flows;
mod openlineage;
mod operation;
mod optimizer;
mod overload;
mod pages;
mod patterns;
mod postgres;
mod published;
mod purge;
mod random_histories;
mod recovery;
mod refactoring;
mod report;
mod resemblance;
mod stale_views;
mod statistics;
mod subscriptions;
mod suggestions;
mod usage;
mod vendors;

use std::path::Path;
use std::process::Command;

use braid_tests::Server;
use expect_test::Expect;
use serde_json::{Value, json};

const BINARY: &str = env!("CARGO_BIN_EXE_braid-under-test");
const JSON: (&str, &str) = ("content-type", "application/json");

fn server() -> Server {
    Server::start(BINARY, &[])
}

/// For tests that look into the data folder.
fn sqlite_server() -> Server {
    Server::start_on(None, BINARY, &[])
}

/// What a command prints, and its exit code if it fails.
fn run(arguments: &[&str], flags: &[String]) -> String {
    printed(Command::new(BINARY).args(arguments).args(flags))
}

/// As [`run`], for a command that must succeed.
#[track_caller]
fn succeed(arguments: &[&str]) -> String {
    let output = Command::new(BINARY).args(arguments).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// Each command, split at spaces, and what it prints when it is sent to a server from a folder.
fn transcript(server: &Server, folder: impl AsRef<Path>, commands: &[&str]) -> String {
    let show = |command: &&str| {
        let mut braid = Command::new(BINARY);
        braid.args(command.split(' ')).args(["--server", &server.url]).current_dir(&folder);
        format!("$ braid {command}\n{}", printed(&mut braid))
    };
    commands.iter().map(show).collect()
}

fn printed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let exit = output.status.code().filter(|code| *code != 0).map(|code| format!("exit {code}\n"));
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap() + &exit.unwrap_or_default()
}

/// Imports texts by path, and gives the reports.
fn ingest(server: &Server, files: &[(&str, &str)]) -> Value {
    let files: Vec<_> = files.iter().map(|(path, text)| json!({ "path": path, "text": text })).collect();
    send_files(server, files.into())
}

fn send_files(server: &Server, files: Value) -> Value {
    let query = "mutation($files: [FileInput!]!) { ingest(files: $files) {
        revision files { path status flows { name version } diagnostics { code line } } } }";
    server.ask_with(query, json!({ "files": files }))
}

/// Compares an answer, without the names of its fields, with the expected text.
#[track_caller]
fn check(answer: &Value, expected: Expect) {
    expected.assert_eq(&brief(answer));
}

/// The values of objects come in the order of their fields' names.
fn brief(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => format!("[{}]", items.iter().map(brief).collect::<Vec<_>>().join(", ")),
        Value::Object(fields) => fields.values().map(brief).collect::<Vec<_>>().join(" "),
        other => other.to_string(),
    }
}
