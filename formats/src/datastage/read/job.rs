//! A job or shared container from its records. No record is a link: each stage lists its pins, and each pin names the
//! one at the other end.

use std::borrow::Cow;
use std::collections::HashMap;

use braid_schema::Diagnostic;

use super::properties::{columns, settings};
use super::record::Record;
use crate::canvas::same_name;
use crate::datastage::design::{
    Design, ENTRY, EXIT, Kind, LOCAL_CONTAINER, Link, Parameters, Role, SHARED_CONTAINER, Stage, Trigger, Variable,
};

const PARAMETER_SET: &str = "13";
const VIEW: &str = "CContainerView";

type Records<'r, 'a> = HashMap<Cow<'a, str>, &'r Record<'a>>;

/// The pins of the stages, by their ids.
struct Pins {
    /// The stage of each, and its place among that stage's pins.
    owners: HashMap<String, (usize, usize)>,
    /// Those that links begin at.
    outputs: Vec<String>,
}

pub(super) fn read(section: &Record<'_>, mut design: Design) -> Design {
    let records: Records<'_, '_> = section.children.iter().map(|record| (record.text("Identifier"), record)).collect();
    if let Some(root) = records.get("ROOT") {
        read_root(root, &mut design);
    }
    let pins = add_stages(section, &records, &mut design);
    add_links(pins, &records, &mut design);
    if design.stages.iter().any(|stage| stage.vendor_type.starts_with("CJS")) {
        design.kind = Kind::Sequence;
    }
    design
}

fn add_stages(section: &Record<'_>, records: &Records<'_, '_>, design: &mut Design) -> Pins {
    let (mut owners, mut outputs) = (HashMap::new(), Vec::new());
    let inner_views: HashMap<_, _> =
        section.children.iter().filter_map(|record| Some((inner_view(record, records)?, record))).collect();
    for record in &section.children {
        let (class, sides) = (record.class(), [pins(record, "InputPins"), pins(record, "OutputPins")]);
        if class == VIEW && !inner_views.contains_key(&*record.text("Identifier")) {
            // The edge of a shared container, whose links have no stage at one end.
            for pin in sides.into_iter().flatten() {
                let Some(own) = records.get(&*pin) else { continue };
                let is_entry = !is_sent(own, records);
                let stage = Stage::new(&own.first(&["Name"]), if is_entry { ENTRY } else { EXIT }, Some(own.line));
                owners.insert(pin.clone(), (design.add(stage), 0));
                outputs.extend(is_entry.then_some(pin));
            }
        } else if let Some(view) = inner_view(record, records) {
            let gates = local_container(record, records[view.as_str()], records);
            for (input, output) in gates {
                let stage = design.add(stage(record).part(LOCAL_CONTAINER));
                owners.extend(input.into_iter().chain(output.clone()).map(|pin| (pin, (stage, 0))));
                outputs.extend(output);
            }
        } else if class != VIEW && is_stage(record, &class) {
            let stage = design.add(stage(record));
            outputs.extend(sides[1].iter().cloned());
            owners
                .extend(sides.into_iter().flat_map(|pins| pins.into_iter().zip(0..)).map(|(id, at)| (id, (stage, at))));
        }
    }
    Pins { owners, outputs }
}

fn add_links(Pins { owners, outputs }: Pins, records: &Records<'_, '_>, design: &mut Design) {
    let mut places = Vec::new();
    for pin in outputs {
        let (from, _) = owners[&pin];
        let ends = records.get(&*pin).and_then(|sender| {
            let partner = partner(sender);
            Some((*sender, records.get(&*partner).copied(), *owners.get(&partner)?))
        });
        let Some((sender, receiver, (to, place))) = ends else {
            let stage = &design.stages[from];
            let message = format!("step \"{}\": one of its links leads to no stage", stage.name);
            design
                .diagnostics
                .push(Diagnostic::warning("DANGLING_HOP", message).at_line(stage.line).in_step(&stage.name));
            continue;
        };
        design.connect(Link { from, to, ..link(sender, receiver.unwrap_or(&Record::default())) });
        places.push(place);
    }
    design.stages.iter_mut().for_each(|stage| stage.inputs.sort_by_key(|link| places[*link]));
}

fn read_root(root: &Record<'_>, design: &mut Design) {
    design.description = root.first(&["Description", "FullDescription"]);
    (design.parameters, design.parameter_sets) = parameters(root);
    match (design.kind, &*root.text("JobType")) {
        (Kind::Container, _) => {}
        (_, "0") => design.kind = Kind::Server,
        (_, "2") => design.kind = Kind::Sequence,
        _ => {}
    }
    let hook = |vendor_type: &str| {
        let code = Some(root.first(&[vendor_type])).filter(|code| !code.is_empty() && !code.starts_with('\\'))?;
        let mut stage = Stage::new(vendor_type, vendor_type, Some(root.line));
        stage.settings.set("code", &code);
        Some(stage)
    };
    // A sequence's control code is generated from its activities.
    let is_code = |line: &str| !line.trim().is_empty() && !line.trim_start().starts_with(['*', '!']);
    let has_control = design.kind != Kind::Sequence && root.text("JobControlCode").lines().any(is_code);
    design.before = hook("BeforeSubr").into_iter().chain(hook("JobControlCode").filter(|_| has_control)).collect();
    design.after = hook("AfterSubr").into_iter().collect();
}

/// A record's parameters, and the names of the sets among them.
pub(super) fn parameters(record: &Record<'_>) -> (Parameters, Vec<String>) {
    let (sets, plain): (Vec<_>, Vec<_>) =
        record.items("Parameters").partition(|it| it.text("ParamType") == PARAMETER_SET);
    let parameter =
        |it: &Record<'_>| (it.first(&["Name"]), Some(it.text("Default").into_owned()).filter(|it| !it.is_empty()));
    (plain.into_iter().map(parameter).collect(), sets.into_iter().map(|it| it.first(&["Name"])).collect())
}

fn is_stage(record: &Record<'_>, class: &str) -> bool {
    let is_pin = class.ends_with("Input") || class.ends_with("Output") || class.ends_with("Pin");
    let has_pins = || ["StageType", "InputPins", "OutputPins"].iter().any(|name| !record.text(name).is_empty());
    !is_pin
        && record.text("Identifier") != "ROOT"
        && (class.ends_with("Stage") || class.starts_with("CJS") || has_pins())
}

fn pins(record: &Record<'_>, side: &str) -> Vec<String> {
    record.text(side).split('|').map(str::trim).filter(|pin| !pin.is_empty()).map(str::to_owned).collect()
}

fn partner(pin: &Record<'_>) -> String {
    pin.text("Partner").rsplit('|').next().unwrap_or_default().trim().to_owned()
}

/// Whether rows come to this pin, which they do if the pin at the other end is an output of its stage.
fn is_sent(pin: &Record<'_>, records: &Records<'_, '_>) -> bool {
    let other = pin.text("Partner");
    let stage = other.split('|').next().and_then(|id| records.get(id));
    stage.is_some_and(|stage| pins(stage, "OutputPins").contains(&partner(pin)))
}

/// The id of the canvas that a local container holds.
fn inner_view(record: &Record<'_>, records: &Records<'_, '_>) -> Option<String> {
    let ids = (record.class() == "CContainerStage").then_some(&record.values)?.iter().map(|value| value.text());
    ids.map(Cow::into_owned).find(|id| records.get(id.as_str()).is_some_and(|view| view.class() == VIEW))
}

/// Each way through a local container's edge, as the pin that takes the rows and the pin that hands them on. The two
/// links have one name, or else the same place.
fn local_container(
    stage: &Record<'_>,
    view: &Record<'_>,
    records: &Records<'_, '_>,
) -> Vec<(Option<String>, Option<String>)> {
    let name = |pin: &String| records.get(pin.as_str()).map_or_else(String::new, |it| it.first(&["Name"]));
    let inner = pins(view, "InputPins").into_iter().chain(pins(view, "OutputPins"));
    let (exits, entries) = inner.partition(|pin| records.get(pin.as_str()).is_some_and(|it| is_sent(it, records)));
    let mut gates = Vec::new();
    for (takers, givers) in [(pins(stage, "InputPins"), entries), (exits, pins(stage, "OutputPins"))] {
        let mut givers: Vec<_> = givers.into_iter().map(|pin: String| (name(&pin), pin)).collect();
        let mut unpaired = Vec::new();
        for taker in takers {
            let own = name(&taker);
            match givers.iter().position(|(other, _)| same_name(other, &own)) {
                Some(place) => gates.push((Some(taker), Some(givers.remove(place).1))),
                None => unpaired.push(taker),
            }
        }
        let mut givers = givers.into_iter().map(|(_, pin)| pin);
        gates.extend(unpaired.into_iter().map(|taker| (Some(taker), givers.next())));
        gates.extend(givers.map(|giver| (None, Some(giver))));
    }
    gates
}

fn stage(record: &Record<'_>) -> Stage {
    let (class, own_type) = (record.class().into_owned(), record.first(&["StageType"]));
    let mut stage = Stage {
        name: record.first(&["Name", "Identifier"]),
        vendor_type: match class.as_str() {
            "CContainerStage" => SHARED_CONTAINER.to_owned(),
            _ if own_type.is_empty() || class.starts_with("CJS") => class,
            _ => own_type,
        },
        line: Some(record.line),
        description: record.first(&["Description"]),
        settings: settings(record),
        ..Stage::default()
    };
    for item in record.children.iter().filter(|item| !matches!(item.kind, "Properties" | "MetaBag")) {
        let name = item.first(&["Name"]);
        let derivation = item.first(&["Expression", "ParsedExpression", "DisplayValue", "Value"]);
        let is_variable = item.kind.ends_with("Vars") || stage.vendor_type.contains("UserVars");
        // Lists of plain values keep each value as its description.
        let derivation = if derivation.is_empty() && !item.kind.ends_with("Vars") {
            item.first(&["Description"])
        } else {
            derivation
        };
        let variable = Variable { name, derivation, initial: item.first(&["InitialValue"]) };
        match item.kind {
            _ if variable.name == "$LoopCondition" => stage.settings.set("loopwhile", &variable.derivation),
            "LoopVars" => stage.loop_variables.push(variable),
            _ if is_variable => stage.variables.push(variable),
            _ => stage.arguments.push((variable.name, variable.derivation)),
        }
    }
    stage
}

fn link(output: &Record<'_>, input: &Record<'_>) -> Link {
    let (sender, receiver) = (settings(output), settings(input));
    let role = match receiver.text("linktype") {
        "3" => Role::Reject,
        _ if sender.flag("errorpin") => Role::Reject,
        "2" => Role::Reference,
        _ => Role::Stream,
    };
    let expression = sender.text("triggerexpression").to_owned();
    let trigger = match sender.text("conditiontype") {
        "" | "0" => Trigger::Always,
        "1" => Trigger::Otherwise,
        "2" => Trigger::Success,
        "3" => Trigger::Failure,
        "4" => Trigger::Status("CompletedWithWarnings".to_owned()),
        "6" => Trigger::Condition(expression),
        "7" => Trigger::Returned(expression),
        kind => Trigger::Unknown(format!("trigger {kind} {expression}")),
    };
    let listed = Some(columns(output)).filter(|it| !it.is_empty());
    Link {
        name: Some(output.first(&["Name"])).filter(|it| !it.is_empty()).unwrap_or_else(|| input.first(&["Name"])),
        role,
        columns: listed.unwrap_or_else(|| columns(input)),
        propagates: receiver.flag("rtcolumnprop") || sender.flag("rtcolumnprop"),
        trigger,
        sender,
        receiver,
        ..Link::default()
    }
}
