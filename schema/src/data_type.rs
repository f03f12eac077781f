//! The types of columns and casts.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum DataType {
    Boolean,
    SmallInt,
    Integer,
    BigInt,
    Decimal {
        precision: Option<u32>,
        scale: Option<u32>,
    },
    Real,
    Double,
    Text {
        length: Option<u32>,
    },
    Date,
    Time,
    Timestamp,
    Binary,
    /// Any other type, as its dialect spells it, in upper case.
    Other(String),
}

impl fmt::Display for DataType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Decimal { precision: Some(precision), scale } => {
                return write!(f, "DECIMAL({precision},{})", scale.unwrap_or(0));
            }
            Self::Text { length: Some(length) } => return write!(f, "VARCHAR({length})"),
            Self::Boolean => "BOOLEAN",
            Self::SmallInt => "SMALLINT",
            Self::Integer => "INTEGER",
            Self::BigInt => "BIGINT",
            Self::Decimal { .. } => "DECIMAL",
            Self::Real => "REAL",
            Self::Double => "DOUBLE PRECISION",
            Self::Text { .. } => "VARCHAR",
            Self::Date => "DATE",
            Self::Time => "TIME",
            Self::Timestamp => "TIMESTAMP",
            Self::Binary => "BINARY",
            Self::Other(name) => name,
        })
    }
}
