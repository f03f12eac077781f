//! Refactored flows as files of their own tools.

use std::fs;

use braid_tests::Server;
use expect_test::expect;
use serde_json::Value;

use crate::refactoring::{apply, preview};
use crate::{check, ingest, server, transcript};

/// Reads a region's orders, sorts them, drops the repeats of one `kind`, and writes them.
fn load(region: &str, kind: &str) -> String {
    let hops = ["read", "keep", "sort", "unique", "write"]
        .windows(2)
        .map(|it| format!("<hop><from>{}</from><to>{}</to></hop>", it[0], it[1]));
    let key = "<fields><field><name>id</name></field></fields>";
    format!(
        "<transformation><connection><name>dw</name><password>x7Kq2pLm</password></connection><order>{}</order>
           <step><name>read</name><type>TableInput</type><connection>dw</connection><sql>SELECT id, kind FROM {region}</sql></step>
           <step><name>keep</name><type>FilterRows</type><compare><condition><leftvalue>kind</leftvalue><function>=</function>
             <value><type>String</type><text>{kind}</text></value></condition></compare></step>
           <step><name>sort</name><type>SortRows</type>{key}</step>
           <step><name>unique</name><type>Unique</type>{key}</step>
           <step><name>write</name><type>TableOutput</type><connection>dw</connection><table>clean_{region}</table></step>
         </transformation>",
        hops.collect::<String>()
    )
}

fn lineage(server: &Server) -> Value {
    server.ask(r#"{ flow(name: "etl/us.ktr") { columnLineage { certain source { name dataset { name } } target { name dataset { name } } } } }"#)
}

#[test]
fn a_refactoring_is_written_to_a_folder_and_imports_to_the_same_lineage() {
    let (server, fresh, folder) = (server(), server(), tempfile::tempdir().unwrap());
    let files =
        [("etl/eu.ktr", load("eu", "sale")), ("etl/uk.ktr", load("uk", "refund")), ("etl/us.ktr", load("us", "sale"))];
    ingest(&server, &files.each_ref().map(|(path, text)| (*path, text.as_str())));
    let mut shown = transcript(&server, &folder, &["export-mappings --out new"]);
    server.ask(&apply(&preview(&server, r#"name: "clean""#)));
    shown += &transcript(&server, &folder, &["export-mappings --out new"]);
    assert!(!folder.path().join("new").exists());
    fs::create_dir_all(folder.path().join("new/etl")).unwrap();
    fs::write(folder.path().join("new/etl/us.ktr"), "mine").unwrap();
    shown += &transcript(&server, &folder, &["export-mappings us.ktr --out new --partial"]);
    assert_eq!(fs::read_dir(folder.path().join("new/etl")).unwrap().count(), 1);
    shown += &transcript(&server, &folder, &["export-mappings clean --out new --partial --overwrite"]);
    expect![[r#"
        $ braid export-mappings --out new
        error: no Kettle or Hop flow is refactored
        exit 1
        $ braid export-mappings --out new
        etl/uk.ktr, step "keep": cannot call subflows/clean.braid.json: its setting compare/condition/value/text is "refund" here and "sale" in etl/eu.ktr, and Kettle replaces no variables in it
        error: nothing was written, since 1 call cannot be: --partial writes the others
        exit 1
        $ braid export-mappings us.ktr --out new --partial
        etl/uk.ktr, step "keep": cannot call subflows/clean.braid.json: its setting compare/condition/value/text is "refund" here and "sale" in etl/eu.ktr, and Kettle replaces no variables in it
        error: nothing was written, since new/etl/us.ktr exists: --overwrite replaces it
        exit 1
        $ braid export-mappings clean --out new --partial --overwrite
        subflow  new/etl/clean.ktr
        caller   new/etl/eu.ktr
        caller   new/etl/us.ktr
        Braid keeps no passwords, tokens or keys. They read REDACTED in 3 of these files: put them back before you run the files or replace yours with them.
        Braid imports these files to the same steps. It has not run them in their tool.
        etl/uk.ktr, step "keep": cannot call subflows/clean.braid.json: its setting compare/condition/value/text is "refund" here and "sale" in etl/eu.ktr, and Kettle replaces no variables in it
    "#]].assert_eq(&shown);
    transcript(&fresh, &folder, &["ingest new/etl"]);
    assert_eq!(lineage(&fresh), lineage(&server));
    check(
        &fresh.ask("{ flows { nodes { name callees { name } } } }"),
        expect!["[[] etl/clean.ktr, [etl/clean.ktr] etl/eu.ktr, [etl/clean.ktr] etl/us.ktr]"],
    );
    assert_eq!(server.refusal(r#"{ mappingExport(flow: "x") { notes } }"#), "NOT_FOUND: there is no flow \"x\"");
}
