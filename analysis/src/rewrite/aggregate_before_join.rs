//! Aggregates an input of a join, or both, before the join, and combines the partial results after it.
//!
//! Before: `join(orders, customer) -> aggregate(sum(total) by country)`
//! After:  `join(orders -> aggregate(part = sum(total) by customer_id), customer) -> aggregate(sum(part) by country)`
//!
//! A row of the early aggregate stands for several, so sums and counts of the other side are weighted by its count.
//! The last aggregate stays, since nothing tells that the join finds only one match.
//!
//! Not applied to a measure that cannot be put together exactly from parts (an average, a sum of floating-point numbers);
//! to a value that can fail, which would see rows without a match; on the side that an outer join fills with NULLs; to
//! grouping sets or groups of adjacent rows; or without a join key, as an aggregate without keys gives a row for none.
//! Nor is a value of 64 bits weighted: engines widen its sum, but not its product.

use std::collections::BTreeSet;

use braid_schema::{ColumnId, DataType, Expr, JoinKind, Matching, Measure, Operation, Operator};

use super::check::is_wired;
use super::demand::ignores_arrival;
use super::parts::Parts;
use super::roll_up;
use super::tree::{Node, Piece, Rewrite, Role, Rows, Tree};

/// For each join below an aggregate: early on the left, on the right, and on both.
pub(crate) fn aggregate_before_join(parts: &Parts, node: &Tree) -> Vec<Rewrite> {
    let Operation::Aggregate { grouping_sets, sorted: false, .. } = node.operation() else { return Vec::new() };
    if !grouping_sets.is_empty() || !ignores_arrival(node.operation()) || !matches!(node.piece.rows, Rows::Origin) {
        return Vec::new();
    }
    let (mut found, mut pending) = (Vec::new(), vec![vec![0]]);
    while let Some(path) = pending.pop() {
        let step = node.at(&path);
        let sides: Vec<_> = open_ports(parts, step).iter().map(|port| [&path[..], &[*port]].concat()).collect();
        if step.inputs.len() == 2 {
            let shapes = sides.chunks(1).chain((sides.len() == 2).then_some(&sides[..]));
            found.extend(shapes.filter_map(|shape| rewrite(parts, node, shape)));
        }
        pending.extend(sides);
    }
    found
}

/// The inputs for which a step does the same with each of several equal rows.
fn open_ports(parts: &Parts, node: &Node) -> &'static [usize] {
    match node.operation() {
        _ if node.inputs.iter().any(|input| parts.is_correlated(input)) => &[],
        Operation::Join { kind: JoinKind::Inner, sorted: false, .. } => &[0, 1],
        Operation::Join { kind: JoinKind::Left | JoinKind::Semi | JoinKind::Anti, sorted: false, .. }
        | Operation::Lookup { matching: Matching::First | Matching::Last | Matching::All | Matching::Single, .. }
        | Operation::Filter { .. }
        | Operation::Derive { .. }
        | Operation::Project { .. } => &[0],
        _ => &[],
    }
}

/// `sides` holds the paths of the trees that are aggregated early.
fn rewrite(parts: &Parts, node: &Tree, sides: &[Vec<usize>]) -> Option<Rewrite> {
    let Operation::Aggregate { keys, measures, .. } = node.operation() else { return None };
    let origin = node.piece.origin;
    let mut early = vec![Vec::new(); sides.len()];
    let mut is_counted = vec![false; sides.len()];
    let mut late = Vec::new();
    for (position, measure) in measures.iter().enumerate() {
        let second = roll_up(measure, &parts.flow.columns, parts.feeds_scaling[origin.index()]);
        let is_home = |side: &Vec<usize>| {
            let holds = |expr: &Expr| expr.columns().all(|column| node.at(side).columns.contains(&column));
            second.is_some() && measure.expressions().all(|(_, expr)| holds(expr) && parts.is_safe(expr))
        };
        let home = sides.iter().position(is_home);
        let mut combined = measure.clone();
        if let Some(home) = home {
            let column = parts.spare(origin, 2 + position);
            early[home].push(Measure { column, ..measure.clone() });
            combined = Measure::new(measure.column, second?, vec![Expr::Column(column)]);
        }
        let ignores_copies = measure.distinct || matches!(&*measure.function, "min" | "max" | "bool_and" | "bool_or");
        for side in (0..sides.len()).filter(|side| !ignores_copies && Some(*side) != home) {
            if home.is_none() && measure.function == "sum" && has_big_integer(parts, measure) {
                return None;
            }
            is_counted[side] = true;
            combined = weighted(combined, second?, parts.spare(origin, side));
        }
        late.push(combined);
    }
    let last = Operation::Aggregate { keys: keys.clone(), measures: late, grouping_sets: Vec::new(), sorted: false };
    let mut tree = node.inputs[0].clone();
    for (side, (path, mut measures)) in sides.iter().zip(early).enumerate() {
        measures.extend(is_counted[side].then(|| Measure::new(parts.spare(origin, side), "count", Vec::new())));
        tree = widened(&tree, &path[1..], early_aggregate(node, &last, path, measures)?);
    }
    let piece = Piece::new(origin, Role::Step, last, Rows::Like(node.clone()), node.piece.is_safe);
    let tree = Node::new(piece, vec![tree]);
    let names: Vec<_> = sides.iter().map(|side| parts.name_of(node.at(side))).collect();
    let join = parts.name(node.at(&sides[0][..sides[0].len() - 1]).piece.origin);
    let what =
        format!("aggregate the rows of {} before {join}, and finish in {}", names.join(" and "), parts.name(origin));
    is_wired(&tree).then_some(Rewrite { tree, what })
}

fn has_big_integer(parts: &Parts, measure: &Measure) -> bool {
    measure.arguments.iter().flat_map(Expr::descendants).any(|part| match part {
        Expr::Column(column) => parts.flow.column(*column).data_type == Some(DataType::BigInt),
        Expr::Cast { to, .. } => *to == DataType::BigInt,
        _ => false,
    })
}

/// A sum or a count for which each row counts `weight` times.
fn weighted(measure: Measure, function: &str, weight: ColumnId) -> Measure {
    let weight = Expr::Column(weight);
    if measure.function != "count" {
        let arguments = measure.arguments.iter().map(|it| Expr::binary(Operator::Multiply, it.clone(), weight.clone()));
        return Measure { function: function.into(), arguments: arguments.collect(), ..measure };
    }
    let is_there = |value: Expr| Expr::unary(Operator::Not, Expr::unary(Operator::IsNull, value));
    let condition = Expr::all(measure.filter.into_iter().chain(measure.arguments.into_iter().map(is_there)));
    Measure {
        filter: Some(condition).filter(|it| *it != Expr::TRUE),
        ..Measure::new(measure.column, function, vec![weight])
    }
}

/// It groups by every column that a later step reads. `None` unless those are all keys of joins or of the last
/// aggregate, since nothing tells how many values another column has.
fn early_aggregate(node: &Tree, last: &Operation, path: &[usize], measures: Vec<Measure>) -> Option<Tree> {
    let side = node.at(path);
    let own = |columns: Vec<ColumnId>| -> BTreeSet<_> {
        columns.into_iter().filter(|it| side.columns.contains(it)).collect()
    };
    let (mut read, mut keys, mut joins) = (own(last.reads()), BTreeSet::new(), Vec::new());
    for step in (1..path.len()).rev().map(|length| node.at(&path[..length])) {
        if let Operation::Join { condition, .. } | Operation::Lookup { condition, .. } = step.operation() {
            let is_equality = |it: &&Expr| {
                matches!(it, Expr::Apply { operator: Operator::Equal | Operator::NotDistinct, arguments }
                    if arguments.iter().all(|side| side.as_column().is_some()))
            };
            let equated = own(condition.conjuncts().into_iter().filter(is_equality).flat_map(Expr::columns).collect());
            joins.extend((!equated.is_subset(&keys)).then(|| step.clone()));
            keys.extend(equated);
        }
        if !matches!(step.operation(), Operation::Project { .. }) {
            read.extend(own(step.operation().reads()));
        }
    }
    let grouped = own(last.keys().to_vec());
    let aggregate = (!grouped.is_subset(&keys)).then(|| node.clone());
    keys.extend(grouped);
    if joins.is_empty() || !read.is_subset(&keys) {
        return None;
    }
    let operation =
        Operation::Aggregate { keys: keys.into_iter().collect(), measures, grouping_sets: Vec::new(), sorted: false };
    let piece =
        Piece::new(node.piece.origin, Role::Added("partial"), operation, Rows::Groups { joins, aggregate }, true);
    Some(Node::new(piece, vec![side.clone()]))
}

/// The tree with an aggregate at a path, whose measures the projections on the way hand on.
fn widened(tree: &Tree, path: &[usize], aggregate: Tree) -> Tree {
    let Some((&port, rest)) = path.split_first() else { return aggregate };
    let made = aggregate.operation().writes();
    let input = widened(&tree.inputs[port], rest, aggregate);
    match tree.operation() {
        Operation::Project { columns } => {
            let columns = columns.iter().copied().filter(|it| input.columns.contains(it)).chain(made).collect();
            tree.with_operation(Operation::Project { columns }, vec![input])
        }
        _ => tree.with_input(port, input),
    }
}
