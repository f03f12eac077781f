//! What runs of flows teach about a plan that is made from them, such as a multi-flow.
//!
//! Such a plan splits, moves and merges steps, so none can be traced to one that was measured. Instead each *part* of a
//! step, such as one conjunct of a filter, is known by what it does to which columns of which datasets.

use std::collections::BTreeMap;

use braid_schema::{Column, ColumnId, Expr, Flow, Operation};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::selectivity::selectivity;
use super::{Basis, Engine, Measured, Model, Operator, Statistics, price};
use crate::canonical::Digest;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Lessons(Vec<(Digest, Lesson)>);

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Lesson {
    /// For a source, its rows.
    pub selectivity: Option<f64>,
    /// Seconds for each unit of abstract cost.
    pub pace: Option<f64>,
}

impl Lessons {
    /// Only from steps whose rows were counted. The parts of one step get equal shares of its figures.
    pub fn of(flow: &Flow, measured: &Measured, engine: Engine) -> Self {
        let estimate = price(flow, &Model::new(&Statistics::default(), measured, engine));
        let (mut meanings, mut lessons) = (Meanings::default(), Vec::new());
        for &id in flow.topology().order() {
            let (operation, step) = (&flow.step(id).operation, estimate.step(id));
            let parts = meanings.parts(operation);
            meanings.note(operation, &flow.columns);
            if step.rows_basis != Basis::Measured || estimate.inputs[id.index()].basis != Basis::Measured {
                continue;
            }
            let count = parts.len() as f64;
            let selectivity = match operation {
                Operation::Source { .. } => Some(step.rows),
                Operation::Filter { .. } | Operation::Join { .. } | Operation::Lookup { .. } => step.selectivity,
                Operation::Aggregate { keys, .. } if !keys.is_empty() => step.selectivity,
                Operation::Distinct { .. } | Operation::Expand { .. } => step.selectivity,
                _ => None,
            };
            let cost = engine.cost(Operator::of(operation), estimate.rows_in(id), step.rows);
            let seconds = measured.step(id).and_then(|forecast| forecast.seconds).filter(|_| cost > 0.0);
            let lesson = Lesson {
                selectivity: selectivity.map(|all| all.powf(1.0 / count)),
                pace: seconds.map(|seconds| seconds / cost / count),
            };
            lessons.extend(parts.into_iter().map(|part| (part, lesson)).filter(|_| lesson != Lesson::default()));
        }
        Self::merged([&Self(lessons)])
    }

    /// Where several tell of one part, their mean counts.
    pub fn merged<'a>(all: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut parts = BTreeMap::<_, Vec<_>>::new();
        all.into_iter().flat_map(|it| &it.0).for_each(|(part, lesson)| parts.entry(*part).or_default().push(*lesson));
        let of_part = |(part, lessons): (Digest, Vec<Lesson>)| {
            let selectivity = mean(lessons.iter().filter_map(|it| it.selectivity));
            (part, Lesson { selectivity, pace: mean(lessons.iter().filter_map(|it| it.pace)) })
        };
        Self(parts.into_iter().map(of_part).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A filter's conjuncts that are not known keep their guesses.
    pub(super) fn about(&self, operation: &Operation, meanings: &Meanings) -> Lesson {
        let find = |part: &Digest| self.0.binary_search_by_key(part, |(part, _)| *part).ok().map(|at| self.0[at].1);
        let parts: Vec<Lesson> = meanings.parts(operation).iter().map(|part| find(part).unwrap_or_default()).collect();
        let selectivity = match operation {
            Operation::Filter { condition } if parts.iter().any(|part| part.selectivity.is_some()) => {
                let conjuncts = parts.iter().zip(condition.conjuncts());
                Some(conjuncts.map(|(part, it)| part.selectivity.unwrap_or_else(|| selectivity(it))).product())
            }
            Operation::Derive { .. } => None,
            _ => parts.first().and_then(|whole| whole.selectivity),
        };
        Lesson { selectivity, pace: parts.iter().filter_map(|part| part.pace).reduce(|sum, pace| sum + pace) }
    }
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    (count > 0.0).then(|| sum / count)
}

/// What each column holds, whatever it is called.
#[derive(Default)]
pub(super) struct Meanings(FxHashMap<ColumnId, Digest>);

impl Meanings {
    /// Is told of each step after its inputs.
    pub fn note(&mut self, operation: &Operation, all: &[Column]) {
        if let Operation::Derive { assignments, .. } = operation {
            assignments.iter().for_each(|it| _ = self.0.insert(it.column, self.expr(&it.value)));
            return;
        }
        let maker = self.parts(operation);
        for column in operation.writes() {
            self.0.insert(column, Digest::of(format!("{maker:?} {}", all[column.index()].name.to_lowercase())));
        }
    }

    fn parts(&self, operation: &Operation) -> Vec<Digest> {
        let datasets = operation.datasets();
        let expressions = operation.expressions();
        let mut words: Vec<String> = match operation {
            Operation::Filter { condition } => {
                return condition.conjuncts().into_iter().map(|it| self.expr(it)).collect();
            }
            Operation::Derive { assignments, .. } => {
                let computed = assignments.iter().filter(|it| it.value.as_column().is_none());
                return computed.map(|it| self.expr(&it.value)).collect();
            }
            Operation::Source { .. } | Operation::Target(_) => datasets.map(|it| format!("{:?}", it.key())).collect(),
            Operation::Aggregate { keys, .. } | Operation::Distinct { keys, .. } if !keys.is_empty() => {
                keys.iter().map(|key| self.name(*key)).collect()
            }
            Operation::Call(_) | Operation::Opaque(_) => vec![operation.describe(&|column| self.name(column))],
            _ => expressions.iter().flat_map(|(_, it)| it.conjuncts()).map(|it| self.expr(it).to_string()).collect(),
        };
        if words.is_empty() {
            return Vec::new();
        }
        words.sort_unstable();
        let variant = match operation {
            Operation::Join { kind, .. } => format!("{kind:?}"),
            Operation::Lookup { matching, required, .. } => format!("{:?}{required}", std::mem::discriminant(matching)),
            _ => String::new(),
        };
        vec![Digest::of(format!("{} {variant} {words:?}", operation.kind().name()))]
    }

    fn expr(&self, expr: &Expr) -> Digest {
        let name = |column| self.name(column);
        let copied = expr.as_column().and_then(|column| self.0.get(&column).copied());
        copied.unwrap_or_else(|| Digest::of(expr.normalize(&name).spell(&name)))
    }

    fn name(&self, column: ColumnId) -> String {
        self.0.get(&column).map(Digest::to_string).unwrap_or_default()
    }
}
