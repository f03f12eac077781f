//! Which flows could go, and what keeps the others.

use std::collections::BTreeSet;

use expect_test::{Expect, expect};
use rand::{Rng, SeedableRng};

use super::*;

#[track_caller]
fn check(flows: &[(&str, &str)], expected: Expect) {
    let findings = of_sketches(flows);
    let lines = findings.retirement.iter().map(|it| {
        let told = [it.evidence.clone(), it.doubts.clone()].concat().join(" ");
        format!("{} {:?}{}: {told}\n", it.flow, it.verdict, if it.certain { "" } else { "?" })
    });
    expected.assert_eq(&lines.collect::<String>());
}

#[test]
fn the_unreachable_the_disabled_and_the_needed_are_told_apart() {
    check(
        &[
            ("*job", "!load -!old"),
            ("load", "<dates >facts"),
            ("old", ">facts !helper"),
            ("helper", ">scratch"),
            ("dates", "<calendar >dates"),
            ("calendar", ">calendar"),
            ("fees", "<facts >fees"),
            ("export", "<facts >report"),
            ("test", "!fees <fees"),
        ],
        expect![[r#"
            fees Unreachable: 1 test calls it. No flow in use is known to read fees (db). Tests read fees (db).
            helper Disabled: It is called by old, which no entry point reaches. No flow in use is known to read scratch (db).
            old Disabled: Its call is disabled: "old" in job. Flows that are called write facts (db) too.
            calendar Needed: No flow that was read calls it. It is the only writer of calendar (db), which 1 flow in use reads.
            dates Needed: No flow that was read calls it. It is the only writer of dates (db), which 1 flow in use reads.
            export Needed: No flow that was read calls it. It is the only writer of report (db), which is read from outside.
            job DisabledSteps: It is in use, and holds 1 disabled step: "old".
        "#]],
    );
}

#[test]
fn what_was_not_understood_keeps_the_flows_that_it_points_at() {
    check(
        &[
            ("*job", "~<fired ~run(named) <${schema}.spelled ?load_${table}.ktr"),
            ("a", ">fired"),
            ("b", "<deep >named"),
            ("c", ">deep"),
            ("d", ">dw.spelled"),
            ("load_x.ktr", ">x"),
            ("other.ktr", ">y"),
        ],
        expect![[r#"
            other.ktr Unreachable?: No flow that was read calls it. No flow in use is known to read y (db).
            a Needed: No flow that was read calls it. It is the only writer of fired (db), which 1 flow in use reads.
            b Needed?: No flow that was read calls it. "run(named)" in job is not understood, and names named (db).
            c Needed?: No flow that was read calls it. It is the only writer of deep (db), which 1 flow in use reads.
            d Needed?: No flow that was read calls it. job reads ${schema}.spelled (db), which may be dw.spelled (db).
            load_x.ktr Needed?: No flow that was read calls it. job calls load_${table}.ktr, which was not found and may be this flow.
        "#]],
    );
}

#[test]
fn a_call_through_variables_fits_only_names_with_all_its_fixed_parts() {
    let findings = of_sketches(&[("*job", "?${a}_daily_${b}.ktr"), ("eu_daily_sales.ktr", ">x"), ("other.ktr", ">y")]);
    let verdicts: Vec<_> = findings.retirement.iter().map(|it| (&*it.flow, it.verdict)).collect();
    assert_eq!(verdicts, [("other.ktr", Verdict::Unreachable), ("eu_daily_sales.ktr", Verdict::Needed)]);
}

#[test]
fn a_variable_in_a_call_may_be_a_separator() {
    let findings = of_sketches(&[("*job", "?${root}${slash}etl${slash}sales.ktr"), ("etl/sales.ktr", ">x")]);
    assert_eq!(findings.retirement[0].verdict, Verdict::Needed);
}

#[test]
fn beside_a_writer_that_is_called_another_stays_but_is_not_certain() {
    let findings = of_sketches(&[
        ("*job", "<loans <dates >loans"),
        ("both", ">loans >dates"),
        ("older", "<staged >loans"),
        ("stage", ">staged"),
    ]);
    assert!(findings.retirement.iter().all(|it| it.verdict == Verdict::Needed));
    let certain: Vec<_> = findings.retirement.iter().map(|it| (&*it.flow, it.certain)).collect();
    assert_eq!(certain, [("both", true), ("older", false), ("stage", false)]);
}

#[test]
fn a_table_that_a_variable_names_may_be_any() {
    check(
        &[("*job", "<${table}"), ("a", ">orders")],
        expect![[r#"
        a Unreachable?: No flow that was read calls it. No flow in use is known to read orders (db). job reads ${table} (db), which may be orders (db).
    "#]],
    );
}

#[test]
fn a_disabled_flow_stays_if_nothing_else_fills_its_table() {
    check(
        &[("*job", "-!once <dates"), ("once", ">dates")],
        expect![[r#"
        once Needed: Its call is disabled: "once" in job. It is the only writer of dates (db), which 1 flow in use reads.
        job DisabledSteps: It is in use, and holds 1 disabled step: "once".
    "#]],
    );
}

#[test]
fn without_named_entry_points_only_a_flow_among_called_ones_is_a_candidate() {
    let findings = of_sketches(&[
        ("etl/job", "!etl/a !etl/b"),
        ("etl/a", ">a"),
        ("etl/b", ">b"),
        ("etl/stray", ">c"),
        ("marts/x", "<a >x"),
        ("marts/y", "<b >y"),
    ]);
    assert_eq!(Vec::from_iter(findings.entry_points.iter().map(|it| &*it.flow)), ["etl/job", "marts/x", "marts/y"]);
    let verdicts: Vec<_> = findings.retirement.iter().map(|it| (&*it.flow, it.verdict, it.certain)).collect();
    assert_eq!(verdicts, [("etl/stray", Verdict::Unreachable, false)]);
}

#[test]
fn retiring_every_candidate_takes_nothing_from_the_flows_that_stay() {
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
    for _ in 0..60 {
        let flows = order::random_sketches(&mut random);
        let entry = random.random_range(0..flows.len());
        let named = flows
            .iter()
            .enumerate()
            .map(|(at, words)| (format!("{}f{at}", if at == entry { "*" } else { "" }), sketched(words)));
        let findings = assess(&estate(named));
        let retired: BTreeSet<_> =
            findings.retirement.iter().filter(|it| it.verdict.is_candidate()).map(|it| &*it.flow).collect();
        let (gone, kept): (Vec<_>, Vec<_>) = (0..flows.len()).partition(|at| retired.contains(&*format!("f{at}")));
        assert!(kept.contains(&entry));
        for word in kept.iter().flat_map(|at| flows[*at].split(' ')) {
            let is_written = |at: &usize| word.starts_with('<') && flows[*at].contains(&word.replace('<', ">"));
            assert!(!gone.iter().any(|at| word == format!("!f{at}") || is_written(at)), "{word} in {flows:?}");
        }
    }
}

#[test]
fn neither_a_circle_of_calls_nor_a_package_beside_packages_with_parts_is_a_candidate() {
    assert!(of_sketches(&[("a", "!b >x"), ("b", "!a")]).retirement.is_empty());
    let packages =
        [("p/a", "!p/a#flow"), ("p/a#flow", ">a"), ("p/b", "!p/b#flow"), ("p/b#flow", ">b"), ("p/fact", "<a >fact")];
    assert!(of_sketches(&packages).retirement.is_empty());
}

#[test]
fn an_excluded_reader_or_caller_is_a_doubt() {
    let mut estate =
        estate([("*job", ""), ("a", ">x"), ("b", ">y"), ("c", ">z")].map(|(name, it)| (name, sketched(it))));
    estate.excluded = vec![("archive/old".into(), References::of(&sketched("<x !b")))];
    let findings = assess(&estate);
    let verdicts: Vec<_> = findings.retirement.iter().map(|it| (&*it.flow, it.certain, it.doubts.concat())).collect();
    let doubt = || "The settings exclude archive/old, which uses it or its output.".to_owned();
    assert_eq!(verdicts, [("a", false, doubt()), ("b", false, doubt()), ("c", true, String::new())]);
}
