//! Which steps make one task, and the graph of those tasks.

use std::collections::{BTreeMap, BTreeSet};

use braid_schema::{Edge, Flow, Operation, SideEffect, Step, StepId};
use petgraph::unionfind::UnionFind;

use crate::advice::Subject;
use crate::advice::graph::{ordered_parts, owners};
use crate::advice::rows::row_parameters;

/// The steps that one step in the file became are one task in either case, and so is a query for each row with its lookup.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Grain {
    Steps,
    /// Steps that rows join: a statement of a script, an entry of a job, a whole data flow.
    Statements,
}

/// Each after those that lead to it. Without a grain, that is statements if several have an effect.
pub(super) fn of(flow: &Flow, grain: Option<Grain>) -> Vec<Vec<StepId>> {
    let Some(grain) = grain else {
        let statements = of(flow, Some(Grain::Statements));
        let has_effect = |steps: &&Vec<StepId>| steps.iter().any(|step| flow.step(*step).operation.has_side_effect());
        return if statements.iter().filter(has_effect).count() > 1 {
            statements
        } else {
            of(flow, Some(Grain::Steps))
        };
    };
    let (topology, runs) = (flow.topology(), running(flow));
    let parameters = row_parameters(flow, &topology);
    let edges = || flow.edges.iter().filter(|edge| !edge.back && runs[edge.from.index()] && runs[edge.to.index()]);
    let mut joined = UnionFind::<usize>::new(flow.steps.len());
    for edge in edges() {
        if (grain == Grain::Statements && edge.carries_rows()) || !parameters[edge.from.index()].is_empty() {
            joined.union(edge.from.index(), edge.to.index());
        }
    }
    for (index, pair) in flow.steps.windows(2).enumerate() {
        if pair[0].origin.is_some() && (&pair[0].origin, pair[0].line) == (&pair[1].origin, pair[1].line) {
            joined.union(index, index + 1);
        }
    }
    // Joined steps lead to each other, so a task also takes in whatever has to run between two of its steps.
    let mut links: Vec<_> = edges().map(|edge| (edge.from.index(), edge.to.index())).collect();
    links.extend((0..flow.steps.len()).flat_map(|step| [(step, joined.find(step)), (joined.find(step), step)]));
    let steps =
        |part: Vec<usize>| part.into_iter().filter(|step| runs[*step]).map(|step| StepId(step as u32)).collect();
    ordered_parts(flow.steps.len(), &links).into_iter().map(steps).filter(|steps: &Vec<_>| !steps.is_empty()).collect()
}

/// The enabled steps, and the disabled ones that hand on control between two such.
fn running(flow: &Flow) -> Vec<bool> {
    let topology = flow.topology();
    let enabled: Vec<bool> = flow.steps.iter().map(|step| !step.disabled).collect();
    let (mut follows, mut leads) = (enabled.clone(), enabled);
    for (&forth, &back) in topology.order().iter().zip(topology.order().iter().rev()) {
        follows[forth.index()] |= topology.incoming(forth).iter().any(|edge| follows[edge.from.index()]);
        leads[back.index()] |= topology.outgoing(back).iter().any(|edge| leads[edge.to.index()]);
    }
    follows.into_iter().zip(leads).map(|(follows, leads)| follows && leads).collect()
}

/// A flow with a step for each group: the router that sends control out of it, else a start, else a plain pass.
pub(super) fn graph(subject: Subject<'_>, groups: &[Vec<StepId>]) -> Flow {
    let flow = subject.flow;
    let numbered: Vec<Vec<usize>> =
        groups.iter().map(|steps| steps.iter().map(|step| step.index()).collect()).collect();
    let owner = owners(flow.steps.len(), &numbered);
    let ends = |edge: &Edge| [edge.from, edge.to].map(|step| owner[step.index()]);
    let crossing =
        || flow.edges.iter().filter(|edge| matches!(ends(edge), [a, b] if a != b && a.max(b) < groups.len()));
    let is_routed =
        |edge: &&Edge| edge.output.is_some() && matches!(flow.step(edge.from).operation, Operation::Router { .. });
    let routers: BTreeMap<usize, StepId> =
        crossing().filter(is_routed).map(|edge| (ends(edge)[0], edge.from)).collect();
    let edges = crossing().map(|edge| {
        let [from, to] = ends(edge);
        let output = edge.output.clone().filter(|_| routers.get(&from).is_none_or(|router| *router == edge.from));
        Edge { from: StepId(from as u32), to: StepId(to as u32), output, ..*edge }
    });
    let start = Operation::Pass { effect: SideEffect::Start };
    let steps = groups.iter().enumerate().map(|(task, steps)| {
        let operation = match routers.get(&task) {
            Some(router) => flow.step(*router).operation.clone(),
            None if steps.iter().any(|step| flow.step(*step).operation == start) => start.clone(),
            None => Operation::Pass { effect: SideEffect::None },
        };
        Step {
            origin: flow.step(steps[0]).origin.as_ref().map(|_| name(subject, steps)),
            ..Step::new(name(subject, steps), operation)
        }
    });
    let edges = edges.collect::<BTreeSet<_>>().into_iter().collect();
    Flow { columns: flow.columns.clone(), steps: steps.collect(), edges, ..Flow::default() }
}

/// That of its last step with an effect. A statement also has its line, since many write one table.
fn name(subject: Subject<'_>, steps: &[StepId]) -> String {
    let has_effect = |step: &&StepId| subject.flow.step(**step).operation.has_side_effect();
    let main = *steps.iter().rfind(has_effect).unwrap_or(&steps[steps.len() - 1]);
    match subject.flow.step(main) {
        Step { origin: None, line: Some(line), name, .. } => format!("{name} (line {line})"),
        _ => subject.name(main).to_owned(),
    }
}
