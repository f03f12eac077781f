//! Whatever led to an estate, its answers are those of a fresh import.

use std::collections::BTreeMap;

use braid_tests::Server;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use serde_json::{Value, json};

use crate::fixtures::{ORDERS, chains, job, load, transformation};
use crate::{ingest, run, server};

const VIEWS: &str = r#"{
    flows { nodes { name fingerprint json callers { name } missingCallees
        similar(minSimilarity: 0.3) { nodes { other { name } distance } } } }
    datasets { nodes { dataset { namespace name } readers { name } writers { name } } }
    missing { nodes { kind name } }
    duplicateClusters { nodes { kind members { nodes { flow { name } } } } }
    patterns { nodes { id support flowCount occurrences { flow { name } } } }
    multiFlow(name: "estate") { steps { id usedBy } edges { from to } conflicts { message } } }"#;

/// What every view says of the estate.
pub fn views(server: &Server) -> Value {
    let mut response = server.send(VIEWS, json!({}));
    assert_eq!(response.get("errors"), None);
    let hits = server.ask(r#"{ search(text: "customer") { flow { name } } }"#);
    let mut hits: Vec<_> = hits.as_array().unwrap().iter().map(Value::to_string).collect();
    hits.sort();
    json!([response["data"].take(), hits])
}

fn answers(server: &Server) -> Value {
    json!([server.ask("{ files { nodes { path status diagnostics { message } } } }"), views(server)])
}

/// Files that define, use, call and rival one another, each in a few wordings.
fn wordings() -> Vec<(&'static str, Vec<String>)> {
    let star = |table: &str| format!("CREATE TABLE staged AS SELECT * FROM {table}");
    vec![
        ("ddl.sql", vec![ORDERS.into(), "CREATE TABLE orders (total INT, customer INT, status TEXT);".into()]),
        ("eu/ddl.sql", vec![ORDERS.replace("id", "key_id"), "CREATE TABLE staged (x INT);".into()]),
        ("eu/stage.sql", vec![star("orders"), star("a")]),
        ("a.sql", vec![load("a", 1), load("a", 2), "INSERT INTO a SELECT * FROM staged".into()]),
        ("b.sql", vec![load("b", 1), load("a", 1)]),
        ("eu/nightly.kjb", vec![job("copy.ktr"), job("other.ktr")]),
        ("eu/copy.ktr", vec![transformation("SELECT * FROM orders", 0), transformation("SELECT * FROM staged", 0)]),
        ("copy.ktr", vec![transformation("SELECT id FROM orders", 0)]),
        ("g.graph", vec![chains(&[("a", "x y z"), ("b", "x y")]), chains(&[("b", "x y"), ("c", "w x y")])]),
    ]
}

#[test]
fn after_changes_removals_and_kills_the_answers_equal_a_fresh_imports() {
    let (wordings, mut rng) = (wordings(), rand_chacha::ChaCha8Rng::seed_from_u64(7));
    let (mut server, mut estate) = (server(), BTreeMap::new());
    for turn in 1..=60 {
        let (path, texts) = wordings.choose(&mut rng).unwrap();
        if rng.random_bool(0.25) && estate.remove(path).is_some() {
            server.ask_with(
                "mutation($path: String!) { removeFiles(paths: [$path]) { revision } }",
                json!({ "path": path }),
            );
        } else {
            let text = texts.choose(&mut rng).unwrap().as_str();
            ingest(&server, &[(path, text), ("eu/other.ktr", "<transformation><step>")]);
            estate.insert(*path, text);
        }
        if turn % 14 == 0 {
            let repository = server.repository();
            server.restart(|_| assert!(run(&["check"], &repository).ends_with("is sound\n")));
        }
        if turn % 6 == 0 {
            let fresh = crate::server();
            ingest(&fresh, &estate.iter().map(|(path, text)| (*path, *text)).collect::<Vec<_>>());
            assert_eq!(answers(&server), answers(&fresh), "turn {turn}");
        }
    }
}
