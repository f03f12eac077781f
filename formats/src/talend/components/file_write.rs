//! Components that write rows to a file.

use braid_schema::{Column, Expr, Field, Measure, WriteMode};

use super::extract::tree;
use super::file_change::object;
use super::file_read::keep_options;
use super::group::collapse;
use crate::canvas::{Outcome, Slot};
use crate::talend::java::text::file;
use crate::talend::lowering::Lowering;
use crate::talend::node::{Node, is_blank};

/// What decides how rows are written, each with its default.
const LAYOUT: &[(&str, &str)] = &[
    ("FIELDSEPARATOR", "\";\""),
    ("ROWSEPARATOR", r#""\n""#),
    ("CSV_OPTION", "false"),
    ("INCLUDEHEADER", "false"),
    ("COMPRESS", "false"),
    ("ROW_TAG", "\"row\""),
    ("DATABLOCKNAME", "\"data\""),
    ("GENERATE_JSON_ARRAY", "false"),
    ("ENCODING", "\"ISO-8859-15\""),
];

pub(super) fn lower(lowering: &mut Lowering<'_>, node: &Node<'_>) -> Outcome {
    if node.flag("USESTREAM") {
        return Err("it writes to a Java stream".into());
    }
    lowering.need_main(node);
    // Redshift's bulk file is only on its way to S3, where the loader reads it.
    let mut dataset = if is_blank(node.get("BUCKET")) {
        lowering.file_named(node.get("FILENAME"))?
    } else {
        file(&object(lowering, node)?)
    };
    if node.flag("SPLIT") {
        // The number of each part stands before the extension.
        let end = dataset.name.rfind(['.', '/', '}']).filter(|at| dataset.name[*at..].starts_with('.'));
        dataset.name.insert(end.unwrap_or(dataset.name.len()), '*');
    }
    let has_sheet = !is_blank(node.get("SHEETNAME"));
    if has_sheet {
        dataset.name = format!("{}#{}", dataset.name, lowering.name(node.get("SHEETNAME")).unwrap_or("*".to_owned()));
    }
    let mut fields: Vec<_> = tree(lowering, node).into_iter().map(|(path, value)| Field::new(path, value)).collect();
    if node.flag("INPUT_IS_DOCUMENT") {
        fields.push(Field::new(node.get("DOCUMENT_COL"), lowering.field(node.get("DOCUMENT_COL"))));
    }
    if fields.is_empty() {
        for column in node.columns() {
            let value = lowering.field(column.name);
            fields.push(Field::new(if column.is_dynamic() { Column::WILDCARD } else { column.name }, value));
        }
    }
    let adds = match has_sheet {
        true => node.flag("APPEND_FILE") && node.flag("APPEND_SHEET"),
        false => node.flag("APPEND") || node.flag("MERGE"),
    };
    let step = lowering.write(dataset, if adds { WriteMode::Append } else { WriteMode::Replace }, fields);
    lowering.keep_parameters(step, node, LAYOUT);
    keep_options(lowering, node);
    Ok(())
}

/// A line for each group, with a column for each value of the pivot. Only the data tell which columns those are.
pub(super) fn pivot(lowering: &mut Lowering<'_>, node: &Node<'_>) -> Outcome {
    if !lowering.links_out().is_empty() {
        return Err("it hands on rows".into());
    }
    lowering.need_main(node);
    let dataset = lowering.file_named(node.get("FILENAME"))?;
    let lines = node.table("GROUPBYS");
    let keys = lines.iter().map(|line| Slot::new(line.get("INPUT_COLUMN"), lowering.column(line.get("INPUT_COLUMN"))));
    let keys: Vec<_> = keys.collect();
    let mut fields: Vec<_> = keys.iter().map(|key| Field::new(&key.name, Expr::Column(key.column))).collect();
    let [pivot, value] = ["PIVOT_COLUMN", "AGGREGATION_COLUMN"].map(|name| lowering.field(node.get(name)));
    let cells = lowering.new_column("cells", None);
    let arguments = vec![Expr::text(node.get("AGGREGATION_FUNCTION")), pivot, value];
    collapse(lowering, keys, vec![Measure::new(cells, "talend.pivot", arguments)], false);
    let unknown = Expr::Unknown { text: "pivoted columns".to_owned(), reads: vec![Expr::Column(cells)] };
    fields.push(Field::new(Column::WILDCARD, unknown));
    let step = lowering.write(dataset, WriteMode::Replace, fields);
    lowering.keep_parameters(step, node, LAYOUT);
    keep_options(lowering, node);
    Ok(())
}
