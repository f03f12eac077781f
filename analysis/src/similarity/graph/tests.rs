//! The nodes, tokens and edges that small flows are cleaned into.

use braid_schema::{Call, Edge, EdgeKind, Expr, Opaque, Operation, RouterCase, Routing, SideEffect, Step};
use expect_test::{Expect, expect};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::similarity::fixtures::{job, report, script};

fn check(flow: &Flow, expect: Expect) {
    flow.validate().unwrap();
    let graph = ComparisonGraph::of(flow);
    let mut text = String::new();
    for node in graph.nodes() {
        let tokens = node.tokens.chunk_by(|a, b| a == b).map(|equal| match equal {
            [token] => token.clone(),
            _ => format!("{} ×{}", equal[0], equal.len()),
        });
        text += &format!("{}: {}\n", node.id, tokens.collect::<Vec<_>>().join(" | "));
    }
    for edge in graph.edges() {
        text += &format!("{} to {}: {}\n", graph.nodes()[edge.from].id, graph.nodes()[edge.to].id, edge.label);
    }
    expect.assert_eq(&text);
}

/// The graph without the ids and names of its steps.
fn content(flow: &Flow) -> (Vec<Vec<String>>, Vec<ComparisonEdge>) {
    flow.validate().unwrap();
    let graph = ComparisonGraph::of(flow);
    (graph.nodes.into_iter().map(|node| node.tokens).collect(), graph.edges)
}

fn pass(effect: SideEffect) -> Operation {
    Operation::Pass { effect }
}

fn call(callee: &str) -> Operation {
    Operation::Call(Call { callee: callee.to_owned(), ..Call::default() })
}

#[test]
fn filters_come_first_and_unused_columns_do_not_count() {
    let query =
        "SELECT s.net * 2 AS twice FROM sale s WHERE EXISTS (SELECT * FROM shop p WHERE p.id = s.shop_id) AND s.id > 5";
    check(
        &report(query),
        expect![[r#"
        4: DERIVE | expression: twice = net * 2 | value * | value 2 | value net | value twice
        2: FILTER | condition: 5 < id | control 5 | control < | control id
        3: JOIN | condition: shop.id = shop_id | control = | control id | control shop_id | method: semi join
        0: SOURCE | column: id | column: net | column: shop_id | table: sale | value sale ×8
        1: SOURCE | column: id | table: shop | value shop ×8
        5: TARGET | column: twice | method: replace | table: report | value report ×8
        4 to 5: value "DERIVE" -> "TARGET"
        2 to 3: value "FILTER" -> "JOIN" (first)
        3 to 4: value "JOIN" -> "DERIVE"
        0 to 2: value "SOURCE" -> "FILTER"
        1 to 3: control "SOURCE" -> "JOIN" (second)
    "#]],
    );
}

#[test]
fn idle_steps_are_bridged_and_dead_ends_dropped() {
    let steps = [
        pass(SideEffect::Start),
        call("jobs/Load.kjb"),
        pass(SideEffect::Log),
        pass(SideEffect::Abort),
        pass(SideEffect::None),
    ];
    let mut flow = job(steps, &[(0, 1), (1, 2), (2, 3), (1, 4)]);
    flow.edges[1].output = Some(Edge::FAILURE.to_owned());
    check(
        &flow,
        expect![[r#"
        1: CALL | callee: jobs/Load.kjb | control load.kjb ×18
        3: PASS | method: abort
        1 to 3: control "CALL" (failure) -> "PASS"
    "#]],
    );
}

#[test]
fn everything_stays_if_nothing_would() {
    check(
        &job([pass(SideEffect::Start), pass(SideEffect::Log)], &[(0, 1)]),
        expect![[r#"
        1: PASS | method: log
        0: PASS | method: start
        0 to 1: control "PASS" -> "PASS"
    "#]],
    );
}

#[test]
fn a_step_known_only_by_its_type_holds_it_twenty_times() {
    let mut flow = job([Operation::Opaque(Opaque::default()), script("a")], &[(0, 1), (0, 1)]);
    flow.steps[0].vendor_type = Some("17".to_owned());
    flow.edges.push(Edge { back: true, ..Edge::control(StepId(1), StepId(0)) });
    check(
        &flow,
        expect![[r#"
        0: 17 ×20
        1: OPAQUE | setting: script = a
        0 to 1: control "17" -> "OPAQUE"
        1 to 0: control "OPAQUE" -> "17"
    "#]],
    );
}

#[test]
fn a_do_nothing_step_between_wide_fans_stays() {
    let steps = (0..=200).map(|step| if step == 100 { pass(SideEffect::None) } else { call("load") });
    let edges: Vec<_> = (0..100).flat_map(|step| [(step, 100), (100, 101 + step)]).collect();
    assert_eq!(ComparisonGraph::of(&job(steps, &edges)).edges().len(), 200);
}

#[test]
fn a_router_whose_other_rows_are_only_logged_is_a_filter() {
    let written = report("SELECT net FROM sale WHERE tax > 0");
    let mut drawn = written.clone();
    let filter = drawn.step_ids().find(|step| matches!(drawn.step(*step).operation, Operation::Filter { .. })).unwrap();
    let condition: Expr = drawn.step(filter).operation.expressions()[0].1.clone();
    let case = |port: &str, condition| RouterCase { port: port.to_owned(), condition };
    let cases = vec![case("kept", Some(condition)), case("rest", None)];
    drawn.steps[filter.index()].operation = Operation::Router { routing: Routing::First, cases };
    drawn.edges.iter_mut().filter(|edge| edge.from == filter).for_each(|edge| edge.output = Some("kept".to_owned()));
    let log = drawn.add_step(Step::new("log", pass(SideEffect::Log)));
    drawn.edges.push(Edge { output: Some("rest".to_owned()), kind: EdgeKind::Data, ..Edge::data(filter, log, 0) });
    assert_eq!(content(&drawn), content(&written));
}

#[test]
fn every_case_on_a_shared_port_counts() {
    let routed = |cases: &[(&str, &str)]| {
        let case = |&(variable, port): &(&str, &str)| RouterCase {
            port: port.to_owned(),
            condition: Some(Expr::Variable(variable.to_owned())),
        };
        let router = Operation::Router { routing: Routing::First, cases: cases.iter().map(case).collect() };
        let mut flow = job([script("read"), router, script("a"), script("b")], &[]);
        flow.edges.push(Edge::data(StepId(0), StepId(1), 0));
        for (port, to) in [("a", 2), ("b", 3)].into_iter().filter(|(port, _)| cases.iter().any(|it| it.1 == *port)) {
            flow.edges.push(Edge { output: Some(port.to_owned()), ..Edge::data(StepId(1), StepId(to), 0) });
        }
        content(&flow)
    };
    assert_ne!(routed(&[("x", "a"), ("y", "a")]), routed(&[("x", "a"), ("z", "a")]));
    assert_ne!(routed(&[("x", "a"), ("y", "a"), ("z", "b")]), routed(&[("x", "b"), ("y", "a"), ("z", "b")]));
}

#[test]
fn names_and_order_of_steps_do_not_count() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let flows = [
        report(
            "SELECT a.id FROM sale a JOIN sale b ON a.net < b.net JOIN shop p ON p.id = a.id WHERE a.tax > 1 AND a.net > 2",
        ),
        report(
            "SELECT * FROM (SELECT id FROM sale UNION ALL SELECT id FROM sale UNION SELECT net FROM refund) u WHERE id > 1",
        ),
        job(["a", "a", "a", "a", "b", "b"].map(call), &[(0, 1), (0, 2), (1, 3), (2, 4), (3, 5), (4, 5)]),
    ];
    for flow in flows.iter().cycle().take(30) {
        let mut order: Vec<_> = flow.step_ids().collect();
        order.shuffle(&mut rng);
        let moved = |step| StepId(order.iter().position(|it| *it == step).unwrap() as u32);
        let mut shuffled = Flow {
            steps: order.iter().map(|step| Step { name: "renamed".to_owned(), ..flow.step(*step).clone() }).collect(),
            edges: flow
                .edges
                .iter()
                .map(|edge| Edge { from: moved(edge.from), to: moved(edge.to), ..edge.clone() })
                .collect(),
            ..flow.clone()
        };
        shuffled.edges.shuffle(&mut rng);
        assert_eq!(content(&shuffled), content(flow));
    }
}
