//! The ways out of each step: a router's cases, an activity's normal end, and its boundary event.

use std::collections::{BTreeMap, HashMap, HashSet};

use braid_schema::{Edge, EdgeKind, Flow, Operation, RouterCase, Routing, StepId, Topology};

use super::connect::{Hop, Outlet};
use super::diagram::{Boundary, Diagram, Gateway, Guard, Link, Position, Routes, Symbol};
use super::label::Labels;
use super::text::{document, tidy};
use super::waiting::Waiting;

const OTHERWISE: &str = "otherwise";
const REJECTS: &str = "rejected rows";

pub(super) struct Ways<'a> {
    flow: &'a Flow,
    labels: &'a Labels<'a>,
    nodes: &'a BTreeMap<StepId, usize>,
    topology: &'a Topology<'a>,
    waiting: Waiting<'a>,
    /// The gateways that a job's hops lead to in place of these steps.
    entrances: HashMap<StepId, usize>,
    /// The steps that a back edge leads to.
    loop_heads: HashSet<StepId>,
}

impl<'a> Ways<'a> {
    pub(super) fn new(
        flow: &'a Flow,
        topology: &'a Topology<'a>,
        labels: &'a Labels<'a>,
        nodes: &'a BTreeMap<StepId, usize>,
    ) -> Self {
        let loop_heads = flow.edges.iter().filter(|edge| edge.back).map(|edge| edge.to).collect();
        Self { flow, labels, nodes, topology, waiting: Waiting::of(flow), entrances: HashMap::new(), loop_heads }
    }

    /// An entry of a job may be several steps, of which a hop leads to one. Those that no edge leads to begin with it,
    /// so a gateway in front of the entry leads to them all.
    pub(super) fn open_entries(&mut self, diagram: &mut Diagram) -> Vec<Outlet> {
        let flow = self.flow;
        let reached: HashSet<StepId> = flow.edges.iter().map(|edge| edge.to).collect();
        let mut roots: HashMap<&str, Vec<usize>> = HashMap::new();
        for (&id, &node) in self.nodes.iter().filter(|(id, _)| !reached.contains(id) && !flow.step(**id).is_start()) {
            if let Some(entry) = &flow.step(id).origin {
                roots.entry(entry).or_default().push(node);
            }
        }
        let entered: Vec<StepId> =
            flow.edges.iter().filter(|edge| self.waiting.is_job_hop(edge)).map(|edge| edge.to).collect();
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
            // Cases for rows are often opposites, and then no row is left over.
            let routes_rows = node.routes == Some(Routes::Rows);
            let is_open = cases.iter().all(|case| case.condition.is_some()) && (cases.len() < 2 || !routes_rows);
            let mut branches = self.branches(id, cases, *routing, leaving, is_open);
            // BPMN allows no condition after these gateways, so the labels alone tell it.
            if matches!(node.symbol, Symbol::Gateway(Gateway::Parallel | Gateway::EventBased)) {
                branches.iter_mut().for_each(|branch| branch.link.guard = Guard::None);
            }
            return branches;
        }
        let (mut onward, mut aside) = (Outlet::of(from), Outlet::of(from));
        aside.link.from_boundary = true;
        for edge in leaving {
            let whatever_happens = self.waiting.is_job_hop(edge) && edge.output.is_none() && node.symbol.is_activity();
            match (edge.kind, node.boundary) {
                (EdgeKind::Error, Some(Boundary::Failure)) => aside.hops.push(self.hop(edge, REJECTS)),
                _ if edge.kind == EdgeKind::Error || is_failure(edge) => aside.hops.push(self.hop(edge, "")),
                (_, Some(Boundary::Failure)) if whatever_happens => {
                    onward.hops.push(self.hop(edge, ""));
                    aside.hops.push(self.hop(edge, ""));
                }
                // An edge that only leads into or out of a container says nothing about failure.
                _ if whatever_happens && !self.waiting.is_container(id) && !self.waiting.is_container(edge.to) => {
                    onward.hops.push(self.hop(edge, "even if it fails"))
                }
                _ => onward.hops.push(self.hop(edge, "")),
            }
        }
        let is_last = matches!(node.symbol, Symbol::Event(Position::End, _));
        // This gateway takes one event and drops the others, and BPMN asks that it show a second way out.
        let is_race = node.symbol == Symbol::Gateway(Gateway::EventBased);
        let dropped = is_race.then(|| branch(from, "not chosen".to_owned(), Guard::None, Vec::new()));
        [(!is_last).then_some(onward), node.boundary.map(|_| aside), dropped].into_iter().flatten().collect()
    }

    /// `is_open` adds a way for when no case holds.
    fn branches(
        &self,
        id: StepId,
        cases: &[RouterCase],
        routing: Routing,
        leaving: &[&Edge],
        is_open: bool,
    ) -> Vec<Outlet> {
        let (from, implied) = (self.nodes[&id], self.implied(leaving));
        let mut ports: BTreeMap<Option<&str>, Vec<Hop>> = BTreeMap::new();
        for edge in leaving.iter().filter(|edge| edge.kind != EdgeKind::Error) {
            if edge.output.is_some() || edge.carries_rows() || edge.back || !implied.contains(&edge.to) {
                ports.entry(edge.output.as_deref()).or_default().push(self.hop(edge, ""));
            }
        }
        // An edge from no case is followed whichever holds or, from a loop's test, when the loop is over.
        let afterwards = (is_open || !cases.is_empty()).then(|| ports.remove(&None)).flatten().unwrap_or_default();
        let always = if is_open && self.loop_heads.contains(&id) { Vec::new() } else { afterwards.clone() };
        let mut has_default = false;
        let mut branches = Vec::new();
        for case in cases {
            let (label, guard) = match &case.condition {
                Some(condition) => {
                    (tidy(&self.labels.phrase(condition)), Guard::When(document(&self.labels.formula(condition))))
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
        branches.extend(is_open.then(|| branch(from, OTHERWISE.to_owned(), Guard::Otherwise, afterwards)));
        branches
    }

    /// The steps that a router's cases lead to. A script's edge that only puts one of them after the router adds nothing.
    fn implied(&self, leaving: &[&Edge]) -> HashSet<StepId> {
        let mut reached = HashSet::new();
        if leaving.iter().any(|edge| edge.output.is_none() && !edge.carries_rows() && !self.waiting.is_job_hop(edge)) {
            let mut pending: Vec<_> =
                leaving.iter().filter(|it| it.output.is_some() && !it.back).map(|it| it.to).collect();
            while let Some(step) = pending.pop() {
                if reached.insert(step) {
                    pending.extend(self.topology.outgoing(step).iter().map(|edge| edge.to));
                }
            }
        }
        reached
    }

    fn hop(&self, edge: &Edge, label: &str) -> Hop {
        let (merging, entrance) =
            (self.waiting.merging(edge), self.entrances.get(&edge.to).filter(|_| self.waiting.is_job_hop(edge)));
        let to = *entrance.unwrap_or(&self.nodes[&edge.to]);
        Hop { to, label: label.to_owned(), back: edge.back, merging, loose: false, carries_rows: edge.carries_rows() }
    }
}

pub(super) fn is_failure(edge: &Edge) -> bool {
    edge.kind == EdgeKind::Control && edge.output.as_deref() == Some(Edge::FAILURE)
}

pub(super) fn branch(from: usize, label: String, guard: Guard, hops: Vec<Hop>) -> Outlet {
    Outlet { link: Link { from, label, guard, ..Link::default() }, hops }
}
