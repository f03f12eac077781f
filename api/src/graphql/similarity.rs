//! Comparisons of flows, and their explanations.

use async_graphql::{Enum, ID, Object, SimpleObject};
use braid_analysis::similarity;

use super::flow::Flow;
use crate::error::Result;
use crate::service::Compared;

#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "similarity::Algorithm")]
pub(super) enum GedAlgorithm {
    /// Exact within its budget, and otherwise with both bounds.
    Auto,
    /// One assignment: quick, and an upper bound.
    Hungarian,
    #[graphql(name = "ASTAR")]
    AStar,
    #[graphql(name = "ASTAR_TOP")]
    AStarTop,
    #[graphql(name = "ASTAR_CUT")]
    AStarCut,
}

#[derive(SimpleObject)]
pub(super) struct SimilarFlows {
    pub nodes: Vec<Comparison>,
    /// The work budget ended with a candidate undecided, so a flow may be missing.
    pub truncated: bool,
}

#[derive(SimpleObject)]
pub(super) struct ContainingFlows {
    pub nodes: Vec<Containment>,
    /// The work budget ended with a candidate undecided, so a flow may be missing.
    pub truncated: bool,
}

#[derive(SimpleObject)]
pub(super) struct Containment {
    /// The part of this flow's tokens and edges, by their cost, that `comparison` keeps. 1 is all of it.
    share: f64,
    /// From this flow to the one that holds it. The added steps are the rest of that flow.
    comparison: Comparison,
}

pub(super) struct Comparison(pub Compared);

#[Object]
impl Comparison {
    async fn other(&self) -> Flow {
        Flow::now(&self.0.there)
    }

    /// The cost of `matches`, so never below the true distance.
    async fn distance(&self) -> u64 {
        self.0.comparison.distance
    }

    /// Proven. Equal to `distance` when `exact`.
    async fn lower_bound(&self) -> u64 {
        self.0.comparison.lower_bound
    }

    async fn exact(&self) -> bool {
        self.0.comparison.is_exact()
    }

    /// 1 - distance / (the cost of deleting both graphs), and 0 when both are empty.
    async fn similarity(&self) -> f64 {
        self.0.comparison.similarity
    }

    /// Nodes of the two comparison graphs. The others are deleted or inserted.
    async fn matches(&self) -> Vec<NodeMatch> {
        self.0
            .comparison
            .matches
            .iter()
            .map(|(here, there)| NodeMatch { here: here.into(), there: there.into() })
            .collect()
    }

    /// How the two flows differ.
    async fn explanation(&self) -> Result<Explanation> {
        Ok(self.0.clone().explain().await?.into())
    }
}

#[derive(SimpleObject)]
struct NodeMatch {
    here: ID,
    there: ID,
}

/// Deleting or inserting a node costs the number of its tokens. Substituting it costs the size of the multiset
/// difference, both ways, when the labels are equal, and a deletion plus an insertion otherwise. Deleting or inserting an
/// edge costs 10, and one is kept only where the labels are equal.
#[derive(SimpleObject)]
pub(super) struct ComparisonGraph {
    nodes: Vec<ComparisonNode>,
    /// At most one for each `from`, `to` and `label`.
    edges: Vec<ComparisonEdge>,
}

#[derive(SimpleObject)]
struct ComparisonNode {
    /// That of its step, followed by `.1`, `.2` and so on for further parts of a step that was split.
    id: ID,
    /// The step's kind, or an opaque step's vendor type. A lookup that adds columns counts as a join.
    label: String,
    /// A multiset, never empty.
    tokens: Vec<String>,
}

#[derive(SimpleObject)]
struct ComparisonEdge {
    from: ID,
    to: ID,
    /// The edge's kind, the labels of both its ends, and its port where the order of ports matters.
    label: String,
}

/// What turns the flow here into the flow there. Its wording is for people, and may change between releases.
#[derive(SimpleObject)]
struct Explanation {
    /// All of it as lines of text, with long ones cut short.
    text: String,
    /// The number of matched steps that do the same in both.
    unchanged_steps: usize,
    changed_steps: Vec<ChangedStep>,
    /// Only here.
    removed_steps: Vec<ComparedStep>,
    /// Only there.
    added_steps: Vec<ComparedStep>,
    /// Links between matched steps that only this flow has, unless a new step has merely come between the two.
    removed_links: Vec<ComparedLink>,
    /// The same for the other flow.
    added_links: Vec<ComparedLink>,
}

#[derive(SimpleObject)]
struct ComparedLink {
    from: ComparedStep,
    to: ComparedStep,
}

#[derive(SimpleObject)]
struct ChangedStep {
    here: ComparedStep,
    there: ComparedStep,
    differences: Vec<Difference>,
}

#[derive(SimpleObject)]
pub(super) struct ComparedStep {
    /// That of its node in the comparison graph.
    id: ID,
    name: String,
    meaning: String,
}

/// A table, condition, key, expression or setting that at least one of the two steps has.
#[derive(SimpleObject)]
struct Difference {
    aspect: String,
    here: Option<String>,
    there: Option<String>,
}

impl ComparisonGraph {
    pub fn of(flow: &braid_schema::Flow, mode: similarity::Mode) -> Self {
        let graph = similarity::ComparisonGraph::in_mode(flow, mode);
        let id = |index: usize| ID::from(graph.nodes()[index].id);
        let nodes = graph.nodes().iter().map(|node| ComparisonNode {
            id: node.id.into(),
            label: node.label.clone(),
            tokens: node.tokens.clone(),
        });
        let edges =
            graph.edges().iter().map(|it| ComparisonEdge { from: id(it.from), to: id(it.to), label: it.label.clone() });
        Self { nodes: nodes.collect(), edges: edges.collect() }
    }
}

impl From<similarity::Explanation> for Explanation {
    fn from(explanation: similarity::Explanation) -> Self {
        let step = ComparedStep::from;
        let link = |it: similarity::Link| ComparedLink { from: step(it.from), to: step(it.to) };
        let difference =
            |it: similarity::Difference| Difference { aspect: it.aspect.to_string(), here: it.here, there: it.there };
        let change = |change: similarity::Change| ChangedStep {
            here: step(change.here),
            there: step(change.there),
            differences: change.differences.into_iter().map(difference).collect(),
        };
        Self {
            text: explanation.to_string(),
            unchanged_steps: explanation.unchanged,
            changed_steps: explanation.changed.into_iter().map(change).collect(),
            removed_steps: explanation.removed.into_iter().map(step).collect(),
            added_steps: explanation.added.into_iter().map(step).collect(),
            removed_links: explanation.removed_links.into_iter().map(link).collect(),
            added_links: explanation.added_links.into_iter().map(link).collect(),
        }
    }
}

impl From<similarity::StepSummary> for ComparedStep {
    fn from(step: similarity::StepSummary) -> Self {
        Self { id: step.id.into(), name: step.name, meaning: step.summary }
    }
}

impl From<(Compared, f64)> for Containment {
    fn from((compared, share): (Compared, f64)) -> Self {
        Self { share, comparison: Comparison(compared) }
    }
}
