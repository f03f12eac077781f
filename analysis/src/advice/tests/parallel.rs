//! Schedules of whole jobs and scripts.

use braid_schema::{Dialect, Expr, Flow, Format, Operation, SourceFile, StepKind};
use expect_test::{Expect, expect};
use proptest::prelude::*;

use super::{STEADY, advise, job, script, scripts};
use crate::Cancel;
use crate::advice::parallel::{Options, Schedule, schedule};
use crate::cost::tests::step_named;

const OPTIONS: Options = Options {
    cores: 4,
    threads: 4,
    thread_start: Some(0.0),
    usual_thread_start: 0.003,
    wait_share: 0.05,
    rounds: 8.0,
    keeps_order: true,
    critical_path_only: false,
    grain: None,
};
const REORDERING: Options = Options { keeps_order: false, ..OPTIONS };
const CALLEES: [(&str, &str); 8] = [
    ("a", "INSERT INTO ta SELECT id FROM orders"),
    ("b", "INSERT INTO tb SELECT id FROM orders"),
    ("c", "INSERT INTO tc SELECT id FROM orders"),
    ("reads_a", "INSERT INTO td SELECT * FROM ta"),
    ("clears_a", "DELETE FROM ta"),
    ("reads_view", "INSERT INTO te SELECT * FROM seen"),
    ("view", "CREATE VIEW seen AS SELECT * FROM ta"),
    ("reads_other_spelling", "INSERT INTO tf SELECT * FROM stage.ta"),
];

/// Each call and each write takes ten seconds.
fn scheduled(flow: &Flow, options: &Options) -> Schedule {
    let seconds =
        |step: &braid_schema::Step| if matches!(step.kind(), StepKind::Call | StepKind::Target) { 10.0 } else { 0.0 };
    advise(flow, &scripts(&CALLEES), seconds, |subject| schedule(subject, options, &Cancel::default()).unwrap())
}

#[track_caller]
fn check(flow: &Flow, options: &Options, expected: Expect) {
    let schedule = scheduled(flow, options);
    let mut lines = schedule.outline();
    lines.push(format!("{} s of {}", schedule.seconds, schedule.serial_seconds));
    lines.extend(schedule.tasks.iter().flat_map(|it| it.doubts.iter().map(|doubt| format!("{}: {doubt}", it.name))));
    lines.extend(schedule.loops.iter().filter_map(|it| it.obstacle.clone()));
    expected.assert_eq(&lines.join("\n"));
}

#[test]
fn statements_wait_only_for_those_whose_tables_they_use() {
    check(
        &script(&[0, 1, 3, 2].map(|callee| CALLEES[callee].1).join(";\n")),
        &OPTIONS,
        expect![[r#"
            at once:
              lane 1:
                write ta (line 1)
                write td (line 3)
              lane 2:
                write tb (line 2)
                write tc (line 4)
            20 s of 40"#]],
    );
}

#[test]
fn no_statement_passes_a_test_that_may_end_the_script() {
    let text = "INSERT ta SELECT id FROM s\nIF EXISTS (SELECT * FROM locks) RETURN\nINSERT tb SELECT id FROM s";
    let file =
        SourceFile { path: "a.sql".into(), format: Format::Sql, dialect: Some(Dialect::Tsql), text: text.into() };
    let flow = braid_formats::import(&file, &braid_formats::FileSet::default()).unwrap().flows.remove(0).flow;
    for options in [OPTIONS, REORDERING] {
        let found = scheduled(&flow, &options);
        assert_eq!((found.tasks.len(), found.is_parallel()), (3, false));
    }
}

#[test]
fn the_inputs_of_one_query_are_read_at_once() {
    let flow = script("INSERT INTO t SELECT name FROM orders JOIN customer c ON c.id = customer_id");
    let seconds = |step: &braid_schema::Step| if step.kind() == StepKind::Source { 5.0 } else { 1.0 };
    let found = advise(&flow, &scripts(&[]), seconds, |it| schedule(it, &OPTIONS, &Cancel::default()).unwrap());
    assert_eq!(found.serial_seconds - found.seconds, 5.0);
}

#[test]
fn a_job_keeps_its_order_and_is_told_what_reordering_would_give() {
    let flow = job("start>a a:success>b b:success>reads_a");
    let kept = scheduled(&flow, &OPTIONS);
    assert_eq!((kept.seconds, kept.reordered_seconds, kept.is_parallel()), (30.0, Some(20.0), false));
    assert_eq!(kept.loose_links, [(1, 2), (2, 3)]);
    check(
        &flow,
        &REORDERING,
        expect![[r#"
        start
        at once:
          lane 1:
            a
            reads_a
          lane 2:
            b
        20 s of 30"#]],
    );
}

#[test]
fn reordering_passes_nothing_that_is_in_doubt_or_decides() {
    for links in [
        "start>a a>opaque opaque>b",
        "start>a a>missing missing>b",
        "start>a a>unknown unknown>b",
        "start>a a:success>b a:failure>c",
    ] {
        let found = scheduled(&job(links), &REORDERING);
        assert!(!found.is_parallel() && found.loose_links.is_empty(), "{links}");
    }
}

#[test]
fn views_and_other_spellings_keep_tasks_in_order() {
    for reader in ["reads_view", "reads_other_spelling"] {
        let found = scheduled(&job(&format!("start>a a>{reader}")), &REORDERING);
        let link = found.tasks[2].waits_for.last().unwrap();
        assert_eq!((found.is_parallel(), link.from, link.is_certain), (false, 1, reader == "reads_view"));
    }
}

#[test]
fn what_the_job_leaves_unordered_is_marked_where_it_may_clash() {
    check(
        &job("start>a start>clears_a start>missing"),
        &OPTIONS,
        expect![[r#"
            start
            at once:
              lane 1:
                a
                clears_a (?)
              lane 2:
                missing (?)
            20 s of 30
            clears_a: nothing says in which order it and "a" use ta
            missing: the callee "missing" is missing, and may touch anything"#]],
    );
}

#[test]
fn opposite_branches_neither_clash_nor_run_at_once() {
    check(
        &job("start>if if:yes>a if:no>clears_a if:yes>b"),
        &OPTIONS,
        expect![[r#"
            start
            if
            if "if" gives yes:
              at once:
                lane 1:
                  a
                lane 2:
                  b
            if "if" gives no:
              clears_a
            10 s of 15"#]],
    );
}

#[test]
fn a_foreach_that_only_adds_rows_is_spread_over_lanes() {
    check(
        &job("start>item item>a a<item a>b"),
        &OPTIONS,
        expect![[r#"
            start
            rounds, shared among 4 lanes:
              item
              a
            b
            15 s of 30"#]],
    );
    let mut flow = job("start>a");
    let call = step_named(&flow, "a");
    let Operation::Call(call) = &mut flow.steps[call.index()].operation else { unreachable!() };
    call.arguments.insert("tool.for_each_row".into(), Expr::TRUE);
    let found = scheduled(&flow, &Options { cores: 16, threads: 16, rounds: 4.5, ..OPTIONS });
    assert_eq!((found.loops[0].lanes, found.loops[0].is_assumed), (5, true));
}

#[test]
fn rounds_that_may_depend_on_each_other_run_in_turn() {
    let loops = [
        "item>a a>reads_a reads_a<item",
        "item>clears_a clears_a<item",
        "item>opaque opaque<item",
        "item>a a>if if:yes<item",
    ];
    let found = loops.map(|links| scheduled(&job(&format!("start>item {links}")), &OPTIONS).loops.remove(0));
    assert!(found.iter().all(|it| it.lanes == 1));
    expect![[r#"
        a round reads ta, which others write
        the order of the writes to ta matters
        the step "opaque" is opaque, and may touch anything
        each round decides whether another follows"#]]
    .assert_eq(&found.map(|it| it.obstacle.unwrap()).join("\n"));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: prop::test_runner::RngSeed::Fixed(9), ..ProptestConfig::default() })]

    #[test]
    fn any_job_gets_a_schedule_in_which_nothing_starts_too_early(
        links in prop::collection::vec((0..9usize, 0..9usize, 0..4usize), 1..14),
        keeps_order in any::<bool>(),
    ) {
        let names = ["start", "item", "a", "if", "b", "reads_a", "opaque", "clears_a", "c"];
        let link = |(from, to, port): (usize, usize, usize)| {
            let ports = if names[from] == "if" { [":yes", ":no", ":yes", ":no"] } else { ["", "", ":success", ":failure"] };
            (from != to && to > 0).then(|| format!("{}{}{}{} ", names[from], ports[port], if from < to { '>' } else { '<' }, names[to]))
        };
        let flow = job(&links.into_iter().filter_map(link).collect::<String>());
        let found = scheduled(&flow, &Options { keeps_order, ..OPTIONS });
        prop_assert!(found.seconds <= found.serial_seconds + 1e-9 && found.longest_path_seconds <= found.seconds + 1e-9);
        for task in &found.tasks {
            prop_assert!(task.waits_for.iter().all(|link| found.tasks[link.from].place.end <= task.place.start + 1e-9));
        }
        prop_assert_eq!(found.simulate(&STEADY, &Cancel::default()).broken_dependencies, 0);
        advise(&flow, &scripts(&CALLEES), |_| 1.0, super::pipeline::check_any);
    }
}
