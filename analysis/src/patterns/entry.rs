//! One flow as a lifter sees it.

use braid_schema::{Flow, StepId};
use serde::{Deserialize, Serialize};

use super::Lifter;
use super::fragment::{Label, Link};
use super::shape::Shape;
use crate::canonical::{Digest, Graph};

/// All that the index needs of one flow. Building it needs no index.
pub struct PatternEntry {
    pub(super) shape: Shape,
    pub(super) member: Member,
}

/// What leads from a shape back to one of its flows.
#[derive(Serialize, Deserialize)]
pub(super) struct Member {
    pub shape: Digest,
    /// For each vertex of the shape: its step, and the text of its label.
    pub steps: Box<[(StepId, Box<str>)]>,
    /// Sorted.
    pub edge_labels: Box<[(Label, Box<str>)]>,
}

impl PatternEntry {
    /// A valid flow under the default lifter.
    pub fn new(flow: &Flow) -> Self {
        Self::lifted(flow, &Lifter::default())
    }

    /// The flow is valid. All entries of one index have one lifter.
    pub fn lifted(flow: &Flow, lifter: &Lifter) -> Self {
        let mut step_labels = lifter.step_labels(flow);
        let mut edge_labels: Vec<(Label, Box<str>)> =
            lifter.edge_labels(flow).into_iter().map(|text| (Link::label_of(&text), text.into())).collect();
        let edges = flow.edges.iter().zip(&edge_labels).map(|(edge, (label, _))| (edge.from.0, edge.to.0, *label));
        let graph =
            Graph { labels: step_labels.iter().map(|label| label.key.word()).collect(), edges: edges.collect() };
        let order = graph.canonical_order();
        let graph = graph.renumbered(&order);
        edge_labels.sort_unstable();
        edge_labels.dedup();
        let step = |step: u32| (StepId(step), std::mem::take(&mut step_labels[step as usize].text).into());
        let steps = order.into_iter().map(step).collect();
        let member = Member { shape: graph.digest(Label::to_le_bytes), steps, edge_labels: edge_labels.into() };
        Self { shape: Shape::new(graph), member }
    }

    /// Without the texts of its labels, for an index whose patterns are asked only where they occur.
    pub(crate) fn without_texts(mut self) -> Self {
        self.member.steps.iter_mut().for_each(|(_, text)| *text = Box::default());
        self.member.edge_labels.iter_mut().for_each(|(_, text)| *text = Box::default());
        self
    }
}
