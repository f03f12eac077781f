//! Building flows, checking them, and their JSON.

use expect_test::expect;

use super::*;
use crate::{Dataset, Expr, MAX_EXPR_DEPTH, Operator, native};

/// `orders -> filter(total > 0) -> write(big)`.
fn small() -> Flow {
    let mut builder = FlowBuilder::new("small");
    let total = builder.column("total");
    let read = Operation::Source { dataset: Dataset::table("default", "orders"), columns: vec![total] };
    let read = builder.add(Step::new("read", read), []);
    let condition = Expr::binary(Operator::Greater, Expr::Column(total), Expr::number("0.10"));
    let filter = builder.add(Step::new("keep", Operation::Filter { condition }), [read.into()]);
    builder.add(Step::new("write", write("big", Expr::Column(total))), [filter.into()]);
    builder.finish().unwrap()
}

fn write(table: &str, value: Expr) -> Operation {
    let (dataset, fields) = (Dataset::table("default", table), vec![Field::new("total", value)]);
    Operation::Target(Target { dataset, mode: WriteMode::Append, fields, keys: Vec::new(), returns: Vec::new() })
}

fn nested(depth: usize) -> Operation {
    let condition = (1..depth).fold(Expr::Column(ColumnId(0)), |inner, _| Expr::unary(Operator::Not, inner));
    Operation::Filter { condition }
}

fn refusal(change: impl FnOnce(&mut Flow)) -> String {
    let mut flow = small();
    change(&mut flow);
    native::read(&native::write(&flow)).unwrap_err().message
}

#[test]
fn a_flow_that_breaks_a_rule_is_refused_by_the_step_at_fault() {
    let refusals = [
        refusal(|flow| flow.edges.push(Edge::control(StepId(2), StepId(1)))),
        refusal(|flow| flow.edges.push(Edge::control(StepId(0), StepId(9)))),
        refusal(|flow| flow.edges[0].input = 1),
        refusal(|flow| _ = flow.edges.remove(0)),
        refusal(|flow| flow.steps.push(flow.steps[0].clone())),
        refusal(|flow| flow.steps[1].operation = Operation::Project { columns: Vec::new() }),
        refusal(|flow| flow.steps[2].operation = write("big", Expr::number("1; drop"))),
    ];
    expect![[r#"
        step "write" is on a cycle
        an edge names a step that does not exist
        step "keep" does not have exactly one edge on each input port
        step "keep" has 0 inputs, which does not fit what it does
        step "read" makes column "total" a second time
        step "write" reads column "total", which does not reach it
        step "write" has "1; drop" as a number"#]]
    .assert_eq(&refusals.join("\n"));
}

#[test]
fn json_round_trips_up_to_the_deepest_expression() {
    let deep = std::thread::Builder::new().stack_size(64 << 20).spawn(|| {
        let mut flow = small();
        flow.steps[1].operation = nested(MAX_EXPR_DEPTH);
        assert_eq!(native::read(&native::write(&flow)).unwrap(), flow);
        assert!(refusal(|flow| flow.steps[1].operation = nested(MAX_EXPR_DEPTH + 1)).contains("nested more than 256"));
    });
    deep.unwrap().join().unwrap();
}

#[test]
fn json_that_is_not_a_flow_of_this_version_is_refused_with_its_cause() {
    let code = |text: &str| native::read(text).map(drop).map_err(|error| (error.code, error.line)).unwrap_err();
    assert_eq!(code(r#"{"braid": 2, "flow": 7}"#), ("UNSUPPORTED_VERSION".into(), None));
    assert_eq!(code("{\"braid\": 1,\n\"flow\": {\"titel\": \"\"}}"), ("MALFORMED_JSON".into(), Some(2)));
    let deep = format!(r#"{{"braid": 1, "flow": {}{}}}"#, "[".repeat(100_000), "]".repeat(100_000));
    assert_eq!(code(&deep), ("LIMIT_EXCEEDED".into(), None));
}

#[test]
fn a_column_named_behind_a_wildcard_is_read_by_the_source_and_carried_down() {
    let mut builder = FlowBuilder::new("wild");
    let all = builder.column(Column::WILDCARD);
    let read = Operation::Source { dataset: Dataset::table("default", "orders"), columns: vec![all] };
    let read = builder.add(Step::new("read", read), []);
    let kept = builder.add(Step::new("keep", Operation::Project { columns: vec![all] }), [read.into()]);
    let total = builder.member(all, "Total");
    assert_eq!(builder.member(all, "TOTAL"), total);
    builder.add(Step::new("write", write("big", Expr::Column(total))), [kept.into()]);
    expect![[r#"
        0: read orders: *, Total
        1 (0): keep columns *, Total
        2 (1): append big: total = Total
    "#]]
    .assert_eq(&builder.finish().unwrap().to_string());
}
