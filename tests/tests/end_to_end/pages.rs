//! What the server does for the pages. `tests/browser` walks the pages themselves.

use braid_tests::Server;
use expect_test::expect;
use serde_json::json;

use crate::fixtures::chains;
use crate::{check, ingest, server};

/// The status, the headers that matter, and the body.
fn get(server: &Server, route: &str) -> (u16, [String; 3], String) {
    let response = server.get(route, &[]);
    let header = |name| response.headers().get(name).map_or("", |it| it.to_str().unwrap()).to_owned();
    let headers = ["content-type", "cache-control", "content-security-policy"].map(header);
    (response.status().as_u16(), headers, response.into_body())
}

#[test]
fn every_view_is_one_document_whose_assets_may_be_kept() {
    let server = server();
    let (status, [media_type, caching, policy], document) = get(&server, "/");
    assert_eq!((status, &*media_type, &*caching), (200, "text/html; charset=utf-8", "no-cache"));
    assert!(policy.starts_with("default-src 'none'; script-src 'self';") && !policy.contains("unsafe"), "{policy}");
    assert_eq!(get(&server, "/flow?name=a/b%23c").2, document);

    let assets: Vec<_> = document.split('"').filter(|it| it.starts_with("/assets/")).collect();
    assert!(assets.iter().any(|it| it.ends_with("/main.js")), "{document}");
    for asset in assets {
        let (status, [_, caching, _], _) = get(&server, asset);
        assert_eq!((status, &*caching), (200, "public, max-age=31536000, immutable"), "{asset}");
    }
}

#[test]
fn what_is_no_page_is_refused_as_by_the_api() {
    let server = server();
    for path in ["/nonsense", "/api/v1/nonsense", "/flow/diagram", "/assets/0000000000000000/main.js", "/index.html"] {
        let (status, [media_type, ..], _) = get(&server, path);
        assert_eq!((status, &*media_type), (404, "application/json"), "{path}");
    }
}

#[test]
fn a_layout_runs_from_left_to_right_and_refuses_what_is_no_graph() {
    let server = server();
    let nodes = "nodes: [{ width: 100, height: 40 }, { width: 100, height: 40 }]";
    let layout = server
        .ask(&format!("{{ layout({nodes}, edges: [{{ from: 1, to: 0 }}]) {{ nodes {{ x }} edges {{ points }} }} }}"));
    let [later, earlier] = [0, 1].map(|node| layout["nodes"][node]["x"].as_i64().unwrap());
    let points = layout["edges"][0]["points"].as_array().unwrap();
    assert_eq!([&points[0][0], &points[points.len() - 1][0]], [&json!(earlier + 100), &json!(later)]);
    assert!(earlier + 100 < later);
    check(&server.ask("{ layout(nodes: [], edges: []) { nodes { x } } }"), expect!["[]"]);

    let many = format!("nodes: [{}], edges: []", "{ width: 1, height: 1 }".repeat(5_001));
    let refused =
        [format!("{nodes}, edges: [{{ from: 0, to: 2 }}]"), "nodes: [{ width: 0, height: 1 }], edges: []".into(), many];
    expect![[r#"
        INVALID_INPUT: the graph cannot be laid out: edge 0 names a node that does not exist
        INVALID_INPUT: a width or height is from 1 to 100000
        LIMIT_EXCEEDED: a layout holds at most 5000 nodes and 20000 edges"#]]
    .assert_eq(&refused.map(|graph| server.refusal(&format!("{{ layout({graph}) {{ width }} }}"))).join("\n"));
}

#[test]
fn a_hop_follows_only_the_first_flows_and_only_what_depends_on_the_dataset() {
    let server = server();
    let two_loads = "INSERT INTO x (n) SELECT count(*) FROM hub; INSERT INTO other (v) SELECT v FROM elsewhere";
    let load = |table| format!("INSERT INTO {table} (v) SELECT v FROM hub");
    ingest(&server, &[("a.sql", two_loads), ("b.sql", &load("y")), ("c.sql", &load("z"))]);
    let hops =
        "hops(direction: DOWNSTREAM, first: 2) { flows { name } datasets { name } columnEdges { target { name } } }";
    let node = server
        .ask(&format!(r#"{{ lineageNode(dataset: "HUB") {{ dataset {{ name }} readerCount writerCount {hops} }} }}"#));
    check(&node, expect!["hub [[] [x] [a.sql], [v] [y] [b.sql]] 3 0"]);
    check(&server.ask(r#"{ lineageNode(dataset: "hub", asOf: 0) { readerCount } }"#), expect!["null"]);
}

#[test]
fn a_list_that_is_kept_for_its_later_pages_sees_the_next_write() {
    let server = server();
    let lists = ["datasets", "missing", "duplicateClusters", "drift", "refactoringCandidates"];
    let counts =
        || lists.map(|list| server.ask(&format!("{{ {list} {{ totalCount }} }}"))["totalCount"].as_u64().unwrap());
    let load = |table, test| {
        format!("INSERT INTO {table} SELECT k, sum(v) FROM s JOIN u USING (k) WHERE v {test} 1 GROUP BY k")
    };
    assert_eq!(counts(), [0; 5]);
    ingest(&server, &[("a.sql", &load("t", ">")), ("b.sql", &load("t", ">")), ("c.sql", &load("t", ">="))]);
    assert!(counts().iter().all(|count| *count > 0), "{:?}", counts());
    server.ask(r#"mutation { removeFiles(paths: ["a.sql", "b.sql", "c.sql"]) { revision } }"#);
    assert_eq!(counts(), [0; 5]);
}

#[test]
fn one_flow_finds_its_clusters_and_candidates_and_an_id_its_candidate() {
    let server = server();
    let copy = chains(&[("f", "read clean sort rank load")]);
    ingest(&server, &[("One.graph", &copy), ("two.graph", &copy), ("odd.graph", &chains(&[("f", "get put")]))]);
    let count = |list: &str, flow: &str| {
        server.ask(&format!(r#"{{ {list}(flow: "{flow}") {{ totalCount }} }}"#))["totalCount"].take()
    };
    for list in ["duplicateClusters", "refactoringCandidates"] {
        assert_eq!([count(list, "two.graph"), count(list, "odd.graph")], [1, 0], "{list}");
    }
    let id = server.ask("{ refactoringCandidates { nodes { id } } }")["nodes"][0]["id"].take();
    check(&server.ask(&format!("{{ refactoringCandidate(id: {id}) {{ stepCount }} }}")), expect!["5"]);
    check(&server.ask(r#"{ refactoringCandidate(id: "gone") { stepCount } }"#), expect!["null"]);
    check(&server.ask(r#"{ flows(containing: "oNE") { totalCount nodes { name } } }"#), expect!["[One.graph] 1"]);
    check(&server.ask("{ event(revision: 1) { changes { totalCount } } }"), expect!["3"]);
    check(&server.ask("{ event(revision: 2) { summary } }"), expect!["null"]);
}
