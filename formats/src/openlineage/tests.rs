//! The flows that events give, in files and posted.

use std::fmt::Write;

use braid_schema::{Format, SourceFile};
use expect_test::{Expect, expect};
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use serde_json::{Value, json};

use super::posted;
use crate::FileSet;

fn table(name: &str, facets: Value) -> Value {
    json!({ "namespace": "postgres://db", "name": name, "facets": facets })
}

fn event(job: &str, inputs: &[Value], outputs: &[Value]) -> Value {
    json!({
        "eventType": "COMPLETE", "eventTime": "2024-05-01T00:00:00Z", "run": { "runId": job },
        "job": { "namespace": "n", "name": job }, "inputs": inputs, "outputs": outputs,
    })
}

fn schema(columns: &[&str]) -> Value {
    json!({ "fields": columns.iter().map(|name| json!({ "name": name })).collect::<Value>() })
}

/// Each text is a file of one project.
#[track_caller]
fn check(texts: &[String], expected: Expect) {
    let file = |(text, number): (&String, u8)| SourceFile {
        path: format!("logs/{number}.json"),
        format: Format::Openlineage,
        dialect: None,
        text: text.clone(),
    };
    let files: Vec<_> = texts.iter().zip(1..).map(file).collect();
    let (estate, mut shown) = (files.iter().cloned().collect::<FileSet>(), String::new());
    for file in &files {
        let mut imported = crate::import(file, &estate).unwrap();
        for flow in imported.flows {
            write!(shown, "{}#{}\n{}", file.path, flow.part.unwrap(), flow.flow).unwrap();
            imported.diagnostics.extend(flow.diagnostics);
        }
        imported.diagnostics.iter().for_each(|it| writeln!(shown, "{}: {}", it.code, it.message).unwrap());
    }
    expected.assert_eq(&shown);
}

#[test]
fn a_job_without_column_lineage_is_one_opaque_step() {
    check(
        &[event("j", &[table("s", json!({}))], &[table("t", json!({}))]).to_string()],
        expect![[r#"
        logs/1.json#n/j
        0: opaque; reads s (postgres://db); writes t (postgres://db); settings job = "j (n)"
        NO_COLUMN_LINEAGE: j does not state all the column lineage of t (postgres://db), so that is uncertain
    "#]],
    );
}

#[test]
fn sql_is_read_with_the_names_and_columns_of_the_jobs_datasets() {
    let source = table("shop.public.s", json!({ "schema": schema(&["a", "b"]) }));
    let mut event = event("j", &[source], &[table("shop.public.t", json!({}))]);
    event["job"]["facets"] = json!({ "sql": { "query": "CREATE TABLE t AS SELECT * FROM s" } });
    check(
        &[event.to_string()],
        expect![[r#"
        logs/1.json#n/j
        0: read shop.public.s (postgres://db): a, b
        1 (0): replace shop.public.t (postgres://db): a, b
    "#]],
    );
}

#[test]
fn a_column_that_the_lineage_leaves_out_is_a_guess() {
    let source = json!({ "namespace": "postgres://db", "name": "s", "field": "a", "transformations": [
        { "type": "DIRECT", "subtype": "IDENTITY" }, { "type": "INDIRECT", "subtype": "FILTER" },
    ] });
    let facets =
        json!({ "schema": schema(&["x", "y"]), "columnLineage": { "fields": { "x": { "inputFields": [source] } } } });
    check(
        &[event("j", &[table("s", json!({}))], &[table("t", facets)]).to_string()],
        expect![[r#"
        logs/1.json#n/j
        0: read s (postgres://db): *
        1 (0): opaque; settings job = "j (n)"
        2 (1): compute y = openlineage.transformation(*, {?})
        3: read s (postgres://db): a
        4 (3): keep rows where openlineage.filter(a)
        5 (2, 4): look up first where openlineage.match()
        6 (5): append t (postgres://db): y, x = a; job = j (n)
        PARTIAL_COLUMN_LINEAGE: a part of the column lineage of t (postgres://db) is uncertain
    "#]],
    );
}

#[test]
fn the_files_of_a_run_are_read_together_and_a_parent_calls_its_children() {
    let mut start = event("task", &[table("s", json!({}))], &[]);
    start["eventType"] = json!("START");
    start["run"]["facets"] =
        json!({ "parent": { "run": { "runId": "dag" }, "job": { "namespace": "n", "name": "dag" } } });
    let events = [start, event("task", &[], &[table("t", json!({}))]), event("dag", &[], &[])];
    check(
        &events.map(|event| event.to_string()),
        expect![[r#"
        logs/1.json#n/task
        0: opaque; reads s (postgres://db); writes t (postgres://db); settings job = "task (n)"
        NO_COLUMN_LINEAGE: task does not state all the column lineage of t (postgres://db), so that is uncertain
        READ_TOGETHER: the events of task (n) are read with those in logs/1.json
        logs/3.json#n/dag
        0: call logs/1.json#n/task
    "#]],
    );
}

#[test]
fn a_malformed_event_in_a_file_costs_only_itself() {
    let good = event("j", &[], &[table("t", json!({ "lifecycleStateChange": { "lifecycleStateChange": "DROP" } }))]);
    check(
        &[format!("{good}\n{}\n", json!({ "eventTime": "2024-05-01T00:00:00Z", "job": 1 }))],
        expect![[r#"
        logs/1.json#n/j
        0: delete t (postgres://db); job = j (n)
        MALFORMED_EVENT: the event is left out: job: invalid type: integer `1`, expected an object
    "#]],
    );
}

#[test]
fn a_deleted_facet_goes_and_an_unknown_one_stays() {
    let dataset_event = |day: u8, facets| {
        let event = json!({ "eventTime": format!("2024-05-0{day}T00:00:00Z"), "dataset": table("t", facets) });
        posted::event(&event.to_string()).unwrap()
    };
    let first = dataset_event(1, json!({ "schema": schema(&["a"]), "ours": { "owner": "sales" } }));
    let file = posted::file([dataset_event(2, json!({ "schema": { "_deleted": true } })), first].concat()).unwrap();
    let kept: Value = serde_json::from_str(&file.text).unwrap();
    assert_eq!(kept["dataset"]["facets"], json!({ "ours": { "owner": "sales" } }));
}

#[test]
fn events_give_the_same_file_in_any_order_and_however_often_each_comes() {
    let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(1);
    for _ in 0..200 {
        let mut random_event = || {
            let [run, second, kind, source, column] = [3, 4, 3, 3, 2].map(|bound| rng.random_range(0..bound));
            let output = table("t", json!({ "schema": schema(&[["a", "b"][column]]) }));
            let mut event = event("j", &[table(&format!("s{source}"), json!({}))], &[output]);
            event["run"]["runId"] = json!(run.to_string());
            event["eventType"] = json!(["START", "COMPLETE", "FAIL"][kind]);
            event["eventTime"] = json!(format!("2024-05-01T00:00:0{second}Z"));
            posted::event(&event.to_string()).unwrap()
        };
        let reports: Vec<_> = (0..6).flat_map(|_| random_event()).collect();
        let mut again = [&reports[..], &reports[..3]].concat();
        again.shuffle(&mut rng);
        assert_eq!(posted::file(again), posted::file(reports));
    }
}
