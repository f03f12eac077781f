//! All that a price depends on, beside the flow.

use std::collections::BTreeMap;

use braid_schema::{Dataset, DatasetKey, Flow};

use super::{Basis, Engine, Estimate, Measured, Statistics};

#[derive(Clone, Copy)]
pub struct Model<'a> {
    pub statistics: &'a Statistics,
    pub measured: &'a Measured,
    pub engine: Engine,
    pub what_if: &'a WhatIf,
    pub callees: &'a Callees,
}

/// Other sizes of the inputs.
#[derive(Debug, Clone, PartialEq)]
pub struct WhatIf {
    pub rows: BTreeMap<DatasetKey, f64>,
    /// Multiplies the rows of every other table and file.
    pub scale: f64,
}

/// The flows that a job calls, by name.
pub type Callees = BTreeMap<String, Callee>;

/// What one run of a called flow costs.
#[derive(Debug, Clone, PartialEq)]
pub struct Callee {
    pub seconds: f64,
    pub elapsed: f64,
    /// Its time under the what-if, over its time without.
    pub growth: f64,
    pub basis: Basis,
    pub is_partial: bool,
    pub assumed: Vec<Dataset>,
}

static AS_IT_IS: WhatIf = WhatIf { rows: BTreeMap::new(), scale: 1.0 };
static NO_CALLEES: Callees = Callees::new();

impl<'a> Model<'a> {
    pub fn new(statistics: &'a Statistics, measured: &'a Measured, engine: Engine) -> Self {
        Self { statistics, measured, engine, what_if: &AS_IT_IS, callees: &NO_CALLEES }
    }
}

impl Callee {
    pub fn of(flow: &Flow, estimate: &Estimate) -> Self {
        Self {
            seconds: estimate.seconds(),
            elapsed: estimate.critical_path(flow).seconds,
            growth: 1.0,
            basis: estimate.basis(),
            is_partial: estimate.is_partial(),
            assumed: estimate.assumed().cloned().collect(),
        }
    }
}

impl Default for WhatIf {
    fn default() -> Self {
        AS_IT_IS.clone()
    }
}

impl WhatIf {
    pub(super) fn none() -> &'static Self {
        &AS_IT_IS
    }

    /// The rows that a dataset would have, if they are not its `present` ones.
    pub(super) fn rows(&self, dataset: &Dataset, present: f64) -> Option<f64> {
        let named = if self.rows.is_empty() { None } else { self.rows.get(&dataset.key()).copied() };
        named.or((self.scale != 1.0 && dataset.is_stored()).then_some(present * self.scale))
    }
}
