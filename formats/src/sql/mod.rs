//! SQL scripts, and the SQL inside other tools' steps, lowered to steps.
//!
//! `syntax` reads text into commands, `lower` gives one command its steps, and `script` joins those into a flow.

mod alteration;
mod catalog;
mod data_type;
mod dialect;
mod embedded;
mod lower;
mod name;
mod published;
mod script;
mod syntax;

use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;

use braid_schema::{Dataset, Diagnostic, FlowBuilder, Operation, SideEffect, SourceFile, Step, TableDefinition};
pub(crate) use embedded::{Embedded, Rows, Script, column_type, guess_tables, lower_query, lower_script, table_named};
pub(crate) use name::number_repeats;
use regex::Regex;

use self::catalog::Catalog;
use self::dialect::Rules;
use self::lower::Lowering;
use self::name::{Name, variable_name};
use self::published::{READER_MARK, ROUTINE_MARK, SESSION_MARK};
use self::script::{Callees, Results, Writer};
use self::syntax::{
    Command, Create, Lexed, Node, Routine, commands, lex, read_script, statements, touched_tables, with_stack_for,
};
use crate::{Estate, FileSet, Imported, ImportedFlow};

/// A flow for the script's own statements, if any moves data, and one for each routine.
pub(crate) fn import(file: &SourceFile, estate: &dyn Estate) -> Result<Imported, Diagnostic> {
    let Lexed { tokens, rules } = lex(&file.text, file.dialect)?;
    with_stack_for(&tokens, || {
        let script = read_script(&tokens, rules);
        let mut imported = Imported::default();
        if let (None, Some(_)) = (file.dialect, rules.0) {
            let message = format!("read as {}, going by its syntax; --dialect names another", rules.name());
            imported.diagnostics.push(Diagnostic::note("DIALECT_ASSUMED", message));
        }
        let callees = &Callees::new(&file.path, rules, &script, estate);
        let flow = |nodes, routine| flow(file, (rules, estate, callees), nodes, routine);
        let own = flow(&script.nodes, None)?;
        if script.routines.is_empty()
            && let Some(fault) = nothing_read(&own, script.nodes.len())
        {
            return Err(fault);
        }
        if own.flow.steps.is_empty() {
            imported.diagnostics.extend(own.diagnostics);
        } else {
            imported.flows.push(own);
        }
        let mut parts = HashSet::new();
        for routine in &script.routines {
            let name = routine.name.to_string();
            // Overloads and redefinitions share a name.
            let mut candidates = std::iter::once(name.clone()).chain((2..).map(|number| format!("{name} ({number})")));
            let part = candidates.find(|part| parts.insert(part.to_lowercase()));
            imported.flows.push(ImportedFlow { part, ..flow(&routine.body, Some(routine))? });
        }
        Ok(imported)
    })
}

/// The first fault of a script in which no statement parses or seems to touch a table. Such a file is broken, and must
/// not replace what is stored for its path.
fn nothing_read(script: &ImportedFlow, statements: usize) -> Option<Diagnostic> {
    let is_blank =
        |step: &Step| matches!(&step.operation, Operation::Opaque(it) if it.reads.is_empty() && it.writes.is_empty());
    let faults = script.diagnostics.iter().filter(|diagnostic| diagnostic.code == "SQL_SYNTAX");
    let first =
        faults.clone().next().filter(|_| faults.count() == statements && script.flow.steps.iter().all(is_blank))?;
    let cause = first.message.split_once(": ").map_or(first.message.as_str(), |(_, cause)| cause);
    Some(Diagnostic::error("SQL_SYNTAX", format!("no statement can be read: {cause}")).at_line(first.line))
}

fn flow(
    file: &SourceFile,
    (rules, estate, callees): (Rules, &dyn Estate, &Callees<'_>),
    nodes: &[Node<'_>],
    routine: Option<&Routine<'_>>,
) -> Result<ImportedFlow, Diagnostic> {
    let name = routine.map_or_else(|| Name::plain(file.stem()), |routine| routine.name.clone());
    let parameters = routine.map_or(&[][..], |routine| &routine.parameters);
    let mut builder = FlowBuilder::new(name.to_string());
    let mut writer = Writer::new(&mut builder, Catalog::new(rules, Dataset::DEFAULT_NAMESPACE, &file.path, estate));
    match routine {
        Some(routine) => writer.enter(routine, callees, vec![format!("{}#{name}", file.path)]),
        None => writer.enter_script(Results::named(name, Vec::new()), nodes, callees),
    }
    if file.dialect.is_none() {
        writer.advice = "; if the file is in a particular dialect, name it with --dialect";
    }
    writer.write(nodes);
    let diagnostics = writer.diagnostics;
    if let Some(routine) = routine.filter(|_| builder.flow.steps.is_empty()) {
        builder
            .add(Step { line: routine.line, ..Step::new("start", Operation::Pass { effect: SideEffect::Start }) }, []);
    }
    builder.flow.parameters =
        parameters.iter().map(|it| (variable_name(&it.name).to_owned(), it.default.clone())).collect();
    let flow = builder.finish().map_err(|problem| Diagnostic::error("INVALID_FLOW", problem.to_string()))?;
    Ok(ImportedFlow { part: None, flow, diagnostics })
}

/// The lasting tables and views as the file leaves them, and its routines as `name()`.
pub(crate) fn definitions(file: &SourceFile) -> Vec<TableDefinition> {
    static DEFINING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new("(?i-u)create|alter|into|proc|function|trigger|package|task").expect("the pattern is valid")
    });
    // A file of queries alone is not parsed twice.
    if !DEFINING.is_match(&file.text) {
        return Vec::new();
    }
    let Ok(Lexed { tokens, rules }) = lex(&file.text, file.dialect) else { return Vec::new() };
    with_stack_for(&tokens, || {
        let script = read_script(&tokens, rules);
        let nothing = FileSet::default();
        let mut found = BTreeMap::new();
        for nodes in script.routines.iter().map(|routine| &routine.body).chain([&script.nodes]) {
            let mut catalog = Catalog::new(rules, Dataset::DEFAULT_NAMESPACE, &file.path, &nothing);
            catalog.publishes = true;
            define(nodes, &mut catalog);
            found.extend(catalog.definitions().map(|table| (table.name.clone(), table)));
            for command in commands(nodes) {
                if let Command::Create(Create { name, is_global: true, .. }) = command {
                    found.extend([mark(format!("{name}{SESSION_MARK}"))]);
                }
            }
        }
        for routine in script.routines.iter().rev() {
            let name = format!("{}{ROUTINE_MARK}", routine.name);
            let columns = routine.parameters.iter().map(|it| published::parameter(&it.name, it.is_output)).collect();
            found.insert(name.clone(), TableDefinition { name, columns });
            let mut reads = statements(&routine.body).into_iter().flat_map(|it| touched_tables(it.tokens, rules).0);
            if routine.gives_value && reads.next().is_some() {
                found.extend([mark(format!("{}{READER_MARK}", routine.name))]);
            }
        }
        found.into_values().collect()
    })
}

fn mark(name: String) -> (String, TableDefinition) {
    (name.clone(), TableDefinition { name, columns: Vec::new() })
}

/// The flow of the routine that a file calls by this name, and the names of its parameters.
pub(crate) fn find_routine(
    name: &str,
    path: &str,
    estate: &dyn Estate,
    notes: &mut Vec<Diagnostic>,
) -> Option<(String, Vec<String>)> {
    let catalog = Catalog::new(Rules(None), Dataset::DEFAULT_NAMESPACE, path, estate);
    let callee = catalog.routine(&Name::plain(name), notes)?;
    Some((callee.flow(), callee.definition.columns.iter().map(|it| variable_name(&it.name).to_owned()).collect()))
}

fn define(nodes: &[Node<'_>], catalog: &mut Catalog<'_>) {
    for command in commands(nodes).filter(|command| command.defines()) {
        // A statement that cannot be lowered defines nothing, and `import` says why.
        _ = Lowering::new(catalog).command(command, &mut Results::Dropped);
    }
}

#[cfg(test)]
mod tests;
