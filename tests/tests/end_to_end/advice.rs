//! Schedules, stages and batches.

use braid_tests::Server;
use expect_test::expect;
use serde_json::json;

use crate::{check, ingest, server, transcript};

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
    commands.iter().map(|command| transcript(server, ".", &[&format!("advise {command}")])).collect()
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
    check(
        &server.ask(&advice("night.kjb", &format!("schedule {fields}"))),
        expect!["DEFAULTS true [left right] [start, left, right] false 0 true"],
    );
    check(
        &server.ask(&advice("night.kjb", &format!("schedule(keepOrder: false) {fields}"))),
        expect!["DEFAULTS true [left right] [start, at once:,   lane 1:,     left,   lane 2:,     right] true 0 true"],
    );
    ingest(&server, &[("uneven.sql", "INSERT INTO a SELECT * FROM inbox; DELETE FROM b; DELETE FROM c")]);
    let lanes = server.ask(&advice("uneven.sql", "schedule { tasks { lane } }"));
    check(&lanes, expect!["[0, 1, 2]"]);
    let tasks = "schedule(cores: 2) { certain tasks { name lane doubts { kind } waitsFor { task kind } } }";
    check(
        &server.ask(&advice("both.sql", tasks)),
        expect![
            "false [[] 0 write a (line 1) [], [] 1 write b (line 2) [], [MISSING_CALLEE] 0 call lost (line 3) [ORDER 0, ORDER 1]]"
        ],
    );
}

#[test]
fn statements_that_share_a_session_or_a_table_behind_a_view_run_in_turn() {
    let server = estate();
    let is_parallel = |sql: &str| {
        ingest(&server, &[("view.sql", "CREATE VIEW mail AS SELECT * FROM inbox"), ("script.sql", sql)]);
        let found = server.ask(&advice("script.sql", "schedule(keepOrder: false, grain: STATEMENTS) { parallel }"));
        found["advice"]["schedule"]["parallel"].as_bool().unwrap()
    };
    let first = "INSERT INTO a SELECT id FROM inbox";
    for state in ["@@ROWCOUNT", "SCOPE_IDENTITY()", "LAST_INSERT_ID()", "currval('q')", "SQL%ROWCOUNT", "FOUND"] {
        assert!(!is_parallel(&format!("{first};\nINSERT INTO b VALUES ({state});")), "{state}");
    }
    assert!(is_parallel(&format!("{first};\nINSERT INTO b VALUES (now());")));
    assert!(!is_parallel(&format!("INSERT INTO mail SELECT id, 1 FROM customers;\n{first};")));
    assert!(is_parallel(&format!("CREATE VIEW post AS SELECT * FROM inbox;\n{first};")));
}

#[test]
fn failure_links_hold_their_tasks_and_mark_their_handler() {
    let server = estate();
    let hop =
        |from| format!("<hop><from>{from}</from><to>stop</to><enabled>Y</enabled><evaluation>N</evaluation></hop>");
    let job = NIGHT
        .replace("</entries>", "<entry><name>stop</name><type>ABORT</type></entry></entries>")
        .replace("</hops>", &format!("{}{}</hops>", hop("left"), hop("right")));
    ingest(&server, &[("night.kjb", &job)]);
    let shown = advise(&server, &["schedule night.kjb --reorder"]);
    assert!(shown.contains("\nstop, only after a failure\n"), "{shown}");
    assert!(shown.contains("keeps its place, whatever its lineage. That holds for 2 tasks."), "{shown}");
}

#[test]
fn advice_says_when_only_whole_runs_were_timed() {
    let server = estate();
    server.ask(r#"mutation { recordStatistics(steps: [{ flow: "enrich.sql", run: "1", seconds: 600 }]) { runs } }"#);
    for field in ["schedule", "pipeline", "batching(rate: 1, latencyLimit: 1000)"] {
        let notes = server.ask(&advice("enrich.sql", &format!("{field} {{ notes }}"))).to_string();
        assert!(notes.contains("Only whole runs were timed"), "{field}: {notes}");
    }
}

#[test]
fn the_estates_schedule_is_paged_and_follows_writes_and_runs() {
    let server = estate();
    let page = |arguments: &str| {
        let nodes = "nodes { flow { name } wave measured waitsFor { name certain } }";
        server.ask(&format!("{{ estateSchedule(cores: 1) {{ basis jobs({arguments}) {{ totalCount pageInfo {{ endCursor }} {nodes} }} }} }}"))
    };
    let first = page("first: 2");
    check(&first, expect!["DEFAULTS [enrich.sql false [] 1, count.sql false [true enrich.sql] 2] Mg 5"]);
    check(
        &page(&format!("after: {}", first["jobs"]["pageInfo"]["endCursor"])),
        expect![
            "DEFAULTS [copy.sql false [] 1, night.kjb false [true copy.sql, true count.sql] 3, both.sql false [] 1] NQ 5"
        ],
    );
    measure(&server, [1.0; 4]);
    check(&page("first: 1"), expect!["MIXED [enrich.sql true [] 1] MQ 5"]);
    server.ask(r#"mutation { removeFlow(name: "copy.sql") { revision } }"#);
    assert_eq!(page("first: 0")["jobs"]["totalCount"], 4);
    check(
        &server.ask(r#"{ estateSchedule(prefix: "none") { seconds waves simulation { meanSeconds } } }"#),
        expect!["0.0 0.0 0"],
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
    expect![[r#"
        $ braid advise schedule enrich.sql --cores 2
        at once:
          lane 1:
            read customers (line 1)
          lane 2:
            read inbox (line 1)
        join (line 1)
        write named (line 1)

        Estimated: 523 ms on 2 cores, against 530 ms in a row. The longest path takes 520 ms.
        Simulated: 518 ms on average and 590 ms at the 95th percentile of 100 runs, with 0 broken dependencies.

        Notes
          Statements that move no rows, such as CREATE TABLE, DROP, ALTER, REFRESH and COMMIT, are not shown. Each must stay between all that stands before it and all that follows.
          A lane goes on when another fails, and no transaction spans two.
        $ braid advise pipeline enrich.sql --threads 2 --rate 2 --running 0.53 --queued 3
        STAGE      TIME  STEPS
            1  310 ms *  read inbox (line 1), read customers (line 1)
            2  220 ms    join (line 1), write named (line 1)

        Estimated: 1000 messages in at most 310 s, against 530 s in a row. The slowest stage (*) lets 3.23 through a second.
        Simulated with varying times: 1000 messages in 311 s, with 0 out of order.
        Changing pays: draining the queues takes 1.59 s, and the new pipeline saves 132 s in the period.

        Notes
          A message is one run. A pipeline helps a flow that runs often, and makes no single run faster.
        $ braid advise pipeline enrich.sql copy.sql --threads 3 --rate 4,1
        enrich.sql gets 2 threads for a load of 2.12. Overload: its queue grows.
        STAGE      TIME  STEPS
            1  310 ms *  read inbox (line 1), read customers (line 1)
            2  220 ms    join (line 1), write named (line 1)

        Estimated: 1000 messages in at most 310 s, against 530 s in a row. The slowest stage (*) lets 3.23 through a second.
        Simulated with varying times: 1000 messages in 311 s, with 0 out of order.

        Notes
          A message is one run. A pipeline helps a flow that runs often, and makes no single run faster.

        copy.sql gets 1 thread for a load of 0.0063.
        STAGE      TIME  STEPS
            1  6.3 ms *  read inbox (line 1), write archive (line 1)

        Estimated: 1000 messages in at most 6.3 s, against 6.3 s in a row. The slowest stage (*) lets 159 through a second.
        Simulated with varying times: 1000 messages in 6.29 s, with 0 out of order.

        Notes
          The times are default estimates, not measurements. They compare plans, and promise no duration.
          A message is one run. A pipeline helps a flow that runs often, and makes no single run faster.

        $ braid advise batch enrich.sql --rate 4 --latency-limit 200 --distinct Customer=100
        Messages       the rows of read inbox
        Batch key      customer (100 values)
        Batch size     7.22
        Waiting time   1.81 s
        Worst latency  182 s
        1000 messages  251 s of work, against 530 s one by one

        Plan for a batch
          once: read inbox
          once: read customers
          once: join
          each message: write named

        Simulated: 10000 messages take 159 s on average and 188 s at most. 0.0% are late, and 0 out of order.

        Notes
          The latency holds on average, for keys that are spread evenly.
          A batch may read data that is newer than its messages.
        $ braid advise batch enrich.sql --rate 10 --latency-limit 200
        Overload: no batch size gets through more than 4.878 messages a second, and 10 arrive. Batches that meet the limit of 200 s get through 4.071 a second, so the queue grows.
        Messages       the rows of read inbox
        Batch key      customer (100 values)
        Batch size     8
        Waiting time   1.97 s
        Worst latency  past the limit
        1000 messages  246 s of work, against 530 s one by one

        Plan for a batch
          once: read inbox
          once: read customers
          once: join
          each message: write named

        Simulated: 10000 messages take 1149 s on average and 29 min at most. 95.9% are late, and 0 out of order.

        Notes
          A key without a given number of values is taken to have 100.
        $ braid advise batch enrich.sql --rate 4 --latency-limit 0.2
        The limit of 0.2 s cannot be met, even by batches of one: a single message takes 0.53 s.
        Messages       the rows of read inbox
        Batch key      customer (100 values)
        Batch size     1
        Waiting time   0.0 ms
        Worst latency  past the limit
        1000 messages  530 s of work, against 530 s one by one

        Plan for a batch
          once: read inbox
          once: read customers
          once: join
          each message: write named

        Simulated: 10000 messages take 23 min on average and 47 min at most. 100.0% are late, and 0 out of order.

        Notes
          A key without a given number of values is taken to have 100.
        $ braid advise batch count.sql --rate 4 --latency-limit 200
        Batching does not apply: "aggregate" combines the rows of several messages.
        $ braid advise estate --cores 2
        WAVE   START     END  CORE  JOB           WAITS FOR
           1  0.0 ms  6.3 ms     1  copy.sql
           1  0.0 ms  530 ms     0  enrich.sql *
           1  6.3 ms   19 ms     1  both.sql (?)
           2  530 ms  537 ms     0  count.sql *   enrich.sql [named]
           3  537 ms  596 ms     0  night.kjb *   copy.sql [archive], count.sql [counts]

        5 jobs in 3 waves. Those with * lie on the longest path.
        Estimated: 596 ms on 2 cores, against 615 ms in a row. The longest path takes 596 ms.
        Simulated: 587 ms on average and 685 ms at the 95th percentile of 20 runs, with 0 broken dependencies.

        Doubts (?)
          both.sql: the callee "lost" is missing, and may touch anything

        Notes
          Some times are default estimates, not measurements.
          Jobs with doubts (1) may depend on others in ways that lineage does not show.
          Every job is taken to run once, be it daily, monthly, a first load or a test.
    "#]].assert_eq(&advise(&server, &commands));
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
    expect![[r#"
        INVALID_INPUT: `cores` lies between 1 and 1024
        INVALID_INPUT: `cores` lies between 1 and 1024
        INVALID_INPUT: `threads` lies between 4 and 1024
        INVALID_INPUT: `waitShare` lies between 0 and 1
        INVALID_INPUT: `runs` lies between 1 and 1000000
        INVALID_INPUT: `threads` lies between 1 and 100000
        INVALID_INPUT: `slackSeconds` lies between 0 and 1000000000
        INVALID_INPUT: `running` holds 1 to 5000 times
        INVALID_INPUT: `rate` lies between 0.000001 and 1000000000
        INVALID_INPUT: `latencyLimit` lies between 0.000001 and 1000000000
        INVALID_INPUT: the input has no column "name"; it has id, customer
        INVALID_INPUT: the flow has no input "queue"; it has inbox, customers
        INVALID_INPUT: `values` lies between 1 and 1000000000
        INVALID_INPUT: `cores` lies between 1 and 100000
        NOT_FOUND: there is no flow "gone.sql"
        INVALID_INPUT: `threads` must be at least 2, one for each flow
    "#]]
    .assert_eq(&queries.map(|query| server.refusal(&query) + "\n").collect::<String>());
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
