//! When a monitor optimizes again, and how much it searches then.

use super::vectors::filters;
use super::*;
use crate::optimizer::{Advised, Monitor, Policy, Trigger};

const SECOND: i64 = 1_000_000;

/// The seconds at which it optimizes again, when the first of two filters keeps these shares, one run a second.
fn triggers(policy: Policy, shares: &[f64], restarts: bool) -> Vec<i64> {
    let (flow, _) = filters(&[0.2, 0.3]);
    let after = |share| facts(&flow, &filters(&[share, 0.3]).1, Engine::NestedLoop);
    let mut monitor = Monitor::start(&flow, after(0.2), Advised::default(), 0);
    let mut events = Vec::new();
    for (share, at) in shares.iter().zip(1..) {
        events.extend(monitor.observe(after(*share), at * SECOND, &policy));
        if restarts {
            let stored = serde_json::to_string(&monitor.state()).unwrap();
            monitor = Monitor::resume(&flow, serde_json::from_str(&stored).unwrap());
        }
    }
    assert!(events.iter().all(|event| event.trigger == policy.trigger));
    events.iter().map(|event| event.at / SECOND).collect()
}

#[test]
fn a_condition_must_fail_by_a_margin_in_several_runs_in_a_row() {
    for restarts in [false, true] {
        assert_eq!(triggers(Policy::default(), &[0.5, 0.5, 0.2, 0.5, 0.5, 0.5, 0.5, 0.5], restarts), [6]);
        assert_eq!(triggers(Policy::default(), &[0.3001; 8], restarts), [0; 0]);
    }
}

#[test]
fn a_young_plan_is_not_tested() {
    let policy = Policy { minimum_age: 3.0, patience: 1, ..Policy::default() };
    assert_eq!(triggers(policy, &[0.5, 0.5, 0.5, 0.1, 0.1, 0.1, 0.5], false), [3, 6]);
}

#[test]
fn a_timer_optimizes_whether_or_not_anything_has_changed() {
    let policy = Policy { trigger: Trigger::Periodic, period: 3.0, ..Policy::default() };
    assert_eq!(triggers(policy, &[0.2; 7], true), [3, 6]);
    assert_eq!(triggers(Policy { trigger: Trigger::Off, ..policy }, &[0.9; 7], false), [0; 0]);
}

/// Of 100 rows A keeps 40, B 68 and both 8, so each seems the better one while it comes second.
#[test]
fn correlated_filters_change_places_twice_and_then_stay() {
    let (mut flow, _) = filters(&[0.4, 0.2]);
    let (mut summary, settings, mut orders) = (Summary::default(), Settings::default(), Vec::new());
    for _ in 0..5 {
        let (first, second) = (flow.steps[1].name.clone(), flow.steps[2].name.clone());
        let kept = if first == "o2" { 40 } else { 68 };
        let steps = [("in", 100, 0.0), (&*first, kept, (100 + kept) as f64), (&*second, 8, (kept + 8) as f64)];
        summary.record(&flow, &run(&flow, &steps), &settings);
        let (statistics, engine) = (Statistics::default(), settings.engine);
        let measured = summary.measured(&flow, &statistics, &settings);
        flow = best(
            &flow,
            &optimum(&flow, Facts::new(&flow, &Model::new(&statistics, &measured, engine), &summary.correlations)),
        )
        .0;
        summary = summary.following(&flow);
        orders.push(flow.steps[1].name.clone());
    }
    assert_eq!(orders, ["o3", "o2", "o2", "o2", "o2"]);
}

#[test]
fn only_the_part_whose_condition_broke_is_searched_again() {
    let mut canvas = Canvas::default();
    for table in ["x", "y", "z"] {
        let (rows, columns) = canvas.source(table, ["a", "b"]);
        let rows = canvas.filter(&format!("{table}1"), columns[0], rows);
        let rows = canvas.filter(&format!("{table}2"), columns[1], rows);
        canvas.write(&format!("{table}_out"), &columns, rows);
    }
    let flow = canvas.finish();
    let after = |kept| {
        let steps = [
            ("x", 1000),
            ("x1", 100),
            ("x2", 50),
            ("y", 1000),
            ("y1", kept),
            ("y2", kept / 2),
            ("z", 1000),
            ("z1", 100),
            ("z2", 50),
        ];
        let times = [0.0, 1000.0, 100.0, 0.0, 1000.0, kept as f64, 0.0, 1000.0, 100.0];
        let steps: Vec<_> = steps.into_iter().zip(times).map(|((name, rows), seconds)| (name, rows, seconds)).collect();
        let mut facts = facts(&flow, &run(&flow, &steps), Engine::NestedLoop);
        facts.steps.iter_mut().for_each(|step| step.counts.alone = None);
        facts
    };
    let mut monitor = Monitor::start(&flow, after(100), Advised::default(), 0);
    let event = monitor.observe(after(900), SECOND, &Policy { patience: 1, ..Policy::default() }).unwrap();
    assert_eq!((event.searched, event.kept, event.is_changed), (1, 2, true));
    assert_eq!((event.seconds_before, event.seconds_after), (4100.0, 3700.0));
}
