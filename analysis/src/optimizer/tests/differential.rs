//! SQLite is the judge: whatever the statistics say, every proposal must leave the rows that the original leaves.

use std::collections::BTreeSet;

use rand::SeedableRng;
use rand::seq::{IndexedRandom, SliceRandom};

use super::*;
use crate::consolidation::tests::differential::{check_flow, seeds};
use crate::consolidation::tests::{import, queries};
use crate::optimizer::Technique;

/// A random query, or one that aggregates a join.
pub(super) fn script(rng: &mut ChaCha8Rng) -> String {
    if rng.random() {
        return format!("CREATE TABLE r AS {};", queries::query(rng));
    }
    let mut pick = |choices: &[&'static str]| *choices.choose(rng).unwrap();
    let joins = [
        pick(&["JOIN", "JOIN", "LEFT JOIN"]),
        "item i ON i.order_id = o.id",
        pick(&["JOIN customer c ON c.id = o.customer_id", "JOIN customer c ON c.tier = i.qty AND c.id = o.day"]),
        pick(&["", "WHERE c.tier > 1 AND i.price < 5", "WHERE o.status IN (SELECT country FROM customer)"]),
    ];
    let measures = [
        "sum(i.qty)",
        "sum(o.amount)",
        "count(*)",
        "count(i.price)",
        "count(o.day)",
        "min(i.product)",
        "max(c.tier)",
        "avg(i.qty)",
    ];
    let measures = [
        pick(&measures),
        pick(&measures),
        pick(&["count(*)", "sum(i.price) FILTER (WHERE i.qty > 2)", "count(DISTINCT c.name)"]),
    ];
    let key = pick(&["c.country", "o.id", "i.product", "o.status, c.tier", ""]);
    let (keys, grouping) =
        if key.is_empty() { (String::new(), String::new()) } else { (format!("{key}, "), format!("GROUP BY {key}")) };
    let [a, b, c] = measures;
    format!("CREATE TABLE r AS SELECT {keys}{a} AS a, {b} AS b, {c} AS c FROM orders o {} {grouping};", joins.join(" "))
}

/// Gives the best flow.
fn check(script: &str, flow: &Flow, engine: Engine, rng: &mut ChaCha8Rng, fired: &mut BTreeSet<String>) -> Flow {
    let found = optimum(flow, facts(flow, &random_run(flow, rng), engine));
    let data = queries::rows(rng);
    for proposal in found.proposals() {
        assert!(proposal.seconds_after < proposal.seconds_before);
        check_flow(&data, script, &found.flow(&proposal));
    }
    for change in &found.outcome.changes {
        let shapes = ["that hashes", "merge them", " into ", "\" with \"", "\" and \""];
        fired.extend(
            shapes.iter().filter(|it| change.what.contains(**it)).map(|it| format!("{:?}{it}", change.technique)),
        );
        fired.insert(format!("{:?}", change.technique));
    }
    best(flow, &found).0
}

#[test]
fn every_proposal_for_a_query_gives_the_same_rows() {
    let mut fired = BTreeSet::new();
    for seed in seeds(100) {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let script = script(&mut rng);
        let flow = import(&script);
        check(&script, &flow, Engine::Hashing, &mut rng, &mut fired);
        // The dissertation's engine sorts and merges, which the other undoes.
        let merging = check(&script, &flow, Engine::NestedLoop, &mut rng, &mut fired);
        check(&script, &merging, Engine::Hashing, &mut rng, &mut fired);
    }
    let expected = [
        "EarlySelection",
        "FilterOrder",
        "EarlyProjection",
        "JoinOrder",
        "EarlyGroupBy",
        "EarlyGroupBy\" and \"",
        "SortVariantmerge them",
        "SortVariantthat hashes",
    ];
    assert!(expected.iter().all(|it| fired.contains(*it)), "{fired:?}");
}

#[test]
fn every_row_takes_the_path_that_a_case_expression_gives_it() {
    use Operator::{Equal, Greater, IsNull, Less};
    let mut fired = BTreeSet::new();
    for seed in seeds(40) {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let mut canvas = Canvas::default();
        let (rows, [id, amount, status]) = canvas.source("orders", ["id", "amount", "status"]);
        let upper = |text| Expr::binary(Equal, Expr::function("upper", vec![Expr::Column(status)]), Expr::text(text));
        let numbers =
            [(Equal, 1), (Equal, 2), (Greater, 2), (Less, 1), (Greater, 3)].map(|(it, n)| compare(amount, it, n));
        let mut conditions = match rng.random() {
            true => [&numbers[..], &[Expr::unary(IsNull, Expr::Column(amount))]].concat(),
            false => vec![upper("A"), upper("B"), upper("C"), upper("A"), compare(amount, Less, 2)],
        };
        conditions.shuffle(&mut rng);
        conditions.truncate(4);
        let name = |column| canvas.0.flow.column(column).name.clone();
        let branches: Vec<_> =
            conditions.iter().zip(0..).map(|(it, n)| format!("WHEN {} THEN {n}", it.spell(&name))).collect();
        let mut script = String::new();
        for (rows, path) in canvas.router("route", conditions, rows).into_iter().zip(0..) {
            canvas.write(&format!("p{path}"), &[id, amount], rows);
            let case = format!("CASE {} ELSE 4 END", branches.join(" "));
            script +=
                &format!("CREATE TABLE p{path} AS SELECT id AS c0, amount AS c1 FROM orders WHERE {case} = {path};");
        }
        let engine = [Engine::Hashing, Engine::NestedLoop][seed as usize % 2];
        check(&script, &canvas.finish(), engine, &mut rng, &mut fired);
    }
    assert!(
        [Technique::SwitchOrder, Technique::SwitchMerge].iter().all(|it| fired.contains(&format!("{it:?}"))),
        "{fired:?}"
    );
}

/// With `R` = {(1, 10), (1, 20)} and `S` = {1, 1} the sum is 60, and not the 30 of two plain early aggregates.
#[test]
fn every_shape_of_an_early_aggregate_counts_the_duplicates_of_the_other_side() {
    let data = "INSERT INTO item (order_id, qty) VALUES (1, 10), (1, 20); INSERT INTO orders (id) VALUES (1), (1);";
    let script = "CREATE TABLE r AS SELECT o.id, sum(qty) AS s, count(*) AS n, count(qty) AS m FROM item JOIN orders o ON o.id = order_id GROUP BY o.id;";
    let parts = crate::rewrite::Parts::of(&import(script));
    let tree = &parts.parts[0].tree;
    let shapes = |path: Vec<usize>| {
        let found = crate::rewrite::aggregate_before_join(&parts, tree.at(&path));
        found.into_iter().map(move |shape| tree.replaced(&path, shape.tree))
    };
    let shapes: Vec<_> = tree.paths().into_iter().flat_map(shapes).collect();
    assert_eq!(shapes.len(), 3);
    shapes.into_iter().for_each(|shape| check_flow(data, script, &parts.assemble(&[shape])));
}
