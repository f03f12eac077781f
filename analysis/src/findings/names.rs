//! What the names of flows and datasets tell, and how they are shortened.

use std::sync::Arc;

use braid_schema::{DatasetKey, Flow};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::lineage::References;

/// Where the shortest end of each flow's name begins that no other name has.
#[derive(Debug, Default)]
pub struct ShortNames(FxHashMap<Arc<str>, usize>);

impl ShortNames {
    pub(super) fn of<'a>(names: impl Iterator<Item = &'a Arc<str>> + Clone) -> Self {
        let mut holders = FxHashMap::<&str, usize>::default();
        for name in names.clone() {
            starts(name).for_each(|start| *holders.entry(&name[start..]).or_default() += 1);
        }
        let start = |name: &str| starts(name).find(|start| holders[&name[*start..]] == 1).unwrap_or(0);
        Self(names.map(|name| (name.clone(), start(name))).collect())
    }

    pub fn get<'a>(&self, name: &'a str) -> &'a str {
        &name[self.0.get(name).copied().unwrap_or(0)..]
    }
}

/// Where the parts of a name begin, from the last to the first. What follows a `#` is never a part of its own.
fn starts(name: &str) -> impl Iterator<Item = usize> {
    path_of(name).rmatch_indices('/').map(|(at, _)| at + 1).chain([0])
}

/// That of a flow's file.
pub(super) fn path_of(name: &str) -> &str {
    name.split_once('#').map_or(name, |(path, _)| path)
}

/// With the slash at its end.
pub(super) fn folder_of(name: &str) -> &str {
    &name[..starts(name).next().unwrap_or(0)]
}

/// Whether a flow is a part of another, as a package's data flow is.
pub(super) fn is_part_of(part: &str, whole: &str) -> bool {
    part.strip_prefix(whole).is_some_and(|rest| rest.starts_with('#'))
}

/// Of a dataset as it is displayed: `orders` for `orders (shop)`.
pub(super) fn without_namespace(dataset: &str) -> &str {
    dataset.rsplit_once(" (").map_or(dataset, |(name, _)| name)
}

/// The flows that their names make out to be tests, each with the folder or file that does so. A top folder that all
/// share is the project's, and does not count. Nor is a flow a test if production calls it, or if all would be. One that
/// only its own name speaks for may load laboratory tests, and is none if production reads a table that only such fill.
pub fn guess_tests<'a>(flows: &[(&'a str, &Flow)]) -> FxHashMap<&'a str, &'a str> {
    let top = |name: &'a str| name.split('/').next();
    let has_one_top = flows.windows(2).all(|pair| top(pair[0].0) == top(pair[1].0));
    let guesses = flows.iter().filter_map(|(name, _)| Some((*name, test_part(name, has_one_top)?)));
    let mut tests: FxHashMap<_, _> = guesses.collect();
    if tests.is_empty() || tests.len() == flows.len() {
        return FxHashMap::default();
    }
    let references: FxHashMap<_, _> = flows.par_iter().map(|(name, flow)| (*name, References::of(flow))).collect();
    let mut writers = FxHashMap::<DatasetKey, Vec<&str>>::default();
    for (name, _) in flows {
        references[name].writes.iter().for_each(|dataset| writers.entry(dataset.key()).or_default().push(name));
    }
    writers.retain(|_, names| names.iter().all(|name| tests.contains_key(name)));
    writers.values_mut().for_each(|names| names.retain(|name| !tests[name].ends_with('/')));
    let mut pending: Vec<_> = flows.iter().map(|flow| flow.0).filter(|name| !tests.contains_key(name)).collect();
    while let Some(name) = pending.pop() {
        let References { reads, calls, .. } = &references[name];
        let suppliers = reads.iter().filter_map(|dataset| writers.remove(&dataset.key())).flatten();
        let used: Vec<&str> = calls.iter().map(|callee| callee.name.as_str()).chain(suppliers).collect();
        pending.extend(used.into_iter().filter_map(|name| tests.remove_entry(name)).map(|(name, _)| name));
    }
    tests
}

/// The name up to the end of its first part that speaks of tests.
fn test_part(name: &str, skips_top: bool) -> Option<&str> {
    let mut end = 0;
    let mut parts = name.split_inclusive(['/', '#']).enumerate();
    parts.find_map(|(position, part)| {
        end += part.len();
        let is_folder = part.ends_with('/');
        let stem = if is_folder { part } else { part.rsplit_once('.').map_or(part, |(stem, _)| stem) };
        let words = words(stem);
        let is_one_of = |word: &String, choice: &[&str]| choice.contains(&word.as_str());
        let ends = [words.first()?, words.last()?];
        let speaks_of_tests = match is_folder {
            true => {
                (position > 0 || !skips_top)
                    && ends.iter().any(|it| is_one_of(it, &["test", "tests", "testing", "unittests"]))
            }
            false => ends.iter().any(|it| is_one_of(it, &["test", "unittest"])),
        };
        speaks_of_tests.then(|| &name[..end])
    })
}

/// In lower case. Unlike [`braid_schema::words`] it parts an acronym from the next word: `ETLTest_2` has `etl` and `test`.
fn words(text: &str) -> Vec<String> {
    let letters: Vec<_> = text.chars().collect();
    let mut spaced = String::new();
    for (at, letter) in letters.iter().enumerate() {
        let is_lower = |at: usize| letters.get(at).is_some_and(|it| it.is_lowercase());
        if letter.is_uppercase() && (is_lower(at.wrapping_sub(1)) || is_lower(at + 1)) {
            spaced.push(' ');
        }
        spaced.push(if letter.is_alphabetic() { *letter } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}
