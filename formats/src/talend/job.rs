//! A job or joblet as its file has it: components, the links between them, and its context.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap, HashSet};

use braid_schema::{DataType, Diagnostic, Flow, SourceFile};
use roxmltree::{Document, Node as Element};

use super::node::{Node, Parameter};
use super::repository::{self, About};
use super::schema::{Declared, data_type};
use crate::Estate;
use crate::canvas::MAX_FIELDS;
use crate::xml::{Lines, children};

/// The most parameters of one component.
const MAX_PARAMETERS: usize = 2_000;
/// The most fields on all the links of a job together.
pub(super) const MAX_LINK_FIELDS: usize = 1_000_000;

pub(super) struct Job<'a> {
    pub about: About,
    /// In the order of their names.
    pub nodes: Vec<Node<'a>>,
    /// The links that carry rows. Of those into one component the main one is the first.
    pub flows: Vec<Link<'a>>,
    pub triggers: Vec<Link<'a>>,
    /// The default context's values, and their types.
    pub context: BTreeMap<&'a str, (Option<String>, Option<DataType>)>,
    pub diagnostics: Vec<Diagnostic>,
    /// It reads its own buffer, which is otherwise for its caller.
    pub reads_buffer: bool,
    root: Element<'a, 'a>,
    places: HashMap<&'a str, usize>,
    /// The labels of the links into a `tFlowToIterate`.
    iterated: HashSet<&'a str>,
    labels: HashSet<&'a str>,
    used_fields: OnceCell<HashSet<(&'a str, &'a str)>>,
}

pub(super) struct Link<'a> {
    pub from: usize,
    pub to: usize,
    pub kind: Kind,
    /// The output that it leaves, such as `REJECT`.
    pub connector: &'a str,
    /// What expressions call its rows.
    pub label: &'a str,
    /// The name of its schema.
    pub schema: &'a str,
    /// Java code, on a "Run if".
    pub condition: &'a str,
    pub is_active: bool,
    pub line: u32,
    order: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Main,
    Lookup,
    Iterate,
    SubjobOk,
    ComponentOk,
    Error,
    RunIf,
    /// After all the subjobs that a `tParallelize` starts.
    Synchronize,
}

impl<'a> Job<'a> {
    pub fn read(tree: &'a Document<'a>, file: &SourceFile, estate: &dyn Estate) -> Result<Self, Diagnostic> {
        let top = tree.root_element();
        let is_job = |it: &Element<'_, '_>| matches!(it.tag_name().name(), "ProcessType" | "JobletProcess");
        let root = [top].into_iter().chain(top.children()).find(is_job);
        let root = root.ok_or_else(|| Diagnostic::error("NO_FLOW", "the file holds no Talend job or joblet"))?;
        let lines = Lines::of(&file.text);
        let elements = children(root, "node").chain(children(root, "jobletNodes"));
        let mut nodes: Vec<_> = elements.map(|element| Node::read(element, lines.line(element))).collect();
        check_size(&nodes)?;
        nodes.sort_by_key(|node| (node.name, node.vendor_type));
        let mut diagnostics = Vec::new();
        let places = places(&mut nodes, &mut diagnostics);
        let links = links(root, &lines, &nodes, &places, &mut diagnostics);
        let (flows, triggers): (Vec<_>, _) = links.into_iter().partition(|link| link.kind <= Kind::Lookup);
        let iterated = flows.iter().filter(|it| nodes[it.to].vendor_type == "tFlowToIterate").map(|it| it.label);
        let (iterated, about, context) = (iterated.collect(), repository::about(file, estate), context(root));
        let (labels, used_fields) = (flows.iter().map(|link| link.label).collect(), OnceCell::new());
        let reads_buffer = nodes.iter().any(|node| node.vendor_type == "tBufferInput");
        let job = Self {
            reads_buffer,
            about,
            nodes,
            flows,
            triggers,
            context,
            diagnostics,
            root,
            places,
            iterated,
            labels,
            used_fields,
        };
        Flow::check_size(job.flows.len(), "links")?;
        if job.flows.iter().map(|it| job.columns_on(it).len()).sum::<usize>() > MAX_LINK_FIELDS {
            let message = format!("the job has more than {MAX_LINK_FIELDS} fields on its links");
            return Err(Diagnostic::error("LIMIT_EXCEEDED", message));
        }
        Ok(job)
    }

    pub fn node(&self, name: &str) -> Option<&Node<'a>> {
        self.place(name).map(|place| &self.nodes[place])
    }

    pub fn place(&self, name: &str) -> Option<usize> {
        self.places.get(name).copied()
    }

    /// The component that publishes a global variable such as `tFileList_1_CURRENT_FILE`, and the rest of the name.
    pub fn publisher<'k>(&self, key: &'k str) -> Option<(&Node<'a>, &'k str)> {
        key.match_indices('_').take(8).find_map(|(at, _)| Some((self.node(&key[..at])?, &key[at + 1..])))
    }

    pub fn columns_on(&self, link: &Link<'_>) -> &[Declared<'a>] {
        let (node, is_main) = (&self.nodes[link.from], matches!(link.connector, "FLOW" | "MAIN"));
        // The link of a reject can carry the name of the main schema.
        let mut own = node.schemas.iter().filter(|it| is_main || it.connector == link.connector);
        let named = own.clone().find(|it| it.name == link.schema);
        named.or_else(|| own.next().filter(|_| !is_main)).map_or_else(|| node.columns(), |schema| &schema.columns)
    }

    pub fn has_link(&self, label: &str) -> bool {
        self.labels.contains(label)
    }

    /// Whether a `tFlowToIterate` takes the rows of this name.
    pub fn iterates_over(&self, label: &str) -> bool {
        self.iterated.contains(label)
    }

    /// Whether any code in the job mentions this field of rows that it iterates over.
    pub fn uses_field(&self, label: &str, field: &str) -> bool {
        let is_outside = |it: char| !(it.is_alphanumeric() || it == '_');
        let mentions = |text: &'a str| {
            let around = move |(at, _)| {
                let (before, after): (&'a str, &'a str) = text.split_at(at);
                Some((before.rsplit(is_outside).next()?, after[1..].split(is_outside).next()?))
            };
            text.match_indices('.').filter_map(around).filter(|(label, _)| self.iterated.contains(label))
        };
        let texts = || self.root.descendants().flat_map(|element| element.attributes()).map(|it| it.value());
        let used: &HashSet<(&str, &str)> = self.used_fields.get_or_init(|| texts().flat_map(mentions).collect());
        used.contains(&(label, field))
    }
}

impl<'a> Link<'a> {
    fn read(element: Element<'a, 'a>, line: u32, places: &HashMap<&str, usize>) -> Option<Self> {
        let text = |name| element.attribute(name).unwrap_or_default();
        let parameters = || children(element, "elementParameter").map(Parameter::read);
        let parameter = |name| parameters().find(|it| it.name == name).map_or("", |it| it.value);
        // A link out of a joblet has a port's name as its connector, so that only its style tells its kind.
        let kind = match (text("connectorName"), text("lineStyle")) {
            ("ITERATE" | "PARALLELIZE", _) | (_, "7" | "13") => Kind::Iterate,
            ("SYNCHRONIZE", _) => Kind::Synchronize,
            ("SUBJOB_OK" | "THEN_RUN", _) | (_, "1" | "2") => Kind::SubjobOk,
            ("COMPONENT_OK" | "RUN_OK", _) | (_, "3") => Kind::ComponentOk,
            ("SUBJOB_ERROR" | "COMPONENT_ERROR" | "RUN_ERROR", _) | (_, "4" | "5") => Kind::Error,
            ("RUN_IF", _) | (_, "6") => Kind::RunIf,
            (_, "8") => Kind::Lookup,
            _ => Kind::Main,
        };
        let order = if kind == Kind::RunIf { text("outputId") } else { text("mergeOrder") };
        Some(Self {
            from: *places.get(text("source"))?,
            to: *places.get(text("target"))?,
            kind,
            connector: text("connectorName"),
            label: text("label"),
            schema: text("metaname"),
            condition: parameter("CONDITION"),
            is_active: parameter("ACTIVATE") != "false",
            line,
            order: order.parse().unwrap_or(0),
        })
    }
}

/// Where each name stands among the components. One without a name gets that of its type.
fn places<'a>(nodes: &mut [Node<'a>], diagnostics: &mut Vec<Diagnostic>) -> HashMap<&'a str, usize> {
    let mut places = HashMap::new();
    for (place, node) in nodes.iter_mut().enumerate() {
        if node.name.is_empty() {
            node.name = node.vendor_type;
        }
        if *places.entry(node.name).or_insert(place) != place {
            let message = format!("two components are named \"{}\", and the links go to one", node.name);
            diagnostics.push(Diagnostic::warning("DUPLICATE_STEP", message).at_line(node.line));
        }
    }
    places
}

/// By kind, and then in the order in which they run or are merged.
fn links<'a>(
    root: Element<'a, 'a>,
    lines: &Lines,
    nodes: &[Node<'_>],
    places: &HashMap<&str, usize>,
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<Link<'a>> {
    let mut links = Vec::new();
    for element in children(root, "connection") {
        let line = lines.line(element);
        match Link::read(element, line, places) {
            Some(link) => links.push(link),
            None => {
                let message = "a link begins or ends at a component that is not in the job";
                diagnostics.push(Diagnostic::warning("DANGLING_HOP", message).at_line(line));
            }
        }
    }
    // An ELT input has no rows of its own to send: the map's query reads its table.
    let lends_table = |node: &Node<'_>| node.vendor_type.starts_with("tELT") && node.vendor_type.ends_with("Input");
    for link in links.iter_mut().filter(|link| link.kind == Kind::Main && lends_table(&nodes[link.from])) {
        link.kind = Kind::Iterate;
    }
    links.sort_by_key(|link| (link.kind, link.order, link.label, link.from, link.to));
    links
}

fn check_size(nodes: &[Node<'_>]) -> Result<(), Diagnostic> {
    if nodes.is_empty() {
        return Err(Diagnostic::error("NO_FLOW", "the job has no components"));
    }
    let is_wide = |node: &Node<'_>| {
        node.parameters.len().max(node.stored.len()).max(node.schemas.len()) > MAX_PARAMETERS
            || node.schemas.iter().any(|schema| schema.columns.len() > MAX_FIELDS)
    };
    Flow::check_size(nodes.len(), "components")?;
    if nodes.iter().any(is_wide) {
        let message = format!(
            "a component has more than {MAX_PARAMETERS} settings, or a schema of more than {MAX_FIELDS} columns"
        );
        return Err(Diagnostic::error("LIMIT_EXCEEDED", message));
    }
    Ok(())
}

fn context<'a>(root: Element<'a, 'a>) -> BTreeMap<&'a str, (Option<String>, Option<DataType>)> {
    let default = children(root, "context").find(|it| it.attribute("name") == root.attribute("defaultContext"));
    let group = default.or_else(|| children(root, "context").next());
    let entry = |element: Element<'a, 'a>| {
        let [name, value, java_type] = ["name", "value", "type"].map(|it| element.attribute(it).unwrap_or_default());
        let bare = value.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(value);
        (name, ((value != "null").then(|| bare.to_owned()), data_type(java_type.trim_start_matches("id_"))))
    };
    group.into_iter().flat_map(|group| children(group, "contextParameter")).map(entry).collect()
}
