//! Draws a design, and holds what every stage's lowering shares: its parameters, and the steps that depend on order.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::LazyLock;

use braid_schema::{ColumnId, DataType, Diagnostic, Expr, Flow, Measure, SourceFile, variables_in};
use regex::{Captures, Regex};

use super::design::{Design, Kind, Link, Stage};
use super::expression::volatile;
use super::library::Library;
use super::{sequence, stages};
use crate::Estate;
use crate::canvas::expression::template;
use crate::canvas::{self, Drawing, Layout, Origin, Slot, Tool, Unsupported, values};

pub(super) type Lowering<'a> = canvas::Lowering<DataStage<'a>>;

/// What the names of the fields begin with that only the current stage sees.
pub(super) const HIDDEN: char = '~';

const MAX_FILLED_BYTES: usize = 1 << 20;

pub(super) struct DataStage<'a> {
    pub library: &'a Library<'a>,
    pub design: &'a Design,
    pub instance: &'a Instance,
    /// The first step that the current stage has added, or will add.
    pub first_step: usize,
}

/// What a shared container is given where it is used. A job is given nothing.
#[derive(Default)]
pub(super) struct Instance {
    /// The texts that its parameters stand for.
    pub arguments: BTreeMap<String, String>,
    /// The fields that come in at each port.
    pub ports: BTreeMap<String, Layout>,
    /// The containers that it lies in.
    pub callers: Vec<String>,
    /// How many stages the containers of the outermost job have had so far.
    pub spent: Rc<Cell<usize>>,
}

impl Tool for DataStage<'_> {
    fn file(&self) -> &SourceFile {
        self.library.file
    }

    fn estate(&self) -> &dyn Estate {
        self.library.estate
    }

    fn variable(name: &str) -> Expr {
        if is_macro(name) { volatile(name, Vec::new()) } else { Expr::Variable(name.to_owned()) }
    }
}

/// Whether the engine supplies a value of this name.
pub(super) fn is_macro(name: &str) -> bool {
    ["DSJob", "DSFlow", "DSStage", "DSLink", "DSProject", "DSHost"].iter().any(|start| name.starts_with(start))
}

pub(super) fn lower(
    library: &Library<'_>,
    design: &Design,
    instance: &Instance,
) -> Result<(Flow, Vec<Diagnostic>), Diagnostic> {
    Flow::check_size(design.stages.len(), "stages")?;
    let drawing = drawing(design);
    if drawing.nodes.is_empty() {
        return Err(Diagnostic::error("NO_FLOW", "it has no stages"));
    }
    let understood = |lowering: &mut Lowering<'_>| {
        lowering.tool.first_step = lowering.builder.flow.steps.len();
        if design.kind == Kind::Sequence { sequence::lower(lowering) } else { stages::lower(lowering) }
    };
    let opaque = |lowering: &mut Lowering<'_>| {
        lowering.tool.first_step = lowering.builder.flow.steps.len();
        if design.kind == Kind::Sequence { sequence::opaque(lowering) } else { stages::opaque(lowering) }
    };
    let tool = || DataStage { library, design, instance, first_step: 0 };
    let lowered = canvas::run(&design.name, tool, |lowering| lowering.draw(&drawing, understood, opaque).map(drop))?;
    let mut flow = lowered.flow;
    flow.description.clone_from(&design.description);
    flow.parameters.extend(design.parameter_sets.iter().flat_map(|name| library.parameter_set(name)));
    flow.parameters.extend(design.parameters.clone());
    flow.parameters.retain(|name, _| !instance.arguments.contains_key(name));
    flow.parameters.values_mut().for_each(|default| _ = default.take_if(|it| is_pointer(it)));
    Ok((flow, design.diagnostics.iter().cloned().chain(lowered.diagnostics).collect()))
}

/// A default that only points at the project's or the environment's value is none.
fn is_pointer(default: &str) -> bool {
    matches!(default, "$PROJDEF" | "$ENV" | "$UNSET")
}

/// Its nodes are the stages and then the code around them, and its links begin with the design's.
fn drawing(design: &Design) -> Drawing {
    let origin = |stage: &Stage| Origin {
        name: stage.name.clone(),
        vendor_type: stage.vendor_type.clone(),
        line: stage.line,
        description: stage.description.clone(),
        disabled: false,
    };
    let link = |link: &Link| match design.kind {
        Kind::Sequence => canvas::Link::control(link.from, link.to, sequence::outcome(design, link)),
        _ => canvas::Link::rows(link.from, link.to),
    };
    let nodes: Vec<_> = design.stages.iter().chain(&design.before).chain(&design.after).map(origin).collect();
    let mut links: Vec<_> = design.links.iter().map(link).collect();
    let (count, first_after) = (design.stages.len(), design.stages.len() + design.before.len());
    for (index, stage) in design.stages.iter().enumerate() {
        let before = (count..first_after).filter(|_| stage.inputs.is_empty()).map(|code| (code, index));
        let after = (first_after..nodes.len()).filter(|_| stage.outputs.is_empty()).map(|code| (index, code));
        links.extend(before.chain(after).map(|(from, to)| canvas::Link::control(from, to, None)));
    }
    Drawing { nodes, links }
}

impl<'a> Lowering<'a> {
    pub(in crate::datastage) fn stage(&self) -> &'a Stage {
        let design = self.tool.design;
        let mut stages = design.stages.iter().chain(&design.before).chain(&design.after);
        stages.nth(self.current.index).expect("each node is a stage")
    }

    pub(in crate::datastage) fn link(&self, index: usize) -> &'a Link {
        &self.tool.design.links[index]
    }

    /// A text with `${name}` for each `#name#`, or with what the container was given for it.
    pub(in crate::datastage) fn fill(&self, text: &str) -> String {
        static PARAMETER: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"#([A-Za-z_$][\w$]*(?:(?: \w+)*\.[\w$]+)?)#").expect("it is valid"));
        let fill = |found: &Captures<'_>| match self.tool.instance.arguments.get(&found[1]) {
            Some(argument) => argument.clone(),
            None => format!("${{{}}}", &found[1]),
        };
        PARAMETER.replace_all(text, fill).into_owned()
    }

    /// Fills in the defaults too, for a text that has no meaning while a parameter is open in it, such as all of a query.
    pub(in crate::datastage) fn fill_defaults(&mut self, text: &str) -> Result<String, Unsupported> {
        let mut filled = self.fill(text);
        let names: BTreeSet<_> = variables_in(&filled).map(str::to_owned).collect();
        for name in names {
            let in_set = || self.tool.library.parameter_set(name.split_once('.')?.0).remove(&name);
            let default = self.tool.design.parameters.get(&name).cloned().or_else(in_set).flatten();
            let default = default
                .filter(|it| !is_pointer(it))
                .ok_or_else(|| format!("it depends on {name}, which has no default"))?;
            // A default is pasted into the engine's script, so its quotes are escaped.
            filled = filled.replace(&format!("${{{name}}}"), &self.fill(&default.replace("\\'", "'")));
            if filled.len() > MAX_FILLED_BYTES {
                return Err("its parameters make too long a text".into());
            }
            self.warn("DEFAULT_ASSUMED", format!("it is read with the default of {name}, which a run may replace"));
        }
        Ok(filled)
    }

    /// The value of a setting in which parameters may stand.
    pub(in crate::datastage) fn constant(&self, text: &str) -> Expr {
        match canvas::expression::number(text) {
            Some(number) => Expr::Literal(number),
            None => template(&self.fill(text), DataStage::variable),
        }
    }

    /// Keeps a setting that bears on the result with the step that was added last, unless it is blank.
    pub(in crate::datastage) fn keep_setting(&mut self, name: &str, value: &str) {
        let value = self.fill(value.trim());
        if let Some(step) = self.builder.flow.steps.last_mut().filter(|_| !value.is_empty()) {
            step.settings.insert(name.to_owned(), value);
        }
    }

    /// A new column for the next operation to make, which no link gets unless it asks for it.
    pub(in crate::datastage) fn hidden_field(&mut self, name: &str, data_type: Option<DataType>) -> ColumnId {
        let column = self.new_column(name, data_type);
        self.rows.slots.push(Slot::new(format!("{HIDDEN}{name}"), column));
        column
    }

    /// A column that holds a value.
    pub(in crate::datastage) fn hold(&mut self, name: &str, value: Expr) -> ColumnId {
        value.as_column().unwrap_or_else(|| {
            let column = self.hidden_field(name, None);
            self.assign(column, value);
            self.settle();
            column
        })
    }

    /// A function of the rows in their order of arrival.
    pub(in crate::datastage) fn in_order(
        &mut self,
        name: &str,
        function: &str,
        arguments: Vec<Expr>,
        partition: Vec<Expr>,
    ) -> Expr {
        self.settle();
        let column = self.hidden_field(name, None);
        values::in_order(self, Measure::new(column, function, arguments), partition);
        Expr::Column(column)
    }

    pub(in crate::datastage) fn row_number(&mut self) -> Expr {
        self.in_order("row_number", "row_number", Vec::new(), Vec::new())
    }
}
