//! A flow that steps are to be cut out of, and what can stand in the way.

use std::collections::{BTreeMap, BTreeSet};

use braid_schema::{ColumnId, DatasetKind, Edge, Flow, Operation, StepId, Topology};
use rustc_hash::{FxHashMap, FxHashSet};

use super::piece::is_border;
use super::{Obstacle, Refusal};

pub(super) struct Host<'a> {
    pub flow: &'a Flow,
    pub topology: Topology<'a>,
    /// The columns of each step's rows.
    layouts: Vec<Vec<ColumnId>>,
    /// For an outer reference of a step, the join or lookup whose current row it reads.
    binders: BTreeMap<(StepId, ColumnId), StepId>,
    ties: Vec<Tie>,
    /// By step index.
    is_fixed: Vec<bool>,
}

/// Steps that share something besides edges, so that they move together or not at all.
struct Tie {
    steps: Vec<StepId>,
    shared: String,
}

impl<'a> Host<'a> {
    /// The flow is valid.
    pub fn new(flow: &'a Flow) -> Self {
        let topology = flow.topology();
        let mut is_fixed: Vec<_> = flow.steps.iter().map(|it| it.disabled || must_stay(&it.operation)).collect();
        for edge in flow.edges.iter().filter(|edge| edge.back).chain(&flow.disabled_edges) {
            (is_fixed[edge.from.index()], is_fixed[edge.to.index()]) = (true, true);
        }
        let layouts = topology.outputs();
        let mut host = Self { flow, topology, layouts, binders: BTreeMap::new(), ties: Vec::new(), is_fixed };
        host.tie_outer_references();
        host.tie_temporary_datasets();
        host
    }

    /// The columns of the rows on an edge.
    pub fn layout(&self, edge: &Edge) -> &[ColumnId] {
        self.topology.provider(edge).map_or(&[], |step| &self.layouts[step.index()])
    }

    pub fn binder(&self, step: StepId, column: ColumnId) -> Option<StepId> {
        self.binders.get(&(step, column)).copied()
    }

    /// Whether a step is in no fragment, whatever is around it.
    pub fn is_fixed(&self, step: StepId) -> bool {
        self.flow.subflow || self.is_fixed[step.index()]
    }

    /// Tells whether one call could stand for these steps.
    pub fn check(&self, steps: &[StepId]) -> Result<(), Refusal> {
        let inside: FxHashSet<_> = steps.iter().copied().collect();
        if inside.is_empty() || inside.len() < steps.len() || steps.iter().any(|it| it.index() >= self.layouts.len()) {
            return Err(Refusal::new(Obstacle::StepsDiffer, "the flow has no such steps".into()));
        }
        if let Some(&step) = steps.iter().find(|step| self.is_fixed(**step)) {
            return Err(self.refuse(Obstacle::TiedToOtherSteps, step, "cannot leave its flow"));
        }
        self.check_paths(steps, |_| &[])?;
        for Tie { steps, shared } in &self.ties {
            let (within, outside): (Vec<_>, Vec<_>) = steps.iter().partition(|step| inside.contains(step));
            if let (Some(&step), Some(&other)) = (within.first(), outside.first()) {
                let problem = format!("shares {shared} with \"{}\", which stays behind", self.flow.step(other).name);
                return Err(self.refuse(Obstacle::TiedToOtherSteps, step, &problem));
            }
        }
        self.check_control(steps, &inside)
    }

    /// Tells whether a path leaves these steps and comes back, which would make their call its own input. `with` gives
    /// the steps that become one call together with a step outside.
    pub fn check_paths<'s>(&self, steps: &[StepId], with: impl Fn(StepId) -> &'s [StepId]) -> Result<(), Refusal> {
        let inside: FxHashSet<_> = steps.iter().copied().collect();
        let leaving = steps.iter().flat_map(|step| self.topology.outgoing(*step)).map(|edge| edge.to);
        let mut seen: FxHashSet<_> = FxHashSet::default();
        let mut pending: Vec<_> = leaving.filter(|step| !inside.contains(step) && seen.insert(*step)).collect();
        let mut joined = FxHashSet::default();
        while let Some(outside) = pending.pop() {
            for edge in self.topology.outgoing(outside) {
                if inside.contains(&edge.to) {
                    let through = &self.flow.step(outside).name;
                    let problem =
                        format!("is reached by a path that leaves the fragment and comes back through \"{through}\"");
                    return Err(self.refuse(Obstacle::PathLeavesAndReturns, edge.to, &problem));
                }
                pending.extend(Some(edge.to).filter(|step| seen.insert(*step)));
            }
            let together = with(outside);
            if together.first().is_some_and(|first| joined.insert(*first)) {
                pending.extend(together.iter().filter(|step| seen.insert(**step)));
            }
        }
        Ok(())
    }

    pub fn refuse(&self, obstacle: Obstacle, step: StepId, problem: &str) -> Refusal {
        Refusal { obstacle, message: format!("step \"{}\" {problem}", self.flow.step(step).name), step: Some(step) }
    }

    /// A call has one start, so whatever starts one of the steps must start the same ones.
    fn check_control(&self, steps: &[StepId], inside: &FxHashSet<StepId>) -> Result<(), Refusal> {
        let mut first = None;
        for &step in steps {
            let edges =
                self.topology.incoming(step).iter().filter(|it| !it.carries_rows() && !inside.contains(&it.from));
            let mut starters: Vec<_> = edges.map(|edge| (edge.from, &edge.output)).collect();
            starters.sort_unstable();
            if !starters.is_empty() && *first.get_or_insert_with(|| starters.clone()) != starters {
                return Err(self.refuse(Obstacle::SeveralStarts, step, "is a second place where control enters"));
            }
        }
        Ok(())
    }

    fn tie_outer_references(&mut self) {
        for step in self.flow.step_ids() {
            let expressions = self.flow.step(step).operation.expressions();
            for column in expressions.iter().flat_map(|(_, expr)| expr.outer_columns()).collect::<BTreeSet<_>>() {
                let Some(binder) = self.find_binder(step, column) else {
                    self.is_fixed[step.index()] = true;
                    continue;
                };
                self.binders.insert((step, column), binder);
                let shared = format!("the current row's \"{}\"", self.flow.column(column).name);
                self.ties.push(Tie { steps: vec![step, binder], shared });
            }
        }
    }

    fn find_binder(&self, step: StepId, column: ColumnId) -> Option<StepId> {
        let (mut pending, mut seen) = (vec![step], FxHashSet::default());
        while let Some(next) = pending.pop() {
            for edge in self.topology.outgoing(next).iter().filter(|edge| edge.carries_rows()) {
                let binds =
                    matches!(self.flow.step(edge.to).operation, Operation::Join { .. } | Operation::Lookup { .. });
                if binds && edge.input == 1 && self.layout(self.topology.inputs(edge.to)[0]).contains(&column) {
                    return Some(edge.to);
                }
                pending.extend(Some(edge.to).filter(|step| seen.insert(*step)));
            }
        }
        None
    }

    fn tie_temporary_datasets(&mut self) {
        let mut numbers = FxHashMap::default();
        for step in self.flow.step_ids() {
            let operation = &self.flow.step(step).operation;
            for dataset in operation.datasets().filter(|dataset| dataset.kind == DatasetKind::Temporary) {
                let number = *numbers.entry(dataset.key()).or_insert_with(|| {
                    self.ties.push(Tie { steps: Vec::new(), shared: format!("the temporary \"{}\"", dataset.name) });
                    self.ties.len() - 1
                });
                self.ties[number].steps.push(step);
            }
        }
    }
}

/// Ports and a job's start belong to their own flow. A call that hands rows to a flow of the estate is factored already.
fn must_stay(operation: &Operation) -> bool {
    is_border(operation) || matches!(operation, Operation::Call(call) if call.body.is_some())
}
