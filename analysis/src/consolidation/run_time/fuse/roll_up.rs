//! Serves several aggregates from one that groups by all their keys and marks, so that each row is measured once however
//! many members it belongs to. An average is taken as an exact sum divided by a count.

use std::collections::BTreeSet;

use braid_schema::{Column, ColumnId, DataType, Expr, Measure, Operation, Operator, StepId};

use super::{Fuser, Renaming, is_fusable};
use crate::rewrite::roll_up;

/// How many nodes upstream a column's derivation is looked for, to learn its type.
const MAX_DERIVATIONS: usize = 8;

/// The measures of both stages.
#[derive(Default)]
struct Stages {
    first: Vec<Measure>,
    second: Vec<Measure>,
}

impl Fuser<'_, '_> {
    pub(super) fn roll_up(&mut self, members: &[StepId]) -> Option<(StepId, Vec<StepId>)> {
        let is_aggregate = |member: &StepId| {
            matches!(self.graph[*member].operation(), Operation::Aggregate { .. })
                && is_fusable(self.graph, &self.graph[*member])
        };
        members.iter().all(is_aggregate).then_some(())?;
        let inputs = self.inputs(members, 0);
        let outer = vec![Renaming::new(); members.len()];
        let fused = self.fuse(&inputs, &outer)?;
        self.check_guards(members, &fused, &outer)?;
        let fused = self.tighten(fused, &inputs);

        let mut all_keys = BTreeSet::new();
        let mut stages = Stages::default();
        let mut seconds = Vec::new();
        for (&member, part) in members.iter().zip(&fused.parts) {
            let (keys, measures) = self.rewrite_aggregate(member, part, &Renaming::new())?;
            all_keys.extend(keys.iter().chain(&part.marks));
            let own_keys = self.graph[member].operation().keys().iter();
            let mut values: Vec<_> = own_keys.map(|key| (*key, Expr::Column(part.columns[key]))).collect();
            for measure in measures {
                values.push((measure.column, self.in_stages(&mut stages, &measure, fused.node, member)?));
            }
            seconds.push((aggregate(keys, std::mem::take(&mut stages.second)), values));
        }
        let shared = self.add_like(members[0], aggregate(all_keys, stages.first), &[fused.node]);
        let mut ends = Vec::new();
        for (((&member, input), part), (operation, values)) in members.iter().zip(inputs).zip(&fused.parts).zip(seconds)
        {
            let rows = self.graph[shared].rows * self.graph[input].rows / self.graph[fused.node].rows.max(1.0);
            let own = self.marked_rows(shared, part, rows);
            let second = self.add_like(member, operation, &[own]);
            self.graph[second].rows = self.graph[member].rows;
            ends.push(self.end(member, second, values));
        }
        Some((shared, ends))
    }

    /// A member's measure from those of the second stage.
    fn in_stages(&mut self, stages: &mut Stages, measure: &Measure, input: StepId, member: StepId) -> Option<Expr> {
        if measure.function == "avg" {
            let mut part = |function: &str| {
                self.in_stages(stages, &Measure { function: function.into(), ..measure.clone() }, input, member)
            };
            return Some(Expr::binary(Operator::Divide, part("sum")?, part("count")?));
        }
        let mut spelled_out = measure.clone();
        spelled_out.arguments.iter_mut().for_each(|argument| self.spell_out(argument, input));
        let second = roll_up(&spelled_out, &self.graph.columns, self.graph[member].feeds_scaling)?;
        let mut column = self.graph.columns[measure.column.index()].clone();
        if second.starts_with("sum") {
            column = Column { data_type: (second == "sum_counts").then_some(DataType::BigInt), ..column };
        }
        let partial = self.measure(&mut stages.first, measure.clone(), column.clone());
        let total = Measure::new(partial, second, vec![Expr::Column(partial)]);
        Some(Expr::Column(self.measure(&mut stages.second, total, column)))
    }

    /// Replaces the columns that are computed just before a node by what they are computed from.
    fn spell_out(&self, value: &mut Expr, node: StepId) {
        value.transform(&mut |part| {
            let upstream =
                std::iter::successors(Some(&self.graph[node]), |node| Some(&self.graph[node.inputs.first()?.from]));
            let derivation = upstream.take(MAX_DERIVATIONS).find_map(|node| match node.operation() {
                Operation::Derive { assignments, .. } => {
                    assignments.iter().find(|it| part.as_column() == Some(it.column))
                }
                _ => None,
            });
            if let Some(assignment) = derivation {
                *part = assignment.value.clone();
            }
        });
    }
}

fn aggregate(keys: BTreeSet<ColumnId>, measures: Vec<Measure>) -> Operation {
    Operation::Aggregate { keys: keys.into_iter().collect(), measures, grouping_sets: Vec::new(), sorted: false }
}
