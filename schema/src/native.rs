//! Braid's own JSON format, which holds a flow without loss.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::json::{self, Extent};
use crate::{Diagnostic, Flow, Limit};

/// The version of the format that this release writes.
pub const VERSION: u32 = 1;

/// One flow in Braid's logical model.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "Braid flow")]
struct Document<F> {
    #[serde(rename = "$schema", default, skip_serializing_if = "Option::is_none")]
    schema: Option<String>,
    /// The version of the format.
    #[schemars(range(min = 1, max = 1))]
    braid: u32,
    flow: F,
}

#[derive(Deserialize)]
struct Header {
    braid: u32,
}

/// Reads a document and checks its flow.
pub fn read(text: &str) -> Result<Flow, Diagnostic> {
    let flow = read_trusted(check_header(text)?)?;
    Flow::check_size(flow.step_count(), "steps")?;
    flow.validate().map_err(|error| Diagnostic::error("INVALID_FLOW", error.to_string()))?;
    Ok(flow)
}

/// Reads what [`write`] or [`write_compact`] made of a valid flow, without checking it again.
pub fn read_trusted(text: &str) -> Result<Flow, Diagnostic> {
    json::parse_trusted(text).map(|document: Document<Flow>| document.flow).map_err(malformed)
}

pub fn write(flow: &Flow) -> String {
    serde_json::to_string_pretty(&document(flow)).expect("a flow is plain data") + "\n"
}

pub fn write_compact(flow: &Flow) -> String {
    serde_json::to_string(&document(flow)).expect("a flow is plain data")
}

/// The format's JSON Schema.
pub fn json_schema() -> String {
    serde_json::to_string_pretty(&schemars::schema_for!(Document<Flow>)).expect("a schema is plain data") + "\n"
}

fn document(flow: &Flow) -> Document<&Flow> {
    Document { schema: None, braid: VERSION, flow }
}

fn check_header(text: &str) -> Result<&str, Diagnostic> {
    let Header { braid } = serde_json::from_str(text).map_err(malformed)?;
    if braid != VERSION {
        let message =
            format!("the file is in version {braid} of Braid's format, and this release reads version {VERSION}");
        return Err(Diagnostic::error("UNSUPPORTED_VERSION", message));
    }
    Extent::of(text.as_bytes()).check_depth(Limit::JsonDepth.ceiling())?;
    Ok(text)
}

fn malformed(error: serde_json::Error) -> Diagnostic {
    Diagnostic::error("MALFORMED_JSON", error.to_string()).at_line(u32::try_from(error.line()).ok())
}
