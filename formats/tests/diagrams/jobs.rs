//! Jobs and scripts: calls, failures, joins and loops.

use super::*;

#[test]
fn a_job_has_calls_failures_and_loops() {
    let mut flow = Flow { title: "job".into(), ..Flow::default() };
    let call = |callee: &str, missing| Operation::Call(Call { callee: callee.into(), missing, ..Call::default() });
    let cases = [(Edge::SUCCESS, Some(Expr::Variable("more".into()))), (Edge::FAILURE, None)];
    let cases = cases.map(|(port, condition)| RouterCase { port: port.into(), condition }).into();
    let [start, load, again, tidy, mail, abort, done] = [
        ("START", pass(SideEffect::Start)),
        ("Transformation 2", call("etl/load.ktr", false)),
        ("More days?", Operation::Router { routing: Routing::First, cases }),
        ("Tidy up", call("tidy.kjb", true)),
        ("Tell the owner", pass(SideEffect::Notify)),
        ("Abort job", pass(SideEffect::Abort)),
        ("Success", pass(SideEffect::None)),
    ]
    .map(|(name, operation)| flow.add_step(Step::new(name, operation)));
    let on = |port: &str, from, to| Edge { output: Some(port.into()), ..Edge::control(from, to) };
    flow.edges = vec![
        Edge::control(start, load),
        on(Edge::SUCCESS, load, again),
        on(Edge::FAILURE, load, mail),
        Edge { back: true, ..on(Edge::SUCCESS, again, load) },
        on(Edge::FAILURE, again, tidy),
        on(Edge::SUCCESS, tidy, done),
        on(Edge::FAILURE, tidy, mail),
        Edge::control(mail, abort),
    ];
    check(
        &flow,
        &Options::default(),
        expect![[r#"
            step_0 startEvent "Start" -> join_7
            step_1 callActivity "Run load.ktr" -> step_2
            step_1_boundary boundaryEvent "Failed" on error -> join_8
            step_2 exclusiveGateway "More days?" -> join_7 [${more}] -> step_3 [otherwise]
            step_3 callActivity "Tidy up\nThe called flow is missing" -> step_6
            step_3_boundary boundaryEvent "Failed" on error -> join_8
            step_4 sendTask "Tell the owner" -> step_5 [even if it fails]
            step_5 endEvent "Stop with an error" on error
            step_6 endEvent "Success"
            join_7 exclusiveGateway -> step_1
            join_8 exclusiveGateway -> step_4
        "#]],
    );
}

#[test]
fn an_entry_of_several_steps_begins_as_one_and_waits_for_all_its_parts() {
    let mut flow = FlowBuilder::new("entry");
    let start = flow.add(Step::new("Start", pass(SideEffect::Start)), []);
    let (orders, left) = source(&mut flow, "orders", "id");
    let (customers, right) = source(&mut flow, "customers", "id");
    flow.flow.edges.push(Edge::control(start, orders.step));
    let join = Operation::Join { kind: JoinKind::Left, condition: equal(left, right), sorted: false };
    let join = flow.add(Step::new("", join), [orders, customers]);
    let log = flow.add(Step::new("", pass(SideEffect::Log)), []);
    flow.flow.edges.push(Edge::control(join, log));
    flow.flow.steps[1..].iter_mut().for_each(|step| step.origin = Some("Nightly".into()));
    check(
        &flow.flow,
        &Options::default(),
        expect![[r#"
        step_0 startEvent "Start" -> split_5
        step_1 task "Read orders\nNightly" reads orders -> join_7
        step_2 task "Read customers\nNightly" reads customers -> join_7
        step_3 task "Left join with customers on id\nNightly" -> step_4
        step_4 task "Write to the log\nNightly" -> end_6
        split_5 parallelGateway -> step_1 -> step_2
        end_6 endEvent "End"
        join_7 parallelGateway -> step_3
    "#]],
    );
}

#[test]
fn a_join_action_waits_for_its_branches() {
    let mut flow = Flow::default();
    let effects = [SideEffect::Start, SideEffect::Log, SideEffect::Notify, SideEffect::Wait];
    let [start, log, mail, join] = effects.map(|effect| flow.add_step(Step::new("", pass(effect))));
    flow.steps[join.index()].vendor_type = Some("JOIN".into());
    flow.edges =
        [(start, log), (start, mail), (log, join), (mail, join)].map(|(from, to)| Edge::control(from, to)).into();
    check(
        &flow,
        &Options::default(),
        expect![[r#"
        step_0 startEvent "Start" -> split_4
        step_1 task "Write to the log" -> join_6 [even if it fails]
        step_2 sendTask "Send a message" -> join_6 [even if it fails]
        step_3 task "Wait" -> end_5
        split_4 parallelGateway -> step_1 -> step_2
        end_5 endEvent "End"
        join_6 inclusiveGateway -> step_3
    "#]],
    );
}

#[test]
fn a_while_loop_has_a_way_out() {
    let mut flow = Flow::default();
    let cases = vec![RouterCase { port: "do".into(), condition: Some(Expr::Variable("more".into())) }];
    let test = flow.add_step(Step::new("", Operation::Router { routing: Routing::First, cases }));
    let body = flow.add_step(Step::new("", pass(SideEffect::Wait)));
    flow.edges.push(Edge { output: Some("do".into()), ..Edge::control(test, body) });
    flow.edges.push(Edge { back: true, ..Edge::control(body, test) });
    check(
        &flow,
        &Options::default(),
        expect![[r#"
        step_0 exclusiveGateway "Which case?" -> step_1 [${more}] -> end_3 [otherwise]
        step_1 task "Wait" -> join_4
        start_2 startEvent "Start" -> join_4
        end_3 endEvent "End"
        join_4 exclusiveGateway -> step_0
    "#]],
    );
}

#[test]
fn a_loop_over_items_goes_round_again_or_ends() {
    let mut flow = Flow::default();
    let part = |effect| Step { origin: Some("Each order file".into()), ..Step::new("", pass(effect)) };
    let steps = [part(SideEffect::Wait), Step::new("", pass(SideEffect::Log)), part(SideEffect::None)];
    let [next, body, last] = steps.map(|step| flow.add_step(step));
    flow.edges =
        vec![Edge::control(next, body), Edge::control(body, last), Edge { back: true, ..Edge::control(last, next) }];
    check(
        &flow,
        &Options::default(),
        expect![[r#"
        step_0 task "Wait\nEach order file" -> step_1
        step_1 task "Write to the log" -> step_2
        step_2 task "Each order file" -> loop_3
        loop_3 exclusiveGateway "Another item?" -> join_6 [yes] -> end_5 [no]
        start_4 startEvent "Start" -> join_6
        end_5 endEvent "End"
        join_6 exclusiveGateway -> step_0
    "#]],
    );
}

#[test]
fn the_edges_of_a_container_say_nothing_about_failure() {
    let mut flow = Flow::default();
    let parts = [("Package", SideEffect::Start), ("Note it", SideEffect::Log), ("Package", SideEffect::None)];
    let [open, task, close] =
        parts.map(|(name, effect)| flow.add_step(Step { origin: Some(name.into()), ..Step::new(name, pass(effect)) }));
    flow.edges = vec![Edge::control(open, task), Edge::control(task, close)];
    assert!(!render(&flow, &Options::default()).unwrap().xml.contains("even if it fails"));
}

#[test]
fn a_task_of_a_package_waits_for_all_before_it_unless_it_is_set_not_to() {
    let gateway = |start_type: &str, waits_for: Option<&str>| {
        let mut flow = Flow::default();
        let parts = [("P", SideEffect::Start), ("A", SideEffect::Log), ("B", SideEffect::Log), ("C", SideEffect::Log)];
        let [start, a, b, c] = parts
            .map(|(name, effect)| flow.add_step(Step { origin: Some(name.into()), ..Step::new(name, pass(effect)) }));
        flow.steps[start.index()].vendor_type = Some(start_type.into());
        flow.steps[c.index()].settings.extend(waits_for.map(|it| ("waits_for".into(), it.into())));
        let on_success = |(from, to)| Edge { output: Some(Edge::SUCCESS.into()), ..Edge::control(from, to) };
        flow.edges = [(start, a), (start, b), (a, c), (b, c)].map(on_success).into();
        let lines = elements(&render(&flow, &Options::default()).unwrap());
        lines.lines().find(|line| line.starts_with("join")).unwrap().split(' ').nth(1).unwrap().to_owned()
    };
    assert_eq!(gateway("Microsoft.Package", None), "parallelGateway");
    assert_eq!(gateway("Microsoft.Package", Some("any")), "exclusiveGateway");
    assert_eq!(gateway("SPECIAL", None), "exclusiveGateway");
}

#[test]
fn the_order_of_a_scripts_statements_is_no_case_of_its_loop() {
    let mut flow = Flow::default();
    let cases = vec![RouterCase { port: "do".into(), condition: Some(Expr::Variable("more".into())) }];
    let test = flow.add_step(Step::new("", Operation::Router { routing: Routing::First, cases }));
    let [first, second, after] =
        [SideEffect::Wait, SideEffect::Log, SideEffect::Notify].map(|it| flow.add_step(Step::new("", pass(it))));
    flow.edges = [(first, second), (test, second), (test, after)].map(|(from, to)| Edge::control(from, to)).into();
    flow.edges.push(Edge { output: Some("do".into()), ..Edge::control(test, first) });
    flow.edges.push(Edge { back: true, ..Edge::control(second, test) });
    let lines = elements(&render(&flow, &Options::default()).unwrap());
    assert!(
        lines.starts_with("step_0 exclusiveGateway \"Which case?\" -> step_1 [${more}] -> step_3 [otherwise]\n"),
        "{lines}"
    );
}
