//! A requirement's alternatives, their ranks, and picks among them.

use std::sync::Arc;

use expect_test::{Expect, expect};

use super::{filling_tables, multi_flow, requirements};
use crate::Cancel;
use crate::consolidation::{Choice, CostModel, MultiFlow, Plan, Reach, Requirement};

const QUERIES: [&str; 3] = [
    "SELECT i.qty FROM orders o JOIN item i ON i.order_id = o.id WHERE o.day > 1",
    "SELECT c.name FROM orders o JOIN customer c ON o.customer_id = c.id WHERE o.day > 2",
    "SELECT c.name FROM orders o JOIN customer c ON o.customer_id = c.id JOIN item i ON i.order_id = o.id WHERE o.day > 2",
];

fn merged() -> MultiFlow {
    multi_flow(requirements(&filling_tables(&QUERIES)))
}

fn check(merged: &MultiFlow, expected: Expect) {
    let line = |it: &crate::consolidation::Alternative| {
        assert_eq!(Choice::parse(&it.choice.to_string()).as_ref(), Some(&it.choice));
        let (mark, counts) = (if it.is_chosen { "*" } else { "" }, it.integration);
        format!(
            "{mark}{}: {}, reuses {}, adds {}, {:?}\n",
            it.choice, it.cost, counts.reused_steps, counts.added_steps, it.rewrites
        )
    };
    expected.assert_eq(&merged.alternatives("r3", &Cancel::default()).unwrap().iter().map(line).collect::<String>());
}

#[test]
fn alternatives_are_ranked_by_their_steps() {
    check(
        &merged(),
        expect![[r#"
        *automatic: 11, reuses 6, adds 2, {Distribute, FullMatch, PartialMatch}
        full-matches: 11, reuses 5, adds 2, {Distribute, FullMatch}
        join-first:id = order_id: 12, reuses 5, adds 3, {Distribute, Reassociate, PartialMatch}
        sources: 13, reuses 3, adds 4, {Distribute, Reassociate}
        none: 16, reuses 0, adds 7, {}
    "#]],
    );
}

#[test]
fn a_cost_model_ranks_them_otherwise() {
    #[derive(Debug)]
    struct LeastShared;

    impl CostModel for LeastShared {
        fn cost(&self, plan: &Plan) -> f64 {
            plan.graph().step_ids().filter(|step| plan.used_by(*step).len() > 2).count() as f64
        }
    }

    let mut merged = merged();
    merged.set_cost_model(Some(Arc::new(LeastShared)));
    check(
        &merged,
        expect![[r#"
        none: 0, reuses 0, adds 7, {}
        full-matches: 1, reuses 5, adds 2, {Distribute, FullMatch}
        sources: 1, reuses 3, adds 4, {Distribute, Reassociate}
        *automatic: 2, reuses 6, adds 2, {Distribute, FullMatch, PartialMatch}
        join-first:id = order_id: 2, reuses 5, adds 3, {Distribute, Reassociate, PartialMatch}
    "#]],
    );
}

#[test]
fn a_pick_holds_until_it_is_taken_back() {
    let (mut merged, before) = (merged(), merged().plan());
    let member = merged.get("r3").unwrap().clone();
    merged.insert(Requirement::picked("r3".into(), member.flow().clone(), Choice::Reach(Reach::Nothing)));
    assert_eq!(merged.integration("r3").unwrap().added_steps, member.flow().steps.len());
    merged.insert(member);
    assert_eq!(merged.plan(), before);
}

#[test]
fn a_requirement_that_is_not_integrated_still_runs_before_its_readers() {
    let scripts = ["CREATE TABLE n AS SELECT count(*) AS n FROM big;", "CREATE TABLE big AS SELECT id FROM orders;"];
    let unshared =
        |it: Requirement| Requirement::picked(it.name().clone(), it.flow().clone(), Choice::Reach(Reach::Nothing));
    let flow = multi_flow(requirements(&scripts).into_iter().map(unshared)).runnable_flow().unwrap();
    super::differential::check_flow("INSERT INTO orders (id) VALUES (1);", &[scripts[1], scripts[0]].concat(), &flow);
}
