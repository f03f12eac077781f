//! Where an edge starts. Tools name a router's ports after the steps that they lead to, so a port goes by its first case.

use braid_schema::{Edge, EdgeKind, Flow, Operation, RouterCase, StepId};
use rustc_hash::FxHashMap;

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Outlet {
    pub step: StepId,
    pub kind: EdgeKind,
    port: Port,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Port {
    Case(usize),
    Named(Option<String>),
}

impl Outlet {
    /// That of an edge of `flow`, whose first step is called `step` here.
    pub fn of(flow: &Flow, edge: &Edge, step: StepId) -> Self {
        let port = case_of(flow, edge).map_or_else(|| Port::Named(edge.output.clone()), Port::Case);
        Self { step, kind: edge.kind, port }
    }

    pub fn edge_to(&self, flow: &Flow, to: StepId) -> Edge {
        let output = match (&self.port, &flow.step(self.step).operation) {
            (Port::Case(case), Operation::Router { cases, .. }) => cases.get(*case).map(|case| case.port.clone()),
            (Port::Named(name), _) => name.clone(),
            (Port::Case(_), _) => None,
        };
        Edge { kind: self.kind, output, ..Edge::data(self.step, to, 0) }
    }
}

/// The first case on an edge's port, if the edge leaves a router.
pub(crate) fn case_of(flow: &Flow, edge: &Edge) -> Option<usize> {
    let Operation::Router { cases, .. } = &flow.step(edge.from).operation else { return None };
    cases.iter().position(|case| edge.output.as_ref() == Some(&case.port))
}

/// For each case, the first that has its port.
pub(crate) fn first_cases(cases: &[RouterCase]) -> Vec<usize> {
    let mut firsts = FxHashMap::default();
    cases.iter().enumerate().map(|(place, case)| *firsts.entry(&case.port).or_insert(place)).collect()
}
