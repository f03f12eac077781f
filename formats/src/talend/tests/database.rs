//! Queries, targets and connections.

use expect_test::expect;

use super::*;

fn query(vendor: &str, code: &str, columns: &str) -> Job {
    let name = format!("t{vendor}Input_1");
    let inside = [set("HOST", "\"db\""), set("DBNAME", "context.name"), set("QUERY", code), flow(columns)];
    Job::default().node(&name, &inside).output(&format!("{name} out"), columns)
}

#[test]
fn a_query_fills_its_schema_by_position() {
    query("MSSql", "\"select top 5 [b], a\n from t where day = '\" + context.day + \"'\"", "a b extra").check(expect![
        [r#"
            0: read t (db/${name}): b, a, day
            1 (0): keep rows where day = ${day}
            2 (1): limit 5
            3 (2): keep columns b, a
            4 (3): compute extra = NULL
            5 (4): replace out.csv (file): a = b, b = a, extra
        "#]
    ]);
}

#[test]
fn the_columns_behind_a_star_are_a_guess() {
    query("Oracle", r#""select 1, t.*, 2 from t""#, "first a b last").check(expect![[r#"
        0: read t (db/${name}): *, a, b
        1 (0): compute 1, 2
        2 (1): compute a = {by position}(a), b = {by position}(b), last = {by position}(2)
        3 (2): keep columns 1, a, b, last
        4 (3): replace out.csv (file): first = 1, a, b, last
        Note COLUMNS_BY_NAME: step "tOracleInput_1": no DDL tells the columns behind its `*`, so their lineage is uncertain
    "#]]);
    query("Oracle", r#""select * from t, u""#, "a").check(expect![[r#"
        0: read t (db/${name}): *
        1: read u (db/${name}): *
        2 (0, 1): inner join on TRUE
        3 (2): keep columns *, *
        4 (3): compute a = {a}(*, *)
        5 (4): keep columns a
        6 (5): replace out.csv (file): a
    "#]]);
    query("Oracle", r#""select * from t""#, "all:Dynamic").check(expect![[r#"
        0: read t (db/${name}): *
        1 (0): replace out.csv (file): *
    "#]]);
}

#[test]
fn ddl_tells_the_positions_behind_a_star() {
    let job = query("Mysql", r#""select * from t""#, "a b").xml();
    expect![[r#"
        0: read t (db/${name}): b, a
        1 (0): replace out.csv (file): a = b, b = a
    "#]]
    .assert_eq(&show(&[("load_0.1.item", &job), ("t.sql", "CREATE TABLE t (b INT, a INT)")]));
}

#[test]
fn sql_that_java_hides_is_opaque() {
    for code in ["context.query", r#""select a from " + Names.of(1)"#, r#""select a from t" +"#] {
        assert!(query("Mysql", code, "a").show().contains("OPAQUE_STEP"), "{code}");
    }
}

fn target(settings: &[String]) -> String {
    let own = [set("HOST", "\"stale\""), on("USE_EXISTING_CONNECTION"), set("CONNECTION", "tPostgresqlConnection_1")];
    let inside = [&own[..], &[set("TABLE", "\"t\""), flow("id! name")], settings].concat();
    let job = Job::default().file(1, "id name").node("tPostgresqlOutput_1", &inside);
    let shared = [set("HOST", "\"db\""), set("DBNAME", "\"dw\""), set("SCHEMA_DB", "\"mart\"")];
    let shown =
        job.node("tPostgresqlConnection_1", &shared).link("tFileInputDelimited_1 row1 tPostgresqlOutput_1").show();
    format!("{}\n", shown.lines().find(|line| line.contains("mart.t")).unwrap())
}

#[test]
fn actions_decide_the_mode() {
    let actions = [
        ("NONE", "INSERT"),
        ("TRUNCATE", "INSERT"),
        ("CREATE_IF_NOT_EXISTS", "UPDATE"),
        ("CLEAR", "INSERT_OR_UPDATE"),
        ("NONE", "INSERT_IF_NOT_EXIST"),
        ("NONE", "DELETE"),
    ];
    let mut shown =
        actions.map(|(table, data)| target(&[set("TABLE_ACTION", table), set("DATA_ACTION", data)])).concat();
    let options = table("FIELD_OPTIONS", "SCHEMA_COLUMN|UPDATE_KEY|UPDATABLE", &["id|false|true", "name|true|false"]);
    shown += &target(&[set("DATA_ACTION", "UPDATE"), on("USE_FIELD_OPTIONS"), options]);
    shown += &target(&[table(
        "ADD_COLS",
        "NAME|SQL|POS|REFCOL",
        &[r#""at"|"now()"|AFTER|id"#, r#""label"|"f(?)"|REPLACE|name"#],
    )]);
    expect![[r#"
        2 (0): append mart.t (db/dw): id, name
        2 (0): replace mart.t (db/dw): id, name
        2 (0): update mart.t (db/dw): name; where id = id
        2 (0): upsert mart.t (db/dw): id (on insert), name; where id = id; table_action = empty first
        2 (0): upsert mart.t (db/dw): id (on insert), name (on insert); where id = id
        2 (0): delete mart.t (db/dw); where id = id
        2 (0): update mart.t (db/dw): id; where name = name
        2 (0): append mart.t (db/dw): id, at = current_timestamp(), label = {f(?)}(name)
    "#]]
    .assert_eq(&shown);
}

#[test]
fn rejects_leave_on_an_error_edge() {
    let inside = [set("TABLE", "\"t\""), schema("REJECT", "REJECT", "id errorMessage")];
    Job::through("id", "tSQLiteOutput_1", &inside, "id").output("tSQLiteOutput_1.REJECT bad", "id errorMessage").check(
        expect![[r#"
            0: read 1.csv (file): id
            1 (0): append t: id
            2 (1): replace out.csv (file): id
            3 (errors of 1): compute errorMessage = talend.failure('errorMessage')
            4 (3): replace bad.csv (file): id, errorMessage
        "#]],
    );
}

#[test]
fn sql_runs_for_each_row() {
    let code = set("QUERY", r#""update t set name = '" + row1.name + "' where id = ?""#);
    let parameters = table("SET_PREPAREDSTATEMENT_PARAMETERS", "PARAMETER_INDEX|PARAMETER_VALUE", &["1|row1.id"]);
    Job::through("id name", "tMysqlRow_1", &[code, on("USE_PREPAREDSTATEMENT"), parameters], "id").check(expect![[
        r#"
        0: read 1.csv (file): id, name
        1: read t: id
        2 (1): keep rows where id = :id
        3 (2): update t: name = :name; where id IS NOT DISTINCT FROM id
        4 (0, 3): look up has_run = exists where TRUE
        5 (4): drop name
        6 (5): replace out.csv (file): id
    "#
    ]]);
}

#[test]
fn a_procedure_takes_and_gives_fields() {
    let inside = [set("SP_NAME", "\"rate\""), table("SP_ARGS", "COLUMN|TYPE", &["id|IN", "score|OUT"])];
    Job::through("id", "tOracleSP_1", &inside, "id score").check(expect![[r#"
        0: read 1.csv (file): id
        1: call rate (missing) with 1 = :id, 2 = NULL; getting score
        2 (0, 1): look up first where TRUE
        3 (2): replace out.csv (file): id, score
    "#]]);
}

#[test]
fn a_dimension_is_an_upsert() {
    let inside = [
        [
            set("TABLE", "\"dim\""),
            set("SURROGATE_KEY", "sk"),
            set("L2_STARTDATE_FIELD", "since"),
            set("L2_ENDDATE_FIELD", "until"),
        ],
        [
            table("SOURCE_KEYS", "NAME", &["id"]),
            table("L1_FIELDS", "NAME", &["name"]),
            table("L2_FIELDS", "NAME", &["city"]),
            on("USE_L1"),
        ],
    ];
    Job::through("id name city", "tMysqlSCD_1", &[inside.concat(), vec![on("USE_L2")]].concat(), "id")
        .check(expect![[r#"
            0: read 1.csv (file): id, name, city
            1 (0): upsert dim: id (on insert), name, city (on insert), sk = talend.next_key() (on insert), until = CASE WHEN talend.has_changed(city) THEN current_timestamp() ELSE talend.open_end('') END, since = current_timestamp() (on insert); where id = id
            2 (1): drop name, city
            3 (2): replace out.csv (file): id
        "#]]);
}

#[test]
fn a_bulk_load_reads_its_file() {
    let inside = [set("FILENAME", "\"bulk.txt\""), set("TABLE", "\"t\""), flow("a")];
    Job::default().node("tMysqlBulkExec_1", &inside).check(expect![[r#"
        0: read bulk.txt (file): a
        1 (0): append t: a
    "#]]);
}

/// The JSON of a newer component. Each setting is a path and its value as JSON.
pub(super) fn stored(settings: &[(&str, &str)]) -> String {
    let setting = |(path, value): &(&str, &str)| {
        let leaf = format!(
            r#"{{"@type":"Property","flags":null,"storedValue":{value},"taggedValues":{{"a":true}},"name":"x"}}"#
        );
        let nested = path.rsplit('.').fold(leaf, |inside, key| format!(r#"{{"{key}":{inside}}}"#));
        nested[1..nested.len() - 1].to_owned()
    };
    set("PROPERTIES", &format!("{{{}}}", settings.iter().map(setting).collect::<Vec<_>>().join(",")))
}

pub(super) fn newer() -> Job {
    let input = stored(&[
        ("manualQuery", r#"{"@type":"boolean","value":false}"#),
        ("condition", r#""\"id > \" + context.least""#),
        ("connection.referencedComponent.referenceType", r#"{"@type":"Kind","name":"COMPONENT_INSTANCE"}"#),
        ("connection.referencedComponent.componentInstanceId", r#""tSnowflakeConnection_1""#),
        ("table.tableName", r#""\"ORDERS\"""#),
    ]);
    let shared = stored(&[("account", r#""\"acme\"""#), ("db", r#""\"DW\"""#), ("schemaName", r#""\"RAW\"""#)]);
    let output = stored(&[
        ("connection.jdbcUrl", r#""\"jdbc:sqlserver://db:1433;databaseName=mart\"""#),
        ("tableSelection.tablename", r#""\"orders\"""#),
        ("dataAction", r#"{"@type":"Action","name":"INSERT_OR_UPDATE"}"#),
    ]);
    Job::default()
        .node("tSnowflakeConnection_1", &[shared])
        .node("tSnowflakeInput_1", &[input, schema("MAIN", "MAIN", "id! total")])
        .node("tJDBCOutput_1", &[output, schema("MAIN", "MAIN", "id! total")])
        .link("tSnowflakeInput_1.MAIN row1 tJDBCOutput_1")
}

#[test]
fn snowflake_finds_a_table_in_the_connections_schema() {
    let settings =
        [("connection.schemaName", r#""\"RAW\"""#), ("query", r#""\"insert into a select n from mart.b\"""#)];
    Job::default().node("tSnowflakeRow_1", &[stored(&settings)]).check(expect![[r#"
        0: read mart.b: n
        1 (0): append RAW.a: n = {by position}(n)
        Note UNKNOWN_LAYOUT: no definition of a fits the INSERT, which lists no columns, so its lineage is uncertain
    "#]]);
}

#[test]
fn a_query_may_follow_other_statements() {
    query("MSSql", r#""declare @n int; set @n = 1; select a from t where a > @n""#, "b").check(expect![[r#"
        0: rows (1): (1)
        1 (0): replace @n (temporary): value = 1
        2: read t (db/${name}): a
        3 (after 1): read @n (temporary): value
        4 (2, 3): look up first where TRUE
        5 (4): keep rows where a > value
        6 (5): append result [1] (temporary): a
        7 (after 6): read result [1] (temporary): a
        8 (7): replace out.csv (file): b = a
    "#]]);
}

#[test]
fn newer_components_keep_their_settings_as_json() {
    newer().check(expect![[r#"
        0: do nothing
        1: read RAW.ORDERS (acme/DW): ID, TOTAL
        2 (1): keep rows where ID > ${least}
        3 (2): upsert orders (db/mart): id = ID (on insert), total = TOTAL; where id = ID
    "#]]);
}
