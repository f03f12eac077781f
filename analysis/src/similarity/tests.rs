//! What counts in a comparison of two flows, and how it is explained.

use braid_schema::{Delimited, FileFormat, Flow, Opaque, Operation};
use expect_test::{Expect, expect};

use super::fixtures::{BASE, job, report, script, statement};
use super::shape::Shape;
use super::*;
use crate::Cancel;

fn similarity(here: &str, there: &str) -> f64 {
    let [here, there] = [here, there].map(|query| ComparisonGraph::of(&report(query)));
    compare(&here, &there, Algorithm::Auto, &Cancel::default()).similarity
}

fn check(here: &Flow, there: &Flow, expect: Expect) {
    let [here, there] = [here, there].map(ComparisonGraph::of);
    let comparison = compare(&here, &there, Algorithm::Auto, &Cancel::default());
    assert!(comparison.is_exact());
    expect.assert_eq(&format!("{:.2}, {}", comparison.similarity, explain(&here, &there, &comparison)));
}

#[test]
fn wording_does_not_count() {
    for query in [
        "select b.CITY, a.tax + a.net as gross from SALE a join SHOP b on b.id = a.shop_id where 'x' <> b.city and 5 < a.net",
        "SELECT city, net + tax AS gross FROM shop p, sale s WHERE s.shop_id = p.id AND NOT net <= 2 + 3 AND city <> 'x'",
        "SELECT city, net + tax AS gross FROM (SELECT * FROM sale WHERE net > 5) s JOIN shop p ON shop_id = p.id AND city <> 'x'",
        "WITH p AS (SELECT id AS k, city AS town FROM shop)
         SELECT town AS city, net + tax AS gross FROM sale JOIN p ON shop_id = k WHERE net > 5 AND town <> 'x'",
    ] {
        assert_eq!(similarity(BASE, query), 1.0, "{query}");
    }
    let left = "SELECT city, net FROM shop p LEFT JOIN sale s ON shop_id = p.id";
    assert_eq!(similarity(left, "SELECT city, net FROM sale s RIGHT JOIN shop p ON shop_id = p.id"), 1.0);
    let nested = "SELECT id FROM (SELECT * FROM sale WHERE tax > 1) s WHERE net > 2";
    assert_eq!(similarity(nested, "SELECT id FROM sale WHERE net > 2 AND tax > 1"), 1.0);
}

#[test]
fn the_dialect_of_date_arithmetic_does_not_count() {
    let query = |value| format!("SELECT {value} AS day FROM shop");
    let portable = query("date_trunc('day', opened - INTERVAL '6' HOUR)");
    assert_eq!(similarity(&portable, &query("DATETIME_TRUNC(DATETIME_SUB(opened, INTERVAL '6' HOUR), DAY)")), 1.0);
    assert!(similarity(&portable, &query("DATETIME_TRUNC(DATETIME_ADD(opened, INTERVAL '6' HOUR), DAY)")) < 1.0);
}

#[test]
fn any_change_of_meaning_counts() {
    for (query, old, new) in [
        (BASE, "> 5", "> 6"),
        (BASE, "> 5", "< 5"),
        (BASE, "> 5", ">= 5"),
        (BASE, "net + s", "net - s"),
        (BASE, "<> 'x'", "<> 'X'"),
        (BASE, "FROM sale", "FROM refund"),
        ("SELECT net - tax AS a, tax - net AS b FROM sale", "a, tax - net AS b", "b, tax - net AS a"),
        ("SELECT net AS a, tax AS b FROM sale", "a, tax AS b", "b, tax AS a"),
        ("SELECT s.net FROM sale s JOIN refund r ON s.net < r.net", "SELECT s.", "SELECT r."),
        ("SELECT a.net FROM sale a JOIN sale b ON a.net < b.net", "SELECT a.", "SELECT b."),
        ("SELECT net FROM sale s LEFT JOIN shop p ON shop_id = p.id", "LEFT", "RIGHT"),
        (
            "SELECT net FROM sale EXCEPT SELECT net FROM refund",
            "sale EXCEPT SELECT net FROM refund",
            "refund EXCEPT SELECT net FROM sale",
        ),
        ("SELECT net FROM sale ORDER BY net, tax LIMIT 3", "net, tax", "tax, net"),
        ("SELECT net FROM sale ORDER BY net LIMIT 3", "LIMIT 3", "LIMIT 4"),
        (
            "SELECT a.id FROM sale a JOIN sale b ON a.id = b.id WHERE a.net > 5 AND b.net > 6",
            "5 AND b.net > 6",
            "6 AND b.net > 5",
        ),
        ("SELECT a.net FROM sale a LEFT JOIN sale b ON a.net = b.net", "LEFT", "RIGHT"),
        (
            "SELECT s.net FROM sale s JOIN refund r ON s.net < r.net UNION ALL SELECT id FROM shop",
            "SELECT s.",
            "SELECT r.",
        ),
        ("SELECT a * 2 AS b FROM (SELECT net + 1 AS a FROM sale) s", "+ 1", "+ 3"),
        ("SELECT a - b AS c FROM (SELECT net + 1 AS a, tax + 1 AS b FROM sale) s", "a - b", "b - a"),
        ("SELECT count(net) AS n FROM sale", "count(", "count(DISTINCT "),
        ("SELECT net FROM (SELECT DISTINCT net, tax FROM sale WHERE id > tax) s", "net, tax", "net, id"),
        ("SELECT sum(net) OVER (PARTITION BY id) AS n FROM sale", "PARTITION", "ORDER"),
    ] {
        let changed = query.replace(old, new);
        let score = similarity(query, &changed);
        assert!(0.6 < score && score < 1.0, "{score} for {changed}");
    }
}

#[test]
fn what_makes_no_step_counts_if_it_bears_on_the_result() {
    let graph = |sql: &str| Shape::of(&ComparisonGraph::of(&statement(sql))).digest;
    for (sql, old, new) in [
        ("INSERT INTO unknown SELECT net, tax FROM sale", "net, tax", "tax, net"),
        ("COPY (SELECT net, tax FROM sale) TO 'a.csv'", "net, tax", "tax, net"),
        ("COPY sale TO 'a.csv' (NULL 'x')", "'x'", "'y'"),
        ("COPY sale FROM 'a.csv' WHERE id > 5", ">", "<"),
        ("COPY INTO sale FROM @stage/a FILE_FORMAT = (SKIP_HEADER = 1)", "1", "2"),
        ("SELECT a FROM read_csv('a.csv', skip = 2)", "2", "3"),
        ("CREATE TABLE t (a INT, b INT DEFAULT 5); INSERT INTO t (a) SELECT net FROM sale", "5", "6"),
        ("CREATE TABLE t (a DECIMAL(9, 2)); INSERT INTO t SELECT net FROM sale", "2", "0"),
        ("DROP TABLE refund; DELETE FROM sale", "refund", "shop"),
        ("DELETE FROM sale; ROLLBACK", "ROLLBACK", "COMMIT"),
        ("SET ROWCOUNT 5; DELETE FROM sale\nGO", "5", "6"),
        ("IF (SELECT count(*) FROM shop) > 5 RETURN; DELETE FROM sale\nGO", ">", "<"),
        ("IF @a > 5 THROW 50000, 'stop', 1; DELETE FROM sale\nGO", "> 5", "> 6"),
        ("DECLARE @s TEXT = 'DELETE t WHERE a > 5'; EXEC (@s)\nGO", "5", "6"),
        ("CREATE PROCEDURE p @x INT = 5 AS DELETE FROM sale WHERE id = @x\nGO", "5", "6"),
        (
            "SELECT net, tax FROM sale UNION ALL SELECT tax, net FROM refund",
            "sale UNION ALL SELECT tax, net FROM refund",
            "refund UNION ALL SELECT tax, net FROM sale",
        ),
    ] {
        assert_ne!(graph(sql), graph(&sql.replace(old, new)), "{sql}");
    }
    for (sql, old, new) in [
        ("DROP TABLE t; CREATE TABLE t AS SELECT id FROM sale", "DROP TABLE t;", ""),
        ("CREATE TABLE t (a DECIMAL(9, 2)); INSERT INTO t SELECT net FROM sale", "a DECIMAL(9, 2)", "A decimal (9,2)"),
        ("DELETE FROM sale; CREATE INDEX i ON sale (id)", "(id)", "(net)"),
        ("SET NOCOUNT ON; IF @a > 5 PRINT 'many'; DELETE FROM sale\nGO", "ON; IF @a > 5", "OFF; IF @a > 6"),
        ("IF @a > 5 THROW 50000, 'stop', 1; DELETE FROM sale\nGO", "stop", "halt"),
    ] {
        assert_eq!(graph(sql), graph(&sql.replace(old, new)), "{sql}");
    }
}

#[test]
fn changed_details_are_set_side_by_side() {
    let changed = BASE.replace("> 5", ">= 5 AND s.tax IS NULL").replace("net + s", "net - s").replace("sale", "refund");
    check(
        &report(BASE),
        &report(&changed),
        expect![[r#"
        0.88, steps: 4 the same, 3 changed, 0 removed, 0 added
        ~ SOURCE "read sale", there "read refund"
            ~ table sale  ->  refund
        ~ FILTER "filter"
            ~ condition 5 < net  ->  5 <= net
            + condition tax IS NULL
        ~ DERIVE "derive"
            ~ expression gross = net + tax  ->  gross = net - tax
    "#]],
    );
}

#[test]
fn steps_that_only_one_flow_has_are_listed() {
    check(
        &report("SELECT net FROM sale WHERE tax > 0"),
        &report("SELECT DISTINCT net FROM sale"),
        expect![[r#"
        0.49, steps: 1 the same, 1 changed, 1 removed, 1 added
        ~ SOURCE "read sale"
            - column tax
        - FILTER "filter": 0 < tax
        + DISTINCT "distinct": net
    "#]],
    );
}

#[test]
fn the_layout_of_a_file_counts() {
    let export = |delimiter| {
        let mut flow = report("SELECT id FROM sale");
        let layout = Delimited { delimiter, quote: None, header: true, carriage_return: false, columns: Vec::new() };
        let Some(Operation::Target(target)) = flow.steps.last_mut().map(|step| &mut step.operation) else {
            panic!("the last step writes")
        };
        target.dataset.format = Some(Box::new(FileFormat::Delimited(layout)));
        flow
    };
    check(
        &export(','),
        &export(';'),
        expect![[r#"
        0.97, steps: 1 the same, 1 changed, 0 removed, 0 added
        ~ TARGET "write report"
            ~ setting file layout = separated by ',', with a header  ->  file layout = separated by ';', with a header
    "#]],
    );
}

#[test]
fn a_value_without_an_alias_goes_by_its_field() {
    let load = |region| statement(&format!("INSERT INTO shop (id, city) SELECT id, '{region}' FROM sale"));
    check(
        &load("EU"),
        &load("APAC"),
        expect![[r#"
        0.96, steps: 2 the same, 1 changed, 0 removed, 0 added
        ~ DERIVE "derive"
            ~ expression city = 'EU'  ->  city = 'APAC'
    "#]],
    );
}

#[test]
fn columns_that_only_one_flow_has_share_a_line() {
    check(
        &report("SELECT id, net, tax FROM sale"),
        &report("SELECT id, shop_id FROM sale"),
        expect![[r#"
        0.92, steps: 0 the same, 2 changed, 0 removed, 0 added
        ~ SOURCE "read sale"
            - 2 columns: net, tax
            + column shop_id
        ~ TARGET "write report"
            - 2 columns: net, tax
            + column shop_id
    "#]],
    );
}

#[test]
fn of_a_script_only_the_changed_lines_are_shown() {
    let flow = |line| job([script(&format!("var a = 1;\n  {line}\nreturn a;"))], &[]);
    check(
        &flow("a += 2;"),
        &flow("a -= 2;"),
        expect![[r#"
        0.60, steps: 0 the same, 1 changed, 0 removed, 0 added
        ~ OPAQUE "step 0"
            ~ setting a += 2;  ->  a -= 2;
    "#]],
    );
}

#[test]
fn steps_in_another_order_differ_by_their_links() {
    let flow = |edge| job(["a\nb\nc\nd\ne\nf\ng\nh\ni\nj\nk\nl", "m"].map(script), &[edge]);
    check(
        &flow((0, 1)),
        &flow((1, 0)),
        expect![[r#"
        0.62, steps: 2 the same, 0 changed, 0 removed, 0 added
        - link from "step 0" to "step 1": control OPAQUE -> OPAQUE
        + link from "step 1" to "step 0": control OPAQUE -> OPAQUE
    "#]],
    );
}

#[test]
fn the_many_parts_of_one_drawn_step_share_a_line() {
    let mut drawn = report(BASE);
    drawn.steps.iter_mut().for_each(|step| step.name = "Read sales".to_owned());
    check(
        &drawn,
        &Flow::default(),
        expect![[r#"
        0.00, steps: 0 the same, 0 changed, 7 removed, 0 added
        - 7 steps of "Read sales": SOURCE, SOURCE, JOIN, FILTER, FILTER, DERIVE, TARGET
    "#]],
    );
}

#[test]
fn empty_flows_are_not_similar() {
    check(
        &Flow::default(),
        &Flow::default(),
        expect![[r#"
        0.00, steps: 0 the same, 0 changed, 0 removed, 0 added
    "#]],
    );
}

#[test]
fn flows_of_thousands_of_equal_steps_are_compared() {
    let flow = |size: u32, parent: fn(u32) -> u32| {
        let edges: Vec<_> = (1..size).map(|step| (parent(step), step)).collect();
        ComparisonGraph::of(&job((0..size).map(|_| Operation::Opaque(Opaque::default())), &edges))
    };
    for parent in [|step| step - 1, |_| 0] as [fn(u32) -> u32; 2] {
        let comparison = compare(&flow(3000, parent), &flow(3001, parent), Algorithm::Auto, &Cancel::default());
        assert_eq!((comparison.lower_bound, comparison.distance), (30, 30));
    }
}

#[test]
fn without_names_the_same_logic_on_other_tables_is_equal() {
    let blind = |here: &str, there: &str| {
        let [here, there] = [here, there].map(|query| ComparisonGraph::in_mode(&report(query), Mode::IgnoreNames));
        compare(&here, &there, Algorithm::Auto, &Cancel::default()).similarity
    };
    let (here, there) =
        ("SELECT net + 1 AS a FROM sale WHERE tax > 5", "SELECT opened + 1 AS b FROM shop WHERE closed > 5");
    assert!(similarity(here, there) < 0.9);
    assert_eq!(blind(here, there), 1.0);
    assert!(blind(here, &there.replace('5', "6")) < 1.0);
    for (query, old, new) in [
        ("SELECT net FROM sale WHERE net < tax", "<", ">"),
        ("SELECT net - tax AS a FROM sale WHERE tax > 5", "net - tax", "tax - net"),
        ("SELECT sum(net) AS a FROM sale WHERE id > 5 GROUP BY id", "BY id", "BY tax"),
    ] {
        assert!(blind(query, &query.replace(old, new)) < 1.0, "{query}");
    }
    assert_eq!(blind(BASE, &BASE.replace("s.net + s.tax", "s.tax + s.net").replace("sale", "refund")), 1.0);
}
