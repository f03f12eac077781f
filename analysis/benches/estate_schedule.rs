//! Schedules a generated estate and one ten times as large. The baseline is building the lineage index of each.
//!
//!     cargo bench -p braid-analysis --bench estate_schedule -- [FLOWS]

use std::sync::Arc;
use std::time::Instant;

use braid_analysis::Cancel;
use braid_analysis::advice::estate::{Job, entry_points, schedule};
use braid_analysis::cost::{Statistics, estimate};
use braid_analysis::lineage::LineageIndex;
use braid_schema::native;

const CORES: usize = 64;

fn main() {
    let small = std::env::args().skip(1).find_map(|argument| argument.parse().ok()).unwrap_or(10_000);
    [small, small * 10].into_iter().for_each(measure);
}

fn measure(count: usize) {
    let files = braid_seed::generate(count, 1).files;
    let flows =
        files.iter().map(|it| (&*it.path, Arc::new(native::read(&it.text).expect("a generated flow is valid"))));
    let flows: std::collections::BTreeMap<_, _> = flows.collect();
    let (mut index, began) = (LineageIndex::default(), Instant::now());
    flows.iter().for_each(|(name, flow)| index.insert((*name).into(), flow.clone()));
    let (indexing, began) = (began.elapsed(), Instant::now());

    let (names, statistics) = (entry_points(&Vec::from_iter(flows.keys().copied()), &index), Statistics::default());
    let job = |name| Job { name, flow: &flows[name], seconds: estimate(&flows[name], &statistics).seconds() };
    let found = schedule(&Vec::from_iter(names.into_iter().map(job)), &index, CORES, &Cancel::default());
    let scheduling = began.elapsed();
    println!(
        "{} flows, {} jobs, {} links{}: priced and scheduled in {scheduling:.2?}, {:.2} times the index's {indexing:.2?}",
        flows.len(),
        found.jobs.len(),
        found.jobs.iter().map(|job| job.waits_for.len()).sum::<usize>(),
        if found.truncated { ", truncated" } else { "" },
        scheduling.div_duration_f64(indexing),
    );
}
