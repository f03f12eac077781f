//! Metrics, readiness, the log, and settings from the environment.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Duration;

use braid_tests::Server;
use expect_test::expect;
use serde_json::Value;

use crate::command_line::workplace;
use crate::fixtures::load;
use crate::{BINARY, brief, ingest, printed, run, server};

/// Asks until it is so.
#[track_caller]
pub fn eventually(mut is_so: impl FnMut() -> bool) {
    let mut tries = (0..6000).inspect(|_| std::thread::sleep(Duration::from_millis(10)));
    assert!(tries.any(|_| is_so()), "it never came about");
}

#[track_caller]
pub fn await_metric(server: &Server, line: &str) {
    eventually(|| server.get("/metrics", &[]).body().lines().any(|it| it == line));
}

#[test]
fn metrics_tell_of_requests_and_of_each_views_lag() {
    let mut server = server();
    ingest(&server, &[("a.sql", &load("a", 1))]);
    server.restart(|_| {});
    server.ask("{ revision }");
    server.get("/no/such/page", &[]);
    eventually(|| server.get("/ready", &[]).status() == 200);
    let metrics = server.get("/metrics", &[]).into_body();
    let steady = ["braid_revision", "braid_flows", "braid_database_up", "braid_view_lag", "braid_requests_total"];
    let mut lines: Vec<_> =
        metrics.lines().filter(|it| steady.iter().any(|name| it.starts_with(name)) && !it.contains("/ready")).collect();
    lines.sort_unstable();
    expect![[r#"
        braid_database_up 1
        braid_flows 1
        braid_requests_total{route="/graphql",status="200"} 1
        braid_requests_total{route="none",status="404"} 1
        braid_revision 1
        braid_view_lag_revisions{view="duplicates"} 0
        braid_view_lag_revisions{view="estate"} 0
        braid_view_lag_revisions{view="lineage"} 0
        braid_view_lag_revisions{view="patterns"} 0
        braid_view_lag_revisions{view="search"} 0
        braid_view_lag_revisions{view="similarity"} 0"#]]
    .assert_eq(&lines.join("\n"));
    assert!(metrics.contains(r#"braid_request_duration_seconds_count{route="/graphql"} 1"#), "{metrics}");
}

#[test]
fn the_environment_sets_what_flags_do_not_and_the_log_is_json() {
    let folder = workplace();
    let braid = |command: &str, variables: &[(&str, &str)]| {
        let mut braid = Command::new(BINARY);
        braid.args(command.split(' ')).current_dir(&folder).env("BRAID_DATA", "named").envs(variables.iter().copied());
        braid
    };
    let secret = printed(&mut braid("token create nightly --role writer", &[])).lines().next().unwrap().to_owned();
    let mut serve = braid(
        "serve --log info",
        &[
            ("BRAID_LOG_FORMAT", "JSON"),
            ("BRAID_DRAIN", ""),
            ("BRAID_CACHE", ""),
            ("BRAID_LIMITS", "query-depth=9, batch=3"),
        ],
    );
    let (mut process, url) = braid_tests::spawn(serve.stderr(Stdio::piped()));
    let remote = [("BRAID_SERVER", &*url), ("BRAID_TOKEN", &secret)];
    let outputs = [
        printed(&mut braid("ingest shop/loads/eu.sql", &remote)),
        printed(&mut braid(&format!("query {}", "{a".repeat(10)), &remote)),
        printed(&mut braid("check --data elsewhere", &remote)),
        printed(&mut braid("backup copy", &remote)),
    ];
    let lines = BufReader::new(process.stderr.take().unwrap()).lines().take(3);
    let mut lines: Vec<Value> = lines.map(|line| serde_json::from_str(&line.unwrap()).unwrap()).collect();
    process.kill().unwrap();
    process.wait().unwrap();
    assert!(outputs[1].contains("at most 9") && outputs[2].contains("no repository at elsewhere"), "{outputs:?}");
    assert!(outputs[3].contains("does not go through BRAID_SERVER, and works on named/braid.db"), "{outputs:?}");
    for line in &mut lines {
        line.as_object_mut().unwrap().retain(|key, _| !["timestamp", "ms", "address"].contains(&&**key));
    }
    expect!["[INFO serving named/braid.db 0 true, nightly INFO write 1 added eu.sql, nightly INFO request POST /graphql 200]"].assert_eq(&brief(&lines.into()));
}

#[test]
fn a_second_process_is_told_an_address_that_it_can_reach() {
    let folder = tempfile::tempdir().unwrap();
    let data = ["--data".to_owned(), folder.path().to_str().unwrap().to_owned()];
    run(&["token", "create", "operations", "--role", "admin"], &data);
    let mut serve = Command::new(BINARY);
    serve.args(["serve", "--listen", "0.0.0.0:0", "--log", "off"]).args(&data).stdout(Stdio::piped());
    let mut process = serve.spawn().unwrap();
    BufReader::new(process.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    let refusal = run(&["check"], &data);
    process.kill().unwrap();
    process.wait().unwrap();
    assert!(refusal.contains("reach it with --server http://127.0.0.1:"), "{refusal}");
}

#[test]
fn a_mistaken_limit_is_named() {
    assert!(run(&["limits", "--limit", "file-bytes=1GiB"], &[]).contains("1 GiB"));
    assert!(run(&["limits", "--limit", "files=1"], &[]).contains("there is no limit \"files\""));
    expect![[r#"
        error: BRAID_LIMITS: batch must be at least 1
        exit 1
    "#]]
    .assert_eq(&printed(Command::new(BINARY).arg("limits").env("BRAID_LIMITS", "batch=0")));
}
