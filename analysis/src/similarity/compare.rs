//! The distance between two flows.

use super::ged::{self, Algorithm, Options, Outcome};
use super::shape::{Shape, TokenCosts};
use super::{ComparisonGraph, NodeId};
use crate::Cancel;

#[derive(Debug, Clone, PartialEq)]
pub struct Comparison {
    /// The cost of `matches`, so never below the true distance.
    pub distance: u64,
    /// Never above the true distance.
    pub lower_bound: u64,
    /// 1 - distance / (the cost of deleting both graphs), and 0 when both are empty.
    pub similarity: f64,
    /// A node here and a node there, in order. The others are deleted or inserted.
    pub matches: Vec<(NodeId, NodeId)>,
}

/// The same whichever of the two comes first, also where the budget cuts the search short.
pub fn compare(here: &ComparisonGraph, there: &ComparisonGraph, algorithm: Algorithm, cancel: &Cancel) -> Comparison {
    let shapes = [here, there].map(Shape::of);
    let outcome = measure(&shapes[0], &shapes[1], Options { algorithm, ..Options::default() }, cancel);
    let [here, there] = [here, there].map(|graph| graph.nodes().iter().map(|node| node.id).collect::<Vec<_>>());
    Comparison::new(&outcome, shapes[0].weight() + shapes[1].weight(), &here, &there)
}

impl Comparison {
    pub(super) fn new(outcome: &Outcome, whole: u64, here: &[NodeId], there: &[NodeId]) -> Self {
        let mut matches: Vec<_> =
            outcome.matches.iter().map(|(a, b)| (here[*a as usize], there[*b as usize])).collect();
        matches.sort_unstable();
        let Outcome { distance, lower_bound, .. } = *outcome;
        Self { distance, lower_bound, similarity: similarity(distance, whole), matches }
    }

    pub fn is_exact(&self) -> bool {
        self.distance == self.lower_bound
    }
}

pub(super) fn measure(here: &Shape, there: &Shape, options: Options, cancel: &Cancel) -> Outcome {
    if here.digest == there.digest {
        let matches = (0..here.graph.nodes.len() as u32).map(|node| (node, node)).collect();
        return Outcome { distance: 0, lower_bound: 0, matches, work: 0 };
    }
    if there.digest < here.digest {
        let mut outcome = measure(there, here, options, cancel);
        outcome.matches.iter_mut().for_each(|pair| *pair = (pair.1, pair.0));
        return outcome;
    }
    let mut outcome = ged::edit_distance(&here.graph, &there.graph, &TokenCosts, options, cancel);
    // A search that was cut short may have proven less than the features do.
    if outcome.lower_bound < outcome.distance && outcome.lower_bound <= options.at_most {
        outcome.lower_bound = outcome.lower_bound.max(here.least_distance(there));
    }
    outcome
}

/// Setting a search up takes time in proportion to the weight of both graphs, which the search itself does not count.
pub(super) fn whole_work(outcome: &Outcome, whole: u64) -> u64 {
    outcome.work + 4 * whole
}

/// One rounded division, so that equal fractions compare as equal, and 3 of 5 reaches a threshold of 0.6.
pub(super) fn similarity(distance: u64, whole: u64) -> f64 {
    if whole == 0 { 0.0 } else { (whole - distance) as f64 / whole as f64 }
}

/// The largest distance that is at least this similar. There is none if not even 0 is.
pub(super) fn most_distance(least_similarity: f64, whole: u64) -> Option<u64> {
    let above = (((1.0 - least_similarity) * whole as f64) as u64).saturating_add(1).min(whole);
    (0..=above).rev().find(|distance| similarity(*distance, whole) >= least_similarity)
}
