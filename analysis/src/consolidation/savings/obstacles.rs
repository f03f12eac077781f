//! What keeps flows from running as one.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::branches::Branches;
use crate::consolidation::key::Key;
use crate::consolidation::{Conflict, MultiFlow, Requirement};

/// How many links between a reader and a writer are followed upstream from one flow.
const MAX_LINKS: usize = 2_000;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Obstacle {
    #[error(transparent)]
    Conflict(Conflict),
    /// One needs what a third flow makes of the other's output.
    #[error("\"{flow}\" has to run between them")]
    FlowBetween { flow: Arc<str> },
    /// They can be merged, but one run of the job does the work of only one.
    #[error("they are on opposite branches of \"{job}\", so they never run together")]
    OppositeBranches { job: Arc<str> },
}

/// Flows are known by their positions in the estate.
pub(super) struct Obstacles<'a> {
    flows: &'a [&'a Requirement],
    writers: FxHashMap<Key, Vec<usize>>,
    branches: Branches,
}

pub(super) struct Candidate {
    pub flow: usize,
    /// The flows whose output reaches it through others, each with the nearest of those.
    upstream: BTreeMap<usize, usize>,
}

/// Flows with no obstacle among them.
#[derive(Default)]
pub(super) struct Party {
    members: Vec<Candidate>,
    merged: MultiFlow,
}

impl<'a> Obstacles<'a> {
    pub fn new(flows: &'a [&'a Requirement]) -> Self {
        let mut writers: FxHashMap<Key, Vec<usize>> = FxHashMap::default();
        for (position, flow) in flows.iter().enumerate() {
            flow.footprint().writes.iter().for_each(|(dataset, _)| writers.entry(*dataset).or_default().push(position));
        }
        let named: Vec<_> = flows.iter().map(|flow| (&**flow.name(), &**flow.flow())).collect();
        Self { flows, writers, branches: Branches::of(&named) }
    }

    pub fn candidate(&self, flow: usize) -> Candidate {
        let mut upstream = BTreeMap::new();
        let mut pending: std::collections::VecDeque<_> = self.suppliers(flow).take(MAX_LINKS).collect();
        let mut links = pending.len();
        while let Some(reader) = pending.pop_front() {
            for writer in self.suppliers(reader).take(MAX_LINKS - links) {
                links += 1;
                if writer != flow && !upstream.contains_key(&writer) {
                    upstream.insert(writer, reader);
                    pending.push_back(writer);
                }
            }
        }
        Candidate { flow, upstream }
    }

    /// The other flows that write what one reads.
    fn suppliers(&self, flow: usize) -> impl Iterator<Item = usize> {
        let writers = self.flows[flow].footprint().reads.iter().filter_map(|dataset| self.writers.get(dataset));
        writers.flatten().copied().filter(move |writer| *writer != flow)
    }

    pub fn admit(&self, party: &Party, candidate: &Candidate) -> bool {
        party.members.iter().all(|member| self.in_schedule(member, candidate).next().is_none())
            && party.merged.check(self.flows[candidate.flow]).is_ok()
    }

    pub fn enter(&self, party: &mut Party, candidate: Candidate) {
        party.merged.insert(self.flows[candidate.flow].clone());
        party.members.push(candidate);
    }

    pub fn party_of(&self, candidate: Candidate) -> Party {
        let mut party = Party::default();
        self.enter(&mut party, candidate);
        party
    }

    pub fn between(&self, a: &Candidate, b: &Candidate) -> Vec<Obstacle> {
        let mut alone = MultiFlow::default();
        alone.insert(self.flows[a.flow].clone());
        let conflict = alone.check(self.flows[b.flow]).err().map(Obstacle::Conflict);
        self.in_schedule(a, b).chain(conflict).collect()
    }

    fn in_schedule(&self, a: &Candidate, b: &Candidate) -> impl Iterator<Item = Obstacle> {
        let name = |flow: usize| self.flows[flow].name().clone();
        let job = self.branches.opposing(a.flow, b.flow).map(|job| Obstacle::OppositeBranches { job: name(job) });
        let between = a.upstream.get(&b.flow).or(b.upstream.get(&a.flow));
        job.into_iter().chain(between.map(|flow| Obstacle::FlowBetween { flow: name(*flow) }))
    }
}

impl Party {
    pub fn len(&self) -> usize {
        self.members.len()
    }

    pub fn members(&self) -> impl Iterator<Item = &Candidate> {
        self.members.iter()
    }
}
