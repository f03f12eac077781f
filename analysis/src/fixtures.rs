//! Flows for the unit tests.

use braid_formats::FileSet;
use braid_schema::{Flow, Format, SourceFile};

/// The first flow of a file that stands alone.
pub(crate) fn imported(format: Format, text: &str) -> Flow {
    let file = SourceFile { path: "a".into(), format, dialect: None, text: text.into() };
    braid_formats::import(&file, &FileSet::default()).unwrap().flows.remove(0).flow
}
