//! How rows come into a component and leave it.
//!
//! Each link has a schema. Whatever a component has made of its rows, a link takes the fields of its schema by name.

use std::collections::{HashMap, HashSet};

use braid_schema::{Expr, Operation, SideEffect, StepId, Stream};

use super::java::volatile;
use super::job::Link;
use super::lowering::{Lowering, absent};
use super::node::Node;
use super::schema::Declared;
use crate::canvas::Rows;

impl<'a> Lowering<'a> {
    /// The links on which rows have arrived that are not taken yet, the main one first.
    pub(super) fn links_in(&self) -> Vec<(usize, &'a Link<'a>)> {
        self.current.arrivals.iter().map(|(way, _)| (*way, &self.tool.job.flows[*way])).collect()
    }

    pub(super) fn links_out(&self) -> Vec<(usize, &'a Link<'a>)> {
        self.current.receivers.iter().map(|way| (*way, &self.tool.job.flows[*way])).collect()
    }

    pub(super) fn has_output(&self, connector: &str) -> bool {
        self.links_out().iter().any(|(_, link)| link.connector == connector)
    }

    pub(super) fn take_link(&mut self, way: usize) -> Rows {
        let (rows, job) = (self.take_input(way).unwrap_or_default(), self.tool.job);
        for (slot, column) in rows.slots.iter().zip(job.columns_on(&job.flows[way])) {
            self.tool.types.extend(column.data_type().map(|data_type| (slot.column, data_type)));
            match column.nullable {
                true => self.tool.required.remove(&slot.column),
                false => self.tool.required.insert(slot.column),
            };
        }
        self.tool.carried.insert(job.flows[way].label, rows.slots.clone());
        rows
    }

    /// A field of a link further up, which Java can name too, if its column has come this far.
    pub(super) fn still_held(&self, label: &str, field: &str) -> Option<Expr> {
        let column = self.tool.carried.get(label)?.iter().find(|slot| slot.name == field)?.column;
        self.rows.slots.iter().any(|slot| slot.column == column).then_some(Expr::Column(column))
    }

    /// Makes the rows of the main link the current ones. Tells whether there is such a link.
    pub(super) fn take_main(&mut self) -> bool {
        let Some(&(way, link)) = self.links_in().first() else { return false };
        let rows = self.take_link(way);
        self.tool.label = link.label;
        self.start_from(vec![rows]);
        true
    }

    /// Takes the main link of a component that cannot run without one. If it has none, it never runs.
    pub(super) fn need_main(&mut self, node: &Node<'_>) {
        if !self.take_main() {
            self.no_rows(node.columns());
            self.lacks_input();
        }
    }

    /// Notes that the last step stands for a main input that is not there.
    pub(super) fn lacks_input(&mut self) {
        self.tool.missing_inputs.push(self.last_step());
        if !self.current.origin.disabled {
            self.note("NO_INPUT", "no active link brings it rows, so it never runs");
        }
    }

    pub(super) fn no_rows<'c>(&mut self, columns: impl IntoIterator<Item = &'c Declared<'c>>) {
        self.rows = Rows::default();
        let columns = columns.into_iter().map(|column| self.new_field(column.name, column.data_type())).collect();
        self.then(Operation::Values { columns, rows: Vec::new(), repeat: None });
    }

    /// Gives these rows to the links that leave an output.
    pub(super) fn send(&mut self, connector: &str, rows: &Rows) {
        for (way, _) in self.links_out().into_iter().filter(|(_, link)| link.connector == connector) {
            self.send_on(way, rows.clone());
        }
    }

    pub(super) fn send_on(&mut self, way: usize, mut rows: Rows) {
        let job = self.tool.job;
        let link = &job.flows[way];
        self.on(&mut rows, |lowering| lowering.conform(job.columns_on(link), link.connector == "REJECT"));
        self.current.sent.push((way, rows));
    }

    /// Serves the links that the component has not: a reject gets the rows that fail, and any other the current ones.
    pub(super) fn deliver(&mut self) {
        let served: HashSet<_> = self.current.sent.iter().map(|(way, _)| *way).collect();
        let waiting: Vec<_> = self.links_out().into_iter().filter(|(way, _)| !served.contains(way)).collect();
        if self.rows.stream.is_none() && self.rows.pending.is_empty() {
            if waiting.is_empty() {
                return;
            }
            self.no_rows([]);
        }
        self.settle();
        if !self.rows.stream.as_ref().is_some_and(|stream| self.is_own(stream.step)) && served.is_empty() {
            _ = self.pass(SideEffect::None);
        }
        for (way, link) in waiting {
            let rows = if link.connector == "REJECT" { self.failing_rows() } else { self.rows.clone() };
            self.send_on(way, rows);
        }
    }

    fn failing_rows(&mut self) -> Rows {
        self.current.rejected.clone().unwrap_or_else(|| self.guard())
    }

    /// Adds a step at which rows may fail, and gives those that do.
    pub(super) fn guard(&mut self) -> Rows {
        let guard = self.then(Operation::Pass { effect: SideEffect::None });
        Rows { stream: Some(Stream::errors(guard)), ..self.rows.clone() }
    }

    pub(super) fn is_own(&self, step: StepId) -> bool {
        step.index() >= self.tool.first_step
    }

    /// Makes the fields those of a schema. One that the rows lack is NULL, or in a reject describes the failure.
    fn conform(&mut self, columns: &[Declared<'_>], is_reject: bool) {
        let slots = &self.rows.slots;
        if slots.len() == columns.len() && slots.iter().zip(columns).all(|(slot, column)| slot.name == column.name) {
            return;
        }
        let known: HashMap<_, _> = slots.iter().map(|slot| (slot.name.as_str(), slot.column)).collect();
        let field = |column: &Declared<'_>| {
            let value = match known.get(column.name) {
                Some(known) => Expr::Column(*known),
                None if is_reject && is_about_failure(column.name) => {
                    volatile("failure", vec![Expr::text(column.name)])
                }
                None => absent(column),
            };
            (column.name.to_owned(), value, column.data_type())
        };
        let fields = columns.iter().map(field).collect();
        self.select(fields);
    }
}

fn is_about_failure(name: &str) -> bool {
    const SNOWFLAKE: &[&str] = &["byteOffset", "category", "character", "code", "columnName", "line", "rowNumber"];
    name.starts_with("error") || name == "sqlState" || SNOWFLAKE.contains(&name)
}
