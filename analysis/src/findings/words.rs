//! Numbers and lists as they stand in sentences.

use std::fmt::Display;

/// How many items of a list a sentence names.
const NAMED: usize = 3;

/// `12,345`.
pub fn number(value: usize) -> String {
    in_groups(&value.to_string())
}

pub(crate) fn in_groups(digits: &str) -> String {
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// `1 flow`, `2 copies`.
pub fn counted(value: usize, noun: &str) -> String {
    match noun.strip_suffix('y') {
        _ if value == 1 => format!("1 {noun}"),
        Some(stem) => format!("{} {stem}ies", number(value)),
        None => format!("{} {noun}s", number(value)),
    }
}

/// A count with a verb that agrees with it: `1 flow reads`, `2 flows read`.
pub fn doing(value: usize, noun: &str, verb: &str) -> String {
    format!("{} {}", counted(value, noun), agreeing(value, verb))
}

/// A verb, given in the plural, for so many subjects.
pub fn agreeing(subjects: usize, verb: &str) -> String {
    match verb {
        _ if subjects != 1 => verb.to_owned(),
        "are" => "is".to_owned(),
        "were" => "was".to_owned(),
        "have" => "has".to_owned(),
        _ => format!("{verb}s"),
    }
}

/// `a, b and c`, or `a, b, c and 4 more`.
pub fn listed(items: impl IntoIterator<Item = impl Display>) -> String {
    let mut items = items.into_iter();
    let mut named: Vec<_> = items.by_ref().take(NAMED).map(|item| item.to_string()).collect();
    let last = match items.count() {
        0 => named.pop().unwrap_or_default(),
        more => format!("{} more", number(more)),
    };
    if named.is_empty() { last } else { format!("{} and {last}", named.join(", ")) }
}

/// Rounded to a whole number, but never from something to nothing or from a part to all.
pub fn percent(part: usize, whole: usize) -> String {
    match (200 * part + whole) / (2 * whole).max(1) {
        0 if part > 0 => "under 1%".to_owned(),
        100 if part < whole => "over 99%".to_owned(),
        rounded => format!("{rounded}%"),
    }
}

/// The parts that are there, as sentences in a row.
pub(super) fn sentences(parts: impl IntoIterator<Item = Option<String>>) -> String {
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

/// The sentence about a count, unless that is 0.
pub(super) fn unless_none(count: usize, sentence: impl FnOnce(usize) -> String) -> Option<String> {
    (count > 0).then(|| sentence(count))
}
