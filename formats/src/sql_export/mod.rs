//! Writes a flow, or a multi-flow given as one, as a SQL script that fills its targets.
//!
//! A step with several readers is computed once, into a scratch table. All other steps are folded into the statement
//! that reads them. What a dialect cannot say faithfully is an error that names the step.
//!
//! `prepare` makes one plain flow of a flow, its callees and its parameters. `walk` takes its steps in order, and has
//! `steps` fold each into a query, `value` write its expressions and `target` its statements.

mod engine;
mod files;
mod groups;
mod joins;
mod prepare;
pub(crate) mod queries;
mod schedule;
mod select;
mod series;
mod steps;
mod tables;
mod target;
#[cfg(test)]
mod tests;
mod value;
mod walk;
mod writer;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use braid_schema::{Dialect, Flow, StepId, TableDefinition};
use engine::Engine;
use writer::Writer;

/// The longest script, in bytes.
const MAX_SCRIPT_BYTES: usize = 64 << 20;

#[derive(Debug, Clone)]
pub struct Options {
    pub dialect: Dialect,
    /// The dialect of all the SQL that the flow and its callees came from, if that is known. It settles what the model
    /// leaves open, such as how a cast rounds, and in that same dialect any function can be written.
    pub written_in: Option<Dialect>,
    /// Empty, or for each step of a multi-flow the known dialects of its users, which then take the place of `written_in`.
    pub step_dialects: Vec<BTreeSet<Dialect>>,
    /// The tables that its own files define. A script creates those that it fills, if they are missing.
    pub definitions: Vec<TableDefinition>,
    /// The values of variables.
    pub parameters: BTreeMap<String, String>,
    /// The flows that it calls, directly or not, by name.
    pub callees: BTreeMap<String, Arc<Flow>>,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ExportError {
    #[error("scripts are written for DuckDB, PostgreSQL, SQLite, Spark and ANSI SQL, but not for {}", .0.title())]
    Dialect(Dialect),
    #[error("dbt projects are written for DuckDB and PostgreSQL, but not for {}", .0.title())]
    DbtDialect(Dialect),
    #[error("step \"{step}\" cannot be written in {engine}: {reason}")]
    Step { step: String, engine: &'static str, reason: String },
    #[error("the flow has no variable {0}")]
    UnknownParameter(String),
}

/// Why a step cannot be written, as the end of a sentence about it.
type Refusal = String;

/// One script that does what the flow does. The flow must be valid.
pub fn script(flow: &Flow, options: impl Into<Options>) -> Result<String, ExportError> {
    let options = options.into();
    let engine = Engine::of(options.dialect).ok_or(ExportError::Dialect(options.dialect))?;
    let prepare::Prepared { flow, dialects } = prepare::prepare(flow, &options, engine)?;
    let topology = flow.topology();
    let writer = Writer::new(&flow, &topology, engine, &dialects);
    writer.script(&options.definitions).map_err(|(step, reason)| ExportError::at(&flow, step, engine.name(), reason))
}

impl From<Dialect> for Options {
    fn from(dialect: Dialect) -> Self {
        let (step_dialects, definitions, parameters, callees) = Default::default();
        Self { dialect, written_in: None, step_dialects, definitions, parameters, callees }
    }
}

impl ExportError {
    pub(crate) fn at(flow: &Flow, step: StepId, engine: &'static str, reason: impl Into<String>) -> Self {
        Self::Step { step: flow.step(step).name.clone(), engine, reason: reason.into() }
    }
}

fn has_no_value(variable: &str) -> Refusal {
    format!("the variable {variable} has no value; give it one as a parameter")
}
