//! A flow as BPMN 2.0, in the [`Notation`] that a pattern dictionary chose for it.
//!
//! `translate` turns the steps into a `diagram` of BPMN's elements, and `ways` finds where each leads. `groups` makes
//! sub-processes and annotations of patterns, `fold` leads the ways round the sub-processes' borders, and `connect` links
//! the elements. `geometry` lays the diagram out, and `xml` and `svg` both write from those two, so they always agree.

mod connect;
mod diagram;
mod fold;
mod geometry;
mod groups;
mod interchange;
mod label;
mod markup;
mod names;
mod sentence;
mod shapes;
mod sharing;
mod svg;
mod symbols;
mod text;
mod translate;
mod waiting;
mod ways;
mod xml;

use std::collections::{BTreeMap, BTreeSet};

use braid_schema::notation::Notation;
use braid_schema::{Flow, InvalidFlow, StepId, Topology};

use crate::layout::LayoutError;

/// The most steps in one diagram.
pub const MAX_STEPS: usize = 5_000;

/// Draws a flow. The same flow, notation and options always give the same bytes.
///
/// # Panics
/// If the notation is another flow's.
pub fn render(flow: &Flow, notation: &Notation, options: &Options) -> Result<Bpmn, RenderError> {
    if flow.steps.len() > MAX_STEPS {
        return Err(RenderError::TooManySteps { steps: flow.steps.len() });
    }
    let diagram = translate::translate(flow, &Topology::new(flow)?, notation, options);
    let geometry = geometry::Geometry::of(&diagram)?;
    Ok(Bpmn { xml: xml::write(&diagram, &geometry), svg: svg::write(&diagram, &geometry) })
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Options {
    /// Replaces the flow's own title. Give the flow's name in the estate, and calls to it refer to this process.
    pub title: Option<String>,
    /// For a multi-flow: the names of the requirements that use each step.
    pub requirements: BTreeMap<StepId, BTreeSet<String>>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Bpmn {
    /// BPMN 2.0 with diagram interchange.
    pub xml: String,
    /// A picture that stands alone: no script, and nothing to load.
    pub svg: String,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum RenderError {
    #[error("the flow has {steps} steps, and a diagram holds at most {MAX_STEPS}")]
    TooManySteps { steps: usize },
    #[error("the flow cannot be drawn: {0}")]
    Layout(#[from] LayoutError),
    #[error("the flow is not valid: {0}")]
    Invalid(#[from] InvalidFlow),
}
