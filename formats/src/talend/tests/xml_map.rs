//! The documents that a `tXMLMap` takes apart and makes.

use expect_test::expect;

use super::*;

fn mapped(columns: &str, input: &str, output: &str, made: &str) -> Job {
    let data = format!(r#"<nodeData><inputTrees name="row1">{input}</inputTrees>{output}</nodeData>"#);
    Job::through(columns, "tXMLMap_1", &[data], made)
}

#[test]
fn a_document_gives_a_row_for_each_node_of_its_loop() {
    let input = r#"<nodes name="doc"><children xpath="row1.doc:/a"><children xpath="row1.doc:/a/b" loop="true">
        <children name="id" type="id_String" xpath="row1.doc:/a/b/@id"/></children></children></nodes>"#;
    let output = r#"<outputTrees name="FLOW" activateExpressionFilter="true" expressionFilter="row1.n != null">
        <nodes name="id" expression="[row1.doc:/a/b/@id].trim()"/><nodes name="n" expression="row1.n"/></outputTrees>"#;
    mapped("doc n", input, output, "id n").check(expect![[r#"
        0: read 1.csv (file): doc, n
        1 (0): expand to rows xml_node_1 = talend.xpath(doc, '/a/b', '/a/b/@id')
        2 (1): keep rows where NOT n IS NULL
        3 (2): compute id = trim(xml_node_1)
        4 (3): keep columns id, n
        5 (4): replace out.csv (file): id, n
    "#]]);
}

#[test]
fn fields_make_a_document_for_each_row_or_for_all() {
    let job = |flags: &str| {
        let tree = r#"<children xpath="out.doc:/a"><children xpath="out.doc:/a/n" expression="row1.n"/></children>"#;
        let output = format!(r#"<outputTrees name="FLOW" {flags}><nodes name="doc">{tree}</nodes></outputTrees>"#);
        mapped("n", "", &output, "doc")
    };
    job("").check(expect![[r#"
        0: read 1.csv (file): n
        1 (0): compute doc = talend.xml_document('/a/n', n)
        2 (1): keep columns doc
        3 (2): replace out.csv (file): doc
    "#]]);
    job(r#"allInOne="true""#).check(expect![[r#"
        0: read 1.csv (file): n
        1 (0): aggregate doc = talend.xml_document('/a/n', n)
        2 (1): replace out.csv (file): doc
    "#]]);
    assert!(job(r#"reject="true""#).show().contains("OPAQUE_STEP"));
}
