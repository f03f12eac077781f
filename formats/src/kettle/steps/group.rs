//! Steps that make one row of many.

use braid_schema::{ColumnId, DataType, Expr, Measure, Operation, Operator, WindowFunction};

use crate::canvas::Slot;
use crate::kettle::element::Element;
use crate::kettle::expression::{Conversion, TEXT, kettle};
use crate::kettle::lowering::{Lowering, Outcome, Unsupported};

const RUNNING: &str = "ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW";
const WHOLE_GROUP: &str = "ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING";

/// "Group by", whose groups are runs of rows, and "Memory group by".
pub(super) fn group_by(lowering: &mut Lowering<'_>, step: Element<'_>) -> Outcome {
    let names = step.texts("group/field/name");
    let keys = lowering.columns(names.iter().copied());
    lowering.settle();
    let fields = step.all("fields/field");
    let subject =
        |field: &Element<'_>| (field.word("type") != "count_any").then(|| lowering.value(field.text("subject")));
    let subjects: Vec<_> = fields.iter().map(subject).collect();
    let keeps_rows = step.flag("all_rows");
    if !keeps_rows {
        let slots =
            names.iter().filter_map(|name| lowering.rows.position(name)).map(|it| lowering.rows.slots[it].clone());
        lowering.rows.slots = slots.collect();
    }
    let mut measures = Vec::new();
    for (field, subject) in fields.iter().zip(subjects) {
        let (kind, setting) = (field.word("type"), lowering.tool.scope.template(field.text("valuefield")));
        let frame = if kind.starts_with("cum_") { RUNNING } else { WHOLE_GROUP };
        measures.push((measure(lowering, field.text("aggregate"), &kind, subject, setting)?, frame));
    }
    if !keeps_rows {
        let measures = measures.into_iter().map(|(measure, _)| measure).collect();
        let sorted = lowering.node().type_key() == "groupby" && !keys.is_empty();
        lowering.then(Operation::Aggregate { keys, measures, grouping_sets: Vec::new(), sorted });
        return Ok(());
    }
    let partition: Vec<_> = keys.into_iter().map(Expr::Column).collect();
    let functions: Vec<_> = measures.into_iter().map(|(measure, frame)| window(measure, &partition, frame)).collect();
    if !functions.is_empty() {
        lowering.then(Operation::Window { functions });
    }
    lowering.count_rows(step.text_if("add_linenr", "linenr_fieldname"), partition);
    Ok(())
}

/// Adds the field for an aggregate of the kind that the tools call `kind`.
fn measure(
    lowering: &mut Lowering<'_>,
    name: &str,
    kind: &str,
    subject: Option<Expr>,
    setting: Expr,
) -> Result<Measure, Unsupported> {
    let same = subject.as_ref().and_then(|subject| lowering.type_of(subject));
    let (own_function, number) = (format!("kettle.{kind}"), Some(DataType::Double));
    let (function, setting, data_type) = match kind {
        "sum" | "cum_sum" => ("sum", None, same),
        "average" | "cum_avg" => ("avg", None, None),
        "min" | "max" => (kind, None, same),
        "median" => (kind, None, number),
        "std_dev" => ("stddev_pop", None, number),
        "std_dev_sample" => ("stddev_samp", None, number),
        "count_all" | "count_any" | "count_distinct" => ("count", None, Some(DataType::BigInt)),
        "concat_comma" => ("string_agg", Some(Expr::text(", ")), Some(TEXT)),
        "concat_string_crlf" => ("string_agg", Some(Expr::text("\r\n")), Some(TEXT)),
        "concat_string" | "concat_distinct" => ("string_agg", Some(setting), Some(TEXT)),
        "percentile" | "percentile_nearest_rank" => {
            (own_function.as_str(), Some(Conversion::to(number.clone()).apply(setting, Some(&TEXT))), number)
        }
        "first" | "last" | "first_incl_null" | "last_incl_null" => (own_function.as_str(), None, same),
        other => return Err(format!("it has the unknown aggregate \"{other}\"").into()),
    };
    let measure =
        Measure::new(lowering.new_field(name, data_type), function, subject.into_iter().chain(setting).collect());
    Ok(Measure { distinct: kind.ends_with("_distinct"), ..measure })
}

fn window(measure: Measure, partition: &[Expr], frame: &str) -> WindowFunction {
    WindowFunction { measure, partition: partition.to_vec(), frame: Some(frame.to_owned()), sorted: true }
}

/// "Row denormaliser": a field for each value of the key, in a row for each group.
pub(super) fn pivot(lowering: &mut Lowering<'_>, step: Element<'_>) -> Outcome {
    let keys = lowering.columns(step.texts("group/field/name"));
    lowering.settle();
    let fields = step.all("fields/field");
    let key = lowering.value(step.text("key_field"));
    let key_type = Conversion::to(lowering.type_of(&key));
    let values = lowering.values(fields.iter().map(|field| field.text("field_name")));
    lowering.remove(step.text("key_field"));
    fields.iter().for_each(|field| lowering.remove(field.text("field_name")));
    let kept = lowering.rows.slots.len();
    let mut measures = Vec::new();
    for (field, value) in fields.into_iter().zip(values) {
        let (kind, conversion, from) =
            (field.word("target_aggregation_type"), Conversion::of(field), lowering.type_of(&value));
        let value = if from.is_some() { conversion.apply(value, from.as_ref()) } else { value };
        let (kind, subject) = match kind.as_str() {
            "count_all" => ("count_any", None),
            "" | "-" | "none" => ("last_incl_null", Some(value)),
            // Unlike "Group by", it puts no space after the comma.
            "concat_comma" => ("concat_string", Some(value)),
            kind => (kind, Some(value)),
        };
        let measure = measure(lowering, field.text("target_name"), kind, subject, Expr::text(","))?;
        lowering.builder.flow.columns[measure.column.index()].data_type = conversion.to;
        let filter = Expr::binary(Operator::Equal, key.clone(), lowering.setting(field.text("key_value"), &key_type));
        measures.push(Measure { filter: Some(filter), ..measure });
    }
    collapse(lowering, keys, kept, measures);
    Ok(())
}

/// "Row flattener": a row for every so many, with a field for each one's value.
pub(super) fn flatten(lowering: &mut Lowering<'_>, step: Element<'_>) -> Outcome {
    let targets = step.texts("fields/field/name");
    let value = lowering.value(step.text("field_name"));
    let number = lowering.add_in_order("row_number", "row_number", Vec::new(), Vec::new(), Some(DataType::BigInt));
    lowering.rows.slots.pop();
    let batch = lowering.new_column("batch", Some(DataType::BigInt));
    lowering.assign(batch, kettle("batch_number", vec![Expr::Column(number), Expr::number(targets.len())]));
    lowering.rows.dropped.push(number);
    lowering.settle();
    lowering.remove(step.text("field_name"));
    let kept = lowering.rows.slots.len();
    let mut measures = Vec::new();
    for (name, place) in targets.into_iter().zip(1..) {
        let column = lowering.new_field(name, lowering.type_of(&value));
        measures.push(Measure::new(column, "kettle.nth", vec![value.clone(), Expr::number(place)]));
    }
    collapse(lowering, vec![batch], kept, measures);
    Ok(())
}

/// Gives a row for each run of equal keys, with the measures and with the first `kept` fields of its last row.
fn collapse(lowering: &mut Lowering<'_>, keys: Vec<ColumnId>, kept: usize, mut measures: Vec<Measure>) {
    let mut dropped = std::mem::take(&mut lowering.rows.dropped);
    if lowering.rows.wildcards().is_empty() {
        for place in 0..kept {
            let Slot { name, column } = lowering.rows.slots[place].clone();
            if !keys.contains(&column) {
                let last = lowering.new_column(&name, lowering.type_of(&Expr::Column(column)));
                measures.push(Measure::new(last, "kettle.last_incl_null", vec![Expr::Column(column)]));
                lowering.rows.slots[place].column = last;
            }
        }
        dropped.clear();
        lowering.then(Operation::Aggregate { keys: keys.clone(), measures, grouping_sets: Vec::new(), sorted: true });
    } else {
        // An aggregate cannot hand on columns that nobody has named.
        let partition: Vec<_> = keys.iter().copied().map(Expr::Column).collect();
        let is_last = lowering.new_column("is_last_row", Some(DataType::Boolean));
        measures.push(Measure::new(is_last, "kettle.is_last_row", Vec::new()));
        let functions = measures.into_iter().map(|it| window(it, &partition, WHOLE_GROUP)).collect();
        lowering.then(Operation::Window { functions });
        lowering.then(Operation::Filter { condition: Expr::Column(is_last) });
        dropped.push(is_last);
    }
    // Those of the keys that are still fields stay.
    lowering.rows.dropped = [dropped, keys].concat();
}

/// Gives one row of NULLs if no row arrives, and else none.
pub(super) fn detect_empty(lowering: &mut Lowering<'_>, _: Element<'_>) -> Outcome {
    let slots = lowering.rows.slots.clone();
    let count = count_all(lowering);
    lowering.then(Operation::Filter { condition: Expr::binary(Operator::Equal, Expr::Column(count), Expr::number(0)) });
    lowering.rows.dropped.push(count);
    for slot in slots {
        lowering.add(&slot.name, Expr::NULL, lowering.type_of(&Expr::Column(slot.column)));
    }
    Ok(())
}

/// Replaces the rows by one that has no field, and gives the column with their number.
pub(in crate::kettle) fn count_all(lowering: &mut Lowering<'_>) -> ColumnId {
    let count = lowering.new_column("count", Some(DataType::BigInt));
    let measures = vec![Measure::new(count, "count", Vec::new())];
    lowering.then(Operation::Aggregate { keys: Vec::new(), measures, grouping_sets: Vec::new(), sorted: false });
    lowering.rows.slots.clear();
    count
}
