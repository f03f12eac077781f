//! Which flows read, write and call what.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;
use std::sync::Arc;

use braid_schema::{Column, Dataset, DatasetKey, DatasetKind, Flow};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::blockers::OpaqueSteps;
use super::few::Few;
use super::references::{NamedColumns, References, supplied_variables};
use super::spellings::Spellings;

/// Holds only references. A walk traces the columns of the flows that it reaches, so it costs what its answer holds.
#[derive(Default)]
pub struct LineageIndex {
    pub(super) flows: FxHashMap<Arc<str>, Arc<Flow>>,
    /// By name first, so that a name finds its namespaces.
    datasets: BTreeMap<String, Few<String, Users>>,
    /// The hash of a column, and a flow that names it. Two columns with one hash only cost a needless trace.
    column_readers: BTreeSet<(u64, Arc<str>)>,
    pub(super) spellings: Spellings,
    pub(super) opaque_steps: OpaqueSteps,
    callers: BTreeMap<String, BTreeSet<Arc<str>>>,
    missing_callees: BTreeMap<String, BTreeSet<Arc<str>>>,
    suppliers: BTreeMap<String, BTreeSet<Arc<str>>>,
}

#[derive(Default)]
pub(super) struct Users {
    /// Each spelling, with the number of its uses.
    spellings: Few<Dataset, usize>,
    pub readers: BTreeSet<Arc<str>>,
    pub writers: BTreeSet<Arc<str>>,
}

/// Something that flows refer to and the estate does not provide.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Missing {
    pub kind: MissingKind,
    pub name: String,
    /// That of a dataset.
    pub namespace: Option<String>,
    pub referred_by: Vec<Arc<str>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum MissingKind {
    /// A flow, procedure or script that is called.
    Flow,
    /// A variable that is read, and that no flow sets, passes or has a default for.
    Variable,
    /// A table or file that is read, and that no flow writes.
    Dataset,
}

/// A variable that flows share. All are in name order.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Variable {
    pub name: String,
    pub namespace: String,
    pub setters: Vec<Arc<str>>,
    /// They pass it to a flow that they call, or have a default for it.
    pub suppliers: Vec<Arc<str>>,
    pub readers: Vec<Arc<str>>,
}

impl LineageIndex {
    /// Adds a flow, or replaces the one of this name.
    pub fn insert(&mut self, name: Arc<str>, flow: Arc<Flow>) {
        self.remove(&name);
        self.link(&name, &flow, true);
        self.flows.insert(name, flow);
    }

    pub fn remove(&mut self, name: &str) {
        if let Some((name, flow)) = self.flows.remove_entry(name) {
            self.link(&name, &flow, false);
        }
    }

    /// The datasets of this name, each in its least spelling. One that is spelled exactly so hides those that differ
    /// from it in case.
    pub fn find(&self, name: &str, namespace: Option<&str>) -> Vec<&Dataset> {
        let namespace = namespace.map(str::to_lowercase);
        let named = |name: &str| -> Vec<_> {
            let all = self.datasets.get(name).into_iter().flat_map(Few::iter);
            all.filter(|(key, _)| namespace.as_ref().is_none_or(|it| it == *key))
                .map(|(_, users)| users.dataset())
                .collect()
        };
        let exact = named(name);
        if exact.is_empty() { named(&name.to_lowercase()) } else { exact }
    }

    /// Every dataset by name, with its readers and its writers.
    pub fn datasets(&self) -> impl Iterator<Item = (&Dataset, &BTreeSet<Arc<str>>, &BTreeSet<Arc<str>>)> {
        self.datasets.values().flat_map(Few::iter).map(|(_, users)| (users.dataset(), &users.readers, &users.writers))
    }

    /// The readers and the writers of a dataset, in name order.
    pub fn readers_and_writers(&self, dataset: &DatasetKey) -> Option<[&BTreeSet<Arc<str>>; 2]> {
        self.users(dataset).map(|users| [&users.readers, &users.writers])
    }

    /// Those that are set or read, by name.
    pub fn variables(&self) -> impl Iterator<Item = Variable> {
        let variables = self.datasets().filter(|(dataset, ..)| dataset.kind == DatasetKind::Variable);
        variables.map(|(dataset, readers, writers)| {
            let all = self.suppliers.get(&dataset.name);
            let suppliers = match dataset.namespace == Dataset::VARIABLE_NAMESPACE {
                true => all.into_iter().flatten().cloned().collect(),
                false => {
                    readers.union(writers).filter(|it| all.is_some_and(|all| all.contains(*it))).cloned().collect()
                }
            };
            Variable {
                name: dataset.name.clone(),
                namespace: dataset.namespace.clone(),
                setters: writers.iter().cloned().collect(),
                suppliers,
                readers: readers.iter().cloned().collect(),
            }
        })
    }

    /// In name order.
    pub fn callers(&self, flow: &str) -> Vec<Arc<str>> {
        self.callers.get(flow).into_iter().flatten().cloned().collect()
    }

    /// Sorted by kind and name.
    pub fn missing(&self) -> Vec<Missing> {
        let calls = self
            .missing_callees
            .iter()
            .chain(self.callers.iter().filter(|(name, _)| !self.flows.contains_key(name.as_str())));
        let mut callees: BTreeMap<&String, BTreeSet<_>> = BTreeMap::new();
        for (name, callers) in calls {
            callees.entry(name).or_default().extend(callers.iter().cloned());
        }
        let flows = callees.into_iter().map(|(name, callers)| Missing {
            kind: MissingKind::Flow,
            name: name.clone(),
            namespace: None,
            referred_by: callers.into_iter().collect(),
        });
        let unwritten = self.datasets().filter(|(_, _, writers)| writers.is_empty());
        let datasets = unwritten.filter_map(|(dataset, readers, _)| {
            let (kind, namespace) = match dataset.kind {
                DatasetKind::Variable if self.suppliers.contains_key(&dataset.name) => return None,
                DatasetKind::Variable => (MissingKind::Variable, None),
                _ => (MissingKind::Dataset, Some(dataset.namespace.clone())),
            };
            Some(Missing {
                kind,
                name: dataset.name.clone(),
                namespace,
                referred_by: readers.iter().cloned().collect(),
            })
        });
        let mut missing: Vec<_> = flows.chain(datasets).collect();
        missing.sort_by_key(|it| it.kind);
        missing
    }

    pub(crate) fn model(&self, name: &str) -> Option<&Flow> {
        self.flows.get(name).map(|flow| &**flow)
    }

    /// The flows that write a dataset, in name order.
    pub(crate) fn writing_models(&self, dataset: &DatasetKey) -> impl Iterator<Item = &Flow> + use<'_> {
        self.users(dataset).into_iter().flat_map(|users| &users.writers).filter_map(|name| self.model(name))
    }

    pub(super) fn users(&self, key: &DatasetKey) -> Option<&Users> {
        self.datasets.get(&key.name)?.get(&key.namespace)
    }

    /// In its least spelling.
    pub fn spelled(&self, key: &DatasetKey) -> Option<&Dataset> {
        self.users(key).map(Users::dataset)
    }

    /// In name order, the flows that may read a column, whose name is in lower case.
    pub(super) fn column_readers(&self, dataset: &DatasetKey, column: &str) -> Vec<&Arc<str>> {
        let Some(users) = self.users(dataset) else { return Vec::new() };
        if column == Column::WILDCARD || users.dataset().kind == DatasetKind::Variable {
            return users.readers.iter().collect();
        }
        let readers = [column, Column::WILDCARD].into_iter().flat_map(|column| {
            let hash = FxBuildHasher.hash_one((dataset, column));
            self.column_readers.range((hash, Arc::default())..).take_while(move |it| it.0 == hash).map(|it| &it.1)
        });
        readers.collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// Adds a flow's references, or takes them away.
    fn link(&mut self, name: &Arc<str>, flow: &Flow, add: bool) {
        let References { reads, writes, calls } = References::of(flow);
        for (dataset, written) in reads.into_iter().map(|it| (it, false)).chain(writes.into_iter().map(|it| (it, true)))
        {
            let key = dataset.key();
            if self.users(&key).is_none() && dataset.kind != DatasetKind::Variable {
                self.spellings.link(&key, true);
            }
            let namespaces = self.datasets.entry(key.name.clone()).or_default();
            let users = namespaces.get_or_default(&key.namespace);
            toggle(if written { &mut users.writers } else { &mut users.readers }, name, add);
            let uses = users.spellings.get_or_default(&dataset);
            *uses = if add { *uses + 1 } else { *uses - 1 };
            if *uses == 0 {
                users.spellings.remove(&dataset);
            }
            if users.spellings.is_empty() {
                namespaces.remove(&key.namespace);
                self.spellings.link(&key, false);
            }
            if namespaces.is_empty() {
                self.datasets.remove(&key.name);
            }
        }
        for column in NamedColumns::of(flow).readable() {
            toggle(&mut self.column_readers, &(FxBuildHasher.hash_one(column), name.clone()), add);
        }
        self.opaque_steps.link(name, flow, add);
        for callee in calls {
            let callers = if callee.missing { &mut self.missing_callees } else { &mut self.callers };
            toggle_under(callers, &callee.name, name, add);
        }
        for variable in supplied_variables(flow) {
            toggle_under(&mut self.suppliers, &variable, name, add);
        }
    }
}

impl Users {
    pub(super) fn dataset(&self) -> &Dataset {
        self.spellings.iter().next().expect("a dataset without uses is removed").0
    }
}

pub(super) fn toggle<T: Ord + Clone>(set: &mut BTreeSet<T>, item: &T, add: bool) {
    if add {
        set.insert(item.clone())
    } else {
        set.remove(item)
    };
}

pub(super) fn toggle_under<T: Ord + Clone>(sets: &mut BTreeMap<String, BTreeSet<T>>, key: &str, item: &T, add: bool) {
    let set = sets.entry(key.to_owned()).or_default();
    toggle(set, item, add);
    if set.is_empty() {
        sets.remove(key);
    }
}
