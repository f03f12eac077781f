//! What the names of flows tell, and how they are shortened.

use std::sync::Arc;

use braid_schema::{Flow, Operation};
use rustc_hash::FxHashMap;

use super::enabled;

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

/// The flows that their names make out to be tests, each with the folder or file that does so. The first folder is the
/// project's, and does not count. Nor is a flow a test if one that is none calls it, or if all would be.
pub fn guess_tests<'a>(flows: &[(&'a str, &Flow)]) -> FxHashMap<&'a str, &'a str> {
    let mut tests: FxHashMap<_, _> = flows.iter().filter_map(|(name, _)| Some((*name, test_part(name)?))).collect();
    if tests.is_empty() || tests.len() == flows.len() {
        return FxHashMap::default();
    }
    let models: FxHashMap<_, _> = flows.iter().copied().collect();
    let mut pending: Vec<_> = flows.iter().filter(|(name, _)| !tests.contains_key(name)).map(|it| it.1).collect();
    while let Some(flow) = pending.pop() {
        for step in enabled(flow) {
            if let Operation::Call(call) = &step.operation
                && tests.remove(call.callee.as_str()).is_some()
            {
                pending.push(models[call.callee.as_str()]);
            }
        }
    }
    tests
}

/// The name up to the end of its first part that speaks of tests.
fn test_part(name: &str) -> Option<&str> {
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
            true => position > 0 && ends.iter().any(|it| is_one_of(it, &["test", "tests", "testing", "unittests"])),
            false => ends.iter().any(|it| is_one_of(it, &["test", "unittest"])),
        };
        speaks_of_tests.then(|| &name[..end])
    })
}

/// In lower case: `ETLTest_2` has `etl` and `test`.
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
