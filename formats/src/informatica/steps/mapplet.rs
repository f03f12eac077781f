//! Mapplets: a call whose body reads a port for each input transformation, and writes one for each output.

use std::collections::BTreeSet;

use braid_schema::{Binding, Call, Dataset, Expr, Field, Operation, Stream, WriteMode};

use super::{Habit, habit};
use crate::canvas::{Outcome, Rows};
use crate::informatica::library::flow_name;
use crate::informatica::mapping::graph::Port;
use crate::informatica::mapping::{self, Action, Context, Flag, Lowered, Step};
use crate::informatica::tool::Lowering;

/// How deep mapplets nest, and how many steps of theirs one flow may hold.
const MAX_DEPTH: usize = 8;
const MAX_INLINED_STEPS: usize = 10_000;

/// The field in which the flags of an update strategy leave a mapplet.
const FLAG: &str = "row type";

pub(super) fn input(lowering: &mut Lowering<'_>, step: &mut Step<'_>) -> Outcome {
    let columns = step.node.linked().into_iter().map(|place| step.make(lowering, place)).collect();
    lowering.then(Operation::Source { dataset: Dataset::port(&step.node.origin.name), columns });
    Ok(())
}

pub(super) fn output(lowering: &mut Lowering<'_>, step: &mut Step<'_>) -> Outcome {
    let name = &step.node.origin.name;
    let mut fields: Vec<_> = step.node.places().map(|(place, port)| Field::new(port.name, step.expr(place))).collect();
    fields.extend(step.pipe.flag.column().map(|flag| Field::new(FLAG, Expr::Column(flag))));
    lowering.tool.flagged.insert(name.clone(), step.pipe.flag.actions());
    lowering.write(Dataset::port(name), WriteMode::Append, fields);
    Ok(())
}

pub(super) fn call(lowering: &mut Lowering<'_>, step: &mut Step<'_>) -> Outcome {
    let (node, is_passive) = (step.node, habit(step.node) == Habit::Passive && step.inputs.len() == 1);
    let mut call = match node.definition.element {
        Some(mapplet) => Call { callee: flow_name(mapplet), guessed: node.definition.guessed, ..Call::default() },
        None => lowering.call_to(node.definition.name, &[]),
    };
    if call.guessed {
        lowering.note("GUESSED_CALLEE", format!("\"{}\" is taken to be \"{}\"", node.definition.name, call.callee));
    }
    let (body, flagged) = body(lowering, step).map(|it| (Box::new(it.flow), it.flagged)).unzip();
    call.body = body;
    let bind = |column, port: &Port<'_>| Binding {
        column,
        port: port.group.to_owned(),
        name: Some(port.get("REF_FIELD")).filter(|it| !it.is_empty()).unwrap_or(port.name).to_owned(),
    };
    let (mut streams, mut dropped) = (Vec::new(), BTreeSet::new());
    let inputs = node.with_role("INPUT");
    let is_grouped = habit(node) != Habit::Passive && step.refuse_mixed_rows().is_ok();
    for (group, pipe) in step.inputs.clone() {
        lowering.rows = pipe.rows();
        let own: Vec<_> = inputs.iter().copied().filter(|&it| !is_grouped || node.ports[it].group == group).collect();
        own.iter().for_each(|&place| _ = step.column(lowering, place));
        if is_grouped {
            let columns = step.columns_of(own);
            dropped.extend(columns.iter().copied());
            lowering.then(Operation::Project { columns });
        }
        lowering.settle();
        streams.extend(lowering.rows.stream.take());
    }
    call.inputs = inputs.iter().filter_map(|&it| Some(bind(step.columns[it]?, &node.ports[it]))).collect();
    call.drops = dropped.into_iter().collect();
    let outputs: Vec<_> = node.linked().into_iter().filter(|&it| node.ports[it].has("OUTPUT")).collect();
    call.outputs = outputs.iter().map(|&it| bind(step.make(lowering, it), &node.ports[it])).collect();
    let groups: BTreeSet<_> = outputs.iter().map(|&it| node.ports[it].group).collect();
    let mut flags = Vec::new();
    for &group in &groups {
        flags.push(match flagged.as_ref().and_then(|it| it.get(group)).map_or(&[][..], Vec::as_slice) {
            [] | [Action::Insert] if is_grouped && step.pipe.flag.column().is_some() => {
                return Err("rows that an update strategy has flagged one by one pass through it".into());
            }
            [] | [Action::Insert] => step.pipe.flag.clone(),
            [only] => Flag::Fixed(*only),
            actions => {
                let column = lowering.new_column("row_type", None);
                call.outputs.push(Binding { column, port: group.to_owned(), name: FLAG.to_owned() });
                Flag::ByRow(column, actions.to_vec())
            }
        });
    }
    lowering.rows = Rows::default();
    let id = lowering.then_with(Operation::Call(call), streams);
    for (&group, flag) in groups.iter().zip(flags) {
        let stream = if groups.len() > 1 && !is_passive { Stream::port(id, group) } else { id.into() };
        step.exits.insert(group, mapping::Pipe { stream: Some(stream), flag, roots: step.pipe.roots.clone() });
    }
    Ok(())
}

/// The mapplet as it runs here, with what the session says of the instances inside it.
fn body(lowering: &mut Lowering<'_>, step: &Step<'_>) -> Option<Lowered> {
    let (mapplet, outer, name) = (step.node.definition.element?, step.mapping.context, &step.node.origin.name);
    let prefix = format!("{}{name}.", outer.prefix);
    let spend = |steps: usize| outer.inlined_steps.set(outer.inlined_steps.get() + steps);
    spend(mapplet.children("INSTANCE").count() + 1);
    let lowered = match outer.depth < MAX_DEPTH && outer.inlined_steps.get() <= MAX_INLINED_STEPS {
        true => {
            mapping::lower(lowering.tool.library, mapplet, Context { prefix: &prefix, depth: outer.depth + 1, ..outer })
                .map_err(|it| it.message)
        }
        false => {
            Err(format!("mapplets nest more than {MAX_DEPTH} deep, or add up to more than {MAX_INLINED_STEPS} steps"))
        }
    };
    let mut lowered =
        lowered.map_err(|why| lowering.warn("CALLEE_NOT_READ", format!("its mapplet is not read: {why}"))).ok()?;
    spend(lowered.flow.steps.len().saturating_sub(mapplet.children("INSTANCE").count()));
    for mut diagnostic in std::mem::take(&mut lowered.diagnostics) {
        diagnostic.message = format!("in the mapplet \"{name}\", {}", diagnostic.message);
        lowering.report(diagnostic);
    }
    Some(lowered)
}
