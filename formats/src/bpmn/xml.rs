//! The BPMN 2.0 file: data stores, the collaboration and the processes.

use std::collections::BTreeSet;

use braid_schema::notation::{Instances, Shape, SubProcess};

use super::diagram::{Boundary, Diagram, Guard, Link, Node, Position, Symbol, Trigger, link_id, pool_id};
use super::geometry::Geometry;
use super::interchange;
use super::markup::{Attributes, Markup};
use super::text::{document, tidy};

const COLLABORATION: &str = "collaboration";

pub(super) fn write(diagram: &Diagram, geometry: &Geometry) -> String {
    let file = File::new(diagram, geometry);
    let attributes: &Attributes<'_> = &[
        ("xmlns", &"http://www.omg.org/spec/BPMN/20100524/MODEL"),
        ("xmlns:bpmndi", &"http://www.omg.org/spec/BPMN/20100524/DI"),
        ("xmlns:dc", &"http://www.omg.org/spec/DD/20100524/DC"),
        ("xmlns:di", &"http://www.omg.org/spec/DD/20100524/DI"),
        ("xmlns:color", &"http://www.omg.org/spec/BPMN/non-normative/color/1.0"),
        ("xmlns:xsi", &"http://www.w3.org/2001/XMLSchema-instance"),
        ("id", &"definitions"),
        ("name", &diagram.title),
        ("targetNamespace", &"urn:braid:flow"),
        ("exporter", &"Braid"),
    ];
    Markup::document("definitions", attributes, |out| {
        for (index, dataset) in diagram.datasets.iter().enumerate().filter(|(_, dataset)| dataset.is_stored()) {
            out.empty("dataStore", &[("id", &dataset_id(index)), ("name", &document(&dataset.to_string()))]);
        }
        if diagram.has_pools() {
            file.collaboration(out);
        }
        (0..diagram.pools.len()).for_each(|pool| file.process(out, pool));
        let subject = if diagram.has_pools() { COLLABORATION.to_owned() } else { file.process_id(0) };
        interchange::write(out, diagram, geometry, &subject);
    })
}

struct File<'a> {
    diagram: &'a Diagram,
    geometry: &'a Geometry,
    /// By scope: its nodes.
    members: Vec<Vec<usize>>,
    /// By node: its sequence flows.
    incoming: Vec<Vec<usize>>,
    outgoing: Vec<Vec<usize>>,
}

impl<'a> File<'a> {
    fn new(diagram: &'a Diagram, geometry: &'a Geometry) -> Self {
        let mut members = vec![Vec::new(); diagram.scopes()];
        diagram.nodes.iter().enumerate().for_each(|(index, node)| members[node.scope].push(index));
        let (mut incoming, mut outgoing) =
            (vec![Vec::new(); diagram.nodes.len()], vec![Vec::new(); diagram.nodes.len()]);
        for (index, link) in diagram.links.iter().enumerate().filter(|(_, link)| !diagram.is_message(link)) {
            incoming[link.to].push(index);
            outgoing[link.from].push(index);
        }
        Self { diagram, geometry, members, incoming, outgoing }
    }

    fn collaboration(&self, out: &mut Markup) {
        out.element("collaboration", &[("id", &COLLABORATION), ("name", &self.diagram.title)], |out| {
            for (pool, name) in self.diagram.pools.iter().enumerate() {
                out.empty(
                    "participant",
                    &[("id", &pool_id(pool)), ("name", name), ("processRef", &self.process_id(pool))],
                );
            }
            for (index, link) in self.diagram.links.iter().enumerate().filter(|(_, it)| self.diagram.is_message(it)) {
                let (from, to) = (&self.diagram.nodes[link.from].id, &self.diagram.nodes[link.to].id);
                out.empty("messageFlow", &[("id", &link_id(index)), ("sourceRef", from), ("targetRef", to)]);
            }
        });
    }

    fn process(&self, out: &mut Markup, pool: usize) {
        let diagram = self.diagram;
        let attributes: &Attributes<'_> =
            &[("id", &self.process_id(pool)), ("name", &diagram.pools[pool]), ("isExecutable", &false)];
        out.element("process", attributes, |out| {
            out.text("documentation", &[], if pool == 0 { &diagram.documentation } else { "" });
            self.inside(out, pool);
        });
    }

    /// What a process or a sub-process holds.
    fn inside(&self, out: &mut Markup, scope: usize) {
        let (diagram, members) = (self.diagram, &self.members[scope]);
        let nodes = || members.iter().map(|&node| &diagram.nodes[node]);
        let used: BTreeSet<usize> = nodes().flat_map(|node| &node.data).map(|it| it.dataset).collect();
        for dataset in used.into_iter().filter(|&dataset| !diagram.datasets[dataset].is_stored()) {
            let name = tidy(&diagram.datasets[dataset].name);
            out.empty("dataObject", &[("id", &object_id(dataset, scope)), ("name", &name)]);
        }
        for &node in members {
            self.node(out, node);
            self.attachments(out, node);
        }
        members.iter().flat_map(|&node| &self.outgoing[node]).for_each(|&link| self.sequence_flow(out, link));
        nodes().for_each(|node| annotations(out, node));
    }

    fn node(&self, out: &mut Markup, index: usize) {
        let node = &self.diagram.nodes[index];
        let incoming = &self.incoming[index];
        let outgoing: Vec<usize> = self.leaving(index, false).collect();
        let default = outgoing.iter().find(|&&link| self.diagram.links[link].guard == Guard::Otherwise);
        let direction = match (&node.symbol, incoming.len(), outgoing.len()) {
            (Symbol::Gateway(_), 2.., ..=1) => "Converging",
            (Symbol::Gateway(_), ..=1, 2..) => "Diverging",
            _ => "",
        };
        let called = match &node.symbol {
            Symbol::Call { callee } if !callee.is_empty() => process_id(&tidy(callee)),
            _ => String::new(),
        };
        let style = if let Symbol::SubProcess { style, .. } = node.symbol { style } else { SubProcess::default() };
        let quantity = |number: Option<u32>| number.map(|number| number.to_string()).unwrap_or_default();
        let attributes: &Attributes<'_> = &[
            ("id", &node.id),
            ("name", &self.geometry.nodes[index].shape.caption.text()),
            ("gatewayDirection", &direction),
            ("default", &default.map(|&link| link_id(link)).unwrap_or_default()),
            ("calledElement", &called),
            ("isForCompensation", &if style.for_compensation { "true" } else { "" }),
            ("startQuantity", &quantity(style.start_quantity)),
            ("completionQuantity", &quantity(style.completion_quantity)),
        ];
        out.element(element_name(&node.symbol), attributes, |out| {
            out.text("documentation", &[], &node.documentation);
            incoming.iter().for_each(|&link| out.text("incoming", &[], &link_id(link)));
            outgoing.iter().for_each(|&link| out.text("outgoing", &[], &link_id(link)));
            associations(out, node);
            if let Some(instances) = style.instances {
                out.empty(
                    "multiInstanceLoopCharacteristics",
                    &[("isSequential", &(instances == Instances::Sequential))],
                );
            }
            if let Symbol::SubProcess { scope, .. } = node.symbol {
                self.inside(out, scope);
            }
            if let Symbol::Event(_, Some(trigger)) = node.symbol {
                out.empty(definition_name(trigger), &[("id", &format_args!("{}_trigger", node.id))]);
            }
        });
    }

    fn attachments(&self, out: &mut Markup, index: usize) {
        let node = &self.diagram.nodes[index];
        for (place, (it, (shape, _))) in node.data.iter().zip(&self.geometry.nodes[index].attached).enumerate() {
            let (name, key, dataset) = if self.diagram.datasets[it.dataset].is_stored() {
                ("dataStoreReference", "dataStoreRef", dataset_id(it.dataset))
            } else {
                ("dataObjectReference", "dataObjectRef", object_id(it.dataset, node.scope))
            };
            out.empty(name, &[("id", &node.data_id(place)), ("name", &shape.caption.text()), (key, &dataset)]);
        }
        let Some(boundary) = node.boundary else { return };
        let id = node.boundary_id();
        let interrupts = boundary == Boundary::Failure;
        let attributes: &Attributes<'_> =
            &[("id", &id), ("name", &boundary.label()), ("attachedToRef", &node.id), ("cancelActivity", &interrupts)];
        out.element("boundaryEvent", attributes, |out| {
            self.leaving(index, true).for_each(|link| out.text("outgoing", &[], &link_id(link)));
            out.empty(definition_name(boundary.trigger()), &[("id", &format_args!("{id}_trigger"))]);
        });
    }

    fn sequence_flow(&self, out: &mut Markup, index: usize) {
        let Link { from, to, from_boundary, ref guard, .. } = self.diagram.links[index];
        let from = &self.diagram.nodes[from];
        let attributes: &Attributes<'_> = &[
            ("id", &link_id(index)),
            ("name", &self.geometry.links[index].caption.text()),
            ("sourceRef", &if from_boundary { from.boundary_id() } else { from.id.clone() }),
            ("targetRef", &self.diagram.nodes[to].id),
        ];
        match guard {
            Guard::When(condition) => out.element("sequenceFlow", attributes, |out| {
                out.text("conditionExpression", &[("xsi:type", &"tFormalExpression")], condition);
            }),
            Guard::None | Guard::Otherwise => out.empty("sequenceFlow", attributes),
        }
    }

    fn leaving(&self, node: usize, from_boundary: bool) -> impl Iterator<Item = usize> {
        self.outgoing[node].iter().copied().filter(move |&link| self.diagram.links[link].from_boundary == from_boundary)
    }

    fn process_id(&self, pool: usize) -> String {
        let first = process_id(&self.diagram.title);
        if pool == 0 { first } else { format!("{first}-pool{pool}") }
    }
}

fn associations(out: &mut Markup, node: &Node) {
    let uses = |written: bool| node.data.iter().enumerate().filter(move |(_, it)| it.written == written);
    // The schema wants something inside the activity for an input to go to.
    let input = format!("{}_input", node.id);
    if uses(false).next().is_some() {
        out.empty("property", &[("id", &input), ("name", &"input")]);
    }
    for (place, _) in uses(false) {
        out.element("dataInputAssociation", &[("id", &node.association_id(place))], |out| {
            out.text("sourceRef", &[], &node.data_id(place));
            out.text("targetRef", &[], &input);
        });
    }
    for (place, _) in uses(true) {
        out.element("dataOutputAssociation", &[("id", &node.association_id(place))], |out| {
            out.text("targetRef", &[], &node.data_id(place));
        });
    }
}

fn annotations(out: &mut Markup, node: &Node) {
    for (annotation, place) in node.annotations.iter().zip(node.data.len()..) {
        out.element("textAnnotation", &[("id", &annotation.id)], |out| {
            out.text("documentation", &[], &annotation.documentation);
            out.text("text", &[], &annotation.text);
        });
        out.empty(
            "association",
            &[("id", &node.association_id(place)), ("sourceRef", &node.id), ("targetRef", &annotation.id)],
        );
    }
}

fn element_name(symbol: &Symbol) -> &'static str {
    match symbol {
        Symbol::Task(task) => Shape::Task(*task).element(),
        Symbol::Call { .. } => Shape::Call.element(),
        Symbol::SubProcess { .. } => "subProcess",
        Symbol::Gateway(gateway) => Shape::Gateway(*gateway).element(),
        Symbol::Event(Position::Start, _) => "startEvent",
        Symbol::Event(Position::Intermediate, _) => "intermediateCatchEvent",
        Symbol::Event(Position::End, _) => "endEvent",
    }
}

fn definition_name(trigger: Trigger) -> &'static str {
    match trigger {
        Trigger::Message => "messageEventDefinition",
        Trigger::Error => "errorEventDefinition",
        Trigger::Escalation => "escalationEventDefinition",
    }
}

/// Different names give different ids, in ASCII because bpmn-js takes no others.
fn process_id(name: &str) -> String {
    let spell = |byte: u8| match byte {
        b'_' | b'.' | b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' => char::from(byte).to_string(),
        _ => format!("-{byte:02x}"),
    };
    format!("process_{}", name.bytes().map(spell).collect::<String>())
}

fn dataset_id(dataset: usize) -> String {
    format!("dataset_{dataset}")
}

/// A data object belongs to one process or sub-process.
fn object_id(dataset: usize, scope: usize) -> String {
    format!("dataset_{dataset}_{scope}")
}
