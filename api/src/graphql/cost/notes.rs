//! Says in words what a flow's cost assumes and leaves out.

use braid_analysis::cost::{Basis, Estimate, Statistics};
use braid_analysis::statistics::{Contradiction, contradictions};
use braid_schema::{Flow, Operation, Step, StepId};

use crate::service::count;
use crate::service::measurements::Costing;

/// How far the steps' times and a run's duration may differ without a word.
const AGREEMENT: f64 = 1.5;
/// A default time beyond this comes of guesses that have run away.
const IMPLAUSIBLE_SECONDS: f64 = 3600.0;

pub(super) fn notes(costing: &Costing, estimate: &Estimate, elapsed: f64) -> Vec<String> {
    let flow = &costing.flow.model;
    let running = || flow.step_ids().map(|id| estimate.step(id)).filter(|step| !step.is_idle);
    let all = count(running().count(), "step");
    let mut notes = Vec::new();
    match (costing.carried_from, costing.summary.runs) {
        (Some(version), _) if costing.is_restored => {
            notes.push(format!("This version is the same flow as version {version}, and goes by its runs."));
        }
        (Some(version), _) => notes.push(format!(
            "The steps of this version have no runs. Those that do what they did in version {version} go by its runs."
        )),
        (None, 0) => notes.push("No run of this flow is recorded.".to_owned()),
        (None, _) => {}
    }
    if costing.is_divided {
        notes.push(
            "Only whole runs were timed. Their time is divided among the steps by default prices, as if they ran in turn, so the bottleneck is a guess."
                .to_owned(),
        );
    }
    // Steps that have moved since they were counted rightly disagree with their new neighbours.
    if costing.carried_from.is_none() || costing.is_restored {
        notes.extend(disagreement(flow, &contradictions(flow, &costing.measured)));
    }
    if let guessed @ 1.. = running().filter(|step| step.rows_basis == Basis::Default && step.rows > 0.0).count() {
        notes.push(format!("The rows of {guessed} of {all} rest on default sizes and selectivities."));
    }
    if let assumed @ 1.. = estimate.assumed().count() {
        let rows = Statistics::DEFAULT_ROWS;
        notes.push(format!("The default size of {rows} rows stands in for {}.", count(assumed, "dataset")));
    }
    if let priced @ 1.. = running().filter(|step| step.time_basis == Basis::Default).count() {
        notes.push(format!("The time of {priced} of {all} rests on defaults, and is uncalibrated."));
    }
    let may_join =
        |step: &Step| matches!(step.operation, Operation::Join { .. } | Operation::Lookup { .. } | Operation::Call(_));
    if flow.steps.iter().any(may_join)
        && running().any(|step| step.time_basis == Basis::Default && step.seconds > IMPLAUSIBLE_SECONDS)
    {
        notes.push(
            "Guessed rows multiply from join to join, and can put these times off by orders of magnitude.".to_owned(),
        );
    }
    if let partial @ 1.. = running().filter(|step| step.is_partial).count() {
        notes.push(format!("Work is left out in {partial} of {all}: opaque code, or a call that cannot be followed."));
    }
    let is_uncounted = |edge: &braid_schema::Edge| {
        let port = edge.output.as_deref().filter(|port| !edge.carries_rows() && *port != braid_schema::Edge::SUCCESS);
        port.is_some_and(|port| estimate.share(edge.from, port).is_none())
    };
    if flow.edges.iter().any(is_uncounted) {
        notes.push("Branches whose paths no run has counted are all taken to run.".to_owned());
    }
    let has_rounds = |step| costing.measured.step(step).is_some_and(|it| it.rounds.or(it.seconds).is_some());
    if flow.edges.iter().any(|edge| edge.back && !has_rounds(edge.to)) {
        notes.push("A loop whose rounds no run has counted is taken to run once.".to_owned());
    }
    notes.extend(costing.duration.filter(|_| !costing.is_what_if()).and_then(|it| gap(it, estimate, elapsed)));
    notes
}

fn disagreement(flow: &Flow, all: &[Contradiction]) -> Option<String> {
    let name = |id: StepId| flow.step(id).name.as_str();
    let first = match *all.first()? {
        Contradiction::Between { from, to, given, got } => {
            format!("\"{}\" gives {given:.0} rows, but \"{}\" gets {got:.0}", name(from), name(to))
        }
        Contradiction::Within { step, got, given } => {
            format!("\"{}\" cannot make {given:.0} rows of {got:.0}", name(step))
        }
    };
    Some(format!(
        "The counts disagree in {}: {first}. The runs may be those of another version, or their columns swapped.",
        count(all.len(), "place")
    ))
}

/// Between a run's measured duration and the times of its steps.
fn gap(duration: f64, estimate: &Estimate, elapsed: f64) -> Option<String> {
    let (work, is_measured) = (estimate.seconds(), estimate.basis() == Basis::Measured);
    if duration > AGREEMENT * work {
        let rest = if is_measured { "lie outside the steps" } else { "be a step that was not timed" };
        Some(format!(
            "The steps account for {work:.1} s of the {duration:.1} s that runs take, so the bottleneck may {rest}."
        ))
    } else if elapsed <= AGREEMENT * duration {
        None
    } else if is_measured {
        Some(
            "Runs end sooner than their steps' times allow, so the steps overlap. Give their blocked time too."
                .to_owned(),
        )
    } else {
        Some(format!(
            "Runs take only {duration:.1} s, so the steps overlap, or those that were not timed are priced too high."
        ))
    }
}
