//! What the importers of drawn flows share: Kettle, Hop, Informatica, DataStage, SSIS and Talend.
//!
//! An importer reads its file into a [`Drawing`], and [`run`] gives it a [`Lowering`], in which each vendor step becomes
//! steps of the flow. What a vendor step means is the importer's alone.

pub(crate) mod catalog;
mod drawing;
pub(crate) mod expression;
mod fields;
mod inputs;
mod lowering;
mod operations;
mod order;
pub(crate) mod respell;
mod rows;
pub(crate) mod shell;
mod sql;
mod step_types;
#[cfg(test)]
pub(crate) mod testing;
#[cfg(test)]
mod tests;
pub(crate) mod values;
mod variables;

pub(crate) use drawing::{Drawing, Link};
pub(crate) use lowering::{Lowered, Lowering, MAX_FIELDS, Origin, Outcome, Tool, Unsupported, run};
pub(crate) use order::{Hop, Plan};
pub(crate) use rows::{Layout, Rows, Slot, same_name};
pub(crate) use sql::Database;
pub(crate) use step_types::StepType;
pub(crate) use variables::confine_variables;
