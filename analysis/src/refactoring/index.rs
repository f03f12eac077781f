//! The outlines of the estate's flows, with the patterns that they share.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use braid_schema::{Edge, Flow, Opaque, Operation, Step, StepId};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::align::align;
use super::candidate::Candidate;
use super::fragment::{Fragment, Place, further_places};
use super::host::Host;
use super::large::LargeFlows;
use super::maintenance_size;
use super::members::{Hosts, Members, Outlined};
use super::outline::{Likeness, Outline, Part};
use super::rank::{Planned, Ranked, rank};
use crate::Cancel;
use crate::canonical::Digest;
use crate::patterns::{PatternEntry, PatternIndex, PatternQuery};

/// The most steps that one search looks at while it sorts the places of patterns. The largest savings come first.
const MAX_STEPS_SORTED: usize = 50_000_000;

/// What a hasty search may spend on each labelling's patterns, and on sorting their places.
const HASTY_WORK: u64 = 10_000_000;
const HASTY_STEPS_SORTED: usize = 500_000;

#[derive(Default)]
pub struct CandidateIndex {
    is_hasty: bool,
    flows: BTreeMap<Arc<str>, Arc<Outlined>>,
    /// By [`Likeness`].
    patterns: [PatternIndex; 2],
    /// With the name of every part in its label. It finds what a large flow shares with a smaller copy.
    named: PatternIndex,
    /// Kept until the next change.
    answer: OnceLock<Arc<Candidates>>,
}

/// All that the index needs of one flow. Building it needs no index.
pub struct CandidateEntry(Outlined, [Option<PatternEntry>; 3]);

pub struct Candidates {
    /// Best first. Those that need more parameters than they save steps come after all others.
    pub ranked: Vec<Ranked>,
    /// Extractions that share no step, in the order of their candidates.
    pub plan: Vec<Planned>,
    /// The steps of all the flows.
    pub maintenance_size: usize,
    /// A limit ended the search. What is listed is right, but candidates may be missing.
    pub truncated: bool,
}

impl CandidateEntry {
    /// The flow is valid.
    pub fn new(flow: Arc<Flow>) -> Self {
        let outline = Outline::of(&Host::new(&flow));
        let [same, any] = Likeness::ALL.map(|likeness| {
            let tells_apart = likeness == Likeness::SameFields || !flow.columns.is_empty();
            (tells_apart && !outline.links.is_empty()).then(|| entry(&outline, outline.mined_labels(&flow, likeness)))
        });
        let named = any.as_ref().map(|_| entry(&outline, outline.named_labels(&flow)));
        Self(Outlined { flow, outline, marks: OnceLock::new() }, [same, any, named])
    }
}

impl CandidateIndex {
    /// One with a small part of the usual budgets. Large, dense near-copies use up any budget, and then it ends soon.
    pub fn hasty() -> Self {
        let patterns = || PatternIndex::limited(HASTY_WORK);
        Self { is_hasty: true, patterns: [patterns(), patterns()], named: patterns(), ..Self::default() }
    }

    /// Adds a flow, or replaces the one of this name.
    pub fn insert(&mut self, name: Arc<str>, CandidateEntry(outlined, entries): CandidateEntry) {
        self.answer.take();
        for (patterns, entry) in self.patterns.iter_mut().chain([&mut self.named]).zip(entries) {
            match entry {
                Some(entry) => patterns.insert(name.clone(), entry),
                None => patterns.remove(&name),
            }
        }
        self.flows.insert(name, Arc::new(outlined));
    }

    pub fn remove(&mut self, name: &str) {
        self.answer.take();
        self.patterns.iter_mut().chain([&mut self.named]).for_each(|patterns| patterns.remove(name));
        self.flows.remove(name);
    }

    pub fn candidates(&self, cancel: &Cancel) -> Arc<Candidates> {
        if let Some(answer) = self.answer.get() {
            return answer.clone();
        }
        // The search runs on rayon, where waiting for another thread's initialization could deadlock.
        let answer = Arc::new(self.search(cancel));
        if cancel.is_cancelled() { answer } else { self.answer.get_or_init(|| answer).clone() }
    }

    fn search(&self, cancel: &Cancel) -> Candidates {
        let members = Members::new(&self.flows);
        let hosts = Hosts::new(&members);
        let (mut fragments, mut truncated) = self.fragments(&members, cancel);
        let (mut seen, mut candidates, mut work) = (FxHashSet::default(), Vec::new(), 0);
        let most = if self.is_hasty { HASTY_STEPS_SORTED } else { MAX_STEPS_SORTED };
        while !fragments.is_empty() {
            fragments.retain(|fragment| fragment.saving(&members) > 0 && seen.insert(fragment.identity()));
            fragments.sort_by_cached_key(|fragment| Reverse(fragment.saving(&members)));
            fragments.retain(|fragment| {
                work += fragment.work(&members);
                truncated |= work > most;
                work <= most
            });
            let sorting = fragments.into_par_iter().filter(|_| !cancel.is_cancelled());
            let (found, smaller): (Vec<Vec<Candidate>>, Vec<_>) = sorting.map(|it| Arc::new(it).sort(&hosts)).unzip();
            candidates.extend(found.into_iter().flatten());
            fragments = smaller.into_iter().flatten().collect();
        }
        let mut seen = FxHashSet::default();
        candidates.retain(|candidate| seen.insert(candidate.id));
        let (ranked, plan) = rank(candidates.into_iter().map(Arc::new).collect(), &hosts, cancel);
        let maintenance_size = self.flows.values().map(|it| maintenance_size(&it.flow)).sum();
        Candidates { ranked, plan, maintenance_size, truncated: truncated || cancel.is_cancelled() }
    }

    /// The closed patterns of any size. At a support of one they include the flows that are copies of each other.
    fn fragments(&self, members: &Members, cancel: &Cancel) -> (Vec<Fragment>, bool) {
        let numbers: FxHashMap<_, _> = (0..members.len()).map(|flow| (members.name(flow), flow)).collect();
        let query = PatternQuery { min_support: 1, max_steps: usize::MAX, ..PatternQuery::default() };
        let large: Vec<_> = (0..members.len()).filter(|flow| members[*flow].outline.is_large()).collect();
        let (mut fragments, mut truncated) = (Vec::new(), false);
        let by_form = self.patterns.iter().zip(Likeness::ALL).map(|(index, likeness)| (index, likeness, false));
        let by_name = (!large.is_empty()).then_some((&self.named, Likeness::AnyFields, true));
        for (index, likeness, is_named) in by_form.chain(by_name) {
            let (patterns, large) = (index.patterns(query, cancel), LargeFlows::new(members, &large, likeness));
            truncated |= patterns.is_truncated();
            let patterns: Vec<_> = patterns.iter().collect();
            fragments.par_extend(patterns.into_par_iter().filter(|_| !cancel.is_cancelled()).filter_map(|pattern| {
                let places = pattern.occurrences(usize::MAX).into_iter().map(|occurrence| Place {
                    flow: numbers[&occurrence.flow],
                    parts: occurrence.steps.iter().map(|part| part.0).collect(),
                });
                let Fragment { mut places, .. } = Fragment::new(likeness, places.collect())?;
                let has = |is_large| places.iter().any(|place| members[place.flow].outline.is_large() == is_large);
                if is_named && !(has(true) && has(false)) {
                    return None;
                }
                // Mining told the alike parts of a large flow apart, so the fragment may have further places there.
                let is_alike = |own: &Part, other: &Part| own.label(likeness) == other.label(likeness);
                places.extend(further_places(&places[0], &places, members, large.that_may_hold(&places[0]), is_alike));
                places.sort_by_key(|place| place.flow);
                align(&mut places, likeness, members);
                Fragment::new(likeness, places)
            }));
        }
        (fragments, truncated)
    }
}

/// An outline is mined as a flow whose steps and edges say nothing but their labels. Its edges are back edges, which may form
/// a cycle, as the links between parts can.
fn entry(outline: &Outline, labels: Vec<Digest>) -> PatternEntry {
    let steps = labels.iter().map(|label| Step {
        vendor_type: Some(label.to_string()),
        ..Step::new("", Operation::Opaque(Opaque::default()))
    });
    let edges = outline.links.iter().map(|&(from, to, label)| Edge {
        output: Some(label.to_string()),
        back: true,
        ..Edge::control(StepId(from), StepId(to))
    });
    PatternEntry::new(&Flow { steps: steps.collect(), edges: edges.collect(), ..Flow::default() }).without_texts()
}
