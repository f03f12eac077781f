//! What the run-time objective shares, and that it keeps the rows.

use std::sync::Arc;

use braid_schema::Flow;
use expect_test::{Expect, expect};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::differential::{check_flow, seeds};
use super::{filling_tables, multi_flow, queries, requirements};
use crate::consolidation::run_time::replan;
use crate::consolidation::{CostModel, Plan, Planner, RunTime};
use crate::cost::tests::statistics;
use crate::cost::{Statistics, Storage};

/// Fuses all that can be fused, whatever it costs.
#[derive(Debug)]
struct Eager(Statistics);

impl CostModel for Eager {
    fn cost(&self, _: &Plan) -> f64 {
        0.0
    }

    fn choose(&self, planner: &Planner<'_>) -> Plan {
        replan(planner, &self.0, f64::INFINITY)
    }
}

fn shop(mut of_table: impl FnMut(u64) -> (u64, Storage)) -> Statistics {
    statistics(&[("customer", 100_000), ("orders", 1_000_000), ("item", 5_000_000)].map(|(name, rows)| {
        let (rows, storage) = of_table(rows);
        (name, rows, storage)
    }))
}

fn merged(scripts: &[String], model: impl CostModel + 'static) -> Flow {
    let mut merged = multi_flow(requirements(scripts));
    merged.set_cost_model(Some(Arc::new(model)));
    merged.runnable_flow().unwrap()
}

/// Checks the rows, and shows the steps that are stored.
fn check(storage: Storage, queries: &[impl AsRef<str>], expected: Expect) {
    let scripts = filling_tables(queries);
    let flow = merged(&scripts, RunTime::new(shop(|rows| (rows, storage))));
    check_flow(&queries::rows(&mut ChaCha8Rng::seed_from_u64(1)), &scripts.concat(), &flow);
    let topology = flow.topology();
    let stored = flow.step_ids().filter(|id| topology.outgoing(*id).len() > 1);
    expected.assert_eq(
        &stored.map(|id| format!("{} x{}\n", flow.step(id).label(), topology.outgoing(id).len())).collect::<String>(),
    );
}

/// The query once for each value in place of `#`.
fn variants(query: &str) -> Vec<String> {
    (1..5).map(|value| query.replace('#', &value.to_string())).collect()
}

const UNALIKE: [&str; 2] = ["SELECT id, status FROM orders", "SELECT max(amount) AS most FROM orders WHERE day > 2"];

#[test]
fn a_table_is_read_again_and_a_file_is_read_once() {
    check(Storage::Table, &UNALIKE, expect![""]);
    check(Storage::File, &UNALIKE, expect!["SOURCE x2\n"]);
}

#[test]
fn a_large_join_is_computed_again_and_an_equal_aggregate_is_stored() {
    let join = "FROM orders o JOIN item i ON i.order_id = o.id";
    check(Storage::Table, &[format!("SELECT product, status {join}"), format!("SELECT qty, day {join}")], expect![""]);
    check(
        Storage::Table,
        &[0; 2].map(|_| format!("SELECT day, sum(qty) AS v {join} GROUP BY day")),
        expect!["AGGREGATE x2\n"],
    );
}

#[test]
fn aggregates_over_overlapping_rows_roll_up_from_one() {
    let query = "SELECT product, sum(qty * price) AS a, avg(qty) AS b, count(*) AS c, min(price) AS d
        FROM item WHERE qty <> # GROUP BY product";
    check(Storage::Table, &variants(query), expect!["AGGREGATE x4\n"]);
}

#[test]
fn variants_of_a_join_are_joined_once() {
    let query =
        "SELECT c.name, i.price FROM customer c JOIN orders o ON o.customer_id = c.id JOIN item i ON i.order_id = o.id
        WHERE c.tier = # AND c.country = 'a'";
    check(Storage::Table, &variants(query), expect!["JOIN x4\n"]);
}

#[test]
fn a_step_that_can_fail_is_not_fused() {
    let scripts = filling_tables(&variants("SELECT sum(10 / day) AS v FROM orders WHERE day > #"));
    let flow = merged(&scripts, Eager(Statistics::default()));
    let dividing =
        flow.step_ids().filter(|id| flow.step(*id).operation.expressions().iter().any(|(_, it)| it.can_fail()));
    assert_eq!(dividing.count(), 4, "{flow}");
}

#[test]
fn arithmetic_that_could_overflow_stays_with_the_rows_of_those_who_ask_for_it() {
    let is_fused = |other: &str| {
        let queries = [("qty * 2", "< 100"), (other, "> 5")];
        let queries = queries.map(|(value, test)| format!("SELECT sum({value}) AS v FROM item WHERE qty {test}"));
        let mut merged = multi_flow(requirements(&filling_tables(&queries)));
        merged.set_cost_model(Some(Arc::new(Eager(shop(|rows| (rows, Storage::Table))))));
        let plan = merged.plan();
        plan.graph().step_ids().any(|id| plan.graph().step(id).label() == "AGGREGATE" && plan.used_by(id).len() > 1)
    };
    assert_eq!(["qty * 2", "qty"].map(is_fused), [true, false]);
}

#[test]
fn marks_cross_every_kind_of_step_that_takes_them() {
    for query in [
        "SELECT id FROM orders WHERE day > # AND id IN (SELECT order_id FROM item WHERE qty > #)",
        "SELECT id FROM orders WHERE id IN (SELECT order_id FROM item GROUP BY order_id HAVING sum(qty) > # * 3)",
        "SELECT id FROM orders o WHERE day = # AND NOT EXISTS (SELECT 1 FROM item s WHERE s.order_id = o.id AND s.qty > o.day)",
        "SELECT id FROM orders o WHERE day < # AND amount < (SELECT avg(qty) FROM item s WHERE s.order_id = o.id)",
        "SELECT id FROM orders WHERE day < # AND amount < (SELECT avg(qty) FROM item WHERE price > #)",
        "SELECT c.id, count(o.id) AS n FROM customer c LEFT JOIN orders o ON o.customer_id = c.id AND o.day > # GROUP BY c.id",
        "SELECT c.id, o.day FROM customer c LEFT JOIN orders o ON o.customer_id = c.id WHERE c.tier > #",
        "SELECT count(*) AS n, sum(qty) AS v, avg(qty) AS m FROM item WHERE qty > # + 3",
        "SELECT product, count(DISTINCT qty) AS n FROM item WHERE price < # GROUP BY product",
        "SELECT status FROM orders WHERE day = # UNION ALL SELECT status FROM orders WHERE day = # + 1",
        "SELECT a.v, b.v AS w FROM (SELECT sum(qty) AS v FROM item WHERE price = #) a, (SELECT sum(qty) AS v FROM item WHERE price = 0) b",
    ] {
        let scripts = filling_tables(&variants(query));
        let flow = merged(&scripts, Eager(shop(|rows| (rows, Storage::Table))));
        assert!(flow.to_string().contains("mark_"), "{query}\n{flow}");
        (0..4).for_each(|seed| {
            check_flow(&queries::rows(&mut ChaCha8Rng::seed_from_u64(seed)), &scripts.concat(), &flow)
        });
    }
}

/// The query with other constants in some of its comparisons.
fn varied(query: &str, rng: &mut ChaCha8Rng) -> String {
    let words: Vec<_> = query.split(' ').collect();
    let vary = |(at, word): (usize, &&str)| match word.get(..1) {
        _ if at == 0 || !["<", "<=", ">", ">=", "<>", "="].contains(&words[at - 1]) || rng.random_ratio(1, 3) => {
            word.to_string()
        }
        Some("1" | "2" | "3" | "4") => format!("{}{}", rng.random_range(0..5), &word[1..]),
        Some("'") => format!("'{}{}", ["a", "b", "c"].choose(rng).unwrap(), &word[2..]),
        _ => word.to_string(),
    };
    words.iter().enumerate().map(vary).collect::<Vec<_>>().join(" ")
}

#[test]
fn whatever_is_fused_stored_or_copied_the_rows_stay_the_same() {
    for seed in seeds(50) {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let originals = [queries::query(&mut rng), queries::query(&mut rng)];
        let queries: Vec<_> =
            originals.iter().cycle().take(rng.random_range(3..7)).map(|it| varied(it, &mut rng)).collect();
        let scripts = filling_tables(&queries);
        let statistics = shop(|_| {
            (
                10u64.pow(rng.random_range(0..9)),
                *[Storage::Table, Storage::Table, Storage::File].choose(&mut rng).unwrap(),
            )
        });
        let flow = if seed % 4 == 0 {
            merged(&scripts, RunTime::new(statistics))
        } else {
            merged(&scripts, Eager(statistics))
        };
        check_flow(&queries::rows(&mut rng), &scripts.join("\n"), &flow);
    }
}

#[test]
fn a_source_is_not_read_again_across_a_write_to_it() {
    let scripts = [
        "CREATE TABLE big AS SELECT id, amount FROM orders WHERE amount > 2;",
        "CREATE TABLE a AS SELECT 1 AS one FROM big; CREATE TABLE b AS SELECT count(*) AS n FROM big;",
        "INSERT INTO item SELECT a.order_id, b.product, 1, 1 FROM item a JOIN item b ON a.qty = b.qty; CREATE TABLE c AS SELECT qty FROM item;",
    ]
    .map(String::from);
    check_flow(
        &queries::rows(&mut ChaCha8Rng::seed_from_u64(1)),
        &scripts.concat(),
        &merged(&scripts, RunTime::default()),
    );
}
