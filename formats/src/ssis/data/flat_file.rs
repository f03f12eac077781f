//! Components that read and write text files, whose layout is in their connection.

use braid_schema::{Dataset, Delimited, FileFormat, StepId, WriteMode};

use super::columns::set;
use super::part::Part;
use super::{destination, source};
use crate::canvas::Outcome;
use crate::ssis::Lowering;
use crate::ssis::connection::Connection;
use crate::ssis::expression::volatile;
use crate::ssis::read::{is_true, unescape};
use crate::ssis::scope::keep_setting;

const UTF_8: &str = "65001";

pub(super) fn source(lowering: &mut Lowering<'_>, part: Part<'_>) -> Outcome {
    let (output, connection) = (part.only_output()?, part.connection(lowering));
    // Unless it is asked to keep NULLs, an empty field is an empty text or 0.
    let keeps_nulls = is_true(part.property("RetainNulls"));
    let columns = connection.columns.iter().map(|[_, name, _]| name.clone()).collect();
    let format = delimited(&connection)
        .filter(|_| keeps_nulls)
        .map(|it| FileFormat::Delimited(Delimited { columns, carriage_return: false, ..it }));
    let (is_stated, dataset) = (format.is_some(), Dataset::file(connection.file(lowering)?).in_format(format));
    let file_name = part.property("FileNameColumnName");
    let (added, stored): (Vec<_>, Vec<_>) =
        output.columns.iter().partition(|it| !file_name.is_empty() && it.name == file_name);
    let step = source::read(lowering, dataset, stored);
    if !is_stated {
        keep_layout(lowering, step, &connection);
        if keeps_nulls {
            keep_setting(lowering, step, "empty_is_null", "true");
        }
    }
    set(lowering, part, added.into_iter().map(|column| (column, volatile("file_name", Vec::new()))).collect());
    part.send_read(lowering, output);
    Ok(())
}

pub(super) fn destination(lowering: &mut Lowering<'_>, part: Part<'_>) -> Outcome {
    let connection = part.connection(lowering);
    let dataset = Dataset::file(connection.file(lowering)?);
    let mode = if is_true(part.property("Overwrite")) { WriteMode::Replace } else { WriteMode::Append };
    let step = destination::write(lowering, part, dataset, mode);
    keep_layout(lowering, step, &connection);
    if !part.property("Header").is_empty() {
        keep_setting(lowering, step, "heading", part.property("Header"));
    }
    Ok(())
}

fn quote(connection: &Connection) -> String {
    Some(unescape(connection.get("TextQualifier"))).filter(|it| it != "<none>").unwrap_or_default()
}

/// The layout, if it is one that the model states in full.
fn delimited(connection: &Connection) -> Option<Delimited> {
    let ([line_end, ..], fields) = connection.columns.split_last()?;
    let [delimiter, ..] = fields.first()?;
    let is_plain = connection.get("Format") == "Delimited"
        && connection.get("CodePage") == UTF_8
        && ["Unicode", "HeaderRowsToSkip", "DataRowsToSkip"]
            .iter()
            .all(|it| matches!(connection.get(it), "" | "0" | "False"))
        && fields.iter().all(|[own, ..]| own == delimiter)
        && matches!(line_end.as_str(), "\n" | "\r\n");
    let quote = match quote(connection).as_str() {
        "" => None,
        quote => Some(quote.parse().ok()?),
    };
    let (delimiter, header) = (delimiter.parse().ok()?, is_true(connection.get("ColumnNamesInFirstDataRow")));
    is_plain.then_some(Delimited { delimiter, quote, header, carriage_return: line_end == "\r\n", columns: Vec::new() })
}

/// Keeps what differs from commas, a header and no quotes.
fn keep_layout(lowering: &mut Lowering<'_>, step: StepId, connection: &Connection) {
    let Some((_, fields)) = connection.columns.split_last() else { return };
    let widths = || connection.columns.iter().map(|[.., width]| width.as_str()).collect::<Vec<_>>().join(",");
    let is_delimited = matches!(connection.get("Format"), "" | "Delimited");
    let has_header = is_true(connection.get("ColumnNamesInFirstDataRow"));
    let settings = [
        ("widths", if is_delimited { String::new() } else { widths() }),
        (
            "delimiter",
            fields.first().map(|[own, ..]| own.escape_debug().to_string()).filter(|it| it != ",").unwrap_or_default(),
        ),
        ("quote", quote(connection)),
        ("header", if has_header { String::new() } else { "false".to_owned() }),
        ("skipped_lines", connection.get("HeaderRowsToSkip").trim_start_matches('0').to_owned()),
    ];
    settings
        .iter()
        .filter(|(_, value)| !value.is_empty())
        .for_each(|(name, value)| keep_setting(lowering, step, name, value));
}
