//! Writes a mapping or a sub-job: the steps of its first call as they stood in that file, between new port steps.

use braid_schema::{DataType, SourceFile};

use super::border::Port;
use super::markup::{flag, group, holder, leaf, nested};
use super::names::Names;
use super::template::Template;
use super::tool::{Place, Tool};
use crate::kettle::Element;

/// How far from its step a port is drawn.
const GAP: i32 = 128;

pub(super) fn write(template: &Template<'_>) -> SourceFile {
    let (first, tool) = (template.first(), template.tool);
    let kept = |element| template.edits.apply_to(element);
    let (steps, connections) = first.parts.split_at(first.nodes.len());
    let ports = port_steps(template).into_iter().map(|step| nested(step, 1 + usize::from(tool.is_job())));
    let steps = steps.iter().map(|part| kept(part.element)).chain(ports);
    let mut children: Vec<_> = header(template).into_iter().map(|element| nested(element, 1)).collect();
    children.extend(connections.iter().map(|part| kept(part.element)));
    if tool.is_job() {
        children.push(holder(if tool.is_hop() { "actions" } else { "entries" }, 1, steps));
        children.push(holder("hops", 1, hops(template)));
    } else {
        children.push(holder("order", 1, hops(template)));
        children.extend(steps);
        let handlers = (0..first.nodes.len()).filter_map(|place| first.node(place).errors).map(kept);
        children.push(holder(&format!("{}_error_handling", tool.step_tag()), 1, handlers));
    }
    let text = format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{}\n", holder(tool.root_tag(), 0, children));
    let SourceFile { format, dialect, .. } = *first.source.caller.file;
    SourceFile { path: template.path.clone(), format, dialect, text }
}

fn header(template: &Template<'_>) -> Vec<String> {
    let parameter = |(name, _): &(String, String)| {
        group("parameter", [leaf("name", name), leaf("default_value", ""), leaf("description", "")])
    };
    let parameters = group("parameters", template.members[0].arguments.iter().map(parameter));
    let mut header = vec![leaf("name", template.first().title()), leaf("description", ""), parameters];
    // Steps that wait for each other depend on the size of the buffers, and shared connections on their file.
    let root = template.first().source.root;
    let inherited = ["size_rowset", "shared_objects_file"].map(|tag| (tag, root.text(&format!("info/{tag}|{tag}"))));
    header.extend(inherited.into_iter().filter(|(_, text)| !text.is_empty()).map(|(tag, text)| leaf(tag, text)));
    if template.tool.is_job() {
        return header;
    }
    header.push(leaf(if template.tool.is_hop() { "pipeline_type" } else { "trans_type" }, "Normal"));
    vec![group("info", header)]
}

fn hops(template: &Template<'_>) -> Vec<String> {
    let (first, tool) = (template.first(), template.tool);
    let name = |port: &Port| first.node(port.place).name;
    let is_inner = |hop: &Element<'_>| {
        let end = |tag| first.source.document.find(hop.text(tag));
        ["from", "to"].into_iter().all(|tag| end(tag).is_some_and(|step| first.nodes.contains(&step)))
    };
    let inner = first.source.root.all("order/hop|hops/hop").into_iter().filter(is_inner);
    let mut hops: Vec<_> = template.inputs.iter().map(|(port, own)| nested(tool.hop(own, name(port)), 2)).collect();
    hops.extend(inner.map(|hop| template.edits.apply_to(hop)));
    hops.extend(
        template.outputs.iter().filter(|_| !tool.is_job()).map(|(port, own)| nested(tool.hop(name(port), own), 2)),
    );
    hops
}

fn port_steps(template: &Template<'_>) -> Vec<String> {
    let (first, tool) = (template.first(), template.tool);
    let beside = |place: usize, right: i32, row: i32| Place::of(first.node(place).element).moved(right, row * GAP / 2);
    let input = |name: &str, port: Option<&Port>, row| {
        let place = beside(port.map_or(0, |port| port.place), -GAP, row);
        if tool.is_job() {
            return tool.step(
                name,
                "SPECIAL",
                vec![flag("start", true), flag("dummy", false), flag("repeat", false)],
                place,
            );
        }
        let fields = port.map(|port| template.declared_fields(port)).unwrap_or_default();
        let fields = fields.iter().map(|(name, data_type)| {
            let settings =
                [("name", &**name), ("type", type_name(data_type.as_ref())), ("length", "-1"), ("precision", "-1")];
            group("field", settings.map(|(tag, text)| leaf(tag, text)))
        });
        tool.step(name, "MappingInput", vec![group("fields", fields.chain([flag("select_unspecified", false)]))], place)
    };
    let output = |name: &str, place, row| tool.step(name, "MappingOutput", Vec::new(), beside(place, GAP, row));
    let mut steps: Vec<_> =
        template.inputs.iter().zip(1..).map(|((port, name), row)| input(name, Some(port), row)).collect();
    if !tool.is_job() {
        steps.extend(template.outputs.iter().zip(1..).map(|((port, name), row)| output(name, port.place, row)));
    }
    // Hop's simple mapping insists on one of each, though no rows need pass.
    if tool == Tool::Pipeline && template.is_simple() {
        let mut names = Names::of(first.parts.iter().map(|part| part.name));
        steps.extend(template.inputs.is_empty().then(|| input(&names.take("Mapping input"), None, 1)));
        steps.extend(
            template.outputs.is_empty().then(|| output(&names.take("Mapping output"), first.nodes.len() - 1, 1)),
        );
    }
    steps
}

fn type_name(data_type: Option<&DataType>) -> &'static str {
    match data_type {
        Some(DataType::Text { .. }) => "String",
        Some(DataType::BigInt) => "Integer",
        Some(DataType::Double) => "Number",
        Some(DataType::Decimal { .. }) => "BigNumber",
        Some(DataType::Timestamp) => "Date",
        Some(DataType::Boolean) => "Boolean",
        Some(DataType::Binary) => "Binary",
        _ => "None",
    }
}
