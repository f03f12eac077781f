//! A flow as the parts that can move, which are whole steps of its file, and the links between them.

use braid_schema::{Flow, Operation, StepId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::form::{self, Form, Wording, digest};
use super::host::Host;
use super::outlet::Outlet;
use super::piece::Piece;
use crate::canonical::Digest;

/// The most parts that one search tries in one flow.
const MAX_TRIES: usize = 100_000;
/// Two flows with more parts than this, many of them alike, have too many common fragments to mine.
const MAX_NAMELESS_PARTS: usize = 64;
/// How often a label must stand in such a flow for its parts to be told apart by name.
const MANY_ALIKE: usize = 3;

pub(super) struct Outline {
    pub parts: Vec<Part>,
    /// Sorted.
    pub links: Vec<Link>,
}

/// From, to and label. The ends are numbers of parts.
pub(super) type Link = (u32, u32, u64);

/// The steps that one step of the file became.
pub(super) struct Part {
    pub steps: Vec<StepId>,
    /// By [`Likeness`].
    labels: [Digest; 2],
    /// Stands for the kinds and vendor types of its steps.
    pub kinds: Digest,
    /// Stands for what is in its slots.
    pub values: Digest,
    pub is_opaque: bool,
    /// Whether it has settings beside what its operations state.
    pub has_settings: bool,
}

/// When two parts count as the same. Their constants, datasets and connections may differ under either.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Likeness {
    SameFields,
    AnyFields,
}

impl Likeness {
    pub const ALL: [Self; 2] = [Self::SameFields, Self::AnyFields];

    pub fn wording(self) -> Wording {
        if self == Self::SameFields { Wording::Normal } else { Wording::AsWritten }
    }
}

impl Part {
    pub fn label(&self, likeness: Likeness) -> Digest {
        self.labels[likeness as usize]
    }

    pub fn name<'a>(&self, flow: &'a Flow) -> &'a str {
        &flow.step(self.steps[0]).name
    }

    fn of(host: &Host<'_>, steps: Vec<StepId>) -> Self {
        let piece = Piece::cut(host, &steps);
        let [normal, written] = [Wording::Normal, Wording::AsWritten].map(|wording| Form::of(&piece, wording));
        let (labels, values) = ([normal.key_with_fields(), written.key], digest(&normal.values));
        let own = || steps.iter().map(|step| host.flow.step(*step));
        let kinds = digest(own().map(|step| (step.kind(), &step.vendor_type)).collect::<Vec<_>>());
        let is_opaque = own().any(|step| matches!(step.operation, Operation::Opaque(_)));
        Self { labels, kinds, values, is_opaque, has_settings: own().any(|step| !step.settings.is_empty()), steps }
    }
}

impl Outline {
    pub fn of(host: &Host<'_>) -> Self {
        let (mut groups, mut numbers): (Vec<Vec<StepId>>, _) = (Vec::new(), FxHashMap::default());
        for step in host.flow.step_ids() {
            let origin = host.flow.step(step).origin.as_ref();
            let number = origin.map_or(groups.len(), |origin| *numbers.entry(origin).or_insert(groups.len()));
            groups.resize(groups.len().max(number + 1), Vec::new());
            groups[number].push(step);
        }
        groups.retain(|steps| !steps.iter().any(|step| host.is_fixed(*step)));
        let mut places = FxHashMap::default();
        for (steps, part) in groups.iter().zip(0..) {
            places.extend(steps.iter().zip(0..).map(|(step, place)| (*step, (part, StepId(place)))));
        }
        let links = host.flow.edges.iter().filter_map(|edge| {
            let (&(from, start), &(to, end)) = (places.get(&edge.from)?, places.get(&edge.to)?);
            let label = digest((Outlet::of(host.flow, edge, start), end, form::input(host.flow, edge))).word();
            (from != to).then_some((from, to, label))
        });
        let mut links: Vec<_> = links.collect();
        links.sort_unstable();
        links.dedup();
        Self { parts: groups.into_iter().map(|steps| Part::of(host, steps)).collect(), links }
    }

    /// The labels that the parts are mined by. In a large flow, where many are alike, their names count too. A copy of
    /// the flow keeps those names, so the two line up in one way.
    pub fn mined_labels(&self, flow: &Flow, likeness: Likeness) -> Vec<Digest> {
        let name = |part: &Part| part.name(flow);
        let mut names: FxHashMap<_, FxHashSet<_>> = FxHashMap::default();
        for part in self.parts.iter().filter(|_| self.is_large()) {
            names.entry(part.label(likeness)).or_default().insert(name(part));
        }
        let label = |part: &Part| match names.get(&part.label(likeness)) {
            Some(names) if names.len() >= MANY_ALIKE => digest((part.label(likeness), name(part))),
            _ => part.label(likeness),
        };
        self.parts.iter().map(label).collect()
    }

    /// Labels under which a flow of any size lines up with its copies.
    pub fn named_labels(&self, flow: &Flow) -> Vec<Digest> {
        self.parts.iter().map(|part| digest((part.label(Likeness::AnyFields), part.name(flow)))).collect()
    }

    pub fn is_large(&self) -> bool {
        self.parts.len() > MAX_NAMELESS_PARTS
    }

    pub fn steps(&self, parts: &[u32]) -> Vec<StepId> {
        parts.iter().flat_map(|part| &self.parts[*part as usize].steps).copied().collect()
    }

    /// Places of a fragment of `size` parts with these links, which share no part.
    pub fn search(&self, size: usize, links: &[Link], is_alike: impl Fn(usize, usize) -> bool) -> Vec<Vec<u32>> {
        self.search_by(size, links, usize::MAX, is_alike, |_, _| 0)
    }

    /// Up to `most` such places. Of the parts that could stand for one of the fragment's, the best fit is tried first.
    pub fn search_by(
        &self,
        size: usize,
        links: &[Link],
        most: usize,
        is_alike: impl Fn(usize, usize) -> bool,
        fit: impl Fn(usize, usize) -> i8,
    ) -> Vec<Vec<u32>> {
        let mut places = Vec::new();
        let best_last = |own: u32, mut parts: Vec<u32>| {
            parts.sort_by_key(|part| fit(own as usize, *part as usize));
            parts
        };
        let alike = |own| (0..self.parts.len()).any(|part| is_alike(own, part));
        if size == 0 || size > self.parts.len() || !(0..size).all(alike) {
            return places;
        }
        let (own_links, near) = (touching(size, links), touching(self.parts.len(), &self.links));
        let order = groups(size, links, |_| true).concat();
        let (mut chosen, mut is_used) = (vec![None; size], vec![false; self.parts.len()]);
        // By depth, the parts that are still to be tried.
        let mut options: Vec<Vec<u32>> = vec![best_last(order[0], (0..self.parts.len() as u32).rev().collect())];
        for _ in 0..MAX_TRIES {
            let Some(depth) = options.len().checked_sub(1).filter(|_| places.len() < most) else { break };
            let own = order[depth] as usize;
            chosen[own].take().into_iter().for_each(|part: u32| is_used[part as usize] = false);
            let Some(part) = options[depth].pop() else {
                options.pop();
                continue;
            };
            let place = |end: u32| if end as usize == own { Some(part) } else { chosen[end as usize] };
            let holds = |&(from, to, label): &Link| {
                place(from).zip(place(to)).is_none_or(|(from, to)| self.links.binary_search(&(from, to, label)).is_ok())
            };
            if is_used[part as usize] || !is_alike(own, part as usize) || !own_links[own].iter().all(holds) {
                continue;
            }
            (chosen[own], is_used[part as usize]) = (Some(part), true);
            if let Some(&next) = order.get(depth + 1) {
                let anchor = own_links[next as usize].iter().find_map(|link| chosen[far_end(link, next) as usize]);
                let parts = match anchor {
                    Some(anchor) => near[anchor as usize].iter().rev().map(|link| far_end(link, anchor)).collect(),
                    None => (0..self.parts.len() as u32).rev().collect(),
                };
                options.push(best_last(next, parts));
            } else {
                places.push(chosen.iter_mut().filter_map(Option::take).collect());
                options.truncate(1);
            }
        }
        places
    }
}

/// The connected groups among the chosen of `size` parts. In each, every part but the first is linked to an earlier one.
pub(super) fn groups(size: usize, links: &[Link], is_chosen: impl Fn(u32) -> bool) -> Vec<Vec<u32>> {
    let touching = touching(size, links);
    let mut is_seen = vec![false; size];
    let mut is_new = |part: &u32| is_chosen(*part) && !std::mem::replace(&mut is_seen[*part as usize], true);
    let mut groups = Vec::new();
    for first in 0..size as u32 {
        let mut group = Vec::from_iter(Some(first).filter(&mut is_new));
        let mut done = 0;
        while let Some(&part) = group.get(done) {
            group.extend(touching[part as usize].iter().map(|link| far_end(link, part)).filter(&mut is_new));
            done += 1;
        }
        groups.extend(Some(group).filter(|group| !group.is_empty()));
    }
    groups
}

/// The links among some parts, which are numbered by their places in `parts`.
pub(super) fn links_among(parts: &[u32], links: &[Link]) -> Vec<Link> {
    let places: FxHashMap<_, _> = parts.iter().copied().zip(0..).collect();
    links.iter().filter_map(|(from, to, label)| Some((*places.get(from)?, *places.get(to)?, *label))).collect()
}

fn touching(size: usize, links: &[Link]) -> Vec<Vec<Link>> {
    let mut touching = vec![Vec::new(); size];
    for link in links {
        touching[link.0 as usize].push(*link);
        touching[link.1 as usize].push(*link);
    }
    touching
}

fn far_end(&(from, to, _): &Link, near: u32) -> u32 {
    if from == near { to } else { from }
}
