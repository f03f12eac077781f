//! Materializations, snapshots, seeds and hooks.

use braid_schema::Operation;
use expect_test::{Expect, expect};
use serde_json::{Value, json};

use super::{check, import, manifest, model, node, reading, source, with};

#[track_caller]
fn check_writes(cases: &[(&str, Value)], expected: Expect) {
    let describe = |(adapter, config): &(&str, Value)| {
        let imported = import(&[manifest(adapter, &[model("m", "select k, d, x from t", config.clone())])]);
        let step = imported.flows[0].flow.steps.last().unwrap();
        let Operation::Target(target) = &step.operation else { panic!("{step:?} writes nothing") };
        let keys = target.keys.iter().map(|key| format!("by {}", key.name));
        let spared = target.fields.iter().filter(|it| it.insert_only).map(|it| format!("keeps {}", it.name));
        let settings = step.settings.iter().map(|(name, value)| format!("{name}={value}"));
        let codes = imported.flows[0].diagnostics.iter().map(|it| it.code.clone());
        let opening = format!("{adapter}: {:?} {:?}", target.mode, target.dataset.kind);
        [opening].into_iter().chain(keys).chain(spared).chain(settings).chain(codes).collect::<Vec<_>>().join(", ")
            + "\n"
    };
    expected.assert_eq(&cases.iter().map(describe).collect::<String>());
}

#[test]
fn the_materialization_decides_the_target() {
    let cases = ["view", "table", "ephemeral", "materialized_view", "vault"];
    check_writes(
        &cases.map(|name| ("postgres", json!({ "materialized": name }))),
        expect![[r#"
        postgres: Replace View
        postgres: Replace Table
        postgres: Replace Temporary
        postgres: Replace Table
        postgres: Upsert Table, UNKNOWN_MATERIALIZATION
    "#]],
    );
}

#[test]
fn an_incremental_model_follows_its_strategy_or_its_adapter() {
    let by_day = json!({ "incremental_strategy": "insert_overwrite", "partition_by": { "field": "d" } });
    let in_batches = json!({ "incremental_strategy": "microbatch", "event_time": "d", "unique_key": "k" });
    let cases = [
        ("postgres", json!({})),
        ("postgres", json!({ "unique_key": "k, d" })),
        ("snowflake", json!({ "unique_key": ["K"], "merge_update_columns": ["x"] })),
        ("bigquery", json!({ "unique_key": "k", "merge_exclude_columns": ["d"], "incremental_predicates": ["d > 1"] })),
        ("spark", json!({ "unique_key": "k" })),
        ("clickhouse", json!({ "unique_key": "k" })),
        ("duckdb", json!({ "unique_key": "k", "incremental_strategy": "append" })),
        ("bigquery", by_day.clone()),
        ("snowflake", by_day),
        ("spark", json!({ "incremental_strategy": "insert_overwrite" })),
        ("athena", json!({})),
        ("snowflake", in_batches.clone()),
        ("postgres", in_batches),
        ("postgres", json!({ "incremental_strategy": "mine" })),
    ];
    let cases = cases.map(|(adapter, config)| (adapter, with(config, json!({ "materialized": "incremental" }))));
    check_writes(
        &cases,
        expect![[r#"
        postgres: Append Table
        postgres: Upsert Table, by k, by d, incremental_strategy=delete+insert
        snowflake: Upsert Table, by k, keeps k, keeps d
        bigquery: Upsert Table, by k, keeps d, incremental_predicates=["d > 1"]
        spark: Append Table
        clickhouse: Upsert Table, by k, incremental_strategy=default, STRATEGY_ASSUMED
        duckdb: Append Table
        bigquery: Upsert Table, by d, incremental_strategy=insert_overwrite, partition_by={"field":"d"}
        snowflake: Replace Table
        spark: Replace Table
        athena: Append Table
        snowflake: Upsert Table, by d, incremental_strategy=microbatch
        postgres: Upsert Table, by k
        postgres: Upsert Table, UNKNOWN_MATERIALIZATION
    "#]],
    );
}

#[test]
fn a_snapshot_adds_its_own_columns() {
    let snapshot = |name, config| {
        let config = with(json!({ "materialized": "snapshot", "unique_key": "k" }), config);
        node("snapshot", name, json!({ "compiled_code": "select k, x, d from t", "config": config }))
    };
    let checked =
        json!({ "strategy": "check", "check_cols": ["x"], "snapshot_meta_column_names": { "dbt_valid_to": "till" } });
    let nodes =
        [snapshot("by_time", json!({ "strategy": "timestamp", "updated_at": "d" })), snapshot("by_value", checked)];
    check(
        &[manifest("duckdb", &nodes)],
        expect![[r#"
        #by_time
        0: read t: k, x, d
        1 (0): keep rows where dbt.has_changed(k, d)
        2 (1): compute dbt_scd_id = dbt.scd_id(k, d), dbt_updated_at = d, dbt_valid_from = d, dbt_valid_to = dbt.valid_to(d)
        3 (2): upsert dw.by_time: k (on insert), x (on insert), d (on insert), dbt_scd_id (on insert), dbt_updated_at (on insert), dbt_valid_from (on insert), dbt_valid_to; where dbt_scd_id = dbt_scd_id; strategy = timestamp
        #by_value
        0: read t: k, x, d
        1 (0): keep rows where dbt.has_changed(k, x)
        2 (1): compute dbt_scd_id = dbt.scd_id(k, current_timestamp()), dbt_updated_at = current_timestamp(), dbt_valid_from = current_timestamp(), till = dbt.valid_to(current_timestamp())
        3 (2): upsert dw.by_value: k (on insert), x (on insert), d (on insert), dbt_scd_id (on insert), dbt_updated_at (on insert), dbt_valid_from (on insert), till; where dbt_scd_id = dbt_scd_id; strategy = check
    "#]],
    );
}

#[test]
fn seeds_and_exposures_have_flows_and_tests_have_none() {
    let nodes = [
        node("seed", "codes", json!({ "original_file_path": "seeds\\codes.csv" })),
        source("orders"),
        reading(node("exposure", "board", json!({})), &["seed.shop.codes", "source.shop.orders"]),
        node("test", "unique_codes", json!({ "compiled_code": "select 1" })),
        node("analysis", "idea", json!({ "compiled_code": "select 1" })),
        model("off", "select 1", json!({ "enabled": false })),
    ];
    check(
        &[manifest("duckdb", &nodes)],
        expect![[r##"
        #codes
        0: read shop/seeds/codes.csv (file): *
        1 (0): replace dw.codes: *
        #exposure.board
        0: opaque; reads dw.codes, raw.orders; settings exposure = "board"
        NO_CATALOG: no catalog lists the columns of dw.codes and 1 more, so lineage through a * is less exact; ingest the catalog.json of `dbt docs generate`
    "##]],
    );
}

#[test]
fn hooks_run_around_the_model_in_their_order() {
    let config = json!({
        "pre-hook": [{ "sql": "delete from audit where name = '{{ this.name }}'" }],
        "post-hook": [
            { "sql": "{{ tools.tidy(this) }}", "transaction": false },
            { "sql": "grant select on {{ this }} to reader" },
            { "sql": "insert into archive (k) select k from {{ this }}" },
            { "sql": "{% if target.name == 'prod' %} delete from audit {% endif %}" },
        ],
    });
    check(
        &[manifest("postgres", &[model("m", "select k from t", config)])],
        expect![[r##"
        #m
        0: read audit: name
        1 (0): keep rows where name = 'm'
        2 (1): delete audit; where name IS NOT DISTINCT FROM name
        3 (after 2): read t: k
        4 (3): replace dw.m: k
        5 (after 4): read dw.m: k
        6 (5): append archive: k
        7 (after 6): opaque; writes audit; settings hook = "{% if target.name == 'prod' %} delete from audit {% endif %}"
        8 (after 7): call tools.tidy (missing); hook = {{ tools.tidy(this) }}
        UNSUPPORTED_SQL: m: a hook is kept as an opaque step, since Jinja decides what it runs
        MACRO_NOT_READ: m: a hook calls the macro tools.tidy, and the manifest does not say what that runs
    "##]],
    );
}

#[test]
fn a_hook_of_the_project_is_a_flow_if_it_may_move_data() {
    let hook = |name, raw, compiled| node("operation", name, json!({ "raw_code": raw, "compiled_code": compiled }));
    let nodes = [
        hook("end-0", "{{ log_run() }}", "insert into runs (n) values (1)"),
        hook("end-1", "{{ upload() }}", "\n"),
        hook("start-0", "create schema if not exists dw", "create schema if not exists dw"),
    ];
    check(
        &[manifest("postgres", &nodes)],
        expect![[r#"
        #end-0
        0: rows (column1): (1)
        1 (0): append runs: n = column1
        #end-1
        0: call upload (missing); hook = {{ upload() }}
        MACRO_NOT_READ: end-1: a hook calls the macro upload, and the manifest does not say what that runs
    "#]],
    );
}
