//! Holds GraphQL requests to the limits. A request's text is measured before it runs, and its answer as it is made.
//! An answer that has grown large waits for a forecast of what it will come to, so that most refusals come early.

mod allowance;
mod forecast;
mod meter;
mod outline;
mod request;
#[cfg(test)]
mod tests;
mod weights;

pub(super) use allowance::Allowance;
use async_graphql::{Context, Value};
use braid_schema::Limit;
pub(super) use meter::Metering;
pub(super) use request::check;
pub(crate) use request::check_body;

use crate::error::{Code, Error, Result};

/// About what a value takes in memory, besides its text.
const VALUE_BYTES: usize = 100;

pub(super) fn allowance<'a>(context: &Context<'a>) -> &'a Allowance {
    context.data_unchecked()
}

/// The list, if the answer has room for it. A field that is a list itself must pass its own items here, and no others.
pub(super) fn allowed<T>(context: &Context<'_>, items: impl IntoIterator<Item = T>) -> Result<Vec<T>> {
    let items = allowance(context).take(items)?;
    Ok(if forecast::counts_at_once(context, items.len()) { Vec::new() } else { items })
}

fn memory(value: &Value) -> usize {
    let inside = match value {
        Value::String(text) => text.len(),
        Value::List(items) => items.iter().map(memory).sum(),
        Value::Object(members) => members.iter().map(|(name, member)| name.len() + memory(member)).sum(),
        _ => 0,
    };
    VALUE_BYTES + inside
}

fn too_much(limit: Limit) -> Error {
    let (rule, unit, advice) = match limit {
        Limit::QueryDepth => ("a request nests at most", "deep", ", and no fragment may hold itself"),
        Limit::QueryFields => ("a request selects at most", "fields", ""),
        Limit::QueryAliases => ("a request has at most", "aliases", ""),
        Limit::RequestValues => ("a request holds at most", "values", ": send less at once"),
        Limit::AnswerItems => ("an answer holds at most", "items", ": ask for less at once"),
        Limit::AnswerWork => ("the computed fields of an answer weigh at most", "", ": ask for less at once"),
        _ => ("an answer takes at most", "of memory", ": ask for less at once"),
    };
    Code::LimitExceeded.because(limit.refusal(rule, unit) + advice)
}
