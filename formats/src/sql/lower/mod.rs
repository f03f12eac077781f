//! The meaning of one statement, as steps. Each statement is lowered in a builder of its own, and joins its flow only
//! if it is valid.

mod aggregate;
mod align;
mod control;
mod create;
mod cte;
mod deferred;
mod expr;
mod from;
mod function;
mod generator;
mod insert;
mod join;
mod literal;
mod measure;
mod merge;
mod pivot;
mod query;
mod record;
mod restrict;
mod returning;
mod scope;
mod select;
mod star;
mod statement;
mod subquery;
mod table_function;
mod target;
mod update;
mod upsert;
mod variable;

use std::collections::{HashMap, HashSet};

use braid_schema::{
    Assignment, Column, ColumnId, Diagnostic, Expr, FlowBuilder, MAX_EXPR_DEPTH, Operation, Operator, Step, StepId,
    Stream, Target,
};

use self::cte::Cte;
pub(super) use self::function::arguments;
use self::record::Records;
use self::scope::Scope;
use super::catalog::{Catalog, Table};
use super::dialect::Rules;
use crate::canvas::expression::not;

/// A message quotes this many characters of code.
const MAX_QUOTED: usize = 80;

type Outcome<T> = Result<T, Diagnostic>;

pub(super) struct Lowering<'a, 'e> {
    builder: FlowBuilder,
    catalog: &'a mut Catalog<'e>,
    rules: Rules,
    /// The enclosing query blocks, the innermost last.
    scopes: Vec<Scope>,
    ctes: Vec<Cte>,
    /// Each use of an enclosing block's column, with that block's position in `scopes`.
    correlations: Vec<(usize, ColumnId)>,
    /// The wildcard behind each column that was asked of one.
    wildcards: HashMap<ColumnId, ColumnId>,
    /// The columns that a wildcard is known to have, by their names in lower case.
    certain: HashMap<(ColumnId, String), ColumnId>,
    /// The columns that a select list names. Their tables must have them even if nothing uses their values.
    listed: Vec<ColumnId>,
    records: Records,
    /// The change at hand stands inside a query, which is to read what it returns.
    wants_returned: bool,
    returned: Option<Relation>,
    depth: usize,
    notes: Vec<Diagnostic>,
}

/// Rows with named columns. The step may carry other columns too.
#[derive(Clone)]
pub(super) struct Relation {
    pub step: StepId,
    pub columns: Vec<(String, ColumnId)>,
}

impl Relation {
    fn ids(&self) -> Vec<ColumnId> {
        let mut seen = HashSet::new();
        self.columns.iter().map(|(_, column)| *column).filter(|column| seen.insert(*column)).collect()
    }
}

impl<'a, 'e> Lowering<'a, 'e> {
    pub fn new(catalog: &'a mut Catalog<'e>) -> Self {
        Self {
            builder: FlowBuilder::default(),
            rules: catalog.rules,
            catalog,
            scopes: Vec::new(),
            ctes: Vec::new(),
            correlations: Vec::new(),
            wildcards: HashMap::new(),
            certain: HashMap::new(),
            listed: Vec::new(),
            records: Records::default(),
            wants_returned: false,
            returned: None,
            depth: 0,
            notes: Vec::new(),
        }
    }

    /// The steps, and what there is to say about them.
    pub fn finish(mut self) -> (FlowBuilder, Vec<Diagnostic>) {
        self.prune_sources(&[]);
        (self.builder, self.notes)
    }

    /// The same for a query whose last step must give just its columns, each once.
    pub fn finish_with(mut self, mut rows: Relation) -> (FlowBuilder, Vec<Diagnostic>, Relation) {
        let mut seen = HashSet::new();
        let mut copies = Vec::new();
        for (name, column) in rows.columns.iter_mut().filter(|(_, column)| !seen.insert(*column)) {
            let value = Expr::Column(std::mem::replace(column, self.builder.column(&*name)));
            copies.push(Assignment { column: *column, value });
        }
        rows.step = self.derive(rows.step, copies);
        let columns = rows.ids();
        self.prune_sources(&columns);
        if self.carried(rows.step).is_none_or(|count| count != columns.len()) {
            rows.step = self.add(Operation::Project { columns }, [rows.step]);
        }
        (self.builder, self.notes, rows)
    }

    /// How many columns a step gives, where a walk up a chain of simple steps tells.
    fn carried(&self, mut step: StepId) -> Option<usize> {
        let inputs: HashMap<_, _> = self.builder.flow.edges.iter().map(|edge| (edge.to, edge.from)).collect();
        let mut count = 0;
        loop {
            let operation = &self.builder.flow.step(step).operation;
            count += operation.writes().len();
            match operation {
                Operation::Source { .. } | Operation::Values { .. } | Operation::Union { .. } => return Some(count),
                Operation::Project { columns } | Operation::Aggregate { keys: columns, .. } => {
                    return Some(count + columns.len());
                }
                Operation::Join { .. } | Operation::Lookup { .. } => return None,
                _ => step = *inputs.get(&step)?,
            }
        }
    }

    /// A source starts with all its table's columns, and keeps those that something uses or names.
    fn prune_sources(&mut self, kept: &[ColumnId]) {
        let mut used = self.used_columns();
        used.extend(kept.iter().chain(&self.listed));
        for step in &mut self.builder.flow.steps {
            if let Operation::Source { columns, .. } | Operation::Target(Target { returns: columns, .. }) =
                &mut step.operation
            {
                columns.retain(|column| used.contains(column));
            }
        }
    }

    fn used_columns(&self) -> HashSet<ColumnId> {
        let mut used = HashSet::new();
        for Step { operation, .. } in &self.builder.flow.steps {
            used.extend(operation.reads());
            used.extend(operation.expressions().into_iter().flat_map(|(_, expr)| expr.outer_columns()));
        }
        used
    }

    fn add(&mut self, operation: Operation, inputs: impl IntoIterator<Item = StepId>) -> StepId {
        let name = match &operation {
            Operation::Source { dataset, .. } => format!("read {}", dataset.name),
            Operation::Target(target) => format!("write {}", target.dataset.name),
            Operation::Call(call) => format!("call {}", call.callee),
            Operation::Values { .. } => "values".to_owned(),
            Operation::Expand { .. } => "expand".to_owned(),
            other => other.kind().name().to_lowercase(),
        };
        self.builder.add(Step::new(name, operation), inputs.into_iter().map(Stream::from))
    }

    /// Reads all of a table. Also gives a wildcard, for the names that its definition lacks.
    fn source(&mut self, table: &Table) -> (Relation, ColumnId) {
        let add = |column: Column| (column.name.clone(), self.builder.flow.add_column(column));
        let columns: Vec<_> = self.catalog.columns(table).into_iter().map(add).collect();
        let mut ids: Vec<_> = columns.iter().map(|(_, column)| *column).collect();
        let wildcard = ids.iter().copied().find(|column| self.is_wildcard(*column)).unwrap_or_else(|| {
            ids.push(self.builder.column(Column::WILDCARD));
            ids[ids.len() - 1]
        });
        let step = self.add(Operation::Source { dataset: table.dataset.clone(), columns: ids }, []);
        (Relation { step, columns }, wildcard)
    }

    fn one_row(&mut self) -> StepId {
        self.add(Operation::Values { columns: Vec::new(), rows: vec![Vec::new()], repeat: None }, [])
    }

    fn filter(&mut self, input: StepId, conditions: Vec<Expr>) -> StepId {
        if conditions.is_empty() {
            input
        } else {
            self.add(Operation::Filter { condition: Expr::all(conditions) }, [input])
        }
    }

    fn derive(&mut self, input: StepId, assignments: Vec<Assignment>) -> StepId {
        if assignments.is_empty() {
            input
        } else {
            self.add(Operation::Derive { assignments, drops: Vec::new() }, [input])
        }
    }

    /// Rows with these columns. A value that is no bare column is computed.
    fn compute(&mut self, input: StepId, values: Vec<(String, Expr)>) -> Relation {
        let mut assignments = Vec::new();
        let mut columns = Vec::new();
        for (name, value) in values {
            let column = value.as_column().unwrap_or_else(|| {
                let column = self.builder.column(&name);
                assignments.push(Assignment { column, value });
                column
            });
            columns.push((name, column));
        }
        Relation { step: self.derive(input, assignments), columns }
    }

    /// Code whose meaning the model cannot hold. The rest of its statement is understood.
    fn unread(&mut self, code: impl ToString, reads: Vec<Expr>) -> Expr {
        let text = code.to_string();
        let start: String = text.chars().take(MAX_QUOTED).collect();
        let message = format!("{start}{} is not understood", if start.len() < text.len() { "..." } else { "" });
        self.notes.push(Diagnostic::warning("UNKNOWN_EXPRESSION", message));
        Expr::Unknown { text, reads }
    }

    fn is_wildcard(&self, column: ColumnId) -> bool {
        self.builder.flow.column(column).is_wildcard()
    }

    /// Counts one level of the syntax tree, which postfix operators can make deeper than its parentheses.
    fn nested<T>(&mut self, lower: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        if self.depth >= MAX_EXPR_DEPTH {
            return Err(Diagnostic::warning(
                "LIMIT_EXCEEDED",
                format!("the SQL nests more than {MAX_EXPR_DEPTH} deep"),
            ));
        }
        self.depth += 1;
        let outcome = lower(self);
        self.depth -= 1;
        outcome
    }
}

fn unsupported<T>(what: impl std::fmt::Display) -> Outcome<T> {
    Err(Diagnostic::warning("UNSUPPORTED_SQL", format!("{what} is not supported")))
}

fn invalid<T>(problem: impl Into<String>) -> Outcome<T> {
    Err(Diagnostic::warning("INVALID_SQL", problem))
}

fn unknown(text: impl ToString, reads: Vec<Expr>) -> Expr {
    Expr::Unknown { text: text.to_string(), reads }
}

/// True where the condition is false or NULL.
fn not_true(condition: Expr) -> Expr {
    not(Expr::binary(Operator::NotDistinct, condition, Expr::TRUE))
}
