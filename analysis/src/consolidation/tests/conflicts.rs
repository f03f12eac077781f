//! Which writers and readers can run as one flow.

use expect_test::{Expect, expect};

use super::{multi_flow, requirement, requirements};

/// What is said when the last script is offered to the others, and what is listed once it has been taken anyway.
fn check(scripts: &[&str], expected: Expect) {
    let mut members = requirements(scripts);
    let last = members.pop().unwrap();
    let mut multi_flow = multi_flow(members);
    let answer = multi_flow.check(&last).map_or_else(|conflict| conflict.to_string(), |()| "accepted".into());
    multi_flow.insert(last);

    let conflicts = multi_flow.conflicts();
    let plan = multi_flow.plan();
    let shared = plan.flow().unwrap().step_ids().map(|step| plan.used_by(step)).filter(|users| users.len() > 1);
    let in_conflict = |name| conflicts.iter().any(|conflict| conflict.requirements().contains(name));
    assert!(!shared.flatten().any(in_conflict));
    assert_eq!(multi_flow.runnable_flow().is_ok(), conflicts.is_empty());
    expected.assert_eq(&format!("{answer}; {} listed", conflicts.len()));
}

#[test]
fn two_writers_of_one_table_conflict() {
    check(
        &["CREATE TABLE t AS SELECT id FROM orders", "INSERT INTO T (id) SELECT id FROM orders"],
        expect![[r#""r1" and "r2" write T, so what it holds would depend on which runs last; 1 listed"#]],
    );
}

#[test]
fn writers_that_only_add_rows_do_not() {
    check(
        &["INSERT INTO t (id) SELECT id FROM orders", "INSERT INTO t (id) SELECT id FROM orders"],
        expect!["accepted; 0 listed"],
    );
}

#[test]
fn a_writer_that_reads_the_table_does() {
    check(
        &["INSERT INTO t (id) SELECT id FROM orders", "INSERT INTO t (id) SELECT max(id) FROM t"],
        expect![[r#""r1" and "r2" write t, so what it holds would depend on which runs last; 1 listed"#]],
    );
}

#[test]
fn a_cycle_is_named() {
    check(
        &[
            "CREATE TABLE b AS SELECT a.id FROM a JOIN orders o ON o.id = a.id",
            "CREATE TABLE c AS SELECT id FROM b",
            "CREATE TABLE aside AS SELECT b.id FROM b JOIN orders o ON o.id = b.id",
            "CREATE TABLE a AS SELECT id FROM c",
        ],
        expect![[
            r#""r1", "r2" and "r4" form a cycle through "a", "b" and "c": each reads what another writes, so none can run first; 1 listed"#
        ]],
    );
}

#[test]
fn reading_its_own_table_is_no_cycle() {
    check(
        &["CREATE TABLE u AS SELECT id FROM t", "INSERT INTO t (id) SELECT max(id) FROM t"],
        expect!["accepted; 0 listed"],
    );
}

#[test]
fn a_new_version_does_not_conflict_with_the_old_one() {
    let mut multi_flow = multi_flow([requirement("r", "CREATE TABLE b AS SELECT id FROM a")]);
    for sql in ["CREATE TABLE b AS SELECT id FROM orders", "CREATE TABLE orders AS SELECT id FROM b"] {
        let version = requirement("r", sql);
        multi_flow.check(&version).unwrap();
        multi_flow.insert(version);
        assert_eq!((multi_flow.len(), multi_flow.conflicts()), (1, Vec::new()));
    }
}
