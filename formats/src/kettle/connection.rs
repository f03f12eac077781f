//! Database connections.

use braid_schema::Dialect;

use super::scope::Scope;
use crate::canvas::Database;

/// A connection that the file does not define, as none is in Hop, or that has no host, is known by its name.
pub(super) fn named(name: &str, scope: &Scope<'_>) -> Database {
    let name = scope.expand(name.trim());
    let definition = scope.document.connections.get(&name.to_lowercase()).copied().unwrap_or_default();
    let [host, database] = ["server", "database"].map(|tag| scope.expand(definition.text(tag).trim()));
    // The dialog keeps the host of an earlier choice when the access is changed to JNDI or ODBC.
    let host = if matches!(definition.word("access").as_str(), "jndi" | "odbc") { "" } else { &host };
    Database::new(host, &database, &name, dialect(&definition.word("type")).or(scope.file.dialect))
}

fn dialect(database_type: &str) -> Option<Dialect> {
    Some(match database_type {
        "mysql" | "mariadb" | "infobright" | "infinidb" => Dialect::Mysql,
        "postgresql" | "greenplum" | "redshift" => Dialect::Postgres,
        "mssql" | "mssqlnative" | "azuresqldb" | "sybase" => Dialect::Tsql,
        "oracle" => Dialect::Oracle,
        "sqlite" => Dialect::Sqlite,
        "hive" | "hive2" | "impala" | "impalasimba" => Dialect::Hive,
        "sparksimba" => Dialect::Spark,
        "snowflake" | "snowflakehv" => Dialect::Snowflake,
        "googlebigquery" => Dialect::Bigquery,
        _ => return None,
    })
}
