//! The rows and times of flows that never ran, and helpers for all tests that price flows.

use braid_schema::{ColumnId, Dataset, Expr, Flow, Literal, Operator, StepId};
use expect_test::{Expect, expect};

use super::{DatasetStatistics, Statistics, Storage, estimate};
use crate::consolidation::tests::import;

#[track_caller]
pub(crate) fn assert_close(found: f64, expected: f64) {
    assert!((found - expected).abs() <= 1e-4 * expected.abs(), "{found} is not {expected}");
}

pub(crate) fn step_named(flow: &Flow, name: &str) -> StepId {
    flow.step_ids().find(|step| flow.step(*step).name == name).unwrap_or_else(|| panic!("no {name} in {flow}"))
}

pub(crate) fn statistics(datasets: &[(&str, u64, Storage)]) -> Statistics {
    let entry = |&(name, rows, storage): &(&str, u64, Storage)| {
        (
            Dataset::table(Dataset::DEFAULT_NAMESPACE, name).key(),
            DatasetStatistics { rows: Some(rows), storage: Some(storage) },
        )
    };
    datasets.iter().map(entry).collect()
}

fn shop() -> Statistics {
    statistics(&[("customer", 1_000, Storage::Table), ("orders", 1_000_000, Storage::Table)])
}

/// Each step's kind and rows, and the datasets whose size is assumed.
fn check(sql: &str, expected: Expect) {
    let flow = import(sql);
    let estimate = estimate(&flow, &shop());
    let steps = flow.step_ids().map(|id| format!("{} {:.0}", flow.step(id).label(), estimate.step(id).rows));
    let assumed = estimate.assumed().map(|dataset| format!("assumed {dataset}"));
    expected.assert_eq(&steps.chain(assumed).collect::<Vec<_>>().join(", "));
}

fn seconds(flow: &Flow, rows: u64, storage: Storage) -> f64 {
    estimate(flow, &statistics(&[("orders", rows, storage)])).seconds()
}

#[test]
fn a_join_follows_a_foreign_key_into_the_smaller_table() {
    check(
        "SELECT o.id FROM orders o JOIN (SELECT id FROM customer WHERE country = 'NL') c ON o.customer_id = c.id",
        expect!["SOURCE 1000000, SOURCE 1000, FILTER 100, JOIN 100000, TARGET 100000"],
    );
}

#[test]
fn equalities_between_two_tables_are_one_key() {
    check(
        "SELECT o.id FROM orders o JOIN customer c ON o.customer_id = c.id AND o.day = c.tier",
        expect!["SOURCE 1000000, SOURCE 1000, JOIN 1000000, TARGET 1000000"],
    );
}

#[test]
fn a_query_for_each_row_is_no_cross_product() {
    let most_rows = |inner: &str| {
        let flow = import(&format!("SELECT c.name, l.id FROM customer c, LATERAL ({inner}) l"));
        let estimate = estimate(&flow, &shop());
        flow.step_ids().map(|id| estimate.step(id).rows).fold(0.0, f64::max)
    };
    assert_eq!(most_rows("SELECT o.id FROM orders o WHERE o.customer_id = c.id"), 1e6);
    assert_eq!(most_rows("SELECT o.id FROM orders o JOIN customer t ON t.id = c.id"), 1e6);
}

#[test]
fn there_are_no_more_groups_than_rows_in_the_table_of_the_keys() {
    check(
        "SELECT c.name, count(*) FROM orders o LEFT JOIN customer c ON o.customer_id = c.id GROUP BY 1 LIMIT 7",
        expect!["SOURCE 1000000, SOURCE 1000, JOIN 1000000, AGGREGATE 1000, LIMIT 7, TARGET 7"],
    );
}

#[test]
fn a_dataset_without_a_count_has_the_default_and_is_named() {
    check(
        "SELECT sum(qty) FROM item WHERE qty > 1 OR product IN ('a', 'b')",
        expect!["SOURCE 100000, FILTER 46667, AGGREGATE 1, TARGET 1, assumed item"],
    );
}

#[test]
fn a_period_keeps_its_part_of_five_years() {
    let day = |date: &str| Expr::Literal(Literal::Date(date.into()));
    let bound = |operator, date| Expr::binary(operator, Expr::Column(ColumnId(0)), day(date));
    let year = Expr::all([bound(Operator::GreaterOrEqual, "2024-03-01"), bound(Operator::Less, "2025-03-01")]);
    assert!((super::selectivity::selectivity(&year) - 0.2).abs() < 1e-9);
}

#[test]
fn a_temporary_table_has_the_rows_that_were_put_into_it() {
    check(
        "CREATE TEMP TABLE t AS SELECT id FROM customer WHERE tier = 1; CREATE TABLE u AS SELECT id FROM t;",
        expect!["SOURCE 1000, FILTER 100, TARGET 100, SOURCE 100, TARGET 100"],
    );
}

#[test]
fn time_grows_with_the_rows_and_is_far_longer_for_a_file() {
    let flow = import("SELECT sum(amount) FROM orders WHERE day > 3");
    let times = [0, 1, 1_000, 5_000_000_000, u64::MAX].map(|rows| seconds(&flow, rows, Storage::Table));
    assert!(times.is_sorted_by(|a, b| a < b) && times.iter().all(|time| time.is_finite()), "{times:?}");
    assert!(seconds(&flow, 1_000_000, Storage::File) > 20.0 * seconds(&flow, 1_000_000, Storage::Table));
}

#[test]
fn products_of_huge_tables_stay_finite() {
    let tables: Vec<_> = (0..25).map(|number| format!("orders t{number}")).collect();
    assert!(
        seconds(&import(&format!("SELECT t0.id FROM {}", tables.join(", "))), u64::MAX, Storage::Table).is_finite()
    );
}

#[test]
fn columns_that_nobody_uses_cost_nothing() {
    let time = |inner: &str| {
        seconds(&import(&format!("SELECT id FROM (SELECT {inner} FROM orders) x")), 1 << 30, Storage::Table)
    };
    assert!((time("id, upper(status) AS s") / time("id, 1 AS s") - 1.0).abs() < 1e-3);
}

#[test]
fn a_measure_is_no_key_that_other_rows_refer_to() {
    check(
        "SELECT o.id FROM orders o JOIN (SELECT max(tier) AS top FROM customer) c ON o.day = c.top",
        expect!["SOURCE 1000000, SOURCE 1000, AGGREGATE 1, JOIN 1, TARGET 1"],
    );
}
