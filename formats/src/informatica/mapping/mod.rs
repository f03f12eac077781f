//! Lowers a mapping or a mapplet, one instance after another.

mod connection;
mod flags;
pub(super) mod graph;
mod load_order;
mod pipelines;
mod step;

use std::cell::{Cell, LazyCell};
use std::collections::{HashMap, HashSet};

use braid_schema::{Diagnostic, Flow};

pub(super) use self::flags::{Action, Flag};
use self::graph::{Graph, Node, SOURCE};
use self::pipelines::Pipelines;
pub(super) use self::step::{Pipe, Step};
use super::element::Element;
use super::expression::GRAMMAR;
use super::library::Library;
use super::session::{Overrides, UNEVEN_PARTITIONS};
use super::steps::{self, Habit};
use super::tool::{Informatica, Lowering};
use super::variables::Variables;
use crate::canvas::{self, Origin};
use crate::table_key;

/// Where a mapping or a mapplet runs.
#[derive(Clone, Copy)]
pub(super) struct Context<'a> {
    pub session: &'a Overrides,
    /// What stands before its instances' names in the session: the mapplet instances around it, each with a dot.
    pub prefix: &'a str,
    pub depth: usize,
    /// How many steps of mapplets the outermost flow has taken so far.
    pub inlined_steps: &'a Cell<usize>,
}

pub(super) struct Mapping<'a> {
    pub owner: Element<'a>,
    pub graph: Graph<'a>,
    pipelines: Pipelines<'a>,
    pub context: Context<'a>,
    /// The types of database of its sources and of its targets, where they all have the same.
    database_types: [&'a str; 2],
}

pub(super) struct Lowered {
    pub flow: Flow,
    pub diagnostics: Vec<Diagnostic>,
    /// How the rows of each of a mapplet's outputs may be flagged.
    pub flagged: HashMap<String, Vec<Action>>,
}

pub(super) fn lower<'a>(
    library: &'a Library<'a>,
    owner: Element<'a>,
    context: Context<'a>,
) -> Result<Lowered, Diagnostic> {
    let (graph, variables) = (Graph::read(library, owner, context)?, Variables::of(owner));
    if graph.nodes.is_empty() {
        return Err(Diagnostic::error("NO_STEPS", "it has no instances"));
    }
    let (pipelines, database_types) = (Pipelines::of(&graph), connection::database_types(&graph));
    let mapping = Mapping { owner, graph, pipelines, context, database_types };
    let tool = || {
        let sources = mapping.graph.nodes.iter().filter(|node| node.is(SOURCE));
        let sources = sources.filter_map(|node| Some((table_key(node.definition.name), node.definition.element?)));
        Informatica { sources: sources.collect(), ..Informatica::new(library, owner, &variables) }
    };
    let canvas::Lowered { mut flow, mut diagnostics, tool } = canvas::run(owner.name(), tool, |it| mapping.walk(it))?;
    variables.declare(&mut flow);
    diagnostics.extend(mapping.graph.diagnostics.iter().cloned());
    Ok(Lowered { flow, diagnostics, flagged: tool.flagged })
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Duty {
    Runs,
    /// A lookup or a procedure whose every call stands in code that is not understood.
    Called,
    Idle,
}

/// The lookups and procedures that some nodes call, in lower case.
fn called_names<'a>(nodes: impl Iterator<Item = &'a Node<'a>>) -> HashSet<String> {
    let codes = nodes.flat_map(|node| {
        let groups = node.definition.element.into_iter().flat_map(|it| it.children("GROUP"));
        let expressions =
            node.ports.iter().filter_map(|port| port.element).chain(groups).map(|it| it.get("EXPRESSION"));
        expressions.chain(node.settings.iter().map(|(_, value)| *value))
    });
    let tokens = codes.filter(|code| code.contains(':')).flat_map(|code| GRAMMAR.tokens(code));
    tokens.filter_map(|token| Some(token.strip_prefix(':')?.split_once('.')?.1.to_lowercase())).collect()
}

impl Mapping<'_> {
    fn walk(&self, lowering: &mut Lowering<'_>) -> Result<(), Diagnostic> {
        let nodes = &self.graph.nodes;
        let mut done: Vec<Option<Step<'_>>> = nodes.iter().map(|_| None).collect();
        for &index in &self.pipelines.order {
            done[index] = Some(self.lower_node(lowering, index, &done, Duty::Runs)?);
        }
        self.finish_qualifiers(lowering, &done)?;
        let called = LazyCell::new(|| called_names(done.iter().flatten().map(|step| step.node)));
        // What is left was neither reached by rows nor used by another instance. A qualifier takes its sources along.
        let mut left: Vec<_> = (0..nodes.len()).filter(|&index| done[index].is_none()).collect();
        left.sort_by_key(|&index| (nodes[index].is(SOURCE), &nodes[index].origin.name));
        let (mut used, mut seen) = (HashSet::new(), 0);
        for index in left {
            used.extend(
                lowering.builder.flow.steps[seen..]
                    .iter()
                    .filter_map(|step| step.origin.clone().zip(step.vendor_type.clone())),
            );
            seen = lowering.builder.flow.steps.len();
            let Origin { name, vendor_type, .. } = nodes[index].origin.clone();
            if !used.contains(&(name.clone(), vendor_type.clone())) {
                let duty = match vendor_type.ends_with("Procedure") {
                    _ if steps::runs_alone(&nodes[index]) => Duty::Runs,
                    true if called.contains(&name.to_lowercase()) => Duty::Called,
                    _ => Duty::Idle,
                };
                self.lower_node(lowering, index, &done, duty)?;
            }
        }
        for (index, node) in nodes.iter().enumerate() {
            self.remark_on(lowering, index, node);
        }
        load_order::link(self, &mut lowering.builder.flow);
        Ok(())
    }

    /// A qualifier's post SQL follows the targets that its rows reach.
    fn finish_qualifiers(&self, lowering: &mut Lowering<'_>, done: &[Option<Step<'_>>]) -> Result<(), Diagnostic> {
        let has_sql =
            |step: &&Step<'_>| steps::habit(step.node) == Habit::Qualifier && !step.node.setting("Post SQL").is_empty();
        for qualifier in self.pipelines.order.iter().filter_map(|&index| done[index].as_ref()).filter(has_sql) {
            let is_reached = |step: &&Step<'_>| !step.pipe.roots.is_disjoint(&qualifier.pipe.roots);
            let targets = done.iter().flatten().filter(|step| step.node.is(graph::TARGET)).filter(is_reached);
            let names: HashSet<_> = targets.map(|step| step.node.origin.name.as_str()).collect();
            let flow = &lowering.builder.flow;
            let writes = |step: &braid_schema::Step| {
                step.vendor_type.as_deref() == Some(graph::TARGET)
                    && step.operation.has_side_effect()
                    && step.origin.as_deref().is_some_and(|name| names.contains(name))
            };
            let mut earlier: Vec<_> = flow.step_ids().filter(|&id| writes(flow.step(id))).collect();
            if earlier.is_empty() {
                earlier.extend(qualifier.pipe.stream.as_ref().map(|stream| stream.step));
            }
            let first = flow.steps.len();
            lowering.current.origin = qualifier.node.origin.clone();
            steps::post_sql(lowering, qualifier, earlier);
            lowering.claim(first, false)?;
        }
        Ok(())
    }

    fn lower_node<'s>(
        &'s self,
        lowering: &mut Lowering<'_>,
        index: usize,
        done: &[Option<Step<'s>>],
        duty: Duty,
    ) -> Result<Step<'s>, Diagnostic> {
        let (node, is_idle) = (&self.graph.nodes[index], duty == Duty::Idle);
        let (first, first_diagnostic) = (lowering.builder.flow.steps.len(), lowering.diagnostics.len());
        let (mut understood, mut opaque) = (None, None);
        lowering.attempt(
            (index, node.origin.clone()),
            Vec::new(),
            Vec::new(),
            |lowering| {
                let mut step = Step::arrive(lowering, self, index, done);
                match duty {
                    Duty::Runs => steps::lower(lowering, &mut step)?,
                    Duty::Idle => steps::idle(lowering, &mut step)?,
                    Duty::Called => return Err("it is called from code that is not understood".into()),
                }
                understood = Some(step);
                Ok(())
            },
            |lowering| {
                let mut step = Step::arrive(lowering, self, index, done);
                steps::opaque(lowering, &mut step);
                opaque = Some(step);
            },
        );
        let mut step = understood.or(opaque).expect("one of the two has run");
        step.leave(lowering, first);
        if is_idle {
            lowering.soften_diagnostics(first_diagnostic);
        }
        lowering.claim(first, is_idle)?;
        Ok(step)
    }

    fn remark_on(&self, lowering: &mut Lowering<'_>, index: usize, node: &Node<'_>) {
        let Origin { name, line, .. } = &node.origin;
        lowering.current.origin = Origin { name: name.clone(), line: *line, ..Origin::default() };
        if self.pipelines.loops.contains(&index) {
            lowering.warn("CYCLE", "its connectors form a loop, and no value is followed along the one that closes it");
        }
        let (definition, uneven) = (node.definition, node.setting(UNEVEN_PARTITIONS));
        if !uneven.is_empty() {
            lowering.warn(
                "UNEVEN_PARTITIONS",
                format!("its partitions differ in \"{uneven}\", and only the first is read"),
            );
        }
        match definition.element {
            _ if node.is(graph::MAPPLET) => {}
            None if node.is(SOURCE) || node.is(graph::TARGET) => {
                let message =
                    format!("\"{}\" is not among the files, so only its connectors tell of it", definition.name);
                lowering.warn("MISSING_DEFINITION", message);
            }
            Some(it) if definition.guessed => {
                lowering.note("GUESSED_DEFINITION", format!("\"{}\" is taken from \"{}\"", it.name(), it.index.path));
            }
            _ => {}
        }
    }
}
