//! Times the import of one large export, at two sizes:
//! `cargo bench -p braid-tests --bench large_export [-- EXPORT SMALL_MB LARGE_MB]`.
//!
//! The export repeats the folders of a PowerCenter export, or the jobs of a `.dsx` file, under new names. A run sends it
//! to a new server with `braid ingest`. Runs of the two sizes alternate, and the median of each counts.

use std::path::Path;
use std::time::Instant;

use braid_tests::{Server, bench};

const BINARY: &str = env!("CARGO_BIN_EXE_braid-under-test");
const RUNS: usize = 3;
/// What opens and closes the part that is repeated, and what stands before its name.
const PARTS: [[&str; 3]; 2] = [["<FOLDER ", "</FOLDER>", "NAME"], ["BEGIN DSJOB", "END DSJOB", "Identifier"]];

fn main() {
    let arguments = bench::arguments();
    let path = arguments.first().map_or("tests/one-flow/revenue.xml", String::as_str);
    let bytes =
        std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)).expect("the export is there");
    let sizes: Vec<usize> = arguments.iter().filter_map(|argument| argument.parse().ok()).collect();
    let sizes = <[usize; 2]>::try_from(sizes).unwrap_or([50, 200]);
    let folder = tempfile::tempdir().expect("there is a temporary folder");
    let files = sizes.map(|size| {
        let file = folder.path().join(format!("export-{size}"));
        std::fs::write(&file, grown(&String::from_utf8_lossy(&bytes), size * 1_000_000)).expect("the disk has room");
        file
    });
    let mut runs = [Vec::new(), Vec::new()];
    for _ in 0..RUNS {
        runs.iter_mut().zip(&files).for_each(|(runs, file)| runs.push(run(file)));
    }
    println!("{:>6}{:>8}{:>10}{:>10}", "MB", "flows", "seconds", "peak MiB");
    let mut times = Vec::new();
    for (size, mut runs) in sizes.into_iter().zip(runs) {
        runs.sort_by(|a, b| a.0.total_cmp(&b.0));
        let ((seconds, flows, _), memory) = (runs[RUNS / 2], runs.iter().map(|run| run.2).max().unwrap_or(0));
        println!("{size:>6}{flows:>8}{seconds:>10.1}{memory:>10}");
        times.push(seconds);
    }
    println!("{:.1} times the size took {:.1} times as long", sizes[1] as f64 / sizes[0] as f64, times[1] / times[0]);
}

fn grown(export: &str, size: usize) -> String {
    let [open, close, name] = PARTS.into_iter().find(|[open, ..]| export.contains(open)).expect("it is an export");
    let (start, end) = export.find(open).zip(export.rfind(close)).expect("the export is whole");
    let mut grown = export[..start].to_owned();
    for (number, part) in export[start..end + close.len()].split(open).skip(1).cycle().enumerate() {
        let named = part.find(name).and_then(|at| Some(at + part[at..].find('"')? + 1)).expect("each part has a name");
        grown += &format!("{open}{}c{number}_{}\n", &part[..named], &part[named..]);
        if grown.len() >= size {
            break;
        }
    }
    grown + &export[end + close.len()..]
}

/// The seconds that it took, the flows that it gave, and the server's peak memory.
fn run(file: &Path) -> (f64, u64, u64) {
    let server = Server::start(BINARY, &[]);
    let start = Instant::now();
    server.ingest_path(file, &[]);
    let seconds = start.elapsed().as_secs_f64();
    let flows = server.ask("{ flows(first: 0) { totalCount } }")["totalCount"].as_u64().unwrap_or(0);
    (seconds, flows, server.peak_memory().unwrap_or(0))
}
