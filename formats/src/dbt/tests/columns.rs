//! Where the columns of a project's tables come from.

use expect_test::expect;
use serde_json::{Value, json};

use super::{catalog, check, manifest, model, reading, source, with};

/// `a` reads `z`, so the order of their names is not that of their lowering.
fn copies() -> [Value; 3] {
    [
        source("orders"),
        reading(model("z", "select * from raw.orders", json!({})), &["source.shop.orders"]),
        reading(model("a", "select * from dw.z", json!({})), &["model.shop.z"]),
    ]
}

#[test]
fn without_a_catalog_a_star_stays_a_star() {
    check(
        &[manifest("duckdb", &copies())],
        expect![[r#"
        #a
        0: read dw.z: *
        1 (0): replace dw.a: *
        #z
        0: read raw.orders: *
        1 (0): replace dw.z: *
        NO_CATALOG: no catalog lists the columns of raw.orders, so lineage through a * is less exact; ingest the catalog.json of `dbt docs generate`
    "#]],
    );
}

#[test]
fn the_columns_of_a_catalog_pass_from_model_to_model() {
    check(
        &[manifest("duckdb", &copies()), catalog(&[("RAW.ORDERS", "x k")])],
        expect![[r#"
        #a
        0: read dw.z: x, k
        1 (0): replace dw.a: x, k
        #z
        0: read raw.orders: x, k
        1 (0): replace dw.z: x, k
    "#]],
    );
}

#[test]
fn the_sql_wins_over_an_old_catalog() {
    let nodes = [
        model("a", "select k, fresh from t", json!({})),
        reading(model("b", "select * from dw.a", json!({})), &["model.shop.a"]),
    ];
    check(
        &[manifest("duckdb", &nodes), catalog(&[("dw.a", "k stale")])],
        expect![[r#"
        #a
        0: read t: k, fresh
        1 (0): replace dw.a: k, fresh
        #b
        0: read dw.a: k, fresh
        1 (0): replace dw.b: k, fresh
        CATALOG_DIFFERS: a: its SQL gives other columns than shop/target/catalog.json lists for its table, so that may be old
    "#]],
    );
}

#[test]
fn the_fields_of_a_record_are_no_columns() {
    let tables = crate::definitions(&catalog(&[("dw.a", "k place place.city")]));
    assert_eq!(tables[0].columns.iter().map(|it| it.name.as_str()).collect::<Vec<_>>(), ["k", "place"]);
}

#[test]
fn only_a_contract_makes_the_described_columns_all() {
    let described = |name, enforced| {
        let config = json!({ "materialized": "table", "contract": { "enforced": enforced } });
        with(model(name, "select * from t", config), json!({ "columns": { "k": { "name": "k", "data_type": "int" } } }))
    };
    let tables = crate::definitions(&manifest("duckdb", &[described("loose", false), described("strict", true)]));
    expect![[r#"[{"name":"dw.strict","columns":[{"name":"k","type":"integer"}]}]"#]]
        .assert_eq(&serde_json::to_string(&tables).unwrap());
}

#[test]
fn an_incremental_model_knows_the_columns_of_its_own_table() {
    let sql = "select k from t where k not in (select * from dw.m)";
    check(
        &[manifest("duckdb", &[model("m", sql, json!({ "materialized": "incremental" }))])],
        expect![[r#"
        #m
        0: read t: k
        1: read dw.m: k
        2 (0, 1): anti join on k = k OR k IS NULL OR k IS NULL
        3 (2): keep columns k
        4 (3): append dw.m: k
    "#]],
    );
}

#[test]
fn code_that_is_not_understood_keeps_its_tables_and_its_listed_columns() {
    let python = json!({ "language": "python", "raw_code": "def model(dbt, session): ..." });
    let nodes = [
        source("orders"),
        reading(
            model("passing", "select * from raw.orders", json!({ "materialized": "ephemeral" })),
            &["source.shop.orders"],
        ),
        reading(with(model("script", "", json!({})), python), &["model.shop.passing"]),
        model("typo", "select k\nfrom other.t where (", json!({})),
    ];
    check(
        &[manifest("duckdb", &nodes), catalog(&[("raw.orders", "k"), ("dw.script", "score")])],
        expect![[r##"
        #passing
        0: read raw.orders: k
        1 (0): replace passing (temporary): k
        #script
        0: opaque; reads raw.orders; adds score; settings script = "def model(dbt, session): ..."
        1 (0): replace dw.script: score
        #typo
        0: opaque; reads other.t; adds *; settings sql = "select k\nfrom other.t where ("
        1 (0): replace dw.typo: *
        PYTHON_MODEL: script: its code is kept as an opaque step: only SQL is read
        SQL_SYNTAX: typo: its code is kept as an opaque step: expected an expression, found EOF
    "##]],
    );
}
