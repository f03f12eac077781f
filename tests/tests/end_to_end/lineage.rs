//! Walks across flows.

use expect_test::expect;

use crate::fixtures::{ORDERS, load, transformation};
use crate::{check, ingest, server};

const REACHED: &str = "datasets { name } flows { name } truncated";

#[test]
fn a_walk_crosses_flows_and_holds_no_stale_edge() {
    let server = server();
    let report = "INSERT INTO report (best) SELECT MAX(spent) FROM spend";
    ingest(&server, &[("ddl.sql", ORDERS), ("spend.sql", &load("spend", 1)), ("report.sql", report)]);
    let walk = |arguments: &str| server.ask(&format!("{{ lineage({arguments}) {{ {REACHED} }} }}"));
    check(
        &walk(r#"dataset: "ORDERS", direction: DOWNSTREAM"#),
        expect!["[report, spend] [report.sql, spend.sql] false"],
    );
    check(&walk(r#"dataset: "orders", direction: DOWNSTREAM, depth: 1"#), expect!["[spend] [spend.sql] true"]);
    check(&walk(r#"dataset: "orders", column: "id", direction: DOWNSTREAM"#), expect!["[] [] false"]);
    let edges = r#"{ lineage(dataset: "report", column: "best", direction: UPSTREAM) {
        columnEdges { source { name } target { name } direct certain } } }"#;
    check(
        &server.ask(edges),
        expect![
            "[true true spent best, true false customer spent, true false status spent, true true total spent, true false total spent]"
        ],
    );

    ingest(&server, &[("spend.sql", &load("elsewhere", 1))]);
    check(&walk(r#"dataset: "report", direction: UPSTREAM"#), expect!["[spend] [report.sql] false"]);
    check(
        &walk(r#"dataset: "report", direction: UPSTREAM, asOf: 1"#),
        expect!["[orders, spend] [report.sql, spend.sql] false"],
    );
    check(&server.ask("{ missing(kind: DATASET) { nodes { name } } }"), expect!["[orders, spend]"]);
    server.ask(r#"mutation { removeFlow(name: "report.sql") { revision } }"#);
    check(&walk(r#"dataset: "report", direction: UPSTREAM"#), expect!["null"]);
}

#[test]
fn a_name_in_two_namespaces_must_be_told_apart() {
    let server = server();
    ingest(&server, &[("spend.sql", &load("spend", 1)), ("copy.ktr", &transformation("SELECT id FROM orders", 0))]);
    expect![[r#"INVALID_INPUT: "orders" is ambiguous: give as its namespace one of "db/shop", "default""#]]
        .assert_eq(&server.refusal(r#"{ lineage(dataset: "orders", direction: DOWNSTREAM) { truncated } }"#));
    let query =
        format!(r#"{{ lineage(dataset: "orders", namespace: "default", direction: DOWNSTREAM) {{ {REACHED} }} }}"#);
    check(&server.ask(&query), expect!["[spend] [spend.sql] false"]);
}
