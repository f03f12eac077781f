//! The text by which a flow is found.

use std::collections::HashSet;

use braid_schema::{Operation, Step};

use super::words::{tokens, words};
use crate::StoredFlow;

const SNIPPET_CHARS: usize = 200;

pub(super) fn headings(flow: &StoredFlow) -> impl Iterator<Item = &str> {
    [&*flow.name, &flow.model.title].into_iter()
}

/// A line for each thing that the flow's author wrote. Braid's own wording is left out, so that it finds nothing.
pub(super) fn body(stored: &StoredFlow) -> Vec<String> {
    let flow = &*stored.model;
    let name = |column| flow.column(column).name.clone();
    let mut lines = vec![flow.description.clone()];
    lines.extend(stored.tags.iter().chain(flow.parameters.keys()).cloned());
    for Step { name: step, operation, origin, vendor_type, description, .. } in &flow.steps {
        lines.extend([step, description].into_iter().chain(origin).chain(vendor_type).cloned());
        lines.extend(operation.datasets().map(ToString::to_string));
        let expressions = operation.expressions().into_iter().filter(|(_, expr)| expr.as_column().is_none());
        lines.extend(expressions.map(|(_, expr)| expr.spell(&name)));
        match operation {
            Operation::Target(target) => {
                lines.extend(target.fields.iter().map(|field| field.name.clone()));
                lines.extend(target.keys.iter().map(|key| key.name.clone()));
            }
            Operation::Aggregate { measures, .. } => lines.extend(measures.iter().map(|it| it.function.clone())),
            Operation::Window { functions } => lines.extend(functions.iter().map(|it| it.measure.function.clone())),
            Operation::Call(call) => lines.extend(call.arguments.keys().chain([&call.callee]).cloned()),
            Operation::Opaque(opaque) => lines.extend(opaque.settings.values().cloned()),
            _ => {}
        }
    }
    lines.extend(flow.columns.iter().map(|column| column.name.clone()));
    let mut seen = HashSet::new();
    lines.retain(|line| !line.is_empty() && seen.insert(line.clone()));
    lines
}

/// The first of a flow's lines that holds the most of what was searched for, as plain text.
pub fn snippet(flow: &StoredFlow, search: &str) -> String {
    let wanted: HashSet<_> = words(search).flat_map(|word| [word.joined()].into_iter().chain(word.parts)).collect();
    let held = |line: &str| -> HashSet<_> {
        tokens(line).into_iter().map(|token| token.text).filter(|text| wanted.contains(text)).collect()
    };
    let body = body(flow);
    let lines = headings(flow).chain(body.iter().flat_map(|text| text.lines()));
    let best = lines.min_by_key(|line| std::cmp::Reverse(held(line).len())).unwrap_or_default();
    let mut spaced: Vec<_> = best.split_whitespace().collect();
    let lead = spaced.iter().position(|it| !held(it).is_empty()).unwrap_or(0).saturating_sub(4);
    if best.chars().count() > SNIPPET_CHARS && lead > 0 {
        spaced.splice(..lead, ["…"]);
    }
    let line = spaced.join(" ");
    line.char_indices().nth(SNIPPET_CHARS).map_or_else(|| line.clone(), |(end, _)| format!("{}…", &line[..end]))
}
