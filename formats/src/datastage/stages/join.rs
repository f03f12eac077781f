//! Join, Merge and Funnel. The engine sorts their inputs itself where they need it.

use braid_schema::{JoinKind, Operation};

use super::keys::{all_equal, key_values, keys, second_side};
use super::sort;
use crate::canvas::{Outcome, Rows};
use crate::datastage::expression::Scope;
use crate::datastage::lowering::{HIDDEN, Lowering};

pub(super) fn join(lowering: &mut Lowering<'_>) -> Outcome {
    let (stage, keys) = (lowering.stage(), keys(lowering)?);
    let kind = match stage.settings.text("operator") {
        "" | "innerjoin" => JoinKind::Inner,
        "leftouterjoin" => JoinKind::Left,
        "rightouterjoin" => JoinKind::Right,
        "fullouterjoin" => JoinKind::Full,
        other => return Err(format!("its kind of join, \"{other}\", is not known").into()),
    };
    let mut scope = lowering.begin_with(stage.inputs.first().copied());
    let mut left = key_values(lowering, &keys);
    for &link in stage.inputs.iter().skip(1) {
        let (mut other, right) = second_side(lowering, link, &keys, &mut scope);
        let condition = all_equal(&left, &right);
        // Without a mapping, a key is that of the side that is kept. A full join gives both.
        for key in keys.iter().map(|key| key.text()) {
            if kind == JoinKind::Full {
                rename(&mut lowering.rows, key, "leftRec_");
                rename(&mut other, key, "rightRec_");
            } else if kind == JoinKind::Right {
                rename(&mut lowering.rows, key, &HIDDEN.to_string());
            }
        }
        lowering.attach(Operation::Join { kind, condition, sorted: false }, other);
        if kind == JoinKind::Right {
            left = right;
        }
    }
    lowering.finish(&scope)
}

fn rename(rows: &mut Rows, name: &str, prefix: &str) {
    rows.position(name).into_iter().for_each(|place| rows.slots[place].name.insert_str(0, prefix));
}

/// The first link out gets the masters, and each further one the rows of an update link that match no master.
pub(super) fn merge(lowering: &mut Lowering<'_>) -> Outcome {
    let (stage, keys) = (lowering.stage(), keys(lowering)?);
    let drops = stage.settings.text("dropbadmasterskeepbadmasters") == "dropBadMasters";
    let kind = if drops { JoinKind::Inner } else { JoinKind::Left };
    let mut scope = lowering.begin_with(stage.inputs.first().copied());
    let left = key_values(lowering, &keys);
    let masters = lowering.rows.stream.clone();
    for (place, &link) in stage.inputs.iter().enumerate().skip(1) {
        let (updates, right) = second_side(lowering, link, &keys, &mut scope);
        let condition = all_equal(&left, &right);
        if let Some(&rejects) = stage.outputs.get(place) {
            let (mut unmatched, condition) = (updates.clone(), condition.clone());
            let anti_join = Operation::Join { kind: JoinKind::Anti, condition, sorted: false };
            lowering.on(&mut unmatched, |lowering| lowering.then_with(anti_join, masters.clone()));
            lowering.deliver(rejects, unmatched, &Scope::by_name());
        }
        lowering.attach(Operation::Join { kind, condition, sorted: false }, updates);
    }
    let rows = std::mem::take(&mut lowering.rows);
    stage.outputs.first().into_iter().for_each(|link| lowering.deliver(*link, rows.clone(), &scope));
    Ok(())
}

pub(super) fn funnel(lowering: &mut Lowering<'_>) -> Outcome {
    let stage = lowering.stage();
    let parts = stage.inputs.iter().map(|link| lowering.receive(*link)).collect();
    lowering.rows = lowering.merge(parts, false);
    if stage.settings.text("operator") == "sortfunnel" {
        sort::order_by(lowering, &keys(lowering)?, false);
    }
    lowering.finish(&Scope::default())
}
