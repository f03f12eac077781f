//! Puts calls in the place of pieces.

use braid_schema::{Binding, Call, Edge, EdgeKind, Flow, Operation, Step, StepId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::host::Host;
use super::outlet::Outlet;
use super::piece::{Piece, renumber_columns};
use super::{Obstacle, Refusal};

pub(super) struct Replacement<'a> {
    pub piece: Piece<'a>,
    pub call: Call,
    /// By output port. They are sorted, and include the piece's.
    pub outlets: Vec<Outlet>,
}

impl<'a> Replacement<'a> {
    pub fn new(host: &Host<'_>, piece: Piece<'a>, outlets: Vec<Outlet>) -> Self {
        Self { call: border(host, &piece, &outlets), piece, outlets }
    }
}

/// A call has one layout for all its outputs, so those of two must not meet in a join. This tells whether they do.
pub(super) fn check_outputs(host: &Host<'_>, piece: &Piece<'_>) -> Result<(), Refusal> {
    let mut layouts = piece.leaving.iter().filter(|(_, edge)| edge.carries_rows()).map(|(_, edge)| host.layout(edge));
    let first = layouts.next();
    if layouts.all(|layout| Some(layout) == first) {
        return Ok(());
    }
    replace(host, vec![Replacement::new(host, Piece::cut(host, &piece.steps), piece.outlets())], "").map(drop)
}

/// A call that takes and gives the columns that the piece does.
fn border(host: &Host<'_>, piece: &Piece<'_>, outlets: &[Outlet]) -> Call {
    let bind =
        |port: &str, column| Binding { column, port: port.to_owned(), name: host.flow.column(column).name.clone() };
    let mut call = Call::default();
    let (steps, ports) = piece.flow.steps.split_at(piece.steps.len());
    for port in ports {
        call.inputs.extend(port.operation.writes().iter().map(|own| bind(&port.name, piece.columns[own.index()])));
    }
    let made: FxHashSet<_> =
        steps.iter().flat_map(|it| it.operation.writes()).map(|it| piece.columns[it.index()]).collect();
    let mut kept = FxHashSet::default();
    for (outlet, edge) in &piece.leaving {
        let port = Call::output_port(outlets.partition_point(|it| it < outlet));
        let columns = host.layout(edge).iter().filter(|column| kept.insert(**column) && made.contains(column));
        call.outputs.extend(columns.map(|column| bind(&port, *column)));
    }
    call.drops =
        piece.entering.iter().flat_map(|edge| host.layout(edge)).copied().filter(|it| kept.insert(*it)).collect();
    call
}

/// The host with each call in the place of its piece.
pub(super) fn replace(host: &Host<'_>, calls: Vec<Replacement<'_>>, name: &str) -> Result<Flow, Refusal> {
    let (old, old_places) = (host.flow, host.flow.places());
    let mut flow = Flow { steps: Vec::new(), edges: Vec::new(), ..old.clone() };
    let (mut moved, mut places) = (vec![None; old.steps.len()], Vec::new());
    let (mut inputs, mut outputs) = (FxHashMap::default(), FxHashMap::default());
    let mut first_started = FxHashSet::default();
    for Replacement { piece, mut call, outlets } in calls {
        call.places = piece.steps.iter().map(|step| old_places[step.index()]).collect();
        places.extend(call.places.iter().min());
        let line = piece.flow.steps.iter().filter_map(|step| step.line).min();
        let id = flow.add_step(Step { line, ..Step::new(name, Operation::Call(call)) });
        piece.steps.iter().for_each(|step| moved[step.index()] = Some(id));
        inputs.extend(piece.entering.iter().copied().zip(0..));
        first_started.extend(piece.started.first().map(|step| piece.steps[step.index()]));
        let port = |outlet| (outlets.len() > 1).then(|| Call::output_port(outlets.partition_point(|it| it < outlet)));
        outputs.extend(piece.leaving.iter().map(|(outlet, edge)| (*edge, port(outlet))));
    }
    let calls = flow.steps.len();
    let mut keep = |step: StepId| {
        places.push(old_places[step.index()]);
        flow.add_step(old.step(step).clone())
    };
    let moved: Vec<_> = old.step_ids().map(|step| moved[step.index()].unwrap_or_else(|| keep(step))).collect();
    for edge in &old.edges {
        let mut new = Edge { from: moved[edge.from.index()], to: moved[edge.to.index()], ..edge.clone() };
        if new.to.index() < calls {
            // One control edge into the call stands for those to all the steps that start with it.
            if new.from == new.to || !(edge.carries_rows() || first_started.contains(&edge.to)) {
                continue;
            }
            new.input = inputs.get(edge).copied().unwrap_or(0);
        }
        if let Some(port) = outputs.get(edge) {
            new.kind = if edge.carries_rows() { EdgeKind::Data } else { EdgeKind::Control };
            new.output.clone_from(port);
        }
        flow.edges.push(new);
    }
    for edge in &mut flow.disabled_edges {
        (edge.from, edge.to) = (moved[edge.from.index()], moved[edge.to.index()]);
    }
    let mut flow = flow.sorted_by(&places);
    renumber_columns(&mut flow);
    let refusal = |invalid| Refusal::new(Obstacle::OutputsMeet, format!("with a call in its place, {invalid}"));
    flow.validate().map_err(refusal).map(|()| flow)
}
