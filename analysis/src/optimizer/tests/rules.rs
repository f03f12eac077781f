//! What each rule offers, whatever it costs, and where it declines.

use braid_schema::{Edge, EdgeKind, SideEffect, StepKind};
use expect_test::{Expect, expect};

use super::*;
use crate::consolidation::tests::import;
use crate::rewrite::{self, JoinGroup, Part, Parts, Rewrite, Tree};

/// The offers of a rule at every step of a flow.
fn offers(flow: &Flow, rule: impl Fn(&Parts, &Part, &Tree, &[usize]) -> Vec<String>) -> String {
    let parts = Parts::of(flow);
    let of_part = |part: &Part| -> Vec<_> {
        part.tree.paths().iter().flat_map(|path| rule(&parts, part, part.tree.at(path), path)).collect()
    };
    parts.parts.iter().flat_map(of_part).collect::<Vec<_>>().join("; ").replace('"', "")
}

fn whats(rewrites: impl IntoIterator<Item = Rewrite>) -> Vec<String> {
    rewrites.into_iter().map(|rewrite| rewrite.what).collect()
}

fn table(select: &str) -> Flow {
    import(&format!("CREATE TABLE r AS {select}"))
}

fn selections(flow: &Flow) -> String {
    offers(flow, |parts, _, node, _| whats(rewrite::early_selections(parts, node)))
}

fn check(found: String, expected: Expect) {
    expected.assert_eq(&found);
}

#[test]
fn a_selection_moves_unless_that_changes_rows_or_errors() {
    let moves = |select| selections(&table(select));
    check(
        moves("SELECT id FROM orders JOIN item ON order_id = id WHERE qty > 1"),
        expect!["move filter (qty > 1) before join (order_id = id)"],
    );
    for declined in [
        "SELECT id FROM orders LEFT JOIN item ON order_id = id WHERE qty > 1",
        "SELECT id FROM orders JOIN item ON order_id = id WHERE 10 / qty > 1",
        "SELECT id FROM orders JOIN item ON order_id = id WHERE qty * price > 1",
        "SELECT id FROM orders JOIN item ON order_id = id WHERE qty > random()",
        "SELECT * FROM (SELECT * FROM orders ORDER BY day LIMIT 3) o WHERE amount > 1",
        "SELECT * FROM (SELECT *, rank() OVER (ORDER BY day) AS n FROM orders) o WHERE amount > 1",
    ] {
        let crossed = moves(declined).to_lowercase();
        assert!(
            ["join", "limit", "window"].iter().all(|step| !crossed.contains(&format!("before {step}"))),
            "{crossed}"
        );
    }
}

#[test]
fn a_text_that_is_converted_gets_no_further_rows() {
    let from = "FROM orders JOIN item ON order_id = id";
    let moves = |condition: &str| selections(&table(&format!("SELECT id {from} WHERE {condition}")));
    for condition in [
        "product = 5",
        "trim(product) = 5",
        "coalesce(product, '0') = 5",
        "coalesce(product, 0) IS NULL",
        "product || '0' > 5",
        "CASE WHEN qty > 1 THEN product END = 5",
        "product = abs(qty)",
        "product * 1.5 > 1",
        "abs(product) > 1",
    ] {
        assert_eq!(moves(condition), "", "{condition}");
    }
    for condition in ["trim(product) = '5'", "length(product) = 5", "coalesce(qty, 0) = 5"] {
        assert!(moves(condition).contains("before join"), "{condition}");
    }
    let derived = selections(&table(&format!("SELECT * FROM (SELECT id, trim(product) AS p {from}) i WHERE p = 5")));
    assert!(!derived.contains("before join"), "{derived}");
}

#[test]
fn a_big_integer_is_summed_early_and_never_weighted() {
    let flow = import(
        "CREATE TABLE big (k INTEGER, n BIGINT);
        CREATE TABLE r AS SELECT day, sum(n) AS v FROM orders JOIN big ON k = id GROUP BY day",
    );
    let found = offers(&flow, |parts, _, node, _| whats(rewrite::aggregate_before_join(parts, node)));
    assert_eq!([found.matches("aggregate the").count(), found.matches("read big before").count()], [2, 2], "{found}");
}

#[test]
fn a_condition_that_can_fail_never_leaves_its_guard_behind() {
    let flow = table("SELECT * FROM (SELECT *, abs(qty) AS size FROM item) i WHERE size > 0 AND 10 / qty > 1");
    assert_eq!(selections(&flow), "");
}

#[test]
fn nothing_crosses_a_step_with_a_reject_output_or_a_setting() {
    let flow = table("SELECT id FROM orders JOIN item ON order_id = id WHERE qty > 1");
    let join = flow.step_ids().find(|id| flow.step(*id).kind() == StepKind::Join).unwrap();
    let (mut rejecting, mut set) = (flow.clone(), flow);
    let log = rejecting.add_step(Step::new("log", Operation::Pass { effect: SideEffect::Log }));
    rejecting.edges.push(Edge { kind: EdgeKind::Error, ..Edge::data(join, log, 0) });
    set.steps[join.index()].settings.insert("case sensitive".into(), "no".into());
    assert_eq!([selections(&rejecting), selections(&set)], ["", ""]);
}

#[test]
fn a_selection_takes_along_the_step_whose_column_it_reads() {
    let flow =
        table("SELECT * FROM (SELECT *, abs(qty) AS size FROM orders JOIN item ON order_id = id) i WHERE size > 2");
    check(selections(&flow), expect!["move filter (size > 2) with derive before join (order_id = id)"]);
    let failing =
        table("SELECT * FROM (SELECT *, 10 / qty AS size FROM orders JOIN item ON order_id = id) i WHERE size > 2");
    assert_eq!(selections(&failing), "");
}

#[test]
fn joins_are_not_reordered_across_an_outer_join_or_when_the_order_counts() {
    let groups = |flow: &Flow| {
        offers(flow, |parts, part, _, path| {
            let group = JoinGroup::at(parts, &part.tree, path);
            let group = group.filter(|it| it.may_reorder(parts.demand_at(part, &part.tree, path).order));
            group.iter().map(|group| group.inputs.len().to_string()).collect()
        })
    };
    let from = "FROM orders o JOIN item ON order_id = o.id JOIN customer c ON c.id = customer_id";
    assert_eq!(groups(&table(&format!("SELECT qty {from}"))), "3");
    assert_eq!(groups(&table(&format!("SELECT qty {}", from.replacen("JOIN", "LEFT JOIN", 1)))), "2");
    for declined in
        ["qty # LIMIT 3", "qty # ORDER BY day LIMIT 3", "group_concat(name) AS names #", "row_number() OVER () AS n #"]
    {
        assert_eq!(groups(&table(&format!("SELECT {}", declined.replace('#', from)))), "", "{declined}");
    }
    assert_eq!(groups(&import(&format!("INSERT INTO item (qty) SELECT qty {from}"))), "");
}

#[test]
fn only_exact_measures_are_aggregated_early() {
    let shapes = |measure: &str, join: &str| {
        let flow = table(&format!("SELECT day, {measure} AS v FROM orders {join} GROUP BY day"));
        offers(&flow, |parts, _, node, _| whats(rewrite::aggregate_before_join(parts, node)))
            .matches("aggregate the")
            .count()
    };
    let join = "JOIN item ON order_id = id";
    assert_eq!(shapes("sum(qty)", join), 3);
    for measure in ["avg(qty)", "sum(qty * 0.5)", "group_concat(product)", "median(qty)"] {
        assert_eq!(shapes(measure, join), 0, "{measure}");
    }
    // Only the orders can be grouped: a division must not see items without an order, nor a count their NULL rows.
    assert_eq!([shapes("max(10 / qty)", join), shapes("count(qty)", &format!("LEFT {join}"))], [1, 1]);
    assert_eq!([shapes("sum(qty)", "CROSS JOIN item"), shapes("sum(qty)", "JOIN item ON order_id < id")], [0, 0]);
}

#[test]
fn columns_are_pruned_unless_a_step_sees_them_or_they_can_fail() {
    let lost = |select| {
        let flow = table(select);
        let losses = rewrite::prune_columns(&flow).1.into_iter().flat_map(|(_, lost)| lost);
        losses
            .map(|column| flow.column(column).name.clone())
            .collect::<std::collections::BTreeSet<_>>()
            .into_iter()
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(lost("SELECT qty FROM (SELECT qty, abs(price) AS p FROM item) i"), "p price");
    assert_eq!(lost("SELECT qty FROM (SELECT DISTINCT qty, price FROM item) i"), "");
    assert!(!lost("SELECT qty FROM (SELECT qty, 10 / price AS p FROM item) i").contains("price"));
}

#[test]
fn only_cases_that_exclude_each_other_change_places() {
    use Operator::{Divide, Equal, Greater, GreaterOrEqual, Less, LessOrEqual};
    let blocks = |cases: &dyn Fn(ColumnId, ColumnId) -> Vec<Expr>| {
        let mut canvas = Canvas::default();
        let (rows, [amount, kind]) = canvas.source("orders", ["amount", "kind"]);
        let rows = canvas.router("route", cases(amount, kind), rows).remove(0);
        canvas.write("out", &[amount], rows);
        let ports = |block: Vec<RouterCase>| block.into_iter().map(|case| case.port).collect();
        offers(&canvas.finish(), |parts, _, node, _| rewrite::case_blocks(parts, node).into_iter().map(ports).collect())
    };
    let is = |kind, text| Expr::binary(Equal, Expr::Column(kind), Expr::text(text));
    assert_eq!(blocks(&|n, _| vec![compare(n, Less, 5), compare(n, GreaterOrEqual, 5)]), "a; b");
    assert_eq!(blocks(&|n, _| vec![compare(n, LessOrEqual, 5), compare(n, GreaterOrEqual, 5)]), "ab");
    assert_eq!(
        blocks(&|n, _| vec![
            compare(n, Greater, 9),
            compare(n, Equal, 1),
            compare(n, Greater, 5),
            compare(n, Equal, 2)
        ]),
        "abc; d"
    );
    assert_eq!(blocks(&|_, kind| vec![is(kind, "a"), is(kind, "A "), is(kind, "b")]), "ab; c");
    assert_eq!(blocks(&|n, kind| vec![is(kind, "a"), compare(n, Equal, 1)]), "ab");
    let dividing = |n| Expr::binary(Equal, Expr::binary(Divide, Expr::number(1), Expr::Column(n)), Expr::number(1));
    assert_eq!(blocks(&|n, _| vec![compare(n, Equal, 0), Expr::all([compare(n, Equal, 1), dividing(n)])]), "");
}

#[test]
fn cases_are_not_merged_where_the_new_column_would_be_seen() {
    for (effect, expected) in
        [(SideEffect::None, "work out abs(amount) once for the cases of route"), (SideEffect::Log, "")]
    {
        let mut canvas = Canvas::default();
        let (rows, [amount]) = canvas.source("orders", ["amount"]);
        let case = |n| Expr::binary(Operator::Less, Expr::function("abs", vec![Expr::Column(amount)]), Expr::number(n));
        let rows = canvas.router("route", vec![case(1), case(2)], rows).remove(0);
        let rows = canvas.add("next", Operation::Pass { effect }, &[rows]);
        canvas.write("out", &[amount], rows);
        let found = offers(&canvas.finish(), |parts, part, node, _| {
            whats(rewrite::merge_cases(parts, node, part.demand.is_open))
        });
        assert_eq!(found, expected);
    }
}

#[test]
fn a_sort_goes_only_if_it_sorts_by_the_keys_and_nothing_else_needs_it() {
    let variants = |select: &str| {
        let mut flow = table(select);
        for step in &mut flow.steps {
            if let Operation::Aggregate { sorted, .. } = &mut step.operation {
                *sorted = true;
            }
        }
        offers(&flow, |parts, part, node, path| {
            whats(rewrite::other_variant(parts, node, parts.demand_at(part, &part.tree, path).order))
        })
    };
    let select =
        |measure, key| format!("SELECT day, {measure} AS v FROM (SELECT * FROM orders ORDER BY {key}) o GROUP BY day");
    check(
        variants(&select("sum(amount)", "day DESC, id")),
        expect!["replace aggregate, which needs sorted rows, by a step that hashes, and only then remove sort"],
    );
    assert_eq!(variants(&select("sum(amount)", "id, day")), "");
    assert_eq!(variants(&select("group_concat(status)", "day")), "");
    assert_eq!(variants(&(select("sum(amount)", "day") + " LIMIT 2")), "");
}

#[test]
fn the_checker_refuses_a_flow_that_writes_or_reads_something_else() {
    let flow = table("SELECT id FROM orders");
    assert!(rewrite::check(&flow, &flow).is_ok());
    for other in ["SELECT id AS key FROM orders", "SELECT id FROM customer"] {
        assert!(rewrite::check(&flow, &table(other)).is_err(), "{other}");
    }
}
