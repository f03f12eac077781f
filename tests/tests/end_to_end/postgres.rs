//! Several servers on one database. These run only where `BRAID_TEST_POSTGRES` names a server: see `.ci/with-postgres`.

use braid_tests::Server;
use expect_test::expect;
use serde_json::json;

use crate::access::guarded;
use crate::fixtures::load;
use crate::openlineage::event;
use crate::operation::{await_metric, eventually};
use crate::subscriptions::Socket;
use crate::{JSON, brief, check, ingest, run, server};

const NEEDED: &str = "BRAID_TEST_POSTGRES names a server";

fn pair() -> [Server; 2] {
    let one = server();
    [one.peer().expect(NEEDED), one]
}

#[test]
#[ignore = "needs PostgreSQL"]
fn what_one_server_acknowledges_the_next_read_on_another_sees() {
    let servers = pair();
    let mut listener = Socket::open(&servers[0]).subscribe("1", "subscription { events(after: 0) { revision } }");
    for n in 1..=6 {
        let (writer, reader) = (&servers[n % 2], &servers[1 - n % 2]);
        ingest(writer, &[("a.sql", &load(&format!("table{n}"), 1)), (&format!("{n}.ktr"), "<transformation>")]);
        assert_eq!(listener.next(), n.to_string());
        writer.ask(&format!(r#"mutation {{ recordStatistics(steps: [{{ flow: "a.sql", run: "{n}", step: "0", rowsOut: {n} }}]) {{ recorded }} }}"#));
        let query = format!(
            r#"{{ flow(name: "a.sql") {{ version cost {{ runs }} }} search(text: "table{n}") {{ flow {{ name }} }}
                lineage(dataset: "table{n}", direction: UPSTREAM) {{ flows {{ name }} }} measuredFlows {{ totalCount }} }}"#
        );
        assert_eq!(brief(&reader.send(&query, json!({}))), format!("1 {n} [a.sql] 1 [a.sql]"));
        assert!(reader.get("/report.html", &[]).body().contains(&format!("{n}.ktr")));
    }
    for (server, kind) in servers.iter().zip(["START", "COMPLETE"]) {
        assert_eq!(server.post_at("/api/v1/lineage", &[JSON], event(kind, 1, "total").to_string().as_bytes()).0, 200);
    }
    let runs = r#"{ flow(name: "openlineage-jobs/nightly/copy") { runs { nodes { state } } } }"#;
    check(&servers[0].ask(runs), expect!["[COMPLETED]"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn runs_that_two_servers_record_at_once_all_count() {
    let servers = pair();
    ingest(&servers[0], &[("a.sql", &load("a", 1))]);
    std::thread::scope(|scope| {
        for (server, name) in servers.iter().zip(["x", "y"]) {
            let record = move |n| {
                format!(
                    r#"mutation {{ recordStatistics(steps: [{{ flow: "a.sql", run: "{name}{n}", step: "0", rowsOut: 5 }}]) {{ recorded }} }}"#
                )
            };
            scope.spawn(move || (0..10).for_each(|n| _ = server.ask(&record(n))));
        }
    });
    servers.iter().for_each(|server| check(&server.ask(r#"{ flow(name: "a.sql") { cost { runs } } }"#), expect!["20"]));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_token_that_one_server_revokes_no_other_takes() {
    let (server, [reader, ..]) = guarded();
    let mut peer = server.peer().expect(NEEDED);
    peer.token = Some(reader);
    assert_eq!(peer.ask("{ revision }"), 0);
    server.ask(r#"mutation { revokeToken(name: "dashboard") { name } }"#);
    assert!(peer.refusal("{ revision }").starts_with("UNAUTHENTICATED"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_lost_connection_is_a_503_and_then_the_server_goes_on() {
    let server = server();
    let database = server.database().expect(NEEDED);
    ingest(&server, &[("a.sql", &load("a", 1))]);
    database.set_reachable(false);
    let refused = server.request(
        "POST",
        "/graphql",
        &[JSON],
        r#"{"query": "mutation { removeFlow(name: \"a.sql\") { revision } }"}"#,
    );
    assert!(
        refused.status() == 503 && refused.headers()["retry-after"] == "1" && refused.body().contains("UNAVAILABLE"),
        "{refused:?}"
    );
    assert_eq!(["/health", "/ready"].map(|route| server.get(route, &[]).status().as_u16()), [200, 503]);
    await_metric(&server, "braid_database_up 0");
    assert_eq!(Socket::greeting(&server, "graphql-transport-ws")["code"], 1013);
    database.set_reachable(true);
    eventually(|| server.get("/ready", &[]).status() == 200);
    assert_eq!(ingest(&server, &[("a.sql", &load("a", 2))])["revision"], 2);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_name_that_postgres_cannot_hold_is_refused_in_words() {
    let server = server();
    server.database().expect(NEEDED);
    expect!["INVALID_INPUT: PostgreSQL takes no name that holds a NUL character or is longer than about 2,600 bytes"]
        .assert_eq(&server.refusal(r#"{ flow(name: "a\u0000", version: 1) { name } }"#));
}

/// The cap lets the backup's file be made, and keeps it from growing to its size.
#[cfg(unix)]
#[test]
#[ignore = "needs PostgreSQL"]
fn a_backup_is_one_whole_file_or_none() {
    let (server, folder) = (server(), tempfile::tempdir().unwrap());
    server.database().expect(NEEDED);
    ingest(&server, &[("a.sql", &format!("-- {}\n{}", "x".repeat(3 << 20), load("a", 1)))]);
    let backup = ["backup", folder.path().to_str().unwrap()];
    let refusal = crate::printed(crate::recovery::capped(2000).args(backup).args(server.repository()));
    assert!(refusal.contains("exit 1") && !folder.path().join("braid.db").exists(), "{refusal}");

    assert!(run(&backup, &server.repository()).starts_with("backed up"));
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    // SQLite's header says that the file needs no write-ahead log.
    assert_eq!(std::fs::read(folder.path().join("braid.db")).unwrap()[18], 1);
}

#[test]
fn a_message_about_the_database_does_not_show_its_password() {
    let folder = tempfile::tempdir().unwrap();
    let socket = folder.path().to_str().unwrap().replace('/', "%2F");
    for url in
        [format!("postgres://braid:hunter2@{socket}/braid"), format!("postgres://braid:hunter2@{socket}:port/braid")]
    {
        let printed = run(&["check", "--database", &url], &[]);
        assert!(printed.contains("exit 1") && !printed.contains("hunter2"), "{printed}");
    }
}
