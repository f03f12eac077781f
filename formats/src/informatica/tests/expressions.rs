//! The transformation language, and the ports that hold it.

use expect_test::{Expect, expect};

use super::*;

/// What each piece of code means as the value of a port.
fn check_values(all: &[&str], more: &[String], expected: Expect) {
    let meaning = |code: &&str| {
        let parts = [part("e", "Expression", &format!("a; b; s; x := {code}"), &[])];
        let objects = [&simple(&parts, "q>e: a b s; e>tgt: x=a"), more].concat();
        let shown = show(&[("a.xml", &export(&objects))]);
        format!(
            "{}\n",
            shown.lines().nth(3).and_then(|it| it.split_once(": ")).unwrap().1.trim_start_matches("compute x = ")
        )
    };
    expected.assert_eq(&all.iter().map(meaning).collect::<String>());
}

#[test]
fn conditions_and_numbers_stand_for_each_other() {
    let all = [
        "IIF(a, s)",
        "IIF(a > 1 and not isnull(b), b) -- a comment\n // and another",
        "IIF(a ^= 1, TRUE, IIF(b != 2, 5, NULL))",
        "a > b",
        "IIF(ISNULL(a) = FALSE, 1, 2)",
        "DECODE(TRUE, a = 1, 'x', b, 'y', 'z')",
        "DECODE(a, 1, 'x', NULL, 'y', b, 'z')",
        "IN(s, 'A', 'B', 0) OR IN(a, 1, 0)",
        "IN(s, 'A', $$Other)",
        "-1 + a * 2 % 3 / -b",
    ];
    check_values(
        &all,
        &[],
        expect![[r#"
        CASE WHEN a <> 0 THEN s ELSE '' END
        CASE WHEN a > 1 AND NOT b IS NULL THEN b ELSE 0 END
        CASE WHEN a <> 1 THEN 1 WHEN b <> 2 THEN 5 ELSE NULL END
        CAST(a > b AS INTEGER)
        CASE WHEN NOT a IS NULL THEN 1 ELSE 2 END
        CASE WHEN a = 1 THEN 'x' WHEN 1 = b THEN 'y' ELSE 'z' END
        CASE WHEN a = 1 THEN 'x' WHEN a IS NULL THEN 'y' WHEN a IS NOT DISTINCT FROM b THEN 'z' ELSE NULL END
        CAST(lower(s) IN ('a', 'b') OR a IN (1, 0) AS INTEGER)
        CAST(s IN ('A', ${Other}) AS INTEGER)
        -1 + ((a * 2) % 3) / -b
    "#]],
    );
}

#[test]
fn functions_are_those_of_sql_where_they_mean_the_same() {
    let all = [
        "s || 'it' || CONCAT(s, CHR(39))",
        "UPPER(SUBSTR(LTRIM(s), 0, INSTR(s, '-')))",
        "TRUNC(ADD_TO_DATE(SYSDATE, 'MM', -1), 'MM')",
        "GET_DATE_PART(TO_DATE(s, 'YYYYMMDD'), 'YYYY') + ROUND(a, 1)",
        "TO_INTEGER(s) + TO_INTEGER(a / 2)",
        "REPLACESTR(0, REPLACECHR(0, s, '-', NULL), 'a', 'b')",
        "$$Rate * LENGTH('$$Name and $5') || $PMMappingName",
        "MY_PLUGIN(a)",
        "a +* b",
        "missing + a",
    ];
    check_values(
        &all,
        &[],
        expect![[r#"
        concat(s, 'it', s, chr(39))
        upper(substring(ltrim(s), 1, position('-', s)))
        date_trunc('month', current_timestamp() + interval(-1, 'month'))
        extract('year', to_date(s, 'YYYYMMDD')) + round(a, 1)
        informatica.to_integer(s) + CAST(a / 2 AS INTEGER)
        informatica.replacestr(0, replace(s, '-', ''), 'a', 'b')
        concat(${Rate} * length(${Name} || ' and $5'), informatica.property('pmmappingname'))
        informatica.my_plugin(a)
        {a +* b}(a, b)
        {missing + a}(a)
    "#]],
    );
}

#[test]
fn a_user_defined_function_is_its_text() {
    let function = |name, code| {
        let argument = element("MACROARGUMENT", &[("NAME", "text"), ("ARGORDER", "1")], &[]);
        element("EXPRMACRO", &[("NAME", name), ("EXPRESSION", code)], &[argument])
    };
    let more = [
        function("clean", "LTRIM(text)"),
        function("shout", "UPPER(:UDF.clean(text))"),
        function("loop", ":UDF.loop(text)"),
    ];
    check_values(
        &[":UDF.SHOUT(s)", ":UDF.loop(s)", ":UDF.absent(s)"],
        &more,
        expect![[r#"
        upper(ltrim(s))
        {:UDF.loop(s)}(s)
        {:UDF.absent(s)}(s)
    "#]],
    );
}

#[test]
fn a_variable_port_that_reads_itself_or_a_later_one_reads_the_row_before() {
    let ports = "a; b; changed VAR := IIF(a = last, 0, 1); last VAR := a; total VAR := IIF(changed, b, total + b); \
        n VAR := n + 1; x := total; y := last + n";
    check(
        &simple(&[part("e", "Expression", ports, &[])], "q>e: a b; e>tgt: x=a y=b"),
        expect![[r#"
        #m
        0: read src: a, b
        1 (0): do nothing
        2 (1): window previous_last = lag(a, 1, 0) in order of arrival
        3 (2): compute changed = CASE WHEN a = previous_last THEN 0 ELSE 1 END
        4 (3): window total = informatica.recurrence(CASE WHEN changed <> 0 THEN b ELSE informatica.previous(1) + b END) in order of arrival
        5 (4): window n = row_number() in order of arrival
        6 (5): compute y = a + n
        7 (6): append tgt: a = total, b = y
    "#]],
    );
}

#[test]
fn variables_that_read_each_other_are_one_recurrence() {
    let ports = "a; now VAR := before + a; before VAR := now; x := now";
    check(
        &simple(&[part("e", "Expression", ports, &[])], "q>e: a; e>tgt: x=a"),
        expect![[r#"
        #m
        0: read src: a
        1 (0): do nothing
        2 (1): window now = informatica.recurrence(informatica.previous(2) + a, informatica.current(1)) in order of arrival
        3 (2): compute now = informatica.item(now, 1), before = informatica.item(now, 2)
        4 (3): append tgt: a = now
    "#]],
    );
}

#[test]
fn defaults_stand_in_for_null_inputs_and_for_errors() {
    let ports =
        "a DEFAULTVALUE=0; b INPUT DEFAULTVALUE=7; x DEFAULTVALUE=-1 := b / a; s DEFAULTVALUE=ERROR('no') := 'x'";
    check(
        &simple(&[part("e", "Expression", ports, &[])], "q>e: a; e>tgt: a x=b s"),
        expect![[r#"
        #m
        0: read src: a
        1 (0): do nothing
        2 (1): compute a = coalesce(a, 0), b = 7
        3 (2): compute x = informatica.on_error(b / a, -1), s = 'x'
        4 (3): append tgt: a, b = x, s
    "#]],
    );
}

#[test]
fn setting_a_variable_is_a_write_if_the_port_is_used() {
    let ports = "a; x := IIF(a > 0, SETMAXVARIABLE($$High, a)); unused := SETVARIABLE($$Other, a)";
    check(
        &simple(&[part("e", "Expression", ports, &[])], "q>e: a; e>tgt: x=a"),
        expect![[r#"
            #m
            0: read src: a
            1 (0): do nothing
            2 (1): compute x = CASE WHEN a > 0 THEN informatica.setmaxvariable(${High}, a) ELSE NULL END, unused = informatica.setvariable(${Other}, a)
            3 (2): replace High (variable:a.xml#m): value = CASE WHEN a > 0 THEN a ELSE NULL END; aggregation = max
            4 (3): append tgt: a = x
        "#]],
    );
}

#[test]
fn each_different_call_of_an_unconnected_lookup_is_a_lookup() {
    let parts = [
        part("e", "Expression", "a; x := IIF(ISNULL(:LKP.l(a)), :lkp.L(a + 1), :LKP.l(a))", &[]),
        lookup("l", "rates", &[("Lookup policy on multiple match", "Report Error")]),
        lookup("unused", "other", &[]),
    ];
    check(
        &simple(&parts, "q>e: a; e>tgt: x=a"),
        expect![[r#"
        #m
        0: read src: a
        1 (0): do nothing
        2: read rates: key, value
        3 (1, 2): look up single where key IS NOT DISTINCT FROM a
        4: read rates: key, value
        5 (3, 4): look up single where key IS NOT DISTINCT FROM a + 1
        6 (5): compute x = CASE WHEN value IS NULL THEN value ELSE value END
        7 (6): append tgt: a = x
        8: do nothing (disabled)
    "#]],
    );
}

#[test]
fn a_stored_procedure_is_a_call_wherever_it_runs() {
    let ports = "id INPUT; result OUTPUT; more OUTPUT";
    let parts = [
        part("e", "Expression", "a; v VAR; x := :SP.p(a, PROC_RESULT, v); y := v + 1", &[]),
        part("p", "Stored Procedure", ports, &[("Stored Procedure Name", "inline")]),
        part("c", "Stored Procedure", ports, &[("Stored Procedure Name", "connected")]),
        part(
            "z",
            "Stored Procedure",
            "",
            &[
                ("Stored Procedure Name", "last"),
                ("Stored Procedure Type", "Target Post Load"),
                ("Call Text", "last('x', 2)"),
            ],
        ),
    ];
    let mut objects = simple(&parts, "q>e: a; e>c: x=id; e>tgt: y=b; c>tgt: result=a");
    let order = element("TARGETLOADORDER", &[("ORDER", "1"), ("TARGETINSTANCE", "tgt")], &[]);
    objects[2] = objects[2].replace("</MAPPING>", &format!("{order}</MAPPING>"));
    check(
        &objects,
        expect![[r##"
            #m
            0: read src: a
            1 (0): do nothing
            2 (1): compute v = NULL
            3 (2): call inline (missing) with 1 = a; passing 1 = a; getting result, v = more
            4 (3): compute y = v + 1
            5 (4): call connected (missing) with 1 = result; passing 1 = result; getting result
            6 (5): append tgt: a = result, b = y
            7 (after 6): call last (missing) with 1 = 'x', 2 = '2'
            Note MISSING_CALLEE: step "p": it runs "inline", which is not among the files
            Note MISSING_CALLEE: step "c": it runs "connected", which is not among the files
            Note MISSING_CALLEE: step "z": it runs "last", which is not among the files
        "##]],
    );
}
