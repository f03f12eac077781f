//! Erasing a flow's history.

use std::path::Path;

use braid_tests::Server;
use expect_test::expect;
use serde_json::{Value, json};

use crate::command_line::{self, braid, workplace};
use crate::fixtures::chains;
use crate::{check, ingest, run, server};

fn naming(customer: &str) -> String {
    format!("INSERT INTO vip (id) SELECT id FROM customers WHERE name = '{customer}'")
}

fn purge(server: &Server, name: &str) -> Value {
    let query = "mutation($name: String!) { purgeFlow(name: $name) { event { revision } erasedVersions keptVersions sharedWith } }";
    server.ask_with(query, json!({ "name": name }))
}

fn holds(path: &Path, word: &str) -> bool {
    match path.read_dir() {
        Ok(mut entries) => entries.any(|entry| holds(&entry.unwrap().path(), word)),
        Err(_) => std::fs::read(path).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(word)),
    }
}

#[test]
fn earlier_versions_leave_every_answer_and_every_file() {
    let mut server = server();
    ingest(&server, &[("vip.sql", &naming("confidential")), ("other.sql", &naming("known"))]);
    server.ask(r#"mutation { integrateRequirement(multiFlow: "daily", flow: "vip.sql") { addedSteps } }"#);
    server.ask(
        r#"mutation { recordStatistics(steps: [{ flow: "vip.sql", run: "1", step: "0", rowsOut: 7 }]) { recorded } }"#,
    );
    let past = r#"{ search(text: "confidential") { score } patterns(lifter: SETTINGS) { totalCount } duplicateClusters { totalCount }
        one: flow(name: "vip.sql", version: 1) { source } then: flows(asOf: 2) { nodes { name source } }
        multiFlow(name: "daily", version: 1) { steps { meaning } } now: flow(name: "vip.sql") { versions { version } cost { runs } } }"#;
    assert!(server.send(past, json!({})).to_string().contains("confidential"));
    ingest(&server, &[("vip.sql", &naming("public"))]);
    let peer = server.peer();
    check(&purge(&server, "vip.sql"), expect!["[1] 4 [2] []"]);
    assert!(!holds(Path::new(server.data_folder()), "confidential"));
    let after = server.send(past, json!({}));
    check(
        &after,
        expect!["1 [] 0 [2] null 0 [] [other.sql INSERT INTO vip (id) SELECT id FROM customers WHERE name = 'known']"],
    );
    peer.iter().for_each(|peer| assert_eq!(peer.send(past, json!({})), after));
    check(&purge(&server, "vip.sql"), expect!["[] null [2] []"]);
    server.restart(|_| {});
    assert_eq!(server.send(past, json!({})), after);
    check(
        &server.ask(r#"{ history(flow: "vip.sql") { nodes { summary } } }"#),
        expect!["[purged the history of vip.sql, changed vip.sql]"],
    );
    check(&server.ask(r#"{ multiFlow(name: "daily") { requirements { name } } }"#), expect!["[vip.sql]"]);
    assert_eq!(server.ask("{ check }"), json!([]));
}

#[test]
fn a_removed_flow_leaves_whole_and_its_versions_count_on() {
    let mut server = server();
    ingest(&server, &[("vip.sql", &naming("confidential"))]);
    let peer = server.peer();
    let printed = run(&["purge", "vip.sql", "--remove", "--yes", "--server", &server.url], &[]);
    assert_eq!(printed, "erased 1 version of vip.sql\n");
    assert!(!holds(Path::new(server.data_folder()), "confidential"));
    for server in peer.iter().chain([&server]) {
        let answer = server.send(
            r#"{ flows { totalCount } files { totalCount } flow(name: "vip.sql", asOf: 1) { name } }"#,
            json!({}),
        );
        check(&answer, expect!["0 null 0"]);
    }
    server.restart(|_| {});
    assert_eq!(ingest(&server, &[("vip.sql", &naming("public"))])["files"][0]["flows"][0]["version"], 2);
    assert_eq!(
        server.refusal(r#"mutation { purgeFlow(name: "none") { sharedWith } }"#),
        r#"NOT_FOUND: there is no flow "none""#
    );
}

#[test]
fn a_text_that_other_flows_came_from_stays_until_they_are_purged_too() {
    let server = server();
    ingest(&server, &[("two.graph", &chains(&[("a", "read confidential"), ("b", "read load")]))]);
    ingest(&server, &[("two.graph", &chains(&[("a", "read public"), ("b", "read write")]))]);
    check(&purge(&server, "two.graph#a"), expect!["[1] 3 [2] [two.graph#b]"]);
    assert!(server.ask(r#"{ flow(name: "two.graph#b", version: 1) { source } }"#).to_string().contains("confidential"));
    check(&purge(&server, "two.graph#b"), expect!["[1] 4 [2] []"]);
    assert!(!holds(Path::new(server.data_folder()), "confidential"));
    assert_eq!(server.ask("{ check }"), json!([]));
}

#[test]
fn a_short_name_erases_nothing_and_gets_the_whole_one() {
    let folder = workplace();
    braid(&folder, "ingest shop");
    command_line::check(
        &folder,
        &[
            "purge eu.sql --remove --yes",
            "purge shop/loads/eu.sql --remove --yes",
            "dictionary matches shop/loads/eu.sql",
        ],
        expect![[r#"
            $ braid purge eu.sql --remove --yes
            error: there is no flow "eu.sql"; did you mean one of these?
              shop/loads/eu.sql
            exit 1
            $ braid purge shop/loads/eu.sql --remove --yes
            erased 1 version of shop/loads/eu.sql
            $ braid dictionary matches shop/loads/eu.sql
            error: there is no flow "shop/loads/eu.sql"
            exit 1
        "#]],
    );
}

/// A process that dies between the erasure and the scrubbing leaves the views as they were before the purge.
#[test]
fn views_that_were_saved_before_a_purge_are_dropped_at_the_next_start_and_later_ones_stay() {
    let folder = workplace();
    let [views, old] = [".braid/braid.db.views", "old"].map(|path| folder.path().join(path));
    braid(&folder, "ingest shop");
    braid(&folder, "similar eu.sql");
    std::fs::rename(&views, &old).unwrap();
    braid(&folder, "purge shop/loads/us.sql --remove --yes");
    std::fs::remove_dir_all(&views).unwrap();
    std::fs::rename(&old, &views).unwrap();
    assert!(holds(&views, "us.sql"));
    braid(&folder, "datasets");
    assert!(!holds(&views, "us.sql"));

    braid(&folder, "similar eu.sql");
    braid(&folder, "datasets");
    assert!(holds(&views, "eu.sql"));
}
