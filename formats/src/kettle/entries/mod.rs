//! The meaning of each type of entry in a job. An entry's last step is the one that its hops leave from.

mod decide;
mod files;

use braid_schema::{Expr, Operation, SideEffect, WriteMode};

use super::callee;
use super::document::{Kind, Node};
use super::element::Element;
use super::expression::volatile;
use super::lowering::{Lowering, Outcome};
use super::steps::{sql, sql_text};

pub(super) fn is_start(node: &Node<'_>) -> bool {
    // Hop leaves the flag out, and has a type of its own for what Kettle calls a dummy.
    node.type_key() == "special" && node.element.flag_or("start", true) && !node.element.flag("dummy")
}

pub(super) fn lower(lowering: &mut Lowering<'_>, entry: Element<'_>) -> Outcome {
    let kind = lowering.node().type_key();
    match kind.as_str() {
        "special" if is_start(lowering.node()) => lowering.pass(SideEffect::Start),
        "special" | "dummy" | "success" | "endrepeat" => lowering.pass(SideEffect::None),
        "abort" => lowering.pass(SideEffect::Abort),
        "write_to_log" | "msgbox_info" => lowering.pass(SideEffect::Log),
        "delay" | "wait_for_file" | "join" => lowering.pass(SideEffect::Wait),
        "mail" | "snmp_trap" | "syslog" => lowering.pass(SideEffect::Notify),
        "trans" | "pipeline" => call(lowering, entry, Kind::Pipeline),
        "job" | "workflow" => call(lowering, entry, Kind::Job),
        "repeat" => {
            call(lowering, entry, if entry.word("filename").ends_with(".hwf") { Kind::Job } else { Kind::Pipeline })
        }
        "sql" => script(lowering, entry),
        "truncate_tables" => truncate(lowering, entry),
        "set_variables" => set_variables(lowering, entry),
        "create_file" | "write_to_file" | "delete_file" | "delete_files" | "delete_folders" | "create_folder" => {
            files::change(lowering, entry, &kind)
        }
        "copy_files" | "move_files" => files::copy(lowering, entry, kind == "move_files"),
        "eval_table_content" | "wait_for_sql" => decide::by_row_count(lowering, entry),
        _ => decide::by_test(lowering, entry, &kind),
    }
}

fn call(lowering: &mut Lowering<'_>, entry: Element<'_>, kind: Kind) -> Outcome {
    let mut call = callee::call(lowering, entry, kind)?;
    for parameter in entry.all("parameters/parameter") {
        let value = match parameter.text("stream_name") {
            "" => lowering.tool.scope.template(parameter.text("value")),
            field => volatile("previous_row", vec![Expr::text(field)]),
        };
        call.arguments.insert(parameter.text("name|variable").to_owned(), value);
    }
    for argument in entry.children().filter(|child| child.tag().starts_with("argument") && !child.own_text().is_empty())
    {
        call.arguments.insert(argument.tag().to_owned(), lowering.tool.scope.template(argument.own_text()));
    }
    if entry.flag("exec_per_row") {
        call.arguments.insert("kettle.for_each_row".to_owned(), Expr::TRUE);
    }
    if !entry.text("variable_name").is_empty() {
        call.arguments.insert("kettle.repeat_until".to_owned(), Expr::Variable(entry.text("variable_name").to_owned()));
    }
    lowering.then(Operation::Call(call));
    Ok(())
}

/// The SQL in the entry, or a call to the script in a file.
fn script(lowering: &mut Lowering<'_>, entry: Element<'_>) -> Outcome {
    if entry.flag("sqlfromfile") {
        if let Some(call) = callee::script(lowering, entry.text("sqlfilename"))? {
            lowering.then(Operation::Call(call));
        }
        return Ok(());
    }
    let text = sql_text::statement(lowering, entry.text("sql"), entry.flag("useVariableSubstitution"))?;
    sql::script(lowering, &text, &[]);
    Ok(())
}

fn truncate(lowering: &mut Lowering<'_>, entry: Element<'_>) -> Outcome {
    refuse_previous_rows(entry)?;
    lowering.one_after_another(entry.all("fields/field"), |lowering, field| {
        let table = lowering.table_named(field.text("schemaname"), field.text("name"));
        lowering.write(table.ok_or("it names no table")?, WriteMode::Delete, Vec::new());
        Ok(())
    })
}

fn set_variables(lowering: &mut Lowering<'_>, entry: Element<'_>) -> Outcome {
    if !entry.text("filename").is_empty() {
        return Err("it sets the variables that a file lists".into());
    }
    lowering.one_after_another(entry.all("fields/field"), |lowering, field| {
        let text = field.text("variable_value");
        let value = if entry.flag("replacevars") { lowering.tool.scope.template(text) } else { Expr::text(text) };
        lowering.set_variable(field.text("variable_name").trim(), value);
        Ok(())
    })
}

fn refuse_previous_rows(entry: Element<'_>) -> Outcome {
    if entry.flag("arg_from_previous") {
        Err("it takes its names from the rows of the entry before it".into())
    } else {
        Ok(())
    }
}
