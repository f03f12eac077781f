//! Versions, revisions and their pages.

use expect_test::expect;
use serde_json::json;

use crate::fixtures::{load, transformation};
use crate::{check, ingest, server};

#[test]
fn removal_keeps_the_history_and_versions_count_on_after_a_restart() {
    let mut server = server();
    ingest(&server, &[("a.sql", &load("a", 1))]);
    ingest(&server, &[("a.sql", &load("a", 2)), ("b.sql", &load("b", 1))]);
    server.ask(r#"mutation { removeFlow(name: "a.sql") { revision } }"#);
    server.restart(|_| {});
    let version = |arguments: &str| server.ask(&format!(r#"{{ flow(name: "a.sql" {arguments}) {{ version }} }}"#));
    let versions = ["", "asOf: 0", "asOf: 1", "asOf: 2", "asOf: 3", "version: 1", "version: 2, asOf: 1"].map(version);
    check(&versions.to_vec().into(), expect!["[null, null, 1, 2, null, 1, null]"]);
    assert_eq!(ingest(&server, &[("a.sql", &load("a", 2))])["files"][0]["flows"][0]["version"], 3);
    check(&server.ask(r#"{ flow(name: "a.sql") { versions { version revision } } }"#), expect!["[1 1, 2 2, 4 3]"]);
    check(
        &server.ask("{ history { nodes { revision summary changes { nodes { flow kind version } } } } }"),
        expect![
            "[[a.sql ADDED 3] 4 added a.sql, [a.sql REMOVED 2] 3 removed a.sql, [a.sql CHANGED 2, b.sql ADDED 1] 2 added b.sql; changed a.sql, [a.sql ADDED 1] 1 added a.sql]"
        ],
    );
    expect!["INVALID_INPUT: there is no revision 5: the latest is 4"]
        .assert_eq(&server.refusal(r#"{ flow(name: "a.sql", asOf: 5) { name } }"#));
    expect![[r#"NOT_FOUND: there is no flow "c.sql""#]]
        .assert_eq(&server.refusal(r#"mutation { removeFlow(name: "c.sql") { revision } }"#));
}

#[test]
fn a_date_means_the_last_write_at_or_before_it() {
    let server = server();
    ingest(&server, &[("a.sql", &load("a", 1))]);
    let first = server.ask("{ history { nodes { at } } }")["nodes"][0]["at"].take();
    ingest(&server, &[("b.sql", &load("b", 1))]);
    let flows = |date| {
        server.ask_with("query($date: DateTime) { flows(asOfDate: $date) { totalCount } }", json!({ "date": date }))
    };
    let counts = [json!("2001-01-01T00:00:00+02:00"), first, json!("2999-01-01T00:00:00Z")].map(flows);
    check(&counts.to_vec().into(), expect!["[0, 1, 2]"]);
}

#[test]
fn a_diff_names_what_changed_and_ignores_layout() {
    let server = server();
    let diff = || {
        server.ask(
            r#"{ flow(name: "a.ktr") { diff {
            steps { kind before { meaning } after { meaning } } addedReads { name } removedReads { name } } } }"#,
        )
    };
    ingest(&server, &[("a.ktr", &transformation("SELECT id FROM orders", 0))]);
    check(&diff(), expect!["null"]);
    ingest(&server, &[("a.ktr", &transformation("SELECT id FROM orders", 99))]);
    check(&diff(), expect!["[] [] []"]);
    ingest(&server, &[("a.ktr", &transformation("SELECT id FROM returns WHERE id = 1", 99))]);
    check(
        &diff(),
        expect![
            "[returns] [orders] [read returns (db/shop): id read orders (db/shop): id CHANGED, keep rows where id = 1 null ADDED]"
        ],
    );
}

#[test]
fn pages_follow_on_from_their_cursors() {
    let server = server();
    for name in ["c.sql", "a.sql", "b.sql"] {
        ingest(&server, &[(name, &load("a", 1))]);
    }
    for (list, field, expected) in [
        ("flows", "name", "[a.sql, b.sql] true 3 | [c.sql] false 3"),
        ("history", "revision", "[3, 2] true 3 | [1] false 3"),
    ] {
        let query = format!(
            "query($after: String) {{ {list}(first: 2, after: $after) {{ nodes {{ {field} }} totalCount pageInfo {{ hasNextPage endCursor }} }} }}"
        );
        let mut first = server.ask(&query);
        let mut second = server.ask_with(&query, json!({ "after": first["pageInfo"]["endCursor"] }));
        let pages = [&mut first, &mut second].map(|page| {
            page["pageInfo"] = page["pageInfo"]["hasNextPage"].take();
            crate::brief(page)
        });
        assert_eq!(pages.join(" | "), expected);
    }
    assert!(server.refusal(r#"{ flows(after: "?") { totalCount } }"#).starts_with("INVALID_INPUT"));
    assert!(server.refusal("{ flows(first: -1) { totalCount } }").starts_with("INVALID_INPUT"));
}

#[test]
fn search_forgets_what_changed_and_survives_the_loss_of_its_index() {
    let mut server = server();
    ingest(&server, &[("a.sql", &load("customerSpendEU", 1)), ("b.sql", &load("customer_spend_us", 1))]);
    let search = |server: &_, text: &str| {
        let hits = braid_tests::Server::ask(server, &format!(r#"{{ search(text: "{text}") {{ flow {{ name }} }} }}"#));
        let mut names: Vec<_> = hits.as_array().unwrap().iter().map(crate::brief).collect();
        names.sort();
        names.join(" ")
    };
    assert_eq!(
        (search(&server, "customer_spend"), search(&server, "spend eu")),
        ("a.sql b.sql".into(), "a.sql".into())
    );
    ingest(&server, &[("a.sql", &load("other", 1))]);
    assert_eq!(search(&server, "customerSpend"), "b.sql");
    server.restart(|folder| {
        let mut paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
        std::fs::remove_dir_all(paths.find(|path| path.extension().is_some_and(|it| it == "search")).unwrap()).unwrap();
    });
    assert_eq!(search(&server, "customerSpend"), "b.sql");
}
