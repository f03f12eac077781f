//! The aggregator. A port that is neither grouped by nor aggregated gives its value in the group's last row.

use std::collections::{HashMap, HashSet};

use braid_schema::{ColumnId, Expr, Measure, Operation};

use super::ports::Ports;
use crate::canvas::Outcome;
use crate::canvas::expression::syntax::Syntax;
use crate::informatica::expression::{Kind, Value, lower, lower_all};
use crate::informatica::mapping::{Flag, Step};
use crate::informatica::tool::{Lowering, keep_setting};

/// Unlike `LAST`, it takes a NULL too.
const LAST_ROW: &str = "informatica.last_row";

/// The tool's name, the model's, and how many arguments stand before the optional filter.
const FUNCTIONS: &[(&str, &str, usize)] = &[
    ("avg", "avg", 1),
    ("count", "count", 1),
    ("max", "max", 1),
    ("median", "median", 1),
    ("min", "min", 1),
    ("sum", "sum", 1),
    ("first", "informatica.first", 1),
    ("last", "informatica.last", 1),
    ("percentile", "informatica.percentile", 2),
    // For a single row they give 0, where SQL's give NULL.
    ("stddev", "informatica.stddev", 1),
    ("variance", "informatica.variance", 1),
];

#[derive(Default)]
pub(super) struct Grouping {
    keys: HashSet<ColumnId>,
    measures: Vec<Measure>,
    known: HashMap<(&'static str, Vec<Expr>, Option<Expr>), ColumnId>,
}

pub(super) fn aggregator(lowering: &mut Lowering<'_>, step: &mut Step<'_>) -> Outcome {
    let (node, session) = (step.node, step.mapping.context.session);
    let is_key = |place: usize| node.ports[place].get("EXPRESSIONTYPE") == "GROUPBY";
    let mut ports = Ports::new(lowering, step);
    ports.variables();
    let (mut grouping, mut keys) = (Grouping::default(), Vec::new());
    for (place, port) in node.places().filter(|(place, _)| is_key(*place)) {
        let value = if port.is_made() { ports.output(place) } else { ports.step.expr(place) };
        let column = ports.step.give(ports.lowering, place, value);
        keys.extend(grouping.keys.insert(column).then_some(column));
    }
    ports.finish(Vec::new());
    let mut ports = Ports::new(lowering, step);
    ports.grouping = Some(grouping);
    let mut outputs = Vec::new();
    for (place, port) in node.places().filter(|(place, port)| !is_key(*place) && (port.is_made() || port.is_linked)) {
        let first_new = ports.lowering.builder.flow.columns.len();
        let value = match port.is_made() {
            true => ports.output(place),
            false => ports.of_group(port.name, ports.step.value(place)).plain(),
        };
        if let Some(column) = value.as_column().filter(|column| column.index() >= first_new) {
            ports.lowering.builder.flow.columns[column.index()] = port.column();
        }
        outputs.push((place, value));
    }
    if let Flag::ByRow(column, actions) = ports.step.pipe.flag.clone() {
        let last = ports.of_group("row_type", Value::new(Expr::Column(column), Kind::Number)).plain();
        ports.step.pipe.flag = Flag::ByRow(last.as_column().unwrap_or(column), actions);
    }
    let measures = ports.grouping.take().unwrap_or_default().measures;
    let sorted = node.says("Sorted Input", "YES") && !keys.is_empty();
    ports.lowering.then(Operation::Aggregate { keys, measures, grouping_sets: Vec::new(), sorted });
    if session.setting("Incremental Aggregation") == "YES" {
        keep_setting(ports.lowering, "incremental", "TRUE");
    }
    super::note_scope(ports.lowering, node);
    ports.finish(outputs);
    Ok(())
}

impl Ports<'_, '_, '_> {
    /// A value of a row as a whole group has it, if groups are being lowered.
    pub fn of_group(&mut self, name: &str, value: Value) -> Value {
        let Some(grouping) = &self.grouping else { return value };
        let (kind, expr) = (value.kind, value.plain());
        if expr.columns().all(|column| grouping.keys.contains(&column)) {
            return Value::new(expr, kind);
        }
        Value::new(self.measure(name, (LAST_ROW, vec![expr], None)), kind)
    }

    /// Lowers something for each row, even where groups are being lowered.
    pub fn per_row<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> R {
        let grouping = self.grouping.take();
        let result = work(self);
        self.grouping = grouping;
        result
    }

    /// `None` if the function is no aggregate. One inside another, or outside an aggregator's outputs, is refused.
    pub fn aggregate(&mut self, name: &str, arguments: &[Syntax<'_>]) -> Option<Option<Value>> {
        let &(_, function, count) = FUNCTIONS.iter().find(|it| it.0 == name)?;
        let (Some((own, filter @ ([] | [_]))), Some(_)) = (arguments.split_at_checked(count), &self.grouping) else {
            return Some(None);
        };
        let own = if let ("count", [Syntax::Name("*")]) = (name, own) { &[] } else { own };
        let lowered = self.per_row(|ports| {
            let filter = match filter {
                [filter] => Some(lower(ports, filter)?.condition()),
                _ => None,
            };
            Some((lower_all(ports, own)?, filter))
        });
        Some(lowered.map(|(values, filter)| {
            let picks = matches!(name, "min" | "max" | "first" | "last") && values[0].kind != Kind::Truth;
            let kind = if picks { values[0].kind } else { Kind::Number };
            Value::new(self.measure(name, (function, values.into_iter().map(Value::plain).collect(), filter)), kind)
        }))
    }

    fn measure(&mut self, name: &str, key: (&'static str, Vec<Expr>, Option<Expr>)) -> Expr {
        let Some(Grouping { measures, known, .. }) = &mut self.grouping else { return Expr::NULL };
        Expr::Column(*known.entry(key).or_insert_with_key(|(function, arguments, filter)| {
            let column = self.lowering.new_column(name, None);
            measures.push(Measure { filter: filter.clone(), ..Measure::new(column, *function, arguments.clone()) });
            column
        }))
    }
}
