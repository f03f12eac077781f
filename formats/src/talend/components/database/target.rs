//! Components that change a table.

use std::collections::{HashMap, HashSet};

use braid_schema::{Column, Expr, Field, Operation, Operator, Target, TargetKey, WriteMode};

use super::connection;
use crate::canvas::expression::{choose, now};
use crate::canvas::{Outcome, Unsupported};
use crate::talend::components::file_change::object;
use crate::talend::java::text::file;
use crate::talend::java::volatile;
use crate::talend::lowering::Lowering;
use crate::talend::node::{Node, is_blank};
use crate::talend::schema::Declared;

/// The actions that leave a row as it is if its key is there.
const INSERTS_IF_ABSENT: &[&str] = &["INSERT_IGNORE", "IGNORE", "INSERT_IF_NOT_EXIST"];

pub(in crate::talend::components) fn write(lowering: &mut Lowering<'_>, node: &Node<'_>) -> Outcome {
    lowering.need_main(node);
    change_table(lowering, node)
}

/// `tCreateTable`, which leaves a table that is there as it is, or drops it first.
pub(in crate::talend::components) fn create(lowering: &mut Lowering<'_>, node: &Node<'_>) -> Outcome {
    let dataset = connection(lowering, node).table(lowering, node)?;
    let keeps = node.first(&["TABLEACTION", "TABLE_ACTION"]).contains("NOT_EXIST");
    lowering.write(dataset, if keeps { WriteMode::Append } else { WriteMode::Replace }, Vec::new());
    Ok(())
}

/// Loads a file, whose fields are those of the schema.
pub(in crate::talend::components) fn load(lowering: &mut Lowering<'_>, node: &Node<'_>) -> Outcome {
    let dataset = match node.first(&["FILENAME", "DATA"]) {
        "" if !is_blank(node.get("BUCKET")) => file(&object(lowering, node)?),
        code => lowering.file_named(code)?,
    };
    if node.columns().is_empty() {
        return Err("it has no schema".into());
    }
    lowering.read_schema(dataset, node.columns().iter().map(Declared::field).collect());
    change_table(lowering, node)
}

pub(super) fn empties_table(node: &Node<'_>) -> bool {
    node.flag("CLEAR_TABLE") || !matches!(node.get("TABLE_ACTION"), "" | "NONE" | "CREATE_IF_NOT_EXISTS")
}

fn change_table(lowering: &mut Lowering<'_>, node: &Node<'_>) -> Outcome {
    if node.flag("USE_FIELD_OPTIONS") && !node.stored.is_empty() {
        return Err("its options for single fields are not read".into());
    }
    let dataset = connection(lowering, node).table(lowering, node)?;
    let action = node.get("DATA_ACTION").to_uppercase();
    let mode = write_mode(node, &action)?;
    let never_updates = INSERTS_IF_ABSENT.contains(&action.as_str());
    let options = node.table_if("USE_FIELD_OPTIONS", "FIELD_OPTIONS");
    let options: HashMap<_, _> = options.iter().map(|line| (line.get("SCHEMA_COLUMN"), line)).collect();
    let is_keyed = !matches!(mode, WriteMode::Append | WriteMode::Replace);
    let chosen_key = Some(node.get("UPSERT_KEY")).filter(|_| action == "UPSERT" && !node.flag("USE_SCHEMA_KEYS"));
    let operator = if node.flag("SUPPORT_NULL_WHERE") { Operator::NotDistinct } else { Operator::Equal };
    let (mut fields, mut keys) = (Vec::new(), Vec::new());
    for column in node.columns() {
        let name = if column.is_dynamic() { Column::WILDCARD } else { column.stored_name };
        let value = lowering.field(column.name);
        let (is_key, updates, inserts) = match (options.get(column.name), chosen_key) {
            (Some(line), _) => {
                let key = if mode == WriteMode::Delete { "DELETE_KEY" } else { "UPDATE_KEY" };
                (line.flag(key), line.flag("UPDATABLE"), line.flag("INSERTABLE"))
            }
            (None, Some(key)) => (key.eq_ignore_ascii_case(column.name), !key.eq_ignore_ascii_case(column.name), true),
            (None, None) => (column.is_key, !column.is_key, true),
        };
        let is_identity = node.flag("SPECIFY_IDENTITY_FIELD") && node.get("IDENTITY_FIELD") == column.name;
        let inserts = inserts && (!is_identity || node.flag("IDENTITY_INSERT"));
        keys.extend((is_key && is_keyed).then(|| TargetKey { name: name.to_owned(), operator, value: value.clone() }));
        let is_written = match mode {
            WriteMode::Append | WriteMode::Replace => inserts,
            WriteMode::Upsert => inserts || updates,
            WriteMode::Update => updates,
            WriteMode::Delete => false,
        };
        let insert_only = mode == WriteMode::Upsert && (never_updates || !updates);
        fields.extend(is_written.then(|| Field { insert_only, ..Field::new(name, value) }));
    }
    if mode != WriteMode::Delete {
        add_sql_columns(lowering, node, &mut fields)?;
    }
    let step = lowering.then(Operation::Target(Target { dataset, mode, fields, keys, returns: Vec::new() }));
    if is_keyed && empties_table(node) {
        lowering.keep_setting(step, "table_action", "empty first");
    }
    for line in node.table("DUPLICATED_KEYS").iter().filter(|_| action == "INSERT_ON_DUPLICATE_KEY_UPDATE") {
        lowering.keep_setting(step, &format!("on duplicate {}", line.get("DUPLICATED_KEY")), line.get("VALUE"));
    }
    Ok(())
}

fn write_mode(node: &Node<'_>, action: &str) -> Result<WriteMode, Unsupported> {
    Ok(match action {
        "TRUNCATE" => WriteMode::Replace,
        "" | "INSERT" | "APPEND" | "SINGLE_INSERT" if empties_table(node) => WriteMode::Replace,
        "" | "INSERT" | "APPEND" | "SINGLE_INSERT" => WriteMode::Append,
        "UPDATE" => WriteMode::Update,
        "DELETE" => WriteMode::Delete,
        // For SQL*Loader it means to empty the table.
        "REPLACE" if node.vendor_type.contains("Oracle") => WriteMode::Replace,
        "INSERT_OR_UPDATE" | "UPDATE_OR_INSERT" | "INSERT_ON_DUPLICATE_KEY_UPDATE" | "REPLACE" | "UPSERT" => {
            WriteMode::Upsert
        }
        _ if INSERTS_IF_ABSENT.contains(&action) => WriteMode::Upsert,
        other => return Err(format!("it has the unknown action \"{other}\"").into()),
    })
}

/// The additional columns, whose values are SQL. One may take the place of a column, whose value is then its `?`.
fn add_sql_columns(lowering: &mut Lowering<'_>, node: &Node<'_>, fields: &mut Vec<Field>) -> Outcome {
    for line in node.table("ADD_COLS") {
        let name = lowering.name(line.get("NAME")).unwrap_or_else(|| line.get("NAME").to_owned());
        let (sql, mut reads) = (lowering.sql(line.get("SQL"))?, Vec::new());
        if line.get("POS") == "REPLACE" {
            let replaced = node.columns().iter().find(|column| column.name == line.get("REFCOL"));
            fields.retain(|field| replaced.is_none_or(|column| field.name != column.stored_name));
            reads.extend(sql.text.contains('?').then(|| lowering.field(line.get("REFCOL"))));
        }
        let value = match sql.text.trim().to_lowercase().as_str() {
            "?" if reads.len() == 1 => reads.remove(0),
            "now()" | "sysdate" | "getdate()" | "current_timestamp" => now(),
            _ => lowering.unknown(&sql.text, [reads, sql.computed].concat()),
        };
        fields.push(Field::new(name, value));
    }
    Ok(())
}

/// A slowly changing dimension. Type 0 and type 2 columns never change in a row: a change of the latter makes a new one.
pub(in crate::talend::components) fn dimension(lowering: &mut Lowering<'_>, node: &Node<'_>) -> Outcome {
    lowering.need_main(node);
    let dataset = connection(lowering, node).table(lowering, node)?;
    let stored: HashMap<_, _> = node.columns().iter().map(|column| (column.name, column.stored_name)).collect();
    let stored = |name: &str| stored.get(name).map_or(name, |stored| stored).to_owned();
    let (mut fields, mut keys, mut versioned, mut seen) = (Vec::new(), Vec::new(), Vec::new(), HashSet::new());
    let mut put = |name: String, value, insert_only| {
        fields.extend((!name.is_empty() && seen.insert(name.clone())).then_some(Field { name, value, insert_only }));
    };
    let operator = if node.flag("SOURCE_KEY_INC_NULL") { Operator::NotDistinct } else { Operator::Equal };
    for line in node.table("SOURCE_KEYS") {
        let (name, value) = (stored(line.get("NAME")), lowering.field(line.get("NAME")));
        keys.push(TargetKey { name: name.clone(), operator, value: value.clone() });
        put(name, value, true);
    }
    for level in ["L0", "L1", "L2"] {
        for line in node.table_if(&format!("USE_{level}"), &format!("{level}_FIELDS")) {
            let value = lowering.field(line.get("NAME"));
            versioned.extend((level == "L2").then(|| value.clone()));
            put(stored(line.get("NAME")), value, level != "L1");
        }
    }
    for line in node.table_if("USE_L3", "L3_FIELDS") {
        let value = lowering.field(line.get("CURRENT_VALUE"));
        put(stored(line.get("PREV_VALUE")), volatile("value_before", vec![value.clone()]), false);
        put(stored(line.get("CURRENT_VALUE")), value, false);
    }
    put(stored(node.get("SURROGATE_KEY")), surrogate_key(lowering, node)?, true);
    if node.flag("USE_L2") {
        let has_changed = volatile("has_changed", versioned);
        let is_given = node.get("L2_STARTDATE_VALUE") == "INPUT_FIELD";
        let start = if is_given { lowering.field(node.get("L2_STARTDATE_INPUT_FIELD")) } else { now() };
        let open = volatile("open_end", vec![Expr::text(node.get("L2_ENDDATE_VALUE"))]);
        put(stored(node.get("L2_ENDDATE_FIELD")), choose(has_changed.clone(), start.clone(), open), false);
        put(stored(node.get("L2_STARTDATE_FIELD")), start, true);
        if node.flag("USE_L2_VERSION") {
            let version = choose(has_changed.clone(), volatile("next_version", Vec::new()), Expr::number(1));
            put(stored(node.get("L2_VERSION_FIELD")), version, true);
        }
        if node.flag("USE_L2_ACTIVE") {
            put(stored(node.get("L2_ACTIVE_FIELD")), choose(has_changed, Expr::FALSE, Expr::TRUE), false);
        }
    }
    lowering.then(Operation::Target(Target { dataset, mode: WriteMode::Upsert, fields, keys, returns: Vec::new() }));
    Ok(())
}

fn surrogate_key(lowering: &mut Lowering<'_>, node: &Node<'_>) -> Result<Expr, Unsupported> {
    Ok(match node.get("SK_CREATION") {
        "INPUT_FIELD" => lowering.field(node.get("SK_INPUT_FIELD")),
        "ROUTINE" => lowering.java(node.get("SK_ROUTINE")),
        "DB_SEQUENCE" => {
            Expr::function("nextval", vec![Expr::text(lowering.known_name(node.get("SK_DB_SEQUENCE"), "sequence")?)])
        }
        _ => volatile("next_key", Vec::new()),
    })
}
