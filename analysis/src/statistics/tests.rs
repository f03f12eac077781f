//! The vectors are those of the dissertation's sections on the cost model and on statistics.

use braid_schema::{
    Dataset, Edge, Expr, Flow, FlowBuilder, JoinKind, Operation, Operator, RouterCase, Routing, Step, StepId, Stream,
};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::consolidation::tests::import;
use crate::cost::tests::step_named;
use crate::cost::{self, Basis, Callee, Callees, Engine, Estimate, Lessons, Model, Statistics, Timing, WhatIf, price};

const MILLISECOND: i64 = 1000;

#[track_caller]
fn assert_close(found: f64, expected: f64) {
    assert!((found - expected).abs() <= 1e-6 * expected.abs().max(1.0), "{found} is not {expected}");
}

/// Each step's name, rows out and seconds.
fn run(flow: &Flow, steps: &[(&str, u64, f64)]) -> Run {
    let names = StepNames::of(flow);
    let observe = |&(step, rows, seconds): &(&str, u64, f64)| {
        let report =
            StepReport { step: step.into(), rows_out: Some(rows), seconds: Some(seconds), ..Default::default() };
        names.observations(&report).unwrap()
    };
    Run { steps: steps.iter().flat_map(observe).collect(), ..Run::default() }
}

fn measured(flow: &Flow, run: &Run, engine: Engine) -> Measured {
    let (mut summary, settings) = (Summary::default(), Settings { engine, ..Settings::default() });
    summary.record(flow, run, &settings);
    summary.measured(flow, &Statistics::default(), &settings)
}

fn priced(flow: &Flow, measured: &Measured, engine: Engine) -> Estimate {
    price(flow, &Model::new(&Statistics::default(), measured, engine))
}

/// A step's name, operation and inputs.
type Listed<'a> = (&'a str, Operation, &'a [u32]);

/// Columns 0 and 1 are `a` and `b`.
fn flow(steps: Vec<Listed<'_>>) -> Flow {
    let mut builder = FlowBuilder::new("flow");
    ["a", "b"].into_iter().for_each(|name| _ = builder.column(name));
    for (name, operation, inputs) in steps {
        builder.add(Step::new(name, operation), inputs.iter().map(|input| Stream::from(StepId(*input))));
    }
    builder.flow
}

fn source(table: &str, column: u32) -> Operation {
    Operation::Source { dataset: Dataset::table("default", table), columns: vec![braid_schema::ColumnId(column)] }
}

fn above(least: u32) -> Expr {
    Expr::binary(Operator::Greater, Expr::Column(braid_schema::ColumnId(0)), Expr::number(least))
}

fn pass() -> Operation {
    Operation::Pass { effect: Default::default() }
}

#[test]
fn vector_01_an_early_group_by_scales_only_the_join() {
    let [a, b] = [0, 1].map(braid_schema::ColumnId);
    let condition = Expr::binary(Operator::Equal, Expr::Column(a), Expr::Column(b));
    let join = || Operation::Join { kind: JoinKind::Inner, condition: condition.clone(), sorted: false };
    let group = || Operation::Aggregate { keys: vec![a], measures: vec![], grouping_sets: vec![], sorted: false };
    let with = |third: Listed<'static>, fourth: Listed<'static>| {
        let reads = [("left", source("r", 0), &[][..]), ("right", source("s", 1), &[])];
        flow(reads.into_iter().chain([third, fourth, ("assign", pass(), &[3]), ("write", pass(), &[4])]).collect())
    };
    let late = with(("join", join(), &[0, 1]), ("group", group(), &[2]));
    let early = with(("group", group(), &[0]), ("join", join(), &[2, 1]));
    let times = [
        ("left", 5000, 60.0),
        ("right", 1000, 26.0),
        ("join", 5000, 50.0),
        ("group", 1000, 35.0),
        ("assign", 1000, 5.0),
        ("write", 1000, 40.0),
    ];
    let measured = measured(&late, &run(&late, &times), Engine::NestedLoop);
    let before = priced(&late, &measured, Engine::NestedLoop);
    let after = priced(&early, &measured.carried(&late, &early), Engine::NestedLoop);
    let total = |flow: &Flow, estimate: &Estimate, lane: &[&str], rest: &[&str]| {
        let time = |name: &&str| Timing::Operator(estimate.step(step_named(flow, name)).seconds);
        let list = |names: &[&str]| Timing::List(names.iter().map(time).collect());
        let fork = Timing::Fork(vec![list(lane), list(&["right"])]);
        Timing::List(vec![Timing::Operator(5.0), fork, list(rest), list(&["assign", "write"])]).seconds(3.0)
    };
    let [join, group] =
        ["join", "group"].map(|name| [before.step(step_named(&late, name)), after.step(step_named(&early, name))]);
    assert_close(1000.0 * join[0].selectivity.unwrap(), 1.0);
    assert_close(group[0].selectivity.unwrap(), 0.2);
    assert_close(total(&late, &before, &["left"], &["join", "group"]), 198.0);
    group.iter().for_each(|group| assert_close(group.abstract_cost, 2_505_000.0));
    assert_close(group[1].seconds, 35.0);
    assert_close(join[0].abstract_cost, 5_005_000.0);
    assert_close(join[1].abstract_cost, 1_001_000.0);
    assert_close(join[1].seconds, 10.0);
    assert_close(total(&early, &after, &["left", "group"], &["join"]), 158.0);
    assert_eq!((before.basis(), after.basis()), (Basis::Measured, Basis::Scaled));
    assert_eq!(before.bottleneck(), Some(step_named(&late, "left")));
    assert_close(before.critical_path(&late).seconds, before.seconds() - 26.0);
}

#[test]
fn vector_02_a_window_forgets_the_instances_before_it() {
    let settings = Settings { method: Method::Moving, window_seconds: Some(0.012), ..Settings::default() };
    let mut series = Series::default();
    series.record(4 * MILLISECOND, 4.0, &settings);
    assert_eq!(series.forecast(13 * MILLISECOND, &settings), Some(4.0));
    assert_eq!(series.forecast(17 * MILLISECOND, &settings), None);
    series.record(19 * MILLISECOND, 3.0, &settings);
    series.record(24 * MILLISECOND, 4.0, &settings);
    assert_eq!(series.forecast(29 * MILLISECOND, &settings), Some(3.5));
}

#[test]
fn vector_03_the_four_methods_forecast() {
    let forecast = |method, samples: &[f64]| {
        let (settings, mut series) = (Settings { method, ..Settings::default() }, Series::default());
        samples.iter().zip(0..).for_each(|(sample, at)| series.record(at, *sample, &settings));
        series.forecast(samples.len() as i64, &settings).unwrap()
    };
    for (method, expected) in
        [(Method::Moving, 14.0), (Method::Weighted, 16.0), (Method::Exponential, 10.975), (Method::Regression, 23.0)]
    {
        assert_close(forecast(method, &[10.0, 10.0, 10.0, 20.0, 20.0]), expected);
    }
    assert_eq!(forecast(Method::Regression, &[100.0, 100.0, 10.0, 1.0]), 0.0);
    assert_eq!(forecast(Method::Regression, &[7.0]), 7.0);
}

#[test]
fn vector_04_the_correlation_table_ends_the_swapping() {
    let filter = |least| Operation::Filter { condition: above(least) };
    let in_order = |first: (&'static str, u32), second: (&'static str, u32)| {
        flow(vec![("read", source("r", 0), &[]), (first.0, filter(first.1), &[0]), (second.0, filter(second.1), &[1])])
    };
    let (ab, ba) = (in_order(("A", 1), ("B", 2)), in_order(("B", 2), ("A", 1)));
    let ([a, b], settings) = ([1, 2].map(|least| selector(&ab, &above(least))), Settings::default());
    let should_swap = |summary: &Summary, first: &str, second: &str| {
        let [first, second] = summary.correlations.unconditional(first, second).unwrap();
        second < first
    };
    let ab_run = run(&ab, &[("read", 100, 1.0), ("A", 40, 1.0), ("B", 8, 1.0)]);
    let mut summary = Summary::default();
    summary.record(&ab, &ab_run, &settings);
    assert_eq!(summary.correlations.row(&a, &b), Some(Correlation { first: Some(0.4), second: None, joint: 0.08 }));
    assert_close(summary.correlations.unconditional(&a, &b).unwrap()[1], 0.2);
    assert!(should_swap(&summary, &a, &b));

    let mut summary = summary.following(&ba);
    summary.record(&ba, &run(&ba, &[("read", 100, 1.0), ("B", 68, 1.0), ("A", 8, 1.0)]), &settings);
    let row = Some(Correlation { first: Some(0.4), second: Some(0.68), joint: 0.08 });
    assert_eq!(summary.correlations.row(&a, &b), row);
    assert!(should_swap(&summary, &b, &a));

    let mut summary = summary.following(&ab);
    for _ in 0..50 {
        summary.record(&ab, &ab_run, &settings);
        assert!(!should_swap(&summary, &a, &b));
    }
    (0..50).for_each(|_| summary.record(&ab, &ab_run, &Settings { aging: 0.02, ..settings }));
    assert!(should_swap(&summary, &a, &b), "aging lets the second be tried first again");
    assert_eq!(summary.following(&in_order(("A", 1), ("C", 3))).correlations, Correlations::default());
}

#[test]
fn a_what_if_scales_rows_and_times_and_uniform_growth_keeps_a_join_linear() {
    let flow = import("SELECT o.id FROM orders o JOIN customer c ON o.customer_id = c.id");
    let steps = [("0", 1000, 2.0), ("1", 100, 1.0), ("2", 900, 4.0), ("3", 900, 3.0)];
    let (measured, statistics) = (measured(&flow, &run(&flow, &steps), Engine::Hashing), Statistics::default());
    let supposing =
        |what_if: &WhatIf| price(&flow, &Model { what_if, ..Model::new(&statistics, &measured, Engine::Hashing) });
    let tripled = supposing(&WhatIf { scale: 3.0, ..WhatIf::default() });
    assert_close(tripled.step(StepId(2)).rows, 2700.0);
    assert_close(tripled.seconds(), 30.0);
    let orders = [(Dataset::table("default", "orders").key(), 2000.0)].into();
    let doubled = supposing(&WhatIf { rows: orders, scale: 1.0 });
    let bases: Vec<_> = flow.step_ids().map(|id| doubled.step(id).time_basis).collect();
    assert_eq!(bases, [Basis::Scaled, Basis::Measured, Basis::Scaled, Basis::Scaled]);
    assert_close(doubled.step(StepId(3)).seconds, 6.0);
}

#[test]
fn a_what_if_passes_through_a_temporary_table() {
    let flow = import("CREATE TEMP TABLE t AS SELECT id FROM orders; CREATE TABLE r AS SELECT id FROM t;");
    let measured = measured(&flow, &run(&flow, &[("0", 1000, 1.0), ("3", 1000, 1.0)]), Engine::Hashing);
    let (what_if, statistics) = (&WhatIf { scale: 2.0, ..WhatIf::default() }, Statistics::default());
    let estimate = price(&flow, &Model { what_if, ..Model::new(&statistics, &measured, Engine::Hashing) });
    assert_close(estimate.step(StepId(3)).rows, 2000.0);
}

#[test]
fn a_vendor_step_that_became_several_gets_its_rows_at_the_ends_and_shares_its_time() {
    let filter = Operation::Filter { condition: above(1) };
    let mut flow =
        flow(vec![("read", source("r", 0), &[]), ("x", pass(), &[0]), ("y", filter, &[1]), ("x", pass(), &[2])]);
    flow.steps[1..3].iter_mut().for_each(|step| step.origin = Some("Clean Up".into()));
    let report = |step: &str| StepReport {
        step: step.into(),
        rows_in: vec![Some(10)],
        rows_out: Some(4),
        seconds: Some(6.0),
        ..StepReport::default()
    };
    let names = StepNames::of(&flow);
    let steps = names.observations(&report(" clean up")).unwrap();
    let estimate = priced(&flow, &measured(&flow, &Run { steps, ..Run::default() }, Engine::Hashing), Engine::Hashing);
    assert_eq!(flow.step_ids().map(|id| estimate.step(id).rows).collect::<Vec<_>>(), [10.0, 10.0, 4.0, 4.0]);
    assert_close(estimate.step(StepId(1)).seconds + estimate.step(StepId(2)).seconds, 6.0);
    assert_eq!([0, 2].map(|id| estimate.step(StepId(id)).time_basis), [Basis::Default, Basis::Scaled]);
    assert_close(estimate.step(estimate.bottleneck().unwrap()).whole_seconds, 6.0);
    assert!(matches!(names.observations(&report("x")), Err(Misfit::AmbiguousStep { .. })));
    assert!(matches!(names.observations(&report("4")), Err(Misfit::UnknownStep { .. })));
}

fn paths(counts: &[(&str, u64)]) -> Observation {
    let path = |&(port, rows): &(&str, u64)| (port.to_owned(), PathCount { rows: Some(rows), seconds: None });
    Observation { paths: counts.iter().map(path).collect(), ..Observation::default() }
}

#[test]
fn a_router_pays_for_the_cases_that_rows_reach() {
    let in_order = |ports: [(&str, u32); 2]| {
        let cases = ports.map(|(port, least)| RouterCase { port: port.into(), condition: Some(above(least)) });
        let router = Operation::Router { routing: Routing::First, cases: cases.into() };
        flow(vec![("read", source("r", 0), &[]), ("route", router, &[0])])
    };
    let (ab, ba) = (in_order([("a", 1), ("b", 2)]), in_order([("b", 2), ("a", 1)]));
    let router = Observation { rows_in: vec![Some(100)], seconds: Some(54.0), ..paths(&[("a", 20), ("b", 80)]) };
    let measured = measured(&ab, &Run { steps: [(1, router)].into(), ..Run::default() }, Engine::Hashing);
    assert_close(priced(&ba, &measured.carried(&ab, &ba), Engine::Hashing).step(StepId(1)).seconds, 36.0);
}

#[test]
fn a_job_is_priced_through_its_calls_branches_and_loops() {
    let call = |callee: &str| Operation::Call(braid_schema::Call { callee: callee.into(), ..Default::default() });
    let steps = [("load", call("load")), ("mend", call("mend")), ("poll", call("load")), ("end", pass())];
    let mut job = flow(steps.into_iter().map(|(name, operation)| (name, operation, &[][..])).collect());
    let edge = |from, to, port: &str| Edge { output: Some(port.into()), ..Edge::control(StepId(from), StepId(to)) };
    job.edges = vec![edge(0, 1, "failure"), edge(0, 2, "success"), edge(2, 3, "success")];
    job.edges.push(Edge { back: true, ..edge(2, 2, "failure") });
    let polls = Observation { rounds: Some(3), ..paths(&[("success", 1), ("failure", 2)]) };
    let run = Run { steps: [(0, paths(&[("success", 3), ("failure", 1)])), (2, polls)].into(), ..Run::default() };
    let callee = |seconds, elapsed| Callee {
        seconds,
        elapsed,
        growth: 1.0,
        basis: Basis::Measured,
        is_partial: false,
        assumed: Vec::new(),
    };
    let callees: Callees = [("load".into(), callee(1e4, 8e3)), ("mend".into(), callee(4e4, 4e4))].into();
    let (measured, statistics) = (measured(&job, &run, Engine::Hashing), Statistics::default());
    let estimate = price(&job, &Model { callees: &callees, ..Model::new(&statistics, &measured, Engine::Hashing) });
    assert_close(estimate.seconds(), 1e4 + 0.25 * 4e4 + 0.75 * 3.0 * 1e4);
    let path = estimate.critical_path(&job);
    assert_close(path.seconds, 8e3 + 0.25 * 4e4 + 0.75 * 3.0 * 8e3);
    assert_eq!(path.steps, [0, 2, 3].map(StepId));
    assert!(!estimate.is_partial() && priced(&job, &measured, Engine::Hashing).is_partial());
}

#[test]
fn a_plan_that_never_ran_learns_from_the_same_work_in_another_flow() {
    let ran = import("SELECT id FROM orders WHERE status = 'paid'");
    let measured = measured(&ran, &run(&ran, &[("0", 5000, 1.0), ("1", 4500, 30.0)]), Engine::Hashing);
    let statistics = Statistics { lessons: Lessons::of(&ran, &measured, Engine::Hashing).into(), ..Default::default() };
    let other = import("SELECT o.day FROM orders o WHERE 'paid' = o.status");
    let filter = cost::estimate(&other, &statistics).step(StepId(1));
    assert_close(filter.rows, 4500.0);
    assert_close(filter.seconds, 30.0);
    let unlike = import("SELECT id FROM orders WHERE status = 'open'");
    assert_eq!(cost::estimate(&unlike, &statistics).step(StepId(1)).time_basis, Basis::Default);
}

#[test]
fn a_trend_must_stand_out_from_the_scatter() {
    let direction = |samples: &[f64]| Trend::of(samples).map(|trend| trend.direction);
    assert_eq!(direction(&[10.0]), None);
    assert_eq!(direction(&[10.0, 11.0, 12.5, 13.0]), Some(Direction::Rising));
    assert_eq!(direction(&[13.0, 12.0, 11.0]), Some(Direction::Falling));
    assert_eq!(direction(&[10.0, 20.0, 9.0, 21.0, 11.0, 19.0]), Some(Direction::Steady));
}

proptest! {
    #![proptest_config(Config { cases: 64, rng_seed: RngSeed::Fixed(9), failure_persistence: None, ..Config::default() })]

    #[test]
    fn measured_figures_come_back_and_cost_never_falls_as_an_input_grows(
        figures in proptest::collection::vec(proptest::option::of((0..1_000_000_u64, 0.0..100.0)), 8),
        sizes in [0.0..1e7, 0.0..1e7],
        is_hashing: bool,
    ) {
        let flow = import("SELECT c.country, sum(o.amount) FROM orders o LEFT JOIN customer c ON o.customer_id = c.id
            WHERE o.day > 3 GROUP BY c.country ORDER BY 1");
        let engine = if is_hashing { Engine::Hashing } else { Engine::NestedLoop };
        let seen = |(rows, seconds)| Observation { rows_out: Some(rows), seconds: Some(seconds), ..Default::default() };
        let steps = flow.step_ids().zip(figures).filter_map(|(id, it)| Some((id.0, seen(it?))));
        let run = Run { steps: steps.collect(), ..Run::default() };
        let (measured, statistics) = (measured(&flow, &run, engine), Statistics::default());
        let estimate = priced(&flow, &measured, engine);
        for (id, seen) in &run.steps {
            let step = estimate.step(StepId(*id));
            prop_assert_eq!((step.rows, Some(step.seconds)), (seen.rows_out.unwrap() as f64, seen.seconds));
        }
        let seconds = |rows: f64| {
            let what_if = &WhatIf { rows: [(Dataset::table("default", "orders").key(), rows)].into(), scale: 1.0 };
            price(&flow, &Model { what_if, ..Model::new(&statistics, &measured, engine) }).seconds()
        };
        prop_assert!(seconds(sizes[0]) <= seconds(sizes[0] + sizes[1]) * (1.0 + 1e-9));
    }

    #[test]
    fn a_series_holds_no_more_than_its_window(samples in proptest::collection::vec(0.0..1e18, 1..60), window_runs in 1..20_usize) {
        let settings = Settings { method: Method::Weighted, window_runs, ..Settings::default() };
        let series = |from: usize| {
            let mut series = Series::default();
            (from..samples.len()).for_each(|at| series.record(at as i64, samples[at], &settings));
            series
        };
        prop_assert_eq!(series(0), series(samples.len().saturating_sub(window_runs)));
    }
}
