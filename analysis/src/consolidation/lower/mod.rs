//! Brings one flow into its [`Logical`] form.
//!
//! Renames, projections and idle steps disappear. Inner joins and filters gather in blocks, in which their order means
//! nothing. Conditions are lifted over the steps that they commute with, so that such a step is the same whatever is
//! filtered ahead of it. Every other step is keyed by what it does and by its inputs, unless it is private: then it is
//! keyed by its requirement and position, and so neither it nor anything downstream of it is ever shared.

mod blocks;
mod columns;
mod keys;
mod lifting;
mod privacy;
mod rows;
mod steps;

use std::borrow::Cow;
use std::sync::Arc;

use braid_schema::{
    ColumnId, DatasetKind, Edge, EdgeKind, Flow, JoinKind, Operation, SideEffect, StepId, StepKind, Topology,
};
use columns::Columns;
use privacy::Privacy;
use rows::Rows;
use rustc_hash::FxHashMap;

use super::Reach;
use super::key::{Key, key};
use super::logical::{Body, Control, Logical, Node, Origin, Origins};
use super::requirement::Footprint;
use super::site::{Ask, Kind, Port, Site};
use crate::rewrite::{
    Standardized, decorrelate_aggregates, feeds_scaling, is_movable, move_derives_after_joins, standardize,
};

/// `join_first` names equalities as [`Logical::joins`] does.
pub(super) fn lower(name: &str, flow: &Flow, footprint: &Footprint, reach: Reach, join_first: Option<&str>) -> Logical {
    let owner = key(name);
    let lowered = (reach != Reach::Nothing).then(|| {
        let own_steps = flow.steps.len();
        let flow = if reach == Reach::All { decorrelate_aggregates(flow) } else { Cow::Borrowed(flow) };
        let Standardized { flow, origins } = standardize(&flow);
        let flow = if reach == Reach::All { move_derives_after_joins(&flow) } else { Cow::Borrowed(&flow) };
        let topology = flow.topology();
        let outputs = topology.outputs();
        let lowering = Lowering {
            owner,
            reach,
            join_first,
            flow: &flow,
            topology: &topology,
            standard_origins: &origins,
            own_steps,
            privacy: Privacy::new(&flow, &topology, &outputs, footprint),
            feeds_scaling: feeds_scaling(&flow, &topology),
            columns: Columns::default(),
            origins: Origins::default(),
            placed: FxHashMap::default(),
            logical: Logical::default(),
        };
        lowering.run(&outputs)
    });
    lowered.flatten().unwrap_or_else(|| verbatim(owner, flow))
}

struct Lowering<'a> {
    owner: Key,
    reach: Reach,
    join_first: Option<&'a str>,
    /// In standard form.
    flow: &'a Flow,
    topology: &'a Topology<'a>,
    standard_origins: &'a [StepId],
    /// How many steps the flow came with. An origin past these is a step that a rewrite has added.
    own_steps: usize,
    privacy: Privacy,
    feeds_scaling: Vec<bool>,
    columns: Columns,
    origins: Origins,
    /// The site of each step that has one of its own.
    placed: FxHashMap<StepId, Arc<Site>>,
    logical: Logical,
}

impl Lowering<'_> {
    /// Gives up on the rare flow whose meaning rests on telling equal columns apart.
    fn run(mut self, outputs: &[Vec<ColumnId>]) -> Option<Logical> {
        let topology = self.topology;
        let mut arriving: FxHashMap<(StepId, u32), Rows> = FxHashMap::default();
        for &step in topology.order() {
            let inputs = topology.inputs(step).iter().map(|edge| arriving.remove(&(step, edge.input)));
            let inputs: Vec<Rows> = inputs.collect::<Option<_>>()?;
            let edges: Vec<_> = topology.outgoing(step).iter().filter(|edge| edge.carries_rows()).collect();
            let (mut rows, first_input) = self.step(step, inputs, &outputs[step.index()])?;
            if self.reach == Reach::Sources && topology.inputs(step).is_empty() {
                let own = Site::relay(Some(self.owner), self.ask(&rows), Port::default());
                rows = rows.on(own);
            }
            if edges.is_empty() {
                let end = self.ask(&rows);
                self.logical.ends.push(end);
            }
            for (edge, rows) in edges.iter().zip(std::iter::repeat_n(rows, edges.len())) {
                let rows = match self.placed.get(&step) {
                    Some(site) if edge.kind == EdgeKind::Error => {
                        first_input.clone().unwrap_or_else(|| rows.renamed(&[], &[])).on(port(site, edge))
                    }
                    Some(site) if edge.output.is_some() => rows.on(port(site, edge)),
                    _ => rows,
                };
                arriving.insert((edge.to, edge.input), rows);
            }
        }
        let controls = controls(self.flow, |step| self.placed[&step].key);
        Some(Logical { columns: self.columns.finish()?, controls, origins: Arc::new(self.origins), ..self.logical })
    }

    /// The rows that leave a step and, if it has a node of its own, those that enter on its first port.
    fn step(&mut self, step: StepId, mut inputs: Vec<Rows>, output: &[ColumnId]) -> Option<(Rows, Option<Rows>)> {
        let origin = self.standard_origins[step.index()];
        if self.privacy.is_private(step) {
            return self.node(step, inputs, output);
        }
        let rows = match &self.flow.step(step).operation {
            Operation::Filter { condition } if is_movable(condition) => self.filter(inputs.pop()?, condition, origin),
            Operation::Join { kind: JoinKind::Inner, condition, sorted: false } if is_movable(condition) => {
                self.origins.entry(super::site::any_join()).or_insert(Origin { step: origin, is_unique: false });
                let (right, left) = (inputs.pop()?, inputs.pop()?);
                let joined = self.join(left, right);
                self.add_conditions(joined, condition, origin)
            }
            Operation::Project { .. } | Operation::Pass { effect: SideEffect::None } => {
                inputs.pop()?.renamed(&[], output)
            }
            Operation::Derive { assignments, .. } if assignments.iter().all(|it| it.value.as_column().is_some()) => {
                inputs.pop()?.renamed(assignments, output)
            }
            _ => return self.node(step, inputs, output),
        };
        Some((rows, None))
    }

    /// Adds a node, and gives its site.
    fn add(&mut self, key: Key, inputs: Vec<Ask>, body: Body) -> Arc<Site> {
        let is_join = matches!(&body, Body::Operation(operation) if is_join(operation));
        self.logical.nodes.push(Node { key, body });
        Site::new(key, Kind::Step(inputs), is_join)
    }

    fn note_origin(&mut self, key: Key, step: StepId) {
        if step.index() < self.own_steps {
            let origin = self.origins.entry(key).or_insert(Origin { step, is_unique: true });
            origin.is_unique &= origin.step == step;
        }
    }
}

/// The flow as it came, with every step private.
fn verbatim(owner: Key, flow: &Flow) -> Logical {
    let topology = flow.topology();
    let mut logical = Logical::default();
    let mut origins = Origins::default();
    let mut sites: FxHashMap<StepId, Arc<Site>> = FxHashMap::default();
    for &step in topology.order() {
        let mut operation = flow.step(step).operation.clone();
        own_temporaries(owner, &mut operation);
        let inputs: Vec<_> =
            topology.inputs(step).iter().map(|edge| Ask::all(&port(&sites[&edge.from], edge))).collect();
        let key = private_step_key(owner, step, &operation, &inputs);
        let site = Site::new(key, Kind::Step(inputs), is_join(&operation));
        logical.nodes.push(Node { key, body: Body::Operation(operation) });
        logical.ends.push(Ask::all(&site));
        origins.insert(key, Origin { step, is_unique: true });
        sites.insert(step, site);
    }
    let columns = (0..).map(ColumnId).zip(&flow.columns).map(|(id, column)| (private_key(owner, id), column.clone()));
    let controls = controls(flow, |step| sites[&step].key);
    Logical { columns: columns.collect(), controls, origins: Arc::new(origins), ..logical }
}

/// A key that no other requirement has.
fn private_key(owner: Key, position: impl std::hash::Hash) -> Key {
    key(("private", owner, position))
}

/// It covers all that a site holds, which may differ between two versions of a requirement.
fn private_step_key(owner: Key, step: StepId, operation: &Operation, inputs: &[Ask]) -> Key {
    private_key(owner, (step, operation.kind(), inputs.iter().map(Ask::id).collect::<Vec<_>>()))
}

fn is_join(operation: &Operation) -> bool {
    matches!(operation.kind(), StepKind::Join | StepKind::Lookup)
}

/// The rows on an edge out of a site's step.
fn port(site: &Arc<Site>, edge: &Edge) -> Arc<Site> {
    let port = Port { output: edge.output.clone(), rejected: edge.kind == EdgeKind::Error };
    if port == Port::default() { site.clone() } else { Site::relay(None, Ask::all(site), port) }
}

fn controls(flow: &Flow, node: impl Fn(StepId) -> Key) -> Vec<Control> {
    let control = |edge: &Edge| Control {
        from: node(edge.from),
        to: node(edge.to),
        output: edge.output.clone(),
        back: edge.back,
    };
    flow.edges.iter().filter(|edge| !edge.carries_rows()).map(control).collect()
}

/// Keeps the temporary tables of two requirements apart when they have one name.
fn own_temporaries(owner: Key, operation: &mut Operation) {
    for dataset in operation.datasets_mut().filter(|dataset| dataset.kind == DatasetKind::Temporary) {
        dataset.name = format!("{}_{}", dataset.name, &owner.to_string()[..12]);
    }
}
