//! Schedules of whole jobs by their lineage.

use std::sync::Arc;

use braid_schema::Flow;
use expect_test::{Expect, expect};
use proptest::prelude::*;

use super::{STEADY, job, script, scripts};
use crate::Cancel;
use crate::advice::estate::{EstateSchedule, Job, ScheduledJob, entry_points, schedule};
use crate::lineage::LineageIndex;

/// Each takes a second.
fn scheduled(estate: &LineageIndex, names: &[&str], cores: usize) -> EstateSchedule {
    let jobs: Vec<_> = names.iter().map(|name| Job { name, flow: estate.model(name).unwrap(), seconds: 1.0 }).collect();
    schedule(&jobs, estate, cores, &Cancel::default())
}

#[track_caller]
fn check(estate: &LineageIndex, chosen: &[&str], expected: Expect) {
    let names = entry_points(chosen, estate);
    let line = |it: &ScheduledJob| {
        let after: String = it.waits_for.iter().map(|link| format!(" after {}", names[link.from])).collect();
        let doubts: String = it.doubts.iter().map(|doubt| format!("; {doubt}")).collect();
        format!("{} {}{after}{doubts}\n", it.wave, names[it.job])
    };
    expected.assert_eq(&scheduled(estate, &names, 4).jobs.iter().map(line).collect::<String>());
}

#[test]
fn writers_go_before_updaters_and_those_before_readers() {
    let estate = scripts(&[
        ("a_report", "INSERT INTO report SELECT * FROM sales"),
        ("b_update", "INSERT INTO sales SELECT * FROM sales"),
        ("c_load", "INSERT INTO sales SELECT id FROM orders"),
        ("d_load", "INSERT INTO sales SELECT qty FROM item"),
        ("e_other", "INSERT INTO names SELECT name FROM customer"),
    ]);
    check(
        &estate,
        &["a_report", "b_update", "c_load", "d_load", "e_other"],
        expect![[r#"
            1 c_load; nothing says in which order it and "d_load" write sales
            1 e_other
            2 d_load after c_load; nothing says in which order it and "c_load" write sales
            3 b_update after d_load
            4 a_report after b_update
        "#]],
    );
}

#[test]
fn a_likely_writer_goes_first_and_both_are_marked() {
    let estate = scripts(&[("a", "INSERT INTO y SELECT * FROM dw.x"), ("b", "INSERT INTO x SELECT id FROM orders")]);
    let found = scheduled(&estate, &["a", "b"], 2).jobs;
    assert_eq!(Vec::from_iter(found.iter().map(|it| (it.job, it.wave, it.doubts.len()))), [(1, 1, 1), (0, 2, 1)]);
    assert!(!found[1].waits_for[0].is_certain);
}

#[test]
fn a_cycle_runs_in_turn_and_is_marked() {
    let estate = scripts(&[("a", "INSERT INTO x SELECT * FROM y"), ("b", "INSERT INTO y SELECT * FROM x")]);
    check(
        &estate,
        &["a", "b"],
        expect![[r#"
            1 a; it and "b" each need what the other leads to, so their order is a guess
            2 b after a; it and "a" each need what the other leads to, so their order is a guess
        "#]],
    );
}

#[test]
fn a_job_has_the_lineage_and_the_doubts_of_all_that_it_calls() {
    let mut estate =
        scripts(&[("load", "INSERT INTO x SELECT id FROM orders"), ("a_report", "INSERT INTO y SELECT * FROM x")]);
    for (name, links) in [("inner", "start>load load>opaque opaque>outer"), ("outer", "start>inner inner>missing")] {
        estate.insert(name.into(), Arc::new(job(links)));
    }
    check(
        &estate,
        &["a_report", "load", "outer"],
        expect![[r#"
            1 outer; the callee "missing" is missing, and may touch anything; the callee "missing" is missing, and may touch anything (in outer); the step "opaque" is opaque, and may touch anything (in inner)
            2 a_report after outer
        "#]],
    );
}

#[test]
fn thousands_of_users_of_one_table_give_few_links() {
    let (mut estate, writer, reader) = (LineageIndex::default(), script("DELETE FROM t"), script("SELECT * FROM t"));
    let flows = [writer, Flow { steps: reader.steps[..1].to_vec(), edges: Vec::new(), ..reader }].map(Arc::new);
    let names: Vec<String> = (0..10_000).map(|number| number.to_string()).collect();
    names.iter().zip(flows.iter().cycle()).for_each(|(name, flow)| estate.insert(name.as_str().into(), flow.clone()));
    let found = scheduled(&estate, &Vec::from_iter(names.iter().map(String::as_str)), 1000);
    assert_eq!(found.jobs.iter().map(|job| job.waits_for.len()).sum::<usize>(), 9_999);
    assert_eq!((found.seconds, found.truncated), (5005.0, false));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: prop::test_runner::RngSeed::Fixed(9), ..ProptestConfig::default() })]

    #[test]
    fn jobs_that_clash_never_overlap(copies in prop::collection::vec((0..8, 0..8), 1..10), cores in 1..4usize) {
        let files = Vec::from_iter(copies.iter().zip(0..).map(|((from, to), at)| (format!("j{at}"), format!("INSERT INTO t{to} SELECT * FROM t{from}"))));
        let files = Vec::from_iter(files.iter().map(|(name, sql)| (name.as_str(), sql.as_str())));
        let found = scheduled(&scripts(&files), &Vec::from_iter(files.iter().map(|(name, _)| *name)), cores);
        for (a, b) in found.jobs.iter().flat_map(|a| found.jobs.iter().map(move |b| (a, b))).filter(|(a, b)| a.job != b.job) {
            let ((_, written), (read, also_written)) = (copies[a.job], copies[b.job]);
            let is_apart = a.slot.end <= b.slot.start || b.slot.end <= a.slot.start;
            prop_assert!(is_apart || (written != read && written != also_written && a.slot.core != b.slot.core));
            prop_assert!(written != read || a.slot.end <= b.slot.start || !b.doubts.is_empty());
        }
        prop_assert!(found.seconds <= found.serial_seconds / cores as f64 + found.longest_path_seconds);
        let simulated = found.simulate(&STEADY, &Cancel::default());
        prop_assert_eq!((simulated.seconds.max, simulated.broken_dependencies), (found.seconds, 0));
    }
}
