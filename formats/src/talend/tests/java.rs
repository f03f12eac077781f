//! Java in expressions, scripts and paths.

use expect_test::expect;

use super::*;

/// What each expression becomes, over a text `s`, a number `n` and a date `d`.
fn values(codes: &[&str]) -> String {
    let value = |code: &&str| {
        let code = set("CODE", &format!("output_row.x = {};", code.replace('@', "input_row.")));
        let shown =
            Job::through("s n:Integer d:Date", "tJavaRow_1", &[code], "x").context(&[["limit", "Integer", "5"]]).show();
        let line = shown.lines().find(|line| line.starts_with("1 ")).unwrap();
        format!("{}\n", line.split("; drop").next().unwrap().trim_start_matches("1 (0): compute x = "))
    };
    codes.iter().map(value).collect()
}

#[test]
fn routines_become_sql_where_they_mean_the_same() {
    expect![[r#"
        upper(rtrim(s))
        coalesce(length(s), -1)
        coalesce(position('-', s) - 1, -1)
        replace(s, 'a', 'b') || java.replaceall(s, 'a+', 'b')
        coalesce(s, 'none')
        d + interval(1, 'month')
        extract('month', d) - 1
        talend.format_date('yyyy', current_timestamp())
        talend.sequence('s1', 1, 1)
        java.cleaner.tidy(s)
    "#]]
    .assert_eq(&values(&[
        "StringHandling.UPCASE(StringHandling.BTRIM(@s))",
        "StringHandling.LEN(@s)",
        r#"StringHandling.INDEX(@s, "-")"#,
        r#"StringHandling.CHANGE(@s, "a", "b") + StringHandling.EREPLACE(@s, "a+", "b")"#,
        r#"Relational.ISNULL(@s) ? "none" : @s"#,
        r#"TalendDate.addDate(@d, 1, "MM")"#,
        r#"TalendDate.getPartOfDate("MONTH", @d)"#,
        r#"routines.TalendDate.formatDate("yyyy", TalendDate.getCurrentDate())"#,
        r#"Numeric.sequence("s1", 1, 1)"#,
        "Cleaner.tidy(@s)",
    ]));
}

#[test]
fn types_decide_between_adding_and_joining() {
    expect![[r#"
        n + ${limit}
        coalesce(s, 'null') || coalesce(n, 'null')
        ${prefix} || 1
        ${count} + 1
        CAST(s AS DECIMAL) * 10 > 0
        talend.state('tFileInputDelimited', 'NB_LINE')
        'load'
        {input_row.n*elsewhere}(n)
    "#]]
    .assert_eq(&values(&[
        "@n + context.limit",
        "@s + @n",
        r#"(String) globalMap.get("prefix") + 1"#,
        r#"(Integer) globalMap.get("count") + 1"#,
        r#"new BigDecimal(@s).multiply(BigDecimal.TEN).compareTo(BigDecimal.ZERO) > 0"#,
        r#"(Integer) globalMap.get("tFileInputDelimited_1_NB_LINE")"#,
        "jobName",
        "@n * elsewhere",
    ]));
}

fn script(code: &str) -> Job {
    Job::through("s n:Integer", "tJavaRow_1", &[set("CODE", code)], "s n:Integer")
}

#[test]
fn branches_and_local_variables_become_values() {
    script(
        "// Sizes.\nint twice = input_row.n * 2; twice += 1;
         if (twice > 9) { output_row.s = \"big\"; context.seen++; } else if (row1.n > 0) output_row.s = input_row.s;
         System.out.println(twice);",
    )
    .check(expect![[r#"
        0: read 1.csv (file): s, n
        1 (0): replace seen (variable:process/load_0.1.item): value = CASE WHEN n * 2 + 1 > 9 THEN ${seen} + 1 ELSE ${seen} END
        2 (1): log
        3 (2): compute s = CASE WHEN n * 2 + 1 > 9 THEN 'big' WHEN n > 0 THEN s ELSE talend.previous_value() END, n = NULL; drop s, n
        4 (3): replace out.csv (file): s, n
    "#]]);
}

#[test]
fn a_field_of_an_earlier_link_is_known_while_its_column_is_there() {
    let code = set("CODE", "output_row.a = row1.a; output_row.b = row1.b;");
    let job =
        Job::default().file(1, "a b").node("tFilterColumns_1", &[flow("a")]).node("tJavaRow_1", &[code, flow("a b")]);
    job.link("tFileInputDelimited_1 row1 tFilterColumns_1").link("tFilterColumns_1 row2 tJavaRow_1").check(expect![[
        r#"
            0: read 1.csv (file): a, b
            1 (0): do nothing
            2 (1): drop b
            3 (2): compute b = {row1.b}
            Warning UNKNOWN_EXPRESSION: step "tJavaRow_1": the expression `row1.b` is not understood
        "#
    ]]);
}

#[test]
fn other_statements_make_a_script_opaque() {
    for code in
        ["for (;;) {}", "list.add(input_row.s);", "if (input_row.n > 0) continue;", "count = 1;", "output_row.n = 1"]
    {
        assert!(script(code).show().contains("OPAQUE_STEP"), "{code}");
    }
    script(r#"send(context.url); globalMap.put("sent", true);"#).check(expect![[r#"
        0: read 1.csv (file): s, n
        1 (0): opaque; reads url (variable); writes sent (variable:process/load_0.1.item); settings CODE = "send(context.url); globalMap.put(\"sent\", true);"
        2 (1): replace out.csv (file): s, n
        Warning OPAQUE_STEP: step "tJavaRow_1": this tJavaRow is not understood: its Java does more than assign, print and branch
    "#]]);
}

#[test]
fn a_value_that_doubles_in_each_statement_is_given_up() {
    let code = format!("int a = input_row.n; {} output_row.n = a;", "a = a + a; if (a > 0) a = a * a;".repeat(200));
    assert!(script(&code).show().contains("OPAQUE_STEP"));
}

#[test]
fn paths_keep_their_variables() {
    let path = |code: &str| {
        let list = [set("DIRECTORY", "context.inbox"), table("FILES", "FILEMASK", &["\"*.csv\""])];
        let job = Job::default().node("tFileDelete_1", &[set("FILENAME", code)]).node("tFileList_1", &list);
        format!("{}\n", job.show().lines().find(|line| !line.contains(": read")).unwrap())
    };
    let codes = [
        r#"context.root + "\\in\\" + TalendDate.getDate("yyyy") + ".csv""#,
        r#"String.format("%s/%s.txt", context.root, ((String) globalMap.get("name")))"#,
        r#"((String) globalMap.get("tFileList_1_CURRENT_FILEPATH"))"#,
        r#""/logs/" + jobName.substring(1).toUpperCase()"#,
        "Paths.find()",
    ];
    expect![[r#"
        0: delete ${root}/in/*.csv (file)
        0: delete ${root}/${name}.txt (file)
        0: delete ${inbox}/*.csv (file)
        0: delete /logs/OAD (file)
        0: opaque; settings FILENAME = "Paths.find()"
    "#]]
    .assert_eq(&codes.map(path).concat());
}
