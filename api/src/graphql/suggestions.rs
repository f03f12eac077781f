//! What the estate can offer to a flow under construction.

use std::sync::Arc;

use async_graphql::{Context, Enum, SimpleObject};
use braid_analysis::suggestions as found;
use braid_store::StoredFlow;

use super::arguments::at_least;
use super::flow::Flow;
use super::limits::allowed;
use super::page::page_size;
use super::service;
use super::step::Step;
use crate::error::Result;

#[derive(SimpleObject)]
pub(super) struct Suggestions {
    /// The closest fit first.
    subflows: Vec<SubflowSuggestion>,
    /// The steps whose rows are neither written nor handed on, and those that give a query's result.
    open_ends: Vec<OpenEnd>,
    /// A list was cut at `first`.
    has_more: bool,
    /// The work budget ended, so a subflow that fits may be missing.
    truncated: bool,
}

#[derive(SimpleObject)]
struct SubflowSuggestion {
    /// One that a refactoring made, or a mapping.
    subflow: Flow,
    fit: SubflowFit,
    /// The steps that a call would take the place of, or the open end that would feed it.
    steps: Vec<Step>,
    /// In name order.
    arguments: Vec<SuggestedArgument>,
    /// The columns that it takes.
    inputs: Vec<ColumnMatch>,
    /// The columns that it makes under another name than the steps do.
    renames: Vec<ColumnMatch>,
    /// How many flows call it.
    caller_count: usize,
    /// False if a column that it takes can only be among the draft's unknown ones.
    certain: bool,
    /// Why it fits, in words for people. The wording may change between releases.
    reason: String,
}

#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "found::Fit")]
enum SubflowFit {
    /// The steps do all that the subflow does.
    Replaces,
    /// The steps do what it begins with, and stop at an open end.
    Completes,
    /// An open end has the columns that it takes.
    Follows,
}

#[derive(SimpleObject)]
struct SuggestedArgument {
    name: String,
    /// What the steps have in its place. Null if they do not tell.
    value: Option<String>,
    /// What one of the subflow's callers gives.
    example: Option<String>,
}

#[derive(SimpleObject)]
struct ColumnMatch {
    /// The subflow's name for the column.
    subflow: String,
    /// The draft's. Null if it can only be among its unknown columns.
    draft: Option<String>,
}

#[derive(SimpleObject)]
struct OpenEnd {
    step: Step,
    /// The longest context first, then the greatest confidence.
    next_steps: Vec<NextStep>,
}

#[derive(SimpleObject)]
struct NextStep {
    /// The step's type in its tool, or its kind if no tool drew it.
    label: String,
    /// The labels along a path to the open end, which is the last. Empty if only steps of its kind were found.
    context: Vec<String>,
    /// The flows in which it follows the context. Those with one fingerprint count once.
    support: usize,
    /// The flows that hold the context, counted alike.
    context_support: usize,
    /// `support` over `contextSupport`.
    confidence: f64,
    /// The first by name of the flows in which it follows.
    example_flow: Flow,
    example_step: Step,
}

pub(super) async fn resolve(
    context: &Context<'_>,
    flow: &Arc<StoredFlow>,
    min_support: i32,
    first: i32,
) -> Result<Suggestions> {
    let (min_support, first) = (at_least(1, "minSupport", min_support)?, page_size(Some(first))?);
    let (found, flows) = service(context).suggestions(flow.clone(), min_support, first).await?;
    let columns = |columns: Vec<found::ColumnMatch>| {
        allowed(context, columns.into_iter().map(|it| ColumnMatch { subflow: it.subflow, draft: it.draft }))
    };
    let subflow = |fit: found::SubflowFit| {
        let argument = |found::Argument { name, value, example }| SuggestedArgument { name, value, example };
        Ok(SubflowSuggestion {
            subflow: Flow::now(&flows[&fit.subflow]),
            fit: fit.fit.into(),
            steps: allowed(context, fit.steps.into_iter().map(|step| Step::of(&flow.model, step)))?,
            arguments: allowed(context, fit.arguments.into_iter().map(argument))?,
            inputs: columns(fit.inputs)?,
            renames: columns(fit.renames)?,
            caller_count: fit.callers,
            certain: fit.certain,
            reason: fit.reason,
        })
    };
    let next_step = |next: found::NextStep| NextStep {
        label: next.label.to_string(),
        support: next.support,
        context_support: next.context_support,
        confidence: next.confidence(),
        example_flow: Flow::now(&flows[&next.example.0]),
        example_step: Step::of(&flows[&next.example.0].model, next.example.1),
        context: next.context,
    };
    let open_end = |end: found::OpenEnd| {
        let next_steps = allowed(context, end.next_steps.into_iter().map(next_step))?;
        Ok(OpenEnd { step: Step::of(&flow.model, end.step), next_steps })
    };
    Ok(Suggestions {
        subflows: found.subflows.into_iter().map(subflow).collect::<Result<_>>()?,
        open_ends: found.open_ends.into_iter().map(open_end).collect::<Result<_>>()?,
        has_more: found.has_more,
        truncated: found.truncated,
    })
}
