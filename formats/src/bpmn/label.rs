//! What a step is called in the picture: its own name if that says something, and otherwise what it does.

use std::collections::HashMap;

use braid_schema::{
    ColumnId, Dataset, DatasetKind, Expr, Flow, Literal, Matching, Operation, Operator, SideEffect, StepId, Topology,
};

use super::diagram::{Gateway, Position, Symbol};
use super::names::{is_identifier, is_telling};
use super::sentence::chore;
use super::text::{file_name, tidy};

pub(super) struct Labels<'a> {
    pub(super) flow: &'a Flow,
    pub(super) topology: &'a Topology<'a>,
    /// How many steps come from each step of the file.
    parts: HashMap<&'a str, usize>,
    /// The columns that hold a variable's value, which go by the variable's name.
    variables: HashMap<ColumnId, &'a str>,
    /// By step: the table or file whose rows it gives, while nothing is joined to them or made of them.
    pub(super) subjects: Vec<Option<&'a Dataset>>,
}

impl<'a> Labels<'a> {
    pub(super) fn new(flow: &'a Flow, topology: &'a Topology<'a>) -> Self {
        let mut parts = HashMap::new();
        flow.steps.iter().for_each(|step| *parts.entry(step.name_in_file()).or_default() += 1);
        let variables = flow.steps.iter().filter_map(|step| match &step.operation {
            Operation::Source { dataset, columns } => match columns[..] {
                [only] if is_variable(dataset, &flow.columns.get(only.index())?.name) => Some((only, &*dataset.name)),
                _ => None,
            },
            _ => None,
        });
        let mut subjects = vec![None; flow.steps.len()];
        for &id in topology.order() {
            subjects[id.index()] = match &flow.step(id).operation {
                Operation::Source { dataset, .. } => {
                    Some(dataset).filter(|it| it.is_stored() && !it.name.contains("${"))
                }
                Operation::Join { .. }
                | Operation::Union { .. }
                | Operation::Aggregate { .. }
                | Operation::Expand { .. }
                | Operation::Call(_)
                | Operation::Opaque(_)
                | Operation::Lookup { matching: Matching::All, .. } => None,
                _ => topology.inputs(id).first().and_then(|edge| subjects[edge.from.index()]),
            };
        }
        Self { flow, topology, parts, variables: variables.collect(), subjects }
    }

    /// The label and a note with the step's name, if that is an identifier or is shared by several steps.
    pub(super) fn of(&self, id: StepId, symbol: &Symbol) -> (String, Option<String>) {
        let step = self.flow.step(id);
        let name = tidy(step.name_in_file());
        let is_telling = is_telling(step, self.subjects[id.index()]);
        // A router has no room for a note, and a step that does nothing has only its name to give.
        let is_idle = step.operation == Operation::Pass { effect: SideEffect::None };
        let only_hands_on = symbol.is_activity() && is_identifier(&name) && !self.topology.inputs(id).is_empty();
        let speaks_for_all = matches!(step.operation, Operation::Router { .. }) || (is_idle && !only_hands_on);
        let is_enough = !is_identifier(&name) || !symbol.is_activity() || matches!(step.operation, Operation::Call(_));
        if is_telling && (speaks_for_all || (is_enough && self.parts[step.name_in_file()] == 1)) {
            return (name, None);
        }
        let label = match (symbol, &step.operation) {
            (Symbol::Gateway(Gateway::Parallel), _) => String::new(),
            (Symbol::Gateway(Gateway::Exclusive | Gateway::Inclusive), Operation::Router { .. }) => {
                "Which case?".to_owned()
            }
            (_, Operation::Opaque(_)) if !name.is_empty() => return (name, None),
            (Symbol::Event(Position::End, None), Operation::Pass { .. }) if self.topology.inputs(id).is_empty() => {
                chore(step).unwrap_or("End").to_owned()
            }
            (Symbol::Event(Position::End, None), Operation::Pass { .. }) => "Rows go no further".to_owned(),
            _ => self.sentence(id),
        };
        (label, is_telling.then_some(name))
    }

    /// The step's name and type in its own tool.
    pub(super) fn heading(&self, id: StepId) -> String {
        let step = self.flow.step(id);
        step.vendor_type.as_ref().map_or_else(|| step.name.clone(), |vendor| format!("{} ({vendor})", step.name))
    }

    /// A condition as in SQL, unless that would compare a name with itself.
    pub(super) fn formula(&self, condition: &Expr) -> String {
        let has_twins = |part: &Expr| matches!(part, Expr::Apply { arguments, .. } if self.twins(arguments).is_some());
        if condition.descendants().any(has_twins) { self.phrase(condition) } else { self.spell(condition) }
    }

    /// The name of two columns, from different inputs, that have the same.
    fn twins(&self, sides: &[Expr]) -> Option<String> {
        let [Expr::Column(one), Expr::Column(other)] = sides else { return None };
        Some(self.name(*one)).filter(|name| one != other && name.eq_ignore_ascii_case(&self.name(*other)))
    }

    pub(super) fn spell(&self, expr: &Expr) -> String {
        expr.spell(&|column| self.name(column))
    }

    /// A condition in plain words as far as it has them: `status is open and note is empty`.
    pub(super) fn phrase(&self, condition: &Expr) -> String {
        if matches!(condition, Expr::Unknown { text, .. } if text == "BEGIN CATCH") {
            return "a statement failed".to_owned();
        }
        let Expr::Apply { operator, arguments } = condition else { return self.spell(condition) };
        let value = |value: &Expr| match value {
            Expr::Literal(Literal::Text(text)) if !text.is_empty() && text.chars().all(char::is_alphabetic) => {
                text.clone()
            }
            _ => self.spell(value),
        };
        let test = |operator, arguments: &[Expr], verb| match (operator, arguments) {
            (Operator::IsNull, [Expr::Column(column)]) => {
                Some(format!("{} is {}", self.name(*column), if verb == "is" { "missing" } else { "present" }))
            }
            (Operator::Equal | Operator::NotDistinct, [Expr::Column(column), literal @ Expr::Literal(_)]) => {
                Some(format!("{} {verb} {}", self.name(*column), value(literal)))
            }
            (Operator::Equal | Operator::NotDistinct, sides) => {
                Some(format!("{} {}", self.twins(sides)?, if verb == "is" { "agrees" } else { "differs" }))
            }
            _ => None,
        };
        let part = |part: &Expr| match part {
            Expr::Apply { operator: Operator::And | Operator::Or, .. } => format!("({})", self.phrase(part)),
            _ => self.phrase(part),
        };
        let plain = match (operator, &arguments[..]) {
            (Operator::And, _) => Some(arguments.iter().map(part).collect::<Vec<_>>().join(" and ")),
            (Operator::Or, _) => Some(arguments.iter().map(part).collect::<Vec<_>>().join(" or ")),
            (Operator::NotEqual, _) => test(Operator::Equal, arguments, "is not"),
            (Operator::Not, [Expr::Apply { operator, arguments }]) => test(*operator, arguments, "is not"),
            _ => test(*operator, arguments, "is"),
        };
        plain.unwrap_or_else(|| self.spell(condition))
    }

    /// Its name in the file, if that says something.
    pub(super) fn telling_name(&self, id: StepId) -> Option<String> {
        let step = self.flow.step(id);
        is_telling(step, self.subjects[id.index()]).then(|| tidy(step.name_in_file()))
    }

    pub(super) fn name(&self, column: ColumnId) -> String {
        let own = || self.flow.columns.get(column.index()).map(|column| &*column.name);
        self.variables.get(&column).copied().or_else(own).unwrap_or("?").to_owned()
    }
}

/// Without the folders of a file.
pub(super) fn dataset_name(dataset: &Dataset) -> String {
    tidy(if dataset.kind == DatasetKind::File { file_name(&dataset.name) } else { &dataset.name })
}

/// Given the name of its only column. A script's local variable is a temporary dataset.
pub(super) fn is_variable(dataset: &Dataset, column: &str) -> bool {
    matches!(dataset.kind, DatasetKind::Variable | DatasetKind::Temporary) && column == Dataset::VARIABLE_COLUMN
}
