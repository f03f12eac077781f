//! A flow as an xLM document.

mod meaning;

use std::collections::{HashMap, HashSet};

use braid_schema::{ColumnId, Edge, EdgeKind, Flow, Operation, StepId};
use meaning::setting;
use quick_xml::escape::escape;

use super::word;
use crate::xml;

/// Every step becomes one node, and every edge one edge. An operation that xLM lacks, such as a window or a call,
/// becomes a user-defined function that tells in words what it does, and is read back as an opaque step.
///
/// # Panics
/// If the flow is not valid.
pub fn write(flow: &Flow) -> String {
    let topology = flow.topology();
    let outputs = topology.outputs();
    let steps = unique(flow.steps.iter().map(|step| step.name.as_str()));
    let columns = unique(flow.columns.iter().map(|column| column.name.as_str()));
    let mut writer =
        Writer { flow, steps, columns, xml: "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n".into(), depth: 0 };
    writer.group("design", |writer| {
        writer.group("metadata", Writer::metadata);
        writer.group("nodes", |writer| {
            for &step in topology.order() {
                writer.group("node", |writer| {
                    writer.node(step, &topology.input_columns(step, &outputs), &outputs[step.index()])
                });
            }
        });
        writer.group("edges", |writer| {
            let forward = topology.order().iter().flat_map(|step| topology.incoming(*step)).copied();
            forward.chain(flow.edges.iter().filter(|edge| edge.back)).for_each(|edge| writer.edge(edge, "Y"));
            flow.disabled_edges.iter().for_each(|edge| writer.edge(edge, "N"));
        });
    });
    writer.xml
}

/// xLM knows nodes and attributes by name alone, so a repeated name gets a number.
fn unique<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    let (mut taken, mut uses) = (HashSet::new(), HashMap::new());
    let distinct = |name: &str| {
        let name: String =
            name.trim().chars().map(|it| if xml::can_hold(it) && !it.is_control() { it } else { ' ' }).collect();
        let name = if name.trim().is_empty() { "unnamed" } else { name.trim() };
        let count = uses.entry(name.to_lowercase()).or_insert(1);
        let mut candidate = name.to_owned();
        while !taken.insert(candidate.to_lowercase()) {
            *count += 1;
            candidate = format!("{name}_{count}");
        }
        candidate
    };
    names.map(distinct).collect()
}

/// A parameter's type, and the left side, operator and right side of its expression.
type Parameter = (String, [String; 3]);

struct Writer<'a> {
    flow: &'a Flow,
    steps: Vec<String>,
    columns: Vec<String>,
    xml: String,
    depth: usize,
}

impl Writer<'_> {
    fn metadata(&mut self) {
        let flow = self.flow;
        self.leaves(&[("name", &flow.title), ("description", &flow.description)]);
        for (name, default) in &flow.parameters {
            let default = default.iter().map(|default| leaf("value", default)).collect::<String>();
            self.line(&format!("<variable>{}{default}</variable>", leaf("name", name)));
        }
    }

    fn edge(&mut self, edge: &Edge, enabled: &str) {
        let kind = match edge.kind {
            EdgeKind::Data => String::new(),
            kind => leaf("kind", &if edge.back { "back".to_owned() } else { word(kind) }),
        };
        let [from, to] = [("from", edge.from), ("to", edge.to)].map(|(tag, step)| leaf(tag, &self.steps[step.index()]));
        let port: String = edge.output.iter().map(|port| leaf("port", port)).collect();
        self.line(&format!("<edge>{from}{to}{}{kind}{port}</edge>", leaf("enabled", enabled)));
    }

    fn node(&mut self, id: StepId, inputs: &[&[ColumnId]], output: &[ColumnId]) {
        let step = self.flow.step(id);
        let (optype, implementation, parameters) = self.meaning(&step.operation).unwrap_or_else(|| {
            let described = step.operation.describe(&|column| self.name(column));
            ("UserDefinedFunction", step.label().to_owned(), vec![setting("meaning", described)])
        });
        let implementation =
            if matches!(step.operation, Operation::Opaque(_)) { step.label() } else { &implementation };
        let is_datastore = matches!(step.operation, Operation::Source { .. } | Operation::Target(_));
        self.leaves(&[
            ("name", &self.steps[id.index()].clone()),
            ("type", if is_datastore { "Datastore" } else { "Operator" }),
            ("optype", optype),
            ("implementation", implementation),
            ("engine", step.engine.as_deref().unwrap_or_default()),
            ("flowID", step.flow_id.as_deref().unwrap_or_default()),
            ("description", &step.description),
            ("enabled", if step.disabled { "N" } else { "" }),
        ]);
        self.group("schemata", |writer| {
            inputs.iter().for_each(|input| writer.schema("input", input));
            writer.schema("output", output);
            writer.group("parameter", |writer| parameters.iter().for_each(|it| writer.parameter(it)));
        });
    }

    fn schema(&mut self, side: &str, columns: &[ColumnId]) {
        self.group(side, |writer| {
            for &id in columns {
                let (name, column) = (writer.name(id), writer.flow.column(id));
                let attribute = |key, value: &str| {
                    format!(" {key}=\"{}\"", text(value).replace('\n', "&#xa;").replace('\t', "&#x9;"))
                };
                let own = if name == column.name { String::new() } else { attribute("column", &column.name) };
                let data_type: String = column.data_type.iter().map(|it| attribute("type", &it.to_string())).collect();
                writer.line(&format!("<attr{}{own}{data_type}/>", attribute("name", &name)));
            }
        });
    }

    fn parameter(&mut self, (kind, [left, operator, right]): &Parameter) {
        let parts = [("leftop", left), ("oper", operator), ("rightop", right)].map(|(tag, part)| leaf(tag, part));
        self.line(&format!(
            "<param><pengine>SQL</pengine>{}<expr>{}</expr></param>",
            leaf("ptype", kind),
            parts.concat()
        ));
    }

    fn name(&self, column: ColumnId) -> String {
        self.columns[column.index()].clone()
    }

    fn group(&mut self, tag: &str, content: impl FnOnce(&mut Self)) {
        self.line(&format!("<{tag}>"));
        self.depth += 1;
        content(self);
        self.depth -= 1;
        self.line(&format!("</{tag}>"));
    }

    /// Those with no text are left out.
    fn leaves(&mut self, leaves: &[(&str, &str)]) {
        leaves.iter().filter(|(_, value)| !value.is_empty()).for_each(|(tag, value)| self.line(&leaf(tag, value)));
    }

    fn line(&mut self, markup: &str) {
        self.xml.extend([&"  ".repeat(self.depth), markup, "\n"]);
    }
}

fn leaf(tag: &str, value: &str) -> String {
    if value.is_empty() { format!("<{tag}/>") } else { format!("<{tag}>{}</{tag}>", text(value)) }
}

fn text(value: &str) -> String {
    escape(xml::legal(value)).replace('\r', "&#xd;")
}
