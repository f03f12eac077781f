//! The forecasts for a flow's steps. Each can travel with its step into a rewritten flow or a later version.

use braid_schema::{Flow, Operation, StepId};

use super::rows::selectivity_base;
use super::{Basis, Engine, Model, Statistics, price};
use crate::diff::unchanged_steps;

/// Empty for a flow that never ran.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Measured {
    /// By step index.
    pub steps: Vec<StepForecast>,
}

/// What the next run is expected to measure. Whatever is `None` is left to the defaults.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct StepForecast {
    /// How many runs told of it.
    pub runs: u64,
    pub rows_in: Vec<Option<f64>>,
    pub rows_out: Option<f64>,
    /// Rows out over rows in, and for a join over the product of its inputs. It decides the rows when those change.
    pub selectivity: Option<f64>,
    pub seconds: Option<f64>,
    pub wait: Option<f64>,
    pub rounds: Option<f64>,
    pub paths: Vec<PathForecast>,
    /// The best that can be said of its counts, and of its time.
    pub rows_basis: Basis,
    pub time_basis: Basis,
    /// Its time is a part of that of a vendor's step which became several.
    pub is_apportioned: bool,
    /// Where it stood when it was measured.
    pub baseline: Option<Baseline>,
    /// A rewrite has added it, so it is priced at the pace of the steps that were measured.
    pub is_inserted: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct PathForecast {
    pub port: String,
    /// Of its step's rows. In a job, of the times that its step runs.
    pub share: f64,
    /// To test its condition on a row that reaches it.
    pub seconds_per_row: Option<f64>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Baseline {
    /// What the steps before it gave, and what it got. Reports can disagree on that.
    pub(super) arriving: Vec<f64>,
    pub(super) rows_in: Vec<f64>,
    /// The `C` of Eq. 3.1.
    pub abstract_cost: f64,
    /// Of its inputs. What is scaled from a guess is a guess.
    pub(super) basis: Basis,
}

impl Measured {
    /// Notes for each forecast the rows and the abstract cost that it belongs to. They hold for this `engine` only.
    pub fn new(flow: &Flow, steps: Vec<StepForecast>, statistics: &Statistics, engine: Engine) -> Self {
        let mut measured = Self { steps };
        if measured.steps.iter().all(|step| *step == StepForecast::default()) {
            return Self::default();
        }
        let estimate = price(flow, &Model::new(statistics, &measured, engine));
        for (id, step) in flow.step_ids().zip(&mut measured.steps) {
            let (operation, inputs) = (&flow.step(id).operation, &estimate.inputs[id.index()]);
            let is_bounded = matches!(operation, Operation::Limit { .. })
                || matches!(operation, Operation::Aggregate { keys, .. } if keys.is_empty());
            let base = selectivity_base(operation, &inputs.rows).filter(|base| *base > 0.0 && !is_bounded);
            step.selectivity = step.rows_out.zip(base).map(|(rows, base)| rows / base);
            step.baseline = Some(Baseline {
                arriving: inputs.arriving.clone(),
                rows_in: inputs.rows.clone(),
                abstract_cost: estimate.step(id).abstract_cost,
                basis: if inputs.rows.is_empty() { estimate.step(id).rows_basis } else { inputs.basis },
            });
        }
        measured
    }

    pub fn step(&self, step: StepId) -> Option<&StepForecast> {
        self.steps.get(step.index())
    }

    /// For a rewritten flow. `origins` has for each of its steps the one that it stands for, if any.
    pub fn mapped(&self, origins: &[Option<StepId>]) -> Self {
        let forecast = |origin: &Option<StepId>| match origin {
            Some(origin) => self.step(*origin).cloned().unwrap_or_default(),
            None => StepForecast { is_inserted: true, ..StepForecast::default() },
        };
        Self { steps: origins.iter().map(forecast).collect() }
    }

    /// For a later version. A step that does something else than before starts without a forecast.
    pub fn carried(&self, before: &Flow, after: &Flow) -> Self {
        let mut carried = self.mapped(&unchanged_steps(before, after));
        for step in &mut carried.steps {
            (step.rows_basis, step.time_basis) = (Basis::Scaled, Basis::Scaled);
        }
        carried
    }
}

impl StepForecast {
    pub fn path(&self, port: &str) -> Option<&PathForecast> {
        self.paths.iter().find(|path| path.port == port)
    }

    /// Its seconds for each unit of abstract cost.
    pub fn pace(&self) -> Option<f64> {
        Some(self.seconds? / Some(self.baseline.as_ref()?.abstract_cost).filter(|cost| *cost > 0.0)?)
    }
}
