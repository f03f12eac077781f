//! Times the miner beside its peers, at support 2 and up to ten steps.

use std::path::{Path, PathBuf};

use braid_analysis::Cancel;
use braid_analysis::patterns::PatternQuery;
use braid_schema::Flow;

use crate::corpus::{ALL, CLOSED, File, index};
use crate::{best_of, on_threads, peers, timed};

pub fn run(folder: &Path, files: &[&File]) {
    for file in files {
        let (flows, loading) = (file.flows(folder), best_of(|| timed(|| index(&file.flows(folder))).1));
        let [one, two, closed] =
            [(ALL, 1), (ALL, 2), (CLOSED, 1)].map(|(query, threads)| mining(&flows, query, threads));
        println!(
            "{}: loading {loading:.4} s; all {one:.4} s, on two threads {two:.4} s ({:.2} times as fast); closed {closed:.4} s ({:.1} times as fast)",
            file.name,
            one / two,
            one / closed,
        );
        let encoded = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("peer-input.txt");
        std::fs::write(&encoded, peers::encode(&flows)).unwrap();
        for (peer, program) in ["GASTON", "GBOLT"].iter().filter_map(|peer| Some((peer, std::env::var(peer).ok()?))) {
            let peers::Run { seconds, reading, patterns } = peers::run(&program, &encoded);
            let found =
                patterns.map_or("STOPPED, so its times are lower bounds".to_owned(), |it| format!("{it} patterns"));
            let mining = seconds - reading;
            println!(
                "  {peer}: {found}; reading {reading:.4} s; mining {mining:.4} s: {:.1} times ours, {:.1} on two threads, {:.1} closed; with loading {:.1}",
                mining / one,
                mining / two,
                mining / closed,
                seconds / (loading + one),
            );
        }
    }
}

/// The closed patterns without a size limit, on one thread.
pub fn any_size(folder: &Path, files: &[&File]) {
    let query = PatternQuery { max_steps: usize::MAX, ..CLOSED };
    for file in files {
        let index = index(&file.flows(folder));
        let (patterns, seconds) = on_threads(1, || timed(|| index.patterns(query, &Cancel::default())));
        let (count, unfinished) = (patterns.iter().len(), patterns.unfinished_flows().len());
        println!("{}: {count} patterns in {seconds:.3} s, {unfinished} flows unfinished", file.name);
    }
}

/// From a filled index to the ranked patterns.
pub fn mining(flows: &[Flow], query: PatternQuery, threads: usize) -> f64 {
    on_threads(threads, || {
        best_of(|| {
            let index = index(flows);
            let (is_truncated, seconds) = timed(|| index.patterns(query, &Cancel::default()).is_truncated());
            assert!(!is_truncated);
            seconds
        })
    })
}
