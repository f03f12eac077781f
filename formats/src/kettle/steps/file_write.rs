//! Steps that write files.

use braid_schema::{Dataset, Field, WriteMode};

use super::file_format;
use crate::kettle::element::Element;
use crate::kettle::lowering::{Lowering, Outcome, Unsupported};

/// The settings that put a date or a number into a file's name.
const VARYING: &[&str] = &[
    "file/add_date",
    "file/add_time",
    "file/SpecifyFormat",
    "file/split",
    "file/haspartno",
    "filename_include_date",
    "filename_include_time",
    "filename_include_datetime",
    "filename_include_copy",
    "filename_include_split",
];

pub(super) fn lower(lowering: &mut Lowering<'_>, step: Element<'_>) -> Outcome {
    let dataset = dataset(lowering, step)?.in_format(file_format::written(&lowering.node().type_key(), step));
    let listed = step.all("fields/field");
    let fields = if lowering.node().type_key() == "propertyoutput" {
        ["key", "value"].map(|name| Field::new(name, lowering.value(step.text(&format!("{name}field"))))).to_vec()
    } else if listed.is_empty() {
        lowering.all_fields()
    } else {
        lowering.fields(&listed, "element|title|target_field|name|source_field", "name|source_field")
    };
    let appends = step.flag("file/append|append|appendLines");
    lowering.write(dataset, if appends { WriteMode::Append } else { WriteMode::Replace }, fields);
    Ok(())
}

/// The file, with `*` for a part of its name that changes from run to run, and with the sheet of a workbook after `#`.
fn dataset(lowering: &mut Lowering<'_>, step: Element<'_>) -> Result<Dataset, Unsupported> {
    let mut path = match step.text_if("fileNameInField|file/filename_in_field", "fileNameField|file/filename_field") {
        "" => step.text("file/name|filename_base|output_location").trim().to_owned(),
        field => {
            let known = lowering.value(field).as_column().and_then(|column| lowering.tool.paths.get(&column));
            known.ok_or("it takes the names of its files from its rows")?.name.clone()
        }
    };
    if path.is_empty() || step.flag("file/is_command") || step.flag("file/servlet_output") {
        return Err("it writes to no file that it names".into());
    }
    if !step.text("output_location").is_empty() {
        path = format!("{}/{}*{}", path.trim_end_matches('/'), step.text("file_prefix"), step.text("file_suffix"));
    }
    if VARYING.iter().any(|flag| step.flag(flag)) || !matches!(step.text("file/splitevery").trim(), "" | "0") {
        path.push('*');
    }
    for (mark, paths) in [('.', "file/extention|file/extension|filename_ext"), ('#', "file/sheetname")] {
        if !step.text(paths).is_empty() {
            path = format!("{path}{mark}{}", step.text(paths));
        }
    }
    Ok(lowering.tool.scope.file_dataset(&path))
}
