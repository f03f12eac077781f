//! Each built-in pattern, with the near misses that it must leave alone.

use braid_analysis::dictionary::Dictionary;
use braid_formats::{FileSet, import, recognize_text};
use braid_schema::Flow;
use expect_test::{Expect, expect};

use crate::{check, flow, list, translate};

fn imported(path: &str, text: &str) -> Flow {
    let file = recognize_text(path, text, None, None).unwrap();
    import(&file, &[file.clone()].into_iter().collect::<FileSet>()).unwrap().flows.remove(0).flow
}

/// Expects the names of the patterns in a script.
#[track_caller]
fn check_sql(sql: &str, expected: Expect) {
    let found = translate(Dictionary::built_in(), &imported("load.sql", sql), &[]);
    expected.assert_eq(&found.matches.iter().map(|it| &*it.entry.name).collect::<Vec<_>>().join(" "));
}

#[track_caller]
fn check_declines(chains: &str) {
    assert_eq!(list(Dictionary::built_in(), &flow(chains), &[]), "");
}

#[test]
fn the_enhanced_example_of_the_thesis() {
    let flow = imported("example.xml", include_str!("../../../tests/diagrams/enhanced_example.xml"));
    expect![[r#"
        externalDataValidationWS_11 folded: Phone known?, Ask the phone book, Filter 2, Union 1
        mergeJoin_22 folded: Sort 5, Sort 6, Splitter 2, Join 3
        replication_26 folded: Router 2, Filter 3, Filter 4, Union 2
        mergeJoin_5 folded: Sort 1, Sort 2, Join 1
        mergeJoin_13 folded: Sort 3, Sort 4, Join 2
        compensation_21 folded: Note how to undo the load, undo_log
        recoveryPoint_15 noted: checkpoint.csv
    "#]]
    .assert_eq(&list(Dictionary::built_in(), &flow, &[]));
}

#[test]
fn every_entry_names_only_known_types() {
    Dictionary::built_in().entries().for_each(|entry| Dictionary::built_in().check(entry).unwrap());
}

#[test]
fn a_merge_join_needs_two_sorts_that_still_hold() {
    check(
        "read1 > sort1 > project > join > insert; read2 > sort2 > join",
        expect![[r#"
        mergeJoin_3 folded: sort1, project, join, sort2
    "#]],
    );
    check_declines("read1 > sort1 > join > insert; read2 > join");
    check_declines("read1 > sort1 > script > join > insert; read2 > sort2 > join");
}

#[test]
fn a_recovery_point_is_a_copy_to_a_file_while_the_work_goes_on() {
    check(
        "read > filter > Encrypt > insert@half.csv; filter > sort > insert",
        expect![[r#"
        recoveryPoint_3 noted: Encrypt, insert@half.csv
    "#]],
    );
    check_declines("read > insert@a.csv; read > insert@b.csv");
    check_declines("read > insert@a.csv; read > sort > insert@b.csv");
    check_declines("read > filter > insert@dimension; filter > sort > insert@facts");
}

#[test]
fn a_compensation_undoes_and_is_no_mere_script() {
    check(
        "read > insert1 >! delete@orders",
        expect![[r#"
            compensation_2 noted: delete@orders
            rejectHandling_2 lost to compensation_2: delete@orders
        "#]],
    );
    check_declines("read > router > script > insert1; router > insert2");
}

#[test]
fn replicas_do_the_same() {
    check(
        "read > filter1 > sort1 > union > insert; read > filter2 > sort2 > union",
        expect![[r#"
        replication_3 folded: filter1, sort1, union, filter2, sort2
    "#]],
    );
    check_declines("read > filter > union > insert; read > sort > union");
    check_declines("read > router > log1 > union > insert; router > log2 > union");
    check_declines("read > lookup1 > union; read > lookup2 > union; read@a > lookup1; read@b > lookup2");
}

#[test]
fn a_web_service_validates_only_rows_that_rejoin() {
    check(
        "read > router > Rest > filter > union > insert; router > project > union",
        expect![[r#"
        externalDataValidationWS_4 folded: router, Rest, filter, union, project
    "#]],
    );
    check_declines("read > router > Rest > union > insert; router > HTTP > union");
    check_declines("read > router > Rest > insert1; router > insert2");
}

#[test]
fn an_upsert_updates_and_inserts_one_table() {
    check(
        "read > lookup > router > update@t; read@t > lookup; router > project > insert@t",
        expect![[r#"
        upsert_3 folded: lookup, router, update@t, project, insert@t
    "#]],
    );
    check(
        "read > filter1 > update@t > union > insert@t; read > filter2 > union",
        expect![[r#"
        upsert_4 folded: filter1, update@t, union, insert@t, filter2
    "#]],
    );
    check(
        "read > upsert",
        expect![[r#"
        upsert_1 noted: upsert
    "#]],
    );
    check_declines("read > router > update@log; router > insert@t");
    check_sql(
        "MERGE INTO t USING s ON t.id = s.id WHEN MATCHED AND t.name <> s.name THEN UPDATE SET name = s.name
         WHEN NOT MATCHED THEN INSERT (id, name) VALUES (s.id, s.name)",
        expect!["upsert changeDetection"],
    );
}

#[test]
fn a_target_without_a_connection_is_the_table_of_its_name_that_is_looked_up() {
    let mut flow = flow("read > lookup > router > update@t; read@t > lookup; router > insert@t");
    flow.steps[4].operation.datasets_mut().for_each(|table| table.namespace = "default".into());
    expect![[r#"
        upsert_3 folded: lookup, router, update@t, insert@t
    "#]]
    .assert_eq(&list(Dictionary::built_in(), &flow, &[]));
}

#[test]
fn a_dimension_keeps_versions() {
    let load = |set| format!("UPDATE d SET {set} WHERE id IN (SELECT id FROM s); INSERT INTO d (id) SELECT id FROM s;");
    check_sql(&load("valid_to = now(), is_current = false"), expect!["slowlyChangingDimension"]);
    check_sql(&load("spend_date = now()"), expect![""]);
    check_sql(&load("end_date = now(), owner = 1, budget = 2, phase = 3"), expect![""]);
    check_sql(&load("end_date = now(), status = 'ok'"), expect![""]);
    check_sql(&load("valid_from = now(), valid_to = now()"), expect![""]);
    check_sql(&load("end_date = now()"), expect![""]);
    check_sql(&load("end_date = now()").replace(" d ", " dim_store "), expect!["slowlyChangingDimension"]);
    check_sql(&load("valid_to = now()").replace(" d ", " etl_run "), expect![""]);
    check_sql("UPDATE contract SET end_date = now()", expect![""]);
}

#[test]
fn a_surrogate_key_is_found_by_other_columns() {
    let load = |column, key| format!("INSERT INTO f (k) SELECT d.{column} FROM s JOIN dim_customer d ON d.{key} = s.x");
    check_sql(&load("customer_key", "customer_id"), expect!["surrogateKeyLookup"]);
    check_sql(&load("SK_CustomerID", "CustomerID"), expect!["surrogateKeyLookup"]);
    let correlated = "UPDATE s SET k = (SELECT d.customer_key FROM dim_customer d WHERE d.customer_id = s.x)";
    check_sql(correlated, expect!["surrogateKeyLookup"]);
    let on_the_left = "INSERT INTO f (k) SELECT d.customer_key FROM dim_customer d JOIN s ON d.customer_id = s.x";
    check_sql(on_the_left, expect!["surrogateKeyLookup"]);
    check_sql("INSERT INTO f (k) SELECT a.api_key FROM users u JOIN api_keys a ON a.owner = u.id", expect![""]);
    check_sql(&load("name", "customer_key"), expect![""]);
    check_sql(&load("store_key", "customer_id"), expect![""]);
}

#[test]
fn change_detection_compares_a_value_with_itself() {
    let changed =
        |test| format!("INSERT INTO c (id) SELECT n.id FROM new_rows n JOIN old_rows o ON n.id = o.id WHERE {test}");
    check_sql(&changed("n.city IS DISTINCT FROM o.city"), expect!["changeDetection"]);
    let joined = |on| format!("INSERT INTO c (id) SELECT o.id FROM orders o JOIN customers k ON o.id = k.id {on}");
    check_sql(&joined("WHERE o.country <> k.country"), expect![""]);
    check_sql(&joined("AND o.row_hash <> k.row_hash"), expect!["changeDetection"]);
    check_sql(&changed("n.buyer <> o.seller"), expect![""]);
    check_sql("INSERT INTO p (id) SELECT a.id FROM t a JOIN t b ON a.k = b.k WHERE a.id <> b.id", expect![""]);
}

#[test]
fn duplicates_go_by_distinct_or_by_row_number() {
    check(
        "read > sort > distinct > insert",
        expect![[r#"
        deduplication_2 folded: sort, distinct
    "#]],
    );
    let ranked = |test| {
        format!(
            "INSERT INTO t (k) SELECT k FROM (SELECT k, ROW_NUMBER() OVER (PARTITION BY k ORDER BY d) n FROM s) r WHERE {test}"
        )
    };
    check_sql(&ranked("n = 1"), expect!["deduplication"]);
    check_sql(&ranked("n < 2"), expect!["deduplication"]);
    check_sql(&ranked("n > 1"), expect![""]);
    let deleted =
        "WITH x AS (SELECT k, ROW_NUMBER() OVER (PARTITION BY k ORDER BY d) n FROM s) DELETE FROM x WHERE n > 1";
    check_sql(deleted, expect!["deduplication"]);
    check_sql(&ranked("n <= 3"), expect![""]);
}

#[test]
fn reject_handling_ends_where_the_rows_rejoin_the_others() {
    check(
        "read > filter >! log1 > union1 > insert@bad; filter > sort >! log2 > union1",
        expect![[r#"
            rejectHandling_4 folded: log1, union1, insert@bad, log2
        "#]],
    );
    check(
        "read > filter >! Mend > log > union > insert; filter > union",
        expect![[r#"
            rejectHandling_3 folded: Mend, log
        "#]],
    );
    check(
        "read > router > project > insert@order_rejects; router > insert@orders",
        expect![[r#"
        rejectHandling_3 folded: project, insert@order_rejects
    "#]],
    );
    check_declines("read > filter > insert@error_report");
    for table in ["terrorism_events", "dim_error_code", "orders_without_errors"] {
        check_declines(&format!("read > router > insert@{table}; router > insert@orders"));
    }
}

#[test]
fn a_disabled_step_is_in_no_pattern() {
    let mut flow = flow("read > distinct > insert");
    flow.steps[1].disabled = true;
    assert_eq!(list(Dictionary::built_in(), &flow, &[]), "");
}
