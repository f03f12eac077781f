//! Versions of manifests, broken ones, and the files beside them.

use braid_schema::{Dialect, Format, SourceFile};
use expect_test::expect;
use serde_json::json;

use super::{check, import, manifest, model, node, with};
use crate::FileSet;

#[test]
fn an_old_manifest_has_other_names_and_no_relations() {
    let fields = json!({ "compiled_sql": "select k from t", "raw_sql": "", "database": "db", "relation_name": null, "alias": "n" });
    check(
        &[manifest("bigquery", &[node("model", "m", fields)])],
        expect![[r#"
        #m
        0: read t: k
        1 (0): replace db.dw.n: k
    "#]],
    );
}

#[test]
fn the_adapter_decides_the_dialect() {
    let read = |adapter, dialect| {
        let quoted = with(model("m", "select 1 as k", json!({})), json!({ "relation_name": r#""DW"."M""# }));
        let imported = import(&[SourceFile { dialect, ..manifest(adapter, &[quoted]) }]);
        let written = imported.flows[0].flow.steps.last().unwrap().operation.datasets_written()[0].key();
        (written.name, imported.diagnostics.len())
    };
    assert_eq!(read("postgres", Some(Dialect::Snowflake)), ("DW.M".to_owned(), 0));
    assert_eq!(read("snowflake", None), ("dw.m".to_owned(), 0));
    assert_eq!(read("newdb", Some(Dialect::Postgres)), ("DW.M".to_owned(), 0));
    assert_eq!(read("newdb", None), ("dw.m".to_owned(), 1));
}

#[test]
fn a_model_of_a_package_gives_way_to_its_namesake() {
    let own = model("m", "select 1 as k", json!({}));
    let other =
        with(own.clone(), json!({ "unique_id": "model.kit.m", "package_name": "kit", "relation_name": "kit.m" }));
    let names: Vec<_> = import(&[manifest("duckdb", &[own, other])]).flows.into_iter().flat_map(|it| it.part).collect();
    assert_eq!(names, ["kit.m", "m"]);
}

#[test]
fn a_bad_file_fails_with_its_cause() {
    let good = manifest("duckdb", &[model("m", "select 1 as k", json!({}))]);
    let newer = good.text.replace("v12", "v13");
    let texts = [
        good.text[..good.text.len() - 9].to_owned(),
        good.text.replace(r#""name":"m""#, r#""name":7"#),
        good.text.replace(r#""nodes""#, r#""knots""#),
        good.text.replace("manifest/v12", "run-results/v6"),
        newer.replace(r#""nodes""#, r#""knots""#),
        newer,
        "{}".to_owned(),
    ];
    let outcome = |text| {
        let imported = crate::import(&SourceFile { text, ..good.clone() }, &FileSet::default());
        let problem = imported.map_or_else(|problem| problem, |mut it| it.diagnostics.remove(0));
        format!("{:?} {}: {problem}\n", problem.severity, problem.code)
    };
    expect![[r#"
        Error MALFORMED_JSON: the JSON ends before it is closed, so the file may be cut short
        Error MALFORMED_JSON: the JSON does not fit dbt's schema v12: invalid type: integer `7`, expected a string at line 1 column 221
        Error MALFORMED_JSON: the JSON does not fit dbt's schema v12: missing field `nodes` at line 1 column 336
        Error WRONG_FORMAT: the file is dbt's run-results artifact; give manifest.json or catalog.json
        Error UNSUPPORTED: schema v13 differs from v12, the newest that Braid reads: missing field `nodes` at line 1 column 336
        Warning NEWER_SCHEMA: schema v13 is read as v12, the newest that Braid knows
        Error WRONG_FORMAT: metadata.dbt_schema_version does not name a dbt manifest or catalog, as dbt 0.19 and later do
    "#]].assert_eq(&texts.map(outcome).concat());
}

#[test]
fn plain_sql_among_the_models_is_left_to_the_manifest() {
    let flows = |path: &str| {
        let script =
            SourceFile { path: path.to_owned(), format: Format::Sql, dialect: None, text: "select k from t".into() };
        import(&[script, manifest("duckdb", &[])]).flows.len()
    };
    let paths = ["shop/models/a/m.sql", "shop/tests/t.sql", "shop/scripts/models/m.sql", "other/models/m.sql"];
    assert_eq!(paths.map(flows), [0, 0, 1, 1]);
}
