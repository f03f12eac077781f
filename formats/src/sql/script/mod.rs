//! A script or a routine as one flow: its statements' steps, routers for its branches, and the order between them.

mod branches;
mod callees;
mod calls;
mod dynamic;
mod global_tables;
mod order;
mod texts;
mod unmodelled;
mod usage;
mod views;

use std::collections::HashSet;

use braid_schema::{
    Column, Dataset, Diagnostic, FlowBuilder, InvalidFlow, Limit, Opaque, Operation, Severity, Step, StepId,
};

pub(super) use self::callees::Callees;
use self::callees::Effort;
use self::order::Order;
use self::texts::Texts;
use self::unmodelled::Unmodelled;
use self::usage::Usage;
use self::views::Views;
use super::catalog::{Catalog, Table};
use super::lower::Lowering;
use super::name::Name;
use super::syntax::unmodelled::tested;
use super::syntax::{Command, Condition, Node, Routine, Statement, Token, line, returned_value, spell, touched_tables};

/// An opaque step keeps this many of its statement's tokens.
const MAX_KEPT_TOKENS: usize = 2_000;

pub(super) struct Writer<'a, 'e> {
    pub builder: &'a mut FlowBuilder,
    pub catalog: Catalog<'e>,
    pub diagnostics: Vec<Diagnostic>,
    /// The last step of each statement that made any.
    pub ends: Vec<StepId>,
    /// What to add to the message about a statement that cannot be parsed.
    pub advice: &'static str,
    results: Results,
    order: Order,
    usage: Usage,
    unmodelled: Unmodelled,
    views: Views,
    texts: Texts,
    /// The statements that no longer fit into the flow.
    overflow: Vec<Token>,
    /// Without them no call is followed.
    callees: Option<&'a Callees<'a>>,
    effort: Effort,
    /// The flows of the routines that are being lowered, the outermost first.
    callers: Vec<String>,
    /// The steps that the calls of the outermost flow hold so far.
    callee_steps: usize,
    /// The line of the statement that runs this text, if the text's own lines are not those of the file.
    line: Option<u32>,
}

/// Where the rows go that a query gives to its client.
pub(super) enum Results {
    Dropped,
    /// To datasets that are named after the script, or to one with these columns.
    Named {
        name: Name,
        columns: Vec<String>,
        count: usize,
    },
    /// To one temporary table, which has the columns of the first query.
    Gathered(Option<Table>),
    /// They are a function's value.
    Value(Table),
}

impl Results {
    pub fn named(name: Name, columns: Vec<String>) -> Self {
        Self::Named { name, columns, count: 0 }
    }
}

impl<'a, 'e> Writer<'a, 'e> {
    pub fn new(builder: &'a mut FlowBuilder, catalog: Catalog<'e>) -> Self {
        Self {
            builder,
            catalog,
            diagnostics: Vec::new(),
            ends: Vec::new(),
            advice: "",
            results: Results::Dropped,
            order: Order::default(),
            usage: Usage::default(),
            unmodelled: Unmodelled::default(),
            views: Views::default(),
            texts: Texts::default(),
            overflow: Vec::new(),
            callees: None,
            effort: Effort::default(),
            callers: Vec::new(),
            callee_steps: 0,
            line: None,
        }
    }

    /// Looks through the statements that it is to write.
    pub fn survey(&mut self, nodes: &[Node<'_>]) {
        self.usage.add(nodes);
        self.unmodelled = Unmodelled::of(nodes);
    }

    /// Keeps the rows of the queries that follow, for [`Self::gathered`].
    pub fn gather(&mut self) {
        self.results = Results::Gathered(None);
    }

    /// The temporary table that holds the queries' rows, if there was a query.
    pub fn gathered(&self) -> Option<(Dataset, Vec<Column>)> {
        let Results::Gathered(Some(table)) = &self.results else { return None };
        Some((table.dataset.clone(), table.definition.as_ref()?.columns.clone()))
    }

    /// Prepares for a file's own statements.
    pub fn enter_script(&mut self, results: Results, nodes: &[Node<'_>], callees: &'a Callees<'a>) {
        self.survey(nodes);
        (self.results, self.callees, self.effort) = (results, Some(callees), callees.effort.clone());
        self.catalog.follows = true;
    }

    /// Prepares for the body of a routine.
    pub fn enter(&mut self, routine: &Routine<'_>, callees: &'a Callees<'a>, callers: Vec<String>) {
        self.enter_script(Results::named(routine.name.clone(), routine.columns.clone()), &routine.body, callees);
        (self.callers, self.catalog.routine) = (callers, Some(routine.name.to_string()));
        if callees.is_own(self.catalog.path) {
            self.catalog.made_nearby = callees.temporary_tables.clone();
        }
        routine.parameters.iter().for_each(|parameter| self.catalog.declare_parameter(&parameter.name));
        if let Some(table) = &routine.trigger_on {
            self.catalog.enter_trigger(table);
            self.diagnostics.push(Diagnostic::note("TRIGGER", format!("the database runs it when {table} changes")));
        }
    }

    pub fn write(&mut self, nodes: &[Node<'_>]) {
        let first = self.builder.flow.steps.len();
        self.catalog.moves_rows = nodes.iter().any(|node| self.usage.makes_steps(node));
        global_tables::filled_and_read(nodes, &self.catalog).iter().for_each(|name| self.catalog.keep_private(name));
        for parameter in self.catalog.positions.clone() {
            let is_given = self.catalog.variable(&parameter).flatten().is_some();
            if !is_given && self.usage.is_set(&parameter) && self.usage.is_read(&parameter) {
                let mut lowering = Lowering::new(&mut self.catalog);
                lowering.receive(&parameter);
                let part = lowering.finish();
                self.append(part, None).expect("a parameter's steps are valid");
            }
        }
        self.nodes(nodes);
        if !self.overflow.is_empty() {
            let message =
                Limit::FlowSteps.refusal("it and the statements after it would give the flow more than", "steps");
            let tokens = std::mem::take(&mut self.overflow);
            self.catalog.guard = None;
            self.opaque(&tokens, Diagnostic::warning("LIMIT_EXCEEDED", message));
        }
        self.unmodelled.hand_over("after", &mut self.builder.flow.steps[first..]);
        let mut seen = HashSet::new();
        self.diagnostics.retain(|it| it.severity != Severity::Note || seen.insert(it.message.clone()));
    }

    /// For a script that has made no steps, one that holds what it does instead, if that bears on any result.
    pub fn stand_in(&mut self) {
        if self.unmodelled.is_pending() {
            let mut step = [Step::new("script", Operation::Pass { effect: Default::default() })];
            self.unmodelled.hand_over("in", &mut step);
            self.ends.extend(step.map(|step| self.builder.add(step, [])));
        }
    }

    fn nodes(&mut self, nodes: &[Node<'_>]) {
        for node in nodes {
            match node {
                Node::Statement(statement) => {
                    let first = self.builder.flow.steps.len();
                    self.statement(statement);
                    self.unmodelled.statement(statement, &mut self.builder.flow.steps[first..], self.catalog.rules);
                    if let Some(test) = tested(statement.tokens) {
                        self.idle_router(statement.tokens, &[(Condition::Expression(test), Vec::new())]);
                    }
                }
                Node::Choice { head, cases, repeats } if self.usage.makes_steps(node) && self.has_room(1) => {
                    self.choice(head, cases, *repeats);
                }
                Node::Choice { head, cases, .. } => self.idle_choice(head, cases),
            }
        }
    }

    fn has_room(&self, steps: usize) -> bool {
        self.overflow.is_empty() && self.builder.flow.steps.len() + self.callee_steps + steps < Limit::FlowSteps.get()
    }

    fn statement(&mut self, statement: &Statement<'_>) {
        let Statement { tokens, commands } = statement;
        if self.has_room(1) && commands.iter().flatten().any(|command| self.usage.matters(command, tokens)) {
            for (create, tokens) in self.views.outdated_in(tokens, self.catalog.guard.is_none()) {
                if let Err(problem) = self.command(&Command::Create(create), &tokens) {
                    self.opaque(&tokens, problem);
                }
            }
        }
        self.views.note(statement, self.catalog.rules);
        let outcome = match commands {
            _ if !self.has_room(1) => return self.overflow.extend_from_slice(tokens),
            Ok(none) if none.is_empty() && matches!(self.results, Results::Value(_)) => {
                returned_value(tokens, self.catalog.rules).map_or(Ok(()), |value| self.command(&value, tokens))
            }
            Ok(commands) => commands.iter().try_for_each(|command| self.command(command, tokens)),
            Err(problem) => Err(problem.clone()),
        };
        self.catalog.result = None;
        self.catalog.functions.clear();
        if let Err(problem) = outcome {
            self.opaque(tokens, problem);
        }
    }

    fn command(&mut self, command: &Command, tokens: &[Token]) -> Result<(), Diagnostic> {
        if self.usage.runs_strings {
            self.texts.note(command);
        }
        match command {
            Command::Call(invocation) => return self.call(invocation, tokens),
            Command::Dynamic(dynamic) => return self.dynamic(dynamic, tokens),
            Command::Lose(variables) => {
                for variable in variables.iter() {
                    if self.usage.is_read(variable) && self.has_room(4) {
                        self.lose(variable, tokens)?;
                    }
                }
                return Ok(());
            }
            Command::Select(query)
                if !matches!(self.results, Results::Value(_))
                    && let Some(invocation) = Lowering::new(&mut self.catalog).routine_in(query) =>
            {
                return self.call(&invocation, tokens);
            }
            Command::Assign { variables, .. } if !self.usage.matters(command, tokens) => {
                variables.iter().for_each(|variable| self.catalog.declare(variable));
                return Ok(());
            }
            // A loop may read a variable above the statement that sets it.
            Command::Declare(variable) if self.usage.is_set_in_loop(variable) => {
                self.catalog.assign(variable, vec![Column::named(Dataset::VARIABLE_COLUMN)]);
            }
            _ => {}
        }
        let mut lowering = Lowering::new(&mut self.catalog);
        lowering.command(command, &mut self.results)?;
        let part = lowering.finish();
        self.functions(tokens)?;
        self.add_part(part, tokens)
    }

    /// Something that is not understood may have set the variable.
    fn lose(&mut self, variable: &str, tokens: &[Token]) -> Result<(), Diagnostic> {
        self.texts.forget(variable);
        let mut lowering = Lowering::new(&mut self.catalog);
        lowering.lose(variable)?;
        let part = lowering.finish();
        self.add_part(part, tokens)
    }

    fn add_part(&mut self, part: (FlowBuilder, Vec<Diagnostic>), tokens: &[Token]) -> Result<(), Diagnostic> {
        if !self.has_room(part.0.flow.steps.len()) {
            self.overflow.extend_from_slice(tokens);
            return Ok(());
        }
        self.append(part, line(tokens))
    }

    fn append(&mut self, (part, notes): (FlowBuilder, Vec<Diagnostic>), line: Option<u32>) -> Result<(), Diagnostic> {
        let line = self.line.or(line);
        let (first, first_edge) = (self.builder.flow.steps.len(), self.builder.flow.edges.len());
        self.builder.absorb(part).map_err(invalid)?;
        self.diagnostics.extend(notes.into_iter().map(|note| note.at_line(line)));
        self.builder.flow.steps[first..].iter_mut().for_each(|step| step.line = self.line.or(step.line).or(line));
        self.ends.extend(self.order.place(&mut self.builder.flow, first, first_edge, self.catalog.guard.as_ref()));
        Ok(())
    }

    fn add_opaque(&mut self, name: &str, opaque: Opaque, tokens: &[Token]) {
        let mut part = FlowBuilder::default();
        part.add(Step { vendor_type: Some("SQL".to_owned()), ..Step::new(name, Operation::Opaque(opaque)) }, []);
        self.append((part, Vec::new()), line(tokens)).expect("a lone opaque step is valid");
    }

    fn opaque(&mut self, tokens: &[Token], mut problem: Diagnostic) {
        self.catalog.renewed.clear();
        let (reads, writes) = touched_tables(tokens, self.catalog.rules);
        let is_table = |name: &Name| self.catalog.own(name).is_some() || self.catalog.variable(name.last()).is_none();
        let variables: Vec<_> = writes.iter().filter(|name| !is_table(name)).map(|it| it.last().to_owned()).collect();
        let datasets = |names: Vec<Name>| {
            let mut seen = HashSet::new();
            let own = |name| self.catalog.own_or_undefined(name).map(|table| table.dataset);
            let datasets = names.iter().filter(|name| is_table(name));
            let datasets = datasets.map(|name| own(name).unwrap_or_else(|| self.catalog.dataset(name)));
            datasets.filter(|dataset| seen.insert(dataset.key())).collect()
        };
        let settings = [("sql".to_owned(), spell(&tokens[..tokens.len().min(MAX_KEPT_TOKENS)]))].into();
        let opaque = Opaque { settings, reads: datasets(reads), writes: datasets(writes), ..Opaque::default() };
        self.add_opaque("unread statement", opaque, tokens);
        let advice = if problem.code == "SQL_SYNTAX" { self.advice } else { "" };
        problem.message = format!("the statement is kept as an opaque step: {}{advice}", problem.message);
        self.diagnostics.push(problem.at_line(self.line.or(line(tokens))));
        if self.has_room(4 * variables.len()) {
            variables.iter().for_each(|variable| _ = self.lose(variable, tokens));
        }
    }
}

pub(super) fn invalid(problem: InvalidFlow) -> Diagnostic {
    Diagnostic::warning("INVALID_SQL", format!("its {problem}"))
}
