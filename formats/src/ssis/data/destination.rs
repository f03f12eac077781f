//! Components that write tables, raw files, caches and variables.

use braid_schema::{DataType, Dataset, Expr, Field, Measure, Operation, SideEffect, StepId, WriteMode};

use super::part::Part;
use super::source;
use crate::canvas::{Outcome, Rows, Unsupported};
use crate::ssis::control::record_column;
use crate::ssis::read::{PortColumn, is_true};
use crate::ssis::scope::keep_setting;
use crate::ssis::text::Purpose;
use crate::ssis::{Lowering, sql};

pub(super) fn database(lowering: &mut Lowering<'_>, part: Part<'_>) -> Outcome {
    let database = part.connection(lowering).database(lowering);
    let dataset = if part.property("AccessMode") == "2" {
        // The rows go into the table that the query reads.
        let text = part.setting(lowering, "SqlCommand", Purpose::Sql);
        if sql::tokens(&text).any(|word| sql::is_among(word.as_str(), "as")) {
            return Err("its query may rename the table's columns".into());
        }
        let (tables, _) = crate::sql::guess_tables(&text, &database.namespace);
        <[_; 1]>::try_from(tables).map(|[table]| table).map_err(|_| "its query does not read exactly one table")?
    } else {
        source::table(lowering, part, &database)?
    };
    let step = write(lowering, part, dataset, WriteMode::Append);
    let is_fast = matches!(part.property("AccessMode"), "" | "3" | "4");
    for (setting, name) in [("KeepIdentity", "keeps_identity"), ("KeepNulls", "keeps_nulls")] {
        if is_fast
            && ["FastLoad", "BulkInsert"].iter().any(|start| is_true(part.property(&format!("{start}{setting}"))))
        {
            keep_setting(lowering, step, name, "true");
        }
    }
    Ok(())
}

/// Writes each column of the input under the name of the dataset's column that it is tied to.
pub(super) fn write(lowering: &mut Lowering<'_>, part: Part<'_>, dataset: Dataset, mode: WriteMode) -> StepId {
    write_as(lowering, part, dataset, mode, |_, own| Some(own.external?.get("name").to_owned()))
}

fn write_as(
    lowering: &mut Lowering<'_>,
    part: Part<'_>,
    dataset: Dataset,
    mode: WriteMode,
    name: impl Fn(usize, &PortColumn<'_>) -> Option<String>,
) -> StepId {
    let fields = part.read_input(lowering);
    let named = part.input_columns().enumerate().filter_map(|(place, own)| Some((name(place, own)?, own)));
    let written = named.map(|(name, own)| Field::new(name, fields.value(lowering, part, own))).collect();
    lowering.write(dataset, mode, written)
}

fn own_name(part: Part<'_>, own: &PortColumn<'_>) -> Option<String> {
    Some(own.external.map_or(part.pipeline.name_of(own), |it| it.get("name")).to_owned())
}

pub(super) fn raw(lowering: &mut Lowering<'_>, part: Part<'_>) -> Outcome {
    let dataset = Dataset::file(source::named_file(lowering, part, "FileName")?);
    let mode = if part.property("WriteOption") == "2" { WriteMode::Append } else { WriteMode::Replace };
    write_as(lowering, part, dataset, mode, |_, own| own_name(part, own));
    Ok(())
}

pub(super) fn recordset(lowering: &mut Lowering<'_>, part: Part<'_>) -> Outcome {
    let dataset = Dataset::variable(variable(lowering, part)?);
    write_as(lowering, part, dataset, WriteMode::Replace, |place, _| Some(record_column(place)));
    Ok(())
}

pub(super) fn reader(lowering: &mut Lowering<'_>, part: Part<'_>) -> Outcome {
    write_as(lowering, part, Dataset::port(part.name), WriteMode::Append, |_, own| own_name(part, own));
    Ok(())
}

pub(super) fn cache(lowering: &mut Lowering<'_>, part: Part<'_>) -> Outcome {
    let dataset = part.connection(lowering).cache(lowering);
    let name = |_, own: &PortColumn<'_>| Some(own.property("CacheColumnName").to_owned()).filter(|it| !it.is_empty());
    write_as(lowering, part, dataset, WriteMode::Replace, name);
    Ok(())
}

pub(super) fn row_count(lowering: &mut Lowering<'_>, part: Part<'_>) -> Outcome {
    let variable = variable(lowering, part)?;
    part.read_input(lowering);
    if !lowering.current.receivers.is_empty() {
        lowering.pass(SideEffect::None)?;
    }
    lowering.on(&mut Rows { stream: lowering.rows.stream.clone(), ..Rows::default() }, |lowering| {
        let count = lowering.new_column("count", Some(DataType::BigInt));
        let measures = vec![Measure::new(count, "count", Vec::new())];
        lowering.then(Operation::Aggregate { keys: Vec::new(), measures, grouping_sets: Vec::new(), sorted: false });
        lowering.set_variable(&variable, Expr::Column(count));
    });
    Ok(())
}

fn variable(lowering: &Lowering<'_>, part: Part<'_>) -> Result<String, Unsupported> {
    let name = Some(part.property("VariableName")).filter(|name| !name.is_empty()).ok_or("it names no variable")?;
    Ok(lowering.tool.qualified(name))
}
