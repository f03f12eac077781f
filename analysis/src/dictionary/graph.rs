//! A flow as patterns see it: vertices with types, and the ways that rows take between them.
//!
//! The model copies rows without a step for it and rejects them on an edge, where a pattern needs something to name. So
//! a `Splitter` stands wherever a port leads to several steps, and a `Rejects` on each way out for rejected rows.
//! One more vertex, the border, is before all the steps that begin the flow and after all that end it. No way leads to it.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use braid_schema::{DatasetKind, EdgeKind, Flow, Operation, Step, StepId, Topology};
use regex::Regex;

use super::entry::{Entry, Test};
use super::optype::{REJECTS, SPLITTER, implementations, is_datastore, optype, pairs_rows};
use super::traits::{Facts, Trait, rejects};

/// How many steps before the second input of a lookup or join tell it from another.
const MAX_TABLE_STEPS: usize = 16;
/// A longer name passes no test, so that a test is always little work.
const MAX_NAME_BYTES: usize = 1_000;
const BORDER: &str = "Border";

pub(super) struct Graph<'a> {
    pub(super) flow: &'a Flow,
    pub(super) topology: &'a Topology<'a>,
    /// The first are the flow's steps.
    pub(super) vertices: Vec<Vertex>,
    /// By step: its place in the topological order.
    pub(super) places: Vec<usize>,
}

pub(super) struct Vertex {
    /// Itself, or the step whose rows it copies or turns away.
    pub(super) step: StepId,
    pub(super) optype: &'static str,
    /// Its direct mapping, whose name is an operation type too.
    mapping: Option<Arc<Entry>>,
    traits: Vec<Trait>,
    /// The number of the table that it writes or looks up.
    pub(super) table: Option<usize>,
    pub(super) next: Vec<usize>,
    pub(super) previous: Vec<usize>,
    meaning: OnceCell<blake3::Hash>,
}

impl<'a> Graph<'a> {
    pub(super) fn new(flow: &'a Flow, topology: &'a Topology<'a>) -> Self {
        let mut places = vec![0; flow.steps.len()];
        topology.order().iter().enumerate().for_each(|(place, step)| places[step.index()] = place);
        let mut loops = vec![false; flow.steps.len()];
        flow.edges.iter().filter(|edge| edge.back).for_each(|edge| loops[edge.from.index()] = true);
        let facts = Facts::of(flow, topology);
        let vertex = |id: StepId| Vertex {
            traits: facts.traits(id),
            table: facts.table(id),
            ..Vertex::new(id, optype(id, flow.step(id), topology, loops[id.index()]))
        };
        let mut graph = Self { flow, topology, vertices: flow.step_ids().map(vertex).collect(), places };
        flow.step_ids().filter(|&id| !flow.step(id).disabled).for_each(|id| graph.link_outputs(id, &facts));
        graph.add_border();
        graph
    }

    fn add_border(&mut self) {
        let (steps, topology) = (|| self.flow.step_ids(), self.topology);
        let next = steps().filter(|&id| topology.incoming(id).is_empty()).map(StepId::index).collect();
        let previous = steps().filter(|&id| topology.outgoing(id).is_empty()).map(StepId::index).collect();
        self.vertices.extend(topology.order().first().map(|&id| Vertex { next, previous, ..Vertex::new(id, BORDER) }));
    }

    fn link_outputs(&mut self, id: StepId, facts: &Facts<'_>) {
        let is_splitter = self.vertices[id.index()].optype == SPLITTER;
        let mut ports: BTreeMap<_, Vec<StepId>> = BTreeMap::new();
        for edge in self.topology.outgoing(id).iter().filter(|it| it.carries_rows() && !self.flow.step(it.to).disabled)
        {
            ports
                .entry((rejects(self.flow, edge), edge.kind == EdgeKind::Error, &edge.output))
                .or_default()
                .push(edge.to);
        }
        for ((is_rejected, ..), targets) in ports {
            let mut from = id.index();
            let is_rejected_here = is_rejected || facts.is_rejected(id);
            let mut add = |optype, traits: Vec<Option<Trait>>| {
                let before = std::mem::replace(&mut from, self.vertices.len());
                self.vertices
                    .push(Vertex { traits: traits.into_iter().flatten().collect(), ..Vertex::new(id, optype) });
                (before, from)
            };
            let rejected = is_rejected_here.then_some(Trait::Rejected);
            let mut links = Vec::from_iter(is_rejected.then(|| add(REJECTS, vec![rejected])));
            if targets.iter().any(|target| *target != targets[0]) && !is_splitter {
                let goes_on = targets.iter().any(|&target| facts.is_mid_flow(id, target));
                links.push(add(SPLITTER, vec![rejected, goes_on.then_some(Trait::MidFlow)]));
            }
            for (from, to) in links.into_iter().chain(targets.iter().map(|target| (from, target.index()))) {
                if self.vertices[to].previous.last() != Some(&from) {
                    self.vertices[from].next.push(to);
                    self.vertices[to].previous.push(from);
                }
            }
        }
    }

    pub(super) fn name_steps(&mut self, mappings: &[Option<Arc<Entry>>]) {
        self.vertices.iter_mut().zip(mappings).for_each(|(vertex, mapping)| vertex.mapping.clone_from(mapping));
    }

    /// `None` for a vertex that only stands on an edge.
    pub(super) fn step(&self, vertex: usize) -> Option<&'a Step> {
        self.flow.steps.get(vertex)
    }

    /// The name in the file of the step that it belongs to.
    pub(super) fn origin(&self, vertex: usize) -> Option<&'a str> {
        self.flow.step(self.vertices[vertex].step).origin.as_deref()
    }

    /// Equal for vertices that do the same, and look up the same.
    pub(super) fn meaning(&self, vertex: usize) -> blake3::Hash {
        let Vertex { meaning, step, optype, .. } = &self.vertices[vertex];
        let describe = || match self.step(vertex) {
            Some(own) => {
                let input = |step, port: usize| Some(self.topology.inputs(step).get(port)?.from);
                let second = input(*step, 1).filter(|_| pairs_rows(&own.operation));
                let table = std::iter::successors(second, |&step| input(step, 0));
                let steps = [*step].into_iter().chain(table.take(MAX_TABLE_STEPS));
                steps.fold(own.label().to_owned(), |text, step| text + "\n" + &self.flow.describe(step))
            }
            None => (*optype).to_owned(),
        };
        *meaning.get_or_init(|| blake3::hash(describe().as_bytes()))
    }

    pub(super) fn passes(&self, vertex: usize, tests: &[Test]) -> bool {
        let (step, vertex) = (self.step(vertex), &self.vertices[vertex]);
        if vertex.optype == BORDER {
            return matches!(tests, [Test::Tie]);
        }
        let has = |values: &[String], own: &str| values.iter().any(|value| value.eq_ignore_ascii_case(own));
        let vendor_type = step.and_then(|step| step.vendor_type.as_deref());
        let operation = step.map(|step| &step.operation);
        tests.iter().all(|test| match test {
            Test::Tie => true,
            Test::Optype(values) => {
                let stated = vendor_type.filter(|_| matches!(operation, Some(Operation::Opaque(_))));
                let mapped = vertex.mapping.as_ref().map(|entry| &*entry.name);
                [Some(vertex.optype), stated, mapped].into_iter().flatten().any(|own| has(values, own))
            }
            Test::Type { datastore, operator } => {
                *if operation.is_some_and(is_datastore) { datastore } else { operator }
            }
            Test::Implementation(values) => {
                operation.is_some_and(|it| implementations(it).iter().any(|own| has(values, own)))
            }
            Test::Trait(traits) => traits.iter().any(|it| vertex.traits.contains(it)),
            Test::VendorType(pattern) => vendor_type.is_some_and(|own| fits(pattern, own)),
            Test::StepName(pattern) => step.is_some_and(|it| fits(pattern, it.name_in_file())),
            Test::Dataset(pattern) => operation.is_some_and(|it| {
                it.datasets().any(|dataset| {
                    let is_file = dataset.kind == DatasetKind::File;
                    let own = dataset.name.rsplit(if is_file { &['/', '\\'][..] } else { &['.'] }).next();
                    fits(pattern, &dataset.name) || own.is_some_and(|own| fits(pattern, own))
                })
            }),
        })
    }
}

fn fits(pattern: &Regex, name: &str) -> bool {
    name.len() <= MAX_NAME_BYTES && pattern.is_match(name)
}

impl Vertex {
    fn new(step: StepId, optype: &'static str) -> Self {
        Self {
            step,
            optype,
            mapping: None,
            traits: Vec::new(),
            table: None,
            next: Vec::new(),
            previous: Vec::new(),
            meaning: OnceCell::new(),
        }
    }
}
