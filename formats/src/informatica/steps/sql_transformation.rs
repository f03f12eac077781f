//! The SQL transformation, which runs its SQL for each row.

use std::sync::LazyLock;

use braid_schema::{Expr, Matching, Operation};
use regex::Regex;

use super::sql::{bind_by_position, bind_ports, query, text};
use crate::canvas::Outcome;
use crate::informatica::expression::volatile;
use crate::informatica::mapping::Step;
use crate::informatica::tool::{Lowering, keep_setting};

static SUBSTITUTION: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"~[\w$#@]+~").expect("it is valid"));

static QUERY: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)^(?:\s|\(|--.*|/\*(?s:.*?)\*/)*(?:select|with)\b").expect("it is valid"));

/// A row without a result still leaves it, once. An input `x` passes through as `x_output`.
pub(super) fn lower(lowering: &mut Lowering<'_>, step: &mut Step<'_>) -> Outcome {
    let (node, written) = (step.node, step.node.setting("SQL_Query"));
    if node.says("SQL_Mode", "1") {
        return Err("its rows name the scripts that it runs".into());
    }
    if SUBSTITUTION.is_match(written) || !matches!(node.setting("Connection_Type"), "" | "0") {
        return Err("its rows give a part of its SQL, or its connection".into());
    }
    let (text, parameters) = bind_ports(step, &text(lowering, written)?.ok_or("it has no SQL")?)?;
    let (database, mut results, mut facts) = (step.mapping.database(lowering, node, ""), Vec::new(), Vec::new());
    for (place, port) in node.places().filter(|(_, port)| port.is_made()) {
        match port.name.strip_suffix("_output").and_then(|name| node.port(name)) {
            Some(input) => step.columns[place] = step.columns[input],
            None if matches!(port.name, "SQLError" | "NumRowsAffected") => facts.push(place),
            None => results.push(place),
        }
    }
    if QUERY.is_match(&text) {
        let rows = query(lowering, &database, &text, &parameters)?;
        let matching = if node.says("Is Active", "NO") { Matching::First } else { Matching::All };
        lowering.then_with(Operation::Lookup { condition: Expr::TRUE, matching, required: false }, rows.stream.clone());
        if !matches!(node.setting("Max_Out_Row_Count"), "" | "0") && matching == Matching::All {
            keep_setting(lowering, "most rows", node.setting("Max_Out_Row_Count"));
        }
        bind_by_position(lowering, step, &rows, &results);
    } else if results.is_empty() {
        lowering.script_for_each_row(&database, &text, &parameters);
    } else {
        return Err("it takes results from SQL that is no query".into());
    }
    for place in facts.into_iter().filter(|&it| node.ports[it].is_linked) {
        step.give(lowering, place, volatile(node.ports[place].name, Vec::new()));
    }
    Ok(())
}
