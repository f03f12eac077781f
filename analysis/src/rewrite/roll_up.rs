//! Which measures can be worked out from their values for finer groups, with the very same result.
//!
//! Counts, minima, maxima, `bool_and`, `bool_or` and sums of exact numbers can. Sums of floating-point numbers would be
//! rounded otherwise, engines round an average in their own ways, and distinct values cannot be counted in parts.

use braid_schema::{Column, DataType, Expr, Flow, Literal, Measure, Operation, Operator, Topology};

/// Numbers whose sum does not depend on the order of adding.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Exact {
    /// Integers of up to 32 bits. PostgreSQL gives a sum of their sums another type.
    Small,
    /// Spark gives a sum of their sums more digits, which shows when it is scaled.
    Wide,
}

/// The function that combines partial values of a measure.
pub(crate) fn roll_up(measure: &Measure, columns: &[Column], feeds_scaling: bool) -> Option<&'static str> {
    match (measure.function.as_str(), &measure.arguments[..]) {
        _ if !measure.order.is_empty() => None,
        ("min", [_]) => Some("min"),
        ("max", [_]) => Some("max"),
        ("bool_and", [_]) => Some("bool_and"),
        ("bool_or", [_]) => Some("bool_or"),
        _ if measure.distinct => None,
        ("count", _) => Some("sum_counts"),
        ("sum", [argument]) => match exactness(argument, columns)? {
            Exact::Small => Some("sum_integer_sums"),
            Exact::Wide => (!feeds_scaling).then_some("sum"),
        },
        _ => None,
    }
}

fn exactness(expr: &Expr, columns: &[Column]) -> Option<Exact> {
    let widest = |parts: &mut dyn Iterator<Item = &Expr>| {
        parts
            .filter(|part| **part != Expr::NULL)
            .try_fold(None, |most, part| Some(most.max(Some(exactness(part, columns)?))))?
    };
    match expr {
        Expr::Column(column) => of_type(columns[column.index()].data_type.as_ref()?),
        Expr::Cast { to, .. } => of_type(to),
        Expr::Literal(Literal::Number(digits)) => digits.parse::<i32>().ok().map(|_| Exact::Small),
        Expr::Apply {
            operator: Operator::Add | Operator::Subtract | Operator::Multiply | Operator::Negate,
            arguments,
        } => widest(&mut arguments.iter()),
        Expr::Function { name, arguments, .. } if name == "coalesce" => widest(&mut arguments.iter()),
        Expr::Case { branches, otherwise } => widest(&mut branches.iter().map(|it| &it.then).chain([&**otherwise])),
        _ => None,
    }
}

fn of_type(data_type: &DataType) -> Option<Exact> {
    match data_type {
        DataType::SmallInt | DataType::Integer => Some(Exact::Small),
        DataType::BigInt | DataType::Decimal { .. } => Some(Exact::Wide),
        _ => None,
    }
}

/// For each step, whether a step downstream multiplies, divides or averages anything.
pub(crate) fn feeds_scaling(flow: &Flow, topology: &Topology<'_>) -> Vec<bool> {
    let mut feeds = vec![false; flow.steps.len()];
    for &step in topology.order().iter().rev() {
        if feeds[step.index()] || scales(&flow.step(step).operation) {
            topology.inputs(step).iter().for_each(|edge| feeds[edge.from.index()] = true);
        }
    }
    feeds
}

fn scales(operation: &Operation) -> bool {
    let averages = match operation {
        Operation::Aggregate { measures, .. } => measures.iter().any(|it| it.function == "avg"),
        Operation::Window { functions } => functions.iter().any(|it| it.measure.function == "avg"),
        _ => false,
    };
    let mut parts = operation.subexpressions();
    averages
        || parts.any(|part| {
            matches!(part, Expr::Apply { operator: Operator::Multiply | Operator::Divide | Operator::DivideByType, .. })
        })
}
