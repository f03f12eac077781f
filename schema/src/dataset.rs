//! The tables, files and variables that flows read and write.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::flow::{Column, is_default};

/// A namespace and a name, as in OpenLineage. Compare datasets by [`Dataset::key`].
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Dataset {
    /// The connection's host and database, else its name, else `default`.
    pub namespace: String,
    /// As qualified in the source, without quotes. Unresolved variables stay as `${name}`.
    pub name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub kind: DatasetKind,
    /// The name keeps its case when compared: a path, or a quoted name that its dialect would otherwise fold.
    #[serde(default, skip_serializing_if = "is_default")]
    pub case_sensitive: bool,
    /// The parts of a table's name, if one of them holds a dot. Otherwise the dots tell them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub parts: Box<[String]>,
    /// How this step reads or writes a file, if that is known in full.
    #[serde(default, skip_serializing_if = "is_default")]
    pub format: Option<Box<FileFormat>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum FileFormat {
    Parquet,
    /// Delimited text whose layout and types DuckDB works out from its content.
    Detected,
    Delimited(Delimited),
}

/// A line of UTF-8 for each row, in their order. An empty field is NULL.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Delimited {
    pub delimiter: char,
    /// What may enclose a field. Inside one it is doubled.
    pub quote: Option<char>,
    /// The first line holds names. A reader skips it.
    pub header: bool,
    /// A writer ends lines with a carriage return and a line feed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub carriage_return: bool,
    /// A reader's names for the first fields of a line.
    #[serde(default, skip_serializing_if = "is_default")]
    pub columns: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DatasetKind {
    #[default]
    Table,
    /// A target that defines a view. Its readers see a table.
    View,
    File,
    /// A variable that outlives the flow. Its one column is `value`.
    Variable,
    /// Lives only while the flow runs, so lineage passes through it.
    Temporary,
    /// Rows that a flow gets from, or hands to, its caller.
    Port,
}

/// What makes two spellings one dataset.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct DatasetKey {
    pub namespace: String,
    pub name: String,
}

impl Dataset {
    pub const DEFAULT_NAMESPACE: &str = "default";
    /// That of a flow's own variables goes on with `:` and the name of their flow or file.
    pub const VARIABLE_NAMESPACE: &str = "variable";
    pub const VARIABLE_COLUMN: &str = "value";

    pub fn table(namespace: impl Into<String>, name: impl Into<String>) -> Self {
        let (kind, case_sensitive, parts, format) = Default::default();
        Self { namespace: namespace.into(), name: name.into(), kind, case_sensitive, parts, format }
    }

    pub fn file(path: impl Into<String>) -> Self {
        Self { kind: DatasetKind::File, case_sensitive: true, ..Self::table("file", path) }
    }

    pub fn variable(name: impl Into<String>) -> Self {
        Self { kind: DatasetKind::Variable, case_sensitive: true, ..Self::table(Self::VARIABLE_NAMESPACE, name) }
    }

    pub fn temporary(name: impl Into<String>) -> Self {
        Self { kind: DatasetKind::Temporary, ..Self::table("temporary", name) }
    }

    pub fn port(name: impl Into<String>) -> Self {
        Self { kind: DatasetKind::Port, case_sensitive: true, ..Self::table("port", name) }
    }

    /// A table or a view, which their readers cannot tell apart.
    pub fn is_table(&self) -> bool {
        matches!(self.kind, DatasetKind::Table | DatasetKind::View)
    }

    /// A table, view or file: rows that outlast the run. BPMN calls it a data store, and anything else a data object.
    pub fn is_stored(&self) -> bool {
        self.is_table() || self.kind == DatasetKind::File
    }

    /// The variables in its namespace and its name.
    pub fn variables(&self) -> impl Iterator<Item = &str> {
        variables_in(&self.namespace).chain(variables_in(&self.name))
    }

    pub fn key(&self) -> DatasetKey {
        let name = if self.case_sensitive { self.name.clone() } else { self.name.to_lowercase() };
        DatasetKey { namespace: self.namespace.to_lowercase(), name }
    }

    /// The key by which the logic of two flows is compared, in which their own variables of one name are alike.
    pub fn comparison_key(&self) -> DatasetKey {
        if self.kind == DatasetKind::Variable { Self::variable(&self.name).key() } else { self.key() }
    }

    /// A table's name, from its outermost qualifier on.
    pub fn name_parts(&self) -> Vec<&str> {
        if self.parts.is_empty() {
            self.name.split('.').collect()
        } else {
            self.parts.iter().map(String::as_str).collect()
        }
    }

    pub fn in_format(self, format: Option<FileFormat>) -> Self {
        Self { format: format.map(Box::new), ..self }
    }

    /// Whether other flows can see it.
    pub fn is_lasting(&self) -> bool {
        !matches!(self.kind, DatasetKind::Temporary | DatasetKind::Port)
    }
}

impl fmt::Display for Dataset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.namespace.as_str() {
            Self::DEFAULT_NAMESPACE => f.write_str(&self.name),
            namespace => write!(f, "{} ({namespace})", self.name),
        }
    }
}

/// The names of the `${variables}` in a text.
pub fn variables_in(text: &str) -> impl Iterator<Item = &str> {
    text.split("${").skip(1).filter_map(|rest| rest.split_once('}')).map(|(name, _)| name)
}

/// The columns that DDL gives a table or view, in order.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct TableDefinition {
    /// As qualified in the DDL, without quotes.
    pub name: String,
    /// A column named `*` stands for those that the DDL does not list.
    pub columns: Vec<Column>,
}
