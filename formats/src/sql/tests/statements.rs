//! Statements that define or change a table.

use braid_schema::Dialect::*;
use braid_schema::{Operation, Step, StepKind};
use expect_test::expect;

use super::{check, import};

#[test]
fn definitions_alone_make_no_flow() {
    check(
        Mysql,
        "CREATE TABLE t (id INT(11) UNSIGNED, KEY i (id)) ENGINE=InnoDB; CREATE INDEX j ON t (id);",
        expect![[r#""#]],
    );
}

#[test]
fn an_insert_without_a_list_follows_the_definition() {
    check(
        Tsql,
        "CREATE TABLE t (id INT IDENTITY, p INT, q INT) ALTER TABLE t ADD r INT INSERT t SELECT x, k, 1 FROM a",
        expect![[r#"
            0: read a: k, x
            1 (0): compute 1
            2 (1): append t: p = x, q = k, r = 1; definition = id int identity, p int, q int
        "#]],
    );
}

#[test]
fn an_insert_into_an_undefined_table_is_a_guess() {
    check(
        None,
        "INSERT INTO t SELECT k, x + 1 FROM a",
        expect![[r#"
        0: read a: k, x
        1 (0): compute x + 1
        2 (1): append t: k = {by position}(k), * = {by position}(x + 1)
        UNKNOWN_LAYOUT at 1: no definition of t fits the INSERT, which lists no columns, so its lineage is uncertain
    "#]],
    );
}

#[test]
fn an_update_names_its_target_by_alias() {
    check(
        Tsql,
        "UPDATE t SET x += y FROM a t JOIN b ON b.k = t.k",
        expect![[r#"
        0: read a: k, x
        1: read b: k, y
        2 (0, 1): inner join on k = k
        3 (2): update a: x = x + y; where k IS NOT DISTINCT FROM k, x IS NOT DISTINCT FROM x
    "#]],
    );
}

#[test]
fn a_delete_through_a_cte_reaches_its_table() {
    check(
        Tsql,
        "WITH t AS (SELECT k, row_number() OVER (PARTITION BY k ORDER BY x) n FROM a) DELETE FROM t WHERE n > 1",
        expect![[r#"
            0: read a: k, x
            1 (0): window n = row_number() ordered by x NULLS FIRST per k
            2 (1): keep rows where n > 1
            3 (2): delete a; where k IS NOT DISTINCT FROM k, x IS NOT DISTINCT FROM x, * = {this row}
        "#]],
    );
}

#[test]
fn a_merge_row_takes_the_first_clause_that_holds() {
    check(
        None,
        "MERGE INTO a USING b ON a.k = b.k
         WHEN MATCHED AND y < 0 THEN DELETE
         WHEN MATCHED THEN UPDATE SET x = y
         WHEN NOT MATCHED THEN INSERT VALUES (k, y)",
        expect![[r#"
            0: read a: k
            1: read b: k, y
            2 (0, 1): inner join on k = k
            3 (2): keep rows where y < 0
            4 (3): delete a; where k IS NOT DISTINCT FROM k
            5 (2): keep rows where NOT (y < 0) IS NOT DISTINCT FROM TRUE
            6 (5): update a: x = y; where k IS NOT DISTINCT FROM k
            7 (1, 0): anti join on k = k
            8 (7): append a: k, x = y
        "#]],
    );
}

#[test]
fn a_plain_upsert_is_one_target() {
    check(
        Postgres,
        "INSERT INTO a SELECT k, y FROM b ON CONFLICT (k) DO UPDATE SET x = excluded.x",
        expect![[r#"
        0: read b: k, y
        1 (0): upsert a: k (on insert), x = y; where k = k
    "#]],
    );
}

#[test]
fn a_computed_upsert_is_a_merge() {
    check(
        Postgres,
        "INSERT INTO a SELECT k, y FROM b ON CONFLICT (k) DO UPDATE SET x = a.x + excluded.x",
        expect![[r#"
            0: read b: k, y
            1: read a: k, x
            2 (0, 1): inner join on k = k
            3 (2): update a: x = x + y; where k = k
            4 (0, 1): anti join on k = k
            5 (4): append a: k, x = y
        "#]],
    );
}

#[test]
fn a_cte_may_move_rows() {
    check(
        Postgres,
        "WITH moved AS (DELETE FROM a WHERE k < 0 RETURNING k, x) INSERT INTO b SELECT * FROM moved",
        expect![[r#"
            0: read a: k, x
            1 (0): keep rows where k < 0
            2 (1): delete a; where k IS NOT DISTINCT FROM k
            3 (2): append b: k, y = x
        "#]],
    );
}

#[test]
fn insert_first_skips_rows_already_taken() {
    check(
        Oracle,
        "INSERT FIRST WHEN k > 1 THEN INTO b VALUES (k, x) ELSE INTO c (j) VALUES (x) SELECT k, x FROM a",
        expect![[r#"
            0: read a: k, x
            1 (0): keep rows where k > 1
            2 (1): append b: k, y = x
            3 (0): keep rows where NOT (k > 1) IS NOT DISTINCT FROM TRUE
            4 (3): append c: j = x
        "#]],
    );
}

#[test]
fn a_fixed_partition_takes_no_column_of_the_query() {
    check(
        Hive,
        "CREATE TABLE t (m MAP<STRING, INT>) PARTITIONED BY (d STRING) STORED AS ORC;
         INSERT OVERWRITE TABLE t PARTITION (d = '1') SELECT x FROM a",
        expect![[r#"
            0: read a: x
            1 (0): replace t: m = x, d = '1'; where d = '1'; definition = m map < string, int >
        "#]],
    );
}

#[test]
fn a_table_made_of_unreadable_sql_is_not_dropped_in_silence() {
    check(
        Duckdb,
        "CREATE TABLE t AS ${query}",
        expect![[r#"
        0: opaque; writes t; settings sql = "CREATE TABLE t AS ${query}"
        SQL_SYNTAX at 1: the statement is kept as an opaque step: expected SELECT, VALUES, or a subquery in the query body, found ${query} at line 1
    "#]],
    );
}

#[test]
fn a_delete_without_a_where_may_still_spare_rows() {
    check(
        Mysql,
        "DELETE FROM a PARTITION (old); DELETE FROM b ${filter}; DELETE IGNORE FROM c",
        expect![[r#"
            0: read a
            1 (0): keep rows where {PARTITION old}
            2 (1): delete a
            3: read b
            4 (3): keep rows where {${filter}}
            5 (4): delete b
            6: delete c
        "#]],
    );
}

#[test]
fn a_change_does_not_take_another_word_for_its_table() {
    for sql in ["DELETE FROM OPENQUERY(far, 'SELECT 1')", "DELETE a FROM b", "UPDATE TOP (5) PERCENT a SET x = 1"] {
        let flow = &import(Some(Tsql), sql).flows[0].flow;
        assert_eq!(flow.steps.iter().map(Step::kind).collect::<Vec<_>>(), [StepKind::Opaque], "{sql}");
    }
    check(
        Postgres,
        "TRUNCATE ONLY a, ONLY b, c *",
        expect![[r#"
            0: delete a
            1: delete b
            2: delete c
        "#]],
    );
}

#[test]
fn a_change_of_a_percentage_seems_to_write_its_table() {
    for sql in ["UPDATE TOP (5) PERCENT a SET x = 1", "DELETE TOP (5) PERCENT FROM a"] {
        let flow = &import(Some(Tsql), sql).flows[0].flow;
        let Operation::Opaque(opaque) = &flow.steps[0].operation else { panic!("{sql}") };
        assert_eq!(opaque.writes.iter().map(|it| &it.name).collect::<Vec<_>>(), ["a"], "{sql}");
    }
}

#[test]
fn tuning_a_table_changes_none_of_its_columns() {
    check(
        Snowflake,
        "ALTER TABLE a ADD SEARCH OPTIMIZATION; ALTER TABLE a DROP CLUSTERING KEY; SELECT * FROM a",
        expect![[r#"
            0: read a: k, x
            1 (0): replace r: k, x
        "#]],
    );
}
