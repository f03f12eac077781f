//! The meaning of each type of task.

use std::collections::BTreeMap;

use braid_schema::{Call, Dataset, Edge, Expr, Field, Opaque, Operation, Routing, SideEffect, WriteMode};

use super::conditions::evaluate;
use super::{Part, Task, command};
use crate::canvas::{Outcome, Rows, StepType, Unsupported};
use crate::informatica::element::{Element, contains};
use crate::informatica::expression::{Value, volatile};
use crate::informatica::handover::{Handover, variable_of};
use crate::informatica::library::{Found, flow_name};
use crate::informatica::session::Runs;
use crate::informatica::tool::{Lowering, keep_setting};
use crate::informatica::variables::Variables;

type Lower = for<'a> fn(&mut Lowering<'a>, &Task<'a>) -> Outcome;

const TYPES: &[StepType<Lower>] = &[
    StepType::new(&["Start"], "The start", |lowering, _| lowering.pass(SideEffect::Start)),
    StepType::new(
        &["Session"],
        "A call to its mapping's flow, with its commands, emails and assignments around it",
        run,
    ),
    StepType::new(&["Worklet"], "A call to the worklet's flow, with its assignments around it", run),
    StepType::new(&["Decision"], "A router, whose `success` is the true condition", decision),
    StepType::new(&["Assignment"], "A write to each variable", |lowering, task| assign(lowering, task.pairs()?)),
    StepType::new(&["Command"], "File operations and calls, or opaque", |lowering, task| {
        command::run(lowering, &task.pairs()?)
    }),
    StepType::new(&["Email"], "A notification", |lowering, _| lowering.pass(SideEffect::Notify)),
    StepType::new(&["Control"], "An abort, with its option as a setting", control),
    StepType::new(&["Event Wait", "Timer"], "A wait", wait),
    StepType::new(&["Event Raise"], "A step that names its event", raise),
];

pub(super) fn lower<'a>(lowering: &mut Lowering<'a>, part: &Part<'a>) -> Outcome {
    match part {
        Part::Task(task) => {
            let lower = StepType::find(TYPES, &task.instance.get("TASKTYPE").replace('-', " "));
            lower.ok_or("Braid does not model this type of task")?(lowering, task)?;
            if task.needs_any && !lowering.builder.flow.steps.is_empty() {
                keep_setting(lowering, "waits for", "any link");
            }
            Ok(())
        }
        Part::Handover(task, handover) => hand_over(lowering, task, handover),
        Part::Component(_) if contains(&lowering.current.origin.vendor_type, "email") => {
            lowering.pass(SideEffect::Notify)
        }
        Part::Component(task) => {
            command::run(lowering, &task.ok_or("its task is not among the files")?.ordered("VALUEPAIR", "EXECORDER"))
        }
        Part::Condition(code) => {
            let condition = evaluate(lowering, code).map_or(Expr::TRUE, Value::condition);
            lowering.route(Routing::First, vec![(Edge::SUCCESS.to_owned(), Some(condition))]);
            Ok(())
        }
    }
}

pub(super) fn opaque(lowering: &mut Lowering<'_>, part: &Part<'_>) {
    let elements = match part {
        Part::Task(task) => [task.definition.element, Some(task.instance)],
        Part::Component(task) => [*task, None],
        Part::Condition(_) | Part::Handover(..) => [None, None],
    };
    let (variables, mut settings) = (lowering.tool.variables, BTreeMap::new());
    for element in elements.into_iter().flatten() {
        let commands = element.ordered("VALUEPAIR", "EXECORDER").into_iter().zip(1..);
        let commands = commands.map(|(it, number)| (format!("command {number}"), it.get("VALUE")));
        let own = element.settings().filter(|(name, _)| *name != "Recovery Strategy");
        let all = own.map(|(name, value)| (name.to_owned(), value)).chain(commands).filter(|it| !it.1.is_empty());
        settings.extend(all.map(|(name, value)| (name, variables.expand(value).into_owned())));
    }
    lowering.opaque(Opaque { settings, ..Opaque::default() }, Vec::new());
}

impl<'a> Task<'a> {
    fn element(&self) -> Result<Element<'a>, Unsupported> {
        Ok(self.definition.element.ok_or("its task is not among the files")?)
    }

    /// The instance's own value counts first.
    fn setting(&self, name: &str) -> &'a str {
        let all = [Some(self.instance), self.definition.element].into_iter().flatten();
        all.map(|it| it.setting(name)).find(|it| !it.is_empty()).unwrap_or_default()
    }

    /// Its commands or assignments, in order.
    fn pairs(&self) -> Result<Vec<Element<'a>>, Unsupported> {
        let own = self.instance.ordered("VALUEPAIR", "EXECORDER");
        Ok(if own.is_empty() { self.element()?.ordered("VALUEPAIR", "EXECORDER") } else { own })
    }
}

pub(super) fn call(lowering: &mut Lowering<'_>, found: Found<'_>, callee: Option<String>) -> Outcome {
    let call = Call { guessed: found.guessed, ..lowering.call_to(found.name, callee.as_slice()) };
    if call.guessed {
        lowering.note("GUESSED_CALLEE", format!("\"{}\" is taken to be \"{}\"", found.name, call.callee));
    }
    lowering.then(Operation::Call(call));
    Ok(())
}

/// The mapping of a session or the worklet, and the name of its flow.
fn callee<'a>(lowering: &Lowering<'a>, task: &Task<'a>) -> (Found<'a>, Option<String>) {
    if task.instance.is("TASKTYPE", "Worklet") {
        return (task.definition, task.definition.element.map(flow_name));
    }
    let library = lowering.tool.library;
    let mut found = task.definition.element.map_or(task.definition, |session| library.mapping_of(session));
    found.guessed |= task.definition.guessed;
    let name =
        |mapping: Element<'a>| format!("{}#{}", mapping.index.path, Runs::of(library, mapping).part(task.instance));
    (found, found.element.map(name))
}

fn run<'a>(lowering: &mut Lowering<'a>, task: &Task<'a>) -> Outcome {
    let (found, flow) = callee(lowering, task);
    call(lowering, found, flow)?;
    if task.setting("Enable Test Load") == "YES" {
        keep_setting(lowering, "test load", "TRUE");
    }
    Ok(())
}

fn hand_over<'a>(lowering: &mut Lowering<'a>, task: &Task<'a>, handover: &Handover<'a>) -> Outcome {
    let (found, flow) = callee(lowering, task);
    let (flow, theirs) = (flow.unwrap_or_else(|| found.name.to_owned()), found.element.map(Variables::of));
    let (own, mut last) = (lowering.tool.variables, None);
    for &pair in &handover.pairs {
        let variable = variable_of(&flow, theirs.as_ref().unwrap_or(own).name(handover.theirs(pair)));
        lowering.rows = Rows::default();
        last = Some(lowering.after(last, |lowering| {
            if handover.is_before() {
                let value = evaluate(lowering, pair.get("VALUE")).map_or(Expr::NULL, Value::plain);
                return lowering.write(variable, WriteMode::Replace, vec![Field::new(Dataset::VARIABLE_COLUMN, value)]);
            }
            let column = lowering.new_column(Dataset::VARIABLE_COLUMN, None);
            lowering.then(Operation::Source { dataset: variable, columns: vec![column] });
            lowering.set_variable(own.name(pair.name()), Expr::Column(column))
        }));
    }
    Ok(())
}

/// Without a condition it is true if all the links that lead to it are.
fn decision<'a>(lowering: &mut Lowering<'a>, task: &Task<'a>) -> Outcome {
    task.element()?;
    let condition = evaluate(lowering, task.setting("Decision Name"));
    let condition = condition.map_or_else(|| volatile("input_links", Vec::new()), Value::condition);
    lowering.route(Routing::First, vec![(Edge::SUCCESS.to_owned(), Some(condition)), (Edge::FAILURE.to_owned(), None)]);
    Ok(())
}

fn assign(lowering: &mut Lowering<'_>, pairs: Vec<Element<'_>>) -> Outcome {
    if pairs.is_empty() {
        return lowering.pass(SideEffect::None);
    }
    let mut last = None;
    for pair in pairs {
        let value = evaluate(lowering, pair.get("VALUE")).map_or(Expr::NULL, Value::plain);
        let name = lowering.tool.variables.name(pair.name());
        lowering.rows = Rows::default();
        last = Some(lowering.after(last, |lowering| lowering.set_variable(name, value)));
    }
    Ok(())
}

fn control<'a>(lowering: &mut Lowering<'a>, task: &Task<'a>) -> Outcome {
    lowering.pass(SideEffect::Abort)?;
    keep_setting(lowering, "option", task.setting("Control Option").to_lowercase());
    Ok(())
}

fn wait<'a>(lowering: &mut Lowering<'a>, task: &Task<'a>) -> Outcome {
    lowering.pass(SideEffect::Wait)?;
    name_event(lowering, task);
    Ok(())
}

fn raise<'a>(lowering: &mut Lowering<'a>, task: &Task<'a>) -> Outcome {
    lowering.pass(SideEffect::None)?;
    name_event(lowering, task);
    Ok(())
}

fn name_event(lowering: &mut Lowering<'_>, task: &Task<'_>) {
    let settings = task.definition.element.into_iter().flat_map(Element::settings);
    for (name, value) in settings.filter(|(name, value)| {
        (contains(name, "event") || contains(name, "filewatch")) && !matches!(*value, "" | "NO")
    }) {
        keep_setting(lowering, name, lowering.tool.variables.expand(value));
    }
}

#[cfg(test)]
#[test]
fn the_manual_lists_the_tasks() {
    crate::canvas::testing::check_table("informatica.md", "Task", TYPES);
}
