//! Calls of routines. Where data passes between a caller and its callee, the call holds the callee as it runs there.

use std::collections::HashSet;

use braid_schema::{
    Call, Dataset, DatasetKey, Diagnostic, Dialect, Flow, FlowBuilder, MAX_BORROWED_STEPS, Opaque, Operation, Step,
};

use super::{Results, Writer};
use crate::sql::catalog::{Callee, Catalog, Table};
use crate::sql::dialect::Rules;
use crate::sql::lower::Lowering;
use crate::sql::name::{Name, same, variable_name};
use crate::sql::syntax::{Argument, Invocation, Routine, Token, line, made_tables, statements};

const MAX_DEPTH: usize = 8;
/// What following a call costs besides its callee's words.
const WORDS_PER_CALL: usize = 1_000;

/// How a routine comes to run.
enum Use<'a> {
    Statement(&'a Invocation),
    /// In an expression, which finds its value in this table.
    Value(&'a Table),
}

/// A call that is not followed, although data may pass.
struct Lost;

type Part = (FlowBuilder, Vec<Diagnostic>);
/// An output parameter, and the variable that gets its value.
type Output = (String, String);

impl Writer<'_, '_> {
    pub(super) fn call(&mut self, invocation: &Invocation, tokens: &[Token]) -> Result<(), Diagnostic> {
        let mut lowering = Lowering::new(&mut self.catalog);
        let callee = lowering.call_routine(&invocation.routine, &invocation.arguments)?;
        let (mut part, mut notes) = lowering.finish();
        self.functions(tokens)?;
        let followed = callee.as_ref().map(|callee| self.follow(callee, Use::Statement(invocation), tokens));
        let is_read = matches!(followed, Some(Ok(Some(_))));
        match (followed, part.flow.steps.last_mut().map(|step| &mut step.operation)) {
            (Some(Ok(procedure)), Some(Operation::Call(call))) => call.procedure = procedure.map(Box::new),
            (Some(Err(Lost)), _) => notes.push(not_read(&invocation.routine.to_string())),
            _ => {}
        }
        self.add_part((part, notes), tokens)?;
        let is_output = |(position, argument): &(usize, &Argument)| {
            !is_read && (argument.is_output || callee.as_ref().is_some_and(|it| it.gives_back(*position, argument)))
        };
        let outputs = invocation.arguments.iter().enumerate().filter(is_output);
        outputs.filter_map(|(_, argument)| argument.variable()).try_for_each(|variable| self.lose(variable, tokens))
    }

    /// Runs the functions whose values the statement at hand has looked up.
    pub(super) fn functions(&mut self, tokens: &[Token]) -> Result<(), Diagnostic> {
        for (callee, table) in std::mem::take(&mut self.catalog.functions) {
            let (mut part, mut notes) = (FlowBuilder::default(), Vec::new());
            let name = format!("call {}", callee.flow());
            let operation = match self.follow(&callee, Use::Value(&table), tokens) {
                Ok(procedure) => Operation::Call(Call {
                    callee: callee.flow(),
                    procedure: procedure.map(Box::new),
                    ..Call::default()
                }),
                Err(Lost) => {
                    notes.push(not_read(&callee.name));
                    Operation::Opaque(Opaque { writes: vec![table.dataset], ..Opaque::default() })
                }
            };
            part.add(Step::new(name, operation), []);
            self.add_part((part, notes), tokens)?;
        }
        Ok(())
    }

    /// Lets the next command read these results as the table of this name.
    pub(super) fn offer(&mut self, name: &Name, results: Results) {
        let table = match results {
            Results::Gathered(Some(table)) => table,
            _ => self.catalog.temporary(name.last(), None, None),
        };
        self.catalog.result = Some((name.clone(), table));
    }

    /// `Ok(None)` if no data passes.
    fn follow(&mut self, callee: &Callee, how: Use<'_>, tokens: &[Token]) -> Result<Option<Flow>, Lost> {
        let hands_over = match how {
            Use::Statement(it) => it.gives_rows || it.arguments.iter().any(|argument| !argument.is_constant()),
            Use::Value(_) => true,
        };
        let is_in_session = self.catalog.trigger_on.is_some()
            || matches!(self.results, Results::Gathered(_))
            || self.catalog.session_tables().next().is_some();
        let unread = if hands_over || is_in_session { Err(Lost) } else { Ok(None) };
        let has_arguments = matches!(how, Use::Statement(it) if !it.arguments.is_empty());
        let is_apart = unread.is_ok() && !has_arguments && !leaves_tables(self.catalog.rules);
        let Some(callees) = self.callees.filter(|_| !is_apart) else { return Ok(None) };
        if self.callers.len() > MAX_DEPTH || self.callers.contains(&callee.flow()) {
            return unread;
        }
        let followed = callees.with(&callee.path, &callee.name, |routine, rules| {
            let words: usize = statements(&routine.body).iter().map(|statement| statement.tokens.len()).sum();
            let is_affordable = self.callee_steps < MAX_BORROWED_STEPS
                && self.effort.spend(WORDS_PER_CALL + words + 4 * self.catalog.size());
            is_affordable.then(|| self.run(callee, (routine, rules), how, tokens)).flatten()
        });
        followed.flatten().map_or(unread, Ok)
    }

    /// `None` if its steps do not fit.
    fn run(
        &mut self,
        callee: &Callee,
        (routine, rules): (&Routine<'_>, Rules),
        how: Use<'_>,
        tokens: &[Token],
    ) -> Option<Option<Flow>> {
        let mut catalog = Catalog::new(rules, Dataset::DEFAULT_NAMESPACE, &callee.path, self.catalog.estate);
        let mut builder = FlowBuilder::new(&callee.name);
        // In T-SQL a routine's own `#table` hides that of its caller.
        let hidden = if leaves_tables(rules) { HashSet::new() } else { made_tables(&routine.body) };
        for (name, table) in self.catalog.session_tables().filter(|(name, _)| !hidden.contains(&name.key())) {
            catalog.share(name, table);
        }
        let mut writer = Writer::new(&mut builder, catalog);
        writer.enter(routine, self.callees?, [&self.callers[..], &[callee.flow()]].concat());
        (writer.line, writer.callee_steps) = (self.line.or(line(tokens)), self.callee_steps);
        let (parts, outputs) = self.bind(&mut writer, callee, routine, &how)?;
        let takes_data = parts.iter().any(|(part, _)| touches(&part.flow, &|_| true, Operation::datasets_read));
        writer.catalog.called_from(&self.catalog);
        let shared: HashSet<_> = writer.catalog.shared_datasets().collect();
        parts.into_iter().try_for_each(|part| writer.add_part(part, tokens)).ok()?;
        let is_gathered = matches!(self.results, Results::Gathered(_));
        let gives_rows = matches!(how, Use::Value(_) | Use::Statement(Invocation { gives_rows: true, .. }));
        match (&how, &self.results) {
            (Use::Value(table), _) => writer.results = Results::Value((*table).clone()),
            _ if gives_rows => writer.results = Results::Gathered(None),
            (_, Results::Gathered(table)) => writer.results = Results::Gathered(table.clone()),
            _ => {}
        }
        let is_told = writer.texts.size() > 0;
        outputs.iter().for_each(|(parameter, _)| writer.usage.keep(parameter));
        if let Use::Value(_) = how {
            writer.usage.keep_all();
        }
        writer.write(&routine.body);
        let Writer { catalog, results, callee_steps, usage, .. } = writer;
        let callee_steps = callee_steps + builder.flow.steps.len();
        let is_shared = |dataset: &Dataset| shared.contains::<DatasetKey>(&dataset.key());
        let passes = takes_data
            || gives_rows
            || is_gathered
            || (is_told && usage.runs_strings)
            || self.catalog.trigger_on.is_some()
            || (leaves_tables(rules) && catalog.session_tables().any(|(_, table)| !is_shared(&table.dataset)))
            || [Operation::datasets_read, Operation::datasets_written]
                .iter()
                .any(|it| touches(&builder.flow, &is_shared, *it));
        if !passes {
            return Some(None);
        }
        let fits = callee_steps <= MAX_BORROWED_STEPS && self.has_room(callee_steps - self.callee_steps + 1);
        builder.flow.steps.iter_mut().for_each(|step| step.name = format!("{} in {}", step.name, callee.name));
        if builder.flow.steps.is_empty() {
            builder.add(Step::new("start", Operation::Pass { effect: Default::default() }), []);
        }
        let flow = builder.finish().ok().filter(|_| fits)?;
        self.callee_steps = callee_steps + 1;
        self.catalog.returned_from(&catalog, leaves_tables(rules));
        for (parameter, variable) in &outputs {
            self.texts.forget(variable);
            catalog.variable(parameter).flatten().inspect(|table| self.catalog.returned_variable(variable, table));
        }
        match how {
            Use::Statement(Invocation { routine, gives_rows: true, .. }) => self.offer(routine, results),
            Use::Statement(_) if is_gathered => self.results = results,
            _ => {}
        }
        Some(Some(flow))
    }

    /// Gives the callee its parameters, and the steps that work out their values.
    fn bind(
        &mut self,
        inner: &mut Writer<'_, '_>,
        callee: &Callee,
        routine: &Routine<'_>,
        how: &Use<'_>,
    ) -> Option<(Vec<Part>, Vec<Output>)> {
        let (mut parts, mut outputs) = (Vec::new(), Vec::new());
        for (position, parameter) in routine.parameters.iter().enumerate() {
            let name = &parameter.name;
            let given = match how {
                Use::Statement(invocation) => argument_for(name, position, &invocation.arguments),
                // The expression's own lineage has its arguments.
                Use::Value(_) => None,
            };
            let variable = given.and_then(Argument::variable);
            if let Some(variable) = variable {
                let table = self.catalog.own_or_undefined(&Name::plain(variable));
                table.filter(|it| !it.dataset.is_lasting()).inspect(|it| inner.catalog.share(&Name::plain(name), it));
            }
            let output = given.filter(|it| it.is_output || callee.gives_back(position, it)).and(variable);
            let mut lowering = Lowering::new(&mut self.catalog);
            let table = lowering.argument(name, given, output, inner.usage.is_set(name)).ok()?;
            parts.push(lowering.finish());
            // A function in an argument is taken for one that reads no table.
            self.catalog.functions.clear();
            inner.catalog.share_variable(name, &table);
            let texts = given.map(|argument| self.texts.of(&argument.value));
            if let Some(texts) = texts.filter(|texts| texts.iter().any(|text| !text.starts_with("${"))) {
                inner.texts.set(name, texts);
            }
            outputs.extend(output.map(|variable| (name.clone(), variable.to_owned())));
        }
        Some((parts, outputs))
    }
}

fn argument_for<'a>(parameter: &str, position: usize, arguments: &'a [Argument]) -> Option<&'a Argument> {
    let is_named =
        |it: &&Argument| it.name.as_ref().is_some_and(|it| same(variable_name(it), variable_name(parameter)));
    arguments.iter().find(is_named).or(arguments.get(position).filter(|argument| argument.name.is_none()))
}

/// Whether the temporary tables that a routine makes outlast it.
fn leaves_tables(rules: Rules) -> bool {
    !rules.is_any(&[Dialect::Tsql, Dialect::Oracle])
}

fn touches(flow: &Flow, is_meant: &dyn Fn(&Dataset) -> bool, touched: fn(&Operation) -> &[Dataset]) -> bool {
    flow.steps.iter().any(|step| touched(&step.operation).iter().any(is_meant))
        || flow.bodies().any(|body| touches(body, is_meant, touched))
}

fn not_read(routine: &str) -> Diagnostic {
    let why = "it calls itself, is overloaded, or lies past a limit";
    Diagnostic::warning("CALLEE_NOT_READ", format!("lineage is not followed through {routine}: {why}"))
}
