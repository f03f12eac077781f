//! Tokens and roles, on every way in.

use braid_tests::Server;
use expect_test::expect;
use serde_json::json;

use crate::command_line::{check as check_commands, workplace};
use crate::fixtures::load;
use crate::openlineage::event;
use crate::{JSON, check, ingest, run, server};

const FORM: (&str, &str) = ("content-type", "application/x-www-form-urlencoded");

/// With the secrets of a reader, a writer and an admin. It is asked as the admin.
pub fn guarded() -> (Server, [String; 3]) {
    let mut server = server();
    let admin = token(&server, "operations", "ADMIN");
    server.token = Some(admin.clone());
    let tokens = [token(&server, "dashboard", "READER"), token(&server, "nightly", "WRITER"), admin];
    (server, tokens)
}

fn token(server: &Server, name: &str, role: &str) -> String {
    let made = server.ask(&format!(r#"mutation {{ createToken(name: "{name}", role: {role}) {{ secret }} }}"#));
    made["secret"].as_str().unwrap().to_owned()
}

#[test]
fn each_role_may_do_what_the_one_before_it_may_and_more() {
    let (mut server, [reader, writer, admin]) = guarded();
    ingest(&server, &[("a.sql", &load("a", 1))]);
    let mut lines = Vec::new();
    for (who, token) in [
        ("nobody", None),
        ("stranger", Some("braid_x".into())),
        ("reader", Some(reader)),
        ("writer", Some(writer)),
        ("admin", Some(admin)),
    ] {
        server.token = token;
        let graphql = [
            "{ revision }",
            r#"mutation { tagFlow(name: "a.sql", add: ["x"]) { name } }"#,
            "{ tokens { name } }",
            "{ check }",
            "mutation { rebuild { revision } }",
            r#"mutation { purgeFlow(name: "a.sql") { erasedVersions } }"#,
            r#"mutation { createToken(name: "new", role: ADMIN) { secret } }"#,
            r#"mutation { revokeToken(name: "new") { name } }"#,
        ];
        let graphql = graphql.map(|query| {
            server.send(query, json!({}))["errors"][0]["extensions"]["code"]
                .as_str()
                .map_or("ok", |code| &code[..2])
                .to_owned()
        });
        let pages = ["/", "/flows", "/report.html", "/metrics", "/health"]
            .map(|route| server.get(route, &[]).status().as_u16());
        let posts = [("/api/v1/lineage", event("START", 1, "total")), ("/api/v1/lineage/batch", json!([]))];
        let posts = posts.map(|(route, body)| server.post_at(route, &[JSON], body.to_string().as_bytes()).0);
        lines.push(format!("{who}: {} {pages:?} {posts:?}", graphql.join(" ")));
    }
    expect![[r#"
        nobody: UN UN UN UN UN UN UN UN [401, 401, 401, 401, 200] [401, 401]
        stranger: UN UN UN UN UN UN UN UN [401, 401, 401, 401, 200] [401, 401]
        reader: ok FO FO FO FO FO FO FO [200, 200, 200, 200, 200] [403, 403]
        writer: ok ok FO FO FO FO FO FO [200, 200, 200, 200, 200] [200, 200]
        admin: ok ok ok ok ok ok ok ok [200, 200, 200, 200, 200] [200, 200]"#]]
    .assert_eq(&lines.join("\n"));
    check(
        &server.ask("{ history { nodes { author summary } } }"),
        expect!["[nightly added openlineage-jobs/nightly/copy, nightly tagged a.sql, operations added a.sql]"],
    );
}

#[test]
fn a_reader_cannot_hide_a_mutation_behind_a_query() {
    let (mut server, [reader, ..]) = guarded();
    ingest(&server, &[("a.sql", &load("a", 1))]);
    server.token = Some(reader);
    let removal = r#"removeFlow(name: "a.sql") { revision }"#;
    for (query, name) in [
        (format!("query a {{ revision }} mutation b {{ {removal} }}"), Some("b")),
        (format!("query a {{ revision }} mutation b {{ {removal} }}"), None),
        (format!("mutation {{ {removal} }}"), Some("a")),
        (format!("{{ ... on Mutation {{ {removal} }} }}"), None),
    ] {
        let (_, answer) = server.post(&[JSON], &json!([{ "query": query, "operationName": name }]).to_string());
        assert!(answer[0]["errors"].is_array(), "{query}: {answer}");
    }
    assert_eq!(server.ask("{ revision }"), 1);
}

#[test]
fn revoking_holds_at_once_and_the_last_revocation_opens_nothing() {
    let (mut server, [reader, _, admin]) = guarded();
    for name in ["dashboard", "nightly", "operations"] {
        server.ask(&format!(r#"mutation {{ revokeToken(name: "{name}") {{ name }} }}"#));
    }
    let repository = server.repository();
    for token in [Some(reader), Some(admin), None] {
        server.token = token;
        assert!(server.refusal("{ revision }").starts_with("UNAUTHENTICATED"));
    }
    server.restart(|_| {});
    assert_eq!(server.get("/", &[]).headers()["www-authenticate"], r#"Bearer realm="braid""#);
    server.restart(|_| assert_eq!(run(&["token", "reset"], &repository), "forgot 3 tokens\n"));
    check(&server.ask("{ viewer { name role } }"), expect!["null ADMIN"]);
}

#[test]
fn a_browser_signs_in_once_and_other_sites_cannot_use_its_session() {
    let (mut server, [_, writer, _]) = guarded();
    server.token = None;
    let form = server.get("/flows?prefix=%22%3E", &[("accept", "text/html")]);
    assert!(form.status() == 401 && form.body().contains(r#"value="/flows?prefix=%22%3E""#), "{form:?}");
    let sign_in =
        |token: &str, next: &str| server.request("POST", "/session", &[FORM], format!("token={token}&next={next}"));
    let refused = sign_in("wrong", "%22%3E%3Cscript%3E");
    assert!(refused.status() == 401 && refused.body().contains("&quot;&gt;&lt;script&gt;"), "{refused:?}");
    for (next, location) in
        [("/flows", "/flows"), ("//pages.example", "/"), ("/%5Cpages.example", "/"), ("/%09/pages.example", "/")]
    {
        assert_eq!(sign_in(&writer, next).headers()["location"], location);
    }
    let signed_in = sign_in(&format!("+{writer}+"), "/");
    let (cookie, attributes) = signed_in.headers()["set-cookie"].to_str().unwrap().split_once("; ").unwrap();
    assert_eq!(attributes, "Path=/; HttpOnly; SameSite=Lax");
    let (cookies, query) = (format!("theme=dark; {cookie}"), r#"{"query": "{ viewer { name } }"}"#);
    check(&server.post(&[JSON, ("cookie", &cookies), ("origin", &server.url)], query).1, expect!["nightly"]);
    assert_eq!(server.post(&[JSON, ("cookie", &cookies), ("origin", "http://pages.example")], query).0, 403);
    assert_eq!(server.post(&[JSON, ("cookie", &cookies), ("host", "braid.example")], query).0, 200);
}

#[test]
fn tokens_are_made_on_the_command_line_and_stored_as_hashes() {
    let folder = workplace();
    let printed = crate::command_line::braid(&folder, "token create nightly --role writer --data data");
    let secret = printed.lines().next().unwrap();
    assert!(secret.starts_with("braid_") && secret.len() == 49, "{printed}");
    let stored = std::fs::read(folder.path().join("data/braid.db")).unwrap();
    assert!(!String::from_utf8_lossy(&stored).contains(&secret[6..]));
    let commands = [
        "token create nightly --role reader --data data",
        "token create a/b --role reader --data data",
        "token revoke daily --data data",
        "token revoke nightly --data data",
    ];
    check_commands(
        &folder,
        &commands,
        expect![[r#"
        $ braid token create nightly --role reader --data data
        error: there is a token "nightly" already: revoke it, or take another name
        exit 1
        $ braid token create a/b --role reader --data data
        error: a token's name is 1 to 100 letters, digits, inner spaces and . _ - @ +
        exit 1
        $ braid token revoke daily --data data
        error: there is no token "daily"
        exit 1
        $ braid token revoke nightly --data data
        revoked nightly
    "#]],
    );

    let (server, [reader, writer, _]) = guarded();
    let ingest = |token: &str| {
        crate::command_line::braid(&folder, &format!("ingest shop/ddl.sql --server {}{token}", server.url))
    };
    assert!(ingest("").contains("this server takes a token"));
    assert!(ingest(&format!(" --token {reader}")).contains("this takes a writer's token"));
    assert!(!ingest(&format!(" --token {writer}")).contains("exit"));
}
