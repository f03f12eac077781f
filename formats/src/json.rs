//! Holds the JSON that arrives to the limits, before any tree is built of it.

use braid_schema::json::Extent;
use braid_schema::{Diagnostic, Format, Limit};

/// A tree takes some 30 bytes for each value and 600 for each object, however short they are in the text. Real files
/// spend more than these many bytes on each, and a large file that does not is refused.
const LEAST_VALUE_BYTES: usize = 4;
const LEAST_OBJECT_BYTES: usize = 32;
const LARGE_BYTES: usize = 32 << 20;

/// A file that is no JSON passes.
pub(crate) fn admit(format: Format, text: &str) -> Result<(), Diagnostic> {
    let is_json = match format {
        Format::Braid | Format::Dbt | Format::Openlineage => true,
        Format::Datastage => text.trim_start().starts_with(['{', '[']),
        _ => false,
    };
    if !is_json {
        return Ok(());
    }
    let extent = Extent::of(text.as_bytes());
    extent.check_depth(Limit::JsonDepth.get())?;
    // Braid's own JSON is read straight into the model.
    let weight = extent.values * LEAST_VALUE_BYTES + extent.objects * LEAST_OBJECT_BYTES;
    if format != Format::Braid && weight > text.len().max(LARGE_BYTES) {
        let message = format!("the JSON holds {} values, too many for its size to be read safely", extent.values);
        return Err(Diagnostic::error("LIMIT_EXCEEDED", message));
    }
    Ok(())
}
