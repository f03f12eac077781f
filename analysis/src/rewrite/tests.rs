//! Where the standard form puts each condition, and that it keeps the rows.

use braid_schema::{Edge, EdgeKind, Flow, Operation, SideEffect, Step, StepKind};
use expect_test::{Expect, expect};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::standardize::{RULES, apply, standardize};
use crate::consolidation::tests::{differential, import, queries};

/// Each filter and join condition of the standard form, and the step that a filter follows.
fn check_flow(flow: &Flow, expected: Expect) {
    let traced = standardize(flow);
    let standard = &traced.flow;
    assert_eq!(standardize(standard).flow.to_string(), standard.to_string());
    let topology = standard.topology();
    let name = |column| standard.column(column).name.clone();
    let mut lines = Vec::new();
    for step in standard.step_ids() {
        assert_eq!(standard.step(step).name, flow.step(traced.origins[step.index()]).name);
        let upstream = std::iter::successors(Some(step), |step| Some(topology.inputs(*step).first()?.from));
        let after = upstream.map(|step| standard.step(step)).find(|step| step.kind() != StepKind::Filter).unwrap();
        let after = after.operation.datasets_read().first().map_or(after.label(), |dataset| &dataset.name);
        match &standard.step(step).operation {
            Operation::Filter { condition } => lines.push(format!("{} after {after}", condition.spell(&name))),
            Operation::Join { condition, .. } => lines.push(format!("join on {}", condition.spell(&name))),
            _ => {}
        }
    }
    lines.sort();
    expected.assert_eq(&lines.join("; "));
}

fn check(sql: &str, expected: Expect) {
    check_flow(&import(sql), expected);
}

#[test]
fn conjunctions_are_split_and_factored() {
    check(
        "SELECT id FROM orders WHERE day = 1 AND amount = 2 OR day = 1 AND amount = 3",
        expect!["amount = 2 OR amount = 3 after orders; day = 1 after orders"],
    );
}

#[test]
fn a_filter_crosses_a_rename_but_not_the_computation_it_reads() {
    check(
        "SELECT x FROM (SELECT amount * 2 AS x, id AS y FROM orders) t WHERE x > 1 AND y > 2",
        expect!["1 < x after DERIVE; 2 < id after orders"],
    );
}

#[test]
fn a_filter_crosses_a_sort_but_not_a_limit() {
    check("SELECT id FROM (SELECT id FROM orders ORDER BY id) t WHERE id > 1", expect!["1 < id after orders"]);
    check("SELECT id FROM (SELECT id FROM orders ORDER BY id LIMIT 3) t WHERE id > 1", expect!["1 < id after LIMIT"]);
}

#[test]
fn conditions_find_their_side_of_an_inner_join() {
    check(
        "SELECT qty FROM orders, item WHERE order_id = id AND qty > 1 AND day > 2",
        expect!["1 < qty after item; 2 < day after orders; join on id = order_id"],
    );
}

#[test]
fn on_and_where_go_opposite_ways_in_an_outer_join() {
    let join = "SELECT qty FROM orders LEFT JOIN item ON order_id = id";
    check(
        &format!("{join} WHERE qty > 1 AND day > 2"),
        expect!["1 < qty after JOIN; 2 < day after orders; join on id = order_id"],
    );
    check(&format!("{join} AND qty > 1 AND day > 2"), expect!["1 < qty after item; join on 2 < day AND id = order_id"]);
    check(
        "SELECT qty FROM orders FULL JOIN item ON order_id = id AND qty > 1 WHERE day > 2",
        expect!["2 < day after JOIN; join on 1 < qty AND id = order_id"],
    );
}

#[test]
fn a_filter_crosses_a_lookup_unless_it_reads_the_result() {
    check(
        "SELECT id FROM (SELECT id, (SELECT max(qty) AS m FROM item) AS m FROM orders) t WHERE id > 1 AND m > 2",
        expect!["1 < id after orders; 2 < m after LOOKUP"],
    );
}

#[test]
fn only_a_filter_on_whole_groups_crosses_a_grouping() {
    check(
        "SELECT n FROM (SELECT day, count(*) AS n FROM orders GROUP BY day) t WHERE day > 1",
        expect!["1 < day after orders"],
    );
    check("SELECT n FROM (SELECT count(*) AS n FROM orders) t WHERE 'a' = 'b'", expect!["'a' = 'b' after AGGREGATE"]);
    check(
        "SELECT n FROM (SELECT id, day, count(*) OVER (PARTITION BY day) AS n FROM orders) t WHERE day > 1 AND id > 2",
        expect!["1 < day after orders; 2 < id after WINDOW"],
    );
}

#[test]
fn a_filter_crosses_a_union_that_converts_nothing() {
    check(
        "SELECT id FROM (SELECT id FROM orders UNION ALL SELECT id FROM customer) u WHERE id > 5",
        expect!["5 < id after customer; 5 < id after orders"],
    );
    check(
        "SELECT id FROM (SELECT id FROM orders UNION ALL SELECT name FROM customer) u WHERE id > 5",
        expect!["5 < id after UNION"],
    );
}

#[test]
fn a_condition_that_can_fail_stays_behind_its_guards() {
    check(
        "SELECT id FROM orders JOIN item ON order_id = id WHERE 10 / qty > 1 AND qty <> 0",
        expect!["1 < 10 / qty after JOIN; join on id = order_id; qty <> 0 after item"],
    );
}

#[test]
fn nothing_crosses_a_non_deterministic_step_or_one_with_two_readers() {
    check("SELECT r FROM (SELECT id, random() AS r FROM orders) t WHERE id > 1", expect!["1 < id after DERIVE"]);
    check(
        "WITH t AS (SELECT DISTINCT day FROM orders) SELECT day FROM t WHERE day > 1 UNION ALL SELECT day FROM t",
        expect!["1 < day after DISTINCT"],
    );
}

#[test]
fn nothing_crosses_a_step_with_a_reject_output() {
    let mut flow = import("SELECT x FROM (SELECT id, amount * 2 AS x FROM orders) t WHERE id > 1");
    let derive = flow.step_ids().find(|step| flow.step(*step).kind() == StepKind::Derive).unwrap();
    let log = flow.add_step(Step::new("log", Operation::Pass { effect: SideEffect::Log }));
    flow.edges.push(Edge { kind: EdgeKind::Error, ..Edge::data(derive, log, 0) });
    check_flow(&flow, expect!["1 < id after DERIVE"]);
}

fn with_setting(kind: StepKind, sql: &str) -> Flow {
    let mut flow = import(sql);
    let step = flow.steps.iter_mut().find(|step| step.kind() == kind).unwrap();
    step.settings.insert("case sensitive".into(), "FALSE".into());
    flow
}

#[test]
fn a_condition_with_a_setting_stays_in_its_step() {
    let join = "SELECT id FROM orders JOIN item ON order_id = id";
    check_flow(
        &with_setting(StepKind::Filter, &format!("{join} WHERE product = status")),
        expect!["join on id = order_id; product = status after JOIN"],
    );
    check_flow(
        &with_setting(StepKind::Join, "SELECT id FROM orders JOIN item ON id = order_id WHERE product = status"),
        expect!["join on id = order_id; product = status after JOIN"],
    );
}

#[test]
fn a_filter_crosses_a_setting_only_on_a_step_that_takes_rows_singly() {
    let distinct = "SELECT day FROM (SELECT DISTINCT day, status FROM orders) t WHERE day > 1";
    check_flow(&with_setting(StepKind::Distinct, distinct), expect!["1 < day after DISTINCT"]);
    let derive = "SELECT s FROM (SELECT day, upper(status) AS s FROM orders) t WHERE day > 1";
    check_flow(&with_setting(StepKind::Derive, derive), expect!["1 < day after orders"]);
}

/// SQLite is the judge. Each rule gets the queries that it changes, with the conjunctions split and no other rule.
#[test]
fn each_rule_alone_keeps_the_rows() {
    let mut rng = ChaCha8Rng::seed_from_u64(3);
    let results = [
        "SELECT status AS k, amount + 1 AS v FROM orders",
        "SELECT status AS k, amount AS v FROM orders ORDER BY day",
        "SELECT status AS k, (SELECT max(qty) FROM item) AS v FROM orders",
        "SELECT status AS k, count(amount) AS v FROM orders GROUP BY status",
        "SELECT status AS k, sum(day) OVER (PARTITION BY status) AS v FROM orders",
        "SELECT status AS k, day AS v FROM orders UNION ALL SELECT country, tier FROM customer",
    ];
    let mut selects: Vec<_> =
        results.map(|rows| format!("SELECT k, v FROM ({rows}) x WHERE k <> 'a' AND v > 1")).into();
    selects.extend([
        "SELECT id FROM (SELECT * FROM orders ORDER BY day) o WHERE amount > 2".into(),
        "SELECT id FROM (SELECT *, day + 1 AS next FROM orders) o WHERE amount > 2 AND next > 2".into(),
        "SELECT id FROM orders WHERE day > 2 AND amount > (SELECT min(qty) FROM item)".into(),
        "SELECT status FROM orders GROUP BY status HAVING status <> 'a' AND count(*) > 1".into(),
    ]);
    selects.extend((0..40).map(|_| queries::query(&mut rng)));
    let mut unused: Vec<_> = RULES.iter().map(|(name, _)| *name).collect();
    for script in selects.iter().map(|select| format!("CREATE TABLE r AS {select};")) {
        let flow = import(&script);
        let split = apply(&[], &flow).flow;
        differential::check_flow(&queries::rows(&mut rng), &script, &split);
        for rule in RULES {
            let rewritten = apply(&[*rule], &flow).flow;
            if rewritten != split {
                unused.retain(|name| *name != rule.0);
                queries::shops(&mut rng).for_each(|data| differential::check_flow(&data, &script, &rewritten));
            }
        }
    }
    assert_eq!(unused, [""; 0]);
}
