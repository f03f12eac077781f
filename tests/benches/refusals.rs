//! Times the refusals of oversized answers beside an answer that just fits: `cargo bench -p braid-tests --bench refusals`.
//!
//! `BRAID` names a binary to measure in place of the one built here. `docs/figures/scale.md` gives the method.

use std::time::{Duration, Instant};

use braid_tests::Server;
use serde_json::json;

const FLOWS: usize = 10_000;
const GRAPHS: &str = "{ nodes { steps { id } edges { from } } }";

fn main() {
    let binary = std::env::var_os("BRAID").unwrap_or(env!("CARGO_BIN_EXE_braid-under-test").into());
    let mut server = Server::start(binary, &[]);
    for batch in braid_seed::generate(FLOWS, 1).files.chunks(1000) {
        let files: Vec<_> = batch.iter().map(|file| json!({ "path": file.path, "text": file.text })).collect();
        server.ask_with(
            "mutation($files: [FileInput!]!) { ingest(files: $files) { revision } }",
            json!({ "files": files }),
        );
    }
    let each_flow = |fields: String| format!("flows {{ nodes {{ {fields} }} }}");
    let similar = |inner, _| format!("similar {{ nodes {{ other {{ {inner} }} }} }}");
    let versions = |inner, _| aliases(2, |_| format!("versions {{ {inner} }}"));
    let readers = format!("readers {{ {} }}", aliases(200, |_| "steps { id }".into()));
    let requests = [
        (
            "100 times a page of flows with their steps and edges, which fits",
            aliases(100, |_| format!("flows {GRAPHS}")),
        ),
        ("400 times that page", aliases(400, |_| format!("flows {GRAPHS}"))),
        ("400 pages of different lengths", aliases(400, |n| format!("flows(first: {}) {GRAPHS}", 1000 - n))),
        ("1,900 aliases in each step of a page", each_flow(format!("steps {{ {} }}", aliases(1900, |_| "id".into())))),
        ("200 times the steps of each dataset's readers", format!("datasets {{ nodes {{ {readers} }} }}")),
        ("300 diagrams of each flow of a page", each_flow(aliases(300, |_| "bpmn { svg }".into()))),
        ("`similar`, six deep", each_flow((0..6).fold("name".into(), similar))),
        ("`versions` twice, nine deep", each_flow((0..9).fold("name".into(), versions))),
    ];
    println!("| Request | Refused | Seconds | Ratio | Further MiB |\n|---|---|---:|---:|---:|");
    let mut baseline = None;
    for (name, fields) in requests {
        let (is_refused, seconds, mebibytes) = measure(&mut server, &format!("{{ {fields} }}"));
        let ratio = seconds / *baseline.get_or_insert(seconds);
        println!("| {name} | {is_refused} | {seconds:.2} | {ratio:.2} | {mebibytes} |");
    }
}

fn aliases(count: usize, field: impl Fn(usize) -> String) -> String {
    (0..count).map(|number| format!("a{number}: {} ", field(number))).collect()
}

/// On a server that has just become ready: whether it refuses, how long it takes, and what that adds to its peak memory.
fn measure(server: &mut Server, query: &str) -> (bool, f64, u64) {
    server.restart(|_| {});
    while server.get("/ready", &[]).status() != 200 {
        std::thread::sleep(Duration::from_millis(100));
    }
    let (body, before, start) = (json!({ "query": query }).to_string(), server.peak_memory(), Instant::now());
    let answer = server.request("POST", "/graphql", &[("content-type", "application/json")], body);
    let seconds = start.elapsed().as_secs_f64();
    (answer.body().contains("LIMIT_EXCEEDED"), seconds, server.peak_memory().unwrap_or(0) - before.unwrap_or(0))
}
