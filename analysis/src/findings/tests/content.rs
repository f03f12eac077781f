//! What flows hold: copies, repeats, savings and what they lack.

use expect_test::expect;

use super::*;

fn spend(target: &str, least: u32) -> String {
    format!(
        "INSERT INTO {target} SELECT o.customer, SUM(o.total) AS spent FROM orders o JOIN shops s ON s.id = o.shop
         WHERE o.total > {least} GROUP BY o.customer"
    )
}

fn figure<'a>(findings: &'a Findings, label: &str) -> &'a Figure {
    findings.figures.iter().find(|figure| figure.label == label).unwrap()
}

#[test]
fn a_flow_whose_filter_differs_is_distinct_and_tests_count_apart() {
    let (same, other) = (spend("spend", 1), spend("spend", 2));
    let findings = of_sql(&[("a", &same), ("b", &same), ("c", &other), ("test1", &same), ("test2", &same)]);
    let distinct = figure(&findings, "Distinct");
    assert_eq!((distinct.value, distinct.tests), (2, Some(1)));
    assert_eq!(distinct.detail, "Beside 1 exact copy. 1 flow differs from another only in constants or tables.");
    assert!(
        findings.clusters.iter().all(|it| it.members.iter().all(|member| member.flow.contains("test") == it.is_test))
    );
    assert!(
        findings.drift.iter().flat_map(|it| &it.variants).flat_map(|it| &it.places).all(|it| !it.flow.contains("test"))
    );
}

#[test]
fn no_step_is_saved_twice() {
    let flows = [("*a", "a"), ("*a_copy", "a"), ("*b", "b"), ("*c", "c"), ("old", "old"), ("old_copy", "old")];
    let findings = assess(&estate(flows.map(|(name, target)| (name, imported(Format::Sql, &spend(target, 1))))));
    let StepShares { total, retired, copies, refactored, merged } = findings.steps;
    let size = total / flows.len();
    assert_eq!((retired, copies, refactored, merged), (2 * size, size, 3 * (size - 1) - size, 0));
    assert!(findings.merges[0].saved_steps > 0 && !findings.merges[0].counted);
}

#[test]
fn a_budget_says_what_it_cut() {
    let estate = estate((0..6).map(|at| (format!("f{at}"), imported(Format::Sql, &spend(&format!("t{at}"), at)))));
    let findings =
        Findings::of(&estate, Budget { searched_steps: 15, explained_flows: 2, is_hasty: true }, &Cancel::default());
    expect![[r#"
        Differences are spelled out for 0 members of clusters, and not for 6.
        Only the first 3 of 6 flows by name were searched for fragments to extract.
        Only the first 3 of 6 flows by name were searched for work to merge.
    "#]]
    .assert_eq(&findings.cuts.iter().map(|cut| format!("{}\n", cut.text)).collect::<String>());
    assert!(figure(&findings, "Refactoring saves").at_least);
    assert!(findings.clusters[0].members.iter().all(|member| member.differences.is_none()));
    let whole = assess(&estate);
    assert!(whole.cuts.is_empty() && whole.steps.refactored > findings.steps.refactored);
}

#[test]
fn a_table_lacks_a_writer_only_among_tables_that_have_one() {
    let load = "<crm.people <dw.savings <upload >dw.a >dw.b >dw.c >dw.d >e >f >g >h ?gone";
    let findings = of_sketches(&[("load", load), ("test", "?gone ?mock <dw.fixture")]);
    let missing: Vec<_> = findings.missing.iter().map(|it| format!("{:?} {} {}", it.kind, it.name, it.tests)).collect();
    assert_eq!(
        missing,
        ["Flow gone 1", "Flow mock 1", "Writer dw.savings (db) 0", "Source crm.people (db) 0", "Source upload (db) 0"]
    );
    assert_eq!((figure(&findings, "Missing").value, figure(&findings, "Missing").tests), (1, Some(1)));
}

#[test]
fn a_table_that_only_scripts_read_is_named() {
    let findings = of_sketches(&[("a", ">names <plain"), ("b", "~<names ~<plain"), ("test", "<names")]);
    let reads: Vec<_> = findings.hidden_reads.iter().map(|it| (it.dataset.as_str(), it.only)).collect();
    assert_eq!(reads, [("names (db)", true), ("plain (db)", false)]);
}

#[test]
fn a_script_repeats_although_a_word_changed() {
    let script = |seed: u32, odd: &str| {
        format!("~{}{odd}", (0..120).map(|at| format!("v{}=f({at});", at * seed)).collect::<String>())
    };
    let findings =
        of_sketches(&[("a", &(script(3, "x") + " >a")), ("b", &(script(3, "y") + " <b")), ("c", &script(7, "x"))]);
    let repeats: Vec<_> = findings.repeats.iter().map(|it| (it.kind, it.identical, it.places.len())).collect();
    assert_eq!(repeats, [(RepeatKind::Script, false, 2)]);
}

#[test]
fn an_expression_repeats_once_as_a_whole_and_not_among_copies() {
    let period = "CASE WHEN n < 10 THEN upper(lpad(CAST(n AS TEXT), 2, '0')) ELSE '' END";
    let tails = ["", "WHERE n > 0", "ORDER BY n"];
    let [a, b, c] = tails.map(|tail| format!("INSERT INTO t SELECT {period} AS p FROM s {tail} LIMIT 5"));
    let findings = of_sql(&[("a", &a), ("b", &b), ("c", &c)]);
    assert_eq!(Vec::from_iter(findings.repeats.iter().map(|it| (&it.text[..9], it.places.len()))), [("CASE WHEN", 3)]);
    assert!(of_sql(&[("a", &a), ("b", &a), ("c", &a)]).repeats.is_empty());
}

#[test]
fn a_query_runs_for_each_row_only_if_many_may_arrive() {
    let drawn = |first: &str| {
        let step = |name: &str, sql: &str, rest: &str| {
            format!(
                "<step><name>{name}</name><type>TableInput</type><connection>db</connection><sql>{sql}</sql>{rest}</step>"
            )
        };
        let second = step(
            "detail",
            "SELECT total FROM orders WHERE id = ?",
            "<lookup>ids</lookup><execute_each_row>Y</execute_each_row>",
        );
        let hop = "<order><hop><from>ids</from><to>detail</to><enabled>Y</enabled></hop></order>";
        imported(
            Format::Kettle,
            &format!("<transformation><info/>{hop}{}{second}</transformation>", step("ids", first, "")),
        )
    };
    let correlated =
        "WITH c AS (SELECT id + 1 AS n FROM a) SELECT n FROM c WHERE EXISTS (SELECT 1 FROM b WHERE b.id = c.n)";
    let flows = [
        ("many", drawn("SELECT id FROM a")),
        ("one", drawn("SELECT MAX(id) AS id FROM a")),
        ("sql", imported(Format::Sql, correlated)),
    ];
    let findings = assess(&estate(flows));
    let queries: Vec<_> = findings.row_queries.iter().map(|it| (&*it.place.flow, it.per_row)).collect();
    assert_eq!(queries, [("many", true), ("one", false)]);
}

#[test]
fn a_connection_is_unused_only_if_no_file_uses_it() {
    let mut estate = estate([("a", sketched("<orders"))]);
    estate.files.extend(
        [[("wcm", false), ("db", true), ("crm", false)], [("WCM", false), ("db", false), ("crm", true)]].map(
            |declared| File {
                path: "a".into(),
                status: FileStatus::Complete,
                is_test: false,
                flows: 1,
                diagnostics: Vec::new(),
                connections: declared.map(|(name, is_used)| (name.to_owned(), is_used)).into(),
            },
        ),
    );
    assert_eq!(
        highlight(&assess(&estate), Topic::Connections),
        "The connection wcm is declared in 2 files and used by no step. db is known by name only, with no host."
    );
}

#[test]
fn sources_are_told_apart_from_what_the_estate_lacks() {
    let findings = of_sketches(&[("load", "<crm.people >dw.a ?gone")]);
    let (gaps, sources) = findings.gaps_and_sources();
    let names = [gaps, sources].map(|list| list.iter().map(|it| &*it.name).collect::<Vec<_>>());
    assert_eq!(names, [["gone"], ["crm.people (db)"]]);
}

#[test]
fn copies_that_differ_in_whether_nulls_match_are_listed_but_not_suspect() {
    let drift = |operator: &str| {
        let flows = [("a", operator), ("b", operator), ("c", "=")].map(|(name, operator)| {
            let sql = format!(
                "INSERT INTO sales SELECT o.id, c.name FROM orders o JOIN customers c ON o.customer_id {operator} c.id
                 WHERE o.total > 5 AND c.state = 'open'"
            );
            (name, imported(Format::Sql, &sql))
        });
        assess(&estate(flows)).drift.iter().map(|it| (it.by_operator, it.is_suspect)).collect::<Vec<_>>()
    };
    assert_eq!(drift("IS NOT DISTINCT FROM"), [(false, false)]);
    assert_eq!(drift("<>"), [(true, true)]);
}

#[test]
fn merges_that_add_no_saving_are_not_called_nothing() {
    let estate = estate([("a", sketched("<orders >a"))]);
    let mut findings = assess(&estate);
    findings.cuts.push(Highlight { topic: Topic::Merges, text: String::new() });
    let detail = |findings: &Findings| figures::of(findings, &Census::of(&estate)).pop().unwrap().detail;
    assert_eq!(detail(&findings), "Nothing was found before the search was cut short.");
    let (flows, sources, obstacles) = Default::default();
    let (shared_steps, saved_steps, saved_time_share) = (2, 2, 0.5);
    findings.merges.push(Merge {
        flows,
        shared_steps,
        saved_steps,
        saved_time_share,
        counted: false,
        sources,
        obstacles,
    });
    assert_eq!(detail(&findings), "Nothing beyond the other savings was found before the search was cut short.");
}
