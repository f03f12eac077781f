//! One name for a table across tools.

use braid_tests::Server;
use expect_test::expect;
use serde_json::Value;

use crate::command_line::{self, braid, workplace};
use crate::fixtures::transformation;
use crate::{check, ingest, server};

const REPORT: &str = "INSERT INTO report (id) SELECT id FROM ${stage}.copied";

fn set(server: &Server, rules: &str) -> Value {
    server.ask(&format!("mutation {{ setIdentity({rules}) {{ revision summary }} }}"))
}

fn upstream(server: &Server, more: &str) -> Value {
    server.ask(&format!(r#"{{ lineage(dataset: "report", direction: UPSTREAM{more}) {{ datasets {{ name }} }} }}"#))
}

#[test]
fn rules_link_flows_without_new_versions_and_the_past_keeps_its_names() {
    let mut server = server();
    ingest(&server, &[("copy.ktr", &transformation("SELECT id FROM orders", 0)), ("report.sql", REPORT)]);
    let apart = upstream(&server, "");
    check(&apart, expect!["[${stage}.copied, stage]"]);
    let rules = r#"variables: [{ name: "stage", value: "s" }], connections: [{ namespace: "db/shop", sameAs: "default" }],
        defaultSchemas: [{ namespace: "db/shop", schema: "s" }]"#;
    check(&set(&server, rules), expect!["2 resolved 2 flows again; set 3 identity rules"]);
    check(&set(&server, rules), expect!["null"]);
    server.restart(|_| {});
    check(&upstream(&server, ""), expect!["[s.copied, s.orders]"]);
    assert_eq!(upstream(&server, ", asOf: 1"), apart);
    ingest(&server, &[("later.ktr", &transformation("SELECT id FROM returns", 0))]);
    check(&upstream(&server, ""), expect!["[s.copied, s.orders, s.returns]"]);
    set(&server, r#"variables: [{ name: "stage" }]"#);
    assert_eq!(upstream(&server, ""), apart);
    check(&server.ask("{ flows { nodes { version } } }"), expect!["[1, 1, 1]"]);
}

#[test]
fn a_suggested_alias_closes_a_gap() {
    let server = server();
    let report = REPORT.replace("${stage}", "dbo");
    ingest(&server, &[("copy.ktr", &transformation("SELECT id FROM orders", 0)), ("report.sql", &report)]);
    let suggestions = "{ aliasSuggestions { nodes { dataset { name } sameAs { name } closesGap sharedColumns } } }";
    check(&server.ask(suggestions), expect!["[true dbo.copied copied 1]"]);
    set(&server, r#"aliases: [{ dataset: { name: "dbo.copied" }, sameAs: { name: "copied" } }]"#);
    check(&upstream(&server, ""), expect!["[copied, orders]"]);
    check(&server.ask(suggestions), expect!["[]"]);
    let by_old_name = r#"{ lineage(dataset: "dbo.copied", direction: DOWNSTREAM) { flows { name } } }"#;
    check(&server.ask(by_old_name), expect!["[report.sql]"]);
    let back = r#"mutation { setIdentity(aliases: [{ dataset: { name: "copied" }, sameAs: { name: "dbo.copied" } }]) { revision } }"#;
    expect!["CONFLICT: the rules lead from copied (db/shop) back to itself"].assert_eq(&server.refusal(back));
}

#[test]
fn an_alias_may_name_a_table_as_its_file_does() {
    let server = server();
    ingest(&server, &[("a.sql", "INSERT INTO orders (id) SELECT id FROM s"), ("b.sql", "SELECT id FROM orders_v")]);
    set(&server, r#"defaultSchemas: [{ namespace: "default", schema: "dw.sales" }]"#);
    set(&server, r#"aliases: [{ dataset: { name: "orders_v" }, sameAs: { name: "orders" } }]"#);
    check(
        &server.ask(r#"{ lineage(dataset: "s", direction: DOWNSTREAM) { flows { name } } }"#),
        expect!["[a.sql, b.sql]"],
    );
}

#[test]
fn rules_are_set_listed_and_removed_from_the_command_line() {
    let folder = workplace();
    braid(&folder, "ingest shop");
    let commands = [
        "identity schema default sales --prefix shop/loads/eu",
        "identity suggest",
        "identity list",
        "check",
        "identity alias order orders",
        "identity schema default --prefix shop/loads/eu --remove",
        "datasets",
    ];
    command_line::check(
        &folder,
        &commands,
        expect![[r#"
            $ braid identity schema default sales --prefix shop/loads/eu
            Revision 2: resolved shop/loads/eu.sql again; set the identity rule for the schema of "default" under "shop/loads/eu"
            $ braid identity suggest
            2 pairs of datasets may be one
            DATASET  MAY BE        SHARED COLUMNS  NOTE
            orders   sales.orders               3
            spend    sales.spend                2
            $ braid identity list
            RULE    FOR      GIVES  ONLY UNDER
            schema  default  sales  shop/loads/eu
            $ braid check
            revision 2 is sound
            $ braid identity alias order orders
            error: no flow uses "order": check it, or give its namespace
            exit 1
            $ braid identity schema default --prefix shop/loads/eu --remove
            Revision 3: resolved shop/loads/eu.sql again; removed the identity rule for the schema of "default" under "shop/loads/eu"
            $ braid datasets
            READERS  WRITERS  DATASET
                  2        0  orders
                  0        2  spend
        "#]],
    );
}
