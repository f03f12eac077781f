//! The state in which one vendor step after another becomes steps of the flow.
//!
//! A step's lowering works on [`Lowering::rows`]. It finds and changes fields by name (`fields`), brings in other rows
//! (`inputs`, `sql`), and adds steps with [`Lowering::then`] and its kin (`operations`).

use std::collections::HashMap;
use std::ops::Range;

use braid_schema::{
    ColumnId, DataType, Diagnostic, Expr, Flow, FlowBuilder, Operation, Severity, SideEffect, SourceFile,
};

use super::Rows;
use crate::Estate;

/// The most fields in a row, and entries in a step's list.
pub(crate) const MAX_FIELDS: usize = 5_000;

/// How often a flow is lowered again with one more step opaque, before it is given up.
const MAX_ATTEMPTS: usize = 16;

/// Why a step stays opaque.
#[derive(Debug)]
pub(crate) struct Unsupported(pub String);

impl<T: Into<String>> From<T> for Unsupported {
    fn from(reason: T) -> Self {
        Self(reason.into())
    }
}

pub(crate) type Outcome = Result<(), Unsupported>;

/// An importer's own state, and the rules in which the tools differ.
pub(crate) trait Tool: Sized {
    /// `id` and `ID` can be two fields of one row.
    const NAMES_KEEP_CASE: bool = false;

    fn file(&self) -> &SourceFile;

    fn estate(&self) -> &dyn Estate;

    /// The value of `${name}`.
    fn variable(name: &str) -> Expr {
        Expr::Variable(name.to_owned())
    }

    /// The type that the tool gives to a database's column.
    fn own_type(data_type: DataType) -> DataType {
        data_type
    }

    fn before_finding(_lowering: &mut Lowering<Self>, _field: &str) {}

    fn on_assignment(&mut self, _column: ColumnId, _value: &Expr) {}
}

/// A vendor step, as its file has it.
#[derive(Debug, Clone, Default)]
pub(crate) struct Origin {
    pub name: String,
    pub vendor_type: String,
    pub line: Option<u32>,
    pub description: String,
    /// It never runs, and neither does anything inside it.
    pub disabled: bool,
}

pub(crate) struct Lowered<T> {
    pub flow: Flow,
    /// Sorted, without repeats.
    pub diagnostics: Vec<Diagnostic>,
    pub tool: T,
}

/// How far a flow has got, so that steps which turn out wrong can be taken back.
#[derive(Clone, Copy)]
pub(crate) struct Mark {
    pub steps: usize,
    pub edges: usize,
    diagnostics: usize,
    claims: usize,
}

/// What tells a vendor step from the others in every attempt.
type Place = (Option<u32>, String);

pub(crate) struct Lowering<T> {
    pub tool: T,
    pub builder: FlowBuilder,
    pub diagnostics: Vec<Diagnostic>,
    pub current: Current,
    pub rows: Rows,
    /// The wildcard behind each column that was found in one.
    pub(super) owners: HashMap<ColumnId, ColumnId>,
    /// The steps that each vendor step became. A container follows the steps inside it.
    claims: Vec<(Range<usize>, Place)>,
    /// The vendor steps that made the flow invalid in an earlier attempt, with the reason.
    refused: HashMap<Place, String>,
}

/// What is known of the vendor step that is being lowered. A way in or out is a link of a [`super::Drawing`], or in
/// Kettle and Hop the step at the hop's other end.
#[derive(Clone, Default)]
pub(crate) struct Current {
    pub index: usize,
    pub origin: Origin,
    /// The rows that have arrived and are not used yet, each with its way in.
    pub arrivals: Vec<(usize, Rows)>,
    /// The ways out that carry rows.
    pub receivers: Vec<usize>,
    /// The rows for particular ways out. The others get [`Lowering::rows`], if that has a stream.
    pub sent: Vec<(usize, Rows)>,
    /// The rows of its main input, on the error edge of the first step that took them.
    pub rejected: Option<Rows>,
    /// Its main input, until a step takes it.
    pub(super) input: Option<Rows>,
}

/// Runs `walk`, which lowers every vendor step, and gives the valid flow. If a vendor step makes the flow invalid, all
/// is lowered again with that one opaque.
pub(crate) fn run<T: Tool>(
    title: &str,
    tool: impl Fn() -> T,
    walk: impl Fn(&mut Lowering<T>) -> Result<(), Diagnostic>,
) -> Result<Lowered<T>, Diagnostic> {
    let mut refused = HashMap::new();
    loop {
        let (diagnostics, current, rows, owners, claims) = Default::default();
        let builder = FlowBuilder::new(title);
        let mut lowering = Lowering { tool: tool(), builder, diagnostics, current, rows, owners, claims, refused };
        walk(&mut lowering)?;
        let Lowering { tool, builder, mut diagnostics, claims, .. } = lowering;
        refused = lowering.refused;
        let invalid = match builder.finish() {
            Ok(flow) => {
                diagnostics.sort();
                diagnostics.dedup();
                return Ok(Lowered { flow, diagnostics, tool });
            }
            Err(invalid) => invalid,
        };
        let culprit = invalid.step.and_then(|step| claims.into_iter().find(|(span, _)| span.contains(&step.index())));
        match culprit.filter(|(_, place)| !refused.contains_key(place) && refused.len() < MAX_ATTEMPTS) {
            Some((_, place)) => _ = refused.insert(place, invalid.message),
            None => return Err(Diagnostic::error("INVALID_FLOW", invalid.message)),
        }
    }
}

impl<T: Tool> Lowering<T> {
    /// Lowers one vendor step with `lower`. If that declines, its steps are taken back and `opaque` stands in. Either
    /// way it becomes at least one step. Tells whether it was understood.
    pub fn attempt(
        &mut self,
        (index, origin): (usize, Origin),
        arrivals: Vec<(usize, Rows)>,
        receivers: Vec<usize>,
        lower: impl FnOnce(&mut Self) -> Outcome,
        opaque: impl FnOnce(&mut Self),
    ) -> bool {
        let refusal = self.refused.get(&(origin.line, origin.name.clone())).cloned();
        let start = Current { index, origin, arrivals, receivers, ..Current::default() };
        let mark = self.mark();
        (self.current, self.rows) = (start.clone(), Rows::default());
        let outcome = refusal.map_or_else(|| lower(self), |reason| Err(reason.into()));
        if let Err(Unsupported(reason)) = &outcome {
            self.undo(mark);
            (self.current, self.rows) = (start, Rows::default());
            self.warn("OPAQUE_STEP", format!("this {} is not understood: {reason}", self.current.origin.vendor_type));
            opaque(self);
        }
        self.settle();
        if self.builder.flow.steps.len() == mark.steps {
            self.then(Operation::Pass { effect: SideEffect::None });
        }
        outcome.is_ok()
    }

    pub fn mark(&self) -> Mark {
        let (flow, diagnostics, claims) = (&self.builder.flow, self.diagnostics.len(), self.claims.len());
        Mark { steps: flow.steps.len(), edges: flow.edges.len(), diagnostics, claims }
    }

    /// Takes back the steps and diagnostics since a mark.
    pub fn undo(&mut self, mark: Mark) {
        self.undo_steps(mark);
        self.diagnostics.truncate(mark.diagnostics);
    }

    pub fn undo_steps(&mut self, mark: Mark) {
        self.builder.flow.steps.truncate(mark.steps);
        self.builder.flow.edges.truncate(mark.edges);
        self.claims.truncate(mark.claims);
    }

    /// Marks the steps from `first` on as made by the current vendor step, unless one inside it has made them.
    pub fn claim(&mut self, first: usize, disabled: bool) -> Result<Range<usize>, Diagnostic> {
        let (origin, steps) = (&self.current.origin, &mut self.builder.flow.steps);
        let here = |fault: Diagnostic| fault.at_line(origin.line).in_step(&origin.name);
        Flow::check_size(steps.len(), "steps").map_err(here)?;
        if self.rows.slots.len() > MAX_FIELDS {
            return Err(here(Diagnostic::error("LIMIT_EXCEEDED", format!("a row has more than {MAX_FIELDS} fields"))));
        }
        steps[first..].iter_mut().for_each(|step| step.disabled |= disabled);
        let mut description = Some(origin.description.trim());
        for step in steps[first..].iter_mut().filter(|step| step.origin.is_none()) {
            step.name.clone_from(&origin.name);
            step.origin = Some(origin.name.clone());
            step.vendor_type = Some(origin.vendor_type.clone());
            step.line = origin.line;
            description.take().into_iter().for_each(|text| text.clone_into(&mut step.description));
        }
        self.claims.push((first..steps.len(), (origin.line, origin.name.clone())));
        Ok(first..steps.len())
    }

    /// Turns the diagnostics from the `first` on into notes, for a node that never runs.
    pub fn soften_diagnostics(&mut self, first: usize) {
        for diagnostic in &mut self.diagnostics[first..] {
            diagnostic.severity = Severity::Note;
        }
    }

    /// Something is not understood, so the import is partial.
    pub fn warn(&mut self, code: &str, message: impl AsRef<str>) {
        let message = format!("step \"{}\": {}", self.current.origin.name, message.as_ref());
        self.report(Diagnostic::warning(code, message));
    }

    pub fn note(&mut self, code: &str, message: impl AsRef<str>) {
        let message = format!("step \"{}\": {}", self.current.origin.name, message.as_ref());
        self.report(Diagnostic::note(code, message));
    }

    pub fn report(&mut self, diagnostic: Diagnostic) {
        let origin = &self.current.origin;
        self.diagnostics.push(diagnostic.at_line(origin.line).in_step(&origin.name));
    }

    /// Works on other rows for a while.
    pub fn on<R>(&mut self, rows: &mut Rows, work: impl FnOnce(&mut Self) -> R) -> R {
        std::mem::swap(&mut self.rows, rows);
        let result = work(self);
        std::mem::swap(&mut self.rows, rows);
        result
    }
}
