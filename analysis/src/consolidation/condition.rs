//! Conditions in terms that all requirements have in common.

use std::sync::Arc;

use braid_schema::{ColumnId, Expr};

use super::implication::Claim;
use super::key::{Key, key};
use crate::rewrite::map_columns;

/// A conjunction, in key order.
pub(super) type Conditions = Vec<Arc<Conjunct>>;

/// A condition on the inputs of a block, which is deterministic and cannot fail.
#[derive(Debug)]
pub(super) struct Conjunct {
    /// It determines all the rest.
    pub key: Key,
    /// The keys of the inputs that it reads, sorted. A constant counts as reading the first.
    pub inputs: Vec<Key>,
    /// It equates a value of one input with a value of another.
    pub is_join_key: bool,
    /// If it may as well be tested ahead of the step that is its input: what it is on that step's first ports.
    pub beneath: Vec<Arc<Conjunct>>,
    pub claim: Claim,
    pub form: Form,
    pub depth: usize,
}

#[derive(Debug)]
pub(super) enum Form {
    /// The expression's column identities are positions in `columns`.
    Plain {
        expr: Expr,
        columns: Vec<Key>,
    },
    Any(Vec<Conditions>),
}

impl Conjunct {
    /// The disjunction of conjunctions, none of which is empty.
    pub fn any(alternatives: Vec<Conditions>) -> Arc<Self> {
        let parts = || alternatives.iter().flatten();
        let mut inputs: Vec<Key> = parts().flat_map(|part| &part.inputs).copied().collect();
        inputs.sort_unstable();
        inputs.dedup();
        let on_port = |port: usize| {
            let lowered = |all: &Conditions| sorted(all.iter().map(|part| part.beneath[port].clone()).collect());
            Self::any(alternatives.iter().map(lowered).collect())
        };
        Arc::new(Self {
            key: key(("any", alternatives.iter().map(keys).collect::<Vec<_>>())),
            inputs,
            is_join_key: false,
            beneath: (0..parts().map(|part| part.beneath.len()).min().unwrap_or(0)).map(on_port).collect(),
            claim: Claim::Any(alternatives.iter().map(claim).collect()),
            depth: parts().map(|part| part.depth).max().unwrap_or(0) + 2,
            form: Form::Any(alternatives),
        })
    }

    fn expr(&self, column: &impl Fn(Key) -> ColumnId) -> Expr {
        match &self.form {
            Form::Any(alternatives) => Expr::any(alternatives.iter().map(|all| conjunction(all, column))),
            Form::Plain { expr, columns } => map_columns(expr, |position| column(columns[position.index()])),
        }
    }
}

/// The conditions as an expression, given the identity of each column.
pub(super) fn conjunction(conditions: &Conditions, column: &impl Fn(Key) -> ColumnId) -> Expr {
    Expr::all(conditions.iter().map(|condition| condition.expr(column)))
}

pub(super) fn claim(conditions: &Conditions) -> Claim {
    Claim::All(conditions.iter().map(|condition| condition.claim.clone()).collect())
}

pub(super) fn keys(conditions: &Conditions) -> Vec<Key> {
    conditions.iter().map(|condition| condition.key).collect()
}

pub(super) fn sorted(mut conditions: Conditions) -> Conditions {
    conditions.sort_unstable_by_key(|condition| condition.key);
    conditions.dedup_by_key(|condition| condition.key);
    conditions
}
