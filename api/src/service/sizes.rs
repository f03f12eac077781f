//! The sizes of datasets, as users give them.

use std::collections::BTreeMap;
use std::sync::Arc;

use braid_analysis::consolidation::RunTime;
use braid_analysis::cost::{DatasetStatistics, Statistics, Storage};
use braid_schema::{Dataset, DatasetKey};
use braid_store::Revision;
use serde::{Deserialize, Serialize};

use super::Service;
use super::catalog::Catalog;
use super::settings::Setting;
use crate::error::{Code, Result};

const MAX_CHANGES: usize = 100_000;
const MAX_NAME_CHARS: usize = 4096;

/// What is known of one dataset, which is named as its key is.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct DatasetSize {
    pub namespace: String,
    pub name: String,
    #[serde(default)]
    pub rows: Option<u64>,
    /// Whether every reader has to parse it, if users have said so.
    #[serde(default)]
    pub is_file: Option<bool>,
}

/// A value of `None` stays as it is, and one of `Some(None)` is forgotten.
pub(crate) struct SizeChange {
    pub dataset: String,
    pub namespace: Option<String>,
    pub rows: Option<Option<u64>>,
    pub storage: Option<Option<Storage>>,
}

impl Setting for DatasetSize {
    const KIND: &str = "dataset size";
}

impl DatasetSize {
    pub fn storage(&self) -> Option<Storage> {
        self.is_file.map(|is_file| if is_file { Storage::File } else { Storage::Table })
    }

    pub fn key(&self) -> DatasetKey {
        DatasetKey { namespace: self.namespace.clone(), name: self.name.clone() }
    }
}

fn stated(sizes: impl Iterator<Item = DatasetSize>) -> Statistics {
    let entry = |size: DatasetSize| (size.key(), DatasetStatistics { rows: size.rows, storage: size.storage() });
    sizes.map(entry).collect()
}

impl Catalog {
    /// Brings `sizes` up to date with the settings.
    pub(super) fn read_sizes(&mut self) {
        let stored = self.settings.get(DatasetSize::KIND).into_iter().flat_map(BTreeMap::values);
        self.sizes = stated(stored.filter_map(|json| serde_json::from_str(json).ok()));
    }
}

impl Service {
    /// Gives each dataset as it is afterwards. One that no flow uses yet is taken too.
    pub async fn set_dataset_sizes(self: &Arc<Self>, changes: Vec<SizeChange>) -> Result<Vec<DatasetSize>> {
        if changes.len() > MAX_CHANGES {
            return Err(Code::LimitExceeded.because(format!("give at most {MAX_CHANGES} datasets at once")));
        }
        let finding = self.with_lineage(None, move |view, _| {
            let keyed = |change: SizeChange| {
                let (name, namespace) = (&change.dataset, change.namespace.as_deref());
                Ok((key_of(name, namespace, &view.index.find(name, namespace))?, change))
            };
            changes.into_iter().map(keyed).collect::<Result<Vec<_>>>()
        });
        let changes = finding.await??;
        let writing = self.write(move |plan| {
            let mut sizes = Vec::new();
            for (DatasetKey { namespace, name }, change) in changes {
                let key = format!("{} in {}", serde_json::Value::from(&*name), serde_json::Value::from(&*namespace));
                let old: DatasetSize = plan.setting(&key)?.unwrap_or_default();
                let is_file = change.storage.map_or(old.is_file, |storage| storage.map(|it| it == Storage::File));
                let size = DatasetSize { namespace, name, rows: change.rows.unwrap_or(old.rows), is_file };
                plan.set_setting(&key, Some(&size).filter(|size| size.rows.is_some() || size.is_file.is_some()));
                sizes.push(size);
            }
            Ok(sizes)
        });
        Ok(writing.await?.value)
    }

    /// By name, and then by namespace.
    pub async fn dataset_sizes(&self, as_of: Option<Revision>) -> Result<Vec<DatasetSize>> {
        let mut sizes: Vec<DatasetSize> = self.settings(as_of).await?.into_values().collect();
        sizes.sort_by(|a, b| (&a.name, &a.namespace).cmp(&(&b.name, &b.namespace)));
        Ok(sizes)
    }

    pub async fn is_used(&self, dataset: DatasetKey, as_of: Option<Revision>) -> Result<bool> {
        let finding = self.with_lineage(as_of, move |view, _| {
            view.index.find(&dataset.name, Some(&dataset.namespace)).iter().any(|found| found.key() == dataset)
        });
        finding.await
    }

    /// The present objective knows what runs have measured. That of an earlier revision has only its stated sizes, so
    /// that the past stays as it was.
    pub async fn run_time(&self, as_of: Option<Revision>) -> Result<Arc<RunTime>> {
        let (current, revision) = {
            let catalog = self.catalog();
            (catalog.run_time(), catalog.revision())
        };
        if as_of.is_none_or(|as_of| as_of == revision) {
            return Ok(current);
        }
        let past = Arc::new(RunTime::new(stated(self.settings(as_of).await?.into_values())));
        Ok(if past == current { current } else { past })
    }
}

/// `found` holds the datasets of that name which flows use.
pub(super) fn key_of(dataset: &str, namespace: Option<&str>, found: &[&Dataset]) -> Result<DatasetKey> {
    let is_fit = |name: &str| !name.trim().is_empty() && name.chars().count() <= MAX_NAME_CHARS;
    if !namespace.into_iter().chain([dataset]).all(is_fit) {
        return Err(
            Code::InvalidInput.because(format!("a dataset's name and namespace hold 1 to {MAX_NAME_CHARS} characters"))
        );
    }
    match found {
        [only] => Ok(only.key()),
        [] => {
            let (file, namespace) = (Dataset::file(dataset), namespace.unwrap_or(Dataset::DEFAULT_NAMESPACE));
            Ok(if namespace == file.namespace { file.key() } else { Dataset::table(namespace, dataset).key() })
        }
        several => Err(super::view::ambiguous(dataset, several)),
    }
}
