//! Variable ports. They are worked out from the top, and keep their values from row to row. So one that reads itself,
//! or a variable below it, gets the value of the row before.
//!
//! Where that value does not depend on the reader, it is a `lag`. Variables that do depend on each other are a
//! recurrence: one window function, in whose arguments `informatica.previous(n)` and `informatica.current(n)` stand for
//! the n-th of them.

use std::collections::HashMap;

use braid_schema::{ColumnId, Expr, Literal, Operator};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use super::ports::Ports;
use crate::informatica::expression::{GRAMMAR, Kind, own, volatile};
use crate::informatica::mapping::graph::Port;

#[derive(Default)]
pub(super) struct State {
    /// The variable that is being lowered.
    reader: Option<usize>,
    /// The variables of its recurrence, in order.
    recurrence: Vec<usize>,
    /// The columns that hold a variable's value of the row before.
    earlier: HashMap<usize, ColumnId>,
}

impl State {
    /// Whether a value has meaning only inside its recurrence.
    pub fn is_in(value: &Expr) -> bool {
        let is_own = |name: &str| matches!(name, "informatica.previous" | "informatica.current");
        value.descendants().any(|part| matches!(part, Expr::Function { name, .. } if is_own(name)))
    }
}

impl Ports<'_, '_, '_> {
    /// Gives every variable port its column.
    pub fn variables(&mut self) {
        let node = self.step.node;
        let is_variable = |place: &usize| node.ports[*place].has("LOCAL VARIABLE");
        let variables: Vec<_> = (0..node.ports.len()).filter(is_variable).collect();
        let mut reads = Vec::new();
        for &place in &variables {
            let named = GRAMMAR.tokens(node.ports[place].get("EXPRESSION")).filter_map(|token| node.port(token));
            reads.extend(named.filter(is_variable).map(|read| (place, read)));
        }
        if reads.iter().all(|(reader, read)| read < reader) {
            return variables.into_iter().for_each(|place| self.plain(place));
        }
        let mut graph = DiGraph::<usize, ()>::new();
        let ids: HashMap<_, NodeIndex> = variables.into_iter().rev().map(|it| (it, graph.add_node(it))).collect();
        reads.into_iter().for_each(|(reader, read)| _ = graph.add_edge(ids[&reader], ids[&read], ()));
        for members in kosaraju_scc(&graph) {
            let mut group: Vec<_> = members.iter().map(|id| graph[*id]).collect();
            group.sort_unstable();
            match members[..] {
                [only] if !graph.contains_edge(only, only) => self.plain(group[0]),
                _ => self.recurrence(group),
            }
        }
    }

    fn plain(&mut self, place: usize) {
        // A stored procedure above it has filled it.
        if self.step.columns[place].is_some() && self.step.node.ports[place].get("EXPRESSION").trim().is_empty() {
            return;
        }
        self.state.reader = Some(place);
        let value = self.value(place);
        self.state.reader = None;
        self.step.give(self.lowering, place, value);
    }

    fn recurrence(&mut self, group: Vec<usize>) {
        self.state.recurrence.clone_from(&group);
        let mut arguments = Vec::new();
        for &place in &group {
            self.state.reader = Some(place);
            arguments.push(self.value(place));
        }
        (self.state.reader, self.state.recurrence) = (None, Vec::new());
        let (before, one) = (volatile("previous", vec![Expr::number(1)]), Expr::number(1));
        if matches!(&arguments[..], [only] if *only == before) {
            self.step.give(self.lowering, group[0], initial(&self.step.node.ports[group[0]]));
            return;
        }
        let counters =
            [[before.clone(), one.clone()], [one, before]].map(|[a, b]| vec![Expr::binary(Operator::Add, a, b)]);
        let name = self.step.node.ports[group[0]].name;
        let column = match counters.contains(&arguments) {
            true => self.window(name, "row_number", Vec::new()),
            false => self.window(name, "informatica.recurrence", arguments),
        };
        for (&place, number) in group.iter().zip(1..) {
            let all = Expr::Column(column);
            let value = if group.len() == 1 { all } else { own("item", vec![all, Expr::number(number)]) };
            self.step.give(self.lowering, place, value);
        }
    }

    /// The value that the expression being lowered sees in a variable port.
    pub fn variable(&mut self, place: usize) -> Expr {
        let is_earlier = self.state.reader.is_some_and(|reader| place >= reader);
        if let Ok(number) = self.state.recurrence.binary_search(&place) {
            return volatile(if is_earlier { "previous" } else { "current" }, vec![Expr::number(number + 1)]);
        }
        if !is_earlier {
            return self.step.expr(place);
        }
        if !self.state.earlier.contains_key(&place) {
            let port = &self.step.node.ports[place];
            let arguments = vec![self.step.expr(place), Expr::number(1), initial(port)];
            let column = self.window(&format!("previous_{}", port.name), "lag", arguments);
            self.state.earlier.insert(place, column);
        }
        Expr::Column(self.state.earlier[&place])
    }
}

/// What a variable holds before the first row.
fn initial(port: &Port<'_>) -> Expr {
    match Kind::of_port(port.get("DATATYPE")) {
        Kind::Number => Expr::number(0),
        Kind::Text => Expr::text(""),
        Kind::Date => Expr::Literal(Literal::Timestamp("0001-01-01 00:00:00".to_owned())),
        Kind::Truth | Kind::Unknown => Expr::NULL,
    }
}
