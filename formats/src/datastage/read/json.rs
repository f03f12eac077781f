//! The envelope that NextGen flows, subflows and orchestration pipelines share.

use std::collections::HashMap;

use braid_schema::{Diagnostic, SourceFile};
use serde_json::Value;

use super::{flow, pipeline};
use crate::datastage::design::{Design, Kind, Stage};
use crate::datastage::settings::{Setting, Settings, key};

/// How deep local subflows and loops nest.
pub(super) const MAX_NESTING: usize = 16;

pub(super) struct Document<'a> {
    pub root: &'a Value,
    /// Those that are not read yet. Each is read once, so one that holds itself ends.
    pub pipelines: HashMap<&'a str, &'a Value>,
}

pub(super) fn design(file: &SourceFile) -> Result<Design, Diagnostic> {
    let whole: Value = braid_schema::json::parse(&file.text).map_err(|error| {
        let problem = if error.is_eof() {
            "ends early, so the file may be cut short".to_owned()
        } else {
            format!("is not well formed: {error}")
        };
        Diagnostic::error("MALFORMED_JSON", format!("the JSON {problem}")).at_line(u32::try_from(error.line()).ok())
    })?;
    let wrapped = [&whole, &whole["attachments"], &whole["attachments"][0], &whole["pipeline_flows"]];
    let root = wrapped.into_iter().find(|it| it["pipelines"].is_array()).unwrap_or(&whole);
    let pipelines = list(&root["pipelines"]).iter().map(|it| (text(&it["id"]), it)).collect();
    let mut document = Document { root, pipelines };
    let id = text(&root["primary_pipeline"]);
    let Some(primary) = document.pipelines.remove(id) else {
        return Err(Diagnostic::error(
            "NO_FLOW",
            "the file does not hold the pipeline that it names as its primary one",
        ));
    };
    let file_name = file.path.rsplit('/').next().unwrap_or_default();
    let stem = file_name.rsplit_once('.').map_or(file_name, |(stem, _)| stem);
    let names = [&whole["metadata"]["name"], &root["name"], &primary["name"]].map(text);
    let mut design = Design {
        name: names.into_iter().find(|name| !name.is_empty()).unwrap_or(stem).to_owned(),
        id: id.to_owned(),
        description: text(&primary["description"]).to_owned(),
        ..Design::default()
    };
    let is_activity = |node: &Value| node["app_data"]["pipeline_data"].is_object();
    if text(&primary["runtime_ref"]) == "kfp" || list(&primary["nodes"]).iter().any(is_activity) {
        design.kind = Kind::Sequence;
        pipeline::read(&mut document, primary, &mut design);
    } else {
        design.kind = if text(&root["doc_type"]) == "subpipeline" { Kind::Container } else { Kind::Parallel };
        flow::read(&mut document, primary, &mut design);
    }
    Ok(design)
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(super) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A text, a number or a truth value as text.
pub(super) fn scalar(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Bool(_) | Value::Number(_) => value.to_string(),
        _ => String::new(),
    }
}

/// A node's name and description. The description that the palette gives every node of a type is left out.
pub(super) fn stage(node: &Value, vendor_type: &str) -> Stage {
    let label = Some(text(&node["app_data"]["ui_data"]["label"])).filter(|label| !label.is_empty());
    Stage {
        name: label.unwrap_or(text(&node["id"])).to_owned(),
        vendor_type: vendor_type.to_owned(),
        description: text(&node["parameters"]["stageDescription"]).to_owned(),
        ..Stage::default()
    }
}

pub(super) fn dangling(stage: &Stage) -> Diagnostic {
    let message = format!("step \"{}\": one of its links comes from no stage", stage.name);
    Diagnostic::warning("DANGLING_HOP", message).in_step(&stage.name)
}

/// What the editor keeps for itself, and what is read into other parts of the design.
const LEFT_OUT: &[&str] = &[
    "connData",
    "deletedInputColumns",
    "dimUpdate",
    "fileData",
    "InputlinkOrderingList",
    "inputcolProperties",
    "inputName",
    "linkStateProps",
    "lookupDerivation",
    "LoopVariables",
    "OutputlinkOrderingList",
    "outputcolProperties",
    "outputName",
    "stageDescription",
    "StageVariables",
    "valueDerivation",
];

/// Adds the members of an object, each under the names of the objects that it lies in.
pub(super) fn read_settings(object: &Value, prefix: &str, settings: &mut Settings) {
    for (name, value) in object.as_object().into_iter().flatten().filter(|(name, _)| !LEFT_OUT.contains(&name.as_str()))
    {
        let path = format!("{prefix}{}", key(name));
        match value {
            Value::Object(_) => read_settings(value, &format!("{path}."), settings),
            Value::Array(items) => items.iter().for_each(|item| settings.push(entry(&path, item))),
            _ => settings.set(&path, &scalar(value)),
        }
    }
}

/// An entry of `keyProperties` is a `key`, and the rest of it are that key's details.
fn entry(path: &str, item: &Value) -> Setting {
    let name = path.strip_suffix("properties").unwrap_or(path);
    let objects = if item.is_array() { list(item) } else { std::slice::from_ref(item) };
    let members = objects.iter().filter_map(Value::as_object).flatten();
    let mut details: Vec<_> = members.map(|(name, value)| (key(name), scalar(value))).collect();
    let own = details.iter().position(|(own, _)| own == name || own == "keycol");
    let value = match own {
        Some(place) => details.remove(place).1,
        None if details.is_empty() => scalar(item),
        None => return Setting { path: name.to_owned(), value: item.to_string(), details: Vec::new() },
    };
    Setting { path: name.to_owned(), value, details }
}
