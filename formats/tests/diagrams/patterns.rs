//! Sub-processes and annotations, and users' own mappings.

use std::sync::Arc;

use braid_analysis::Cancel;
use braid_analysis::dictionary::{Dictionary, Wishes, read};
use braid_formats::bpmn::{self, Bpmn, Options};
use braid_formats::{FileSet, import, recognize_text};
use braid_schema::notation::Shape;
use braid_schema::{
    Expr, Flow, FlowBuilder, Opaque, Operation, Operator, RouterCase, Routing, SideEffect, Step, Stream,
};
use expect_test::expect;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use roxmltree::Document;

use crate::properties::any_flow;
use crate::{assert_sound, elements, kind, over, pass, source, target};

const ENHANCED_EXAMPLE: &str = include_str!("../../../tests/diagrams/enhanced_example.xml");

fn xlm(text: &str) -> Flow {
    import(&recognize_text("flow.xml", text, None, None).unwrap(), &FileSet::default()).unwrap().flows.remove(0).flow
}

/// By the built-in dictionary with these entries.
fn draw(flow: &Flow, entries: &[&str], wishes: &Wishes) -> Bpmn {
    let mut dictionary = Dictionary::built_in().clone();
    entries.iter().flat_map(|json| read(json).unwrap()).for_each(|entry| dictionary.insert(Arc::new(entry)));
    let found = dictionary.translate(flow, wishes, &Cancel::default()).unwrap();
    let bpmn = bpmn::render(flow, &found.notation, &Options::default()).unwrap();
    assert_sound(&bpmn);
    bpmn
}

#[test]
fn the_enhanced_example_of_the_thesis() {
    let bpmn = draw(&xlm(ENHANCED_EXAMPLE), &[], &Wishes::default());
    expect![[r#"
        pattern_externalDataValidationWS_11 subProcess "Validate with a web service\nPhone known?, Ask the phone book" -> join_58
          step_8 complexGateway "Phone known?" -> step_9 [s_phone is missing] -> step_11 [otherwise]
          step_9 serviceTask "Ask the phone book" -> step_10
          step_10 task "Keep rows where s_phone is present" -> step_11
          step_11 parallelGateway -> end_35
          end_35 endEvent "On to Sort by s_nationkey"
          start_40 startEvent "Start" -> step_8
        pattern_mergeJoin_22 subProcess "Merge join\nJoin on s_suppkey = ps_suppkey" -> split_51
          step_16 task "Sort by s_suppkey" -> join_61
          step_18 task "Sort by ps_suppkey" -> step_19
          step_19 parallelGateway -> join_61 -> end_37
          step_22 task "Join on s_suppkey = ps_suppkey" -> end_38
          end_37 endEvent "On to Note how to undo the load"
          end_38 endEvent "On to Deal rows out in turn"
          start_41 startEvent "Start" -> split_52
          split_52 parallelGateway -> step_16 -> step_18 [from Read partsupp]
          join_61 parallelGateway -> step_22
        pattern_replication_26 subProcess "Replicated work" -> step_27
          step_23 complexGateway "Deal rows out in turn" -> step_24 -> step_25
          step_24 task "Keep rows where ps_supplycost < 100" -> step_26
          step_25 task "Keep rows where ps_supplycost < 100" -> step_26
          step_26 parallelGateway -> end_39
          end_39 endEvent "On to Add rows to cheap_supplies"
          start_42 startEvent "Start" -> step_23
        pattern_mergeJoin_5 subProcess "Merge join\nJoin on r_regionkey = n_regionkey" -> join_58
          step_2 task "Sort by r_regionkey" -> join_59
          step_4 task "Sort by n_regionkey" -> join_59
          step_5 task "Join on r_regionkey = n_regionkey" -> end_34
          end_34 endEvent "On to Sort by n_nationkey"
          start_43 startEvent "Start" -> split_53
          split_53 parallelGateway -> step_2 [from Keep region rows where r_name is europe] -> step_4 [from Read nation]
          join_59 parallelGateway -> step_5
        pattern_mergeJoin_13 subProcess "Merge join\nJoin on n_nationkey = s_nationkey" -> step_14
          step_6 task "Sort by n_nationkey" -> join_60
          step_12 task "Sort by s_nationkey" -> join_60
          step_13 task "Join on n_nationkey = s_nationkey" -> end_36
          end_36 endEvent "Rows go on"
          start_44 startEvent "Start" -> split_54
          split_54 parallelGateway -> step_6 [from Merge join] -> step_12 [from Validate with a web service]
          join_60 parallelGateway -> step_13
        pattern_compensation_21 subProcess "Compensation\nNote how to undo the load" writes undo_log -> end_50
          step_20 task "Note how to undo the load" -> step_21
          step_21 task "Add rows to undo_log" writes undo_log -> end_48
          start_45 startEvent "Start" -> step_20
          end_48 endEvent "End"
        step_0 task "Read region" reads region -> step_1
        step_1 task "Keep region rows where r_name is europe" -> join_57
        step_3 task "Read nation" reads nation -> join_57
        step_7 task "Read supplier" reads supplier -> pattern_externalDataValidationWS_11
        step_14 parallelGateway -> step_15 -> join_56
        step_15 task "Add rows to checkpoint.csv" writes checkpoint.csv -> end_47 -> pattern_recoveryPoint_15
        step_17 task "Read partsupp" reads partsupp -> join_56
        step_27 task "Add rows to cheap_supplies" writes cheap_supplies -> end_49
        start_46 startEvent "Start" -> split_55
        end_47 endEvent "End"
        end_49 endEvent "End"
        end_50 endEvent "End"
        split_51 parallelGateway -> pattern_compensation_21 -> pattern_replication_26
        split_55 parallelGateway -> step_0 -> step_3 -> step_7 -> step_17
        join_56 parallelGateway -> pattern_mergeJoin_22
        join_57 parallelGateway -> pattern_mergeJoin_5
        join_58 parallelGateway -> pattern_mergeJoin_13
        pattern_recoveryPoint_15 textAnnotation "Recovery point"
    "#]].assert_eq(&elements(&bpmn));
    assert!(bpmn.xml.contains("isForCompensation=\"true\"") && bpmn.xml.contains("<multiInstanceLoopCharacteristics"));
}

#[test]
fn a_collapsed_sub_process_has_a_plane_of_its_own_and_hides_its_steps_in_the_picture() {
    let planes_and_sorts = |expanded, toggle: &[&str]| {
        let wishes = Wishes { expanded, toggle: toggle.iter().map(ToString::to_string).collect(), ..Wishes::default() };
        let Bpmn { xml, svg } = draw(&xlm(ENHANCED_EXAMPLE), &[], &wishes);
        let planes = Document::parse(&xml).unwrap().descendants().filter(|it| kind(it) == "BPMNPlane").count();
        (planes, svg.matches(">Sort by").count())
    };
    assert_eq!(planes_and_sorts(false, &[]), (7, 0));
    assert_eq!(planes_and_sorts(false, &["mergeJoin"]), (4, 6));
    assert_eq!(planes_and_sorts(true, &[]), (1, 6));
}

#[test]
fn an_engine_and_a_flow_id_make_a_pool() {
    let bpmn = draw(&xlm(include_str!("../../../tests/diagrams/two_engines.xml")), &[], &Wishes::default());
    let lines = elements(&bpmn);
    let lines = lines.lines().filter(|line| line.starts_with("pool") || line.starts_with("pattern"));
    expect![[r#"
        pool_0 participant "SQL_1"
        pool_1 participant "SQL_2"
        pool_2 participant "PDI_3"
        pattern_deduplication_6 subProcess "De-duplication\nRemove duplicate rows" -> send_16
        pattern_mergeJoin_4 textAnnotation "Merge join"
    "#]]
    .assert_eq(&lines.map(|line| format!("{line}\n")).collect::<String>());
}

#[test]
fn rows_that_are_rejected_inside_a_sub_process_leave_by_its_boundary_event() {
    let mut flow = FlowBuilder::new("rejects");
    let (orders, id) = source(&mut flow, "orders", "id");
    let sort = flow.add(Step::new("", Operation::Sort { keys: Vec::new() }), [orders]);
    let distinct = flow.add(Step::new("", Operation::Distinct { keys: vec![id], sorted: true }), [sort.into()]);
    target(&mut flow, "sales", id, distinct.into());
    flow.add(Step::new("", pass(SideEffect::Log)), [Stream::errors(distinct)]);
    expect![[r#"
        pattern_deduplication_2 subProcess "De-duplication\nKeep one row for each id" -> step_3
          step_1 task "Sort rows" -> step_2
          step_2 task "Keep one row for each id" -> end_6
          step_2_boundary boundaryEvent "Rejected rows" on escalation -> end_7
          end_6 endEvent "On to Add rows to sales"
          end_7 endEvent "Rejected rows" on escalation
          start_8 startEvent "Start" -> step_1
        pattern_deduplication_2_boundary boundaryEvent "Rejected rows" on escalation -> step_4
        step_0 task "Read orders" reads orders -> pattern_deduplication_2
        step_3 task "Add rows to sales" writes sales -> end_10
        step_4 task "Write to the log" -> end_11 -> pattern_rejectHandling_4
        start_9 startEvent "Start" -> step_0
        end_10 endEvent "End"
        end_11 endEvent "End"
        pattern_rejectHandling_4 textAnnotation "Reject handling"
    "#]]
    .assert_eq(&elements(&draw(&flow.flow, &[], &Wishes::default())));
}

#[test]
fn rows_that_leave_a_sub_process_under_conditions_keep_them() {
    let mut flow = FlowBuilder::new("cases");
    let (orders, total) = source(&mut flow, "orders", "total");
    let sort = flow.add(Step::new("", Operation::Sort { keys: Vec::new() }), [orders]);
    let case = |port: &str, condition| RouterCase { port: port.into(), condition };
    let cases = vec![case("big", Some(over(total, 100))), case("rest", None)];
    let router = flow.add(Step::new("", Operation::Router { routing: Routing::First, cases }), [sort.into()]);
    ["big", "rest"].into_iter().for_each(|port| target(&mut flow, port, total, Stream::port(router, port)));
    let entry = r#"{"name": "triage", "pattern": {"sequence": [{"optype": "Sort"}, {"optype": "Router"}]},
        "bpmnElement": "subProcess"}"#;
    let lines = elements(&draw(&flow.flow, &[entry], &Wishes::default()));
    assert!(
        lines.contains(r#"inclusiveGateway "Which case?" -> step_4 [otherwise] -> step_3 [total > 100]"#),
        "{lines}"
    );
}

#[test]
fn a_replaced_mapping_changes_the_picture() {
    let mut flow = FlowBuilder::new("mappings");
    let (orders, status) = source(&mut flow, "orders", "status");
    let condition = Expr::binary(Operator::Equal, Expr::Column(status), Expr::text("open"));
    let filter = flow.add(Step::new("Filter rows 2", Operation::Filter { condition }), [orders.clone()]);
    let voter =
        Step { vendor_type: Some("Voter".into()), ..Step::new("Majority", Operation::Opaque(Opaque::default())) };
    let voter = flow.add(voter, [orders, filter.into()]);
    target(&mut flow, "sales", status, voter.into());
    let entries = [
        r#"{"name": "Filter", "pattern": {"sequence": {"optype": "Filter"}}, "bpmnElement": "businessRuleTask"}"#,
        r#"{"name": "TableInput", "pattern": {"sequence": {"optype": "TableInput"}},
            "bpmnElement": ["task", {"name": "textAnnotation", "text": "Runs at night"}, "association"]}"#,
    ];
    expect![[r#"
        step_0 task "Read orders" -> split_5 -> step_0_note
        step_1 businessRuleTask "Keep orders where status is open" -> join_8
        step_2 eventBasedGateway "Majority" -> step_3 -> end_6 [not chosen]
        step_3 task "Add rows to sales" writes sales -> end_7
        start_4 startEvent "Start" -> step_0
        split_5 parallelGateway -> step_1 -> join_8
        end_6 endEvent "End"
        end_7 endEvent "End"
        join_8 parallelGateway -> step_2
        step_0_note textAnnotation "Runs at night"
    "#]]
    .assert_eq(&elements(&draw(&flow.flow, &entries, &Wishes::default())));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_dictionary_keeps_the_rules_of_bpmn(flow in any_flow(), shape in 0..2 * Shape::ELEMENTS.len(), expanded: bool) {
        let any = r#"{"type": "Operator"}"#;
        let entry = |name, steps: String, element| {
            format!(r#"{{"name": "{name}", "pattern": {{"sequence": [{steps}]}}, "bpmnElement": "{element}"}}"#)
        };
        let mut entries = vec![
            entry("pair", format!("{any}, {any}"), "subProcess"),
            entry("run", format!(r#"{any}, "$anyType""#), "subProcess"),
        ];
        entries.extend(Shape::ELEMENTS.get(shape).map(|(element, _)| entry("all", any.to_owned(), element)));
        let entries: Vec<_> = entries.iter().map(String::as_str).collect();
        let wishes = Wishes { expanded, ..Wishes::default() };
        let bpmn = draw(&flow, &entries, &wishes);
        assert!(flow.step_ids().all(|step| bpmn.xml.contains(&format!(" id=\"step_{}\"", step.0))));
        assert_eq!(bpmn, draw(&flow, &entries, &wishes));
    }
}
