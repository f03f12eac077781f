//! Expressions over a transformation's ports: inputs first, then variables from the top, then outputs.

use std::collections::HashMap;

use braid_schema::{Branch, ColumnId, Expr, Measure};

use super::aggregate::Grouping;
use super::state::State;
use super::{lookup, procedure};
use crate::canvas::Outcome;
use crate::canvas::expression::cases;
use crate::canvas::expression::syntax::Syntax;
use crate::canvas::values::in_order;
use crate::informatica::element::contains;
use crate::informatica::expression::{self, Host, Kind, Value, lower_all, own};
use crate::informatica::mapping::Step;
use crate::informatica::tool::{Lowering, keep_setting};

/// How many parts the conditions around a `SETVARIABLE` may be copied with.
const MAX_GUARDED_PARTS: usize = 2_000;

pub(super) struct Ports<'p, 's, 'a> {
    pub lowering: &'p mut Lowering<'a>,
    pub step: &'p mut Step<'s>,
    pub state: State,
    /// Set while an aggregator's outputs are lowered.
    pub grouping: Option<Grouping>,
    /// The result of each `:LKP` call so far, by lookup and arguments.
    looked_up: HashMap<(usize, Vec<Expr>), ColumnId>,
    /// The variables that its expressions set, with the function that does it and the value.
    assigned: Vec<(String, String, Expr)>,
}

pub(super) fn expression(lowering: &mut Lowering<'_>, step: &mut Step<'_>) -> Outcome {
    compute_outputs(lowering, step, None);
    Ok(())
}

/// Works out the variable ports, and then every output but the one that the transformation fills itself.
pub(super) fn compute_outputs(lowering: &mut Lowering<'_>, step: &mut Step<'_>, except: Option<usize>) {
    let node = step.node;
    let mut ports = Ports::new(lowering, step);
    ports.variables();
    let made = node.places().filter(|(place, port)| port.is_made() && Some(*place) != except);
    let values: Vec<_> = made.map(|(place, _)| (place, ports.output(place))).collect();
    ports.finish(values);
}

/// The value of a setting such as a filter's condition, on the current rows.
pub(super) fn evaluate(lowering: &mut Lowering<'_>, step: &mut Step<'_>, code: &str) -> Option<Value> {
    let mut ports = Ports::new(lowering, step);
    let value = expression::evaluate(&mut ports, code)?;
    ports.note_assignments(code, &value.clone().plain());
    ports.finish(Vec::new());
    Some(value)
}

/// An input port's default stands in for NULL.
pub(in crate::informatica) fn fill_default(lowering: &mut Lowering<'_>, step: &mut Step<'_>, place: usize) {
    let port = &step.node.ports[place];
    if !port.default.is_empty()
        && port.has("INPUT")
        && let Some(default) = default(lowering, step, place)
    {
        let value = match step.columns[place] {
            Some(column) => Expr::function("coalesce", vec![Expr::Column(column), default]),
            None => default,
        };
        step.give(lowering, place, value);
    }
}

/// The default that a user gave to a port. An output's `ERROR(...)` is what the tool does without one.
pub(super) fn default(lowering: &mut Lowering<'_>, step: &mut Step<'_>, place: usize) -> Option<Expr> {
    let port = &step.node.ports[place];
    let code = port.default;
    let is_error = code.get(..5).is_some_and(|it| it.eq_ignore_ascii_case("error"));
    if code.is_empty() || is_error && !port.has("INPUT") {
        return None;
    }
    let value = expression::evaluate(&mut Ports::new(lowering, step), code)?.plain();
    (value != Expr::NULL || !port.has("INPUT")).then_some(value)
}

impl<'p, 's, 'a> Ports<'p, 's, 'a> {
    pub fn new(lowering: &'p mut Lowering<'a>, step: &'p mut Step<'s>) -> Self {
        Self {
            lowering,
            step,
            state: State::default(),
            grouping: None,
            looked_up: HashMap::new(),
            assigned: Vec::new(),
        }
    }

    /// The value of a port's expression.
    pub fn value(&mut self, place: usize) -> Expr {
        let port = &self.step.node.ports[place];
        let value = expression::evaluate(self, port.get("EXPRESSION")).map_or(Expr::NULL, Value::plain);
        // The service skips an output that nothing reads.
        if port.is_linked || !port.has("OUTPUT") {
            self.note_assignments(port.get("EXPRESSION"), &value);
        }
        value
    }

    /// An output's default stands in where its expression fails.
    pub fn output(&mut self, place: usize) -> Expr {
        let value = self.value(place);
        match default(self.lowering, self.step, place) {
            Some(default) if value.can_fail() => own("on_error", vec![value, default]),
            _ => value,
        }
    }

    /// Gives the outputs their values, and sets the variables.
    pub fn finish(self, outputs: Vec<(usize, Expr)>) {
        let pending = |column| self.lowering.rows.pending.binary_search_by_key(&column, |it| it.column).is_ok();
        if outputs.iter().any(|(_, value)| value.as_column().is_none() && value.columns().any(pending)) {
            self.lowering.settle();
        }
        for (place, value) in outputs {
            self.step.give(self.lowering, place, value);
        }
        for (function, name, value) in self.assigned {
            self.lowering.set_variable(&name, value);
            let declared = self.lowering.tool.variables.declaration(&name).map_or("", |it| it.get("AGGFUNCTION"));
            let keeps = function.strip_prefix("informatica.set").and_then(|it| it.strip_suffix("variable"));
            let keeps = keeps.filter(|it| !it.is_empty()).unwrap_or(declared).to_lowercase();
            if !matches!(keeps.as_str(), "" | "none") {
                keep_setting(self.lowering, "aggregation", keeps);
            }
        }
    }

    fn note_assignments(&mut self, code: &str, value: &Expr) {
        if contains(code, "variable") {
            let is_small = value.descendants().nth(MAX_GUARDED_PARTS).is_none();
            self.assigned.extend(assignments(value, is_small));
        }
    }

    /// A new column from a function that sees the rows in their order of arrival.
    pub fn window(&mut self, name: &str, function: &str, arguments: Vec<Expr>) -> ColumnId {
        let column = self.lowering.new_column(name, None);
        in_order(self.lowering, Measure::new(column, function, arguments), Vec::new());
        column
    }

    /// The calls that add steps for each row.
    pub fn row_call(&mut self, function: &str, arguments: &[Syntax<'_>]) -> Option<Value> {
        let graph = &self.step.mapping.graph;
        if let Some(name) = function.strip_prefix(":sp.") {
            return procedure::in_expression(self, &graph.nodes[graph.find(name)?], arguments);
        }
        let arguments: Vec<_> = lower_all(self, arguments)?.into_iter().map(Value::plain).collect();
        if arguments.iter().any(State::is_in) {
            return None;
        }
        let Some(name) = function.strip_prefix(":lkp.") else {
            let column = self.window(function, &format!("informatica.{function}"), arguments);
            return Some(Value::new(Expr::Column(column), Kind::Number));
        };
        let key = (graph.find(name)?, arguments);
        let column = match self.looked_up.get(&key) {
            Some(known) => *known,
            None => lookup::unconnected(self.lowering, self.step.mapping, key.0, &key.1)?,
        };
        self.looked_up.insert(key, column);
        Some(Value::new(Expr::Column(column), Kind::of(self.lowering.builder.flow.column(column).data_type.as_ref())))
    }
}

impl<'a> Host<'a> for Ports<'_, '_, 'a> {
    fn lowering(&mut self) -> &mut Lowering<'a> {
        self.lowering
    }

    fn name(&mut self, name: &str) -> Option<Value> {
        let place = self.step.node.port(name)?;
        let port = &self.step.node.ports[place];
        let value = match port.has("LOCAL VARIABLE") {
            true => Value::new(self.variable(place), Kind::of_port(port.get("DATATYPE"))),
            false if port.is_made() && self.step.columns[place].is_none() => return None,
            false => self.step.value(place),
        };
        Some(self.of_group(port.name, value))
    }

    fn call(&mut self, function: &str, arguments: &[Syntax<'_>]) -> Option<Option<Value>> {
        let is_row_call = function.starts_with(":lkp.")
            || function.starts_with(":sp.")
            || matches!(function, "cume" | "movingsum" | "movingavg" | "lag" | "lead");
        if is_row_call {
            let value = self.per_row(|ports| ports.row_call(function, arguments));
            return Some(value.map(|value| self.of_group("result", value)));
        }
        self.aggregate(function, arguments)
    }
}

/// What the `SETVARIABLE` functions in a value assign. NULL leaves a variable as it is, so a call that is skipped
/// assigns that.
fn assignments(value: &Expr, has_guards: bool) -> Vec<(String, String, Expr)> {
    let mut found = Vec::new();
    if let Expr::Function { name, arguments, .. } = value
        && let (true, [Expr::Variable(variable), rest @ ..]) = (name.starts_with("informatica.set"), &arguments[..])
        && name.ends_with("variable")
    {
        found.push((name.clone(), variable.clone(), rest.first().cloned().unwrap_or(Expr::number(1))));
    }
    let Expr::Case { branches, otherwise } = value else {
        found.extend(value.children().into_iter().flat_map(|child| assignments(child, has_guards)));
        return found;
    };
    for (place, result) in branches.iter().map(|it| &it.then).chain([&**otherwise]).enumerate() {
        found.extend(branches.get(place).into_iter().flat_map(|branch| assignments(&branch.when, has_guards)));
        for (function, name, value) in assignments(result, has_guards) {
            let skipped = branches[..place].iter().map(|it| Branch { when: it.when.clone(), then: Expr::NULL });
            let guarded = match branches.get(place) {
                _ if !has_guards => Expr::Unknown { text: name.clone(), reads: vec![value] },
                Some(own) => {
                    cases(skipped.chain([Branch { when: own.when.clone(), then: value }]).collect(), Expr::NULL)
                }
                None => cases(skipped.collect(), value),
            };
            found.push((function, name, guarded));
        }
    }
    found
}
