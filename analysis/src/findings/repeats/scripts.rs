//! Long scripts that are the same or nearly so.
//!
//! A script is the set of its runs of a few words. The longest come first, and each joins the leader with which it
//! shares the most runs, or leads a group itself. An index of the leaders' runs finds that one.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::{Repeat, RepeatKind};

use crate::findings::{Member, Place};

const MIN_BYTES: usize = 400;
const RUN_WORDS: usize = 4;
/// The part of the runs of both that two scripts share.
const MIN_SHARED: f64 = 0.8;
/// A run that more leaders have than this tells none of them apart.
const MAX_LEADERS: usize = 16;

struct Group<'a> {
    leader: &'a str,
    runs: FxHashSet<u64>,
    identical: bool,
    places: Vec<Place>,
}

pub(super) fn find(flows: &[&Member]) -> Vec<Repeat> {
    let mut scripts = BTreeMap::<_, Vec<Place>>::new();
    for flow in flows {
        for step in flow.flow.enabled_steps() {
            for code in step.operation.code().filter(|code| code.len() >= MIN_BYTES) {
                scripts.entry((Reverse(code.len()), code)).or_default().push(Place::of(&flow.name, step));
            }
        }
    }
    let (mut groups, mut holders) = (Vec::<Group<'_>>::new(), FxHashMap::<u64, Vec<usize>>::default());
    for ((_, code), places) in scripts {
        let runs = runs(code);
        let mut votes = BTreeMap::<usize, usize>::new();
        runs.iter().filter_map(|run| holders.get(run)).flatten().for_each(|it| *votes.entry(*it).or_default() += 1);
        let likeliest = votes.into_iter().max_by_key(|(group, votes)| (*votes, Reverse(*group)));
        if let Some(group) = likeliest.map(|it| &mut groups[it.0]).filter(|group| are_close(&group.runs, &runs)) {
            group.identical &= group.leader.split_whitespace().eq(code.split_whitespace());
            group.places.extend(places);
            continue;
        }
        for run in &runs {
            let leaders = holders.entry(*run).or_default();
            leaders.extend((leaders.len() < MAX_LEADERS).then_some(groups.len()));
        }
        groups.push(Group { leader: code, runs, identical: true, places });
    }
    let repeated = groups.into_iter().filter(|group| group.places.len() > 1);
    repeated.map(|group| Repeat::new(RepeatKind::Script, group.leader, group.identical, group.places)).collect()
}

fn runs(code: &str) -> FxHashSet<u64> {
    let words = code.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().windows(RUN_WORDS).map(|run| FxBuildHasher.hash_one(run)).collect()
}

fn are_close(here: &FxHashSet<u64>, there: &FxHashSet<u64>) -> bool {
    let shared = here.intersection(there).count();
    shared as f64 >= MIN_SHARED * (here.len() + there.len() - shared) as f64
}
