//! Extracting subflows, and undoing that.

use std::fs;

use braid_tests::Server;
use expect_test::expect;
use serde_json::{Value, json};

use crate::{brief, check, ingest, run, server};

const TABLES: &str = "CREATE TABLE eu (customer INT, amount INT); CREATE TABLE us (customer INT, amount INT);";

pub fn load(region: &str, least: u32) -> String {
    format!(
        "CREATE TABLE best_{region} AS SELECT customer, sum(amount) AS total FROM {region} WHERE amount > {least}
         GROUP BY customer ORDER BY total LIMIT 10;"
    )
}

/// A server with three loads that differ in their tables and in one constant.
pub fn shop() -> Server {
    let server = server();
    ingest(&server, &[("eu.sql", &load("eu", 1)), ("uk.sql", &load("uk", 3)), ("us.sql", &load("us", 2))]);
    for flow in ["eu.sql", "us.sql"] {
        server.ask(&format!(
            r#"mutation {{ integrateRequirement(multiFlow: "both", flow: "{flow}") {{ addedSteps }} }}"#
        ));
    }
    server
}

/// The id of a preview of the best candidate. `choice` holds further arguments.
pub fn preview(server: &Server, choice: &str) -> String {
    let id = &server.ask("{ refactoringCandidates { nodes { id } } }")["nodes"][0]["id"];
    server.ask(&format!("{{ refactoringPreview(candidate: {id}, {choice}) {{ id }} }}"))["id"].to_string()
}

pub fn apply(preview: &str) -> String {
    format!(
        "mutation {{ applyRefactoring(preview: {preview}) {{ name saving callers {{ nodes {{ flow {{ name version }} }} }} }} }}"
    )
}

fn undo(name: &str) -> String {
    format!(r#"mutation {{ undoRefactoring(name: "{name}") {{ summary }} }}"#)
}

fn state(server: &Server) -> Value {
    server.ask("{ flows { nodes { name version callees { title } diagnostics { code } } } }")["nodes"].take()
}

/// All that a refactoring must leave as it is.
fn results(server: &Server) -> Value {
    let flow = "inlinedFingerprint sql(dialect: SQLITE) reads { name } writes { name }
        columnLineage { source { name dataset { name } } target { name dataset { name } } }";
    let query = format!(
        r#"{{ eu: flow(name: "eu.sql") {{ {flow} }} us: flow(name: "us.sql") {{ {flow} }}
            datasets {{ totalCount }} missing {{ totalCount }}
            estate: multiFlow(name: "estate") {{ requirements {{ name }} sql(dialect: SQLITE) }}
            multiFlow(name: "both") {{ requirements {{ name }} sql(dialect: SQLITE) }} }}"#
    );
    let answer = server.send(&query, json!({}));
    assert_eq!(answer.get("errors"), None);
    answer
}

#[test]
fn a_refactoring_changes_no_result_and_can_be_undone() {
    let server = shop();
    let (before, models) = (results(&server), server.ask("{ flows { nodes { json } } }"));
    let candidates = "{ refactoringCandidates { truncated nodes { saving parameters { name kind }
        occurrences { nodes { number flow { name } arguments { value } } } } } }";
    check(
        &server.ask(candidates),
        expect![
            "[[[eu, 1, best_eu] eu.sql 1, [uk, 3, best_uk] uk.sql 2, [us, 2, best_us] us.sql 3] [DATASET source, VALUE value, DATASET target] 9] false"
        ],
    );
    let plan = "{ refactoringPlan { maintenanceSize saving potential(lifter: OPERATOR) { saving } } }";
    check(&server.ask(plan), expect!["18 0 9"]);

    let preview = preview(&server, r#"name: "best""#);
    check(&state(&server), expect!["[[] [] eu.sql 1, [] [] uk.sql 1, [] [] us.sql 1]"]);
    check(&server.ask(&apply(&preview)), expect!["[eu.sql 2, uk.sql 2, us.sql 2] best 9"]);
    check(
        &state(&server),
        expect!["[[best] [] eu.sql 2, [] [] subflows/best.braid.json 1, [best] [] uk.sql 2, [best] [] us.sql 2]"],
    );
    assert_eq!(results(&server), before);
    check(&server.ask(candidates), expect!["[] false"]);
    check(&server.ask(plan), expect!["9 0 0"]);

    check(&server.ask(&undo("best")), expect!["undid the extraction of subflows/best.braid.json from 3 flows"]);
    check(&state(&server), expect!["[[] [] eu.sql 3, [] [] uk.sql 3, [] [] us.sql 3]"]);
    assert_eq!(server.ask("{ flows { nodes { json } } }"), models);
    expect![[r#"NOT_FOUND: there is no refactoring "best""#]].assert_eq(&server.refusal(&undo("best")));
}

#[test]
fn only_a_chosen_caller_that_changed_is_a_conflict() {
    let server = shop();
    let (all, chosen) = (preview(&server, r#"name: "all""#), preview(&server, r#"name: "two", occurrences: [3, 1]"#));
    ingest(&server, &[("uk.sql", &load("uk", 4))]);
    expect![[r#"CONFLICT: "uk.sql" has changed since the preview: preview again"#]]
        .assert_eq(&server.refusal(&apply(&all)));
    check(&server.ask(&apply(&chosen)), expect!["[eu.sql 2, us.sql 2] two 4"]);
    expect![[r#"CONFLICT: "eu.sql" has changed since the preview: preview again"#]]
        .assert_eq(&server.refusal(&apply(&chosen)));
    check(
        &state(&server),
        expect!["[[two] [] eu.sql 2, [] [] subflows/two.braid.json 1, [] [] uk.sql 2, [two] [] us.sql 2]"],
    );
}

#[test]
fn bad_requests_are_refused() {
    let server = shop();
    let id = &server.ask("{ refactoringCandidates { nodes { id } } }")["nodes"][0]["id"];
    let choices = ["occurrences: [1, 1]", "occurrences: [1, 4]", r#"name: "../up""#, r#"prefix: "u""#];
    let refusals =
        choices.map(|it| server.refusal(&format!("{{ refactoringPreview(candidate: {id}, {it}) {{ id }} }}")));
    expect![[r#"
        INVALID_INPUT: a subflow is made of two or more occurrences
        INVALID_INPUT: there is no occurrence 4: they go from 1 to 3
        INVALID_INPUT: a subflow's name is 1 to 100 letters, digits, inner spaces, "_" and "-"
        NOT_FOUND: there is no candidate "ID" among these flows. An id changes when one of its flows does: list them again"#]].assert_eq(&refusals.join("\n").replace(id.as_str().unwrap(), "ID"));
    expect!["INVALID_INPUT: `preview` is not the `id` of a `refactoringPreview`"]
        .assert_eq(&server.refusal(&apply(r#""e30""#)));
}

#[test]
fn a_refactored_version_stands_until_its_file_changes() {
    let mut server = shop();
    server.ask(&apply(&preview(&server, r#"name: "best""#)));
    let refactored = state(&server);
    ingest(&server, &[("eu.sql", &load("eu", 1))]);
    let repository = server.repository();
    server.restart(|_| {
        for command in ["check", "rebuild"] {
            assert!(!run(&[command], &repository).contains("exit"));
        }
    });
    assert_eq!(state(&server), refactored);

    ingest(&server, &[("tables.sql", TABLES)]);
    let plain = shop();
    ingest(&plain, &[("tables.sql", TABLES)]);
    assert_eq!(results(&server), results(&plain));
    check(
        &state(&server),
        expect!["[[best] [] eu.sql 2, [] [] subflows/best.braid.json 1, [best] [] uk.sql 2, [best] [] us.sql 2]"],
    );
    server.ask(r#"mutation { removeFiles(paths: ["tables.sql"]) { revision } }"#);
    assert_eq!(state(&server), refactored);

    check(
        &ingest(&server, &[("eu.sql", &load("eu", 9))]),
        expect!["[[REFACTORING_REPLACED null] [eu.sql 3] eu.sql COMPLETE] 7"],
    );
    ingest(&server, &[("tables.sql", TABLES)]);
    check(
        &server.ask(r#"{ refactoring(name: "best") { saving callers { nodes { standing } } } }"#),
        expect!["[false, true, true] 4"],
    );
    server.ask(&undo("best"));
    check(&state(&server), expect!["[[] [REFACTORING_REPLACED] eu.sql 3, [] [] uk.sql 3, [] [] us.sql 3]"]);
}

#[test]
fn a_subflow_stays_while_something_rests_on_it() {
    let server = shop();
    server.ask(&apply(&preview(&server, r#"name: "best""#)));
    let remove = r#"mutation { removeFlow(name: "subflows/best.braid.json") { revision } }"#;
    expect![[r#"CONFLICT: "subflows/best.braid.json" is a subflow that "eu.sql" calls: undo its refactoring first"#]]
        .assert_eq(&server.refusal(remove));
    let caller = server.ask(r#"{ flow(name: "eu.sql") { json } }"#)["json"].take();
    let files = ["subflows/best.braid.json", "copy.braid.json"].map(|path| (path, caller.as_str().unwrap()));
    check(
        &ingest(&server, &files),
        expect![
            "[[SUBFLOW_IN_USE null, KEPT null] [] subflows/best.braid.json FAILED, [] [copy.braid.json 1] copy.braid.json COMPLETE] 5"
        ],
    );
    expect![[r#"CONFLICT: the file of "copy.braid.json" calls "subflows/best.braid.json" too, and would be left without it: change or remove that file first"#]].assert_eq(&server.refusal(&undo("best")));

    server.ask(
        r#"mutation { removeFiles(paths: ["eu.sql", "uk.sql", "us.sql", "subflows/best.braid.json"]) { revision } }"#,
    );
    check(&server.ask("{ refactorings { totalCount } }"), expect!["0"]);
}

#[test]
fn refactorings_of_one_flow_are_undone_in_any_order() {
    let server = server();
    let graph = |name: &str, labels: &str| {
        let vertices = labels.chars().enumerate().map(|(id, label)| format!("v {id} {label}\n"));
        let edges = (1..labels.len()).map(|id| format!("e {} {id} 1\n", id - 1));
        format!("t # {name}\n{}", vertices.chain(edges).collect::<String>())
    };
    let file = |last: &str| [graph("a", "abcdxefg"), graph("b", "abcdy"), graph("c", last)].concat();
    ingest(&server, &[("g.data", &file("zefg"))]);
    for name in ["first", "second"] {
        server.ask(&apply(&preview(&server, &format!(r#"name: "{name}""#))));
    }
    ingest(&server, &[("g.data", &file("wefg"))]);
    check(
        &state(&server),
        expect![
            "[[first, second] [] g.data#a 3, [first] [] g.data#b 2, [] [REFACTORING_REPLACED] g.data#c 3, [] [] subflows/first.braid.json 1, [] [] subflows/second.braid.json 1]"
        ],
    );
    server.ask(&undo("first"));
    check(
        &state(&server),
        expect![
            "[[second] [] g.data#a 4, [] [] g.data#b 3, [] [REFACTORING_REPLACED] g.data#c 3, [] [] subflows/second.braid.json 1]"
        ],
    );
}

#[test]
fn the_command_line_refactors_and_prunes_no_subflow() {
    let folder = tempfile::tempdir().unwrap();
    let (files, data) = (folder.path().join("subflows"), folder.path().join("data"));
    fs::create_dir(&files).unwrap();
    for (region, least) in [("eu", 1), ("uk", 3), ("us", 2)] {
        fs::write(files.join(format!("{region}.sql")), load(region, least)).unwrap();
    }
    let run = |arguments: &[&str]| run(arguments, &["--data".to_owned(), data.display().to_string()]);
    run(&["ingest", files.to_str().unwrap()]);
    let listed: Value = serde_json::from_str(&run(&["refactor", "list", "--json"])).unwrap();
    let id = brief(&listed["nodes"][0]["id"]);
    let mut said = String::new();
    for command in [
        "list",
        "plan",
        "preview ID --only 1,3 --name best",
        "apply ID --name best",
        "apply ID",
        "applied",
        "undo best",
    ] {
        let arguments = format!("refactor {}", command.replace("ID", &id));
        said += &format!("$ {command}\n{}", run(&arguments.split(' ').collect::<Vec<_>>()).replace(&id, "ID"));
        run(&["ingest", "--prune", files.to_str().unwrap()]);
    }
    expect![[r#"
        $ list
        ID  6 steps in 3 occurrences, 3 parameters: saves 9
          steps  read eu, filter, aggregate, sort, limit, write best_eu
          1. subflows/eu.sql with source = eu, value = 1, target = best_eu
          2. subflows/uk.sql with source = uk, value = 3, target = best_uk
          3. subflows/us.sql with source = us, value = 2, target = best_us

        $ plan
        Maintenance size (MS): 18 steps
        After 1 extraction: 9, a saving of 9 (50.0%)
        The paper's estimate (PMS), which ignores overlaps: 15, a saving of 3 (16.7%)

        ID  6 steps in 3 of 3 occurrences: saves 9
          steps  read eu, filter, aggregate, sort, limit, write best_eu
          1. subflows/eu.sql with source = eu, value = 1, target = best_eu
          2. subflows/uk.sql with source = uk, value = 3, target = best_uk
          3. subflows/us.sql with source = us, value = 2, target = best_us
        $ preview ID --only 1,3 --name best
        subflows/best.braid.json: 6 steps, 3 parameters, saves 4
          read eu: read ${source}: customer, amount
          filter: keep rows where amount > ${value}
          aggregate: aggregate total = sum(amount) by customer
          sort: sort by total
          limit: limit 10
          write best_eu: replace ${target}: customer, total

        subflows/eu.sql, version 1: inlined, it has the same fingerprint
          call with source = eu, value = 1, target = best_eu

        subflows/us.sql, version 1: inlined, it has the same fingerprint
          call with source = us, value = 2, target = best_us

        Nothing was stored. `braid refactor apply` takes the same arguments.
        $ apply ID --name best
        subflows/best.braid.json: 6 steps, saves 9 (revision 2)
          subflows/eu.sql, version 2: 1 call
          subflows/uk.sql, version 2: 1 call
          subflows/us.sql, version 2: 1 call
        $ apply ID
        error: conflict: there is no candidate "ID" among these flows. An id changes when one of its flows does: list them again
        exit 1
        $ applied
        subflows/best.braid.json: 6 steps, saves 9 (revision 2)
          subflows/eu.sql, version 2: 1 call
          subflows/uk.sql, version 2: 1 call
          subflows/us.sql, version 2: 1 call
        $ undo best
        Revision 3: undid the extraction of subflows/best.braid.json from 3 flows
    "#]].assert_eq(&said);
}
