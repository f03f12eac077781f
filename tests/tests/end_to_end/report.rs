//! `braid report`, and the same findings from a server.

use std::fs;

use expect_test::expect;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::command_line::braid;
use crate::fixtures::{ORDERS, job, load, transformation, zip};
use crate::{check, ingest, server};

const RETIREMENT: &str = "retirement { nodes { flow verdict certain } }";

/// A nightly job, a flow that it no longer runs, a copy, a test, and a file that is cut short.
fn files() -> Vec<(&'static str, String)> {
    vec![
        ("dw/ddl.sql", ORDERS.to_owned()),
        ("dw/etl/broken.ktr", "<transformation><info>".to_owned()),
        ("dw/etl/copy.ktr", transformation("SELECT id FROM orders", 1)),
        ("dw/etl/hourly.kjb", job("lost.ktr")),
        ("dw/etl/nightly.kjb", job("copy.ktr")),
        ("dw/marts/again.sql", load("${schema}.spend", 1)),
        ("dw/marts/best.sql", "INSERT INTO best SELECT MAX(spent) AS spent FROM spend_v".to_owned()),
        ("dw/marts/spend.sql", load("${schema}.spend", 1)),
        ("dw/notes.txt", "Nothing to import.".to_owned()),
        ("dw/tests/spend.sql", "SELECT COUNT(*) FROM best".to_owned()),
    ]
}

fn workplace() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (path, text) in files() {
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

fn findings(folder: &TempDir, command: &str) -> Value {
    let printed = braid(folder, &format!("{command} --json"));
    serde_json::from_str::<Value>(&printed).unwrap_or_else(|_| panic!("{printed}"))["findings"].take()
}

fn loaded_server() -> braid_tests::Server {
    let (server, files) = (server(), files());
    ingest(&server, &files.iter().map(|(path, text)| (*path, text.as_str())).collect::<Vec<_>>());
    server
}

/// The named fields of each item of a list.
fn columns(list: &Value, fields: &[&str]) -> Value {
    let row = |item: &Value| fields.iter().map(|field| ((*field).to_owned(), item[field].clone())).collect::<Value>();
    list.as_array().unwrap().iter().map(row).collect()
}

fn download(server: &braid_tests::Server, route: &str) -> (u16, String, Vec<u8>) {
    let agent = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().new_agent();
    let mut response = agent.get(format!("{}{route}", server.url)).call().unwrap();
    let policy = response.headers().get("content-security-policy").map(|it| it.to_str().unwrap().to_owned());
    (response.status().as_u16(), policy.unwrap_or_default(), response.body_mut().read_to_vec().unwrap())
}

#[test]
fn one_command_gives_the_findings_and_an_exit_code() {
    crate::command_line::check(
        &workplace(),
        &["report dw --out out --fail-on unread,missing,drift,duplicates,retirement", "report dw/notes.txt --out none"],
        expect![[r#"
            $ braid report dw --out out --fail-on unread,missing,drift,duplicates,retirement
            FIGURE                PRODUCTION  TESTS  DETAIL
            Read                     6 flows      1  17 steps in 7 files.
            Not read                  1 file      0  1 file was skipped, being of no format that Braid reads.
            Missing            1 called flow      0  Out of 2 that flows call. 1 variable has no value.
            Distinct                 5 flows      1  Beside 1 exact copy.
            Could be retired         0 flows         The entry points are only assumed. Naming them in the settings may show more.
            Refactoring saves        0 steps         No fragment recurs often enough to pay for a subflow.
            Merging saves            0 steps         No further steps go by running flows as one.

            - 1 file could not be read, so every figure may be incomplete: broken.ktr.
            - ${Internal.Job.Filename.Directory}/lost.ktr is called, and not among the files.
            - 6 flows can move in 2 waves: 5 + 1.
            - Tests make 1 of the 7 flows, to judge by names, and are counted apart.

            Wrote out/report.html and out/report.xlsx
            To name tests, entry points and aliases, edit out/braid-report.toml and run this again
            error: found 1 unread file, and 1 missing callee, and 1 exact copy
            exit 3
            $ braid report dw/notes.txt --out none

            Wrote none/report.html and none/report.xlsx
            To name tests, entry points and aliases, edit none/braid-report.toml and run this again
            error: no flow was read: the report says what came of each file
            exit 1
        "#]],
    );
}

#[test]
fn a_second_report_is_the_same_even_among_the_files_and_keeps_the_settings() {
    let folder = workplace();
    let read = |name: &str| fs::read(folder.path().join("dw/out").join(name)).unwrap();
    let written = || ["report.html", "report.xlsx", "braid-report.toml"].map(read);
    braid(&folder, "report dw --out dw/out");
    let first = written();
    braid(&folder, "report dw --out dw/out");
    assert!(first == written());

    let mine = "exclude = ['marts']\n";
    fs::write(folder.path().join("dw/out/braid-report.toml"), mine).unwrap();
    assert_eq!(findings(&folder, "report dw --out dw/out")["figures"][0]["value"], 3);
    assert_eq!(read("braid-report.toml"), mine.as_bytes());
    assert!(!folder.path().join(".braid").exists());
}

#[test]
fn every_line_of_the_starter_can_be_switched_on() {
    let folder = workplace();
    let before = findings(&folder, "report dw --out out");
    let path = folder.path().join("out/braid-report.toml");
    let starter = fs::read_to_string(&path).unwrap();
    let lines = starter.lines().filter(|line| !line.contains("orders_v")).map(|it| it.strip_prefix("# ").unwrap_or(it));
    fs::write(&path, lines.collect::<Vec<_>>().join("\n")).unwrap();
    assert!(!braid(&folder, "report dw --out out").contains("exit"));
    assert_eq!(findings(&folder, "report dw --out other")["figures"], before["figures"]);
}

#[test]
fn a_zip_gives_the_findings_of_its_folder() {
    let (folder, files) = (workplace(), files());
    let entries: Vec<_> = files.iter().map(|(path, text)| (*path, text.as_str())).collect();
    fs::write(folder.path().join("dw.zip"), zip(&entries)).unwrap();
    assert_eq!(findings(&folder, "report dw.zip --out a"), findings(&folder, "report dw --out b"));
}

#[test]
fn settings_are_read_as_editors_save_them() {
    let folder = workplace();
    let text =
        "entry_points = ['ETL\\Nightly.kjb', './dw/marts/best.sql']\ntests = ['tests/']\n[variables]\nschema = 2024\n";
    let with = |bytes: Vec<u8>| {
        fs::write(folder.path().join("my.toml"), bytes).unwrap();
        findings(&folder, "report dw --out out --settings my.toml")
    };
    let clean = with(text.into());
    check(&columns(&clean["entryPoints"], &["flow"]), expect!["[dw/etl/nightly.kjb, dw/marts/best.sql]"]);
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(with(windows.encode_utf16().flat_map(u16::to_le_bytes).collect()), clean);
    assert_eq!(with(windows.into()), clean);
    assert_eq!(with(text.replace("['tests/']", "'tests/'").into()), clean);
    assert!(!folder.path().join("out/braid-report.toml").exists());
}

#[test]
fn a_run_can_fail_on_all_drift_or_on_what_looks_like_a_bug() {
    let trips = |conditions: [&str; 3]| {
        let folder = tempfile::tempdir().unwrap();
        for (condition, name) in conditions.into_iter().zip(["a.sql", "b.sql", "c.sql"]) {
            let sql =
                format!("INSERT INTO spend SELECT shop, SUM(total) AS spent FROM orders {condition} GROUP BY shop");
            fs::write(folder.path().join(name), sql).unwrap();
        }
        assert_eq!(findings(&folder, "report a.sql b.sql c.sql --out out")["drift"].as_array().unwrap().len(), 1);
        assert!(braid(&folder, "report a.sql b.sql c.sql --out out --fail-on drift").contains("exit 3"));
        braid(&folder, "report a.sql b.sql c.sql --out out --fail-on suspect-drift").contains("exit 3")
    };
    assert!(trips(["WHERE total > 9", "WHERE total > 9", "WHERE total >= 9"]));
    assert!(trips(["WHERE total > 9", "WHERE total > 9", ""]));
    assert!(!trips(["WHERE total > 9", "WHERE total > 9", "WHERE total > 8"]));
}

#[test]
fn an_earlier_version_of_a_talend_job_is_left_out_unless_it_is_run() {
    let (server, job) = (server(), include_str!("../../one-flow/revenue.item"));
    let pinned = r#"<talendfile:ProcessType xmlns:talendfile="platform:/resource/org.talend.model/model/TalendFile.xsd">
        <node componentName="tRunJob"><elementParameter name="UNIQUE_NAME" value="tRunJob_1"/>
        <elementParameter name="PROCESS" value="load"/><elementParameter name="PROCESS:PROCESS_TYPE_VERSION" value="0.2"/>
        </node></talendfile:ProcessType>"#;
    let versions =
        ["p/load_0.1.item", "p/load_0.2.item", "p/load_0.9.item", "p/load_0.10.item"].map(|path| (path, job));
    ingest(&server, &[&versions[..], &[("p/night_0.1.item", pinned)]].concat());
    check(
        &server.ask("{ findings { files { nodes { path status } } } }"),
        expect![
            "[p/load_0.1.item SKIPPED, p/load_0.10.item COMPLETE, p/load_0.2.item COMPLETE, p/load_0.9.item SKIPPED, p/night_0.1.item COMPLETE]"
        ],
    );
    check(
        &server.ask("{ findings { figures { value detail } } }")["figures"][0],
        expect!["15 steps in 3 files. 2 earlier versions are left out. 3"],
    );
}

#[test]
fn a_mistake_in_the_settings_is_named() {
    let folder = workplace();
    let told = [
        "entrypoints = []",
        "exclude = ['[a']",
        "[aliases]\nspend_v = 'nowhere'",
        "[aliases]\nspend_v = 'spend_v'",
        "[aliases]\na.b = 'c'",
        "tests = ['tset']\n[variables]\nschema = 'a'\nshcema = 'b'",
        "exclude = [\"etl\\x.sql\"]",
        "[variables]\npassword = hunter2",
        "variables = 'hunter2'",
        "exclude = [“old”]",
    ];
    let told = told.map(|settings| {
        fs::write(folder.path().join("my.toml"), settings).unwrap();
        let printed = braid(&folder, "report dw --out out --settings my.toml");
        printed[printed.find("error").or(printed.find("warning")).unwrap()..].to_owned()
    });
    expect![[r#"
        error: the settings in my.toml: line 1, column 1: unknown field `entrypoints`, expected one of `exclude`, `tests`, `entry_points`, `read_outside`, `written_outside`, `variables`, `connections`, `aliases`
        exit 1
        error: the settings in my.toml: exclude: error parsing glob '[a': unclosed character class; missing ']'
        exit 1
        warning: In aliases, no flow uses "nowhere": check it, or give its namespace.
        error: the settings cannot be applied: spend_v cannot be an alias of itself
        exit 1
        error: the settings in my.toml: line 2, column 1: a name with a dot in it needs quotes
        exit 1
        warning: In tests, "tset" matches no file or flow.
        warning: In variables, "shcema" stands in no file.
        error: the settings in my.toml: line 1, column 18: too few unicode value digits, expected unicode hexadecimal value. Write a path with /, or in single quotes
        exit 1
        error: the settings in my.toml: line 2, column 12: string values must be quoted, expected literal string
        exit 1
        error: the settings in my.toml: line 1, column 13: this is a [section]
        exit 1
        error: the settings in my.toml: line 1, column 12: string values must be quoted, expected literal string. Use straight quotes
        exit 1
    "#]].assert_eq(&told.concat());
}

#[test]
fn a_server_gives_the_same_files_under_the_same_settings() {
    let (folder, server) = (workplace(), loaded_server());
    let assert_same = |command: &str| {
        braid(&folder, command);
        for name in ["report.html", "report.xlsx"] {
            let (status, policy, bytes) = download(&server, &format!("/{name}"));
            assert!(
                status == 200 && policy.starts_with("default-src 'none'") && !policy.contains("unsafe"),
                "{policy}"
            );
            assert!(bytes == fs::read(folder.path().join("out").join(name)).unwrap(), "{name} differs");
        }
    };
    assert_same("report dw --out out");

    let settings = "entry_points = ['nightly.kjb']\nread_outside = ['best']\nexclude = ['again.sql']
        [variables]\nschema = 'sales'\n[aliases]\nspend_v = 'sales.spend'";
    fs::write(folder.path().join("my.toml"), settings).unwrap();
    server.ask(r#"mutation { setIdentity(variables: [{ name: "schema", value: "sales" }]) { revision } }"#);
    server.ask(r#"mutation { setIdentity(aliases: [{ dataset: { name: "spend_v" }, sameAs: { name: "sales.spend" } }]) { revision } }"#);
    let set = r#"mutation { setReportSettings(settings: {
        entryPoints: ["nightly.kjb"], readOutside: ["best"], exclude: ["again.sql"] }) { revision summary } }"#;
    check(&server.ask(set), expect!["4 set the settings of the report"]);
    assert_eq!(server.ask(set), Value::Null);
    assert_same("report dw --out out --settings my.toml");

    let asked = server.ask(&format!("{{ findings {{ {RETIREMENT} }} }}"))["retirement"]["nodes"].take();
    let printed = findings(&folder, "report dw --out out --settings my.toml");
    assert_eq!(asked, columns(&printed["retirement"], &["flow", "verdict", "certain"]));
    check(
        &asked,
        expect!["[false dw/etl/hourly.kjb UNREACHABLE, true dw/marts/best.sql NEEDED, true dw/marts/spend.sql NEEDED]"],
    );
    check(&server.ask("{ reportSettings(asOf: 3) { entryPoints tests } }"), expect!["[] null"]);
    assert_eq!(download(&server, "/report.html?thorough=maybe").0, 400);
    let refusal = server.refusal(r#"mutation { setReportSettings(settings: { exclude: [" "] }) { revision } }"#);
    assert_eq!(refusal, "INVALID_INPUT: exclude: a glob cannot be empty");
}

#[test]
fn a_file_that_failed_keeps_every_candidate_in_doubt_until_it_is_mended() {
    let mut server = server();
    ingest(&server, &[("p/main.sql", &load("spend", 1)), ("p/old.sql", &load("old", 2))]);
    server.ask(
        r#"mutation { setReportSettings(settings: { entryPoints: ["main.sql"], readOutside: [] }) { revision } }"#,
    );
    let state = |server: &braid_tests::Server| {
        server.ask(&format!("{{ findings {{ revision retirementDoubts {RETIREMENT} }} }}"))
    };
    let certain = state(&server);
    check(&certain, expect!["[true p/old.sql UNREACHABLE] [] 2"]);

    ingest(&server, &[("p/reader.ktr", "<transformation><step>")]);
    server.restart(|_| ());
    check(&state(&server), expect!["[false p/old.sql UNREACHABLE] [1 file could not be read: p/reader.ktr.] 2"]);
    assert_eq!(server.ask_with("mutation($p: String!) { forgetUnreadFiles(prefix: $p) }", json!({ "p": "p/" })), 1);
    assert_eq!(state(&server), certain);

    ingest(&server, &[("p/reader.ktr", "<transformation><step>")]);
    ingest(&server, &[("p/reader.ktr", &transformation("SELECT id FROM orders", 1))]);
    assert_eq!(state(&server)["retirementDoubts"], json!([]));
}

#[test]
fn pruning_forgets_a_failed_file_only_once_it_is_gone() {
    let folder = workplace();
    let failed = || {
        braid(&folder, "ingest dw --prune");
        braid(&folder, "query {findings{files{nodes{status}}}}").matches("FAILED").count()
    };
    assert_eq!(failed(), 1);
    fs::remove_file(folder.path().join("dw/etl/broken.ktr")).unwrap();
    assert_eq!(failed(), 0);
}

#[test]
fn an_empty_repository_has_a_report() {
    let server = server();
    check(&server.ask("{ findings { figures { value } highlights { text } } }"), expect!["[0, 0, 0, 0, 0, 0, 0] []"]);
    assert_eq!(["/report.html", "/report.xlsx"].map(|route| download(&server, route).0), [200; 2]);
}

#[test]
fn what_a_database_a_script_or_an_unread_job_may_start_is_no_candidate() {
    let server = server();
    let step =
        |name: &str| format!("CREATE PROCEDURE {name} @day INT AS INSERT INTO t_{name} SELECT n FROM s WHERE n = @day");
    let steps = ["a", "b", "c", "d", "e", "f", "g"].map(|name| (format!("p/{name}.sql"), step(name)));
    ingest(&server, &steps.each_ref().map(|(path, text)| (path.as_str(), text.as_str())));
    ingest(
        &server,
        &[
            ("p/main.sql", "CREATE PROCEDURE main AS BEGIN EXEC a 1; EXEC b 1; EXEC c 1; EXEC d 1; EXEC e 1; END"),
            ("p/audit.sql", "CREATE TRIGGER audit ON t_a AFTER INSERT AS INSERT INTO log SELECT n FROM inserted"),
            ("p/view.sql", "CREATE VIEW v AS SELECT n FROM t_a"),
            ("p/cron.sh", "sqlcmd -P hunter2 -i /etl/f.sql"),
        ],
    );
    let verdicts = || server.ask(&format!("{{ findings {{ {RETIREMENT} }} }}"));
    check(&verdicts(), expect!["[false p/g.sql#g UNREACHABLE, false p/f.sql#f NEEDED]"]);
    check(&server.ask("{ findings { missing { nodes { kind name } } } }"), expect!["[SOURCE s]"]);
    ingest(&server, &[("p/monthly.kjb", "<job><entries>")]);
    check(&verdicts(), expect!["[false p/f.sql#f NEEDED, false p/g.sql#g NEEDED]"]);

    server.ask(r#"mutation { forgetUnreadFiles(prefix: "") }"#);
    server.ask(r#"mutation { setReportSettings(settings: { entryPoints: ["mian.sql", "a.sql"], readOutside: [] }) { revision } }"#);
    check(
        &server.ask("{ findings { retirementDoubts entryPoints { nodes { flow } } } }"),
        expect!["[p/a.sql#a, p/audit.sql#audit] [A name in the settings matches nothing, and may be mistyped.]"],
    );
}
