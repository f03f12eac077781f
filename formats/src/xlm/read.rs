//! The elements of an xLM document.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use braid_schema::{Column, Diagnostic, Edge, EdgeKind, Flow, StepId};
use regex::{Captures, Regex};

use super::{choice, expression};
use crate::xml::{Lines, child, child_text, children};

type Element<'a, 'x> = roxmltree::Node<'a, 'x>;

/// The most that a parameter's template grows to when its operands are put in.
const MAX_FILLED_BYTES: usize = 1 << 20;

pub(super) struct Design<'a> {
    pub name: &'a str,
    pub description: &'a str,
    pub parameters: BTreeMap<String, Option<String>>,
    pub nodes: Vec<Node<'a>>,
    /// Between positions in `nodes`. Their order is that of each node's inputs.
    pub edges: Vec<Edge>,
    pub disabled_edges: Vec<Edge>,
}

pub(super) struct Node<'a> {
    pub name: &'a str,
    pub is_datastore: bool,
    pub optype: &'a str,
    pub implementation: &'a str,
    pub engine: &'a str,
    pub flow_id: &'a str,
    pub description: &'a str,
    pub disabled: bool,
    pub line: u32,
    pub inputs: Vec<Attribute<'a>>,
    pub outputs: Vec<Attribute<'a>>,
    pub parameters: Vec<Parameter<'a>>,
}

pub(super) struct Attribute<'a> {
    /// What expressions call it.
    pub name: &'a str,
    pub column: Column,
}

/// `left operator right`, of which any part may be empty.
pub(super) struct Parameter<'a> {
    pub kind: &'a str,
    pub left: String,
    pub operator: &'a str,
    pub right: String,
}

impl Parameter<'_> {
    pub(super) fn text(&self) -> String {
        let parts = [self.left.as_str(), self.operator, &self.right];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ")
    }
}

pub(super) fn design<'a>(
    root: Element<'a, '_>,
    lines: &Lines,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Design<'a>, Diagnostic> {
    if root.tag_name().name() != "design" || child(root, "nodes").is_none() {
        return Err(
            Diagnostic::error("MALFORMED_XLM", "the file has no <design> with <nodes>").at_line(lines.line(root))
        );
    }
    let nodes: Vec<_> = listed(root, "nodes", "node").map(|it| node(it, lines.line(it))).collect();
    Flow::check_size(nodes.len(), "nodes")?;
    let mut positions = HashMap::new();
    for (node, position) in nodes.iter().zip(0..) {
        if positions.insert(node.name.trim(), StepId(position)).is_some() {
            let message = format!("two nodes are called \"{}\", so the edges cannot be told apart", node.name);
            return Err(Diagnostic::error("MALFORMED_XLM", message).at_line(node.line));
        }
    }
    let (mut edges, mut disabled_edges) = (Vec::new(), Vec::new());
    for element in listed(root, "edges", "edge") {
        let [from, to] = ["from", "to"].map(|end| value(element, end).trim());
        let (Some(&start), Some(&end)) = (positions.get(from), positions.get(to)) else {
            let message = format!("the edge from \"{from}\" to \"{to}\" names a node that the file lacks");
            diagnostics.push(Diagnostic::warning("DANGLING_EDGE", message).at_line(lines.line(element)));
            continue;
        };
        let back = value(element, "kind").trim() == "back";
        let kind = if back { EdgeKind::Control } else { choice(value(element, "kind").trim()).unwrap_or_default() };
        let output = child(element, "port").map(|port| port.text().unwrap_or_default().to_owned());
        let edge = Edge { kind, back, output, ..Edge::data(start, end, 0) };
        if is_disabled(element) { disabled_edges.push(edge) } else { edges.push(edge) }
    }
    let about = child(root, "metadata").unwrap_or(root);
    let variable = |it| (value(it, "name").to_owned(), child(it, "value").map(|_| value(it, "value").to_owned()));
    let parameters = children(about, "variable").map(variable).collect();
    let (name, description) = (value(about, "name"), value(about, "description"));
    Ok(Design { name, description, parameters, nodes, edges, disabled_edges })
}

fn node<'a>(element: Element<'a, '_>, line: u32) -> Node<'a> {
    let schemata = child(element, "schemata").unwrap_or(element);
    let attributes =
        |side| children(schemata, side).flat_map(|it| it.descendants().skip(1)).filter_map(attribute).collect();
    let implementation = ["implementation", "implementationType"].map(|name| value(element, name).trim());
    Node {
        name: value(element, "name"),
        is_datastore: value(element, "type").trim().eq_ignore_ascii_case("datastore"),
        optype: value(element, "optype").trim(),
        implementation: implementation.into_iter().find(|it| !it.is_empty()).unwrap_or_default(),
        engine: value(element, "engine").trim(),
        flow_id: value(element, "flowID").trim(),
        description: value(element, "description"),
        disabled: is_disabled(element),
        line,
        inputs: attributes("input"),
        outputs: attributes("output"),
        parameters: listed(schemata, "parameter", "param").flat_map(parameters).collect(),
    }
}

fn attribute<'a>(element: Element<'a, '_>) -> Option<Attribute<'a>> {
    if !matches!(element.tag_name().name(), "attr" | "attribute" | "field") {
        return None;
    }
    let name =
        [value(element, "name"), element.text().unwrap_or_default().trim()].into_iter().find(|it| !it.is_empty())?;
    let data_type = Some(value(element, "type").trim()).filter(|it| !it.is_empty()).map(expression::data_type);
    Some(Attribute { name, column: Column { name: element.attribute("column").unwrap_or(name).to_owned(), data_type } })
}

fn parameters<'a>(param: Element<'a, '_>) -> impl Iterator<Item = Parameter<'a>> {
    children(param, "expr").map(move |expr| Parameter {
        kind: value(param, "ptype").trim(),
        left: fill(value(expr, "leftfun"), value(expr, "leftop")),
        operator: value(expr, "oper").trim(),
        right: fill(value(expr, "rightfun"), value(expr, "rightop")),
    })
}

/// A side of an expression: its operand, its function applied to that, or a template such as `$$ $1 ASC` filled in.
fn fill(function: &str, operands: &str) -> String {
    static PLACE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$([0-9]+)").expect("the pattern is valid"));
    let template = function.trim().trim_start_matches("$$").trim_start();
    let places = PLACE.find_iter(template).count();
    match (template, operands.trim()) {
        ("", _) => operands.to_owned(),
        (template, "") => template.to_owned(),
        (function, operands) if places == 0 || places.saturating_mul(operands.len()) > MAX_FILLED_BYTES => {
            format!("{function}({operands})")
        }
        (template, operands) => {
            let operands: Vec<_> = if places == 1 { vec![operands] } else { operands.split(',').collect() };
            let operand = |place: &Captures<'_>| {
                let found = place[1].parse::<usize>().ok().and_then(|number| operands.get(number.checked_sub(1)?));
                found.map_or(&place[0], |operand| operand.trim()).to_owned()
            };
            PLACE.replace_all(template, operand).into_owned()
        }
    }
}

fn listed<'a, 'x>(parent: Element<'a, 'x>, list: &str, item: &str) -> impl Iterator<Item = Element<'a, 'x>> {
    children(parent, list).flat_map(move |list| children(list, item))
}

/// An attribute or a child of this name.
fn value<'a>(element: Element<'a, '_>, name: &str) -> &'a str {
    element.attribute(name).unwrap_or_else(|| child_text(element, name))
}

fn is_disabled(element: Element<'_, '_>) -> bool {
    ["n", "no", "false"].iter().any(|no| value(element, "enabled").trim().eq_ignore_ascii_case(no))
}
