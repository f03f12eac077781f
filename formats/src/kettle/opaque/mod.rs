//! A step that is not understood: its settings, and what can be told of its columns and datasets from outside.

mod declared;
mod script;

use std::collections::BTreeMap;

use braid_schema::{Column, Dataset, Edge, Opaque, Operation, Step, StepId, variables_in};

use super::callee;
use super::document::{Document, Kind, Node};
use super::element::Element;
use super::lowering::Lowering;
use super::scope::is_built_in;

/// What every step has, and which says where it is drawn or how it is run, not what it does.
const NOT_SETTINGS: &[&str] = &[
    "attributes",
    "attributes_hac",
    "attributes_kjc",
    "cluster_schema",
    "copies",
    "custom_distribution",
    "description",
    "distribute",
    "draw",
    "gui",
    "name",
    "nr",
    "partitioning",
    "remotesteps",
    "target_step_partitioning",
    "target_transform_partitioning",
    "type",
    "xloc",
    "yloc",
];

/// The settings that name another step without saying so in their tag.
const STEP_REFERENCES: &[&str] =
    &["compare", "from", "head_name", "lookup", "main", "reference", "send_false_to", "send_true_to", "tail_name"];

pub(super) fn lower(lowering: &mut Lowering<'_>) {
    let node = lowering.node();
    let mut opaque = Opaque { settings: settings(node, lowering.tool.scope.document), ..Opaque::default() };
    find_datasets(lowering, node, &mut opaque);
    let code = script::code(node);
    script::find_datasets(lowering, &code, &mut opaque);
    let variables = opaque.settings.values().filter(|_| code.is_empty()).map(|text| lowering.tool.scope.expand(text));
    for text in variables {
        opaque.reads.extend(variables_in(&text).filter(|name| !is_built_in(name)).map(Dataset::variable));
    }
    for datasets in [&mut opaque.reads, &mut opaque.writes] {
        datasets.sort();
        datasets.dedup();
    }
    if lowering.tool.scope.document.kind == Kind::Job {
        lowering.then(Operation::Opaque(opaque));
    } else {
        let call = call_template(lowering, node);
        let step = add_with_rows(lowering, opaque, &code);
        lowering.builder.flow.edges.extend(call.map(|call| Edge::control(call, step)));
    }
}

/// Adds the call to the transformation that a step runs, though what becomes of its rows there is not known.
fn call_template(lowering: &mut Lowering<'_>, node: &Node<'_>) -> Option<StepId> {
    if !matches!(node.type_key().as_str(), "metainject" | "singlethreader") {
        return None;
    }
    let call = callee::call(lowering, node.element, Kind::Pipeline).ok()?;
    Some(lowering.builder.add(Step::new(node.name, Operation::Call(call)), []))
}

/// Adds the step with its inputs, and gives its rows the fields that it is declared to add.
fn add_with_rows(lowering: &mut Lowering<'_>, mut opaque: Opaque, code: &script::Code<'_>) -> StepId {
    let node = lowering.node();
    let mut sides = Vec::new();
    for name in declared::side_inputs(node) {
        sides.extend(lowering.input_from(name));
    }
    let (fields, is_complete) = declared::fields(node);
    if lowering.has_input() {
        // A step of an unknown type may tell its hops apart, so they need not have one layout.
        let parts = lowering.take_inputs();
        let merged = lowering.merge(parts, is_complete && node.type_key() != "metainject");
        lowering.start_from(vec![merged]);
    }
    if sides.is_empty() {
        opaque.uses = script::fields_used(lowering, code);
    }
    let inputs = lowering.rows.clone();
    for field in fields {
        let name = lowering.tool.scope.expand(field.name);
        let replaced = lowering.rows.position(&name).filter(|_| field.replaces);
        let column = match replaced {
            Some(position) => {
                let column = lowering.new_column(&name, field.data_type);
                let old = std::mem::replace(&mut lowering.rows.slots[position].column, column);
                lowering.rows.dropped.push(old);
                column
            }
            None => lowering.new_field(&name, field.data_type),
        };
        opaque.adds.push(column);
    }
    if !is_complete {
        opaque.adds.push(lowering.new_field(Column::WILDCARD, None));
    }
    // The model hands on the columns of every input, so those that the step is known not to give are dropped after it.
    let mut dropped = std::mem::take(&mut lowering.rows.dropped);
    dropped.extend(sides.iter().flat_map(|side| side.columns()));
    if declared::gives_new_rows(node) {
        let old = inputs.columns();
        lowering.rows.slots.retain(|slot| !old.contains(&slot.column));
        dropped.extend(old);
    }
    let step = lowering.then_with(Operation::Opaque(opaque), sides.into_iter().filter_map(|side| side.stream));
    if !lowering.current.receivers.is_empty() {
        lowering.rows.dropped = dropped;
    }
    lowering.settle();
    for name in declared::targets(node) {
        lowering.send(name, lowering.rows.clone());
    }
    step
}

/// The texts of a step's settings by their paths, without what moving or renaming steps would change.
pub(super) fn settings(node: &Node<'_>, document: &Document<'_>) -> BTreeMap<String, String> {
    let mut settings = BTreeMap::new();
    for (path, leaf) in node.element.leaves(NOT_SETTINGS) {
        let text = leaf.own_text();
        if !(text.trim().is_empty() || names_step(&path) && document.find(text).is_some()) {
            settings.insert(path, text.trim().replace("\r\n", "\n"));
        }
    }
    settings
}

/// Whether the setting at this path may hold the name of another step of the same file.
pub(crate) fn names_step(path: &str) -> bool {
    let path = path.to_lowercase();
    let is_callee = path.starts_with("sub") || path.starts_with("mappings/mapping/target");
    (path.contains("step") || path.contains("transform")) && !is_callee || STEP_REFERENCES.contains(&path.as_str())
}

/// The tables and files that its settings name. Its type's name tells whether it writes them.
fn find_datasets(lowering: &Lowering<'_>, node: &Node<'_>, opaque: &mut Opaque) {
    let (step, kind, scope) = (node.element, node.type_key(), lowering.tool.scope);
    let writes = ["output", "writer", "loader", "bulk_load", "update", "delete", "synchronize"];
    let writes = writes.iter().any(|word| kind.contains(word));
    let files = |paths: &str| -> Vec<Dataset> {
        paths.split('|').flat_map(|path| step.texts(path)).map(|path| scope.file_dataset(path)).collect()
    };
    let holders: [Element<'_>; 2] = [step, step.at("lookup")];
    let mut named: Vec<_> = holders.into_iter().filter_map(|holder| lowering.table(holder).ok()).collect();
    if kind.contains("bulk_load") {
        opaque.reads.extend(files("filename"));
    } else if kind.contains("bulk_file") {
        opaque.writes.extend(files("filename"));
    } else if writes || kind.contains("input") {
        named.extend(files("file/name|filename|file_dbf|input_location|output_location"));
    }
    if writes { &mut opaque.writes } else { &mut opaque.reads }.extend(named);
    let (sources, targets) = match kind.as_str() {
        "zip_file" => ("sourcedirectory", "zipfilename"),
        "unzip" => ("zipfilename", "targetdirectory"),
        "ftp" | "sftp" | "ftps_get" | "http" => ("uploadfilename", "targetdirectory|targetfilename"),
        "ftp_put" | "sftpput" | "ftps_put" => ("localdirectory", ""),
        _ => ("", ""),
    };
    if kind == "set_variables" {
        opaque.reads.extend(files("filename"));
        opaque.writes.extend(step.texts("fields/field/variable_name").into_iter().map(Dataset::variable));
    }
    opaque.reads.extend(files(sources));
    opaque.writes.extend(files(targets));
    let text = step.text("sql|custom_sql");
    if !text.is_empty() && step.text("sql_from_file").is_empty() {
        script::guess_tables(&scope.expand(text), &lowering.connection(), opaque);
    }
}
