//! What the project publishes stays true: the README's requests, the generated schemas, and the stored format.

use std::path::Path;

use braid_tests::Server;
use expect_test::{expect, expect_file};

use crate::{BINARY, JSON, check, succeed};

#[test]
fn the_readmes_requests_answer_on_the_demo() {
    let server = Server::start(BINARY, &["--demo"]);
    let readme = include_str!("../../../README.md");
    let bodies = readme.split(" -d '").skip(1).map(|rest| rest.split_once('\'').unwrap().0);
    let answers: Vec<_> = bodies.map(|body| server.post(&[JSON], body).1).collect();
    let [similar, registered, removed] = &answers[..] else { panic!("the README has three requests") };
    assert!(answers.iter().all(|answer| answer.get("errors").is_none()), "{answers:?}");
    let nearest = &similar["data"]["flow"]["similar"]["nodes"][0];
    assert_eq!(nearest["other"]["name"], "warehouse/load_orders_eu_backfill.sql");
    assert!(nearest["explanation"]["text"].as_str().unwrap().contains("ordered_on < DATE '2024-07-01'"));
    assert!(registered["data"]["second"]["reusedSteps"].as_u64() >= Some(4));
    let left = &removed["data"]["removeRequirement"];
    check(&left["requirements"], expect!["[requirements/ir1.sql]"]);
    assert_eq!(registered["data"]["first"]["addedSteps"], left["steps"].as_array().unwrap().len());
}

#[test]
fn the_demo_answers_every_view() {
    let server = Server::start(BINARY, &["--demo"]);
    let flows =
        server.ask("{ flows { totalCount nodes { bpmn { svg } columnLineage { certain } similar { truncated } } } }");
    assert!((55..=70).contains(&flows["totalCount"].as_i64().unwrap()));
    assert!(server.ask("{ patterns { totalCount } }")["totalCount"].as_i64() > Some(10));
    let steps = server.ask(r#"{ multiFlow(name: "estate") { steps { usedBy } } }"#);
    assert!(steps["steps"].as_array().unwrap().iter().any(|step| step["usedBy"].as_array().unwrap().len() >= 4));
}

/// `UPDATE_EXPECT=1 cargo test --workspace` writes them anew.
#[test]
fn the_committed_schemas_are_those_of_the_code() {
    expect_file!["../../../schema/api.graphql"].assert_eq(&succeed(&["schema", "graphql"]));
    expect_file!["../../../schema/flow.schema.json"].assert_eq(&succeed(&["schema", "json"]));
}

/// A fixture is never written again. A later format adds one of its own. On PostgreSQL it is moved there first.
fn repository_of_format(version: u8) -> Server {
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("repositories/format-{version}.db"));
    let mut server = Server::start(BINARY, &[]);
    let postgres = server.database().map(|database| database.url());
    server.restart(|folder| {
        std::fs::remove_dir_all(folder).unwrap();
        std::fs::create_dir(folder).unwrap();
        std::fs::copy(&fixture, folder.join("braid.db")).unwrap();
        if let Some(url) = postgres {
            succeed(&["move", "--data", folder.to_str().unwrap(), "--to", &url]);
        }
    });
    server
}

#[test]
fn a_repository_of_format_1_opens_whole() {
    let server = repository_of_format(1);
    check(
        &server.ask("{ flows { nodes { name tags versions { version revision } writes { name } } } }"),
        expect![
            "[shop/every_step.sql [nightly] [1 1] [ranked], shop/month_end.kjb [nightly] [1 1] [], shop/shared/clean_address.ktr [nightly] [1 1] [], shop/spend.sql [nightly] [1 1, 2 2] [spend], shop/staging/stage_stores.ktr [nightly] [1 1] [staging.stores], shop/two.graph#a [nightly] [1 1] []]"
        ],
    );
    check(
        &server.ask("{ history { nodes { summary } } }"),
        expect![
            "[removed shop/two.graph#b, removed shop/gone.sql, integrated shop/gone.sql into daily, integrated shop/spend.sql into daily, changed shop/spend.sql, added 8 flows]"
        ],
    );
    check(
        &server.ask("{ flows(asOf: 1) { nodes { name steps { kind } } } }"),
        expect![
            "[shop/every_step.sql [SOURCE, SOURCE, JOIN, SOURCE, FILTER, AGGREGATE, FILTER, LOOKUP, WINDOW, DERIVE, PROJECT, DISTINCT, SOURCE, UNION, SORT, LIMIT, TARGET], shop/gone.sql [SOURCE, FILTER, AGGREGATE, TARGET], shop/month_end.kjb [PASS, CALL, CALL, CALL, PASS, PASS, PASS], shop/shared/clean_address.ktr [SOURCE, DERIVE, SOURCE, LOOKUP, DERIVE, TARGET], shop/spend.sql [SOURCE, FILTER, AGGREGATE, TARGET], shop/staging/stage_stores.ktr [SOURCE, CALL, SORT, DISTINCT, TARGET], shop/two.graph#a [OPAQUE, OPAQUE], shop/two.graph#b [OPAQUE, OPAQUE]]"
        ],
    );
    check(
        &server.ask(r#"{ multiFlow(name: "daily", version: 2) { requirements { name } } }"#),
        expect!["[shop/gone.sql, shop/spend.sql]"],
    );
    check(&server.ask(r#"{ search(text: "paid") { flow { name } } }"#), expect!["[shop/spend.sql]"]);
}

#[test]
fn a_repository_of_format_2_opens_whole() {
    let server = repository_of_format(2);
    let flows = || server.ask("{ flows { nodes { name version callees { title } } } }");
    check(
        &flows(),
        expect![
            "[[] shop/count.ktr 1, [best] shop/eu.sql 2, [] shop/large.sql 1, [best] shop/us.sql 2, [] subflows/best.braid.json 1]"
        ],
    );
    check(
        &server.ask("{ datasetStatistics { nodes { dataset { name } rows storage } } }"),
        expect!["[eu 5000000000 FILE]"],
    );
    check(
        &server.ask("{ lifters { name rules { kind vendorType label } } }"),
        expect!["[outputs [OPAQUE write mail]]"],
    );
    let daily = |version: u8| {
        server.ask(&format!(
            r#"{{ multiFlow(name: "daily", version: {version}) {{ objective picks {{ alternative }} }} }}"#
        ))
    };
    check(&daily(1), expect!["FEWEST_STEPS []"]);
    check(&daily(4), expect!["RUN_TIME [sources]"]);
    let steps = server.ask(r#"{ flow(name: "shop/count.ktr") { steps { meaning } } }"#).to_string();
    assert!(steps.contains("counter_name = 'shared'"), "{steps}");
    server.ask(r#"mutation { undoRefactoring(name: "best") { revision } }"#);
    check(&flows(), expect!["[[] shop/count.ktr 1, [] shop/eu.sql 3, [] shop/large.sql 1, [] shop/us.sql 3]"]);
}

#[test]
fn a_repository_of_format_3_opens_whole() {
    let server = repository_of_format(3);
    let upstream = |more: &str| {
        server.ask(&format!(
            r#"{{ lineage(dataset: "report", column: "best", direction: UPSTREAM, directOnly: true{more}) {{ flows {{ name }} }} }}"#
        ))
    };
    check(
        &upstream(""),
        expect![
            "[openlineage-jobs/nightly/copy, shop/report.sql, shop/report.sql#publish, shop/target/manifest.json#orders]"
        ],
    );
    check(&upstream(", asOf: 2"), expect!["[shop/report.sql, shop/report.sql#publish]"]);
    let rules = "{ identity { variables { name value } connections { namespace sameAs prefix }
        defaultSchemas { namespace schema } aliases { dataset { name } sameAs { name } } } }";
    check(&server.ask(rules), expect!["[dw.orders dw.all_orders] [pg openlineage-jobs/ default] [pg dw] [mart dw]"]);
    let runs = r#"{ flow(name: "openlineage-jobs/nightly/copy") { runs { nodes { id state outputs { rows } facets { json } } } } }"#;
    check(&server.ask(runs), expect![[r#"[[{"day":1}] 00000000-0000-0000-0000-000000000001 [7] COMPLETED]"#]]);
    let calls = r#"{ flow(name: "shop/report.sql") { columnLineage { source { name } target { name } certain } } }"#;
    check(&server.ask(calls), expect!["[true spent best]"]);
}

#[test]
fn a_repository_of_format_4_opens_whole() {
    let server = repository_of_format(4);
    let first = || {
        server.ask(
            r#"{ flow(name: "shop/few.sql", version: 1) { cost { runs workSeconds correlations { first second }
                trend(runs: 2) { points { run seconds rows } } } } }"#,
        )
    };
    let stored = first();
    check(&stored, expect!["[1 < shop 2 < amount] 22 [1000 n21 8.0, 1000 n22 8.0] 8.0"]);
    check(&server.ask("{ statisticsSettings { alpha } }"), expect!["0.5"]);
    check(&server.ask("{ measuredDatasets { nodes { dataset { name } rows } } }"), expect!["[sale 1000.0]"]);
    check(&server.ask("{ reoptimizations { nodes { version trigger } } }"), expect!["[ON_DEMAND 1]"]);
    let adopted =
        r#"{ flow(name: "shop/few.sql") { version cost { carriedFromVersion } optimization { adopted { from } } } }"#;
    check(&server.ask(adopted), expect!["1 1 2"]);
    let again = r#"mutation { recordStatistics(steps: [{ flow: "shop/few.sql", run: "n1", step: "0", rowsOut: 1000 }]) {
        recorded repeated warnings { message } } }"#;
    check(&server.ask(again), expect!["0 1 []"]);
    server.ask("mutation { setStatisticsSettings(settings: { method: MOVING }) { method } }");
    assert_eq!(first(), stored, "the log gives the same forecasts");
    check(&server.ask(r#"mutation { forgetUnreadFiles(prefix: "shop/") }"#), expect!["1"]);
    check(&server.ask(r#"mutation { undoOptimization(flow: "shop/few.sql") { version } }"#), expect!["3"]);
}

#[test]
fn a_repository_of_format_5_opens_whole() {
    let mut server = repository_of_format(5);
    // These secrets guard nothing but the fixture.
    server.token = Some("braid_AkYGZ50Z88CLU4cnR4gARUsRe_LvZNSk0d40cVkad8Y".to_owned());
    assert_eq!(server.refusal("{ revision }"), "UNAUTHENTICATED: the token is unknown or was revoked");
    server.token = Some("braid_H8pvA4NGdtJXtpEWSE5T5Jrv-zktic5irJMytTbWrYE".to_owned());
    check(&server.ask("{ tokens { name role } }"), expect!["[former READER, nightly WRITER, operations ADMIN]"]);
    check(
        &server.ask("{ history { nodes { author } } }"),
        expect!["[operations, operations, operations, nightly, nightly]"],
    );
    check(
        &server.ask("{ flows { nodes { name versions { version } cost { runs } } } }"),
        expect!["[1 shop/vip.sql [2]]"],
    );
    let again = crate::ingest(&server, &[("shop/gone.sql", "DELETE FROM gone")]);
    assert_eq!(again["files"][0]["flows"][0]["version"], 2, "a purged flow's versions count on");
    check(&server.ask("{ check }"), expect!["[]"]);
}
