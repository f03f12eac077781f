//! Shared containers and subflows: a call whose body is the container as it runs there, with that job's fields and
//! arguments. A port is named after the link inside the container.

use std::collections::BTreeMap;

use braid_schema::{Call, Column, Dataset, DatasetKind, Flow, Operation, Severity, Step, WriteMode};

use super::passive::read_columns;
use crate::canvas::{Layout, Outcome, Rows, same_name};
use crate::datastage::design::{Design, ENTRY, EXIT, Link};
use crate::datastage::expression::Scope;
use crate::datastage::library::{CONTAINER, Callee};
use crate::datastage::lowering::{self, Instance, Lowering};
use crate::datastage::settings::Settings;

const MAX_NESTING: usize = 8;
/// The most stages in all the containers of one job.
const MAX_STAGES: usize = 10_000;

pub(super) fn entry(lowering: &mut Lowering<'_>) -> Outcome {
    let Some(link) = lowering.stage().outputs.first().map(|link| lowering.link(*link)) else { return Ok(()) };
    match lowering.tool.instance.ports.get(&link.name) {
        Some(layout) => {
            let field = |(name, data_type): &(String, _)| {
                (name.clone(), Column { name: name.clone(), data_type: Option::clone(data_type) })
            };
            lowering.read(Dataset::port(&link.name), layout.iter().map(field).collect());
        }
        None => read_columns(lowering, Dataset::port(&link.name), link, link.propagates),
    }
    lowering.finish(&Scope::by_name())
}

pub(super) fn exit(lowering: &mut Lowering<'_>) -> Outcome {
    for &link in &lowering.stage().inputs {
        lowering.begin_with(Some(link));
        let fields = lowering.all_fields();
        lowering.write(Dataset::port(&lowering.link(link).name), WriteMode::Append, fields);
    }
    Ok(())
}

pub(super) fn shared(lowering: &mut Lowering<'_>) -> Outcome {
    let (stage, library) = (lowering.stage(), lowering.tool.library);
    let names = ["containername", "containerid"].map(|name| stage.settings.text(name));
    let written = names.into_iter().find(|name| !name.is_empty()).ok_or("it names no container")?;
    let mut found = names.into_iter().filter(|name| !name.is_empty()).map(|name| library.find(CONTAINER, name));
    let found = found.find(|found| !found.is_empty()).unwrap_or_default();
    let mut call = lowering.call_to(written, &found.iter().map(|it| it.flow.clone()).collect::<Vec<_>>());
    let arguments: BTreeMap<_, _> =
        stage.given().map(|(name, text)| (name.clone(), argument(lowering, text))).collect();
    call.arguments = arguments.iter().map(|(name, text)| (name.clone(), lowering.constant(text))).collect();
    let design = found.first().and_then(|callee| library.container(callee));
    let inner = design.as_deref();
    let entries = ports(lowering, &stage.inputs, |link| &link.receiver, inner, ENTRY, &mut call);
    let exits = ports(lowering, &stage.outputs, |link| &link.sender, inner, EXIT, &mut call);
    let mut inputs = Vec::new();
    for (&link, port) in stage.inputs.iter().zip(entries) {
        let mut rows = lowering.receive(link);
        let wanted = inner.into_iter().flat_map(|it| &it.links).filter(|it| it.name == port).flat_map(|it| &it.columns);
        let names: Vec<_> = wanted.map(|it| it.name.as_str()).filter(|name| rows.may_have(name)).collect();
        lowering.on(&mut rows, |lowering| lowering.columns(names));
        inputs.push((port, rows));
    }
    if let Some(callee) = found.first() {
        match instantiate(lowering, callee, inner, arguments, &inputs) {
            Ok(body) => call.body = Some(Box::new(body)),
            Err(why) => lowering
                .warn("CALLEE_NOT_READ", format!("the rows are not followed through \"{}\": {why}", callee.flow)),
        }
    }
    let steps = call.body.as_ref().map_or(&[][..], |body| &body.steps);
    inputs.sort_by_key(|(port, _)| {
        steps
            .iter()
            .position(|step| matches!(&step.operation, Operation::Source { dataset, .. } if is_port(dataset, port)))
    });
    let output = |(link, port): (&usize, String)| {
        let layout = output_layout(steps, lowering.link(*link), &port);
        (port, layout)
    };
    let outputs = stage.outputs.iter().zip(exits).map(output).collect();
    for (link, rows) in stage.outputs.iter().zip(lowering.call(call, inputs, outputs)) {
        lowering.deliver(*link, rows, &Scope::by_name());
    }
    Ok(())
}

fn is_port(dataset: &Dataset, port: &str) -> bool {
    dataset.kind == DatasetKind::Port && dataset.name == port
}

/// The fields that a container's body writes to a port, or else those that the link from that port lists.
fn output_layout(body: &[Step], link: &Link, port: &str) -> Layout {
    let written = body.iter().find_map(|step| match &step.operation {
        Operation::Target(target) if is_port(&target.dataset, port) => Some(&target.fields),
        _ => None,
    });
    let names: Vec<_> = match written {
        Some(fields) => fields.iter().map(|it| it.name.as_str()).collect(),
        None => {
            link.columns.iter().map(|it| it.name.as_str()).chain(link.is_open().then_some(Column::WILDCARD)).collect()
        }
    };
    let data_type = |name: &str| link.column(name).and_then(|column| column.data_type.clone());
    names.into_iter().map(|name| (name.to_owned(), data_type(name))).collect()
}

/// An argument is a text with `#parameters#`, or just the name of one.
fn argument(lowering: &Lowering<'_>, text: &str) -> String {
    match lowering.parameter(text).filter(|_| !text.contains('#')) {
        Some(_) => lowering.fill(&format!("#{text}#")),
        None => lowering.fill(text),
    }
}

/// The port for each of some links: the one that its settings name, that has its name, or that is next in order.
fn ports(
    lowering: &mut Lowering<'_>,
    links: &[usize],
    settings: impl Fn(&Link) -> &Settings,
    container: Option<&Design>,
    edge: &str,
    call: &mut Call,
) -> Vec<String> {
    let Some(container) = container else {
        return links.iter().map(|link| lowering.link(*link).name.clone()).collect();
    };
    let stages = container.stages.iter().filter(|stage| stage.vendor_type == edge);
    let mut free: Vec<_> = stages
        .flat_map(|it| it.outputs.iter().chain(&it.inputs))
        .map(|link| container.links[*link].name.as_str())
        .collect();
    let mut named = |link: &Link| {
        let names = settings(link).iter().map(|setting| setting.text()).chain([link.name.as_str()]);
        let place = names.into_iter().find_map(|name| free.iter().position(|port| same_name(port, name)))?;
        Some(free.remove(place))
    };
    let paired: Vec<_> = links.iter().map(|link| named(lowering.link(*link))).collect();
    if free.len() > 1 && paired.contains(&None) {
        lowering.warn("GUESSED_CALLEE", "its links are taken to be in the order of the container's");
        call.guessed = true;
    }
    let mut free = free.into_iter();
    let port = |(port, link): (Option<&str>, &usize)| {
        port.or_else(|| free.next()).unwrap_or(&lowering.link(*link).name).to_owned()
    };
    paired.into_iter().zip(links).map(port).collect()
}

fn instantiate(
    lowering: &mut Lowering<'_>,
    callee: &Callee,
    design: Option<&Design>,
    arguments: BTreeMap<String, String>,
    inputs: &[(String, Rows)],
) -> Result<Flow, String> {
    let (caller, design) = (lowering.tool.instance, design.ok_or("its file cannot be read")?);
    if caller.callers.contains(&callee.flow) {
        return Err("it holds itself".into());
    }
    if caller.callers.len() == MAX_NESTING {
        return Err(format!("containers nest more than {MAX_NESTING} deep"));
    }
    caller.spent.set(caller.spent.get() + design.stages.len());
    if caller.spent.get() > MAX_STAGES {
        return Err(format!("the job's containers have more than {MAX_STAGES} stages"));
    }
    let instance = Instance {
        arguments,
        ports: inputs.iter().map(|(port, rows)| (port.clone(), lowering.layout(rows))).collect(),
        callers: [&caller.callers[..], std::slice::from_ref(&callee.flow)].concat(),
        spent: caller.spent.clone(),
    };
    let (body, diagnostics) =
        lowering::lower(lowering.tool.library, design, &instance).map_err(|problem| problem.message)?;
    // The container's own flow reports what is wrong with it, but not that it lacks a field here.
    for problem in diagnostics
        .iter()
        .filter(|it| it.severity == Severity::Warning && matches!(&*it.code, "UNKNOWN_FIELD" | "CALLEE_NOT_READ"))
    {
        lowering.warn(&problem.code, format!("in the container, {}", problem.message));
    }
    Ok(body)
}
