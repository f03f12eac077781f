//! The decisions on which it depends whether a step runs.

use std::collections::BTreeSet;

use braid_schema::{Edge, Flow, Operation, RouterCase, Step, StepId, Topology};

/// The most decisions that are kept for a step. Each is still one that it depends on.
const MAX_CONDITIONS: usize = 32;

pub(crate) struct Conditions<'a> {
    flow: &'a Flow,
    /// By step, the outcomes that every way to it passes: a step and one of its ports.
    outcomes: Vec<BTreeSet<(StepId, &'a str)>>,
}

impl<'a> Conditions<'a> {
    /// In a job, any one of the control edges into a step starts it. Elsewhere they only give an order, unless they
    /// leave a router.
    pub(crate) fn of(flow: &'a Flow) -> Self {
        let topology = flow.topology();
        let is_job = flow.steps.iter().any(Step::is_start);
        let mut outcomes = vec![BTreeSet::new(); flow.steps.len()];
        for &step in topology.order() {
            let (mut all, mut any) = (BTreeSet::new(), None::<BTreeSet<_>>);
            for edge in topology.incoming(step).iter().filter(|edge| !flow.step(edge.from).disabled) {
                let (mut way, decided) = (outcomes[edge.from.index()].clone(), outcome(flow, &topology, edge));
                way.extend(decided);
                if is_job && !edge.carries_rows() {
                    any = Some(any.map_or_else(|| way.clone(), |known| &known & &way));
                } else if edge.carries_rows() || decided.is_some() {
                    all.extend(way);
                }
            }
            outcomes[step.index()] = all.into_iter().chain(any.into_iter().flatten()).take(MAX_CONDITIONS).collect();
        }
        Self { flow, outcomes }
    }

    /// The decisions that it depends on, each with the port that leads to it.
    pub(crate) fn outcomes(&self, step: StepId) -> &BTreeSet<(StepId, &'a str)> {
        &self.outcomes[step.index()]
    }

    /// What must hold for the step to run, in words.
    pub(crate) fn of_step(&self, step: StepId) -> Vec<String> {
        self.outcomes[step.index()].iter().map(|(decision, port)| self.spell(*decision, port)).collect()
    }

    fn spell(&self, decision: StepId, port: &str) -> String {
        let step = self.flow.step(decision);
        let name = step.name_in_file();
        let Operation::Router { cases, .. } = &step.operation else {
            return format!("\"{name}\" ends in {port}");
        };
        let spell = |case: &RouterCase| Some(case.condition.as_ref()?.spell(&|it| self.flow.column(it).name.clone()));
        let own = cases.iter().find(|case| case.port == port).and_then(spell);
        let otherwise = || format!("NOT ({})", cases.iter().filter_map(spell).collect::<Vec<_>>().join(" OR "));
        let condition = own.unwrap_or_else(otherwise);
        if step.origin.is_some() { format!("\"{name}\" finds {condition}") } else { condition }
    }
}

/// That a step succeeds is no decision, unless something else happens when it fails.
fn outcome<'a>(flow: &Flow, topology: &Topology<'_>, edge: &'a Edge) -> Option<(StepId, &'a str)> {
    let port = edge.output.as_deref().filter(|_| !edge.carries_rows())?;
    let fails = |edge: &&Edge| edge.output.as_deref() == Some(Edge::FAILURE);
    let decides = matches!(flow.step(edge.from).operation, Operation::Router { .. })
        || topology.outgoing(edge.from).iter().any(fails);
    decides.then_some((edge.from, port))
}
