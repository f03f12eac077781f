//! Models that dbt has not compiled, or has compiled for a first run.

use expect_test::expect;
use serde_json::{Value, json};

use super::{catalog, check, manifest, model, node, reading, source, with};

const LATEST: &str = "{{ config(post_hook=\"analyze {{ this }}\", meta={'a': {'b': 1}}) }} {# from {{ ref('old') }} #}
    select k, x from {{ source('raw', \"orders\") }} where x > {{ var('least', 0) }}
    {% if is_incremental() %} and k > (select max(k) from {{ this }}) {% else %} and k > 0 {% endif %}";

fn uncompiled(template: &str, materialized: &str) -> Value {
    let fields = json!({ "raw_code": template, "config": { "materialized": materialized } });
    reading(node("model", "m", fields), &["source.shop.orders"])
}

#[track_caller]
fn check_model(model: Value, expected: expect_test::Expect) {
    check(&[manifest("duckdb", &[source("orders"), model]), catalog(&[("raw.orders", "k x")])], expected);
}

#[test]
fn a_plain_template_gives_its_steps_before_an_opaque_one() {
    check_model(
        uncompiled(LATEST, "incremental"),
        expect![[r#"
        #m
        0: read raw.orders: k, x
        1: read dw.m: k
        2 (1): aggregate max(k) = max(k)
        3 (0): keep rows where x > ${least}
        4 (3, 2): look up single where TRUE
        5 (4): keep rows where k > max(k)
        6 (5): keep columns k, x
        7 (6): opaque
        8 (7): append dw.m: k, x
        NOT_COMPILED: m: its lineage is uncertain: it is not compiled; run `dbt compile` or `dbt docs generate`, and ingest target/manifest.json again
    "#]],
    );
}

#[test]
fn only_an_incremental_model_takes_the_incremental_branch() {
    check_model(
        uncompiled(LATEST, "table"),
        expect![[r#"
        #m
        0: read raw.orders: k, x
        1 (0): keep rows where x > ${least} AND k > 0
        2 (1): opaque
        3 (2): replace dw.m: k, x
        NOT_COMPILED: m: its lineage is uncertain: it is not compiled; run `dbt compile` or `dbt docs generate`, and ingest target/manifest.json again
    "#]],
    );
}

#[test]
fn a_template_with_a_macro_gives_only_its_tables() {
    let template = "select {{ cents('x') }} from {{ source('raw', 'orders') }} join other.t using (k)";
    check_model(
        uncompiled(template, "table"),
        expect![[r##"
        #m
        0: opaque; reads raw.orders, other.t; adds *; settings sql = "select {{ cents('x') }} from {{ source('raw', 'orders') }} join other.t using (k)"
        1 (0): replace dw.m: *
        NOT_COMPILED: m: its code is kept as an opaque step: it is not compiled; run `dbt compile` or `dbt docs generate`, and ingest target/manifest.json again
    "##]],
    );
}

#[test]
fn a_variable_that_holds_a_reference_is_no_table() {
    check_model(
        uncompiled("select k from {{ var('orders') }}", "table"),
        expect![[r##"
        #m
        0: opaque; reads raw.orders; adds *; settings sql = "select k from {{ var('orders') }}"
        1 (0): replace dw.m: *
        NOT_COMPILED: m: its code is kept as an opaque step: it is not compiled; run `dbt compile` or `dbt docs generate`, and ingest target/manifest.json again
    "##]],
    );
}

#[test]
fn a_reference_means_the_version_that_the_model_depends_on() {
    let version = |number: u32| {
        let fields =
            json!({ "version": number, "unique_id": format!("v{number}"), "relation_name": format!("dw.a_v{number}") });
        with(model("a", "select 1 as k", json!({})), fields)
    };
    let reader = reading(uncompiled("select * from {{ ref('shop', 'a', v=2) }}", "view"), &["v2"]);
    check(
        &[manifest("duckdb", &[version(1), version(2), reader])],
        expect![[r#"
        #a.v1
        0: rows (k): (1)
        1 (0): replace dw.a_v1: k
        #a.v2
        0: rows (k): (1)
        1 (0): replace dw.a_v2: k
        #m
        0: read dw.a_v2: k
        1 (0): opaque
        2 (1): replace dw.m: k
        NOT_COMPILED: m: its lineage is uncertain: it is not compiled; run `dbt compile` or `dbt docs generate`, and ingest target/manifest.json again
    "#]],
    );
}

#[test]
fn sql_that_was_compiled_for_a_first_run_says_so() {
    let compiled = |sql| with(uncompiled(LATEST, "incremental"), json!({ "compiled_code": sql }));
    check_model(
        compiled("select k from raw.orders"),
        expect![[r#"
        #m
        0: read raw.orders: k
        1 (0): append dw.m: k
        FIRST_RUN: m: it was compiled for a first run, so what stands under is_incremental() is missing; run `dbt compile` where its table exists
    "#]],
    );
    let later =
        super::import(&[manifest("duckdb", &[compiled("select k from t where k > (select max(k) from dw.m)")])]);
    assert!(later.flows[0].diagnostics.iter().all(|it| it.code != "FIRST_RUN"));
}
