//! Turns fragments that recur into subflows with parameters.
//!
//! The [`CandidateIndex`] mines the flows' outlines, in which a step of the file is one part, labelled by its form:
//! what it does, with all that a parameter could hold left blank. `fragment` sorts the places of each closed pattern
//! into those that can share a subflow, and `rank` orders the resulting [`Candidate`]s and plans for the estate.
//!
//! [`extract`] carries one out. It cuts each occurrence out as a `piece`, finds their `template`, and leaves a call
//! whose body is the piece itself, so that [`Flow::inlined`] gives the caller back exactly.

mod align;
mod candidate;
mod form;
mod fragment;
mod host;
mod index;
mod large;
mod members;
mod outlet;
mod outline;
mod piece;
mod rank;
mod replace;
mod subflow;
mod template;
#[cfg(test)]
mod tests;

use braid_schema::{Expr, Flow, StepId};
pub use candidate::{Candidate, Exclusion};
use host::Host;
pub use index::{CandidateEntry, CandidateIndex, Candidates};
pub(crate) use outlet::{case_of, first_cases};
use piece::Piece;
pub use rank::{Planned, Ranked};
pub use subflow::Subflow;
use template::{Pieces, Template};

use crate::patterns::Patterns;

/// The paper counts the closed patterns of fewer than ten steps.
pub const PAPER_MAX_STEPS: usize = 9;

/// A valid flow, and the occurrences of one fragment in it. The steps of all occurrences correspond by position.
pub struct Caller<'a> {
    pub flow: &'a Flow,
    pub occurrences: Vec<Vec<StepId>>,
}

pub struct Extraction {
    pub subflow: Flow,
    pub parameters: Vec<Parameter>,
    /// Each caller, with calls in the place of its occurrences.
    pub callers: Vec<Flow>,
}

/// Something in which the occurrences differ.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Parameter {
    pub name: String,
    pub kind: ParameterKind,
    /// One for each occurrence. A name is a text.
    pub values: Vec<Expr>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum ParameterKind {
    /// A constant or a variable. The subflow has the parameter's variable in its place.
    Value,
    /// The name of a table or file. This and the following stand in the subflow as `${parameter}`.
    Dataset,
    /// A dataset's namespace.
    Connection,
    /// The name of a column.
    Field,
}

/// Why steps cannot give way to a call.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    pub obstacle: Obstacle,
    pub message: String,
    /// The step at fault, if there is one.
    step: Option<StepId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Obstacle {
    PathLeavesAndReturns,
    OpaqueSettingsDiffer,
    StepsDiffer,
    TiedToOtherSteps,
    SeveralStarts,
    OutputsMeet,
    NeedsMoreParameters,
}

impl Refusal {
    fn new(obstacle: Obstacle, message: String) -> Self {
        Self { obstacle, message, step: None }
    }
}

/// Makes one subflow of the occurrences, which the callers call by `name`.
pub fn extract(name: &str, title: &str, callers: &[Caller<'_>]) -> Result<Extraction, Refusal> {
    let hosts: Vec<_> = callers.iter().map(|caller| Host::new(caller.flow)).collect();
    let mut pieces = Vec::new();
    for (caller, host) in callers.iter().zip(&hosts) {
        for steps in &caller.occurrences {
            host.check(steps)?;
            pieces.push(Piece::cut(host, steps));
        }
    }
    let pieces = Pieces::new(pieces);
    let template = Template::of(&pieces)?;
    let subflow = template.subflow(title, &pieces.all);
    subflow.validate().map_err(|invalid| Refusal::new(Obstacle::TiedToOtherSteps, invalid.message))?;
    let callee = Subflow::new(name, &subflow);
    let callers = callers.iter().map(|it| callee.call_from(it.flow, &it.occurrences)).collect::<Result<_, _>>()?;
    Ok(Extraction { subflow, parameters: template.parameters, callers })
}

/// What a flow adds to the paper's maintenance size: its steps, without a subflow's ports.
pub fn maintenance_size(flow: &Flow) -> usize {
    flow.steps.iter().filter(|step| !(flow.subflow && piece::is_border(&step.operation))).count()
}

/// The steps that go when each of so many occurrences becomes one call, less those of the new subflow.
pub fn saving(steps: usize, occurrences: usize) -> usize {
    (occurrences * steps.saturating_sub(1)).saturating_sub(steps)
}

/// The paper's estimate: the saving of every pattern at once, as if none overlapped and all could be cut out.
pub fn potential_saving(patterns: &Patterns<'_>) -> usize {
    patterns.iter().map(|pattern| saving(pattern.score() / pattern.support(), pattern.support())).sum()
}
