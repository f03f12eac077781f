//! Job sequences and orchestration pipelines: what each activity does.

mod calls;
mod script;
mod triggers;

use braid_schema::{Expr, Opaque, SideEffect};
use calls::{run_job, run_routine};
pub(super) use triggers::outcome;
use triggers::{has_router, route};

use super::design::Stage;
use super::expression::{Scope, as_value, own, pipeline, volatile};
use super::lowering::Lowering;
use super::stages::{Lower, opaque_settings};
use crate::canvas::{Outcome, Rows, StepType};

pub(super) const ACTIVITIES: &[StepType<Lower>] = &[
    StepType::new(&["CJSJobActivity", "run-datastage-job", "run-pipeline-job"], "A call, with its arguments", run_job),
    StepType::new(
        &["CJSRoutineActivity", "run-pipelines-component"],
        "A call that is missing, since code has no flow",
        |it| run_routine(it, it.stage().settings.text("routinename|cataloguename|component")),
    ),
    StepType::new(
        &["run-bash-script"],
        "Plain [shell commands](formats.md#shell-commands), or a missing call if migration wrote it for a routine",
        script::lower,
    ),
    StepType::new(&["CJSUserVarsActivity", "control-user-variables"], "A write to each variable", set_variables),
    StepType::new(&["CJSCondition"], "A router", |lowering| {
        if has_router(lowering.tool.design, lowering.stage()) { Ok(()) } else { lowering.pass(SideEffect::None) }
    }),
    StepType::new(
        &["CJSSequencer", "wait-sequencer-all", "wait-sequencer-any"],
        "A step that waits for all its links, or with the setting `waits for` for any",
        sequencer,
    ),
    StepType::new(
        &["CJSStartLoopActivity", "control-sequential-for", "control-parallel-for"],
        "A write to the loop's counter",
        start_loop,
    ),
    StepType::new(&["CJSEndLoopActivity", "loop-end"], "The start of the back edge", |it| it.pass(SideEffect::None)),
    StepType::new(&["control-break"], "A step with the setting `ends`", |it| {
        pass(it, SideEffect::None, "ends", "loop")
    }),
    StepType::new(&["CJSExceptionHandler"], "A start with the setting `on`", |it| {
        pass(it, SideEffect::Start, "on", "failure")
    }),
    StepType::new(&["CJSWaitFileActivity", "wait-file"], "A wait", |lowering| {
        pass(lowering, SideEffect::Wait, "file", lowering.stage().settings.text("filename|file"))
    }),
    StepType::new(&["CJSMailActivity", "send-email", "send-email-datastage"], "A notification", |it| {
        it.pass(SideEffect::Notify)
    }),
    StepType::new(&["CJSTerminatorActivity", "control-terminator"], "An abort", |it| it.pass(SideEffect::Abort)),
];

pub(super) fn lower(lowering: &mut Lowering<'_>) -> Outcome {
    let lower = StepType::find(ACTIVITIES, &lowering.stage().vendor_type);
    lower.ok_or("it runs code, or does something that Braid has no meaning for")?(lowering)?;
    route(lowering);
    Ok(())
}

pub(super) fn opaque(lowering: &mut Lowering<'_>) {
    let settings = opaque_settings(lowering);
    lowering.opaque(Opaque { settings, ..Opaque::default() }, Vec::new());
    route(lowering);
}

/// Whether it is an activity of a job sequence, whose expressions are BASIC.
fn is_classic(stage: &Stage) -> bool {
    stage.vendor_type.starts_with("CJS")
}

fn value(lowering: &mut Lowering<'_>, code: &str) -> Expr {
    match code.trim() {
        "" => Expr::text(""),
        code if is_classic(lowering.stage()) => as_value(lowering.expression(code, &Scope::default())),
        code => pipeline::lower(lowering, code),
    }
}

fn pass(lowering: &mut Lowering<'_>, effect: SideEffect, setting: &str, value: &str) -> Outcome {
    lowering.pass(effect)?;
    lowering.keep_setting(setting, value);
    Ok(())
}

fn set_variables(lowering: &mut Lowering<'_>) -> Outcome {
    let (stage, mut earlier) = (lowering.stage(), None);
    for variable in &stage.variables {
        let name = if is_classic(stage) { format!("{}.{}", stage.name, variable.name) } else { variable.name.clone() };
        let value = value(lowering, &variable.derivation);
        lowering.rows = Rows::default();
        earlier = Some(lowering.after(earlier, |lowering| lowering.set_variable(&name, value)));
    }
    if earlier.is_none() { lowering.pass(SideEffect::None) } else { Ok(()) }
}

fn sequencer(lowering: &mut Lowering<'_>) -> Outcome {
    let stage = lowering.stage();
    let is_any = stage.vendor_type.ends_with("any") || stage.settings.text("sequencertype") == "1";
    pass(lowering, SideEffect::None, "waits for", if is_any && stage.inputs.len() > 1 { "any" } else { "" })
}

fn start_loop(lowering: &mut Lowering<'_>) -> Outcome {
    let stage = lowering.stage();
    let mut operand = |names: &str| {
        let computed: Vec<_> = names.split('|').map(|name| format!("computed.{name}")).collect();
        match (stage.settings.text(&computed.join("|")), stage.settings.text(names)) {
            ("", "") => None,
            ("", written) => Some(lowering.constant(written)),
            (code, _) => Some(pipeline::lower(lowering, code)),
        }
    };
    let range = operand("numericloopstart|fromvalue|start|from").zip(operand("numericloopend|tovalue|end|to"));
    let list = operand("delimitedloopvalues|listvalues|valueslist|over|text");
    // A sequence keeps the values of the other kind of loop too.
    let kind = stage.settings.text("looptype");
    let values = match (list.filter(|_| kind != "0"), range.filter(|_| kind != "1")) {
        (Some(list), None) => own("each", [list].into_iter().chain(operand("delimiter|separator")).collect()),
        (None, Some((first, last))) => own(
            "count",
            vec![first, last, operand("numericloopincrement|stepvalue|step").unwrap_or_else(|| Expr::number(1))],
        ),
        _ => lowering.unknown("the values of the loop", Vec::new()),
    };
    let name = if is_classic(stage) { &stage.name } else { stage.settings.text("nodeid") };
    lowering.set_variable(&format!("{name}.$Counter"), values);
    Ok(())
}

impl Lowering<'_> {
    /// `activity.member`: a user variable, a loop's counter, or something that an activity has left behind.
    pub(in crate::datastage) fn activity_variable(&self, activity: &str, member: &str) -> Expr {
        match member.strip_prefix('$').filter(|fact| *fact != "Counter") {
            Some(fact) if activity == self.stage().name => volatile(fact, Vec::new()),
            Some(fact) => volatile(fact, vec![Expr::text(activity)]),
            None => Expr::Variable(format!("{activity}.{member}")),
        }
    }
}
