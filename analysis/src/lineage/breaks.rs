//! The flows that a lost column breaks.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use braid_schema::{Column, Dataset, DatasetKey, Expr, Flow, Operation};

use super::references::{NamedColumns, visit};
use super::{DatasetColumn, LineageIndex, Replacement};

/// A flow that uses a column which would be gone, or no longer be filled.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Break {
    /// `*` stands for a whole dataset.
    pub column: DatasetColumn,
    pub flow: Arc<str>,
    /// Otherwise it reads it.
    pub writes: bool,
    /// The flow names it. Otherwise it uses unknown columns of the dataset.
    pub certain: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Loss {
    /// Its writers break too.
    Dropped,
    Unfilled,
    /// An opaque step has taken the place of the one that filled it.
    MaybeUnfilled,
    /// Nothing fills the dataset any more, which matters even to a reader that names no column.
    Rows,
}

/// A flow as it would be.
struct User {
    named: NamedColumns,
    /// How it is now, if it would change.
    before: Option<(NamedColumns, Unknowns)>,
    unknowns: Unknowns,
}

/// What is not understood of a flow.
#[derive(Default)]
struct Unknowns {
    count: usize,
    /// Those of the unknown expressions, in lower case and without quotes.
    texts: BTreeSet<String>,
}

impl LineageIndex {
    /// Of two losses of one column, the later counts.
    pub(super) fn breaks(
        &self,
        losses: impl IntoIterator<Item = (DatasetColumn, Loss)>,
        replacement: &Replacement,
    ) -> Vec<Break> {
        let (mut breaks, mut users) = (BTreeMap::new(), BTreeMap::new());
        for (column, loss) in losses {
            let (dataset, name) = column.key();
            let writers = self.users(&dataset).filter(|_| loss == Loss::Dropped).into_iter().flat_map(|it| &it.writers);
            for flow in self.column_readers(&dataset, &name).into_iter().chain(writers) {
                let Some(user) = users.entry(flow).or_insert_with(|| self.user(flow, replacement)) else { continue };
                let read = match loss {
                    Loss::Rows => user.named.read.get(&dataset).is_some_and(BTreeSet::is_empty).then_some(true),
                    _ => user.reading(&dataset, &name).map(|certain| certain && loss != Loss::MaybeUnfilled),
                };
                let written = (loss == Loss::Dropped).then(|| user.writing(&dataset, &name)).flatten();
                for (writes, certain) in read.map(|it| (false, it)).into_iter().chain(written.map(|it| (true, it))) {
                    let found = Break { column: column.clone(), flow: flow.clone(), writes, certain };
                    breaks.insert((column.key(), flow, writes), found);
                }
            }
        }
        breaks.into_values().collect()
    }

    /// What would be lost although no column is seen to be removed: behind a `*`, or behind an opaque step.
    pub(super) fn unlisted_losses(&self, replacement: &Replacement) -> Vec<(DatasetColumn, Loss)> {
        let (mut filled, mut guessed) = (BTreeMap::<_, BTreeSet<_>>::new(), BTreeSet::new());
        for flow in replacement.flows.values().flatten() {
            visit(&flow.inlined(), &mut |_, step| {
                if let Operation::Opaque(opaque) = &step.operation {
                    guessed.extend(opaque.writes.iter().map(Dataset::key));
                }
            });
            for (dataset, names) in NamedColumns::of(flow).written {
                filled.entry(dataset).or_default().extend(names.into_keys());
            }
        }
        let mut losses = Vec::new();
        let stored = replacement.flows.keys().filter_map(|name| self.flows.get(name));
        for (key, mut names) in stored.flat_map(|flow| NamedColumns::of(flow).written) {
            let (Some(users), kept) = (self.users(&key), filled.get(&key)) else { continue };
            let column = |name: &str| DatasetColumn { dataset: users.dataset().clone(), name: name.to_owned() };
            if kept.is_none() && !guessed.contains(&key) {
                let is_abandoned = users.writers.iter().all(|writer| replacement.flows.contains_key(writer));
                losses.extend(is_abandoned.then(|| (column(Column::WILDCARD), Loss::Rows)));
            } else if kept.is_none_or(|kept| !kept.contains(Column::WILDCARD)) {
                if names.remove(Column::WILDCARD).is_some() {
                    let read =
                        users.readers.iter().filter_map(|it| NamedColumns::of(&self.flows[it]).read.remove(&key));
                    names.extend(read.flatten().filter(|it| it != Column::WILDCARD).map(|it| (it.clone(), it)));
                }
                let loss = if guessed.contains(&key) { Loss::MaybeUnfilled } else { Loss::Unfilled };
                let lost = names.iter().filter(|(name, _)| kept.is_none_or(|kept| !kept.contains(*name)));
                losses.extend(lost.map(|(_, name)| (column(name), loss)));
            }
        }
        losses
    }

    /// `None` if the flow would be removed.
    fn user(&self, name: &str, replacement: &Replacement) -> Option<User> {
        let stored = self.flows.get(name)?;
        let Some(new) = replacement.flows.get(name) else {
            return Some(User { named: NamedColumns::of(stored), before: None, unknowns: Unknowns::default() });
        };
        let (new, before) = (new.as_ref()?, Some((NamedColumns::of(stored), Unknowns::of(stored))));
        Some(User { named: NamedColumns::of(new), before, unknowns: Unknowns::of(new) })
    }
}

impl User {
    /// Whether it is certain to read the column, if it may.
    fn reading(&self, dataset: &DatasetKey, column: &str) -> Option<bool> {
        let named = self.named.read.get(dataset).and_then(|names| among(|name| names.contains(name), column));
        named.max(self.named.guessed.contains(dataset).then_some(false)).max(self.missing(dataset, column))
    }

    /// A flow that is read anew without the column no longer ties its name to the dataset. The name then means nothing,
    /// or is taken for a column of another table, or the statement no longer fits together.
    fn missing(&self, dataset: &DatasetKey, column: &str) -> Option<bool> {
        let (named, unknowns) = self.before.as_ref()?;
        let reads = |named: &NamedColumns, dataset| named.read.get(dataset).is_some_and(|it| it.contains(column));
        if !reads(named, dataset) || !self.named.read.contains_key(dataset) && self.unknowns.count <= unknowns.count {
            return None;
        }
        let is_nothing = self.unknowns.texts.contains(column) && !unknowns.texts.contains(column);
        let is_another = named.read.keys().any(|other| reads(&self.named, other) && !reads(named, other));
        (is_nothing || is_another || self.unknowns.count > unknowns.count).then_some(is_nothing)
    }

    fn writing(&self, dataset: &DatasetKey, column: &str) -> Option<bool> {
        self.named.written.get(dataset).and_then(|names| among(|name| names.contains_key(name), column))
    }
}

impl Unknowns {
    fn of(flow: &Flow) -> Self {
        let mut unknowns = Self::default();
        visit(&flow.inlined(), &mut |_, step| {
            unknowns.count += usize::from(matches!(step.operation, Operation::Opaque(_)));
            for part in step.operation.subexpressions() {
                if let Expr::Unknown { text, .. } = part {
                    unknowns.count += 1;
                    unknowns.texts.insert(text.trim_matches(['"', '`', '[', ']']).to_lowercase());
                }
            }
        });
        unknowns
    }
}

fn among(holds: impl Fn(&str) -> bool, column: &str) -> Option<bool> {
    (column == Column::WILDCARD || holds(column)).then_some(true).or(holds(Column::WILDCARD).then_some(false))
}
