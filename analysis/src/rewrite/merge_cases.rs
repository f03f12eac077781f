//! Works out once a value that several cases of a router test. The cases keep their order, so they may overlap.
//!
//! Before: `route(upper(kind) = 'A' | upper(kind) = 'B')`
//! After:  `derive(value = upper(kind)) -> route(value = 'A' | value = 'B')`
//!
//! Not applied to a value that can fail, unless the first case works it out for every row; or when a later step could
//! see the new column.

use braid_schema::{Assignment, Expr, Operation, Operator};

use super::parts::Parts;
use super::tree::{Node, Piece, Rewrite, Role, Rows, Tree};

/// One for each such value. `is_open` tells whether a further column could be seen after the router.
pub(crate) fn merge_cases(parts: &Parts, node: &Tree, is_open: bool) -> Vec<Rewrite> {
    let Operation::Router { cases, .. } = node.operation() else { return Vec::new() };
    let column = parts.spare(node.piece.origin, 0);
    if (is_open && !matches!(node.piece.role, Role::Branching(_))) || node.inputs[0].columns.contains(&column) {
        return Vec::new();
    }
    let conditions: Vec<_> = cases.iter().flat_map(|case| &case.condition).collect();
    let first = conditions.first().and_then(|first| leading_value(first));
    let mut values: Vec<_> = conditions.iter().filter_map(|condition| leading_value(condition)).collect();
    values.sort();
    let repeated = values.chunk_by(|a, b| a == b).filter(|same| same.len() > 1).map(|same| same[0]);
    let rewrite = |value: &Expr| {
        let mut router = node.operation().clone();
        router.expressions_mut().into_iter().for_each(|it| *it = substituted(it, value, &Expr::Column(column)));
        let derive =
            Operation::Derive { assignments: vec![Assignment { column, value: value.clone() }], drops: Vec::new() };
        let piece = Piece::new(node.piece.origin, Role::Added("value"), derive, Rows::All, parts.is_safe(value));
        let spelled = value.spell(&|column| parts.flow.column(column).name.clone());
        Rewrite {
            tree: node.with_operation(router, vec![Node::new(piece, node.inputs.clone())]),
            what: format!("work out {spelled} once for the cases of {}", parts.name(node.piece.origin)),
        }
    };
    repeated.filter(|value| Some(*value) == first || parts.is_safe(value)).map(rewrite).collect()
}

/// The computed value that a condition compares with constants, and so works out for every row that it tests.
pub(super) fn leading_value(condition: &Expr) -> Option<&Expr> {
    use Operator::{Equal, Greater, GreaterOrEqual, ILike, In, IsNull, Less, LessOrEqual, Like, NotEqual};
    let Expr::Apply {
        operator: Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual | In | IsNull | Like | ILike,
        arguments,
    } = condition
    else {
        return None;
    };
    let mut values = arguments.iter().filter(|it| !matches!(it, Expr::Literal(_)));
    values.next().filter(|value| values.next().is_none() && !value.children().is_empty())
}

pub(super) fn substituted(expr: &Expr, value: &Expr, by: &Expr) -> Expr {
    let mut expr = expr.clone();
    expr.transform(&mut |part| {
        if part == value {
            *part = by.clone();
        }
    });
    expr
}
