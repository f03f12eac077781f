//! Users' entries: their spellings, their faults, and the bound on their work.

use braid_analysis::dictionary::{Dictionary, read};
use braid_schema::notation::{Gateway, Naming, Shape, Task};
use expect_test::expect;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{flow, list, translate, with};

/// With the thesis's wrappers, its `fork`, and a line break inside a string.
const LONG_SPELLING: &str = r#"{"patternDictionary": [
  {"name": "edge", "pattern": [], "bpmnElement": [{"name": "sequenceFlow"}]},
  {"name": "fanOut", "description": "Rows go to
     several stores",
   "pattern": [
     {"sequence": [{"s1": {"name": "optype", "values": [{"value": "Splitter"}, {"value": "Router"}]}}]},
     {"fork": [{"flow1": [{"repeat": ">1", "sequence": [
       {"s1": {"name": "$anyType", "values": [{"value": "$anyValue"}]}},
       {"s2": {"name": "type", "values": [{"value": "Datastore"}]}}]}]}]}],
   "blackList": [{"name": "optype", "values": [{"value": "Sort"}]}],
   "bpmnElement": [{"name": "subProcess", "attributes": [
     {"name": "id", "value": "$graph"}, {"name": "name", "value": "$create"}, {"name": "startQuantity", "value": "1"}]}]}
]}"#;

fn entry(pattern: &str, rest: &str) -> String {
    format!("{{\"name\": \"mine\",\n\"pattern\": {pattern},\n{rest}}}")
}

#[test]
fn the_spelling_of_the_thesis_is_read() {
    let flow = flow("read > router > filter > insert1; router > insert2; router > sort > insert3");
    expect![[r#"
        fanOut_4 folded: router, filter, insert1, insert2
    "#]]
    .assert_eq(&list(&with(LONG_SPELLING), &flow, &[]));
    let saved_on_windows = format!("\u{feff}{}", LONG_SPELLING.replace('\n', "\r\n"));
    assert_eq!(read(&saved_on_windows).unwrap()[0].description, "Rows go to several stores");
}

#[test]
fn parallel_flows_nest() {
    let inner = r#"{"parallelFlows": [{"repeat": ">1", "sequence": [{"optype": "Filter"}]}]}"#;
    let pattern = format!(
        r#"[{{"sequence": {{"optype": "Router"}}}},
            {{"parallelFlows": [[{{"sequence": {{"optype": "Router"}}}}, {inner}], {{"sequence": {{"optype": "Sort"}}}}]}},
            {{"sequence": {{"optype": "Join"}}}}]"#
    );
    let flow = flow("router1 > router2 > filter1 > join; router2 > filter2 > join; router1 > sort > join");
    expect![[r#"
        mine_3 folded: router1, router2, filter1, join, filter2, sort
    "#]]
    .assert_eq(&list(&with(&entry(&pattern, r#""bpmnElement": "subProcess""#)), &flow, &[]));
}

/// The steps of each match of a pattern, a line each.
fn matched(pattern: &str, chains: &str) -> String {
    let (flow, dictionary) =
        (flow(chains), with(&entry(pattern, r#""whiteList": {"optype": "Filter"}, "bpmnElement": []"#)));
    let listed = list(&dictionary, &flow, &[]);
    let own = listed.lines().filter(|line| line.starts_with("mine")).filter_map(|line| line.split_once(": "));
    own.map(|(_, steps)| steps).collect::<Vec<_>>().join("; ")
}

#[test]
fn parallel_flows_alone_leave_one_step_or_meet_at_one() {
    let sorts = r#"{"parallelFlows": {"repeat": ">1", "sequence": [{"optype": "Filter"}, {"optype": "Sort"}]}}"#;
    let both = "filter1, sort1, filter2, sort2";
    assert_eq!(matched(sorts, "read > filter1 > sort1 > insert1; read > filter2 > sort2 > insert2"), both);
    assert_eq!(matched(sorts, "read1 > filter1 > sort1 > join; read2 > filter2 > sort2 > join"), both);
    assert_eq!(matched(sorts, "read > filter1 > sort1 > join; read > filter2 > sort2 > join"), both, "found once");
    assert_eq!(
        matched(sorts, "read1 > sort1 > filter1 > join; read2 > sort2 > filter2 > join"),
        "",
        "the order counts"
    );
    assert_eq!(matched(sorts, "read > filter1 > sort1 > filter2 > sort2 > insert"), "", "one follows the other");
}

#[test]
fn parallel_flows_alone_may_begin_or_end_the_flow_together() {
    let pair = |first, second| format!(r#"{{"parallelFlows": [{{"sequence": {first}}}, {{"sequence": {second}}}]}}"#);
    let chains = "read1 > sort > insert; read2 > filter > update";
    let (read, sort) = (r#"{"optype": "TableInput"}"#, r#"{"optype": "Sort"}"#);
    assert_eq!(matched(&pair(format!("[{read}, {sort}]"), read), chains), "read1, sort, read2");
    let write = r#"{"optype": "TableOutput"}"#;
    assert_eq!(matched(&pair(write.to_owned(), write), chains), "insert, update");
}

#[test]
fn a_single_parallel_flow_is_a_sequence() {
    let copy = r#""sequence": [{"optype": "TableInput"}, {"optype": "TableOutput"}]"#;
    let chains = "read1 > insert1; read2 > insert2";
    assert_eq!(matched(&format!(r#"{{"parallelFlows": {{{copy}}}}}"#), chains), "read1, insert1; read2, insert2");
    let all = format!(r#"{{"parallelFlows": {{"repeat": ">=1", {copy}}}}}"#);
    assert_eq!(matched(&all, chains), "read1, insert1, read2, insert2");
}

#[test]
fn wildcards_alone_take_the_most_that_they_can_and_do_not_nest() {
    let tree = "read > filter1 > filter2 > sort > filter3; filter2 > insert";
    assert_eq!(matched(r#"{"sequence": "$whiteList"}"#, tree), "filter1, filter2; filter3");
    let all = "read, filter1, filter2, sort, filter3, insert";
    assert_eq!(matched(r#"{"sequence": [{"type": "$anyValue"}, "$anyType"]}"#, tree), all);
    assert_eq!(matched(r#"{"sequence": "$anyType"}"#, tree), all);
}

#[test]
fn parallel_flows_that_fit_in_every_order_are_cut_short() {
    let pattern = format!(r#"{{"parallelFlows": [{}]}}"#, [r#"{"sequence": {"optype": "Sort"}}"#; 12].join(", "));
    let fan: Vec<_> = (0..40).map(|n| format!("read > sort{n}")).collect();
    let found = translate(&with(&entry(&pattern, r#""bpmnElement": []"#)), &flow(&fan.join(";")), &[]);
    assert_eq!(found.cut_short, ["mine"]);
}

#[test]
fn a_direct_mapping_beats_a_built_in_one_and_is_a_type_for_patterns() {
    let dictionary = with(
        r#"[{"name": "Crypto", "pattern": {"sequence": {"vendorType": "PGP*"}}, "bpmnElement": [
              "inclusiveGateway", {"name": "scriptTask", "attributes": {"name": "name", "value": "Encrypt"}}]},
            {"name": "safe", "pattern": {"sequence": [{"optype": "Crypto"}, {"dataset": "*.gpg"}]}, "bpmnElement": []}]"#,
    );
    let flow = flow("read > pgpStream > insert@out.gpg");
    let mapping = &translate(&dictionary, &flow, &[]).notation.steps[1];
    assert_eq!((mapping.shape, mapping.gathers), (Shape::Task(Task::Script), Some(Gateway::Inclusive)));
    assert_eq!(mapping.name, Naming::Fixed("Encrypt".into()));
    expect![[r#"
        safe_2 noted: pgpStream, insert@out.gpg
    "#]]
    .assert_eq(&list(&dictionary, &flow, &[]));
}

#[test]
fn a_table_is_named_with_or_without_its_schema() {
    let mut flow = flow("read > insert");
    flow.steps[1].operation.datasets_mut().for_each(|table| table.name = "dw.promotions".into());
    for (name, count) in [("promotions", 1), ("dw.promo*", 1), ("dw", 0)] {
        let pattern = format!(r#"{{"sequence": [{{"name": "$anyValue"}}, {{"dataset": "{name}"}}]}}"#);
        assert_eq!(translate(&with(&entry(&pattern, r#""bpmnElement": []"#)), &flow, &[]).matches.len(), count);
    }
}

#[test]
fn a_fault_is_told_with_its_place() {
    let (sort, task) = (r#"[{"sequence": [{"optype": "Sort"}]}]"#, r#""bpmnElement": ["task"]"#);
    let deep = format!("{}{}", r#"{"parallelFlows": "#.repeat(6), r#"{"sequence": "$anyType"}}}}}}}"#);
    let faulty = [
        entry(sort, "\"description\": \"two\nlines\",\n\"bpmnElement\" []"),
        entry(sort, r#""bpmnElements": []"#),
        entry(sort, r#""title": "Sorts""#),
        entry(sort, r#""bpmnElement": ["task", "task"]"#),
        entry(sort, r#""bpmnElement": {"name": "task", "attributes": [{"name": "name", "value": "$guess"}]}"#),
        entry(r#"[{"sequence": [{"s1": {"name": "type", "values": [{"value": "Table"}]}}]}]"#, task),
        entry(r#"[{"sequence": [{"optype": "Sort"}, "$whiteList"]}]"#, task),
        entry("[]", task),
        entry(r#"[{"parallelFlows": [{"repeat": "2", "sequence": "$anyType"}]}]"#, task),
        entry(r#"[{"sequence": [{"optype": []}]}]"#, task),
        entry(&deep, task),
        entry(sort, task).replace("mine", "my own"),
        format!("[{0},\n{0}]", entry(sort, task)),
        "[".repeat(100_000),
        "[]".to_owned(),
        "[\0]\0".to_owned(),
        entry(r#"{"sequence": {"optype": "Sort", "outside": true}}"#, task),
    ];
    let faults: String = faulty.iter().map(|json| format!("{}\n", read(json).err().unwrap())).collect();
    expect![[r#"
        line 5, at $: this is not JSON: expected `:`
        line 3, at $.bpmnElements: "bpmnElements" is unknown here, or given twice; known are name, title, description, priority, pattern, alternatives, whiteList, blackList, sameTable and bpmnElement
        line 1, at $: "bpmnElement" is missing
        line 3, at $.bpmnElement[1]: a step is drawn as one shape, or as a gateway and then a task
        line 3, at $.bpmnElement.attributes[0].value: "$guess" is not a keyword; known are $graph, $create
        line 2, at $.pattern[0].sequence[0].s1.values[0].value: "Table" is not a type; known are Datastore, Operator
        line 2, at $.pattern[0].sequence[1]: the entry has no whiteList
        line 2, at $.pattern: a pattern needs a sequence or parallelFlows
        line 2, at $.pattern[0].parallelFlows[0].repeat: "2" is not a value of repeat; known are =1, >1, >=1, >=0
        line 2, at $.pattern[0].sequence[0].optype: expected 1 to 64 values
        line 2, at $.pattern.parallelFlows.parallelFlows.parallelFlows.parallelFlows.parallelFlows: they nest at most 4 deep
        line 1, at $.name: a name has 1 to 64 ASCII letters, digits, _ and -; a "title" may be any text
        line 4, at $[1]: there are two entries named "mine"
        line 1, at $: this is not JSON: EOF while parsing a list
        line 1, at $: there is no entry with a pattern
        line 1, at $: it holds NUL characters, as UTF-16 without a byte order mark does: save it as UTF-8
        line 2, at $.pattern: all its steps are outside, so a match would hold none
    "#]].assert_eq(&faults);
    let misspelt = read(&entry(&sort.replace("Sort", "Srot"), task)).unwrap();
    let fault = Dictionary::built_in().check(&misspelt[0]).unwrap_err();
    assert_eq!((fault.line, &*fault.path), (2, "$.pattern[0].sequence[0].optype"));
}

#[test]
fn a_pattern_that_explodes_is_cut_short_and_costs_the_others_nothing() {
    let any = r#"{"type": "$anyValue"}, "$anyType""#;
    let dictionary = with(&entry(&format!("{{\"sequence\": [{}]}}", [any; 30].join(", ")), r#""bpmnElement": []"#));
    let diamonds = (0..40).map(|n| format!("router{n} > x{n} > router{0}; router{n} > y{n} > router{0}", n + 1));
    let flow = flow(&(diamonds.collect::<Vec<_>>().join(";") + "; router40 > upsert"));
    let found = translate(&dictionary, &flow, &[]);
    assert_eq!(found.cut_short, ["mine"]);
    assert!(found.matches.iter().any(|it| it.entry.name == "upsert"));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_damaged_entry_is_refused_at_a_line_that_it_has_or_else_works(at in 0..LONG_SPELLING.len(), length in 0..40usize, text in "[\\[\\]{}\",:$é\n]{0,2}") {
        let mut json = LONG_SPELLING.to_owned();
        json.replace_range(at..(at + length).min(json.len()), &text);
        match read(&json) {
            Err(fault) => prop_assert!((1..=json.split('\n').count()).contains(&fault.line)),
            Ok(_) => prop_assert!(translate(&with(&json), &flow("read > insert1; read > insert2"), &[]).cut_short.is_empty()),
        }
    }
}
