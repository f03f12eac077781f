//! Steps that give or use the order of rows.

use braid_schema::{ColumnId, DataType, Expr, Measure, Operation, Operator, SideEffect, SortKey, WindowFunction};

use crate::kettle::element::Element;
use crate::kettle::expression::{TEXT, volatile};
use crate::kettle::lowering::{Lowering, Outcome};

/// NULL is less than any value. The dialog ignores case for fields of every type, so on a field of an unknown type
/// that counts only where it decides which rows are kept.
pub(super) fn sort(lowering: &mut Lowering<'_>, step: Element<'_>) -> Outcome {
    let fields = step.all("fields/field");
    if step.flag("unique_rows") {
        let (keys, folded) = compared_columns(lowering, &fields, |field| !field.flag_or("case_sensitive", true));
        let order = fields.iter().zip(&keys).map(|(field, key)| sort_key(*field, Expr::Column(*key))).collect();
        lowering.then(Operation::Sort { keys: order });
        lowering.then(Operation::Distinct { keys, sorted: true });
        lowering.rows.dropped.extend(folded);
        return Ok(());
    }
    let key = |field: Element<'_>| {
        let value = lowering.value(field.text("name"));
        let folds = !field.flag_or("case_sensitive", true) && lowering.field_type(field.text("name")) == Some(TEXT);
        sort_key(field, if folds { Expr::function("lower", vec![value]) } else { value })
    };
    let keys = fields.into_iter().map(key).collect();
    lowering.then(Operation::Sort { keys });
    Ok(())
}

fn sort_key(field: Element<'_>, value: Expr) -> SortKey {
    let ascending = field.flag("ascending");
    SortKey { value, descending: !ascending, nulls_first: ascending }
}

/// The columns by which rows are compared, and those of them that are hidden copies in lower case.
fn compared_columns(
    lowering: &mut Lowering<'_>,
    fields: &[Element<'_>],
    ignores_case: impl Fn(Element<'_>) -> bool,
) -> (Vec<ColumnId>, Vec<ColumnId>) {
    let (mut keys, mut folded) = (Vec::new(), Vec::new());
    for field in fields {
        let name = field.text("name");
        let mut key = lowering.column(name);
        if ignores_case(*field) && matches!(lowering.field_type(name), None | Some(TEXT)) {
            let lower = Expr::function("lower", vec![lowering.value(name)]);
            key = lowering.new_column(name, None);
            lowering.assign(key, lower);
            folded.push(key);
        }
        keys.push(key);
    }
    (keys, folded)
}

/// "Unique rows", which compares neighbours, and its twin with a hash set.
pub(super) fn unique(lowering: &mut Lowering<'_>, step: Element<'_>) -> Outcome {
    let (mut keys, folded) = compared_columns(lowering, &step.all("fields/field"), |it| it.flag("case_insensitive"));
    let count = step.text_if("count_rows", "count_field");
    if !count.is_empty() {
        if keys.is_empty() {
            keys = lowering.rows.columns();
        }
        let measure = Measure::new(lowering.new_field(count, Some(DataType::BigInt)), "count", Vec::new());
        let partition = keys.iter().copied().map(Expr::Column).collect();
        lowering.then(Operation::Window {
            functions: vec![WindowFunction { measure, partition, frame: None, sorted: false }],
        });
    }
    lowering.then(Operation::Distinct { keys, sorted: lowering.node().type_key() == "unique" });
    lowering.rows.dropped.extend(folded);
    Ok(())
}

/// "Add sequence", from a counter or from the database.
pub(super) fn number_rows(lowering: &mut Lowering<'_>, step: Element<'_>) -> Outcome {
    let name = step.text("valuename");
    if step.flag("use_database") {
        let sequence = lowering.table_named(step.text("schema"), step.text("seqname"));
        let sequence = Expr::text(sequence.ok_or("it names no sequence")?.name);
        lowering.add_named(name, Expr::function("nextval", vec![sequence]), Some(DataType::BigInt));
        return Ok(());
    }
    let name = lowering.rows.free_name(&lowering.tool.scope.expand(name));
    lowering.count_rows(&name, Vec::new());
    let [start, increment] = ["start_at", "increment_by"].map(|tag| lowering.number(step.text(tag)));
    if !name.is_empty() && [&start, &increment] != [&Expr::number(1); 2] {
        let steps = Expr::binary(Operator::Subtract, lowering.value(&name), Expr::number(1));
        let distance =
            if increment == Expr::number(1) { steps } else { Expr::binary(Operator::Multiply, steps, increment) };
        lowering.replace(&name, Expr::binary(Operator::Add, start, distance), None);
    }
    Ok(())
}

/// A counter that starts again whenever one of the fields changes.
pub(super) fn number_runs(lowering: &mut Lowering<'_>, step: Element<'_>) -> Outcome {
    let partition = lowering.values(step.texts("fields/field/name"));
    let arguments = ["start", "increment"].map(|tag| lowering.number(step.text(tag))).to_vec();
    lowering.add_in_order(
        step.text("resultfieldName"),
        "kettle.number_in_run",
        arguments,
        partition,
        Some(DataType::BigInt),
    );
    Ok(())
}

pub(super) fn lead_and_lag(lowering: &mut Lowering<'_>, step: Element<'_>) -> Outcome {
    let partition = lowering.values(step.texts("group/field/name"));
    let fields = step.all("fields/field");
    let subjects = lowering.values(fields.iter().map(|field| field.text("subject")));
    let mut functions = Vec::new();
    for (field, subject) in fields.into_iter().zip(subjects) {
        let column = lowering.new_field(field.text("aggregate"), lowering.type_of(&subject));
        let measure =
            Measure::new(column, field.word("type"), vec![subject, lowering.number(field.text("valuefield"))]);
        functions.push(WindowFunction { measure, partition: partition.clone(), frame: None, sorted: true });
    }
    lowering.then(Operation::Window { functions });
    Ok(())
}

pub(super) fn mark_last_row(lowering: &mut Lowering<'_>, step: Element<'_>) -> Outcome {
    lowering.add_in_order(
        step.text("resultfieldname"),
        "kettle.is_last_row",
        Vec::new(),
        Vec::new(),
        Some(DataType::Boolean),
    );
    Ok(())
}

/// Waits for all rows, and then hands on all of them or only the last.
pub(super) fn block(lowering: &mut Lowering<'_>, step: Element<'_>) -> Outcome {
    if step.flag("pass_all_rows") {
        return lowering.pass(SideEffect::Wait);
    }
    let is_last =
        lowering.add_in_order("is_last_row", "kettle.is_last_row", Vec::new(), Vec::new(), Some(DataType::Boolean));
    lowering.then(Operation::Filter { condition: Expr::Column(is_last) });
    lowering.rows.slots.pop();
    lowering.rows.dropped.push(is_last);
    Ok(())
}

/// Keeps the rows at listed places, as in `1,3..7`.
pub(super) fn sample(lowering: &mut Lowering<'_>, step: Element<'_>) -> Outcome {
    let name = Some(step.text("linenumfield")).filter(|name| !name.is_empty());
    let column = lowering.add_in_order(
        name.unwrap_or("row_number"),
        "row_number",
        Vec::new(),
        Vec::new(),
        Some(DataType::BigInt),
    );
    let ranges = lowering.tool.scope.expand(step.text("linesrange"));
    let test = |operator, place| Expr::binary(operator, Expr::Column(column), lowering.number(place));
    let condition = Expr::any(ranges.split(',').map(|range| match range.split_once("..") {
        Some((first, last)) => Expr::all([test(Operator::GreaterOrEqual, first), test(Operator::LessOrEqual, last)]),
        None => test(Operator::Equal, range),
    }));
    lowering.then(Operation::Filter { condition });
    if name.is_none() {
        lowering.rows.slots.pop();
        lowering.rows.dropped.push(column);
    }
    Ok(())
}

pub(super) fn sample_at_random(lowering: &mut Lowering<'_>, step: Element<'_>) -> Outcome {
    let value = volatile("random", vec![lowering.number(step.text("reservoir_sampling/seed"))]);
    lowering.then(Operation::Sort { keys: vec![SortKey { value, descending: false, nulls_first: false }] });
    lowering.limit(step.text("reservoir_sampling/sample_size"));
    Ok(())
}
