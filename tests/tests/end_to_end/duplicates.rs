//! Clusters, pairs, templates, drafts and the mode without names.

use braid_tests::Server;
use expect_test::{Expect, expect};
use serde_json::json;

use crate::fixtures::{ORDERS, load};
use crate::{check, ingest, run, server};

const CLUSTERS: &str = "{ duplicateClusters { truncated nodes { kind parameters { places }
    members { nodes { flow { name } sameText values } } } } }";

fn estate() -> Server {
    let server = server();
    let other_names = load("c", 1).replace("orders", "visits").replace("total", "length").replace("customer", "guest");
    ingest(
        &server,
        &[
            ("ddl.sql", ORDERS),
            ("eu/a.sql", &load("a", 1)),
            ("eu/copy.sql", &load("a", 1)),
            ("eu/reworded.sql", &load("a", 1).replace("total > 1", "1 < total")),
            ("us/b.sql", &load("b", 2)),
            ("us/near.sql", &load("a", 1).replace('>', ">=")),
            ("web.sql", &other_names),
        ],
    );
    server
}

fn check_command(server: &Server, arguments: &[&str], expected: Expect) {
    expected.assert_eq(&run(arguments, &["--server".to_owned(), server.url.clone()]));
}

#[test]
fn clusters_follow_changes_and_outlast_a_restart() {
    let mut server = estate();
    check_command(
        &server,
        &["duplicates"],
        expect![[r#"
            3 clusters of duplicates, and 0 templates

            3 flows with the same logic
              eu/a.sql
              eu/copy.sql  (the same text)
              eu/reworded.sql  (another text, so it may differ in what is not compared)

            4 flows that differ only in constants or tables
              1: condition ? < total in "filter"
              2: table in "write a"
              eu/a.sql  1: 1  2: a
              eu/copy.sql  1: 1  2: a
              eu/reworded.sql  1: 1  2: a
              us/b.sql  1: 2  2: b

            5 flows that are near-copies of the first
              eu/a.sql
              eu/copy.sql  (the same logic)
              eu/reworded.sql  (the same logic)
              us/b.sql  (0.845)
                   ~ FILTER "filter"
                       ~ condition 1 < total  ->  2 < total
                   ~ TARGET "write a", there "write b"
                       ~ table a  ->  b
              us/near.sql  (0.971)
                   ~ FILTER "filter"
                       ~ condition 1 < total  ->  1 <= total
        "#]],
    );
    server.ask(r#"mutation { removeFlow(name: "eu/copy.sql") { revision } }"#);
    ingest(&server, &[("us/near.sql", "DELETE FROM sessions WHERE seen < 5")]);
    let clusters = server.ask(CLUSTERS);
    check(
        &clusters,
        expect![[
            r#"[EXACT [eu/a.sql true [], eu/reworded.sql false []] [], PARAMETERS [eu/a.sql true [1, a], eu/reworded.sql false [1, a], us/b.sql false [2, b]] [[condition ? < total in "filter"], [table in "write a"]]] false"#
        ]],
    );
    server.restart(|_| {});
    assert_eq!(server.ask(CLUSTERS), clusters);
}

#[test]
fn pairs_are_paged_and_filtered() {
    let server = estate();
    let query = "query($after: String, $prefix: String, $tag: String, $format: Format) {
        similarPairs(first: 3, after: $after, prefix: $prefix, tag: $tag, format: $format) {
            nodes { here { name } there { name } } pageInfo { hasNextPage endCursor } } }";
    let page = server.ask_with(query, json!({}));
    check(&page["nodes"], expect!["[eu/a.sql eu/copy.sql, eu/a.sql eu/reworded.sql, eu/copy.sql eu/reworded.sql]"]);
    check(
        &server.ask_with(query, json!({ "after": page["pageInfo"]["endCursor"] }))["nodes"],
        expect!["[eu/a.sql us/near.sql, eu/copy.sql us/near.sql, eu/reworded.sql us/near.sql]"],
    );
    check(&server.ask_with(query, json!({ "format": "KETTLE" }))["nodes"], expect!["[]"]);
    ["eu/a.sql", "us/b.sql"].iter().for_each(|name| {
        server.ask(&format!(r#"mutation {{ tagFlow(name: "{name}", add: ["live"]) {{ name }} }}"#));
    });
    check(&server.ask_with(query, json!({ "tag": "live" }))["nodes"], expect!["[eu/a.sql us/b.sql]"]);
    check_command(
        &server,
        &["pairs", "--prefix", "us/"],
        expect![[r#"
            0.830  us/b.sql  us/near.sql
                   ~ FILTER "filter"
                       ~ condition 2 < total  ->  1 <= total
                   ~ TARGET "write b", there "write a"
                       ~ table b  ->  a
        "#]],
    );
}

#[test]
fn without_names_the_same_logic_on_other_tables_is_found() {
    let server = estate();
    check_command(
        &server,
        &["similar", "web.sql", "--ignore-names", "--first", "1"],
        expect![[r#"
        Flows like web.sql

        1.000  eu/a.sql  (distance 0)
               steps: 4 the same, 0 changed, 0 removed, 0 added

        There are more: raise --first.
    "#]],
    );
    check_command(
        &server,
        &["compare", "web.sql", "b.sql", "--ignore-names"],
        expect![[r#"
        From web.sql to
        0.949  us/b.sql  (distance 6)
               steps: 3 the same, 1 changed, 0 removed, 0 added
               ~ FILTER "filter"
                   ~ condition 1 < ?  ->  2 < ?
    "#]],
    );
    let query = "{ duplicateClusters(kind: EXACT, ignoreNames: true) { nodes { members { totalCount } } } }";
    check(&server.ask(query), expect!["[4]"]);
}

#[test]
fn scaffolding_is_reported_once_and_makes_no_duplicates() {
    let server = server();
    let script = |it: u32| {
        let log = |table| format!("INSERT INTO {table} (job, at, who) VALUES ('job {it}', now(), current_user);");
        let work = format!("INSERT INTO target_{it} (a_{it}) SELECT b_{it} FROM source_{it};");
        (format!("etl/{it}.sql"), [log("runs"), log("locks"), work, log("audit"), log("ends")].concat())
    };
    let files: Vec<_> = (0..5).map(script).collect();
    ingest(&server, &files.iter().map(|(path, text)| (&**path, &**text)).collect::<Vec<_>>());
    check_command(
        &server,
        &["duplicates", "--members", "2", "--min-similarity", "0.6"],
        expect![[r#"
        0 clusters of duplicates, and 1 template

        A template of 8 steps in 5 flows of etl/
          etl/0.sql
          etl/1.sql
          and 3 more: raise --members
          Its steps, as in etl/0.sql:
               "values" at = current_timestamp(), job = 'job 0', who = current_user()
               "write runs" runs, append, at, job, who
               "values" at = current_timestamp(), job = 'job 0', who = current_user()
               "write locks" locks, append, at, job, who
               "values" at = current_timestamp(), job = 'job 0', who = current_user()
               "write audit" audit, append, at, job, who
               "values" at = current_timestamp(), job = 'job 0', who = current_user()
               "write ends" ends, append, at, job, who
    "#]],
    );
    check(&server.ask("{ similarPairs(minSimilarity: 0.6) { nodes { similarity } } }"), expect!["[]"]);
    let similar = server.ask(r#"{ flow(name: "etl/0.sql") { similar { nodes { other { name } } } } }"#);
    check(&similar, expect!["[etl/1.sql, etl/2.sql, etl/3.sql, etl/4.sql]"]);
}

#[test]
fn an_unfinished_draft_finds_the_flows_that_hold_it() {
    let (server, folder) = (estate(), tempfile::tempdir().unwrap());
    let path = folder.path().join("draft.ktr");
    let sql = "SELECT customer, total FROM orders WHERE total > 2 AND status = 'paid'";
    let step = format!("<step><name>read</name><type>TableInput</type><sql>{sql}</sql></step>");
    std::fs::write(&path, format!("<transformation>{step}</transformation>")).unwrap();
    let query = "query($file: FileInput!) { draft(file: $file) { flows {
        containedIn(minShare: 1) { nodes { comparison { other { name } } } } } } }";
    check(&server.ask_with(query, json!({ "file": { "path": "draft.sql", "text": sql } })), expect!["[[us/b.sql]]"]);
    let arguments = ["similar", "--draft", path.to_str().unwrap(), "--first", "1"];
    check_command(
        &server,
        &[&arguments[..], &["--containing"]].concat(),
        expect![[r#"
        Flows that hold draft.ktr, with the share of it that they hold

        1.000  us/b.sql  (distance 40)
               steps: 1 the same, 1 changed, 0 removed, 2 added
               ~ SOURCE "read", there "read orders"
                   + column customer
               + AGGREGATE "aggregate": customer, spent = sum(total)
               + TARGET "write b": b, append, customer, spent

        There are more: raise --first.
    "#]],
    );
    check_command(
        &server,
        &[&arguments[..], &["--min-similarity", "0.5"]].concat(),
        expect![[r#"
            Flows like draft.ktr

            0.621  us/b.sql  (distance 39)
                   steps: 2 the same, 0 changed, 0 removed, 2 added
                   + AGGREGATE "aggregate": customer, spent = sum(total)
                   + TARGET "write b": b, append, customer, spent

            There are more: raise --first.
        "#]],
    );
}

#[test]
fn unknown_flows_and_impossible_thresholds_are_refused() {
    let server = estate();
    let refusals = [
        r#"{ comparison(here: "web.sql", there: "nothing") { distance } }"#,
        "{ duplicateClusters(minSimilarity: 1.1) { totalCount } }",
        "{ similarPairs(minSimilarity: -0.1) { truncated } }",
        r#"{ flow(name: "web.sql") { containedIn(minShare: 2) { truncated } } }"#,
    ];
    expect![[r#"
        NOT_FOUND: there is no flow "nothing"
        INVALID_INPUT: `minSimilarity` lies between 0 and 1
        INVALID_INPUT: `minSimilarity` lies between 0 and 1
        INVALID_INPUT: `minShare` lies between 0 and 1
    "#]]
    .assert_eq(&refusals.map(|query| server.refusal(query) + "\n").concat());
    check_command(
        &server,
        &["compare", "web.sql", "nothing"],
        expect![[r#"
        error: there is no flow "nothing"
        exit 1
    "#]],
    );
}
