//! The tables, and how records become their rows. Enums are stored by their serde names, and lists as JSON.

pub(crate) mod counter;
pub(crate) mod event;
pub(crate) mod file;
pub(crate) mod flow;
pub(crate) mod flow_change;
pub(crate) mod forecast;
pub(crate) mod measurement;
pub(crate) mod multi_flow;
pub(crate) mod reoptimization;
pub(crate) mod requirement;
pub(crate) mod run;
pub(crate) mod setting;
pub(crate) mod text;
pub(crate) mod token;
pub(crate) mod unread_file;
pub(crate) mod watch;

use sea_orm::{ColumnTrait, Condition, ExprTrait};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Digest, Revision, Source, StoreError};

/// How many rows or keys go into one statement. SQLite takes 32,766 values, and PostgreSQL twice that.
pub(crate) const CHUNK: usize = 500;

/// Selects the rows that held at a revision.
pub(crate) fn holds_at(since: impl ColumnTrait, until: impl ColumnTrait, revision: Revision) -> Condition {
    Condition::all().add(since.lte(revision)).add(until.is_null().or(until.gt(revision)))
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("a record is plain data")
}

pub(crate) fn word(variant: impl Serialize) -> String {
    json(&variant).trim_matches('"').to_owned()
}

pub(crate) fn variant<T: DeserializeOwned>(word: &str) -> Result<T, StoreError> {
    Ok(serde_json::from_value(word.into())?)
}

fn source(text: &str, format: &str, dialect: Option<&str>) -> Result<Source, StoreError> {
    Ok(Source { text: Digest::parse(text)?, format: variant(format)?, dialect: dialect.map(variant).transpose()? })
}
