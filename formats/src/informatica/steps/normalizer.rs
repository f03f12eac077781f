//! The normalizer, which makes a row of each occurrence of its repeating fields.

use std::collections::HashMap;

use braid_schema::{Assignment, Expr, Operation};

use super::qualifier;
use crate::canvas::values::series;
use crate::canvas::{Outcome, Unsupported};
use crate::informatica::element::Element;
use crate::informatica::expression::{own, volatile};
use crate::informatica::mapping::Step;
use crate::informatica::tool::Lowering;

pub(super) fn normalizer(lowering: &mut Lowering<'_>, step: &mut Step<'_>) -> Outcome {
    let node = step.node;
    let expanded = if node.get("ISVSAM_NORMALIZER") == "YES" { of_source(lowering, step)? } else { of_ports(step)? };
    let assign = |(place, value)| Assignment { column: step.make(lowering, place), value };
    let assignments: Vec<_> = expanded.into_iter().map(assign).collect();
    if !assignments.is_empty() {
        lowering.then(Operation::Expand { assignments, drops: Vec::new() });
    }
    for (place, _) in node.places().filter(|(_, port)| port.has("GENERATED KEY") && port.is_linked) {
        step.give(lowering, place, volatile("nextval", vec![Expr::number(1)]));
    }
    Ok(())
}

type Expanded = Result<Vec<(usize, Expr)>, Unsupported>;

/// A field has an input port for each occurrence. One that occurs less often than others is NULL in the last rows.
fn of_ports(step: &mut Step<'_>) -> Expanded {
    let node = step.node;
    let mut fields = node.definition.element.into_iter().flat_map(|it| it.descendants("SOURCEFIELD"));
    if fields.any(|field| occurs(field) && field.descendants("SOURCEFIELD").skip(1).any(occurs)) {
        return Err("it has repeating fields inside a repeating group".into());
    }
    let mut inputs: HashMap<_, Vec<_>> = HashMap::new();
    for (place, port) in node.places().filter(|(_, port)| port.has("INPUT")) {
        inputs.entry(port.get("REF_SOURCE_FIELD")).or_default().push(place);
    }
    let (most, mut expanded) = (inputs.values().map(Vec::len).max().unwrap_or(0), Vec::new());
    if most * inputs.values().filter(|it| it.len() > 1).count() > 16 * node.ports.len() {
        return Err("its fields occur too unevenly".into());
    }
    for (place, port) in node.places().filter(|(_, port)| port.is_made() && !port.has("GENERATED KEY")) {
        let own = inputs.get(port.get("REF_SOURCE_FIELD")).filter(|_| !port.get("REF_SOURCE_FIELD").is_empty());
        let item = |turn: usize| own.and_then(|own| own.get(turn)).map_or(Expr::NULL, |&input| step.expr(input));
        match own.map(|own| &own[..]) {
            _ if port.has("GENERATED COLUMN ID") => {
                expanded.push((place, series((1..=most).map(Expr::number).collect())))
            }
            Some([only]) => step.columns[place] = step.columns[*only],
            Some(_) => expanded.push((place, series((0..most).map(item).collect()))),
            None => return Err("one of its outputs has no input".into()),
        }
    }
    Ok(expanded)
}

/// For a COBOL file it is the qualifier, and a repeating field arrives as one column.
fn of_source(lowering: &mut Lowering<'_>, step: &mut Step<'_>) -> Expanded {
    let (node, nodes, sources) = (step.node, &step.mapping.graph.nodes, qualifier::sources(step));
    let linked = node.linked();
    qualifier::read_ports(lowering, step, &sources, &linked)?;
    let mut expanded = Vec::new();
    for place in linked {
        let port = &node.ports[place];
        let field = port.feed.and_then(|(source, field)| nodes[source].ports[field].element);
        let groups = std::iter::successors(field, |it| Some(it.parent()).filter(|it| it.tag() == "SOURCEFIELD"));
        if port.has("GENERATED COLUMN ID") {
            expanded.push((place, own("occurrence", vec![Expr::text(port.get("REF_SOURCE_FIELD").to_lowercase())])));
        } else if groups.into_iter().any(occurs) {
            expanded.push((place, Expr::pure_function("unnest", vec![step.expr(place)])));
        }
    }
    Ok(expanded)
}

fn occurs(field: Element<'_>) -> bool {
    field.get("OCCURS").parse().is_ok_and(|times: u32| times > 1)
}
