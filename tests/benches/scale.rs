//! Measures a server on generated estates of three sizes, and fails if it misses a target:
//! `cargo bench -p braid-tests --bench scale [-- SMALL MEDIUM LARGE]`.
//!
//! `BRAID` names a binary to measure in place of the one built here. `docs/figures/scale.md` gives the method.

use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use braid_seed::SeedFile;
use braid_tests::Server;
use serde_json::{Value, json};

const BATCH: usize = 1000;
const MEDIUM_RUNS: usize = 3;
const WRITES: usize = 100;
const CLIENTS: usize = 64;
/// How long the clients read without an ingest.
const CALM: Duration = Duration::from_secs(5);
/// 4 GB.
const MAX_MEBIBYTES: f64 = 3814.0;

const INGEST: &str = "mutation($files: [FileInput!]!) { ingest(files: $files) { files { status } } }";
const LOOKUP: &str = "query($name: String!) { flow(name: $name) { name version steps { name kind } } }";
/// A small question to each view, which waits until that holds the last write and has searched and mined for it.
const VIEWS: &str = r#"query($name: String!) {
    search(text: $name, first: 1) { flow { name } }
    flow(name: $name) { callers { name } similar(first: 1, minSimilarity: 1) { nodes { distance } } }
    templates(first: 1) { totalCount }
    byOperator: patterns(first: 1) { totalCount }
    bySettings: patterns(first: 1, lifter: SETTINGS) { totalCount }
    multiFlow(name: "estate") { requirementCount }
}"#;

/// Seconds, sorted.
struct Times(Vec<f64>);

#[derive(Default)]
struct Table {
    has_miss: bool,
}

fn main() -> ExitCode {
    let given: Vec<usize> = std::env::args().filter_map(|argument| argument.parse().ok()).collect();
    let [small, medium, large] = given.try_into().unwrap_or([1000, 10_000, 100_000]);
    let files = braid_seed::generate(large + WRITES + medium, 1).files;
    let (estate, (written, bulk)) = (&files[..large], files[large..].split_at(WRITES));
    let mut table = Table::default();
    println!("| Measure | Baseline | On {large} flows | Ratio | Target |\n|---|---:|---:|---:|---:|");

    let small_writes = write_each(&filled(&estate[..small]).0, written);
    let medium_ingest = Times::of((0..MEDIUM_RUNS).map(|_| filled(&estate[..medium]).1)).percentile(50);
    let (mut server, ingest) = filled(estate);
    let most = 1.2 * large as f64 / medium as f64;
    table.row(&format!("Ingest with all views against {medium} flows, s"), [medium_ingest, ingest], Some(most));

    let large_writes = write_each(&server, written);
    for (until, (small_times, large_times)) in
        ["acknowledged", "in all views"].iter().zip(small_writes.iter().zip(&large_writes))
    {
        for (percent, most) in [(50, Some(3.0)), (95, None)] {
            let measure = format!("One write against {small} flows: {until}, percentile {percent}, ms");
            table.row(&measure, [small_times, large_times].map(|times| 1e3 * times.percentile(percent)), most);
        }
    }
    table.memory("Peak memory against 4 GB, MiB", &server);

    let [lookup, views] = restart(&mut server, &estate[0]);
    table.row("Restart against the ingest: first lookup, s", [ingest, lookup], Some(0.05));
    table.row("Restart against the ingest: all views, s", [ingest, views], None);
    table.memory("Peak memory after the restart, MiB", &server);

    let calm = read_during(&server, estate, || std::thread::sleep(CALM));
    let busy = read_during(&server, estate, || ingest_with_views(&server, bulk));
    for (percent, most) in [(50, None), (99, Some(5.0))] {
        let measure = format!("Lookup by {CLIENTS} clients, without and with an ingest: percentile {percent}, ms");
        table.row(&measure, [&calm, &busy].map(|times| 1e3 * times.percentile(percent)), most);
    }
    println!("\nAll {} lookups without the ingest and all {} with it were answered.", calm.0.len(), busy.0.len());
    ExitCode::from(u8::from(table.has_miss))
}

/// A new server with these files, and the seconds until all its views held them.
fn filled(files: &[SeedFile]) -> (Server, f64) {
    let binary = std::env::var_os("BRAID").unwrap_or(env!("CARGO_BIN_EXE_braid-under-test").into());
    let (server, start) = (Server::start(binary, &[]), Instant::now());
    ingest_with_views(&server, files);
    (server, start.elapsed().as_secs_f64())
}

fn ingest_with_views(server: &Server, files: &[SeedFile]) {
    files.chunks(BATCH).for_each(|batch| ingest(server, batch));
    ask_views(server, &files[files.len() - 1]);
}

/// For each file, the time until it is acknowledged, and until all views hold it.
fn write_each(server: &Server, files: &[SeedFile]) -> [Times; 2] {
    let write = |file: &SeedFile| {
        let start = Instant::now();
        ingest(server, std::slice::from_ref(file));
        let acknowledged = start.elapsed().as_secs_f64();
        ask_views(server, file);
        (acknowledged, start.elapsed().as_secs_f64())
    };
    let (acknowledged, followed): (Vec<_>, Vec<_>) = files.iter().map(write).unzip();
    [acknowledged, followed].map(Times::of)
}

/// The seconds from the start of the process until it answers a lookup, and until all views answer.
fn restart(server: &mut Server, file: &SeedFile) -> [f64; 2] {
    server.terminate();
    assert!(server.wait().success(), "the server did not stop in good order");
    let start = Instant::now();
    server.restart(|_| {});
    assert_eq!(server.ask_with(LOOKUP, json!({ "name": file.path }))["name"], file.path);
    let lookup = start.elapsed().as_secs_f64();
    ask_views(server, file);
    [lookup, start.elapsed().as_secs_f64()]
}

/// The times of all lookups while `meanwhile` runs. Each client keeps its connection, and asks again at once.
fn read_during(server: &Server, files: &[SeedFile], meanwhile: impl FnOnce() + Send) -> Times {
    let (is_over, url) = (&AtomicBool::new(false), &format!("{}/graphql", server.url));
    let client = move |number: usize| {
        let agent = ureq::Agent::config_builder().proxy(None).build().new_agent();
        let lookup = |file: &SeedFile| {
            let (request, start) = (json!({ "query": LOOKUP, "variables": { "name": file.path } }), Instant::now());
            let mut response = agent.post(url).send_json(request).expect("a lookup is answered");
            let answer: Value = response.body_mut().read_json().expect("the answer is JSON");
            assert_eq!(answer["data"]["flow"]["name"], file.path, "{answer}");
            start.elapsed().as_secs_f64()
        };
        let own = files.iter().skip(number).step_by(CLIENTS).cycle();
        own.take_while(|_| !is_over.load(Ordering::Relaxed)).map(lookup).collect::<Vec<_>>()
    };
    std::thread::scope(|scope| {
        let clients: Vec<_> = (0..CLIENTS).map(|number| scope.spawn(move || client(number))).collect();
        // On a thread of its own, so that the clients stop even if it fails.
        let outcome = scope.spawn(meanwhile).join();
        is_over.store(true, Ordering::Relaxed);
        outcome.expect("the ingest succeeds");
        Times::of(clients.into_iter().flat_map(|client| client.join().expect("no lookup fails")))
    })
}

fn ingest(server: &Server, files: &[SeedFile]) {
    let inputs: Vec<_> = files.iter().map(|file| json!({ "path": file.path, "text": file.text })).collect();
    let answer = server.ask_with(INGEST, json!({ "files": inputs }));
    let imported = answer["files"].as_array().into_iter().flatten().filter(|report| report["status"] == "COMPLETE");
    assert_eq!(imported.count(), files.len());
}

fn ask_views(server: &Server, file: &SeedFile) {
    let answer = server.send(VIEWS, json!({ "name": file.path }));
    assert_eq!(answer.get("errors"), None);
    assert_eq!(answer["data"]["search"].as_array().map(Vec::len), Some(1), "{} is not found", file.path);
}

impl Times {
    fn of(seconds: impl IntoIterator<Item = f64>) -> Self {
        let mut seconds = Vec::from_iter(seconds);
        seconds.sort_by(f64::total_cmp);
        Self(seconds)
    }

    fn percentile(&self, percent: usize) -> f64 {
        self.0[(self.0.len() * percent).div_ceil(100) - 1]
    }
}

impl Table {
    /// `most` is the highest ratio that meets the target, if there is one.
    fn row(&mut self, measure: &str, [baseline, value]: [f64; 2], most: Option<f64>) {
        let ratio = value / baseline;
        let is_missed = most.is_some_and(|most| ratio > most);
        let target = most.map(|most| format!("{most:.2}{}", if is_missed { ", missed" } else { "" }));
        println!("| {measure} | {baseline:.2} | {value:.2} | {ratio:.3} | {} |", target.unwrap_or_default());
        self.has_miss |= is_missed;
    }

    fn memory(&mut self, measure: &str, server: &Server) {
        if let Some(peak) = server.peak_memory() {
            self.row(measure, [MAX_MEBIBYTES, peak as f64], Some(1.0));
        }
    }
}
