//! The joiner and the union, whose rows all leave flagged for insert.

use std::collections::HashMap;

use braid_schema::{Assignment, Expr, JoinKind, Operation, Operator};

use super::ports::evaluate;
use super::sort::folded;
use crate::canvas::Outcome;
use crate::informatica::mapping::{Flag, Step};
use crate::informatica::tool::Lowering;

/// The detail rows are the first input. An outer join is named after the side whose unmatched rows are *dropped*.
pub(super) fn joiner(lowering: &mut Lowering<'_>, step: &mut Step<'_>) -> Outcome {
    let node = step.node;
    let (Some(detail), Some(master)) = (step.input("").cloned(), step.input("MASTER").cloned()) else {
        return Err("it lacks its master or its detail rows".into());
    };
    let kind = match node.setting("Join Type").to_lowercase().split(' ').next() {
        Some("normal") => JoinKind::Inner,
        Some("master") => JoinKind::Left,
        Some("detail") => JoinKind::Right,
        Some("full") => JoinKind::Full,
        _ => return Err("its type of join is unknown".into()),
    };
    let mut side = master.rows();
    if !detail.roots.is_disjoint(&master.roots) {
        lowering.on(&mut side, |lowering| copy_master(lowering, step));
    }
    lowering.rows = detail.rows();
    let mut condition = evaluate(lowering, step, node.setting("Join Condition")).ok_or("it has no condition")?.truth();
    if node.says("Case Sensitive String Comparison", "NO") {
        condition.transform(&mut |part| {
            if let Expr::Apply { operator: Operator::Equal, arguments } = part {
                arguments.iter_mut().for_each(|it| *it = folded(lowering, it.clone()));
            }
        });
    }
    lowering.then_with(Operation::Join { kind, condition, sorted: node.says("Sorted Input", "YES") }, side.stream);
    super::note_scope(lowering, node);
    step.pipe.flag = Flag::default();
    Ok(())
}

/// Rows that are joined with themselves need columns of their own on one side.
fn copy_master(lowering: &mut Lowering<'_>, step: &mut Step<'_>) {
    let places = step.node.with_role("MASTER");
    let drops = step.columns_of(places.iter().copied());
    lowering.then(Operation::Project { columns: drops.clone() });
    let flow = &mut lowering.builder.flow;
    let copy = |&old| Assignment { column: flow.add_column(flow.column(old).clone()), value: Expr::Column(old) };
    let assignments: Vec<_> = drops.iter().map(copy).collect();
    let copies: HashMap<_, _> = drops.iter().copied().zip(assignments.iter().map(|it| it.column)).collect();
    places.into_iter().for_each(|place| step.columns[place] = step.columns[place].map(|old| copies[&old]));
    lowering.then(Operation::Derive { assignments, drops });
}

/// Each input group has the output's ports, in their order.
pub(super) fn union(lowering: &mut Lowering<'_>, step: &mut Step<'_>) -> Outcome {
    let node = step.node;
    let outputs = node.with_role("OUTPUT");
    let mut groups: HashMap<_, Vec<_>> = HashMap::new();
    node.places()
        .filter(|(_, it)| it.has("INPUT"))
        .for_each(|(place, it)| groups.entry(it.group).or_default().push(place));
    let groups: Vec<_> = step.inputs.iter().filter_map(|(group, _)| groups.get(group)).collect();
    if groups.len() < step.inputs.len() || groups.iter().any(|ports| ports.len() != outputs.len()) {
        return Err("its groups do not have the same ports".into());
    }
    let field = |(turn, &place): (usize, &usize)| {
        (node.ports[place].column(), groups.iter().map(|ports| step.columns[ports[turn]]).collect())
    };
    let fields = outputs.iter().enumerate().map(field).collect();
    lowering.union(step.inputs.iter().map(|(_, pipe)| pipe.rows()).collect(), fields);
    for (place, slot) in outputs.into_iter().zip(std::mem::take(&mut lowering.rows.slots)) {
        step.columns[place] = Some(slot.column);
    }
    step.pipe.flag = Flag::default();
    Ok(())
}
