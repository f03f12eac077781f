//! The activities that run a job or a routine, and how their callees are found.

use braid_schema::{Call, Operation};

use super::value;
use crate::canvas::Outcome;
use crate::datastage::library::JOB;
use crate::datastage::lowering::{Lowering, is_macro};

/// What the editors call a new activity, before its number.
const STOCK_NAMES: [&str; 5] =
    ["Run DataStage job", "Run Pipelines job", "Run Pipelines component", "Job_Activity", "Routine_Activity"];

pub(super) fn run_job(lowering: &mut Lowering<'_>) -> Outcome {
    let stage = lowering.stage();
    if stage.settings.has("computed.job") {
        return Err("an expression chooses its job".into());
    }
    let written = stage.settings.text("jobname");
    let name = if written.is_empty() { likely_flow(lowering) } else { Some(flow_of(written).unwrap_or(written)) };
    let Some(name) = name else { return run_routine(lowering, "") };
    let found: Vec<_> = lowering.tool.library.find(JOB, name).into_iter().map(|it| it.flow).collect();
    let mut call = lowering.call_to(name, &found);
    if written.is_empty() {
        lowering.warn("GUESSED_CALLEE", format!("the file does not say what it runs, which is taken to be \"{name}\""));
        call.guessed = !call.missing;
    }
    run(lowering, call)
}

/// The job that runs a flow is named after it.
fn flow_of(job: &str) -> Option<&str> {
    [".DataStage job", ".DataStage sequence"].iter().find_map(|end| job.strip_suffix(end))
}

/// The flow that a node without a job's id is named after, or else the only one among those that the editor has shown
/// that takes the node's arguments.
fn likely_flow<'a>(lowering: &Lowering<'a>) -> Option<&'a str> {
    let stage = lowering.stage();
    // The copy of a node has a number after its name.
    let original = stage.name.rsplit_once('-').filter(|(_, number)| number.parse::<u32>().is_ok());
    let shown: Vec<_> = stage.settings.texts("shownjob").into_iter().map(|job| flow_of(job).unwrap_or(job)).collect();
    let named =
        flow_of(original.map_or(&stage.name, |(name, _)| name)).or(shown.iter().copied().find(|it| *it == stage.name));
    let given: Vec<_> =
        stage.arguments.iter().map(|(name, _)| name).filter(|it| !is_macro(it) && !it.starts_with('$')).collect();
    // One that is not among the files may take them as well.
    let may_fit = |flow: &&str| {
        lowering.tool.library.parameters(flow).is_none_or(|own| given.iter().all(|name| own.contains(name)))
    };
    named.or_else(|| match shown.into_iter().filter(may_fit).collect::<Vec<_>>()[..] {
        [only] => Some(only),
        _ => None,
    })
}

pub(super) fn run_routine(lowering: &mut Lowering<'_>, name: &str) -> Outcome {
    let own = lowering.stage().name.trim_end_matches(|it: char| it.is_ascii_digit() || " _-".contains(it));
    let call = match name.trim_start_matches("DSU.") {
        "" if STOCK_NAMES.contains(&own) => return Err("the file does not say what it runs".into()),
        // An activity is mostly named after what it runs.
        "" => {
            lowering.warn("MISSING_CALLEE", "the file does not say what it runs");
            Call { callee: lowering.stage().name.clone(), missing: true, ..Call::default() }
        }
        name => lowering.call_to(name, &[]),
    };
    run(lowering, call)
}

fn run(lowering: &mut Lowering<'_>, mut call: Call) -> Outcome {
    let (design, stage) = (lowering.tool.design, lowering.stage());
    for (name, code) in stage.given().filter(|(name, _)| !design.parameter_sets.contains(name)) {
        call.arguments.insert(name.clone(), value(lowering, code));
    }
    lowering.then(Operation::Call(call));
    Ok(())
}
