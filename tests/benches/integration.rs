//! Whether the order of arrival matters, and what an integration costs as a multi-flow grows, through the API:
//! `cargo bench -p braid-tests --bench integration -- TPCH [ORDERS MEMBERS]`.
//!
//! `TPCH` is a folder with `schema.sql` and `queries/q01.sql` to `q22.sql`. `BRAID` may name another binary.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Instant;

use braid_tests::{Server, bench};
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};

/// The queries of Jovanovic et al., "Incremental Consolidation of Data-Intensive Multi-flows".
const PAPER: [usize; 15] = [1, 2, 3, 4, 5, 6, 9, 10, 11, 13, 16, 17, 18, 19, 21];
/// How many new variants of each query are integrated, and taken out again, at both sizes.
const ROUNDS: usize = 10;
const INTEGRATE: &str = "mutation($m: String!, $f: String!, $pick: String) {
    integrateRequirement(multiFlow: $m, flow: $f, alternative: $pick) { reusedSteps addedSteps } }";
const REMOVE: &str = "mutation($m: String!, $f: String!) { removeRequirement(multiFlow: $m, flow: $f) { version } }";
const WHOLE: &str = "query($m: String!) { multiFlow(name: $m) {
    sql(dialect: DUCKDB) steps { id kind shareCount } edges { from to } } }";

fn main() {
    let arguments = bench::arguments();
    let folder = Path::new(arguments.first().expect("name the folder with TPC-H"));
    let number = |position: usize| arguments.get(position).map_or(1000, |it| it.parse().expect("a count is a number"));
    let read = |path: &str| std::fs::read_to_string(folder.join(path)).expect("the folder holds TPC-H");
    let queries = PAPER.map(|query| read(&format!("queries/q{query:02}.sql")));
    let start = || {
        let server =
            Server::start(std::env::var("BRAID").unwrap_or(env!("CARGO_BIN_EXE_braid-under-test").into()), &[]);
        server.ingest_texts([("schema.sql".to_owned(), read("schema.sql"))]);
        server
    };
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    orders(&start(), &queries, number(1), &mut rng);
    growth(&start(), &queries, number(2), &mut rng);
}

fn orders(server: &Server, queries: &[String], count: usize, rng: &mut ChaCha8Rng) {
    let mut flows = requirements(server, "q", queries.iter().cloned());
    let mut merged = |name: &str, pick: Option<&str>| {
        flows.shuffle(rng);
        flows.iter().for_each(|flow| _ = server.ask_with(INTEGRATE, json!({ "m": name, "f": flow, "pick": pick })));
        server.ask_with(WHOLE, json!({ "m": name }))
    };
    let results: BTreeSet<_> = (0..count).map(|order| merged(&format!("order {order}"), None).to_string()).collect();
    println!("{count} orders of arrival give {} distinct multi-flows", results.len());
    println!(
        "{:<14}{:>7}{:>8}{:>14}{:>8}{:>13}",
        "alternative", "steps", "shared", "not sources", "reuses", "not sources"
    );
    for pick in ["automatic", "full-matches", "none"] {
        let whole = merged(pick, Some(pick));
        let steps = whole["steps"].as_array().expect("steps are a list");
        let others = |step: &Value| step["shareCount"].as_u64().unwrap_or(1) - 1;
        let shared: Vec<_> = steps.iter().filter(|step| others(step) > 0).collect();
        let inner: Vec<_> = shared.iter().copied().filter(|step| step["kind"] != "SOURCE").collect();
        let [reuses, inner_reuses] = [&shared, &inner].map(|steps| steps.iter().copied().map(others).sum::<u64>());
        println!("{pick:<14}{:>7}{:>8}{:>14}{reuses:>8}{inner_reuses:>13}", steps.len(), shared.len(), inner.len());
    }
}

/// Writes into the two multi-flows alternate, so that both meet the same machine.
fn growth(server: &Server, queries: &[String], members: usize, rng: &mut ChaCha8Rng) {
    let variants = queries.iter().cycle().take(members + ROUNDS * queries.len()).map(|query| variant(query, rng));
    let flows = requirements(server, "v", variants);
    let sizes = [queries.len(), members];
    let write = |query: &str, size: usize, flow: &str| {
        let start = Instant::now();
        server.ask_with(query, json!({ "m": format!("of {size}"), "f": flow }));
        start.elapsed().as_secs_f64() * 1000.0
    };
    sizes.into_iter().for_each(|size| flows[..size].iter().for_each(|flow| _ = write(INTEGRATE, size, flow)));
    let mut times: [[Vec<f64>; 2]; 2] = Default::default();
    for flow in &flows[members..] {
        for (position, size) in sizes.into_iter().enumerate() {
            times[0][position].push(write(INTEGRATE, size, flow));
            times[1][position].push(write(REMOVE, size, flow));
        }
    }
    println!("\n{:<22}{:>8}{:>8}{:>8}", "ms, with members:", sizes[0], sizes[1], "ratio");
    for (verb, mut times) in ["integrate", "remove"].into_iter().zip(times) {
        times.iter_mut().for_each(|times| times.sort_by(f64::total_cmp));
        let row = |measure: &str, of: fn(&[f64]) -> f64| {
            let [small, large] = [of(&times[0]), of(&times[1])];
            println!("{:<22}{small:>8.2}{large:>8.2}{:>8.2}", format!("{verb}, {measure}"), large / small);
        };
        row("median", |times| times[times.len() / 2]);
        row("mean", |times| times.iter().sum::<f64>() / times.len() as f64);
        row("95th pct.", |times| times[times.len() * 95 / 100]);
    }
    let whole = server.ask_with(WHOLE, json!({ "m": format!("of {members}") }));
    let steps = whole["steps"].as_array().map_or(0, Vec::len);
    let memory = server.peak_memory().map_or("?".to_owned(), |memory| memory.to_string());
    println!("{members} members have {steps} steps; with these and their script the server has held {memory} MiB");
}

/// The query with other years in its dates and other texts in half of its other constants.
fn variant(query: &str, rng: &mut ChaCha8Rng) -> String {
    let shift: i32 = rng.random_range(-3..3);
    let day: u8 = rng.random_range(1..29);
    let mut vary = |text: &str| match text.split_once('-').and_then(|(year, _)| year.parse::<i32>().ok()) {
        Some(year) if text.len() == 10 => format!("{}{}{day:02}", year + shift, &text[4..8]),
        _ if rng.random() => format!("{text}{}", rng.random_range(0..25)),
        _ => text.to_owned(),
    };
    let parts =
        query.split('\'').enumerate().map(|(position, it)| if position % 2 == 1 { vary(it) } else { it.to_owned() });
    parts.collect::<Vec<_>>().join("'")
}

/// Stores each query as a flow that fills a table of its own, and gives their names.
fn requirements(server: &Server, prefix: &str, queries: impl Iterator<Item = String>) -> Vec<String> {
    let file = |(number, query)| (format!("{prefix}{number}.sql"), format!("CREATE TABLE {prefix}{number} AS {query}"));
    let files: Vec<_> = queries.enumerate().map(file).collect();
    server.ingest_texts(files.clone());
    files.into_iter().map(|(path, _)| path).collect()
}
