//! Measures the miner on the DataStage flows of "Refactoring ETL Flows in The Wild":
//! `cargo bench -p braid-analysis --bench mining -- FOLDER counts|speed|writes|any-size [FILE...]`.
//!
//! The folder holds `detailed-lifter/` and `simple-lifter/`, and a file is named like `detailed-3`. For `speed`, the
//! variables `GASTON` and `GBOLT` name the peers' programs.

mod corpus;
mod counts;
#[path = "../support/memory.rs"]
mod memory;
mod peers;
mod speed;
#[path = "../support/timing.rs"]
mod timing;
mod writes;

use std::path::Path;
use std::time::Instant;

use corpus::FILES;
use timing::timed;

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let [folder, part, names @ ..] = &arguments[..] else {
        return println!("give the corpus folder, and then counts, speed, writes or any-size");
    };
    let files: Vec<_> =
        FILES.iter().filter(|file| names.is_empty() || names.iter().any(|it| it == file.name)).collect();
    match part.as_str() {
        "counts" => counts::run(Path::new(folder), &files),
        "speed" => speed::run(Path::new(folder), &files),
        "any-size" => speed::any_size(Path::new(folder), &files),
        "writes" => writes::run(Path::new(folder)),
        _ => panic!("{part} is not counts, speed, writes or any-size"),
    }
}

/// The least of up to 15 times, as many as fit in about two seconds.
fn best_of(mut time: impl FnMut() -> f64) -> f64 {
    let start = Instant::now();
    (0..15).take_while(|run| *run == 0 || start.elapsed().as_secs() < 2).map(|_| time()).fold(f64::MAX, f64::min)
}

fn on_threads<T: Send>(threads: usize, job: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(job)
}
