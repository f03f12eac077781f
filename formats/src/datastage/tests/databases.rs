//! Connectors.

use expect_test::expect;

use super::{Job, around, check, connector};

fn reading(given: &[&str], columns: &str) -> Job {
    around("OracleConnectorPX", &[&connector(given)]).target("it", "out", columns)
}

fn writing(given: &[&str]) -> Job {
    around("OracleConnectorPX", &[&connector(given)]).source("in", "it", "!id; name")
}

#[test]
fn generated_sql_reads_the_table_whatever_query_is_left_over() {
    check(
        reading(&["GenerateSQL=1", "TableName=#db.$schema#.orders", "SelectStatement=select 1 from dual"], "id"),
        expect![[r#"
            0: read ${db.$schema}.orders (shop): id
            1 (0): replace out.ds (file): id
        "#]],
    );
}

#[test]
fn a_query_gives_its_columns_by_name_or_else_by_place() {
    check(
        reading(&["SelectStatement=select b, a\nfrom #$schema#.t where day = '#day#'"], "a; b"),
        expect![[r#"
        0: read ${$schema}.t (shop): b, a, day
        1 (0): keep rows where day = ${day}
        2 (1): keep columns b, a
        3 (2): replace out.ds (file): a, b
    "#]],
    );
    check(
        reading(&["SelectStatement=select a, b + 1 from t"], "a; next"),
        expect![[r#"
        0: read t (shop): a, b
        1 (0): compute b + 1
        2 (1): keep columns a, b + 1
        3 (2): replace out.ds (file): a, next = b + 1
    "#]],
    );
}

#[test]
fn the_habits_of_db2_are_read() {
    let query = connector(&["SelectStatement=select a from t where b > CURRENT DATE - 2 MONTHS WITH UR;"]);
    check(
        around("ODBCConnectorPX", &[&query]).target("it", "out", "a"),
        expect![[r#"
            0: read t (shop): a, b
            1 (0): keep rows where b > current_date() - interval(2, 'month')
            2 (1): keep columns a
            3 (2): replace out.ds (file): a
        "#]],
    );
}

#[test]
fn a_where_clause_may_have_its_keyword() {
    for clause in ["a > 1", "where a > 1", "WHERE\na > 1", "WHERE(a > 1)"] {
        check(
            reading(&["GenerateSQL=1", "TableName=t", &format!("WhereClause={clause}")], "a"),
            expect![[r#"
                0: read t (shop): a
                1 (0): keep rows where a > 1
                2 (1): replace out.ds (file): a
            "#]],
        );
    }
}

#[test]
fn sql_that_is_a_parameter_is_read_only_from_its_default() {
    check(
        reading(&["SelectStatement=#sql#"], "a").parameter("sql", "select a from t"),
        expect![[r#"
        0: read t (shop): a
        1 (0): replace out.ds (file): a
        Warning DEFAULT_ASSUMED: step "it": it is read with the default of sql, which a run may replace
    "#]],
    );
    check(
        reading(&["SelectStatement=#sql#"], "a"),
        expect![[r#"
        0: opaque; adds a; settings selectstatement = "${sql}", server = "shop"
        1 (0): replace out.ds (file): a
        Warning OPAQUE_STEP: step "it": this OracleConnectorPX is not understood: it depends on sql, which has no default
    "#]],
    );
}

#[test]
fn write_modes() {
    let modes = ["0/TableAction=0", "0/TableAction=3", "1/", "2/", "4/", "9/", "8/"].map(|mode| {
        let (mode, action) = mode.split_once('/').unwrap();
        let job = writing(&["GenerateSQL=1", "TableName=t", &format!("WriteMode={mode}"), action]);
        crate::canvas::testing::show(&[("jobs.dsx", &super::dsx(&[job]))]).lines().nth(2).unwrap().to_owned()
    });
    expect![[r#"
        1 (0): append t (shop): id, name
        1 (0): replace t (shop): id, name
        1 (0): update t (shop): name; where id = id
        1 (0): delete t (shop); where id = id
        1 (0): upsert t (shop): id (on insert), name; where id = id
        1 (0): upsert t (shop): id (on insert), name (on insert); where id = id
        1 (0): opaque; writes t (shop); settings generatesql = "1", server = "shop", tablename = "t", writemode = "8""#]].assert_eq(&modes.join("\n"));
}

#[test]
fn a_statement_runs_for_each_row() {
    let sql = "UpdateStatement=update t set name = ORCHESTRATE.name, at = '1:30' where id = :1";
    check(
        writing(&["GenerateSQL=0", "WriteMode=1", sql]),
        expect![[r#"
        0: read in.ds (file): id, name
        1: read t (shop): id
        2 (1): keep rows where id = :id
        3 (2): update t (shop): name = :name, at = '1:30'; where id IS NOT DISTINCT FROM id
        4 (0, 3): look up has_run = exists where TRUE
    "#]],
    );
}

#[test]
fn sql_runs_before_and_after_and_rejects_leave_on_an_error_edge() {
    let given = [
        "GenerateSQL=1",
        "TableName=t",
        "BeforeAfter=1",
        "BeforeSQL=delete from t",
        "AfterSQL=insert into u select id from t",
    ];
    check(
        writing(&given).target("it", "failed", "id; name; RejectERRORCODE"),
        expect![[r#"
        0: read in.ds (file): id, name
        1: delete t (shop)
        2 (0, after 1): append t (shop): id, name
        3 (after 2): read t (shop): id
        4 (3): append u (shop): id = {by position}(id)
        5 (errors of 2): compute RejectERRORCODE = datastage.error('rejecterrorcode')
        6 (5): replace failed.ds (file): id, name, RejectERRORCODE
        Note UNKNOWN_LAYOUT: no definition of u fits the INSERT, which lists no columns, so its lineage is uncertain
    "#]],
    );
    check(
        writing(&["GenerateSQL=1", "TableName=t", "BeforeAfter=0", "BeforeSQL=delete from t"]),
        expect![[r#"
        0: read in.ds (file): id, name
        1 (0): append t (shop): id, name
    "#]],
    );
}

#[test]
fn a_sparse_lookup_runs_its_query_for_each_row() {
    let job = around("PxLookup", &[])
        .source("in", "it", "id")
        .stage(
            "db",
            "OracleConnectorPX",
            &[&connector(&["SelectStatement=select name from t where id = ORCHESTRATE.id"])],
        )
        .link_with("db ref it", "name", &[], &["LinkType=2", "LookupFail=continue"]);
    check(
        job.target("it", "out", "name := ref.name"),
        expect![[r#"
        0: do nothing
        1: read in.ds (file): id
        2 (after 0): read t (shop): name, id
        3 (2): keep rows where id = :id
        4 (3): keep columns name
        5 (1, 4): look up all where TRUE
        6 (5): drop id
        7 (6): replace out.ds (file): name
    "#]],
    );
}
