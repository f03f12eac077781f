//! Steps that bring several streams together.

use braid_schema::{Branch, Column, ColumnId, Expr, JoinKind, Matching, Operation};

use crate::canvas::{MAX_FIELDS, Rows};
use crate::kettle::element::Element;
use crate::kettle::expression::condition::{self, equal};
use crate::kettle::expression::{Conversion, TEXT, cases, choose, is_null};
use crate::kettle::lowering::{Lowering, Outcome, Unsupported};

/// The named inputs come first, in their order.
pub(super) fn append(lowering: &mut Lowering<'_>, step: Element<'_>) -> Outcome {
    let paths = ["head_name", "tail_name", "steps/step/name|transforms/transform/name"];
    let mut parts: Vec<_> =
        paths.iter().flat_map(|path| step.texts(path)).filter_map(|name| lowering.input_from(name)).collect();
    parts.extend(lowering.take_inputs());
    lowering.rows = lowering.merge(parts, lowering.node().type_key() != "streamschema");
    Ok(())
}

pub(super) fn merge_join(lowering: &mut Lowering<'_>, step: Element<'_>) -> Outcome {
    let kind = join_kind(step)?;
    let (left_keys, right_keys) = (step.texts("keys_1/key"), step.texts("keys_2/key"));
    if left_keys.len() != right_keys.len() {
        return Err("its two sides have different numbers of keys".into());
    }
    let left = lowering.required_input(step.text("step1|transform1"))?;
    let mut right = lowering.required_input(step.text("step2|transform2"))?;
    lowering.start_from(vec![left]);
    lowering.separate(&mut right);
    let left_keys = lowering.values(left_keys);
    let right_keys = lowering.on(&mut right, |lowering| lowering.values(right_keys));
    lowering.combine(Operation::Join { kind, condition: all_equal(left_keys, right_keys), sorted: true }, right);
    Ok(())
}

pub(super) fn multiway_join(lowering: &mut Lowering<'_>, step: Element<'_>) -> Outcome {
    let kind = join_kind(step)?;
    let listed = step.texts("transforms/transform|transform");
    // By key, the values of the inputs so far, of which a full join may have left any NULL.
    let mut earlier: Vec<Vec<Expr>> = Vec::new();
    for (number, keys) in step.all("keys/key").into_iter().enumerate() {
        let name = listed.get(number).copied().unwrap_or_else(|| step.text(&format!("step{number}|transform{number}")));
        let Some(mut rows) = lowering.input_from(name) else { continue };
        refuse_wide_rows(lowering)?;
        lowering.separate(&mut rows);
        let keys = lowering.on(&mut rows, |lowering| lowering.values(keys.own_text().split(',').map(str::trim)));
        if earlier.is_empty() {
            lowering.start_from(vec![rows]);
            earlier = keys.into_iter().map(|key| vec![key]).collect();
            continue;
        }
        if keys.len() != earlier.len() {
            return Err("its inputs have different numbers of keys".into());
        }
        let shared = earlier.iter().map(|values| match &values[..] {
            [first, rest @ ..] if rest.is_empty() || kind == JoinKind::Inner => first.clone(),
            _ => Expr::function("coalesce", values.clone()),
        });
        let condition = all_equal(shared.collect(), keys.clone());
        lowering.combine(Operation::Join { kind, condition, sorted: true }, rows);
        earlier.iter_mut().zip(keys).for_each(|(values, key)| values.push(key));
    }
    if earlier.is_empty() { Err("it does not name its inputs".into()) } else { Ok(()) }
}

/// "Join rows": the product of all its inputs, the main one first, under a condition.
pub(super) fn product(lowering: &mut Lowering<'_>, step: Element<'_>) -> Outcome {
    let mut inputs: Vec<_> = lowering.input_from(step.text("main")).into_iter().collect();
    inputs.extend(lowering.take_inputs());
    let mut inputs = inputs.into_iter();
    lowering.start_from(inputs.next().into_iter().collect());
    let mut last = None;
    for mut rows in inputs {
        refuse_wide_rows(lowering)?;
        lowering.separate(&mut rows);
        lowering.combine(Operation::Join { kind: JoinKind::Inner, condition: Expr::TRUE, sorted: false }, rows);
        last = lowering.rows.stream.as_ref().map(|stream| stream.step);
    }
    let written = step.at("compare/condition");
    if condition::is_blank(written) {
        return Ok(());
    }
    // The condition names fields as they are called once all inputs are side by side.
    let test = condition::lower(lowering, written)?;
    match last.map(|step| &mut lowering.builder.flow.steps[step.index()].operation) {
        Some(Operation::Join { condition, .. }) => *condition = test,
        _ => _ = lowering.then(Operation::Filter { condition: test }),
    }
    Ok(())
}

/// "Merge rows (diff)": the compared row, or the reference row if that was deleted, with a flag.
pub(super) fn compare_rows(lowering: &mut Lowering<'_>, step: Element<'_>) -> Outcome {
    if !step.text("diff-field").is_empty()
        || !step.all("passthrough-field|passthrough-fields/passthrough-field").is_empty()
    {
        return Err("it adds more fields than its flag".into());
    }
    let reference = lowering.required_input(step.text("reference"))?;
    let mut compared = lowering.required_input(step.text("compare"))?;
    lowering.start_from(vec![reference]);
    lowering.separate(&mut compared);
    let (keys, values) = (step.texts("keys/key"), step.texts("values/value"));
    for name in compared.names().iter().map(String::as_str).chain(keys.iter().chain(&values).copied()) {
        if lowering.rows.may_have(name) {
            lowering.value(name);
        }
    }
    let names = lowering.rows.names();
    let side = |lowering: &mut Lowering<'_>| {
        let lists = [&keys, &values].map(|list| lowering.values(list.iter().copied()));
        let mut all = lowering.values(names.iter().map(String::as_str));
        all.extend(lowering.rows.wildcards().first().copied().map(Expr::Column));
        (lists, all, is_null(Expr::Column(mark(lowering))))
    };
    let ([old_keys, old_values], old, is_new) = side(lowering);
    let ([new_keys, new_values], new, is_deleted) = lowering.on(&mut compared, side);
    let condition = all_equal(old_keys, new_keys);
    lowering.combine(Operation::Join { kind: JoinKind::Full, condition, sorted: true }, compared);
    lowering.rows.slots.clear();
    for (name, (old, new)) in names.iter().map(String::as_str).chain([Column::WILDCARD]).zip(old.into_iter().zip(new)) {
        let data_type = lowering.type_of(&old);
        lowering.add(name, choose(is_deleted.clone(), old, new), data_type);
    }
    let flags = [(is_new, "new"), (is_deleted, "deleted"), (all_equal(old_values, new_values), "identical")];
    let flag = cases(flags.map(|(when, flag)| Branch { when, then: Expr::text(flag) }).to_vec(), Expr::text("changed"));
    lowering.add_named(step.text("flag_field"), flag, Some(TEXT));
    lowering.project();
    Ok(())
}

/// Of several rows with one key, the last counts.
pub(super) fn stream_lookup(lowering: &mut Lowering<'_>, step: Element<'_>) -> Outcome {
    let mut side = lowering.required_input(step.text("from"))?;
    lowering.read_input();
    lowering.separate(&mut side);
    let keys = step.all("lookup/key");
    let own = lowering.values(keys.iter().map(|key| key.text("name")));
    let other = lowering.on(&mut side, |lowering| lowering.values(keys.iter().map(|key| key.text("field"))));
    let lookup = Operation::Lookup { condition: all_equal(own, other), matching: Matching::Last, required: false };
    look_up(lowering, lookup, side, &step.all("lookup/value"), None);
    Ok(())
}

/// Applies a lookup, and keeps of the other side only the listed values, renamed and with their defaults.
/// `matched` is a column of that side that is never NULL in a match.
pub(super) fn look_up(
    lowering: &mut Lowering<'_>,
    lookup: Operation,
    mut side: Rows,
    values: &[Element<'_>],
    mut matched: Option<ColumnId>,
) {
    let may_miss = matches!(lookup, Operation::Lookup { required: false, .. });
    let has_default = |value: &Element<'_>| may_miss && !value.text("default").is_empty();
    let found = lowering.on(&mut side, |lowering| {
        let found = lowering.values(values.iter().map(|value| value.text("name")));
        if matched.is_none() && values.iter().any(has_default) {
            matched = Some(mark(lowering));
        }
        lowering.settle();
        found
    });
    lowering.then_with(lookup, side.stream.take());
    lowering.rows.dropped = side.columns();
    lowering.rows.dropped.extend(matched);
    for (value, found) in values.iter().zip(found) {
        let name = value.text("rename|name");
        let conversion = Conversion::to(lowering.type_of(&found).or(Conversion::of(*value).to));
        // A column from behind a wildcard would be dropped with it.
        let keeps_column = name == value.text("name") && side.wildcards().is_empty();
        match (matched.filter(|_| has_default(value)), found) {
            (Some(matched), found) => {
                let default = lowering.setting(value.text("default"), &conversion);
                lowering.add(name, choose(is_null(Expr::Column(matched)), default, found), conversion.to);
            }
            (None, Expr::Column(column)) if keeps_column => lowering.rows.push(name, column),
            (None, found) => _ = lowering.add(name, found, conversion.to),
        }
    }
}

/// A hidden column that tells a row of this side from the NULLs that stand in for none.
fn mark(lowering: &mut Lowering<'_>) -> ColumnId {
    let column = lowering.new_column("is_present", None);
    lowering.assign(column, Expr::TRUE);
    column
}

fn refuse_wide_rows(lowering: &Lowering<'_>) -> Outcome {
    if lowering.rows.slots.len() > MAX_FIELDS {
        Err(format!("its rows have more than {MAX_FIELDS} fields").into())
    } else {
        Ok(())
    }
}

fn all_equal(left: Vec<Expr>, right: Vec<Expr>) -> Expr {
    Expr::all(left.into_iter().zip(right).map(|(left, right)| equal(left, right)))
}

fn join_kind(step: Element<'_>) -> Result<JoinKind, Unsupported> {
    Ok(match step.word("join_type").as_str() {
        "inner" => JoinKind::Inner,
        "left outer" => JoinKind::Left,
        "right outer" => JoinKind::Right,
        "full outer" => JoinKind::Full,
        other => return Err(format!("it has the unknown join type \"{other}\"").into()),
    })
}
