//! Any flow gives a sound diagram.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

proptest! {
    #![proptest_config(Config { cases: 150, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_flow_keeps_the_rules_of_bpmn(flow in any_flow()) {
        flow.validate().unwrap();
        let bpmn = render(&flow, &Options::default()).unwrap();
        assert_sound(&bpmn);
        assert!(flow.step_ids().all(|step| bpmn.xml.contains(&format!(" id=\"step_{}\"", step.0))));
        assert_eq!(bpmn, render(&flow, &Options::default()).unwrap());
    }
}

pub(super) fn any_flow() -> impl Strategy<Value = Flow> {
    let case = |port: &str, condition| RouterCase { port: port.into(), condition };
    let cases = vec![case(Edge::SUCCESS, Some(Expr::TRUE)), case(Edge::FAILURE, None)];
    let reads = vec![Dataset::file("a.csv"), Dataset::variable("day")];
    let mut operations =
        [SideEffect::None, SideEffect::Start, SideEffect::Abort, SideEffect::Notify].map(pass).to_vec();
    operations.extend([
        Operation::Router { routing: Routing::First, cases },
        Operation::Call(Call::default()),
        Operation::Opaque(Opaque { reads, writes: vec![Dataset::table("db", "t")], ..Opaque::default() }),
    ]);
    let step = (
        prop::sample::select(operations),
        "\\PC{0,12}",
        prop::option::weighted(0.15, "[ab]"),
        prop::option::of("[xy]"),
    )
        .prop_map(|(operation, name, engine, origin)| Step { engine, origin, ..Step::new(name, operation) });
    let kind = prop::sample::select(vec![EdgeKind::Data, EdgeKind::Error, EdgeKind::Control]);
    let port = prop::sample::select(vec![None, Some(Edge::SUCCESS), Some(Edge::FAILURE)]);
    let edges = prop::collection::vec((0..100u32, 0..100u32, kind, port), 0..14);
    (prop::collection::vec(step, 1..10), edges).prop_map(|(steps, edges)| {
        let count = steps.len() as u32;
        let mut flow = Flow { steps, ..Flow::default() };
        for (from, to, kind, port) in edges {
            let (from, to) = (StepId(from % count), StepId(to % count));
            let input = flow.edges.iter().filter(|edge| edge.to == to && edge.carries_rows()).count() as u32;
            let takes_rows = input == 0 || matches!(flow.step(to).operation, Operation::Opaque(_));
            flow.edges.push(if from < to && takes_rows && kind != EdgeKind::Control {
                let is_router = matches!(flow.step(from).operation, Operation::Router { .. });
                let output = is_router.then(|| port.unwrap_or(Edge::SUCCESS).to_owned());
                Edge { kind, output, ..Edge::data(from, to, input) }
            } else {
                Edge { output: port.map(Into::into), back: from >= to, ..Edge::control(from, to) }
            });
        }
        flow
    })
}
