//! Entries that create, delete, copy and move files.

use braid_schema::{Dataset, Field, WriteMode};

use super::refuse_previous_rows;
use crate::kettle::element::Element;
use crate::kettle::lowering::{Lowering, Outcome, Unsupported};

pub(super) fn change(lowering: &mut Lowering<'_>, entry: Element<'_>, kind: &str) -> Outcome {
    refuse_previous_rows(entry)?;
    let mode = match kind {
        "write_to_file" if entry.flag("appendFile") => WriteMode::Append,
        "create_file" | "create_folder" => WriteMode::Append,
        "write_to_file" => WriteMode::Replace,
        _ => WriteMode::Delete,
    };
    let listed = Some(entry.all("fields/field")).filter(|it| !it.is_empty()).unwrap_or(vec![entry]);
    lowering.one_after_another(listed, |lowering, item| {
        let name = if item.tag() == entry.tag() { item.text("filename|foldername") } else { item.text("name") };
        let content = item
            .texts("content")
            .into_iter()
            .map(|text| Field::new("content", lowering.tool.scope.template(text)))
            .collect();
        lowering.write(files(lowering, name, item.text("filemask"))?, mode, content);
        Ok(())
    })
}

pub(super) fn copy(lowering: &mut Lowering<'_>, entry: Element<'_>, moves: bool) -> Outcome {
    refuse_previous_rows(entry)?;
    lowering.one_after_another(entry.all("fields/field"), |lowering, field| {
        // Kettle puts the place of a path in its dialog before it.
        let path = |tag| {
            let text = field.text(tag);
            if text.starts_with("EMPTY_") { text.splitn(3, '-').last().unwrap_or(text) } else { text }
        };
        let source = files(lowering, path("source_filefolder"), field.text("wildcard"))?;
        let mask = if entry.flag("destination_is_a_file") { "" } else { field.text("wildcard") };
        let target = files(lowering, path("destination_filefolder"), mask)?;
        let copy = lowering.copy_file(source.clone(), target, WriteMode::Replace);
        if moves || entry.flag("remove_source_files") {
            lowering.delete_after(copy, source);
        }
        Ok(())
    })
}

fn files(lowering: &Lowering<'_>, name: &str, mask: &str) -> Result<Dataset, Unsupported> {
    if name.is_empty() { Err("it names no file".into()) } else { Ok(lowering.tool.scope.files(name, mask)) }
}
