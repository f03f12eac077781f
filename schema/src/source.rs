//! A file as Braid keeps it.

use serde::{Deserialize, Serialize};

/// The text of a file, without its secrets, and the options that it is read with.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SourceFile {
    /// Relative, with forward slashes.
    pub path: String,
    pub format: Format,
    /// The dialect that the user named, if any.
    pub dialect: Option<Dialect>,
    pub text: String,
}

impl SourceFile {
    /// The last part of the path, without its extension.
    pub fn stem(&self) -> &str {
        let name = self.path.rsplit('/').next().unwrap_or(&self.path);
        name.rsplit_once('.').map(|(stem, _)| stem).filter(|stem| !stem.is_empty()).unwrap_or(name)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    Braid,
    Xlm,
    Kettle,
    Hop,
    Sql,
    Graph,
    Dbt,
    Openlineage,
    Informatica,
    Datastage,
    Ssis,
    Talend,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Dialect {
    Ansi,
    Postgres,
    Tsql,
    Snowflake,
    Mysql,
    Bigquery,
    Oracle,
    Hive,
    Spark,
    Duckdb,
    Sqlite,
}

impl Dialect {
    /// Its name for people.
    pub fn title(self) -> &'static str {
        match self {
            Self::Ansi => "ANSI SQL",
            Self::Postgres => "PostgreSQL",
            Self::Tsql => "T-SQL",
            Self::Snowflake => "Snowflake",
            Self::Mysql => "MySQL",
            Self::Bigquery => "BigQuery",
            Self::Oracle => "Oracle",
            Self::Hive => "Hive",
            Self::Spark => "Spark SQL",
            Self::Duckdb => "DuckDB",
            Self::Sqlite => "SQLite",
        }
    }
}
