//! The walk over a job, and what it keeps from one component to the next.

use std::cell::Cell;
use std::collections::{HashMap, HashSet};

use braid_schema::{ColumnId, DataType, Diagnostic, Expr, Flow, Routing, SourceFile, StepId};

use super::fields::Places;
use super::job::Job;
use super::node::Node;
use super::schema::Declared;
use super::wiring::Wiring;
use super::{components, idle, opaque};
use crate::Estate;
use crate::canvas::{self, Outcome, Slot, Tool};

pub(super) type Lowering<'a> = canvas::Lowering<Talend<'a>>;

pub(super) struct Talend<'a> {
    pub job: &'a Job<'a>,
    pub file: &'a SourceFile,
    pub estate: &'a dyn Estate,
    pub budget: &'a Budget,
    /// How many joblets this one is inside.
    pub depth: usize,
    /// The label of the link whose rows are the current ones.
    pub label: &'a str,
    /// The types that schemas give to the columns that have arrived, which a query does not tell.
    pub types: HashMap<ColumnId, DataType>,
    /// The columns that have arrived under a schema that does not let them be NULL.
    pub required: HashSet<ColumnId>,
    /// The folder and the pattern of each listing whose current file has been asked for.
    pub listings: HashMap<&'a str, Option<(String, String)>>,
    pub places: Places,
    /// The fields of each link that has been taken, by its label.
    pub carried: HashMap<&'a str, Vec<Slot>>,
    /// The steps that stand for a main input that is not there.
    pub missing_inputs: Vec<StepId>,
    /// The first step of the current component.
    pub first_step: usize,
}

/// What the joblets of one file have used so far.
#[derive(Default)]
pub(super) struct Budget {
    pub bytes: Cell<usize>,
    pub steps: Cell<usize>,
}

impl Tool for Talend<'_> {
    const NAMES_KEEP_CASE: bool = true;

    fn file(&self) -> &SourceFile {
        self.file
    }

    fn estate(&self) -> &dyn Estate {
        self.estate
    }
}

pub(super) fn lower<'a>(
    job: &'a Job<'a>,
    file: &'a SourceFile,
    estate: &'a dyn Estate,
    budget: &'a Budget,
    depth: usize,
) -> Result<(Flow, Vec<Diagnostic>), Diagnostic> {
    let wiring = Wiring::of(job);
    let tool = || {
        let (label, types, required, listings, places, carried, missing_inputs, first_step) = Default::default();
        Talend {
            job,
            file,
            estate,
            budget,
            depth,
            label,
            types,
            required,
            listings,
            places,
            carried,
            missing_inputs,
            first_step,
        }
    };
    let understood = |lowering: &mut Lowering<'a>| match lowering.begin() {
        Some(node) => components::lower(lowering, node).map(|()| lowering.deliver()),
        None => choose(lowering, &wiring.choices[&lowering.current.index]),
    };
    let opaque = |lowering: &mut Lowering<'a>| {
        if let Some(node) = lowering.begin() {
            // The steps of the attempt are gone.
            let first = lowering.tool.first_step;
            lowering.tool.missing_inputs.pop_if(|step| step.index() >= first);
            opaque::lower(lowering, node);
            lowering.deliver();
        }
    };
    let mut lowered = canvas::run(&job.about.name, tool, |it| it.draw(&wiring.drawing, understood, opaque).map(drop))?;
    if !lowered.tool.missing_inputs.is_empty() {
        idle::disable(&mut lowered.flow, &lowered.tool.missing_inputs);
    }
    let parameters = job.context.iter().map(|(name, (value, _))| ((*name).to_owned(), value.clone())).collect();
    let mut diagnostics = [lowered.diagnostics, job.diagnostics.clone()].concat();
    if job.about.is_deleted {
        diagnostics.push(Diagnostic::note("DELETED_JOB", "the job is in its project's recycle bin"));
    }
    diagnostics.sort();
    Ok((Flow { parameters, description: job.about.description.clone(), ..lowered.flow }, diagnostics))
}

/// A component's "Run if" triggers, of which every one that holds is followed.
fn choose(lowering: &mut Lowering<'_>, choices: &[(&str, Vec<usize>)]) -> Outcome {
    let case = |((code, _), number): (&(&str, _), usize)| (format!("if{number}"), Some(lowering.java(code)));
    let cases = choices.iter().zip(1..).map(case).collect();
    for (rows, (_, links)) in lowering.route(Routing::Every, cases).into_iter().zip(choices) {
        lowering.current.sent.extend(links.iter().map(|link| (*link, rows.clone())));
    }
    Ok(())
}

impl<'a> Lowering<'a> {
    /// The component that is to be lowered, unless the node is a choice.
    fn begin(&mut self) -> Option<&'a Node<'a>> {
        (self.tool.label, self.tool.first_step) = ("", self.builder.flow.steps.len());
        self.tool.job.nodes.get(self.current.index)
    }

    pub(super) fn java_type(&self, value: &Expr) -> Option<DataType> {
        let declared = match value {
            Expr::Column(column) => self.tool.types.get(column).cloned(),
            Expr::Variable(name) => return self.tool.job.context.get(name.as_str()).and_then(|(_, it)| it.clone()),
            _ => None,
        };
        declared.or_else(|| self.type_of(value))
    }

    pub(super) fn is_required(&self, value: &Expr) -> bool {
        value.as_column().is_some_and(|column| self.tool.required.contains(&column))
    }

    /// Notes a setting of a step that its operation does not state.
    pub(super) fn keep_setting(&mut self, step: StepId, name: &str, value: impl Into<String>) {
        self.builder.flow.steps[step.index()].settings.insert(name.to_lowercase(), value.into());
    }

    /// Notes those of the parameters that differ from their defaults.
    pub(super) fn keep_parameters(&mut self, step: StepId, node: &Node<'_>, defaults: &[(&str, &str)]) {
        for (name, default) in defaults {
            let code = node.get(name).trim();
            if !code.is_empty() && code != *default {
                self.keep_setting(step, name, code);
            }
        }
    }
}

/// What Java holds in a field that nothing has set.
pub(super) fn absent(column: &Declared<'_>) -> Expr {
    match column.java_type {
        "Byte" | "Short" | "Integer" | "Long" | "Float" | "Double" if !column.nullable => Expr::number(0),
        "Boolean" if !column.nullable => Expr::FALSE,
        _ => Expr::NULL,
    }
}
