//! The steps of a layout, each with what it does for all requirements together.

use std::collections::hash_map::Entry;

use braid_schema::{Assignment, Column, ColumnId, Expr, JoinKind, Measure, Operation};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Member, Note};
use crate::consolidation::condition::{conjunction, keys};
use crate::consolidation::key::Key;
use crate::consolidation::layout::{Layout, Tap, Work};
use crate::consolidation::logical::Body;
use crate::rewrite::map_columns_in_place;

#[derive(Default)]
pub(super) struct Graph {
    pub columns: Vec<Column>,
    pub nodes: FxHashMap<Key, Merged>,
    /// The aggregates that have yet to be made to read a finer one.
    roll_ups: FxHashSet<Key>,
    /// For the column of a measure, the function that combines its partial values.
    combiners: FxHashMap<ColumnId, &'static str>,
}

pub(super) struct Merged {
    pub inputs: Vec<Tap>,
    pub body: Body,
    pub note: Note,
}

impl Graph {
    pub fn merge(layout: &Layout, members: &[Member<'_>]) -> Self {
        let mut graph = Self::default();
        let mut column_ids: FxHashMap<Key, ColumnId> = FxHashMap::default();
        let mut bodies: FxHashMap<Key, Body> = FxHashMap::default();
        let mut made = FxHashSet::default();
        for Member { logical, .. } in members {
            let intern = |(key, column): &(Key, Column)| {
                *column_ids.entry(*key).or_insert_with(|| graph.add_column(column.clone()))
            };
            let ids: Vec<ColumnId> = logical.columns.iter().map(intern).collect();
            for (column, function) in &logical.roll_ups {
                graph.combiners.entry(column_ids[column]).or_insert(function);
            }
            for node in &logical.nodes {
                let mut body = node.body.clone();
                renumber(&mut body, &ids);
                // An equal node, or this one, may make a column already.
                retain_columns(&mut body, |column| made.insert(column));
                match bodies.entry(node.key) {
                    Entry::Occupied(known) => absorb(known.into_mut(), body),
                    Entry::Vacant(new) => _ = new.insert(body),
                }
            }
        }
        let expr = |conditions| conjunction(conditions, &|column| column_ids[&column]);
        for (step, inputs) in layout.steps() {
            let (body, note) = match &step.work {
                Work::Node => (bodies.remove(&step.key), Note::default()),
                Work::RollUp => {
                    graph.roll_ups.insert(step.key);
                    (bodies.remove(&step.key), Note { is_roll_up: true, ..Note::default() })
                }
                Work::Join(conditions) => {
                    let join = Operation::Join { kind: JoinKind::Inner, condition: expr(conditions), sorted: false };
                    (Some(Body::Operation(join)), Note { conditions: keys(conditions), ..Note::default() })
                }
                Work::Filter { conditions, is_residual } => {
                    let note = Note { conditions: keys(conditions), is_residual: *is_residual, is_roll_up: false };
                    (Some(Body::Operation(Operation::Filter { condition: expr(conditions) })), note)
                }
            };
            graph.nodes.extend(body.map(|body| (step.key, Merged { inputs, body, note })));
        }
        graph
    }

    /// If the step is to read a finer aggregate, that one gets its measures, and it combines their values.
    pub fn roll_up(&mut self, step: Key) {
        let Some(mut coarse) = self.roll_ups.take(&step).and_then(|step| self.nodes.remove(&step)) else { return };
        let finer = self.nodes.get_mut(&coarse.inputs[0].step).map(|finer| &mut finer.body);
        if let Body::Merging(Operation::Aggregate { measures, .. }) = &mut coarse.body
            && let Some(Body::Merging(Operation::Aggregate { measures: partials, .. })) = finer
        {
            for measure in measures {
                let is_alike = |it: &&Measure| Measure { column: measure.column, ..(*it).clone() } == *measure;
                let partial = partials.iter().find(is_alike).map(|it| it.column).unwrap_or_else(|| {
                    let column = ColumnId(self.columns.len() as u32);
                    self.columns.push(Column::named(format!("partial_{}", self.columns[measure.column.index()].name)));
                    partials.push(Measure { column, ..measure.clone() });
                    column
                });
                *measure = Measure::new(measure.column, self.combiners[&measure.column], vec![Expr::Column(partial)]);
            }
        }
        self.nodes.insert(step, coarse);
    }

    fn add_column(&mut self, column: Column) -> ColumnId {
        self.columns.push(column);
        ColumnId(self.columns.len() as u32 - 1)
    }
}

fn renumber(body: &mut Body, ids: &[ColumnId]) {
    let map_assignment = |assignment: &mut Assignment| {
        assignment.column = ids[assignment.column.index()];
        map_columns_in_place(&mut assignment.value, |column| ids[column.index()]);
    };
    match body {
        Body::Operation(operation) | Body::Merging(operation) => {
            operation.map_columns(&mut |column| ids[column.index()])
        }
        Body::Alias(assignments) => assignments.iter_mut().for_each(map_assignment),
        Body::Select { kept, renamed } => {
            kept.iter_mut().for_each(|column| *column = ids[column.index()]);
            renamed.iter_mut().for_each(map_assignment);
        }
    }
}

/// Has a merging node or an alias make only some of its columns.
pub(super) fn retain_columns(body: &mut Body, mut keeps: impl FnMut(ColumnId) -> bool) {
    use Operation::{Aggregate, Derive, Source, Union, Window};
    match body {
        Body::Merging(Source { columns, .. }) => columns.retain(|column| keeps(*column)),
        Body::Alias(assignments) | Body::Merging(Derive { assignments, .. }) => {
            assignments.retain(|it| keeps(it.column))
        }
        Body::Merging(Aggregate { measures, .. }) => measures.retain(|measure| keeps(measure.column)),
        Body::Merging(Window { functions }) => functions.retain(|function| keeps(function.measure.column)),
        Body::Merging(Union { columns, .. }) => columns.retain(|column| keeps(column.column)),
        _ => {}
    }
}

fn absorb(known: &mut Body, other: Body) {
    use Operation::{Aggregate, Derive, Source, Union, Window};
    match (known, other) {
        (Body::Alias(assignments), Body::Alias(more)) => assignments.extend(more),
        (Body::Merging(known), Body::Merging(other)) => match (known, other) {
            (Source { columns, .. }, Source { columns: more, .. }) => columns.extend(more),
            (Derive { assignments, .. }, Derive { assignments: more, .. }) => assignments.extend(more),
            (Aggregate { measures, .. }, Aggregate { measures: more, .. }) => measures.extend(more),
            (Window { functions }, Window { functions: more }) => functions.extend(more),
            (Union { columns, .. }, Union { columns: more, .. }) => columns.extend(more),
            _ => {}
        },
        _ => {}
    }
}
