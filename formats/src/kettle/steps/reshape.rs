//! Steps that make many rows of one.

use std::collections::{HashMap, HashSet};

use braid_schema::{Assignment, DataType, Expr, Operation, Operator};

use super::group::count_all;
use crate::canvas::values::series;
use crate::kettle::element::Element;
use crate::kettle::expression::{TEXT, kettle, volatile};
use crate::kettle::lowering::{Lowering, Outcome};

/// "Row normaliser": a row for each type, with each listed field's value in the field named for it.
pub(super) fn unpivot(lowering: &mut Lowering<'_>, step: Element<'_>) -> Outcome {
    let fields = step.all("fields/field");
    let values = lowering.values(fields.iter().map(|field| field.text("name")));
    let distinct = |tag| {
        let mut seen = HashSet::new();
        fields.iter().map(|field| field.text(tag)).filter(|text| seen.insert(*text)).collect::<Vec<_>>()
    };
    let (types, targets) = (distinct("value"), distinct("norm"));
    if types.len() * targets.len() > 16 * fields.len() {
        return Err("most of its types lack most of its fields".into());
    }
    let cells: HashMap<_, _> = fields.iter().map(|it| (it.text("value"), it.text("norm"))).zip(values).collect();
    fields.iter().for_each(|field| lowering.remove(field.text("name")));
    let mut made = vec![(step.text("typefield"), series(types.iter().copied().map(Expr::text).collect()), Some(TEXT))];
    for target in targets {
        let items: Vec<_> =
            types.iter().map(|kind| cells.get(&(*kind, target)).cloned().unwrap_or(Expr::NULL)).collect();
        let data_type = items.iter().find_map(|item| lowering.type_of(item));
        made.push((target, series(items), data_type));
    }
    expand(lowering, made);
    Ok(())
}

pub(super) fn split_to_rows(lowering: &mut Lowering<'_>, step: Element<'_>) -> Outcome {
    let whole = vec![lowering.value(step.text("splitfield")), lowering.tool.scope.template(step.text("delimiter"))];
    let parts = kettle(if step.flag("delimiter_is_regex") { "split_by_regex" } else { "split" }, whole);
    let (number, restarts) = (step.text_if("rownum", "rownum_field"), step.flag("resetrownumber"));
    let mut made = vec![(step.text("newfield"), Expr::pure_function("unnest", vec![parts.clone()]), Some(TEXT))];
    made.extend(restarts.then(|| (number, kettle("ordinal", vec![parts]), Some(DataType::BigInt))));
    expand(lowering, made);
    if !restarts {
        lowering.count_rows(number, Vec::new());
    }
    Ok(())
}

/// The row itself is number 0.
pub(super) fn clone_rows(lowering: &mut Lowering<'_>, step: Element<'_>) -> Outcome {
    let count = match step.text_if("nrcloneinfield", "nrclonefield") {
        "" => lowering.number(step.text("nrclones")),
        name => lowering.value(name),
    };
    let column = lowering.new_column("clone_number", Some(DataType::BigInt));
    let value = Expr::pure_function("generate_series", vec![Expr::number(0), count]);
    lowering.then(Operation::Expand { assignments: vec![Assignment { column, value }], drops: Vec::new() });
    let is_clone = Expr::binary(Operator::Greater, Expr::Column(column), Expr::number(0));
    lowering.add_named(step.text_if("addcloneflag", "cloneflagfield"), is_clone, Some(DataType::Boolean));
    lowering.add_named(step.text_if("addclonenum", "clonenumfield"), Expr::Column(column), None);
    lowering.rows.dropped.push(column);
    Ok(())
}

/// "Metadata structure of stream": a row for each field of its input, in which no value of that input shows.
pub(super) fn describe_fields(lowering: &mut Lowering<'_>, step: Element<'_>) -> Outcome {
    let count = count_all(lowering);
    lowering.rows.dropped.push(count);
    let mut made = Vec::new();
    for fact in ["Position", "Fieldname", "Comments", "Type", "Length", "Precision", "Mask", "Origin"] {
        let own = step.text(&format!("{}Fieldname", fact.trim_end_matches("name")));
        if step.flag_or(&format!("include{fact}Field"), fact != "Mask") {
            made.push((
                if own.is_empty() { fact } else { own },
                volatile("describe_fields", vec![Expr::text(fact)]),
                None,
            ));
        }
    }
    made.push((step.text_if("outputRowcount", "rowcountField"), Expr::Column(count), Some(DataType::BigInt)));
    expand(lowering, made);
    Ok(())
}

/// Adds the named ones of these series, and drops the fields that were removed.
fn expand(lowering: &mut Lowering<'_>, made: Vec<(&str, Expr, Option<DataType>)>) {
    let mut drops = std::mem::take(&mut lowering.rows.dropped);
    drops.retain(|column| lowering.rows.slots.iter().all(|slot| slot.column != *column));
    let named = made.into_iter().filter(|(name, ..)| !name.is_empty());
    let assignments = named
        .map(|(name, value, data_type)| Assignment { column: lowering.new_field(name, data_type), value })
        .collect();
    lowering.then(Operation::Expand { assignments, drops });
}
