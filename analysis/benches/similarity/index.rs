//! The index of flows: what it lets through, how quickly it answers, and the memory that it takes.

use std::path::Path;
use std::sync::Arc;

use braid_analysis::Cancel;
use braid_analysis::similarity::{Entry, Query, SimilarFlows, SimilarityIndex};
use braid_schema::native;
use rayon::prelude::*;

use crate::memory::megabytes;
use crate::{corpus, timed};

/// The default of the API.
const MIN_SIMILARITY: f64 = 0.6;
const QUERIES: usize = 2000;
/// A scan is slow, so it answers one in this many of the queries. The index is timed on the same ones beside it.
const SCAN_STRIDE: usize = 20;
const ROUNDS: usize = 3;

type Search = fn(&SimilarityIndex, &Entry, Query<'_>, &Cancel) -> SimilarFlows;

pub fn survivors(corpus: &Path) {
    let flows = corpus::flows(&corpus.join("datastage-fsm/detailed-lifter/dataset_3.txt"));
    let entries: Vec<_> = flows.iter().map(Entry::of).collect();
    let mut index = SimilarityIndex::default();
    entries.iter().enumerate().for_each(|(number, entry)| index.insert(number.to_string().into(), entry.clone()));
    let pairs = flows.len() * (flows.len() - 1) / 2;
    for least in [0.2, 0.4, MIN_SIMILARITY, 0.8] {
        let (ends, seconds) = timed(|| entries.iter().map(|entry| index.survivors(entry, least) - 1).sum::<usize>());
        let share = 50.0 * ends as f64 / pairs as f64;
        println!("at {least}: {} of {pairs} pairs survive ({share:.4}%), found in {seconds:.3} s", ends / 2);
    }
}

pub fn top_ten(sizes: [usize; 2]) {
    // A smaller estate is the beginning of a larger one.
    let files = braid_seed::generate(sizes[1], 1).files;
    let names: Vec<Arc<str>> = files.iter().map(|file| file.path.as_str().into()).collect();
    let before = megabytes("VmRSS");
    let entries: Vec<_> =
        files.par_iter().map(|file| Entry::of(&native::read_trusted(&file.text).expect("a generated flow"))).collect();
    let build = |size: usize| {
        let mut index = SimilarityIndex::default();
        names.iter().zip(&entries).take(size).for_each(|(name, entry)| index.insert(name.clone(), entry.clone()));
        index
    };
    let (large, seconds) = timed(|| build(sizes[1]));
    println!("{} flows: inserted in {seconds:.2} s, {} MB with their entries", sizes[1], megabytes("VmRSS") - before);

    let indexes = [build(sizes[0]), large];
    // Without a threshold a query takes far longer, so fewer are asked.
    for (least, stride) in [(MIN_SIMILARITY, 1), (0.8, 1), (0.0, 10)] {
        let ask = |which: usize, search: Search, stride: usize| {
            let asked = (0..QUERIES).step_by(stride).map(|number| number * sizes[which] / QUERIES);
            let answer = |flow: usize| {
                let query = Query { min_similarity: least, first: 10, except: Some(&names[flow]) };
                search(&indexes[which], &entries[flow], query, &Cancel::default())
            };
            let (answers, seconds) = timed(|| asked.map(answer).collect::<Vec<_>>());
            (1000.0 * seconds / answers.len() as f64, answers)
        };
        let mut times = [f64::INFINITY; 2];
        for which in (0..ROUNDS).flat_map(|_| [0, 1]) {
            times[which] = times[which].min(ask(which, SimilarityIndex::similar, stride).0);
        }
        let [small, large] = times;
        println!("at {least}: {small:.4} ms and {large:.4} ms a query, {:.2} times as long", large / small);

        let (scanning, expected) = ask(1, SimilarityIndex::similar_by_scan, SCAN_STRIDE);
        let (searching, answers) = ask(1, SimilarityIndex::similar, SCAN_STRIDE);
        assert!(answers == expected, "the answers are the scan's");
        let truncated = answers.iter().filter(|answer| answer.truncated).count();
        println!("  {} answers equal the scan's, of which {truncated} are truncated", answers.len());
        println!("  a scan: {scanning:.2} ms against {searching:.4} ms, {:.0} times as long", scanning / searching);
    }
}
