//! The values that the store keeps as JSON.

use braid_store::StoreError;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::Result;

/// Braid wrote the text, so one that cannot be read is a fault of the store and not of the request.
pub(super) fn from_json<T: DeserializeOwned>(json: &str) -> Result<T> {
    Ok(serde_json::from_str(json).map_err(StoreError::from)?)
}

pub(super) fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("stored values are plain data")
}
