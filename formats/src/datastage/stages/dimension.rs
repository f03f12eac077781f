//! Slowly Changing Dimension: looks rows up in a dimension, sends the changes to it along one link, and sends the
//! rows with their surrogate keys along the other.

use braid_schema::{Expr, Operation, Operator};

use super::lookup;
use crate::canvas::Outcome;
use crate::canvas::expression::{choose, is_null, not};
use crate::datastage::design::{Link, Role};
use crate::datastage::expression::{as_value, volatile};
use crate::datastage::lowering::Lowering;

const SURROGATE_KEY: u8 = 1;
const TYPE_1: u8 = 3;
const TYPE_2: u8 = 4;

pub(super) fn dimension(lowering: &mut Lowering<'_>) -> Outcome {
    let stage = lowering.stage();
    let is_update = |link: &Link| match link.sender.text("outputlink") {
        "" => link.columns.iter().any(|column| column.purpose != 0),
        kind => kind == "D",
    };
    let reference = stage.inputs.iter().copied().find(|link| lowering.link(*link).role == Role::Reference);
    let update = stage.outputs.iter().copied().find(|link| is_update(lowering.link(*link)));
    let (reference, update) = reference.zip(update).ok_or("it lacks the links from and to its dimension")?;
    let mut scope = lowering.begin().computing();
    let is_new = is_null(lookup::reference(lowering, reference, &mut scope)?);
    let stored_name = |name: &str| format!("{}.{name}", lowering.tool.design.links[reference].name);
    let columns: Vec<_> =
        lowering.link(update).columns.iter().map(|column| (column, stored_name(&column.name))).collect();
    let purpose =
        |name: &str, own: u8| lowering.tool.design.links[reference].column(name).map_or(own, |it| it.purpose.max(own));
    let purposes: Vec<_> = columns.iter().map(|(column, _)| purpose(&column.name, column.purpose)).collect();
    let mut values: Vec<_> = columns.iter().map(|(column, _)| lowering.derivation(column, &scope)).collect();
    let differs = |wanted: u8| {
        let tracked = columns.iter().zip(&values).zip(&purposes).filter(|(_, purpose)| **purpose == wanted);
        let changes = tracked.filter_map(|(((_, stored), value), _)| Some((scope.get(stored)?, value.clone())));
        changes.map(|(old, new)| not(Expr::binary(Operator::NotDistinct, old, new))).collect::<Vec<_>>()
    };
    let (is_inserted, overwritten) = (Expr::any([vec![is_new], differs(TYPE_2)].concat()), differs(TYPE_1));
    let is_inserted = Expr::Column(lowering.hold("is_inserted", is_inserted));
    let is_changed = Expr::any([vec![is_inserted.clone()], overwritten].concat());
    // A row that is only overwritten keeps all but its type 1 columns.
    let mut current = scope.clone();
    for (((column, stored), value), purpose) in columns.iter().zip(&mut values).zip(purposes) {
        if let Some(old) = scope.get(stored).filter(|_| purpose != TYPE_1) {
            *value = choose(is_inserted.clone(), value.clone(), old);
        }
        if purpose == SURROGATE_KEY {
            *value = Expr::Column(lowering.hold(&column.name, value.clone()));
        }
        current.set(stored, value.clone());
    }
    let rows = lowering.rows.clone();
    lowering.then(Operation::Filter { condition: is_changed });
    // A type 2 change also sends the old row, with the values that mark it as expired.
    let mut fields = Vec::new();
    for ((column, _), value) in columns.into_iter().zip(values) {
        let expiry = (!column.expiry.is_empty()).then(|| as_value(lowering.expression(&column.expiry, &scope)));
        let value =
            expiry.into_iter().fold(value, |value, it| choose(volatile("is_expired_row", Vec::new()), it, value));
        fields.push((column.name.clone(), value, column.data_type.clone()));
    }
    lowering.select(fields);
    let changes = std::mem::take(&mut lowering.rows);
    lowering.current.sent.push((update, changes));
    for &link in stage.outputs.iter().filter(|link| **link != update) {
        lowering.deliver(link, rows.clone(), &current);
    }
    Ok(())
}
