//! What the estate can offer to a flow under construction: subflows that fit it, and the steps that usually come next.
//!
//! [`SuggestionIndex`] follows the estate a flow at a time. A question looks at the contexts of the draft's open ends
//! and at the subflows, never at the other flows.

mod budget;
mod draft;
mod embed;
mod feed;
mod index;
mod next;
mod outline;
mod subflow;
mod unify;

use std::sync::Arc;

use braid_schema::StepId;
pub use index::{SuggestionEntry, SuggestionIndex};
pub use outline::{DrawnStep, Outline};

#[derive(Debug, Clone, Copy)]
pub struct SuggestionQuery<'a> {
    /// The draft's name, so that a subflow is not suggested to itself.
    pub name: &'a str,
    /// The fewest distinct flows in which a next step must follow its context.
    pub min_support: usize,
    /// The most subflows, and the most next steps for each open end.
    pub first: usize,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Suggestions {
    /// The closest fit first.
    pub subflows: Vec<SubflowFit>,
    pub open_ends: Vec<OpenEnd>,
    /// A list was cut at `first`.
    pub has_more: bool,
    /// The work budget ended, so a subflow that fits may be missing.
    pub truncated: bool,
}

/// A step whose rows go nowhere yet.
#[derive(Debug, Clone, PartialEq)]
pub struct OpenEnd {
    pub step: StepId,
    /// The longest context first, then the greatest confidence.
    pub next_steps: Vec<NextStep>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct NextStep {
    /// See [`DrawnStep::label`].
    pub label: Arc<str>,
    /// The labels along a path to the open end, which is the last. Empty if only the end's kind was found.
    pub context: Vec<String>,
    /// The distinct flows in which it follows the context.
    pub support: usize,
    /// The distinct flows that hold the context.
    pub context_support: usize,
    /// The first of those flows by name, and the step in it.
    pub example: (Arc<str>, StepId),
}

#[derive(Debug, Clone, PartialEq)]
pub struct SubflowFit {
    pub subflow: Arc<str>,
    pub fit: Fit,
    /// The draft's steps that a call would take the place of, or the open end that would feed it.
    pub steps: Vec<StepId>,
    /// By name.
    pub arguments: Vec<Argument>,
    /// The columns that it takes.
    pub inputs: Vec<ColumnMatch>,
    /// The columns that it makes under another name than the draft does.
    pub renames: Vec<ColumnMatch>,
    /// How many flows call it.
    pub callers: usize,
    /// False if a column that it takes can only be among the draft's unknown ones.
    pub certain: bool,
    pub reason: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    /// The steps do all that the subflow does.
    Replaces,
    /// The steps do what it begins with, and stop at an open end.
    Completes,
    /// An open end has the columns that it takes.
    Follows,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Argument {
    pub name: String,
    /// What the draft has in its place, if the matched steps tell.
    pub value: Option<String>,
    /// What one of its callers gives.
    pub example: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct ColumnMatch {
    /// The subflow's name for the column.
    pub subflow: String,
    /// The draft's, if it is known to have it.
    pub draft: Option<String>,
}

impl NextStep {
    /// The share of the flows with the context in which this follows it.
    pub fn confidence(&self) -> f64 {
        self.support as f64 / self.context_support as f64
    }
}

#[cfg(test)]
mod tests;
