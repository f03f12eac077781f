//! One instance while it is lowered: the rows that arrive at it, and the column of each port.

use std::collections::{BTreeSet, HashMap, HashSet};

use braid_schema::{ColumnId, Expr, Operation, SideEffect, Stream};

use super::graph::{Node, Port};
use super::{Action, Flag, Mapping};
use crate::canvas::{Origin, Outcome, Rows};
use crate::informatica::expression::{Kind, Value};
use crate::informatica::steps::{self, Habit};
use crate::informatica::tool::Lowering;

/// The rows on their way from one instance to another. Columns that no port holds any more stay in them.
#[derive(Clone, Default)]
pub(in crate::informatica) struct Pipe {
    pub stream: Option<Stream>,
    pub flag: Flag,
    /// The nodes that began these rows. Two pipes can share a column only if they share one of them.
    pub roots: BTreeSet<usize>,
}

pub(in crate::informatica) struct Step<'s> {
    pub mapping: &'s Mapping<'s>,
    pub node: &'s Node<'s>,
    /// With the input group of each. The first is also the lowering's current rows.
    pub inputs: Vec<(&'s str, Pipe)>,
    /// By port: what arrives at it, and then what leaves it. A port without a column is NULL.
    pub columns: Vec<Option<ColumnId>>,
    /// The rows that leave it, unless their group is among `exits`.
    pub pipe: Pipe,
    pub exits: HashMap<&'s str, Pipe>,
}

impl Pipe {
    pub fn rows(&self) -> Rows {
        Rows { stream: self.stream.clone(), ..Rows::default() }
    }
}

impl<'s> Step<'s> {
    /// A node without inputs.
    pub fn of(mapping: &'s Mapping<'s>, index: usize) -> Self {
        let node = &mapping.graph.nodes[index];
        let pipe = Pipe { stream: None, flag: Flag::Fixed(Action::Insert), roots: BTreeSet::from([index]) };
        Self { mapping, node, inputs: Vec::new(), columns: vec![None; node.ports.len()], pipe, exits: HashMap::new() }
    }

    /// Brings the rows and values to a node, with those of sequences and with the defaults of its input ports.
    pub(super) fn arrive(
        lowering: &mut Lowering<'_>,
        mapping: &'s Mapping<'s>,
        index: usize,
        done: &[Option<Step<'s>>],
    ) -> Self {
        let (mut step, nodes, pipelines) = (Self::of(mapping, index), &mapping.graph.nodes, &mapping.pipelines);
        let node = step.node;
        let mut is_served = vec![false; node.ports.len()];
        for entry in &pipelines.entries[index] {
            let Some(parent) = &done[entry.parent.0] else { continue };
            let mut pipe = parent.exits.get(entry.parent.1).unwrap_or(&parent.pipe).clone();
            lowering.rows = pipe.rows();
            let (mut sequences, mut own) = (HashMap::new(), Vec::new());
            for (place, port) in node.places().filter(|it| pipelines.group(nodes, index, it.0) == entry.group) {
                match port.feed {
                    _ if is_served[place] => continue,
                    Some((from, output)) if pipelines.habits[from] == Habit::Sequence => {
                        let columns =
                            sequences.entry(from).or_insert_with(|| steps::draw_numbers(lowering, &nodes[from]));
                        step.columns[place] = columns[output];
                    }
                    Some(feed) if pipelines.segment(nodes, feed) == Some(entry.segment) && done[feed.0].is_some() => {
                        step.columns[place] = done[feed.0].as_ref().and_then(|it| it.columns[feed.1]);
                    }
                    Some(_) => continue,
                    None => {}
                }
                is_served[place] = true;
                own.push(place);
            }
            own.into_iter().for_each(|place| steps::fill_default(lowering, &mut step, place));
            lowering.settle();
            pipe.stream = lowering.rows.stream.take();
            step.inputs.push((entry.group, pipe));
        }
        let Some((_, first)) = step.inputs.first() else { return step };
        step.pipe = first.clone();
        step.pipe.roots.extend(step.inputs.iter().flat_map(|(_, pipe)| &pipe.roots));
        lowering.rows = step.pipe.rows();
        for (_, port) in node.places().filter(|(place, port)| port.feed.is_some() && !is_served[*place]) {
            lowering.warn("UNKNOWN_FIELD", format!("the port \"{}\" is fed by rows that do not reach it", port.name));
        }
        step
    }

    /// Notes the rows that leave it. A node whose steps all belong to others gets one of its own.
    pub fn leave(&mut self, lowering: &mut Lowering<'_>, first_step: usize) {
        lowering.settle();
        if lowering.builder.flow.steps[first_step..].iter().all(|step| step.origin.is_some()) {
            lowering.then(Operation::Pass { effect: SideEffect::None });
        }
        self.pipe.stream = lowering.rows.stream.clone();
    }

    /// The rows of an input group.
    pub fn input(&self, group: &str) -> Option<&Pipe> {
        self.inputs.iter().find(|(own, _)| own.eq_ignore_ascii_case(group)).map(|(_, pipe)| pipe)
    }

    /// The tool lets no input group take rows from two active transformations.
    pub fn refuse_mixed_rows(&self) -> Outcome {
        let groups: BTreeSet<_> = self.inputs.iter().map(|(group, _)| group).collect();
        if groups.len() < self.inputs.len() {
            return Err("one of its inputs takes ports from rows that do not belong together".into());
        }
        Ok(())
    }

    pub fn expr(&self, port: usize) -> Expr {
        self.columns[port].map_or(Expr::NULL, Expr::Column)
    }

    pub fn value(&self, port: usize) -> Value {
        Value::new(self.expr(port), Kind::of_port(self.node.ports[port].get("DATATYPE")))
    }

    /// The column of a port, which is made if the port is NULL.
    pub fn column(&mut self, lowering: &mut Lowering<'_>, port: usize) -> ColumnId {
        self.columns[port].unwrap_or_else(|| self.give(lowering, port, Expr::NULL))
    }

    /// The columns that some ports have, each once.
    pub fn columns_of(&self, ports: impl IntoIterator<Item = usize>) -> Vec<ColumnId> {
        let mut seen = HashSet::new();
        ports.into_iter().filter_map(|port| self.columns[port]).filter(|column| seen.insert(*column)).collect()
    }

    /// Gives a port a value on the current rows.
    pub fn give(&mut self, lowering: &mut Lowering<'_>, port: usize, value: Expr) -> ColumnId {
        let column = compute(lowering, &self.node.ports[port], value);
        *self.columns[port].insert(column)
    }

    /// Gives a port a new column, for the next operation to make.
    pub fn make(&mut self, lowering: &mut Lowering<'_>, port: usize) -> ColumnId {
        *self.columns[port].insert(lowering.builder.flow.add_column(self.node.ports[port].column()))
    }

    /// Marks the steps that `work` adds as those of another instance.
    pub fn on_behalf<'a, R>(
        lowering: &mut Lowering<'a>,
        node: &Node<'_>,
        work: impl FnOnce(&mut Lowering<'a>) -> R,
    ) -> R {
        let first = lowering.builder.flow.steps.len();
        let own = std::mem::replace(&mut lowering.current.origin, node.origin.clone());
        let result = work(lowering);
        lowering.current.origin = own;
        lowering.builder.flow.steps[first..].iter_mut().for_each(|step| Self::sign(step, &node.origin));
        result
    }

    pub fn sign(step: &mut braid_schema::Step, origin: &Origin) {
        if step.origin.is_none() {
            step.name.clone_from(&origin.name);
            step.origin = Some(origin.name.clone());
            step.vendor_type = Some(origin.vendor_type.clone());
            step.description = origin.description.trim().to_owned();
            step.line = origin.line;
        }
    }
}

/// A bare column stays that column. Values pile up for one derive step until one of them reads another.
fn compute(lowering: &mut Lowering<'_>, port: &Port<'_>, value: Expr) -> ColumnId {
    if let Some(column) = value.as_column() {
        return column;
    }
    let pending = &lowering.rows.pending;
    if value.columns().any(|read| pending.binary_search_by_key(&read, |it| it.column).is_ok()) {
        lowering.settle();
    }
    let column = lowering.builder.flow.add_column(port.column());
    lowering.assign(column, value);
    column
}
