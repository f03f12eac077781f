//! OpenLineage events, posted and in files, and flows as events.

use std::io::Write;

use braid_tests::Server;
use expect_test::expect;
use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};

use crate::fixtures::{ORDERS, load, transformation};
use crate::{JSON, brief, check, ingest, server};

const ROUTE: &str = "/api/v1/lineage";
const BATCH: &str = "/api/v1/lineage/batch";
const JOB: &str = "openlineage-jobs/nightly/copy";
const EDGES: &str = "columnLineage { direct certain transformations source { name dataset { namespace name } }
    target { name dataset { namespace name } } }";

/// In the run of this day, `copy` fills `spend.spent` from a column of `orders`.
pub fn event(kind: &str, day: u8, column: &str) -> Value {
    let source = json!({ "namespace": "dw", "name": "orders", "field": column });
    json!({
        "eventType": kind,
        "eventTime": format!("2024-05-0{day}T0{}:00:00Z", u8::from(kind != "START")),
        "run": { "runId": format!("00000000-0000-0000-0000-00000000000{day}"), "facets": { "ours": { "day": day } } },
        "job": { "namespace": "nightly", "name": "copy" },
        "inputs": [{ "namespace": "dw", "name": "orders" }],
        "outputs": [{
            "namespace": "dw", "name": "spend",
            "facets": { "columnLineage": { "fields": { "spent": { "inputFields": [source] } } } },
            "outputFacets": { "outputStatistics": { "rowCount": day } },
        }],
    })
}

fn post(server: &Server, route: &str, body: &Value) -> String {
    outcome(server.post_at(route, &[JSON], body.to_string().as_bytes()))
}

fn outcome((status, answer): (u16, Value)) -> String {
    format!("{status} {}", answer["errors"][0]["message"].as_str().unwrap_or("recorded"))
}

fn job(server: &Server, fields: &str) -> Value {
    server.ask(&format!(r#"{{ flow(name: "{JOB}") {{ {fields} }} }}"#))
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn runs_make_no_version_until_the_lineage_changes_and_outlast_a_crash() {
    let mut server = server();
    for (kind, day) in [("COMPLETE", 1), ("START", 1), ("START", 2), ("COMPLETE", 2), ("COMPLETE", 2), ("START", 3)] {
        assert_eq!(post(&server, ROUTE, &event(kind, day, "total")), "200 recorded");
    }
    post(&server, ROUTE, &event("FAIL", 3, "tax"));
    server.restart(|_| {});
    let runs = "version runs { totalCount nodes { state startedAt outputs { rows } facets { json } } }";
    check(
        &job(&server, runs),
        expect![[
            r#"[[{"day":3}] [3] 2024-05-03T00:00:00+00:00 FAILED, [{"day":2}] [2] 2024-05-02T00:00:00+00:00 COMPLETED, [{"day":1}] [1] 2024-05-01T00:00:00+00:00 COMPLETED] 3 1"#
        ]],
    );
    assert_eq!(server.ask("{ revision }"), 1);
    post(&server, BATCH, &json!([event("START", 4, "net"), event("COMPLETE", 4, "net")]));
    check(&job(&server, "version columnLineage { source { name } }"), expect!["[net] 2"]);
}

#[test]
fn a_malformed_event_is_refused_by_its_field_and_its_batch_with_it() {
    let server = server();
    let with = |place: &str, value: Value| {
        let mut event = event("START", 1, "total");
        *event.pointer_mut(place).unwrap() = value;
        event
    };
    let faults = [
        with("/eventTime", json!("yesterday")),
        with("/eventType", json!("DONE")),
        with("/run/runId", json!(null)),
        with("/job", json!({ "name": "copy" })),
        with("/inputs/0/name", json!(7)),
        with("/outputs/0/facets/columnLineage/fields/spent/inputFields/0", json!({ "name": "orders" })),
        json!([]),
    ];
    expect![[r#"
        400 eventTime: is not a time such as 2024-01-31T09:30:00Z
        400 eventType: unknown variant `DONE`, expected one of `START`, `RUNNING`, `COMPLETE`, `ABORT`, `FAIL`, `OTHER`
        400 run.runId: is missing or empty
        400 job.namespace: is missing
        400 inputs[0].name: invalid type: integer `7`, expected a string
        400 outputs[0].facets.columnLineage.fields.spent.inputFields[0].namespace: is missing
        400 the body is a list: post it to /api/v1/lineage/batch
    "#]]
    .assert_eq(&faults.each_ref().map(|fault| post(&server, ROUTE, fault) + "\n").concat());
    expect!["400 [1].eventTime: is not a time such as 2024-01-31T09:30:00Z"].assert_eq(&post(
        &server,
        BATCH,
        &json!([event("START", 1, "total"), faults[0]]),
    ));
    assert_eq!(server.ask("{ revision }"), 0);
}

#[test]
fn gzip_is_unpacked_up_to_the_limit() {
    let server = server();
    let send = |body: &[u8]| outcome(server.post_at(ROUTE, &[("content-encoding", "gzip")], body));
    assert_eq!(send(&gzip(event("COMPLETE", 1, "total").to_string().as_bytes())), "200 recorded");
    expect!["413 a body unpacks to at most 32 MiB (the limit event-bytes)"].assert_eq(&send(&gzip(&vec![
        b' ';
        (32 << 20)
            + 1
    ])));
    assert!(send(b"{}").starts_with("400 the body is not valid gzip"));
}

#[test]
fn a_file_of_events_gives_what_posting_them_does() {
    let (server, events) = (server(), [event("START", 1, "total"), event("COMPLETE", 1, "total")]);
    post(&server, BATCH, &json!(events));
    ingest(&server, &[("logs/day.ndjson", &format!("{}\n\n{}\n", events[0], events[1]))]);
    let fields = format!("{EDGES} runs {{ nodes {{ id state endedAt }} }}");
    let filed = server.ask(&format!(r#"{{ flow(name: "logs/day.ndjson#nightly/copy") {{ {fields} }} }}"#));
    assert_eq!(filed, job(&server, &fields));
    check(
        &filed,
        expect![
            "[true true orders dw total spend dw spent [TRANSFORMATION]] [2024-05-01T01:00:00+00:00 00000000-0000-0000-0000-000000000001 COMPLETED]"
        ],
    );
}

#[test]
fn an_exported_flow_comes_back_with_the_same_edges() {
    let (origin, copy) = (server(), server());
    let guessed = "INSERT INTO kept SELECT * FROM unknown; INSERT INTO t (a, b) SELECT a, 1 FROM x, y";
    let kettle = transformation("SELECT id, ${rate} * total AS net FROM orders", 0);
    ingest(
        &origin,
        &[("ddl.sql", ORDERS), ("spend.sql", &load("spend", 1)), ("guess.sql", guessed), ("copy.ktr", &kettle)],
    );
    let flows = origin.ask(&format!("{{ flows {{ nodes {{ name openLineage {EDGES} }} }} }}"));
    for flow in flows["nodes"].as_array().unwrap() {
        let event = serde_json::from_str(flow["openLineage"].as_str().unwrap()).unwrap();
        assert_eq!(post(&copy, ROUTE, &event), "200 recorded");
        let name = format!("openlineage-jobs/braid/{}", brief(&flow["name"]));
        let again = copy.ask(&format!(r#"{{ flow(name: "{name}") {{ {EDGES} }} }}"#));
        assert_eq!(brief(&again["columnLineage"]), brief(&flow["columnLineage"]));
    }
}

#[test]
fn a_column_that_only_the_sql_names_is_read_too() {
    let (server, mut event) = (server(), event("COMPLETE", 1, "total"));
    event["job"]["facets"] =
        json!({ "sql": { "query": "INSERT INTO spend (spent) SELECT total FROM orders WHERE paid" } });
    post(&server, ROUTE, &event);
    let dropping =
        |column| format!(r#"{{ dropImpact(dataset: "orders", column: "{column}") {{ breaks {{ flow }} }} }}"#);
    check(&server.ask(&dropping("paid")), expect!["[openlineage-jobs/nightly/copy]"]);
    check(&server.ask(&dropping("id")), expect!["[]"]);
}

#[test]
fn secrets_in_facets_are_not_kept() {
    let (server, mut event) = (server(), event("COMPLETE", 1, "total"));
    event["run"]["facets"]["ours"] = json!({ "db_password": "tiger1", "url": "postgres://etl:tiger2@db/dw" });
    post(&server, ROUTE, &event);
    let kept = job(&server, "source runs { nodes { facets { json } } }").to_string();
    assert!(kept.contains("REDACTED") && !kept.contains("tiger"), "{kept}");
}
