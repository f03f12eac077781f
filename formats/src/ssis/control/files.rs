//! Tasks that create, copy, move, delete and load files.

use braid_schema::{Column, Dataset, Dialect, StepId, WriteMode};

use super::data;
use crate::canvas::{Database, Outcome, Rows, Unsupported};
use crate::ssis::read::{Element, Task};
use crate::ssis::scope::keep_setting;
use crate::ssis::text::{self, Purpose};
use crate::ssis::{Lowering, connection};

pub(super) fn lower<'a>(lowering: &mut Lowering<'a>, task: &'a Task<'a>) -> Outcome {
    let data = data(task)?;
    let (source, _) = place(lowering, data, "Source")?;
    let operation = Some(data.get("TaskOperationType")).filter(|it| !it.is_empty()).unwrap_or("CopyFile");
    let inside = |folder: &str, name: &str| format!("{}/{name}", folder.trim_end_matches('/'));
    match operation {
        "CreateDirectory" => _ = lowering.write(Dataset::file(source), WriteMode::Append, Vec::new()),
        "DeleteFile" => _ = delete(lowering, source),
        "DeleteDirectory" | "DeleteDirectoryContent" => _ = delete(lowering, inside(&source, "*")),
        "CopyFile" | "MoveFile" | "RenameFile" | "CopyDirectory" | "MoveDirectory" => {
            let (target, is_folder) = place(lowering, data, "Destination")?;
            let name = source.rsplit('/').next().unwrap_or_default();
            let (source, target) = match operation {
                "CopyDirectory" | "MoveDirectory" => (inside(&source, "*"), inside(&target, "*")),
                _ if operation == "MoveFile" || (operation == "CopyFile" && is_folder) => {
                    (source.clone(), inside(&target, if name.starts_with("${") && name == source { "*" } else { name }))
                }
                _ => (source, target),
            };
            let copy = lowering.copy_file(Dataset::file(source.clone()), Dataset::file(target), WriteMode::Replace);
            if !operation.starts_with("Copy") {
                lowering.delete_after(copy, Dataset::file(source));
            }
        }
        other => return Err(format!("it has the operation {other}").into()),
    }
    Ok(())
}

/// The path of the source or destination, and whether that is known to be a folder.
fn place(lowering: &mut Lowering<'_>, data: Element<'_>, side: &str) -> Result<(String, bool), Unsupported> {
    let reference = data.get(&format!("Task{side}Path"));
    let (path, is_folder) = if data.flag(&format!("TaskIs{side}Variable")) {
        (
            text::path(&lowering.tool.text_in(reference, Purpose::Name)).ok_or("the name of its file is not known")?,
            false,
        )
    } else if reference.is_empty() {
        return Err("it names no file".into());
    } else {
        let connection = connection::find(lowering, reference);
        (connection.file(lowering)?, matches!(connection.get("FileUsageType"), "2" | "3"))
    };
    let has_no_extension = !path.rsplit('/').next().unwrap_or_default().contains(['.', '$', '*']);
    Ok((path, is_folder || has_no_extension))
}

/// Reads a file, whatever it holds.
pub(super) fn read(lowering: &mut Lowering<'_>, path: String) -> StepId {
    lowering.read(Dataset::file(path), vec![(Column::WILDCARD.to_owned(), Column::named(Column::WILDCARD))])
}

fn delete(lowering: &mut Lowering<'_>, path: String) -> StepId {
    lowering.rows = Rows::default();
    lowering.write(Dataset::file(path), WriteMode::Delete, Vec::new())
}

pub(super) fn bulk_insert<'a>(lowering: &mut Lowering<'a>, task: &'a Task<'a>) -> Outcome {
    let data = data(task)?;
    let table = lowering.tool.setting("DestinationTableName", data.get("DestinationTableName"), Purpose::Name);
    if table.trim().is_empty() || data.get("SourceConnectionName").is_empty() {
        return Err("it names no table or no file".into());
    }
    let path = connection::find(lowering, data.get("SourceConnectionName")).file(lowering)?;
    let database = connection::find(lowering, data.get("DestinationConnectionName")).database(lowering);
    let database = Database { dialect: Some(Dialect::Tsql), ..database };
    let last = lowering.script(&database, &format!("BULK INSERT {table} FROM '{}'", path.replace('\'', "''")), &[]);
    let layout = ["FieldTerminator", "RowTerminator", "FirstRow", "LastRow", "FormatFile"];
    for name in layout.into_iter().filter(|name| !data.get(name).is_empty()) {
        keep_setting(lowering, last, &name.to_lowercase(), data.get(name));
    }
    Ok(())
}
