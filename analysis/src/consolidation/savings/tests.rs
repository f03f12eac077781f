//! Which flows form a group, and what stands in its way.

use std::sync::Arc;

use braid_schema::{Call, Edge, Flow, Operation, Step, StepId};
use expect_test::{Expect, expect};

use super::SavingsFinder;
use crate::Cancel;
use crate::consolidation::tests::import;
use crate::consolidation::{MultiFlow, Requirement, RunTime};

/// A statement around a join and an aggregate that are dear enough to be worth sharing.
fn spend(start: &str) -> Flow {
    import(&format!(
        "{start} SELECT c.country AS k, sum(o.amount) AS v FROM orders o JOIN customer c ON c.id = o.customer_id GROUP BY 1"
    ))
}

/// Each step calls the flow of its name, and each edge is `from`, the outcome if any, and `to`.
fn job(callees: &[&str], edges: &[(u32, &str, u32)]) -> Flow {
    let call =
        |callee: &&str| Step::new(*callee, Operation::Call(Call { callee: (*callee).into(), ..Call::default() }));
    let edge = |&(from, outcome, to): &(u32, &str, u32)| Edge {
        output: (!outcome.is_empty()).then(|| outcome.into()),
        ..Edge::control(StepId(from), StepId(to))
    };
    Flow { steps: callees.iter().map(call).collect(), edges: edges.iter().map(edge).collect(), ..Flow::default() }
}

fn estate(flows: Vec<(&str, Flow)>) -> MultiFlow {
    let mut estate = MultiFlow::default();
    flows.into_iter().for_each(|(name, flow)| estate.insert(Requirement::prepare(name.into(), Arc::new(flow))));
    estate
}

fn found(finder: &mut SavingsFinder, estate: &MultiFlow) -> String {
    let savings = finder.find(estate, &Arc::new(RunTime::default()), &Cancel::default()).unwrap();
    let line = |saving: &Arc<super::Saving>| {
        let time = if saving.saved_seconds() > 0.0 { "time" } else { "no time" };
        let obstacles: String = saving.obstacles.iter().map(|obstacle| format!("; {obstacle}")).collect();
        format!(
            "{}: share {}, save {} and {time}{obstacles}\n",
            saving.flows.join(" "),
            saving.shared_steps,
            saving.saved_steps()
        )
    };
    savings.iter().map(line).collect()
}

fn check(flows: Vec<(&str, Flow)>, expected: Expect) {
    expected.assert_eq(&found(&mut SavingsFinder::default(), &estate(flows)));
}

fn twins_and(mut jobs: Vec<(&'static str, Flow)>) -> Vec<(&'static str, Flow)> {
    jobs.extend([("a", spend("CREATE TABLE a AS")), ("b", spend("CREATE TABLE b AS"))]);
    jobs
}

#[test]
fn the_flows_with_the_most_in_common_form_a_group_and_a_cheap_read_forms_none() {
    let sorted = |name: &str| import(&format!("CREATE TABLE {name} AS SELECT DISTINCT product FROM item"));
    let read = |name: &str| import(&format!("CREATE TABLE {name} AS SELECT day FROM orders"));
    check(
        twins_and(vec![("c", sorted("c")), ("d", sorted("d")), ("e", read("e")), ("f", read("f"))]),
        expect![[r#"
        a b: share 4, save 4 and time
        c d: share 2, save 2 and no time
    "#]],
    );
}

#[test]
fn flows_that_conflict_save_nothing_but_a_third_can_merge_with_one() {
    check(
        twins_and(vec![("a2", spend("INSERT INTO a (k, v)"))]),
        expect![[r#"
        a b: share 4, save 4 and time
        a a2: share 4, save 0 and no time; "a" and "a2" write a, so what it holds would depend on which runs last
    "#]],
    );
}

#[test]
fn flows_with_another_between_them_save_nothing() {
    let last = import(
        "CREATE TABLE b AS SELECT c.country AS k, sum(o.amount) AS v FROM orders o JOIN customer c ON c.id = o.customer_id GROUP BY 1;
         CREATE TABLE b2 AS SELECT k FROM middle;",
    );
    let middle = import("CREATE TABLE middle AS SELECT k FROM a");
    check(
        vec![("a", spend("CREATE TABLE a AS")), ("b", last), ("middle", middle)],
        expect![[r#"
        a b: share 4, save 0 and no time; "middle" has to run between them
    "#]],
    );
}

#[test]
fn flows_on_opposite_branches_save_no_time_even_through_nested_jobs() {
    let outer = job(&["test", "inner", "b"], &[(0, "success", 1), (0, "failure", 2)]);
    check(
        twins_and(vec![("outer", outer), ("inner", job(&["a", "inner"], &[(0, "", 1)]))]),
        expect![[r#"
        a b: share 4, save 4 and no time; they are on opposite branches of "outer", so they never run together
    "#]],
    );
}

#[test]
fn flows_that_one_run_can_reach_together_are_not_on_opposite_branches() {
    let together = found(&mut SavingsFinder::default(), &estate(twins_and(Vec::new())));
    for edges in [
        &[(0, "success", 1), (0, "success", 2), (0, "failure", 3)][..],
        &[(0, "success", 1), (0, "failure", 2), (1, "", 2), (2, "", 3)],
        &[(0, "success", 1), (0, "failure", 2), (2, "", 3)],
        &[(0, "success", 1), (0, "", 2), (0, "failure", 3)],
    ] {
        let flows = twins_and(vec![("job", job(&["test", "a", "b", "a"], edges))]);
        assert_eq!(found(&mut SavingsFinder::default(), &estate(flows)), together, "{edges:?}");
    }
}

#[test]
fn a_finder_that_has_seen_another_estate_answers_as_a_new_one() {
    let mut finder = SavingsFinder::default();
    let mut changing = estate(twins_and(Vec::new()));
    let before = found(&mut finder, &changing);
    let other = import("CREATE TABLE b AS SELECT c.name FROM orders o JOIN customer c ON c.id = o.customer_id");
    changing.insert(Requirement::prepare("b".into(), Arc::new(other)));
    assert_ne!(found(&mut finder, &changing), before);
    assert_eq!(found(&mut finder, &changing), found(&mut SavingsFinder::default(), &changing));
}
