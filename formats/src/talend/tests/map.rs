//! A `tMap`'s lookups, variables and outputs.

use expect_test::expect;

use super::*;

/// A mapper's table. Each entry is `name=expression`, or only a name.
fn part(tag: &str, name: &str, attributes: &str, entries: &[&str]) -> String {
    let entry = |spelled: &&str| {
        let (name, code) = spelled.split_once('=').unwrap_or((spelled, ""));
        format!(r#"<mapperTableEntries name="{name}" expression="{}" nullable="true"/>"#, escape(code))
    };
    format!(
        r#"<{tag}Tables name="{name}" {attributes}>{}</{tag}Tables>"#,
        entries.iter().map(entry).collect::<String>()
    )
}

fn filtered(code: &str) -> String {
    format!(r#"activateExpressionFilter="true" expressionFilter="{}""#, escape(code))
}

/// Orders as the main input, and customers as a lookup with these attributes. Each output is its name, its attributes
/// and its entries.
pub(super) fn job(lookup: &str, variables: &[&str], outputs: &[(&str, &str, &[&str])]) -> Job {
    let mut data = part("input", "o", "", &[]) + &part("input", "c", lookup, &["id=o.customer"]);
    data += &part("var", "Var", "", variables);
    let (mut job, mut inside) = (Job::default().file(1, "customer:Integer total:Double"), Vec::new());
    job = job.file(2, "id:Integer name").link("tFileInputDelimited_1 o tMap_1").link("tFileInputDelimited_2 c? tMap_1");
    for (name, attributes, entries) in outputs {
        let columns = entries.iter().map(|entry| entry.split('=').next().unwrap()).collect::<Vec<_>>().join(" ");
        data += &part("output", name, attributes, entries);
        if !attributes.contains("isJoinTableOf") {
            inside.push(schema("FLOW", name, &columns));
            job = job.output(&format!("tMap_1 {name}"), &columns);
        }
    }
    inside.push(format!("<nodeData>{data}</nodeData>"));
    job.node("tMap_1", &inside)
}

fn joins(lookup: &str) -> String {
    let shown = job(lookup, &[], &[("out", "", &["name=c.name"])]).show();
    shown.lines().skip(2).map(|line| format!("{line}\n")).collect()
}

#[test]
fn a_unique_match_is_the_last() {
    expect![[r#"
        2 (0, 1): look up last where customer IS NOT DISTINCT FROM id
        3 (2): drop customer, total, id
        4 (3): replace out.csv (file): name
    "#]]
    .assert_eq(&joins(r#"matchingMode="UNIQUE_MATCH""#));
}

#[test]
fn a_first_match_may_be_required() {
    expect![[r#"
        2 (0, 1): look up first where customer IS NOT DISTINCT FROM id, dropping misses
        3 (2): drop customer, total, id
        4 (3): replace out.csv (file): name
    "#]]
    .assert_eq(&joins(r#"matchingMode="FIRST_MATCH" innerJoin="true""#));
}

#[test]
fn all_matches_are_a_join_whose_filter_follows() {
    let lookup = format!(r#"matchingMode="ALL_MATCHES" innerJoin="true" {}"#, filtered("c.name != null"));
    expect![[r#"
        2 (0, 1): inner join on customer IS NOT DISTINCT FROM id
        3 (2): keep rows where NOT name IS NULL
        4 (3): drop customer, total, id
        5 (4): replace out.csv (file): name
    "#]]
    .assert_eq(&joins(&lookup));
}

#[test]
fn a_left_lookups_filter_empties_its_match() {
    expect![[r#"
        2 (0, 1): look up last where customer IS NOT DISTINCT FROM id
        3 (2): compute passes = name LIKE 'A%'
        4 (3): compute id = CASE WHEN passes THEN id ELSE NULL END, name = CASE WHEN passes THEN name ELSE NULL END
        5 (4): drop customer, total, passes, id
        6 (5): replace out.csv (file): name
    "#]]
    .assert_eq(&joins(&filtered(r#"c.name.startsWith("A")"#)));
}

#[test]
fn a_filter_that_is_switched_off_is_ignored() {
    assert_eq!(joins(r#"expressionFilter="false""#), joins(""));
}

#[test]
fn variables_are_written_into_the_outputs() {
    job("", &["net=o.total * 0.8", "twice=Var.net * 2"], &[("out", "", &["a=Var.twice", "b", "who=c.name"])]).check(
        expect![[r#"
            0: read 1.csv (file): customer, total
            1: read 2.csv (file): id, name
            2 (0, 1): look up last where customer IS NOT DISTINCT FROM id
            3 (2): compute a = (total * 0.8) * 2, b = NULL; drop customer, total, id
            4 (3): replace out.csv (file): a, b, who = name
        "#]],
    );
}

#[test]
fn a_variable_that_reads_its_own_last_value_is_unknown() {
    job("", &["sum=Var.sum + o.total"], &[("out", "", &["sum=Var.sum"])]).check(expect![[r#"
        0: read 1.csv (file): customer, total
        1: read 2.csv (file): id, name
        2 (0, 1): look up last where customer IS NOT DISTINCT FROM id
        3 (2): compute sum = {Var.sum + o.total}(total)
        4 (3): drop customer, total, id, name
        5 (4): replace out.csv (file): sum
        Warning UNKNOWN_EXPRESSION: step "tMap_1": the expression `Var.sum + o.total` is not understood
    "#]]);
}

#[test]
fn a_row_goes_to_every_output_that_it_fits_and_else_to_the_reject() {
    let (big, positive, total) = (filtered("o.total > 100"), filtered("o.total > 0"), &["total=o.total"][..]);
    job("", &[], &[("big", &big, total), ("positive", &positive, total), ("rest", r#"reject="true""#, total)]).check(
        expect![[r#"
            0: read 1.csv (file): customer, total
            1: read 2.csv (file): id, name
            2 (0, 1): look up last where customer IS NOT DISTINCT FROM id
            3 (2): route to every of: big if total > 100, positive if total > 0, rest otherwise
            4 (3.big): drop customer, id, name
            5 (3.positive): drop customer, id, name
            6 (3.rest): drop customer, id, name
            7 (4): replace big.csv (file): total
            8 (5): replace positive.csv (file): total
            9 (6): replace rest.csv (file): total
        "#]],
    );
}

#[test]
fn an_output_without_a_filter_leaves_nothing_to_reject() {
    let total = &["total=o.total"][..];
    job("", &[], &[("all", "", total), ("rest", r#"reject="true""#, total)]).check(expect![[r#"
        0: read 1.csv (file): customer, total
        1: read 2.csv (file): id, name
        2 (0, 1): look up last where customer IS NOT DISTINCT FROM id
        3 (2): keep rows where FALSE
        4 (2): drop customer, id, name
        5 (3): drop customer, id, name
        6 (4): replace all.csv (file): total
        7 (5): replace rest.csv (file): total
    "#]]);
}

pub(super) fn with_rejects() -> Job {
    let (big, total) = (filtered("o.total > 100"), &["total=o.total"][..]);
    let outputs =
        [("big", &*big, total), ("lost", r#"rejectInnerJoin="true""#, total), ("rest", r#"reject="true""#, total)];
    job(r#"innerJoin="true""#, &[], &outputs)
}

#[test]
fn rows_without_a_match_go_only_to_the_inner_join_reject() {
    with_rejects().check(expect![[r#"
        0: read 1.csv (file): customer, total
        1: read 2.csv (file): id, name
        2 (1): compute found = TRUE
        3 (0, 2): look up last where customer IS NOT DISTINCT FROM id
        4 (3): compute matched = NOT found IS NULL
        5 (4): route to every of: big if matched AND total > 100, lost if NOT matched, rest if matched AND (NOT total > 100 OR total IS NULL)
        6 (5.big): drop customer, id, name, matched
        7 (5.lost): drop customer, id, name, matched
        8 (5.rest): drop customer, id, name, matched
        9 (6): replace big.csv (file): total
        10 (7): replace lost.csv (file): total
        11 (8): replace rest.csv (file): total
    "#]]);
}

#[test]
fn a_joined_output_adds_its_rows_to_another() {
    job("", &[], &[("out", "", &["n=o.total"]), ("more", r#"isJoinTableOf="out""#, &["n=-o.total"])]).check(expect![[
        r#"
            0: read 1.csv (file): customer, total
            1: read 2.csv (file): id, name
            2 (0, 1): look up last where customer IS NOT DISTINCT FROM id
            3 (2): compute n = -total; drop customer, total, id, name
            4 (2): drop customer, id, name
            5 (3, 4): union n = n | total
            6 (5): replace out.csv (file): n
        "#
    ]]);
}

#[test]
fn failures_go_to_the_error_reject() {
    let errors = ("ErrorReject", r#"isErrorRejectTable="true""#, &["errorMessage", "total=o.total"][..]);
    job("", &[], &[("out", "", &["n=1 / o.total"]), errors]).check(expect![[r#"
        0: read 1.csv (file): customer, total
        1: read 2.csv (file): id, name
        2 (0, 1): look up last where customer IS NOT DISTINCT FROM id
        3 (2): do nothing
        4 (3): compute n = 1 / total; drop customer, total, id, name
        5 (4): replace out.csv (file): n
        6 (errors of 3): compute errorMessage = talend.failure('errorMessage'); drop customer, id, name
        7 (6): replace ErrorReject.csv (file): errorMessage, total
    "#]]);
}

#[test]
fn a_lookup_that_is_reloaded_is_correlated() {
    let lookup = r#"<inputTables name="c" lookupMode="RELOAD" matchingMode="ALL_ROWS">
        <globalMapKeysValues name="&quot;wanted&quot;" expression="o.customer"/></inputTables>"#;
    let data = format!(
        "<nodeData>{}{lookup}{}</nodeData>",
        part("input", "o", "", &[]),
        part("output", "out", "", &["name=c.name"])
    );
    let query = set("QUERY", r#""select name from customer where id = " + (Integer) globalMap.get("wanted")"#);
    Job::default()
        .file(1, "customer:Integer")
        .node("tMysqlInput_1", &[query, flow("name")])
        .node("tMap_1", &[data, schema("FLOW", "out", "name")])
        .link("tFileInputDelimited_1 o tMap_1")
        .link("tMysqlInput_1 c? tMap_1")
        .output("tMap_1 out", "name")
        .check(expect![[r#"
            0: read 1.csv (file): customer
            1: read customer: name, id
            2 (1): keep rows where id = :customer
            3 (2): keep columns name
            4 (0, 3): left join on TRUE
            5 (4): drop customer
            6 (5): replace out.csv (file): name
        "#]]);
}
