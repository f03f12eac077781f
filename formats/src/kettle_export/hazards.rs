//! What would run differently in a mapping or a sub-job, although it would import the same.

use std::collections::{BTreeSet, HashSet};

use braid_schema::{DatasetKind, Edge, Flow, Operation, variables_in};

use super::Obstacle;
use super::border::Port;
use super::occurrence::{Occurrence, Role, depends_on_file};
use super::template::{Member, Template};
use super::tool::Tool;
use crate::Estate;
use crate::canvas::{Hop, same_name};
use crate::kettle::Element;

/// The scopes of a variable that count from the job in which it is set.
const RELATIVE_SCOPES: &[&str] =
    &["CURRENT_JOB", "PARENT_JOB", "GP_JOB", "CURRENT_WORKFLOW", "PARENT_WORKFLOW", "GP_WORKFLOW"];
/// Parts of the names of the system values that describe the running transformation.
const OWN_VALUES: &[&str] = &["transformation", "pipeline", "batch", "date range", "modified", "trans_"];

pub(super) fn check(occurrence: &Occurrence<'_>, body: &Flow, estate: &dyn Estate) -> Result<(), Obstacle> {
    let mut crossing = occurrence.border.inputs.iter().chain(&occurrence.border.outputs);
    if let Some((port, _)) = crossing.find(|(_, hop)| !hop.enabled) {
        return Err(Obstacle::at(occurrence.node(port.place).name, "a disabled hop joins it to the rest of the file"));
    }
    if occurrence.source.tool.is_job() {
        check_scopes(occurrence, body, estate)?;
        return check_results(occurrence);
    }
    check_run(occurrence)?;
    check_counters(occurrence)?;
    check_neighbours(occurrence)
}

/// What depends on the mapping's folder, on its names for fields, and on what became arguments.
pub(super) fn check_member(member: &Member<'_>, is_moved: bool) -> Result<(), Obstacle> {
    let occurrence = member.occurrence;
    for (part, setting, role) in occurrence.settings().filter(|(_, _, role)| **role != Role::Variable) {
        let is_renamed =
            || member.renames().any(|(inside, own)| !same_name(inside, own) && same_name(own, setting.text()));
        let problem = if depends_on_file(setting.text(), is_moved) {
            "depends on the file that it stands in".to_owned()
        } else if matches!(role, Role::Fixed(_)) && setting.may_name_field(&part.step_type) && is_renamed() {
            format!("may name the field \"{}\", which has another name in the mapping", setting.text())
        } else {
            continue;
        };
        return Err(Obstacle::at(part.name, format!("its setting {} {problem}", setting.path)));
    }
    let mut passed = member.arguments.iter().flat_map(|(_, value)| variables_in(value));
    match passed.find(|name| occurrence.own_variables.contains(name)) {
        Some(name) => Err(Obstacle::new(format!("an argument would read ${{{name}}} before these entries set it"))),
        None => Ok(()),
    }
}

/// The variables in the settings of a job's entries that those entries set, or that a file which they run names.
pub(super) fn own_variables<'a>(occurrence: &Occurrence<'a>, body: &Flow, estate: &dyn Estate) -> BTreeSet<&'a str> {
    let is_set = |name: &&str| {
        body.steps.iter().any(|step| match &step.operation {
            Operation::Call(call) => {
                estate.source(&call.callee).is_some_and(|file| file.text.contains(&format!("<variable_name>{name}<")))
            }
            other => {
                other.datasets_written().iter().any(|it| it.kind == DatasetKind::Variable && same_name(&it.name, name))
            }
        })
    };
    let settings = occurrence.settings().filter(|_| occurrence.source.tool.is_job());
    let used: BTreeSet<_> = settings.flat_map(|(_, setting, _)| variables_in(setting.text())).collect();
    used.into_iter().filter(is_set).collect()
}

/// Sequences of one name count together, but only within one transformation.
fn check_counters(occurrence: &Occurrence<'_>) -> Result<(), Obstacle> {
    let nodes = &occurrence.source.document.nodes;
    let counter = |step: usize| {
        let is_counted = nodes[step].type_key() == "sequence" && !nodes[step].element.flag("use_database");
        let names = ["counter_name", "valuename"].map(|tag| nodes[step].element.text(tag));
        names.into_iter().find(|name| is_counted && !name.is_empty())
    };
    for (own, name) in occurrence.nodes.iter().filter_map(|step| Some((*step, counter(*step)?))) {
        if let Some(other) = (0..nodes.len()).find(|it| counter(*it) == Some(name) && !occurrence.nodes.contains(it)) {
            let reason =
                format!("it shares its counter with \"{}\", which would be in another file", nodes[other].name);
            return Err(Obstacle::at(nodes[own].name, reason));
        }
    }
    Ok(())
}

/// A mapping is a run of its own, with its own connections.
fn check_run(occurrence: &Occurrence<'_>) -> Result<(), Obstacle> {
    let header = occurrence.source.root.at("info");
    if occurrence.source.tool == Tool::Transformation && !matches!(header.word("trans_type").as_str(), "" | "normal") {
        return Err(Obstacle::new("Kettle runs a mapping only in a transformation of the normal type"));
    }
    for (part, setting, _) in occurrence.settings() {
        let text = setting.text().to_lowercase();
        let reason = match setting.kind.as_str() {
            "connection" if header.flag("unique_connections") => "it would leave its transformation's transaction",
            "partitioning/method" if text != "none" => "it is partitioned",
            "cluster_schema" => "it runs on a cluster",
            "fields/field/type" if part.step_type == "systeminfo" && OWN_VALUES.iter().any(|it| text.contains(it)) => {
                "it asks about its own transformation"
            }
            _ if ["gettrans(", "getpipeline(", "gettransformationname("].iter().any(|call| text.contains(call)) => {
                "its code uses its own transformation"
            }
            _ => continue,
        };
        return Err(Obstacle::at(part.name, reason));
    }
    Ok(())
}

fn check_neighbours(occurrence: &Occurrence<'_>) -> Result<(), Obstacle> {
    let (source, border) = (occurrence.source, &occurrence.border);
    let name = |step: usize| source.document.nodes[step].name;
    let watches = |step: usize| {
        let step_type = source.document.nodes[step].type_key();
        step_type.starts_with("blockuntil") || step_type.ends_with("metrics")
    };
    let hops = || border.inputs.iter().chain(&border.outputs).map(|(_, hop)| hop);
    for (own, references) in source.references.iter().enumerate() {
        let is_inside = |step| occurrence.nodes.contains(step);
        for (_, other) in references.iter().filter(|(_, other)| is_inside(other) != is_inside(&own)) {
            if watches(own) || !hops().any(|hop| [(own, *other), (*other, own)].contains(&(hop.from, hop.to))) {
                let reason = format!("it names the step \"{}\", which would be in another file", name(*other));
                return Err(Obstacle::at(name(own), reason));
            }
        }
    }
    let has_copies = |step: Element<'_>| {
        !matches!(step.text("copies").trim(), "" | "1")
            || !matches!(step.word("partitioning/method").as_str(), "" | "none")
    };
    let mut ends = hops().flat_map(|hop| [hop.from, hop.to]);
    if let Some(step) = ends.find(|step| has_copies(source.document.nodes[*step].element)) {
        return Err(Obstacle::at(name(step), "it runs in several copies, and rows cross into a mapping in one"));
    }
    // Hop reads each further input to its end before the first, which only a lookup can wait for.
    let mut streams = border.inputs.iter().map(|(port, _)| port).filter(|port| !is_lookup(occurrence, port));
    let main = streams.next();
    match streams.find(|port| Some(*port) != main).filter(|_| source.tool.is_hop()) {
        Some(port) => {
            let reason = "it needs two inputs at once, and Hop's mappings read them one after the other";
            Err(Obstacle::at(occurrence.node(port.place).name, reason))
        }
        None => Ok(()),
    }
}

/// Whether a port brings the rows that a stream lookup looks into.
pub(super) fn is_lookup(occurrence: &Occurrence<'_>, port: &Port) -> bool {
    port.named_by == ["from"] && occurrence.node(port.place).type_key() == "streamlookup"
}

/// A sub-job puts one more job between an entry and the job that it sets variables in.
fn check_scopes(occurrence: &Occurrence<'_>, body: &Flow, estate: &dyn Estate) -> Result<(), Obstacle> {
    let reason = "it sets variables in the job around it, which would be the sub-job";
    let sets_nearby = |text: &str| RELATIVE_SCOPES.contains(&text) || sets_by_script(text);
    if let Some((part, _, _)) = occurrence.settings().find(|(_, it, _)| sets_nearby(it.text())) {
        return Err(Obstacle::at(part.name, reason));
    }
    for step in &body.steps {
        let Operation::Call(call) = &step.operation else { continue };
        let outward = RELATIVE_SCOPES.iter().filter(|scope| !scope.starts_with("CURRENT"));
        let sets_outward =
            |text: &str| sets_by_script(text) || outward.clone().any(|scope| text.contains(&format!(">{scope}<")));
        if estate.source(&call.callee).is_some_and(|file| sets_outward(&file.text)) {
            return Err(Obstacle::at(&step.name, reason));
        }
    }
    Ok(())
}

/// Whether a script in it sets a variable, in a scope that Braid does not work out. Some files escape the bracket.
fn sets_by_script(text: &str) -> bool {
    ["setVariable(", "setVariable&#x28;"].iter().any(|call| text.contains(call))
}

/// A sub-job has one start, and one result: that of the entry that ran last.
fn check_results(occurrence: &Occurrence<'_>) -> Result<(), Obstacle> {
    let (border, nodes) = (&occurrence.border, &occurrence.source.document.nodes);
    let refuse = |place: usize, reason: &str| Err(Obstacle::at(occurrence.node(place).name, reason));
    let Some((start, _)) = border.inputs.first() else { return Err(Obstacle::new("no hop leads to these entries")) };
    if let Some((port, _)) = border.inputs.iter().find(|(port, _)| port.place != start.place) {
        return refuse(port.place, "it is a second way in, and a sub-job has one start");
    }
    let abort = (0..occurrence.nodes.len()).find(|place| occurrence.node(*place).type_key() == "abort");
    if let Some(place) = abort.filter(|_| has_branches(&occurrence.source.document.hops)) {
        return refuse(place, "it would end only the sub-job, and not the job's other branches");
    }
    let Some((exit, _)) = border.outputs.first() else { return Ok(()) };
    if let Some((port, _)) = border.outputs.iter().find(|(port, _)| port.place != exit.place) {
        return refuse(port.place, "it is a second way out, and a sub-job has one result");
    }
    let goes_on_after_failure = border.outputs.iter().any(|(_, hop)| hop.outcome != Some(Edge::SUCCESS));
    for place in 0..occurrence.nodes.len() {
        let onward: Vec<&Hop> = border.inner.iter().filter(|hop| hop.from == place && hop.enabled).collect();
        match onward[..] {
            [] if place == exit.place && !nodes[occurrence.nodes[place]].element.flag("parallel") => {}
            [Hop { outcome: None, .. }] if place != exit.place => {}
            [Hop { outcome: Some(Edge::SUCCESS), .. }] if place != exit.place && !goes_on_after_failure => {}
            [Hop { outcome: Some(Edge::SUCCESS), .. }] if place != exit.place => {
                return refuse(place, "the job stops when it fails, but would go on after a sub-job that fails");
            }
            _ => return refuse(place, "the job branches here, so a sub-job's one result would not tell how to go on"),
        }
    }
    Ok(())
}

/// Whether some result of an entry starts several others.
fn has_branches(hops: &[Hop]) -> bool {
    [Edge::SUCCESS, Edge::FAILURE].into_iter().any(|result| {
        let mut followed = hops.iter().filter(|hop| hop.enabled && hop.outcome.is_none_or(|outcome| outcome == result));
        let mut starts = HashSet::new();
        followed.any(|hop| !starts.insert(hop.from))
    })
}

/// What runs differently, or not everywhere, but changes no row.
pub(super) fn notes(template: &Template<'_>) -> Vec<String> {
    let first = template.first();
    let lists_files = first.settings().find(|(_, setting, _)| {
        let tag = setting.element.tag().to_lowercase().replace('_', "");
        !template.tool.is_job() && tag.contains("add") && tag.contains("result") && setting.text() == "Y"
    });
    let lists_files = lists_files.map(|(part, _, _)| {
        format!(
            "{}: step \"{}\" adds its files to the result, which is now the mapping's and not the caller's.",
            template.path, part.name
        )
    });
    let is_multiple = template.tool == Tool::Pipeline && !template.is_simple();
    let is_multiple =
        is_multiple.then(|| format!("{} needs a Hop that has the Multi Mapping transform.", template.path));
    let bodies = template.members.iter().filter_map(|member| member.occurrence.call.body.as_deref());
    let mut steps = bodies.flat_map(|body| &body.steps).filter(|_| template.tool.is_job());
    let unknown = steps.find(|step| matches!(&step.operation, Operation::Call(call) if call.missing)).map(|step| {
        format!(
            "{}: entry \"{}\" runs a file that Braid does not have. Variables that it sets in its parent job would stay in the sub-job.",
            template.path, step.name
        )
    });
    lists_files.into_iter().chain(is_multiple).chain(unknown).collect()
}
