//! The pattern dictionary, through the API and the command line.

use braid_tests::Server;
use expect_test::expect;
use serde_json::{Value, json};

use crate::fixtures::{ORDERS, load};
use crate::{check, command_line, ingest, server};

const EXAMPLE: &str = include_str!("../../diagrams/enhanced_example.xml");
const SUMMING: &str = r#"{"name": "summing", "title": "Add up", "bpmnElement": "subProcess",
    "pattern": {"sequence": [{"optype": "Filter"}, "$anyType", {"optype": "Grouper"}]}}"#;

fn set(server: &Server, json: &str) -> Value {
    server
        .send("mutation($json: String!) { setDictionaryEntries(json: $json) { name origin } }", json!({ "json": json }))
}

fn holders(server: &Server, pattern: &str) -> Value {
    server.ask(&format!(
        "{{ flowsWithPattern(pattern: \"{pattern}\") {{ truncated nodes {{ flow {{ name }} count }} }} }}"
    ))
}

#[test]
fn a_built_in_entry_is_replaced_removed_and_restored_with_history() {
    let mut server = server();
    ingest(&server, &[("ddl.sql", ORDERS), ("a.sql", &load("a", 1))]);
    let xml =
        |server: &Server, as_of: &str| server.ask(&format!("{{ flow(name: \"a.sql\"{as_of}) {{ bpmn {{ xml }} }} }}"));
    let first = xml(&server, "");
    let filter = r#"{"name": "Filter", "pattern": {"sequence": {"optype": "Filter"}}, "bpmnElement": "userTask"}"#;
    check(&set(&server, filter), expect!["[Filter REPLACED]"]);
    server.restart(|_| {});
    let replaced = xml(&server, "");
    assert!(replaced.to_string().contains("<userTask") && !first.to_string().contains("<userTask"));

    server.ask(r#"mutation { removeDictionaryEntry(name: "Filter") { revision } }"#);
    server.ask(r#"mutation { restoreDictionaryEntry(name: "Filter") { revision } }"#);
    assert_eq!([xml(&server, ""), xml(&server, ", asOf: 2")], [first, replaced]);
    let origins = (1..=4).map(|revision| {
        let all = server.ask(&format!("{{ dictionary(asOf: {revision}) {{ entries {{ name origin }} }} }}"));
        all["entries"].as_array().unwrap().iter().find(|it| it["name"] == "Filter").unwrap()["origin"].clone()
    });
    check(&origins.collect(), expect!["[BUILT_IN, REPLACED, REMOVED, BUILT_IN]"]);
    check(
        &server.ask("{ history(first: 3) { nodes { summary } } }"),
        expect![
            "[restored the dictionary entry Filter, removed the dictionary entry Filter, set the dictionary entry Filter]"
        ],
    );
    assert!(server.refusal(r#"mutation { restoreDictionaryEntry(name: "Filter") { at } }"#).starts_with("CONFLICT"));
    assert!(server.refusal(r#"mutation { removeDictionaryEntry(name: "none") { at } }"#).starts_with("NOT_FOUND"));
}

#[test]
fn one_bad_entry_keeps_all_out() {
    let server = server();
    let error = &set(
        &server,
        &format!("[{SUMMING},\n{}]", SUMMING.replace("summing", "b").replace("Grouper", "Grupper")),
    )["errors"][0];
    assert_eq!(error["extensions"]["code"], "INVALID_INPUT");
    let message = error["message"].as_str().unwrap();
    assert!(message.starts_with("line 4, at $[1].pattern.sequence[2].optype: \"Grupper\" is not"), "{message}");
    let twin = set(&server, &SUMMING.replace("summing", "sort"));
    assert!(twin["errors"][0]["message"].as_str().unwrap().contains("differs from \"Sort\" only in case"));
    assert_eq!(server.ask("{ revision }"), 0);
}

#[test]
fn the_search_follows_the_flows_and_the_dictionary() {
    let server = server();
    ingest(&server, &[("ddl.sql", ORDERS), ("a.sql", &load("a", 1)), ("example.xml", EXAMPLE)]);
    check(&holders(&server, "mergeJoin"), expect!["[3 example.xml] false"]);
    set(&server, SUMMING);
    check(&holders(&server, "summing"), expect!["[1 a.sql] false"]);
    ingest(&server, &[("a.sql", "INSERT INTO a (id) SELECT DISTINCT id FROM orders"), ("b.sql", &load("b", 2))]);
    check(&holders(&server, "summing"), expect!["[1 b.sql] false"]);
    check(&holders(&server, "deduplication"), expect!["[1 a.sql] false"]);
    server.ask(r#"mutation { removeFlow(name: "b.sql") { revision } }"#);
    check(&holders(&server, "summing"), expect!["[] false"]);
    server.ask(r#"mutation { removeDictionaryEntry(name: "summing") { revision } }"#);
    assert!(server.refusal(r#"{ flowsWithPattern(pattern: "summing") { totalCount } }"#).starts_with("NOT_FOUND"));
}

#[test]
fn a_caller_picks_among_overlapping_matches() {
    let server = server();
    ingest(&server, &[("ddl.sql", ORDERS), ("a.sql", &load("a", 1))]);
    set(&server, &format!("[{SUMMING}, {}]", SUMMING.replace("summing", "totals").replace("Add up", "Totals")));
    let query = |arguments| {
        format!("{{ flow(name: \"a.sql\") {{ bpmn{arguments} {{ matches {{ id drawnAs overlaps }} }} }} }}")
    };
    check(&server.ask(&query("")), expect!["[SUB_PROCESS summing_2 [totals_2], null totals_2 [summing_2]]"]);
    check(
        &server.ask(&query(r#"(prefer: "totals")"#)),
        expect!["[null summing_2 [totals_2], SUB_PROCESS totals_2 [summing_2]]"],
    );
    check(&server.ask(&query("(patterns: false)")), expect!["[]"]);
    assert!(server.refusal(&query(r#"(prefer: "totals_99")"#)).starts_with("INVALID_INPUT"));
}

#[test]
fn the_command_line_edits_searches_and_draws() {
    let folder = command_line::workplace();
    let utf16 = format!("\u{feff}{SUMMING}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    std::fs::write(folder.path().join("mine.json"), utf16).unwrap();
    command_line::braid(&folder, "ingest shop");
    let commands = [
        "dictionary set mine.json",
        "dictionary find Summing",
        "dictionary find mergejion",
        "dictionary matches eu.sql",
        "dictionary remove upsert",
        "export eu.sql --format sql --expanded",
    ];
    command_line::check(
        &folder,
        &commands,
        expect![[r#"
        $ braid dictionary set mine.json
        added summing
        $ braid dictionary find Summing
        MATCHES  FLOW
              1  shop/loads/eu.sql
              1  shop/loads/us.sql
        2 flows
        $ braid dictionary find mergejion
        error: the dictionary has no entry "mergejion"; did you mean one of these?
          mergeJoin
          Merger
        exit 1
        $ braid dictionary matches eu.sql
        ID         DRAWN        STEPS
        summing_2  sub-process  filter, aggregate
        $ braid dictionary remove upsert
        removed the dictionary entry upsert; revision 3
        $ braid export eu.sql --format sql --expanded
        error: --no-patterns, --expanded, --toggle and --prefer are for --format bpmn and svg
        exit 1
    "#]],
    );
    let svg = |flags: &str| command_line::braid(&folder, &format!("export eu.sql --format svg{flags}"));
    let shows = |flags| [">Add up<", ">Keep orders where<"].map(|label| svg(flags).contains(label));
    assert_eq!(["", " --expanded", " --no-patterns"].map(shows), [[true, false], [true, true], [false, true]]);
    assert_eq!(svg(" --toggle summing"), svg(" --expanded"));
}
