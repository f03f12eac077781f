//! The SQL inside other tools' steps.

use braid_schema::{Expr, FlowBuilder};
use expect_test::{Expect, expect};

use crate::FileSet;
use crate::sql::{Embedded, guess_tables, lower_query};

fn check(text: &str, expected: Expect) {
    let estate = FileSet::default();
    let sql = Embedded {
        text,
        dialect: None,
        namespace: "shop",
        parameters: &[Expr::number(7)],
        path: "t.ktr",
        estate: &estate,
    };
    let mut builder = FlowBuilder::default();
    let outcome = lower_query(&sql, &mut builder, &mut Vec::new());
    let names = outcome.map(|rows| rows.columns.into_iter().map(|(name, _)| name).collect::<Vec<_>>());
    expected.assert_eq(&format!("{}{:?}\n", builder.finish().unwrap(), names.map_err(|problem| problem.code)));
}

#[test]
fn a_query_gives_just_its_columns_and_binds_its_parameters() {
    check(
        "SELECT v, v AS again FROM p WHERE k = ? AND j = ?",
        expect![[r#"
        0: read p (shop): v, k, j
        1 (0): keep rows where k = 7 AND j = {?}
        2 (1): compute again = v
        3 (2): keep columns v, again
        Ok(["v", "again"])
    "#]],
    );
}

#[test]
fn a_failure_leaves_the_builder_as_it_was() {
    check(
        "SELECT v FROM p UNION SELECT v, w FROM q",
        expect![[r#"
        Err("INVALID_SQL")
    "#]],
    );
}

#[test]
fn tables_are_guessed_from_the_words_before_them() {
    let (reads, writes) =
        guess_tables("WITH w AS (oops) INSERT INTO s.t SELECT extract(day FROM d) FROM p x, q JOIN w", "shop");
    let names = [reads, writes].map(|datasets| datasets.into_iter().map(|it| it.name).collect::<Vec<_>>());
    assert_eq!(names, [vec!["p", "q"], vec!["s.t"]]);
}
