//! Which of dbt's JSON files a text is, and of what version.

use std::sync::LazyLock;

use braid_schema::Diagnostic;
use regex::Regex;
use serde::Deserialize;
use serde::de::DeserializeOwned;

const NEWEST_MANIFEST: u32 = 12;
const NEWEST_CATALOG: u32 = 1;

static SCHEMA: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"/dbt/([a-z_-]{1,40})/v([0-9]{1,9})\.json").expect("the pattern is valid"));

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Manifest,
    Catalog,
    /// Such as `run-results`, under the name of its schema.
    Other(String),
}

pub(super) struct Artifact {
    pub kind: Kind,
    version: u32,
}

#[derive(Deserialize)]
struct Header {
    metadata: Option<Metadata>,
}

#[derive(Deserialize)]
struct Metadata {
    dbt_schema_version: Option<String>,
}

/// A file that opens as dbt's do counts even if it breaks later, so that it fails with its cause and is not skipped.
pub(crate) fn identify(json: &str) -> Option<Kind> {
    static OPENING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"^\s*\{\s*"metadata"\s*:\s*\{[^{}]*?"dbt_schema_version"\s*:\s*"([^"]*)""#)
            .expect("the pattern is valid")
    });
    let opened = OPENING.captures(json).and_then(|found| Artifact::of_schema(&found[1]));
    let artifact = opened.or_else(|| json.contains("\"dbt_schema_version\"").then(|| open(json).ok()).flatten());
    artifact.map(|artifact| artifact.kind)
}

pub(super) fn open(json: &str) -> Result<Artifact, Diagnostic> {
    let header: Header = serde_json::from_str(json).map_err(|fault| refusal(&fault, "dbt's files"))?;
    let schema = header.metadata.and_then(|metadata| metadata.dbt_schema_version);
    schema.and_then(|schema| Artifact::of_schema(&schema)).ok_or_else(|| {
        let message = "metadata.dbt_schema_version does not name a dbt manifest or catalog, as dbt 0.19 and later do";
        Diagnostic::error("WRONG_FORMAT", message)
    })
}

impl Artifact {
    fn of_schema(url: &str) -> Option<Self> {
        let found = SCHEMA.captures(url)?;
        let kind = match &found[1] {
            "manifest" => Kind::Manifest,
            "catalog" => Kind::Catalog,
            other => Kind::Other(other.to_owned()),
        };
        Some(Self { kind, version: found[2].parse().ok()? })
    }

    pub fn parse<T: DeserializeOwned>(&self, json: &str) -> Result<T, Diagnostic> {
        braid_schema::json::parse(json).map_err(|fault| match self.newest_known() {
            Some(newest) => {
                let message = format!("schema v{} differs from v{newest}, the newest that Braid reads", self.version);
                Diagnostic::error("UNSUPPORTED", format!("{message}: {fault}"))
            }
            None => refusal(&fault, &format!("dbt's schema v{}", self.version)),
        })
    }

    pub fn version_warning(&self) -> Option<Diagnostic> {
        let newest = self.newest_known()?;
        let message = format!("schema v{} is read as v{newest}, the newest that Braid knows", self.version);
        Some(Diagnostic::warning("NEWER_SCHEMA", message))
    }

    /// `None` if its own version is known.
    fn newest_known(&self) -> Option<u32> {
        let newest = if self.kind == Kind::Catalog { NEWEST_CATALOG } else { NEWEST_MANIFEST };
        (self.version > newest).then_some(newest)
    }
}

fn refusal(fault: &serde_json::Error, expected: &str) -> Diagnostic {
    let message = if fault.is_eof() {
        "the JSON ends before it is closed, so the file may be cut short".to_owned()
    } else if fault.is_data() {
        format!("the JSON does not fit {expected}: {fault}")
    } else {
        format!("the JSON is not well formed: {fault}")
    };
    Diagnostic::error("MALFORMED_JSON", message).at_line(u32::try_from(fault.line()).ok().filter(|line| *line > 0))
}
