//! Batch keys, the rewritten plan, and batched against single results in SQLite.

use braid_formats::sql_export;
use braid_schema::{Dialect, Flow, StepKind};
use expect_test::{Expect, expect};
use proptest::prelude::*;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rusqlite::Connection;
use rusqlite::types::Value;

use super::{STEADY, advise, script, scripts};
use crate::Cancel;
use crate::advice::batching::*;
use crate::advice::simulation::{Arrivals, Trial};

const ONE_LOOKUP: &str = "INSERT INTO out (id, name, other) SELECT o.id, name, amount FROM orders o LEFT JOIN customer c ON c.id = customer_id";
const TWO_LOOKUPS: &str = "INSERT INTO out (id, name, other) SELECT o.id, name, product FROM orders o
    JOIN item ON qty > day JOIN customer c ON c.id = customer_id WHERE o.status <> 'x'";

fn options() -> Options {
    let (keys, distinct, cost) = Default::default();
    Options { rate: 4.0, latency_limit: 1000.0, goal: Goal::LeastLatency, keys, distinct, least_saving: 0.05, cost }
}

/// Reading takes 0.3 s, and all else 0.01 s. The day has more values than the other columns.
fn batched(flow: &Flow, options: Options) -> Result<Batching, String> {
    let (input, _, columns) = inputs(flow)[0];
    let distinct = columns.iter().map(|it| (*it, if flow.column(*it).name == "day" { 7 } else { 3 })).collect();
    let seconds = |step: &braid_schema::Step| if step.kind() == StepKind::Source { 0.3 } else { 0.01 };
    advise(flow, &scripts(&[]), seconds, |it| {
        Messages::of(it, input, &Cancel::default())?.batch(&Options { distinct, ..options })
    })
}

#[track_caller]
fn check(sql: &str, expected: Expect) {
    let flow = script(sql);
    let found = batched(&flow, options()).unwrap();
    let keys = found.scheme.iter().map(|it| format!("by {} ({:?})", flow.column(it.column).name, it.kind));
    expected.assert_eq(&keys.chain(found.outline(&flow)).collect::<Vec<_>>().join("\n"));
}

#[test]
fn one_key_needs_no_split() {
    check(
        ONE_LOOKUP,
        expect![[r#"
        by customer_id (Value)
        once: read orders
        once: read customer
        once: join
        each message: write out"#]],
    );
}

#[test]
fn a_deeper_key_gets_a_split_and_a_merge() {
    check(
        TWO_LOOKUPS,
        expect![[r#"
        by customer_id (Value)
        by day (Range)
        once: read orders
        PSplit, and for each day:
          once: read item
          once: join
        PMerge
        once: read customer
        once: join
        each message: filter
        each message: write out"#]],
    );
}

#[test]
fn a_key_is_traced_to_the_message_unless_chance_has_a_part() {
    let keys = |on: &str| {
        let flow =
            script(&format!("INSERT INTO out SELECT name FROM (SELECT {on} AS k FROM orders) JOIN customer ON id = k"));
        Vec::from_iter(batched(&flow, options()).unwrap().scheme.iter().map(|it| flow.column(it.column).name.clone()))
    };
    assert_eq!(keys("customer_id + 1"), ["customer_id"]);
    assert_eq!(keys("customer_id + random()"), [""; 0]);
}

#[test]
fn a_flow_whose_result_depends_on_the_batch_is_told_so() {
    let reasons = [
        "INSERT INTO out SELECT day, count(*) FROM orders GROUP BY day",
        "CREATE TABLE out AS SELECT * FROM orders",
        "DELETE FROM out; INSERT INTO out SELECT * FROM orders",
        "INSERT INTO out SELECT id FROM orders UNION ALL SELECT id FROM customer",
        "INSERT INTO out SELECT name FROM orders FULL JOIN customer c ON c.id = customer_id",
        "INSERT INTO customer (id) SELECT customer_id FROM orders WHERE customer_id NOT IN (SELECT id FROM customer)",
    ];
    expect![[r#"
        "aggregate" combines the rows of several messages
        "write out" replaces its dataset in each run, so each batch would wipe out the one before
        "write out" does its work once for a run, whatever messages there are
        "union" adds rows that no message brings
        "join" combines the rows of several messages
        it reads customer, which it may write too, so a message must see what those before it did"#]]
    .assert_eq(&reasons.map(|sql| batched(&script(sql), options()).unwrap_err()).join("\n"));
}

#[test]
fn single_messages_that_keep_up_need_no_batch() {
    let found = batched(&script(ONE_LOOKUP), Options { rate: 0.1, ..options() }).unwrap();
    assert_eq!((found.pace.verdict, found.pace.size, found.pace.wait), (Verdict::Unneeded, 1.0, 0.0));
}

#[test]
fn under_overload_the_queue_grows_and_order_holds() {
    let found = batched(&script(ONE_LOOKUP), Options { rate: 500.0, latency_limit: 5.0, ..options() }).unwrap();
    let simulated =
        found.simulate(Arrivals { ordered: true, capacity: 500 }, &Trial { count: 3000, ..STEADY }, &Cancel::default());
    assert_eq!((found.pace.verdict, simulated.messages, simulated.out_of_order), (Verdict::Overloaded, 3000, 0));
    assert!(simulated.longest_queue > 2000 && simulated.late_share > 0.5, "{simulated:?}");
}

#[test]
fn a_message_overtakes_the_younger_partitions_and_a_new_one_nobody() {
    let mut tree = PartitionTree::default();
    let overtaken = [7, 8, 8, 9, 7].into_iter().zip(0..).map(|(key, message)| {
        let overtaken = tree.overtaken_by(&[key]);
        tree.enqueue(&[key], message);
        overtaken
    });
    assert_eq!(Vec::from_iter(overtaken), [0, 0, 0, 0, 3]);
    let mut outbound = Outbound::default();
    let released = std::iter::from_fn(|| Some(outbound.release(tree.dequeue(usize::MAX)?.messages)));
    assert_eq!(Vec::from_iter(released), [vec![0], vec![1, 2], vec![3, 4]]);
}

/// In a batch, all messages of a partition are run with the batch key of its first. So a lookup that needed more than the
/// advised keys, or a partition that mixed them, would give other rows.
#[test]
fn batches_give_the_rows_of_single_messages_in_their_order() {
    for (sql, seed) in [ONE_LOOKUP, TWO_LOOKUPS].into_iter().flat_map(|sql| (0..3).map(move |seed| (sql, seed))) {
        let (flow, mut random) = (script(sql), ChaCha8Rng::seed_from_u64(seed));
        let scheme = batched(&flow, options()).unwrap().scheme;
        let keys = Vec::from_iter(scheme.iter().map(|it| flow.column(it.column).name.as_str()));
        let database = Connection::open_in_memory().unwrap();
        let run = |sql: &str| database.execute_batch(sql).unwrap_or_else(|error| panic!("{error} in {sql}"));
        let rows = |sql: &str| -> Vec<Vec<Value>> {
            let mut query = database.prepare(sql).unwrap();
            let width = query.column_count();
            query.query_map([], |row| (0..width).map(|at| row.get(at)).collect()).unwrap().map(Result::unwrap).collect()
        };
        run("CREATE TABLE orders (id, customer_id, amount, status, day); CREATE TABLE inbox AS SELECT * FROM orders;
            CREATE TABLE customer (id, name, country, tier); CREATE TABLE item (order_id, product, qty, price);
            CREATE TABLE out (id, name, other); INSERT INTO item (product, qty) VALUES ('p', 2), ('q', 4), ('r', NULL);
            INSERT INTO customer (id, name) VALUES (1, 'a'), (1, 'b'), (2, 'c'), (NULL, 'd');");
        for id in 0..40 {
            let [customer, amount, day] = [(); 3].map(|()| format!("nullif({}, 0)", random.random_range(0..4)));
            run(&format!(
                "INSERT INTO inbox VALUES ({id}, {customer}, {amount}, '{}', {day})",
                ["x", "y", "z"][id % 3]
            ));
        }
        let exported = sql_export::script(&flow, Dialect::Sqlite).unwrap();
        let results = |batch: String| {
            run(&format!("DELETE FROM orders; DELETE FROM out; {batch}; {exported}"));
            rows("SELECT * FROM out ORDER BY 1, 2, 3")
        };
        let single = (0..40).flat_map(|id| results(format!("INSERT INTO orders SELECT * FROM inbox WHERE id = {id}")));
        let single = Vec::from_iter(single);

        let mut tree = PartitionTree::default();
        for (values, id) in rows(&format!("SELECT {} FROM inbox ORDER BY id", keys.join(", "))).iter().zip(0..) {
            let number = |value: &Value| if let Value::Integer(number) = value { *number as u64 } else { 0 };
            tree.enqueue(&Vec::from_iter(values.iter().map(number)), id);
        }
        let (mut outbound, mut held, mut delivered, mut batches) = (Outbound::default(), Vec::new(), Vec::new(), 0);
        while let Some(batch) = tree.dequeue(6) {
            let ids = Vec::from_iter(batch.messages.iter().map(usize::to_string)).join(", ");
            let (top, first) = (keys[0], batch.messages[0]);
            held.extend(results(format!(
                "INSERT INTO orders SELECT * FROM inbox WHERE id IN ({ids});
                UPDATE orders SET {top} = (SELECT {top} FROM inbox WHERE id = {first})"
            )));
            for id in outbound.release(batch.messages) {
                delivered.extend(held.iter().filter(|row| row[0] == Value::Integer(id as i64)).cloned());
            }
            batches += 1;
        }
        assert!(delivered == single && !single.is_empty() && batches < 14, "{sql}\n{delivered:?}\n{single:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(9), ..ProptestConfig::default() })]

    /// A scan of waiting times stands in for the formulas, also where deeper levels make the cost bend.
    #[test]
    fn the_waiting_time_is_the_least_valid_one(
        (shared, each, deeper) in (0.01..2.0, 0.0..0.3, prop::option::of((0.0..0.5, 1.0..20.0))),
        (rate, partitions, latency_limit) in (0.5..9.0, (1..20).prop_map(f64::from), 1.0..99.0),
    ) {
        let deeper = Vec::from_iter(deeper.map(|(seconds, subpartitions)| Level { seconds, subpartitions }));
        let (cost, load) = (BatchCost { shared, each, deeper }, Load { rate, partitions, latency_limit });
        let is_valid = |wait: &f64| cost.seconds(rate * wait) <= wait + 1e-9 && cost.latency(&load, *wait) <= latency_limit;
        let valid = Vec::from_iter((1..2000).map(|step| f64::from(step) * 0.05).filter(is_valid));
        let [quick, lazy] = [Goal::LeastLatency, Goal::LeastWork].map(|goal| cost.pace(&load, goal));
        match quick.verdict {
            Verdict::Feasible => {
                prop_assert!(is_valid(&quick.wait) && is_valid(&lazy.wait));
                prop_assert!(valid.iter().all(|wait| (quick.wait - 1e-6..=lazy.wait).contains(wait)));
            }
            Verdict::Unneeded => prop_assert!(rate * cost.seconds(1.0) < 1.0),
            Verdict::Overloaded => prop_assert!(valid.is_empty() && (partitions + 1.0) * quick.wait <= latency_limit),
            Verdict::Infeasible => prop_assert!((partitions + 1.0) * cost.seconds(1.0) > latency_limit),
        }
    }
}
