//! The ways out of each step: a router's cases, an activity's normal end, and its boundary event.

use std::collections::{BTreeMap, HashMap, HashSet};

use braid_schema::{Edge, EdgeKind, Flow, Operation, RouterCase, Routing, SideEffect, Step, StepId};

use super::connect::{Hop, Merging, Outlet};
use super::diagram::{Boundary, Diagram, Gateway, Guard, Link, Position, Routes, Symbol};
use super::label::Labels;
use super::text::{document, tidy};

const OTHERWISE: &str = "otherwise";
const REJECTS: &str = "rejected rows";

pub(super) struct Ways<'a> {
    flow: &'a Flow,
    labels: &'a Labels<'a>,
    nodes: &'a BTreeMap<StepId, usize>,
    is_job: bool,
    /// How steps wait for control edges that are not hops between a job's entries.
    ordering: Merging,
    /// The gateways that a job's hops lead to in place of these steps.
    entrances: HashMap<StepId, usize>,
    /// The steps of the file that hold others, and so became one step that opens and one that closes.
    containers: HashSet<&'a str>,
}

impl<'a> Ways<'a> {
    pub(super) fn new(flow: &'a Flow, labels: &'a Labels<'a>, nodes: &'a BTreeMap<StepId, usize>) -> Self {
        let is_job = flow.steps.iter().any(is_start);
        let mut opened = HashSet::new();
        let passes = flow.steps.iter().filter(|step| matches!(step.operation, Operation::Pass { .. }));
        let containers =
            passes.filter_map(|step| step.origin.as_deref()).filter(|name| !opened.insert(*name)).collect();
        let mut ways =
            Self { containers, flow, labels, nodes, is_job, ordering: Merging::All, entrances: HashMap::new() };
        if flow.edges.iter().any(|edge| !edge.carries_rows() && edge.output.is_some() && !ways.is_job_hop(edge)) {
            ways.ordering = Merging::Taken;
        }
        ways
    }

    /// An entry of a job may be several steps, of which a hop leads to one. Those that no edge leads to begin with it,
    /// so a gateway in front of the entry leads to them all.
    pub(super) fn open_entries(&mut self, diagram: &mut Diagram) -> Vec<Outlet> {
        let flow = self.flow;
        let reached: HashSet<StepId> = flow.edges.iter().map(|edge| edge.to).collect();
        let mut roots: HashMap<&str, Vec<usize>> = HashMap::new();
        for (&id, &node) in self.nodes.iter().filter(|(id, _)| !reached.contains(id) && !is_start(flow.step(**id))) {
            if let Some(entry) = &flow.step(id).origin {
                roots.entry(entry).or_default().push(node);
            }
        }
        let entered: Vec<StepId> = flow.edges.iter().filter(|edge| self.is_job_hop(edge)).map(|edge| edge.to).collect();
        let mut outlets = Vec::new();
        for step in entered {
            let Some(roots) = flow.step(step).origin.as_deref().and_then(|entry| roots.remove(entry)) else { continue };
            let first = self.nodes[&step];
            let outermost = diagram.outwards(first).last().unwrap_or(first);
            let gateway =
                diagram.add_own("split", diagram.nodes[outermost].scope, Symbol::Gateway(Gateway::Parallel), "");
            let loose = |to| Hop { to, loose: true, ..Hop::default() };
            outlets.push(Outlet { hops: [first].into_iter().chain(roots).map(loose).collect(), ..Outlet::of(gateway) });
            self.entrances.insert(step, gateway);
        }
        outlets
    }

    /// A loop over items, such as files, is one step of the file that has no condition to end on. It gets a gateway that
    /// goes round again or on, where its last step would else seem to do both.
    pub(super) fn close_loops(&self, diagram: &mut Diagram, outlets: &mut Vec<Outlet>) {
        let routers = self.flow.steps.iter().filter(|step| matches!(step.operation, Operation::Router { .. }));
        let tested: HashSet<_> = routers.map(|step| &step.origin).collect();
        let is_over_items = |edge: &&Edge| {
            let [from, to] = [edge.from, edge.to].map(|step| &self.flow.step(step).origin);
            edge.back && edge.from != edge.to && from.is_some() && from == to && !tested.contains(from)
        };
        let last: HashSet<_> =
            self.flow.edges.iter().filter(is_over_items).map(|edge| self.nodes[&edge.from]).collect();
        let mut branches = Vec::new();
        for outlet in outlets.iter_mut().filter(|it| last.contains(&it.link.from) && it.hops.iter().any(|hop| hop.back))
        {
            let scope = diagram.nodes[outlet.link.from].scope;
            let gateway = diagram.add_own("loop", scope, Symbol::Gateway(Gateway::Exclusive), "Another item?");
            diagram.nodes[gateway].routes = Some(Routes::Control);
            let hops = std::mem::replace(&mut outlet.hops, vec![Hop { to: gateway, ..Hop::default() }]);
            let (again, onward) = hops.into_iter().partition(|hop| hop.back);
            branches.push(branch(gateway, "yes".into(), Guard::When("there is another item".into()), again));
            branches.push(branch(gateway, "no".into(), Guard::Otherwise, onward));
        }
        outlets.extend(branches);
    }

    pub(super) fn out_of(&self, id: StepId, diagram: &Diagram, leaving: &[&Edge]) -> Vec<Outlet> {
        let from = self.nodes[&id];
        let node = &diagram.nodes[from];
        if let Operation::Router { cases, routing } = &self.flow.step(id).operation {
            let routes_rows = node.routes == Some(Routes::Rows);
            let mut branches = self.branches(from, cases, *routing, leaving);
            // Cases for rows are often opposites, and then no row is left over.
            let is_open = cases.iter().all(|case| case.condition.is_some()) && (cases.len() < 2 || !routes_rows);
            if is_open {
                branches.push(branch(from, OTHERWISE.to_owned(), Guard::Otherwise, Vec::new()));
            }
            // BPMN allows no condition after these gateways, so the labels alone tell it.
            if matches!(node.symbol, Symbol::Gateway(Gateway::Parallel | Gateway::EventBased)) {
                branches.iter_mut().for_each(|branch| branch.link.guard = Guard::None);
            }
            return branches;
        }
        let (mut onward, mut aside) = (Outlet::of(from), Outlet::of(from));
        aside.link.from_boundary = true;
        for edge in leaving {
            let whatever_happens = self.is_job_hop(edge) && edge.output.is_none() && node.symbol.is_activity();
            match (edge.kind, node.boundary) {
                (EdgeKind::Error, Some(Boundary::Failure)) => aside.hops.push(self.hop(edge, REJECTS)),
                _ if edge.kind == EdgeKind::Error || is_failure(edge) => aside.hops.push(self.hop(edge, "")),
                (_, Some(Boundary::Failure)) if whatever_happens => {
                    onward.hops.push(self.hop(edge, ""));
                    aside.hops.push(self.hop(edge, ""));
                }
                _ if whatever_happens && !self.touches_container(edge) => {
                    onward.hops.push(self.hop(edge, "even if it fails"))
                }
                _ => onward.hops.push(self.hop(edge, "")),
            }
        }
        let is_last = matches!(node.symbol, Symbol::Event(Position::End, _));
        [(!is_last).then_some(onward), node.boundary.map(|_| aside)].into_iter().flatten().collect()
    }

    fn branches(&self, from: usize, cases: &[RouterCase], routing: Routing, leaving: &[&Edge]) -> Vec<Outlet> {
        let mut ports: BTreeMap<Option<&str>, Vec<Hop>> = BTreeMap::new();
        for edge in leaving.iter().filter(|edge| edge.kind != EdgeKind::Error) {
            ports.entry(edge.output.as_deref()).or_default().push(self.hop(edge, ""));
        }
        // A job's unconditional hop follows its condition on success and on failure.
        let is_yes_or_no = matches!(cases, [_, RouterCase { condition: None, .. }]);
        let always = is_yes_or_no.then(|| ports.remove(&None)).flatten().unwrap_or_default();
        let mut has_default = false;
        let mut branches = Vec::new();
        for case in cases {
            let (label, guard) = match &case.condition {
                Some(condition) => {
                    (tidy(&self.labels.phrase(condition)), Guard::When(document(&self.labels.spell(condition))))
                }
                None if routing == Routing::RoundRobin => (String::new(), Guard::None),
                // A gateway has one default flow at most.
                None if std::mem::replace(&mut has_default, true) => (OTHERWISE.into(), Guard::When(OTHERWISE.into())),
                None => (OTHERWISE.into(), Guard::Otherwise),
            };
            let hops = ports.remove(&Some(&*case.port)).unwrap_or_default();
            branches.push(branch(from, label, guard, [hops, always.clone()].concat()));
        }
        let rejects = leaving.iter().filter(|edge| edge.kind == EdgeKind::Error).map(|edge| self.hop(edge, ""));
        let others = ports.into_iter().map(|(port, hops)| (tidy(port.unwrap_or("always")), hops));
        let others = others.chain([(REJECTS.to_owned(), rejects.collect())]).filter(|(_, hops)| !hops.is_empty());
        branches.extend(others.map(|(label, hops)| branch(from, label.clone(), Guard::When(label), hops)));
        branches
    }

    fn hop(&self, edge: &Edge, label: &str) -> Hop {
        let (merging, entrance) = if self.is_job_hop(edge) {
            (
                if is_join(self.flow.step(edge.to)) { Merging::Taken } else { Merging::Each },
                self.entrances.get(&edge.to),
            )
        } else {
            (if edge.carries_rows() { Merging::All } else { self.ordering }, None)
        };
        let to = *entrance.unwrap_or(&self.nodes[&edge.to]);
        Hop { to, label: label.to_owned(), back: edge.back, merging, loose: false, carries_rows: edge.carries_rows() }
    }

    /// An edge that only leads into or out of a container says nothing about failure.
    fn touches_container(&self, edge: &Edge) -> bool {
        let mut ends = [edge.from, edge.to].into_iter().filter_map(|step| self.flow.step(step).origin.as_deref());
        ends.any(|name| self.containers.contains(name))
    }

    /// Whether it leads from one entry of a job to another, and not from step to step inside one.
    fn is_job_hop(&self, edge: &Edge) -> bool {
        let [from, to] = [edge.from, edge.to].map(|step| &self.flow.step(step).origin);
        self.is_job && !edge.carries_rows() && (from.is_none() || from != to)
    }
}

pub(super) fn is_failure(edge: &Edge) -> bool {
    edge.kind == EdgeKind::Control && edge.output.as_deref() == Some(Edge::FAILURE)
}

fn is_start(step: &Step) -> bool {
    step.operation == Operation::Pass { effect: SideEffect::Start }
}

/// Hop's join action, the one entry that waits for the branches that lead to it.
fn is_join(step: &Step) -> bool {
    step.vendor_type.as_ref().is_some_and(|vendor| vendor.eq_ignore_ascii_case("join"))
}

pub(super) fn branch(from: usize, label: String, guard: Guard, hops: Vec<Hop>) -> Outlet {
    Outlet { link: Link { from, label, guard, ..Link::default() }, hops }
}
