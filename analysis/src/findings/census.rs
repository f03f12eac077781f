//! Who calls, reads and writes what. A flow is known by its position in the estate.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Deref;

use braid_schema::{Dataset, DatasetKey, DatasetKind, Operation, Step};
use rayon::prelude::*;

use super::words::listed;
use super::{Estate, Member, ShortNames};
use crate::lineage::References;

pub(super) struct Census<'a> {
    pub estate: &'a Estate,
    pub flows: Vec<Counted<'a>>,
    /// Those of variables too.
    pub datasets: BTreeMap<DatasetKey, Users>,
    pub names: ShortNames,
    pub excluded: Excluded<'a>,
}

/// The names of the flows that the user left out, by what they use.
#[derive(Default)]
pub(super) struct Excluded<'a> {
    pub readers: BTreeMap<DatasetKey, Vec<&'a str>>,
    pub callers: BTreeMap<&'a str, Vec<&'a str>>,
}

pub(super) struct Counted<'a> {
    member: &'a Member,
    pub references: References,
    /// The keys of the references' reads and writes.
    pub reads: Vec<DatasetKey>,
    pub writes: Vec<DatasetKey>,
    /// Like all lists of flows here, these are sorted. A flow that calls itself is not its own callee.
    pub callees: Vec<usize>,
    /// Tests too.
    pub callers: Vec<usize>,
    /// The production flows that hold a disabled call of it, each with that step.
    pub disabled_calls: Vec<(usize, &'a Step)>,
}

/// The production flows that use a dataset, themselves or through the bodies of their calls.
pub(super) struct Users {
    pub dataset: Dataset,
    pub readers: Vec<usize>,
    pub writers: Vec<usize>,
    /// The writers that put rows into it, and do not leave that to a callee.
    pub fillers: Vec<usize>,
    pub test_readers: usize,
}

impl Deref for Counted<'_> {
    type Target = Member;

    fn deref(&self) -> &Member {
        self.member
    }
}

impl<'a> Census<'a> {
    pub fn of(estate: &'a Estate) -> Self {
        let counted = estate.flows.par_iter().map(|member| {
            let references = References::of(&member.flow);
            let [reads, writes] =
                [&references.reads, &references.writes].map(|all| all.iter().map(Dataset::key).collect());
            let (callees, callers, disabled_calls) = Default::default();
            Counted { member, references, reads, writes, callees, callers, disabled_calls }
        });
        let names = ShortNames::of(estate.flows.iter().map(|it| &it.name));
        let mut excluded = Excluded::default();
        for (name, References { reads, calls, .. }) in &estate.excluded {
            reads.iter().for_each(|dataset| excluded.readers.entry(dataset.key()).or_default().push(name));
            calls.iter().for_each(|callee| excluded.callers.entry(&callee.name).or_default().push(name));
        }
        let mut census = Self { estate, flows: counted.collect(), datasets: BTreeMap::new(), names, excluded };
        (0..estate.flows.len()).for_each(|flow| census.link_calls(flow));
        let filled: Vec<_> = census.flows.par_iter().map(|flow| census.filled_by(flow)).collect();
        for ((position, flow), filled) in census.flows.iter().enumerate().zip(filled).filter(|it| !it.0.1.is_test) {
            let reads = flow.reads.iter().zip(&flow.references.reads).map(|it| (it, false));
            for ((key, dataset), is_write) in
                reads.chain(flow.writes.iter().zip(&flow.references.writes).map(|it| (it, true)))
            {
                let users = census.datasets.entry(key.clone()).or_insert_with(|| Users::of(dataset));
                if is_write { &mut users.writers } else { &mut users.readers }.push(position);
                users.fillers.extend((is_write && filled.contains(key)).then_some(position));
            }
        }
        for key in census.flows.iter().filter(|flow| flow.is_test).flat_map(|flow| &flow.reads) {
            census.datasets.get_mut(key).into_iter().for_each(|users| users.test_readers += 1);
        }
        census
    }

    pub fn production(&self) -> impl Iterator<Item = (usize, &Counted<'a>)> {
        self.flows.iter().enumerate().filter(|(_, flow)| !flow.is_test)
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.estate.flows.binary_search_by(|flow| (*flow.name).cmp(name)).ok()
    }

    /// The callers that are no tests.
    pub fn callers(&self, flow: usize) -> impl Iterator<Item = usize> {
        self.flows[flow].callers.iter().copied().filter(|caller| !self.flows[*caller].is_test)
    }

    /// All that production flows call, found or not, each with its number of callers.
    pub fn callees(&self) -> BTreeMap<&str, usize> {
        let mut callees = BTreeMap::new();
        let calls = self.production().flat_map(|(_, flow)| &flow.references.calls);
        calls.for_each(|callee| *callees.entry(callee.name.as_str()).or_default() += 1);
        callees
    }

    pub fn short(&self, flow: usize) -> &str {
        self.names.get(&self.flows[flow].name)
    }

    /// The first few of these flows, for a sentence.
    pub fn listed(&self, flows: impl IntoIterator<Item = usize>) -> String {
        listed(flows.into_iter().map(|flow| self.short(flow)))
    }

    fn link_calls(&mut self, caller: usize) {
        let (member, mut callees) = (&self.estate.flows[caller], BTreeSet::new());
        for step in &member.flow.steps {
            let Operation::Call(call) = &step.operation else { continue };
            let Some(callee) = self.position(&call.callee).filter(|it| !call.missing && *it != caller) else {
                continue;
            };
            if !step.disabled {
                callees.insert(callee);
            } else if !member.is_test {
                self.flows[callee].disabled_calls.push((caller, step));
            }
        }
        callees.iter().for_each(|callee| self.flows[*callee].callers.push(caller));
        self.flows[caller].callees = callees.into_iter().collect();
    }

    /// A callee's write counts for its caller only under a name that the call gives it.
    fn filled_by(&self, flow: &Counted<'_>) -> BTreeSet<DatasetKey> {
        let mut filled: BTreeSet<_> = flow.writes.iter().cloned().collect();
        flow.callees.iter().flat_map(|callee| &self.flows[*callee].writes).for_each(|key| _ = filled.remove(key));
        let only_removes = |step: &&Step| matches!(&step.operation, Operation::Target(it) if it.fields.is_empty());
        for step in flow.flow.enabled_steps().filter(only_removes) {
            step.operation.datasets_written().iter().for_each(|dataset| _ = filled.remove(&dataset.key()));
        }
        let filling = flow.flow.enabled_steps().filter(|step| !only_removes(step));
        filled.extend(filling.flat_map(|step| step.operation.datasets_written()).map(Dataset::key));
        filled
    }
}

impl Users {
    fn of(dataset: &Dataset) -> Self {
        let (readers, writers, fillers, test_readers) = Default::default();
        Self { dataset: dataset.clone(), readers, writers, fillers, test_readers }
    }

    pub fn is_variable(&self) -> bool {
        self.dataset.kind == DatasetKind::Variable
    }
}

/// Whether it is a table, a view or a file.
pub(super) fn holds_data(dataset: &Dataset) -> bool {
    dataset.is_lasting() && dataset.kind != DatasetKind::Variable
}
