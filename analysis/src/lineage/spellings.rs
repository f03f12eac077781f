//! Datasets whose names may mean the same table or file.

use std::collections::{BTreeMap, BTreeSet};

use braid_schema::{Column, Dataset, DatasetKey};
use rustc_hash::FxHashMap;

use super::LineageIndex;
use super::index::{Users, toggle_under};
use super::references::NamedColumns;
use crate::Cancel;

const MAX_SUGGESTIONS: usize = 10_000;
/// The most pairs of names that are compared for suggestions.
const MAX_PAIRS: usize = 5_000_000;

/// Tables and files by the last parts of their names.
#[derive(Default)]
pub(super) struct Spellings {
    by_last_part: BTreeMap<String, BTreeSet<DatasetKey>>,
    /// The last parts that hold a variable or a pattern.
    open: BTreeSet<String>,
}

/// Two datasets that may be one. `same_as` is the more fully named.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct AliasSuggestion {
    pub dataset: Dataset,
    pub same_as: Dataset,
    /// One has readers and no writer, and the other has a writer.
    pub closes_gap: bool,
    /// How many columns flows name in both.
    pub shared_columns: usize,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct AliasSuggestions {
    /// Those that close a gap first, then by their shared columns.
    pub found: Vec<AliasSuggestion>,
    pub truncated: bool,
}

impl Spellings {
    pub(super) fn link(&mut self, key: &DatasetKey, add: bool) {
        let last = last_part(key);
        toggle_under(&mut self.by_last_part, &last, key, add);
        if !self.by_last_part.contains_key(&last) {
            self.open.remove(&last);
        } else if pieces(&last).len() > 1 {
            self.open.insert(last);
        }
    }

    /// The other datasets that may be this one, those whose names are only known at run time included.
    pub(super) fn rivals<'a>(&'a self, key: &'a DatasetKey) -> impl Iterator<Item = &'a DatasetKey> {
        let last = last_part(key);
        let mut groups = BTreeSet::from_iter(self.by_last_part.get_key_value(&last).map(|(last, _)| last));
        groups.extend(self.open.iter().filter(|open| fits(&pieces(open), &last)));
        if let pattern @ [_, _, ..] = &pieces(&last)[..] {
            groups.extend(self.by_last_part.keys().filter(|other| fits(pattern, other)));
        }
        let rivals = groups.into_iter().flat_map(|last| &self.by_last_part[last]);
        rivals.filter(move |other| *other != key && qualifiers_agree(key, other))
    }
}

impl LineageIndex {
    /// Pairs with one last name and qualifiers that agree, unless a flow copies one to the other or their columns differ.
    pub fn alias_suggestions(&self, cancel: &Cancel) -> AliasSuggestions {
        let (mut suggestions, mut pairs) = (AliasSuggestions::default(), 0);
        let mut named = FxHashMap::default();
        let groups = self.spellings.by_last_part.iter().filter(|(last, _)| !self.spellings.open.contains(*last));
        'groups: for (_, group) in groups.filter(|(_, group)| group.len() > 1) {
            let members = group.iter().filter_map(|key| {
                let (users, mut columns) = (self.users(key)?, BTreeSet::new());
                for flow in users.readers.union(&users.writers) {
                    let named = named.entry(flow).or_insert_with(|| NamedColumns::of(&self.flows[flow]));
                    columns.extend(named.read.get(key).into_iter().flatten().cloned());
                    columns.extend(named.written.get(key).into_iter().flat_map(BTreeMap::keys).cloned());
                }
                Some(Member { key, users, is_open: columns.remove(Column::WILDCARD) || columns.is_empty(), columns })
            });
            let mut members: Vec<_> = members.collect();
            members.sort_by_cached_key(Member::fullness);
            for (index, member) in members.iter().enumerate() {
                pairs += members.len() - index;
                if pairs > MAX_PAIRS || suggestions.found.len() >= MAX_SUGGESTIONS || cancel.is_cancelled() {
                    suggestions.truncated = true;
                    break 'groups;
                }
                suggestions.found.extend(members[index + 1..].iter().filter_map(|fuller| member.suggest(fuller)));
            }
        }
        suggestions.found.sort_by_key(|it| std::cmp::Reverse((it.closes_gap, it.shared_columns)));
        suggestions
    }
}

struct Member<'a> {
    key: &'a DatasetKey,
    users: &'a Users,
    columns: BTreeSet<String>,
    /// Some flow uses columns of it that have no name.
    is_open: bool,
}

impl Member<'_> {
    fn fullness(&self) -> impl Ord + use<> {
        let DatasetKey { namespace, name } = self.key;
        let is_fixed = !(name.contains("${") || namespace.contains("${"));
        (is_fixed, namespace != Dataset::DEFAULT_NAMESPACE, parts(self.key).count(), self.users.writers.len())
    }

    fn suggest(&self, fuller: &Self) -> Option<AliasSuggestion> {
        qualifiers_agree(self.key, fuller.key).then_some(())?;
        let (own, other) = (self.users, fuller.users);
        let is_copied = !(own.readers.is_disjoint(&other.writers) && own.writers.is_disjoint(&other.readers));
        let shared_columns = self.columns.intersection(&fuller.columns).count();
        (!is_copied && (shared_columns > 0 || self.is_open || fuller.is_open)).then(|| AliasSuggestion {
            dataset: own.dataset().clone(),
            same_as: other.dataset().clone(),
            closes_gap: own.writers.is_empty() != other.writers.is_empty(),
            shared_columns,
        })
    }
}

fn is_path(key: &DatasetKey) -> bool {
    key.namespace == "file" || key.name.contains(['/', '\\'])
}

/// From the last one on.
fn parts(key: &DatasetKey) -> impl Iterator<Item = &str> {
    let separators: &[char] = if is_path(key) { &['/', '\\'] } else { &['.'] };
    let mut in_variable = false;
    let is_separator = move |letter: char| {
        in_variable = letter == '}' || (in_variable && letter != '{');
        !in_variable && separators.contains(&letter)
    };
    key.name.rsplit(is_separator).filter(|part| !part.is_empty())
}

pub(crate) fn last_part(key: &DatasetKey) -> String {
    parts(key).next().unwrap_or_default().to_lowercase()
}

/// They are compared from the name outwards, until one ends or holds a variable.
pub(crate) fn qualifiers_agree(a: &DatasetKey, b: &DatasetKey) -> bool {
    let mut pairs = parts(a).zip(parts(b)).skip(1).take_while(|(a, b)| !(a.contains("${") || b.contains("${")));
    is_path(a) == is_path(b) && pairs.all(|(a, b)| a.eq_ignore_ascii_case(b))
}

/// The fixed texts of a name, before, between and after its variables and wildcards.
pub(crate) fn pieces(name: &str) -> Vec<&str> {
    let mut texts = name.split("${");
    let fixed = texts.next().into_iter().chain(texts.map(|rest| rest.split_once('}').map_or("", |(_, after)| after)));
    fixed.flat_map(|text| text.split(".*")).flat_map(|text| text.split('*')).collect()
}

fn fits(pattern: &[&str], name: &str) -> bool {
    let [first, inner @ .., last] = pattern else { return false };
    let rest = name.strip_prefix(first).and_then(|rest| rest.strip_suffix(last.trim_end_matches('$')));
    rest.is_some_and(|rest| holds_in_order(rest, inner))
}

pub(crate) fn holds_in_order(text: &str, pieces: &[impl AsRef<str>]) -> bool {
    pieces.iter().try_fold(text, |rest, piece| Some(rest.split_once(piece.as_ref())?.1)).is_some()
}
