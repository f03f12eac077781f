//! What is known while a package is lowered: its variables and who sets them, its connections, and the task at hand.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use braid_schema::{DatasetKind, Diagnostic, Expr, Operation, SourceFile, StepId, variables_in};

use super::connection::{self, Connection};
use super::expression::{self, Typed, volatile};
use super::read::{Element, Package, Task};
use super::{Lowering, control, data_type, project};
use crate::canvas::expression::TEXT;
use crate::canvas::{Origin, Outcome, Tool};
use crate::{Estate, xml};

/// How many bytes of variables' expressions are written into one value. It bounds the value's size and its depth.
const MAX_INLINED_BYTES: usize = 2_000;

pub(super) struct Scope<'a> {
    pub file: &'a SourceFile,
    pub estate: &'a dyn Estate,
    pub package: Package<'a>,
    /// For each data flow task, what follows `#` in the name of its flow.
    pub parts: BTreeMap<usize, String>,
    /// What gives each variable a value in a run, by its name.
    pub setters: HashMap<String, Vec<control::Setter<'a>>>,
    /// By every way to refer to them, in lower case. Those of the project are added as they are asked for.
    pub connections: RefCell<HashMap<String, Rc<Connection>>>,
    /// The names of the project's connections by their GUIDs in lower case, as far as the package tells them.
    pub connection_names: BTreeMap<String, String>,
    /// The names of the package's variables by their GUIDs in lower case.
    variable_names: HashMap<String, String>,
    lines: xml::Lines,
}

pub(super) struct Ssis<'a> {
    pub scope: &'a Scope<'a>,
    /// The task whose variables are in reach.
    pub task: usize,
    /// What the names stand for that the current step's SQL has in place of values.
    pub placeholders: HashMap<String, Expr>,
    /// The variables and parameters that the flow uses, with their defaults.
    pub parameters: BTreeMap<String, Option<String>>,
    /// A limit that was passed inside a container.
    pub failure: Option<Diagnostic>,
}

impl<'a> Scope<'a> {
    pub fn new(file: &'a SourceFile, estate: &'a dyn Estate, package: Package<'a>) -> Self {
        let variables = package.tasks.iter().flat_map(|task| task.variables.values().flatten());
        Self {
            file,
            estate,
            parts: parts(&package),
            setters: control::setters(&package),
            connections: RefCell::new(connection::of_package(&package)),
            connection_names: project::connection_names(&file.text),
            variable_names: variables.map(|it| (it.id.to_lowercase(), it.name.clone())).collect(),
            lines: xml::Lines::of(&file.text),
            package,
        }
    }

    pub fn origin(&self, element: Element<'_>, name: &str, class: &str, disabled: bool) -> Origin {
        let line = Some(self.lines.line(element.0));
        Origin { name: name.to_owned(), vendor_type: class.to_owned(), line, description: String::new(), disabled }
    }

    pub fn project_parameter(&self, key: &str) -> Option<project::Parameter> {
        project::parameter(self.estate, &self.file.path, key)
    }

    /// The variable or parameter with this GUID.
    pub fn variable_with_id(&self, id: &str) -> Option<String> {
        self.variable_names.get(&id.to_lowercase()).cloned().or_else(|| Some(self.project_parameter(id)?.name))
    }
}

/// A data flow goes by its name. Namesakes have those of their containers before it.
fn parts(package: &Package<'_>) -> BTreeMap<usize, String> {
    let flows = || package.tasks.iter().enumerate().filter(|(_, task)| task.is_data_flow());
    let mut counts = HashMap::<String, usize>::new();
    flows().for_each(|(_, task)| *counts.entry(task.name.to_owned()).or_default() += 1);
    let mut seen = HashMap::<String, usize>::new();
    let part = |(index, task): (usize, &Task<'_>)| {
        let inner = package.around(index).filter(|it| it.parent.is_some());
        let mut path: Vec<_> =
            inner.take(if counts[task.name] > 1 { usize::MAX } else { 1 }).map(|it| it.name).collect();
        path.reverse();
        let name =
            Some(path.join(" > ").replace('#', "_")).filter(|it| !it.is_empty()).unwrap_or("Data Flow".to_owned());
        let count = seen.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
        (index, if *count == 1 { name } else { format!("{name} ({count})") })
    };
    flows().map(part).collect()
}

impl Tool for Ssis<'_> {
    fn file(&self) -> &SourceFile {
        self.scope.file
    }

    fn estate(&self) -> &dyn Estate {
        self.scope.estate
    }
}

impl<'a> Ssis<'a> {
    pub fn new(scope: &'a Scope<'a>, task: usize) -> Self {
        Self { scope, task, placeholders: HashMap::new(), parameters: BTreeMap::new(), failure: None }
    }

    pub fn own(&self) -> &'a Task<'a> {
        &self.scope.package.tasks[self.task]
    }

    pub fn qualified(&self, name: &str) -> String {
        self.scope.package.qualified(self.task, name)
    }

    /// The value of `@name` or `@[name]`.
    pub fn variable(&self, token: &str) -> Option<Typed> {
        let name = self.qualified(expression::variable_name(token)?);
        let data_type = match name.strip_prefix("$Project::") {
            Some(bare) => self.scope.project_parameter(bare).filter(|it| it.is_text).map(|_| TEXT),
            None if name.starts_with("System::") => data_type::of_system_variable(&name),
            None => self.scope.package.variable(self.task, &name).and_then(|it| it.data_type.clone()),
        };
        Some((Expr::Variable(name), data_type))
    }

    /// An expression over variables alone.
    pub fn parse(&self, code: &str) -> Result<Expr, Vec<Expr>> {
        expression::lower(code, &|token| self.variable(token)).map(|(value, _)| value)
    }

    /// What a variable starts with, or a parameter's default.
    pub fn default_of(&self, name: &str) -> Option<String> {
        match name.strip_prefix("$Project::") {
            Some(bare) => self.scope.project_parameter(bare)?.default,
            None => self.scope.package.variable(self.task, name)?.value.map(str::to_owned),
        }
    }

    fn declare(&mut self, name: &str) {
        if self.parameters.contains_key(name) {
            return;
        }
        let default = if name.starts_with("System::") { Some(String::new()) } else { self.default_of(name) };
        if default.is_some() || name.starts_with('$') {
            self.parameters.insert(name.to_owned(), default);
        }
    }

    /// Puts in what a variable stands for, where that is an expression or something that the engine supplies.
    fn resolve(&mut self, value: &mut Expr, room: &mut usize) {
        value.transform(&mut |part| {
            let Expr::Variable(name) = part else { return };
            let code = self.scope.package.variable(self.task, name).and_then(|it| it.expression);
            if let Some(system) = name.strip_prefix("System::") {
                *part = volatile("system", vec![Expr::text(system)]);
            } else if let Some(code) = code {
                let cost = code.len().max(MAX_INLINED_BYTES / 32);
                let known = |code| self.parse(code).unwrap_or_else(|reads| Expr::Unknown { text: name.clone(), reads });
                if let Some(left) = room.checked_sub(cost) {
                    (*room, *part) = (left, known(code));
                    self.resolve(part, room);
                } else {
                    self.declare(name);
                }
            } else {
                self.declare(name);
            }
        });
    }
}

/// An expression over variables alone, with a warning if it is not understood.
pub(super) fn evaluate(lowering: &mut Lowering<'_>, code: &str) -> Expr {
    lowering.tool.parse(code).unwrap_or_else(|reads| lowering.unknown(code, reads))
}

/// Keeps a setting that bears on the result with a step, as text.
pub(super) fn keep_setting(lowering: &mut Lowering<'_>, step: StepId, name: &str, value: &str) {
    lowering.builder.flow.steps[step.index()].settings.insert(name.to_owned(), value.to_owned());
}

/// Lowers a vendor step, and settles the variables and sheets in the steps that it has made itself.
pub(super) fn in_scope<'a>(lowering: &mut Lowering<'a>, lower: impl FnOnce(&mut Lowering<'a>) -> Outcome) -> Outcome {
    let first = lowering.builder.flow.steps.len();
    lowering.tool.placeholders.clear();
    lower(lowering)?;
    lowering.settle();
    let tool = &mut lowering.tool;
    for step in lowering.builder.flow.steps[first..].iter_mut().filter(|step| step.origin.is_none()) {
        for value in step.operation.expressions_mut() {
            value.transform(&mut |part| {
                if let Expr::Variable(name) = part
                    && let Some(meant) = tool.placeholders.get(name)
                {
                    *part = meant.clone();
                }
            });
            tool.resolve(value, &mut { MAX_INLINED_BYTES });
        }
        if let Operation::Opaque(opaque) = &step.operation {
            let variables = opaque.reads.iter().filter(|it| it.kind == DatasetKind::Variable);
            variables.for_each(|it| tool.declare(&it.name));
        }
        for dataset in step.operation.datasets_mut() {
            connection::find_sheet(dataset);
            variables_in(&dataset.name).chain(variables_in(&dataset.namespace)).for_each(|name| tool.declare(name));
        }
    }
    Ok(())
}
