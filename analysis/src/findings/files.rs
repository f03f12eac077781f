//! What came of reading each file.

use std::sync::Arc;

use braid_schema::{Diagnostic, Severity};
use serde::{Serialize, Serializer};
use serde_json::json;

/// The code of the note on a file that was skipped because a later version stands for it.
pub const EARLIER_VERSION: &str = "EARLIER_VERSION";

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct File {
    pub path: Arc<str>,
    pub status: FileStatus,
    pub is_test: bool,
    pub flows: usize,
    #[serde(serialize_with = "as_in_graphql")]
    pub diagnostics: Vec<Diagnostic>,
    /// The connections that it declares, each with whether a step of it uses that.
    #[serde(skip)]
    pub connections: Arc<[(String, bool)]>,
}

/// The worst first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum FileStatus {
    Failed,
    Partial,
    Skipped,
    Complete,
    /// The user's settings leave it out.
    Excluded,
}

impl File {
    /// It was skipped for holding nothing that Braid reads, and not because another file stands for it.
    pub(super) fn is_of_unknown_format(&self) -> bool {
        self.status == FileStatus::Skipped && self.diagnostics.iter().any(|it| it.code == "UNKNOWN_FORMAT")
    }
}

impl FileStatus {
    /// That of a file with these diagnostics, which was not skipped.
    pub fn of(diagnostics: &[Diagnostic]) -> Self {
        match diagnostics.iter().map(|it| it.severity).max() {
            None | Some(Severity::Note) => Self::Complete,
            Some(Severity::Warning) => Self::Partial,
            Some(Severity::Error) => Self::Failed,
        }
    }
}

fn as_in_graphql<S: Serializer>(diagnostics: &[Diagnostic], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(diagnostics.iter().map(|Diagnostic { line, code, severity, message, step }| {
        let severity = format!("{severity:?}").to_uppercase();
        json!({ "severity": severity, "code": code, "message": message, "line": line, "step": step })
    }))
}
