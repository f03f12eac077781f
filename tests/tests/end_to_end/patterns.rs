//! Scopes and lifters of patterns.

use braid_tests::Server;
use expect_test::{Expect, expect};

use crate::fixtures::{ORDERS, chains, load};
use crate::{check, ingest, run, server};

fn estate() -> Server {
    let server = server();
    let graphs = [("eu/a", "read sort write"), ("eu/b", "read sort mail"), ("us/c", "scan sort write")];
    for (name, labels) in graphs {
        ingest(&server, &[(&format!("{name}.graph"), &chains(&[("0", labels)]))]);
    }
    server
}

#[track_caller]
fn check_patterns(server: &Server, arguments: &str, expected: Expect) {
    let query =
        format!("{{ patterns({arguments}) {{ nodes {{ occurrences {{ flow {{ name }} steps {{ name }} }} }} }} }}");
    check(&server.ask(&query)["nodes"], expected);
}

#[test]
fn a_scope_follows_its_flows_and_their_tags() {
    let server = estate();
    check_patterns(&server, r#"prefix: "eu/""#, expect!["[[eu/a.graph [sort, read], eu/b.graph [sort, read]]]"]);
    let tag = |name: &str, change: &str| {
        server.ask(&format!(r#"mutation {{ tagFlow(name: "{name}", {change}: ["core"]) {{ name }} }}"#))
    };
    tag("eu/a.graph", "add");
    check_patterns(&server, r#"tag: "core""#, expect!["[]"]);
    tag("us/c.graph", "add");
    check_patterns(&server, r#"tag: "core""#, expect!["[[eu/a.graph [write, sort], us/c.graph [write, sort]]]"]);
    check_patterns(&server, r#"tag: "core", prefix: "eu/""#, expect!["[]"]);
    tag("eu/a.graph", "remove");
    check_patterns(&server, r#"tag: "core""#, expect!["[]"]);
    server.ask(r#"mutation { removeFlow(name: "eu/b.graph") { revision } }"#);
    check_patterns(&server, r#"prefix: "eu/""#, expect!["[]"]);
}

#[test]
fn a_lifter_is_given_with_the_query_or_saved_with_history() {
    let mut server = estate();
    let rules = r#"[{ kind: OPAQUE, vendorType: "mail", label: "write" }]"#;
    check_patterns(
        &server,
        &format!("lifterRules: {rules}"),
        expect!["[[eu/a.graph [write, sort], eu/b.graph [mail, sort], us/c.graph [write, sort]]]"],
    );
    server.ask(&format!(r#"mutation {{ setLifter(name: "outputs", rules: {rules}) {{ name }} }}"#));
    server.restart(|_| {});
    check_patterns(
        &server,
        r#"lifterName: "outputs""#,
        expect!["[[eu/a.graph [write, sort], eu/b.graph [mail, sort], us/c.graph [write, sort]]]"],
    );
    check(
        &server.ask(r#"mutation { removeLifter(name: "outputs") { revision summary } }"#),
        expect!["5 removed the lifter outputs"],
    );
    check(&server.ask("{ lifters { name } }"), expect!["[]"]);
    check(
        &server.ask("{ lifters(asOf: 4) { name base rules { kind vendorType label compare } } }"),
        expect!["[OPERATOR outputs [[] OPAQUE write mail]]"],
    );
    let refusals = [
        r#"{ patterns(lifterName: "outputs") { totalCount } }"#,
        r#"{ patterns(lifterRules: [{ kind: JOIN, settings: ["type"] }]) { totalCount } }"#,
        "{ patterns(effort: 11) { totalCount } }",
        r#"mutation { setLifter(name: "Settings", rules: []) { name } }"#,
        r#"mutation { removeLifter(name: "outputs") { revision } }"#,
    ];
    expect![[r#"
        NOT_FOUND: there is no lifter "outputs"
        INVALID_INPUT: only an opaque step has named `settings`: use `compare` for others
        LIMIT_EXCEEDED: `effort` is at most 10
        INVALID_INPUT: "Settings" is a built-in lifter: choose another name
        NOT_FOUND: there is no lifter "outputs"
    "#]]
    .assert_eq(&refusals.map(|query| server.refusal(query) + "\n").concat());
}

fn braid_patterns(server: &Server, arguments: &[&str]) -> String {
    run(&[&["patterns", "--server", &server.url], arguments].concat(), &[])
}

#[test]
fn the_command_line_lists_patterns_under_its_own_rules() {
    let server = server();
    ingest(&server, &[("ddl.sql", ORDERS), ("eu.sql", &load("spend_eu", 1)), ("us.sql", &load("spend_us", 2))]);
    let folder = tempfile::tempdir().unwrap();
    let rules = folder.path().join("rules.json");
    let text = r#"[{ "kind": "FILTER", "compare": ["EXPRESSIONS_WITHOUT_CONSTANTS"] }, { "kind": "TARGET", "compare": ["DATASETS"] }]"#;
    std::fs::write(&rules, text).unwrap();
    let given = braid_patterns(&server, &["--rules", rules.to_str().unwrap(), "--save-as", "loose"]);
    assert_eq!(braid_patterns(&server, &["--lifter", "loose"]), given);
    let typed = format!("\u{feff}{}\r\n", text.to_lowercase());
    std::fs::write(&rules, typed.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()).unwrap();
    assert_eq!(braid_patterns(&server, &["--rules", rules.to_str().unwrap()]), given);
    expect![[r#"
        Found no pattern of up to 10 steps. A larger one hides its parts: try --max-steps or --all.
        1 pattern of up to 10 steps

        3 steps in 2 flows, 2 distinct (score 6)
          [1] FILTER: ${constant} < total AND ${constant} = status -> [2] AGGREGATE
          [3] SOURCE -> [1] FILTER: ${constant} < total AND ${constant} = status
            in eu.sql: filter, aggregate, read orders
            in us.sql: filter, aggregate, read orders
    "#]]
    .assert_eq(&(braid_patterns(&server, &[]) + &given));
}

#[test]
fn a_truncated_answer_says_what_to_change() {
    let server = server();
    let labels: Vec<_> = (0..1002).map(|it| format!("s{it}")).collect();
    ingest(&server, &[("long.graph", &chains(&[("0", &labels.join(" "))]))]);
    expect![[r#"
        Found no pattern of up to 2000 steps

        The search met a limit, so patterns may be missing: lower --max-steps to 1000, or choose flows by --prefix or --tag.
        Missing patterns can occur only in long.graph.
    "#]].assert_eq(&braid_patterns(&server, &["--min-support", "1", "--max-steps", "2000"]));
}
