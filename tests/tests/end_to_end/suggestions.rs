//! What a draft is offered.

use expect_test::expect;
use serde_json::json;

use crate::fixtures::{ORDERS, load};
use crate::refactoring::{apply, preview, shop};
use crate::{check, ingest, server, transcript};

const MAPPING: &str = "<transformation><order><hop><from>in</from><to>name</to></hop><hop><from>name</from><to>out</to></hop></order>
    <step><name>in</name><type>MappingInput</type></step><step><name>out</name><type>MappingOutput</type></step>
    <step><name>name</name><type>DBLookup</type><lookup><table>customers</table>
      <key><name>customer</name><field>id</field></key><value><name>name</name></value></lookup></step></transformation>";

#[test]
fn a_draft_gets_subflows_and_next_steps_from_the_latest_estate() {
    let server = server();
    let query = "query($sql: String!) { draft(file: { path: \"draft.sql\", text: $sql }) { flows { suggestions {
        subflows { subflow { name } fit inputs { draft } }
        openEnds { step { kind } nextSteps { label context support confidence exampleFlow { name } } } } } } }";
    let suggest = || server.ask_with(query, json!({ "sql": "SELECT customer, total FROM orders WHERE total > 5" }));
    ingest(&server, &[("ddl.sql", ORDERS), ("a.sql", &load("a", 1)), ("copy.sql", &load("a", 1))]);
    check(&suggest(), expect!["[[[] FILTER] []]"]);
    ingest(&server, &[("b.sql", &load("b", 2)), ("names.ktr", MAPPING)]);
    check(&suggest(), expect!["[[[1.0 [SOURCE, FILTER] a.sql AGGREGATE 2] FILTER] [FOLLOWS [customer] names.ktr]]"]);
    let refusal = server.refusal("{ flow(name: \"a.sql\") { suggestions(minSupport: 0) { truncated } } }");
    assert_eq!(refusal, "INVALID_INPUT: `minSupport` must be at least 1");
}

#[test]
fn the_command_offers_an_extracted_subflow_with_its_arguments() {
    let (server, folder) = (shop(), tempfile::tempdir().unwrap());
    server.ask(&apply(&preview(&server, r#"name: "best""#)));
    let suggest = |sql: &str| {
        std::fs::write(folder.path().join("new.sql"), sql).unwrap();
        transcript(&server, &folder, &["suggest new.sql"])
    };
    let query = "SELECT customer, sum(amount) AS total FROM asia WHERE amount > 9 GROUP BY customer";
    let shown = suggest(query) + &suggest(&format!("CREATE TABLE top AS {query} ORDER BY total LIMIT 10"));
    expect![[r#"
        $ braid suggest new.sql
        Subflows that fit new.sql
          completes  subflows/best.braid.json  (callers: 3)
                     It begins as "read asia", "filter", "aggregate", and goes on with "sort", "limit", "write best_eu".
                     source = "asia"
                     target = ?, such as "best_eu"
                     value = "9"
        After "aggregate", no step follows in enough flows
        $ braid suggest new.sql
        Subflows that fit new.sql
          replaces   subflows/best.braid.json  (callers: 3)
                     It does the same as "read asia", "filter", "aggregate", "sort", "limit", "write top".
                     source = "asia"
                     target = "top"
                     value = "9"
        It has no open end
    "#]]
    .assert_eq(&shown);
}
