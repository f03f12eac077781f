//! The similarity figures of `docs/figures/similarity.md`: `cargo bench -p braid-analysis --bench similarity -- PART`.

mod bulk;
mod corpus;
mod index;
mod large;
#[path = "../support/memory.rs"]
mod memory;
mod molecules;
mod paper;
mod peer;
#[path = "../support/timing.rs"]
mod timing;

use std::path::Path;
use std::process::ExitCode;

use timing::timed;

const USAGE: &str = "name one part, with absolute paths:
  paper CORPUS [PAIRS]       the paper's Table 2, on this many pairs of each kind from each set
  large CORPUS               the largest real flows, and flows of 2,000 steps
  pairs CORPUS [PEER]        exact distances of molecules, beside the built `ged` of LijunChang/Graph_Edit_Distance
  thresholds CORPUS [PEER]   threshold searches among molecules, beside the same program
  survivors CORPUS           the share of DataStage's pairs that the index lets through
  top-ten [SMALL LARGE]      queries and memory on generated estates of these sizes
  bulk [FLOWS]               a generated estate's duplicates, on one thread and on two";

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with("--")).collect();
    let path = |at: usize| arguments.get(at).map(Path::new);
    let number = |at: usize, default| arguments.get(at).map_or(default, |text| text.parse().expect("a whole number"));
    match (arguments.first().map(String::as_str), path(1)) {
        (Some("paper"), Some(corpus)) => paper::run(corpus, number(2, 150)),
        (Some("large"), Some(corpus)) => large::run(corpus),
        (Some("pairs"), Some(corpus)) => molecules::pairs(corpus, path(2)),
        (Some("thresholds"), Some(corpus)) => molecules::thresholds(corpus, path(2)),
        (Some("survivors"), Some(corpus)) => index::survivors(corpus),
        (Some("top-ten"), _) => index::top_ten([number(1, 10_000), number(2, 100_000)]),
        (Some("bulk"), _) => bulk::run(number(1, 20_000)),
        (part, _) => {
            eprintln!("{USAGE}");
            return ExitCode::from(u8::from(part.is_some()));
        }
    }
    ExitCode::SUCCESS
}
