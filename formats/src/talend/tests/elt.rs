//! The query that the ELT components write together.

use expect_test::expect;

use super::*;

fn job(join: &str, action: &str) -> Job {
    let data = format!(
        r#"<nodeData>
        <InputTables name="o" alias="o" tableName="context.raw.orders" joinType="NO_JOIN">
          <DBMapperTableEntries name="state" operator="=" expression="'paid'"/>
        </InputTables>
        <InputTables name="customers" tableName="customers" joinType="{join}">
          <DBMapperTableEntries name="id" operator="=" expression="o.customer" join="true"/>
          <DBMapperTableEntries name="region"/>
        </InputTables>
        <OutputTables name="TABLE">
          <DBMapperTableEntries name="a" expression="customers.region"/>
          <DBMapperTableEntries name="b" expression="sum(o.price)"/>
          <FilterEntries expression="GROUP BY customers.region" filterKind="OTHER_FILTER"/>
          <FilterEntries expression="o.price > context.least"/>
        </OutputTables></nodeData>"#
    );
    let renamed = r#"<metadata connector="TABLE"><column name="region" originalDbColumnName="area"/></metadata>"#;
    let table = [set("ELT_TABLE_NAME", "\"totals\""), set("ELT_SCHEMA_NAME", "\"mart\""), set("DATA_ACTION", action)];
    Job::default()
        .node("tELTPostgresqlInput_1", &[renamed.to_owned()])
        .node("tELTPostgresqlMap_1", &[set("DBNAME", "\"dw\""), schema("TABLE", "TABLE", "a b"), data])
        .node("tELTPostgresqlOutput_1", &[table.concat(), flow("b total")])
        .link("tELTPostgresqlInput_1.TABLE customers tELTPostgresqlMap_1")
        .link("tELTPostgresqlMap_1.TABLE totals tELTPostgresqlOutput_1")
}

#[test]
fn a_map_is_a_query_that_its_output_inserts_by_position() {
    job("LEFT_OUTER_JOIN", "INSERT").check(expect![[r#"
        0: do nothing
        1 (after 0): read ${raw}.orders (dw): customer, price, state
        2 (after 0): read customers (dw): id, area
        3 (1, 2): left join on id = customer
        4 (3): keep rows where state = 'paid' AND price > ${least}
        5 (4): aggregate sum = sum(price) by area
        6 (5): append mart.totals (dw): b = area, total = sum
    "#]]);
}

#[test]
fn what_is_not_understood_keeps_its_tables() {
    let shown = job("LEFT_OUTER_JOIN_ORACLE", "UPDATE").show();
    assert!(shown.contains("reads ${raw}.orders (dw), customers (dw)"), "{shown}");
    assert!(shown.contains("writes mart.totals (dw)"), "{shown}");
}
