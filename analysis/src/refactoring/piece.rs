//! Some steps of a flow as a flow of their own, with a port wherever rows enter.

use braid_schema::{
    Call, Column, ColumnId, Dataset, DatasetKind, Edge, EdgeKind, Expr, Field, Flow, Operation, SideEffect, Step,
    StepId, Target, WriteMode,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::host::Host;
use super::outlet::Outlet;

pub(super) struct Piece<'a> {
    /// The steps in the order given, and then a source for each port, which gives the columns that the steps name.
    pub flow: Flow,
    /// The host's step for each of those before the ports.
    pub steps: Vec<StepId>,
    /// The host's column for each of the piece's.
    pub columns: Vec<ColumnId>,
    /// By port, the host's edge that brings its rows.
    pub entering: Vec<&'a Edge>,
    /// The piece's steps that control edges from outside lead to.
    pub started: Vec<StepId>,
    pub leaving: Vec<(Outlet, &'a Edge)>,
}

impl<'a> Piece<'a> {
    pub fn cut(host: &Host<'a>, steps: &[StepId]) -> Self {
        let inside: FxHashMap<_, _> = steps.iter().copied().zip((0..).map(StepId)).collect();
        let (mut flow, mut entering, mut started, mut leaving) = (Flow::default(), Vec::new(), Vec::new(), Vec::new());
        for (&step, own) in steps.iter().zip((0..).map(StepId)) {
            flow.add_step(host.flow.step(step).clone());
            for &edge in host.topology.incoming(step) {
                if let Some(&from) = inside.get(&edge.from) {
                    flow.edges.push(Edge { from, to: own, ..edge.clone() });
                } else if edge.carries_rows() {
                    flow.edges.push(Edge::data(StepId((steps.len() + entering.len()) as u32), own, edge.input));
                    entering.push(edge);
                } else if started.last() != Some(&own) {
                    started.push(own);
                }
            }
            let edges = host.topology.outgoing(step).iter().filter(|edge| !inside.contains_key(&edge.to));
            leaving.extend(edges.map(|&edge| (Outlet::of(host.flow, edge, own), edge)));
        }
        let mut piece = Self { flow, steps: steps.to_vec(), columns: Vec::new(), entering, started, leaving };
        piece.take_columns(host, &inside);
        piece
    }

    /// Sorted, each once.
    pub fn outlets(&self) -> Vec<Outlet> {
        let mut outlets: Vec<_> = self.leaving.iter().map(|(outlet, _)| outlet.clone()).collect();
        outlets.sort_unstable();
        outlets.dedup();
        outlets
    }

    /// A column that enters by two ports becomes two, as it may be two in another occurrence.
    fn take_columns(&mut self, host: &Host<'_>, inside: &FxHashMap<StepId, StepId>) {
        let made: FxHashSet<_> = self.flow.steps.iter().flat_map(|step| step.operation.writes()).collect();
        let mut given = vec![Vec::new(); self.entering.len()];
        let mut taken = FxHashMap::default();
        for (step, &id) in self.flow.steps.iter_mut().zip(&self.steps) {
            let mut take = |column: ColumnId, input: Option<usize>| {
                let is_given = !made.contains(&column);
                let port = is_given.then(|| port_of(host, inside, &self.entering, id, input, column)).flatten();
                *taken.entry((port, column)).or_insert_with(|| {
                    let own = ColumnId(self.columns.len() as u32);
                    self.columns.push(column);
                    port.into_iter().for_each(|port: usize| given[port].push(own));
                    own
                })
            };
            let Operation::Union { columns, .. } = &mut step.operation else {
                step.operation.map_columns(&mut |column| take(column, None));
                continue;
            };
            for united in columns {
                for (input, from) in united.from.iter_mut().enumerate() {
                    *from = from.map(|column| take(column, Some(input)));
                }
                united.column = take(united.column, None);
            }
        }
        self.flow.columns = self.columns.iter().map(|column| host.flow.column(*column).clone()).collect();
        for (number, columns) in given.into_iter().enumerate() {
            let port = Call::input_port(number);
            self.flow.add_step(Step::new(&port, Operation::Source { dataset: Dataset::port(&port), columns }));
        }
    }
}

/// The port by which a column from outside reaches a step, or one of its inputs.
fn port_of(
    host: &Host<'_>,
    inside: &FxHashMap<StepId, StepId>,
    entering: &[&Edge],
    mut step: StepId,
    mut input: Option<usize>,
    column: ColumnId,
) -> Option<usize> {
    if let Some(binder) = host.binder(step, column) {
        (step, input) = (Some(binder).filter(|it| inside.contains_key(it))?, Some(0));
    }
    if entering.len() == 1 {
        return Some(0);
    }
    loop {
        let edge = match (host.topology.inputs(step), input) {
            (edges, Some(input)) => edges.get(input)?,
            ([only], None) => only,
            (edges, None) => edges.iter().find(|edge| host.layout(edge).contains(&column))?,
        };
        if !inside.contains_key(&edge.from) {
            return entering.iter().position(|it| it == edge);
        }
        (step, input) = (edge.from, (edge.kind == EdgeKind::Error).then_some(0));
    }
}

/// Where control enters the pieces that have a start, which is the same in all of those.
pub(super) fn common_start<'p, 'a: 'p>(pieces: impl IntoIterator<Item = &'p Piece<'a>>) -> &'p [StepId] {
    pieces.into_iter().map(|piece| &piece.started[..]).find(|started| !started.is_empty()).unwrap_or_default()
}

/// Numbers the columns in the order in which the steps mention them, and drops those that none does.
pub(super) fn renumber_columns(flow: &mut Flow) {
    let columns = std::mem::take(&mut flow.columns);
    let mut moved = vec![None; columns.len()];
    for step in &mut flow.steps {
        step.operation.map_columns(&mut |column| {
            *moved[column.index()].get_or_insert_with(|| {
                flow.columns.push(columns[column.index()].clone());
                ColumnId(flow.columns.len() as u32 - 1)
            })
        });
    }
}

/// Whether a step of a subflow only connects it to its callers.
pub(super) fn is_border(operation: &Operation) -> bool {
    *operation == Operation::Pass { effect: SideEffect::Start }
        || operation.datasets().any(|it| it.kind == DatasetKind::Port)
}

/// Completes the flow of a piece. Its ports get a wildcard for the columns that only pass through, control enters by a
/// start, and each outlet leads to a port.
pub(super) fn with_border(mut flow: Flow, started: &[StepId], outlets: &[Outlet]) -> Flow {
    for step in &mut flow.steps {
        if let Operation::Source { dataset, columns } = &mut step.operation
            && dataset.kind == DatasetKind::Port
            && !columns.iter().any(|column| flow.columns[column.index()].is_wildcard())
        {
            columns.push(ColumnId(flow.columns.len() as u32));
            flow.columns.push(Column::named(Column::WILDCARD));
        }
    }
    let topology = flow.topology();
    let layouts = topology.outputs();
    let port = |(number, outlet): (usize, &Outlet)| {
        let provider = topology.provider(&outlet.edge_to(&flow, outlet.step));
        let columns = provider.into_iter().flat_map(|step| &layouts[step.index()]);
        let fields = columns.map(|&column| Field::new(&flow.column(column).name, Expr::Column(column))).collect();
        let dataset = Dataset::port(Call::output_port(number));
        let target = Target { dataset, mode: WriteMode::Append, fields, keys: Vec::new(), returns: Vec::new() };
        Step::new(Call::output_port(number), Operation::Target(target))
    };
    let ports: Vec<_> = outlets.iter().enumerate().map(port).collect();
    if !started.is_empty() {
        let start = flow.add_step(Step::new("start", Operation::Pass { effect: SideEffect::Start }));
        flow.edges.extend(started.iter().map(|step| Edge::control(start, *step)));
    }
    for (outlet, port) in outlets.iter().zip(ports) {
        let port = flow.add_step(port);
        flow.edges.push(outlet.edge_to(&flow, port));
    }
    flow
}
