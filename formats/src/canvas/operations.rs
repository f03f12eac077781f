//! Adds steps to the flow, each on the current rows.

use std::collections::HashSet;

use braid_schema::{
    Binding, Call, Column, ColumnId, DataType, Dataset, Edge, Expr, Field, Opaque, Operation, RouterCase, Routing,
    SetOperator, SideEffect, Step, StepId, Stream, Target, UnionColumn, WriteMode,
};

use super::{Layout, Lowering, Outcome, Rows, Slot, Tool};

impl<T: Tool> Lowering<T> {
    pub fn new_column(&mut self, name: &str, data_type: Option<DataType>) -> ColumnId {
        self.builder.flow.add_column(Column { name: name.to_owned(), data_type })
    }

    /// A new field at the end of the rows, for the next operation to make.
    pub fn new_field(&mut self, name: &str, data_type: Option<DataType>) -> ColumnId {
        let name = self.free_name(name);
        let column = self.new_column(&name, data_type);
        self.rows.slots.push(Slot { name, column });
        column
    }

    /// Applies an operation to the rows.
    pub fn then(&mut self, operation: Operation) -> StepId {
        self.then_with(operation, [])
    }

    /// Applies an operation to the rows and to further inputs.
    pub fn then_with(&mut self, operation: Operation, others: impl IntoIterator<Item = Stream>) -> StepId {
        self.settle();
        self.emit(operation, others)
    }

    fn emit(&mut self, operation: Operation, others: impl IntoIterator<Item = Stream>) -> StepId {
        let first = self.rows.stream.take();
        let step =
            self.builder.add(Step::new(&self.current.origin.name, operation), first.clone().into_iter().chain(others));
        if let Some(input) = self.current.input.take_if(|input| input.stream == first) {
            self.current.rejected = Some(Rows { stream: Some(Stream::errors(step)), ..input });
        }
        self.rows.stream = Some(step.into());
        step
    }

    /// Starts new rows from a dataset. Each field comes with the dataset's column for it.
    pub fn read(&mut self, dataset: Dataset, fields: Vec<(String, Column)>) -> StepId {
        self.rows = Rows::default();
        for (name, column) in fields {
            let column = self.builder.flow.add_column(column);
            self.rows.slots.push(Slot::new(self.free_name(&name), column));
        }
        self.then(Operation::Source { dataset, columns: self.rows.columns() })
    }

    /// Starts rows without fields: one, or as many as `repeat` says.
    pub fn empty_rows(&mut self, repeat: Option<Expr>) -> StepId {
        self.then(Operation::Values { columns: Vec::new(), rows: vec![Vec::new()], repeat })
    }

    /// Keeps only the fields that are in the rows now.
    pub fn project(&mut self) {
        self.rows.dropped.clear();
        self.then(Operation::Project { columns: self.rows.columns() });
    }

    /// Adds the step that computes the pending columns and drops the dropped ones. Where there are no rows yet, the
    /// pending columns make one.
    pub fn settle(&mut self) {
        let mut drops = std::mem::take(&mut self.rows.dropped);
        if !drops.is_empty() {
            let mut kept: HashSet<_> = self.rows.columns().into_iter().collect();
            drops.retain(|column| kept.insert(*column));
        }
        self.compute(drops);
    }

    pub fn compute(&mut self, drops: Vec<ColumnId>) {
        let assignments = std::mem::take(&mut self.rows.pending);
        if assignments.is_empty() && drops.is_empty() {
            return;
        }
        if self.rows.stream.is_some() {
            self.emit(Operation::Derive { assignments, drops }, []);
        } else {
            let (columns, row): (_, Vec<Expr>) = assignments.into_iter().map(|it| (it.column, it.value)).unzip();
            self.emit(Operation::Values { columns, rows: vec![row], repeat: None }, []);
        }
    }

    /// The step that was added last.
    pub fn last_step(&self) -> StepId {
        StepId(self.builder.flow.steps.len() as u32 - 1)
    }

    pub fn pass(&mut self, effect: SideEffect) -> Outcome {
        self.then(Operation::Pass { effect });
        Ok(())
    }

    pub fn write(&mut self, dataset: Dataset, mode: WriteMode, fields: Vec<Field>) -> StepId {
        self.then(Operation::Target(Target { dataset, mode, fields, keys: Vec::new(), returns: Vec::new() }))
    }

    /// Copies whatever a file holds, and gives the step that writes it.
    pub fn copy_file(&mut self, from: Dataset, to: Dataset, mode: WriteMode) -> StepId {
        self.read(from, vec![(Column::WILDCARD.to_owned(), Column::named(Column::WILDCARD))]);
        let fields = self.all_fields();
        self.write(to, mode, fields)
    }

    /// Deletes a dataset once a step has run, as a move does after its copy.
    pub fn delete_after(&mut self, step: StepId, dataset: Dataset) {
        self.rows = Rows::default();
        let removal = self.write(dataset, WriteMode::Delete, Vec::new());
        self.builder.flow.edges.push(Edge::control(step, removal));
    }

    /// Every field of the rows, under its own name.
    pub fn all_fields(&mut self) -> Vec<Field> {
        self.settle();
        self.rows.slots.iter().map(|slot| Field::new(&slot.name, Expr::Column(slot.column))).collect()
    }

    /// Gives the variable of this name a value, for each row if there are any.
    pub fn set_variable(&mut self, name: &str, value: Expr) -> StepId {
        self.write(Dataset::variable(name), WriteMode::Replace, vec![Field::new(Dataset::VARIABLE_COLUMN, value)])
    }

    /// Makes these the only fields, all computed from the rows as they are. A bare column stays that column.
    pub fn select(&mut self, fields: Vec<(String, Expr, Option<DataType>)>) {
        let old = std::mem::take(&mut self.rows.slots);
        for (name, value, data_type) in fields {
            let column = value.as_column().unwrap_or_else(|| {
                let column = self.new_column(&name, data_type);
                self.assign(column, value);
                column
            });
            self.rows.slots.push(Slot { name, column });
        }
        let kept: HashSet<_> = self.rows.slots.iter().map(|slot| slot.column).collect();
        let mut gone: HashSet<_> = old.iter().map(|slot| slot.column).filter(|it| !kept.contains(it)).collect();
        self.rows.pending.retain(|it| !gone.remove(&it.column));
        // Dropping a wildcard would drop the columns behind it too, and some of them may be kept.
        if old.iter().any(|slot| slot.is_wildcard() && gone.contains(&slot.column)) {
            return self.project();
        }
        self.rows.dropped.extend(old.iter().map(|slot| slot.column).filter(|it| gone.remove(it)));
    }

    /// The rows of each case, by its port and condition. The rows must be settled before the conditions are made.
    pub fn route(&mut self, routing: Routing, cases: Vec<(String, Option<Expr>)>) -> Vec<Rows> {
        let ports: Vec<_> = cases.iter().map(|(port, _)| port.clone()).collect();
        let cases = cases.into_iter().map(|(port, condition)| RouterCase { port, condition }).collect();
        let router = self.then(Operation::Router { routing, cases });
        self.rows.stream = None;
        ports.into_iter().map(|port| Rows { stream: Some(Stream::port(router, port)), ..self.rows.clone() }).collect()
    }

    /// Makes the current rows the union of some others, with the column that each gives to each field.
    pub fn union(&mut self, mut parts: Vec<Rows>, fields: Vec<(Column, Vec<Option<ColumnId>>)>) -> StepId {
        parts.iter_mut().for_each(|part| self.on(part, Self::settle));
        self.rows = Rows::default();
        let mut columns = Vec::new();
        for (Column { name, data_type }, from) in fields {
            let column = self.new_column(&name, data_type);
            self.rows.slots.push(Slot { name, column });
            columns.push(UnionColumn { column, from });
        }
        let union = Operation::Union { operator: SetOperator::UnionAll, columns };
        self.then_with(union, parts.into_iter().filter_map(|part| part.stream))
    }

    /// Calls a sub-flow, which reads each input's fields by their names from a `Dataset::port` and writes each output's
    /// to one. The inputs are in the order in which the body reads its ports. Gives the rows of each output.
    pub fn call(&mut self, mut call: Call, inputs: Vec<(String, Rows)>, outputs: Vec<(String, Layout)>) -> Vec<Rows> {
        let (mut streams, mut seen) = (Vec::new(), HashSet::new());
        for (port, mut rows) in inputs {
            self.on(&mut rows, Self::settle);
            call.drops.extend(rows.columns().into_iter().filter(|column| seen.insert(*column)));
            let bindings =
                rows.slots.into_iter().map(|Slot { name, column }| Binding { column, port: port.clone(), name });
            call.inputs.extend(bindings);
            streams.extend(rows.stream);
        }
        let (mut results, has_several) = (Vec::new(), outputs.len() > 1);
        for (port, layout) in outputs {
            let mut rows = Rows::default();
            for (name, data_type) in layout {
                let column = self.new_column(&name, data_type);
                call.outputs.push(Binding { column, port: port.clone(), name: name.clone() });
                rows.slots.push(Slot { name, column });
            }
            results.push((has_several.then_some(port), rows));
        }
        self.rows = Rows::default();
        let step = self.then_with(Operation::Call(call), streams);
        self.rows.stream = None;
        let leave = |(output, rows)| {
            let mut rows = Rows { stream: Some(Stream { output, ..step.into() }), ..rows };
            if has_several {
                self.on(&mut rows, Self::project);
            }
            rows
        };
        results.into_iter().map(leave).collect()
    }

    /// An opaque step on all the rows that have arrived. The fields of each input go on, and so do those that it adds,
    /// in place of any namesake.
    pub fn opaque(&mut self, mut opaque: Opaque, adds: Layout) -> StepId {
        let (mut slots, mut streams) = (Vec::<Slot>::new(), Vec::new());
        let mut names: HashSet<_> = adds.iter().map(|(name, _)| name.clone()).collect();
        for mut rows in self.take_inputs() {
            self.on(&mut rows, Self::settle);
            slots.extend(rows.slots.into_iter().filter(|slot| slot.is_wildcard() || names.insert(slot.name.clone())));
            streams.extend(rows.stream);
        }
        for (name, data_type) in adds {
            let column = self.new_column(&name, data_type);
            opaque.adds.push(column);
            slots.push(Slot { name, column });
        }
        for datasets in [&mut opaque.reads, &mut opaque.writes] {
            datasets.sort();
            datasets.dedup();
        }
        self.rows = Rows { slots, ..Rows::default() };
        self.then_with(Operation::Opaque(opaque), streams)
    }

    /// The value of code that is not understood, with a warning.
    pub fn unknown(&mut self, code: &str, reads: Vec<Expr>) -> Expr {
        let shown: String = code.trim().chars().take(80).collect();
        self.warn("UNKNOWN_EXPRESSION", format!("the expression `{shown}` is not understood"));
        Expr::Unknown { text: code.trim().to_owned(), reads }
    }
}
