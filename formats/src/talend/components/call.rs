//! Components that run another job or a joblet, and a joblet's ports.

use std::collections::BTreeMap;

use braid_schema::{
    Binding, Call, Dataset, Edge, Expr, Flow, MAX_BORROWED_STEPS, Operation, Operator, Routing, Step, WriteMode,
};

use super::memory::{BUFFER, buffer_field};
use crate::canvas::{Outcome, Rows, Slot};
use crate::talend::job::Job;
use crate::talend::lowering::{self, Lowering};
use crate::talend::node::Node;
use crate::talend::repository;
use crate::talend::schema::Declared;
use crate::xml;

/// How deep joblets nest.
const MAX_DEPTH: usize = 8;
/// How much text the joblets of one file may add up to, each use counted.
const MAX_BYTES: usize = 64 << 20;
/// The jobs that one component may run, times their arguments.
const MAX_LISTED: usize = 20_000;

pub(super) fn job(lowering: &mut Lowering<'_>, node: &Node<'_>) -> Outcome {
    let has_input = lowering.take_main();
    let mut arguments = BTreeMap::new();
    for line in node.table("CONTEXTPARAMS").iter().filter(|line| !line.get("PARAM_VALUE_COLUMN").trim().is_empty()) {
        arguments.insert(line.get("PARAM_NAME_COLUMN").to_owned(), lowering.java(line.get("PARAM_VALUE_COLUMN")));
    }
    let (names, ids) = (node.get("PROCESS"), node.get("PROCESS:PROCESS_TYPE_PROCESS"));
    if names.is_empty() && ids.is_empty() {
        return Err("it names no job".into());
    }
    if names.split(';').count() * (arguments.len() + 1) > MAX_LISTED {
        return Err("its list of jobs is too long".into());
    }
    let ids = ids.split(';').chain(std::iter::repeat(""));
    let mut calls = Vec::new();
    for (name, id) in names.split(';').zip(ids) {
        let (tool, version) = (&lowering.tool, node.get("PROCESS:PROCESS_TYPE_VERSION"));
        let candidates = repository::jobs(tool.estate, &tool.file.path, id, name, version);
        let call = lowering.call_to(if name.is_empty() { id } else { name }, &candidates);
        calls.push((name, Call { arguments: arguments.clone(), ..call }));
    }
    let first = lowering.builder.flow.steps.len();
    if node.flag("USE_DYNAMIC_JOB") && lowering.links_out().is_empty() {
        choose_job(lowering, node, calls, has_input);
    } else {
        let [(_, mut call)] = <[_; 1]>::try_from(calls).map_err(|_| "it takes rows from one of several jobs")?;
        let slots = take_results(lowering, node, &mut call);
        lowering.then(Operation::Call(call));
        lowering.rows.slots = slots;
    }
    for step in lowering.builder.flow.step_ids().skip(first) {
        if matches!(lowering.builder.flow.step(step).operation, Operation::Call(_)) {
            let defaults = [("TRANSMIT_WHOLE_CONTEXT", "false"), ("PROCESS:PROCESS_TYPE_CONTEXT", "Default")];
            lowering.keep_parameters(step, node, &defaults);
        }
    }
    Ok(())
}

/// Its rows are those of the child's buffer. A column that its input has too is copied from there, unless the child's
/// result is asked for.
fn take_results(lowering: &mut Lowering<'_>, node: &Node<'_>, call: &mut Call) -> Vec<Slot> {
    let mut slots = Vec::new();
    for (place, declared) in node.columns().iter().enumerate() {
        let copied = lowering.position(declared.name).filter(|_| !node.flag("PROPAGATE_CHILD_RESULT"));
        slots.push(copied.map(|position| lowering.rows.slots[position].clone()).unwrap_or_else(|| {
            let column = lowering.new_column(declared.name, declared.data_type());
            call.outputs.push(Binding { column, port: BUFFER.to_owned(), name: buffer_field(place) });
            Slot::new(declared.name, column)
        }));
    }
    slots
}

/// A dynamic job is the one of a list whose name an expression gives.
fn choose_job(lowering: &mut Lowering<'_>, node: &Node<'_>, calls: Vec<(&str, Call)>, has_input: bool) {
    let chosen = lowering.java(node.get("CONTEXT_JOB"));
    let case = |(name, _): &(&str, _)| {
        ((*name).to_owned(), Some(Expr::binary(Operator::Equal, chosen.clone(), Expr::text(*name))))
    };
    let branches = lowering.route(Routing::First, calls.iter().map(case).collect());
    for (rows, (_, call)) in branches.into_iter().zip(calls) {
        let Some(port) = rows.stream else { continue };
        let step = Step::new(node.name, Operation::Call(call));
        let step = lowering.builder.add(step, has_input.then(|| port.clone()));
        let edge = Edge { output: port.output, ..Edge::control(port.step, step) };
        lowering.builder.flow.edges.extend((!has_input).then_some(edge));
    }
}

pub(super) fn port(lowering: &mut Lowering<'_>, node: &Node<'_>) -> Outcome {
    if node.vendor_type == "INPUT" {
        lowering.read_schema(Dataset::port(node.name), node.columns().iter().map(Declared::field).collect());
    } else {
        lowering.need_main(node);
        let fields = lowering.all_fields();
        lowering.write(Dataset::port(node.name), WriteMode::Append, fields);
    }
    Ok(())
}

/// A component whose type is the name of a joblet. The links out of it are named after the joblet's outputs.
pub(super) fn joblet(lowering: &mut Lowering<'_>, node: &Node<'_>) -> Outcome {
    let (tool, version) = (&lowering.tool, node.get("PROCESS_TYPE_VERSION"));
    let candidates = repository::joblets(tool.estate, &tool.file.path, node.vendor_type, version);
    if candidates.is_empty() && !node.get("FAMILY").starts_with("Joblet") {
        return Err("Braid does not know this type".into());
    }
    let mut call = lowering.call_to(node.vendor_type, &candidates);
    let (links_in, links_out) = (lowering.links_in(), lowering.links_out());
    if !call.missing {
        match body(lowering, &call.callee) {
            Ok(body) => call.body = Some(Box::new(body)),
            Err(why) => lowering.warn("CALLEE_NOT_READ", format!("the joblet \"{}\" is not read: {why}", call.callee)),
        }
    }
    let read =
        call.body.iter().flat_map(|body| &body.steps).filter(|step| step.vendor_type.as_deref() == Some("INPUT"));
    let mut ports: Vec<_> = read.filter_map(|step| step.origin.clone()).collect();
    ports.dedup();
    let mut inputs = Vec::new();
    for (way, link) in &links_in {
        let named = ports.iter().position(|port| node.get(&format!("{port}:CONNECTION")) == link.label);
        let place = named.or((ports.len() == 1 && links_in.len() == 1).then_some(0));
        inputs.push((place, place.map_or(link.label, |place| &ports[place]).to_owned(), lowering.take_link(*way)));
    }
    if call.body.is_some() && inputs.iter().any(|(place, ..)| place.is_none()) {
        lowering.warn("CALLEE_NOT_READ", "the file does not tell which of the joblet's inputs each link enters");
        call.body = None;
    }
    inputs.sort_by_key(|(place, ..)| *place);
    let layout =
        |link| lowering.tool.job.columns_on(link).iter().map(|it| (it.name.to_owned(), it.data_type())).collect();
    let outputs = links_out.iter().map(|(_, link)| (link.connector.to_owned(), layout(link))).collect();
    let results: Vec<Rows> =
        lowering.call(call, inputs.into_iter().map(|(_, port, rows)| (port, rows)).collect(), outputs);
    links_out.iter().zip(results).for_each(|((way, _), rows)| lowering.send_on(*way, rows));
    Ok(())
}

fn body(lowering: &mut Lowering<'_>, path: &str) -> Result<Flow, String> {
    let (estate, budget, depth) = (lowering.tool.estate, lowering.tool.budget, lowering.tool.depth + 1);
    let file = estate.source(path).ok_or("its file is gone")?;
    budget.bytes.set(budget.bytes.get() + file.text.len());
    if path == lowering.tool.file.path || depth > MAX_DEPTH {
        return Err(format!("it uses itself, or joblets nest more than {MAX_DEPTH} deep"));
    }
    if budget.bytes.get() > MAX_BYTES || budget.steps.get() > MAX_BORROWED_STEPS {
        return Err("the joblets of this job are too large together".to_owned());
    }
    let tree = xml::parse(&file.text).map_err(|problem| problem.message)?;
    let joblet = Job::read(&tree, &file, estate).map_err(|problem| problem.message)?;
    let (flow, _) = lowering::lower(&joblet, &file, estate, budget, depth).map_err(|problem| problem.message)?;
    budget.steps.set(budget.steps.get() + flow.steps.len());
    Ok(flow)
}
