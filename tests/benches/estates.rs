//! How much of real estates Braid understands, and the memory that it takes:
//! `cargo bench -p braid-tests --bench estates -- PATH...`.
//!
//! Each path is imported into a server of its own, which then answers from every view. Without paths it is the demo.

use std::collections::BTreeSet;
use std::path::Path;

use braid_tests::Server;
use braid_tests::bench::{arguments, list};
use serde_json::Value;

const BINARY: &str = env!("CARGO_BIN_EXE_braid-under-test");
const FLOW: &str = "steps { id kind origin } targetColumns { certain } similar { truncated }";
const VIEWS: [&str; 4] = [
    r#"{ search(text: "order") { flow { name } } }"#,
    "{ missing { totalCount } }",
    "{ patterns { nodes { occurrences { flow { name } } } } }",
    r#"{ multiFlow(name: "estate") { steps { usedBy } edges { usedBy } } }"#,
];

/// Steps are counted as their files have them: one that became several here counts once.
#[derive(Default)]
struct Tally {
    flows: usize,
    steps: usize,
    opaque: usize,
    columns: usize,
    certain: usize,
    memory: u64,
}

fn main() {
    let mut paths = arguments();
    if paths.is_empty() {
        paths.push("seed/demo".to_owned());
    }
    let mut tally = Tally::default();
    for path in paths {
        let server = Server::start(BINARY, &[]);
        server.ingest_path(Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path), &[]);
        server.nodes("flows", "", FLOW).iter().for_each(|flow| tally.add(flow));
        VIEWS.into_iter().for_each(|query| _ = server.ask(query));
        tally.memory = tally.memory.max(server.peak_memory().unwrap_or(0));
    }
    let share =
        |part: usize, whole: usize| format!("{part} of {whole} ({:.1}%)", 100.0 * part as f64 / whole.max(1) as f64);
    println!("flows: {}", tally.flows);
    println!("opaque steps: {}", share(tally.opaque, tally.steps));
    println!("target columns with certain lineage: {}", share(tally.certain, tally.columns));
    println!("peak memory of a server: {} MiB", tally.memory);
}

impl Tally {
    fn add(&mut self, flow: &Value) {
        let drawn = |wanted: fn(&&Value) -> bool| {
            let origins =
                list(&flow["steps"]).filter(wanted).map(|step| step["origin"].as_str().or(step["id"].as_str()));
            origins.collect::<BTreeSet<_>>().len()
        };
        self.flows += 1;
        self.steps += drawn(|_| true);
        self.opaque += drawn(|step| step["kind"] == "OPAQUE");
        self.columns += list(&flow["targetColumns"]).count();
        self.certain += list(&flow["targetColumns"]).filter(|column| column["certain"] == true).count();
    }
}
