//! What users give besides files. A setting is written like a flow, in a revision, and has history.

use std::collections::BTreeMap;

use braid_store::Revision;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Service;
use super::catalog::Catalog;
use super::json::{from_json, to_json};
use super::write::Plan;
use crate::error::{Code, Result};

const MAX_NAME_CHARS: usize = 200;

/// A kind of setting. Its name and its JSON are part of the stored format.
pub(crate) trait Setting: Serialize + DeserializeOwned {
    /// A noun in the singular, as the history shows it: `row count`.
    const KIND: &str;
}

impl Plan<'_> {
    /// `None` removes it. Setting what is there already writes nothing.
    pub fn set_setting<T: Setting>(&mut self, key: &str, value: Option<&T>) {
        let value = value.map(to_json);
        let planned = self.write.settings.entry(T::KIND.to_owned()).or_default();
        if self.catalog.setting_json::<T>(key) == value.as_ref() {
            planned.remove(key);
        } else {
            planned.insert(key.to_owned(), value);
        }
    }

    /// As it will be after the write.
    pub fn setting<T: Setting>(&self, key: &str) -> Result<Option<T>> {
        let stored = self.catalog.setting_json::<T>(key);
        let planned = self.write.settings.get(T::KIND).and_then(|planned| planned.get(key));
        planned.map_or(stored, Option::as_ref).map(|json| from_json(json)).transpose()
    }

    /// All of a kind, as they will be after the write.
    pub fn settings<T: Setting>(&self) -> Result<BTreeMap<String, T>> {
        let stored = self.catalog.settings.get(T::KIND).into_iter().flat_map(BTreeMap::keys);
        let keys = stored.chain(self.write.settings.get(T::KIND).into_iter().flat_map(BTreeMap::keys));
        keys.filter_map(|key| Some(self.setting(key).transpose()?.map(|value| (key.clone(), value)))).collect()
    }
}

impl Catalog {
    pub fn setting<T: Setting>(&self, key: &str) -> Result<Option<T>> {
        self.setting_json::<T>(key).map(|json| from_json(json)).transpose()
    }

    pub fn settings<T: Setting>(&self) -> Result<BTreeMap<String, T>> {
        self.settings
            .get(T::KIND)
            .into_iter()
            .flatten()
            .map(|(key, json)| Ok((key.clone(), from_json(json)?)))
            .collect()
    }

    fn setting_json<T: Setting>(&self, key: &str) -> Option<&String> {
        self.settings.get(T::KIND)?.get(key)
    }
}

impl Service {
    /// As it is now, or as it was at a revision.
    pub async fn setting<T: Setting>(&self, key: &str, as_of: Option<Revision>) -> Result<Option<T>> {
        let json = match as_of {
            Some(revision) => self.store.setting(T::KIND, key, revision).await?,
            None => self.catalog().setting_json::<T>(key).cloned(),
        };
        json.map(|json| from_json(&json)).transpose()
    }

    /// All of a kind, as they are now or were at a revision.
    pub async fn settings<T: Setting>(&self, as_of: Option<Revision>) -> Result<BTreeMap<String, T>> {
        let stored = match as_of {
            Some(revision) => self.store.settings(Some(T::KIND), revision).await?.remove(T::KIND),
            None => self.catalog().settings.get(T::KIND).cloned(),
        };
        stored.into_iter().flatten().map(|(key, json)| Ok((key, from_json(&json)?))).collect()
    }
}

/// Checks the name that a user gives to a lifter or a multi-flow, which becomes the key of a setting.
pub(super) fn check_name(name: &str, noun: &str) -> Result<()> {
    if name.trim().is_empty() || name.chars().count() > MAX_NAME_CHARS || name.contains(char::is_control) {
        let rule = format!("a {noun}'s name is one line of 1 to {MAX_NAME_CHARS} characters");
        return Err(Code::InvalidInput.because(rule));
    }
    Ok(())
}
