//! Calculations that several flows spell out alike, on columns of the same names.
//!
//! Every part of an expression is filed under a hash of its tree, so no two are compared.

use std::hash::{DefaultHasher, Hash, Hasher};

use braid_schema::{Expr, Flow, Operator, Step};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Repeat, RepeatKind};

use crate::findings::{Member, Place};

/// Functions, cases, casts and arithmetic. With fewer it is an idiom, and not worth a name.
const MIN_OPERATIONS: usize = 3;
const MIN_FLOWS: usize = 3;

struct Part<'a> {
    hash: u64,
    /// The hash of the expression that it is an argument of.
    parent: Option<u64>,
    flow: usize,
    step: &'a Step,
    expr: &'a Expr,
}

pub(super) fn find(flows: &[&Member]) -> Vec<Repeat> {
    let mut parts: Vec<_> = flows.par_iter().enumerate().flat_map_iter(|(at, it)| parts_of(at, &it.flow)).collect();
    parts.par_sort_by_key(|part| part.hash);
    let holders = |copies: &[Part<'_>]| copies.chunk_by(|a, b| a.flow == b.flow).count();
    let repeated: Vec<_> = parts.chunk_by(|a, b| a.hash == b.hash).filter(|it| holders(it) >= MIN_FLOWS).collect();
    let counts: FxHashMap<_, _> = repeated.iter().map(|copies| (copies[0].hash, holders(copies))).collect();
    // A part of a larger repeat is news only if more flows have it.
    let is_told = |copies: &[Part<'_>]| {
        copies.iter().any(|it| it.parent.and_then(|it| counts.get(&it)) == Some(&holders(copies)))
    };
    let news = repeated.into_iter().filter(|copies| !is_told(copies)).map(|copies| {
        let flow = &flows[copies[0].flow].flow;
        let text = copies[0].expr.spell(&|column| flow.column(column).name.clone());
        let places = copies.iter().map(|part| Place::of(&flows[part.flow].name, part.step));
        Repeat::new(RepeatKind::Expression, &text, true, places.collect())
    });
    news.collect()
}

fn parts_of(position: usize, flow: &Flow) -> Vec<Part<'_>> {
    let mut parts = Vec::new();
    for step in flow.enabled_steps() {
        for (_, expr) in step.operation.expressions() {
            file(expr, flow, &mut parts, &|hash, expr| Part { hash, parent: None, flow: position, step, expr });
        }
    }
    parts
}

/// Adds the parts that are large enough, children first, and gives the expression's hash and number of operations.
fn file<'a>(
    expr: &'a Expr,
    flow: &Flow,
    parts: &mut Vec<Part<'a>>,
    part: &dyn Fn(u64, &'a Expr) -> Part<'a>,
) -> (u64, usize) {
    let mut hasher = DefaultHasher::new();
    std::mem::discriminant(expr).hash(&mut hasher);
    match expr {
        Expr::Column(column) | Expr::Outer(column) => flow.column(*column).name.to_lowercase().hash(&mut hasher),
        Expr::Literal(_) | Expr::Variable(_) => expr.hash(&mut hasher),
        Expr::Apply { operator, .. } => operator.hash(&mut hasher),
        Expr::Function { name: text, .. } | Expr::Unknown { text, .. } => text.hash(&mut hasher),
        Expr::Cast { to, safe, .. } => (to, safe).hash(&mut hasher),
        Expr::Case { .. } => {}
    }
    // Comparisons and logic alone make the conditions of joins and filters, which recur by nature.
    let mut operations = match expr {
        Expr::Function { .. } | Expr::Case { .. } | Expr::Cast { .. } => 1,
        Expr::Apply { operator, .. } => usize::from(*operator >= Operator::Add),
        _ => 0,
    };
    let mut filed = Vec::new();
    for child in expr.children() {
        let (hash, inner) = file(child, flow, parts, part);
        hash.hash(&mut hasher);
        operations += inner;
        filed.extend((inner >= MIN_OPERATIONS).then(|| parts.len() - 1));
    }
    let hash = hasher.finish();
    filed.into_iter().for_each(|child| parts[child].parent = Some(hash));
    parts.extend((operations >= MIN_OPERATIONS).then(|| part(hash, expr)));
    (hash, operations)
}
