//! The rows on an edge, described as a block that is still open to more joins and filters.

use std::rc::Rc;
use std::sync::Arc;

use braid_schema::{Assignment, ColumnId, Expr, StepId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Lowering;
use crate::consolidation::condition::Conjunct;
use crate::consolidation::key::{Key, key};
use crate::consolidation::logical::Body;
use crate::consolidation::site::{Ask, Port, Site};
use crate::rewrite::map_columns;

/// A block is closed at these sizes, and becomes one input of the next.
const MAX_INPUTS: usize = 32;
const MAX_CONJUNCTS: usize = 128;

/// The logical column that each column of the flow stands for.
pub(super) type Names = FxHashMap<ColumnId, ColumnId>;

#[derive(Clone)]
pub(super) struct Rows {
    pub inputs: Vec<Input>,
    pub conjuncts: Vec<Pending>,
    pub names: Names,
}

#[derive(Clone)]
pub(super) struct Input {
    pub site: Arc<Site>,
    /// The nodes at which its columns start. Two inputs can have a column in common only if they have one of these.
    roots: Rc<FxHashSet<Key>>,
    pub columns: Rc<FxHashSet<ColumnId>>,
}

/// A condition of an open block.
#[derive(Clone)]
pub(super) struct Pending {
    pub expr: Rc<Expr>,
    pub origin: StepId,
    /// See [`Conjunct::beneath`].
    pub beneath: Vec<Arc<Conjunct>>,
    /// How many steps it has been lifted over.
    pub lifts: u8,
}

impl Rows {
    /// Those of a site that meet the conditions which were lifted over its step.
    pub fn new(site: Arc<Site>, roots: FxHashSet<Key>, names: Names, lifted: Vec<Pending>) -> Self {
        let columns = Rc::new(names.values().copied().chain(lifted.iter().flat_map(|it| it.expr.columns())).collect());
        Self { inputs: vec![Input { site, roots: Rc::new(roots), columns }], conjuncts: lifted, names }
    }

    /// All the rows of another site, which has the same columns.
    pub fn on(self, site: Arc<Site>) -> Self {
        Self::new(site, self.roots().collect(), self.names, Vec::new())
    }

    pub fn roots(&self) -> impl Iterator<Item = Key> {
        self.inputs.iter().flat_map(|input| input.roots.iter().copied())
    }

    /// With these bare columns assigned, and only the columns of `output`.
    pub fn renamed(mut self, assignments: &[Assignment], output: &[ColumnId]) -> Self {
        for Assignment { column, value } in assignments {
            self.names.extend(value.as_column().map(|from| (*column, self.names[&from])));
        }
        self.names = output.iter().map(|column| (*column, self.names[column])).collect();
        self
    }
}

impl Lowering<'_> {
    pub(super) fn filter(&mut self, rows: Rows, condition: &Expr, origin: StepId) -> Rows {
        let rows = if rows.conjuncts.len() >= MAX_CONJUNCTS { self.settle(rows) } else { rows };
        self.add_conditions(rows, condition, origin)
    }

    pub(super) fn add_conditions(&self, mut rows: Rows, condition: &Expr, origin: StepId) -> Rows {
        for conjunct in condition.conjuncts() {
            let expr = Rc::new(substituted(conjunct, &rows.names));
            rows.conjuncts.push(Pending { expr, origin, beneath: Vec::new(), lifts: 0 });
        }
        rows
    }

    pub(super) fn join(&mut self, mut left: Rows, mut right: Rows) -> Rows {
        if left.inputs.len() + right.inputs.len() > MAX_INPUTS {
            (left, right) = (self.settle(left), self.settle(right));
        }
        let right = self.apart_from(&left, right);
        left.inputs.extend(right.inputs);
        left.conjuncts.extend(right.conjuncts);
        left.names.extend(right.names);
        left
    }

    /// The same rows without a column that `other` might have too.
    pub(super) fn apart_from(&mut self, other: &Rows, mut rows: Rows) -> Rows {
        let mut taken: FxHashSet<Key> = other.roots().collect();
        let clashing: Vec<_> =
            (0..rows.inputs.len()).filter(|it| !rows.inputs[*it].roots.is_disjoint(&taken)).collect();
        taken.extend(rows.roots());
        for position in clashing {
            let input = rows.inputs[position].clone();
            let mut copy = 0_u32;
            let alias = loop {
                let alias = key(("alias", input.site.key, copy));
                if taken.insert(alias) {
                    break alias;
                }
                copy += 1;
            };
            let mut columns: Vec<_> = input.columns.iter().copied().collect();
            columns.sort_unstable();
            let copies: Names = columns.iter().map(|&old| (old, self.columns.copy(alias, old))).collect();
            let assignments = columns.iter().map(|old| Assignment { column: copies[old], value: Expr::Column(*old) });
            let site = self.add(alias, vec![Ask::all(&input.site)], Body::Alias(assignments.collect()));
            for pending in &mut rows.conjuncts {
                if pending.expr.columns().all(|column| input.columns.contains(&column)) {
                    *pending = self.lifted_over_alias(&input, pending);
                }
                pending.expr = Rc::new(substituted(&pending.expr, &copies));
            }
            let columns = Rc::new(copies.values().copied().collect());
            rows.inputs[position] = Input { site, roots: Rc::new(FxHashSet::from_iter([alias])), columns };
            rows.names.values_mut().for_each(|name| *name = *copies.get(name).unwrap_or(name));
        }
        rows
    }

    /// Closes the block, so that the rows are all those of one site.
    pub(super) fn settle(&mut self, rows: Rows) -> Rows {
        if rows.inputs.len() == 1 && rows.conjuncts.is_empty() {
            return rows;
        }
        let site = Site::relay(None, self.ask(&rows), Port::default());
        rows.on(site)
    }
}

pub(super) fn substituted(expr: &Expr, names: &Names) -> Expr {
    map_columns(expr, |column| *names.get(&column).unwrap_or(&column))
}
