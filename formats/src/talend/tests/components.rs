//! The meaning of single components.

use expect_test::expect;

use super::*;

const CONDITIONS: &str = "INPUT_COLUMN|FUNCTION|OPERATOR|RVALUE";

#[test]
fn a_filters_tests_are_false_for_null() {
    let lines = [
        "n||!=|\"2\"",
        "s||==|null",
        "s|$source == null? false : $source.toLowerCase().compareTo($target) $operator 0|<|\"m\"",
        "s|$source == null? false : $source.matches($target) $operator true|!=|\"#.*\"",
    ];
    let inside = [
        set("LOGICAL_OP", "||"),
        table("CONDITIONS", CONDITIONS, &lines),
        on("USE_ADVANCED"),
        set("ADVANCED_COND", "input_row.n > 9"),
    ];
    Job::through("s n:Integer", "tFilterRow_1", &inside, "s").check(expect![[r#"
        0: read 1.csv (file): s, n
        1 (0): keep rows where n <> 2 OR s IS NULL OR lower(s) < 'm' OR NOT java.matches(s, '#.*') OR n > 9
        2 (1): drop n
        3 (2): replace out.csv (file): s
    "#]]);
}

#[test]
fn a_check_sends_the_rest_to_its_rejects() {
    let inside = [on("CHECK_ALL"), schema("REJECT", "REJECT", "id errorCode")];
    let job = Job::through("id:Integer", "tSchemaComplianceCheck_1", &inside, "id:Integer!");
    job.output("tSchemaComplianceCheck_1.REJECT bad", "id errorCode").check(expect![[r#"
        0: read 1.csv (file): id
        1 (0): route to first of: true if NOT id IS NULL, false otherwise
        2 (1.false): compute errorCode = talend.failure('errorCode')
        3 (1.true): replace out.csv (file): id
        4 (2): replace bad.csv (file): id, errorCode
    "#]]);
}

#[test]
fn aggregates_count_null_unless_told() {
    let lines = [
        "total|sum|n|false",
        "rows|count|n|false",
        "known|count|n|true",
        "kinds|distinct|n|true",
        "top|first|n|true",
        "all|list|s|false",
    ];
    let inside = [
        table("GROUPBYS", "OUTPUT_COLUMN|INPUT_COLUMN", &["name|s"]),
        table("OPERATIONS", "OUTPUT_COLUMN|FUNCTION|INPUT_COLUMN|IGNORE_NULL", &lines),
    ];
    Job::through("s n:Integer", "tAggregateRow_1", &inside, "name total rows known kinds top all").check(expect![[r#"
        0: read 1.csv (file): s, n
        1 (0): aggregate total = sum(n), rows = count(), known = count(n), kinds = count(DISTINCT n), top = talend.first(n) where NOT n IS NULL, all = string_agg(coalesce(s, 'null'), ',') by s
        2 (1): replace out.csv (file): name = s, total, rows, known, kinds, top, all
    "#]]);
}

#[test]
fn null_sorts_lowest() {
    let criteria = table("CRITERIA", "COLNAME|SORT|ORDER", &["s|alpha|desc", "n|alpha|asc"]);
    Job::through("s n:Integer", "tSortRow_1", &[criteria], "s n:Integer").check(expect![[r#"
        0: read 1.csv (file): s, n
        1 (0): sort by s DESC, CAST(n AS VARCHAR) NULLS FIRST
        2 (1): replace out.csv (file): s, n
    "#]]);
}

#[test]
fn unique_rows_ignore_case() {
    let keys = table("UNIQUE_KEY", "SCHEMA_COLUMN|KEY_ATTRIBUTE|CASE_SENSITIVE", &["s|true|false", "n|false|false"]);
    let job = Job::through("s n", "tUniqRow_1", &[keys], "s n");
    job.check(expect![[r#"
        0: read 1.csv (file): s, n
        1 (0): compute s_1 = lower(s)
        2 (1): distinct by s_1
        3 (2): drop s_1
        4 (3): replace out.csv (file): s, n
    "#]]);
    job.output("tUniqRow_1.DUPLICATE again", "s").check(expect![[r#"
        0: read 1.csv (file): s, n
        1 (0): window row_number = row_number() per lower(s) in order of arrival
        2 (1): route to first of: unique if row_number = 1, duplicate otherwise
        3 (2.duplicate): drop row_number
        4 (2.unique): drop row_number
        5 (4): replace out.csv (file): s, n
        6 (3): replace again.csv (file): s
    "#]]);
}

#[test]
fn a_join_takes_the_listed_columns() {
    let inside = [
        table("JOIN_KEY", "INPUT_COLUMN|LOOKUP_COLUMN", &["id|id"]),
        table("LOOKUP_COLS", "OUTPUT_COLUMN|LOOKUP_COLUMN", &["label|name"]),
        on("USE_LOOKUP_COLS"),
        on("USE_INNER_JOIN"),
        schema("REJECT", "REJECT", "id name"),
    ];
    let job = Job::through("id name", "tJoin_1", &inside, "name label").file(2, "id! name");
    job.link("tFileInputDelimited_2 row2? tJoin_1").output("tJoin_1.REJECT lost", "id name").check(expect![[r#"
        0: read 1.csv (file): id, name
        1: read 2.csv (file): id, name
        2 (1): compute found = TRUE
        3 (0, 2): look up last where id = id
        4 (3): route to first of: true if NOT found IS NULL, false otherwise
        5 (4.true): drop id, found
        6 (4.false): drop id, name, found
        7 (5): drop id
        8 (7): replace out.csv (file): name, label = name
        9 (6): replace lost.csv (file): id, name
    "#]]);
}

#[test]
fn a_union_goes_by_position() {
    Job::through("a b", "tUnite_1", &[], "a b").file(2, "b c").link("tFileInputDelimited_2 row2 tUnite_1").check(
        expect![[r#"
            0: read 1.csv (file): a, b
            1: read 2.csv (file): b, c
            2 (0, 1): union a = a | b, b = b | c
            3 (2): replace out.csv (file): a, b
        "#]],
    );
}

#[test]
fn fields_are_converted_and_replaced() {
    Job::through("n d s", "tConvertType_1", &[on("AUTOCAST")], "n:Integer d:Date s").check(expect![[r#"
        0: read 1.csv (file): n, d, s
        1 (0): compute n = CAST(n AS INTEGER), d = talend.parse_date('', d); drop n, d
        2 (1): replace out.csv (file): n, d, s
    "#]]);
    let columns = "INPUT_COLUMN|SEARCH_PATTERN|REPLACE_STRING|CASE_SENSITIVE";
    let lines = table("SUBSTITUTIONS", columns, &[r#"s|"a"|"b"|true"#, r#"s|"c"|"d"|false"#]);
    Job::through("s", "tReplace_1", &[on("SIMPLE_MODE"), on("STRICT_MATCH"), lines], "s").check(expect![[r#"
        0: read 1.csv (file): s
        1 (0): compute s = talend.replace(replace(s, 'a', 'b'), 'c', 'd', 'any case'); drop s
        2 (1): replace out.csv (file): s
    "#]]);
}

#[test]
fn fields_are_taken_apart() {
    let inside = [set("FIELD", "line"), set("FIELDSEPARATOR", "\";\"")];
    Job::through("id line", "tExtractDelimitedFields_1", &inside, "id a n:Integer").check(expect![[r#"
        0: read 1.csv (file): id, line
        1 (0): compute a = split_part(line, ';', 1), n = CAST(split_part(line, ';', 2) AS INTEGER)
        2 (1): drop line
        3 (2): replace out.csv (file): id, a, n
    "#]]);
    let inside = [set("FIELD", "line"), set("PATTERN", "\"2,*\"")];
    Job::through("line", "tExtractPositionalFields_1", &inside, "a b").check(expect![[r#"
        0: read 1.csv (file): line
        1 (0): compute a = substring(line, 1, 2), b = substring(line, 3)
        2 (1): drop line
        3 (2): replace out.csv (file): a, b
    "#]]);
    let mapping = table("MAPPING_4_JSONPATH", "SCHEMA_COLUMN|QUERY", &["id|", "sku|\"code\""]);
    let inside = [set("READ_BY", "JSONPATH"), set("JSONFIELD", "body"), set("JSON_LOOP_QUERY", "\"$[*]\""), mapping];
    Job::through("id body", "tExtractJSONFields_1", &inside, "id sku").check(expect![[r#"
        0: read 1.csv (file): id, body
        1 (0): expand to rows sku = talend.json_path(body, '$[*]', 'code')
        2 (1): drop body
        3 (2): replace out.csv (file): id, sku
    "#]]);
    let inside = [set("NORMALIZE_COLUMN", "tags"), set("ITEMSEPARATOR", "\",\"")];
    Job::through("id tags", "tNormalize_1", &inside, "id tags").check(expect![[r#"
        0: read 1.csv (file): id, tags
        1 (0): expand to rows tags = unnest(talend.split(tags, ','))
        2 (1): drop tags
        3 (2): replace out.csv (file): id, tags
    "#]]);
}

#[test]
fn a_pattern_gives_a_row_for_each_match() {
    let inside = [set("FIELD", "line"), set("REGEX", "\"id=(.*)\"")];
    Job::through("line", "tExtractRegexFields_1", &inside, "id").check(expect![[r#"
        0: read 1.csv (file): line
        1 (0): keep rows where talend.regex_finds(line, 'id=(.*)')
        2 (1): expand to rows id = unnest(talend.regex_groups(line, 'id=(.*)', 1))
        3 (2): drop line
        4 (3): replace out.csv (file): id
    "#]]);
}

#[test]
fn fields_are_put_together() {
    let lines = table("DENORMALIZE_COLUMNS", "INPUT_COLUMN|DELIMITER|MERGE", &["tag|\",\"|true"]);
    Job::through("id tag!", "tDenormalize_1", &[lines], "id tag").check(expect![[r#"
        0: read 1.csv (file): id, tag
        1 (0): aggregate tag = string_agg(DISTINCT tag, ',') by id
        2 (1): replace out.csv (file): id, tag
    "#]]);
    let tree = table("LOOP", "PATH|COLUMN|ATTRIBUTE", &["/row|name|main", "id|id|attri"]);
    Job::through("id name", "tWriteXMLField_1", &[set("XMLFIELD", "xml"), tree], "xml").check(expect![[r#"
        0: read 1.csv (file): id, name
        1 (0): compute xml = talend.xml_document('/row', name, '/row/@id', id)
        2 (1): drop id, name
        3 (2): replace out.csv (file): xml
    "#]]);
}

#[test]
fn rows_come_from_settings() {
    let made =
        |name: &str, inside: &[String]| Job::default().node(name, &[inside, &[flow("n:Integer s")]].concat()).show();
    let separators = [set("ROWSEPARATOR", r#""\n""#), set("FIELDSEPARATOR", "\";\"")];
    let inline = [&separators[..], &[on("USE_INLINECONTENT"), set("INLINECONTENT", "1;a\n;b")]].concat();
    let generated =
        [set("NB_ROWS", "9"), table("VALUES", "SCHEMA_COLUMN|ARRAY", &["n|Numeric.random(1, 6)", r#"s|"a", "b""#])];
    let listed = [on("USE_INTABLE"), table("INTABLE", "n|s", &["1|context.s", "2|"])];
    let all =
        [made("tFixedFlowInput_1", &inline), made("tFixedFlowInput_1", &listed), made("tRowGenerator_1", &generated)];
    expect![[r#"
        0: rows (n, s): (1, 'a'), (NULL, 'b')
        0: rows (n, s): (1, ${s}), (2, NULL)
        0: rows (): (), repeated 9
        1 (0): compute n = talend.random(1, 6), s = talend.pick('a', 'b')
    "#]]
    .assert_eq(&all.concat());
}

#[test]
fn files_have_sheets_paths_and_layouts() {
    let excel = [
        set("FILENAME", "\"a.xlsx\""),
        table("SHEETLIST", "SHEETNAME", &["\"May\""]),
        set("HEADER", "1"),
        set("LIMIT", "5"),
        on("TRIMALL"),
    ];
    let mapping = table("MAPPING", "SCHEMA_COLUMN|QUERY", &["s|\"@name\""]);
    Job::default()
        .node("tFileInputExcel_1", &[&excel[..], &[flow("s n:Integer")]].concat())
        .node("tFileInputXML_1", &[set("FILENAME", "\"b.xml\""), set("LOOP_QUERY", "\"/row\""), mapping, flow("s")])
        .node("tFileCopy_1", &[set("FILENAME", "\"in/c.txt\""), set("DESTINATION", "context.done"), on("REMOVE_FILE")])
        .check(expect![[r#"
            0: read in/c.txt (file): *
            1 (0): replace ${done}/c.txt (file): *
            2 (after 1): delete in/c.txt (file)
            3: read a.xlsx#May (file): s, n; header = 1
            4 (3): limit 5
            5 (4): compute s = trim(s); drop s
            6: read b.xml (file): @name; loop_query = "/row"
        "#]]);
}

#[test]
fn an_unknown_component_keeps_its_settings_and_columns() {
    let inside = [set("URL", "\"http://example.org\""), set("LABEL", "Ask"), set("LOG", "false")];
    Job::through("id", "tRESTClient_1", &inside, "id body").check(expect![[r#"
        0: read 1.csv (file): id
        1 (0): opaque; adds body; settings URL = "\"http://example.org\""
        2 (1): replace out.csv (file): id, body
        Warning OPAQUE_STEP: step "tRESTClient_1": this tRESTClient is not understood: Braid does not know this type
    "#]]);
}

#[test]
fn a_hash_is_written_and_read_by_position() {
    let linked = |columns| [on("LINK_WITH"), set("LIST", "tHashOutput_1"), flow(columns)];
    let job = Job::default().file(1, "a b").node("tHashOutput_1", &[flow("a b")]);
    let job = job.file(2, "b a c").node("tHashOutput_2", &linked("b a c")).node("tHashInput_1", &linked("b x y"));
    let job = job.link("tFileInputDelimited_1 row1 tHashOutput_1").link("tFileInputDelimited_2 row2 tHashOutput_2");
    job.output("tHashInput_1 out", "b x y").check(expect![[r#"
        0: read 2.csv (file): b, a, c
        1: read 1.csv (file): a, b
        2 (0): append tHashOutput_1 (temporary): a = b, b = a
        3 (1): append tHashOutput_1 (temporary): a, b
        4 (after 3): read tHashOutput_1 (temporary): a, b
        5 (4): compute y = NULL
        6 (5): replace out.csv (file): b = a, x = b, y
    "#]]);
}

#[test]
fn a_context_is_loaded_from_the_first_two_fields() {
    let job = Job::default().file(1, "name setting").node("tContextLoad_1", &[flow("key value")]);
    job.link("tFileInputDelimited_1 row1 tContextLoad_1").check(expect![[r#"
        0: read 1.csv (file): name, setting
        1 (0): upsert * (variable:process/load_0.1.item): value = setting; where name = name
    "#]]);
}

#[test]
fn another_schema_checks_by_position() {
    let inside = [on("CHECK_ANOTHER"), schema("OTHER", "OTHER", "b! a:Integer")];
    Job::through("a b", "tSchemaComplianceCheck_1", &inside, "a b").check(expect![[r#"
        0: read 1.csv (file): a, b
        1 (0): keep rows where NOT a IS NULL AND (b IS NULL OR (b = '' OR talend.can_be_read_as(b, 'Integer', '')))
        2 (1): replace out.csv (file): a, b
    "#]]);
}

#[test]
fn names_that_differ_in_case_are_two_fields() {
    let inside = [set("FIELD", "name"), set("FIELDSEPARATOR", "\";\"")];
    Job::through("name", "tExtractDelimitedFields_1", &inside, "Name").check(expect![[r#"
        0: read 1.csv (file): name
        1 (0): compute Name = split_part(name, ';', 1)
        2 (1): drop name
        3 (2): replace out.csv (file): Name
    "#]]);
}

#[test]
fn a_column_that_does_not_reach_an_output_is_unknown() {
    Job::default().file(1, "a").output("tFileInputDelimited_1 out", "a b").check(expect![[r#"
        0: read 1.csv (file): a
        1 (0): replace out.csv (file): a, b = {b}
        Warning UNKNOWN_FIELD: step "tFileOutputDelimited_1": no field "b" is known to reach it
    "#]]);
}

#[test]
fn a_pivot_writes_its_file() {
    let settings = [
        ("FILENAME", "\"p.csv\""),
        ("PIVOT_COLUMN", "m"),
        ("AGGREGATION_COLUMN", "n"),
        ("AGGREGATION_FUNCTION", "sum"),
    ];
    let inside = [settings.map(|(name, value)| set(name, value)).concat(), table("GROUPBYS", "INPUT_COLUMN", &["k"])];
    let job =
        |name| Job::default().file(1, "k m n").node(name, &inside).link(&format!("tFileInputDelimited_1 row1 {name}"));
    job("tPivotToColumnsDelimited_1").check(expect![[r#"
        0: read 1.csv (file): k, m, n
        1 (0): aggregate cells = talend.pivot('sum', m, n) by k
        2 (1): replace p.csv (file): k, * = {pivoted columns}(cells)
    "#]]);
    assert!(job("tUnknown_1").show().contains("writes p.csv"));
}

#[test]
fn the_fields_of_a_wide_row_are_found_wherever_they_move() {
    let names: Vec<_> = (0..100).map(|number| format!("c{number}")).collect();
    let reversed: Vec<_> = names.iter().rev().cloned().collect();
    let code: String = names.iter().map(|name| format!("output_row.{name} = input_row.{name};")).collect();
    let shown = Job::through(&names.join(" "), "tJavaRow_1", &[set("CODE", &code)], &reversed.join(" ")).show();
    assert!(shown.contains(&format!("replace out.csv (file): {}", reversed.join(", "))), "{shown}");
}
