use std::process::Command;

use braid_tests::Server;
use expect_test::expect;
use serde_json::json;

use crate::{BINARY, check, ingest, server};

const FILES: [(&str, &str); 6] = [
    ("ddl.sql", "CREATE TABLE inbox (id INT, customer INT); CREATE TABLE customers (id INT, name TEXT);"),
    ("enrich.sql", "INSERT INTO named SELECT i.id, name FROM inbox i JOIN customers c ON c.id = customer"),
    ("count.sql", "INSERT INTO counts SELECT name, count(*) FROM named GROUP BY name"),
    ("copy.sql", "INSERT INTO archive SELECT id FROM inbox"),
    ("both.sql", "INSERT INTO a SELECT id FROM inbox;\nINSERT INTO b SELECT id FROM customers;\nCALL lost();"),
    ("night.kjb", NIGHT),
];

const NIGHT: &str = "<job><name>night</name><entries>
    <entry><name>start</name><type>SPECIAL</type><start>Y</start></entry>
    <entry><name>left</name><type>SQL</type><sql>INSERT INTO l SELECT * FROM counts</sql></entry>
    <entry><name>right</name><type>SQL</type><sql>INSERT INTO r SELECT * FROM archive</sql></entry></entries><hops>
    <hop><from>start</from><to>left</to><enabled>Y</enabled><unconditional>Y</unconditional></hop>
    <hop><from>left</from><to>right</to><enabled>Y</enabled><evaluation>Y</evaluation></hop></hops></job>";

fn estate() -> Server {
    let server = server();
    ingest(&server, &FILES);
    server
}

fn advice(flow: &str, field: &str) -> String {
    format!(r#"{{ flow(name: "{flow}") {{ advice {{ {field} }} }} }}"#)
}

fn advise(server: &Server, commands: &[&str]) -> String {
    let run = |command: &&str| {
        let output =
            Command::new(BINARY).arg("advise").args(command.split(' ')).args(["--server", &server.url]).output();
        let output = output.unwrap();
        format!("$ {command}\n{}", String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    };
    commands.iter().map(run).collect()
}

/// One run of `enrich.sql` with one message, whose steps take these times.
fn measure(server: &Server, seconds: [f64; 4]) {
    let step = |(seconds, step): (f64, u32)| json!({ "flow": "enrich.sql", "run": "1", "step": step.to_string(), "rowsOut": 1, "seconds": seconds });
    let steps: Vec<_> = seconds.into_iter().zip(0..).map(step).collect();
    let query = "mutation($steps: [StepRunInput!]!) { recordStatistics(steps: $steps) { recorded } }";
    assert_eq!(server.ask_with(query, json!({ "steps": steps }))["recorded"], 4);
}

#[test]
fn a_flow_is_scheduled_in_its_order_or_by_its_lineage() {
    let server = estate();
    let fields = "{ basis certain parallel outline looseLinks { from { name } to { name } } simulation { simulated brokenDependencies } }";
    check(&server.ask(&advice("night.kjb", &format!("schedule {fields}"))), expect![[""]]);
    check(&server.ask(&advice("night.kjb", &format!("schedule(keepOrder: false) {fields}"))), expect![[""]]);
    let tasks = "schedule(cores: 2) { certain tasks { name lane doubts { kind } waitsFor { task kind } } }";
    check(&server.ask(&advice("both.sql", tasks)), expect![[""]]);
}

#[test]
fn the_estates_schedule_is_paged_and_follows_writes_and_runs() {
    let server = estate();
    let page = |arguments: &str| {
        let nodes = "nodes { flow { name } wave measured waitsFor { name certain } }";
        server.ask(&format!("{{ estateSchedule(cores: 1) {{ basis jobs({arguments}) {{ totalCount pageInfo {{ endCursor }} {nodes} }} }} }}"))
    };
    let first = page("first: 2");
    check(&first, expect![[""]]);
    check(&page(&format!("after: {}", first["jobs"]["pageInfo"]["endCursor"])), expect![[""]]);
    measure(&server, [1.0; 4]);
    check(&page("first: 1"), expect![[""]]);
    server.ask(r#"mutation { removeFlow(name: "copy.sql") { revision } }"#);
    assert_eq!(page("first: 0")["jobs"]["totalCount"], 4);
    check(
        &server.ask(r#"{ estateSchedule(prefix: "none") { seconds waves simulation { meanSeconds } } }"#),
        expect![[""]],
    );
}

#[test]
fn measured_times_drive_stages_and_batches() {
    let server = estate();
    measure(&server, [0.01, 0.3, 0.015, 0.205]);
    let commands = [
        "schedule enrich.sql --cores 2",
        "pipeline enrich.sql --threads 2 --rate 2 --running 0.53 --queued 3",
        "pipeline enrich.sql copy.sql --threads 3 --rate 4,1",
        "batch enrich.sql --rate 4 --latency-limit 200 --distinct Customer=100",
        "batch enrich.sql --rate 10 --latency-limit 200",
        "batch enrich.sql --rate 4 --latency-limit 0.2",
        "batch count.sql --rate 4 --latency-limit 200",
        "estate --cores 2",
    ];
    expect![[""]].assert_eq(&advise(&server, &commands));
}

#[test]
fn arguments_out_of_range_are_refused_by_name() {
    let server = estate();
    let fields = [
        "schedule(cores: 0) { seconds }",
        "schedule(cores: 2000000000) { seconds }",
        "schedule(cores: 4, threads: 2) { seconds }",
        "schedule(waitShare: 1.5) { seconds }",
        "schedule { simulation(runs: -1) { runs } }",
        "pipeline(threads: -3) { seconds }",
        "pipeline(slackSeconds: 1e300) { seconds }",
        "pipeline { change(running: [], rate: 1) { pays } }",
        "batching(rate: 0, latencyLimit: 1) { verdict }",
        "batching(rate: 1, latencyLimit: -1) { verdict }",
        r#"batching(rate: 1, latencyLimit: 1, keys: ["name"]) { verdict }"#,
        r#"batching(rate: 1, latencyLimit: 1, input: "queue") { verdict }"#,
        r#"batching(rate: 1, latencyLimit: 1, distinct: [{ column: "id", values: 0 }]) { verdict }"#,
    ];
    let roots = [
        "{ estateSchedule(cores: 0) { seconds } }",
        r#"{ sharedPipelines(flows: [{ name: "gone.sql", rate: 1 }], threads: 1) { threads } }"#,
        r#"{ sharedPipelines(flows: [{ name: "copy.sql", rate: 1 }, { name: "count.sql", rate: 1 }], threads: 1) { threads } }"#,
    ];
    let queries = fields.map(|field| advice("enrich.sql", field)).into_iter().chain(roots.map(str::to_owned));
    expect![[""]].assert_eq(&queries.map(|query| server.refusal(&query) + "\n").collect::<String>());
    assert!(advise(&server, &["batch enrich.sql --rate NaN --latency-limit 1"]).contains("no finite number"));
}

#[test]
fn the_extremes_of_every_range_give_finite_figures() {
    let server = estate();
    let figures = "verdict batchSize waitSeconds throughput totals { elapsedSeconds } simulation(messages: 50) { maxLatencySeconds }";
    for choice in 0..32 {
        let pick = |bit: u32, low: &'static str| if choice >> bit & 1 == 0 { low } else { "1e9" };
        let (rate, limit, shared, each) = (pick(0, "1e-6"), pick(1, "1e-6"), pick(2, "1e-12"), pick(3, "0"));
        let goal = if choice < 16 { "LEAST_LATENCY" } else { "LEAST_WORK" };
        let cost = format!("cost: {{ sharedSeconds: {shared}, messageSeconds: {each} }}");
        let field = format!("batching(rate: {rate}, latencyLimit: {limit}, goal: {goal}, {cost}) {{ {figures} }}");
        let answer = server.ask(&advice("enrich.sql", &field)).to_string();
        assert!(!answer.contains("null"), "{field} gives {answer}");
    }
}
