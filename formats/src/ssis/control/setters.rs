//! Which variables change in a run. Any other keeps the value that the package stores.

use std::collections::{HashMap, HashSet};

use super::{TASKS, bindings, loops};
use crate::canvas::StepType;
use crate::ssis::read::{Element, Package, Task};
use crate::ssis::{expression, opaque};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::ssis) enum Setter<'a> {
    /// An expression task, with the value that it assigns.
    Expression(&'a str),
    /// Something outside the package, before it starts.
    Configuration,
    Other,
}

/// By the variables' names.
pub(in crate::ssis) fn setters<'a>(package: &Package<'a>) -> HashMap<String, Vec<Setter<'a>>> {
    let mut setters: HashMap<_, _> = configured(package).map(|name| (name, vec![Setter::Configuration])).collect();
    for (index, task) in package.tasks.iter().enumerate().filter(|(_, task)| !task.disabled) {
        let code = task.element.data().filter(|data| data.tag() == "ExpressionTask").map(|data| data.get("Expression"));
        let assigned = code.and_then(expression::assignment).map(|(name, value)| (name, Setter::Expression(value)));
        for (name, setter) in assigned.into_iter().chain(set_by(task).into_iter().map(|name| (name, Setter::Other))) {
            setters.entry(package.qualified(index, name)).or_default().push(setter);
        }
    }
    setters
}

/// The variables that the package's configurations may set.
fn configured(package: &Package<'_>) -> impl Iterator<Item = String> {
    let configurations = package.tasks[Package::ROOT].element.list("Configuration");
    let paths: Vec<_> = configurations.map(|it| it.get("ConfigurationVariable")).collect();
    // A file or table of configurations may name any variable.
    let sets_any = paths.contains(&"");
    let named = paths.into_iter().filter_map(|path| path.split_once("Variables[")?.1.split_once(']'));
    let named: HashSet<_> = named.filter_map(|(name, _)| name.rsplit("::").next()).collect();
    let declared = package.tasks.iter().flat_map(|task| &task.variables);
    let set = declared.filter(move |(name, _)| sets_any || named.contains(**name));
    set.flat_map(|(_, variables)| variables).map(|it| it.name.clone())
}

fn set_by<'a>(task: &Task<'a>) -> Vec<&'a str> {
    let counters = ["InitExpression", "AssignExpression"].map(|it| expression::assignment(task.element.get(it)));
    let mut names: Vec<_> = counters.into_iter().flatten().map(|(name, _)| name).collect();
    names.extend(loops::mappings(task).map(|(_, name)| name));
    let Some(data) = task.element.data() else { return names };
    names.extend(
        ["ReadWriteVariables", "StandardOutputVariable", "StandardErrorVariable"]
            .into_iter()
            .flat_map(|it| opaque::variables(data.get(it))),
    );
    for component in data.list("component") {
        names.extend(
            ["ReadWriteVariables", "VariableName"].into_iter().flat_map(|it| opaque::variables(component.property(it))),
        );
    }
    let outputs = data.list("ParameterBinding").filter(|it| bindings::is_output(*it));
    names.extend(outputs.chain(data.list("ResultBinding")).map(|it| it.get("DtsVariableName")));
    let sources = data.descendants().filter(|it| matches!(it.tag(), "ProjectItem" | "arrayElement"));
    names.extend(sources.flat_map(|source| opaque::locked(source.text(), "ForWrite(")));
    // A task of an unknown type may set any variable that it names.
    if data.tag() != "ScriptProject" && StepType::find(TASKS, &task.class).is_none() {
        let values = |part: Element<'a>| part.0.attributes().map(|it| it.value()).chain([part.text()]);
        names.extend(data.descendants().flat_map(values).filter(|value| value.contains("::")));
    }
    names
}
