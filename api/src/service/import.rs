//! What a write and a report of loose files share when they import, so that both give the same flows and failures.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use braid_formats::{Estate, Imported, ImportedFlow};
use braid_schema::{Diagnostic, SourceFile, TableDefinition};

/// A panic fails this file alone.
pub(super) fn import(file: &SourceFile, estate: &dyn Estate) -> Result<Imported, Diagnostic> {
    let outcome = catch_unwind(AssertUnwindSafe(|| braid_formats::import(file, estate)));
    outcome.unwrap_or_else(|_| Err(Diagnostic::error("INTERNAL", "a fault in Braid stopped the import")))
}

/// If reading them panics there are none. So does the import then, which reports it.
pub(super) fn definitions(file: &SourceFile) -> Vec<Arc<TableDefinition>> {
    catch_unwind(|| braid_formats::definitions(file)).unwrap_or_default().into_iter().map(Arc::new).collect()
}

pub(super) fn flow_name(path: &Arc<str>, flow: &ImportedFlow) -> Arc<str> {
    flow.part.as_ref().map_or_else(|| path.clone(), |part| format!("{path}#{part}").into())
}

/// A `#` in a path can give the flows of two files one name.
pub(super) fn name_taken(name: &str, owner: &str) -> Diagnostic {
    Diagnostic::error("NAME_TAKEN", format!("the name \"{name}\" belongs to a flow of {owner}"))
}
