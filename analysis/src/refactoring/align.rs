//! Lines up the places of a fragment by their values.
//!
//! Mining sees only labels, so where a flow has alike branches it may pair any of them with any of another flow's. Each
//! pair of unequal values would be a parameter.

use braid_schema::Flow;
use rustc_hash::FxHashSet;

use super::form::digest;
use super::fragment::Place;
use super::members::{Members, Outlined};
use super::outline::{Likeness, Outline, links_among};
use crate::canonical::Digest;

/// What tells a part from alike ones: its values, those of the parts that follow it, and its name.
pub(super) type Marks = [Digest; 3];

/// Moves each place, within its flow, to where more of its parts have the values of the place in the smallest flow,
/// which had the fewest ways to be chosen. The places are in the order of their flows.
pub(super) fn align(places: &mut [Place], likeness: Likeness, members: &Members) {
    let outline = |place: &Place| &members[place.flow].outline;
    let Some(model) = places.iter().min_by_key(|place| outline(place).parts.len()).cloned() else { return };
    let own = |position: usize| &outline(&model).parts[model.parts[position] as usize];
    let unequal = |place: &Place| {
        let parts = place.parts.iter().map(|part| &outline(place).parts[*part as usize]);
        parts.enumerate().filter(|(position, part)| part.values != own(*position).values).count()
    };
    let mut prepared = None;
    for number in 0..places.len() {
        let (place, other) = (&places[number], outline(&places[number]));
        let mut labels = FxHashSet::default();
        if unequal(place) == 0 || other.parts.iter().all(|part| labels.insert(part.label(likeness))) {
            continue;
        }
        let (links, wanted, all_wanted) = &*prepared.get_or_insert_with(|| {
            let all = marks(&members[model.flow]);
            let wanted: Vec<_> = model.parts.iter().map(|part| all[*part as usize]).collect();
            let all_wanted: FxHashSet<_> = wanted.iter().map(|marks| marks[0]).collect();
            (links_among(&model.parts, &outline(&model).links), wanted, all_wanted)
        });
        let beside = places[places.partition_point(|it| it.flow < place.flow)..].iter();
        let beside = beside.take_while(|it| it.flow == place.flow).filter(|it| *it != place);
        let taken: FxHashSet<_> = beside.flat_map(|it| &it.parts).collect();
        let given = marks(&members[place.flow]);
        let is_alike = |position: usize, part: usize| {
            own(position).label(likeness) == other.parts[part].label(likeness) && !taken.contains(&(part as u32))
        };
        // A part without an equal leaves alone those that are the equals of others.
        let fit = |position: usize, part: usize| {
            let [values, following, name] = [0, 1, 2].map(|mark| i8::from(wanted[position][mark] == given[part][mark]));
            4 * values + 2 * following + name - 4 * i8::from(values == 0 && all_wanted.contains(&given[part][0]))
        };
        let found = other.search_by(model.parts.len(), links, 1, is_alike, fit).pop();
        let link_count = |place: &Place| links_among(&place.parts, &other.links).len();
        let found = found.map(|parts| Place { flow: place.flow, parts });
        if let Some(better) = found.filter(|it| unequal(it) < unequal(place) && link_count(it) <= link_count(place)) {
            places[number] = better;
        }
    }
}

fn marks(Outlined { flow, outline, marks }: &Outlined) -> &[Marks] {
    marks.get_or_init(|| marks_of(flow, outline))
}

fn marks_of(flow: &Flow, outline: &Outline) -> Vec<Marks> {
    let mut following = vec![Vec::new(); outline.parts.len()];
    outline.links.iter().for_each(|(from, to, _)| following[*from as usize].push(outline.parts[*to as usize].values));
    following.iter_mut().for_each(|values| values.sort_unstable());
    let parts = outline.parts.iter().zip(following);
    parts.map(|(part, following)| [part.values, digest(following), digest(part.name(flow))]).collect()
}
