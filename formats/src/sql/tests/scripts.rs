//! Several statements: their order, their variables and their routines.

use braid_schema::Dialect::*;
use expect_test::expect;

use super::check;

#[test]
fn statements_wait_for_those_that_touch_their_tables() {
    check(
        None,
        "INSERT INTO b SELECT * FROM a; TRUNCATE a; CREATE VIEW v AS SELECT y FROM b; SELECT j FROM c",
        expect![[r#"
            0: read a: k, x
            1 (0): append b: k, y = x
            2 (after 1): delete a
            3 (after 1): read b: y
            4 (3): replace v: y
            5: read c: j
            6 (5): replace r: j
        "#]],
    );
}

#[test]
fn an_unreadable_statement_costs_only_itself() {
    check(
        None,
        "DELETE FROM a;
         INSERT INTO b SELECT (( FROM p, q;
         SELECT 'open FROM c;
         DELETE FROM c",
        expect![[r#"
            0: delete a
            1 (after 0): opaque; reads p, q; writes b; settings sql = "INSERT INTO b SELECT (( FROM p, q"
            2 (after 1): opaque; reads c; settings sql = "SELECT � open FROM c"
            3 (after 2): delete c
            SQL_SYNTAX at 2: the statement is kept as an opaque step: expected ), found p at line 2; if the file is in a particular dialect, name it with --dialect
            SQL_SYNTAX at 3: the statement is kept as an opaque step: a quote or comment is never closed; if the file is in a particular dialect, name it with --dialect
        "#]],
    );
}

#[test]
fn a_reused_temporary_name_is_another_dataset() {
    check(
        Postgres,
        "CREATE TEMP TABLE t AS SELECT x FROM a; DROP TABLE t;
         CREATE TEMP TABLE t AS SELECT y FROM b; SELECT * FROM t",
        expect![[r#"
            0: read a: x
            1 (0): replace t (temporary): x
            2: read b: y
            3 (2): replace t (2) (temporary): y
            4 (after 3): read t (2) (temporary): y
            5 (4): replace r: y
        "#]],
    );
}

#[test]
fn tsql_is_recognized_and_needs_no_semicolons() {
    check(
        None,
        "\u{feff}declare @m int, @t datetime = getdate() select @m = max(x) from [a]
         if @m > 0 insert b (y) values (@m) else print 'none'
         go
         delete c",
        expect![[r#"
            0: read a: x
            1 (0): aggregate @m = max(x)
            2 (1): replace @m (temporary): value = @m
            3 (after 2): read @m (temporary): value
            4: rows (): ()
            5 (4, 3): look up first where TRUE
            6 (5): route to first of: then if value > 0, else otherwise
            7 (after 2, after 6.then): read @m (temporary): value
            8 (after 6.then): rows (): ()
            9 (8, 7): look up first where TRUE
            10 (9): append b: y = value
            11: delete c
            DIALECT_ASSUMED: read as tsql, going by its syntax; --dialect names another
        "#]],
    );
}

#[test]
fn procedures_are_flows_that_call_each_other() {
    check(
        Tsql,
        "CREATE PROC dbo.inner_one @n INT = 1 AS DELETE FROM a WHERE k = @n
         GO
         CREATE PROC outer_one AS BEGIN EXEC inner_one 2 EXEC absent EXEC ('DELETE FROM b') END",
        expect![[r#"
            #dbo.inner_one
            0: read a: k
            1 (0): keep rows where k = ${n}
            2 (1): delete a; where k IS NOT DISTINCT FROM k
            #outer_one
            0: call r.sql#dbo.inner_one with n = 2
            1 (after 0): call absent (missing)
            2 (after 1): delete b
        "#]],
    );
}

#[test]
fn a_package_has_a_flow_for_each_procedure() {
    check(
        Oracle,
        "CREATE PACKAGE BODY pack AS PROCEDURE load IS CURSOR rows IS SELECT x FROM a; BEGIN
         FOR r IN rows LOOP INSERT INTO b (y) VALUES (r.x); END LOOP;
         EXCEPTION WHEN OTHERS THEN DELETE FROM c; END load; END pack;
         /",
        expect![[r#"
            #pack.load
            0: read a: x
            1 (0): replace rows (temporary): x
            2 (after 1): read rows (temporary): x
            3 (2): replace r (temporary): x
            4 (after 3, again after 8): route to first of: repeat if {FOR r IN rows}
            5 (after 3, after 4.repeat): read r (temporary): x
            6 (after 4.repeat): rows (): ()
            7 (6, 5): look up first where TRUE
            8 (7): append b: y = x
            9 (after 8): route to first of: then if {OTHERS}
            10 (after 9.then): delete c
        "#]],
    );
}

#[test]
fn a_dollar_quoted_body_is_read() {
    check(
        Postgres,
        "CREATE FUNCTION f(n int) RETURNS void AS $$ DECLARE v int; BEGIN
         SELECT x INTO STRICT v FROM a WHERE k = n; UPDATE b SET y = v; END $$ LANGUAGE plpgsql;
         SELECT f(3);
         \\i ddl.sql",
        expect![[r#"
            0: call r.sql#f with n = 3
            1 (after 0): call ddl.sql
            #f
            0: read a: k, x
            1 (0): keep rows where k = ${n}
            2 (1): replace v (temporary): value = x
            3: read b
            4 (after 2): read v (temporary): value
            5 (3, 4): look up first where TRUE
            6 (5): update b: y = value
        "#]],
    );
}

#[test]
fn the_mysql_client_changes_the_delimiter() {
    check(
        Mysql,
        "DELIMITER //
         CREATE PROCEDURE p() BEGIN l: LOOP DELETE FROM a; LEAVE l; END LOOP l; END //
         DELIMITER ;
         CALL p();",
        expect![[r#"
            0: call r.sql#p
            #p
            0 (again after 1): route to first of: repeat if {LOOP}
            1 (after 0.repeat): delete a; after it = leave l
        "#]],
    );
}

#[test]
fn a_missing_semicolon_does_not_hide_the_next_statement() {
    check(
        None,
        "DROP TABLE IF EXISTS z
         CREATE TABLE z AS SELECT k FROM a;
         CREATE INDEX i ON z (k)
         INSERT INTO b SELECT * FROM a;
         TRUNCATE TABLE c
         SELECT k FROM z",
        expect![[r#"
            0: read a: k
            1 (0): replace z: k
            2: read a: k, x
            3 (2): append b: k, y = x
            4: delete c
            5 (after 1): read z: k
            6 (5): replace r: k
        "#]],
    );
}

#[test]
fn a_broken_definition_is_reported() {
    check(
        Postgres,
        "CREATE TABLE z (k INT, ; DELETE FROM a",
        expect![[r#"
        0: opaque; writes z; settings sql = "CREATE TABLE z (k INT,"
        1 (after 0): delete a
        SQL_SYNTAX at 1: the statement is kept as an opaque step: its list of columns is never closed
    "#]],
    );
}

#[test]
fn the_first_insert_into_a_table_made_anew_replaces_its_rows() {
    check(
        None,
        "DROP TABLE b; CREATE TABLE b (k INT); INSERT INTO b VALUES (1); INSERT INTO b SELECT k FROM a;
         CREATE TABLE z (k INT); INSERT INTO z VALUES (1)",
        expect![[r#"
            0: rows (column1): (1)
            1 (0): replace b: k = column1; definition = k int
            2: read a: k
            3 (2, after 1): append b: k
            4: rows (column1): (1)
            5 (4): append z: k = column1; definition = k int
        "#]],
    );
}

#[test]
fn a_file_fails_only_if_nothing_in_it_can_be_read() {
    let outcome = |sql| crate::import(&super::file("r.sql", None, sql), &crate::FileSet::default());
    let fault = outcome("\nthis is prose; and more").unwrap_err();
    assert_eq!(fault.line, Some(2));
    assert!(fault.message.starts_with("no statement can be read: no known statement begins with `this`"), "{fault}");
    assert!(fault.message.contains("--dialect"));
    for sql in ["this is prose; CREATE TABLE t (a INT)", "INSERT INTO t SELECT a FROM s WHERE", "-- a comment"] {
        assert!(outcome(sql).is_ok(), "{sql}");
    }
}
