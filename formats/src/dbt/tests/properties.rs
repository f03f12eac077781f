//! What holds for random projects.

use std::collections::{BTreeMap, BTreeSet};

use braid_schema::{Flow, Operation, StepKind};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::{catalog, import, manifest, model, reading, source, with};

/// A model that reads the source or a model before it.
#[derive(Debug, Clone)]
struct Plan {
    /// Begins its name, so that the order of the names tells nothing.
    letter: char,
    input: Index,
    /// The one column that it keeps, if not all.
    kept: Option<Index>,
    materialized: &'static str,
    is_compiled: bool,
}

struct Built {
    node: Value,
    name: String,
    reads: String,
    columns: Vec<String>,
}

fn plans() -> impl Strategy<Value = Vec<Plan>> {
    let materialized = proptest::sample::select(&["view", "table", "incremental"][..]);
    let plan = (proptest::char::range('a', 'z'), any::<Index>(), any::<Option<Index>>(), materialized, any::<bool>())
        .prop_map(|(letter, input, kept, materialized, is_compiled)| Plan {
            letter,
            input,
            kept,
            materialized,
            is_compiled,
        });
    proptest::collection::vec(plan, 1..12)
}

/// The source comes first. The model at `filtered` gets a condition.
fn build(plans: &[Plan], filtered: Option<usize>) -> Vec<Built> {
    let columns = vec!["k".to_owned(), "x".to_owned()];
    let mut built = vec![Built { node: source("orders"), name: "orders".to_owned(), reads: String::new(), columns }];
    for (place, plan) in plans.iter().enumerate() {
        let (name, input) = (format!("{}{place}", plan.letter), plan.input.get(&built));
        let kept = plan.kept.map(|index| index.get(&input.columns).clone());
        let (list, own) = (kept.as_deref().unwrap_or("*"), format!("{name}_n"));
        let condition = if filtered == Some(place) { format!("where {} > 0", input.columns[0]) } else { String::new() };
        let sql = |table: &str| format!("select {list}, 1 as {own} from {table} {condition}");
        let reads = input.node["relation_name"].as_str().unwrap().to_owned();
        let reference = if input.reads.is_empty() { "source('raw', " } else { "ref(" };
        let code = json!({
            "raw_code": sql(&format!("{{{{ {reference}'{}') }}}}", input.name)),
            "compiled_code": plan.is_compiled.then(|| sql(&reads)),
        });
        let node = with(model(&name, "", json!({ "materialized": plan.materialized })), code);
        let node = reading(node, &[input.node["unique_id"].as_str().unwrap()]);
        let columns = kept.map_or_else(|| input.columns.clone(), |kept| vec![kept]).into_iter().chain([own]).collect();
        built.push(Built { node, name, reads, columns });
    }
    built
}

fn flows(built: &[Built]) -> BTreeMap<String, Flow> {
    let nodes: Vec<_> = built.iter().map(|it| it.node.clone()).collect();
    let imported = import(&[manifest("duckdb", &nodes), catalog(&[("raw.orders", "k x")])]);
    imported.flows.into_iter().map(|it| (it.part.unwrap(), it.flow)).collect()
}

fn edits() -> impl Strategy<Value = Vec<(Index, Value)>> {
    let values = [
        json!(null),
        json!(""),
        json!("*"),
        json!("k, k"),
        json!(["k", 7]),
        json!({ "field": [] }),
        json!(true),
        json!("model.shop.a0"),
        json!("{{ this }} {% if"),
        json!("snapshot"),
        json!("ephemeral"),
        json!("seed"),
        json!("select * from dw.a0, dw.a0 b"),
        json!("a.\"é"),
    ];
    proptest::collection::vec((any::<Index>(), proptest::sample::select(values.to_vec())), 1..8)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, cases: 96, ..ProptestConfig::default() })]

    #[test]
    fn each_model_reads_its_input_and_writes_the_columns_that_reach_it(plans in plans()) {
        let built = build(&plans, None);
        let flows = flows(&built);
        prop_assert_eq!(flows.len(), plans.len());
        for (model, plan) in built[1..].iter().zip(&plans) {
            let flow = &flows[&model.name];
            let reads: Vec<_> = crate::dbt::rows::reads(flow).map(|table| &table.name).collect();
            prop_assert_eq!(reads, [&model.reads]);
            let Operation::Target(target) = &flow.steps.last().unwrap().operation else { panic!("{flow}") };
            prop_assert_eq!(&target.dataset.name, &format!("dw.{}", model.name));
            prop_assert_eq!(&target.fields.iter().map(|it| it.name.clone()).collect::<Vec<_>>(), &model.columns);
            prop_assert_eq!(flow.steps.iter().any(|step| step.kind() == StepKind::Opaque), !plan.is_compiled);
        }
    }

    #[test]
    fn a_new_condition_changes_its_own_flow_alone(plans in plans(), place in any::<Index>()) {
        let place = place.index(plans.len());
        let built = build(&plans, Some(place));
        let (old, new) = (flows(&build(&plans, None)), flows(&built));
        let changed: Vec<_> = new.keys().filter(|name| old[*name] != new[*name]).collect();
        prop_assert_eq!(changed, [&built[place + 1].name]);
    }

    #[test]
    fn odd_settings_give_valid_flows_or_an_error(plans in plans(), edits in edits()) {
        const FIELDS: &str = "name alias relation_name resource_type raw_code compiled_code version config/materialized \
            config/unique_key config/post-hook config/updated_at config/partition_by config/incremental_strategy";
        let fields: Vec<_> = FIELDS.split(' ').collect();
        let mut nodes: Vec<_> = build(&plans, None).into_iter().map(|it| it.node).collect();
        for (index, value) in edits {
            let at = index.index(nodes.len() * fields.len());
            let (node, field) = (&mut nodes[at / fields.len()], fields[at % fields.len()]);
            if field != "resource_type" || value.is_string() {
                *field.split('/').fold(node, |object, key| &mut object[key]) = value;
            }
        }
        match crate::import(&manifest("bigquery", &nodes), &crate::FileSet::default()) {
            Ok(imported) => {
                let names: BTreeSet<_> = imported.flows.iter().map(|it| &it.part).collect();
                prop_assert_eq!(names.len(), imported.flows.len());
                imported.flows.iter().for_each(|it| it.flow.validate().unwrap());
            }
            Err(problem) => prop_assert_eq!(problem.code, "MALFORMED_JSON"),
        }
    }
}
