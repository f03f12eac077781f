//! Works out a correlated aggregate for all keys at once, so that it no longer depends on an outer row.
//!
//! Before: `lookup(orders, item -> filter(order_id = :id) -> aggregate(max(qty)))`
//! After:  `lookup(orders, item -> aggregate(max(qty) by order_id), order_id = id)`
//!
//! An outer row without a group then gets NULLs. So it is not applied to a count, or to a value such as
//! `coalesce(max(qty), 0)`, which are not NULL for no rows. Nor is it applied when the two sides of an equality may
//! differ in type, as several groups could then match, or when a group that no outer row asks for could make it fail.

use std::borrow::Cow;

use braid_schema::{ColumnId, DataType, Edge, Expr, Flow, Matching, Operation, Operator, Step, StepId, Topology};

use super::draft::is_free;
use super::{is_movable, safety};

const NULL_FOR_NO_ROWS: &[&str] = &["avg", "bool_and", "bool_or", "max", "min", "sum"];

/// The steps keep their identities. Each lookup that changes is followed by a new step that drops the keys again.
pub(crate) fn decorrelate_aggregates(flow: &Flow) -> Cow<'_, Flow> {
    let is_scalar = |step: &Step| {
        matches!(&step.operation, Operation::Lookup { matching: Matching::Single, required: false, condition }
            if *condition == Expr::TRUE)
    };
    if !flow.steps.iter().any(is_scalar) {
        return Cow::Borrowed(flow);
    }
    let topology = flow.topology();
    let outputs = topology.outputs();
    // Whether a step gives the same rows each time that it is worked out.
    let mut is_steady = vec![false; flow.steps.len()];
    for &step in topology.order() {
        let operation = &flow.step(step).operation;
        is_steady[step.index()] = !operation.has_side_effect()
            && operation
                .expressions()
                .iter()
                .all(|(_, it)| it.is_deterministic() && it.outer_columns().next().is_none())
            && topology.inputs(step).iter().all(|edge| is_steady[edge.from.index()]);
    }
    let mut rewritten = Cow::Borrowed(flow);
    for lookup in flow.step_ids().filter(|step| is_scalar(flow.step(*step)) && is_free(flow, &topology, *step)) {
        let outer = topology.input_columns(lookup, &outputs)[0];
        if let Some(found) = find(flow, &topology, lookup, outer)
            && is_steady[topology.inputs(found.filter)[0].from.index()]
        {
            found.apply(rewritten.to_mut());
        }
    }
    // A key can be a column of the first input too, and the new steps can be too many.
    if rewritten.validate().is_ok() { rewritten } else { Cow::Borrowed(flow) }
}

struct Correlated {
    lookup: StepId,
    aggregate: StepId,
    filter: StepId,
    /// Each inner column with the outer one that it equals.
    keys: Vec<(ColumnId, ColumnId)>,
    /// The filter's other conditions.
    rest: Vec<Expr>,
}

fn find(flow: &Flow, topology: &Topology<'_>, lookup: StepId, outer: &[ColumnId]) -> Option<Correlated> {
    let is_own = |step: &StepId| is_free(flow, topology, *step) && topology.outgoing(*step).len() == 1;
    let input = |step: StepId, port: usize| Some(topology.inputs(step).get(port)?.from).filter(is_own);
    let mut aggregate = input(lookup, 1)?;
    while let Operation::Derive { assignments, .. } = &flow.step(aggregate).operation {
        assignments.iter().all(|it| is_movable(&it.value) && hands_on_null(&it.value)).then_some(())?;
        aggregate = input(aggregate, 0)?;
    }
    let operation = &flow.step(aggregate).operation;
    let Operation::Aggregate { keys, measures, grouping_sets, sorted: false } = operation else { return None };
    let is_safe = |expr: &Expr| safety::is_safe(&flow.columns, expr);
    let is_plain = keys.is_empty()
        && grouping_sets.is_empty()
        && measures.iter().all(|measure| NULL_FOR_NO_ROWS.contains(&measure.function.as_str()))
        && operation.expressions().iter().all(|(_, expr)| is_safe(expr));
    let filter = input(aggregate, 0).filter(|_| is_plain)?;
    let Operation::Filter { condition } = &flow.step(filter).operation else { return None };
    let (mut keys, mut rest) = (Vec::new(), Vec::new());
    for conjunct in condition.conjuncts() {
        match equality(conjunct).filter(|(inner, other)| outer.contains(other) && is_alike(flow, *inner, *other)) {
            Some(key) => keys.push(key),
            None => rest.push(Some(conjunct.clone()).filter(is_safe)?),
        }
    }
    (!keys.is_empty()).then_some(Correlated { lookup, aggregate, filter, keys, rest })
}

impl Correlated {
    fn apply(self, flow: &mut Flow) {
        let mut inner: Vec<_> = self.keys.iter().map(|(inner, _)| *inner).collect();
        inner.sort_unstable();
        inner.dedup();
        let equal = |(inner, outer): &(_, _)| Expr::binary(Operator::Equal, Expr::Column(*inner), Expr::Column(*outer));
        let condition = Expr::all(self.keys.iter().map(equal));
        flow.steps[self.lookup.index()].operation =
            Operation::Lookup { condition, matching: Matching::All, required: false };
        flow.steps[self.filter.index()].operation = Operation::Filter { condition: Expr::all(self.rest) };
        if let Operation::Aggregate { keys, .. } = &mut flow.steps[self.aggregate.index()].operation {
            keys.clone_from(&inner);
        }
        let drop = flow.add_step(Step::new("Drop keys", Operation::Derive { assignments: Vec::new(), drops: inner }));
        flow.edges.iter_mut().filter(|edge| edge.from == self.lookup).for_each(|edge| edge.from = drop);
        flow.edges.push(Edge::data(self.lookup, drop, 0));
    }
}

/// The inner and the outer column that a condition equates.
fn equality(condition: &Expr) -> Option<(ColumnId, ColumnId)> {
    let Expr::Apply { operator: Operator::Equal, arguments } = condition else { return None };
    match arguments[..] {
        [Expr::Column(inner), Expr::Outer(outer)] | [Expr::Outer(outer), Expr::Column(inner)] => Some((inner, outer)),
        _ => None,
    }
}

/// Whether two columns are known to be compared without a conversion that could make two values one.
fn is_alike(flow: &Flow, a: ColumnId, b: ColumnId) -> bool {
    use DataType::{BigInt, Integer, Other, SmallInt};
    match (&flow.column(a).data_type, &flow.column(b).data_type) {
        (Some(SmallInt | Integer | BigInt), Some(SmallInt | Integer | BigInt)) => true,
        (None | Some(Other(_)), _) => false,
        (a, b) => a == b,
    }
}

/// Whether a value is NULL when all the columns that it reads are.
fn hands_on_null(value: &Expr) -> bool {
    use Operator::{Add, Divide, DivideByType, Multiply, Negate, Subtract};
    match value {
        Expr::Column(_) => true,
        Expr::Apply { operator: Add | Subtract | Multiply | Divide | DivideByType | Negate, arguments } => {
            arguments.iter().any(hands_on_null)
        }
        _ => false,
    }
}
