//! Similarity of flows by graph edit distance.
//!
//! A flow is cleaned into a [`ComparisonGraph`]. [`compare`] measures the distance between two of them, [`explain`] puts
//! the result into words, and a [`SimilarityIndex`] finds the flows that are like a given one. [`duplicates`] keeps the
//! clusters, pairs and templates of a whole estate.

mod compare;
pub mod duplicates;
mod explain;
#[cfg(test)]
mod fixtures;
pub mod ged;
mod graph;
mod index;
pub mod overlap;
mod shape;

pub use compare::{Comparison, compare};
pub use explain::{Change, Difference, Explanation, Link, StepSummary, explain};
pub use ged::Algorithm;
pub(crate) use graph::is_query_result;
pub use graph::{Aspect, ComparisonEdge, ComparisonGraph, ComparisonNode, Mode, NodeId};
pub use index::{Container, Containers, Entry, Hit, Query, SimilarFlows, SimilarityIndex};

#[cfg(test)]
mod tests;
#[cfg(test)]
mod tests_across_tools;
