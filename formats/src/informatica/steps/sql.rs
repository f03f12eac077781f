//! The SQL in a step's settings, and how its columns and parameters are tied to ports.

use std::borrow::Cow;
use std::sync::LazyLock;

use braid_schema::{Expr, Opaque, Operation, StepId};
use regex::{Captures, Regex};

use super::sql_text::plain;
use crate::canvas::respell::HIDING;
use crate::canvas::{Database, Rows, Unsupported};
use crate::informatica::mapping::Step;
use crate::informatica::tool::Lowering;

/// What hides other tokens, and the two ways to name a port.
static PORT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&format!(r"{HIDING}|\?([\w$#@]+)\?|(?i::TU\.)([\w$#@]+)")).expect("it is valid"));

/// A setting's SQL as the database gets it, if there is any. For one that is all a variable, the default stands in.
pub(super) fn text(lowering: &mut Lowering<'_>, setting: &str) -> Result<Option<String>, Unsupported> {
    let variables = lowering.tool.variables;
    let default = variables.default_of(setting);
    if default.is_some() {
        lowering.note(
            "DEFAULT_ASSUMED",
            format!("its SQL is {setting}, whose default is read, though a run may set another"),
        );
    }
    let expanded = variables.expand(default.unwrap_or(setting).trim());
    if expanded.strip_prefix("${").is_some_and(|rest| rest.find('}') == Some(rest.len().saturating_sub(1))) {
        return Err("a variable holds its SQL".into());
    }
    let expanded = if expanded.contains("\\;") { Cow::Owned(expanded.replace("\\;", ";")) } else { expanded };
    Ok((!expanded.is_empty()).then(|| plain(&expanded, variables)))
}

pub(super) fn query(
    lowering: &mut Lowering<'_>,
    database: &Database,
    text: &str,
    parameters: &[Expr],
) -> Result<Rows, Unsupported> {
    lowering.script_rows(database, &plain(text, lowering.tool.variables), parameters)
}

/// Adds the steps of pre or post SQL, and gives the last. What cannot be read costs only its statement.
pub(super) fn script(lowering: &mut Lowering<'_>, database: &Database, setting: &str) -> Option<StepId> {
    match text(lowering, setting) {
        Ok(text) => Some(lowering.script(database, &text?, &[])),
        Err(Unsupported(reason)) => {
            lowering.warn("OPAQUE_STEP", format!("its pre or post SQL is not understood: {reason}"));
            let settings = [("SQL".to_owned(), lowering.tool.variables.expand(setting).into_owned())].into();
            let opaque = Operation::Opaque(Opaque { settings, ..Opaque::default() });
            Some(lowering.on(&mut Rows::default(), |lowering| lowering.then(opaque)))
        }
    }
}

/// A filter or a join, without the words that users put around it.
pub(super) fn condition(text: &str) -> &str {
    static AROUND: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?is)^\s*(?:(?:where|and)\s)?(.*?)(?:\sand)?[\s;]*$").expect("it is valid"));
    AROUND.captures(text).and_then(|found| found.get(1)).map_or(text, |it| it.as_str().trim())
}

pub(super) fn quoted(name: &str) -> String {
    const KEYWORDS: &[&str] = &["order", "group", "user", "table", "select", "from", "values", "case", "check"];
    let is_plain = name.starts_with(|it: char| it.is_alphabetic() || it == '_')
        && name.chars().all(|it| it.is_alphanumeric() || it == '_')
        && !KEYWORDS.iter().any(|word| word.eq_ignore_ascii_case(name));
    if is_plain { name.to_owned() } else { format!("\"{}\"", name.replace('"', "\"\"")) }
}

/// Gives ports the columns of a query, whose rows are the current ones. Places are known up to the first `*`.
pub(super) fn bind_by_position(lowering: &mut Lowering<'_>, step: &mut Step<'_>, rows: &Rows, ports: &[usize]) {
    let known = rows.slots.iter().take_while(|slot| !slot.is_wildcard()).count();
    for (place, &port) in ports.iter().enumerate() {
        let name = step.node.ports[port].name;
        let value = match (rows.slots.get(place).filter(|_| place < known), &rows.wildcards()[..]) {
            (Some(slot), _) => Expr::Column(slot.column),
            (None, []) => {
                lowering.warn("UNKNOWN_FIELD", format!("its query has no column left for the port \"{name}\""));
                Expr::Unknown { text: name.to_owned(), reads: Vec::new() }
            }
            (None, wildcards) => {
                lowering.warn("UNKNOWN_FIELD", "its query has a `*`, so the columns of some ports are taken by name");
                let reads = match rows.position(name) {
                    Some(position) => vec![Expr::Column(rows.slots[position].column)],
                    None => wildcards.iter().map(|&it| Expr::Column(lowering.member(it, name))).collect(),
                };
                Expr::Unknown { text: name.to_owned(), reads }
            }
        };
        step.give(lowering, port, value);
    }
}

/// Turns each `?port?` and `:TU.port` into a parameter.
pub(super) fn bind_ports(step: &Step<'_>, text: &str) -> Result<(String, Vec<Expr>), Unsupported> {
    let mut parameters = Vec::new();
    let text = PORT.replace_all(text, |found: &Captures<'_>| {
        let Some(name) = found.get(1).or(found.get(2)) else { return found[0].to_owned() };
        parameters.push(step.node.port(name.as_str()).map(|port| step.columns[port].map_or(Expr::NULL, Expr::Outer)));
        "?".to_owned()
    });
    let parameters = parameters.into_iter().collect::<Option<_>>().ok_or("its SQL names a port that it lacks")?;
    Ok((text.into_owned(), parameters))
}
