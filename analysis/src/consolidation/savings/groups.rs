//! Groups flows by the largest piece of work that they have in common.
//!
//! A piece is a read of a dataset, or a join, lookup, grouping or sort with all that leads to it. It is named without its
//! filters and derivations, as merging gets past differences in those.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use braid_schema::{Expr, JoinKind, Operation, Operator};
use rayon::prelude::*;

use super::obstacles::{Obstacle, Obstacles, Party};
use crate::Cancel;
use crate::consolidation::key::{Key, key};
use crate::consolidation::requirement::dataset_key;
use crate::consolidation::{MultiFlow, Requirement};

/// More flows than these form several groups.
const MAX_MEMBERS: usize = 100;
/// How many of the groups of one piece a flow tries to enter.
const MAX_TRIED: usize = 8;
/// A larger tree of inner joins is named by its shape, and so matches only when it is joined in the same order.
const MAX_JOINED: usize = 32;

pub(super) struct Group {
    /// In name order.
    pub members: Vec<Requirement>,
    /// The piece that they have in common is only the reading of a dataset.
    pub is_by_read: bool,
    /// If there are any, the members are two.
    pub obstacles: Vec<Obstacle>,
}

/// The rows of a step, as far as other flows can have them too.
#[derive(Clone)]
struct Piece {
    /// Sorted. A tree of inner joins has one for each input, and any other piece has one.
    parts: Vec<Key>,
    /// How many steps it saves to share it, at least.
    size: usize,
}

impl Group {
    pub fn is_same(&self, other: &Self) -> bool {
        (self.is_by_read, &self.obstacles) == (other.is_by_read, &other.obstacles)
            && self.members.iter().zip(&other.members).all(|(a, b)| Arc::ptr_eq(a.flow(), b.flow()))
    }
}

/// Larger pieces choose first, and a flow that has found a group is taken. `None` if it was cancelled.
pub(super) fn groups(estate: &MultiFlow, is_wanted: &dyn Fn(&str) -> bool, cancel: &Cancel) -> Option<Vec<Group>> {
    let flows: Vec<&Requirement> = estate.requirements().collect();
    let mut holders: BTreeMap<(Reverse<usize>, Key), Vec<usize>> = BTreeMap::new();
    let wanted: Vec<_> = (0..flows.len()).filter(|flow| is_wanted(flows[*flow].name())).collect();
    for (flow, pieces) in wanted.into_par_iter().map(|flow| (flow, pieces(flows[flow]))).collect::<Vec<_>>() {
        pieces.into_iter().for_each(|(size, piece)| holders.entry((Reverse(size), piece)).or_default().push(flow));
    }
    let mut pieces: Vec<_> = holders.into_iter().filter(|(_, holders)| holders.len() > 1).collect();
    pieces.sort_by(|((a, _), these), ((b, _), those)| {
        (a, Reverse(these.len()), these).cmp(&(b, Reverse(those.len()), those))
    });

    let obstacles = Obstacles::new(&flows);
    let mut groups = Vec::new();
    let mut is_taken = vec![false; flows.len()];
    let mut is_hindered = vec![false; flows.len()];
    for ((Reverse(size), _), holders) in pieces {
        let mut forming: Vec<Party> = Vec::new();
        for flow in holders.into_iter().filter(|flow| !is_taken[*flow]) {
            (!cancel.is_cancelled()).then_some(())?;
            let candidate = obstacles.candidate(flow);
            let open = forming.len().saturating_sub(MAX_TRIED)..forming.len();
            let fits = |at: &usize| forming[*at].len() < MAX_MEMBERS && obstacles.admit(&forming[*at], &candidate);
            if let Some(at) = open.clone().find(fits) {
                obstacles.enter(&mut forming[at], candidate);
                continue;
            }
            // Flows that cannot be merged are worth a word only for more than a read, and only once.
            let hindered = forming[open]
                .iter()
                .flat_map(Party::members)
                .filter(|other| size > 1 && !is_hindered[flow] && !is_hindered[other.flow])
                .map(|other| (other.flow, obstacles.between(other, &candidate)))
                .find(|(_, obstacles)| !obstacles.is_empty());
            if let Some((other, obstacles)) = hindered {
                (is_hindered[other], is_hindered[flow]) = (true, true);
                groups.push(Group {
                    members: vec![flows[other].clone(), flows[flow].clone()],
                    is_by_read: false,
                    obstacles,
                });
            }
            forming.push(obstacles.party_of(candidate));
        }
        for group in forming.into_iter().filter(|group| group.len() > 1) {
            group.members().for_each(|member| is_taken[member.flow] = true);
            let members = group.members().map(|member| flows[member.flow].clone()).collect();
            groups.push(Group { members, is_by_read: size == 1, obstacles: Vec::new() });
        }
    }
    Some(groups)
}

/// The size and name of each piece of a flow.
fn pieces(requirement: &Requirement) -> BTreeSet<(usize, Key)> {
    let flow = requirement.flow();
    let topology = flow.topology();
    let mut of_steps: Vec<Option<Piece>> = vec![None; flow.steps.len()];
    let mut pieces = BTreeSet::new();
    for &id in topology.order().iter().filter(|id| !flow.step(**id).disabled) {
        let operation = &flow.step(id).operation;
        let inputs: Option<Vec<Piece>> =
            topology.inputs(id).iter().map(|edge| of_steps[edge.from.index()].clone()).collect();
        let is_deterministic = operation.expressions().iter().all(|(_, expr)| expr.is_deterministic());
        let Some(mut inputs) = inputs.filter(|_| is_deterministic && !operation.has_side_effect()) else { continue };
        let size = inputs.iter().fold(1, |size: usize, input| size.saturating_add(input.size));
        let parts = match operation {
            Operation::Source { dataset, .. } => {
                if !dataset.is_stored() || requirement.footprint().writes(dataset) {
                    continue;
                }
                vec![dataset_key(dataset)]
            }
            Operation::Values { .. } => continue,
            Operation::Filter { .. }
            | Operation::Derive { .. }
            | Operation::Project { .. }
            | Operation::Pass { .. }
            | Operation::Router { .. } => {
                of_steps[id.index()] = inputs.pop();
                continue;
            }
            Operation::Join { kind: JoinKind::Inner, condition, .. }
                if inputs.iter().map(|input| input.parts.len()).sum::<usize>() <= MAX_JOINED
                    && condition
                        .descendants()
                        .any(|part| matches!(part, Expr::Apply { operator: Operator::Equal, .. })) =>
            {
                let mut parts: Vec<_> = inputs.into_iter().flat_map(|input| input.parts).collect();
                parts.sort_unstable();
                parts
            }
            _ => {
                let keys: BTreeSet<_> =
                    operation.keys().iter().map(|it| flow.column(*it).name.to_lowercase()).collect();
                vec![key((operation.kind(), keys, inputs.iter().map(|input| &input.parts).collect::<Vec<_>>()))]
            }
        };
        pieces.insert((size, key(&parts)));
        of_steps[id.index()] = Some(Piece { parts, size });
    }
    pieces
}
