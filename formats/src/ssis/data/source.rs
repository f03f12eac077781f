//! Components that read tables, queries, and raw and XML files.

use std::collections::{HashMap, HashSet};

use braid_schema::{Column, Dataset, Expr, Operation, StepId};

use super::columns::{select, slot};
use super::part::Part;
use super::query;
use crate::canvas::{Database, Outcome, Rows, Unsupported};
use crate::ssis::read::{Port, PortColumn};
use crate::ssis::text::{self, Purpose};
use crate::ssis::{Lowering, expression, sql};

pub(super) fn database(lowering: &mut Lowering<'_>, part: Part<'_>) -> Outcome {
    let output = part.only_output()?;
    let mut database = part.connection(lowering).database(lowering);
    match query_text(lowering, part) {
        None => {
            let table = table(lowering, part, &database)?;
            read(lowering, table, &output.columns);
        }
        Some(text) => {
            let text = sql::statement(lowering, &mut database, text)?;
            let parameters = parameters(lowering, part);
            let names: Vec<_> = output.columns.iter().map(PortColumn::external_name).collect();
            let order: Vec<_> = output.element.list("externalMetadataColumn").map(|it| it.get("name")).collect();
            let values = query::read(lowering, &database, &text, &parameters, &names, &order)?;
            for (own, value) in output.columns.iter().zip(&values) {
                if let Some(column) = value.as_column() {
                    lowering.builder.flow.columns[column.index()].data_type = own.data_type();
                }
            }
            select(lowering, part, output.columns.iter().zip(values).collect());
        }
    }
    part.send_read(lowering, output);
    Ok(())
}

/// The source's SQL, unless it reads a whole table.
pub(super) fn query_text(lowering: &mut Lowering<'_>, part: Part<'_>) -> Option<String> {
    let is_ole_db = part.element.properties().any(|(name, _)| name == "SqlCommandVariable");
    match part.property("AccessMode") {
        "0" => None,
        "1" if is_ole_db => None,
        "3" => Some(lowering.tool.text_in(part.property("SqlCommandVariable"), Purpose::Sql)),
        _ => Some(part.setting(lowering, "SqlCommand", Purpose::Sql)),
    }
}

/// The table that a source or destination names, itself or in a variable.
pub(super) fn table(lowering: &mut Lowering<'_>, part: Part<'_>, database: &Database) -> Result<Dataset, Unsupported> {
    let name = match (part.property("AccessMode"), part.property("OpenRowsetVariable")) {
        ("1" | "4", variable) if !variable.is_empty() => lowering.tool.text_in(variable, Purpose::Name),
        _ => {
            let properties = ["OpenRowset", "TableOrViewName", "TableName", "BulkInsertTableName"];
            properties.map(|property| part.setting(lowering, property, Purpose::Name)).concat()
        }
    };
    let table = query::table_named(database, &name).ok_or("it names no table")?;
    if table.name == "*" { Err("its table is chosen at run time".into()) } else { Ok(table) }
}

/// `"Parameter0:Input",{GUID};` for each `?`.
fn parameters(lowering: &Lowering<'_>, part: Part<'_>) -> Vec<Expr> {
    let entries = part.property("ParameterMapping").split(';').filter_map(|entry| entry.rsplit_once(','));
    let value = |(name, id): (&str, &str)| match lowering.tool.scope.variable_with_id(id.trim()) {
        Some(variable) => Expr::Variable(variable),
        None if id.contains("::") => Expr::Variable(id.trim().to_owned()),
        // System variables have GUIDs that no file lists.
        None => Expr::Unknown { text: name.trim_matches('"').to_owned(), reads: Vec::new() },
    };
    entries.map(value).collect()
}

/// Starts the rows from these columns of a dataset.
pub(super) fn read<'c>(
    lowering: &mut Lowering<'_>,
    dataset: Dataset,
    columns: impl IntoIterator<Item = &'c PortColumn<'c>>,
) -> StepId {
    lowering.rows = Rows::default();
    let mut made = HashMap::new();
    for own in columns {
        let column = *made
            .entry(own.external_name())
            .or_insert_with(|| lowering.new_column(own.external_name(), own.data_type()));
        lowering.rows.slots.push(slot(own.id, column));
    }
    lowering.then(Operation::Source { dataset, columns: lowering.rows.columns() })
}

/// The file that a component names itself, or in a variable.
pub(super) fn named_file(lowering: &mut Lowering<'_>, part: Part<'_>, property: &str) -> Result<String, Unsupported> {
    let written = match part.property("AccessMode") {
        "1" => {
            // The manual has the variable's name in the property itself.
            let variable = Some(part.property(&format!("{property}Variable"))).filter(|it| !it.is_empty());
            lowering.tool.text_in(variable.unwrap_or(part.property(property)), Purpose::Name)
        }
        _ => part.setting(lowering, property, Purpose::Name),
    };
    text::path(&written).ok_or("the name of its file is not known".into())
}

pub(super) fn raw(lowering: &mut Lowering<'_>, part: Part<'_>) -> Outcome {
    let path = named_file(lowering, part, "FileName")?;
    read(lowering, Dataset::file(path), &part.only_output()?.columns);
    Ok(())
}

/// Each kind of element that repeats has an output.
pub(super) fn xml(lowering: &mut Lowering<'_>, part: Part<'_>) -> Outcome {
    let is_in_variable = part.property("AccessMode") == "2";
    let path = if is_in_variable { String::new() } else { named_file(lowering, part, "XMLData")? };
    let is_wired = part.outputs.iter().any(|output| !output.paths.is_empty());
    let rowset = |port: &Port<'_>| port.element.property("RowsetID").to_owned();
    let wired: HashSet<_> = part.outputs.iter().filter(|it| !it.paths.is_empty()).map(rowset).collect();
    for output in part.results().filter(|output| !is_wired || wired.contains(&rowset(output))) {
        let element = Some(rowset(output)).filter(|it| !it.is_empty()).unwrap_or(output.name.to_owned());
        if is_in_variable {
            let value = Dataset::VARIABLE_COLUMN;
            let variable = Dataset::variable(lowering.tool.qualified(part.property("XMLDataVariable")));
            lowering.read(variable, vec![(value.to_owned(), Column::named(value))]);
            let document = lowering.value(value);
            let series = |own: &PortColumn<'_>| {
                expression::ssis(
                    "xml_values",
                    vec![document.clone(), Expr::text(format!("{element}/{}", own.external_name()))],
                )
            };
            super::reshape::expand(lowering, output.columns.iter().map(|own| (own, series(own))).collect(), Vec::new());
        } else {
            read(lowering, Dataset::file(format!("{path}#{element}")), &output.columns);
        }
        part.send_read(lowering, output);
    }
    Ok(())
}
