//! A flow: a graph of steps whose edges carry rows, control or errors.

mod builder;
mod describe;
mod effect;
mod inline;
mod operation;
mod topology;
mod validate;

use std::collections::BTreeMap;

pub use builder::{FlowBuilder, Stream};
pub use effect::{Order, Role};
pub use operation::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use topology::Topology;
pub use validate::{InvalidFlow, MAX_BORROWED_STEPS, MAX_CALL_DEPTH, MAX_MERGED_STEPS};

use crate::{DataType, Dataset};

/// A directed graph that is acyclic once its back edges are left out. [`Flow::validate`] states the other rules.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Flow {
    /// What its own tool calls it.
    pub title: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub description: String,
    /// The parameters that it declares, with their defaults.
    #[serde(default, skip_serializing_if = "is_default")]
    pub parameters: BTreeMap<String, Option<String>>,
    /// The namespaces of the variables that only this flow or its file can see. Any other is one for the whole estate.
    #[serde(default, skip_serializing_if = "is_default")]
    pub own_variables: BTreeMap<String, String>,
    /// A refactoring made it. It runs only as the body of its callers' calls, so they do its reading and writing.
    #[serde(default, skip_serializing_if = "is_default")]
    pub subflow: bool,
    /// A column's identity is its position here.
    #[serde(default, skip_serializing_if = "is_default")]
    pub columns: Vec<Column>,
    /// A step's identity is its position here.
    pub steps: Vec<Step>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub edges: Vec<Edge>,
    /// Hops that are drawn but switched off. They carry nothing.
    #[serde(default, skip_serializing_if = "is_default")]
    pub disabled_edges: Vec<Edge>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct StepId(pub u32);

/// One step makes a column, and it keeps its identity down the flow until a step drops it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct ColumnId(pub u32);

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Column {
    /// In a source, the dataset's name for it. `*` is a wildcard: all the columns of rows whose layout is unknown.
    pub name: String,
    #[serde(default, rename = "type", skip_serializing_if = "is_default")]
    pub data_type: Option<DataType>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Step {
    pub name: String,
    pub operation: Operation,
    /// The settings in the file that bear on the result and that the operation does not state, such as the maximum of a
    /// sequence. They are compared as text. A name in a value is in lower case, and a constant is spelled as in SQL.
    #[serde(default, skip_serializing_if = "is_default")]
    pub settings: BTreeMap<String, String>,
    /// The exact name of the step in the file. One such step may become several here.
    #[serde(default, skip_serializing_if = "is_default")]
    pub origin: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub vendor_type: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub description: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub line: Option<u32>,
    /// What runs it, where the file says so.
    #[serde(default, skip_serializing_if = "is_default")]
    pub engine: Option<String>,
    /// The part of the flow that it is in, where a file cuts its flow into numbered parts, as xLM's `flowID` does.
    #[serde(default, skip_serializing_if = "is_default")]
    pub flow_id: Option<String>,
    /// It is in the file but never runs, so it reads, writes and calls nothing.
    #[serde(default, skip_serializing_if = "is_default")]
    pub disabled: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Edge {
    pub from: StepId,
    pub to: StepId,
    #[serde(default, skip_serializing_if = "is_default")]
    pub kind: EdgeKind,
    /// The port of `from`: a router's case, or `success` or `failure` on a control edge. Every edge on a port gets a
    /// copy of all its rows.
    #[serde(default, skip_serializing_if = "is_default")]
    pub output: Option<String>,
    /// The port of `to`, counted from 0. One edge with rows arrives at each. Control edges leave it 0.
    #[serde(default, skip_serializing_if = "is_default")]
    pub input: u32,
    /// A control edge that closes a job's loop.
    #[serde(default, skip_serializing_if = "is_default")]
    pub back: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum EdgeKind {
    #[default]
    Data,
    /// `to` runs after `from`. No rows pass.
    Control,
    /// The rows that `from` rejects, as they came in on its first input.
    Error,
}

impl Flow {
    pub fn step(&self, id: StepId) -> &Step {
        &self.steps[id.index()]
    }

    pub fn column(&self, id: ColumnId) -> &Column {
        &self.columns[id.index()]
    }

    /// The dataset that `${name}` reads here.
    pub fn variable(&self, name: &str) -> Dataset {
        let mut variable = Dataset::variable(name);
        self.own_variables.get(name).into_iter().for_each(|namespace| variable.namespace.clone_from(namespace));
        variable
    }

    pub fn step_ids(&self) -> impl DoubleEndedIterator<Item = StepId> + use<> {
        (0..self.steps.len() as u32).map(StepId)
    }

    /// The steps that run.
    pub fn enabled_steps(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().filter(|step| !step.disabled)
    }

    pub fn add_step(&mut self, step: Step) -> StepId {
        self.steps.push(step);
        StepId(self.steps.len() as u32 - 1)
    }

    pub fn add_column(&mut self, column: Column) -> ColumnId {
        self.columns.push(column);
        ColumnId(self.columns.len() as u32 - 1)
    }
}

impl StepId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl ColumnId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Column {
    pub const WILDCARD: &str = "*";

    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), data_type: None }
    }

    pub fn is_wildcard(&self) -> bool {
        self.name == Self::WILDCARD
    }
}

impl Step {
    pub fn new(name: impl Into<String>, operation: Operation) -> Self {
        Self {
            name: name.into(),
            operation,
            settings: BTreeMap::new(),
            origin: None,
            vendor_type: None,
            description: String::new(),
            line: None,
            engine: None,
            flow_id: None,
            disabled: false,
        }
    }

    pub fn kind(&self) -> StepKind {
        self.operation.kind()
    }

    /// The name under which users find it in its file.
    pub fn name_in_file(&self) -> &str {
        self.origin.as_deref().unwrap_or(&self.name)
    }

    /// Whether a job begins here.
    pub fn is_start(&self) -> bool {
        matches!(self.operation, Operation::Pass { effect: SideEffect::Start })
    }

    /// Its engine and its part of the flow, as far as they are stated. Steps that agree in both run together.
    pub fn pool(&self) -> [Option<&str>; 2] {
        [&self.engine, &self.flow_id].map(|it| it.as_deref().map(str::trim).filter(|text| !text.is_empty()))
    }

    /// Its kind's name, or an opaque step's vendor type.
    pub fn label(&self) -> &str {
        match (self.kind(), &self.vendor_type) {
            (StepKind::Opaque, Some(vendor_type)) => vendor_type,
            (kind, _) => kind.name(),
        }
    }
}

impl Edge {
    pub const SUCCESS: &str = "success";
    pub const FAILURE: &str = "failure";

    pub fn data(from: StepId, to: StepId, input: u32) -> Self {
        Self { from, to, kind: EdgeKind::Data, output: None, input, back: false }
    }

    pub fn control(from: StepId, to: StepId) -> Self {
        Self { kind: EdgeKind::Control, ..Self::data(from, to, 0) }
    }

    pub fn carries_rows(&self) -> bool {
        self.kind != EdgeKind::Control
    }
}

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[cfg(test)]
mod tests;
