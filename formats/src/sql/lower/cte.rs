//! Common table expressions. Each is lowered once, however often it is read.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::ControlFlow;

use braid_schema::{ColumnId, Edge, Expr, StepId, WriteMode};
use sqlparser::ast::{self, SetExpr, SetQuantifier, Visit, visit_relations};

use super::query::Request;
use super::{Lowering, Outcome, Relation, unknown, unsupported};
use crate::sql::catalog::Table;
use crate::sql::name::{Name, same};
use crate::sql::syntax::TRAVERSAL;

pub(super) struct Cte {
    name: String,
    rows: Held,
}

enum Held {
    Steps {
        rows: Relation,
        is_read: bool,
    },
    /// A recursive one lives in a temporary table, which is complete after that step.
    Table(Table, StepId),
}

impl Lowering<'_, '_> {
    /// Runs `lower` with the query's `WITH` list in force. One that nothing reads makes no steps.
    pub(super) fn with_ctes<T>(
        &mut self,
        query: &ast::Query,
        lower: impl FnOnce(&mut Self) -> Outcome<T>,
    ) -> Outcome<T> {
        let before = self.ctes.len();
        if let Some(with) = &query.with {
            for (position, reads_itself) in self.needed(query, with) {
                let cte = &with.cte_tables[position];
                let mut rows = self.nested(|this| this.cte(cte, reads_itself, with.recursive))?;
                if let Some(clauses) = with.cte_tables.get(position + 1).filter(|it| it.alias.name.value == TRAVERSAL) {
                    rows = self.traversed(rows, clauses);
                }
                self.ctes.push(Cte { name: cte.alias.name.value.clone(), rows });
            }
        }
        let outcome = self.nested(lower);
        self.ctes.truncate(before);
        outcome
    }

    /// The positions of the queries to lower, each after those that it reads, and whether it reads itself.
    fn needed(&self, query: &ast::Query, with: &ast::With) -> Vec<(usize, bool)> {
        let name = |cte: &ast::Cte| cte.alias.name.value.to_lowercase();
        let positions: HashMap<_, _> = with.cte_tables.iter().map(name).zip(0..).collect();
        let among_list = |tables: HashSet<String>| {
            tables.iter().filter_map(|it| positions.get(it).copied()).collect::<BTreeSet<usize>>()
        };
        let mut pending = among_list(&tables_in(&query.body) | &tables_in(&query.order_by));
        let always = |cte: &ast::Cte| {
            matches!(*query.body, SetExpr::Table(_))
                || matches!(
                    *cte.query.body,
                    SetExpr::Insert(_)
                        | SetExpr::Update(_)
                        | SetExpr::Delete(_)
                        | SetExpr::Merge(_)
                        | SetExpr::Table(_)
                )
        };
        pending.extend(with.cte_tables.iter().zip(0..).filter(|(cte, _)| always(cte)).map(|(_, position)| position));
        let mut reads = BTreeMap::new();
        while let Some(position) = pending.pop_last() {
            // Only under `RECURSIVE` does a name mean a later query.
            let mut read = among_list(tables_in(&with.cte_tables[position].query));
            read.retain(|other| {
                with.recursive || *other < position || (*other == position && self.rules.recurses_unasked())
            });
            pending.extend(read.iter().filter(|other| **other != position && !reads.contains_key(*other)));
            reads.insert(position, read);
        }
        let mut order = Vec::new();
        while let Some(&first) = reads.keys().next() {
            let is_ready =
                |position: &usize| reads[position].iter().all(|it| it == position || !reads.contains_key(it));
            let next = reads.keys().copied().find(is_ready).unwrap_or(first);
            order.extend(reads.remove(&next).map(|read| (next, read.contains(&next))));
        }
        order
    }

    fn cte(&mut self, cte: &ast::Cte, reads_itself: bool, says_recursive: bool) -> Outcome<Held> {
        let names: Vec<_> = cte.alias.columns.iter().map(|column| column.name.value.clone()).collect();
        let name = &cte.alias.name.value;
        let mut query = &*cte.query;
        while let Some(inner) = bare(query) {
            query = inner;
        }
        let is_member = |part: &SetExpr| reads_itself && tables_in(part).contains(&name.to_lowercase());
        let (mut members, mut anchors, mut is_all) = (Vec::new(), Vec::new(), true);
        let mut first = &*query.body;
        while let SetExpr::SetOperation { left, op: ast::SetOperator::Union, set_quantifier, right } = first
            && is_member(first)
        {
            is_all &= *set_quantifier == SetQuantifier::All;
            if is_member(right) { &mut members } else { &mut anchors }.insert(0, &**right);
            first = left;
        }
        if members.is_empty() || is_member(first) {
            if reads_itself && says_recursive && !members.is_empty() {
                return unsupported("a recursion that does not begin with its anchor");
            }
            let rows = self.query(&cte.query)?;
            return Ok(Held::Steps { rows: self.rename(rows, names)?, is_read: false });
        }
        anchors.insert(0, first);
        self.with_ctes(query, |this| {
            let anchor = this.united(&anchors)?;
            let anchor = this.rename(anchor, names)?;
            this.recursion(name, anchor, &members, is_all)
        })
    }

    fn united(&mut self, parts: &[&SetExpr]) -> Outcome<Relation> {
        let inputs = parts.iter().map(|part| self.body(part, Request::default())).collect::<Outcome<_>>()?;
        self.union_all(inputs)
    }

    /// `SEARCH` and `CYCLE` add columns about the path to a row, and may end the recursion early.
    fn traversed(&mut self, held: Held, clauses: &ast::Cte) -> Held {
        let rows = match held {
            Held::Steps { rows, .. } => rows,
            Held::Table(table, written) => self.read_after(&table, written),
        };
        let code = unknown(&clauses.query, Vec::new());
        let step = self.filter(rows.step, vec![code.clone()]);
        let kept = rows.columns.into_iter().map(|(name, column)| (name, Expr::Column(column)));
        let added = clauses.alias.columns.iter().map(|column| (column.name.value.clone(), code.clone()));
        Held::Steps { rows: self.compute(step, kept.chain(added).collect()), is_read: false }
    }

    fn read_after(&mut self, table: &Table, written: StepId) -> Relation {
        let rows = self.source(table).0;
        self.builder.flow.edges.push(Edge::control(written, rows.step));
        rows
    }

    /// A loop: each round reads the rows of the round before, and adds its own to the result.
    fn recursion(&mut self, name: &str, mut anchor: Relation, members: &[&SetExpr], is_all: bool) -> Outcome<Held> {
        let columns = self.definition_of(&anchor);
        let result = self.catalog.temporary(name, None, Some(columns.clone()));
        let round = self.catalog.temporary(&format!("{name} round"), None, Some(columns));
        if !is_all {
            anchor.step = self.distinct(&anchor);
        }
        let started = self.write_round(anchor, &result, &round, WriteMode::Replace)?;
        let first_step = self.builder.flow.steps.len();
        self.ctes.push(Cte { name: name.to_owned(), rows: Held::Table(round.clone(), started) });
        let mut rows = self.united(members)?;
        if !is_all {
            let known = self.read_after(&result, started);
            rows = self.combine(vec![rows, known], ast::SetOperator::Except, SetQuantifier::None)?;
        }
        let done = self.write_round(rows, &result, &round, WriteMode::Append)?;
        let edges = &mut self.builder.flow.edges;
        let repeats = edges.iter().filter(|edge| edge.from == started && edge.to.index() >= first_step);
        let back: Vec<_> = repeats.map(|edge| Edge { back: true, ..Edge::control(done, edge.to) }).collect();
        edges.extend(back);
        Ok(Held::Table(result, done))
    }

    fn write_round(&mut self, rows: Relation, result: &Table, round: &Table, mode: WriteMode) -> Outcome<StepId> {
        let fields = self.fields_for(result, Vec::new(), &rows)?;
        let step = self.write(&result.dataset, mode, fields.clone(), Some(rows.step));
        Ok(self.write(&round.dataset, WriteMode::Replace, fields, Some(step)))
    }

    /// The rows of a common table expression or a table. For a table, also its wildcard.
    pub(super) fn named_rows(&mut self, name: &Name) -> (Relation, Option<ColumnId>) {
        let cte = self.ctes.iter_mut().rfind(|cte| !name.is_qualified() && same(&cte.name, name.last()));
        match cte.map(|cte| &mut cte.rows) {
            Some(Held::Steps { rows, is_read }) => {
                let rows = rows.clone();
                (if std::mem::replace(is_read, true) { self.copy(&rows) } else { rows }, None)
            }
            Some(Held::Table(table, written)) => {
                let (table, written) = (table.clone(), *written);
                (self.read_after(&table, written), None)
            }
            None => {
                let table = self.catalog.table(name, &mut self.notes);
                let (rows, wildcard) = self.source(&table);
                let line = name.0.first().and_then(|part| u32::try_from(part.span.start.line).ok());
                self.builder.flow.steps[rows.step.index()].line = line.filter(|line| *line > 0);
                (rows, Some(wildcard))
            }
        }
    }

    pub(super) fn is_cte(&self, name: &Name) -> bool {
        !name.is_qualified() && self.ctes.iter().any(|cte| same(&cte.name, name.last()))
    }
}

/// The query inside parentheses that nothing else stands around.
fn bare(query: &ast::Query) -> Option<&ast::Query> {
    let is_bare =
        query.with.is_none() && query.order_by.is_none() && query.limit_clause.is_none() && query.fetch.is_none();
    if let (SetExpr::Query(inner), true) = (&*query.body, is_bare) { Some(inner) } else { None }
}

/// The unqualified table names, in lower case.
fn tables_in(tree: &impl Visit) -> HashSet<String> {
    let mut names = HashSet::new();
    _ = visit_relations(tree, |name| {
        if let [ast::ObjectNamePart::Identifier(name)] = &name.0[..] {
            names.insert(name.value.to_lowercase());
        }
        ControlFlow::<()>::Continue(())
    });
    names
}
