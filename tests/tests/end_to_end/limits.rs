//! The limits on files and on GraphQL requests, and what no request can make the server do.

#[path = "../../../formats/tests/fuzz/words.rs"]
mod words;

use std::fs;
use std::io::{Cursor, ErrorKind};
use std::net::TcpListener;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use braid_tests::Server;
use expect_test::expect;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};

use crate::command_line::braid;
use crate::fixtures::{chains, job, load, transformation, zip};
use crate::{BINARY, JSON, brief, ingest, server};

fn limited(limits: &str) -> Server {
    Server::start(BINARY, &["--limit", limits])
}

/// A line for each file, with its status and the messages that are not mere notes.
fn outcomes<T: AsRef<[u8]>>(server: &Server, files: &[(&str, T)]) -> String {
    let files = files.iter().map(|(path, bytes)| json!({ "path": path, "base64": BASE64_STANDARD.encode(bytes) }));
    let query = "mutation($files: [FileInput!]!) { ingest(files: $files) {
        files { path status diagnostics { severity message } } } }";
    let answer = server.ask_with(query, json!({ "files": files.collect::<Value>() }));
    let line = |file: &Value| {
        let faults = file["diagnostics"].as_array().unwrap().iter().filter(|it| it["severity"] != "NOTE");
        let faults: String = faults.map(|it| format!(": {}", brief(&it["message"]))).collect();
        format!("{} {}{faults}\n", brief(&file["path"]), brief(&file["status"]))
    };
    answer["files"].as_array().unwrap().iter().map(line).collect()
}

fn nested(open: &str, inside: &str, close: &str, depth: usize) -> String {
    open.repeat(depth) + inside + &close.repeat(depth)
}

fn deep_xml(depth: usize) -> String {
    let padding = nested("<a>", "text", "</a>", depth - 1) + "</transformation>";
    transformation("SELECT id FROM orders", 0).replace("</transformation>", &padding)
}

fn deep_sql(depth: usize) -> String {
    format!("INSERT INTO spend SELECT {} FROM orders;", nested("(", "total", ")", depth))
}

/// A file of each JSON format but Braid's own, with a member that no reader knows.
fn deep_json(depth: usize) -> [(&'static str, String); 3] {
    let deepen = |text: &str, within: &str, above: usize| {
        let member = format!("{within}\"deep\": {},", nested("[", "", "]", depth - above));
        text.replacen(within, &member, 1)
    };
    [
        ("manifest.json", deepen(include_str!("../../../formats/tests/fuzz/seeds/manifest.json"), "\"config\": {", 4)),
        ("events.json", deepen(include_str!("../../../formats/tests/fuzz/seeds/events.json"), "\"sql\": {", 5)),
        ("stage.json", deepen(include_str!("../../one-flow/revenue.json"), "{", 1)),
    ]
}

fn aliases(count: usize, field: &str) -> String {
    (0..count).map(|n| format!("a{n}: {field} ")).collect()
}

#[test]
fn the_manual_lists_every_limit_as_the_program_does() {
    let listed: Value = serde_json::from_str(&braid(&tempfile::tempdir().unwrap(), "limits --json")).unwrap();
    let listed = listed.as_array().unwrap().iter().map(|it| ["name", "default", "bounds"].map(|key| brief(&it[key])));
    let table = include_str!("../../../docs/limits.md").lines().skip_while(|line| !line.starts_with("|-")).skip(1);
    let rows = table.take_while(|line| !line.is_empty()).map(|row| {
        let cells: Vec<_> = row.split('|').map(str::trim).collect();
        let (number, unit) = cells[2].split_once(' ').unwrap_or((cells[2], ""));
        let shift = 10 * ["", "KiB", "MiB", "GiB"].iter().position(|it| *it == unit).unwrap();
        let default = number.replace(',', "").parse::<u64>().unwrap() << shift;
        [cells[1].replace('`', ""), default.to_string(), cells[3].to_owned()]
    });
    assert_eq!(rows.collect::<Vec<_>>(), listed.collect::<Vec<_>>());
}

#[test]
fn files_and_zips_are_held_to_their_sizes() {
    let server = limited("file-bytes=1KiB,unzipped-bytes=2KiB,archive-files=5");
    let sql = |bytes: usize| format!("{:bytes$}", "DELETE FROM a;");
    let (full, over) = (sql(1024), sql(1025));
    let files = [
        ("full.sql", full.clone().into()),
        ("over.sql", over.clone().into()),
        ("first.zip", zip(&[("full.sql", &full), ("over.sql", &over)])),
        ("second.zip", zip(&[("a.sql", &full), ("b.sql", &sql(20))])),
        ("third.zip", zip(&[("a.sql", &full)])),
        ("many.zip", zip(&[("a", ""), ("b", ""), ("c", "")])),
        ("large.zip", zip(&[(&"long".repeat(200), "")])),
    ];
    expect![[r#"
        full.sql COMPLETE
        over.sql FAILED: the file is larger than 1 KiB (the limit file-bytes)
        first/full.sql COMPLETE
        first/over.sql FAILED: the file is larger than 1 KiB (the limit file-bytes)
        second.zip FAILED: zips that are read together unpack to at most 2 KiB (the limit unzipped-bytes)
        third/a.sql COMPLETE
        many.zip FAILED: zips that are read together hold at most 5 entries (the limit archive-files)
        large.zip FAILED: the file is larger than 1 KiB (the limit file-bytes)
    "#]]
    .assert_eq(&outcomes(&server, &files));
}

#[test]
fn nesting_is_read_up_to_its_limit_at_the_default_and_at_the_ceiling() {
    let mut shown = String::new();
    for (server, [xml, json, sql]) in
        [(server(), [512, 1168, 100]), (limited("xml-depth=1024,json-depth=2048,sql-depth=200"), [1024, 2048, 200])]
    {
        for more in [0, 1, 100_000] {
            let mut files = deep_json(json + more).to_vec();
            files.extend([("a.ktr", deep_xml(xml + more)), ("a.sql", deep_sql(sql + more))]);
            let outcomes = outcomes(&server, &files);
            assert_eq!(outcomes.matches("(the limit ").count(), if more == 0 { 0 } else { 5 }, "{outcomes}");
            assert!(more > 0 || !outcomes.contains("FAILED"), "{outcomes}");
            shown.extend((more == 1 && shown.is_empty()).then_some(outcomes));
        }
    }
    expect![[r#"
        manifest.json FAILED: the JSON nests more than 1168 deep (the limit json-depth)
        events.json FAILED: the JSON nests more than 1168 deep (the limit json-depth)
        stage.json FAILED: the JSON nests more than 1168 deep (the limit json-depth)
        a.ktr FAILED: the XML nests more than 512 deep (the limit xml-depth)
        a.sql PARTIAL: the statement is kept as an opaque step: the SQL nests more than 100 deep (the limit sql-depth)
    "#]]
    .assert_eq(&shown);
}

#[test]
fn a_flow_of_any_format_is_held_to_the_limit_on_steps() {
    let (roomy, server) = (server(), limited("flow-steps=3"));
    ingest(&roomy, &[("a.sql", include_str!("../../one-flow/revenue.sql"))]);
    let exports = roomy.ask(r#"{ flow(name: "a.sql") { json xlm } }"#);
    let files = [
        ("a.braid.json", brief(&exports["json"])),
        ("a.xlm", brief(&exports["xlm"])),
        ("a.graph", chains(&[("a", "read keep sort write")])),
        ("full.graph", chains(&[("a", "read keep write")])),
        ("a.sql", "DELETE FROM a;".repeat(4)),
        ("a.ktr", include_str!("../../one-flow/revenue.ktr").into()),
        ("a.dsx", include_str!("../../one-flow/revenue.dsx").into()),
        ("a.dtsx", include_str!("../../one-flow/revenue.dtsx").into()),
        ("a.item", include_str!("../../one-flow/revenue.item").into()),
        ("a.xml", include_str!("../../one-flow/revenue.xml").into()),
    ];
    expect![[r#"
        a.braid.json FAILED: a flow has at most 3 steps (the limit flow-steps)
        a.xlm FAILED: a flow has at most 3 nodes (the limit flow-steps)
        a.graph FAILED: a flow has at most 3 vertices (the limit flow-steps)
        full.graph COMPLETE
        a.sql PARTIAL: the statement is kept as an opaque step: it and the statements after it would give the flow more than 3 steps (the limit flow-steps)
        a.ktr FAILED: a flow has at most 3 steps (the limit flow-steps)
        a.dsx FAILED: the job "revenue" is not read: a flow has at most 3 stages (the limit flow-steps)
        a.dtsx FAILED: a flow has at most 3 steps (the limit flow-steps)
        a.item FAILED: a flow has at most 3 components (the limit flow-steps)
        a.xml FAILED: "m_revenue" is not read: a flow has at most 3 instances (the limit flow-steps)
    "#]].assert_eq(&outcomes(&server, &files));
}

#[test]
fn what_is_stored_outlasts_a_lower_limit_and_gains_by_a_higher_one() {
    let folder = tempfile::tempdir().unwrap();
    let write = |path: &str, text: &str| fs::write(folder.path().join(path), text).unwrap();
    write("deep.ktr", &deep_xml(600));
    write("deep.sql", &deep_sql(150));
    write("manifest.json", &deep_json(1500)[0].1);
    write("long.sql", &"INSERT INTO spend SELECT * FROM orders;".repeat(5));
    write("orders.sql", "CREATE TABLE orders (id INT, total INT);");
    let (high, low) =
        ("xml-depth=600,json-depth=1500,sql-depth=150", "xml-depth=2,json-depth=2,sql-depth=2,flow-steps=2");
    let run = |command: &str| {
        let printed = braid(&folder, command);
        assert!(!printed.contains("exit "), "{command}: {printed}");
        printed
    };
    let steps = || brief(&serde_json::from_str(&run("query {flows{nodes{name,steps{id}}}}")).unwrap());
    run(&format!("ingest deep.ktr deep.sql manifest.json long.sql --strict --limit {high},flow-steps=6"));
    let cut = steps();
    // The table's definition makes the files that use it be read again.
    run(&format!("ingest orders.sql --limit {low}"));
    for command in ["check", "rebuild", "export deep.sql --format json", "export long.sql --format bpmn"] {
        run(&format!("{command} --limit {low}"));
    }
    assert_eq!(steps(), cut);
    run("ingest long.sql");
    let longer = steps();
    assert!(braid(&folder, "check").contains("manifest.json#spend differs from a fresh import"));
    run("rebuild");
    run("check");
    expect![[r#"
        [deep.ktr [0, 1], deep.sql [0, 1], long.sql [0, 1, 2, 3, 4], manifest.json#spend [0, 1, 2, 3]]
        [deep.ktr [0, 1], deep.sql [0, 1], long.sql [0, 1, 2, 3, 4, 5, 6, 7, 8, 9], manifest.json#spend [0, 1, 2, 3]]
        [deep.ktr [0, 1], deep.sql [0, 1], long.sql [0, 1, 2, 3, 4, 5, 6, 7, 8, 9], manifest.json#spend [0, 1, 2, 3, 4, 5]]"#]].assert_eq(&format!("{cut}\n{longer}\n{}", steps()));
}

#[test]
fn the_command_line_says_when_the_limit_is_its_own() {
    let (folder, server) = (tempfile::tempdir().unwrap(), server());
    fs::write(folder.path().join("a.sql"), load("spend", 1)).unwrap();
    fs::write(folder.path().join("b.zip"), zip(&[("a.sql", ""), ("b.sql", "")])).unwrap();
    let command = format!("ingest a.sql b.zip --limit file-bytes=10,archive-files=1 --server {}", server.url);
    expect![[r#"
        failed    a.sql
                   the file is larger than 10 bytes (the limit file-bytes), so this command did not send it: give it `--limit`, as well as any server
        failed    b.zip
                   zips that are read together hold at most 1 entries (the limit archive-files), so this command did not send it: give it `--limit`, as well as any server
        0 flows in 2 files, 2 failed; revision 0
        error: no file could be imported
        exit 1
    "#]].assert_eq(&braid(&folder, &command));
}

#[test]
fn a_request_is_measured_before_it_is_run() {
    let server = limited("request-values=1000000");
    let doubling: String = (0..30).map(|n| format!("fragment f{n} on Query {{ ...f{0} ...f{0} }} ", n + 1)).collect();
    let chain: String = (0..40).map(|n| format!("fragment f{n} on Query {{ ...f{} }} ", n + 1)).collect();
    let wide = format!("fragment f on Query {{ {} }}", "revision ".repeat(15_000));
    let requests = [
        "{ a ".repeat(200_000),
        format!("{{ flow(name: {}) {{ name }} }}", "[".repeat(200_000)),
        "{ ...f } fragment f on Query { ...f }".to_owned(),
        format!("{{ ...f20 ...f0 }} {chain} fragment f40 on Query {{ revision }}"),
        format!("{{ ...f0 }} {doubling} fragment f30 on Query {{ revision }}"),
        format!("query a {{ ...f }} query b {{ ...f }} {wide}"),
        format!("{{ {} }}", aliases(2001, "revision")),
        format!("{{ ...f ...f }} fragment f on Query {{ {} }}", aliases(1001, "revision")),
        format!("{{ flow(name: [{}]) {{ name }} }}", "0 ".repeat(200_000)),
        format!("{{ {} }}", "a".repeat(1_000_000)),
    ];
    expect![[r#"
        LIMIT_EXCEEDED: a request nests at most 32 deep (the limit query-depth), and no fragment may hold itself
        LIMIT_EXCEEDED: a request nests at most 32 deep (the limit query-depth), and no fragment may hold itself
        LIMIT_EXCEEDED: a request nests at most 32 deep (the limit query-depth), and no fragment may hold itself
        LIMIT_EXCEEDED: a request nests at most 32 deep (the limit query-depth), and no fragment may hold itself
        LIMIT_EXCEEDED: a request selects at most 20000 fields (the limit query-fields)
        LIMIT_EXCEEDED: a request selects at most 20000 fields (the limit query-fields)
        LIMIT_EXCEEDED: a request has at most 2000 aliases (the limit query-aliases)
        LIMIT_EXCEEDED: a request has at most 2000 aliases (the limit query-aliases)
        LIMIT_EXCEEDED: a request holds at most 1000000 values (the limit request-values): send less at once
        LIMIT_EXCEEDED: a request holds at most 1000000 values (the limit request-values): send less at once"#]]
    .assert_eq(&requests.map(|query| server.refusal(&query)).join("\n"));
    let body = format!(r#"{{"query": "{{ revision }}", "variables": {{"a": [{}0]}}}}"#, "0,".repeat(1_000_000));
    let (_, answer) = server.post(&[JSON], &body);
    expect!["[LIMIT_EXCEEDED a request holds at most 1000000 values (the limit request-values): send less at once]"]
        .assert_eq(&brief(&answer["errors"]));
    assert_eq!(server.send(&format!("{{ {} }}", aliases(2000, "revision")), json!({}))["data"]["a1999"], 0);
    let brackets = "(".repeat(100);
    let quoted = format!(
        "{{ a: search(text: \"\\\"{brackets}\") {{ score }} # {brackets}\n a: search(text: \"\"\"\"{brackets}\"\"\") {{ score }} }}"
    );
    assert_eq!(server.ask(&quoted), json!([]), "brackets in strings and comments do not count");
}

#[test]
fn lists_and_aliases_multiply_an_answer_only_so_far() {
    let server = limited("answer-items=500,answer-bytes=1MiB,answer-work=2000");
    let texts: Vec<_> = (0..12).map(|n| (format!("{n}.sql"), format!("{:20000}", load("spend", n)))).collect();
    ingest(&server, &texts.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect::<Vec<_>>());
    let each = |fields: &str| format!("flows {{ nodes {{ {fields} }} }}");
    let similar = |fields: &str| format!("similar {{ nodes {{ other {{ {fields} }} }} }}");
    let requests = [
        aliases(50, &each("name")),
        each(&aliases(20, "steps { id }")),
        each(&aliases(5, "source")),
        each(&aliases(1000, "name")),
        each(&aliases(1000, "__typename")),
        each(&similar("similar(first: 0) { truncated }")),
        aliases(3, "patterns { totalCount }"),
    ];
    expect![[r#"
        LIMIT_EXCEEDED: an answer holds at most 500 items (the limit answer-items): ask for less at once
        LIMIT_EXCEEDED: an answer holds at most 500 items (the limit answer-items): ask for less at once
        LIMIT_EXCEEDED: an answer takes at most 1 MiB of memory (the limit answer-bytes): ask for less at once
        LIMIT_EXCEEDED: an answer takes at most 1 MiB of memory (the limit answer-bytes): ask for less at once
        LIMIT_EXCEEDED: an answer takes at most 1 MiB of memory (the limit answer-bytes): ask for less at once
        LIMIT_EXCEEDED: the computed fields of an answer weigh at most 2000 (the limit answer-work): ask for less at once
        LIMIT_EXCEEDED: the computed fields of an answer weigh at most 2000 (the limit answer-work): ask for less at once"#]].assert_eq(&requests.map(|fields| server.refusal(&format!("{{ {fields} }}"))).join("\n"));
    let long = json!({ "to": "a".repeat(200_000) });
    let copies = [aliases(10, "flow(name: $to) { name }"), each("compare(to: $to) { distance }")].map(|fields| {
        brief(&server.send(&format!("query($to: String!) {{ {fields} }}"), long.clone())["errors"][0]["message"])
    });
    let writing = format!(r#"mutation {{ tagFlow(name: "0.sql", add: ["kept"]) {{ {} }} }}"#, aliases(100, "source"));
    expect![[r#"
        an answer takes at most 1 MiB of memory (the limit answer-bytes): ask for less at once
        an answer takes at most 1 MiB of memory (the limit answer-bytes): ask for less at once
        LIMIT_EXCEEDED: an answer takes at most 1 MiB of memory (the limit answer-bytes): ask for less at once. What the request has written stands"#]].assert_eq(&format!("{}\n{}", copies.join("\n"), server.refusal(&writing)));
    let answer = server.ask(&format!("{{ {} }}", each(&format!("tags source {}", similar("name")))));
    assert_eq!(answer["nodes"][0]["tags"], json!(["kept"]));

    let batch = [3, 3, 1].map(|count| json!({ "query": format!("{{ {} }}", each(&aliases(count, "source"))) }));
    let (_, answers) = server.post(&[JSON], &json!(batch).to_string());
    let errors = [0, 1, 2].map(|place| answers[place]["errors"].as_array().map_or(0, Vec::len));
    assert_eq!(errors, [0, 1, 0], "the answers of a batch count together, but for one that was refused");
}

#[test]
fn no_file_makes_the_server_read_a_path_or_fetch_a_url() {
    let (folder, listener) = (tempfile::tempdir().unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
    listener.set_nonblocking(true).unwrap();
    let local = folder.path().join("local.ktr").display().to_string();
    fs::write(&local, transformation("SELECT id FROM canary", 0)).unwrap();
    let server = server();
    let flow = transformation("SELECT id FROM orders", 0);
    for place in
        [local.clone(), format!("file://{local}"), format!("http://{}/local.ktr", listener.local_addr().unwrap())]
    {
        let include = format!(r#"<x:include xmlns:x="http://www.w3.org/2001/XInclude" href="{place}"/><order>"#);
        let events = include_str!("../../../formats/tests/fuzz/seeds/events.json");
        let files = [
            ("entity.ktr", format!(r#"<!DOCTYPE a [<!ENTITY e SYSTEM "{place}">]>{}"#, transformation("&e;", 0))),
            ("entity.xml", format!(r#"<!DOCTYPE a [<!ENTITY % e SYSTEM "{place}"> %e;]><DSExport><Job/></DSExport>"#)),
            (
                "doctype.ktr",
                format!(r#"<?xml-stylesheet href="{place}"?><!DOCTYPE transformation SYSTEM "{place}">{flow}"#),
            ),
            ("include.ktr", flow.replace("<order>", &include)),
            ("call.kjb", job("").replace("${Internal.Job.Filename.Directory}/", &place)),
            ("include.sql", format!("\\i {place}\n:r {place}\n@{place}\nSOURCE {place};\nCOPY a FROM '{place}';")),
            ("events.json", events.replacen('{', &format!(r#"{{"schemaURL": "{place}", "$ref": "{place}","#), 1)),
        ];
        let outcomes = outcomes(&server, &files);
        assert_eq!(outcomes.matches("FAILED: the XML declares entities").count(), 2, "{outcomes}");
        assert_eq!(outcomes.matches("FAILED").count(), 2, "{outcomes}");
        let everything = server.ask("{ flows { nodes { source json xlm callees { json } bpmn { xml svg } } } }");
        assert!(!everything.to_string().contains("canary"));
        assert_eq!(
            server.ask_with("query($path: String!) { file(path: $path) { source } }", json!({ "path": place })),
            json!(null)
        );
    }
    let mut linked = zip::ZipWriter::new(Cursor::new(Vec::new()));
    linked.add_symlink("link.ktr", &local, zip::write::SimpleFileOptions::default()).unwrap();
    let outside = folder.path().join("written.ktr").display().to_string();
    let files = [
        (local.as_str(), Vec::new()),
        ("../local.ktr", Vec::new()),
        ("a.zip", linked.finish().unwrap().into_inner()),
        ("b.zip", zip(&[(&outside, &flow), (&format!("../../../..{outside}"), &flow)])),
    ];
    expect![[r#"
        /folder/local.ktr FAILED: the path must be relative, and without ".."
        ../local.ktr FAILED: the path must be relative, and without ".."
        a/link.ktr FAILED: the entry is a symbolic link, which is not followed
        b//folder/written.ktr FAILED: the entry's path does not stay inside the zip
        b/../../../../folder/written.ktr FAILED: the entry's path does not stay inside the zip
    "#]]
    .assert_eq(&outcomes(&server, &files).replace(folder.path().to_str().unwrap(), "/folder"));
    for route in ["", "/../../../..", "/%2e%2e/%2e%2e/%2e%2e/%2e%2e", "/files?path="] {
        assert!(!server.get(&format!("{route}{local}"), &[]).body().contains("canary"), "{route}");
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

/// The other readers have their fuzzer in `formats/tests/fuzz`, whose settings this one shares.
#[test]
fn no_damaged_sheet_breaks_the_server() {
    const SHEETS: [&str; 4] = [
        "flow,run,at,step,rows_in,rows_out,seconds\na.graph,1,2026-03-01T22:00:00+01:00,\"read\",1200000,1500,90.5\n",
        "sep=;\nFlow;Run ID;Date;Step Name;Rows In 2;Path;Rows;Duration (ms)\na.graph;2;01.03.26 22:00;load;1.200;x;7;90,5\n",
        "flow|run|at|step|rowsOut|time\na.graph|3|1772402400|read|1.2E+06|0:01:30.5\na.graph|3|46082.5|load|5|2 min\n",
        "flow\trun\tat\tdataset\trows\tseconds\na.graph\t4\tMarch 1, 2026 10:00 PM\torders\t1 200\t3 s\n",
    ];
    let setting = |name, usual| std::env::var(name).map_or(usual, |it| it.parse().unwrap());
    let (server, mut random) = (server(), ChaCha8Rng::seed_from_u64(setting("FUZZ_SEED", 0)));
    ingest(&server, &[("a.graph", &chains(&[("a", "read load")]))]);
    let mut recorded = 0;
    for _ in 0..setting("FUZZ_COUNT", 150) {
        let mut sheet = SHEETS.choose(&mut random).unwrap().to_string();
        for _ in 0..random.random_range(1..4) {
            sheet = words::mutate(&sheet, SHEETS.choose(&mut random).unwrap(), &mut random);
        }
        let query = "mutation($csv: String!) { importStatistics(csv: $csv, skipInvalid: true) { recorded } }";
        let answer = server.send(query, json!({ "csv": sheet }));
        assert_ne!(answer["errors"][0]["extensions"]["code"], "INTERNAL", "{sheet}");
        recorded += answer["data"]["importStatistics"]["recorded"].as_u64().unwrap_or(0);
    }
    assert!(recorded > 0);
    server.ask(r#"{ flow(name: "a.graph") { cost { runs } } }"#);
}
