//! A refactoring changes neither fingerprints, nor lineage, nor rows.

use std::sync::Arc;

use braid_formats::sql_export;
use braid_schema::{Dialect, Edge, EdgeKind, Expr, Flow, Format, Literal, Operation, SideEffect, Step, StepId, native};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rusqlite::Connection;
use rusqlite::types::Value;

use super::{Estate, SHOP, candidates, carry_out_plan, check_extraction, estate, import};
use crate::Cancel;
use crate::canonical::fingerprint;
use crate::consolidation::{MultiFlow, Requirement};
use crate::lineage::{Direction, Edges, LineageIndex, Walk};
use crate::refactoring::form::{Slot, visit_slots};
use crate::refactoring::host::Host;
use crate::refactoring::{Caller, Obstacle, Subflow, extract};

fn generated(flows: usize, seed: u64) -> Estate {
    let files = braid_seed::generate(flows, seed).files;
    files.into_iter().map(|file| (file.path.into(), native::read(&file.text).unwrap())).collect()
}

#[test]
fn any_steps_that_can_be_cut_out_come_back() {
    let (mut rng, mut extracted) = (ChaCha8Rng::seed_from_u64(1), 0);
    for flow in generated(150, 1).into_values().filter(|flow| (4..30).contains(&flow.steps.len())) {
        let flow = with_control_and_errors(flow, &mut rng);
        let flows = [with_other_values(flow.clone(), &mut rng), flow];
        for _ in 0..3 {
            let steps = some_steps(&flows[0], &mut rng);
            let callers = flows.each_ref().map(|flow| Caller { flow, occurrences: vec![steps.clone()] });
            match extract("subflow", "subflow", &callers) {
                Ok(extraction) => {
                    check_extraction("subflow", &callers, &extraction);
                    let again =
                        Subflow::new("subflow", &extraction.subflow).call_again(&extraction.callers[0], &flows[0]);
                    assert_eq!(again, Ok((extraction.callers[0].clone(), true)));
                    extracted += 1;
                }
                Err(refusal) if refusal.obstacle == Obstacle::OutputsMeet => {}
                Err(refusal) => assert_eq!(Host::new(&flows[0]).check(&steps), Err(refusal)),
            }
        }
    }
    assert!(extracted > 150, "{extracted}");
}

#[test]
fn the_plan_changes_no_lineage_across_the_estate() {
    for seed in 0..3 {
        let before = generated(60, seed);
        let after = carry_out_plan(&before);
        assert!(after.len() > before.len() + 3);
        let [before, after] = [before, after].map(|estate| {
            let mut index = LineageIndex::default();
            estate.into_iter().for_each(|(name, flow)| index.insert(name, Arc::new(flow)));
            index
        });
        assert!(before.datasets().eq(after.datasets()));
        assert_eq!(before.missing(), after.missing());
        for (dataset, ..) in before.datasets().step_by(4) {
            for direction in [Direction::Upstream, Direction::Downstream] {
                let walk = Walk::whole(direction, Edges::Plain);
                let reach = |index: &LineageIndex| index.walk(&dataset.key(), Some("amount"), walk, &Cancel::default());
                assert_eq!(reach(&before), reach(&after));
            }
        }
    }
}

#[test]
fn planted_fragments_are_within_candidates() {
    let (estate, planted) = (generated(120, 5), braid_seed::generate(120, 5).fragments);
    let found = candidates(&estate);
    assert!(!found.truncated && planted.len() > 3);
    for fragment in planted.iter().filter(|fragment| fragment.flows.len() > 2) {
        let mut all = found.ranked.iter().flat_map(|it| it.variants.iter().chain([&it.candidate]));
        let is_found = all.any(|candidate| {
            fragment.flows.iter().all(|name| {
                candidate.occurrences.iter().filter(|it| *it.flow == **name).any(|it| {
                    let has = |name: &String| it.steps.iter().any(|step| estate[&it.flow].step(*step).name == *name);
                    fragment.steps.iter().all(has)
                })
            })
        });
        assert!(is_found, "{fragment:?}");
    }
}

#[test]
fn refactored_scripts_and_their_multi_flow_give_the_same_rows() {
    let mut subflows = 0;
    for seed in 0..20 {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let scripts: Vec<_> = (1..=6).map(|number| script(number, &mut rng)).collect();
        let (data, before) = (rows(&mut rng), estate(scripts.iter().map(|script| import(Format::Sql, script))));
        let after = carry_out_plan(&before);
        subflows += after.len() - before.len();
        let expected = tables_after(&data, &scripts.concat());
        let export = |flow: &Flow| sql_export::script(flow, Dialect::Sqlite).unwrap();
        assert_eq!(tables_after(&data, &before.keys().map(|name| export(&after[name])).collect::<String>()), expected);
        let mut multi_flow = MultiFlow::default();
        for name in before.keys() {
            multi_flow.insert(Requirement::prepare(name.clone(), Arc::new(after[name].clone())));
        }
        assert_eq!(tables_after(&data, &export(&multi_flow.runnable_flow().unwrap())), expected);
    }
    assert!(subflows > 20, "{subflows}");
}

#[test]
fn a_call_whose_steps_read_differently_runs_them_as_they_are_now() {
    let script = |table| format!("CREATE TABLE r AS SELECT DISTINCT * FROM {table} WHERE amount > 1 LIMIT 3");
    let unknown = carry_out_plan(&estate(["unknown", "other"].map(|table| import(Format::Sql, &script(table)))));
    let defined = import(Format::Sql, &format!("CREATE TABLE unknown (id INT, amount INT); {}", script("unknown")));
    let subflow = Subflow::new("subflow 0", &unknown["subflow 0"]);
    let (again, is_fit) = subflow.call_again(&unknown["f1"], &defined).unwrap();
    assert!(!is_fit && again.extracted_calls().count() == 1);
    assert_eq!(fingerprint(&again.inlined()), fingerprint(&defined));
}

fn with_control_and_errors(mut flow: Flow, rng: &mut ChaCha8Rng) -> Flow {
    let count = flow.steps.len() as u32;
    for _ in 0..rng.random_range(0..3) {
        let from = StepId(rng.random_range(0..count - 1));
        if rng.random() {
            let log = flow.add_step(Step::new("log", Operation::Pass { effect: SideEffect::Log }));
            flow.edges.push(Edge { kind: EdgeKind::Error, ..Edge::data(from, log, 0) });
        } else {
            let output = rng.random_ratio(1, 2).then(|| Edge::FAILURE.to_owned());
            flow.edges.push(Edge { output, ..Edge::control(from, StepId(rng.random_range(from.0 + 1..count))) });
        }
    }
    flow.validate().unwrap();
    flow
}

fn with_other_values(mut flow: Flow, rng: &mut ChaCha8Rng) -> Flow {
    visit_slots(&mut flow, &mut |slot| match slot {
        _ if rng.random_ratio(3, 4) => {}
        Slot::Name(_, name) => name.push_str("_2"),
        Slot::Value(value @ Expr::Literal(Literal::Text(_))) => *value = Expr::Variable("value".into()),
        Slot::Value(value) => *value = Expr::number(rng.random_range(0..3)),
    });
    flow
}

/// Connected, in any order.
fn some_steps(flow: &Flow, rng: &mut ChaCha8Rng) -> Vec<StepId> {
    let mut steps = vec![StepId(rng.random_range(0..flow.steps.len() as u32))];
    for _ in 0..rng.random_range(1..8) {
        let border = flow.edges.iter().filter(|edge| steps.contains(&edge.from) != steps.contains(&edge.to));
        let next: Vec<_> = border.map(|edge| if steps.contains(&edge.from) { edge.to } else { edge.from }).collect();
        steps.extend(next.choose(rng));
    }
    steps
}

/// Fills the table `r` with this number. Scripts differ in their tables, their constants and some of their steps.
fn script(number: usize, rng: &mut ChaCha8Rng) -> String {
    let tables = [("eu", "customer", "amount"), ("us", "customer", "amount"), ("asia", "buyer", "total")];
    let (table, customer, amount) = *tables.choose(rng).unwrap();
    let mut least = || rng.random_range(0..3);
    let orders =
        format!("SELECT {customer} AS k, {amount} * {} AS v FROM {table} WHERE {amount} > {}", least(), least());
    let middles = [
        "SELECT o.k AS k, o.v + c.tier AS v FROM o LEFT JOIN customers c ON c.id = o.k",
        "SELECT k, v FROM o WHERE EXISTS (SELECT 1 FROM customers c WHERE c.id = o.k AND c.tier < o.v)",
        "SELECT a.k AS k, b.v AS v FROM o a JOIN o b ON a.k = b.k AND a.v < b.v",
        "SELECT k, v FROM o UNION ALL SELECT id, tier FROM customers",
    ];
    let ends = ["SELECT k, sum(v) AS v FROM m GROUP BY k", "SELECT DISTINCT k, v FROM m", "SELECT k, v FROM m"];
    let (middle, end) = (middles.choose(rng).unwrap(), ends.choose(rng).unwrap());
    let then = if rng.random_ratio(1, 3) { format!("DELETE FROM r{number} WHERE v IS NULL;") } else { String::new() };
    format!("CREATE TABLE r{number} AS WITH o AS ({orders}), m AS ({middle}) {end}; {then}")
}

fn rows(rng: &mut ChaCha8Rng) -> String {
    let mut script = String::new();
    for (table, width) in [("eu", 4), ("us", 4), ("asia", 4), ("customers", 2)].repeat(12) {
        let value = |_| if rng.random_ratio(1, 8) { "NULL".to_owned() } else { rng.random_range(0..6).to_string() };
        script += &format!("INSERT INTO {table} VALUES ({});", (0..width).map(value).collect::<Vec<_>>().join(", "));
    }
    script
}

/// The sorted rows of `r1` to `r6`.
fn tables_after(data: &str, script: &str) -> Vec<Vec<String>> {
    let database = Connection::open_in_memory().unwrap();
    database.execute_batch(&[SHOP, data, script].concat()).unwrap_or_else(|error| panic!("{error} in\n{script}"));
    let table = |number| {
        let mut query = database.prepare(&format!("SELECT k, v FROM r{number} ORDER BY k, v")).unwrap();
        let rows = query.query_map([], |row| Ok(format!("{:?}", [row.get::<_, Value>(0)?, row.get(1)?])));
        rows.unwrap().map(Result::unwrap).collect()
    };
    (1..=6).map(table).collect()
}
