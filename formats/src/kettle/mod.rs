//! Pentaho Kettle (`.ktr`, `.kjb`) and Apache Hop (`.hpl`, `.hwf`).
//!
//! Hop is Kettle under new names, so one importer reads both, and a tool's own function is `kettle.*` in either.
//! [`document`] reads the file's steps and hops. [`pipeline`] then lowers a transformation through [`steps`], and
//! [`job`] lowers a job through [`entries`]. `docs/kettle.md` lists what is understood.

mod callee;
mod connection;
mod document;
mod element;
mod entries;
mod expression;
mod job;
mod lowering;
mod opaque;
mod pipeline;
mod scope;
mod steps;
#[cfg(test)]
mod tests;
mod unmodelled;

use std::collections::BTreeMap;

use braid_schema::{Diagnostic, Flow, SourceFile};

pub(crate) use self::document::{Document, Kind, Node};
pub(crate) use self::element::Element;
pub(crate) use self::opaque::names_step;
pub(crate) use self::pipeline::Layouts;
use self::scope::{Budget, Scope};
pub(crate) use self::scope::{has_variables, is_own_folder};
use crate::{Estate, Imported, xml};

pub(crate) fn import(file: &SourceFile, estate: &dyn Estate) -> Result<Imported, Diagnostic> {
    let tree = xml::parse(&file.text)?;
    let document = Document::read(&tree, file)?;
    let budget = Budget::default();
    let scope = Scope::new(file, &document, estate, &budget);
    let lowered = match document.kind {
        Kind::Pipeline => pipeline::lower(&scope)?,
        Kind::Job => job::lower(&scope)?,
    };
    let mut diagnostics = lowered.diagnostics;
    diagnostics.extend(document.diagnostics.iter().cloned());
    diagnostics.sort();
    diagnostics.dedup();
    Ok(Imported::single(lowered.flow, diagnostics))
}

/// The fields on each hop of a transformation that carries rows, by the two steps that it joins.
pub(crate) fn layouts(file: &SourceFile, document: &Document<'_>, estate: &dyn Estate) -> Layouts {
    pipeline::layouts(&Scope::new(file, document, estate, &Budget::default()))
}

/// A job as it runs for a caller that gives it these arguments.
pub(crate) fn called_job(
    file: &SourceFile,
    caller: &SourceFile,
    arguments: &[(String, String)],
    estate: &dyn Estate,
) -> Result<Flow, Diagnostic> {
    let tree = xml::parse(&file.text)?;
    let (document, budget) = (Document::read(&tree, file)?, Budget::default());
    let outer = Scope::new(caller, &document, estate, &budget);
    let arguments: BTreeMap<_, _> = arguments.iter().map(|(name, text)| (name.clone(), outer.argument(text))).collect();
    Ok(job::lower(&Scope { arguments, ..Scope::new(file, &document, estate, &budget) })?.flow)
}
