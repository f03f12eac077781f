//! What is kept of a transformation that is not understood.

use std::collections::BTreeMap;

use braid_schema::{Opaque, Operation};

use super::dataset::{self, LOOKUP_FILE, name_or};
use super::{Habit, habit, qualifier, target};
use crate::canvas::Rows;
use crate::informatica::mapping::Step;
use crate::informatica::mapping::graph::{Node, TARGET};
use crate::informatica::session::is_tuning;
use crate::informatica::tool::Lowering;
use crate::sql::guess_tables;

/// A port that is both input and output keeps its column, and every other output gets a new one.
pub(in crate::informatica) fn opaque(lowering: &mut Lowering<'_>, step: &mut Step<'_>) {
    let (node, is_qualifier) = (step.node, habit(step.node) == Habit::Qualifier);
    let mut opaque = Opaque { settings: settings(lowering, node), ..Opaque::default() };
    let sources = qualifier::sources(step);
    let database = qualifier::database(lowering, step, &sources);
    for name in ["Sql Query", "Lookup Sql Override", "SQL_Query", "Update Override", "Pre SQL", "Post SQL"] {
        if !node.setting(name).is_empty() {
            let (reads, writes) =
                guess_tables(&lowering.tool.variables.expand(node.setting(name)), &database.namespace);
            opaque.reads.extend(reads);
            opaque.writes.extend(writes);
        }
    }
    if node.says("Source Type", "Flat File") {
        opaque.reads.push(LOOKUP_FILE.file(lowering, node, name_or(node, "Lookup table name")));
    } else if opaque.reads.is_empty() && !node.says("Source Type", "Source Qualifier") {
        opaque.reads.extend(dataset::table(lowering, &database, "", node.setting("Lookup table name")));
    }
    if node.is(TARGET) {
        opaque.writes.extend(target::dataset(lowering, step));
    }
    let mut streams: Vec<_> = step.inputs.iter().filter_map(|(_, pipe)| pipe.stream.clone()).collect();
    // The sources are the best guess at what a query that cannot be read takes its columns from.
    if is_qualifier && qualifier::read_ports(lowering, step, &sources, &node.linked()).is_ok() {
        streams.extend(lowering.rows.stream.take());
    }
    opaque.uses = step.columns_of(0..node.ports.len());
    for (place, port) in node.places().filter(|(_, port)| port.is_linked) {
        if is_qualifier || port.feed.is_none() || port.element.is_none() {
            opaque.adds.push(step.make(lowering, place));
        }
    }
    for datasets in [&mut opaque.reads, &mut opaque.writes] {
        datasets.sort();
        datasets.dedup();
    }
    lowering.rows = Rows::default();
    lowering.then_with(Operation::Opaque(opaque), streams);
}

pub(super) fn settings(lowering: &Lowering<'_>, node: &Node<'_>) -> BTreeMap<String, String> {
    let own = node.settings.iter().copied().filter(|(name, _)| !name.starts_with('#') && !is_tuning(name));
    let groups = node.definition.element.into_iter().flat_map(|it| it.children("GROUP"));
    let groups = groups.map(|group| (group.name(), group.get("EXPRESSION")));
    let ports = node.ports.iter().map(|port| (port.name, port.get("EXPRESSION"))).filter(|(name, code)| name != code);
    let all = own.chain(groups).chain(ports);
    let mut settings: BTreeMap<_, _> =
        all.map(|(name, value)| (name.to_owned(), lowering.tool.variables.expand(value.trim()).into_owned())).collect();
    if node.definition.element.is_none() {
        settings.insert("definition".to_owned(), node.definition.name.to_owned());
    }
    settings.retain(|_, value| !value.is_empty());
    settings
}
