//! Flows as BPMN, by the built-in dictionary. A case lists the elements of the file.

mod jobs;
mod patterns;
mod properties;

use std::collections::HashMap;

use braid_analysis::Cancel;
use braid_analysis::dictionary::{Dictionary, Wishes};
use braid_formats::bpmn::{self, Bpmn, MAX_STEPS, Options, RenderError};
use braid_schema::{
    Call, ColumnId, Dataset, Edge, EdgeKind, Expr, Field, Flow, FlowBuilder, JoinKind, Matching, Opaque, Operation,
    Operator, RouterCase, Routing, SideEffect, Step, StepId, Stream, Target, UnionColumn, WriteMode,
};
use expect_test::{Expect, expect};
use roxmltree::{Document, Node};

fn render(flow: &Flow, options: &Options) -> Result<Bpmn, RenderError> {
    let found =
        Dictionary::built_in().translate(flow, &Wishes { plain: true, ..Wishes::default() }, &Cancel::default());
    bpmn::render(flow, &found.unwrap().notation, options)
}

fn check(flow: &Flow, options: &Options, expected: Expect) {
    flow.validate().unwrap();
    let bpmn = render(flow, options).unwrap();
    assert_sound(&bpmn);
    expected.assert_eq(&elements(&bpmn));
}

/// A line for each element of the file: its type, its name and where it leads. Those in a sub-process are indented.
fn elements(bpmn: &Bpmn) -> String {
    let file = Document::parse(&bpmn.xml).unwrap();
    let mut lines = String::new();
    for node in file.descendants().filter(|it| is_flow_node(it) || matches!(kind(it), "participant" | "textAnnotation"))
    {
        let id = node.attribute("id").unwrap();
        let indent = "  ".repeat(node.ancestors().skip(1).filter(|it| kind(it) == "subProcess").count());
        let mut line = format!("{indent}{id} {}", kind(&node));
        line.extend(node.attribute("name").map(|name| format!(" {name:?}")));
        for child in node.children() {
            let data = || {
                let reference = child.descendants().filter_map(|it| it.text()).find(|it| it.contains("_data_"));
                file.descendants().find(|it| it.attribute("id") == reference).unwrap().attribute("name").unwrap()
            };
            match kind(&child) {
                "text" => line += &format!(" {:?}", child.text().unwrap()),
                "dataInputAssociation" => line += &format!(" reads {}", data()),
                "dataOutputAssociation" => line += &format!(" writes {}", data()),
                other => line.extend(other.strip_suffix("EventDefinition").map(|trigger| format!(" on {trigger}"))),
            }
        }
        for link in file.descendants().filter(|it| it.attribute("sourceRef") == Some(id)) {
            let arrow = if kind(&link) == "messageFlow" { "~>" } else { "->" };
            line += &format!(" {arrow} {}", link.attribute("targetRef").unwrap());
            line.extend(link.attribute("name").map(|name| format!(" [{name}]")));
        }
        lines += &(line + "\n");
    }
    lines
}

#[test]
fn a_join_is_a_gateway_and_a_task() {
    let mut flow = FlowBuilder::new("join");
    let (orders, left) = source(&mut flow, "orders", "id");
    let (customers, right) = source(&mut flow, "customers", "id");
    let join = Operation::Join { kind: JoinKind::Inner, condition: equal(left, right), sorted: false };
    let join = flow.add(Step::new("Merge Join 2", join), [orders, customers]);
    let filter =
        flow.add(Step::new("Only big spenders", Operation::Filter { condition: over(left, 9) }), [join.into()]);
    target(&mut flow, "sales", left, filter.into());
    check(
        &flow.flow,
        &Options::default(),
        expect![[r#"
        step_0 task "Read orders" reads orders -> join_8
        step_1 task "Read customers" reads customers -> join_8
        step_2 task "Join on id" -> step_3
        step_3 task "Only big spenders" -> step_4
        step_4 task "Add rows to sales" writes sales -> end_6
        start_5 startEvent "Start" -> split_7
        end_6 endEvent "End"
        split_7 parallelGateway -> step_0 -> step_1
        join_8 parallelGateway -> step_2
    "#]],
    );
}

#[test]
fn a_routers_branches_carry_their_conditions() {
    let mut flow = FlowBuilder::new("router");
    let (orders, total) = source(&mut flow, "orders", "total");
    let case = |port: &str, condition| RouterCase { port: port.into(), condition };
    let cases = vec![case("big", Some(over(total, 100))), case("small", Some(over(total, 0))), case("rest", None)];
    let router = flow.add(Step::new("Switch / Case", Operation::Router { routing: Routing::First, cases }), [orders]);
    target(&mut flow, "audit", total, Stream::port(router, "big"));
    let column = flow.column("total");
    let columns = vec![UnionColumn { column, from: vec![Some(total); 2] }];
    let union = Step::new("union", Operation::Union { operator: Default::default(), columns });
    let small = flow.add(Step::new("log", pass(SideEffect::Log)), [Stream::port(router, "small")]);
    let union = flow.add(union, [Stream::port(router, "big"), small.into()]);
    target(&mut flow, "sales", column, union.into());
    check(
        &flow.flow,
        &Options::default(),
        expect![[r#"
            step_0 task "Read orders" reads orders -> step_1
            step_1 complexGateway "Route rows" -> split_7 [total > 100] -> step_3 [total > 0] -> end_8 [otherwise]
            step_2 task "Add rows to audit" writes audit -> end_9
            step_3 task "Write to the log" -> step_4
            step_4 parallelGateway -> step_5
            step_5 task "Add rows to sales" writes sales -> end_10
            start_6 startEvent "Start" -> step_0
            split_7 parallelGateway -> step_2 -> step_4
            end_8 endEvent "Rows go no further"
            end_9 endEvent "End"
            end_10 endEvent "End"
        "#]],
    );
}

#[test]
fn a_lookup_reads_its_table_and_rejects_rows_without_stopping() {
    let mut flow = FlowBuilder::new("lookup");
    let (orders, key) = source(&mut flow, "orders", "customer");
    let (customers, id) = source(&mut flow, "customers", "id");
    let lookup = Operation::Lookup { condition: equal(key, id), matching: Matching::First, required: true };
    let lookup = flow.add(Step::new("Database lookup", lookup), [orders, customers]);
    target(&mut flow, "sales", id, lookup.into());
    target(&mut flow, "rejects", key, Stream::errors(lookup));
    check(
        &flow.flow,
        &Options::default(),
        expect![[r#"
        step_0 task "Read orders" reads orders -> step_2
        step_2 task "Look up customers by customer = id" reads customers -> step_3
        step_2_boundary boundaryEvent "Rejected rows" on escalation -> step_4
        step_3 task "Add rows to sales" writes sales -> end_5
        step_4 task "Add rows to rejects" writes rejects -> end_6
        start_4 startEvent "Start" -> step_0
        end_5 endEvent "End"
        end_6 endEvent "End"
    "#]],
    );
}

#[test]
fn engines_are_pools_that_exchange_messages() {
    let mut flow = FlowBuilder::new("pools");
    let (orders, total) = source(&mut flow, "orders", "total");
    let filter = flow.add(Step::new("", Operation::Filter { condition: over(total, 0) }), [orders]);
    target(&mut flow, "sales", total, filter.into());
    for (step, engine) in flow.flow.steps.iter_mut().zip(["SQL", "Spark", "SQL"]) {
        step.engine = Some(engine.into());
    }
    check(
        &flow.flow,
        &Options::default(),
        expect![[r#"
            pool_0 participant "SQL"
            pool_1 participant "Spark"
            step_0 task "Read orders" reads orders -> send_3
            step_2 task "Add rows to sales" writes sales -> end_8
            send_3 endEvent "To Spark" on message ~> receive_4
            receive_6 intermediateCatchEvent "From Spark" on message -> step_2
            start_7 startEvent "Start" -> split_9
            end_8 endEvent "End"
            split_9 parallelGateway -> step_0 -> receive_6
            step_1 task "Keep orders where total > 0" -> send_5
            receive_4 startEvent "From SQL" on message -> step_1
            send_5 endEvent "To SQL" on message ~> receive_6
        "#]],
    );
}

#[test]
fn labels_tell_the_two_inputs_apart() {
    let mut flow = FlowBuilder::new("sides");
    let (orders, left) = source(&mut flow, "orders", "city");
    let (returns, right) = source(&mut flow, "returns", "city");
    let join = |kind| Step::new("", Operation::Join { kind, condition: equal(left, right), sorted: false });
    flow.add(join(JoinKind::Anti), [orders.clone(), returns.clone()]);
    let paired = flow.add(join(JoinKind::Left), [orders, returns]);
    let condition = Expr::unary(Operator::Not, equal(left, right));
    flow.add(Step::new("", Operation::Filter { condition }), [paired.into()]);
    let xml = render(&flow.flow, &Options::default()).unwrap().xml;
    for label in [
        "Keep orders without a match among returns on city",
        "Left join with returns on city",
        "Keep rows where city differs",
    ] {
        assert!(xml.contains(label), "{label}");
    }
}

#[test]
fn a_name_that_says_nothing_gives_way_to_what_the_step_does() {
    let mut flow = FlowBuilder::new("names");
    let (mut rows, total) = source(&mut flow, "orders", "total");
    for name in ["FILTRANS1", "fil_ORDERS", "fil_Big_Spenders", "Conditional Split 2", "Only big spenders"] {
        rows = flow.add(Step::new(name, Operation::Filter { condition: over(total, 9) }), [rows]).into();
    }
    check(
        &flow.flow,
        &Options::default(),
        expect![[r#"
        step_0 task "Read orders" reads orders -> step_1
        step_1 task "Keep orders where total > 9" -> step_2
        step_2 task "Keep orders where total > 9" -> step_3
        step_3 task "Keep orders where total > 9\nfil_Big_Spenders" -> step_4
        step_4 task "Keep orders where total > 9" -> step_5
        step_5 task "Only big spenders" -> end_7
        start_6 startEvent "Start" -> step_0
        end_7 endEvent "End"
    "#]],
    );
}

#[test]
fn a_disabled_step_is_skipped_and_uses_no_data() {
    let mut flow = FlowBuilder::new("disabled");
    source(&mut flow, "orders", "id");
    flow.flow.steps[0].disabled = true;
    check(
        &flow.flow,
        &Options::default(),
        expect![[r#"
            step_0 task "Read orders\nDisabled" -> end_2
            start_1 startEvent "Start" -> step_0 [skipped]
            end_2 endEvent "End"
        "#]],
    );
}

#[test]
fn a_multi_flow_says_who_uses_each_step() {
    let mut flow = FlowBuilder::new("multi");
    let (orders, total) = source(&mut flow, "orders", "total");
    target(&mut flow, "north", total, orders.clone());
    target(&mut flow, "south", total, orders);
    let users =
        [&["a/daily.sql", "b/daily.sql", "a/weekly.sql"][..], &["a/weekly.sql"], &["a/daily.sql", "b/daily.sql"]];
    let requirements =
        flow.flow.step_ids().zip(users.map(|it| it.iter().map(|name| name.to_string()).collect())).collect();
    check(
        &flow.flow,
        &Options { title: Some("All reports".into()), requirements },
        expect![[r#"
        step_0 task "Read orders\nShared by 3: a/daily.sql, weekly.sql, b/daily.sql" reads orders -> split_4
        step_1 task "Add rows to north\nOnly for weekly.sql" writes north -> end_5
        step_2 task "Add rows to south\nShared by 2: a/daily.sql, b/daily.sql" writes south -> end_6
        start_3 startEvent "Start" -> step_0
        split_4 parallelGateway -> step_1 -> step_2
        end_5 endEvent "End"
        end_6 endEvent "End"
    "#]],
    );
}

#[test]
fn markup_and_forbidden_characters_stay_text() {
    let text = "<script>]]>&\"'é表\u{0}\u{b}\u{ffff}</script>";
    let mut flow = Flow { title: text.into(), description: text.into(), ..Flow::default() };
    let opaque = Opaque { writes: vec![Dataset::variable(text)], ..Opaque::default() };
    flow.add_step(Step { description: text.into(), ..Step::new(text, Operation::Opaque(opaque)) });
    check(
        &flow,
        &Options::default(),
        expect![[r#"
        step_0 task "<script>]]>&\"'é表 �</script>" writes <script>]]>&"'é表 �</script> -> end_2
        start_1 startEvent "Start" -> step_0
        end_2 endEvent "End"
    "#]],
    );
}

#[test]
fn a_call_refers_to_the_process_of_its_callee() {
    let name = "étl/load day.ktr";
    let mut caller = Flow::default();
    caller.add_step(Step::new("", Operation::Call(Call { callee: name.into(), ..Call::default() })));
    let callee = render(&Flow::default(), &Options { title: Some(name.into()), ..Options::default() }).unwrap();
    let id = "process_-c3-a9tl-2fload-20day.ktr";
    assert!(callee.xml.contains(&format!("<process id=\"{id}\"")));
    assert!(render(&caller, &Options::default()).unwrap().xml.contains(&format!("calledElement=\"{id}\"")));
}

#[test]
fn too_many_steps_are_refused() {
    let flow = Flow { steps: vec![Step::new("", pass(SideEffect::Log)); MAX_STEPS + 1], ..Flow::default() };
    assert_eq!(render(&flow, &Options::default()), Err(RenderError::TooManySteps { steps: MAX_STEPS + 1 }));
}

/// The rules of BPMN that its XML Schema cannot state.
fn assert_sound(bpmn: &Bpmn) {
    let picture = Document::parse(&bpmn.svg).unwrap();
    let shapes = ["", "svg", "title", "g", "text", "rect", "circle", "path"];
    assert!(picture.descendants().all(|node| shapes.contains(&kind(&node))));

    let file = Document::parse(&bpmn.xml).unwrap();
    let mut by_id = HashMap::new();
    for (id, node) in file.descendants().filter_map(|node| Some((node.attribute("id")?, node))) {
        assert!(by_id.insert(id, node).is_none(), "{id} is there twice");
    }
    let mut references = file.descendants().flat_map(|node| node.attributes());
    let dangling = references
        .find(|it| (it.name().ends_with("Ref") || it.name() == "bpmnElement") && !by_id.contains_key(it.value()));
    assert_eq!(dangling, None);
    let is_drawn = |id: &str| by_id.contains_key(&*format!("{id}_di"));
    for (id, node) in &by_id {
        let count = |name| node.children().filter(|child| kind(child) == name).count();
        let ends = || ["sourceRef", "targetRef"].map(|end| by_id[node.attribute(end).unwrap()]);
        match kind(node) {
            "process" | "subProcess" if count("startEvent") != 1 => panic!("{id} has not one start"),
            "sequenceFlow" => {
                assert!(is_drawn(id) && ends().iter().all(|it| is_flow_node(it) && it.parent() == node.parent()))
            }
            "messageFlow" => assert!(is_drawn(id) && ends()[0].parent() != ends()[1].parent()),
            "startEvent" => assert_eq!((count("incoming"), count("outgoing")), (0, 1), "{id}"),
            "endEvent" => assert_eq!((count("incoming"), count("outgoing")), (1, 0), "{id}"),
            gateway if gateway.ends_with("Gateway") => assert!(count("incoming").min(count("outgoing")) <= 1, "{id}"),
            _ if is_flow_node(node) => {
                let mut leaving = file.descendants().filter(|link| link.attribute("sourceRef") == Some(id));
                let chooses = leaving.any(|link| link.children().any(|it| kind(&it) == "conditionExpression"));
                assert!(count("incoming") <= 1 && (count("outgoing") <= 1 || chooses), "{id}");
            }
            _ => {}
        }
        assert!(is_drawn(id) || !(is_flow_node(node) || kind(node).ends_with("Reference")), "{id} has no shape");
    }
}

fn kind<'a>(node: &Node<'a, '_>) -> &'a str {
    node.tag_name().name()
}

fn is_flow_node(node: &Node<'_, '_>) -> bool {
    ["task", "Task", "Gateway", "Event", "callActivity", "subProcess"].iter().any(|ending| kind(node).ends_with(ending))
}

fn source(flow: &mut FlowBuilder, table: &str, column: &str) -> (Stream, ColumnId) {
    let column = flow.column(column);
    let operation = Operation::Source { dataset: Dataset::table("shop", table), columns: vec![column] };
    (flow.add(Step::new(table, operation), []).into(), column)
}

fn target(flow: &mut FlowBuilder, table: &str, column: ColumnId, input: Stream) {
    let (dataset, fields) = (Dataset::table("shop", table), vec![Field::new("value", Expr::Column(column))]);
    let target = Target { dataset, mode: WriteMode::Append, fields, keys: Vec::new(), returns: Vec::new() };
    flow.add(Step::new(format!("Table output {}", flow.flow.steps.len()), Operation::Target(target)), [input]);
}

fn pass(effect: SideEffect) -> Operation {
    Operation::Pass { effect }
}

fn equal(left: ColumnId, right: ColumnId) -> Expr {
    Expr::binary(Operator::Equal, Expr::Column(left), Expr::Column(right))
}

fn over(column: ColumnId, least: u32) -> Expr {
    Expr::binary(Operator::Greater, Expr::Column(column), Expr::number(least))
}
