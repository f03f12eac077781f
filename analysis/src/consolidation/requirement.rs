//! A flow, prepared to be a member of multi-flows.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use braid_schema::{Dataset, DatasetKey, DatasetKind, Flow, Operation, Step, StepKind, WriteMode};

use super::key::{Key, key};
use super::logical::{Body, Logical};
use super::lower::lower;
use super::{Choice, Reach};

/// Where engines put a table whose name has no qualifier.
const DEFAULT_SCHEMAS: [&str; 4] = ["dbo", "default", "main", "public"];

/// A flow as it came, with what multi-flows index it by. Cloning one copies a pointer.
#[derive(Debug, Clone)]
pub struct Requirement(Arc<Prepared>);

#[derive(Debug, Clone)]
struct Prepared {
    name: Arc<str>,
    flow: Arc<Flow>,
    footprint: Footprint,
    sources: Vec<Key>,
    joins: Vec<Key>,
    choice: Choice,
    /// Its form under the default objective. Most of an estate is never planned, and does not keep one.
    logical: OnceLock<Arc<Logical>>,
    /// The form that the objective of the least run time starts from.
    full_matches: OnceLock<Arc<Logical>>,
}

/// The lasting datasets that a flow touches, by [`access_key`].
#[derive(Debug, Clone, Default)]
pub(super) struct Footprint {
    /// Sorted.
    pub reads: Vec<Key>,
    /// Sorted.
    pub writes: Vec<(Key, Write)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Write {
    /// It adds rows to a table that it does not read, so other such writers may come before or after it.
    Adds,
    Changes,
}

impl Requirement {
    /// Does all the work that needs no other requirement, and keeps what a multi-flow indexes. The flow must be valid.
    pub fn prepare(name: Arc<str>, flow: Arc<Flow>) -> Self {
        let starts = |step: &Step| matches!(step.operation, Operation::Source { .. } | Operation::Values { .. });
        let mut prepared = Prepared::new(name, flow, Choice::Automatic);
        if prepared.flow.steps.iter().any(starts) {
            prepared.index(&prepared.lower(Reach::All));
        }
        Self(Arc::new(prepared))
    }

    /// The same for a requirement that is about to be planned, with what its user has picked.
    pub fn picked(name: Arc<str>, flow: Arc<Flow>, choice: Choice) -> Self {
        let mut prepared = Prepared::new(name, flow, choice);
        let logical = prepared.lower(Reach::All);
        prepared.index(&logical);
        prepared.logical = Arc::new(logical).into();
        Self(Arc::new(prepared))
    }

    /// A copy for planning it just once. The forms that planning makes, which are as large as the flow, go with the copy.
    pub(super) fn detached(&self) -> Self {
        Self(Arc::new(Prepared::clone(&self.0)))
    }

    pub fn choice(&self) -> &Choice {
        &self.0.choice
    }

    pub fn name(&self) -> &Arc<str> {
        &self.0.name
    }

    pub fn flow(&self) -> &Arc<Flow> {
        &self.0.flow
    }

    pub(super) fn footprint(&self) -> &Footprint {
        &self.0.footprint
    }

    pub(super) fn sources(&self) -> &[Key] {
        &self.0.sources
    }

    pub(super) fn joins(&self) -> &[Key] {
        &self.0.joins
    }

    /// Its form at this reach, unless its user has picked another.
    pub(super) fn logical(&self, reach: Reach) -> Arc<Logical> {
        if reach == Reach::All || matches!(self.choice(), Choice::Reach(_)) {
            return self.0.logical.get_or_init(|| Arc::new(self.0.lower(Reach::All))).clone();
        }
        let lower = || Arc::new(self.0.lower(reach));
        if reach == Reach::FullMatches { self.0.full_matches.get_or_init(lower).clone() } else { lower() }
    }

    /// Its form while it is part of a conflict.
    pub(super) fn unshared(&self) -> Arc<Logical> {
        Arc::new(lower(self.name(), self.flow(), self.footprint(), Reach::Nothing, None))
    }

    /// Its spelling of a dataset that it writes.
    pub(super) fn written(&self, dataset: Key) -> String {
        let mut written = running_steps(self.flow()).flat_map(|step| step.operation.datasets_written());
        written.find(|it| access_key(it) == dataset).map(ToString::to_string).unwrap_or_default()
    }
}

impl Prepared {
    fn new(name: Arc<str>, flow: Arc<Flow>, choice: Choice) -> Self {
        let flow = if let Cow::Owned(inlined) = flow.inlined() { Arc::new(inlined) } else { flow };
        let footprint = Footprint::of(&flow);
        let (logical, full_matches) = Default::default();
        Self { name, flow, footprint, sources: Vec::new(), joins: Vec::new(), choice, logical, full_matches }
    }

    fn lower(&self, reach: Reach) -> Logical {
        let (reach, join_first) = match &self.choice {
            Choice::Automatic => (reach, None),
            Choice::Reach(picked) => (*picked, None),
            Choice::JoinFirst(equalities) => (reach, Some(equalities.as_str())),
        };
        lower(&self.name, &self.flow, &self.footprint, reach, join_first)
    }

    fn index(&mut self, logical: &Logical) {
        let starts = |body: &Body| matches!(body, Body::Operation(operation) | Body::Merging(operation) if operation.kind() == StepKind::Source);
        self.sources =
            sorted_set(logical.nodes.iter().filter(|node| starts(&node.body)).map(|node| node.key).collect());
        self.joins = logical.edges();
    }
}

impl Footprint {
    fn of(flow: &Flow) -> Self {
        Self::of_steps(running_steps(flow), |variable| !flow.parameters.contains_key(variable))
    }

    /// That of one step, with the sub-flow that it runs.
    pub fn of_step(step: &Step) -> Self {
        Self::of_steps(with_bodies(vec![step]), |_| true)
    }

    fn of_steps<'a>(steps: impl Iterator<Item = &'a Step>, is_outside: impl Fn(&str) -> bool) -> Self {
        let mut reads = Vec::new();
        let mut writes = BTreeMap::new();
        for Step { operation, .. } in steps {
            reads.extend(operation.datasets_read().iter().filter(|it| it.is_lasting()).map(access_key));
            let variables = operation.variables().filter(|variable| is_outside(variable));
            reads.extend(variables.map(|variable| access_key(&Dataset::variable(variable))));
            let adds = matches!(operation, Operation::Target(target)
                if target.mode == WriteMode::Append && target.dataset.kind == DatasetKind::Table);
            for dataset in operation.datasets_written().iter().filter(|it| it.is_lasting()) {
                let write = writes.entry(access_key(dataset)).or_insert(Write::Adds);
                *write = if adds { *write } else { Write::Changes };
            }
        }
        let reads = sorted_set(reads);
        let settled = |(dataset, write)| (dataset, reads.binary_search(&dataset).map_or(write, |_| Write::Changes));
        Self { writes: writes.into_iter().map(settled).collect(), reads }
    }

    pub fn writes(&self, dataset: &Dataset) -> bool {
        self.writes.binary_search_by_key(&access_key(dataset), |(written, _)| *written).is_ok()
    }
}

pub(super) fn dataset_key(dataset: &Dataset) -> Key {
    let dataset = dataset.key();
    key((dataset.namespace, dataset.name))
}

/// Equal for the names that count as one dataset when flows are ordered: `orders` is most likely `public.orders`.
fn access_key(dataset: &Dataset) -> Key {
    let DatasetKey { namespace, name } = dataset.comparison_key();
    let is_table = dataset.is_table();
    let bare = name.split_once('.').filter(|(schema, _)| is_table && DEFAULT_SCHEMAS.contains(schema));
    key((namespace, bare.map_or(name.as_str(), |(_, table)| table)))
}

fn running_steps(flow: &Flow) -> impl Iterator<Item = &Step> {
    with_bodies(flow.steps.iter().collect())
}

fn with_bodies(mut pending: Vec<&Step>) -> impl Iterator<Item = &Step> {
    std::iter::from_fn(move || {
        let step = std::iter::from_fn(|| pending.pop()).find(|step| !step.disabled)?;
        if let Operation::Call(call) = &step.operation {
            pending.extend(call.body.iter().flat_map(|body| &body.steps));
        }
        Some(step)
    })
}

pub(super) fn sorted_set(mut keys: Vec<Key>) -> Vec<Key> {
    keys.sort_unstable();
    keys.dedup();
    keys.shrink_to_fit();
    keys
}
