//! Compares the cost of recording after few statistics with that after many:
//! `cargo bench -p braid-tests --bench statistics [-- FEW MANY]`.
//!
//! A statistic is one step's rows and time in one run. Requests to the two servers alternate, and the median counts.

use std::ops::Range;
use std::time::Instant;

use braid_tests::Server;
use serde_json::{Value, json};

const FLOW: &str = "CREATE TABLE spend AS SELECT c.country, sum(o.total * 2) AS spent
    FROM (SELECT * FROM orders WHERE total > 5) o JOIN customers c ON o.customer = c.id
    WHERE c.tier = 1 GROUP BY c.country ORDER BY 2;";
const TABLES: &str =
    "CREATE TABLE orders (customer INT, total INT); CREATE TABLE customers (id INT, country TEXT, tier INT);";
const RECORD: &str = "mutation($steps: [StepRunInput!]!) { recordStatistics(steps: $steps) { recorded } }";
const COST: &str = r#"{ flow(name: "spend.sql") { cost { workSeconds runs } } }"#;
const RUNS_AT_ONCE: usize = 100;
const REQUESTS: usize = 200;

struct Subject {
    server: Server,
    steps: usize,
    runs: usize,
}

fn main() {
    let given: Vec<usize> = std::env::args().filter_map(|argument| argument.parse().ok()).collect();
    let sizes = <[usize; 2]>::try_from(given).unwrap_or([1000, 1_000_000]);
    let mut subjects = sizes.map(|_| Subject::start());
    subjects[0].fill(sizes[0]);
    for statistics in [sizes[1] / 10, sizes[1]] {
        subjects[1].fill(statistics);
        println!("peak memory after recording {statistics}: {} MiB", subjects[1].memory());
    }
    subjects.iter_mut().for_each(|subject| subject.server.restart(|_| {}));
    let mut times = [[Vec::new(), Vec::new()], [Vec::new(), Vec::new()]];
    for _ in 0..REQUESTS {
        for (subject, [recording, reading]) in subjects.iter_mut().zip(&mut times) {
            recording.push(milliseconds(|| subject.record(subject.runs..subject.runs + 1)));
            reading.push(milliseconds(|| assert_eq!(subject.server.ask(COST)["cost"]["runs"], subject.runs)));
        }
    }
    let medians = times.map(|times| times.map(median));
    println!("{:>12}{:>18}{:>16}{:>10}", "statistics", "record a run, ms", "read cost, ms", "peak MiB");
    for ((size, subject), [recording, reading]) in sizes.iter().zip(&subjects).zip(medians) {
        println!("{size:>12}{recording:>18.2}{reading:>16.2}{:>10}", subject.memory());
    }
    println!("{:>12}{:>18.2}{:>16.2}", "ratio", medians[1][0] / medians[0][0], medians[1][1] / medians[0][1]);
}

impl Subject {
    fn start() -> Self {
        let server = Server::start(env!("CARGO_BIN_EXE_braid-under-test"), &[]);
        server.ingest_texts([("tables.sql", TABLES), ("spend.sql", FLOW)]);
        let steps =
            server.ask(r#"{ flow(name: "spend.sql") { steps { id } } }"#)["steps"].as_array().map_or(0, Vec::len);
        Self { server, steps, runs: 0 }
    }

    fn fill(&mut self, statistics: usize) {
        let runs = statistics.div_ceil(self.steps);
        while self.runs < runs {
            self.record(self.runs..runs.min(self.runs + RUNS_AT_ONCE));
        }
    }

    fn record(&mut self, runs: Range<usize>) {
        let entry = |run: usize, step: usize| {
            let (rows, seconds) = ((100_000 + run % 7 * 1000) >> step, 1.0 + ((run + step) % 5) as f64 / 10.0);
            json!({ "flow": "spend.sql", "run": run.to_string(), "step": step.to_string(), "rowsOut": rows, "seconds": seconds })
        };
        let steps: Value = runs.clone().flat_map(|run| (0..self.steps).map(move |step| entry(run, step))).collect();
        assert_eq!(self.server.ask_with(RECORD, json!({ "steps": steps }))["recorded"], runs.len() * self.steps);
        self.runs = runs.end;
    }

    fn memory(&self) -> String {
        self.server.peak_memory().map_or("?".to_owned(), |memory| memory.to_string())
    }
}

fn milliseconds(request: impl FnOnce()) -> f64 {
    let start = Instant::now();
    request();
    start.elapsed().as_secs_f64() * 1e3
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}
