//! SQLite is the judge: a rewritten or merged flow must leave the rows that the original scripts leave.

use std::sync::Arc;

use braid_formats::sql_export;
use braid_schema::{Dialect, Flow};
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rusqlite::Connection;
use rusqlite::types::Value;

use super::{SHOP, filling_tables, import, multi_flow, queries, requirements};
use crate::Cancel;
use crate::consolidation::{Choice, CostModel, MultiFlow, Plan, Reach, Requirement, RunTime};
use crate::rewrite::standardize;

/// Every table after a script has run, with its column names and its sorted rows.
fn tables_after(data: &str, script: &str) -> Vec<(String, Vec<String>, Vec<String>)> {
    let database = Connection::open_in_memory().unwrap();
    database.execute_batch(&[SHOP, data, script].concat()).unwrap_or_else(|error| panic!("{error} in\n{script}"));
    let mut names = database.prepare("SELECT name FROM sqlite_schema ORDER BY name").unwrap();
    let tables = names.query_map([], |row| row.get::<_, String>(0)).unwrap().map(Result::unwrap).map(|name| {
        let mut query = database.prepare(&format!("SELECT * FROM \"{}\"", name.replace('"', "\"\""))).unwrap();
        let columns: Vec<String> = query.column_names().map(str::to_owned).collect();
        let rows =
            query.query_map([], |row| Ok((0..columns.len()).map(|at| row.get_unwrap(at)).collect::<Vec<Value>>()));
        let mut rows: Vec<_> = rows.unwrap().map(|row| format!("{:?}", row.unwrap())).collect();
        rows.sort();
        (name, columns, rows)
    });
    tables.collect()
}

pub(crate) fn check_flow(data: &str, original: &str, flow: &Flow) {
    let script =
        sql_export::script(flow, Dialect::Sqlite).unwrap_or_else(|error| panic!("{error} in\n{original}\n{flow}"));
    let (expected, found) = (tables_after(data, original), tables_after(data, &script));
    assert!(expected == found, "{original}\n{flow}\n{script}\n{expected:?}\n{found:?}");
}

/// `BRAID_SEEDS` asks for a longer run than the usual one.
pub(crate) fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("BRAID_SEEDS").map_or(usual, |count| count.parse().unwrap())
}

/// The scripts are in an order in which they can run.
fn check(scripts: &[&str]) {
    let data = queries::rows(&mut ChaCha8Rng::seed_from_u64(1));
    let reversed: Vec<_> = scripts.iter().rev().collect();
    check_flow(&data, &scripts.concat(), &multi_flow(requirements(&reversed)).runnable_flow().unwrap());
}

#[test]
fn standardizing_keeps_the_rows() {
    for seed in seeds(60) {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let script = filling_tables(&[queries::query(&mut rng)]).concat();
        check_flow(&queries::rows(&mut rng), &script, &standardize(&import(&script)).flow);
    }
}

#[test]
fn a_multi_flow_gives_the_rows_of_its_requirements() {
    for seed in seeds(40) {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let count = rng.random_range(2..9);
        let scripts = filling_tables(&queries::family(&mut rng, count));
        let flow = multi_flow(requirements(&scripts)).runnable_flow().unwrap();
        check_flow(&queries::rows(&mut rng), &scripts.join("\n"), &flow);
    }
}

/// Picks pile up, so that each alternative also meets those of other requirements.
#[test]
fn every_alternative_gives_the_same_rows_under_both_objectives() {
    for seed in seeds(4) {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let scripts = filling_tables(&queries::family(&mut rng, 4));
        let (data, all) = (queries::rows(&mut rng), requirements(&scripts));
        let mut merged = multi_flow(all.clone());
        merged.set_cost_model(objective(seed));
        for member in &all {
            let mut alternatives = merged.alternatives(member.name(), &Cancel::default()).unwrap();
            alternatives.shuffle(&mut rng);
            for alternative in alternatives {
                merged.insert(Requirement::picked(member.name().clone(), member.flow().clone(), alternative.choice));
                assert_eq!(merged.integration(member.name()), Some(alternative.integration));
                assert_eq!(merged.cost(), alternative.cost);
                check_flow(&data, &scripts.join("\n"), &merged.runnable_flow().unwrap());
            }
        }
    }
}

/// The fewest steps for even seeds, and run time for odd ones.
fn objective(seed: u64) -> Option<Arc<dyn CostModel>> {
    (seed % 2 == 1).then(|| Arc::new(RunTime::default()) as Arc<dyn CostModel>)
}

#[test]
fn counts_that_follow_each_change_are_those_of_the_whole_plan() {
    for seed in seeds(3) {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let flows = queries::family(&mut rng, 24);
        let choices = [Reach::All, Reach::All, Reach::All, Reach::FullMatches, Reach::Sources, Reach::Nothing];
        let mut merged = MultiFlow::default();
        for _ in 0..40 {
            let name = format!("r{}", rng.random_range(0..16));
            if rng.random_ratio(1, 4) {
                merged.remove(&name);
            } else {
                let flow = import(&format!("CREATE TABLE {name} AS {};", flows.choose(&mut rng).unwrap()));
                let choice = Choice::Reach(*choices.choose(&mut rng).unwrap());
                merged.insert(Requirement::picked(name.into(), Arc::new(flow), choice));
            }
            let fresh = multi_flow(merged.requirements().cloned()).plan();
            for member in merged.requirements() {
                assert_eq!(merged.integration(member.name()), Some(fresh.integration(member.name())), "seed {seed}");
            }
        }
    }
}

#[test]
fn a_multi_flow_depends_only_on_the_set_of_its_requirements() {
    let steps = |plan: Plan| {
        let step = |id| (plan.step_key(id), plan.graph().describe(id), plan.used_by(id).to_vec());
        plan.graph().step_ids().map(step).collect::<std::collections::BTreeSet<_>>()
    };
    let mut rng = ChaCha8Rng::seed_from_u64(7);
    let mut queries = queries::family(&mut rng, 14);
    queries.push("SELECT c.name FROM customer c JOIN item i ON i.qty = c.tier WHERE c.tier > 2".into());
    queries.push("SELECT name FROM customer WHERE tier > 1".into());
    let mut all = requirements(&filling_tables(&queries));
    for _ in 0..20 {
        all.shuffle(&mut rng);
        let mut changed = multi_flow(all.clone());
        let (removed, kept) = all.split_at(rng.random_range(0..all.len()));
        assert!(changed.subgraph(kept[0].name()).is_some(), "one that is kept must not outlast the removals");
        removed.iter().for_each(|requirement| assert!(changed.remove(requirement.name())));
        let from_neighbours = changed.subgraph(kept[0].name()).unwrap();

        assert_eq!(changed.plan(), multi_flow(kept.iter().rev().cloned()).plan());
        assert_eq!(steps(from_neighbours), steps(changed.plan().used_by_one(kept[0].name())));
    }
}

#[test]
fn readers_run_after_writers() {
    check(&[
        "CREATE TABLE big AS SELECT id, amount FROM orders WHERE amount > 2;",
        "CREATE VIEW open AS SELECT b.id FROM big b JOIN orders o ON o.id = b.id WHERE o.amount > 2;",
        "CREATE TABLE total AS SELECT count(*) AS n FROM open;",
    ]);
}

#[test]
fn scans_on_the_two_sides_of_a_write_differ() {
    check(&[
        "CREATE TABLE earlier AS SELECT count(*) AS n FROM item;
         INSERT INTO item SELECT order_id, product, qty + 1, price FROM item WHERE qty > 2;
         CREATE TABLE later AS SELECT count(*) AS n FROM item;",
        "CREATE TABLE other AS SELECT count(*) AS n FROM item;",
    ]);
}

#[test]
fn temporary_tables_of_one_name_stay_apart() {
    check(&[
        "CREATE TEMP TABLE t AS SELECT id FROM orders; CREATE TABLE a AS SELECT id FROM t; DROP TABLE t;",
        "CREATE TEMP TABLE t AS SELECT id FROM customer; CREATE TABLE b AS SELECT id FROM t; DROP TABLE t;",
    ]);
}

#[test]
fn writers_that_only_add_rows_all_run() {
    check(&[
        "INSERT INTO customer (id) SELECT customer_id FROM orders;",
        "INSERT INTO customer (id, tier) SELECT order_id, qty FROM item;",
        "CREATE TABLE total AS SELECT count(*) AS n FROM customer;",
    ]);
}

#[test]
fn names_and_texts_stay_text() {
    check(&[
        r#"CREATE TABLE "a""; --" AS SELECT 'x''; --\' AS "b"" c", - -1 AS "order", name FROM customer WHERE name <> '--';"#,
    ]);
}

#[test]
fn a_name_in_the_default_schema_is_the_bare_name() {
    check(&[
        "INSERT INTO main.item (qty) SELECT day FROM orders;",
        "CREATE TABLE a AS SELECT count(*) AS n FROM item;",
    ]);
    check(&[
        "INSERT INTO item (qty) SELECT day FROM orders;",
        "CREATE TABLE a AS SELECT count(*) AS n FROM main.item;",
    ]);
}

#[test]
fn derivations_that_follow_their_joins_keep_their_values() {
    let rows = "(SELECT id AS k, customer_id, 1 AS one, amount * 2 AS twice FROM orders WHERE day > 1)";
    let queries = [
        format!(
            "SELECT one, twice, name FROM {rows} o JOIN customer c ON c.id = o.customer_id JOIN item ON order_id = k"
        ),
        format!("SELECT one, name FROM customer c LEFT JOIN {rows} o ON c.id = o.customer_id"),
        format!("SELECT one, name FROM customer c JOIN {rows} o ON c.id = o.twice"),
        format!("SELECT a.twice, b.one FROM {rows} a JOIN {rows} b ON a.k = b.customer_id"),
        format!("WITH w AS {rows} SELECT a.twice, b.x FROM w a JOIN (SELECT k, twice + 1 AS x FROM w) b ON a.k = b.k"),
    ];
    check(&filling_tables(&queries).iter().map(String::as_str).collect::<Vec<_>>());
}
