//! Turns what runs measured into forecasts (Böhm, *Cost-Based Optimization of Integration Flows*, §3.3.3 and §3.3.4).
//!
//! `naming` finds the steps that a report means, and `run` holds what one run says of them. A `summary` folds the runs
//! of a version, in the order of their time, into one `series` for each statistic and into the `correlation` table. Its
//! size does not depend on their number. `crate::cost` prices flows with its forecasts.

mod contradiction;
mod correlation;
mod naming;
mod run;
mod series;
mod settings;
mod summary;
#[cfg(test)]
mod tests;
mod trend;

pub use contradiction::{Contradiction, contradictions, never_adds_rows};
pub use correlation::{Correlation, Correlations, selector};
pub use naming::{Misfit, StepNames, StepReport};
pub use run::{Conflict, Observation, PathCount, Run};
pub use series::Series;
pub use settings::{Method, Settings};
pub use summary::Summary;
pub use trend::{Direction, Trend};

pub use crate::cost::Measured;
