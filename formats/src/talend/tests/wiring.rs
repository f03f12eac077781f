//! The order in which components run, and jobs that cannot be read.

use expect_test::expect;

use super::*;

#[test]
fn a_subjob_ends_before_any_input_of_the_next_begins() {
    Job::default()
        .file(1, "a")
        .node("tHashOutput_1", &[flow("a")])
        .link("tFileInputDelimited_1 row1 tHashOutput_1")
        .file(2, "a")
        .node("tHashInput_1", &[on("LINK_WITH"), set("LIST", "tHashOutput_1"), flow("a")])
        .node("tUnite_1", &[flow("a")])
        .link("tFileInputDelimited_2 row2 tUnite_1")
        .link("tHashInput_1 row3 tUnite_1")
        .link("tFileInputDelimited_1.SUBJOB_OK ok tFileInputDelimited_2")
        .node("tDie_1", &[])
        .link("tFileInputDelimited_1.SUBJOB_ERROR failed tDie_1")
        .check(expect![[r#"
            0: read 1.csv (file): a
            1 (after 0.failure): abort
            2 (0): append tHashOutput_1 (temporary): a
            3 (after 2.success): read 2.csv (file): a
            4 (after 2.success): read tHashOutput_1 (temporary): a
            5 (3, 4): union a
        "#]]);
}

#[test]
fn a_prejob_comes_first_and_a_postjob_last() {
    let job = Job::default().node("tPostjob_1", &[]).node("tSleep_1", &[]).node("tPrejob_1", &[]).node("tWarn_1", &[]);
    job.link("tPrejob_1.COMPONENT_OK ok tWarn_1").check(expect![[r#"
        0: start
        1 (after 0.success): log
        2 (after 1): wait
        3 (after 2): start
    "#]]);
}

#[test]
fn every_condition_that_holds_is_followed() {
    let job = Job::default().node("tSleep_1", &[]).node("tWarn_1", &[]).node("tDie_1", &[]);
    job.run_if("tSleep_1", "context.n > 1", "tWarn_1").run_if("tSleep_1", "context.n > 9", "tDie_1").check(expect![[
        r#"
            0: wait
            1 (after 0): route to every of: if1 if ${n} > 9, if2 if ${n} > 1
            2 (after 1.if1): abort
            3 (after 1.if2): log
        "#
    ]]);
}

#[test]
fn an_iteration_sets_the_variables_that_are_used() {
    Job::default()
        .file(1, "name unused")
        .node("tFlowToIterate_1", &[on("DEFAULT_MAP")])
        .node("tFileDelete_1", &[set("FILENAME", r#"(String) globalMap.get("row1.name")"#)])
        .link("tFileInputDelimited_1 row1 tFlowToIterate_1")
        .link("tFlowToIterate_1.ITERATE each tFileDelete_1")
        .check(expect![[r#"
            0: read 1.csv (file): name, unused
            1 (0): replace row1.name (variable:process/load_0.1.item): value = name
            2 (after 1): delete ${row1.name} (file)
        "#]]);
}

#[test]
fn a_deactivated_component_is_disabled_or_bypassed() {
    let off = set("ACTIVATE", "false");
    Job::through("a", "tLogRow_1", std::slice::from_ref(&off), "a").check(expect![[r#"
        0: read 1.csv (file): a
        1: rows (a) (disabled)
        2 (1): replace out.csv (file): a (disabled)
        3: log (disabled)
        Note NO_INPUT: step "tFileOutputDelimited_3": no active link brings it rows, so it never runs
    "#]]);
    Job::through("a", "tSortRow_1", &[off, on("DUMMY")], "a").check(expect![[r#"
        0: read 1.csv (file): a
        1 (0): do nothing
        2 (1): replace out.csv (file): a
        Note BYPASSED_STEP: step "tSortRow_1": it is deactivated, and hands on its rows as they come
    "#]]);
}

#[test]
fn the_default_context_gives_the_parameters() {
    let job = Job::default().node("tSleep_1", &[]).context(&[["dir", "String", "\"/in\""], ["day", "Date", "null"]]);
    let imported = crate::canvas::testing::import(&[("process/load_0.1.item", &job.xml())]).unwrap();
    let flow = &imported.flows[0].flow;
    expect![[r#"load {"day": None, "dir": Some("/in")}"#]].assert_eq(&format!("{} {:?}", flow.title, flow.parameters));
}

#[test]
fn a_job_past_a_limit_is_refused() {
    let columns: Vec<_> = (0..5_001).map(|number| format!("c{number}")).collect();
    assert!(Job::default().file(1, &columns.join(" ")).show().starts_with("Error LIMIT_EXCEEDED"));
    let wide = Job::default().file(1, &columns[1..].join(" ")).node("tLogRow_1", &[]);
    let job = (0..201).fold(wide, |job, _| job.link("tFileInputDelimited_1 row1 tLogRow_1"));
    assert!(job.show().starts_with("Error LIMIT_EXCEEDED"));
}

#[test]
fn bad_files_say_what_is_wrong() {
    let whole = Job::through("a", "tLogRow_1", &[], "a");
    let looped = whole
        .clone()
        .link("tLogRow_1 again tFileInputDelimited_1")
        .link("tLogRow_1 lost tGone_1")
        .node("tLogRow_1", &[]);
    let texts = [
        Job::default().xml(),
        whole.xml()[..400].to_owned(),
        looped.xml(),
        super::calls::properties("_1", "load", "0.1"),
    ];
    let problems = |text: String| {
        let shown = show(&[("load_0.1.item", &text)]);
        shown
            .lines()
            .filter(|line| line.starts_with(char::is_uppercase))
            .map(|line| format!("{line}\n"))
            .collect::<String>()
    };
    expect![[r#"
        Error NO_FLOW: the job has no components
        Error MALFORMED_XML: the XML ends before its elements are closed, so the file may be cut short
        Warning CYCLE: step "tFileInputDelimited_1": its links form a loop, and no rows are followed along the one that closes it
        Warning DANGLING_HOP: a link begins or ends at a component that is not in the job
        Warning DUPLICATE_STEP: two components are named "tLogRow_1", and the links go to one
        Note DEFINITIONS_ONLY: the file holds only the id and description of the job "load"
    "#]].assert_eq(&texts.map(problems).concat());
}
