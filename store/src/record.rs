//! What the store keeps, as plain values.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use braid_schema::{Dataset, Diagnostic, Dialect, Flow, Format, TableDefinition};
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use crate::StoreError;

/// The number of a write. An empty repository is at 0.
pub type Revision = i32;

/// The JSON of settings, by kind and then by key.
pub type Settings<T = String> = BTreeMap<String, BTreeMap<String, T>>;

/// Names a stored text by its content.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Digest(blake3::Hash);

/// A text and the options that it is read with, which is all that makes a version.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Source {
    pub text: Digest,
    pub format: Format,
    pub dialect: Option<Dialect>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StoredFile {
    pub path: Arc<str>,
    pub source: Source,
    pub definitions: Vec<Arc<TableDefinition>>,
    /// What its import asked about the estate, whether or not there was an answer.
    pub dependencies: BTreeSet<Dependency>,
    /// Those that belong to none of its flows.
    pub diagnostics: Vec<Diagnostic>,
    /// The flows that it holds and a user has removed.
    pub removed_flows: BTreeSet<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Dependency {
    /// The definitions of the tables with this key.
    Tables(String),
    /// Which files have this name.
    Paths(String),
    /// The content of the file at this path.
    Source(String),
    /// What users' rules call a dataset that the file spells so. Only a spelling that they replaced is recorded.
    Spelling(Box<Dataset>),
}

/// A version of a flow, as it was read with the definitions of one revision.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StoredFlow {
    pub name: Arc<str>,
    pub version: i32,
    /// The write that made the version.
    pub created: Revision,
    /// The write that last gave the version another model or other tags.
    pub since: Revision,
    pub path: Arc<str>,
    /// Its place among the flows of its file.
    pub position: i32,
    pub source: Source,
    pub tags: BTreeSet<String>,
    pub diagnostics: Vec<Diagnostic>,
    pub model: Arc<Flow>,
    pub model_digest: Digest,
}

/// A flow that is no longer in the estate.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RemovedFlow {
    pub name: Arc<str>,
    pub last_version: i32,
    pub removed: Revision,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StoredMultiFlow {
    pub name: String,
    pub version: i32,
    /// The write that made the version.
    pub revision: Revision,
    pub requirements: BTreeSet<Arc<str>>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Event {
    pub revision: Revision,
    /// Never before the event ahead of it, whatever the clock does.
    pub at: DateTime<Utc>,
    pub summary: String,
    /// The name of the token that it was made with.
    pub author: Option<String>,
}

/// What a write did to one flow.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FlowChange {
    pub flow: Arc<str>,
    pub kind: ChangeKind,
    pub version: i32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    Added,
    Changed,
    /// Read again, because something that it depends on changed.
    Resolved,
    Tagged,
    Removed,
    Integrated,
    /// Taken out of a multi-flow.
    Withdrawn,
    /// Its history was erased.
    Purged,
}

/// Each may do all that the one before it may.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Reader,
    Writer,
    Admin,
}

impl Digest {
    pub fn of(text: &str) -> Self {
        Self(blake3::hash(text.as_bytes()))
    }

    pub fn bytes(self) -> [u8; 32] {
        self.0.into()
    }

    pub(crate) fn parse(hex: &str) -> Result<Self, StoreError> {
        hex.parse().map(Self).map_err(|_| StoreError::Damaged(format!("\"{hex}\" is no digest")))
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A model to hold for long. The lists that a parser grew are cut to size, which saves a quarter of its memory.
pub fn held(mut model: Flow) -> Arc<Flow> {
    // `shrink_to_fit` gives nothing back under an allocator with classes of sizes.
    fn fit<T>(list: &mut Vec<T>) {
        let mut exact = Vec::with_capacity(list.len());
        exact.append(list);
        *list = exact;
    }
    fit(&mut model.steps);
    fit(&mut model.columns);
    fit(&mut model.edges);
    Arc::new(model)
}
