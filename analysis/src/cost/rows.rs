//! How many rows a step gives that was not measured.
//!
//! Only the sizes of datasets are known. So an equality between two datasets is taken for a foreign key into the smaller
//! one, and a correlated sub-query is counted as an engine runs it: once, for all outer rows together.

use std::collections::BTreeMap;

use braid_schema::{
    Column, ColumnId, Dataset, DatasetKey, DatasetKind, Edge, EdgeKind, Expr, JoinKind, Literal, Matching, Operation,
    Operator, RouterCase, Routing, SetOperator,
};
use rustc_hash::FxHashMap;

use super::lessons::{Lesson, Meanings};
use super::selectivity::{self, selectivity};
use super::{Basis, Statistics, WhatIf};

/// Keeps products of products finite.
pub(crate) const MAX_ROWS: f64 = 1e30;
/// Grouping n rows gives n to this power.
const GROUPS_EXPONENT: f64 = 0.75;
const EXPANDED_PER_ROW: f64 = 10.0;
const REJECTED_SHARE: f64 = 0.01;

/// Is asked about each step after its inputs.
pub(crate) struct RowEstimator<'a> {
    statistics: &'a Statistics,
    what_if: &'a WhatIf,
    /// Kept only if there are lessons to look up.
    meanings: Meanings,
    origins: FxHashMap<ColumnId, Origin>,
    /// The rows that the flow has put into each temporary dataset.
    temporaries: BTreeMap<DatasetKey, f64>,
    /// The rows that a sub-flow gets from its caller.
    port_rows: Option<f64>,
}

/// The rows in which a column's values first stand. It has no more values than these are many.
#[derive(Clone, Copy)]
struct Origin {
    /// The first column of the step that made them, which tells origins apart.
    step: ColumnId,
    rows: f64,
    /// It is what an aggregate has found for each group, and so no key of those rows.
    is_measure: bool,
}

impl<'a> RowEstimator<'a> {
    pub fn new(statistics: &'a Statistics) -> Self {
        Self {
            statistics,
            what_if: WhatIf::none(),
            meanings: Meanings::default(),
            origins: FxHashMap::default(),
            temporaries: BTreeMap::new(),
            port_rows: None,
        }
    }

    pub(super) fn supposing(self, what_if: &'a WhatIf) -> Self {
        Self { what_if, ..self }
    }

    pub(super) fn for_call(&self, port_rows: Option<f64>) -> Self {
        Self { port_rows, ..Self::new(self.statistics).supposing(self.what_if) }
    }

    pub fn statistics(&self) -> &'a Statistics {
        self.statistics
    }

    /// What runs of any flow have shown of this very work.
    pub fn lesson(&self, operation: &Operation) -> Lesson {
        let lessons = &self.statistics.lessons;
        if lessons.is_empty() { Lesson::default() } else { lessons.about(operation, &self.meanings) }
    }

    /// The rows of the next step: the `known` ones, else those that a lesson gives, else a guess.
    pub fn settle(&mut self, operation: &Operation, inputs: &[f64], known: Option<f64>, all: &[Column]) -> f64 {
        let guess = self.count(operation, inputs);
        let taught = || Some(selectivity_base(operation, inputs)? * self.lesson(operation).selectivity?);
        let rows = known.or_else(taught).unwrap_or(guess).min(MAX_ROWS);
        if !self.statistics.lessons.is_empty() {
            self.meanings.note(operation, all);
        }
        let made = operation.writes();
        let Some(&step) = made.first() else { return rows };
        let is_measure = matches!(operation, Operation::Aggregate { .. });
        self.origins.extend(made.into_iter().map(|column| (column, Origin { step, rows, is_measure })));
        if let Operation::Derive { assignments, .. } = operation {
            for assignment in assignments {
                let source = self.origin(&assignment.value).map(|origin| Origin { step, ..origin });
                self.origins.extend(source.map(|origin| (assignment.column, origin)));
            }
        }
        rows
    }

    fn count(&mut self, operation: &Operation, inputs: &[f64]) -> f64 {
        let input = inputs.first().copied().unwrap_or(0.0);
        let second = inputs.get(1).copied().unwrap_or(0.0);
        match operation {
            Operation::Source { dataset, .. } => self.size(dataset),
            Operation::Values { rows, repeat, .. } => {
                rows.len() as f64 * repeat.as_ref().and_then(number).unwrap_or(1.0)
            }
            Operation::Target(target) if target.dataset.kind == DatasetKind::Temporary => {
                *self.temporaries.entry(target.dataset.key()).or_default() += input;
                input
            }
            Operation::Filter { condition } => at_least_one(input, input * selectivity(condition)),
            Operation::Expand { .. } => input * EXPANDED_PER_ROW,
            Operation::Join { kind, condition, .. } => {
                let matches = self.matches(condition, input, second);
                match kind {
                    JoinKind::Inner => matches,
                    JoinKind::Left => matches.max(input),
                    JoinKind::Right => matches.max(second),
                    JoinKind::Full => matches.max(input).max(second),
                    JoinKind::Semi => matches.min(input * selectivity::UNKNOWN),
                    JoinKind::Anti => input * selectivity::UNKNOWN,
                }
            }
            // The query that runs for each row was counted for all of them together.
            Operation::Lookup { condition, matching: Matching::All, .. } if *condition == Expr::TRUE => {
                input.max(second).min(input * second.max(1.0))
            }
            Operation::Lookup { condition, matching, required } => {
                let matches = self.matches(condition, input, second);
                match (matching, required) {
                    (Matching::All, true) => matches,
                    (Matching::All, false) => matches.max(input),
                    (_, true) => matches.min(input),
                    (_, false) => input,
                }
            }
            Operation::Aggregate { keys, .. } if keys.is_empty() => 1.0,
            Operation::Aggregate { keys, grouping_sets, .. } if !grouping_sets.is_empty() => {
                let of_set = |set: &Vec<ColumnId>| if set.is_empty() { 1.0 } else { self.groups(set, input) };
                grouping_sets.iter().map(of_set).sum::<f64>().max(self.groups(keys, input))
            }
            Operation::Aggregate { keys, .. } | Operation::Distinct { keys, .. } => self.groups(keys, input),
            Operation::Limit { count, offset } => {
                let left = (input - offset.as_ref().and_then(number).unwrap_or(0.0)).max(0.0);
                count.as_ref().and_then(number).map_or(left, |count| left.min(count))
            }
            Operation::Union { operator: SetOperator::UnionAll, .. } | Operation::Call(_) | Operation::Opaque(_) => {
                let reads = operation.datasets_read().iter().filter(|_| inputs.is_empty());
                let read = reads.map(|dataset| self.size(dataset));
                inputs.iter().copied().chain(read).fold(0.0, |sum, rows| sum + rows)
            }
            Operation::Union { operator: SetOperator::Intersect | SetOperator::IntersectAll, .. } => {
                inputs.iter().copied().fold(input, f64::min) * selectivity::UNKNOWN
            }
            Operation::Union { .. } => input * selectivity::UNKNOWN,
            Operation::Target(_)
            | Operation::Derive { .. }
            | Operation::Project { .. }
            | Operation::Window { .. }
            | Operation::Sort { .. }
            | Operation::Router { .. }
            | Operation::Pass { .. } => input,
        }
    }

    /// What the rows of a source that was not measured rest on.
    pub(super) fn basis(&self, dataset: &Dataset) -> Basis {
        let is_named = self.what_if.rows.contains_key(&dataset.key());
        if is_named || self.known(dataset).is_some() { Basis::Scaled } else { Basis::Default }
    }

    fn size(&self, dataset: &Dataset) -> f64 {
        let present = self.known(dataset).unwrap_or(Statistics::DEFAULT_ROWS as f64);
        self.what_if.rows(dataset, present).unwrap_or(present)
    }

    pub(super) fn known(&self, dataset: &Dataset) -> Option<f64> {
        match dataset.kind {
            DatasetKind::Variable => Some(1.0),
            DatasetKind::Temporary => self.temporaries.get(&dataset.key()).copied(),
            DatasetKind::Port => self.port_rows,
            _ if self.statistics.lessons.is_empty() => self.statistics.rows(dataset),
            _ => self.statistics.rows(dataset).or_else(|| {
                self.lesson(&Operation::Source { dataset: dataset.clone(), columns: Vec::new() }).selectivity
            }),
        }
    }

    /// The part of a step's rows that leaves along an edge.
    pub fn share(&self, from: &Operation, edge: &Edge) -> f64 {
        if edge.kind == EdgeKind::Error {
            return REJECTED_SHARE;
        }
        let Operation::Router { routing, cases } = from else { return 1.0 };
        let case = cases.iter().position(|case| edge.output.as_ref() == Some(&case.port));
        case.map_or(1.0, |case| guessed_shares(*routing, cases)[case])
    }

    /// The pairs of rows that meet a join's condition. All equalities between two origins form one key. The largest key
    /// counts in full, and each further one as a plain equality. Without any, an outer row's value picks the partner.
    fn matches(&self, condition: &Expr, left: f64, right: f64) -> f64 {
        let mut keys = BTreeMap::new();
        let mut share = 1.0;
        for conjunct in condition.conjuncts() {
            match self.equated(conjunct) {
                Some([a, b]) => _ = keys.insert((a.step.min(b.step), a.step.max(b.step)), key_values(a, b)),
                None => share *= selectivity(conjunct),
            }
        }
        let further = selectivity::EQUAL.powi(keys.len().saturating_sub(1) as i32);
        let picked = || condition.conjuncts().into_iter().filter_map(|it| self.picked(it)).fold(1.0, f64::max);
        let values = keys.into_values().reduce(f64::max).unwrap_or_else(picked).max(1.0);
        at_least_one(left * right, left * right * share * further / values)
    }

    /// The rows among which an equality with a column of the outer row picks.
    fn picked(&self, conjunct: &Expr) -> Option<f64> {
        let Expr::Apply { operator: Operator::Equal | Operator::NotDistinct, .. } = conjunct else { return None };
        conjunct.outer_columns().next().and(self.origin(conjunct)).map(|origin| origin.rows)
    }

    fn equated(&self, conjunct: &Expr) -> Option<[Origin; 2]> {
        let Expr::Apply { operator: Operator::Equal | Operator::NotDistinct, arguments } = conjunct else {
            return None;
        };
        let sides = [self.origin(arguments.first()?)?, self.origin(arguments.last()?)?];
        (sides[0].step != sides[1].step).then_some(sides)
    }

    /// That of the columns which a value is computed from, if they have the same.
    fn origin(&self, value: &Expr) -> Option<Origin> {
        let mut origins = value.columns().map(|column| self.origins.get(&column));
        let first = *origins.next()??;
        origins.all(|other| other.is_some_and(|other| other.step == first.step)).then_some(first)
    }

    fn groups(&self, keys: &[ColumnId], input: f64) -> f64 {
        let origins: BTreeMap<_, _> =
            keys.iter().filter_map(|key| self.origins.get(key)).map(|it| (it.step, it.rows)).collect();
        let most = if origins.is_empty() {
            input
        } else {
            origins.into_values().fold(1.0, |all, rows| (all * rows).min(input))
        };
        input.powf(GROUPS_EXPONENT).min(most)
    }
}

/// For each case of a router, the part of the rows that it takes.
pub(super) fn guessed_shares(routing: Routing, cases: &[RouterCase]) -> Vec<f64> {
    if routing == Routing::RoundRobin {
        return vec![1.0 / cases.len() as f64; cases.len()];
    }
    let mut left = 1.0;
    let of_case = |case: &RouterCase| {
        let taken = selectivity(case.condition.as_ref()?);
        let share = if routing == Routing::First { left * taken } else { taken };
        left *= 1.0 - taken;
        Some(share)
    };
    let tested: Vec<_> = cases.iter().map(of_case).collect();
    tested.into_iter().map(|share| share.unwrap_or(left)).collect()
}

/// It gives one row for each that it gets.
pub(crate) fn keeps_rows(operation: &Operation) -> bool {
    matches!(
        operation,
        Operation::Target(_)
            | Operation::Derive { .. }
            | Operation::Project { .. }
            | Operation::Window { .. }
            | Operation::Sort { .. }
            | Operation::Router { .. }
            | Operation::Pass { .. }
    )
}

/// Its rows follow from those of its inputs without a guess.
pub(super) fn is_exact(operation: &Operation) -> bool {
    match operation {
        Operation::Values { repeat: rows, .. } | Operation::Limit { count: rows, .. } => {
            rows.iter().all(|rows| number(rows).is_some())
        }
        Operation::Aggregate { keys, .. } => keys.is_empty(),
        Operation::Union { operator, .. } => *operator == SetOperator::UnionAll,
        Operation::Lookup { matching, required, .. } => *matching != Matching::All && !required,
        _ => keeps_rows(operation),
    }
}

/// It gives a row for each pair that matches.
pub(super) fn multiplies(operation: &Operation) -> bool {
    match operation {
        Operation::Join { kind, .. } => !matches!(kind, JoinKind::Semi | JoinKind::Anti),
        Operation::Lookup { matching, .. } => *matching == Matching::All,
        _ => false,
    }
}

/// What a step's selectivity is a part of.
pub(super) fn selectivity_base(operation: &Operation, inputs: &[f64]) -> Option<f64> {
    let first = *inputs.first()?;
    Some(match operation {
        _ if multiplies(operation) => inputs.iter().product(),
        Operation::Join { .. } | Operation::Lookup { .. } => first,
        _ => inputs.iter().sum(),
    })
}

/// How many values the key has that an equality refers to.
fn key_values(a: Origin, b: Origin) -> f64 {
    if a.is_measure || b.is_measure { a.rows.max(b.rows) } else { a.rows.min(b.rows) }
}

/// Guesses multiply to fractions of a row, which would make all that follows look free.
fn at_least_one(most: f64, rows: f64) -> f64 {
    rows.max(1.0).min(most)
}

fn number(expr: &Expr) -> Option<f64> {
    let Expr::Literal(Literal::Number(digits)) = expr else { return None };
    digits.parse().ok().filter(|number: &f64| (0.0..=MAX_ROWS).contains(number))
}
