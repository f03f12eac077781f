//! The triggers that lead from one activity to the next: ports of control edges, or cases of a router.

use braid_schema::{Edge, Expr, Operator, Routing};

use super::is_classic;
use crate::canvas::Rows;
use crate::datastage::design::{Design, Link, Stage, Trigger};
use crate::datastage::expression::{Scope, pipeline, volatile};
use crate::datastage::lowering::Lowering;

/// The outcome on which a link is followed, unless a router decides that.
pub(in crate::datastage) fn outcome(design: &Design, link: &Link) -> Option<&'static str> {
    match link.trigger {
        Trigger::Success => Some(Edge::SUCCESS),
        Trigger::Failure => Some(Edge::FAILURE),
        Trigger::Otherwise if !has_router(design, &design.stages[link.from]) => Some(Edge::FAILURE),
        _ => None,
    }
}

/// Success and failure need no router, and neither does "otherwise" beside success.
pub(super) fn has_router(design: &Design, stage: &Stage) -> bool {
    let triggers = || stage.outputs.iter().map(|link| &design.links[*link].trigger);
    let has = |wanted: Trigger| triggers().any(|trigger| *trigger == wanted);
    triggers()
        .any(|it| matches!(it, Trigger::Status(_) | Trigger::Condition(_) | Trigger::Returned(_) | Trigger::Unknown(_)))
        || (has(Trigger::Otherwise) && (has(Trigger::Failure) || !has(Trigger::Success)))
}

/// Every link whose trigger holds is followed.
pub(super) fn route(lowering: &mut Lowering<'_>) {
    let (design, stage) = (lowering.tool.design, lowering.stage());
    lowering.rows = Rows::default();
    if !has_router(design, stage) {
        return;
    }
    let activity = (lowering.builder.flow.steps.len() > lowering.tool.first_step).then(|| lowering.last_step());
    let has_otherwise = stage.outputs.iter().any(|link| design.links[*link].trigger == Trigger::Otherwise);
    let status = |name: &str| Expr::binary(Operator::Equal, volatile("status", Vec::new()), Expr::text(name));
    let mut routed = Vec::new();
    for &link in &stage.outputs {
        let condition = match &design.links[link].trigger {
            Trigger::Otherwise => None,
            Trigger::Status(name) => Some(status(name)),
            Trigger::Condition(code) if is_classic(stage) => Some(lowering.condition(code, &Scope::default())),
            Trigger::Condition(code) => Some(pipeline::lower(lowering, code)),
            Trigger::Returned(test) => {
                Some(lowering.condition(&format!("{}.$ReturnValue {test}", stage.name), &Scope::default()))
            }
            Trigger::Unknown(text) => Some(lowering.unknown(text, Vec::new())),
            Trigger::Success if has_otherwise => Some(status("Completed")),
            Trigger::Failure if has_otherwise => Some(status("Failed")),
            _ if activity.is_none() => Some(Expr::TRUE),
            _ => {
                lowering.current.sent.push((link, Rows { stream: activity.map(Into::into), ..Rows::default() }));
                continue;
            }
        };
        routed.push((condition.is_none(), condition, link));
    }
    // The order of the links means nothing, and those with one condition share a port.
    routed.sort();
    let groups: Vec<_> = routed.chunk_by(|a, b| a.1 == b.1).collect();
    let port = |number, is_last| if is_last { "otherwise".to_owned() } else { format!("case {number}") };
    let cases = groups.iter().zip(1..).map(|(group, number)| (port(number, group[0].0), group[0].1.clone())).collect();
    let ports = lowering.after(activity, |lowering| lowering.route(Routing::Every, cases));
    for (group, rows) in groups.into_iter().zip(ports) {
        lowering.current.sent.extend(group.iter().map(|(.., link)| (*link, rows.clone())));
    }
}
