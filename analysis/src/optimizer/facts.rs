//! What the cost model expects of each step of a flow as it is: all that the optimizer knows of statistics.

use braid_schema::{Flow, Operation, StepId};
use serde::{Deserialize, Serialize};

use crate::cost::{Basis, Engine, Model, price};
use crate::statistics::{Correlations, selector};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Facts {
    pub(super) engine: Engine,
    pub(super) steps: Vec<StepFacts>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct StepFacts {
    pub counts: Counts,
    pub seconds: f64,
    /// Its rows rest on no guess.
    pub is_counted: bool,
    pub is_timed: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Counts {
    pub rows_in: Vec<f64>,
    pub rows: f64,
    /// For a filter behind another: the part of the rows that it would keep if it came first.
    pub alone: Option<f64>,
    /// A router's cases with a condition. Empty unless all were counted.
    pub cases: Vec<Case>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Case {
    pub port: String,
    pub share: f64,
    /// The time to test it, beside that of the average case.
    pub weight: f64,
}

impl Facts {
    pub fn new(flow: &Flow, model: &Model<'_>, correlations: &Correlations) -> Self {
        let (estimate, topology) = (price(flow, model), flow.topology());
        let name = |step: StepId| match &flow.step(step).operation {
            Operation::Filter { condition } => Some(selector(flow, condition)),
            _ => None,
        };
        let alone = |id: StepId| {
            let (own, earlier) = (name(id)?, name(topology.inputs(id).first()?.from)?);
            Some(correlations.unconditional(&earlier, &own)?[1])
        };
        let of_step = |id: StepId| {
            let step = estimate.step(id);
            let (rows_in, cases) = (estimate.rows_in(id).to_vec(), cases(flow, id, model).unwrap_or_default());
            let has_time = model.measured.step(id).is_some_and(|forecast| forecast.seconds.is_some());
            StepFacts {
                counts: Counts { rows_in, rows: step.rows, alone: alone(id), cases },
                seconds: step.seconds,
                is_counted: step.rows_basis != Basis::Default,
                is_timed: has_time || step.time_basis != Basis::Default,
            }
        };
        Self { engine: model.engine, steps: flow.step_ids().map(of_step).collect() }
    }

    pub(super) fn step(&self, step: StepId) -> &StepFacts {
        &self.steps[step.index()]
    }

    pub(super) fn seconds(&self) -> f64 {
        self.steps.iter().fold(0.0, |sum, step| sum + step.seconds)
    }
}

fn cases(flow: &Flow, id: StepId, model: &Model<'_>) -> Option<Vec<Case>> {
    let Operation::Router { cases, .. } = &flow.step(id).operation else { return None };
    let tested = cases.iter().filter(|case| case.condition.is_some());
    let paths: Vec<_> = tested.map(|case| model.measured.step(id)?.path(&case.port)).collect::<Option<_>>()?;
    let total: Option<f64> = paths.iter().map(|path| path.seconds_per_row).sum();
    let mean = total.filter(|total| *total > 0.0).map(|total| total / paths.len() as f64);
    let weight = |seconds: Option<f64>| seconds.zip(mean).map_or(1.0, |(seconds, mean)| seconds / mean);
    Some(
        paths
            .iter()
            .map(|it| Case { port: it.port.clone(), share: it.share, weight: weight(it.seconds_per_row) })
            .collect(),
    )
}
