//! The same impact queries on a generated estate and on one ten times as large, and the memory of the larger one.
//!
//!     cargo bench -p braid-analysis --bench impact -- [FLOWS]

#[path = "support/memory.rs"]
mod memory;

use std::hint::black_box;
use std::sync::Arc;
use std::time::Instant;

use braid_analysis::Cancel;
use braid_analysis::lineage::{DatasetColumn, Edges, FlowLineage, Impact, LineageIndex, Replacement};
use braid_schema::{Flow, native};
use memory::megabytes;

const ROUNDS: usize = 7;
const QUERIES: usize = 1000;

type Named = (Arc<str>, Arc<Flow>);

fn main() {
    let small = std::env::args().skip(1).find_map(|argument| argument.parse().ok()).unwrap_or(10_000);
    let files = braid_seed::generate(small * 10, 1).files;
    let start = megabytes("VmRSS");
    let read = |file: &braid_seed::SeedFile| Arc::new(native::read(&file.text).expect("a generated flow is valid"));
    let flows: Vec<Named> = files.iter().map(|file| (file.path.as_str().into(), read(file))).collect();
    let (with_models, building) = (megabytes("VmRSS"), Instant::now());
    let large = index(&flows);
    println!(
        "{} flows: models {} MB, index {} MB, built in {:.1} s",
        flows.len(),
        with_models - start,
        megabytes("VmRSS") - with_models,
        building.elapsed().as_secs_f64(),
    );
    let indexes = [index(&flows[..small]), large];
    let (sample, cancel) = (|| flows[..small].iter().step_by(small.div_ceil(QUERIES)), Cancel::default());

    let sources = sample().filter_map(|(_, flow)| Some(FlowLineage::of(flow).column_edges().pop()?.source));
    compare("dropping a column", &indexes, sources.collect(), |index, DatasetColumn { dataset, name }| {
        index.impact_of_drop(dataset, Some(name), Edges::Explained, &cancel)
    });
    let removal = |(name, _): &Named| Replacement { flows: [(name.clone(), None)].into(), dropped: Vec::new() };
    compare("removing a flow", &indexes, sample().map(removal).collect(), |index, removal| {
        index.impact_of(removal, Edges::Explained, &cancel)
    });
}

fn index(flows: &[Named]) -> LineageIndex {
    let mut index = LineageIndex::default();
    flows.iter().for_each(|(name, flow)| index.insert(name.clone(), flow.clone()));
    index
}

/// Only the queries that reach the same in both estates are timed.
fn compare<Q>(name: &str, indexes: &[LineageIndex; 2], mut queries: Vec<Q>, ask: impl Fn(&LineageIndex, &Q) -> Impact) {
    let all = queries.len();
    queries.retain(|query| ask(&indexes[0], query).reached == ask(&indexes[1], query).reached);
    let edges: usize = queries.iter().map(|query| ask(&indexes[0], query).reached.column_edges.len()).sum();
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..ROUNDS {
        for (index, times) in indexes.iter().zip(&mut times) {
            let start = Instant::now();
            queries.iter().for_each(|query| _ = black_box(ask(index, query)));
            times.push(start.elapsed() / queries.len() as u32);
        }
    }
    let [small, large] = times.map(|mut times| *times.select_nth_unstable(ROUNDS / 2).1);
    println!(
        "{name}: {} of {all} queries, {} edges each, {small:.0?} and {large:.0?}, {:.2} times as long",
        queries.len(),
        edges / queries.len(),
        large.div_duration_f64(small),
    );
}
