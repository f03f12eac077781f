//! Picks the matches that are drawn. Two can both be drawn if they are apart, or one lies inside the other.
//!
//! Matches are taken in turn, and each is chosen unless it overlaps one that is already: first those that the caller
//! prefers, then the larger, then that of the higher priority, then a user's, then by name and by place in the flow.

use std::collections::BTreeMap;

use super::Match;

/// The most chosen matches that hold one step.
pub(super) const MAX_DEPTH: usize = 8;

/// `matches` are in the order of the rule, but for the caller's preferences.
pub(super) fn choose(matches: &mut [Match], prefer: &[String], steps: usize) {
    let preference = |it: &Match| prefer.iter().position(|wish| *wish == it.id || *wish == it.entry.name);
    let mut turns: Vec<usize> = (0..matches.len()).collect();
    turns.sort_by_cached_key(|&index| preference(&matches[index]).unwrap_or(usize::MAX));
    let mut holders = vec![Vec::new(); steps];
    for index in turns {
        let own = &matches[index].steps;
        let mut shared = BTreeMap::<usize, usize>::new();
        own.iter().flat_map(|step| &holders[step.index()]).for_each(|&other| *shared.entry(other).or_default() += 1);
        let is_too_deep = own.iter().any(|step| holders[step.index()].len() == MAX_DEPTH);
        shared.retain(|&other, &mut count| {
            let size = matches[other].steps.len();
            is_too_deep || size == own.len() || count < size.min(own.len())
        });
        if shared.is_empty() {
            own.iter().for_each(|step| holders[step.index()].push(index));
            matches[index].is_chosen = true;
        }
        for winner in shared.into_keys() {
            matches[winner].rivals.push(index);
            matches[index].rivals.push(winner);
        }
    }
    for (index, it) in matches.iter_mut().enumerate().filter(|(_, it)| it.is_chosen) {
        it.parent = holders[it.steps[0].index()].iter().copied().filter(|&other| other < index).max();
    }
}
