//! The stages that give or use the order of rows.

use braid_schema::{Expr, Operation, Operator, SortKey};

use super::keys::{key_values, keys};
use crate::canvas::Outcome;
use crate::datastage::expression::as_value;
use crate::datastage::lowering::Lowering;
use crate::datastage::settings::Setting;

/// NULL comes first unless a key says otherwise.
pub(in crate::datastage) fn order_by(lowering: &mut Lowering<'_>, keys: &[&Setting], is_unique: bool) {
    let values = key_values(lowering, keys);
    let key = |(key, value): (&&Setting, &Expr)| SortKey {
        value: value.clone(),
        descending: matches!(key.detail("ascdesc"), "desc" | "dsc"),
        nulls_first: key.detail("nulls") != "last",
    };
    lowering.then(Operation::Sort { keys: keys.iter().zip(&values).map(key).collect() });
    if is_unique {
        distinct(lowering, values, true);
    }
}

fn distinct(lowering: &mut Lowering<'_>, values: Vec<Expr>, sorted: bool) {
    let mut keys: Vec<_> = values.into_iter().map(|value| lowering.hold("key", value)).collect();
    keys.dedup();
    lowering.then(Operation::Distinct { keys, sorted });
}

pub(super) fn sort(lowering: &mut Lowering<'_>) -> Outcome {
    let (settings, keys, mut scope) = (&lowering.stage().settings, keys(lowering)?, lowering.begin());
    order_by(lowering, &keys, settings.flag("unique"));
    let presorted: Vec<_> = keys.iter().copied().filter(|key| !key.detail("sortedclustered").is_empty()).collect();
    for (flag, name, keys) in [("flagkey", "keyChange", &keys), ("flagcluster", "clusterKeyChange", &presorted)] {
        if settings.flag(flag) {
            let partition = key_values(lowering, keys);
            let number = lowering.in_order("row_number", "row_number", Vec::new(), partition);
            let column = lowering.add(name, as_value(Expr::binary(Operator::Equal, number, Expr::number(1))), None);
            scope.make(&format!("{name}()"), Expr::Column(column));
        }
    }
    lowering.finish(&scope)
}

/// Turns the order of the rows round.
fn reverse(lowering: &mut Lowering<'_>) {
    let value = lowering.row_number();
    lowering.then(Operation::Sort { keys: vec![SortKey { value, descending: true, nulls_first: false }] });
}

pub(super) fn remove_duplicates(lowering: &mut Lowering<'_>) -> Outcome {
    let (keys, scope) = (keys(lowering)?, lowering.begin());
    if lowering.stage().settings.text("keep") == "last" {
        reverse(lowering);
    }
    let values = key_values(lowering, &keys);
    distinct(lowering, values, false);
    lowering.finish(&scope)
}

/// They count in each partition.
pub(super) fn head_or_tail(lowering: &mut Lowering<'_>) -> Outcome {
    let (stage, scope) = (lowering.stage(), lowering.begin());
    let settings = &stage.settings;
    if stage.vendor_type == "PxTail" {
        reverse(lowering);
    }
    let count = settings.text_or("nrecs", "10");
    let count = (!settings.flag("all")).then(|| lowering.constant(count));
    let offset = settings.flag("skip").then(|| lowering.constant(settings.text("skip")));
    lowering.then(Operation::Limit { count, offset });
    lowering.keep_setting("period", settings.text("period"));
    lowering.keep_setting("in each", "partition");
    lowering.finish(&scope)
}
