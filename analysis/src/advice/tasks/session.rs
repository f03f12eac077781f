//! Finds the steps that read what earlier statements left in their database session, which no dataset shows.

use braid_schema::{Expr, Step};

/// Without the name of their dialect: `@@ROWCOUNT` is `tsql.rowcount()`.
const WITHOUT_ARGUMENTS: &[&str] = &[
    "changes",
    "error",
    "fetch_status",
    "found_rows",
    "identity",
    "identity_val_local",
    "last_insert_rowid",
    "lastval",
    "row_count",
    "rowcount",
    "rowcount_big",
    "scope_identity",
    "total_changes",
];
const WITH_ARGUMENTS: &[&str] = &["currval", "ident_current", "last_insert_id", "last_query_id"];
/// Names that no column answers to, as in `SQL%ROWCOUNT`.
const NAMES: &[&str] =
    &["activity_count", "found", "notfound", "row_count", "rowcount", "sqlcode", "sqlerrm", "sqlrowcount", "sqlstate"];

pub(super) fn reads_session(step: &Step) -> bool {
    !step.disabled && step.operation.subexpressions().any(is_session_state)
}

fn is_session_state(expr: &Expr) -> bool {
    match expr {
        Expr::Function { name, arguments, .. } => {
            let name = name.rsplit_once('.').map_or(name.as_str(), |(_, own)| own);
            WITH_ARGUMENTS.contains(&name) || (arguments.is_empty() && WITHOUT_ARGUMENTS.contains(&name))
        }
        Expr::Unknown { text, .. } => NAMES.iter().any(|name| text.eq_ignore_ascii_case(name)),
        _ => false,
    }
}
