//! The steps of one query.

use braid_schema::Dialect::*;
use expect_test::expect;

use super::{check, import};

#[test]
fn comma_joins_follow_their_conditions() {
    check(
        None,
        "SELECT x, z FROM a, c, b WHERE a.k = b.k AND y = j AND x > 1",
        expect![[r#"
        0: read a: k, x
        1: read c: j, z
        2: read b: k, y
        3 (0, 2): inner join on k = k
        4 (3, 1): inner join on y = j
        5 (4): keep rows where x > 1
        6 (5): replace r: x, z
    "#]],
    );
}

#[test]
fn a_name_that_two_undefined_tables_could_have_is_unknown() {
    check(
        None,
        "SELECT p.v, v AS again, w FROM p JOIN q ON p.id = q.id",
        expect![[r#"
            0: read p: id, v, w
            1: read q: id, w
            2 (0, 1): inner join on id = id
            3 (2): compute w = {w}(w, w)
            4 (3): replace r: v, again = v, w
            AMBIGUOUS_COLUMN at 1: several tables could have a column that is named without a qualifier, so its lineage is uncertain; ingest their CREATE TABLE statements, or qualify it
        "#]],
    );
}

#[test]
fn a_name_in_a_subquery_may_be_the_outer_tables() {
    check(
        None,
        "SELECT v FROM p WHERE v IN (SELECT w FROM q WHERE u = 1)",
        expect![[r#"
            0: read p: v, u
            1: read q: w, u
            2 (0, 1): semi join on v = w AND {u}(u, u) = 1
            3 (2): replace r: v
            AMBIGUOUS_COLUMN at 1: several tables could have a column that is named without a qualifier, so its lineage is uncertain; ingest their CREATE TABLE statements, or qualify it
        "#]],
    );
}

#[test]
fn not_in_loses_rows_to_nulls() {
    check(
        None,
        "SELECT x FROM a WHERE k NOT IN (SELECT k FROM b)",
        expect![[r#"
        0: read a: k, x
        1: read b: k
        2 (0, 1): anti join on k = k OR k IS NULL OR k IS NULL
        3 (2): replace r: x
    "#]],
    );
}

#[test]
fn a_correlated_exists_is_a_semi_join() {
    check(
        None,
        "SELECT x FROM a WHERE EXISTS (SELECT 1 FROM b WHERE b.k = a.k AND y > 0)",
        expect![[r#"
        0: read a: k, x
        1: read b: k, y
        2 (1): keep rows where y > 0
        3 (0, 2): semi join on k = k
        4 (3): replace r: x
    "#]],
    );
}

#[test]
fn a_correlated_aggregate_is_worked_out_for_each_row() {
    check(
        None,
        "SELECT (SELECT count(*) FROM b WHERE b.k = a.k) AS n FROM a",
        expect![[r#"
        0: read a: k
        1: read b: k
        2 (1): keep rows where k = :k
        3 (2): aggregate count(*) = count()
        4 (0, 3): look up single where TRUE
        5 (4): replace r: n = count(*)
    "#]],
    );
}

#[test]
fn all_is_the_negation_of_any() {
    check(
        None,
        "SELECT x > ALL (SELECT y FROM b) AS top FROM a",
        expect![[r#"
        0: read a: x
        1: read b: y
        2 (0, 1): look up any = any where NOT x > y
        3 (2): compute top = NOT any
        4 (3): replace r: top
    "#]],
    );
}

#[test]
fn the_key_of_a_full_join_comes_from_both_sides() {
    check(
        None,
        "SELECT * FROM a FULL JOIN b USING (k)",
        expect![[r#"
        0: read a: k, x
        1: read b: k, y
        2 (0, 1): full join on k = k
        3 (2): compute k = coalesce(k, k)
        4 (3): replace r: k, x, y
    "#]],
    );
}

#[test]
fn a_cte_is_lowered_once() {
    check(
        None,
        "WITH t AS (SELECT k FROM a), unused AS (SELECT j FROM c) SELECT l.k FROM t l JOIN t r ON l.k < r.k",
        expect![[r#"
            0: read a: k
            1 (0): compute k
            2 (1): keep columns k
            3 (0, 2): inner join on k < k
            4 (3): replace r: k
        "#]],
    );
}

#[test]
fn having_sees_the_key_and_not_the_alias_of_its_name() {
    check(
        None,
        "SELECT k + 1 AS k, sum(x) AS x FROM a GROUP BY k + 1 HAVING k + 1 > 2 AND x > 3",
        expect![[r#"
        0: read a: k, x
        1 (0): compute k = k + 1
        2 (1): aggregate x = sum(x) by k
        3 (2): keep rows where k > 2 AND x > 3
        4 (3): replace r: k, x
    "#]],
    );
}

#[test]
fn rollup_and_windows_over_groups() {
    check(
        None,
        "SELECT k, rank() OVER (ORDER BY sum(x) DESC) AS r FROM a GROUP BY ROLLUP (k)",
        expect![[r#"
        0: read a: k, x
        1 (0): aggregate sum = sum(x) by k in sets (k), ()
        2 (1): window r = rank() ordered by sum DESC
        3 (2): replace r: k, r
    "#]],
    );
}

#[test]
fn set_operations_keep_their_order() {
    check(
        None,
        "SELECT k FROM a UNION SELECT y FROM b EXCEPT ALL SELECT j FROM c ORDER BY 1 LIMIT 2",
        expect![[r#"
            0: read a: k
            1: read b: y
            2 (0, 1): union k = k | y
            3 (2): distinct
            4: read c: j
            5 (3, 4): except all k = k | j
            6 (5): sort by k
            7 (6): limit 2
            8 (7): replace r: k
        "#]],
    );
}

#[test]
fn undefined_stars_in_a_union_match_only_by_guess() {
    check(
        None,
        "SELECT v FROM (SELECT * FROM p UNION ALL SELECT * FROM q) u",
        expect![[r#"
        0: read p: *, v
        1: read q: *, v
        2 (1): compute * = {by position}(*), v = {by position}(v)
        3 (0, 2): union *, v
        4 (3): replace r: v
    "#]],
    );
}

#[test]
fn postgres_truncates_and_sorts_nulls_high() {
    check(
        Postgres,
        "SELECT x / 2 AS h FROM \"Mixed\".T ORDER BY x DESC",
        expect![[r#"
        0: read Mixed.t: x
        1 (0): compute h = x / 2
        2 (1): sort by x DESC NULLS FIRST
        3 (2): replace r: h
    "#]],
    );
}

#[test]
fn oracle_marks_the_optional_side() {
    check(
        Oracle,
        "SELECT x || y AS v FROM b, a WHERE a.k = b.k(+) AND y(+) > 0 AND x > 0",
        expect![[r#"
        0: read b: k, y
        1: read a: k, x
        2 (1, 0): left join on k = k AND y > 0
        3 (2): keep rows where x > 0
        4 (3): compute v = concat(x, y)
        5 (4): replace r: v
    "#]],
    );
}

#[test]
fn date_parts_are_no_columns() {
    check(
        Tsql,
        "SELECT TOP 1 n = DATEDIFF(day, s, e) FROM p WITH (NOLOCK)",
        expect![[r#"
        0: read p: s, e
        1 (0): compute n = datediff('day', s, e)
        2 (1): limit 1
        3 (2): replace r: n
    "#]],
    );
}

#[test]
fn templates_and_parameters_stay_visible() {
    check(
        None,
        "SELECT v FROM ${schema}.p WHERE d = '${day}' AND e = :e AND f = @f AND g = ?",
        expect![[r#"
        0: read ${schema}.p: v, d, e, f, g
        1 (0): keep rows where d = ${day} AND e = ${e} AND f = ${f} AND g = ${?1}
        2 (1): replace r: v
    "#]],
    );
}

#[test]
fn a_recursive_cte_is_a_loop() {
    check(
        Postgres,
        "WITH RECURSIVE t (n) AS (SELECT k FROM a UNION ALL SELECT n + 1 FROM t WHERE n < 5) SELECT n FROM t",
        expect![[r#"
            0: read a: k
            1 (0): replace t (temporary): n = k
            2 (1): replace t round (temporary): n = k
            3 (after 2, again after 7): read t round (temporary): n
            4 (3): keep rows where n < 5
            5 (4): compute n + 1
            6 (5): append t (temporary): n = n + 1
            7 (6): replace t round (temporary): n = n + 1
            8 (after 7): read t (temporary): n
            9 (8): replace r: n
        "#]],
    );
}

#[test]
fn pivot_filters_a_measure_for_each_value() {
    check(
        Tsql,
        "SELECT * FROM a PIVOT (sum(x) FOR k IN ([1], [2])) p",
        expect![[r#"
        0: read a: k, x
        1 (0): aggregate 1 = sum(x) where k = '1', 2 = sum(x) where k = '2'
        2 (1): replace r: 1, 2
    "#]],
    );
}

#[test]
fn unnest_reads_the_row_before_it() {
    check(
        Bigquery,
        "SELECT e FROM p, UNNEST(p.list) AS e",
        expect![[r#"
        0: read p: list
        1: rows (): ()
        2 (1): expand to rows e = unnest(:list)
        3 (0, 2): inner join on TRUE
        4 (3): replace r: e
    "#]],
    );
}

#[test]
fn what_is_guessed_or_not_understood_is_said() {
    check(
        None,
        "SELECT v, w FROM p, q",
        expect![[r#"
        0: read p: v, w
        1: read q: v, w
        2 (0, 1): inner join on TRUE
        3 (2): compute v = {v}(v, v), w = {w}(w, w)
        4 (3): replace r: v, w
        AMBIGUOUS_COLUMN at 1: several tables could have a column that is named without a qualifier, so its lineage is uncertain; ingest their CREATE TABLE statements, or qualify it
    "#]],
    );
    check(
        None,
        "SELECT k FROM a ORDER BY x FETCH FIRST 2 ROWS WITH TIES",
        expect![[r#"
        0: read a: k, x
        1 (0): sort by x
        2 (1): limit {FETCH FIRST 2 ROWS WITH TIES}
        3 (2): replace r: k
        UNKNOWN_EXPRESSION at 1: FETCH FIRST 2 ROWS WITH TIES is not understood
    "#]],
    );
}

#[test]
fn a_star_over_using_does_not_repeat_the_key_behind_a_wildcard() {
    check(
        None,
        "SELECT * FROM a JOIN p USING (k)",
        expect![[r#"
        0: read a: k, x
        1: read p: *, k
        2 (0, 1): inner join on k = k
        3 (2): compute * = {* without k}(*)
        4 (3): replace r: k, x, *
    "#]],
    );
}

#[test]
fn wordings_that_look_alike_keep_their_own_meanings() {
    check(
        Sqlite,
        "SELECT j FROM c WHERE z LIKE 'a%'",
        expect![[r#"
        0: read c: j, z
        1 (0): keep rows where z ILIKE 'a%'
        2 (1): replace r: j
    "#]],
    );
    check(
        Tsql,
        "SELECT avg(j) AS whole, avg(j * 1.0) AS exact FROM c WHERE CAST(z AS VARCHAR) LIKE '[a-f]%'",
        expect![[r#"
            0: read c: j, z
            1 (0): keep rows where tsql.like(CAST(z AS VARCHAR(30)), '[a-f]%')
            2 (1): aggregate whole = tsql.avg(j), exact = avg(j * 1.0)
            3 (2): replace r: whole, exact
        "#]],
    );
    check(
        Postgres,
        "SELECT count(c.*) AS n FROM c WHERE z::char(3) <> z::varchar(3) AND z::time(0) <> z::time AND j = ANY (ARRAY[1, 2])",
        expect![[r#"
            0: read c: j, z
            1 (0): keep rows where CAST(z AS CHAR(3)) <> CAST(z AS VARCHAR(3)) AND CAST(z AS TIME(0)) <> CAST(z AS TIME) AND j IN (1, 2)
            2 (1): aggregate n = count(row(named('j', j), named('z', z)))
            3 (2): replace r: n
        "#]],
    );
    check(
        Hive,
        "SELECT k FROM a SORT BY x DESC LIMIT 1",
        expect![[r#"
        0: read a: k, x
        1 (0): sort by x DESC
        2 (1): limit 1
        3 (2): replace r: k
    "#]],
    );
}

#[test]
fn a_backslash_escapes_however_like_is_spelled() {
    let flow = |test: &str| import(Some(Postgres), &format!("SELECT j FROM c WHERE z {test}")).flows.remove(0).flow;
    for pattern in [r"'a\_%'", r"('a\_%'::text)", r"(z || '\_%')"] {
        let spelled_out = flow(&format!(r"LIKE {pattern} ESCAPE '\'"));
        assert_eq!(flow(&format!("LIKE {pattern}")), spelled_out);
        assert_eq!(flow(&format!("~~ {pattern}")), spelled_out);
    }
}
