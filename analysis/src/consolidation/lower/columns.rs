//! The columns of a logical form, and keys for whatever mentions them.

use std::collections::hash_map::Entry;

use braid_schema::{Column, ColumnId, Expr, Literal, Measure, Operation, Operator};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::consolidation::condition::{Conjunct, Form};
use crate::consolidation::implication::Scale;
use crate::consolidation::key::{Key, key};
use crate::rewrite::map_columns;

/// Stands for a column that an operation makes, until the operation's key has given it one.
pub(super) const UNMADE: ColumnId = ColumnId(u32::MAX);

#[derive(Default)]
pub(super) struct Columns {
    list: Vec<(Key, Column)>,
    ids: FxHashMap<Key, ColumnId>,
    /// Of a shared column it follows from what the column means, so that all requirements agree on it.
    scales: FxHashMap<ColumnId, Scale>,
    /// Those whose name no other requirement can choose.
    named: FxHashSet<ColumnId>,
    /// Those that a correlated step reads and no step has made yet.
    awaited: FxHashSet<ColumnId>,
}

impl Columns {
    pub fn make(&mut self, key: Key, column: &Column) -> ColumnId {
        let id = self.intern(key, column).0;
        self.awaited.remove(&id);
        id
    }

    /// Makes a column that has this name in every multi-flow.
    pub fn make_named(&mut self, key: Key, column: &Column) -> ColumnId {
        let id = self.make(key, column);
        self.named.insert(id);
        self.scales.extend(column.data_type.as_ref().and_then(Scale::of).map(|scale| (id, scale)));
        id
    }

    /// Makes an alias's copy of a column.
    pub fn copy(&mut self, alias: Key, old: ColumnId) -> ColumnId {
        let new = self.make(key((alias, self.key(old))), &self.column(old).clone());
        self.scales.extend(self.scales.get(&old).map(|scale| (new, *scale)));
        new
    }

    /// Works out the scales of the columns that a shared step makes.
    pub fn note_scales(&mut self, operation: &Operation) {
        let of_measure = |measure: &Measure| match measure.function.as_str() {
            "count" | "row_number" | "rank" | "dense_rank" | "sum" | "avg" => Some(Scale::ANY_NUMBER),
            "min" | "max" => self.scale(measure.arguments.first()?),
            _ => None,
        };
        let scales: Vec<_> = match operation {
            Operation::Derive { assignments, .. } => assignments.iter().map(|it| self.scale(&it.value)).collect(),
            Operation::Aggregate { measures, .. } => measures.iter().map(of_measure).collect(),
            Operation::Window { functions } => functions.iter().map(|it| of_measure(&it.measure)).collect(),
            Operation::Union { columns, .. } => {
                let scale = |from: &Option<ColumnId>| self.scales.get(from.as_ref()?).copied();
                let shared =
                    |from: &[_]| scale(&from[0]).filter(|first| from.iter().all(|it| scale(it) == Some(*first)));
                columns.iter().map(|column| shared(&column.from)).collect()
            }
            _ => Vec::new(),
        };
        self.scales.extend(operation.writes().into_iter().zip(scales).filter_map(|(id, scale)| Some((id, scale?))));
    }

    pub fn scale(&self, expr: &Expr) -> Option<Scale> {
        match expr {
            Expr::Column(column) => self.scales.get(column).copied(),
            Expr::Cast { to, .. } => Scale::of(to),
            Expr::Literal(Literal::Number(_)) => Some(Scale::ANY_NUMBER),
            Expr::Function { name, .. } if name == "extract" || name == "length" => Some(Scale::ANY_NUMBER),
            Expr::Apply {
                operator: Operator::Add | Operator::Subtract | Operator::Multiply | Operator::Divide,
                arguments,
            } => {
                arguments.iter().all(|it| matches!(self.scale(it), Some(Scale::Number(_)))).then_some(Scale::ANY_NUMBER)
            }
            _ => None,
        }
    }

    /// A column that some step makes, earlier or later.
    pub fn refer_to(&mut self, key: Key, column: &Column) -> ColumnId {
        let (id, is_new) = self.intern(key, column);
        self.awaited.extend(is_new.then_some(id));
        id
    }

    fn intern(&mut self, key: Key, column: &Column) -> (ColumnId, bool) {
        match self.ids.entry(key) {
            Entry::Occupied(known) => (*known.get(), false),
            Entry::Vacant(new) => {
                self.list.push((key, column.clone()));
                (*new.insert(ColumnId(self.list.len() as u32 - 1)), true)
            }
        }
    }

    pub fn is_made(&self, key: Key) -> bool {
        self.ids.get(&key).is_some_and(|id| !self.awaited.contains(id))
    }

    pub fn is_named(&self, id: ColumnId, name: &str) -> bool {
        self.named.contains(&id) && self.column(id).name == name
    }

    pub fn key(&self, id: ColumnId) -> Key {
        self.list[id.index()].0
    }

    pub fn column(&self, id: ColumnId) -> &Column {
        &self.list[id.index()].1
    }

    pub fn sort(&self, ids: &mut Vec<ColumnId>) {
        ids.sort_unstable_by_key(|id| self.key(*id));
        ids.dedup();
    }

    pub fn normalize(&self, expr: &Expr) -> Expr {
        expr.normalize(&|id| self.key(id).to_string())
    }

    /// The expression with its columns numbered as they occur, and their keys.
    pub fn portable(&self, expr: &Expr) -> (Expr, Vec<Key>) {
        let mut keys = Vec::new();
        let expr = map_columns(expr, |column| {
            keys.push(self.key(column));
            ColumnId(keys.len() as u32 - 1)
        });
        (expr, keys)
    }

    /// One of the flow's own conditions as a user would write it.
    pub fn spell(&self, conjunct: &Conjunct) -> String {
        let Form::Plain { expr, columns } = &conjunct.form else { return String::new() };
        let name = |position: ColumnId| self.column(self.ids[&columns[position.index()]]).name.to_lowercase();
        expr.normalize(&name).spell(&name)
    }

    /// Equal for operations in normal form that do the same to the same columns, in whichever flow.
    pub fn meaning(&self, mut operation: Operation) -> Key {
        let mut mentioned = Vec::new();
        operation.map_columns(&mut |id| {
            mentioned.push((id != UNMADE).then(|| self.key(id)));
            UNMADE
        });
        key((operation, mentioned))
    }

    /// Fails if a correlated step reads a column that nothing makes.
    pub fn finish(self) -> Option<Vec<(Key, Column)>> {
        self.awaited.is_empty().then_some(self.list)
    }
}
