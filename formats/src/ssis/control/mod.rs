//! A package's control flow: the meaning of each type of task.

mod bindings;
mod calls;
mod container;
mod files;
mod loops;
mod setters;
mod sql_task;

use braid_schema::{Diagnostic, Edge, Operation, SideEffect};
pub(super) use loops::{files_of, record_column};
pub(super) use setters::{Setter, setters};

use super::read::{Element, Package, Task};
use super::scope::{evaluate, keep_setting};
use super::text::{self, Purpose};
use super::{Lowering, expression, opaque};
use crate::canvas::{Outcome, StepType, Unsupported};

type Lower = for<'a> fn(&mut Lowering<'a>, &'a Task<'a>) -> Outcome;

pub(super) const TASKS: &[StepType<Lower>] = &[
    StepType::new(&["Microsoft.Pipeline"], "A call to the data flow's own flow", calls::data_flow),
    StepType::new(
        &["Microsoft.ExecutePackageTask"],
        "A call, with its parameter bindings as arguments",
        calls::package,
    ),
    StepType::new(
        &["Microsoft.ExecuteProcess"],
        "A call to the program, which is missing, or to the package that `dtexec` runs",
        calls::process,
    ),
    StepType::new(
        &["Microsoft.ExecuteSQLTask"],
        "The steps of its SQL, and a write of each variable that gets a result",
        sql_task::lower,
    ),
    StepType::new(&["Microsoft.DbMaintenanceTSQLExecuteTask"], "The steps of its SQL", sql_task::lower),
    StepType::new(&["Microsoft.BulkInsertTask"], "The steps of `BULK INSERT`", files::bulk_insert),
    StepType::new(&["Microsoft.ExpressionTask"], "A write of its variable", expression_task),
    StepType::new(&["Microsoft.FileSystemTask"], "Reads, writes and deletions of files", files::lower),
    StepType::new(&["Microsoft.SendMailTask"], "A notification, which reads its attachments", mail),
    StepType::new(&["STOCK:SEQUENCE", "EventHandler"], "Its tasks, between a first and a last step", container::lower),
    StepType::new(&["STOCK:FORLOOP"], "Its tasks, behind a router and with a back edge", container::lower),
    StepType::new(
        &["STOCK:FOREACHLOOP"],
        "Its tasks, behind writes of its variables and with a back edge",
        container::lower,
    ),
];

/// The properties whose expressions are followed, or bear on no result.
const FOLLOWED: &[&str] = &[
    "SqlStatementSource",
    "PackageName",
    "Executable",
    "Arguments",
    "DestinationTableName",
    "FileAttachments",
    "Description",
    "Name",
];

/// The properties that decide what a task reads or writes, and whose expressions are not followed.
const DECISIVE: &[&str] = &[
    "Connection",
    "Destination",
    "DestinationConnection",
    "Expression",
    "Operation",
    "Source",
    "SourceConnection",
    "SqlStatementSourceType",
];

pub(super) fn lower(lowering: &mut Lowering<'_>) -> Result<(), Diagnostic> {
    let package = &lowering.tool.scope.package;
    container::draw(lowering, Package::ROOT)?;
    if package.tasks.len() == 1 {
        lowering.diagnostics.push(Diagnostic::warning("NO_STEPS", "the package has no tasks"));
    }
    lowering.tool.failure.take().map_or(Ok(()), Err)
}

fn lower_task<'a>(lowering: &mut Lowering<'a>, task: &'a Task<'a>) -> Outcome {
    let first = lowering.builder.flow.steps.len();
    let reason = if task.class == "Microsoft.ScriptTask" { "it is a script" } else { "its type is not known" };
    let lower = StepType::find(TASKS, &task.class).ok_or(reason)?;
    if let Some(property) = DECISIVE.iter().find(|it| task.expressions.contains_key(**it)) {
        return Err(format!("its property {property} is set at run time").into());
    }
    lower(lowering, task)?;
    // Those of a data flow belong to its components.
    if let Some(step) = lowering.builder.flow.steps.get_mut(first).filter(|_| !task.is_data_flow()) {
        let unfollowed = task.expressions.iter().filter(|(property, _)| !FOLLOWED.contains(property));
        step.settings.extend(
            unfollowed
                .map(|(property, code)| (format!("{}_expression", property.to_lowercase()), code.trim().to_owned())),
        );
    }
    Ok(())
}

fn data<'a>(task: &Task<'a>) -> Result<Element<'a>, Unsupported> {
    task.element.data().ok_or("it has no settings".into())
}

fn expression_task<'a>(lowering: &mut Lowering<'a>, task: &'a Task<'a>) -> Outcome {
    assign(lowering, data(task)?.get("Expression"))
}

/// `@variable = value`.
fn assign(lowering: &mut Lowering<'_>, code: &str) -> Outcome {
    let (variable, value) = expression::assignment(code).ok_or("its expression sets no variable")?;
    let value = evaluate(lowering, value);
    lowering.set_variable(&lowering.tool.qualified(variable), value);
    Ok(())
}

fn mail<'a>(lowering: &mut Lowering<'a>, task: &'a Task<'a>) -> Outcome {
    let data = data(task)?;
    let attachments = lowering.tool.setting("FileAttachments", data.get("FileAttachments"), Purpose::Name);
    let attachments = attachments.split('|').filter_map(text::path).map(|path| files::read(lowering, path));
    let attachments: Vec<_> = attachments.collect();
    lowering.rows = Default::default();
    let step = lowering.then(Operation::Pass { effect: SideEffect::Notify });
    lowering.builder.flow.edges.extend(attachments.into_iter().map(|read| Edge::control(read, step)));
    if !data.get("To").is_empty() {
        keep_setting(lowering, step, "to", &data.get("To").to_lowercase());
    }
    Ok(())
}

fn opaque_task<'a>(lowering: &mut Lowering<'a>, task: &'a Task<'a>) {
    let is_file = |part: &Element<'_>| matches!(part.tag(), "ProjectItem" | "BinaryItem");
    let parts = || task.element.child("ObjectData").into_iter().flat_map(Element::descendants);
    let script = opaque::script(parts().filter(is_file).map(|file| (file.get("Name"), file.text())));
    let mut settings = vec![("script".to_owned(), script.as_str())];
    for part in parts().filter(|part| !is_file(part)) {
        let attributes = part.0.attributes().filter(|it| part.tag() != "ScriptProject" || it.name() != "Name");
        settings.extend(attributes.map(|it| (it.name().to_owned(), it.value())));
        settings.push((part.tag().to_owned(), part.text()));
    }
    settings.retain(|(_, value)| !(value.len() == 38 && value.starts_with('{') && value.ends_with('}')));
    settings.extend(task.element.expressions().map(|(property, code)| (format!("{property}Expression"), code)));
    let mut step = opaque::with_settings(lowering, settings);
    if task.class == "Microsoft.ExecuteSQLTask" {
        sql_task::describe(lowering, task, &mut step);
    } else if task.class != "Microsoft.ScriptTask" && StepType::find(TASKS, &task.class).is_none() {
        opaque::add_named_variables(lowering, &mut step);
    }
    lowering.opaque(step, Vec::new());
}
