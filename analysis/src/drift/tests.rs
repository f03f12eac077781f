//! Copies that drifted, and the differences that are meant.

use braid_schema::{Format, Opaque, Operation, Step};
use expect_test::{Expect, expect};
use rand::{Rng, SeedableRng};

use super::*;
use crate::fixtures::imported;

fn flow(sql: &str) -> Arc<Flow> {
    imported(Format::Sql, sql).into()
}

fn scripted(code: &str) -> Arc<Flow> {
    let opaque = Opaque { settings: [("code".to_owned(), code.to_owned())].into(), ..Opaque::default() };
    Flow { steps: vec![Step::new("script", Operation::Opaque(opaque))], ..Flow::default() }.into()
}

fn tell(index: &DriftIndex) -> String {
    let lines = index.drift(|_| true).into_iter().map(|drift| {
        let variants = drift.variants.iter().zip(Drift::wordings_of(std::slice::from_ref(&drift)).remove(0)).map(
            |(variant, wording)| {
                format!("{} [{}]", variant.places.iter().map(|it| &*it.flow).collect::<String>(), wording.text)
            },
        );
        format!("{:?} {:?}: {}", drift.scope, drift.difference, variants.collect::<Vec<_>>().join(" against "))
    });
    lines.collect::<Vec<_>>().join("\n")
}

/// The flows are called a, b, c and so on.
fn check(flows: impl IntoIterator<Item = Arc<Flow>>, expected: Expect) {
    let mut index = DriftIndex::default();
    flows.into_iter().zip('a'..).for_each(|(flow, name)| index.insert(name.to_string().into(), DriftEntry::of(flow)));
    expected.assert_eq(&tell(&index));
}

fn spend(condition: &str) -> Arc<Flow> {
    flow(&format!("INSERT INTO spend SELECT customer, SUM(total) AS spent FROM orders {condition} GROUP BY customer"))
}

#[test]
fn an_operator_drifts_whichever_way_it_is_written() {
    let flows = ["WHERE total > 9", "WHERE 9 < TOTAL", "WHERE total >= 9"].map(spend);
    check(flows, expect!["Flow Operator: ab [total > 9] against c [total >= 9]"]);
    let flows = ["WHERE total > 9", "WHERE total < 9"].map(spend);
    check(flows, expect!["Flow Operator: a [total > 9] against b [total < 9]"]);
}

#[test]
fn a_constant_drifts_unless_every_copy_has_its_own() {
    let with = |numbers: [u8; 3]| numbers.map(|number| spend(&format!("WHERE total > {number}")));
    check(with([9, 8, 9]), expect!["Flow Constant: ac [9] against b [8]"]);
    check(with([7, 8, 9]), expect![""]);
    check(with([9, 9, 9]), expect![""]);
}

#[test]
fn a_step_is_absent_or_does_something_else() {
    check(["WHERE paid", "", "WHERE paid"].map(spend), expect!["Flow Step: ac [keep rows where paid] against b []"]);
    check(
        ["WHERE paid", "WHERE sent"].map(spend),
        expect!["Flow Step: a [keep rows where paid] against b [keep rows where sent]"],
    );
}

#[test]
fn copies_on_other_tables_drift_if_most_agree() {
    let load = |(table, rate): (&str, &str)| flow(&format!("INSERT INTO t SELECT net * {rate} AS gross FROM {table}"));
    check([("eu", "2"), ("us", "2"), ("uk", "3")].map(load), expect!["Flow Constant: ab [2] against c [3]"]);
    check([("eu", "2"), ("uk", "3")].map(load), expect![""]);
    check([("eu", "2"), ("eu", "2"), ("uk", "3")].map(load), expect![""]);
    check([("eu", "2"), ("eu", "3"), ("uk", "4")].map(load), expect!["Flow Constant: a [2] against b [3]"]);
}

#[test]
fn a_setting_that_no_operation_states_drifts() {
    let load = |row| flow(&format!("BULK INSERT sale FROM 'sale.csv' WITH (FIRSTROW = {row})"));
    check(
        [2, 2, 1].map(load),
        expect!["Flow Constant: ab [options = (firstrow = 2)] against c [options = (firstrow = 1)]"],
    );
}

#[test]
fn two_differences_are_no_drift() {
    let other = flow("INSERT INTO spend SELECT customer, MAX(total) AS spent FROM orders WHERE sent GROUP BY customer");
    check([spend("WHERE paid"), other], expect![""]);
}

#[test]
fn a_query_drifts_among_other_statements() {
    let script = |join, other| {
        flow(&format!(
            "INSERT INTO t SELECT o.id FROM o {join} JOIN c ON c.id = o.c; INSERT INTO u SELECT id FROM {other}"
        ))
    };
    check(
        [script("LEFT", "x"), script("", "y"), script("LEFT", "z")],
        expect!["Flow Step: ac [left join on id = c] against b [inner join on id = c]"],
    );
}

#[test]
fn point_in_time_lookups_drift_though_each_picks_its_own_status() {
    let lookup = |(operator, day, status)| {
        flow(&format!(
            "INSERT INTO t SELECT (SELECT d.k FROM dim d WHERE d.id = f.id AND d.valid_from <= f.{day}
             AND d.valid_to {operator} f.{day} {status}) AS k FROM facts_{day} f"
        ))
    };
    let lookups = [(">", "paid", ""), (">=", "due", "AND d.status IN (1, 2)"), (">", "sent", "AND d.status = 3")];
    check(lookups.map(lookup), expect!["Expression Operator: ac [valid_to > ?] against b [valid_to >= ?]"]);
}

#[test]
fn a_lone_bound_drifts_only_on_the_same_table() {
    let query = |(table, operator, column)| {
        flow(&format!("INSERT INTO t SELECT {column} FROM {table} WHERE age {operator} 18"))
    };
    let queries = [("people", ">=", "x"), ("people", ">", "y"), ("wines", ">", "z"), ("people", "<", "w")];
    check(queries.map(query), expect!["Comparison Operator: a [age >= 18] against b [age > 18]"]);
}

#[test]
fn another_dialects_wording_and_another_months_rows_are_no_drift() {
    let query = |(table, condition)| flow(&format!("INSERT INTO t SELECT id FROM {table} WHERE {condition}"));
    check([("x", "paid AND due < sent + 30"), ("y", "paid AND due < date_add(sent, 30)")].map(query), expect![""]);
    check([("x", "y = 1 AND m = 1"), ("y", "y = 1 AND m = 2"), ("z", "y = 1 AND m = 3")].map(query), expect![""]);
}

#[test]
fn a_majority_on_other_tables_shows_drift() {
    let query = |(table, month)| flow(&format!("INSERT INTO t SELECT id FROM {table} WHERE y = 1 AND m = {month}"));
    check([("x", 2), ("y", 2), ("z", 3)].map(query), expect!["Flow Constant: ab [2] against c [3]"]);
}

#[test]
fn variants_within_one_flow_are_meant() {
    let statement = |kind| format!("INSERT INTO t SELECT id FROM orders WHERE kind = {kind};");
    let both = flow(&(statement(1) + &statement(2)));
    check([both.clone(), both], expect![""]);
}

#[test]
fn a_script_drifts_by_a_sign_or_a_few_lines_but_not_by_its_layout() {
    let code: String = (0..12).map(|n| format!("if (day{n} < limit) total = total + {n};\n")).collect();
    let relaid = code.replace(" = ", "=").replace('\n', "\r\n\r\n\t");
    let scripts = [&code, &relaid, &code.replace("day3 <", "day3 <=")].map(|code| scripted(code));
    check(scripts, expect!["Script Operator: ab [<] against c [<=]"]);
    let scripts = [&code, &code.replace("+ 5;\n", "+ 5;\nreset();\n")].map(|code| scripted(code));
    check(scripts, expect!["Script Step: a [] against b [reset();]"]);
}

#[test]
fn any_history_of_changes_gives_what_a_fresh_index_gives() {
    let conditions = ["", "WHERE total > 9", "WHERE total >= 9", "WHERE total > 8", "WHERE paid AND total > 9"];
    let (flows, mut rng) = (conditions.map(spend), rand_chacha::ChaCha8Rng::seed_from_u64(4));
    let (mut index, mut held, mut findings) = (DriftIndex::default(), std::collections::BTreeMap::new(), 0);
    for _ in 0..80 {
        let name: Arc<str> = rng.random_range('a'..'h').to_string().into();
        if rng.random_bool(0.3) {
            index.remove(&name);
            held.remove(&name);
        } else {
            let flow = &flows[rng.random_range(0..flows.len())];
            index.insert(name.clone(), DriftEntry::of(flow.clone()));
            held.insert(name, flow);
        }
        let mut fresh = DriftIndex::default();
        held.iter().rev().for_each(|(name, flow)| fresh.insert(name.clone(), DriftEntry::of(Arc::clone(flow))));
        assert_eq!(tell(&index), tell(&fresh));
        findings += tell(&fresh).lines().count();
    }
    assert!(findings > 40);
}

#[test]
fn the_drifts_of_two_scripts_are_worded_together() {
    let mut index = DriftIndex::default();
    for (name, operator) in [("a", ">"), ("b", ">=")] {
        let statements = (1..3).map(|n| format!("INSERT INTO t{n} SELECT x FROM s{n} WHERE x {operator} {n};"));
        index.insert(name.into(), DriftEntry::of(flow(&statements.collect::<String>())));
    }
    let wordings = Drift::wordings_of(&index.drift(|_| true));
    let texts: Vec<_> = wordings.iter().map(|it| [&*it[0].text, &*it[1].text]).collect();
    assert_eq!(texts, [["x > 1", "x >= 1"], ["x > 2", "x >= 2"]]);
}

#[test]
fn columns_of_one_name_are_told_apart() {
    let join = |rest: &str| {
        flow(&format!("INSERT INTO changed SELECT n.id FROM fresh n JOIN kept o ON n.id = o.id WHERE {rest}"))
    };
    check(
        ["n.city <> o.city", "n.city = o.city"].map(join),
        expect!["Flow Operator: a [fresh.city <> kept.city] against b [fresh.city = kept.city]"],
    );
    check(
        ["n.city <> o.city", "n.zip <> o.zip"].map(join),
        expect![
            "Flow Step: a [keep rows where fresh.city <> kept.city] against b [keep rows where fresh.zip <> kept.zip]"
        ],
    );
}
