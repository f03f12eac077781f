//! Follows every column of a flow from its sources to its targets.

mod branches;
mod calls;
mod locals;
mod rows;
mod temporary;
mod values;

use std::rc::Rc;

use braid_schema::{
    Column, ColumnId, Dataset, DatasetKind, EdgeKind, Expr, Field, Flow, Matching, Opaque, Operation, Role,
    SetOperator, StepId, Target, Topology, WriteMode,
};
use rustc_hash::FxHashMap;

use self::branches::Branches;
use self::locals::{Locals, Place, Written};
use self::rows::Rows;
use super::flow::Write;
use super::formula::Formula;
use super::provenance::{Origins, Provenance};
use super::{FlowLineage, StepPlace, Transformation};

/// The most rounds of a loop through which a value is followed. What is still growing then is marked uncertain.
const MAX_ROUNDS: usize = 16;

pub(super) fn trace(flow: &Flow, explains: bool) -> FlowLineage {
    let mut lineage = FlowLineage { origins: Origins::new(explains), writes: Vec::new() };
    Tracer::run(flow, &mut lineage, Locals::default());
    lineage
}

struct Tracer<'a> {
    flow: &'a Flow,
    topology: &'a Topology<'a>,
    lineage: &'a mut FlowLineage,
    locals: Locals,
    branches: &'a Branches,
    current: StepId,
    /// Each column as it was last seen, for the outer references to it.
    latest: FxHashMap<ColumnId, Provenance>,
}

impl<'a> Tracer<'a> {
    /// Traces a flow that starts with what its caller has `given`, and gives what it leaves.
    fn run(flow: &Flow, lineage: &mut FlowLineage, given: Locals) -> Locals {
        let topology = &flow.topology();
        let (branches, earlier_writes) = (&Branches::of(flow, topology), lineage.writes.len());
        let (mut carried, mut rounds) = (vec![Locals::default(); branches.loops.len()], 1);
        loop {
            let (locals, latest) = (given.clone(), FxHashMap::default());
            let tracer = Tracer { flow, topology, lineage, locals, branches, current: StepId(0), latest };
            let locals = tracer.round(&carried);
            let next: Vec<_> = branches.loops.iter().map(|it| locals.carried(&it.body, branches)).collect();
            if next == carried {
                return locals.left(branches);
            }
            if rounds == MAX_ROUNDS {
                let fields = lineage.writes[earlier_writes..].iter_mut().flat_map(|write| &mut write.fields);
                fields.for_each(|(_, provenance)| *provenance = provenance.uncertain());
                return locals.left(branches);
            }
            lineage.writes.truncate(earlier_writes);
            (carried, rounds) = (next, rounds + 1);
        }
    }

    fn place(&self) -> Place<'a> {
        Place(self.branches, self.branches.of_step(self.current))
    }

    /// `carried` is what each loop's last round has left.
    fn round(mut self, carried: &[Locals]) -> Locals {
        let (flow, topology) = (self.flow, self.topology);
        let mut waiting: FxHashMap<_, Vec<_>> = FxHashMap::default();
        self.branches.loops.iter().zip(carried).for_each(|(it, left)| waiting.entry(it.start).or_default().push(left));
        let columns = topology.outputs();
        let mut readers = vec![0usize; flow.steps.len()];
        for provider in flow.edges.iter().filter_map(|edge| topology.provider(edge)) {
            readers[provider.index()] += 1;
        }
        let mut rows: Vec<Rc<Rows>> = vec![Rc::default(); flow.steps.len()];
        let mut decisions = FxHashMap::default();
        for step in left_first(flow, topology) {
            let mut inputs = Vec::new();
            for edge in topology.inputs(step) {
                let Some(provider) = topology.provider(edge).map(StepId::index) else {
                    inputs.push(Rows::default());
                    continue;
                };
                readers[provider] -= 1;
                let shared =
                    if readers[provider] == 0 { std::mem::take(&mut rows[provider]) } else { rows[provider].clone() };
                let mut input = Rc::unwrap_or_clone(shared);
                if edge.kind == EdgeKind::Error {
                    self.current = edge.from;
                    let tested = input.gather(&flow.step(edge.from).operation.reads());
                    self.steer(&mut input, &tested, Transformation::Filter);
                }
                inputs.push(input);
            }
            self.current = step;
            waiting.get(&step).into_iter().flatten().for_each(|left| self.locals.extend(left));
            let branches = topology.incoming(step).iter().filter(|edge| !edge.carries_rows() && edge.output.is_some());
            for decision in branches.filter_map(|edge| decisions.get(&edge.from)) {
                inputs.resize_with(inputs.len().max(1), Rows::default);
                inputs[0].steer(decision);
            }
            if !flow.step(step).disabled {
                let arriving = topology.input_columns(step, &columns).concat();
                let mut output = self.step(&flow.step(step).operation, inputs, &arriving);
                if let Operation::Router { .. } = flow.step(step).operation {
                    decisions.insert(step, output.steering.completed());
                }
                let kept = &columns[step.index()];
                if output.columns.len() > kept.len() {
                    output.columns = kept.iter().map(|column| (*column, output.column(*column))).collect();
                }
                for column in flow.step(step).operation.writes() {
                    self.latest.insert(column, output.column(column));
                }
                if readers[step.index()] > 0 {
                    rows[step.index()] = Rc::new(output);
                }
            }
        }
        self.locals
    }

    fn step(&mut self, operation: &Operation, inputs: Vec<Rows>, arriving: &[ColumnId]) -> Rows {
        let mut inputs = inputs.into_iter();
        let mut rows = inputs.next().unwrap_or_default();
        match operation {
            Operation::Source { dataset, columns } => {
                let mut read = self.read(dataset, columns);
                read.steer(&rows.steering);
                return read;
            }
            Operation::Values { columns, rows: values, .. } => {
                for (index, column) in columns.iter().enumerate() {
                    let parts: Vec<_> = values.iter().map(|row| self.value(&row[index], &rows)).collect();
                    rows.columns.insert(*column, Provenance::one_of(&parts));
                }
            }
            Operation::Target(target) => return self.target(target, rows),
            Operation::Derive { assignments, .. } | Operation::Expand { assignments, .. } => {
                for assignment in assignments {
                    let provenance = self.value(&assignment.value, &rows);
                    rows.columns.insert(assignment.column, provenance);
                }
            }
            Operation::Join { .. } => {
                let right = inputs.next().unwrap_or_default();
                rows.steer(&right.steering);
                rows.columns.extend(right.columns);
            }
            Operation::Lookup { condition, matching, required } => {
                return self.lookup(condition, *matching, *required, rows, inputs.next().unwrap_or_default());
            }
            Operation::Aggregate { measures, .. } => {
                measures.iter().for_each(|measure| self.measure(measure, None, &mut rows));
                self.group(operation.keys(), &mut rows);
                return rows;
            }
            Operation::Window { functions } => {
                functions
                    .iter()
                    .for_each(|function| self.measure(&function.measure, Some(&function.partition), &mut rows));
                return rows;
            }
            Operation::Distinct { keys, .. } => self.group(keys, &mut rows),
            Operation::Union { operator, columns } => {
                let inputs: Vec<_> = std::iter::once(rows).chain(inputs).collect();
                let subtracts = matches!(operator, SetOperator::Except | SetOperator::ExceptAll);
                rows =
                    Rows { steering: Provenance::merge(inputs.iter().map(|input| &input.steering)), ..Rows::default() };
                for made in columns {
                    let mut parts: Vec<_> =
                        inputs.iter().zip(&made.from).map(|(input, from)| input.gather(from)).collect();
                    if subtracts {
                        self.steer(&mut rows, &Provenance::merge(&parts.split_off(1)), Transformation::Filter);
                    }
                    rows.columns.insert(made.column, Provenance::one_of(&parts));
                }
            }
            Operation::Call(call) => return self.call(call, inputs.fold(rows, Rows::blend), arriving),
            Operation::Opaque(opaque) => return self.opaque(opaque, inputs.fold(rows, Rows::blend), arriving),
            Operation::Filter { .. }
            | Operation::Project { .. }
            | Operation::Sort { .. }
            | Operation::Limit { .. }
            | Operation::Router { .. }
            | Operation::Pass { .. } => {}
        }
        let conditions = operation.expressions().into_iter().filter(|(role, _)| *role == Role::Control);
        let steering = self.all(conditions.map(|(_, expr)| expr), &rows);
        let how = match operation {
            Operation::Join { .. } => Transformation::Join,
            Operation::Sort { .. } => Transformation::Sort,
            _ => Transformation::Filter,
        };
        self.steer(&mut rows, &steering, how);
        rows
    }

    fn group(&mut self, keys: &[ColumnId], rows: &mut Rows) {
        let keys = rows.gather(keys);
        self.steer(rows, &keys, Transformation::GroupBy);
    }

    fn steer(&mut self, rows: &mut Rows, by: &Provenance, how: Transformation) {
        if !by.links().is_empty() || !by.is_complete() {
            let by = self.steering(by, how, rows);
            rows.steer(&by);
        }
    }

    fn read(&mut self, dataset: &Dataset, columns: &[ColumnId]) -> Rows {
        let flow = self.flow;
        let columns = columns.iter().map(|column| (*column, self.field(dataset, &flow.column(*column).name))).collect();
        let steering = if dataset.is_lasting() {
            self.lineage.origins.rows(dataset).with(&self.variables_of(dataset))
        } else {
            Provenance::merge(self.locals.seen(dataset, None, self.place()).map(|written| &written.steering))
        };
        Rows { columns, steering }
    }

    fn field(&mut self, dataset: &Dataset, name: &str) -> Provenance {
        if dataset.is_lasting() {
            return self.lineage.origins.values(dataset, name);
        }
        let lower = name.to_lowercase();
        let writes = self.locals.seen(dataset, Some(&lower), self.place());
        let parts: Vec<_> = writes.filter_map(|written| written.field(name, &mut self.lineage.origins)).collect();
        if parts.is_empty() { Provenance::unknown() } else { Provenance::one_of(&parts) }
    }

    /// The variables that decide which dataset is meant.
    fn variables_of(&mut self, dataset: &Dataset) -> Provenance {
        let names = dataset.variables();
        let parts: Vec<_> = names.map(|name| self.variable(name)).collect();
        let text = || format!("in the name {dataset}");
        let reason = (!parts.is_empty()).then(|| self.lineage.origins.reason(self.flow.step(self.current), text));
        Provenance::merge(&parts).indirect(Transformation::Conditional, reason.flatten())
    }

    fn variable(&mut self, name: &str) -> Provenance {
        self.lineage.origins.values(&self.flow.variable(name), Dataset::VARIABLE_COLUMN)
    }

    fn target(&mut self, target: &Target, mut rows: Rows) -> Rows {
        let is_temporary = target.dataset.kind == DatasetKind::Temporary;
        let is_empty = is_temporary && self.gets_no_rows();
        let value = |field: &Field| {
            (field.name.clone(), if is_empty { Provenance::default() } else { self.value(&field.value, &rows) })
        };
        let fields = target.fields.iter().map(value).collect();
        let keys = self.all(target.keys.iter().map(|key| &key.value), &rows);
        let keys = if target.keys.is_empty() { keys } else { self.steering(&keys, Transformation::Join, &rows) };
        if is_temporary && target.keys.is_empty() {
            self.replace(target);
        }
        self.write(
            &target.dataset,
            Some(target.mode),
            fields,
            if is_empty { Provenance::default() } else { rows.steering.with(&keys) },
        );
        for column in &target.returns {
            let provenance = self.field(&target.dataset, &self.flow.column(*column).name);
            rows.columns.insert(*column, provenance.with(&keys.completed()));
        }
        rows
    }

    fn write(
        &mut self,
        dataset: &Dataset,
        mode: Option<WriteMode>,
        fields: Vec<(String, Provenance)>,
        steering: Provenance,
    ) {
        if dataset.is_lasting() {
            let steering = steering.with(&self.variables_of(dataset));
            let step = StepPlace::of(self.flow.step(self.current));
            return self.lineage.writes.push(Write { dataset: dataset.clone(), step, mode, fields, steering });
        }
        let mut written = Written { steering, ..Written::default() };
        for (name, provenance) in fields {
            let field = written.fields.entry(name.to_lowercase()).or_default();
            *field = Provenance::one_of(&[field.clone(), provenance]);
        }
        self.locals.add(dataset, self.current, self.place(), written);
    }

    /// A lookup that keeps each row once steers only the columns that it adds.
    fn lookup(&mut self, condition: &Expr, matching: Matching, required: bool, mut rows: Rows, side: Rows) -> Rows {
        let mut added: Vec<_> = side.columns.keys().copied().collect();
        rows.columns.extend(side.columns);
        let keys = self.value(condition, &rows);
        let choice = match matching {
            Matching::Any(_) if !required => side.steering,
            _ => self.steering(&keys, Transformation::Join, &rows).with(&side.steering),
        };
        if let Matching::Exists(mark) | Matching::Any(mark) = matching {
            let formula =
                self.formula(&rows, |operands| Formula::atom(format!("EXISTS({})", condition.spell(operands))));
            // `IN` is a comparison like any other, while `EXISTS` has no operand.
            let compared = if let Matching::Any(_) = matching { keys.completed() } else { Provenance::default() };
            rows.columns.insert(mark, compared.computed(Transformation::Transformation).spelled(formula));
            added = vec![mark];
        }
        if required || matching == Matching::All {
            rows.steer(&choice);
        } else {
            let choice = choice.completed();
            for column in added {
                rows.columns.insert(column, rows.column(column).with(&choice));
            }
        }
        rows
    }

    fn opaque(&mut self, opaque: &Opaque, mut rows: Rows, arriving: &[ColumnId]) -> Rows {
        let mut inputs = rows.gather(if opaque.uses.is_empty() { arriving } else { &opaque.uses });
        for dataset in &opaque.reads {
            inputs = inputs.with(&self.field(dataset, all_columns(dataset)));
            rows.steer(&self.read(dataset, &[]).steering);
        }
        let formula = self.formula(&rows, |_| Formula::atom(format!("{{{}}}", self.flow.step(self.current).name)));
        let inputs = inputs.computed(Transformation::Transformation).uncertain().spelled(formula);
        self.doubt(&mut rows);
        for dataset in &opaque.writes {
            self.write(dataset, None, vec![(all_columns(dataset).to_owned(), inputs.clone())], rows.steering.clone());
        }
        rows.columns.extend(opaque.adds.iter().map(|column| (*column, inputs.clone())));
        rows
    }

    /// Marks all that the rows hold as having crossed an opaque step.
    fn doubt(&mut self, rows: &mut Rows) {
        rows.steering = rows.steering.uncertain();
        for (column, provenance) in &mut rows.columns {
            *provenance = provenance.uncertain();
            self.latest.insert(*column, provenance.clone());
        }
    }
}

pub(super) fn all_columns(dataset: &Dataset) -> &'static str {
    if dataset.kind == DatasetKind::Variable { Dataset::VARIABLE_COLUMN } else { Column::WILDCARD }
}

/// A topological order in which all of a step's first input comes before its second, whose outer references it serves.
pub(super) fn left_first(flow: &Flow, topology: &Topology<'_>) -> Vec<StepId> {
    let mut order = Vec::with_capacity(flow.steps.len());
    let mut seen = vec![false; flow.steps.len()];
    for end in flow.step_ids().filter(|step| topology.outgoing(*step).is_empty()) {
        let mut path = vec![(end, 0)];
        while let Some((step, next)) = path.pop() {
            let Some(edge) = topology.incoming(step).get(next) else {
                order.push(step);
                continue;
            };
            path.push((step, next + 1));
            if !std::mem::replace(&mut seen[edge.from.index()], true) {
                path.push((edge.from, 0));
            }
        }
    }
    order
}
