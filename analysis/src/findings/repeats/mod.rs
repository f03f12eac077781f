//! Scripts and expressions that stand in several flows. They lie inside steps, where no comparison of flows looks.

mod expressions;
mod scripts;

use std::cmp::Reverse;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::census::Census;
use super::{Cluster, Place, flows_of};
use crate::similarity::duplicates::ClusterKind;

/// The most characters of a repeat that are quoted.
const MAX_QUOTED: usize = 400;

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Repeat {
    pub kind: RepeatKind,
    /// Tests are compared only with tests.
    pub is_test: bool,
    /// Its beginning.
    pub text: String,
    /// Of the longest copy.
    pub characters: usize,
    /// Otherwise the copies of a script differ a little.
    pub identical: bool,
    /// Sorted.
    pub places: Vec<Place>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum RepeatKind {
    Script,
    Expression,
}

/// Production first, scripts before expressions, and the most repeated text first. What only copies of one flow share
/// is left out.
pub(super) fn find(census: &Census<'_>, clusters: &[Cluster]) -> Vec<Repeat> {
    let copied = clusters.iter().filter(|cluster| cluster.kind != ClusterKind::Near);
    let originals: FxHashMap<_, _> =
        copied.flat_map(|cluster| cluster.members.iter().map(|it| (&it.flow, &cluster.members[0].flow))).collect();
    let is_spread = |places: &[Place]| {
        let mut originals =
            flows_of(places).map(|flow: &Arc<str>| originals.get(flow).copied().unwrap_or(flow).clone());
        originals.next().is_some_and(|first| originals.any(|other| other != first))
    };
    let mut repeats = Vec::new();
    for is_test in [false, true] {
        let flows: Vec<_> = census.estate.flows.iter().filter(|flow| flow.is_test == is_test).collect();
        let (scripts, expressions) = rayon::join(|| scripts::find(&flows), || expressions::find(&flows));
        repeats.extend(scripts.into_iter().chain(expressions).map(|repeat| Repeat { is_test, ..repeat }));
    }
    repeats.retain(|repeat| is_spread(&repeat.places));
    repeats.sort_by_cached_key(|it| {
        (
            it.is_test,
            it.kind,
            Reverse(it.characters * (flows_of(&it.places).count() - 1)),
            it.places[0].clone(),
            it.text.clone(),
        )
    });
    repeats
}

impl Repeat {
    fn new(kind: RepeatKind, text: &str, identical: bool, mut places: Vec<Place>) -> Self {
        places.sort();
        places.dedup();
        let quoted = text.trim().chars().take(MAX_QUOTED).collect();
        Self { kind, is_test: false, text: quoted, characters: text.chars().count(), identical, places }
    }
}
