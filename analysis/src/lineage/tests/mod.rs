//! Lineage inside one flow, and walks across several.

mod branches;

use std::collections::BTreeMap;
use std::sync::Arc;

use braid_schema::{Binding, Call, Dataset, Flow, Format, Opaque, Operation, StepKind};
use expect_test::{Expect, expect};
use rand::{Rng, SeedableRng};

use super::*;
use crate::Cancel;
use crate::fixtures::imported;

fn flow(sql: &str) -> Flow {
    imported(Format::Sql, sql)
}

/// `<=` carries values, `<-` only steers, and `?` marks what is uncertain.
fn spell(edges: &[ColumnEdge]) -> String {
    let line = |ColumnEdge { target, source, direct, certain, .. }: &ColumnEdge| {
        let (arrow, doubt) = (if *direct { "<=" } else { "<-" }, if *certain { "" } else { " ?" });
        format!("{}.{} {arrow} {}.{}{doubt}\n", target.dataset.name, target.name, source.dataset.name, source.name)
    };
    edges.iter().map(line).collect()
}

fn check(flow: &Flow, expected: Expect) {
    let lineage = FlowLineage::of(flow);
    let doubted: Vec<_> =
        lineage.target_columns().into_iter().filter(|(_, certain)| !certain).map(|(it, _)| it.name).collect();
    expected.assert_eq(&format!("{}uncertain: {doubted:?}", spell(&lineage.column_edges())));
}

/// A flow whose filter is replaced by another operation.
fn with_middle(operation: impl FnOnce(&mut Flow) -> Operation) -> Flow {
    let mut flow = flow("INSERT INTO t (x) SELECT a FROM s WHERE a > 0");
    let filter = flow.steps.iter().position(|step| step.kind() == StepKind::Filter).unwrap();
    flow.steps[filter].operation = operation(&mut flow);
    flow
}

#[test]
fn values_are_direct_and_conditions_and_keys_steer() {
    let sql = "INSERT INTO t (x, y) SELECT CASE WHEN s.c THEN s.a END, 1 FROM s JOIN r ON r.k = s.k";
    check(
        &flow(sql),
        expect![[r#"
        t.x <- r.k
        t.x <= s.a
        t.x <- s.c
        t.x <- s.k
        t.y <- r.k
        t.y <- s.k
        uncertain: []"#]],
    );
}

#[test]
fn a_window_steers_only_its_own_column() {
    check(
        &flow("INSERT INTO t (x, y) SELECT a, SUM(b) OVER (PARTITION BY k) FROM s"),
        expect![[r#"
        t.x <= s.a
        t.y <= s.b
        t.y <- s.k
        uncertain: []"#]],
    );
}

#[test]
fn lineage_passes_through_a_temporary_table() {
    let sql = "CREATE TEMPORARY TABLE w AS SELECT * FROM s; INSERT INTO t (x) SELECT a FROM w";
    check(
        &flow(sql),
        expect![[r#"
        t.x <= s.a
        uncertain: []"#]],
    );
}

/// The sources of the values that each table gets.
fn values(sql: &str) -> String {
    let mut edges = FlowLineage::of(&flow(sql)).column_edges();
    edges.retain(|edge| edge.direct);
    spell(&edges)
}

#[test]
fn an_update_of_a_temporary_table_adds_to_what_it_held_from_then_on() {
    let sql = "CREATE TEMPORARY TABLE w AS SELECT * FROM s; INSERT INTO early (x) SELECT a FROM w;
        UPDATE w SET a = r.b FROM r WHERE r.k = w.k; INSERT INTO late (x) SELECT a FROM w";
    assert_eq!(values(sql), "early.x <= s.a\nlate.x <= r.b\nlate.x <= s.a\n");
}

#[test]
fn a_value_is_followed_round_a_recursion() {
    let sql = "INSERT INTO t (x) WITH RECURSIVE c (a, b) AS (
        SELECT a, b FROM s UNION ALL SELECT c.b, r.z FROM c JOIN r ON r.k = c.a) SELECT a FROM c";
    assert_eq!(values(sql), "t.x <= r.z\nt.x <= s.a\nt.x <= s.b\n");
}

#[test]
fn both_branches_count_and_a_loop_does_not_reach_back_before_its_start() {
    let sql = "CREATE PROCEDURE p AS BEGIN DECLARE @v INT, @w INT; SELECT @v = a FROM s;
        INSERT INTO early (x) VALUES (@v);
        WHILE @v < 10 BEGIN INSERT INTO inside (x) VALUES (@v); SELECT @v = b FROM r; END
        IF @v = 1 SELECT @w = c FROM s ELSE SELECT @w = d FROM s;
        INSERT INTO late (x) VALUES (@w); END";
    assert_eq!(values(sql), "early.x <= s.a\ninside.x <= r.b\ninside.x <= s.a\nlate.x <= s.c\nlate.x <= s.d\n");
}

#[test]
fn all_that_crosses_an_opaque_step_or_an_unknown_callee_is_uncertain() {
    for operation in [Operation::Opaque(Opaque::default()), Operation::Call(Call::default())] {
        check(&with_middle(|_| operation), expect!["t.x <= s.a ?\nuncertain: [\"x\"]"]);
    }
}

#[test]
fn a_sub_flow_is_traced_through_its_ports() {
    let mut body = flow("INSERT INTO side (y) SELECT given FROM port");
    if let Operation::Source { dataset, .. } = &mut body.steps[0].operation {
        *dataset = Dataset::port("in");
    }
    let caller = with_middle(|flow| {
        let column = flow.steps[0].operation.writes().into_iter().find(|it| flow.column(*it).name == "a").unwrap();
        let inputs = vec![Binding { column, port: "in".into(), name: "Given".into() }];
        Operation::Call(Call { inputs, body: Some(Box::new(body)), ..Call::default() })
    });
    check(
        &caller,
        expect![[r#"
        side.y <= s.a
        t.x <= s.a
        uncertain: []"#]],
    );
}

#[test]
fn a_disabled_step_writes_nothing() {
    let mut flow = flow("INSERT INTO t (x) SELECT a FROM s");
    flow.steps.last_mut().unwrap().disabled = true;
    check(&flow, expect!["uncertain: []"]);
    assert_eq!(References::of(&flow).writes, []);
}

fn walk(index: &LineageIndex, table: &str, column: Option<&str>, direction: Direction) -> Reached {
    let dataset = Dataset::table(Dataset::DEFAULT_NAMESPACE, table).key();
    index.walk(&dataset, column, Walk::whole(direction, Edges::Plain), &Cancel::default())
}

#[test]
fn a_column_is_followed_through_a_wildcard_as_a_guess() {
    let mut index = LineageIndex::default();
    index.insert("copy".into(), Arc::new(flow("CREATE TABLE m AS SELECT * FROM s")));
    index.insert("load".into(), Arc::new(flow("INSERT INTO t (x) SELECT a FROM m")));
    expect![[r#"
        m.a <= s.a ?
        t.x <= m.a
    "#]]
    .assert_eq(&spell(&walk(&index, "t", Some("X"), Direction::Upstream).column_edges));
}

fn estate(scripts: &[&str]) -> LineageIndex {
    let mut index = LineageIndex::default();
    scripts.iter().for_each(|sql| index.insert((*sql).into(), Arc::new(flow(sql))));
    index
}

fn reached(index: &LineageIndex, table: &str, column: Option<&str>, direction: Direction) -> Vec<String> {
    walk(index, table, column, direction).datasets.into_iter().map(|dataset| dataset.name).collect()
}

#[test]
fn a_wildcard_does_not_fill_a_column_that_is_written_by_name() {
    let index = estate(&["CREATE TABLE m AS SELECT * FROM s", "CREATE TABLE t AS SELECT *, 1 AS k FROM m"]);
    assert_eq!(reached(&index, "t", Some("k"), Direction::Upstream), [""; 0]);
    assert_eq!(reached(&index, "s", Some("k"), Direction::Downstream), ["m"]);
    assert_eq!(reached(&index, "s", Some("other"), Direction::Downstream), ["m", "t"]);
}

#[test]
fn a_count_comes_from_all_that_decides_which_rows_there_are() {
    let index = estate(&["INSERT INTO m (a) SELECT a FROM s", "INSERT INTO t (n) SELECT count(*) FROM m"]);
    assert_eq!(reached(&index, "t", Some("n"), Direction::Upstream), ["m", "s"]);
}

#[test]
fn too_many_column_edges_hide_no_dataset() {
    let columns = (0..450).map(|n| format!("c{n}")).collect::<Vec<_>>().join(", ");
    let wide = format!("INSERT INTO t ({columns}) SELECT {columns} FROM m GROUP BY {columns}");
    let found = walk(&estate(&["INSERT INTO m (c0) SELECT a FROM s", &wide]), "t", None, Direction::Upstream);
    assert_eq!((found.datasets.len(), found.truncated), (2, true));
}

#[test]
fn after_any_history_a_walk_reaches_the_closure_of_the_copies_that_stand() {
    let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(1);
    let (mut index, mut standing) = (LineageIndex::default(), BTreeMap::new());
    for _ in 0..200 {
        let name = format!("flow{}", rng.random_range(0..5));
        if rng.random_bool(0.3) {
            index.remove(&name);
            standing.remove(&name);
        } else {
            let copies: [(u8, u8); 2] = std::array::from_fn(|_| (rng.random_range(0..9), rng.random_range(0..9)));
            let script = copies.map(|(from, to)| format!("INSERT INTO t{to} (x) SELECT x FROM T{from};")).concat();
            index.insert(name.as_str().into(), Arc::new(flow(&script)));
            standing.insert(name, copies);
        }
        let mut closure = std::collections::BTreeSet::new();
        for _ in 0..9 {
            let next = standing.values().flatten().filter(|(from, _)| *from == 0 || closure.contains(from));
            closure = next.map(|(_, to)| *to).collect();
        }
        for column in [None, Some("x")] {
            let reached = walk(&index, "t0", column, Direction::Downstream).datasets;
            let reached: Vec<_> = reached.iter().map(|dataset| dataset.name.to_lowercase()).collect();
            assert_eq!(reached, closure.iter().map(|table| format!("t{table}")).collect::<Vec<_>>());
        }
    }
}

#[test]
fn a_delete_is_certain_to_steer_every_column() {
    let index = estate(&["DELETE FROM t WHERE k IN (SELECT k FROM gone)", "INSERT INTO t (X) SELECT a FROM s"]);
    let edges = walk(&index, "t", Some("x"), Direction::Upstream).column_edges;
    assert!(spell(&edges).ends_with("t.X <- gone.k\nt.X <= s.a\nt.X <- t.k\n"), "{}", spell(&edges));
}
