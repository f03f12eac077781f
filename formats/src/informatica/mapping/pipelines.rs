//! Turns connectors, which join ports, into one input of rows for each input group.
//!
//! An active transformation starts a *segment*: a set of rows to which passive ones only add columns. An input may take
//! ports from several passive branches of one segment. Those branches are then put one after another, so that all
//! their columns arrive on one stream. Branches that never meet again stay apart.
//!
//! ```text
//! drawn:  SQ -> {lookup A, lookup B} -> target          lowered:  SQ -> lookup A -> lookup B -> target
//! ```
//!
//! This is the elimination tree of the segment: from the last transformation to the first, each becomes the parent of
//! whatever then stands on top of those that read it.

use std::collections::HashMap;

use super::graph::{Graph, Node};
use crate::canvas::{Hop, Plan};
use crate::informatica::steps::{Habit, habit};

/// A node and one of its output groups.
pub(super) type Exit<'a> = (usize, &'a str);

/// The rows that one input group of a node takes from one segment.
#[derive(Clone, Copy)]
pub(super) struct Entry<'a> {
    pub group: &'a str,
    pub segment: Exit<'a>,
    /// Where they come from: the segment's start, or a passive node in it.
    pub parent: Exit<'a>,
}

pub(super) struct Pipelines<'a> {
    /// The nodes that rows reach, each after its parents.
    pub order: Vec<usize>,
    /// By node.
    pub entries: Vec<Vec<Entry<'a>>>,
    pub habits: Vec<Habit>,
    /// By node, the segment of a passive one.
    segments: Vec<Option<Exit<'a>>>,
    /// By node, whether it starts segments.
    starts: Vec<bool>,
    /// The nodes at which a connector closes a loop.
    pub loops: Vec<usize>,
}

impl<'a> Pipelines<'a> {
    pub fn of(graph: &Graph<'a>) -> Self {
        let (nodes, count) = (&graph.nodes, graph.nodes.len());
        let habits: Vec<_> = nodes.iter().map(habit).collect();
        let plan = plan(nodes, &habits);
        let loops = plan.back.iter().map(|hop| hop.to).collect();
        let (entries, segments, starts) = (vec![Vec::new(); count], vec![None; count], vec![false; count]);
        let mut pipelines = Self { order: Vec::new(), entries, habits, segments, starts, loops };
        for &node in &plan.order {
            pipelines.enter(nodes, node, &plan);
        }
        let (mut adopted, is_adopted) = pipelines.adopt_floating(nodes, &plan);
        for &node in &plan.order {
            if pipelines.starts[node] || pipelines.segments[node].is_some() && !is_adopted[node] {
                pipelines.order.push(node);
                pipelines.order.extend(adopted.remove(&node).into_iter().flatten().rev());
            }
        }
        pipelines.eliminate(nodes);
        pipelines
    }

    /// The segment on whose rows a port gives its values.
    pub fn segment(&self, nodes: &[Node<'a>], (node, port): (usize, usize)) -> Option<Exit<'a>> {
        match self.habits[node] {
            _ if !self.starts[node] => self.segments[node],
            Habit::Combines => Some((node, "")),
            _ => Some((node, nodes[node].ports[port].group)),
        }
    }

    /// The input group of a port. All inputs of a node that may be passive are one.
    pub fn group(&self, nodes: &[Node<'a>], node: usize, port: usize) -> &'a str {
        if self.habits[node] == Habit::Passive { "" } else { nodes[node].ports[port].group }
    }

    fn enter(&mut self, nodes: &[Node<'a>], node: usize, plan: &Plan) {
        let mut entries = Vec::new();
        if self.habits[node] != Habit::Qualifier {
            for (port, feed) in nodes[node].places().filter_map(|(place, port)| Some((place, port.feed?))) {
                let Some(segment) = self.segment(nodes, feed) else { continue };
                let group = self.group(nodes, node, port);
                if !entries.iter().rev().any(|it: &Entry<'_>| it.group == group && it.segment == segment) {
                    entries.push(Entry { group, segment, parent: segment });
                }
            }
        }
        let is_read = !plan.outgoing[node].is_empty();
        match (self.habits[node], &entries[..]) {
            (Habit::Passive, [only]) => self.segments[node] = Some(only.segment),
            (Habit::Qualifier, _) => self.starts[node] = is_read,
            (Habit::Source | Habit::Reads, []) => self.starts[node] = is_read,
            (_, entries) => self.starts[node] = !entries.is_empty(),
        }
        self.entries[node] = entries;
    }

    /// A passive node that only a sequence feeds, or nothing, works on the rows of those that read it. Gives these
    /// nodes by the start of their segment, the last first, and marks them.
    fn adopt_floating(&mut self, nodes: &[Node<'a>], plan: &Plan) -> (HashMap<usize, Vec<usize>>, Vec<bool>) {
        let (mut by_start, mut is_adopted) = (HashMap::<_, Vec<_>>::new(), vec![false; nodes.len()]);
        for &node in plan.order.iter().rev() {
            for (port, (feeder, _)) in nodes[node].places().filter_map(|(place, port)| Some((place, port.feed?))) {
                if self.habits[feeder] != Habit::Passive || !self.entries[feeder].is_empty() {
                    continue;
                }
                let group = self.group(nodes, node, port);
                if let Some(&Entry { segment, .. }) = self.entries[node].iter().find(|it| it.group == group) {
                    self.entries[feeder].push(Entry { group: "", segment, parent: segment });
                    (self.segments[feeder], is_adopted[feeder]) = (Some(segment), true);
                }
            }
            if let Some((start, _)) = self.segments[node].filter(|_| is_adopted[node]) {
                by_start.entry(start).or_default().push(node);
            }
        }
        (by_start, is_adopted)
    }

    fn eliminate(&mut self, nodes: &[Node<'a>]) {
        // By passive node, the entries that read it, each as a node and a place among its entries.
        let mut readers = vec![Vec::new(); nodes.len()];
        let mut above: HashMap<(usize, usize), usize> = HashMap::new();
        for &node in self.order.iter().rev() {
            readers[node].dedup();
            for reader in std::mem::take(&mut readers[node]) {
                let (mut top, mut path) = (reader, Vec::new());
                while let Some(&next) = above.get(&top) {
                    path.push(std::mem::replace(&mut top, (next, 0)));
                }
                if top != (node, 0) {
                    self.entries[top.0][top.1].parent = (node, "");
                    above.extend(path.into_iter().chain([top]).map(|entry| (entry, node)));
                }
            }
            for (port, (feeder, _)) in nodes[node].places().filter_map(|(place, port)| Some((place, port.feed?))) {
                let Some(segment) = self.segments[feeder] else { continue };
                let group = self.group(nodes, node, port);
                let entry = self.entries[node].iter().position(|it| it.group == group && it.segment == segment);
                readers[feeder].extend(entry.map(|entry| (node, entry)));
            }
        }
    }
}

/// A qualifier reads its sources itself, so their connectors carry no rows.
fn plan(nodes: &[Node<'_>], habits: &[Habit]) -> Plan {
    let mut pairs = Vec::new();
    for (to, node) in nodes.iter().enumerate().filter(|(to, _)| habits[*to] != Habit::Qualifier) {
        pairs.extend(node.ports.iter().filter_map(|port| port.feed).map(|(from, _)| (from, to)));
        pairs.dedup();
    }
    pairs.sort_unstable();
    pairs.dedup();
    let hop = |(number, (from, to))| Hop { from, to, enabled: true, outcome: None, number };
    let content = |node: &'_ Node<'_>| {
        let ports: Vec<_> = node.ports.iter().map(|port| port.name.to_owned()).take(8).collect();
        (node.origin.vendor_type.clone(), node.ports.len(), ports, node.setting("Lookup table name").to_owned())
    };
    let steps: Vec<_> = nodes.iter().map(|node| (content(node), node.origin.name.as_str())).collect();
    Plan::of(&steps, &pairs.into_iter().enumerate().map(hop).collect::<Vec<_>>(), &[])
}
