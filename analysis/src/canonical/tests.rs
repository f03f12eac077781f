//! What has one canonical form or fingerprint, and what must have two.

use braid_schema::{
    Assignment, ColumnId, Dataset, Edge, Expr, Flow, FlowBuilder, Format, JoinKind, Opaque, Operation, Operator,
    RouterCase, Routing, SetOperator, SideEffect, Step, StepId, Stream, UnionColumn,
};
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{Graph, fingerprint, step_meanings};
use crate::fixtures::imported;

type Small = Graph<u8, u8>;

fn permutation(count: usize, rng: &mut ChaCha8Rng) -> Vec<u32> {
    let mut order: Vec<u32> = (0..count as u32).collect();
    order.shuffle(rng);
    order
}

/// Every numbering of the graph has the same form.
#[track_caller]
fn check_graph(graph: &Small, rng: &mut ChaCha8Rng) {
    let mut order = graph.canonical_order();
    let form = graph.renumbered(&order);
    order.sort_unstable();
    assert!(order.into_iter().eq(0..graph.labels.len() as u32));
    for _ in 0..2 {
        assert!(graph.renumbered(&permutation(graph.labels.len(), rng)).canonical() == form, "{graph:?}");
    }
}

#[test]
fn random_graphs_have_one_form() {
    let rng = &mut ChaCha8Rng::seed_from_u64(1);
    for _ in 0..1000 {
        let count = rng.random_range(1..9);
        let labels = (0..count).map(|_| rng.random_range(0..4) / 3).collect();
        let edges = (0..rng.random_range(0..14))
            .map(|_| (rng.random_range(0..count), rng.random_range(0..count), rng.random_range(0..4) / 3));
        check_graph(&Graph { labels, edges: edges.collect() }, rng);
    }
}

#[test]
fn regular_graphs_that_refinement_cannot_split_have_one_form() {
    let rng = &mut ChaCha8Rng::seed_from_u64(2);
    for _ in 0..300 {
        let count = rng.random_range(2..14);
        let edges = (0..rng.random_range(1..4)).flat_map(|_| permutation(count, rng).into_iter().zip(0..));
        let edges = edges.map(|(from, to)| (from, to, 0)).collect();
        check_graph(&Graph { labels: vec![0; count], edges }, rng);
    }
}

#[test]
fn a_symmetric_graph_past_the_budget_has_one_form() {
    let edges = (0..30).flat_map(|from| (0..30).filter(move |to| *to != from).map(move |to| (from, 30 + to, 0)));
    check_graph(&Graph { labels: vec![0; 60], edges: edges.collect() }, &mut ChaCha8Rng::seed_from_u64(3));
}

/// The flow with other names, and with its steps, columns and edges in another order.
fn disguised(flow: &Flow, rng: &mut ChaCha8Rng) -> Flow {
    let (steps, columns) = (permutation(flow.steps.len(), rng), permutation(flow.columns.len(), rng));
    let mut other = Flow { title: "other".into(), description: "other".into(), ..flow.clone() };
    for (step, &place) in flow.steps.iter().zip(&steps) {
        let mut step = Step { name: format!("step {place}"), line: Some(place), ..step.clone() };
        step.operation.map_columns(&mut |column| ColumnId(columns[column.index()]));
        other.steps[place as usize] = step;
    }
    flow.columns.iter().zip(columns).for_each(|(column, place)| other.columns[place as usize] = column.clone());
    for edge in &mut other.edges {
        (edge.from, edge.to) = (StepId(steps[edge.from.index()]), StepId(steps[edge.to.index()]));
    }
    other.edges.shuffle(rng);
    other
}

#[track_caller]
fn check(is_equal: bool, first: Flow, second: Flow) {
    let rng = &mut ChaCha8Rng::seed_from_u64(4);
    assert_eq!(fingerprint(&first) == fingerprint(&second), is_equal);
    for flow in [first, second] {
        assert_eq!(fingerprint(&flow), fingerprint(&disguised(&flow, rng)));
    }
}

fn add(builder: &mut FlowBuilder, operation: Operation, inputs: &[StepId]) -> StepId {
    builder.add(Step::new("step", operation), inputs.iter().map(|&step| step.into()))
}

fn source(builder: &mut FlowBuilder, table: &str) -> (StepId, ColumnId) {
    let column = builder.column("id");
    let operation = Operation::Source { dataset: Dataset::table("default", table), columns: vec![column] };
    (add(builder, operation, &[]), column)
}

fn filter(operator: Operator, operands: fn(Expr) -> [Expr; 2]) -> Flow {
    let mut builder = FlowBuilder::new("flow");
    let (orders, id) = source(&mut builder, "orders");
    let [left, right] = operands(Expr::Column(id));
    add(&mut builder, Operation::Filter { condition: Expr::binary(operator, left, right) }, &[orders]);
    builder.finish().unwrap()
}

#[test]
fn constants_count_and_wordings_do_not() {
    let less = || filter(Operator::Less, |id| [id, Expr::number(5)]);
    check(true, less(), filter(Operator::Greater, |id| [Expr::number(5), id]));
    check(false, less(), filter(Operator::Less, |id| [Expr::number(5), id]));
    check(false, less(), filter(Operator::Less, |id| [id, Expr::number(6)]));
    check(false, less(), filter(Operator::Less, |id| [id, Expr::text("5")]));
}

/// Joins two tables on their ids, and copies the id of one side.
fn join(tables: [&str; 2], side: usize) -> Flow {
    let mut builder = FlowBuilder::new("flow");
    let [(left, left_id), (right, right_id)] = tables.map(|table| source(&mut builder, table));
    let condition = Expr::binary(Operator::Equal, Expr::Column(left_id), Expr::Column(right_id));
    let joined = add(&mut builder, Operation::Join { kind: JoinKind::Left, condition, sorted: false }, &[left, right]);
    let copy = Assignment { column: builder.column("copy"), value: Expr::Column([left_id, right_id][side]) };
    add(&mut builder, Operation::Derive { assignments: vec![copy], drops: Vec::new() }, &[joined]);
    builder.finish().unwrap()
}

#[test]
fn the_sides_of_a_join_count() {
    check(false, join(["staff", "staff"], 0), join(["staff", "staff"], 1));
    check(false, join(["staff", "orders"], 0), join(["orders", "staff"], 1));
}

#[test]
fn only_the_step_that_changed_has_another_meaning() {
    let changed = |first, second| -> Vec<bool> {
        step_meanings(&first).into_iter().zip(step_meanings(&second)).map(|(a, b)| a != b).collect()
    };
    assert_eq!(changed(join(["staff", "staff"], 0), join(["staff", "staff"], 1)), [false, false, false, true]);
    assert_eq!(changed(join(["staff", "staff"], 0), join(["staff", "orders"], 0)), [false, true, false, false]);
}

fn union(operator: SetOperator, tables: &[&str]) -> Flow {
    let mut builder = FlowBuilder::new("flow");
    let (inputs, ids): (Vec<_>, Vec<_>) = tables.iter().map(|table| source(&mut builder, table)).unzip();
    let columns = vec![UnionColumn { column: builder.column("id"), from: ids.into_iter().map(Some).collect() }];
    add(&mut builder, Operation::Union { operator, columns }, &inputs);
    builder.finish().unwrap()
}

#[test]
fn the_order_of_inputs_counts_only_where_it_changes_rows() {
    check(true, union(SetOperator::UnionAll, &["a", "b"]), union(SetOperator::UnionAll, &["b", "a"]));
    check(false, union(SetOperator::Except, &["a", "b"]), union(SetOperator::Except, &["b", "a"]));
}

#[test]
fn a_wide_fan_is_ordinary() {
    check(false, union(SetOperator::UnionAll, &["a"; 2000]), union(SetOperator::UnionAll, &["a"; 3]));
}

fn router(ports: [&str; 2], logged: &str) -> Flow {
    let mut builder = FlowBuilder::new("flow");
    let (orders, id) = source(&mut builder, "orders");
    let conditions = [Some(Expr::unary(Operator::IsNull, Expr::Column(id))), None];
    let cases = ports.into_iter().zip(conditions).map(|(port, condition)| RouterCase { port: port.into(), condition });
    let router = add(&mut builder, Operation::Router { routing: Routing::First, cases: cases.collect() }, &[orders]);
    builder.add(Step::new("log", Operation::Pass { effect: SideEffect::Log }), [Stream::port(router, logged)]);
    builder.finish().unwrap()
}

#[test]
fn a_routers_port_counts_and_its_name_does_not() {
    check(true, router(["yes", "no"], "yes"), router(["empty", "full"], "empty"));
    check(false, router(["yes", "no"], "yes"), router(["yes", "no"], "no"));
}

fn opaque(types: &str, edges: &[(u32, u32)]) -> Flow {
    let step = |it: char| Step { vendor_type: Some(it.into()), ..Step::new(it, Operation::Opaque(Opaque::default())) };
    let edges = edges.iter().map(|&(from, to)| Edge::control(StepId(from), StepId(to))).collect();
    Flow { steps: types.chars().map(step).collect(), edges, ..Flow::default() }
}

#[test]
fn one_shared_step_differs_from_two_equal_ones() {
    check(
        false,
        opaque("abcda", &[(0, 1), (0, 2), (1, 3), (2, 3)]),
        opaque("abcda", &[(0, 1), (4, 2), (1, 3), (2, 3)]),
    );
}

#[test]
fn where_a_loop_of_graph_edges_is_cut_does_not_count() {
    let import = |edges: &str| imported(Format::Graph, &format!("t # 0\nv 0 a\nv 1 b\nv 2 c\n{edges}"));
    let mut turned = import("e 0 1 x\ne 1 2 x\ne 2 0 x");
    turned.steps.rotate_left(1);
    check(true, import("e 0 1 x\ne 1 2 x\ne 2 0 x"), turned);
    check(false, import("e 0 1 x\ne 1 2 x\ne 2 0 x"), import("e 0 1 x\ne 1 2 x\ne 2 0 y"));
}
