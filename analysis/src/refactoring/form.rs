//! What is left of a piece when all that a parameter could hold is taken out. Pieces of one form can share a subflow.

use std::hash::{Hash, Hasher};

use braid_schema::{
    ColumnId, DataType, Dataset, DatasetKind, Edge, Expr, Flow, Literal, Operation, Operator, Step, StepId,
};

use super::ParameterKind;
use super::outlet::{Outlet, first_cases};
use super::piece::{Piece, renumber_columns};
use crate::canonical::Digest;

pub(super) struct Form {
    /// Equal for equal forms.
    pub key: Digest,
    /// The piece's flow with its slots blank.
    pub blank: Flow,
    /// What stood in each slot. A name is a text.
    pub values: Vec<(Purpose, Expr)>,
    /// By column, its type.
    pub types: Vec<Option<DataType>>,
}

/// The normal form sorts operands by their names, so it lines up two pieces only where their columns have one name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Wording {
    AsWritten,
    Normal,
}

/// What a slot is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Purpose {
    Value,
    Source,
    Target,
    Connection,
    Field,
}

/// A place that a parameter can fill.
pub(super) enum Slot<'a> {
    Value(&'a mut Expr),
    Name(Purpose, &'a mut String),
}

impl Form {
    pub fn of(piece: &Piece<'_>, wording: Wording) -> Self {
        let mut blank = piece.flow.clone();
        if wording == Wording::Normal {
            normalize(&mut blank, piece.steps.len());
        }
        let mut values = Vec::new();
        visit_slots(&mut blank, &mut |slot| {
            values.push(match slot {
                Slot::Value(value) => (Purpose::Value, std::mem::replace(value, Expr::text(""))),
                Slot::Name(purpose, name) => (purpose, Expr::text(std::mem::take(name))),
            });
        });
        let types = blank.columns.iter().map(|column| column.data_type.clone()).collect();
        for column in blank.steps.iter().flat_map(|step| columns_of_given_type(&step.operation)) {
            blank.columns[column.index()].data_type = None;
        }
        Self { key: key(&blank), blank, values, types }
    }

    /// The key, with the names of fields counted in.
    pub fn key_with_fields(&self) -> Digest {
        let fields: Vec<_> = self.values.iter().filter(|(purpose, _)| *purpose == Purpose::Field).collect();
        digest((self.key, fields))
    }

    /// The first step that has other edges in the other form, or else the first that does something else.
    pub fn first_difference(&self, other: &Form) -> Option<StepId> {
        let (own, other) = (&self.blank, &other.blank);
        let rewired = edges(own).into_iter().zip(edges(other)).find(|(a, b)| a != b).map(|(a, b)| a.0.min(b.0));
        let bytes = |step| {
            let mut bytes = Bytes::default();
            hash_step(step, &mut bytes);
            bytes.0
        };
        rewired.or_else(|| {
            own.step_ids().zip(&other.steps).find(|(id, it)| bytes(own.step(*id)) != bytes(it)).map(|it| it.0)
        })
    }
}

impl Purpose {
    pub fn kind(self) -> ParameterKind {
        match self {
            Self::Value => ParameterKind::Value,
            Self::Source | Self::Target => ParameterKind::Dataset,
            Self::Connection => ParameterKind::Connection,
            Self::Field => ParameterKind::Field,
        }
    }
}

/// In an order that depends only on the form.
pub(super) fn visit_slots(flow: &mut Flow, visit: &mut impl FnMut(Slot<'_>)) {
    for step in &mut flow.steps {
        match &mut step.operation {
            Operation::Source { dataset, .. } => visit_dataset(dataset, Purpose::Source, visit),
            Operation::Target(target) => {
                visit_dataset(&mut target.dataset, Purpose::Target, visit);
                let fields = target.fields.iter_mut().map(|field| &mut field.name);
                fields.chain(target.keys.iter_mut().map(|key| &mut key.name)).for_each(|name| visit_field(name, visit));
            }
            _ => {}
        }
        step.operation.expressions_mut().into_iter().for_each(|expr| visit_values(expr, visit));
    }
    flow.columns.iter_mut().for_each(|column| visit_field(&mut column.name, visit));
}

fn visit_dataset(dataset: &mut Dataset, purpose: Purpose, visit: &mut impl FnMut(Slot<'_>)) {
    if !matches!(dataset.kind, DatasetKind::Port | DatasetKind::Variable) {
        visit(Slot::Name(purpose, &mut dataset.name));
        visit(Slot::Name(Purpose::Connection, &mut dataset.namespace));
    }
}

fn visit_field(name: &mut String, visit: &mut impl FnMut(Slot<'_>)) {
    if name != braid_schema::Column::WILDCARD {
        visit(Slot::Name(Purpose::Field, name));
    }
}

fn visit_values(expr: &mut Expr, visit: &mut impl FnMut(Slot<'_>)) {
    if is_value(expr) {
        return visit(Slot::Value(expr));
    }
    expr.children_mut().into_iter().for_each(|child| visit_values(child, visit));
}

/// A constant, a variable or a text made of them. NULL and the truth values are a part of the logic.
fn is_value(expr: &Expr) -> bool {
    match expr {
        Expr::Literal(literal) => !matches!(literal, Literal::Null | Literal::Boolean(_)),
        Expr::Variable(_) => true,
        Expr::Apply { operator: Operator::Concat, arguments } => arguments.iter().all(is_value),
        _ => false,
    }
}

/// The columns whose types follow from a table or from other columns, and so are no setting of the step.
fn columns_of_given_type(operation: &Operation) -> Vec<ColumnId> {
    match operation {
        Operation::Source { dataset, .. } if dataset.kind == DatasetKind::File => Vec::new(),
        Operation::Values { .. } | Operation::Expand { .. } | Operation::Opaque(_) | Operation::Call(_) => Vec::new(),
        Operation::Derive { assignments, .. } => {
            assignments.iter().filter(|it| it.value.as_column().is_some()).map(|it| it.column).collect()
        }
        _ => operation.writes(),
    }
}

/// Brings expressions to their normal form, and numbers the columns as these now mention them. The ports
/// come after the first `steps`.
fn normalize(flow: &mut Flow, steps: usize) {
    for expr in flow.steps.iter_mut().flat_map(|step| step.operation.expressions_mut()) {
        *expr = expr.normalize(&|column| flow.columns[column.index()].name.clone());
    }
    renumber_columns(flow);
    for port in &mut flow.steps[steps..] {
        if let Operation::Source { columns, .. } = &mut port.operation {
            columns.sort_unstable();
        }
    }
}

fn key(blank: &Flow) -> Digest {
    let mut bytes = Bytes::default();
    blank.steps.iter().for_each(|step| hash_step(step, &mut bytes));
    (edges(blank), &blank.columns).hash(&mut bytes);
    Digest::of(bytes.0)
}

/// Without the names of a router's ports. The bytes break ties between occurrences, so other ones give other candidates.
fn hash_step(step: &Step, bytes: &mut Bytes) {
    (&step.vendor_type, &step.engine, &step.settings).hash(bytes);
    let Operation::Router { routing, cases } = &step.operation else { return step.operation.hash(bytes) };
    let cases: Vec<_> =
        first_cases(cases).into_iter().zip(cases).map(|(first, case)| (Some(first), &case.condition)).collect();
    (u8::MAX, routing, cases).hash(bytes);
}

/// Sorted.
fn edges(flow: &Flow) -> Vec<(StepId, Outlet, u32)> {
    let mut edges: Vec<_> =
        flow.edges.iter().map(|it| (it.to, Outlet::of(flow, it, it.from), input(flow, it))).collect();
    edges.sort_unstable();
    edges
}

/// The port at which an edge arrives. Those of an opaque step only follow the order of the file.
pub(super) fn input(flow: &Flow, edge: &Edge) -> u32 {
    if matches!(flow.step(edge.to).operation, Operation::Opaque(_)) { 0 } else { edge.input }
}

/// For comparing within one run of the program. It is never stored or shown.
pub(super) fn digest(value: impl Hash) -> Digest {
    let mut bytes = Bytes::default();
    value.hash(&mut bytes);
    Digest::of(bytes.0)
}

struct Bytes(Vec<u8>);

impl Default for Bytes {
    fn default() -> Self {
        Self(Vec::with_capacity(1024))
    }
}

impl Hasher for Bytes {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        Digest::of(&self.0).word()
    }
}
