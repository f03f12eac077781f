//! Changes the order in which a router tests its cases. Every row leaves by the port that it left by before.
//!
//! Before: `route(kind = 'rare' | kind = 'usual' | else)`
//! After:  `route(kind = 'usual' | kind = 'rare' | else)`
//!
//! Cases that a row may both meet keep their order, and move as one block with those between them. The default stays
//! last. Not applied when a case can fail for a row that an earlier one takes.

use braid_schema::{Expr, Operation, RouterCase, Routing};

use super::exclusion::Tests;
use super::merge_cases::{leading_value, substituted};
use super::parts::Parts;
use super::tree::{Node, Tree};

/// Every two cases are compared.
const MAX_CASES: usize = 256;

/// The blocks of a router's cases, which may be tested in any order.
pub(crate) fn case_blocks(parts: &Parts, node: &Node) -> Vec<Vec<RouterCase>> {
    let Operation::Router { routing: Routing::First, cases } = node.operation() else { return Vec::new() };
    let cases: Vec<_> = cases.iter().filter(|case| case.condition.is_some()).collect();
    let conditions: Vec<_> = cases.iter().flat_map(|case| &case.condition).collect();
    // What the first case works out for every row has failed already, if it fails.
    let known = conditions.first().and_then(|first| leading_value(first));
    let is_safe =
        |it: &&Expr| parts.is_safe(&known.map_or_else(|| (*it).clone(), |value| substituted(it, value, &Expr::NULL)));
    if cases.len() > MAX_CASES || !conditions.iter().all(is_safe) {
        return Vec::new();
    }
    let tests: Vec<_> = conditions.iter().map(|condition| Tests::of(&parts.flow.columns, condition)).collect();
    let (mut blocks, mut start, mut end) = (Vec::new(), 0, 0);
    for (position, own) in tests.iter().enumerate() {
        end = (end.max(position) + 1..tests.len())
            .rfind(|later| !own.excludes(&tests[*later]))
            .unwrap_or(end.max(position));
        if position == end {
            blocks.push(cases[start..=end].iter().copied().cloned().collect());
            start = end + 1;
        }
    }
    blocks
}

/// `blocks` holds those of [`case_blocks`] in any order.
pub(crate) fn reorder_cases(node: &Node, blocks: &[&[RouterCase]]) -> Tree {
    let mut operation = node.operation().clone();
    if let Operation::Router { cases, .. } = &mut operation {
        cases.retain(|case| case.condition.is_none());
        cases.splice(..0, blocks.concat());
    }
    node.with_operation(operation, node.inputs.clone())
}
