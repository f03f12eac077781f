//! Keeps a stored file readable under limits that are not those with which it came in.

use braid_schema::{Diagnostic, Limit};
use braid_store::Source;

use crate::service::catalog::Catalog;

impl Catalog {
    /// Runs a reading of the file at a path. `incoming` is what a write brings for it, if anything.
    pub(super) fn within_limits<T>(&self, path: &str, incoming: Option<Source>, reading: impl FnOnce() -> T) -> T {
        match self.files.get(path).is_some_and(|stored| incoming.is_none_or(|source| source == stored.source)) {
            true => self.with_diagnostics(path, |diagnostics| Limit::as_stored(diagnostics, reading)),
            false => reading(),
        }
    }

    /// Whether a limit cut the stored file short, and is higher now.
    pub(super) fn has_more_room(&self, path: &str) -> bool {
        self.with_diagnostics(path, Limit::has_risen)
    }

    fn with_diagnostics<T>(&self, path: &str, job: impl FnOnce(&[&Diagnostic]) -> T) -> T {
        let (file, flows) = (self.files.get(path), self.flows_of(path));
        let own = file.into_iter().flat_map(|file| &file.diagnostics);
        job(&own.chain(flows.iter().flat_map(|flow| &flow.diagnostics)).collect::<Vec<_>>())
    }
}
