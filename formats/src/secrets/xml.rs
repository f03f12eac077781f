//! Secrets in XML. They are looked for in decoded text, since the tools escape most punctuation.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

use braid_schema::Diagnostic;
use quick_xml::escape::{escape, partial_escape};
use roxmltree::{Node, NodeId};

use super::{Edit, Kind, MASK, is_worth_hiding, line_breaks, mask_setting, names, splice, string_literal};
use crate::xml::{admit, child, child_text, children};

/// The elements and attributes that name a parameter, a variable, a header or an option.
const NAMES: &[&str] =
    &["name", "key", "code", "property", "variable", "variable_name", "parameter", "parameter_tag", "header"];
/// Those that hold its value, beside the name.
const VALUES: &[&str] =
    &["value", "default_value", "defaultValue", "variable_value", "parameter_value", "attribute", "input", "nullif"];

/// A place whose meaning a format's own rules know better than its name tells.
pub(super) enum Spot<'a> {
    /// An attribute of the element, by its local name.
    Attribute(&'a str),
    /// The element's own text.
    Text,
}

/// What a format's own rules say of a place.
pub(super) enum Verdict {
    Secret,
    /// It cannot hold a secret, and is not searched.
    Harmless,
    /// It is searched as text of this kind, whatever it is named.
    Search(Kind),
    /// The format has masked it itself, and this is the result.
    Masked(String),
}

pub(super) type Rulings<'a> = Vec<(Spot<'a>, Verdict)>;

pub(super) fn mask(xml: &str) -> Result<String, Diagnostic> {
    mask_with(xml, |_| Vec::new())
}

/// `rule` is asked about each element. What it leaves open is judged by name and shape.
pub(super) fn mask_with(xml: &str, rule: impl for<'a> Fn(Node<'a, '_>) -> Rulings<'a>) -> Result<String, Diagnostic> {
    let document = admit(xml)?;
    let mut edits = Vec::new();
    let mut secrets = HashSet::new();
    let mut verdicts = HashMap::new();
    for node in document.descendants() {
        if node.is_element() {
            if node.first_element_child().is_some() {
                let values = named_values(node).chain(grid_values(node));
                secrets.extend(values.chain(computed_value(node)).chain(operands(node)));
            }
            let mut rulings = rule(node);
            edits.extend(mask_attributes(xml, node, &rulings));
            rulings.retain(|(spot, _)| matches!(spot, Spot::Text));
            verdicts.extend(rulings.pop().map(|(_, verdict)| (node.id(), verdict)));
        } else if node.is_text() {
            edits.extend(mask_text(xml, node, &secrets, &verdicts));
        } else if node.is_comment() {
            let inside = node.range().start + "<!--".len()..node.range().end - "-->".len();
            edits.push((inside.clone(), super::mask(&xml[inside], Kind::Prose).into_owned()));
        }
    }
    drop(document);
    Ok(splice(xml, edits))
}

impl Verdict {
    fn apply<'a>(&'a self, value: &'a str) -> Cow<'a, str> {
        match self {
            Self::Secret if is_worth_hiding(value) => MASK.into(),
            Self::Secret | Self::Harmless => value.into(),
            Self::Search(kind) => super::mask(value, *kind),
            Self::Masked(masked) => masked.into(),
        }
    }
}

/// The children that hold the value of a secret which another child names.
fn named_values(element: Node<'_, '_>) -> impl Iterator<Item = NodeId> {
    let name = among(element, NAMES).filter_map(|it| it.text()).find(|name| names::may_name_secret(name));
    let step_type = name.and_then(|_| element.ancestors().nth(2)).map_or("", |step| child_text(step, "type"));
    let holds_secret = move |value: &Node<'_, '_>| {
        // In these places the name is a column's, and the value marks a NULL or labels the column.
        let describes_column = match value.tag_name().name() {
            "nullif" => !matches!(step_type, "Constant" | "RowGenerator"),
            _ => matches!(step_type, "IfNull" | "NullIf" | "Normaliser"),
        };
        name.zip(value.text()).is_some_and(|(name, value)| names::holds_secret(name, value)) && !describes_column
    };
    among(element, VALUES).filter(holds_secret).map(|value| value.id())
}

/// The cells of a data grid that lie in a secret's column.
fn grid_values(step: Node<'_, '_>) -> Vec<NodeId> {
    let (Some(data), Some(fields)) = (child(step, "data"), child(step, "fields")) else { return Vec::new() };
    let columns: Vec<_> = children(fields, "field").map(|field| child_text(field, "name")).collect();
    let cells = children(data, "line").flat_map(|line| children(line, "item").zip(&columns));
    cells
        .filter(|(cell, name)| names::holds_secret(name, cell.text().unwrap_or_default()))
        .map(|it| it.0.id())
        .collect()
}

/// The constant that a calculation or a formula gives to a secret's field.
fn computed_value(element: Node<'_, '_>) -> Option<NodeId> {
    let is_string = |formula: &Node<'_, '_>| formula.text().is_some_and(|code| string_literal(code, '"').is_some());
    let value = match element.tag_name().name() {
        "calculation" if child_text(element, "calc_type") == "CONSTANT" => child(element, "field_a")?,
        "formula" => child(element, "formula_string").filter(is_string)?,
        _ => return None,
    };
    let text = value.text()?;
    names::holds_secret(child_text(element, "field_name"), string_literal(text, '"').unwrap_or(text))
        .then(|| value.id())
}

/// The operands of an xLM parameter whose type names a secret.
fn operands(param: Node<'_, '_>) -> impl Iterator<Item = NodeId> {
    let name = child_text(param, "ptype");
    let operands = children(param, "expr").flat_map(|expr| among(expr, &["leftop", "rightop"]));
    operands.filter(move |it| names::holds_secret(name, it.text().unwrap_or_default())).map(|it| it.id())
}

fn among<'a, 'x>(element: Node<'a, 'x>, tags: &[&str]) -> impl Iterator<Item = Node<'a, 'x>> {
    element.children().filter(|child| tags.contains(&child.tag_name().name()))
}

fn secret_named_by_attribute<'a>(element: Node<'a, '_>) -> Option<&'a str> {
    NAMES.iter().filter_map(|name| element.attribute(*name)).find(|name| names::may_name_secret(name))
}

fn mask_attributes(xml: &str, element: Node<'_, '_>, rulings: &Rulings<'_>) -> impl Iterator<Item = Edit> {
    element.attributes().filter_map(move |attribute| {
        let (name, value) = (attribute.name(), Some(attribute.value()).filter(|value| !value.is_empty())?);
        let masked = match rulings.iter().find(|(spot, _)| matches!(spot, Spot::Attribute(own) if *own == name)) {
            Some((_, verdict)) => verdict.apply(value),
            None => {
                let name = VALUES.contains(&name).then(|| secret_named_by_attribute(element)).flatten().unwrap_or(name);
                mask_setting(name, value, || Kind::of(name, value))
            }
        };
        let range = attribute.range_value().start..attribute.range().end;
        (masked != value).then(|| {
            let (quote, breaks) = (&xml[range.end - 1..range.end], line_breaks(&xml[range.clone()]));
            (range, format!("{}{quote}{}", escape(masked).replace('\n', "&#xa;"), "\n".repeat(breaks)))
        })
    })
}

fn mask_text(
    xml: &str,
    node: Node<'_, '_>,
    secrets: &HashSet<NodeId>,
    verdicts: &HashMap<NodeId, Verdict>,
) -> Option<Edit> {
    let (text, element) = (node.text().filter(|text| !text.trim().is_empty())?, node.parent_element()?);
    let tag = element.tag_name().name();
    let is_shell = || tag == "script" && element.parent().is_some_and(|entry| child_text(entry, "type") == "SHELL");
    let kind = || match tag {
        "leftop" | "rightop" if is_xlm_expression(element) => Kind::Sql,
        _ if node.prev_sibling().is_none() && is_shell() => Kind::Value,
        _ => Kind::of(tag, text),
    };
    let masked = match secrets.contains(&element.id()) && is_worth_hiding(text) {
        _ if let Some(verdict) = verdicts.get(&element.id()) => verdict.apply(text),
        true if tag == "formula_string" => format!("\"{MASK}\"").into(),
        true => MASK.into(),
        false => mask_setting(secret_named_by_attribute(element).unwrap_or(tag), text, kind),
    };
    if masked == text {
        return None;
    }
    // As many line breaks are written out as there were, and a comment takes any that the text has lost.
    let range = text_range(xml, node, element)?;
    let breaks = line_breaks(&xml[range.clone()]);
    let escaped = partial_escape(masked.as_ref()).replace('\r', "&#xd;").replace('\n', "&#xa;");
    let lost = breaks.saturating_sub(line_breaks(&masked));
    let padding = if lost > 0 { format!("<!--{}-->", "\n".repeat(lost)) } else { String::new() };
    Some((range, escaped.replacen("&#xa;", "\n", breaks) + &padding))
}

/// The other parameters are settings.
fn is_xlm_expression(operand: Node<'_, '_>) -> bool {
    let kind = operand.ancestors().nth(2).map_or("", |param| child_text(param, "ptype"));
    ["cond", "attr", "field", "dest", "aggregate"].iter().any(|word| kind.contains(word))
}

/// All that lies between the node's neighbours. Its own range leaves out the CDATA sections that were joined to it.
fn text_range(xml: &str, node: Node<'_, '_>, element: Node<'_, '_>) -> Option<Range<usize>> {
    let start = match node.prev_sibling() {
        Some(previous) => previous.range().end,
        None => xml[..node.range().start].rfind('>')? + 1,
    };
    let end = match node.next_sibling() {
        Some(next) => next.range().start,
        None => xml[..element.range().end].rfind("</")?,
    };
    Some(start..end)
}
