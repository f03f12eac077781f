//! Braid's database, its event log and its search index. Only this crate knows sea-orm and tantivy.
//!
//! Nothing is overwritten, and only a purge erases. A row holds from the revision in `since` to just before that in
//! `until`, so every earlier state of the estate can be read back. Runs and what they measured have logs of their own,
//! in which an entry grows with the reports of its run.

mod bulk;
mod copy;
mod database;
mod entity;
mod error;
mod follow;
mod history;
mod lease;
mod location;
mod maintenance;
mod measurements;
mod migration;
mod purge;
mod read;
mod record;
mod runs;
mod search;
mod snapshot;
mod tokens;
mod unread;
mod watches;
mod write;

pub use database::Store;
pub use error::StoreError;
pub use follow::Head;
pub use lease::{Lease, Topic};
pub use location::Location;
pub use measurements::{Forecast, Measurement};
pub use purge::Purge;
pub use record::*;
pub use runs::{RunEntry, RunPlace};
pub use search::{Checkpoint, Hit, MAX_SEARCH_WORDS, SearchIndex, snippet};
pub use snapshot::Snapshots;
pub use tokens::StoredToken;
pub use watches::Reoptimization;
pub use write::Write;

#[cfg(test)]
mod tests;
