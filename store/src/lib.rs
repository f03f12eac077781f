//! Braid's database, its event log and its search index. Only this crate knows sea-orm and tantivy.
//!
//! Nothing is overwritten. A row holds from the revision in `since` to just before that in `until`, so every earlier
//! state of the estate can be read back. Runs and what they measured have logs of their own, in which an entry grows
//! with the reports of its run.

mod database;
mod entity;
mod error;
mod history;
mod location;
mod maintenance;
mod measurements;
mod migration;
mod read;
mod record;
mod runs;
mod search;
mod snapshot;
mod unread;
mod watches;
mod write;

pub use database::Store;
pub use error::StoreError;
pub use location::Location;
pub use measurements::{Forecast, Measurement};
pub use record::*;
pub use runs::{RunEntry, RunPlace};
pub use search::{Checkpoint, Hit, MAX_SEARCH_WORDS, SearchIndex, snippet};
pub use snapshot::Snapshots;
pub use watches::Reoptimization;
pub use write::Write;

#[cfg(test)]
mod tests;
