//! Checks the counts of each file, and that all its patterns are found untruncated in under 256 MB.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;

use braid_analysis::Cancel;
use braid_analysis::patterns::{Pattern, PatternIndex, PatternQuery};
use braid_schema::{Flow, Step};

use crate::corpus::{ALL, CLOSED, File, index};

const MAX_MEGABYTES: u64 = 256;

/// Each file has a process of its own, whose peak memory includes the imported flows.
pub fn run(folder: &Path, files: &[&File]) {
    if let [file] = files {
        return check(folder, file);
    }
    for file in files {
        let status = Command::new(std::env::current_exe().unwrap()).arg(folder).args(["counts", file.name]).status();
        assert!(status.unwrap().success(), "{} fails", file.name);
    }
}

fn check(folder: &Path, file: &File) {
    let flows = file.flows(folder);
    let (index, cancel) = (index(&flows), Cancel::default());
    let (all, closed) = (index.patterns(ALL, &cancel), index.patterns(CLOSED, &cancel));
    assert!(!all.is_truncated() && !closed.is_truncated());
    let mut by_edges = [single_steps(&flows), 0, 0, 0, 0];
    all.iter().map(|pattern| pattern.edge_count()).filter(|edges| *edges <= 4).for_each(|edges| by_edges[edges] += 1);
    let counts = (by_edges, all.iter().len(), closed.iter().len());
    assert_eq!(counts, (file.by_edges, file.all, file.closed));
    let megabytes = crate::memory::megabytes("VmHWM");
    assert!(megabytes < MAX_MEGABYTES);
    println!("{} is as expected, in {megabytes} MB: {counts:?}", file.name);
    compare_with_the_paper(&index);
}

/// The paper leaves out the patterns of ten steps, and has some figures for a support of three.
fn compare_with_the_paper(index: &PatternIndex) {
    let below_ten = |min_support, closed_only| {
        let query = PatternQuery { min_support, max_steps: 9, closed_only, ..CLOSED };
        let patterns = index.patterns(query, &Cancel::default());
        let is_notable = |pattern: &Pattern<'_>| pattern.support() >= 5 || pattern.score() >= 5 * pattern.support();
        (patterns.iter().len(), patterns.iter().filter(is_notable).count())
    };
    let [(all, _), (closed, notable), (all_at_three, _), (closed_at_three, _)] =
        [(2, false), (2, true), (3, false), (3, true)].map(|(support, closed_only)| below_ten(support, closed_only));
    println!(
        "  below ten steps: {all} in all, {closed} closed, {notable} of those with five steps or a support of five"
    );
    println!("  at a support of three: {all_at_three} in all, {closed_at_three} closed");
}

/// A pattern has two steps or more, so these are counted apart.
fn single_steps(flows: &[Flow]) -> usize {
    let mut supports: BTreeMap<&str, usize> = BTreeMap::new();
    for label in flows.iter().flat_map(|flow| flow.steps.iter().map(Step::label).collect::<BTreeSet<_>>()) {
        *supports.entry(label).or_default() += 1;
    }
    supports.values().filter(|support| **support >= CLOSED.min_support).count()
}
