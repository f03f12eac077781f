//! Which format a file is taken for, and why one is skipped or fails.

use expect_test::{Expect, expect};

use super::*;

const TRANSFORMATION: &str =
    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<transformation>\n<info><name>Café</name></info>\n</transformation>\n";

fn check(files: &[(&str, &[u8])], expected: Expect) {
    let outcome = |(path, bytes): &(&str, &[u8])| match recognize(path, bytes, None, None) {
        Ok(file) => format!("{path}: {:?}\n", file.format),
        Err(Unreadable::Skipped(why)) => format!("{path}: skipped, {why}\n"),
        Err(Unreadable::Failed(why)) => {
            format!("{path}: failed{}, {why}\n", why.line.map(|line| format!(" at line {line}")).unwrap_or_default())
        }
    };
    expected.assert_eq(&files.iter().map(outcome).collect::<String>());
}

#[test]
fn the_content_decides() {
    check(
        &[
            ("export", TRANSFORMATION.as_bytes()),
            ("job.xml", b"<!-- nightly --><job><entries/></job>"),
            ("renamed.ktr", b"<pipeline><info/></pipeline>"),
            ("main.HWF", b"<workflow/>"),
            ("q1_agn.xml", b"<design><nodes/></design>"),
            ("flow.json", br#"{"flow": {}, "braid": 1}"#),
            ("set.txt", b"\nt # 0\nv 0 1\n"),
            ("report.txt", b"-- Daily totals\nselect day, sum(net) from sale group by day"),
            ("load", b"USE dw\nGO\nInsert Into [a] Select * From b;"),
            ("template.SQL", b"{@full} ? {delete from a}"),
        ],
        expect![[r#"
            export: Kettle
            job.xml: Kettle
            renamed.ktr: Hop
            main.HWF: Hop
            q1_agn.xml: Xlm
            flow.json: Braid
            set.txt: Graph
            report.txt: Sql
            load: Sql
            template.SQL: Sql
        "#]],
    );
}

#[test]
fn vendors_files_are_told_from_their_neighbours() {
    let package = br#"<DTS:Executable xmlns:DTS="www.microsoft.com/SqlServer/Dts"/>"#;
    let talend =
        |part| format!(r#"<xmi:XMI xmlns:xmi="x" xmlns:TalendProperties="p"><TalendProperties:{part}/></xmi:XMI>"#);
    check(
        &[
            ("payroll", b"<!DOCTYPE POWERMART SYSTEM \"powrmart.dtd\"><POWERMART/>"),
            ("export.txt", b"BEGIN HEADER\n ExportingTool \"IBM InfoSphere DataStage Export\"\nEND HEADER"),
            ("export.xml", b"<DSExport/>"),
            ("flow.json", br#"{"primary_pipeline": "p", "pipelines": [{"runtime_ref": "pxOsh"}]}"#),
            ("notebook.json", br#"{"primary_pipeline": "p", "pipelines": []}"#),
            ("load.xml", package),
            ("build.xml", b"<Executable/>"),
            ("load_0.1.item", b"<ProcessType/>"),
            ("load_0.1.properties", talend("ProcessItem").as_bytes()),
            ("Dates_0.1.properties", talend("RoutineItem").as_bytes()),
            ("inner.zip", b"PK\x03\x04"),
        ],
        expect![[r#"
            payroll: Informatica
            export.txt: Datastage
            export.xml: Datastage
            flow.json: Datastage
            notebook.json: skipped, the file seems to be a pipeline of another IBM or Elyra tool, which Braid does not read
            load.xml: Ssis
            build.xml: skipped, the file seems to be XML with the root element <Executable>, which Braid does not read
            load_0.1.item: Talend
            load_0.1.properties: Talend
            Dates_0.1.properties: skipped, the file seems to be XML with the root element <XMI>, which Braid does not read
            inner.zip: skipped, the file seems to be a zip inside a zip, which Braid does not read
        "#]],
    );
}

#[test]
fn a_dsx_file_is_in_the_encoding_that_its_header_names() {
    let export = |set: &str, name: &[u8]| {
        let header =
            format!("BEGIN HEADER\r\n   CharacterSet \"{set}\"\r\n   ExportingTool \"DataStage\"\r\n   Name \"");
        recognize("a.dsx", &[header.as_bytes(), name, b"\"\r\nEND HEADER\r\n"].concat(), None, None).unwrap()
    };
    assert_eq!(export("CP1252", b"Caf\xe9"), export("UTF-8", "Café".as_bytes()));
    assert_eq!(export("ENGLISH", b"Caf\xe9"), export("UTF-8", "Café".as_bytes()));
    assert_eq!(export("CP936", b"\xd6\xd0"), export("UTF-8", "中".as_bytes()));
}

#[test]
fn prose_is_not_sql() {
    for prose in [
        "Select files from menu",
        "Select the files from the menu; then press OK.",
        "select one",
        "Use caution; the load is slow.",
        "With thanks to all",
        "Create table",
        "CREATE TABLE statements are in the next folder",
        "Update notes\n\nWe set the flag.",
        "delete from here what you don't need",
        "# Usage\n\nSELECT * FROM sale;\n\nis the query.",
    ] {
        assert!(matches!(recognize("README", prose.as_bytes(), None, None), Err(Unreadable::Skipped(_))), "{prose}");
    }
}

#[test]
fn other_files_are_skipped_as_what_they_seem() {
    check(
        &[
            ("batch.xml", b"<job><step/></job>"),
            ("run_results.json", br#"{"metadata": {"dbt_schema_version": "https://x/dbt/run-results/v6.json"}}"#),
            ("manifest.json", br#"{"metadata": {}, "nodes": {}, "sources": {}}"#),
            ("package.json", br#"{"dependencies": {"braid": 1}}"#),
            ("logo.png", b"\x89PNG\r\n\x1a\n\0\0"),
            ("._load.ktr", b"\x00\x05\x16\x07\x00\x02"),
            ("notes.txt", b"caf\xe9"),
            (".keep", b""),
        ],
        expect![[r#"
            batch.xml: skipped, the file seems to be another tool's XML with the root element <job>, which Braid does not read
            run_results.json: skipped, the file seems to be dbt's run-results artifact, which Braid does not read
            manifest.json: skipped, the file seems to be another tool's JSON, which Braid does not read
            package.json: skipped, the file seems to be another tool's JSON, which Braid does not read
            logo.png: skipped, the file seems to be binary data, or UTF-16 text without a byte order mark, which Braid does not read
            ._load.ktr: skipped, the file holds the attributes that macOS keeps for another file
            notes.txt: skipped, the file is text of no format that Braid reads
            .keep: skipped, the file is empty
        "#]],
    );
}

#[test]
fn a_file_that_should_be_readable_fails_with_the_cause() {
    check(
        &[
            ("empty.sql", b"\xef\xbb\xbf \r\n"),
            ("cut.xml", b"<transformation>\n<info></step>"),
            ("cut.ktr", b"<transformation>\n<info>\n<name>"),
            ("prose.ktr", b"see the other folder"),
            ("page.ktr", b"<html></html>"),
            ("large.kjb", b"version https://git-lfs.github.com/spec/v1\noid sha256:0"),
            ("latin.sql", b"select 1\n-- caf\xe9"),
            ("wide.sql", b"s\0e\0l\0"),
            ("entity.ktr", b"<!DOCTYPE t [<!ENTITY a \"b\">]><transformation>&a;</transformation>"),
            (
                "deep.ktr",
                format!("<transformation>{}{}</transformation>", "<a>".repeat(999), "</a>".repeat(999)).as_bytes(),
            ),
        ],
        expect![[r#"
            empty.sql: failed, the file is empty
            cut.xml: failed at line 2, the XML is not well formed: expected 'info' tag, not 'step' at 2:7
            cut.ktr: failed at line 3, the XML ends before its elements are closed, so the file may be cut short
            prose.ktr: failed at line 1, the XML is not well formed: unknown token at 1:1
            page.ktr: failed, the file should be a Kettle transformation or job, but seems to be XML with the root element <html>
            large.kjb: failed, the file should be a Kettle transformation or job, but seems to be a Git LFS pointer in place of its content
            latin.sql: failed at line 2, the file is not valid UTF-8: save it as UTF-8
            wide.sql: failed, the file should be SQL, but seems to be binary data, or UTF-16 text without a byte order mark
            entity.ktr: failed, the XML declares entities, which Braid does not expand
            deep.ktr: failed at line 1, the XML nests more than 512 deep (the limit xml-depth)
        "#]],
    );
}

#[test]
fn broken_braid_json_is_left_for_its_reader_to_explain() {
    for text in [r#"{"braid": NaN, "flow": {}}"#, "// edited\n{\"braid\": 1, \"flow\": {}}", r#"{"braid": 1, "fl"#] {
        assert_eq!(recognize_text("a.json", text, None, None).unwrap().format, Format::Braid);
    }
}

#[test]
fn a_dbt_project_is_read_from_its_artifacts_alone() {
    check(
        &[
            (
                "shop/target/manifest.json",
                br#"{"metadata": {"dbt_schema_version": "https://x/dbt/manifest/v12.json", "#,
            ),
            (
                "sorted.json",
                br#"{"errors": null, "metadata": {"dbt_schema_version": "https://x/dbt/catalog/v1.json"}}"#,
            ),
            ("quoted.json", br#"{"log": {"metadata": {"dbt_schema_version": "https://x/dbt/manifest/v12.json"}}}"#),
            ("shop/target/run/shop/models/a.sql", b"create view a__dbt_tmp as select 1"),
            ("target/run/load.sql", b"select * from b"),
        ],
        expect![[r#"
            shop/target/manifest.json: Dbt
            sorted.json: Dbt
            quoted.json: skipped, the file seems to be another tool's JSON, which Braid does not read
            shop/target/run/shop/models/a.sql: skipped, the file is part of a dbt project, which is read from the target/manifest.json of `dbt compile`
            target/run/load.sql: Sql
        "#]],
    );
}

#[test]
fn a_named_format_wins() {
    assert_eq!(recognize("a.ktr", b"select 1", Some(Format::Sql), None).unwrap().format, Format::Sql);
    assert!(matches!(recognize("a", b"", Some(Format::Sql), None), Err(Unreadable::Failed(_))));
}

#[test]
fn every_way_of_saving_gives_the_same_source() {
    let declaring = |label| TRANSFORMATION.replace("UTF-8", label);
    let utf16 = |to_bytes: fn(u16) -> [u8; 2]| -> Vec<u8> {
        format!("\u{feff}{}", declaring("UTF-16")).encode_utf16().flat_map(to_bytes).collect()
    };
    let clean = recognize("a.ktr", TRANSFORMATION.as_bytes(), None, None);
    assert_eq!(clean.as_ref().unwrap().text, TRANSFORMATION);
    for bytes in [
        TRANSFORMATION.replace('\n', "\r\n").into_bytes(),
        TRANSFORMATION.replace('\n', "\r").into_bytes(),
        format!("\u{feff}{}", declaring("ISO-8859-1")).into_bytes(),
        declaring("utf-16").into_bytes(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        encoding_rs::WINDOWS_1252.encode(&declaring("ISO-8859-1")).0.into_owned(),
        encoding_rs::WINDOWS_1252.encode(&declaring("windows-1252")).0.into_owned(),
    ] {
        assert_eq!(recognize("a.ktr", &bytes, None, None), clean);
    }
    assert_eq!(recognize_text("a.ktr", &declaring("ISO-8859-1"), None, None), clean);
}
