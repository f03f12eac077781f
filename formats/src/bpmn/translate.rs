//! Makes a node of each step, in the shape that its mapping asks for wherever BPMN allows that shape.

use std::collections::{BTreeMap, BTreeSet};

use braid_schema::notation::{Mapping, Naming, Notation, Shape, Task};
use braid_schema::{Dataset, DatasetKey, Edge, EdgeKind, Flow, Operation, SideEffect, StepId, Topology};

use super::Options;
use super::connect::connect;
use super::diagram::{Annotation, Boundary, DataUse, Diagram, Gateway, Node, Position, Routes, Symbol, Tone, Trigger};
use super::fold::fold;
use super::label::Labels;
use super::sharing::Sharing;
use super::text::{document, tidy};
use super::ways::{Ways, is_failure};

/// The most datasets drawn on one activity. Its documentation lists all.
pub(super) const MAX_DATASETS: usize = 5;

pub(super) fn translate(flow: &Flow, topology: &Topology<'_>, notation: &Notation, options: &Options) -> Diagram {
    let mut translation = Translation::new(flow, topology, notation, options);
    translation.open_sub_processes();
    let drawn: Vec<StepId> = flow.step_ids().filter(|&step| !translation.is_lookup_table(step)).collect();
    let nodes = drawn.iter().map(|&step| (step, translation.add_step(step))).collect();
    translation.describe_groups(&nodes);
    let Translation { mut diagram, labels, leaving, .. } = translation;
    let mut ways = Ways::new(flow, topology, &labels, &nodes);
    let mut outlets = ways.open_entries(&mut diagram);
    outlets.extend(drawn.iter().flat_map(|&step| ways.out_of(step, &diagram, &leaving[step.index()])));
    ways.close_loops(&mut diagram, &mut outlets);
    let outlets = fold(&mut diagram, outlets);
    connect(&mut diagram, outlets);
    diagram
}

pub(super) struct Translation<'a> {
    pub(super) flow: &'a Flow,
    topology: &'a Topology<'a>,
    pub(super) notation: &'a Notation,
    pub(super) labels: Labels<'a>,
    pub(super) sharing: Sharing<'a>,
    /// By step, back edges included.
    pub(super) leaving: Vec<Vec<&'a Edge>>,
    arriving: Vec<Vec<&'a Edge>>,
    /// By step.
    pub(super) scopes: Vec<usize>,
    started_pools: BTreeSet<usize>,
    datasets: BTreeMap<DatasetKey, usize>,
    pub(super) diagram: Diagram,
}

impl<'a> Translation<'a> {
    fn new(flow: &'a Flow, topology: &'a Topology<'a>, notation: &'a Notation, options: &'a Options) -> Self {
        let (mut leaving, mut arriving) = (vec![Vec::new(); flow.steps.len()], vec![Vec::new(); flow.steps.len()]);
        for edge in &flow.edges {
            leaving[edge.from.index()].push(edge);
            arriving[edge.to.index()].push(edge);
        }
        let title = Some(tidy(options.title.as_ref().unwrap_or(&flow.title))).filter(|title| !title.is_empty());
        let mut diagram = Diagram {
            title: title.unwrap_or_else(|| "Flow".to_owned()),
            documentation: document(&flow.description),
            ..Diagram::default()
        };
        let (mut pools, mut scopes) = (BTreeMap::new(), vec![0; flow.steps.len()]);
        for &step in topology.order() {
            scopes[step.index()] = *pools.entry(flow.step(step).pool()).or_insert_with_key(|[engine, part]| {
                diagram.pools.push(tidy(&match (engine, part) {
                    (Some(engine), Some(part)) => format!("{engine}_{part}"),
                    (None, Some(part)) => format!("Flow {part}"),
                    (engine, None) => engine.unwrap_or("Engine not stated").to_owned(),
                }));
                diagram.pools.len() - 1
            });
        }
        if !diagram.has_pools() {
            diagram.pools = vec![diagram.title.clone()];
        }
        Self {
            flow,
            topology,
            notation,
            labels: Labels::new(flow, topology),
            sharing: Sharing::new(&options.requirements),
            leaving,
            arriving,
            scopes,
            started_pools: BTreeSet::new(),
            datasets: BTreeMap::new(),
            diagram,
        }
    }

    /// A source that is only the table of a lookup, and one step with it in the file, is drawn as its data store.
    fn is_lookup_table(&self, id: StepId) -> bool {
        let [edge] = self.leaving[id.index()][..] else { return false };
        let (source, lookup) = (self.flow.step(id), self.flow.step(edge.to));
        matches!((&source.operation, &lookup.operation), (Operation::Source { .. }, Operation::Lookup { .. }))
            && (edge.kind, edge.input) == (EdgeKind::Data, 1)
            && self.arriving[id.index()].is_empty()
            && (&source.origin, source.disabled) == (&lookup.origin, lookup.disabled)
            && self.scopes[id.index()] == self.scopes[edge.to.index()]
            && self.notation.steps[id.index()] == Mapping { shows_datasets: true, ..Mapping::default() }
            && self.notation.steps[edge.to.index()].shows_datasets
    }

    fn add_step(&mut self, id: StepId) -> usize {
        let (step, mapping) = (self.flow.step(id), &self.notation.steps[id.index()]);
        let symbol = self.symbol(id);
        let (label, origin) = match &mapping.name {
            Naming::Graph => self.labels.of(id, &symbol),
            Naming::Create => (self.labels.sentence(id), None),
            Naming::Fixed(name) => (tidy(name), Some(self.labels.of(id, &symbol).0).filter(|own| !own.is_empty())),
        };
        let mut node = Node::new(format!("step_{}", id.0), self.scopes[id.index()], symbol, label);
        (node.routes, node.gathers) = (self.routes(id), mapping.gathers);
        node.annotations.extend(mapping.note.iter().map(|text| Annotation {
            id: format!("{}_note", node.id),
            group: String::new(),
            text: tidy(text),
            documentation: String::new(),
        }));
        let mut details = vec![self.labels.heading(id), self.flow.describe(id), step.description.clone()];
        node.notes.extend(origin);

        let tables = self.topology.inputs(id).iter().map(|edge| edge.from).filter(|&from| self.is_lookup_table(from));
        let readers: Vec<StepId> = tables.chain([id]).collect();
        let reads = readers.iter().flat_map(|&reader| self.flow.step(reader).operation.datasets_read());
        let writes = step.operation.datasets_written().iter().map(|dataset| (dataset, true));
        let uses: Vec<_> = reads.map(|dataset| (dataset, false)).chain(writes).collect();
        if step.disabled {
            node.tone = Tone::Disabled;
            node.notes.push("Disabled".to_owned());
        } else if mapping.shows_datasets && node.symbol.is_activity() {
            let drawn = uses.iter().take(MAX_DATASETS);
            node.data = drawn.map(|&(dataset, written)| DataUse { dataset: self.dataset(dataset), written }).collect();
            node.notes.extend(
                (uses.len() > MAX_DATASETS).then(|| format!("{MAX_DATASETS} of {} datasets shown", uses.len())),
            );
        }
        if matches!(&step.operation, Operation::Call(call) if call.missing) {
            node.notes.push("The called flow is missing".to_owned());
        }
        details.extend(self.sharing.mark(&mut node, &[id]));
        details.retain(|detail| !detail.trim().is_empty());
        node.documentation = details.iter().map(|detail| document(detail)).collect::<Vec<_>>().join("\n");
        if node.symbol.is_activity() && node.routes.is_none() {
            let leaving = &self.leaving[id.index()];
            let rejects = leaving.iter().any(|edge| edge.kind == EdgeKind::Error).then_some(Boundary::Rejects);
            node.boundary = leaving.iter().any(|edge| is_failure(edge)).then_some(Boundary::Failure).or(rejects);
        }
        self.diagram.add(node)
    }

    fn routes(&self, id: StepId) -> Option<Routes> {
        let (leaving, arriving) = (&self.leaving[id.index()], &self.arriving[id.index()]);
        let has_rows = if leaving.is_empty() { arriving } else { leaving }.iter().any(|edge| edge.carries_rows());
        let is_router = matches!(self.flow.step(id).operation, Operation::Router { .. });
        is_router.then_some(if has_rows { Routes::Rows } else { Routes::Control })
    }

    /// A task, where the shape asked for could not show all that the step does.
    fn symbol(&mut self, id: StepId) -> Symbol {
        let (step, scope) = (self.flow.step(id), self.scopes[id.index()]);
        let (leaving, arriving) = (&self.leaving[id.index()], &self.arriving[id.index()]);
        // Only an activity can fail or reject rows, and say that it is disabled.
        let is_plain = !step.disabled && !leaving.iter().any(|edge| is_failure(edge) || edge.kind == EdgeKind::Error);
        let fans = |edges: &[&Edge], end: fn(&Edge) -> StepId| {
            edges.iter().all(|edge| edge.kind == EdgeKind::Data) && edges.iter().any(|edge| end(edge) != end(edges[0]))
        };
        let is_junction = fans(arriving, |edge| edge.from) || fans(leaving, |edge| edge.to);
        let is_router = self.routes(id).is_some();
        let can_be_event = is_plain && !is_router;
        let can_start = can_be_event && arriving.is_empty() && self.diagram.owner(scope).is_none();
        match (self.notation.steps[id.index()].shape, &step.operation) {
            (Shape::Task(task), _) => Symbol::Task(task),
            (Shape::Call, Operation::Call(call)) => Symbol::Call { callee: call.callee.clone() },
            (Shape::Call, _) => Symbol::Call { callee: String::new() },
            (Shape::Gateway(gateway), _)
                if is_router || (is_plain && (is_junction || gateway != Gateway::Parallel)) =>
            {
                Symbol::Gateway(gateway)
            }
            (Shape::Start, _) if can_start && self.started_pools.insert(scope) => Symbol::Event(Position::Start, None),
            (Shape::End, operation) if can_be_event && leaving.is_empty() => {
                let aborts = *operation == Operation::Pass { effect: SideEffect::Abort };
                Symbol::Event(Position::End, aborts.then_some(Trigger::Error))
            }
            _ => Symbol::Task(Task::Plain),
        }
    }

    fn dataset(&mut self, dataset: &Dataset) -> usize {
        *self.datasets.entry(dataset.key()).or_insert_with(|| {
            self.diagram.datasets.push(dataset.clone());
            self.diagram.datasets.len() - 1
        })
    }
}
