//! Patterns as users see them. Labels and occurrences are worked out only for the patterns that are looked at.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use braid_schema::StepId;
use rustc_hash::FxHashMap;

use super::PatternIndex;
use super::budget::Cut;
use super::closed::Closed;
use super::entry::Member;
use super::found::{Counts, Found};
use super::fragment::Link;
use super::listing::Listing;
use super::matcher::Matcher;
use super::plan::Plan;
use super::shape::{Moment, ShapeId};

/// Best score first, then the larger first, and then in an order that depends only on the flows.
pub struct Patterns<'a> {
    index: &'a PatternIndex,
    mined: Mined,
}

/// What one of the two searches gives.
#[derive(Clone)]
pub(super) enum Mined {
    Closed(Arc<Closed>),
    All(Arc<Listing>),
}

#[derive(Clone)]
pub struct Pattern<'a> {
    index: &'a PatternIndex,
    mined: &'a Mined,
    rank: usize,
    found: OnceLock<Cow<'a, Found>>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PatternEdge {
    /// An index of [`Pattern::labels`], as is `to`.
    pub from: usize,
    pub to: usize,
    pub label: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Occurrence {
    pub flow: Arc<str>,
    /// In the order of [`Pattern::labels`].
    pub steps: Vec<StepId>,
}

impl<'a> Patterns<'a> {
    pub(super) fn new(index: &'a PatternIndex, mined: Mined) -> Self {
        Self { index, mined }
    }

    /// Skipping costs nothing.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Pattern<'_>> {
        let count = match &self.mined {
            Mined::Closed(closed) => closed.patterns.len(),
            Mined::All(listing) => listing.len(),
        };
        (0..count).map(|rank| Pattern { index: self.index, mined: &self.mined, rank, found: OnceLock::new() })
    }

    /// A limit or a cancellation ended the search. What is listed is right, but patterns may be missing.
    pub fn is_truncated(&self) -> bool {
        self.cut().is_some()
    }

    /// If the answer is truncated: the support from which no pattern is missing, and so what to raise the minimum to.
    pub fn complete_from_support(&self) -> Option<usize> {
        self.cut().map(|cut| cut.most_support + 1)
    }

    /// The distinct flows that were mined, which no support exceeds.
    pub fn most_support(&self) -> usize {
        self.index.copies.len()
    }

    /// If the answer is truncated: the number of steps up to which no pattern is missing.
    pub fn complete_up_to_steps(&self) -> Option<usize> {
        self.cut().map(|cut| cut.least_steps - 1)
    }

    /// The only flows that a missing pattern can occur in, by name.
    pub fn unfinished_flows(&self) -> Vec<&'a Arc<str>> {
        let shapes = self.cut().into_iter().flat_map(|cut| &cut.shapes);
        let mut names: Vec<_> = shapes.flat_map(|id| self.index.copies[id].keys()).collect();
        names.sort_unstable();
        names
    }

    fn cut(&self) -> Option<&Cut> {
        match &self.mined {
            Mined::Closed(closed) => closed.cut.as_ref(),
            Mined::All(listing) => listing.cut.as_ref(),
        }
    }
}

impl Mined {
    pub fn moment(&self) -> Moment {
        match self {
            Self::Closed(closed) => closed.moment,
            Self::All(listing) => listing.moment,
        }
    }
}

impl<'a> Pattern<'a> {
    /// The same for the same shape, in any estate.
    pub fn id(&self) -> String {
        self.found().fragment.digest().to_string()
    }

    /// The number of distinct shapes that hold it.
    pub fn support(&self) -> usize {
        self.counts().support
    }

    /// The number of flows that hold it.
    pub fn flow_count(&self) -> usize {
        self.found().holders.iter().map(|id| self.index.copies[id].len()).sum()
    }

    /// Steps times support.
    pub fn score(&self) -> usize {
        self.counts().score()
    }

    pub fn edge_count(&self) -> usize {
        self.counts().edges
    }

    /// One for each step, worded as in the first occurrence.
    pub fn labels(&self) -> Vec<String> {
        let Some((_, shape, member)) = self.first_flow() else { return Vec::new() };
        let places = self.embeddings(shape, 1).into_iter().flatten();
        places.map(|place| member.steps[place as usize].1.to_string()).collect()
    }

    pub fn edges(&self) -> Vec<PatternEdge> {
        let Some((_, _, Member { edge_labels, .. })) = self.first_flow() else { return Vec::new() };
        let edge = |link: &Link| {
            let (_, text) = &edge_labels[edge_labels.partition_point(|(label, _)| *label < link.label())];
            PatternEdge { from: link.from(), to: link.to(), label: text.to_string() }
        };
        self.found().fragment.links.iter().map(edge).collect()
    }

    /// By flow name. Those in one flow share no step, and any other way to find the pattern there overlaps one.
    pub fn occurrences(&self, first: usize) -> Vec<Occurrence> {
        let mut flows: Vec<_> = self.flows(first).collect();
        flows.sort_unstable_by_key(|(name, ..)| *name);
        let (plan, mut occurrences) = (Plan::new(&self.found().fragment), Vec::new());
        // Copies of a shape have the same embeddings. Ever fewer are wanted, so the first search gives enough.
        let mut embeddings = FxHashMap::default();
        for (name, shape, member) in flows.into_iter().take(first) {
            let wanted = first - occurrences.len();
            let search = || Matcher::default().disjoint_embeddings(&plan, &self.index.shapes[shape], wanted);
            for places in embeddings.entry(shape).or_insert_with(search).iter().take(wanted) {
                let steps = places.iter().map(|place| member.steps[*place as usize].0).collect();
                occurrences.push(Occurrence { flow: Arc::clone(name), steps });
            }
            if occurrences.len() == first {
                break;
            }
        }
        occurrences
    }

    fn counts(&self) -> Counts {
        match self.mined {
            Mined::Closed(closed) => closed.patterns[self.rank].counts(),
            Mined::All(listing) => listing.counts(self.rank),
        }
    }

    fn found(&self) -> &Found {
        self.found.get_or_init(|| match self.mined {
            Mined::Closed(closed) => Cow::Borrowed(&closed.patterns[self.rank]),
            Mined::All(listing) => Cow::Owned(listing.found(self.rank, &self.index.shapes)),
        })
    }

    /// Of each shape that holds it, the first flows by name.
    fn flows(&self, first: usize) -> impl Iterator<Item = (&'a Arc<str>, ShapeId, &'a Member)> {
        let index = self.index;
        let copies = move |&id| index.copies[&id].iter().take(first).map(move |(name, member)| (name, id, &**member));
        self.found().holders.iter().flat_map(copies)
    }

    fn first_flow(&self) -> Option<(&'a Arc<str>, ShapeId, &'a Member)> {
        self.flows(1).min_by_key(|(name, ..)| *name)
    }

    fn embeddings(&self, shape: ShapeId, most: usize) -> Vec<Vec<u32>> {
        Matcher::default().disjoint_embeddings(&Plan::new(&self.found().fragment), &self.index.shapes[shape], most)
    }
}
