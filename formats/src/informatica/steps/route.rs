//! Transformations that choose rows, or say what is to become of them.

use braid_schema::{Expr, Operation, Operator, Routing, SideEffect};

use super::ports::evaluate;
use crate::canvas::Outcome;
use crate::canvas::expression::not;
use crate::canvas::values::hold;
use crate::informatica::element::contains;
use crate::informatica::expression::Value;
use crate::informatica::mapping::{Action, Flag, Pipe, Step};
use crate::informatica::tool::{Lowering, keep_setting};

/// An empty condition is true.
fn condition(lowering: &mut Lowering<'_>, step: &mut Step<'_>, code: &str) -> Expr {
    evaluate(lowering, step, code).map_or(Expr::TRUE, Value::condition)
}

pub(super) fn filter(lowering: &mut Lowering<'_>, step: &mut Step<'_>) -> Outcome {
    let condition = condition(lowering, step, step.node.setting("Filter Condition"));
    lowering.then(Operation::Filter { condition });
    Ok(())
}

pub(super) fn router(lowering: &mut Lowering<'_>, step: &mut Step<'_>) -> Outcome {
    let node = step.node;
    let mut groups: Vec<_> = node.definition.element.into_iter().flat_map(|it| it.ordered("GROUP", "ORDER")).collect();
    groups.retain(|group| contains(group.get("TYPE"), "output"));
    groups.sort_by_key(|group| contains(group.get("TYPE"), "default"));
    let mut cases = Vec::new();
    for group in &groups {
        let is_default = contains(group.get("TYPE"), "default");
        cases
            .push((group.name().to_owned(), (!is_default).then(|| condition(lowering, step, group.get("EXPRESSION")))));
    }
    for (group, rows) in groups.iter().zip(lowering.route(Routing::Every, cases)) {
        step.exits.insert(group.name(), Pipe { stream: rows.stream, ..step.pipe.clone() });
    }
    for (place, port) in node.places().filter(|(_, port)| port.is_linked) {
        let input = node.port(port.get("REF_FIELD")).filter(|_| step.exits.contains_key(port.group));
        step.columns[place] = step.columns[input.ok_or("one of its outputs belongs to no group or no input")?];
    }
    Ok(())
}

/// It counts only in a session that is driven by the data, as a mapping with one is by default.
pub(super) fn update_strategy(lowering: &mut Lowering<'_>, step: &mut Step<'_>) -> Outcome {
    let (node, treatment) = (step.node, step.mapping.context.session.setting("Treat source rows as"));
    if !treatment.is_empty() && !contains(treatment, "data") {
        lowering.note("STRATEGY_IGNORED", format!("the session treats every row as \"{treatment}\""));
        return Ok(());
    }
    let value = evaluate(lowering, step, node.setting("Update Strategy Expression"));
    let value = value.map_or(Action::Insert.number(), Value::plain);
    step.pipe.flag = match &Action::possible(&value)[..] {
        [only] => Flag::Fixed(*only),
        actions => Flag::ByRow(hold(lowering, "row_type", None, value), actions.to_vec()),
    };
    if node.says("Forward Rejected Rows", "NO") {
        drop_rejects(lowering, &mut step.pipe.flag);
    }
    Ok(())
}

pub(super) fn drop_rejects(lowering: &mut Lowering<'_>, flag: &mut Flag) {
    let condition = match flag {
        Flag::Fixed(Action::Reject) => Expr::FALSE,
        Flag::ByRow(column, actions) if actions.contains(&Action::Reject) => {
            let condition = not(Expr::binary(Operator::NotDistinct, Expr::Column(*column), Action::Reject.number()));
            actions.retain(|action| *action != Action::Reject);
            if let [only] = actions[..] {
                *flag = Flag::Fixed(only);
            }
            condition
        }
        _ => return,
    };
    lowering.then(Operation::Filter { condition });
}

pub(super) fn transaction(lowering: &mut Lowering<'_>, step: &mut Step<'_>) -> Outcome {
    let value = evaluate(lowering, step, step.node.setting("Transaction Control Condition")).map(Value::plain);
    let is_commit = |result: &Expr| match result {
        Expr::Function { name, .. } => name.starts_with("informatica.tc_co"),
        other => matches!(other, Expr::Case { .. }) || *other == Expr::number(0),
    };
    let mut results: Vec<_> = value.iter().collect();
    while let Some(result) = results.pop() {
        if !is_commit(result) {
            return Err("it may roll rows back".into());
        }
        if let Expr::Case { branches, otherwise } = result {
            results.extend(branches.iter().map(|it| &it.then).chain([&**otherwise]));
        }
    }
    lowering.pass(SideEffect::None)?;
    if let Some(value) = value {
        let spelled = value.spell(&|column| lowering.builder.flow.column(column).name.to_lowercase());
        keep_setting(lowering, "transaction", spelled);
    }
    Ok(())
}
