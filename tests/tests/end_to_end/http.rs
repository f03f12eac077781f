//! What the server takes over HTTP, and the shape of its answers.

use braid_tests::Server;

use crate::fixtures::load;
use crate::{BINARY, JSON, ingest, server};

#[test]
fn only_json_from_this_machines_own_origin_is_answered() {
    let server = server();
    let query = r#"{"query": "{ revision }"}"#;
    let answer = |headers: &[(&str, &str)], body| {
        let (status, body) = server.post(headers, body);
        format!("{status} {}", body["errors"][0]["extensions"]["code"].as_str().unwrap_or("answered"))
    };
    assert_eq!(answer(&[JSON, ("origin", &server.url)], query), "200 answered");
    assert_eq!(answer(&[JSON, ("host", "localhost:1")], query), "200 answered");
    assert_eq!(answer(&[JSON, ("origin", "http://pages.example")], query), "403 FORBIDDEN");
    assert_eq!(answer(&[JSON, ("origin", "null")], query), "403 FORBIDDEN");
    assert_eq!(answer(&[JSON, ("host", "pages.example")], query), "403 FORBIDDEN");
    assert_eq!(answer(&[("content-type", "text/plain")], query), "415 INVALID_INPUT");
    assert_eq!(answer(&[JSON], "{"), "400 INVALID_INPUT");
    assert_eq!(answer(&[JSON], r#"{"query": "{ nonsense }"}"#), "200 INVALID_INPUT");
    assert_eq!(server.get("/health", &[]).status(), 200);
}

#[test]
fn a_field_that_fails_is_null_and_leaves_the_rest_of_the_answer() {
    let server = server();
    ingest(&server, &[("a.graph", &crate::fixtures::chains(&[("a", "read load")])), ("b.sql", &load("b", 1))]);
    let response = server.send("{ flows { nodes { name sql(dialect: SQLITE) } } }", serde_json::json!({}));
    let nodes = &response["data"]["flows"]["nodes"];
    assert!(nodes[0]["name"] == "a.graph" && nodes[0]["sql"].is_null() && nodes[1]["sql"].is_string(), "{response}");
    assert_eq!(response["errors"][0]["extensions"]["code"], "UNSUPPORTED");
}

#[test]
fn a_required_field_that_fails_nulls_the_nearest_nullable_one() {
    let server = server();
    let data = |query| server.send(query, serde_json::json!({}))["data"].to_string();
    let failing = r#"{ revision multiFlow(name: "estate") { name steps(requirement: "none") { id } } }"#;
    assert_eq!(data(failing), r#"{"multiFlow":null,"revision":0}"#);
    assert_eq!(data("{ revision flows(first: -1) { totalCount } }"), "null");
    assert_eq!(data("{ revision multiFlowNames @skip(if: true) }"), r#"{"revision":0}"#);
}

#[test]
fn a_condition_goes_by_its_default_unless_it_is_given() {
    let server = server();
    let query = "query($all: Boolean = true) { a: revision @include(if: $all) b: revision @skip(if: $all) }";
    let data = |variables| server.send(query, variables)["data"].to_string();
    assert_eq!([data(serde_json::json!({})), data(serde_json::json!({ "all": false }))], [r#"{"a":0}"#, r#"{"b":0}"#]);
}

#[test]
fn fields_come_in_the_order_of_the_request_however_long_each_takes() {
    let server = server();
    let query = "{ z: patterns { totalCount } ... on Query { m: history { totalCount } } a: revision }";
    let response = server.request("POST", "/graphql", &[JSON], serde_json::json!({ "query": query }).to_string());
    assert_eq!(response.body(), r#"{"data":{"z":{"totalCount":0},"m":{"totalCount":0},"a":0}}"#);
}

#[test]
fn a_name_that_the_server_was_given_is_its_own() {
    let server = Server::start(BINARY, &["--allow-host", "braid.example"]);
    let status = |headers: &[(&str, &str)]| server.post(&[&[JSON], headers].concat(), r#"{"query": "{ revision }"}"#).0;
    assert_eq!(status(&[("host", "braid.example:8080"), ("origin", "http://braid.example:8080")]), 200);
    assert_eq!(status(&[("origin", "https://braid.example")]), 200, "as behind a proxy");
    assert_eq!(status(&[("origin", "https://braid.example:8443")]), 403);
    assert_eq!(status(&[("host", "other.example"), ("origin", "http://other.example")]), 403);
}

#[test]
fn a_batch_is_answered_in_its_order() {
    let server = server();
    let batch = serde_json::json!([
        { "query": "{ revision }" },
        { "query": "mutation($text: String) { ingest(files: [{ path: \"a.sql\", text: $text }]) { revision } }", "variables": { "text": load("a", 1) } },
        { "query": "{ nonsense }" },
        { "query": "{ revision }" },
    ]);
    let (status, answers) = server.post(&[JSON], &batch.to_string());
    let data: Vec<_> = answers.as_array().unwrap().iter().map(|answer| crate::brief(&answer["data"])).collect();
    assert_eq!((status, data.join(" ")), (200, "0 1 null 1".to_owned()));
}
