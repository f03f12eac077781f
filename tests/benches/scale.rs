//! Times ingestion with all views, at two sizes of generated estate:
//! `cargo bench -p braid-tests --bench ingest [-- SMALL LARGE]`.
//!
//! A run starts a server on an empty folder, posts the estate 1,000 files at a time, and then reads from every view, which
//! waits until the view holds the last write. Runs of the two sizes alternate, and the median of each counts.

use std::time::Instant;

use braid_tests::Server;
use serde_json::{Value, json};

const RUNS: usize = 5;
const BATCH: usize = 1000;
const INGEST: &str = "mutation($files: [FileInput!]!) { ingest(files: $files) { files { status } } }";
const VIEWS: [(&str, &str); 6] = [
    ("search", r#"{ search(text: "order") { flow { name } } }"#),
    ("lineage", "{ missing(first: 1) { totalCount } }"),
    ("similarity", "{ flows(first: 1) { nodes { similar { nodes { distance } } } } }"),
    ("duplicates", "{ duplicateClusters(first: 1) { totalCount } }"),
    ("estate", r#"{ multiFlow(name: "estate") { requirementCount } }"#),
    ("patterns", "{ patterns(first: 10) { totalCount truncated } }"),
];

struct Run {
    /// For the writes, and then for each view.
    seconds: Vec<f64>,
    memory: Option<u64>,
    patterns: Value,
}

fn main() {
    let given: Vec<usize> = std::env::args().filter_map(|argument| argument.parse().ok()).collect();
    let sizes = <[usize; 2]>::try_from(given).unwrap_or([1000, 10_000]);
    let estates = sizes.map(|flows| {
        let files = braid_seed::generate(flows, 1).files.into_iter();
        files.map(|file| json!({ "path": file.path, "text": file.text })).collect::<Vec<_>>()
    });
    let mut runs = [Vec::new(), Vec::new()];
    for _ in 0..RUNS {
        runs.iter_mut().zip(&estates).for_each(|(runs, estate)| runs.push(run(estate)));
    }
    let columns: String = VIEWS.iter().map(|(view, _)| format!("{view:>11}")).collect();
    println!("{:>8}{:>11}{columns}{:>11}{:>10}", "flows", "writes", "total s", "peak MiB");
    let mut totals = Vec::new();
    for (flows, mut runs) in sizes.into_iter().zip(runs) {
        runs.sort_by(|a, b| a.total().total_cmp(&b.total()));
        let median = &runs[RUNS / 2];
        let seconds: String = median.seconds.iter().map(|seconds| format!("{seconds:>11.2}")).collect();
        let memory = median.memory.map_or("?".to_owned(), |memory| memory.to_string());
        println!("{flows:>8}{seconds}{:>11.2}{memory:>10}  patterns: {}", median.total(), median.patterns);
        totals.push(median.total());
    }
    println!(
        "{:.1} times the flows took {:.1} times as long",
        sizes[1] as f64 / sizes[0] as f64,
        totals[1] / totals[0]
    );
}

fn run(estate: &[Value]) -> Run {
    let server = Server::start(env!("CARGO_BIN_EXE_braid-under-test"), &[]);
    let mut start = Instant::now();
    let mut lap = || std::mem::replace(&mut start, Instant::now()).elapsed().as_secs_f64();
    for files in estate.chunks(BATCH) {
        let reports = server.ask_with(INGEST, json!({ "files": files }));
        assert!(reports["files"].as_array().into_iter().flatten().all(|report| report["status"] != "FAILED"));
    }
    let (mut seconds, mut answer) = (vec![lap()], Value::Null);
    for (_, query) in VIEWS {
        answer = server.ask(query);
        seconds.push(lap());
    }
    Run { seconds, memory: server.peak_memory(), patterns: answer }
}

impl Run {
    fn total(&self) -> f64 {
        self.seconds.iter().sum()
    }
}
