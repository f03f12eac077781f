//! The wording of scripts and refusals. `tests/engines` runs scripts on the engines.

use braid_schema::{Dialect, Flow, Format, SourceFile};
use expect_test::{Expect, expect};

use super::{Options, script};
use crate::FileSet;

const DIALECTS: [Dialect; 5] = [Dialect::Duckdb, Dialect::Postgres, Dialect::Sqlite, Dialect::Spark, Dialect::Ansi];

fn import(dialect: Dialect, sql: &str) -> Flow {
    let text = format!("CREATE TABLE t (a INTEGER, b TEXT, d DATE); {sql}");
    let file = SourceFile { path: "r.sql".into(), format: Format::Sql, dialect: Some(dialect), text };
    crate::import(&file, &FileSet::from_iter([file.clone()])).unwrap().flows.remove(0).flow
}

fn check(sql: &str, expected: Expect) {
    expected.assert_eq(&script(&import(Dialect::Duckdb, sql), Dialect::Duckdb).unwrap_or_else(|it| it.to_string()));
}

/// An expression from one dialect in each of the others.
fn check_value(from: Dialect, value: &str, expected: Expect) {
    let flow = import(from, &format!("SELECT {value} AS v FROM t"));
    let line = |dialect: Dialect| match script(&flow, dialect) {
        Ok(script) => {
            let item = script.split_once("SELECT ").unwrap().1.lines().next().unwrap();
            format!("{dialect:?}: {}\n", item.rsplit_once(" AS ").unwrap().0)
        }
        Err(_) => format!("{dialect:?}: refused\n"),
    };
    expected.assert_eq(&DIALECTS.map(line).concat());
}

#[test]
fn a_step_with_two_readers_is_computed_once() {
    check(
        "CREATE TABLE r AS WITH x AS (SELECT a FROM t WHERE a > 1) SELECT a FROM x UNION ALL SELECT a FROM x",
        expect![[r#"
            -- filter
            CREATE TEMPORARY TABLE braid_1 AS
            SELECT t1."a" AS a_0
            FROM "t" AS t1
            WHERE (t1."a" > 1);

            -- write r
            CREATE OR REPLACE TABLE "r" AS
            WITH braid_2 AS (
            SELECT t3.a_0 AS a_2
            FROM braid_1 AS t3
            UNION ALL
            SELECT t2.a_0 AS a_2
            FROM braid_1 AS t2
            )
            SELECT t4.a_2 AS "a"
            FROM braid_2 AS t4;

            DROP TABLE braid_1;
        "#]],
    );
}

#[test]
fn unknown_columns_pass_only_as_a_whole() {
    check(
        "CREATE TABLE r AS SELECT * FROM u WHERE a > 1",
        expect![[r#"
            -- write r
            CREATE OR REPLACE TABLE "r" AS
            SELECT t1.*
            FROM "u" AS t1
            WHERE (t1."a" > 1);
        "#]],
    );
    check(
        "CREATE TABLE r AS SELECT DISTINCT u.*, t.a FROM u, t",
        expect![[
            r#"step "distinct" cannot be written in DuckDB: it works on a table whose columns are not known; ingest the table's CREATE TABLE statement"#
        ]],
    );
}

#[test]
fn a_refusal_names_the_step_or_the_dialect() {
    let mut flow = import(Dialect::Mysql, "SELECT soundex(b) AS v FROM t");
    flow.steps.iter_mut().for_each(|step| step.name = "sounds".into());
    let refusals = [Dialect::Postgres, Dialect::Oracle].map(|dialect| script(&flow, dialect).unwrap_err().to_string());
    expect![[r#"
        step "sounds" cannot be written in PostgreSQL: the function soundex, as it is called here, has no known equal there; if it is PostgreSQL's own, ingest the file under that dialect
        scripts are written for DuckDB, PostgreSQL, SQLite, Spark and ANSI SQL, but not for Oracle"#]].assert_eq(&refusals.join("\n"));
}

#[test]
fn a_step_name_cannot_leave_its_comment() {
    let mut flow = import(Dialect::Duckdb, "SELECT a FROM t");
    flow.steps.iter_mut().for_each(|step| step.name = "x\rDROP TABLE t;\n${y}".into());
    assert!(script(&flow, Dialect::Spark).unwrap().starts_with("-- x?DROP TABLE t????y?\n"));
}

#[test]
fn division_keeps_its_meaning() {
    check_value(
        Dialect::Duckdb,
        "a / 2",
        expect![[r#"
        Duckdb: (t1."a" / 2)
        Postgres: (t1."a" * 1.0 / 2)
        Sqlite: (t1."a" * 1.0 / 2)
        Spark: (t1.`a` / 2)
        Ansi: (t1."A" * 1.0 / 2)
    "#]],
    );
    check_value(
        Dialect::Postgres,
        "a / 2",
        expect![[r#"
        Duckdb: (t1."a" // 2)
        Postgres: (t1."a" / 2)
        Sqlite: (t1."a" / 2)
        Spark: (t1.`a` DIV 2)
        Ansi: (t1."A" / 2)
    "#]],
    );
}

#[test]
fn like_keeps_its_case_and_has_no_hidden_escape() {
    check_value(
        Dialect::Duckdb,
        r"b LIKE 'a_\*%'",
        expect![[r#"
        Duckdb: (t1."b" LIKE 'a_\*%')
        Postgres: (t1."b" LIKE replace(E'a_\\*%', E'\\', E'\\\\'))
        Sqlite: (t1."b" GLOB 'a?\[*]*')
        Spark: (t1.`b` LIKE replace('a_\\*%', '\\', '\\\\'))
        Ansi: (t1."B" LIKE 'a_\*%')
    "#]],
    );
}

#[test]
fn an_escape_before_a_plain_letter_is_left_out_for_spark() {
    let flow = import(Dialect::Postgres, r"SELECT b LIKE '!a!%!!' ESCAPE '!' AS v FROM t");
    assert!(script(&flow, Dialect::Spark).unwrap().contains("LIKE 'a!%!!' ESCAPE '!'"));
}

#[test]
fn texts_stay_text() {
    check_value(
        Dialect::Duckdb,
        r"'it''s \'",
        expect![[r#"
        Duckdb: 'it''s \'
        Postgres: E'it''s \\'
        Sqlite: 'it''s \'
        Spark: 'it\'s \\'
        Ansi: 'it''s \'
    "#]],
    );
}

#[test]
fn dates_shift_by_calendar_months() {
    check_value(
        Dialect::Duckdb,
        "d - INTERVAL 3 MONTH",
        expect![[r#"
        Duckdb: (t1."d" - INTERVAL '3' MONTH)
        Postgres: (t1."d" - INTERVAL '3' MONTH)
        Sqlite: (date(t1."d", '-3 months', 'floor'))
        Spark: (t1.`d` - INTERVAL '3' MONTH)
        Ansi: (t1."D" - INTERVAL '3' MONTH)
    "#]],
    );
}

#[test]
fn a_refusal_for_want_of_definitions_says_to_ingest_them() {
    check(
        "SELECT v FROM p, q",
        expect![[
            r#"step "derive" cannot be written in DuckDB: it is not known which table has the column v; ingest the tables' CREATE TABLE statements, or qualify it"#
        ]],
    );
    check(
        "INSERT INTO p SELECT a FROM t",
        expect![[
            r#"step "write p" cannot be written in DuckDB: it works on a table whose columns are not known; ingest the table's CREATE TABLE statement"#
        ]],
    );
    check(
        "SELECT * FROM p JOIN q USING (k)",
        expect![[
            r#"step "derive" cannot be written in DuckDB: it works on a table whose columns are not known; ingest the table's CREATE TABLE statement"#
        ]],
    );
}

#[test]
fn a_script_does_not_drop_a_table_that_the_original_keeps() {
    check(
        "SELECT a FROM r WHERE a > 1",
        expect![[
            r#"step "write r" cannot be written in DuckDB: its result is named after its file, and would replace the table r that is read; rename the file"#
        ]],
    );
    check(
        "CREATE TABLE IF NOT EXISTS u AS SELECT a FROM t",
        expect![[r#"
        -- write u
        CREATE TABLE IF NOT EXISTS "u" AS
        SELECT t1."a" AS "a"
        FROM "t" AS t1;
    "#]],
    );
}

#[test]
fn a_temporary_table_keeps_its_declared_types() {
    let fill = "CREATE TEMP TABLE u (i INTEGER, j INTEGER DEFAULT 1); INSERT INTO u (i) SELECT a / 3 FROM t;";
    check(
        &format!("{fill} SELECT i FROM u"),
        expect![[r#"
            -- write u
            CREATE TEMPORARY TABLE braid_2 AS
            WITH braid_1 AS (
            SELECT (t1."a" / 3) AS a___3_1
            FROM "t" AS t1
            )
            SELECT CAST(t2.a___3_1 AS INTEGER) AS "i"
            FROM braid_1 AS t2;

            -- write r
            CREATE OR REPLACE TABLE "r" AS
            SELECT t3."i" AS "i"
            FROM braid_2 AS t3;

            DROP TABLE braid_2;
        "#]],
    );
    check(
        &format!("{fill} SELECT j FROM u"),
        expect![[
            r#"step "write u" cannot be written in DuckDB: it leaves the column j of a temporary table to a default that is not known"#
        ]],
    );
    check(
        "CREATE TEMP TABLE u (i INTEGER); SELECT i FROM u",
        expect![[
            r#"step "read u" cannot be written in DuckDB: it uses a temporary table that nothing has filled yet"#
        ]],
    );
}

#[test]
fn a_dot_in_quotes_is_a_part_of_the_name() {
    check(
        r#"CREATE TABLE s."a.b" AS SELECT x FROM "c.d""#,
        expect![[r#"
        -- write s.a.b
        CREATE OR REPLACE TABLE "s"."a.b" AS
        SELECT t1."x" AS "x"
        FROM "c.d" AS t1;
    "#]],
    );
}

#[test]
fn an_overwrite_of_a_partition_keeps_the_others() {
    let flow = import(Dialect::Hive, "INSERT OVERWRITE TABLE t PARTITION (b = 'x') SELECT a, d FROM u");
    assert!(script(&flow, Dialect::Duckdb).unwrap().contains(r#"WHERE (changed."b" = 'x')"#));
}

#[test]
fn a_change_that_sql_could_only_approach_is_refused() {
    let refusal = |dialect, sql| format!("{}\n", script(&import(dialect, sql), Dialect::Duckdb).unwrap_err());
    let refusals = [
        refusal(Dialect::Mysql, "DELETE FROM t WHERE a = 1 LIMIT 1"),
        refusal(Dialect::Mysql, "REPLACE INTO t (a) VALUES (1)"),
        refusal(Dialect::Postgres, "INSERT INTO t (a) VALUES (1) ON CONFLICT (a, b) DO NOTHING"),
        refusal(Dialect::Postgres, "ALTER TABLE u ADD id SERIAL; SELECT id FROM u"),
        refusal(Dialect::Duckdb, "SELECT a FROM read_csv('x.csv', skip = 2)"),
    ];
    expect![[r#"
        step "write t" cannot be written in DuckDB: it may treat equal rows differently, by a limit or a function that varies
        step "write t" cannot be written in DuckDB: it does not name the key by which it finds the rows that exist
        step "write t" cannot be written in DuckDB: it does not name the key by which it finds the rows that exist
        step "write u" cannot be written in DuckDB: the code "what the table generates" was not understood
        step "read x.csv" cannot be written in DuckDB: a script cannot follow its setting "options = skip = 2"
    "#]].assert_eq(&refusals.concat());
}

#[test]
fn a_parameter_is_a_value_or_a_name_and_never_code() {
    let export = |sql: &str, value: &str| {
        let options = Options { parameters: [("p".to_owned(), value.to_owned())].into(), ..Dialect::Duckdb.into() };
        script(&import(Dialect::Duckdb, sql), options).unwrap_or_else(|it| format!("{it}\n"))
    };
    let exports = [
        export("SELECT a + ${p} AS n FROM t WHERE b = '${p}'", "07"),
        export("SELECT a + ${p} AS n FROM ${p}.u", "'\"; --"),
        export("SELECT a FROM t WHERE ${p}", "1 = 1"),
        export("SELECT a FROM t WHERE a IN (${p})", "1, 2"),
        export("SELECT a FROM t", "1"),
    ];
    expect![[r#"
        -- write r
        CREATE OR REPLACE TABLE "r" AS
        SELECT (t1."a" + 07) AS "n"
        FROM "t" AS t1
        WHERE (t1."b" = '07');
        -- write r
        CREATE OR REPLACE TABLE "r" AS
        SELECT (t1."a" + '''"; --') AS "n"
        FROM "'""; --"."u" AS t1;
        step "filter" cannot be written in DuckDB: the code "1 = 1" was not understood
        step "filter" cannot be written in DuckDB: the code "1, 2" was not understood
        the flow has no variable p
    "#]]
    .assert_eq(&exports.concat());
}

/// The first words of the statements that change the table `t`, or the refusal.
fn changes(sql: &str) -> String {
    let script = match script(&import(Dialect::Duckdb, sql), Dialect::Duckdb) {
        Ok(script) => script,
        Err(refusal) => return refusal.to_string(),
    };
    let is_change = |line: &&str| ["UPDATE", "DELETE", "INSERT", "SET"].iter().any(|word| line.starts_with(word));
    script.lines().filter(is_change).map(|line| line.split(" AS ").next().unwrap()).collect::<Vec<_>>().join("; ")
}

#[test]
fn no_clause_of_a_merge_finds_the_rows_that_another_has_written() {
    let merge = |clauses: &str| changes(&format!("MERGE INTO t USING (SELECT 'x' AS b) s ON t.b = s.b {clauses}"));
    expect![[r#"UPDATE "t"; SET "d" = NULL; DELETE FROM "t"; UPDATE "t"; SET "a" = 7; INSERT INTO "t" ("b")"#]]
        .assert_eq(&merge(
            "WHEN MATCHED AND a < 5 THEN UPDATE SET a = 7 WHEN MATCHED THEN UPDATE SET d = NULL
         WHEN NOT MATCHED THEN INSERT (b) VALUES (s.b) WHEN NOT MATCHED BY SOURCE THEN DELETE",
        ));
    expect![[r#"step "write t" cannot be written in DuckDB: it and another clause of its statement each change a column by which the other finds its rows"#]].assert_eq(&merge("WHEN MATCHED AND a < 5 THEN UPDATE SET a = 7 WHEN MATCHED THEN UPDATE SET a = 1"));
}

#[test]
fn an_interval_in_a_window_frame_is_written_only_in_its_own_dialect() {
    let sql = "SELECT count(*) OVER (ORDER BY d RANGE INTERVAL '30 days' PRECEDING) AS n FROM t";
    let flow = import(Dialect::Postgres, sql);
    let write = |dialect: Dialect| script(&flow, Options { written_in: Some(Dialect::Postgres), ..dialect.into() });
    assert!(write(Dialect::Postgres).unwrap().contains("INTERVAL '30 days' PRECEDING"));
    assert!(write(Dialect::Spark).is_err());
}

#[test]
fn a_jump_that_may_skip_a_write_is_refused() {
    let export = |sql: &str| script(&import(Dialect::Tsql, sql), Dialect::Duckdb).map_err(|it| it.to_string());
    expect![[r#"step "write t" cannot be written in DuckDB: a script cannot follow its setting "jump before it = if @n > 5 then return""#]].assert_eq(&export("IF @n > 5 RETURN; DELETE FROM t").unwrap_err());
    for sql in ["SET ROWCOUNT 5; DELETE FROM t", "DELETE FROM t; ROLLBACK"] {
        assert!(export(sql).is_err(), "{sql}");
    }
    for sql in ["USE shop; DROP TABLE old; DELETE FROM t; RETURN", "DELETE FROM t; IF @@ERROR <> 0 ROLLBACK"] {
        assert_eq!(export(sql), export("DELETE FROM t"), "{sql}");
    }
}

#[test]
fn duckdb_gets_an_uncorrelated_sub_query_in_its_test() {
    let is_in_test = |subquery: &str| {
        let flow = import(Dialect::Duckdb, &format!("SELECT b FROM t WHERE a > ({subquery})"));
        script(&flow, Dialect::Duckdb).unwrap().contains("\"a\" > (\nSELECT ")
    };
    assert!(is_in_test("SELECT max(a) FROM t"));
    assert!(!is_in_test("SELECT max(a) FROM t AS other WHERE other.b = t.b"));
}
