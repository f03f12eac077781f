//! Joins the inputs of adjacent inner joins in another order. Each condition goes to the first join that has its columns.
//!
//! Before: `join(join(orders, item), customer)`
//! After:  `join(join(orders, customer), item)`
//!
//! Not applied across an outer, semi or merge join, a join whose rows something else reads too, or a condition that can
//! fail; to a correlated input; or when a later step relies on the order of the rows.

use braid_schema::{Expr, JoinKind, Operation};

use super::demand::Reliance;
use super::parts::Parts;
use super::tree::{Node, Piece, Role, Rows, Share, Tree};

/// A bit for each of a group's inputs.
pub(crate) type Inputs = u64;

/// Adjacent inner joins, with the filters and projections between them.
pub(crate) struct JoinGroup<'a> {
    parts: &'a Parts,
    root: &'a Tree,
    pub inputs: Vec<&'a Tree>,
    conjuncts: Vec<(Expr, Share, Inputs)>,
}

impl<'a> JoinGroup<'a> {
    /// The group that ends in the node at this path, if one does.
    pub fn at(parts: &'a Parts, tree: &'a Tree, path: &[usize]) -> Option<Self> {
        let root = tree.at(path);
        let mut later = (0..path.len()).rev().map(|length| tree.at(&path[..length]));
        if !is_free_join(parts, root) || later.find(|it| !is_see_through(it)).is_some_and(|it| is_free_join(parts, it))
        {
            return None;
        }
        let mut group = Self { parts, root, inputs: Vec::new(), conjuncts: Vec::new() };
        group.collect(root);
        let mut columns: Vec<_> = group.inputs.iter().flat_map(|input| &input.columns).collect();
        columns.sort_unstable();
        if columns.windows(2).any(|pair| pair[0] == pair[1]) || group.inputs.len() > Inputs::BITS as usize {
            return None;
        }
        for (expr, _, read) in &mut group.conjuncts {
            let holder = |column| group.inputs.iter().position(|input| input.columns.contains(&column));
            *read = expr.columns().filter_map(holder).fold(0, |all, input| all | 1 << input).max(1);
        }
        Some(group)
    }

    pub fn may_reorder(&self, order: Reliance) -> bool {
        !order.binds(self.root.is_ordered)
    }

    fn collect(&mut self, node: &'a Tree) {
        let mut below = node;
        while is_see_through(below) {
            below = &below.inputs[0];
        }
        if !is_free_join(self.parts, below) {
            return self.inputs.push(node);
        }
        node.inputs.iter().for_each(|input| self.collect(input));
        self.conjuncts.extend(node.piece.conjuncts().into_iter().map(|(expr, share)| (expr, share, 0)));
    }

    /// Whether joining these two sets is no cross product.
    pub fn connects(&self, left: Inputs, right: Inputs) -> bool {
        self.conjuncts.iter().any(|(.., read)| read & !(left | right) == 0 && read & left != 0 && read & right != 0)
    }

    /// Joins two trees, each given with the inputs that it holds.
    pub fn join(&self, (left, on_left): (&Tree, Inputs), (right, on_right): (&Tree, Inputs)) -> Tree {
        let is_tested = |read: Inputs, side: Inputs| read & !side == 0 && side.count_ones() > 1;
        let is_due =
            |read: Inputs| read & !(on_left | on_right) == 0 && !is_tested(read, on_left) && !is_tested(read, on_right);
        let due = self.conjuncts.iter().filter(|(.., read)| is_due(*read));
        let conjuncts: Vec<_> = due.map(|(expr, share, _)| (expr.clone(), *share)).collect();
        // A join's name and measured time go with its condition.
        let is_join = |step: &_| matches!(self.parts.flow.step(*step).operation, Operation::Join { .. });
        let origin = conjuncts.iter().map(|(_, share)| share.step).find(is_join).unwrap_or(self.root.piece.origin);
        self.parts.inner_join(origin, conjuncts, vec![left.clone(), right.clone()])
    }

    /// A join of all inputs, without the columns that projections inside the group dropped.
    pub fn finish(&self, joined: Tree) -> Tree {
        if joined.columns.len() == self.root.columns.len() {
            return joined;
        }
        let operation = Operation::Project { columns: self.root.columns.clone() };
        Node::new(Piece::new(self.root.piece.origin, Role::Added("columns"), operation, Rows::All, true), vec![joined])
    }

    /// What an input is known by: where its rows come from.
    pub fn name(&self, input: usize) -> String {
        let first = self.inputs[input].nodes().find(|node| node.inputs.len() != 1);
        self.parts.name_of(first.unwrap_or(self.inputs[input]))
    }
}

fn is_free_join(parts: &Parts, node: &Node) -> bool {
    matches!(node.operation(), Operation::Join { kind: JoinKind::Inner, sorted: false, .. })
        && node.piece.is_safe
        && !parts.is_correlated(node)
}

fn is_see_through(node: &Node) -> bool {
    node.is_free_filter() || matches!(node.operation(), Operation::Project { .. })
}
