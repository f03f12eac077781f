//! A package: a tree of containers and tasks, with their variables and the constraints between them.

use std::collections::{BTreeMap, HashMap};
use std::ops::Bound;

use braid_schema::{Diagnostic, Flow};

use super::variable::{self, Variable};
use super::{Element, class};

/// Lowering a container recurses into those inside it.
const MAX_NESTING: usize = 32;

pub(in crate::ssis) struct Package<'a> {
    /// The package itself, and each container before what it holds.
    pub tasks: Vec<Task<'a>>,
}

/// A task, a container, an event handler or the package.
pub(in crate::ssis) struct Task<'a> {
    pub element: Element<'a>,
    pub name: &'a str,
    pub class: String,
    pub parent: Option<usize>,
    /// It or something around it is switched off.
    pub disabled: bool,
    pub children: Vec<usize>,
    pub handlers: Vec<usize>,
    /// Between its children.
    pub constraints: Vec<Constraint<'a>>,
    /// By their names without the namespace.
    pub variables: HashMap<&'a str, Vec<Variable<'a>>>,
    /// Its property expressions, by the names of their properties.
    pub expressions: BTreeMap<&'a str, &'a str>,
}

pub(in crate::ssis) struct Constraint<'a> {
    pub element: Element<'a>,
    /// Its ends among the container's children, unless it names a task that is not there.
    pub ends: Option<(usize, usize)>,
}

impl<'a> Package<'a> {
    pub const ROOT: usize = 0;

    pub fn read(root: Element<'a>) -> Result<Self, Diagnostic> {
        let mut package = Self { tasks: Vec::new() };
        package.add(root, None, 0)?;
        package.number_namesakes();
        Ok(package)
    }

    fn add(&mut self, element: Element<'a>, parent: Option<usize>, depth: usize) -> Result<usize, Diagnostic> {
        Flow::check_size(self.tasks.len(), "tasks")?;
        if depth > MAX_NESTING {
            let message = format!("the package nests more than {MAX_NESTING} deep");
            return Err(Diagnostic::error("LIMIT_EXCEEDED", message));
        }
        let index = self.tasks.len();
        let is_handler = element.tag() == "EventHandler";
        let expressions: BTreeMap<_, _> = element.expressions().collect();
        let is_off = element.flag("Disabled") && !expressions.contains_key("Disable");
        let is_silenced =
            |owner: &Task<'_>| owner.disabled || (is_handler && owner.element.flag("DisableEventHandlers"));
        self.tasks.push(Task {
            element,
            name: element.get(if is_handler { "EventName" } else { "ObjectName" }),
            class: class::of_task(element),
            parent,
            disabled: is_off || parent.is_some_and(|parent| is_silenced(&self.tasks[parent])),
            children: Vec::new(),
            handlers: Vec::new(),
            constraints: Vec::new(),
            variables: variable::declared_by(element),
            expressions,
        });
        // The designer leaves an empty handler behind wherever its tab was opened.
        let handlers = element.list("EventHandler").filter(|handler| handler.list("Executable").next().is_some());
        let children = element.list("Executable").map(|it| self.add(it, Some(index), depth + 1));
        self.tasks[index].children = children.collect::<Result<_, _>>()?;
        let handlers = handlers.map(|it| self.add(it, Some(index), depth + 1));
        self.tasks[index].handlers = handlers.collect::<Result<_, _>>()?;
        self.tasks[index].constraints = self.constraints(index);
        Ok(index)
    }

    fn constraints(&self, container: usize) -> Vec<Constraint<'a>> {
        let Task { element, children, .. } = &self.tasks[container];
        let keys =
            |(place, &child): (usize, &usize)| ["refId", "DTSID"].map(|it| (self.tasks[child].element.get(it), place));
        let places: HashMap<_, _> = children.iter().enumerate().flat_map(keys).filter(|it| !it.0.is_empty()).collect();
        let read = |element: Element<'a>| {
            let end = |attribute, is_from| {
                let listed = || element.list("Executable").find(|it| it.flag("IsFrom") == is_from)?.attribute("IDREF");
                places.get(element.attribute(attribute).or_else(listed)?).copied()
            };
            Constraint { element, ends: end("From", true).zip(end("To", false)) }
        };
        element.list("PrecedenceConstraint").map(read).collect()
    }

    /// A task and the containers around it, from the inside out.
    pub fn around(&self, task: usize) -> impl Iterator<Item = &Task<'a>> {
        std::iter::successors(Some(&self.tasks[task]), |task| Some(&self.tasks[task.parent?]))
    }

    /// The data flow task that is all there is to the package.
    pub fn sole_data_flow(&self) -> Option<usize> {
        matches!(&self.tasks[..], [_, only] if only.is_data_flow()).then_some(1)
    }
}

impl<'a> Task<'a> {
    pub fn is_data_flow(&self) -> bool {
        self.class == "Microsoft.Pipeline"
    }

    /// A data flow's property expressions for one component, each with the rest of its path: `[Output].[Property]`.
    pub fn expressions_of(&self, component: &str) -> impl Iterator<Item = (&'a str, &'a str)> {
        let start = format!("[{component}].");
        let from = self.expressions.range::<str, _>((Bound::Included(start.as_str()), Bound::Unbounded));
        from.map_while(move |(path, code)| Some((path.strip_prefix(&start)?, code.trim())))
    }

    /// What its author wrote. The designer starts each task with the name of its type there.
    pub fn description(&self) -> &'a str {
        let text = self.element.get("Description").trim();
        let is_stock = text.split(' ').count() <= 4 && (text.ends_with(" Task") || text.ends_with(" Container"));
        if is_stock { "" } else { text }
    }
}
