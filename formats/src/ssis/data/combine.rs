//! Components that bring several inputs together.

use std::collections::HashMap;

use braid_schema::{Column, Expr, JoinKind, Operation, Operator, SortKey};

use super::columns::{Fields, select, slot};
use super::part::Part;
use crate::canvas::Outcome;
use crate::canvas::values::hold;
use crate::ssis::Lowering;
use crate::ssis::read::{Port, PortColumn, is_true};

pub(super) fn join(lowering: &mut Lowering<'_>, part: Part<'_>) -> Outcome {
    let kind = match part.property("JoinType") {
        "0" => JoinKind::Full,
        "1" => JoinKind::Left,
        "2" => JoinKind::Inner,
        other => return Err(format!("it has the join type \"{other}\"").into()),
    };
    let [left, right] = &part.inputs[..] else { return Err("it does not have two inputs".into()) };
    let (left, right) = if left.name == "Merge Join Right Input" { (right, left) } else { (left, right) };
    let (first, mut second) =
        part.take(lowering, left).zip(part.take(lowering, right)).ok_or("an input is not connected")?;
    lowering.start_from(vec![first]);
    lowering.separate(&mut second);
    let sides = [(left, Fields::of(&lowering.rows)), (right, Fields::of(&second))];
    let count = part.property("NumKeyColumns").parse().map_err(|_| "it has no number of keys")?;
    let [left_keys, right_keys] = [left, right].map(|input| sort_keys(part, input));
    let operator = if is_true(part.property("TreatNullsAsEqual")) { Operator::NotDistinct } else { Operator::Equal };
    let mut tests = Vec::new();
    for position in 1..=count {
        let (a, b) = left_keys
            .get(&position)
            .zip(right_keys.get(&position))
            .ok_or("its inputs are not sorted by all its keys")?;
        tests.push(Expr::binary(operator, sides[0].1.value(lowering, part, a), sides[1].1.value(lowering, part, b)));
    }
    let references = [left, right].map(Port::by_reference);
    let mut values = Vec::new();
    for own in &part.only_output()?.columns {
        let reference = own.reference("InputColumnID");
        let found =
            references.iter().zip(&sides).find_map(|(columns, (_, fields))| Some((*columns.get(reference)?, fields)));
        let (column, fields) = found.ok_or_else(|| format!("its column \"{}\" comes from neither input", own.name))?;
        values.push((own, fields.value(lowering, part, column)));
    }
    lowering.then_with(Operation::Join { kind, condition: Expr::all(tests), sorted: true }, second.stream);
    lowering.rows.slots.extend(second.slots);
    select(lowering, part, values);
    Ok(())
}

/// The columns that an input is sorted by, by their places in its key. The output that makes them says so.
fn sort_keys<'p>(part: Part<'p>, input: &'p Port<'p>) -> HashMap<u32, &'p PortColumn<'p>> {
    let place = |own: &PortColumn<'_>| {
        let declared = part.pipeline.declared(own.id).and_then(|it| it.element.attribute("sortKeyPosition"));
        declared.or(own.element.attribute("cachedSortKeyPosition"))?.parse::<i32>().ok().map(i32::unsigned_abs)
    };
    input.columns.iter().filter_map(|own| Some((place(own)?, own))).collect()
}

/// The keys of a sort, from each value's place. A negative one descends. NULL is less than any value.
pub(super) fn ordered(mut keys: Vec<(i32, Expr)>) -> Vec<SortKey> {
    keys.sort_by_key(|(place, _)| place.unsigned_abs());
    keys.into_iter().map(|(place, value)| SortKey { value, descending: place < 0, nulls_first: place > 0 }).collect()
}

/// "Union All", and "Merge", which keeps the order of its inputs.
pub(super) fn union(lowering: &mut Lowering<'_>, part: Part<'_>) -> Outcome {
    let output = part.only_output()?;
    let mut sides = Vec::new();
    for input in &part.inputs {
        let Some(rows) = part.take(lowering, input) else { continue };
        let fields = Fields::of(&rows);
        let targets = input
            .columns
            .iter()
            .filter_map(|own| Some((part.pipeline.id(own.property("OutputColumnLineageID"))?, own)));
        let values: HashMap<_, _> = targets.map(|(id, own)| (id, fields.value(lowering, part, own))).collect();
        sides.push((rows, values));
    }
    if sides.len() < 2 {
        let (rows, mut values): (Vec<_>, Vec<_>) = sides.into_iter().unzip();
        let mut values = values.pop().unwrap_or_default();
        lowering.start_from(rows);
        select(
            lowering,
            part,
            output.columns.iter().map(|own| (own, values.remove(&own.id).unwrap_or(Expr::NULL))).collect(),
        );
        return Ok(());
    }
    let mut fields: Vec<_> = output
        .columns
        .iter()
        .map(|own| (Column { name: own.name.to_owned(), data_type: own.data_type() }, Vec::new()))
        .collect();
    for (rows, values) in &mut sides {
        for (own, (_, from)) in output.columns.iter().zip(&mut fields) {
            from.push(
                values.remove(&own.id).map(|value| lowering.on(rows, |lowering| hold(lowering, own.name, None, value))),
            );
        }
    }
    lowering.union(sides.into_iter().map(|(rows, _)| rows).collect(), fields);
    let made: Vec<_> = output.columns.iter().zip(lowering.rows.columns()).collect();
    lowering.rows.slots = made.iter().map(|(own, column)| slot(own.id, *column)).collect();
    let place = |own: &PortColumn<'_>| own.element.get("sortKeyPosition").parse().ok().filter(|place| *place != 0);
    let keys = ordered(made.iter().filter_map(|(own, column)| Some((place(own)?, Expr::Column(*column)))).collect());
    if part.class == "Microsoft.Merge" && !keys.is_empty() {
        lowering.then(Operation::Sort { keys });
    }
    Ok(())
}
