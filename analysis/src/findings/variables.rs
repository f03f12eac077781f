//! Flows that depend on others through variables, which no table shows.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::Serialize;

use super::census::Census;
use super::names::is_part_of;

/// The variables that the same flows set and other flows read.
#[derive(Debug, Clone, Serialize)]
pub struct SharedVariables {
    /// The most read first.
    pub names: Vec<String>,
    pub setters: Vec<Arc<str>>,
    /// Of one of them at least.
    pub readers: Vec<Arc<str>>,
}

/// The most read first.
pub(super) fn find(census: &Census<'_>) -> Vec<SharedVariables> {
    let mut groups = BTreeMap::<&[usize], (BTreeMap<&String, usize>, BTreeSet<usize>)>::new();
    for users in census.datasets.values().filter(|users| users.is_variable() && !users.fillers.is_empty()) {
        // A package and its own data flows are one unit.
        let is_setter = |reader: usize| {
            let (setter, reader) = (&*census.flows[users.fillers[0]].name, &*census.flows[reader].name);
            users.fillers.len() == 1 && (setter == reader || is_part_of(reader, setter) || is_part_of(setter, reader))
        };
        let readers: Vec<usize> = users.readers.iter().copied().filter(|flow| !is_setter(*flow)).collect();
        if !readers.is_empty() {
            let group = groups.entry(&users.fillers).or_default();
            *group.0.entry(&users.dataset.name).or_default() += readers.len();
            group.1.extend(readers);
        }
    }
    let name = |flow: &usize| census.flows[*flow].name.clone();
    let shared = groups.into_iter().map(|(setters, (uses, readers))| {
        let mut names: Vec<String> = uses.keys().copied().cloned().collect();
        names.sort_by_key(|name| Reverse(uses[name]));
        SharedVariables {
            names,
            setters: setters.iter().map(name).collect(),
            readers: readers.iter().map(name).collect(),
        }
    });
    let mut shared: Vec<_> = shared.collect();
    shared.sort_by_key(|it| Reverse(it.readers.len()));
    shared
}
