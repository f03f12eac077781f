//! The Aggregators of parallel and of server jobs.

use braid_schema::{Expr, Measure, Operation};

use super::keys::key_values;
use crate::canvas::{Outcome, Rows, Slot};
use crate::datastage::expression::{Scope, split_call, unqualified};
use crate::datastage::lowering::Lowering;

/// A calculation's option and its function.
const CALCULATIONS: &[(&str, &str)] = &[
    ("sum", "sum"),
    ("min", "min"),
    ("max", "max"),
    ("mean", "avg"),
    ("count", "count"),
    ("std", "stddev_samp"),
    ("var", "var_samp"),
    ("missing", "datastage.missing"),
    ("range", "datastage.range"),
    ("css", "datastage.css"),
    ("uss", "datastage.uss"),
    ("cv", "datastage.cv"),
    ("ste", "datastage.ste"),
    ("sumw", "datastage.sumw"),
    ("summary", "datastage.summary"),
];

pub(super) fn aggregator(lowering: &mut Lowering<'_>) -> Outcome {
    let settings = &lowering.stage().settings;
    if settings.text("selection") == "rereduce" || settings.has("weightfield|weight") {
        return Err("it weighs its rows or recalculates a summary".into());
    }
    lowering.begin();
    let listed = settings.all("key");
    let values = key_values(lowering, &listed);
    let keys: Vec<_> =
        listed.iter().zip(values).map(|(key, value)| Slot::new(key.text(), lowering.hold(key.text(), value))).collect();
    let (mut scope, mut measures) = (Scope::default(), Vec::new());
    let counts = matches!(settings.text("selection"), "count" | "countField");
    for field in settings.texts("countfield").into_iter().filter(|_| counts) {
        let column = lowering.new_column(field, None);
        measures.push(Measure::new(column, "count", Vec::new()));
        scope.make("reccount()", Expr::Column(column));
    }
    for reduced in settings.all("reduce").into_iter().filter(|_| !counts) {
        let argument = Expr::Column(lowering.column(reduced.text()));
        for (option, function) in CALCULATIONS.iter().filter(|(option, _)| !reduced.detail(option).is_empty()) {
            let column = lowering.new_column(reduced.detail(option), None);
            measures.push(Measure::new(column, *function, vec![argument.clone()]));
            scope.make(&format!("{option}({})", reduced.text()), Expr::Column(column));
        }
    }
    if keys.is_empty() && measures.is_empty() {
        return Err("it has no key and no calculation".into());
    }
    group(lowering, keys, measures, &mut scope);
    lowering.finish(&scope)
}

/// Each column of its link is a key, or a function of one column.
pub(super) fn server_aggregator(lowering: &mut Lowering<'_>) -> Outcome {
    let [output] = lowering.stage().outputs[..] else { return Err("it does not have one link out".into()) };
    lowering.begin();
    let (mut keys, mut measures) = (Vec::new(), Vec::new());
    for column in &lowering.link(output).columns {
        let call = split_call(&column.derivation);
        let source = lowering.column(unqualified(call.map_or(&*column.derivation, |(_, argument)| argument.trim())));
        let Some(function) = call.map(|(function, _)| function.trim().to_lowercase()) else {
            keys.push(Slot::new(&column.name, source));
            continue;
        };
        let is_shared = matches!(function.as_str(), "sum" | "min" | "max" | "avg" | "count");
        let function = if is_shared { function } else { format!("datastage.{function}") };
        measures.push(Measure::new(lowering.new_column(&column.name, None), function, vec![Expr::Column(source)]));
    }
    let mut scope = Scope::by_name();
    group(lowering, keys, measures, &mut scope);
    lowering.finish(&scope)
}

/// Leaves a row for each group, with its keys and measures. The mapping finds a measure by its column's name too.
pub(super) fn group(lowering: &mut Lowering<'_>, mut slots: Vec<Slot>, measures: Vec<Measure>, scope: &mut Scope) {
    let keys = Rows { slots: slots.clone(), ..Rows::default() }.columns();
    for measure in &measures {
        let name = &lowering.builder.flow.column(measure.column).name;
        scope.make(name, Expr::Column(measure.column));
        slots.push(Slot::new(name, measure.column));
    }
    lowering.then(Operation::Aggregate { keys, measures, grouping_sets: Vec::new(), sorted: false });
    lowering.rows.slots = slots;
}
