//! Outside formats, read into the flow model or written from it.
//!
//! Bytes become a [`SourceFile`] through [`recognize`], and that becomes flows through [`import`].

pub mod archive;
pub mod bpmn;
mod canvas;
pub mod connections;
mod datastage;
mod dbt;
pub mod dbt_export;
mod estate;
mod graph;
mod informatica;
mod json;
mod kettle;
pub mod kettle_export;
pub mod layout;
pub mod openlineage;
mod recognize;
mod secrets;
mod sql;
pub mod sql_export;
mod ssis;
pub mod talend;
pub mod xlm;
mod xml;

use braid_schema::{Diagnostic, Flow, Format, SourceFile, TableDefinition, native};
pub use estate::{Estate, FileSet, file_key, table_key};
pub use recognize::{Unreadable, file_too_large, recognize, recognize_text};

/// Of a file in an estate.
pub const MAX_PATH_BYTES: usize = 1024;

/// What was understood of a file.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Imported {
    /// Each is valid. A file of definitions alone has none.
    pub flows: Vec<ImportedFlow>,
    /// Those that belong to no one flow.
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ImportedFlow {
    /// What follows `#` in the flow's name, in a file that holds several.
    pub part: Option<String>,
    pub flow: Flow,
    pub diagnostics: Vec<Diagnostic>,
}

/// Reads a file's flows, with what the estate defines. `Err` means that nothing could be read.
pub fn import(file: &SourceFile, estate: &dyn Estate) -> Result<Imported, Diagnostic> {
    let mut imported = read(file, estate)?;
    imported.leave_out_oversized()?;
    imported.flows.iter_mut().for_each(|it| estate.identify(&mut it.flow, &file.path));
    Ok(imported)
}

fn read(file: &SourceFile, estate: &dyn Estate) -> Result<Imported, Diagnostic> {
    match file.format {
        Format::Braid => native::read(&file.text).map(|flow| Imported::single(flow, Vec::new())),
        Format::Xlm => xlm::import(file),
        Format::Kettle | Format::Hop => kettle::import(file, estate),
        Format::Sql if dbt::folder::has_manifest(&file.path, estate) => {
            Ok(Imported { flows: Vec::new(), diagnostics: vec![dbt::folder::left_to_manifest()] })
        }
        Format::Sql => sql::import(file, estate).map(|mut imported| {
            imported.diagnostics.extend(dbt::folder::is_template(&file.text).then(dbt::folder::left_to_manifest));
            imported
        }),
        Format::Graph => graph::import(file),
        Format::Informatica => informatica::import(file, estate),
        Format::Datastage => datastage::import(file, estate),
        Format::Ssis => ssis::import(file, estate),
        Format::Talend => talend::import(file, estate),
        Format::Dbt => dbt::import(file, estate),
        Format::Openlineage => openlineage::import(file, estate),
    }
}

/// The tables that a file defines for others. They depend on that file alone.
pub fn definitions(file: &SourceFile) -> Vec<TableDefinition> {
    match file.format {
        Format::Sql => sql::definitions(file),
        Format::Dbt => dbt::definitions(file),
        Format::Openlineage => openlineage::definitions(file),
        Format::Informatica => informatica::definitions(file),
        Format::Datastage => datastage::definitions(file),
        Format::Ssis => ssis::definitions(file),
        Format::Talend => talend::definitions(file),
        _ => Vec::new(),
    }
}

impl Imported {
    fn single(flow: Flow, diagnostics: Vec<Diagnostic>) -> Self {
        Self { flows: vec![ImportedFlow { part: None, flow, diagnostics }], diagnostics: Vec::new() }
    }

    /// Importers count steps as they go, but not those in the bodies of calls. A file of several flows keeps the others.
    fn leave_out_oversized(&mut self) -> Result<(), Diagnostic> {
        let refusal = |it: &ImportedFlow| Flow::check_size(it.flow.step_count(), "steps").err();
        let is_alone = self.flows.len() == 1;
        for oversized in self.flows.extract_if(.., |it| refusal(it).is_some()) {
            let Some(why) = refusal(&oversized) else { continue };
            let Some(part) = oversized.part.filter(|_| !is_alone) else { return Err(why) };
            self.diagnostics.push(Diagnostic::warning(&why.code, format!("\"{part}\" is left out: {why}")));
        }
        Ok(())
    }

    /// For tools in which the variables that a flow sets are its own.
    fn with_own_variables(mut self, path: &str) -> Self {
        for ImportedFlow { part, flow, .. } in &mut self.flows {
            let name = part.as_ref().map_or_else(|| path.to_owned(), |part| format!("{path}#{part}"));
            canvas::confine_variables(&mut [flow], &name, |_| true);
        }
        self
    }
}
