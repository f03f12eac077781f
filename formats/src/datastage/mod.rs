//! IBM DataStage: `.dsx` text, XML exports and NextGen flow JSON.
//!
//! `read` turns each syntax into a `design`, and `lowering` draws that with the meanings in `stages` and `sequence`.
//! `docs/datastage.md` lists what is understood.

mod assembly;
mod design;
mod expression;
mod library;
mod links;
mod lowering;
mod read;
mod sequence;
mod settings;
mod stages;
#[cfg(test)]
mod tests;

use braid_schema::{Diagnostic, Severity, SourceFile, TableDefinition};

use crate::{Estate, Imported, ImportedFlow};
pub(crate) use assembly::Assembly;
use design::Export;
use library::Library;
use lowering::Instance;
use read::Extent;
pub(crate) use read::record;

pub(crate) fn import(file: &SourceFile, estate: &dyn Estate) -> Result<Imported, Diagnostic> {
    let export = read::export(file, Extent::All)?;
    if export.designs.is_empty() {
        return Ok(Imported { flows: Vec::new(), diagnostics: vec![without_jobs(&export)?] });
    }
    let (library, mut imported) = (Library::new(file, estate), Imported::default());
    for (design, part) in export.designs.iter().zip(library::parts(file, &export)) {
        let lowered = design.as_ref().map_err(Clone::clone).and_then(|design| {
            let in_job = |problem: Diagnostic| Diagnostic {
                message: format!("the job \"{}\" is not read: {}", design.name, problem.message),
                ..problem
            };
            lowering::lower(&library, design, &Instance::default()).map_err(in_job)
        });
        match lowered {
            Ok((flow, diagnostics)) => imported.flows.push(ImportedFlow { part, flow, diagnostics }),
            Err(problem) => imported.diagnostics.push(problem),
        }
    }
    if imported.flows.is_empty() {
        return Err(imported.diagnostics.swap_remove(0));
    }
    imported.diagnostics.iter_mut().for_each(|problem| problem.severity = Severity::Warning);
    Ok(imported.with_own_variables(&file.path))
}

pub(crate) fn definitions(file: &SourceFile) -> Vec<TableDefinition> {
    read::export(file, Extent::Names).map(|export| library::publish(file, &export)).unwrap_or_default()
}

fn without_jobs(export: &Export) -> Result<Diagnostic, Diagnostic> {
    let counts = [
        (export.table_definitions, "table definition"),
        (export.parameter_sets.len(), "parameter set"),
        (export.other_definitions, "other definition"),
    ];
    let spell = |(count, what)| (count > 0).then(|| format!("{count} {what}{}", if count == 1 { "" } else { "s" }));
    let held: Vec<_> = counts.into_iter().filter_map(spell).collect();
    match (held.is_empty(), export.compiled_jobs) {
        (true, 0) => Err(Diagnostic::error("NO_FLOW", "the export holds no job")),
        (_, 0) => {
            Ok(Diagnostic::note("DEFINITIONS_ONLY", format!("the export holds no job, only {}", held.join(" and "))))
        }
        _ => Err(Diagnostic::error("NO_FLOW", "the export holds only compiled jobs; export them with their designs")),
    }
}
