//! Jobs that run other jobs, and joblets.

use expect_test::expect;

use super::*;

const XMI: &str = r#"xmlns:xmi="http://www.omg.org/XMI" xmlns:TalendProperties="http://www.talend.org/properties""#;

pub(super) fn properties(id: &str, label: &str, version: &str) -> String {
    format!(
        r#"<xmi:XMI {XMI}><TalendProperties:Property xmi:id="_x" id="{id}" label="{label}" version="{version}"
        description="Loads it."/><TalendProperties:ProcessItem/></xmi:XMI>"#
    )
}

fn caller(name: &str, id: &str, version: &str) -> String {
    let reference =
        [set("PROCESS", name), set("PROCESS:PROCESS_TYPE_PROCESS", id), set("PROCESS:PROCESS_TYPE_VERSION", version)];
    let arguments = table("CONTEXTPARAMS", "PARAM_NAME_COLUMN|PARAM_VALUE_COLUMN", &["day|context.today"]);
    Job::default().node("tRunJob_1", &[&reference[..], &[arguments]].concat()).xml()
}

#[test]
fn a_job_is_found_by_its_id_and_else_by_its_name() {
    let child = Job::default().node("tSleep_1", &[]).xml();
    let described = [properties("_a", "child", "0.9"), properties("_a", "child", "0.10")];
    let run = |(name, id, version)| {
        show(&[
            ("p/main_0.1.item", &caller(name, id, version)),
            ("p/child_0.9.item", &child),
            ("p/child_0.9.properties", &described[0]),
            ("p/child_0.10.item", &child),
            ("p/child_0.10.properties", &described[1]),
        ])
    };
    let references = [
        ("renamed", "OTHER:_a", "Latest"),
        ("child", "_a", "0.9"),
        ("child", "_b", "Latest"),
        ("gone", "_b", "Latest"),
    ];
    expect![[r#"
        0: call p/child_0.10.item with day = ${today}
        0: call p/child_0.9.item with day = ${today}
        0: call p/child_0.10.item with day = ${today}
        0: call gone (missing) with day = ${today}
        Note MISSING_CALLEE: step "tRunJob_1": it runs "gone", which is not among the files
    "#]]
    .assert_eq(&references.map(run).concat());
}

#[test]
fn properties_give_the_title_and_the_description() {
    let (job, about) = (Job::default().node("tSleep_1", &[]).xml(), properties("_a", "Load", "0.1"));
    let imported = crate::canvas::testing::import(&[("p/x_0.1.item", &job), ("p/x_0.1.properties", &about)]).unwrap();
    assert_eq!([&imported.flows[0].flow.title, &imported.flows[0].flow.description], ["Load", "Loads it."]);
}

#[test]
fn a_dynamic_job_is_one_of_a_list() {
    let inside =
        [set("PROCESS", "a;b"), on("USE_DYNAMIC_JOB"), set("CONTEXT_JOB", "context.job"), on("TRANSMIT_WHOLE_CONTEXT")];
    Job::default().node("tRunJob_1", &inside).check(expect![[r#"
        0: route to first of: a if ${job} = 'a', b if ${job} = 'b'
        1 (after 0.a): call a (missing); transmit_whole_context = true
        2 (after 0.b): call b (missing); transmit_whole_context = true
        Note MISSING_CALLEE: step "tRunJob_1": it runs "a", which is not among the files
        Note MISSING_CALLEE: step "tRunJob_1": it runs "b", which is not among the files
    "#]]);
}

#[test]
fn a_child_hands_back_its_buffer() {
    Job::default().node("tRunJob_1", &[set("PROCESS", "a"), flow("n")]).output("tRunJob_1 out", "n").check(expect![[
        r#"
            0: call a (missing); getting n = column_1
            1 (0): replace out.csv (file): n
            Note MISSING_CALLEE: step "tRunJob_1": it runs "a", which is not among the files
        "#
    ]]);
    Job::through("n", "tBufferOutput_1", &[], "n").check(expect![[r#"
        0: read 1.csv (file): n
        1 (0): append buffer (port): column_1 = n
        2 (1): replace out.csv (file): n
    "#]]);
}

fn joblet(middle: &str, inside: &[String]) -> String {
    let job = Job::default().node("INPUT_1", &[flow("s")]).node(middle, inside).node("OUTPUT_1", &[flow("s")]);
    let connector = if middle.starts_with('t') { "FLOW" } else { "OUTPUT_1" };
    let job = job.link(&format!("INPUT_1 row1 {middle}")).link(&format!("{middle}.{connector} row2 OUTPUT_1"));
    format!(
        r#"<xmi:XMI {XMI} xmlns:model="joblet"><model:JobletProcess>{}</model:JobletProcess></xmi:XMI>"#,
        job.0.concat()
    )
}

fn using(joblet: &str) -> String {
    let job = Job::default().file(1, "s").node("shout_1", &[schema("OUTPUT_1", "OUTPUT_1", "s")]);
    let job = job.link("tFileInputDelimited_1 row1 shout_1").output("shout_1.OUTPUT_1 out", "s");
    show(&[("process/load_0.1.item", &job.xml()), ("joblets/shout_0.1.item", joblet)])
}

#[test]
fn a_joblet_is_a_call_with_a_body() {
    let code = set("CODE", "output_row.s = input_row.s.toUpperCase();");
    expect![[r#"
        0: read 1.csv (file): s
        1 (0): call joblets/shout_0.1.item; passing s; getting s; drop s
        2 (1): replace out.csv (file): s
          | 0: read INPUT_1 (port): s
          | 1 (0): compute s = upper(s); drop s
          | 2 (1): append OUTPUT_1 (port): s
    "#]]
    .assert_eq(&using(&joblet("tJavaRow_1", &[code, flow("s")])));
}

#[test]
fn a_joblet_that_uses_itself_ends() {
    expect![[r#"
        0: read 1.csv (file): s
        1 (0): call joblets/shout_0.1.item; passing s; getting s; drop s
        2 (1): replace out.csv (file): s
          | 0: read INPUT_1 (port): s
          | 1 (0): call joblets/shout_0.1.item; passing s; getting s; drop s
          | 2 (1): append OUTPUT_1 (port): s
    "#]]
    .assert_eq(&using(&joblet("shout_1", &[schema("OUTPUT_1", "OUTPUT_1", "s")])));
}
