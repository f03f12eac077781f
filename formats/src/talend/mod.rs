//! Talend jobs and joblets (`.item`), and the `.properties` files that give them their ids.
//!
//! [`job`] reads a file's components and links, and [`wiring`] works out the order in which they run. [`lowering`] then
//! turns each into steps through [`components`], whose settings are [`java`]. `docs/talend.md` lists what is understood.

mod components;
mod fields;
mod idle;
mod java;
mod job;
mod links;
mod lowering;
mod node;
mod opaque;
mod repository;
mod schema;
pub(crate) mod stored;
#[cfg(test)]
mod tests;
mod wiring;

use braid_schema::{Diagnostic, SourceFile};

use self::job::Job;
use self::lowering::Budget;
pub(crate) use self::node::from_hex;
use self::repository::Properties;
pub(crate) use self::repository::definitions;
pub use self::repository::earlier_versions;
use crate::{Estate, Imported, xml};

pub(crate) fn import(file: &SourceFile, estate: &dyn Estate) -> Result<Imported, Diagnostic> {
    let tree = xml::parse(&file.text)?;
    if let Some(properties) = Properties::read(&tree) {
        let message = format!("the file holds only the id and description of the job \"{}\"", properties.label);
        return Ok(Imported { flows: Vec::new(), diagnostics: vec![Diagnostic::note("DEFINITIONS_ONLY", message)] });
    }
    let job = Job::read(&tree, file, estate)?;
    let (mut flow, diagnostics) = lowering::lower(&job, file, estate, &Budget::default(), 0)?;
    // A job hands its context on to those that it runs, but never its `globalMap`.
    let context = flow.parameters.clone();
    crate::canvas::confine_variables(&mut [&mut flow], &file.path, |name| !context.contains_key(name));
    Ok(Imported::single(flow, diagnostics))
}
