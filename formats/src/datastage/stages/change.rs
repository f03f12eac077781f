//! Change Capture compares the rows before with the rows after, and says of each how it has changed. Change Apply makes
//! the rows after from the rows before and those changes. Difference is Change Capture with other defaults, and Compare
//! pairs rows by their places.

use braid_schema::{Branch, Expr, JoinKind, Operation, Operator};

use super::keys::{all_equal, key_values, keys, second_side};
use crate::canvas::expression::logic::negate;
use crate::canvas::expression::{cases, choose, is_in, is_null, not};
use crate::canvas::{Outcome, Slot, same_name};
use crate::datastage::expression::{Scope, own};
use crate::datastage::lowering::{HIDDEN, Lowering};
use crate::datastage::settings::Setting;

/// Each kind of change, with its usual code and whether such rows are kept unless the stage says otherwise.
const CHANGES: Changes = [("insert", 1, true), ("delete", 2, true), ("edit", 3, true), ("copy", 0, false)];

/// The same for Difference.
const DIFFERENCES: Changes = [("insert", 0, true), ("delete", 1, true), ("edit", 3, true), ("copy", 2, true)];

type Changes = [(&'static str, u8, bool); 4];

/// What a stage does with one kind of change.
struct Change {
    code: Expr,
    is_kept: bool,
}

pub(super) fn capture(lowering: &mut Lowering<'_>) -> Outcome {
    classify(lowering, CHANGES, lowering.stage().settings.text("selection"), code_field(lowering))
}

pub(super) fn difference(lowering: &mut Lowering<'_>) -> Outcome {
    let settings = &lowering.stage().settings;
    let field = settings.text_or("diffname", "diff");
    classify(lowering, DIFFERENCES, if settings.flag("allvalues") { "allvalues" } else { "" }, field)
}

fn classify(lowering: &mut Lowering<'_>, usual: Changes, selection: &str, field: &str) -> Outcome {
    let settings = &lowering.stage().settings;
    let [before, after] = lowering.stage().inputs[..] else { return Err("it does not have two inputs".into()) };
    let mut scope = lowering.begin_with(Some(after));
    let names = lowering.rows.names();
    if selection.starts_with("all") && !lowering.rows.wildcards().is_empty() {
        return Err("it compares all columns, and they are not known".into());
    }
    let others = |listed: &[&str]| -> Vec<_> {
        let is_other =
            |name: &&String| !listed.iter().flat_map(|it| settings.texts(it)).any(|own| same_name(own, name));
        names.iter().filter(is_other).map(|name| Setting { value: name.clone(), ..Setting::default() }).collect()
    };
    let (all_keys, all_values) = (others(&["value", "dropkey", "dropvalue"]), others(&["key", "dropvalue"]));
    let keys = if selection == "allkeys" { all_keys.iter().collect() } else { keys(lowering)? };
    let values = if selection == "allvalues" { all_values.iter().collect() } else { settings.all("value") };
    let compared = [&keys[..], &values].concat();
    let new = key_values(lowering, &compared);
    let (mut other, old) = second_side(lowering, before, &compared, &mut scope);
    if keys.is_empty() {
        return Err("it has no key".into());
    }
    let [insert, delete, edit, copy] = changes(lowering, usual);
    let (is_deleted, count) = (is_null(new[0].clone()), keys.len());
    let differs = |(old, new): (&Expr, &Expr)| not(Expr::binary(Operator::NotDistinct, old.clone(), new.clone()));
    let is_edited = Expr::any(old[count..].iter().zip(&new[count..]).map(differs));
    let mut branches = vec![Branch { when: is_null(old[0].clone()), then: insert.code.clone() }];
    branches.extend(delete.is_kept.then(|| Branch { when: is_deleted.clone(), then: delete.code.clone() }));
    branches.push(Branch { when: is_edited, then: edit.code.clone() });
    // A deleted row has only its values from before.
    let earlier: Vec<_> = names
        .iter()
        .filter(|_| delete.is_kept)
        .filter_map(|name| Some((name, other.slots[other.position(name)?].column)))
        .collect();
    let kind = if delete.is_kept { JoinKind::Full } else { JoinKind::Left };
    other.slots.iter_mut().filter(|slot| !slot.is_wildcard()).for_each(|slot| slot.name.insert(0, HIDDEN));
    lowering.attach(Operation::Join { kind, condition: all_equal(&new[..count], &old[..count]), sorted: false }, other);
    let code = Expr::Column(lowering.add(field, cases(branches, copy.code.clone()), None));
    let merged: Vec<_> = earlier
        .into_iter()
        .map(|(name, old)| (name, choose(is_deleted.clone(), Expr::Column(old), lowering.value(name))))
        .collect();
    for (name, value) in merged {
        lowering.replace(name, value, None);
    }
    lowering.settle();
    scope.add(lowering.link(after), &lowering.rows);
    if !(insert.is_kept && edit.is_kept && copy.is_kept) {
        let kept = [insert, delete, edit, copy].into_iter().filter(|it| it.is_kept).map(|it| it.code);
        lowering.then(Operation::Filter { condition: is_in(code.clone(), kept.collect()) });
    }
    ["changecode()", "diffcode()"].into_iter().for_each(|call| scope.make(call, code.clone()));
    lowering.finish(&scope)
}

pub(super) fn apply(lowering: &mut Lowering<'_>) -> Outcome {
    let [before, changed] = lowering.stage().inputs[..] else { return Err("it does not have two inputs".into()) };
    let (keys, mut scope) = (keys(lowering)?, lowering.begin_with(Some(before)));
    let old = key_values(lowering, &keys);
    let (mut other, new) = second_side(lowering, changed, &keys, &mut scope);
    let code = Expr::Column(lowering.on(&mut other, |lowering| lowering.column(code_field(lowering))));
    if !lowering.rows.wildcards().is_empty() {
        return Err("its columns are not known".into());
    }
    let [insert, delete, edit, _] = changes(lowering, CHANGES).map(|it| it.code);
    let given = |slot: &Slot| Some((slot.clone(), other.slots[other.position(&slot.name)?].column));
    let given: Vec<_> = lowering.rows.slots.iter().filter_map(given).collect();
    other.slots.iter_mut().for_each(|slot| slot.name.insert(0, HIDDEN));
    lowering.attach(Operation::Join { kind: JoinKind::Full, condition: all_equal(&old, &new), sorted: false }, other);
    lowering.then(Operation::Filter { condition: negate(is_in(code.clone(), vec![delete])) });
    let is_new = is_in(code, vec![insert, edit]);
    for (Slot { name, column }, new) in given {
        lowering.replace(&name, choose(is_new.clone(), Expr::Column(new), Expr::Column(column)), None);
    }
    lowering.finish(&Scope::default())
}

/// Its result is a function of the compared columns of both rows, and the codes that it is given are settings.
pub(super) fn compare(lowering: &mut Lowering<'_>) -> Outcome {
    let stage = lowering.stage();
    let [first, second] = stage.inputs[..] else { return Err("it does not have two inputs".into()) };
    let mut scope = lowering.begin_with(Some(first));
    let all =
        lowering.rows.names().into_iter().map(|value| Setting { value, ..Setting::default() }).collect::<Vec<_>>();
    let compared =
        Some(stage.settings.all("field")).filter(|it| !it.is_empty()).unwrap_or_else(|| all.iter().collect());
    let left = key_values(lowering, &compared);
    let (mut other, right) = second_side(lowering, second, &compared, &mut scope);
    let mut fields = Vec::new();
    for (side, rows) in [("first", &lowering.rows), ("second", &other)] {
        if !rows.wildcards().is_empty() {
            return Err("its columns are not known".into());
        }
        fields.push((side.to_owned(), own("record", rows.columns().into_iter().map(Expr::Column).collect()), None));
        fields.extend(rows.slots.iter().map(|it| (format!("{side}.{}", it.name), Expr::Column(it.column), None)));
    }
    fields.push(("result".to_owned(), own("compared", [left, right].concat()), None));
    let mut listed = stage.outputs.iter().flat_map(|link| &lowering.link(*link).columns);
    if listed.any(|column| fields.iter().all(|(name, ..)| !same_name(name, &column.name))) {
        return Err("its link does not say of each column whether it is the first row's or the second's".into());
    }
    let places = (lowering.row_number(), lowering.on(&mut other, |lowering| lowering.row_number()));
    let condition = Expr::binary(Operator::Equal, places.0, places.1);
    lowering.attach(Operation::Join { kind: JoinKind::Full, condition, sorted: false }, other);
    for name in ["eq", "gt", "lt", "first", "second", "abortondifference"] {
        lowering.keep_setting(name, stage.settings.text(name));
    }
    lowering.select(fields);
    lowering.finish(&Scope::by_name())
}

fn changes(lowering: &Lowering<'_>, usual: Changes) -> [Change; 4] {
    let settings = &lowering.stage().settings;
    usual.map(|(change, code, is_kept)| {
        let (own, choice) =
            (settings.text(&format!("{change}code")), settings.text(&format!("keep{change}drop{change}|drop{change}")));
        let code = if own.is_empty() { Expr::number(code) } else { lowering.constant(own) };
        Change { code, is_kept: if choice.is_empty() { is_kept } else { choice.starts_with("keep") } }
    })
}

fn code_field<'a>(lowering: &Lowering<'a>) -> &'a str {
    lowering.stage().settings.text_or("codefield", "change_code")
}
