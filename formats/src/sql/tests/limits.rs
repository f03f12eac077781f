//! Large and damaged input.

use braid_schema::{Dialect, Limit, StepKind};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::import;

/// Asserts the number of steps and the diagnostics' codes.
fn check(sql: &str, steps: usize, codes: &[&str]) {
    let imported = import(Some(Dialect::Postgres), sql);
    let flow = &imported.flows[0];
    let found: Vec<_> = flow.diagnostics.iter().map(|diagnostic| &*diagnostic.code).collect();
    assert_eq!((flow.flow.steps.len(), &found[..]), (steps, codes));
}

#[test]
fn long_chains_are_ordinary() {
    check(&format!("SELECT k FROM a WHERE k = 0{}", " OR k = 1".repeat(5_000)), 3, &[]);
    check(&format!("SELECT k{} AS n FROM a", " + 1".repeat(639)), 12, &[]);
    check(&format!("SELECT 1{}", " UNION ALL SELECT 1".repeat(999)), 1_002, &[]);
}

#[test]
fn dumps_keep_their_first_rows() {
    check(&format!("INSERT INTO a VALUES (0, 0){}", ", (1, 2)".repeat(3_000)), 2, &["ROWS_LEFT_OUT"]);
    check(&"INSERT INTO a VALUES (1, 2);\n".repeat(1_500), 20, &["ROWS_LEFT_OUT"]);
}

#[test]
fn deep_nesting_is_refused() {
    check(&format!("SELECT {}1{}; DELETE FROM a", "(".repeat(5_000), ")".repeat(5_000)), 2, &["LIMIT_EXCEEDED"]);
    check(&format!("SELECT 1{}", "::int".repeat(5_000)), 1, &["LIMIT_EXCEEDED"]);
    check(&format!("SELECT {}true", "NOT ".repeat(5_000)), 1, &["LIMIT_EXCEEDED"]);
    check(&format!("{}DELETE FROM a", "BEGIN ".repeat(5_000)), 1, &["LIMIT_EXCEEDED"]);
}

#[test]
fn ctes_that_each_read_the_last_twice_do_not_multiply() {
    let link = |n: usize| format!(", t{} AS (SELECT l.k FROM t{n} l, t{n} r)", n + 1);
    check(
        &format!("WITH t0 AS (SELECT k FROM a){} SELECT k FROM t40", (0..40).map(link).collect::<String>()),
        122,
        &[],
    );
}

#[test]
fn stars_that_double_the_columns_are_refused() {
    let link = |n: usize| format!(", t{} AS (SELECT * FROM t{n} l, t{n} r)", n + 1);
    let sql = format!("WITH t0 AS (SELECT k FROM a){} SELECT * FROM t40", (0..40).map(link).collect::<String>());
    check(&sql, 1, &["LIMIT_EXCEEDED"]);
}

#[test]
fn a_string_may_span_the_pieces_that_are_tokenized() {
    let sql = format!("-- {}\nSELECT '{}' AS t;\nDELETE FROM a", "x".repeat((1 << 18) - 50), "line;\n".repeat(20));
    let flow = &import(Some(Dialect::Postgres), &sql).flows[0].flow;
    assert_eq!(flow.steps.iter().map(|step| step.line).collect::<Vec<_>>(), [Some(2), Some(2), Some(23)]);
}

const SAMPLES: [&str; 5] = [
    "WITH t AS ( SELECT k , sum ( x ) AS s FROM a GROUP BY 1 ) SELECT * FROM t LEFT JOIN p USING ( k ) WHERE s IN ( SELECT y FROM b WHERE b.k = t.k ) ORDER BY s",
    "MERGE INTO a USING ( SELECT * FROM p ) q ON a.k = q.k WHEN MATCHED THEN UPDATE SET x = q.v WHEN NOT MATCHED THEN INSERT VALUES ( 1 , v )",
    "CREATE PROCEDURE f @n INT AS BEGIN DECLARE @v INT = 1 IF @n > 0 SELECT @v = x FROM a ELSE EXEC g @v WHILE 1 = 1 UPDATE b SET y += @v END",
    "DECLARE CURSOR u IS SELECT * FROM p ; BEGIN FOR r IN u LOOP INSERT INTO a VALUES ( r.k , 1 ) ; END LOOP ; FETCH u INTO v ; END",
    "CREATE TEMP TABLE t ( k INT ) ; ALTER TABLE t RENAME TO u ; COPY u FROM 'f' ; SELECT * INTO w FROM u , UNNEST ( k ) e",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn damaged_sql_gives_valid_flows_that_explain_their_opaque_steps(
        sample in prop::sample::select(&SAMPLES[..]),
        dialect in prop::sample::select(&[None, Some(Dialect::Tsql), Some(Dialect::Oracle), Some(Dialect::Postgres), Some(Dialect::Mysql)][..]),
        edits in prop::collection::vec(any::<(prop::sample::Index, prop::sample::Index, bool)>(), 1..4),
    ) {
        let mut words: Vec<_> = sample.split(' ').collect();
        for (at, other, removes) in edits {
            let at = at.index(words.len());
            words[at] = if removes { "" } else { words[other.index(words.len())] };
        }
        for flow in import(dialect, &words.join(" ")).flows {
            prop_assert_eq!(flow.flow.validate(), Ok(()));
            let opaque = flow.flow.steps.iter().filter(|step| step.kind() == StepKind::Opaque);
            prop_assert!(opaque.count() <= flow.diagnostics.len());
        }
    }
}

#[test]
fn statements_past_the_limit_on_steps_become_one_opaque_step() {
    let most = Limit::FlowSteps.get();
    check(&"DELETE FROM a;".repeat(most + 10), most, &["LIMIT_EXCEEDED"]);
}
