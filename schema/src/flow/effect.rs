//! What an operation reads, writes and drops, and what it does with the order of rows.
//!
//! Rewrites, lineage, similarity tokens and lifters all rest on this one derivation.

use std::collections::HashSet;

use super::{ColumnId, JoinKind, Matching, Measure, Operation, Routing, SideEffect};
use crate::{Dataset, Expr};

/// Whether an expression's result goes into a column, or only steers rows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Role {
    Value,
    Control,
}

/// The order of a step's rows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Order {
    /// The step sets it.
    Gives,
    /// That of its first input.
    Keeps,
    Loses,
}

impl Operation {
    /// Every expression in it. Bare keys, such as an aggregate's, are not expressions: see [`Self::keys`].
    pub fn expressions(&self) -> Vec<(Role, &Expr)> {
        let value = |expr| (Role::Value, expr);
        let control = |expr| (Role::Control, expr);
        match self {
            Self::Values { rows, repeat, .. } => {
                rows.iter().flatten().map(value).chain(repeat.iter().map(control)).collect()
            }
            Self::Target(target) => {
                let fields = target.fields.iter().map(|field| value(&field.value));
                fields.chain(target.keys.iter().map(|key| control(&key.value))).collect()
            }
            Self::Filter { condition } | Self::Join { condition, .. } | Self::Lookup { condition, .. } => {
                vec![control(condition)]
            }
            Self::Derive { assignments, .. } | Self::Expand { assignments, .. } => {
                assignments.iter().map(|assignment| value(&assignment.value)).collect()
            }
            Self::Aggregate { measures, .. } => measures.iter().flat_map(Measure::expressions).collect(),
            Self::Window { functions } => functions
                .iter()
                .flat_map(|function| function.measure.expressions().chain(function.partition.iter().map(control)))
                .collect(),
            Self::Sort { keys } => keys.iter().map(|key| control(&key.value)).collect(),
            Self::Limit { count, offset } => count.iter().chain(offset).map(control).collect(),
            Self::Router { cases, .. } => cases.iter().flat_map(|case| &case.condition).map(control).collect(),
            Self::Call(call) => call.arguments.values().map(control).collect(),
            Self::Source { .. }
            | Self::Project { .. }
            | Self::Distinct { .. }
            | Self::Union { .. }
            | Self::Pass { .. }
            | Self::Opaque(_) => Vec::new(),
        }
    }

    pub fn expressions_mut(&mut self) -> Vec<&mut Expr> {
        match self {
            Self::Values { rows, repeat, .. } => rows.iter_mut().flatten().chain(repeat).collect(),
            Self::Target(target) => {
                let fields = target.fields.iter_mut().map(|field| &mut field.value);
                fields.chain(target.keys.iter_mut().map(|key| &mut key.value)).collect()
            }
            Self::Filter { condition } | Self::Join { condition, .. } | Self::Lookup { condition, .. } => {
                vec![condition]
            }
            Self::Derive { assignments, .. } | Self::Expand { assignments, .. } => {
                assignments.iter_mut().map(|assignment| &mut assignment.value).collect()
            }
            Self::Aggregate { measures, .. } => measures.iter_mut().flat_map(Measure::expressions_mut).collect(),
            Self::Window { functions } => functions
                .iter_mut()
                .flat_map(|function| function.measure.expressions_mut().chain(&mut function.partition))
                .collect(),
            Self::Sort { keys } => keys.iter_mut().map(|key| &mut key.value).collect(),
            Self::Limit { count, offset } => count.iter_mut().chain(offset).collect(),
            Self::Router { cases, .. } => cases.iter_mut().flat_map(|case| &mut case.condition).collect(),
            Self::Call(call) => call.arguments.values_mut().collect(),
            Self::Source { .. }
            | Self::Project { .. }
            | Self::Distinct { .. }
            | Self::Union { .. }
            | Self::Pass { .. }
            | Self::Opaque(_) => Vec::new(),
        }
    }

    /// Its expressions and all inside them, parents first.
    pub fn subexpressions(&self) -> impl Iterator<Item = &Expr> {
        self.expressions().into_iter().flat_map(|(_, expr)| expr.descendants())
    }

    /// What it holds in a language that Braid does not read: scripts, settings and parts of expressions.
    pub fn code(&self) -> impl Iterator<Item = &str> {
        let settings = if let Self::Opaque(opaque) = self { Some(opaque.settings.values()) } else { None };
        let unknown = self
            .subexpressions()
            .filter_map(|part| if let Expr::Unknown { text, .. } = part { Some(text) } else { None });
        settings.into_iter().flatten().chain(unknown).map(String::as_str)
    }

    /// The columns that it groups or de-duplicates by.
    pub fn keys(&self) -> &[ColumnId] {
        match self {
            Self::Aggregate { keys, .. } | Self::Distinct { keys, .. } => keys,
            _ => &[],
        }
    }

    /// The input columns that it names, sorted. A distinct without keys and an opaque step may depend on all the others.
    pub fn reads(&self) -> Vec<ColumnId> {
        let mut columns: Vec<_> = self.expressions().into_iter().flat_map(|(_, expr)| expr.columns()).collect();
        columns.extend(self.keys());
        match self {
            Self::Project { columns: kept } => columns.extend(kept),
            Self::Union { columns: made, .. } => columns.extend(made.iter().flat_map(|column| &column.from).flatten()),
            Self::Call(call) => columns.extend(call.inputs.iter().map(|binding| binding.column)),
            Self::Opaque(opaque) => columns.extend(&opaque.uses),
            _ => {}
        }
        columns.sort_unstable();
        columns.dedup();
        columns
    }

    /// The columns that it makes.
    pub fn writes(&self) -> Vec<ColumnId> {
        match self {
            Self::Source { columns, .. } | Self::Values { columns, .. } => columns.clone(),
            Self::Target(target) => target.returns.clone(),
            Self::Derive { assignments, .. } | Self::Expand { assignments, .. } => {
                assignments.iter().map(|assignment| assignment.column).collect()
            }
            Self::Lookup { matching: Matching::Exists(column) | Matching::Any(column), .. } => vec![*column],
            Self::Aggregate { measures, .. } => measures.iter().map(|measure| measure.column).collect(),
            Self::Window { functions } => functions.iter().map(|function| function.measure.column).collect(),
            Self::Union { columns, .. } => columns.iter().map(|column| column.column).collect(),
            Self::Call(call) => call.outputs.iter().map(|binding| binding.column).collect(),
            Self::Opaque(opaque) => opaque.adds.clone(),
            _ => Vec::new(),
        }
    }

    /// The columns of its rows, given those of each input. What is in an input and not here is dropped.
    pub fn output(&self, inputs: &[&[ColumnId]]) -> Vec<ColumnId> {
        let all_but = |drops: &[ColumnId]| -> Vec<ColumnId> {
            let mut seen: HashSet<_> = drops.iter().copied().collect();
            inputs.concat().into_iter().filter(|column| seen.insert(*column)).collect()
        };
        let mut columns = match self {
            Self::Source { .. } | Self::Values { .. } | Self::Union { .. } => Vec::new(),
            Self::Project { columns } | Self::Aggregate { keys: columns, .. } => columns.clone(),
            Self::Join { kind: JoinKind::Semi | JoinKind::Anti, .. }
            | Self::Lookup { matching: Matching::Exists(_) | Matching::Any(_), .. } => {
                inputs.first().map_or_else(Vec::new, |first| first.to_vec())
            }
            Self::Derive { drops, .. } | Self::Expand { drops, .. } if !drops.is_empty() => all_but(drops),
            Self::Call(call) => all_but(&call.drops),
            Self::Opaque(_) => all_but(&[]),
            _ => inputs.concat(),
        };
        columns.extend(self.writes());
        columns
    }

    /// Replaces every mention of a column, those that it makes and outer ones included. A call's body is left alone.
    pub fn map_columns(&mut self, map: &mut impl FnMut(ColumnId) -> ColumnId) {
        for expr in self.expressions_mut() {
            expr.transform(&mut |part| {
                if let Expr::Column(column) | Expr::Outer(column) = part {
                    *column = map(*column);
                }
            });
        }
        let bare: Vec<&mut ColumnId> = match self {
            Self::Source { columns, .. }
            | Self::Values { columns, .. }
            | Self::Project { columns }
            | Self::Distinct { keys: columns, .. } => columns.iter_mut().collect(),
            Self::Target(target) => target.returns.iter_mut().collect(),
            Self::Derive { assignments, drops } | Self::Expand { assignments, drops } => {
                assignments.iter_mut().map(|assignment| &mut assignment.column).chain(drops).collect()
            }
            Self::Lookup { matching: Matching::Exists(column) | Matching::Any(column), .. } => vec![column],
            Self::Aggregate { keys, measures, grouping_sets, .. } => {
                let made = measures.iter_mut().map(|measure| &mut measure.column);
                made.chain(keys).chain(grouping_sets.iter_mut().flatten()).collect()
            }
            Self::Window { functions } => functions.iter_mut().map(|function| &mut function.measure.column).collect(),
            Self::Union { columns, .. } => {
                columns.iter_mut().flat_map(|made| made.from.iter_mut().flatten().chain([&mut made.column])).collect()
            }
            Self::Call(call) => {
                let bound = call.inputs.iter_mut().chain(&mut call.outputs).map(|binding| &mut binding.column);
                bound.chain(&mut call.drops).collect()
            }
            Self::Opaque(opaque) => opaque.adds.iter_mut().chain(&mut opaque.uses).collect(),
            _ => Vec::new(),
        };
        for column in bare {
            *column = map(*column);
        }
    }

    pub fn datasets_read(&self) -> &[Dataset] {
        match self {
            Self::Source { dataset, .. } => std::slice::from_ref(dataset),
            Self::Opaque(opaque) => &opaque.reads,
            _ => &[],
        }
    }

    pub fn datasets_written(&self) -> &[Dataset] {
        match self {
            Self::Target(target) => std::slice::from_ref(&target.dataset),
            Self::Opaque(opaque) => &opaque.writes,
            _ => &[],
        }
    }

    /// Those that it reads, and then those that it writes.
    pub fn datasets(&self) -> impl Iterator<Item = &Dataset> {
        self.datasets_read().iter().chain(self.datasets_written())
    }

    /// In the order of [`Self::datasets`].
    pub fn datasets_mut(&mut self) -> impl Iterator<Item = &mut Dataset> {
        let (read, written): (&mut [Dataset], &mut [Dataset]) = match self {
            Self::Source { dataset, .. } => (std::slice::from_mut(dataset), &mut []),
            Self::Target(target) => (&mut [], std::slice::from_mut(&mut target.dataset)),
            Self::Opaque(opaque) => (&mut opaque.reads, &mut opaque.writes),
            _ => (&mut [], &mut []),
        };
        read.iter_mut().chain(written)
    }

    /// The variables in the names of its datasets, and then those in its expressions, with repeats.
    pub fn variables(&self) -> impl Iterator<Item = &str> {
        let in_expressions = self
            .subexpressions()
            .filter_map(|part| if let Expr::Variable(name) = part { Some(name.as_str()) } else { None });
        self.datasets().flat_map(Dataset::variables).chain(in_expressions)
    }

    /// Whether its rows can depend on the order of its input.
    pub fn needs_order(&self) -> bool {
        match self {
            Self::Aggregate { sorted, measures, .. } => *sorted || measures.iter().any(Measure::needs_order),
            Self::Distinct { sorted, keys } => *sorted || !keys.is_empty(),
            Self::Join { sorted, .. } => *sorted,
            Self::Window { functions } => functions.iter().any(|function| function.sorted),
            Self::Lookup { matching, .. } => matches!(matching, Matching::First | Matching::Last),
            Self::Router { routing, .. } => *routing == Routing::RoundRobin,
            Self::Limit { .. } | Self::Call(_) | Self::Opaque(_) => true,
            _ => false,
        }
    }

    pub fn order(&self) -> Order {
        match self {
            Self::Sort { .. } | Self::Values { .. } => Order::Gives,
            Self::Join { sorted: true, .. }
            | Self::Aggregate { sorted: true, .. }
            | Self::Distinct { sorted: true, .. } => Order::Keeps,
            Self::Window { functions } if functions.iter().all(|function| function.sorted) => Order::Keeps,
            Self::Target(_)
            | Self::Filter { .. }
            | Self::Derive { .. }
            | Self::Expand { .. }
            | Self::Project { .. }
            | Self::Lookup { .. }
            | Self::Limit { .. }
            | Self::Router { .. }
            | Self::Pass { .. } => Order::Keeps,
            _ => Order::Loses,
        }
    }

    /// Whether it does, or may do, something besides giving rows.
    pub fn has_side_effect(&self) -> bool {
        match self {
            Self::Pass { effect } => !matches!(effect, SideEffect::None | SideEffect::Start),
            Self::Target(_) | Self::Call(_) | Self::Opaque(_) => true,
            _ => false,
        }
    }
}

impl Measure {
    pub fn expressions(&self) -> impl Iterator<Item = (Role, &Expr)> {
        let steering = self.filter.iter().chain(self.order.iter().map(|key| &key.value));
        self.arguments.iter().map(|expr| (Role::Value, expr)).chain(steering.map(|expr| (Role::Control, expr)))
    }

    fn expressions_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        self.arguments.iter_mut().chain(&mut self.filter).chain(self.order.iter_mut().map(|key| &mut key.value))
    }

    /// Any function but the known symmetric ones may depend on the order of arrival.
    fn needs_order(&self) -> bool {
        const SYMMETRIC: &[&str] = &[
            "avg",
            "bool_and",
            "bool_or",
            "count",
            "max",
            "median",
            "min",
            "stddev_pop",
            "stddev_samp",
            "sum",
            "var_pop",
            "var_samp",
        ];
        self.order.is_empty() && !SYMMETRIC.contains(&self.function.as_str())
    }
}
