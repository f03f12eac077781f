//! The steps and hops of a file, before their meaning is looked at.

use std::collections::{BTreeMap, HashMap, HashSet};

use braid_schema::{Diagnostic, Edge, Flow, SourceFile};

use super::element::Element;
use super::opaque::settings;
use crate::canvas::{Hop, MAX_FIELDS, Plan};
use crate::xml::Lines;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    /// A transformation, or Hop's pipeline.
    Pipeline,
    /// A job, or Hop's workflow.
    Job,
}

pub(crate) struct Document<'a> {
    pub kind: Kind,
    /// The definitions of its connections, by name in lower case.
    pub connections: HashMap<String, Element<'a>>,
    pub title: String,
    pub description: String,
    pub parameters: BTreeMap<String, Option<String>>,
    pub nodes: Vec<Node<'a>>,
    pub hops: Vec<Hop>,
    pub diagnostics: Vec<Diagnostic>,
    /// Each `name`, in lower case, for which some setting says `name_1`: a sign that two fields had that name.
    pub doubled_names: HashSet<String>,
    /// By exact name, and by name in lower case.
    names: HashMap<(String, &'a str), usize>,
}

/// A step, or a job's entry.
pub(crate) struct Node<'a> {
    pub name: &'a str,
    pub vendor_type: &'a str,
    pub element: Element<'a>,
    pub line: Option<u32>,
    /// How it handles errors, if it does.
    pub errors: Option<Element<'a>>,
}

impl<'a> Document<'a> {
    pub fn read(tree: &'a roxmltree::Document<'a>, file: &SourceFile) -> Result<Self, Diagnostic> {
        let root = Element::new(tree.root_element());
        let (kind, header, nodes, hops) = match root.tag().to_lowercase().as_str() {
            "transformation" | "pipeline" => (Kind::Pipeline, root.at("info"), "step|transform", "order/hop"),
            "job" | "workflow" => (Kind::Job, root, "entries/entry|actions/action", "hops/hop"),
            other => {
                let message = format!("<{other}> is no transformation, job, pipeline or workflow");
                return Err(Diagnostic::error("UNSUPPORTED", message));
            }
        };
        let (nodes, hops) = (root.all(nodes), root.all(hops));
        Flow::check_size(nodes.len(), "steps")?;
        Flow::check_size(hops.len().div_ceil(4), "steps, and four hops for each")?;
        let parameters = header.all("parameters/parameter").into_iter().map(|parameter| {
            let default = Some(parameter.text("default_value")).filter(|text| !text.is_empty());
            (parameter.text("name").to_owned(), default.map(str::to_owned))
        });
        let title = Some(header.text("name")).filter(|name| !name.is_empty()).unwrap_or(file.stem());
        let description = [header.text("description"), header.text("extended_description")].join("\n");
        let texts = tree.descendants().filter(|node| node.is_text()).filter_map(|node| node.text());
        let mut document = Self {
            doubled_names: texts.filter_map(|text| text.strip_suffix("_1")).map(str::to_lowercase).collect(),
            kind,
            connections: root.all("connection").into_iter().rev().map(|it| (it.word("name"), it)).collect(),
            title: title.to_owned(),
            description: description.trim().to_owned(),
            parameters: parameters.filter(|(name, _)| !name.is_empty()).collect(),
            nodes: Vec::new(),
            hops: Vec::new(),
            diagnostics: Vec::new(),
            names: HashMap::new(),
        };
        let lines = Lines::of(&file.text);
        document.read_nodes(nodes, &lines)?;
        document.read_hops(hops, &lines);
        for errors in root.all("step_error_handling/error|transform_error_handling/error") {
            if let Some(index) = document.find(errors.text_if("is_enabled", "source_step|source_transform")) {
                document.nodes[index].errors = Some(errors);
            }
        }
        Ok(document)
    }

    /// The order in which to lower its steps.
    pub fn plan(&self, starts: &[usize]) -> Plan {
        let nodes = self.nodes.iter().map(|node| ((node.type_key(), settings(node, self)), node.name));
        Plan::of(&nodes.collect::<Vec<_>>(), &self.hops, starts)
    }

    /// The step that a setting names.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.find_copy(name, "")
    }

    /// A job can show one entry several times, under one name and with a number for each.
    fn find_copy(&self, name: &str, copy: &'a str) -> Option<usize> {
        let mut spellings = [name.to_owned(), name.to_lowercase()].into_iter().filter(|name| !name.is_empty());
        spellings.find_map(|name| self.names.get(&(name, copy.trim_start_matches('0')))).copied()
    }

    fn read_nodes(&mut self, elements: Vec<Element<'a>>, lines: &Lines) -> Result<(), Diagnostic> {
        let copy = |element: Element<'a>| element.text("nr").trim().trim_start_matches('0');
        for element in elements {
            let (name, line) = (element.text("name"), element.node().map(|node| lines.line(node)));
            if has_overlong_list(element) {
                let message = format!("step \"{name}\" has a list of more than {MAX_FIELDS} entries");
                return Err(Diagnostic::error("LIMIT_EXCEEDED", message).at_line(line).in_step(name));
            }
            let index = self.nodes.len();
            if *self.names.entry((name.to_owned(), copy(element))).or_insert(index) != index {
                let message = format!("a second step is called \"{name}\", and the hops lead to the first");
                self.diagnostics.push(Diagnostic::warning("DUPLICATE_STEP", message).at_line(line).in_step(name));
            }
            self.nodes.push(Node { name, vendor_type: element.text("type").trim(), element, line, errors: None });
        }
        for (index, node) in self.nodes.iter().enumerate() {
            self.names.entry((node.name.to_lowercase(), copy(node.element))).or_insert(index);
        }
        Ok(())
    }

    fn read_hops(&mut self, elements: Vec<Element<'a>>, lines: &Lines) {
        let mut seen = HashSet::new();
        for element in elements {
            let end = |name, copy| self.find_copy(element.text(name), element.text(copy).trim());
            let enabled = element.flag_or("enabled", true);
            let (Some(from), Some(to)) = (end("from", "from_nr"), end("to", "to_nr")) else {
                let (from, to) = (element.text("from"), element.text("to"));
                let message = format!("the hop from \"{from}\" to \"{to}\" names a step that the file lacks");
                let report = if enabled {
                    Diagnostic::warning("DANGLING_HOP", message)
                } else {
                    Diagnostic::note("DANGLING_HOP", message)
                };
                self.diagnostics.push(report.at_line(element.node().map(|node| lines.line(node))));
                continue;
            };
            let conditional = self.kind == Kind::Job && !element.flag("unconditional");
            let outcome = if element.flag_or("evaluation", true) { Edge::SUCCESS } else { Edge::FAILURE };
            let hop = Hop { from, to, enabled, outcome: conditional.then_some(outcome), number: 0 };
            if seen.insert(hop) {
                self.hops.push(hop);
            }
        }
    }
}

fn has_overlong_list(element: Element<'_>) -> bool {
    let mut lists = element.node().into_iter().flat_map(|node| node.descendants()).map(Element::new);
    lists.any(|list| list.tag() != "data" && list.children().nth(MAX_FIELDS).is_some())
}

impl Node<'_> {
    /// The vendor type in lower case, in which Kettle's and Hop's agree more often.
    pub fn type_key(&self) -> String {
        self.vendor_type.to_lowercase()
    }
}
