//! Row counts, estimates and savings.

use braid_tests::Server;
use expect_test::expect;
use serde_json::Value;

use crate::fixtures::{ORDERS, load};
use crate::{check, ingest, server, transcript};

const KNOWN: &str = "dataset { name } rows storage used";

fn shop() -> Server {
    let server = server();
    ingest(&server, &[("ddl.sql", ORDERS), ("a.sql", &load("a", 1)), ("b.sql", &load("b", 1))]);
    server
}

fn set(datasets: &str) -> String {
    format!("mutation {{ setDatasetStatistics(datasets: [{datasets}]) {{ {KNOWN} }} }}")
}

#[test]
fn row_counts_have_history_and_drive_estimates() {
    let mut server = shop();
    let estimate = |server: &Server, arguments: &str| {
        let fields = "estimate { assumed { name } steps(first: 1) { nodes { rows } } }";
        server.ask(&format!(r#"{{ flow(name: "a.sql" {arguments}) {{ {fields} }} }}"#))
    };
    let given = set(r#"{ dataset: "Orders", rows: 5000000000, storage: FILE }, { dataset: "typo", rows: "7" }"#);
    check(&server.ask(&given), expect!["[orders 5000000000 FILE true, typo 7 null false]"]);
    server.ask(&given);
    assert_eq!(server.ask("{ revision }"), 2, "the same counts change nothing");
    server.restart(|_| {});
    check(&estimate(&server, ""), expect!["[] [5000000000.0]"]);
    check(&estimate(&server, "asOf: 1"), expect!["[orders] [100000.0]"]);

    server.ask(&set(r#"{ dataset: "orders", storage: null }, { dataset: "typo", rows: null }"#));
    let listed = |as_of: u32| server.ask(&format!("{{ datasetStatistics(asOf: {as_of}) {{ nodes {{ {KNOWN} }} }} }}"));
    check(&listed(3), expect!["[orders 5000000000 null true]"]);
    check(&listed(2), expect!["[orders 5000000000 FILE true, typo 7 null false]"]);
}

#[test]
fn a_bad_count_is_refused_with_all_that_came_with_it() {
    let server = shop();
    for bad in [
        r#""orders", rows: -1"#,
        r#""orders", rows: 1.5"#,
        r#""orders", rows: "18446744073709551616""#,
        r#"" ", rows: 1"#,
    ] {
        let refusal = server.refusal(&set(&format!(r#"{{ dataset: "a", rows: 1 }}, {{ dataset: {bad} }}"#)));
        assert!(refusal.starts_with("INVALID_INPUT"), "{refusal}");
    }
    assert_eq!(server.ask("{ revision }"), 1);
}

#[test]
fn the_estate_tells_what_merging_saves_as_counts_and_flows_change() {
    let server = shop();
    let fields = "totalCount nodes { flows { name } savedSteps savedSeconds obstacles { kind } }";
    let best = || {
        server.ask(&format!(r#"{{ multiFlow(name: "estate") {{ savings {{ {fields} }} }} }}"#))["savings"]["nodes"][0]
            .take()
    };
    let seconds = |saving: &Value| saving["savedSeconds"].as_f64().unwrap();
    let assumed = best();
    server.ask(&set(r#"{ dataset: "orders", rows: 100000000 }"#));
    assert!(seconds(&best()) > 100.0 * seconds(&assumed));
    ingest(&server, &[("b.sql", &load("a", 1).replace("INSERT INTO a (customer, spent)", "CREATE TABLE a AS"))]);
    check(&best(), expect!["[a.sql, b.sql] [CONFLICT] 0.0 0"]);
}

#[test]
fn the_command_line_takes_counts_and_shows_estimates_and_savings() {
    let server = shop();
    let commands = ["rows", "estimate a.sql", "rows orders=2000000 --storage file", "savings", "rows orders=default"];
    expect![[r#"
        $ braid rows
        No dataset has a row count. Give some, as in `braid rows orders=1500000`.
        $ braid estimate a.sql
                 rows      time  step
               100000    0.6 ms  read orders
                 3333    0.5 ms  filter
                  439    0.2 ms  aggregate
                  439    2.1 ms  write a
                         3.4 ms  in all, estimated for one core

        Taken to hold 100000 rows each, until `braid rows` says otherwise: orders.
        $ braid rows orders=2000000 --storage file
           ROWS  DATASET  READ AS  NOTE
        2000000  orders   file
        $ braid savings
        1 group of flows with shared work

        Merging 2 flows saves 3 of 8 steps and about 1.8 s of 3.6 s
          They share 3 steps, on orders.
            a.sql
            b.sql
        $ braid rows orders=default
           ROWS  DATASET  READ AS  NOTE
        default  orders
    "#]]
    .assert_eq(&transcript(&server, ".", &commands));
}

#[test]
fn the_run_time_objective_reads_a_table_again_until_it_is_known_to_be_a_file() {
    let server = shop();
    ingest(&server, &[("c.sql", "CREATE TABLE c AS SELECT id, status FROM orders")]);
    for flow in ["a.sql", "c.sql"] {
        server.ask(&format!(r#"mutation {{ integrateRequirement(multiFlow: "m", flow: "{flow}") {{ addedSteps }} }}"#));
    }
    server.ask(r#"mutation { setObjective(multiFlow: "m", objective: RUN_TIME) { name } }"#);
    let reads = || {
        let script = server.ask(r#"{ multiFlow(name: "m") { sql(dialect: DUCKDB) } }"#);
        script["sql"].as_str().unwrap().matches(r#"FROM "orders""#).count()
    };
    assert_eq!(reads(), 2);
    server.ask(&set(r#"{ dataset: "orders", storage: FILE }"#));
    assert_eq!(reads(), 1);
}
