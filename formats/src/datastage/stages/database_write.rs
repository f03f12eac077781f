//! What a database stage does with its rows: a write that it generates, or the user's statements for each row.

use braid_schema::{Expr, Field, Operation, Target, WriteMode};

use super::connection::{OLDER_STAGES, database, table};
use super::database::{IN_FILE, placeholders, statement};
use super::passive::target_keys;
use crate::canvas::{Database, Outcome, Rows, same_name};
use crate::datastage::design::Link;
use crate::datastage::lowering::Lowering;
use crate::datastage::settings::Settings;

const INSERT: &str = "insertstatement|sqlinsert|insert";
const UPDATE: &str = "updatestatement|sqlupdate|update";
const DELETE: &str = "deletestatement|sqldelete|delete";
const CUSTOM: &str =
    "userdefinedsql.statements|userdefined.statements|statements|customstatements|plsqlstatement|usersql";

pub(super) fn write(lowering: &mut Lowering<'_>, link: &Link, settings: &Settings) -> Outcome {
    let (database, vendor_type) = (database(lowering, settings), lowering.stage().vendor_type.to_lowercase());
    let is_connector = !OLDER_STAGES.iter().any(|it| it.eq_ignore_ascii_case(&vendor_type));
    let written = settings.text("writemode");
    let (mode, statements) = write_mode(settings, &vendor_type, is_connector);
    let action = settings.text(if is_connector { "tableaction" } else { "mode" }).trim_start_matches('_');
    let empties =
        matches!(action, "1" | "2" | "3" | "create" | "replace" | "truncate") || written == "insert_overwrite";
    let dataset = table(lowering, &database, settings);
    let given = statements.iter().map(|names| settings.text(names)).filter(|sql| !sql.is_empty());
    let given: Vec<_> = given.filter(|_| mode.is_none() || !settings.flag("generatesql")).collect();
    // A plain insert into an emptied table is one step that replaces it.
    let empties_first = empties && !(given.is_empty() && mode == Some(WriteMode::Append));
    let emptied = dataset.clone().filter(|_| empties_first).map(|dataset| {
        lowering.on(&mut Rows::default(), |lowering| lowering.write(dataset, WriteMode::Replace, Vec::new()))
    });
    if !given.is_empty() {
        if settings.flag("readfromfileinsert|readfromfileupdate|readfromfiledelete|readfromfilecustom") {
            return Err(IN_FILE.into());
        }
        return lowering.after(emptied, |lowering| {
            given.into_iter().try_for_each(|sql| for_each_row(lowering, &database, link, sql))
        });
    }
    let mode = mode.ok_or_else(|| format!("its write mode \"{written}\" is not known"))?;
    let dataset = dataset.ok_or("it names no table and no statement")?;
    let listed = settings.text("keycolumnnames|keycolumns").split(',').map(str::trim).filter(|name| !name.is_empty());
    let mut names: Vec<_> = listed.collect();
    if names.is_empty() {
        names.extend(link.columns.iter().filter(|column| column.is_key).map(|column| column.name.as_str()));
    }
    let only_inserts = statements == [INSERT];
    let mode = match mode {
        WriteMode::Append if empties => WriteMode::Replace,
        WriteMode::Upsert if only_inserts && names.is_empty() => WriteMode::Append,
        WriteMode::Append => mode,
        _ if names.is_empty() => return Err("no key finds the rows that it changes".into()),
        _ => mode,
    };
    names.retain(|_| !matches!(mode, WriteMode::Append | WriteMode::Replace));
    let keys = target_keys(lowering, names.iter().copied());
    let is_key = |field: &Field| names.iter().any(|name| same_name(name, &field.name));
    let mut fields = lowering.all_fields();
    fields.retain(|field| mode != WriteMode::Delete && !(mode == WriteMode::Update && is_key(field)));
    for field in fields.iter_mut().filter(|_| mode == WriteMode::Upsert) {
        field.insert_only = only_inserts || is_key(field);
    }
    let target = Target { dataset, mode, fields, keys, returns: Vec::new() };
    lowering.after(emptied, |lowering| lowering.then(Operation::Target(target)));
    if statements == [DELETE, INSERT] {
        lowering.keep_setting("deletes first", "true");
    }
    if mode == WriteMode::Append && matches!(written, "9" | "insert_new_rows_only") {
        lowering.keep_setting("skips duplicates", "true");
    }
    Ok(())
}

/// How a stage writes if it makes its own SQL, and the settings that may hold the user's statements instead.
fn write_mode(
    settings: &Settings,
    vendor_type: &str,
    is_connector: bool,
) -> (Option<WriteMode>, &'static [&'static str]) {
    match settings.text("writemode") {
        "" if !is_connector => {
            (settings.has("mode").then_some(WriteMode::Append), &[UPDATE, INSERT, DELETE, CUSTOM, "fullgeneratedsql"])
        }
        "" | "0" | "insert" | "insert_overwrite" => (Some(WriteMode::Append), &[INSERT]),
        "1" | "update" | "update_statement" | "update_statement_table_action" => (Some(WriteMode::Update), &[UPDATE]),
        "2" | "delete" => (Some(WriteMode::Delete), &[DELETE]),
        "3" | "insert_then_update" | "insert_update" => (Some(WriteMode::Upsert), &[INSERT, UPDATE]),
        "4" | "update_then_insert" | "merge" => (Some(WriteMode::Upsert), &[UPDATE, INSERT]),
        "5" | "delete_then_insert" | "delete_insert" => (Some(WriteMode::Upsert), &[DELETE, INSERT]),
        "9" | "insert_new_rows_only" => (Some(WriteMode::Upsert), &[INSERT]),
        "6" if vendor_type.starts_with("oracle") || vendor_type.starts_with("db2") => (Some(WriteMode::Append), &[]),
        "bulk_load" => (Some(WriteMode::Append), &[]),
        _ => (None, &[CUSTOM]),
    }
}

/// A numbered placeholder is the link's column in that place. A `?` in an update takes the keys last, and in a delete
/// the keys alone.
fn for_each_row(lowering: &mut Lowering<'_>, database: &Database, link: &Link, sql: &str) -> Outcome {
    let written = statement(lowering, database, sql)?;
    let (sql, names) = placeholders(&written);
    let mut columns: Vec<_> = link.columns.iter().collect();
    match written.get(..6).filter(|_| written.contains('?')).map(str::to_lowercase).as_deref() {
        Some("update") => columns.sort_by_key(|column| column.is_key),
        Some("delete") => columns.retain(|column| column.is_key),
        _ => {}
    }
    let mut parameters = Vec::new();
    for name in &names {
        let name = match name.parse::<usize>() {
            Ok(place) => {
                &columns.get(place.wrapping_sub(1)).ok_or("its SQL has more placeholders than it has columns")?.name
            }
            Err(_) => name,
        };
        parameters.push(Expr::Outer(lowering.column(name)));
    }
    lowering.settle();
    lowering.script_for_each_row(database, &sql, &parameters);
    Ok(())
}
