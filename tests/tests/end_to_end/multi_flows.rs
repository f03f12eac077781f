//! Requirements that are merged, picked and taken out.

use braid_tests::Server;
use expect_test::expect;
use serde_json::{Value, json};

use crate::fixtures::{ORDERS, load};
use crate::{check, ingest, server};

const SHAPE: &str = "version requirements { name version } steps { kind usedBy }";

fn integrate(server: &Server, arguments: &str) -> Value {
    server.ask(&format!(r#"mutation {{ integrateRequirement(multiFlow: "m", {arguments}) {{ reusedSteps addedSteps multiFlow {{ version }} }} }}"#))
}

fn shape(server: &Server, arguments: &str) -> Value {
    server.ask(&format!(r#"{{ multiFlow(name: "m" {arguments}) {{ {SHAPE} }} }}"#))
}

#[test]
fn requirements_share_their_steps_and_a_removal_leaves_no_trace() {
    let mut server = server();
    ingest(&server, &[("ddl.sql", ORDERS), ("a.sql", &load("a", 1)), ("b.sql", &load("b", 1))]);
    check(&integrate(&server, r#"flow: "a.sql""#), expect!["4 1 0"]);
    let alone = shape(&server, "");
    check(&integrate(&server, r#"flow: "b.sql", dryRun: true"#), expect!["1 null 3"]);
    assert_eq!(shape(&server, ""), alone);
    integrate(&server, r#"flow: "b.sql""#);
    assert_eq!(
        integrate(&server, r#"flow: "b.sql""#)["multiFlow"]["version"],
        2,
        "a member that is the same changes nothing"
    );
    server.restart(|_| {});
    let both = shape(&server, "");
    check(
        &both,
        expect![
            "[a.sql 1, b.sql 1] [SOURCE [a.sql, b.sql], FILTER [a.sql, b.sql], AGGREGATE [a.sql, b.sql], TARGET [a.sql], TARGET [b.sql]] 2"
        ],
    );
    let sql = server.ask(r#"{ multiFlow(name: "m") { sql(dialect: POSTGRES) } }"#);
    assert_eq!(sql["sql"].as_str().unwrap().matches("GROUP BY").count(), 1);
    server.ask(r#"mutation { removeRequirement(multiFlow: "m", flow: "b.sql") { version } }"#);
    assert_eq!(shape(&server, "")["steps"], alone["steps"]);
    assert_eq!(shape(&server, "version: 2"), both);
    check(&server.ask(r#"{ multiFlow(name: "estate") { requirements { name } } }"#), expect!["[a.sql, b.sql]"]);
}

#[test]
fn a_multi_flow_follows_its_members() {
    let server = server();
    ingest(&server, &[("ddl.sql", ORDERS), ("a.sql", &load("a", 1)), ("b.sql", &load("b", 1))]);
    integrate(&server, r#"flow: "a.sql""#);
    integrate(&server, r#"flow: "b.sql""#);
    let members = || server.ask(r#"{ multiFlow(name: "m") { version requirements { name version } } }"#);
    ingest(&server, &[("b.sql", &load("b", 2))]);
    check(&members(), expect!["[a.sql 1, b.sql 2] 3"]);
    server.ask(r#"mutation { removeFlow(name: "a.sql") { revision } }"#);
    check(&members(), expect!["[b.sql 2] 4"]);
}

#[test]
fn a_refused_requirement_stores_nothing_and_the_estate_refuses_none() {
    let server = server();
    let back = "CREATE TABLE orders AS SELECT spent AS total FROM a";
    ingest(&server, &[("a.sql", &load("a", 1))]);
    integrate(&server, r#"flow: "a.sql""#);
    let refusals = [
        format!(
            r#"integrateRequirement(multiFlow: "m", file: {{ path: "back.sql", text: "{back}" }}) {{ addedSteps }}"#
        ),
        r#"integrateRequirement(multiFlow: "m", file: { path: "x.ktr", text: "<transformation>" }) { addedSteps }"#
            .into(),
        r#"integrateRequirement(multiFlow: "m", flow: "none") { addedSteps }"#.into(),
        r#"integrateRequirement(multiFlow: "m") { addedSteps }"#.into(),
        r#"integrateRequirement(multiFlow: "estate", flow: "a.sql") { addedSteps }"#.into(),
        r#"removeRequirement(multiFlow: "m", flow: "none") { name }"#.into(),
        r#"removeRequirement(multiFlow: "none", flow: "a.sql") { name }"#.into(),
    ];
    expect![[r#"
        CONFLICT: "a.sql" and "back.sql" form a cycle through "a" and "orders": each reads what another writes, so none can run first
        INVALID_INPUT: "x.ktr" cannot be read: line 1: the XML ends before its elements are closed, so the file may be cut short
        NOT_FOUND: there is no flow "none"
        INVALID_INPUT: give a `flow` or a `file`
        INVALID_INPUT: `estate` is read-only: it always holds every flow
        NOT_FOUND: "none" is not a requirement of "m"
        NOT_FOUND: there is no multi-flow "none""#]].assert_eq(&refusals.map(|field| server.refusal(&format!("mutation {{ {field} }}"))).join("\n"));
    assert_eq!(server.ask("{ revision }"), 2);

    ingest(&server, &[("back.sql", back)]);
    let estate =
        server.send(r#"{ multiFlow(name: "estate") { conflicts { requirements } sql(dialect: DUCKDB) } }"#, json!({}));
    check(&estate["data"], expect!["[[a.sql, back.sql]] null"]);
    assert_eq!(estate["errors"][0]["extensions"]["code"], "CONFLICT");
}

#[test]
fn a_dry_run_ranks_alternatives_and_a_pick_is_content() {
    let mut server = server();
    ingest(&server, &[("ddl.sql", ORDERS), ("a.sql", &load("a", 1)), ("b.sql", &load("b", 2))]);
    integrate(&server, r#"flow: "a.sql""#);
    let listing = r#"mutation { integrateRequirement(multiFlow: "m", flow: "b.sql", dryRun: true) {
        alternatives { id chosen cost reusedSteps rewrites steps { shareCount } } } }"#;
    check(
        &server.ask(listing),
        expect![
            "[true 7.0 automatic 2 [SPLIT, PARTIAL_MATCH] [2, 2, 1, 1, 1], false 7.0 full-matches 1 [] [2, 1, 1, 1], false 8.0 none 0 [] [1, 1, 1, 1]]"
        ],
    );

    let state = |server: &Server, version: &str| {
        let fields = "version cost picks { requirement alternative } edges { shareCount }";
        server.ask(&format!(r#"{{ multiFlow(name: "m" {version}) {{ {fields} }} }}"#))
    };
    integrate(&server, r#"flow: "b.sql", alternative: "sources", dryRun: true"#);
    check(&state(&server, "")["picks"], expect!["[]"]);
    integrate(&server, r#"flow: "b.sql", alternative: "sources""#);
    let picked = state(&server, "");
    check(&picked, expect!["7.0 [1, 1, 1, 1, 1, 1] [sources b.sql] 2"]);
    integrate(&server, r#"flow: "b.sql""#);
    server.restart(|_| {});
    assert_eq!(state(&server, ""), picked, "integrating a member again keeps its pick");
    ingest(&server, &[("b.sql", &load("b", 3))]);
    assert_eq!(state(&server, "")["picks"], picked["picks"], "and so does its new version");

    for (field, arguments) in [("removeRequirement", r#"multiFlow: "m", flow"#), ("removeFlow", "name")] {
        integrate(&server, r#"flow: "b.sql", alternative: "none""#);
        server.ask(&format!(r#"mutation {{ {field}({arguments}: "b.sql") {{ revision }} }}"#));
        ingest(&server, &[("b.sql", &load("b", 4))]);
        assert_eq!(integrate(&server, r#"flow: "b.sql""#)["reusedSteps"], 2, "the pick left with {field}");
    }
    assert_eq!(state(&server, "version: 2"), picked);
}

#[test]
fn the_objective_has_history_and_a_write_can_expect_a_version() {
    let server = server();
    ingest(&server, &[("ddl.sql", ORDERS), ("a.sql", &load("a", 1)), ("b.sql", &load("b", 2))]);
    integrate(&server, r#"flow: "a.sql", expectedVersion: 0"#);
    let set = r#"mutation { setObjective(multiFlow: "m", objective: RUN_TIME) { version objective } }"#;
    check(&server.ask(set), expect!["RUN_TIME 2"]);
    check(&server.ask(set), expect!["RUN_TIME 2"]);
    integrate(&server, r#"flow: "b.sql", expectedVersion: 2"#);
    let objective = |version: u8| {
        server.ask(&format!(r#"{{ multiFlow(name: "m", version: {version}) {{ objective revision }} }}"#))
    };
    check(&json!([objective(1), objective(3)]), expect!["[FEWEST_STEPS 2, RUN_TIME 4]"]);
    let refusals = [
        r#"integrateRequirement(multiFlow: "m", file: { path: "c.sql", text: "SELECT 1" }, expectedVersion: 2) { addedSteps }"#,
        r#"integrateRequirement(multiFlow: "new", flow: "a.sql", expectedVersion: 1, dryRun: true) { addedSteps }"#,
        r#"removeRequirement(multiFlow: "m", flow: "a.sql", expectedVersion: 4) { name }"#,
        r#"setObjective(multiFlow: "m", objective: FEWEST_STEPS, expectedVersion: 0) { name }"#,
        r#"setObjective(multiFlow: "estate", objective: RUN_TIME) { name }"#,
        r#"integrateRequirement(multiFlow: "m", flow: "a.sql", alternative: "best") { addedSteps }"#,
        r#"integrateRequirement(multiFlow: "m", flow: "a.sql", alternative: "join-first:a = b") { addedSteps }"#,
    ];
    expect![[r#"
        CONFLICT: "m" is at version 3, not 2
        CONFLICT: "new" is at version 0, not 1
        CONFLICT: "m" is at version 3, not 4
        CONFLICT: "m" is at version 3, not 0
        INVALID_INPUT: `estate` is read-only: it always holds every flow
        INVALID_INPUT: the requirement has no alternative "best": a dry run lists those it has
        INVALID_INPUT: the requirement has no alternative "join-first:a = b": a dry run lists those it has"#]]
    .assert_eq(&refusals.map(|field| server.refusal(&format!("mutation {{ {field} }}"))).join("\n"));
    check(&server.ask(r#"{ multiFlow(name: "m") { version picks { alternative } } }"#), expect!["[] 3"]);
    assert_eq!(server.ask("{ revision }"), 4);
}

#[test]
fn kettle_hop_and_sql_share_their_steps() {
    let drawn = |root: &str, step: &str, table: &str| {
        let part = |name: &str, kind: &str, settings: &str| {
            format!("<{step}><name>{name}</name><type>{kind}</type>{settings}</{step}>")
        };
        let hop = |from: &str, to: &str| format!("<hop><from>{from}</from><to>{to}</to><enabled>Y</enabled></hop>");
        let parts = [
            part("read", "TableInput", "<connection>default</connection><sql>SELECT * FROM orders</sql>"),
            part(
                "paid",
                "FilterRows",
                "<compare><condition><leftvalue>status</leftvalue><function>=</function>
                   <value><type>String</type><text>paid</text></value></condition></compare>",
            ),
            part(
                "sum",
                "MemoryGroupBy",
                "<group><field><name>customer</name></field></group><fields><field>
                   <aggregate>most</aggregate><subject>total</subject><type>MAX</type></field></fields>",
            ),
            part("write", "TableOutput", &format!("<connection>default</connection><table>{table}</table>")),
        ];
        let hops = [hop("read", "paid"), hop("paid", "sum"), hop("sum", "write")];
        format!("<{root}><info><name>{table}</name></info><order>{}</order>{}</{root}>", hops.concat(), parts.concat())
    };
    let server = server();
    let sql = "CREATE TABLE s AS SELECT customer, count(*) AS n FROM orders WHERE status = 'paid' GROUP BY customer";
    let (kettle, hop) = (drawn("transformation", "step", "k"), drawn("pipeline", "transform", "h"));
    ingest(&server, &[("ddl.sql", ORDERS), ("s.sql", sql), ("k.ktr", &kettle), ("h.hpl", &hop)]);
    ["s.sql", "k.ktr", "h.hpl"].iter().for_each(|flow| _ = integrate(&server, &format!(r#"flow: "{flow}""#)));
    check(
        &shape(&server, "")["steps"],
        expect![
            "[SOURCE [h.hpl, k.ktr, s.sql], FILTER [h.hpl, k.ktr, s.sql], AGGREGATE [h.hpl, k.ktr, s.sql], TARGET [h.hpl], TARGET [k.ktr], TARGET [s.sql]]"
        ],
    );
}

/// Integrates a script in a dialect into `m`.
fn integrate_sql(server: &Server, path: &str, dialect: &str, text: &str) {
    integrate(server, &format!("file: {{ path: {}, text: {}, dialect: {dialect} }}", json!(path), json!(text)));
}

const SCRIPT: &str = r#"{ multiFlow(name: "m") { sql(dialect: DUCKDB) } }"#;

#[test]
fn each_requirement_keeps_the_meaning_of_its_own_dialect() {
    let server = server();
    let cast = |table: &str| format!("CREATE TABLE {table} AS SELECT CAST(price AS INTEGER) AS n FROM sale");
    integrate_sql(&server, "a.sql", "SPARK", &cast("a"));
    integrate_sql(&server, "b.sql", "DUCKDB", "CREATE TABLE b AS SELECT strftime(day, '%Y') AS y FROM sale");
    let script = server.ask(SCRIPT)["sql"].to_string();
    assert!(script.contains("CAST(trunc(") && script.contains("strftime("), "{script}");

    integrate_sql(&server, "c.sql", "POSTGRES", &cast("c"));
    expect![[r#"UNSUPPORTED: step "derive" cannot be written in DuckDB: flows in PostgreSQL and Spark SQL share it, and its cast differs between them; pick the alternative "sources" for one"#]].assert_eq(&server.refusal(SCRIPT));
    integrate(&server, r#"flow: "c.sql", alternative: "sources""#);
    let script = server.ask(SCRIPT)["sql"].to_string();
    assert_eq!((script.matches("CAST(").count(), script.matches("trunc(").count()), (2, 1), "{script}");
}

#[test]
fn a_script_creates_a_declared_table_unless_a_default_could_matter() {
    let server = server();
    let load =
        |table: &str| format!("CREATE OR REPLACE TABLE {table} (id INTEGER, n DECIMAL(5,1)); INSERT INTO {table}");
    integrate_sql(&server, "a.sql", "DUCKDB", &format!("{} SELECT id, price FROM sale", load("a")));
    integrate_sql(&server, "b.sql", "DUCKDB", &format!("{} (id) SELECT id FROM sale", load("b")));
    let answer = server.ask(SCRIPT);
    let created = answer["sql"].as_str().unwrap().lines().filter(|line| line.starts_with("CREATE TABLE"));
    assert_eq!(created.collect::<Vec<_>>(), [r#"CREATE TABLE IF NOT EXISTS "a" ("id" INTEGER, "n" DECIMAL(5,1));"#]);
}
