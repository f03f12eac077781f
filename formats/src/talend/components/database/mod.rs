//! The database components, which differ from vendor to vendor in little but their names.

pub(super) mod elt;
mod query;
mod statement;
mod target;

use braid_schema::{Dataset, Dialect};

pub(super) use self::query::read;
pub(super) use self::statement::{procedure, run};
pub(super) use self::target::{create, dimension, load, write};
use crate::canvas::{Database, Unsupported};
use crate::talend::lowering::Lowering;
use crate::talend::node::Node;

/// As they stand in the names of components, the longer of two that begin alike first.
const VENDORS: &[(&[&str], Option<Dialect>)] = &[
    (&["Mysql", "AmazonMysql", "AmazonAurora", "SingleStore"], Some(Dialect::Mysql)),
    (
        &["Postgresql", "PostgresPlus", "Redshift", "Greenplum", "Netezza", "Vertica", "ParAccel"],
        Some(Dialect::Postgres),
    ),
    (&["MSSql", "SybaseIQ", "Sybase", "AzureSynapse", "SQLDWH", "Access"], Some(Dialect::Tsql)),
    (&["Oracle", "AmazonOracle"], Some(Dialect::Oracle)),
    (&["Snowflake"], Some(Dialect::Snowflake)),
    (&["SQLite"], Some(Dialect::Sqlite)),
    (&["BigQuerySQL", "BigQuery"], Some(Dialect::Bigquery)),
    (&["Hive", "Impala"], Some(Dialect::Hive)),
    (&["DeltaLake"], Some(Dialect::Spark)),
    (
        &[
            "AS400",
            "DB2",
            "DB",
            "EXA",
            "Firebird",
            "HSQLDb",
            "Informix",
            "Ingres",
            "Interbase",
            "JDBC",
            "JavaDB",
            "MaxDB",
            "SAPHana",
            "Teradata",
            "VectorWise",
        ],
        None,
    ),
];

/// The dialect of a database component, and what follows its vendor's name.
fn vendor(vendor_type: &str) -> Option<(Option<Dialect>, &str)> {
    let rest = vendor_type.strip_prefix('t')?;
    let after = |name: &&str| rest.split_at_checked(name.len()).filter(|(own, _)| own.eq_ignore_ascii_case(name));
    VENDORS.iter().find_map(|(names, dialect)| names.iter().find_map(after).map(|(_, suffix)| (*dialect, suffix)))
}

/// `tDBInput` for `tOracleInput`, and `tELTMap` for `tELTOracleMap`.
pub(super) fn general_type(vendor_type: &str) -> Option<String> {
    if let Some(rest) = vendor_type.strip_prefix("tELT") {
        return vendor(&format!("t{rest}")).map(|(_, suffix)| format!("tELT{suffix}"));
    }
    vendor(vendor_type).map(|(_, suffix)| format!("tDB{suffix}"))
}

pub(in crate::talend) fn is_database(node: &Node<'_>) -> bool {
    vendor(node.vendor_type).is_some()
}

pub(in crate::talend) struct Connection {
    pub database: Database,
    /// Where a table is that a component names without one.
    schema: String,
}

/// The component's own connection, or the one that it shares.
pub(in crate::talend) fn connection(lowering: &mut Lowering<'_>, node: &Node<'_>) -> Connection {
    let shares = node.flag("USE_EXISTING_CONNECTION") || node.get("REFERENCE") == "COMPONENT_INSTANCE";
    let shared = lowering.tool.job.node(node.get("CONNECTION")).filter(|_| shares);
    // The settings of a component that shares a connection are left over from before.
    let owner = if shares { shared } else { Some(node) };
    let mut text = |names: &[&str]| {
        let name = owner.and_then(|owner| lowering.name(owner.first(names)));
        name.map(|name| name.trim().to_owned()).filter(|name| name != "*").unwrap_or_default()
    };
    let (mut host, mut database) = (text(&["HOST", "SERVER"]), text(&["DBNAME", "DATABASE", "PROJECT_ID"]));
    let (url, mut schema) = (text(&["URL"]), text(&["SCHEMA_DB", "DB_SCHEMA", "TABLESCHEMA", "DATASET"]));
    let mut dialect = vendor(&node.vendor_type.replacen("tELT", "t", 1)).and_then(|(dialect, _)| dialect);
    if host.is_empty() && database.is_empty() {
        (host, database) = locate(&url).unwrap_or((String::new(), url.clone()));
        dialect = dialect.or_else(|| dialect_of(&url));
    }
    if node.flag("USE_ALTERNATE_SCHEMA") {
        schema = lowering.name(node.get("ALTERNATE_SCHEMA")).unwrap_or(schema);
    }
    let name = if database.is_empty() { &host } else { &database };
    Connection { database: Database::new(&host, &database, name, dialect), schema }
}

/// The host and the database in a JDBC URL.
fn locate(url: &str) -> Option<(String, String)> {
    let (_, rest) = url.split_once("//").or_else(|| url.split_once('@'))?;
    let (address, options) = rest.split_once([';', '?']).unwrap_or((rest, ""));
    let address = address.rsplit('@').next()?;
    let option = |pair: &str| {
        let (name, value) = pair.split_once('=')?;
        ["databasename", "database", "db"].contains(&name.trim().to_lowercase().as_str()).then(|| value.to_owned())
    };
    let in_path = address.split_once('/').map(|(_, path)| path).or(address.splitn(3, ':').nth(2));
    let database = options.split([';', '&']).find_map(option).or(in_path.map(str::to_owned)).unwrap_or_default();
    Some((address.split([':', '/']).next()?.to_owned(), database))
}

fn dialect_of(url: &str) -> Option<Dialect> {
    match url.strip_prefix("jdbc:")?.split(':').next()? {
        "sqlserver" | "jtds" => Some(Dialect::Tsql),
        "mariadb" => Some(Dialect::Mysql),
        "databricks" | "spark" => Some(Dialect::Spark),
        other => vendor(&format!("t{other}"))?.0,
    }
}

impl Connection {
    /// A Snowflake session begins in the connection's schema, so that is where the tables without one are. They are those
    /// of the steps from `first` on.
    pub fn qualify(&self, lowering: &mut Lowering<'_>, first: usize) {
        if self.database.dialect != Some(Dialect::Snowflake) || self.schema.is_empty() {
            return;
        }
        let datasets = lowering.builder.flow.steps[first..].iter_mut().flat_map(|step| step.operation.datasets_mut());
        for table in datasets.filter(|it| it.is_table()) {
            if !table.name.contains('.') && !table.name.starts_with("${") {
                table.name = format!("{}.{}", self.schema, table.name);
            }
        }
    }

    /// The table that a component writes or reads whole.
    pub fn table(&self, lowering: &mut Lowering<'_>, node: &Node<'_>) -> Result<Dataset, Unsupported> {
        self.table_named(lowering, node.first(&["TABLE", "ELT_TABLE_NAME"]))
    }

    fn table_named(&self, lowering: &mut Lowering<'_>, code: &str) -> Result<Dataset, Unsupported> {
        let table = lowering.known_name(code, "table")?;
        let is_qualified = table.split("${").next().is_some_and(|start| start.contains('.'));
        Ok(self.database.table(if is_qualified { "" } else { &self.schema }, &table).ok_or("it names no table")?)
    }
}
