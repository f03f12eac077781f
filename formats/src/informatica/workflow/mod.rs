//! Lowers a workflow or a worklet: its tasks, what its sessions do before and after they run, and its links.

mod command;
mod conditions;
mod tasks;

use std::collections::{BTreeMap, HashMap};

use braid_schema::{Diagnostic, Edge, Flow};

use super::element::{Caseless, Element, contains};
use super::handover::Handover;
use super::library::{Found, Library};
use super::tool::Informatica;
use super::variables::Variables;
use crate::canvas::{self, Drawing, Link, Origin};

/// What a node of the drawing stands for.
enum Part<'a> {
    Task(Task<'a>),
    /// A command or an email that a session has around it, with its task.
    Component(Option<Element<'a>>),
    /// Assignments to or from the variables of what a task runs.
    Handover(Task<'a>, Handover<'a>),
    /// The condition of a link.
    Condition(&'a str),
}

struct Task<'a> {
    instance: Element<'a>,
    definition: Found<'a>,
    /// It runs once any of several links is followed, not all.
    needs_any: bool,
}

struct Workflow<'a> {
    library: &'a Library<'a>,
    drawing: Drawing,
    /// By node.
    parts: Vec<Part<'a>>,
    /// By task, the node that links lead to and the one that they leave.
    ends: HashMap<Caseless<'a>, (usize, usize)>,
    diagnostics: Vec<Diagnostic>,
}

pub(super) fn lower<'a>(library: &'a Library<'a>, owner: Element<'a>) -> Result<(Flow, Vec<Diagnostic>), Diagnostic> {
    let (drawing, parts, ends, diagnostics) = Default::default();
    let mut workflow = Workflow { library, drawing, parts, ends, diagnostics };
    owner.children("TASKINSTANCE").for_each(|instance| workflow.add_task(instance));
    if workflow.parts.is_empty() {
        return Err(Diagnostic::error("NO_STEPS", "it has no tasks"));
    }
    owner.children("WORKFLOWLINK").for_each(|link| workflow.add_link(link));
    workflow.settle();
    let (variables, Workflow { drawing, parts, .. }) = (Variables::of(owner), &workflow);
    let canvas::Lowered { mut flow, mut diagnostics, .. } = canvas::run(
        owner.name(),
        || Informatica::new(library, owner, &variables),
        |lowering| {
            let lowered = lowering.draw(
                drawing,
                |lowering| tasks::lower(lowering, &parts[lowering.current.index]),
                |lowering| tasks::opaque(lowering, &parts[lowering.current.index]),
            );
            lowered.map(drop)
        },
    )?;
    variables.declare(&mut flow);
    diagnostics.extend(workflow.diagnostics);
    Ok((flow, diagnostics))
}

impl<'a> Workflow<'a> {
    fn add(&mut self, origin: Origin, part: Part<'a>) -> usize {
        self.drawing.nodes.push(origin);
        self.parts.push(part);
        self.parts.len() - 1
    }

    fn add_task(&mut self, instance: Element<'a>) {
        if self.ends.contains_key(&Caseless(instance.name())) {
            let message = format!("a second task is named \"{}\", and is left out", instance.name());
            return self.diagnostics.push(Diagnostic::warning("DUPLICATE_STEP", message).at_line(instance.line()));
        }
        let definition = match instance.get("TASKTYPE") {
            "Session" => self.library.task(instance, "SESSION"),
            "Worklet" => self.library.task(instance, "WORKLET"),
            _ => self.library.task(instance, "TASK"),
        };
        let origin = Origin {
            name: instance.name().to_owned(),
            vendor_type: instance.get("TASKTYPE").to_owned(),
            line: Some(instance.line()),
            description: definition.description(instance).to_owned(),
            disabled: instance.is("ISENABLED", "NO"),
        };
        let own = self.add(origin.clone(), Part::Task(Task { instance, definition, needs_any: false }));
        let mut first = own;
        for (kind, component) in self.components(instance, definition) {
            let origin = Origin { vendor_type: kind.to_owned(), description: String::new(), ..origin.clone() };
            let node = self.add(origin, component);
            let link = match contains(kind, "pre-") {
                true => Link::control(node, std::mem::replace(&mut first, node), None),
                false if contains(kind, "failure") => Link::control(own, node, Some(Edge::FAILURE)),
                false => Link::control(own, node, contains(kind, "success").then_some(Edge::SUCCESS)),
            };
            self.drawing.links.push(link);
        }
        self.ends.insert(Caseless(instance.name()), (first, own));
    }

    /// Those that do anything, by their types. An instance's own replace its session's.
    fn components(&self, instance: Element<'a>, definition: Found<'a>) -> Vec<(&'a str, Part<'a>)> {
        let all = definition.element.into_iter().chain([instance]).flat_map(|it| it.children("SESSIONCOMPONENT"));
        let by_type: BTreeMap<_, _> = all.map(|it| (it.get("TYPE"), it)).collect();
        let mut parts = Vec::new();
        for (kind, component) in by_type.into_iter().filter(|(kind, _)| !contains(kind, "assignment")) {
            let reusable = || self.library.find(component, "TASK", "", component.get("REFOBJECTNAME")).element;
            let task = component.children("TASK").next().or_else(reusable);
            if contains(kind, "email") || task.is_none_or(|task| task.children("VALUEPAIR").next().is_some()) {
                parts.push((kind, Part::Component(task)));
            }
        }
        for handover in Handover::all(definition.element, instance) {
            parts.push((handover.kind, Part::Handover(Task { instance, definition, needs_any: false }, handover)));
        }
        parts
    }

    fn add_link(&mut self, link: Element<'a>) {
        let [from, to] = ["FROMTASK", "TOTASK"].map(|end| link.get(end));
        let (Some(&(_, start)), Some(&(end, _))) = (self.ends.get(&Caseless(from)), self.ends.get(&Caseless(to)))
        else {
            let message = format!("the link from \"{from}\" to \"{to}\" names a task that is not there");
            return self.diagnostics.push(Diagnostic::warning("DANGLING_HOP", message).at_line(link.line()));
        };
        let (code, origin) = (link.get("CONDITION"), &self.drawing.nodes[start]);
        if let Some(outcome) = conditions::outcome(code, from, &origin.vendor_type) {
            return self.drawing.links.push(Link::control(start, end, outcome));
        }
        let (name, line) = (origin.name.clone(), Some(link.line()));
        let test = self.add(
            Origin { name, vendor_type: "Link condition".to_owned(), line, ..Origin::default() },
            Part::Condition(code),
        );
        self.drawing.links.extend([Link::control(start, test, None), Link::control(test, end, Some(Edge::SUCCESS))]);
    }

    /// Marks the tasks that one of several links is enough for, and those that the start does not lead to.
    fn settle(&mut self) {
        let (mut arriving, mut leaving) = (vec![0; self.parts.len()], vec![Vec::new(); self.parts.len()]);
        for link in &self.drawing.links {
            arriving[link.to] += 1;
            leaving[link.from].push(link.to);
        }
        for &(first, own) in self.ends.values() {
            if let Part::Task(task) = &mut self.parts[own] {
                task.needs_any = arriving[first] > 1 && task.instance.is("TREAT_INPUTLINK_AS_AND", "NO");
            }
        }
        let nodes = &mut self.drawing.nodes;
        let mut pending: Vec<_> = (0..nodes.len()).filter(|&it| nodes[it].vendor_type == "Start").collect();
        let mut is_reached = vec![pending.is_empty(); nodes.len()];
        while let Some(node) = pending.pop() {
            is_reached[node] = true;
            pending.append(&mut leaving[node]);
        }
        nodes.iter_mut().zip(is_reached).for_each(|(node, is_reached)| node.disabled |= !is_reached);
    }
}
