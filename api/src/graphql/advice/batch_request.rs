//! Finds the input and the columns that a question about batches names.

use std::sync::Arc;

use async_graphql::{Enum, InputObject};
use braid_analysis::Cancel;
use braid_analysis::advice::Subject;
use braid_analysis::advice::batching::{self, BatchCost, MAX_KEYS, Messages};
use braid_schema::{ColumnId, Dataset, Flow, StepId};

use super::batching::Batching;
use super::ranges::{COUNT, SECONDS};
use crate::error::{Code, Error, Result};
use crate::graphql::arguments::{number, whole};

/// The most names that a refusal offers.
const MAX_OFFERED: usize = 20;

pub(super) struct BatchRequest {
    pub rate: f64,
    pub latency_limit: f64,
    pub goal: BatchGoal,
    pub input: Option<String>,
    pub keys: Option<Vec<String>>,
    pub distinct: Vec<DistinctValuesInput>,
    pub least_saving: f64,
    pub cost: Option<BatchCostInput>,
}

#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "batching::Goal")]
pub(super) enum BatchGoal {
    /// The shortest wait that keeps up.
    LeastLatency,
    /// The longest wait that meets the limit, as when flows share a machine.
    LeastWork,
}

#[derive(InputObject)]
pub(super) struct DistinctValuesInput {
    /// Of the input.
    column: String,
    /// How many different ones messages have in it.
    values: i32,
}

/// A batch of `n` messages takes `sharedSeconds + n * messageSeconds`.
#[derive(InputObject)]
pub(super) struct BatchCostInput {
    shared_seconds: f64,
    message_seconds: f64,
}

impl BatchRequest {
    pub fn answer(self, model: Arc<Flow>, subject: Subject<'_>, cancel: &Cancel) -> Result<Batching> {
        let cost = self.cost.as_ref().map(BatchCostInput::checked).transpose()?;
        let Some((input, columns)) = self.input(subject.flow)? else {
            let why = "it reads no rows of its own that could be messages; a job's callees may".to_owned();
            return Ok(Batching::new(model, Err(why), false));
        };
        let column = |name: &String| {
            let name_of = |column: &ColumnId| &subject.flow.column(*column).name;
            let found = columns.iter().find(|column| name_of(column).eq_ignore_ascii_case(name.trim()));
            found.copied().ok_or_else(|| unknown("the input has no column", name, columns.iter().map(name_of)))
        };
        let mut keys = self.keys.map(|keys| keys.iter().map(column).collect::<Result<Vec<_>>>()).transpose()?;
        if let Some(keys) = &mut keys {
            keys.sort_unstable();
            keys.dedup();
            if keys.len() > MAX_KEYS {
                return Err(Code::InvalidInput.because(format!("`keys` holds at most {MAX_KEYS} columns")));
            }
        }
        let distinct =
            self.distinct.iter().map(|it| Ok((column(&it.column)?, whole("values", it.values, COUNT)? as u64)));
        let Self { rate, latency_limit, least_saving, .. } = self;
        let (goal, distinct) = (self.goal.into(), distinct.collect::<Result<_>>()?);
        let options = batching::Options { rate, latency_limit, goal, keys, distinct, least_saving, cost };
        let found = Messages::of(subject, input, cancel).and_then(|messages| Ok((messages.batch(&options)?, messages)));
        Ok(Batching::new(model, found, options.cost.is_some()))
    }

    fn input<'f>(&self, flow: &'f Flow) -> Result<Option<(StepId, &'f [ColumnId])>> {
        let inputs = batching::inputs(flow);
        let Some(name) = &self.input else { return Ok(inputs.first().map(|(step, _, columns)| (*step, *columns))) };
        let is_meant = |(step, dataset, _): &&(StepId, &Dataset, _)| {
            let mut names = [&dataset.name, &flow.step(*step).name].into_iter().chain(&flow.step(*step).origin);
            names.any(|known| known.eq_ignore_ascii_case(name.trim()))
        };
        let found = inputs.iter().find(is_meant).map(|(step, _, columns)| Some((*step, *columns)));
        found.ok_or_else(|| unknown("the flow has no input", name, inputs.iter().map(|(_, dataset, _)| &dataset.name)))
    }
}

impl BatchCostInput {
    fn checked(&self) -> Result<BatchCost> {
        let shared = number("sharedSeconds", self.shared_seconds, SECONDS)?;
        Ok(BatchCost::linear(shared, number("messageSeconds", self.message_seconds, SECONDS)?))
    }
}

fn unknown<'a>(problem: &str, name: &str, known: impl Iterator<Item = &'a String>) -> Error {
    let known: Vec<&str> = known.take(MAX_OFFERED).map(String::as_str).collect();
    let offer = if known.is_empty() { String::new() } else { format!("; it has {}", known.join(", ")) };
    Code::InvalidInput.because(format!("{problem} \"{name}\"{offer}"))
}
