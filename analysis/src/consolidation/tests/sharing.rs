//! Which steps requirements share.

use std::sync::Arc;

use braid_schema::{Operation, StepKind};
use expect_test::{Expect, expect};

use super::{filling_tables, import_over, multi_flow, requirements};
use crate::consolidation::{Integration, MultiFlow, Requirement};

/// The steps that read, filter, join and group rows, with their users.
fn summary(multi_flow: &MultiFlow) -> String {
    let plan = multi_flow.plan();
    let flow = plan.flow().unwrap();
    let name = |column| flow.column(column).name.clone();
    let line = |step| {
        let text = match &flow.step(step).operation {
            Operation::Source { dataset, columns } => {
                let mut columns: Vec<_> = columns.iter().copied().map(name).collect();
                columns.sort();
                format!("read {dataset}: {}", columns.join(", "))
            }
            Operation::Filter { condition } => format!("filter {}", condition.normalize(&name).spell(&name)),
            Operation::Join { condition, .. } => format!("join on {}", condition.normalize(&name).spell(&name)),
            other if [StepKind::Aggregate, StepKind::Limit].contains(&other.kind()) => {
                other.kind().name().to_lowercase()
            }
            _ => return None,
        };
        Some(format!("{}: {text}\n", plan.used_by(step).join(" ")))
    };
    let mut lines: Vec<_> = flow.step_ids().filter_map(line).collect();
    lines.sort();
    lines.concat()
}

fn check(queries: &[&str], expected: Expect) {
    expected.assert_eq(&summary(&multi_flow(requirements(&filling_tables(queries)))));
}

#[test]
fn the_same_work_in_other_words_is_shared() {
    check(
        &[
            "SELECT c.country, sum(o.amount) AS x FROM orders o JOIN customer c ON o.customer_id = c.id WHERE o.amount > 10 GROUP BY c.country",
            "SELECT k.country, max(x.day) AS y FROM customer k, orders x WHERE 10 < x.amount AND k.id = x.customer_id GROUP BY k.country",
        ],
        expect![[r#"
            r1 r2: aggregate
            r1 r2: filter 10 < amount
            r1 r2: join on customer_id = id
            r1 r2: read customer: country, id
            r1 r2: read orders: amount, customer_id, day
        "#]],
    );
}

#[test]
fn a_narrower_filter_follows_the_wider_one() {
    check(
        &[
            "SELECT o.id FROM orders o JOIN customer c ON o.customer_id = c.id WHERE o.amount > 40 AND o.status = 'open'",
            "SELECT o.id FROM orders o JOIN customer c ON o.customer_id = c.id WHERE o.amount > 10 AND o.status IN ('open', 'paid')",
        ],
        expect![[r#"
            r1 r2: filter 10 < amount AND status IN ('open', 'paid')
            r1 r2: join on customer_id = id
            r1 r2: read customer: id
            r1 r2: read orders: amount, customer_id, id, status
            r1: filter 40 < amount AND status = 'open'
        "#]],
    );
}

#[test]
fn filters_that_only_overlap_share_their_join() {
    check(
        &[
            "SELECT i.qty FROM orders o JOIN item i ON i.order_id = o.id WHERE o.day < 20",
            "SELECT i.price FROM orders o JOIN item i ON i.order_id = o.id WHERE o.day > 10 AND i.qty > 1",
        ],
        expect![[r#"
            r1 r2: filter 10 < day OR day < 20
            r1 r2: join on (1 < qty AND 10 < day OR day < 20) AND id = order_id
            r1 r2: read item: order_id, price, qty
            r1 r2: read orders: day, id
            r1: filter day < 20
            r2: filter 1 < qty AND 10 < day
        "#]],
    );
}

#[test]
fn joins_are_ordered_so_that_the_common_one_comes_first() {
    check(
        &[
            "SELECT i.qty FROM orders o JOIN item i ON i.order_id = o.id",
            "SELECT c.name FROM customer c JOIN orders o ON o.customer_id = c.id JOIN item i ON i.order_id = o.id",
        ],
        expect![[r#"
            r1 r2: join on id = order_id
            r1 r2: read item: order_id, qty
            r1 r2: read orders: customer_id, id
            r2: join on customer_id = id
            r2: read customer: id, name
        "#]],
    );
}

#[test]
fn a_product_is_not_widened() {
    check(
        &[
            "SELECT c.name FROM customer c, item i WHERE c.tier = 1",
            "SELECT c.name FROM customer c, item i WHERE i.qty = 1",
        ],
        expect![[r#"
            r1 r2: read customer: name, tier
            r1 r2: read item: qty
            r1: filter tier = 1
            r1: join on TRUE
            r2: filter qty = 1
            r2: join on TRUE
        "#]],
    );
}

#[test]
fn a_range_on_text_implies_nothing() {
    check(
        &["SELECT id FROM orders WHERE status > 9", "SELECT id FROM orders WHERE status > 10"],
        expect![[r#"
        r1 r2: read orders: id, status
        r1: filter 9 < status
        r2: filter 10 < status
    "#]],
    );
}

#[test]
fn a_non_deterministic_step_and_all_after_it_stay_apart() {
    let query = "SELECT count(*) AS n FROM orders WHERE random() > 0";
    check(
        &[query, query],
        expect![[r#"
        r1 r2: read orders: 
        r1: aggregate
        r1: filter 0 < random()
        r2: aggregate
        r2: filter 0 < random()
    "#]],
    );
}

#[test]
fn a_copy_adds_only_its_target() {
    let query = "SELECT status, count(*) AS n FROM orders WHERE day > 3 GROUP BY status";
    let [first, second] = requirements(&filling_tables(&[query, query])).try_into().unwrap();
    let alone = multi_flow([first]);
    let mut both = alone.clone();
    both.insert(second);

    assert_eq!(alone.integration("r1"), Some(Integration { reused_steps: 0, added_steps: 4 }));
    assert_eq!(both.integration("r2"), Some(Integration { reused_steps: 3, added_steps: 1 }));
    assert_eq!(alone.integration("r2"), None);
}

/// The running example of Jovanovic et al., "Incremental Consolidation of Data-Intensive Multi-flows". The paper gives
/// the requirements in words, and these queries are ours.
#[test]
fn the_four_requirements_of_the_paper() {
    let tables = "
        CREATE TABLE lineitem (l_order INTEGER, l_part INTEGER, l_supplier INTEGER, quantity INTEGER, price INTEGER, discount INTEGER);
        CREATE TABLE orders (o_order INTEGER, o_customer INTEGER, year INTEGER, quarter INTEGER);
        CREATE TABLE partsupp (ps_part INTEGER, ps_supplier INTEGER, cost INTEGER);
        CREATE TABLE customer (c_customer INTEGER, c_nation INTEGER, segment TEXT);
        CREATE TABLE nation (n_nation INTEGER, name TEXT);";
    let scripts = filling_tables(&[
        "SELECT quarter, sum(price * (1 - discount)) AS revenue FROM lineitem JOIN orders ON l_order = o_order
         WHERE year = 2014 GROUP BY quarter",
        "SELECT quarter, sum(price * (1 - discount) - cost * quantity) AS profit
         FROM lineitem JOIN partsupp ON l_part = ps_part AND l_supplier = ps_supplier JOIN orders ON l_order = o_order
         WHERE year = 2014 GROUP BY quarter",
        "SELECT c_customer, sum(quantity) AS shipped FROM customer JOIN orders ON o_customer = c_customer
         JOIN lineitem ON l_order = o_order WHERE year = 2014 AND segment = 'AUTOMOBILE'
         GROUP BY c_customer ORDER BY shipped DESC LIMIT 10",
        "SELECT l_part, sum(quantity) AS shipped FROM nation JOIN customer ON c_nation = n_nation
         JOIN orders ON o_customer = c_customer JOIN lineitem ON l_order = o_order WHERE year = 2014 AND name = 'SPAIN'
         GROUP BY l_part ORDER BY shipped",
    ]);
    let prepare = |(sql, number): (&String, u8)| {
        Requirement::prepare(format!("IR{number}").into(), Arc::new(import_over(tables, sql)))
    };
    expect![[r#"
        IR1 IR2 IR3 IR4: filter year = 2014
        IR1 IR2 IR3 IR4: join on l_order = o_order
        IR1 IR2 IR3 IR4: read lineitem: discount, l_order, l_part, l_supplier, price, quantity
        IR1 IR2 IR3 IR4: read orders: o_customer, o_order, quarter, year
        IR1: aggregate
        IR2: aggregate
        IR2: join on l_part = ps_part AND l_supplier = ps_supplier
        IR2: read partsupp: cost, ps_part, ps_supplier
        IR3 IR4: join on c_customer = o_customer
        IR3 IR4: read customer: c_customer, c_nation, segment
        IR3: aggregate
        IR3: filter segment = 'AUTOMOBILE'
        IR3: limit
        IR4: aggregate
        IR4: filter name = 'SPAIN'
        IR4: join on c_nation = n_nation
        IR4: read nation: n_nation, name
    "#]]
    .assert_eq(&summary(&multi_flow(scripts.iter().zip(1..).map(prepare))));
}

#[test]
fn a_join_is_shared_whatever_is_computed_before_it() {
    check(
        &[
            "SELECT o.twice, c.name FROM (SELECT customer_id AS buyer, amount * 2 AS twice FROM orders) o JOIN customer c ON o.buyer = c.id",
            "SELECT o.day, c.loud FROM orders o JOIN (SELECT id, upper(name) AS loud FROM customer) c ON o.customer_id = c.id",
        ],
        expect![[r#"
            r1 r2: join on customer_id = id
            r1 r2: read customer: id, name
            r1 r2: read orders: amount, customer_id, day
        "#]],
    );
}

#[test]
fn a_text_is_compared_with_a_number_only_behind_its_filter() {
    let queries = ["SELECT product = 11 AS x FROM item WHERE qty > 3", "SELECT upper(product) AS x FROM item"];
    let plan = multi_flow(requirements(&filling_tables(&queries))).plan();
    let shared = plan.graph().step_ids().filter(|step| plan.used_by(*step).len() > 1);
    assert_eq!(shared.map(|step| plan.graph().step(step).kind()).collect::<Vec<_>>(), [StepKind::Source]);
}

#[test]
fn readers_of_a_file_share_it_only_under_the_same_options() {
    let read = |skip: u8| format!("SELECT a FROM read_csv('a.csv', skip = {skip})");
    let plan = multi_flow(requirements(&filling_tables(&[1, 1, 2].map(read)))).plan();
    let sources = plan.graph().step_ids().filter(|step| plan.graph().step(*step).kind() == StepKind::Source);
    let mut sources: Vec<_> =
        sources.map(|step| (plan.graph().step(step).settings["options"].as_str(), plan.used_by(step).len())).collect();
    sources.sort_unstable();
    assert_eq!(sources, [("skip = 1", 2), ("skip = 2", 1)]);
}
