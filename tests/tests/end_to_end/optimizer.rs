//! Proposals, their adoption, and optimizing again.

use braid_tests::Server;
use expect_test::expect;
use serde_json::{Value, json};

use crate::{check, ingest, server, succeed};

const TABLES: &str = "CREATE TABLE sale (id INT, shop INT, amount INT); CREATE TABLE shop (shop_id INT, city TEXT);";
const LATE: &str = "CREATE TABLE big AS SELECT id, city FROM sale JOIN shop ON shop = shop_id WHERE amount > 90;";
const FILTERS: &str = "CREATE TABLE few AS SELECT * FROM (SELECT * FROM sale WHERE shop > 1) s WHERE amount > 2;";

fn shop() -> Server {
    let server = server();
    ingest(&server, &[("tables.sql", TABLES), ("late.sql", LATE), ("filters.sql", FILTERS)]);
    server
}

fn of_flow(server: &Server, flow: &str, fields: &str) -> Value {
    server.ask(&format!(r#"{{ flow(name: "{flow}") {{ {fields} }} }}"#))
}

/// Records a run for each minute, in which every step takes a microsecond for each row that goes in or out. The filters
/// keep these parts of their rows, by the columns that they test.
fn record(server: &Server, flow: &str, minutes: std::ops::Range<u32>, shares: &[(&str, f64)]) {
    let model = of_flow(server, flow, "steps { id kind meaning }");
    let (mut entries, mut rows) = (Vec::new(), 1e6);
    for step in model["steps"].as_array().unwrap() {
        let (meaning, before) = (step["meaning"].as_str().unwrap(), rows);
        let share = shares.iter().find(|(column, _)| step["kind"] == "FILTER" && meaning.contains(column));
        rows *= share.map_or(1.0, |(_, share)| *share);
        let (before, given) = if meaning.starts_with("read shop") { (0.0, 100.0) } else { (before, rows) };
        entries.extend(minutes.clone().map(|minute| {
            let at = format!("2026-01-01T{:02}:{:02}:00Z", minute / 60, minute % 60);
            json!({ "flow": flow, "at": at, "step": step["id"], "rowsOut": given.round() as u64, "seconds": (before + given) * 1e-6 })
        }));
    }
    server.ask_with(
        "mutation($steps: [StepRunInput!]!) { recordStatistics(steps: $steps) { runs } }",
        json!({ "steps": entries }),
    );
}

fn adopt(server: &Server, flow: &str) -> String {
    let id = &of_flow(server, flow, "optimization { best { id } }")["optimization"]["best"]["id"];
    format!("mutation {{ adoptProposal(id: {id}) {{ version }} }}")
}

fn undo(flow: &str) -> String {
    format!(r#"mutation {{ undoOptimization(flow: "{flow}") {{ version }} }}"#)
}

fn state(server: &Server, flow: &str) -> Value {
    of_flow(server, flow, "version steps { kind } diagnostics { code } optimization { adopted { from } }")
}

#[test]
fn a_proposal_has_its_technique_its_reason_both_costs_and_a_diff() {
    let server = shop();
    let fields = "optimization { usesDefaults notes proposals { technique usesDefaults } }";
    check(
        &of_flow(&server, "late.sql", fields),
        expect![
            "[No run has measured its steps, so all figures rest on defaults and are uncalibrated., The times are those of running one step after the other. A database plans each statement itself, and may gain less.] [EARLY_SELECTION true] true"
        ],
    );

    record(&server, "late.sql", 0..1, &[("amount", 0.01)]);
    let fields = "cost { workSeconds } optimization { seconds optimizedSeconds usesDefaults proposals {
        technique reason secondsBefore secondsAfter flow { version } diff { addedEdges { from to } } } }";
    let found = of_flow(&server, "late.sql", fields);
    assert_eq!(found["cost"]["workSeconds"], found["optimization"]["seconds"]);
    check(&found["optimization"]["proposals"][0]["diff"], expect!["[0 2, 2 3, 3 4]"]);
    expect![[r#"
        late.sql, version 1: 5.0 s -> 2.7 s (-47%) a run with all proposals

        1. early selection: 5.0 s -> 2.7 s (-47%)
           Move "filter" (amount > 90) before "join" (shop = shop_id). The steps up to there then take in 1,010,100 rows, and not 2,000,100.
           - read sale -> join
           - join -> filter
           - filter -> write big
           + read sale -> filter
           + filter -> join
           + join -> write big

        Conditions: 4, the closest to breaking first
           holds   seconds up to "join" (shop = shop_id) as it is, less 1% <= seconds if you join "read shop" with "read sale" (0.656 against 0.673)
           holds   seconds up to "join" (shop = shop_id) as it is, less 5% <= seconds if you drop amount after "filter" (amount > 90) (0.630 against 0.675)
           holds   seconds up to "join" (shop = shop_id) as it is, less 1% <= seconds if you sort the rows for "join" (shop = shop_id), and merge them (0.656 against 0.767)
           holds   seconds if you move "filter" (amount > 90) before "join" (shop = shop_id) < seconds up to "filter" (amount > 90) as it is, less 1% (0.663 against 2.980)

        The times are those of running one step after the other. A database plans each statement itself, and may gain less.
    "#]].assert_eq(&succeed(&["optimize", "late.sql", "--diff", "--conditions", "--server", &server.url]));
    expect![[r#"
          NOW   BEST  RESTS ON  FLOW      TECHNIQUES
        5.0 s  2.7 s  measured  late.sql  early selection
        Flows with proposals: 1 of 2.
    "#]]
    .assert_eq(&succeed(&["optimize", "--server", &server.url]));
}

#[test]
fn an_adopted_version_stands_until_its_file_changes() {
    let mut server = shop();
    record(&server, "late.sql", 0..1, &[("amount", 0.01)]);
    let (adopting, before) = (adopt(&server, "late.sql"), server.ask("{ revision }"));
    server.restart(|_| {});
    check(&server.ask(&adopting), expect!["2"]);
    let adopted = state(&server, "late.sql");
    check(&adopted, expect!["[] 1 [SOURCE, SOURCE, FILTER, JOIN, TARGET] 2"]);
    check(
        &of_flow(&server, "late.sql", "optimization { proposals { id } notes }"),
        expect![
            "[This version is the optimizer's own. Further proposals wait for the statistics of its first run.] []"
        ],
    );
    expect![[r#"CONFLICT: "late.sql" has changed since the proposal was made: optimize again"#]]
        .assert_eq(&server.refusal(&adopting));

    ingest(&server, &[("late.sql", LATE)]);
    let repository = server.repository();
    server.restart(|_| {
        for command in ["check", "rebuild", "check"] {
            assert!(!crate::run(&[command], &repository).contains("exit"));
        }
    });
    assert_eq!(state(&server, "late.sql"), adopted);
    let past =
        format!(r#"{{ flow(name: "late.sql", asOf: {before}) {{ version optimization {{ adopted {{ from }} }} }} }}"#);
    check(&server.ask(&past), expect!["null 1"]);

    ingest(&server, &[("late.sql", &LATE.replace("90", "91"))]);
    check(
        &state(&server, "late.sql"),
        expect!["[OPTIMIZATION_REPLACED] null [SOURCE, SOURCE, JOIN, FILTER, TARGET] 3"],
    );
    expect![[r#"NOT_FOUND: version 3 of "late.sql" is not one that the optimizer made"#]]
        .assert_eq(&server.refusal(&undo("late.sql")));
}

#[test]
fn a_projection_for_one_of_several_readers_names_that_reader() {
    let server = shop();
    let sql = "CREATE TABLE r AS WITH j AS (SELECT * FROM sale JOIN shop ON shop = shop_id)
        SELECT id FROM (SELECT * FROM j ORDER BY id LIMIT 900000) a
        UNION ALL SELECT amount FROM (SELECT * FROM j ORDER BY city, shop, shop_id LIMIT 900000) b";
    ingest(&server, &[("two.sql", sql)]);
    record(&server, "two.sql", 0..1, &[]);
    let found = of_flow(&server, "two.sql", "optimization { proposals { reason } conditions { text } }").to_string();
    assert!(found.contains(r#" between \"join\" (shop = shop_id) and \"sort"#), "{found}");
}

#[test]
fn undoing_gives_back_the_flow_of_the_file() {
    let server = shop();
    let original = of_flow(&server, "late.sql", "json");
    let said = succeed(&["optimize", "adopt", "late.sql", "--server", &server.url]);
    assert!(said.contains("record them with `braid statistics import --version 1`"), "{said}");
    assert_ne!(of_flow(&server, "late.sql", "json"), original);
    succeed(&["optimize", "undo", "late.sql", "--server", &server.url]);
    assert_eq!(of_flow(&server, "late.sql", "json"), original);
    check(&of_flow(&server, "late.sql", "version optimization { adopted { from } }"), expect!["null 3"]);
}

#[test]
fn a_proposal_that_the_statistics_no_longer_support_is_refused() {
    let server = shop();
    record(&server, "filters.sql", 0..1, &[("shop", 0.9), ("amount", 0.1)]);
    let adopting = adopt(&server, "filters.sql");
    record(&server, "filters.sql", 1..90, &[("shop", 0.01), ("amount", 0.9)]);
    expect!["CONFLICT: the statistics have changed since the proposal was made: optimize again"]
        .assert_eq(&server.refusal(&adopting));
    expect!["INVALID_INPUT: `id` is not the `id` of a proposal"]
        .assert_eq(&server.refusal(r#"mutation { adoptProposal(id: "x") { version } }"#));
}

#[test]
fn an_adopted_version_follows_new_names_and_warns_of_new_definitions() {
    let server = shop();
    server.ask(&adopt(&server, "late.sql"));
    ingest(&server, &[("other.sql", "CREATE TABLE n AS SELECT id FROM sales;")]);
    succeed(&["identity", "alias", "sale", "sales", "--server", &server.url]);
    check(&of_flow(&server, "late.sql", "version reads { name } diagnostics { code }"), expect!["[] [sales, shop] 2"]);
    ingest(&server, &[("tables.sql", &TABLES.replace("amount INT", "amount TEXT"))]);
    check(&of_flow(&server, "late.sql", "version diagnostics { code }"), expect!["[OPTIMIZATION_OUT_OF_DATE] 2"]);
    server.ask(&undo("late.sql"));
    check(&of_flow(&server, "late.sql", "version diagnostics { code }"), expect!["[] 3"]);
}

#[test]
fn an_event_says_which_condition_a_shift_has_broken() {
    let mut server = shop();
    let events = "{ reoptimizations { totalCount nodes { flow trigger changed conditions { text holds } } } }";
    record(&server, "filters.sql", 0..20, &[("shop", 0.2), ("amount", 0.5)]);
    check(&server.ask(events), expect!["[] 0"]);
    record(&server, "filters.sql", 20..30, &[("shop", 0.9), ("amount", 0.1)]);
    server.restart(|_| {});
    record(&server, "filters.sql", 30..120, &[("shop", 0.9), ("amount", 0.1)]);
    check(
        &server.ask(events),
        expect![[
            r#"[true [false seconds per dropped row of "filter" (shop > 1) <= seconds per dropped row of "filter" (amount > 2)] filters.sql ON_DEMAND] 1"#
        ]],
    );
    check(
        &of_flow(&server, "filters.sql", "version optimization { conditions { text holds } }"),
        expect![[
            r#"[true seconds per dropped row of "filter" (amount > 2) < seconds per dropped row of "filter" (shop > 1)] 1"#
        ]],
    );
    expect![[r#"
        2026-01-01T00:25:00+00:00 filters.sql, version 1: a new plan, 4.1 s -> 3.8 s (-6.5%)
           on demand; decisions searched: 1, kept: 0
           broken  seconds per dropped row of "filter" (shop > 1) <= seconds per dropped row of "filter" (amount > 2) (2.25e-6 against 1.68e-6)

        Re-optimizations: 1.
    "#]].assert_eq(&succeed(&["optimize", "events", "--server", &server.url]));

    succeed(&["optimize", "settings", "--trigger", "periodic", "--period", "600", "--server", &server.url]);
    record(&server, "filters.sql", 120..150, &[("shop", 0.9), ("amount", 0.1)]);
    check(
        &server.ask("{ reoptimizations(first: 2) { totalCount nodes { trigger changed } pageInfo { hasNextPage } } }"),
        expect!["[false PERIODIC, false PERIODIC] true 4"],
    );
    expect!["INVALID_INPUT: the patience is 1 to 1000000 runs"]
        .assert_eq(&server.refusal("mutation { setReoptimization(patience: 0) { patience } }"));
}

#[test]
fn the_conditions_of_stages_are_watched_on_request() {
    let server = shop();
    succeed(&["optimize", "watch", "filters.sql", "--stages", "--server", &server.url]);
    record(&server, "filters.sql", 0..2, &[("shop", 0.2), ("amount", 0.5)]);
    check(
        &of_flow(&server, "filters.sql", "optimization { conditions { technique holds } }"),
        expect!["[true VECTORIZATION, true VECTORIZATION, true VECTORIZATION, true FILTER_ORDER]"],
    );
    expect!["INVALID_INPUT: give both `rate` and `latencyLimit`, each above 0 and at most 1e9"]
        .assert_eq(&server.refusal(r#"mutation { watchAdvice(flow: "filters.sql", rate: 4) { name } }"#));
}
