//! What a container holds, as a drawing: its tasks, their event handlers and the constraints between them.

use braid_schema::{Diagnostic, Edge, Operation, Routing, SideEffect, StepId};

use super::{loops, lower_task, opaque_task};
use crate::canvas::{Drawing, Link, Origin, Outcome};
use crate::ssis::Lowering;
use crate::ssis::read::{Constraint, Package, Task};
use crate::ssis::scope::{Scope, evaluate, in_scope, keep_setting};

#[derive(Clone, Copy)]
enum Node<'a> {
    Begin,
    /// Where each round of a loop over items gets its values.
    Item,
    /// A condition, with the links to follow if it holds and if it does not.
    Test {
        code: &'a str,
        holds: usize,
        fails: Option<usize>,
    },
    Task(usize),
    /// Where each round of a counting loop ends.
    Advance,
    End,
}

struct Inside<'a> {
    scope: &'a Scope<'a>,
    container: &'a Task<'a>,
    drawing: Drawing,
    nodes: Vec<Node<'a>>,
    /// The nodes that start as soon as one of their constraints holds.
    eager: Vec<usize>,
}

pub(super) fn lower<'a>(lowering: &mut Lowering<'a>, _: &'a Task<'a>) -> Outcome {
    if let Err(problem) = draw(lowering, lowering.tool.task) {
        lowering.tool.failure.get_or_insert(problem);
        return Err("it is too large".into());
    }
    Ok(())
}

pub(super) fn draw(lowering: &mut Lowering<'_>, index: usize) -> Result<(), Diagnostic> {
    let scope = lowering.tool.scope;
    let Inside { container, drawing, nodes, eager, .. } = Inside::of(scope, &scope.package.tasks[index]);
    let enter = |lowering: &mut Lowering<'_>| {
        let node = nodes[lowering.current.index];
        lowering.tool.task = if let Node::Task(task) = node { task } else { index };
        node
    };
    let lower = |lowering: &mut Lowering<'_>| {
        let node = enter(lowering);
        in_scope(lowering, |lowering| lower_node(lowering, node))
    };
    let opaque = |lowering: &mut Lowering<'_>| {
        enter(lowering);
        _ = in_scope(lowering, |lowering| {
            opaque_task(lowering, lowering.tool.own());
            Ok(())
        });
    };
    let spans = lowering.draw(&drawing, lower, opaque)?;
    lowering.tool.task = index;
    for node in eager {
        keep_setting(lowering, StepId(spans[node].start as u32), "waits_for", "any");
    }
    for constraint in container.constraints.iter().filter(|it| it.ends.is_none()) {
        let Origin { name, line, .. } =
            scope.origin(constraint.element, constraint.element.get("ObjectName"), "", false);
        let message = format!("the constraint \"{name}\" names a task that is not there");
        lowering.diagnostics.push(Diagnostic::warning("DANGLING_HOP", message).at_line(line));
    }
    Ok(())
}

fn lower_node(lowering: &mut Lowering<'_>, node: Node<'_>) -> Outcome {
    let own = lowering.tool.own();
    match node {
        Node::Task(_) => lower_task(lowering, own),
        Node::Begin if lowering.tool.task == Package::ROOT => lowering.pass(SideEffect::Start),
        Node::Begin if own.class == "EventHandler" => {
            let step = lowering.then(Operation::Pass { effect: SideEffect::None });
            keep_setting(lowering, step, "event", &own.name.to_lowercase());
            Ok(())
        }
        Node::Begin => loops::assign_by(lowering, own, "InitExpression"),
        Node::Advance => loops::assign_by(lowering, own, "AssignExpression"),
        Node::Item => loops::item(lowering, own),
        Node::End => Ok(()),
        Node::Test { code, holds, fails } => {
            let cases = [("true".to_owned(), Some(evaluate(lowering, code))), ("false".to_owned(), None)];
            let ways = [holds].into_iter().chain(fails);
            let ports = lowering.route(Routing::First, cases.into_iter().take(ways.clone().count()).collect());
            lowering.current.sent.extend(ways.zip(ports));
            Ok(())
        }
    }
}

impl<'a> Inside<'a> {
    fn of(scope: &'a Scope<'a>, container: &'a Task<'a>) -> Self {
        let mut inside = Self { scope, container, drawing: Drawing::default(), nodes: Vec::new(), eager: Vec::new() };
        // The tasks come first, so that a constraint's ends are their nodes.
        let tasks: Vec<_> = container.children.iter().map(|&task| inside.add_task(task)).collect();
        let (first, last) = inside.frame();
        let (mut waits, mut goes_on, mut may_fail) =
            (vec![0; tasks.len()], vec![false; tasks.len()], vec![false; tasks.len()]);
        for (constraint, (from, to)) in container.constraints.iter().filter_map(|it| Some((it, it.ends?))) {
            let on_failure = inside.constrain(constraint, from, to) == Some(Edge::FAILURE);
            *(if on_failure { &mut may_fail[from] } else { &mut goes_on[from] }) = true;
            waits[to] += 1;
            if waits[to] == 2 && !constraint.element.flag("LogicalAnd") {
                inside.eager.push(to);
            }
        }
        for (node, &task) in tasks.into_iter().zip(&container.children) {
            if waits[node] == 0 {
                inside.link(first, node, None);
            }
            if let Some(last) = last.filter(|_| !goes_on[node]) {
                inside.link(node, last, may_fail[node].then_some(Edge::SUCCESS));
            }
            for handler in inside.handle(task, (node, node), Some(first)) {
                last.into_iter().for_each(|last| inside.link(handler, last, None));
            }
        }
        if let Some(last) = last.filter(|_| container.children.is_empty()) {
            inside.link(first, last, None);
        }
        if let Some(last) = last.filter(|_| container.parent.is_none()) {
            inside.handle(Package::ROOT, (first, last), None);
        }
        inside
    }

    /// Adds the container's own nodes, and gives those that come just before and just after its tasks.
    fn frame(&mut self) -> (usize, Option<usize>) {
        let begin = self.add_own(Node::Begin);
        if self.container.parent.is_none() && self.container.handlers.is_empty() {
            return (begin, None);
        }
        let end = self.add_own(Node::End);
        match self.container.class.as_str() {
            "STOCK:FOREACHLOOP" => {
                let item = self.add_own(Node::Item);
                self.link(begin, item, None);
                self.link(end, item, None);
                (item, Some(end))
            }
            "STOCK:FORLOOP" => {
                let (code, holds) = (self.container.element.get("EvalExpression"), self.drawing.links.len());
                let test = self.add_own(Node::Test { code, holds, fails: Some(holds + 1) });
                let [round, advance] = [Node::End, Node::Advance].map(|node| self.add_own(node));
                [(test, round), (test, end), (begin, test), (advance, test)]
                    .into_iter()
                    .for_each(|(from, to)| self.link(from, to, None));
                (round, Some(advance))
            }
            _ => (begin, Some(end)),
        }
    }

    /// Gives the outcome that the constraint waits for.
    fn constrain(&mut self, constraint: &Constraint<'a>, from: usize, to: usize) -> Option<&'static str> {
        let element = constraint.element;
        let outcome = match element.get("Value") {
            "" | "0" => Some(Edge::SUCCESS),
            "1" => Some(Edge::FAILURE),
            _ => None,
        };
        let (before_test, is_enough) = match element.get("EvalOp") {
            "1" => (Some(None), false),
            "3" => (Some(outcome), false),
            "4" => (Some(None), true),
            _ => (None, true),
        };
        if is_enough {
            self.link(from, to, outcome);
        }
        let Some(outcome) = before_test else { return outcome };
        let node = Node::Test { code: element.get("Expression"), holds: self.drawing.links.len(), fails: None };
        let origin =
            self.scope.origin(element, element.get("ObjectName"), "PrecedenceConstraint", self.container.disabled);
        let test = self.add(node, origin);
        self.link(test, to, None);
        self.link(from, test, outcome);
        outcome
    }

    /// Adds the event handlers of a task that begins and ends at these nodes, and gives those that follow it.
    fn handle(&mut self, task: usize, (begin, end): (usize, usize), before: Option<usize>) -> Vec<usize> {
        let (tasks, mut following) = (&self.scope.package.tasks, Vec::new());
        for &handler in &tasks[task].handlers {
            let node = self.add_task(handler);
            match (tasks[handler].name, before) {
                ("OnPreExecute" | "OnPreValidate" | "OnPostValidate", Some(before)) => {
                    self.link(before, node, None);
                    self.link(node, begin, None);
                    continue;
                }
                ("OnPreExecute" | "OnPreValidate" | "OnPostValidate", None) => self.link(begin, node, None),
                ("OnError" | "OnTaskFailed", _) => self.link(end, node, Some(Edge::FAILURE)),
                _ => self.link(end, node, None),
            }
            following.push(node);
        }
        following
    }

    fn add_task(&mut self, index: usize) -> usize {
        let task = &self.scope.package.tasks[index];
        let origin = self.scope.origin(task.element, task.name, &task.class, task.disabled);
        self.add(Node::Task(index), Origin { description: task.description().to_owned(), ..origin })
    }

    fn add_own(&mut self, node: Node<'a>) -> usize {
        let Task { element, name, class, disabled, .. } = self.container;
        self.add(node, self.scope.origin(*element, name, class, *disabled))
    }

    fn add(&mut self, node: Node<'a>, origin: Origin) -> usize {
        self.drawing.nodes.push(origin);
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    fn link(&mut self, from: usize, to: usize, outcome: Option<&'static str>) {
        self.drawing.links.push(Link::control(from, to, outcome));
    }
}
