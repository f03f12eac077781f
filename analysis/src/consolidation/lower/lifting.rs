//! Lifts conditions over a step that they commute with, so that requirements which filter differently can share it.
//!
//! Before: `orders -> filter(day < 20) -> lookup(customer)`
//! After:  `orders -> lookup(customer) -> filter(day < 20)`
//!
//! The step is a derivation, the first input of a lookup or of a left, semi or anti join, or a `UNION ALL` that has the
//! condition on every input. It may then see more rows, so it must not be able to fail on any. The layout moves back
//! ahead of the step whatever all its users have in common.

use std::rc::Rc;
use std::sync::Arc;

use braid_schema::{ColumnId, Expr, JoinKind, Matching, Operation, SetOperator, StepId, UnionColumn};

use super::Lowering;
use super::blocks::Closed;
use super::rows::{Input, Names, Pending, Rows, substituted};
use crate::consolidation::Reach;
use crate::consolidation::condition::Conjunct;
use crate::rewrite::is_safe;

/// The most steps that one condition is lifted over.
const MAX_LIFTS: u8 = 16;

impl Lowering<'_> {
    /// Takes out of the inputs the conditions that can follow the step. Those of a union are in the flow's own columns.
    pub(super) fn lift(
        &self,
        step: StepId,
        operation: &Operation,
        rows: &[Rows],
        inputs: &mut [Closed],
    ) -> Vec<Pending> {
        let has_ports = self.topology.outgoing(step).iter().any(|edge| edge.output.is_some());
        let can_fail = || !operation.expressions().iter().all(|(_, expr)| is_safe(&self.flow.columns, expr));
        if self.privacy.is_private(step) || has_ports || can_fail() {
            return Vec::new();
        }
        match operation {
            Operation::Lookup { matching: Matching::Single, .. } => Vec::new(),
            Operation::Derive { .. }
            | Operation::Lookup { .. }
            | Operation::Join { kind: JoinKind::Left | JoinKind::Semi | JoinKind::Anti, sorted: false, .. } => {
                let liftable = inputs[0].conditions.extract_if(.., |(_, pending)| self.is_liftable(pending));
                liftable.map(|(conjunct, pending)| lifted(pending, vec![conjunct])).collect()
            }
            Operation::Union { operator: SetOperator::UnionAll, columns } => self.factorize(columns, rows, inputs),
            _ => Vec::new(),
        }
    }

    /// A condition on one input alone, as it stands after that input's columns have been copied.
    pub(super) fn lifted_over_alias(&mut self, input: &Input, pending: &Pending) -> Pending {
        let beneath = self.is_liftable(pending).then(|| self.conjunct(std::slice::from_ref(input), pending));
        lifted(pending.clone(), beneath.into_iter().collect())
    }

    fn is_liftable(&self, pending: &Pending) -> bool {
        self.reach == Reach::All && pending.lifts < MAX_LIFTS && pending.expr.columns().next().is_some()
    }

    /// The conditions that every input has on the same columns of the union. These must have one known type on all
    /// inputs, or the union would convert the values.
    fn factorize(&self, columns: &[UnionColumn], rows: &[Rows], inputs: &mut [Closed]) -> Vec<Pending> {
        let data_type = |from: &Option<ColumnId>| self.flow.column((*from)?).data_type.as_ref();
        let is_uniform = |it: &&UnionColumn| {
            it.from.iter().all(|from| data_type(from).is_some() && data_type(from) == data_type(&it.from[0]))
        };
        let uniform: Vec<_> = columns.iter().filter(is_uniform).collect();
        let on_union = |(port, input): (usize, &Closed)| -> Vec<Option<Expr>> {
            let made: Names =
                uniform.iter().filter_map(|it| Some((rows[port].names[&it.from[port]?], it.column))).collect();
            let translated = |(_, pending): &(_, Pending)| {
                (self.is_liftable(pending) && pending.expr.columns().all(|column| made.contains_key(&column)))
                    .then(|| substituted(&pending.expr, &made).normalize(&|column| column.0.to_string()))
            };
            input.conditions.iter().map(translated).collect()
        };
        let mut translated: Vec<_> = inputs.iter().enumerate().map(on_union).collect();
        let mut factors = Vec::new();
        for expr in translated[0].clone().into_iter().flatten() {
            let find = |port: &Vec<Option<Expr>>| port.iter().position(|it| it.as_ref() == Some(&expr));
            let Some(positions) = translated.iter().map(find).collect::<Option<Vec<_>>>() else { continue };
            let take = |(port, position): (usize, usize)| {
                translated[port].remove(position);
                inputs[port].conditions.remove(position)
            };
            let (beneath, pendings): (Vec<_>, Vec<Pending>) = positions.into_iter().enumerate().map(take).unzip();
            let highest = pendings.into_iter().max_by_key(|pending| pending.lifts);
            factors.extend(highest.map(|pending| lifted(Pending { expr: Rc::new(expr), ..pending }, beneath)));
        }
        factors
    }
}

fn lifted(pending: Pending, beneath: Vec<Arc<Conjunct>>) -> Pending {
    Pending { beneath, lifts: pending.lifts.saturating_add(1), ..pending }
}
