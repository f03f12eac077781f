//! A mapping's instances, each with its definition, its ports, and the port that feeds each.

use std::collections::HashMap;

use braid_schema::{Column, DataType, Diagnostic, Flow};

use super::Context;
use crate::canvas::{MAX_FIELDS, Origin};
use crate::informatica::element::{Caseless, Element};
use crate::informatica::library::{Found, Library};
use crate::informatica::session::FILE_LAYOUT;
use crate::informatica::types::data_type;

pub(in crate::informatica) const SOURCE: &str = "Source Definition";
pub(in crate::informatica) const TARGET: &str = "Target Definition";
pub(in crate::informatica) const MAPPLET: &str = "Mapplet";

/// A source, a target and a transformation of one mapping may all have the same name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(in crate::informatica) enum Class {
    Source,
    Target,
    Transformation,
}

impl Class {
    pub fn of(vendor_type: &str) -> Self {
        match vendor_type {
            SOURCE => Self::Source,
            TARGET => Self::Target,
            _ => Self::Transformation,
        }
    }
}

pub(in crate::informatica) struct Graph<'a> {
    pub nodes: Vec<Node<'a>>,
    by_name: HashMap<(Class, Caseless<'a>), usize>,
    pub diagnostics: Vec<Diagnostic>,
}

pub(in crate::informatica) struct Node<'a> {
    pub origin: Origin,
    pub instance: Element<'a>,
    pub definition: Found<'a>,
    pub ports: Vec<Port<'a>>,
    by_name: HashMap<Caseless<'a>, usize>,
    /// Those of the definition, then of the instance, then of the session. The last counts.
    pub settings: Vec<(&'a str, &'a str)>,
}

#[derive(Default)]
pub(in crate::informatica) struct Port<'a> {
    pub name: &'a str,
    /// Absent if only a connector tells of the port.
    pub element: Option<Element<'a>>,
    /// Words such as `INPUT`, `OUTPUT`, `LOOKUP` and `MASTER`, with slashes between them.
    roles: &'a str,
    /// The input or output group that it belongs to.
    pub group: &'a str,
    pub default: &'a str,
    /// The node and the port that a connector leads here from.
    pub feed: Option<(usize, usize)>,
    /// A connector leads away from it.
    pub is_linked: bool,
}

impl<'a> Graph<'a> {
    pub fn read(library: &'a Library<'a>, owner: Element<'a>, context: Context<'a>) -> Result<Self, Diagnostic> {
        let mut graph = Self { nodes: Vec::new(), by_name: HashMap::new(), diagnostics: Vec::new() };
        let inner = ["TRANSFORMATION", "SOURCE", "TARGET"].into_iter().flat_map(|tag| owner.children(tag));
        let inner: Vec<_> = inner.filter(|it| !it.is("TYPE", MAPPLET)).collect();
        let by_name: HashMap<_, _> = inner.iter().rev().map(|it| ((it.tag(), Caseless(it.name())), *it)).collect();
        let mut instances: Vec<_> = owner.children("INSTANCE").collect();
        // Generated files leave the instances out.
        if instances.is_empty() {
            instances = inner;
        }
        for instance in instances {
            let node = Node::read(library, instance, &by_name, context);
            let key = (Class::of(&node.origin.vendor_type), Caseless(instance.name()));
            if graph.by_name.contains_key(&key) {
                let message = format!("a second instance is named \"{}\", and is left out", instance.name());
                graph.diagnostics.push(Diagnostic::warning("DUPLICATE_STEP", message).at_line(instance.line()));
                continue;
            }
            Flow::check_size(graph.nodes.len() + 1, "instances")?;
            if node.ports.len() > 2 * MAX_FIELDS {
                let message = format!("an instance has more than {} ports", 2 * MAX_FIELDS);
                return Err(Diagnostic::error("LIMIT_EXCEEDED", message));
            }
            graph.by_name.insert(key, graph.nodes.len());
            graph.nodes.push(node);
        }
        for connector in owner.children("CONNECTOR") {
            if graph.connect(connector).is_none() {
                let [a, b, c, d] = ["FROMINSTANCE", "FROMFIELD", "TOINSTANCE", "TOFIELD"].map(|it| connector.get(it));
                let message = format!("the connector from {a}.{b} to {c}.{d} does not join an output to a free input");
                graph.diagnostics.push(Diagnostic::warning("DANGLING_HOP", message).at_line(connector.line()));
            }
        }
        Ok(graph)
    }

    fn connect(&mut self, connector: Element<'a>) -> Option<()> {
        let mut end = |[instance, kind, field]: [&str; 3], outer, role| {
            let classes = [Class::of(connector.get(kind)), outer, Class::Transformation];
            let node = classes.into_iter().find_map(|class| self.find_in(class, connector.get(instance)))?;
            Some((node, self.nodes[node].port_for(connector.get(field), role)?))
        };
        let from = end(["FROMINSTANCE", "FROMINSTANCETYPE", "FROMFIELD"], Class::Source, "OUTPUT")?;
        let to = end(["TOINSTANCE", "TOINSTANCETYPE", "TOFIELD"], Class::Target, "INPUT")?;
        if from.0 == to.0 || *self.nodes[to.0].ports[to.1].feed.get_or_insert(from) != from {
            return None;
        }
        self.nodes[from.0].ports[from.1].is_linked = true;
        Some(())
    }

    /// The transformation of this name.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.find_in(Class::Transformation, name)
    }

    pub fn find_in(&self, class: Class, name: &str) -> Option<usize> {
        let by_name: &HashMap<(_, Caseless<'_>), _> = &self.by_name;
        by_name.get(&(class, Caseless(name))).copied()
    }
}

impl<'a> Node<'a> {
    fn read(
        library: &'a Library<'a>,
        instance: Element<'a>,
        inner: &HashMap<(&str, Caseless<'a>), Element<'a>>,
        context: Context<'a>,
    ) -> Self {
        let name = instance.node.attribute("TRANSFORMATION_NAME").unwrap_or(instance.name());
        let written_type = instance.get("TRANSFORMATION_TYPE");
        let tag = match (instance.tag(), written_type, instance.get("TYPE")) {
            ("SOURCE", ..) | (_, SOURCE, _) | (_, _, "SOURCE") => "SOURCE",
            ("TARGET", ..) | (_, TARGET, _) | (_, _, "TARGET") => "TARGET",
            (_, MAPPLET, _) | (_, _, "MAPPLET") => "MAPPLET",
            _ => "TRANSFORMATION",
        };
        let own = inner.get(&(tag, Caseless(name))).copied();
        let own = own.filter(|own| !instance.is("REUSABLE", "YES") || own.is("REUSABLE", "YES"));
        let definition = match own {
            Some(_) => Found { name, element: own, guessed: false },
            None => library.find(instance, tag, instance.get("DBDNAME"), name),
        };
        // A mapplet's ports are those of the transformation that stands for it.
        let holder = match tag {
            "MAPPLET" => {
                definition.element.and_then(|it| it.children("TRANSFORMATION").find(|it| it.is("TYPE", MAPPLET)))
            }
            _ => definition.element,
        };
        let vendor_type = match (tag, holder) {
            ("SOURCE", _) => SOURCE,
            ("TARGET", _) => TARGET,
            ("MAPPLET", _) => MAPPLET,
            (_, Some(holder)) => holder.node.attribute("TEMPLATENAME").unwrap_or(holder.get("TYPE")),
            (_, None) => written_type,
        };
        let fields = holder.into_iter().flat_map(|holder| match tag {
            "SOURCE" => holder.descendants("SOURCEFIELD"),
            "TARGET" => holder.descendants("TARGETFIELD"),
            _ => holder.descendants("TRANSFORMFIELD"),
        });
        let ports: Vec<_> = fields.map(Port::read).collect();
        let by_name = ports.iter().enumerate().rev().map(|(place, port)| (Caseless(port.name), place)).collect();
        let layout = holder
            .into_iter()
            .flat_map(|it| it.children("FLATFILE"))
            .flat_map(|file| FILE_LAYOUT.iter().map(move |&name| (name, file.get(name))));
        let settings = holder.into_iter().chain([instance]).flat_map(Element::settings).chain(layout);
        let overrides =
            context.session.of_instance(Class::of(vendor_type), &format!("{}{}", context.prefix, instance.name()));
        let origin = Origin {
            name: instance.name().to_owned(),
            vendor_type: vendor_type.to_owned(),
            line: Some(own.unwrap_or(instance).line()),
            description: definition.description(instance).to_owned(),
            disabled: false,
        };
        Self { origin, instance, definition, ports, by_name, settings: settings.chain(overrides).collect() }
    }

    /// Where no port is defined, the connectors tell them.
    fn port_for(&mut self, name: &'a str, roles: &'static str) -> Option<usize> {
        let is_undefined = self.ports.first().is_none_or(|port| port.element.is_none());
        if is_undefined && self.ports.len() < MAX_FIELDS && self.port(name).is_none() {
            self.by_name.insert(Caseless(name), self.ports.len());
            self.ports.push(Port { name, roles, ..Port::default() });
        }
        self.port(name).filter(|_| !name.is_empty())
    }

    pub fn port(&self, name: &str) -> Option<usize> {
        let by_name: &HashMap<Caseless<'_>, _> = &self.by_name;
        by_name.get(&Caseless(name)).copied()
    }

    /// The ports, with their places.
    pub fn places(&self) -> impl Iterator<Item = (usize, &Port<'a>)> + Clone {
        self.ports.iter().enumerate()
    }

    /// The places of the ports that connectors lead away from.
    pub fn linked(&self) -> Vec<usize> {
        self.places().filter(|(_, port)| port.is_linked).map(|(place, _)| place).collect()
    }

    /// The places of the ports that have a role.
    pub fn with_role(&self, role: &str) -> Vec<usize> {
        self.places().filter(|(_, port)| port.has(role)).map(|(place, _)| place).collect()
    }

    pub fn is(&self, vendor_type: &str) -> bool {
        self.origin.vendor_type.eq_ignore_ascii_case(vendor_type)
    }

    /// An attribute of its definition.
    pub fn get(&self, attribute: &str) -> &'a str {
        self.definition.element.map_or("", |it| it.get(attribute))
    }

    pub fn setting(&self, name: &str) -> &'a str {
        self.settings.iter().rfind(|(own, _)| own.eq_ignore_ascii_case(name)).map_or("", |(_, value)| value.trim())
    }

    pub fn says(&self, name: &str, value: &str) -> bool {
        self.setting(name).eq_ignore_ascii_case(value)
    }
}

impl<'a> Port<'a> {
    /// Ports are most of a file, so what is asked of every one is found in one pass.
    fn read(element: Element<'a>) -> Self {
        let mut port = Self { element: Some(element), ..Self::default() };
        for attribute in element.node.attributes() {
            match attribute.name() {
                "NAME" => port.name = attribute.value(),
                "PORTTYPE" => port.roles = attribute.value(),
                "GROUP" | "MAPPLETGROUP" => port.group = attribute.value(),
                "DEFAULTVALUE" => port.default = attribute.value().trim(),
                _ => {}
            }
        }
        if port.has("MASTER") {
            port.group = "MASTER";
        }
        port
    }

    pub fn has(&self, role: &str) -> bool {
        self.roles.as_bytes().split(|it| *it == b'/').any(|own| own == role.as_bytes())
    }

    /// It gives something other than what arrives at it.
    pub fn is_made(&self) -> bool {
        self.has("OUTPUT") && !self.has("INPUT")
    }

    pub fn get(&self, attribute: &str) -> &'a str {
        self.element.map_or("", |it| it.get(attribute))
    }

    pub fn data_type(&self) -> Option<DataType> {
        data_type(self.get("DATATYPE"), self.get("PRECISION"), self.get("SCALE"))
    }

    pub fn column(&self) -> Column {
        Column { name: self.name.to_owned(), data_type: self.data_type() }
    }
}
