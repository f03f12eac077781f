//! Run statistics, and the cost that follows from them.

use braid_tests::Server;
use expect_test::expect;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use serde_json::{Value, json};

use crate::fixtures::{ORDERS, job, load, transformation};
use crate::{JSON, check, ingest, server, transcript};

const RECEIPT: &str = "recorded repeated rejected runs problems { place message } warnings { place message }";
const HEADINGS: &str = "flow,run,at,step,rows_in,rows_out,seconds\n";
const STEPS: &str = "steps { rowsOut seconds timeBasis }";

/// `a.sql` reads, filters, groups and writes.
fn shop() -> Server {
    let server = server();
    ingest(&server, &[("ddl.sql", ORDERS), ("a.sql", &load("a", 1))]);
    server
}

/// The run of `a.sql` on this day, with this many thousand orders.
fn night(day: u32, thousands: u64) -> String {
    let steps = [(1000, 4), (500, 1), (100, 2), (100, 1)].into_iter().enumerate();
    let row = |(step, (rows, seconds))| {
        format!("a.sql,n{day},2026-03-{day:02},{step},,{},{}\n", rows * thousands, seconds * thousands)
    };
    steps.map(row).collect()
}

fn import(server: &Server, rows: &str, arguments: &str) -> Value {
    let query = format!("mutation($csv: String!) {{ importStatistics(csv: $csv {arguments}) {{ {RECEIPT} }} }}");
    server.send(&query, json!({ "csv": format!("{HEADINGS}{rows}") }))
}

fn receipt(server: &Server, rows: &str) -> Value {
    let mut response = import(server, rows, "");
    assert_eq!(response.get("errors"), None);
    response["data"]["importStatistics"].take()
}

fn cost_of(server: &Server, flow: &str, arguments: &str, fields: &str) -> Value {
    server.ask(&format!(r#"{{ flow(name: "{flow}") {{ cost{arguments} {{ {fields} }} }} }}"#))["cost"].take()
}

fn cost(server: &Server, fields: &str) -> Value {
    cost_of(server, "a.sql", "", fields)
}

fn settings(server: &Server, settings: &str) {
    server.ask(&format!("mutation {{ setStatisticsSettings(settings: {{ {settings} }}) {{ alpha }} }}"));
}

#[test]
fn runs_replace_the_defaults_count_once_and_take_no_revision() {
    let mut server = shop();
    check(
        &cost(&server, "basis runs notes assumed { name } trend { direction }"),
        expect![
            "[orders] DEFAULT [No run of this flow is recorded., The rows of 4 of 4 steps rest on default sizes and selectivities., The default size of 100000 rows stands in for 1 dataset., The time of 4 of 4 steps rests on defaults, and is uncalibrated.] 0 null"
        ],
    );
    check(&receipt(&server, &night(1, 1)), expect!["[] 4 0 0 1 []"]);
    server.restart(|_| {});
    check(&receipt(&server, &night(1, 1)), expect!["[] 0 0 4 0 []"]);
    check(
        &receipt(&server, "a.sql,n1,,0,,7,"),
        expect!["[] 0 0 1 0 [this run is recorded already, with 1000 rows out, and that stands line 2]"],
    );
    check(
        &cost(&server, STEPS),
        expect!["[1000.0 4.0 MEASURED, 500.0 1.0 MEASURED, 100.0 2.0 MEASURED, 100.0 1.0 MEASURED]"],
    );
    check(
        &cost(&server, "basis runs notes workSeconds bottleneck { share step { id } }"),
        expect!["MEASURED 0.5 0 [] 1 8.0"],
    );
    check(&server.ask(r#"{ flow(name: "a.sql") { estimate { seconds } } }"#), expect!["8.0"]);
    assert_eq!(server.ask("{ revision }"), 1);

    let what_if = r#"(whatIf: [{ dataset: "ORDERS", rows: 4000 }])"#;
    check(&cost_of(&server, "a.sql", what_if, "basis elapsedSeconds"), expect!["SCALED 32.0"]);
    let unread = r#"{ flow(name: "a.sql") { cost(whatIf: [{ dataset: "x", rows: 1 }]) { runs } } }"#;
    assert_eq!(server.refusal(unread), "INVALID_INPUT: the flow does not read \"x\"; it reads orders");
}

#[test]
fn bad_rows_are_named_and_change_nothing() {
    let server = shop();
    let rows = night(1, 1)
        + "a.sql,n2,,nothing,,1,1\na.sql,n2,,1,-3,1,1\nb.sql,n2,,1,,1,1\na.sql,,,1,,1,1\na.sql,n2,,1,,,\na.sql,n2,,1,5";
    check(
        &import(&server, &rows, "")["errors"][0]["message"],
        expect![[r#"
        nothing was recorded, because of 6 problems:
          line 6: there is no step "nothing"; its steps are "read orders", "filter", "aggregate", "write a"
          line 7: "-3" in the column rows_in is negative
          line 8: there is no flow "b.sql"
          line 9: give the run's id or its time, so that a repetition can be told
          line 10: it gives no rows, time or path
          line 11: it has 5 values for 7 columns: leave a value empty, not out"#]],
    );
    for bad in ["rowsOut: -1", "seconds: -1", "seconds: 1, waitSeconds: 2", "rowsIn: [1, 2]", "rowsOut: 1, version: 9"]
    {
        let steps = format!(r#"[{{ flow: "a.sql", run: "x", step: "1", {bad} }}]"#);
        let refusal = server.refusal(&format!("mutation {{ recordStatistics(steps: {steps}) {{ runs }} }}"));
        assert!(refusal.starts_with("INVALID_INPUT"), "{refusal}");
    }
    check(&cost(&server, "runs basis"), expect!["DEFAULT 0"]);
    let receipt = &import(&server, &rows, "skipInvalid: true")["data"]["importStatistics"];
    check(&json!([receipt["recorded"], receipt["rejected"], cost(&server, "runs")]), expect!["[4, 6, 1]"]);
}

#[test]
fn forecasts_are_the_same_in_whatever_order_and_pieces_the_runs_come() {
    let all: String = [3, 9, 4, 12, 7, 20].into_iter().zip(1..).map(|(size, day)| night(day, size)).collect();
    let (ordered, mut shuffled) = (shop(), shop());
    receipt(&ordered, &all);
    let mut rows: Vec<_> = all.lines().chain(all.lines().take(5)).collect();
    rows.shuffle(&mut rand_chacha::ChaCha8Rng::seed_from_u64(9));
    rows.chunks(2).for_each(|rows| _ = receipt(&shuffled, &rows.join("\n")));
    shuffled.restart(|_| {});
    let mut seen = Vec::new();
    for method in
        ["EXPONENTIAL", "MOVING, windowRuns: 2", "WEIGHTED, windowRuns: 9, windowSeconds: 86400", "REGRESSION"]
    {
        let [one, other] = [&ordered, &shuffled].map(|server| {
            settings(server, &format!("method: {method}"));
            let cost = cost(server, "runs workSeconds trend { direction }");
            format!("{} {:.3} {}", cost["runs"], cost["workSeconds"].as_f64().unwrap(), cost["trend"]["direction"])
        });
        assert_eq!(one, other);
        seen.push(one);
    }
    check(
        &json!(seen),
        expect![[r#"[6 37.867 "RISING", 6 108.000 "RISING", 6 125.333 "RISING", 6 264.000 "RISING"]"#]],
    );
    let refusal = ordered.refusal("mutation { setStatisticsSettings(settings: { alpha: 0 }) { alpha } }");
    assert_eq!(refusal, "INVALID_INPUT: alpha is 0.001 to 1, not 0");
}

#[test]
fn a_new_version_keeps_the_forecasts_of_the_steps_that_did_not_change() {
    let server = shop();
    receipt(&server, &night(1, 1));
    ingest(&server, &[("a.sql", &load("a", 2))]);
    check(&receipt(&server, &night(1, 1)), expect!["[] 0 0 4 0 []"]);
    check(
        &cost(&server, "carriedFromVersion runs steps { timeBasis }"),
        expect!["1 0 [SCALED, DEFAULT, DEFAULT, DEFAULT]"],
    );
    receipt(&server, &night(2, 5));
    check(&cost(&server, "carriedFromVersion runs workSeconds"), expect!["null 1 40.0"]);
    check(&server.ask(r#"{ flow(name: "a.sql", version: 1) { cost { runs workSeconds } } }"#), expect!["1 8.0"]);
}

#[test]
fn a_version_that_restores_an_earlier_one_goes_by_that_ones_runs() {
    let mut server = shop();
    receipt(&server, &(night(1, 1) + &night(2, 1)));
    ingest(&server, &[("a.sql", &load("a", 2))]);
    receipt(&server, &night(3, 5));
    ingest(&server, &[("a.sql", &load("a", 1))]);
    let fields = "basis carriedFromVersion notes workSeconds trend { points { run } }";
    let restored = cost(&server, fields);
    check(
        &restored,
        expect!["MEASURED 1 [This version is the same flow as version 1, and goes by its runs.] [n1, n2] 8.0"],
    );
    server.restart(|_| {});
    assert_eq!(cost(&server, fields), restored);
    ingest(&server, &[("a.sql", &load("a", 3))]);
    receipt(&server, &night(4, 9));
    assert_eq!(
        server.ask(&format!(r#"{{ flow(name: "a.sql", version: 3) {{ cost {{ {fields} }} }} }}"#))["cost"],
        restored
    );
}

#[test]
fn runs_that_may_not_be_those_of_an_adopted_version_are_marked() {
    let server = server();
    let late = "CREATE TABLE big AS SELECT id, city FROM orders JOIN people ON customer = person WHERE total > 90;";
    ingest(
        &server,
        &[("ddl.sql", ORDERS), ("people.sql", "CREATE TABLE people (person INT, city TEXT);"), ("a.sql", late)],
    );
    let best = server.ask(r#"{ flow(name: "a.sql") { optimization { best { id } } } }"#);
    server.ask(&format!("mutation {{ adoptProposal(id: {}) {{ version }} }}", best["optimization"]["best"]["id"]));
    let run = |id: &str| {
        let steps = [("read orders", 1000), ("join", 1000), ("filter", 10), ("write big", 10)];
        steps.map(|(step, rows)| format!("a.sql,{id},,{step},,{rows},1\n")).concat()
    };
    check(&import(&server, &run("1"), "version: 1")["data"]["importStatistics"], expect!["[] 4 0 0 1 []"]);
    check(&cost(&server, "carriedFromVersion runs"), expect!["1 0"]);
    check(
        &receipt(&server, &run("2"))["warnings"],
        expect![
            "[runs of a.sql without a version count for version 2, which the optimizer made. While the flow still runs as its file has it, give version 1 with them line 2]"
        ],
    );
    has_note(&server, "\"join\" gives 1000 rows, but \"write big\" gets 10.");
}

fn has_note(server: &Server, part: &str) {
    let notes = cost(server, "notes")["notes"].take();
    assert!(notes.as_array().unwrap().iter().any(|note| note.as_str().unwrap().contains(part)), "{notes}");
}

#[test]
fn the_steps_of_a_run_that_was_timed_as_a_whole_add_up_to_it() {
    let server = shop();
    ingest(&server, &[("a.sql", "INSERT INTO a SELECT o.id FROM orders o JOIN people p ON o.customer = p.id;")]);
    receipt(&server, "a.sql,1,,,,,600");
    assert!((cost(&server, "workSeconds")["workSeconds"].as_f64().unwrap() - 600.0).abs() < 1e-6);
    has_note(&server, "Only whole runs were timed.");
}

#[test]
fn figures_that_do_not_fit_together_are_marked() {
    let server = shop();
    check(
        &receipt(&server, "a.sql,1,,,,,600\na.sql,1,,filter,10,5000,1")["warnings"],
        expect![[r#"["filter" cannot make 5000 rows of 10: are rows in and out swapped? line 3]"#]],
    );
    has_note(&server, "\"filter\" cannot make 5000 rows of 10.");
    has_note(&server, "1.0 s of the 600.0 s that runs take, so the bottleneck may be a step that was not timed.");
}

fn import_sheet(server: &Server, csv: &str) -> Value {
    let query = r#"mutation($csv: String!) { importStatistics(csv: $csv, flow: "a.sql", skipInvalid: true) {
        runs problems { message } warnings { message } } }"#;
    server.ask_with(query, json!({ "csv": csv }))
}

#[test]
fn a_time_of_day_is_no_duration() {
    let server = shop();
    check(
        &import_sheet(&server, "date,time,step,rows\n2026-03-02,02:00:00,1,10"),
        expect![[
            r#"["02:00:00" in the column time may be a time of day: call the column time_of_day or duration] 0 []"#
        ]],
    );
    for csv in [
        "date,time,step,seconds\n2026-03-02,02:00:00,1,3\n2026-03-02,2:00 PM,1,3",
        "Date,Start time,step,time\n02.03.2026,03:00+01:00,0,0:00:05\n02.03.2026,14:00,0,0:00:05",
    ] {
        check(&import_sheet(&server, csv)["problems"], expect!["[]"]);
    }
    check(
        &cost(&server, "trend { points { run seconds } }"),
        expect!["[2026-03-02T02:00:00+00:00 8.0, 2026-03-02T14:00:00+00:00 8.0]"],
    );
    check(
        &import_sheet(&server, "run,step,time\nx,1,0:00:03"),
        expect![[r#"[] 1 [the column time is read as a duration, although "0:00:03" may be a time of day]"#]],
    );
}

#[test]
fn a_spreadsheets_totals_and_rounded_ids_are_no_runs() {
    let csv = "run,step,rows,seconds\nr5,1,10,1.5\nr5 Total,,,1.5\n1.23457E+11,1,10,1\nGrand total:,,,2.5";
    check(
        &import_sheet(&shop(), csv),
        expect![[
            r#"["r5 Total" sums up other rows, and is no run: remove the row, a spreadsheet has rounded the run's id to 1.23457E+11: save that column as text, "Grand total:" sums up other rows, and is no run: remove the row] 1 []"#
        ]],
    );
}

#[test]
fn a_source_goes_by_its_runs_then_by_a_given_count_then_by_its_datasets_runs() {
    let server = shop();
    let rows = || cost(&server, STEPS)["steps"][0]["rowsOut"].take();
    server.ask(
        r#"mutation { recordStatistics(datasets: [{ dataset: "Orders", run: "1", rows: 5000000000 }]) { runs } }"#,
    );
    assert_eq!(rows(), 5e9);
    server.ask(r#"mutation { setDatasetStatistics(datasets: [{ dataset: "orders", rows: 70 }]) { rows } }"#);
    assert_eq!(rows(), 70.0);
    receipt(&server, &night(1, 1));
    assert_eq!(rows(), 1000.0);
}

#[test]
fn a_job_costs_what_the_flows_that_it_calls_were_measured_at() {
    let server = server();
    ingest(&server, &[("k/job.kjb", &job("copy.ktr")), ("k/copy.ktr", &transformation("SELECT id FROM orders", 1))]);
    receipt(&server, "copy,1,,READ,,1000,30\ncopy.ktr,1,,write,1000,0,10");
    let job = |arguments| cost_of(&server, "k/job.kjb", arguments, "elapsedSeconds basis partial");
    for (arguments, seconds) in [("", 40.0), ("(scale: 3)", 120.0)] {
        let cost = job(arguments);
        assert!((cost["elapsedSeconds"].as_f64().unwrap() - seconds).abs() < 0.01, "{cost}");
        assert_eq!((&cost["basis"], &cost["partial"]), (&json!("SCALED"), &json!(false)));
    }
}

#[test]
fn completed_openlineage_runs_feed_the_same_statistics_posted_or_in_a_file() {
    let event = |kind: &str, run: u8, minute: u8| {
        json!({
            "eventType": kind, "eventTime": format!("2026-03-0{run}T00:0{minute}:00Z"),
            "run": { "runId": format!("run-{run}") }, "job": { "namespace": "braid", "name": "a.sql" },
            "inputs": [{ "namespace": "default", "name": "orders", "inputFacets": { "inputStatistics": { "rowCount": 900 } } }],
            "outputs": [{ "namespace": "default", "name": "a", "outputFacets": { "outputStatistics": { "rowCount": 30 } } }],
        })
    };
    let events = [event("COMPLETE", 1, 2), event("START", 1, 0), event("COMPLETE", 1, 2), event("FAIL", 2, 1)];
    let (posted, filed) = (shop(), shop());
    for event in &events {
        let (status, _) = posted.post_at("/api/v1/lineage", &[JSON], event.to_string().as_bytes());
        assert_eq!(status, 200);
    }
    ingest(&filed, &[("logs/events.json", &json!(events).to_string())]);
    for (server, job) in [(&posted, "openlineage-jobs/braid/a.sql"), (&filed, "logs/events.json#braid/a.sql")] {
        for flow in ["a.sql", job] {
            let cost = cost_of(server, flow, "", "runs measuredSeconds elapsedSeconds steps { rowsOut rowsBasis }");
            assert_eq!(cost["steps"][0]["rowsBasis"], "MEASURED");
            assert!((cost["elapsedSeconds"].as_f64().unwrap() - 120.0).abs() < 1e-6, "{cost}");
            assert_eq!(
                json!([cost["runs"], cost["measuredSeconds"], cost["steps"][0]["rowsOut"]]),
                json!([1, 120.0, 900.0])
            );
        }
        check(
            &server.ask("{ measuredDatasets { nodes { dataset { name } rows } } }"),
            expect!["[a 30.0, orders 900.0]"],
        );
    }
}

#[test]
fn the_run_time_objective_shares_a_step_once_runs_show_that_it_is_dear() {
    let server = server();
    let paid = |target: &str| format!("CREATE TABLE {target} AS SELECT id FROM orders WHERE status = 'paid';");
    ingest(&server, &[("ddl.sql", ORDERS), ("a.sql", &paid("a")), ("b.sql", &paid("b"))]);
    let saved = || {
        server.ask(r#"{ multiFlow(name: "estate") { savings { nodes { savedSeconds } } } }"#)["savings"]["nodes"][0]
            .clone()
    };
    assert!(saved()["savedSeconds"].as_f64().unwrap_or(0.0) < 0.01);
    receipt(&server, "a.sql,1,,0,,1000,50\na.sql,1,,1,1000,900,10");
    assert!((saved()["savedSeconds"].as_f64().unwrap() - 60.0).abs() < 0.1, "{}", saved());
}

#[test]
fn the_command_line_imports_a_spreadsheets_file_and_shows_the_cost() {
    let server = shop();
    let folder = tempfile::tempdir().unwrap();
    let text = format!("\u{feff}Nightly runs\n\n{HEADINGS}{}{}", night(1, 10), night(2, 30))
        .replace(',', "\t")
        .replace('\n', "\r\n");
    std::fs::write(folder.path().join("runs.txt"), text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>())
        .unwrap();
    let commands = ["statistics import runs.txt", "statistics settings --alpha 0.5", "statistics list", "cost a.sql"];
    expect![[r#"
        $ braid statistics import runs.txt
        Recorded 8 rows, with 2 new runs. Known already: 0. Left out: 0.
        $ braid statistics settings --alpha 0.5
        SETTING         VALUE
        method          exponential
        alpha           0.5
        window-runs     100
        window-seconds  no limit
        aging           0.0
        engine          hashing
        thread-start    0.003
        $ braid statistics list
        FLOW   VERSION  RUNS
        a.sql  1 of 1      2
        $ braid cost a.sql
        ID  STEP         ROWS IN  ROWS OUT  ROWS ARE    TIME  SHARE  TIME IS
         0  read orders              20000  measured  80.0 s    50%  measured
         1  filter         20000     10000  measured  20.0 s    12%  measured
         2  aggregate      10000      2000  measured  40.0 s    25%  measured
         3  write a         2000      2000  measured  20.0 s    12%  measured

        Total work     3 min (measured, 2 runs)
        Elapsed        3 min if independent steps run at once
        Bottleneck     read orders, with 50% of the work
        Critical path  read orders > filter > aggregate > write a
        Trend          rising by 3 min a run, over the latest 2 runs
    "#]]
    .assert_eq(&transcript(&server, &folder, &commands));
}
