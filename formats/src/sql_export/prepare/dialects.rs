//! The dialect that each step was written in, which differs between the steps of a multi-flow.

use std::borrow::Cow;

use braid_schema::{Dialect, Expr, Flow, Step, StepId};

use crate::sql_export::value::casts_alike;
use crate::sql_export::{Options, Refusal};

/// Notes each step's position in its `engine`, which an export does not use, since inlining renumbers the steps.
pub(super) fn numbered<'a>(flow: &'a Flow, options: &Options) -> Cow<'a, Flow> {
    let mut flow = Cow::Borrowed(flow);
    for position in 0..options.step_dialects.len() {
        flow.to_mut().steps[position].engine = Some(position.to_string());
    }
    flow
}

/// For each step of a flow that was [`numbered`].
pub(super) fn of_steps(flow: &Flow, options: &Options) -> Result<Vec<Option<Dialect>>, (StepId, Refusal)> {
    let of_step = |id| {
        let step = flow.step(id);
        let position = step.engine.as_ref().and_then(|it| it.parse::<usize>().ok());
        let mut dialects = position.and_then(|it| options.step_dialects.get(it)).into_iter().flatten().copied();
        let Some(first) = dialects.next() else { return Ok(options.written_in) };
        match dialects.find(|other| !means_the_same(step, first, *other)) {
            Some(other) => Err((
                id,
                format!(
                    "flows in {} and {} share it, and its cast differs between them; \
                     pick the alternative \"sources\" for one",
                    first.title(),
                    other.title()
                ),
            )),
            None => Ok(Some(first)),
        }
    };
    flow.step_ids().map(of_step).collect()
}

fn means_the_same(step: &Step, a: Dialect, b: Dialect) -> bool {
    step.operation.subexpressions().all(|part| !matches!(part, Expr::Cast { to, .. } if !casts_alike(to, a, b)))
}
