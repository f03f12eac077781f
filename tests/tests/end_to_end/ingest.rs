//! What an import stores, and what it reports.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use expect_test::expect;
use serde_json::json;

use crate::fixtures::{ORDERS, chains, job, load, transformation, zip};
use crate::{check, ingest, send_files, server};

#[test]
fn a_bad_file_fails_alone_and_changes_nothing_stored() {
    let server = server();
    ingest(&server, &[("kept.ktr", &transformation("SELECT id FROM orders", 0))]);
    let reports = send_files(
        &server,
        json!([
            { "path": "kept.ktr", "text": "<transformation>\n<info>\n</step>" },
            { "path": "empty.sql", "text": "" },
            { "path": "notes.txt", "text": "Select the rows from the table." },
            { "path": "../out.sql", "text": "SELECT 1" },
            { "path": "none.sql" },
            { "path": "coded.sql", "base64": "%%%" },
            { "path": ".\\good\\a.sql", "text": load("a", 1) },
            { "path": "good/a.sql", "text": load("b", 1) },
        ]),
    );
    check(
        &reports,
        expect![
            "[[MALFORMED_XML 3, KEPT null] [] kept.ktr FAILED, [EMPTY_FILE null] [] empty.sql FAILED, [UNKNOWN_FORMAT null] [] notes.txt SKIPPED, [INVALID_PATH null] [] ../out.sql FAILED, [INVALID_INPUT null] [] none.sql FAILED, [INVALID_INPUT null] [] coded.sql FAILED, [] [good/a.sql 1] good/a.sql COMPLETE, [DUPLICATE_PATH null] [] good/a.sql FAILED] 2"
        ],
    );
    check(&server.ask("{ flows { nodes { name version } } }"), expect!["[good/a.sql 1, kept.ktr 1]"]);
    assert_eq!(ingest(&server, &[("kept.ktr", "<transformation>")])["revision"], 2, "a failure takes no revision");
}

#[test]
fn the_same_content_makes_no_version_however_it_is_saved() {
    let server = server();
    let text = load("a", 1);
    ingest(&server, &[("a.sql", &text)]);
    let utf16: Vec<_> =
        format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let again = send_files(&server, json!([{ "path": "a.sql", "base64": BASE64_STANDARD.encode(utf16) }]));
    assert_eq!((&again["files"][0]["status"], &again["revision"]), (&json!("UNCHANGED"), &json!(1)));
    let other_options = send_files(&server, json!([{ "path": "a.sql", "text": text, "dialect": "TSQL" }]));
    assert_eq!(other_options["files"][0]["flows"][0]["version"], 2);
}

#[test]
fn tags_apply_to_unchanged_files_and_stay_with_new_versions() {
    let server = server();
    ingest(&server, &[("a.sql", &load("a", 1)), ("b.sql", &load("b", 1))]);
    let query = r#"mutation($text: String) { ingest(files: [{ path: "a.sql", text: $text }], tags: ["daily", "eu"]) {
        revision files { status } } }"#;
    check(&server.ask_with(query, json!({ "text": load("a", 1) })), expect!["[UNCHANGED] 2"]);
    ingest(&server, &[("a.sql", &load("a", 2))]);
    server.ask(r#"mutation { tagFlow(name: "a.sql", remove: ["eu"]) { name } }"#);
    check(&server.ask(r#"{ flows(tag: "daily") { nodes { name version tags } } }"#), expect!["[a.sql [daily] 2]"]);
    check(&server.ask(r#"{ flows(tag: "daily", asOf: 1) { totalCount } }"#), expect!["0"]);
}

#[test]
fn a_zip_is_imported_under_its_name() {
    let server = server();
    let bytes = zip(&[("shop/ddl.sql", ORDERS), ("shop/loads/a.sql", &load("a", 1)), ("../b.sql", "SELECT 1")]);
    let files = json!([
        { "path": "team/shop.zip", "base64": BASE64_STANDARD.encode(&bytes) },
        { "path": "cut.zip", "base64": BASE64_STANDARD.encode(&bytes[..60]) },
    ]);
    check(
        &send_files(&server, files),
        expect![
            "[[] [] team/shop/ddl.sql COMPLETE, [] [team/shop/loads/a.sql 1] team/shop/loads/a.sql COMPLETE, [UNSAFE_PATH null] [] team/shop/../b.sql FAILED, [MALFORMED_ZIP null] [] cut.zip FAILED] 1"
        ],
    );
}

#[test]
fn of_several_flows_in_a_file_only_those_that_changed_get_a_version() {
    let server = server();
    ingest(&server, &[("g.graph", &chains(&[("a", "x y"), ("b", "x z"), ("c", "y z")]))]);
    let edited = chains(&[("new", "z z"), ("a", "x y"), ("b", "x x")]);
    check(
        &ingest(&server, &[("g.graph", &edited)])["files"][0]["flows"],
        expect!["[g.graph#new 1, g.graph#a 1, g.graph#b 2]"],
    );
    assert!(server.ask(r#"{ flow(name: "g.graph#c") { name } }"#).is_null());
    server.ask(r#"mutation { removeFlow(name: "g.graph#a") { revision } }"#);
    check(&server.ask(r#"{ file(path: "g.graph") { flows { name } } }"#), expect!["[g.graph#new, g.graph#b]"]);
    check(
        &ingest(&server, &[("g.graph", &edited)])["files"][0]["flows"],
        expect!["[g.graph#new 1, g.graph#a 2, g.graph#b 2]"],
    );
    check(
        &ingest(&server, &[("g.graph#a", &chains(&[("a", "x")]))])["files"],
        expect!["[[NAME_TAKEN null] [] g.graph#a FAILED]"],
    );
}

#[test]
fn a_flow_follows_the_definitions_that_it_depends_on_without_a_new_version() {
    let server = server();
    let columns = |as_of: &str| {
        server
            .ask(&format!(r#"{{ flow(name: "copy.sql"{as_of}) {{ version targetColumns {{ column {{ name }} }} }} }}"#))
    };
    ingest(&server, &[("copy.sql", "CREATE TABLE copied AS SELECT * FROM orders")]);
    ingest(&server, &[("ddl.sql", ORDERS)]);
    check(&columns(""), expect!["[customer, id, status, total] 1"]);
    check(&columns(", asOf: 1"), expect!["[*] 1"]);
    server.ask(r#"mutation { removeFiles(paths: ["ddl.sql"]) { revision } }"#);
    assert_eq!(columns(""), columns(", asOf: 1"));
    check(
        &server.ask(r#"{ history(flow: "copy.sql") { nodes { summary } } }"#),
        expect!["[removed ddl.sql; resolved copy.sql again, stored ddl.sql; resolved copy.sql again, added copy.sql]"],
    );
}

#[test]
fn a_callee_is_missing_until_it_comes_and_again_when_it_goes() {
    let server = server();
    let missing = || server.ask("{ missing(kind: FLOW) { nodes { name referredBy { name } } } }");
    ingest(&server, &[("etl/nightly.kjb", &job("copy.ktr"))]);
    let at_first = missing();
    check(&at_first, expect!["[${Internal.Job.Filename.Directory}/copy.ktr [etl/nightly.kjb]]"]);
    ingest(&server, &[("etl/copy.ktr", &transformation("SELECT id FROM orders", 0))]);
    check(&missing(), expect!["[]"]);
    check(
        &server.ask("{ flows { nodes { name version callers { name } callees { name } } } }"),
        expect!["[[] [etl/nightly.kjb] etl/copy.ktr 1, [etl/copy.ktr] [] etl/nightly.kjb 1]"],
    );
    server.ask(r#"mutation { removeFlow(name: "etl/copy.ktr") { revision } }"#);
    assert_eq!(missing(), at_first);
}

#[test]
fn a_password_never_reaches_the_disk() {
    let mut server = crate::sqlite_server();
    let reports = ingest(&server, &[("copy.ktr", &transformation("SELECT id FROM orders", 0))]);
    assert_eq!(reports["files"][0]["status"], "COMPLETE", "an unknown connection type is no failure");
    server.restart(|folder| {
        let files = folder.read_dir().unwrap().filter_map(|entry| std::fs::read(entry.unwrap().path()).ok());
        let stored = String::from_utf8_lossy(&files.flatten().collect::<Vec<_>>()).into_owned();
        assert!(stored.contains("<username>etl</username>") && !stored.contains("2be98afc86"));
    });
}

#[test]
fn a_draft_is_read_with_the_estate_and_not_stored() {
    let server = server();
    ingest(&server, &[("ddl.sql", ORDERS), ("a.sql", &load("a", 1))]);
    let query = r#"query($text: String) { draft(file: { path: "a.sql", text: $text }) {
        status flows { version versions { version } similar { nodes { other { name } exact } } } } }"#;
    check(&server.ask_with(query, json!({ "text": load("a", 2) })), expect!["[[true a.sql] null []] COMPLETE"]);
    assert_eq!(server.ask("{ revision }"), 1);
}

#[test]
fn braids_json_and_xlm_import_again() {
    let server = server();
    ingest(&server, &[("ddl.sql", ORDERS), ("a.sql", &load("a", 1))]);
    let export = |name: &str| server.ask(&format!(r#"{{ flow(name: "{name}") {{ json xlm fingerprint }} }}"#));
    let original = export("a.sql");
    let reports = ingest(
        &server,
        &[("a.json", original["json"].as_str().unwrap()), ("a.xml", original["xlm"].as_str().unwrap())],
    );
    check(&reports["files"], expect!["[[] [a.json 1] a.json COMPLETE, [] [a.xml 1] a.xml COMPLETE]"]);
    assert_eq!(export("a.json"), original);
    let lineage = |name: &str| {
        server.ask(&format!(
            r#"{{ flow(name: "{name}") {{ columnLineage {{ source {{ name }} target {{ name }} direct }} }} }}"#
        ))
    };
    assert_eq!(lineage("a.xml"), lineage("a.sql"));
}

#[test]
fn template_logic_between_statements_is_no_fault_of_the_dialect() {
    let script = "DELETE FROM a;\n{% if full %}\nDELETE FROM b;\n{% endif %}";
    let report = ingest(&server(), &[("a.sql", script)]);
    check(&report["files"][0]["diagnostics"], expect!["[UNSUPPORTED_SQL 2, UNSUPPORTED_SQL 4]"]);
}
