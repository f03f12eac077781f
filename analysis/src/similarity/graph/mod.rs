//! The cleaned graph that distances are measured on.

mod clean;
mod columns;
mod dates;
mod details;
mod edges;
mod inline;
mod mask;
mod phrase;
mod settings;
mod sorts;
mod tokens;
mod uses;

use std::fmt;

use braid_schema::{Flow, StepId, StepKind};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use self::clean::Cleaned;
pub(crate) use self::clean::is_query_result;
use self::columns::Columns;
use self::edges::Label;
pub(super) use self::mask::Mask;
pub use self::mask::Mode;
pub use self::tokens::Aspect;
pub(super) use self::tokens::{Detail, is_constant, split};
use crate::canonical;

/// Nodes and edges are in a canonical order, so that nothing but ids and names depends on how the flow was written down.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ComparisonGraph {
    nodes: Vec<ComparisonNode>,
    edges: Vec<ComparisonEdge>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ComparisonNode {
    pub id: NodeId,
    /// The name of its step.
    pub name: String,
    pub(super) kind: StepKind,
    /// The step's kind, or an opaque step's vendor type. A lookup that adds columns counts as a join.
    pub label: String,
    /// Sorted, with repeats, and never empty.
    pub tokens: Vec<String>,
    pub(super) details: Vec<Detail>,
}

/// `from` and `to` index the graph's nodes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ComparisonEdge {
    pub from: usize,
    pub to: usize,
    pub label: String,
    /// Otherwise it only orders the two steps.
    pub(super) carries_rows: bool,
}

/// A step of the flow. Where its conditions moved to several places, the further nodes are numbered: `3`, `3.1`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct NodeId {
    pub step: StepId,
    pub part: u32,
}

/// A cleaned flow, from which graphs are made. A step has the same id in all of them.
pub(super) struct Standard<'a> {
    original: &'a Flow,
    cleaned: Cleaned,
}

impl<'a> Standard<'a> {
    pub fn of(original: &'a Flow) -> Self {
        Self { original, cleaned: clean::clean(original, clean::is_outcome) }
    }

    pub fn has_bare_query(&self) -> bool {
        self.cleaned.flow.steps.iter().any(is_query_result)
    }

    pub fn graph(&self, mask: Mask) -> ComparisonGraph {
        let Self { original, cleaned: Cleaned { flow, origins, is_aimless } } = self;
        let topology = &flow.topology();
        let mut parts = details::of_steps(flow, topology, &Columns::new(flow, topology, mask, *is_aimless));
        settings::add_details(original, flow, mask, &mut parts);
        let layout = edges::lay_out(flow, topology, &parts);

        let nodes = layout.nodes.iter().map(|steps| {
            let label = tokens::label(flow.step(steps[0]));
            let step = steps.iter().map(|step| origins[step.index()]).min().unwrap_or(steps[0]);
            let mut details: Vec<_> =
                steps.iter().flat_map(|step| std::mem::take(&mut parts[step.index()].details)).collect();
            details.sort_unstable();
            ComparisonNode {
                id: NodeId { step, part: 0 },
                name: original.step(step).name.clone(),
                kind: flow.step(steps[0]).kind(),
                label: label.to_owned(),
                tokens: tokens::of_node(flow.step(steps[0]), &details),
                details,
            }
        });
        ComparisonGraph::canonical(nodes.collect(), &layout.edges)
    }
}

impl ComparisonGraph {
    /// The flow must be valid.
    pub fn of(flow: &Flow) -> Self {
        Self::in_mode(flow, Mode::Full)
    }

    pub fn in_mode(flow: &Flow, mode: Mode) -> Self {
        Standard::of(flow).graph(Mask::of(mode))
    }

    /// For a flow under construction, whose steps count even if they lead to no target yet.
    pub fn of_unfinished(flow: &Flow, mode: Mode) -> Self {
        Standard { original: flow, cleaned: clean::clean(flow, clean::is_work) }.graph(Mask::of(mode))
    }

    pub fn nodes(&self) -> &[ComparisonNode] {
        &self.nodes
    }

    /// In the order of `from`, and at most one for each `from`, `to` and `label`.
    pub fn edges(&self) -> &[ComparisonEdge] {
        &self.edges
    }

    fn canonical(nodes: Vec<ComparisonNode>, edges: &[(u32, u32, Label)]) -> Self {
        let graph = canonical::Graph {
            labels: nodes.iter().map(|node| (&node.label, &node.tokens)).collect(),
            edges: edges.iter().map(|(from, to, label)| (*from, *to, label)).collect(),
        };
        let order = graph.canonical_order();
        let edge = |(from, to, label): (u32, u32, &Label)| ComparisonEdge {
            from: from as usize,
            to: to as usize,
            label: label.text.clone(),
            carries_rows: label.carries_rows,
        };
        let edges = graph.renumbered(&order).edges.into_iter().map(edge).collect();

        let mut nodes: Vec<_> = nodes.into_iter().map(Some).collect();
        let mut parts = FxHashMap::<StepId, u32>::default();
        // A join's own node comes after the filters split off it, and keeps the plain id.
        for node in nodes.iter_mut().flatten().rev() {
            let next = parts.entry(node.id.step).or_default();
            node.id.part = std::mem::replace(next, *next + 1);
        }
        Self { nodes: order.iter().filter_map(|node| nodes[*node as usize].take()).collect(), edges }
    }
}

impl ComparisonNode {
    /// Whether nothing but its type is known.
    pub(super) fn is_bare(&self) -> bool {
        self.kind == StepKind::Opaque && self.details.is_empty()
    }
}

impl fmt::Display for NodeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.part {
            0 => write!(f, "{}", self.step.0),
            part => write!(f, "{}.{part}", self.step.0),
        }
    }
}

#[cfg(test)]
mod tests;
