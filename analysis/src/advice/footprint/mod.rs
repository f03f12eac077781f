//! What some steps read and write, with all the flows that they call and the tables behind the views that they use.

mod clashes;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use braid_schema::{Dataset, DatasetKey, DatasetKind, Expr, Flow, Operation, SideEffect, StepId, WriteMode};
pub use clashes::Link;
use rustc_hash::{FxHashMap, FxHashSet};

use super::doubt::{Doubt, DoubtKind};
use crate::Cancel;
use crate::budget::Budget;
use crate::lineage::LineageIndex;
use crate::lineage::references::variables_read;
use crate::lineage::spellings::{last_part, pieces};

/// The steps, datasets and pairs of names that one survey looks at.
const WORK: usize = 50_000_000;
/// The gravest of one footprint are kept.
const MAX_DOUBTS: usize = 8;

/// Datasets go by their numbers in a [`Survey`].
#[derive(Debug, Clone, Default)]
pub(super) struct Footprint {
    pub reads: BTreeSet<usize>,
    pub writes: BTreeSet<usize>,
    /// Those of the writes that do more than add rows to a table.
    pub changes: BTreeSet<usize>,
    /// Those of the writes that define no view, and so reach its tables if they name one.
    pub fills: BTreeSet<usize>,
    pub doubts: BTreeSet<Doubt>,
    /// It may stop or hold up the run, or hands rows or the state of its session to what follows it.
    pub is_gate: bool,
}

/// A flow's footprint without those of the flows that it only names.
#[derive(Default)]
struct Own<'a> {
    footprint: Footprint,
    callees: Vec<&'a str>,
}

pub(super) struct Survey<'a> {
    estate: &'a LineageIndex,
    budget: Budget<'a>,
    datasets: Vec<Dataset>,
    numbers: FxHashMap<DatasetKey, usize>,
    flows: FxHashMap<&'a str, Rc<Own<'a>>>,
    /// By flow, the datasets that each of its views is made of.
    views: FxHashMap<*const Flow, Rc<Views<'a>>>,
    behind: FxHashMap<usize, Vec<usize>>,
}

type Views<'a> = BTreeMap<DatasetKey, Vec<&'a Dataset>>;

impl Footprint {
    pub fn doubt(&mut self, doubt: Doubt) {
        self.doubts.insert(doubt);
        if self.doubts.len() > MAX_DOUBTS {
            self.doubts.pop_last();
        }
    }

    pub fn add(&mut self, other: &Self, within: Option<&str>) {
        self.reads.extend(&other.reads);
        self.writes.extend(&other.writes);
        self.changes.extend(&other.changes);
        self.fills.extend(&other.fills);
        self.is_gate |= other.is_gate;
        for doubt in &other.doubts {
            self.doubt(Doubt { within: doubt.within.as_deref().or(within).map(str::to_owned), ..doubt.clone() });
        }
    }
}

impl<'a> Survey<'a> {
    pub fn new(estate: &'a LineageIndex, cancel: &'a Cancel) -> Self {
        let (datasets, numbers, flows, views, behind) = Default::default();
        Self { estate, budget: Budget::new(WORK, cancel), datasets, numbers, flows, views, behind }
    }

    pub fn dataset(&self, number: usize) -> &Dataset {
        &self.datasets[number]
    }

    pub fn is_cut_short(&self) -> bool {
        self.budget.is_spent()
    }

    /// With `is_whole`, what lives only while the flow runs is left out.
    pub fn footprint(&mut self, flow: &'a Flow, steps: impl IntoIterator<Item = StepId>, is_whole: bool) -> Footprint {
        let mut own = Own::default();
        self.collect(flow, &mut steps.into_iter(), !is_whole, &mut own);
        let (Own { mut footprint, callees: mut pending }, mut seen) = (own, FxHashSet::default());
        while let Some(name) = pending.pop() {
            if !seen.insert(name) {
                continue;
            }
            let Some(callee) = self.callee(name) else {
                footprint.doubt(Doubt::new(DoubtKind::MissingCallee, name));
                continue;
            };
            let Footprint { reads, writes, doubts, .. } = &callee.footprint;
            if self.budget.spend(1 + reads.len() + writes.len() + doubts.len() + callee.callees.len()) {
                footprint.add(&callee.footprint, Some(name));
                pending.extend(&callee.callees);
            } else {
                footprint.doubt(Doubt::new(DoubtKind::NotFollowed, name));
            }
        }
        let mut changed = &footprint.fills & &footprint.changes;
        let unopened = [&mut footprint.reads, &mut footprint.fills, &mut changed].map(|it| self.open_views(it, flow));
        for view in unopened.into_iter().flatten() {
            footprint.doubt(Doubt::new(DoubtKind::NotFollowed, self.dataset(view)));
        }
        footprint.writes.extend(&footprint.fills);
        footprint.changes.append(&mut changed);
        footprint
    }

    /// Adds what the views among the datasets are made of. Gives the view at which the budget ended, if it did.
    fn open_views(&mut self, datasets: &mut BTreeSet<usize>, flow: &'a Flow) -> Option<usize> {
        let mut unopened = Vec::from_iter(datasets.iter().copied());
        while let Some(dataset) = unopened.pop() {
            let behind = self.behind(dataset, flow);
            if !self.budget.spend(behind.len()) && !behind.is_empty() {
                return Some(dataset);
            }
            unopened.extend(behind.into_iter().filter(|table| datasets.insert(*table)));
        }
        None
    }

    fn number(&mut self, dataset: &Dataset) -> usize {
        *self.numbers.entry(dataset.key()).or_insert_with(|| {
            self.datasets.push(dataset.clone());
            self.datasets.len() - 1
        })
    }

    fn callee(&mut self, name: &'a str) -> Option<Rc<Own<'a>>> {
        if !self.flows.contains_key(name) {
            let (flow, mut own) = (self.estate.model(name)?, Own::default());
            self.collect(flow, &mut flow.step_ids(), false, &mut own);
            self.flows.insert(name, Rc::new(own));
        }
        self.flows.get(name).cloned()
    }

    /// `is_shared` says that the flow's temporary datasets are those of the flow that is asked about.
    fn collect(&mut self, flow: &'a Flow, steps: &mut dyn Iterator<Item = StepId>, is_shared: bool, own: &mut Own<'a>) {
        for step in steps.map(|step| flow.step(step)).filter(|step| !step.disabled) {
            let (operation, name) = (&step.operation, step.name_in_file());
            let mode = if let Operation::Target(target) = operation { target.mode } else { WriteMode::Replace };
            let variables: Vec<Dataset> = variables_read(flow, operation).collect();
            let reads = operation.datasets_read().iter().chain(&variables).map(|dataset| (dataset, false));
            for (dataset, is_written) in reads.chain(operation.datasets_written().iter().map(|dataset| (dataset, true)))
            {
                own.footprint.is_gate |= dataset.kind == DatasetKind::Port;
                if is_shared || dataset.is_lasting() {
                    self.note(dataset, is_written, mode, &mut own.footprint);
                }
            }
            let mut parts = operation.subexpressions();
            // Code that calls and assigns nothing, such as a name that fits several columns, touches no dataset.
            if parts.any(|part| matches!(part, Expr::Unknown { text, .. } if text.contains(['(', '=']))) {
                own.footprint.doubt(Doubt::new(DoubtKind::UnknownExpression, name));
            }
            match operation {
                Operation::Opaque(_) => own.footprint.doubt(Doubt::new(DoubtKind::OpaqueStep, name)),
                Operation::Pass { effect: SideEffect::Abort | SideEffect::Wait } => own.footprint.is_gate = true,
                Operation::Call(call) if call.missing => {
                    own.footprint.doubt(Doubt::new(DoubtKind::MissingCallee, &call.callee));
                }
                Operation::Call(call) => {
                    if call.guessed {
                        own.footprint.doubt(Doubt::new(DoubtKind::GuessedCallee, &call.callee));
                    }
                    let is_shared = is_shared && (call.extracted || call.procedure.is_some());
                    match call.inner() {
                        Some(inner) => self.collect(inner, &mut inner.step_ids(), is_shared, own),
                        None => own.callees.push(&call.callee),
                    }
                }
                _ => {}
            }
        }
    }

    fn note(&mut self, dataset: &Dataset, is_written: bool, mode: WriteMode, footprint: &mut Footprint) {
        let number = self.number(dataset);
        if is_written { &mut footprint.writes } else { &mut footprint.reads }.insert(number);
        if is_written && !(mode == WriteMode::Append && dataset.kind == DatasetKind::Table) {
            footprint.changes.insert(number);
        }
        if is_written && !(mode == WriteMode::Replace && dataset.kind == DatasetKind::View) {
            footprint.fills.insert(number);
        }
        if dataset.name.contains(['$', '*']) && pieces(&last_part(&dataset.key())).len() > 1 {
            let is_pattern = dataset.kind == DatasetKind::File && !is_written;
            footprint
                .doubt(Doubt::new(if is_pattern { DoubtKind::FilePattern } else { DoubtKind::RunTimeName }, dataset));
        }
    }

    /// What a dataset is made of, if it is a view. The flow may be a draft, which the estate does not hold.
    fn behind(&mut self, dataset: usize, flow: &'a Flow) -> Vec<usize> {
        if let Some(known) = self.behind.get(&dataset) {
            return known.clone();
        }
        let (key, mut tables) = (self.datasets[dataset].key(), Vec::new());
        for definer in self.estate.writing_models(&key).chain([flow]) {
            let views = self.views.entry(definer).or_insert_with(|| Rc::new(views_of(definer))).clone();
            tables.extend(views.get(&key).into_iter().flatten().map(|table| self.number(table)));
        }
        self.behind.entry(dataset).or_insert(tables).clone()
    }
}

fn views_of(flow: &Flow) -> Views<'_> {
    let view = |step| flow.step(step).operation.datasets_written().iter().find(|it| it.kind == DatasetKind::View);
    let (mut views, mut topology) = (Views::new(), None);
    for (step, view) in flow.step_ids().filter_map(|step| Some((step, view(step)?))) {
        let topology = topology.get_or_insert_with(|| flow.topology());
        let (tables, mut pending, mut seen) = (views.entry(view.key()).or_default(), vec![step], FxHashSet::default());
        while let Some(step) = pending.pop() {
            tables.extend(flow.step(step).operation.datasets_read().iter().filter(|it| it.is_lasting()));
            pending.extend(topology.inputs(step).iter().map(|edge| edge.from).filter(|from| seen.insert(*from)));
        }
    }
    views
}
