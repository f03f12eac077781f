//! A job as it is drawn, whichever of the three syntaxes it was read from.

use std::collections::BTreeMap;

use braid_schema::{Column, DataType, Diagnostic};

use super::settings::Settings;
use crate::canvas::same_name;

/// The types of the stages that stand for a container's edge.
pub(super) const ENTRY: &str = "ContainerInput";
pub(super) const EXIT: &str = "ContainerOutput";
pub(super) const LOCAL_CONTAINER: &str = "LocalContainer";
pub(super) const SHARED_CONTAINER: &str = "SharedContainer";

/// A parameter's name and its default.
pub(super) type Parameters = BTreeMap<String, Option<String>>;

/// All that a file holds.
#[derive(Default)]
pub(super) struct Export {
    /// An `Err` is a job that cannot be read.
    pub designs: Vec<Result<Design, Diagnostic>>,
    pub parameter_sets: Vec<(String, Parameters)>,
    pub table_definitions: usize,
    /// Routines, stage types, data connections and the like.
    pub other_definitions: usize,
    pub compiled_jobs: usize,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Kind {
    #[default]
    Parallel,
    Server,
    Sequence,
    Container,
}

/// Local containers and the bodies of loops are spread out in it.
#[derive(Default)]
pub(super) struct Design {
    pub name: String,
    /// What flow JSON refers to a subflow by.
    pub id: String,
    pub kind: Kind,
    pub description: String,
    pub parameters: Parameters,
    /// The names of the parameter sets that it uses.
    pub parameter_sets: Vec<String>,
    pub stages: Vec<Stage>,
    pub links: Vec<Link>,
    /// Code that runs before all stages, and after them.
    pub before: Vec<Stage>,
    pub after: Vec<Stage>,
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Default, Clone)]
pub(super) struct Stage {
    pub name: String,
    pub vendor_type: String,
    pub line: Option<u32>,
    pub description: String,
    pub settings: Settings,
    /// Links, in the order that the stage gives them.
    pub inputs: Vec<usize>,
    pub outputs: Vec<usize>,
    /// A transformer's stage variables or a sequence's user variables, in order.
    pub variables: Vec<Variable>,
    pub loop_variables: Vec<Variable>,
    /// What a job or container is given, by the name of its parameter.
    pub arguments: Vec<(String, String)>,
}

#[derive(Default, Clone)]
pub(super) struct Variable {
    pub name: String,
    pub derivation: String,
    pub initial: String,
}

#[derive(Default, Clone)]
pub(super) struct Link {
    pub name: String,
    pub from: usize,
    pub to: usize,
    pub role: Role,
    pub columns: Vec<LinkColumn>,
    /// What each of its two stages has set for it.
    pub sender: Settings,
    pub receiver: Settings,
    /// Runtime column propagation: columns that it does not list flow along it too.
    pub propagates: bool,
    pub trigger: Trigger,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Role {
    #[default]
    Stream,
    Reference,
    Reject,
}

#[derive(Default, Clone)]
pub(super) struct LinkColumn {
    pub name: String,
    pub data_type: Option<DataType>,
    pub is_key: bool,
    pub is_nullable: bool,
    /// How the sender computes it.
    pub derivation: String,
    /// What a lookup compares it with.
    pub key_expression: String,
    /// Its part in a slowly changing dimension, by number, and its value in a row that expires.
    pub purpose: u8,
    pub expiry: String,
    /// The XML stages keep an XPath here.
    pub description: String,
    /// How it is generated or spelled in a file.
    pub format: String,
}

/// When a link of a sequence is followed.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) enum Trigger {
    #[default]
    Always,
    Success,
    Failure,
    /// If no other conditional link of the activity is.
    Otherwise,
    /// The activity ended with this status.
    Status(String),
    Condition(String),
    /// What follows the activity's return value in a comparison, such as `= 0`.
    Returned(String),
    /// A kind that is not known, with its text.
    Unknown(String),
}

impl Design {
    /// Adds a link, last in the order of both its stages.
    pub fn connect(&mut self, link: Link) -> usize {
        let index = self.links.len();
        self.stages[link.from].outputs.push(index);
        self.stages[link.to].inputs.push(index);
        self.links.push(link);
        index
    }

    pub fn add(&mut self, stage: Stage) -> usize {
        self.stages.push(stage);
        self.stages.len() - 1
    }
}

impl Stage {
    /// A stage without settings or links.
    pub fn new(name: &str, vendor_type: &str, line: Option<u32>) -> Self {
        Self { name: name.to_owned(), vendor_type: vendor_type.to_owned(), line, ..Self::default() }
    }

    /// The arguments that have a value of their own.
    pub fn given(&self) -> impl Iterator<Item = &(String, String)> {
        self.arguments.iter().filter(|(name, text)| !name.is_empty() && !text.is_empty() && text != "(As pre-defined)")
    }

    /// A stage that stands for a part of this one.
    pub fn part(&self, vendor_type: &str) -> Self {
        Self::new(&self.name, vendor_type, self.line)
    }
}

impl Link {
    pub fn column(&self, name: &str) -> Option<&LinkColumn> {
        self.columns.iter().find(|column| same_name(&column.name, name))
    }

    /// Whether columns that it does not list go along it. One that lists none can mean nothing else.
    pub fn is_open(&self) -> bool {
        self.propagates || self.columns.is_empty()
    }
}

impl LinkColumn {
    pub fn column(&self) -> Column {
        Column { name: self.name.clone(), data_type: self.data_type.clone() }
    }
}

/// A type by its ODBC code or name.
pub(super) fn data_type(odbc: &str, precision: &str, scale: &str) -> Option<DataType> {
    let size = precision.parse().ok().filter(|size| *size > 0);
    Some(match odbc {
        "1" | "12" | "-1" | "-8" | "-9" | "-10" => DataType::Text { length: size },
        name if name.ends_with("CHAR") => DataType::Text { length: size },
        "2" | "3" | "NUMERIC" | "DECIMAL" => DataType::Decimal { precision: size, scale: size.and(scale.parse().ok()) },
        "4" | "INTEGER" => DataType::Integer,
        "5" | "-6" | "-7" | "SMALLINT" | "TINYINT" | "BIT" => DataType::SmallInt,
        "-5" | "BIGINT" => DataType::BigInt,
        "6" | "7" | "FLOAT" | "REAL" => DataType::Real,
        "8" | "DOUBLE" => DataType::Double,
        "9" | "91" | "DATE" => DataType::Date,
        "10" | "92" | "TIME" => DataType::Time,
        "11" | "93" | "TIMESTAMP" => DataType::Timestamp,
        "-2" | "-3" | "-4" | "BINARY" | "VARBINARY" | "LONGVARBINARY" => DataType::Binary,
        _ => return None,
    })
}
