//! The worked examples of the dissertation, under its formulas. A step's time is its abstract cost unless they give one.

use braid_schema::{Expr, Flow, Operation, Operator};

use super::*;
use crate::optimizer::advised::Batches;
use crate::optimizer::join_order::Orders;
use crate::optimizer::{Advised, Arrivals, Monitor, Policy, Technique, optimize};
use crate::rewrite::JoinGroup;

fn optimized(flow: &Flow, run: &Run) -> Optimization {
    optimize(flow, facts(flow, run, Engine::NestedLoop), &Cancel::default())
}

#[test]
fn vector_05_the_more_selective_join_goes_first() {
    let mut canvas = Canvas::default();
    let [(r, [r_s, r_t]), (s, [s_r, _]), (t, [t_r, _])] = ["R", "S", "T"].map(|name| canvas.source(name, ["x", "y"]));
    let joined = canvas.join("RS", [r_s, s_r], [r, s]);
    let joined = canvas.join("RT", [r_t, t_r], [joined, t]);
    canvas.write("out", &[r_s], joined);
    let flow = canvas.finish();
    let run = run(
        &flow,
        &[("R", 100, 0.0), ("S", 1000, 0.0), ("T", 500, 0.0), ("RS", 1000, 100_100.0), ("RT", 500, 501_000.0)],
    );
    let found = optimized(&flow, &run);
    let (prices, part) = (&found.prices, &found.prices.parts().parts[0]);
    let group = JoinGroup::at(prices.parts(), &part.tree, &[]).unwrap();
    let orders = Orders { group: &group, prices, work: 0.into() };
    assert_close(found.seconds(), 601_100.0);
    for order in [orders.heuristic(), orders.by_size(true).remove(0)] {
        assert_eq!(orders.spell(&order), r#"("R" with "T") with "S""#);
        assert_close(order.price.seconds, 100_150.0);
    }
    let first = &found.proposals()[0];
    assert_eq!(first.technique, Technique::JoinOrder);
    assert_close(first.seconds_after, 100_150.0);
}

/// Two cases of 30 ms each, which test one computed value or two columns.
fn switch(taken_by_a: u64, is_computed: bool) -> (Flow, Optimization) {
    let mut canvas = Canvas::default();
    let (rows, [kind]) = canvas.source("in", ["kind"]);
    let value = if is_computed { Expr::function("upper", vec![Expr::Column(kind)]) } else { Expr::Column(kind) };
    let cases = ["A", "B"].map(|text| Expr::binary(Operator::Equal, value.clone(), Expr::text(text)));
    for (rows, table) in canvas.router("switch", cases.into(), rows).into_iter().zip(["x", "y"]) {
        canvas.write(table, &[kind], rows);
    }
    let flow = canvas.finish();
    let mut run = run(&flow, &[("in", 100, 0.0), ("switch", 100, 30.0 * (2.0 - taken_by_a as f64 / 100.0))]);
    count_paths(&mut run, step_named(&flow, "switch"), &[("a", taken_by_a), ("b", 100 - taken_by_a)]);
    let found = optimized(&flow, &run);
    (flow, found)
}

#[test]
fn vector_09_cases_are_ordered_and_merged() {
    let (_, found) = switch(20, true);
    let proposals = found.proposals();
    assert_eq!(
        proposals.iter().map(|it| it.technique).collect::<Vec<_>>(),
        [Technique::SwitchOrder, Technique::SwitchMerge]
    );
    assert_close(found.seconds(), 54.0);
    assert_close(proposals[0].seconds_after, 36.0);
    assert_close(proposals[1].seconds_after, 30.0);
    for (taken_by_a, swaps) in [(49, true), (50, false), (51, false)] {
        assert_eq!(!switch(taken_by_a, false).1.proposals().is_empty(), swaps, "{taken_by_a}");
    }
}

/// Three filters, and a switch `Z` with a filter on a path that a twentieth of the rows take.
fn selections(order: &[&str]) -> (Flow, Optimization) {
    let mut canvas = Canvas::default();
    let (mut stream, columns) = canvas.source("in", ["a", "b", "d", "z", "y"]);
    let (mut columns, mut rows) = (columns.to_vec(), 1e9);
    // A million times the rows keeps the counts whole.
    let mut steps = vec![("in", rows as u64, 0.0)];
    for &name in order {
        let share = match ["a", "b", "d"].iter().position(|it| *it == name) {
            Some(place) => {
                stream = canvas.filter(name, columns[place], stream);
                let share = [0.5, 0.7, 0.4][place];
                steps.push((name, f64::round(rows * share) as u64, rows / 1e6));
                share
            }
            None => {
                let mut paths = canvas.router(name, vec![compare(columns[3], Operator::Equal, 1)], stream);
                paths[0] = canvas.filter("inner", columns[4], paths[0].clone());
                (stream, columns) = canvas.union(&paths, &[&columns, &columns]);
                steps.extend([
                    (name, rows.round() as u64, rows / 1e6),
                    ("inner", f64::round(rows * 0.015) as u64, rows * 0.05 / 1e6),
                ]);
                0.965
            }
        };
        rows *= share;
    }
    canvas.write("out", &columns, stream);
    let flow = canvas.finish();
    let mut run = run(&flow, &steps);
    let reaching = steps.iter().find(|it| it.0 == "Z").unwrap().1;
    count_paths(&mut run, step_named(&flow, "Z"), &[("a", reaching / 20)]);
    let found = optimum(&flow, facts(&flow, &run, Engine::NestedLoop));
    (flow, found)
}

#[test]
fn vector_10_selections_ascend_by_effective_selectivity() {
    assert_close(selections(&["a", "b", "Z", "d"]).1.seconds(), 2205.25);
    assert_close(selections(&["Z", "d", "a", "b"]).1.seconds(), 2594.0);
    for order in permutations(&["a", "b", "Z", "d"]) {
        let (flow, found) = selections(&order);
        let (best, seconds) = best(&flow, &found);
        assert!(found.seconds() > 1746.9, "{order:?}");
        assert_eq!(names(&best), "in d a b Z inner union out", "{order:?}");
        assert_close(seconds, 1747.0);
    }
}

#[test]
fn vector_11_a_distinct_union_merges_unless_one_side_is_small() {
    for (sizes, plain, sorted) in [([1000, 1000, 1500], 751_000.0, 21_931.57), ([1000, 10, 1005], 6025.0, 11_009.0)] {
        let mut canvas = Canvas::default();
        let [(r, r_key), (s, s_key)] = ["R", "S"].map(|name| canvas.source(name, ["key"]));
        let (rows, columns) = canvas.union(&[r, s], &[&r_key, &s_key]);
        let rows = canvas.add("distinct", Operation::Distinct { keys: Vec::new(), sorted: false }, &[rows]);
        canvas.write("out", &columns, rows);
        let (flow, [r, s, u]) = (canvas.finish(), sizes);
        let both = (r + s) as f64;
        let run = run(&flow, &[("R", r, 0.0), ("S", s, 0.0), ("union", r + s, both), ("distinct", u, plain - both)]);
        let found = optimum(&flow, facts(&flow, &run, Engine::NestedLoop));
        assert_eq!(found.prices.pace(step_named(&flow, "distinct")), crate::optimizer::prices::Pace::Timed(1.0));
        let condition = &found.conditions()[0];
        assert_close(condition.left, f64::min(plain, sorted));
        assert_close(condition.right, f64::max(plain, sorted));
        assert_close(best(&flow, &found).1, f64::min(plain, sorted));
    }
}

/// Filters `o2`, `o3` and so on that are equally fast, and a run in which they keep these shares.
pub(super) fn filters(shares: &[f64]) -> (Flow, Run) {
    let mut canvas = Canvas::default();
    let (mut stream, columns) = canvas.source("in", ["a", "b", "c"]);
    let (mut rows, mut steps) = (1e6, vec![("in", 1_000_000, 0.0)]);
    for ((name, column), share) in ["o2", "o3", "o4"].into_iter().zip(columns).zip(shares) {
        stream = canvas.filter(name, column, stream);
        steps.push((name, f64::round(rows * share) as u64, rows));
        rows *= share;
    }
    canvas.write("out", &columns, stream);
    let flow = canvas.finish();
    let run = run(&flow, &steps);
    (flow, run)
}

#[test]
fn vector_22_a_broken_condition_and_what_follows_from_it() {
    let short = |conditions: &[crate::optimizer::ConditionState]| {
        let texts = conditions.iter().map(|it| it.text.replace("seconds per dropped row of ", "").replace('"', ""));
        texts.collect::<std::collections::BTreeSet<_>>().into_iter().collect::<Vec<_>>()
    };
    let (flow, first) = filters(&[0.2, 0.3, 0.4]);
    let mut monitor = Monitor::start(&flow, facts(&flow, &first, Engine::NestedLoop), Advised::default(), 0);
    assert_eq!(short(&monitor.plan().conditions()), ["o2 <= o3", "o3 <= o4"]);
    assert_eq!(monitor.plan().tree.statistic_count(), 6);

    let shifted = facts(&flow, &filters(&[0.45, 0.3, 0.4]).1, Engine::NestedLoop);
    let event = monitor.observe(shifted, 5_000_000, &Policy { patience: 1, ..Policy::default() }).unwrap();
    assert_eq!(short(&event.broken), ["o2 <= o3", "o2 <= o4"]);
    assert_eq!(event.broken.iter().map(|it| it.is_implied).collect::<Vec<_>>(), [false, true]);
    assert_eq!(names(&best(&flow, monitor.plan()).0), "in o3 o4 o2 out");
    // A tie would leave o2 where the flow has it.
    assert_eq!(short(&monitor.plan().conditions()), ["o3 <= o4", "o4 < o2"]);
}

#[test]
fn vector_23_conditions_of_buckets_and_of_batches() {
    let mut canvas = Canvas::default();
    let (mut rows, columns) = canvas.source("o1", ["customer", "price"]);
    for name in ["o2", "o3", "o4"] {
        rows = canvas.add(name, Operation::Pass { effect: Default::default() }, &[rows]);
    }
    canvas.write("o5", &columns, rows);
    let flow = canvas.finish();
    let after = |times: [f64; 5]| {
        let steps: Vec<_> =
            ["o1", "o2", "o3", "o4", "o5"].into_iter().zip(times).map(|(name, time)| (name, 1, time)).collect();
        facts(&flow, &run(&flow, &steps), Engine::NestedLoop)
    };
    let policy = Policy { patience: 1, ..Policy::default() };

    let stages = Advised { operators: flow.step_ids().map(|step| vec![step]).collect(), batches: None };
    let mut monitor = Monitor::start(&flow, after([1.0, 3.0, 5.0, 2.0, 3.0]), stages, 0);
    assert_eq!(monitor.plan().conditions().len(), 5);
    assert_eq!(monitor.observe(after([2.0, 3.0, 5.0, 2.0, 3.0]), 1, &policy), None, "an exact fit is one");
    let event = monitor.observe(after([3.0, 3.0, 5.0, 2.0, 3.0]), 2, &policy).unwrap();
    assert_eq!(event.broken[0].text, r#"seconds from "o1" to "o2" <= seconds of the slowest step"#);
    assert_eq!(event.plan, [r#"Start a stage at "o1", "o2", "o3", "o4"."#]);

    let steps = [&[0, 1][..], &[2, 3, 4]].map(|steps| steps.iter().copied().map(StepId).collect());
    let keys = vec![("customer".into(), 100.0), ("price".into(), 300.0)];
    let batches = Batches { input: StepId(0), steps, keys, arrivals: Arrivals { rate: 4.0, latency_limit: 200.0 } };
    let batches = Advised { operators: Vec::new(), batches: Some(batches) };
    let mut monitor = Monitor::start(&flow, after([0.025, 0.3, 0.055, 0.02, 0.13]), batches, 0);
    let conditions = monitor.plan().conditions();
    assert_eq!(conditions.len(), 5);
    assert_close(conditions.iter().find(|it| it.right == 200.0).unwrap().left, 182.361);
    let slower = after([0.025, 0.4, 0.055, 0.02, 0.13]);
    let event = monitor.observe(slower.clone(), 1, &policy).unwrap();
    assert_eq!(event.broken[0].text, "seconds of the longest latency <= the latency limit");
    assert_eq!(monitor.observe(slower, 2, &policy), None, "an overload is told once");
}
