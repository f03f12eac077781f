//! Estates in a few words: a flow is SQL, or a list of what it does.

mod content;
mod order;
mod retirement;

use braid_schema::{Call, Expr, Field, Opaque, Operation, Target, WriteMode};

use super::words::{counted, listed, number, percent};
use super::*;
use crate::fixtures::imported;

/// Each word is a step: `<table` reads, `>table` writes, `!flow` calls, `?flow` calls what is missing, and `~text` is a
/// script, which reads the table after a `<`. A table that starts with `$` is a variable, and `-` disables a step.
fn sketched(words: &str) -> Flow {
    let mut flow = Flow::default();
    for word in words.split_whitespace() {
        let (sign, name) = word.trim_start_matches('-').split_at(1);
        let dataset = |name: &str| match name.strip_prefix('$').filter(|rest| !rest.starts_with('{')) {
            Some(name) => Dataset::variable(name),
            None => Dataset::table("db", name),
        };
        let (dataset, script) = (dataset(name), name.strip_prefix('<').map(dataset));
        let operation = match sign {
            "<" => Operation::Source { dataset, columns: Vec::new() },
            ">" => {
                let (fields, keys, returns) = (vec![Field::new("value", Expr::number(1))], Vec::new(), Vec::new());
                Operation::Target(Target { dataset, mode: WriteMode::Append, fields, keys, returns })
            }
            "~" => {
                let settings = [("code".to_owned(), name.to_owned())].into();
                Operation::Opaque(Opaque { settings, reads: script.into_iter().collect(), ..Opaque::default() })
            }
            _ => Operation::Call(Call { callee: name.to_owned(), missing: sign == "?", ..Call::default() }),
        };
        flow.add_step(Step { disabled: word.starts_with('-'), ..Step::new(name, operation) });
    }
    flow
}

/// A name that starts with `*` is an entry point, and one that holds `test` a test.
fn estate(flows: impl IntoIterator<Item = (impl AsRef<str>, Flow)>) -> Estate {
    let members = flows.into_iter().map(|(name, flow)| Member {
        name: name.as_ref().trim_start_matches('*').into(),
        format: Format::Braid,
        flow: flow.into(),
        is_test: name.as_ref().contains("test"),
        is_entry_point: name.as_ref().starts_with('*'),
        is_trigger: false,
    });
    let mut flows: Vec<_> = members.collect();
    flows.sort_by(|a, b| a.name.cmp(&b.name));
    Estate {
        flows,
        excluded: Vec::new(),
        files: Vec::new(),
        tests_are_guessed: false,
        has_idle_names: false,
        is_read_outside: Some(Box::new(|dataset| dataset.name == "report")),
        is_written_outside: Box::new(|dataset| dataset.name == "upload"),
        identity: Arc::default(),
        run_time: Arc::default(),
    }
}

fn assess(estate: &Estate) -> Findings {
    Findings::of(estate, Budget::USUAL, &Cancel::default())
}

fn of_sketches(flows: &[(&str, &str)]) -> Findings {
    assess(&estate(flows.iter().map(|(name, words)| (name, sketched(words)))))
}

fn of_sql(flows: &[(&str, &str)]) -> Findings {
    assess(&estate(flows.iter().map(|(name, sql)| (name, imported(Format::Sql, sql)))))
}

fn highlight(findings: &Findings, topic: Topic) -> &str {
    findings.highlights.iter().find(|it| it.topic == topic).map_or("", |it| &it.text)
}

#[test]
fn numbers_and_lists_read_as_prose() {
    assert_eq!([0, 999, 1000, 1_234_567].map(number), ["0", "999", "1,000", "1,234,567"]);
    assert_eq!([counted(1, "copy"), counted(2, "copy"), counted(0, "flow")], ["1 copy", "2 copies", "0 flows"]);
    assert_eq!([1, 2, 3, 5].map(|count| listed(0..count)), ["0", "0 and 1", "0, 1 and 2", "0, 1, 2 and 2 more"]);
    assert_eq!([0, 1, 125, 999, 1000].map(|part| percent(part, 1000)), ["0%", "under 1%", "13%", "over 99%", "100%"]);
}

#[test]
fn a_name_is_shortened_as_far_as_it_stays_its_own() {
    let names = ["p/eu/load.sql", "p/us/load.sql", "p/us/x.xml#a/b", "load.sql"].map(Arc::<str>::from);
    let short = ShortNames::of(names.iter());
    assert_eq!(names.each_ref().map(|name| short.get(name)), ["eu/load.sql", "us/load.sql", "x.xml#a/b", "load.sql"]);
}

#[test]
fn tests_are_told_by_whole_words_unless_production_runs_them() {
    let (plain, caller) = (Flow::default(), sketched("!test/test_connection.ktr"));
    let names =
        ["ETLTest/a.ktr", "TestCount.ktr", "x.xml#m_load_test", "latest.sql", "lab_tests.sql", "test_connection.ktr"];
    let names = names.map(|name| format!("test/{name}"));
    let flows: Vec<_> = names.iter().map(|name| (name.as_str(), &plain)).chain([("test/job.kjb", &caller)]).collect();
    let mut found: Vec<_> = guess_tests(&flows).into_values().collect();
    found.sort_unstable();
    assert_eq!(found, ["test/ETLTest/", "test/TestCount.ktr", "test/x.xml#m_load_test"]);
    assert!(guess_tests(&flows[..3]).is_empty(), "an estate is never all tests");
}

#[test]
fn a_flow_that_loads_laboratory_tests_is_production_and_a_top_folder_may_hold_tests() {
    let flows = [
        ("etl/summary", "<lab <orders"),
        ("etl/load_lab_test", "<kinds >lab"),
        ("etl/test_kinds", ">kinds"),
        ("etl/test_summary", "<lab"),
        ("tests/seed", ">orders"),
    ];
    let flows = flows.map(|(name, words)| (name, sketched(words)));
    let mut found: Vec<_> = guess_tests(&flows.each_ref().map(|(name, flow)| (*name, flow))).into_keys().collect();
    found.sort_unstable();
    assert_eq!(found, ["etl/test_summary", "tests/seed"]);
}
