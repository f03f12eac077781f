//! A flow's loops and its calls for each row, and whether their rounds are independent.

use std::collections::BTreeSet;

use braid_schema::{Call, DatasetKind, Edge, Flow, Operation, StepId, Topology};

use super::{Tasks, is_failure};
use crate::advice::DoubtKind;
use crate::advice::footprint::Footprint;
use crate::advice::rows::combines_rows;

/// The end of the name of the argument by which importers say that a job makes a call for each of its rows.
const FOR_EACH_ROW: &str = ".for_each_row";

#[derive(Debug, Clone, PartialEq)]
pub(in crate::advice) struct Loop {
    pub tasks: Vec<usize>,
    /// For a call that is made for each row.
    pub call: Option<StepId>,
    /// Otherwise it is only a part of a task, or lies in another loop.
    pub is_in_plan: bool,
    /// It has back edges to several tasks, so its body is no plain list.
    pub is_tangled: bool,
    pub rounds: f64,
    /// No run has counted them.
    pub is_assumed: bool,
    /// Why its rounds must run in turn.
    pub obstacle: Option<String>,
}

impl Tasks<'_> {
    /// The cycles in their order, and then the calls.
    pub(super) fn find_loops(&mut self, cycles: Vec<Vec<usize>>, guessed_rounds: f64) -> Vec<Loop> {
        let looping: BTreeSet<usize> = cycles.iter().flatten().copied().collect();
        let back: Vec<Edge> = self.graph.edges.iter().filter(|edge| edge.back).cloned().collect();
        let mut loops: Vec<Loop> = cycles.into_iter().map(|tasks| self.cycle(tasks, &back, guessed_rounds)).collect();
        let (flow, topology) = (self.subject.flow, self.subject.flow.topology());
        let in_order = needing_order(flow, &topology);
        let steps = self.steps.iter().enumerate().flat_map(|(task, steps)| steps.iter().map(move |step| (task, *step)));
        for (task, step) in steps.filter(|(_, step)| !flow.step(*step).disabled).collect::<Vec<_>>() {
            let Operation::Call(call) = &flow.step(step).operation else { continue };
            let has_rows = !topology.inputs(step).is_empty();
            if call.extracted || !(has_rows || call.arguments.keys().any(|name| name.ends_with(FOR_EACH_ROW))) {
                continue;
            }
            let rows = self.subject.estimate.rows_in(step).first().copied();
            let is_counted = self.subject.estimate.step(step).rows_basis != crate::cost::Basis::Default;
            let counted = self.counted_rounds(&[step]).or(rows.filter(|_| is_counted));
            let footprint = self.survey.footprint(flow, [step], true);
            let ordered =
                in_order[step.index()].map(|it| format!("\"{}\" needs its rows in order", self.subject.name(it)));
            loops.push(Loop {
                tasks: vec![task],
                call: Some(step),
                is_in_plan: self.steps[task].len() == 1 && !looping.contains(&task),
                is_tangled: false,
                rounds: counted.or(rows).unwrap_or(guessed_rounds),
                is_assumed: counted.is_none(),
                obstacle: self.conflict(&footprint).or_else(|| mixing(call)).or(ordered),
            });
        }
        loops
    }

    /// A foreach begins by setting the variables that hold its item, of which each lane can have its own.
    fn cycle(&self, tasks: Vec<usize>, back: &[Edge], guessed_rounds: f64) -> Loop {
        let (head, mut body) = (&self.footprints[tasks[0]], Footprint::default());
        tasks[1..].iter().for_each(|task| body.add(&self.footprints[*task], None));
        body.add(&Footprint { writes: BTreeSet::new(), changes: BTreeSet::new(), ..head.clone() }, None);
        let back: Vec<&Edge> = back.iter().filter(|edge| tasks.binary_search(&edge.to.index()).is_ok()).collect();
        let is_tangled = back.iter().any(|edge| edge.to.index() != tasks[0]);
        let is_router = |task: usize| matches!(self.graph.steps[task].operation, Operation::Router { .. });
        let is_item = |dataset: &usize| self.survey.dataset(*dataset).kind == DatasetKind::Variable;
        let is_foreach = !head.writes.is_empty()
            && head.writes.iter().all(|dataset| is_item(dataset) && !head.reads.contains(dataset))
            && !is_router(tasks[0])
            && !back.iter().any(|edge| is_router(edge.from.index()) || is_failure(edge));
        let obstacle = match (is_tangled, is_foreach) {
            (true, _) => Some("it holds another loop".to_owned()),
            (_, false) => Some("each round decides whether another follows".to_owned()),
            _ => self.conflict(&body),
        };
        let counted = tasks.iter().find_map(|task| self.counted_rounds(&self.steps[*task]));
        let (rounds, is_assumed) = (counted.unwrap_or(guessed_rounds), counted.is_none());
        Loop { tasks, call: None, is_in_plan: true, is_tangled, rounds, is_assumed, obstacle }
    }

    fn counted_rounds(&self, steps: &[StepId]) -> Option<f64> {
        steps.iter().find_map(|step| self.subject.measured.step(*step)?.rounds)
    }

    /// Rounds are independent if all that they write is new rows in tables that none of them reads.
    fn conflict(&self, round: &Footprint) -> Option<String> {
        let name = |dataset: &usize| self.survey.dataset(*dataset);
        let read_back = round.reads.intersection(&round.writes).next();
        let doubt = round.doubts.iter().find(|doubt| doubt.kind != DoubtKind::FilePattern);
        (read_back.map(|it| format!("a round reads {}, which others write", name(it))))
            .or_else(|| round.changes.first().map(|it| format!("the order of the writes to {} matters", name(it))))
            .or_else(|| doubt.map(ToString::to_string))
    }
}

/// A callee may be given all rows at once, so it must make the same of them in parts.
fn mixing(call: &Call) -> Option<String> {
    let body = call.body.as_deref().filter(|_| !call.inputs.is_empty())?;
    let mixes = |operation: &Operation| match operation {
        Operation::Call(inner) => mixing(inner).is_some(),
        other => matches!(other, Operation::Sort { .. } | Operation::Join { .. }) || combines_rows(other, 0),
    };
    let step = body.steps.iter().find(|step| !step.disabled && mixes(&step.operation))?;
    Some(format!("\"{}\" in the callee combines rows", step.name_in_file()))
}

/// For each step, a later one whose result depends on the order of its rows.
fn needing_order(flow: &Flow, topology: &Topology<'_>) -> Vec<Option<StepId>> {
    let mut needing = vec![None; flow.steps.len()];
    for &step in topology.order().iter().rev() {
        let mut edges = topology.outgoing(step).iter().filter(|edge| edge.carries_rows());
        needing[step.index()] = edges.find_map(|edge| match &flow.step(edge.to).operation {
            Operation::Sort { .. } => None,
            Operation::Lookup { .. } if edge.input == 0 => needing[edge.to.index()],
            reader if reader.needs_order() => Some(edge.to),
            _ => needing[edge.to.index()],
        });
    }
    needing
}
