//! Which large flows a fragment is worth looking for in. Trying all of them would take the square of the estate's size.

use rustc_hash::FxHashMap;

use super::fragment::Place;
use super::members::Members;
use super::outline::{Likeness, Link, Outline};
use crate::canonical::Digest;

/// A link's label, between those of its ends.
type LinkType = (Digest, u64, Digest);

pub(super) struct LargeFlows<'a> {
    members: &'a Members,
    likeness: Likeness,
    all: &'a [usize],
    /// Each sorted.
    holders: FxHashMap<LinkType, Vec<usize>>,
}

impl<'a> LargeFlows<'a> {
    /// `all` are their positions among the members, in order.
    pub fn new(members: &'a Members, all: &'a [usize], likeness: Likeness) -> Self {
        let mut holders = FxHashMap::<_, Vec<_>>::default();
        for &flow in all {
            let outline = &members[flow].outline;
            outline
                .links
                .iter()
                .for_each(|link| holders.entry(link_type(outline, link, likeness)).or_default().push(flow));
        }
        holders.values_mut().for_each(Vec::dedup);
        Self { members, likeness, all, holders }
    }

    /// In order, those that have every type of link that a place has.
    pub fn that_may_hold(&self, place: &Place) -> impl Iterator<Item = usize> + use<'_, 'a> {
        let outline = &self.members[place.flow].outline;
        let links = outline.links.iter().filter(|(from, to, _)| place.parts.contains(from) && place.parts.contains(to));
        let holders = |link| self.holders.get(&link_type(outline, link, self.likeness)).map_or(&[][..], Vec::as_slice);
        let lists: Vec<_> = links.map(holders).collect();
        let fewest = lists.iter().copied().min_by_key(|list| list.len()).unwrap_or(self.all);
        fewest.iter().copied().filter(move |flow| lists.iter().all(|list| list.binary_search(flow).is_ok()))
    }
}

fn link_type(outline: &Outline, &(from, to, label): &Link, likeness: Likeness) -> LinkType {
    (outline.parts[from as usize].label(likeness), label, outline.parts[to as usize].label(likeness))
}
