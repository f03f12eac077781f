//! What is known about the estate as a whole: the sizes of datasets, and what runs have taught.

use std::collections::BTreeMap;
use std::sync::Arc;

use braid_schema::{Dataset, DatasetKey, DatasetKind};

use super::{Engine, Lessons};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Statistics {
    /// What users say. It comes before what runs have counted.
    pub stated: Arc<BTreeMap<DatasetKey, DatasetStatistics>>,
    /// The forecasts of the rows that runs have counted.
    pub counted: Arc<BTreeMap<DatasetKey, f64>>,
    pub lessons: Arc<Lessons>,
    pub engine: Engine,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct DatasetStatistics {
    pub rows: Option<u64>,
    /// Overrides what the flows say, as for a table that is really a view over a file.
    pub storage: Option<Storage>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    /// A reader pays only for the columns that it uses.
    Table,
    /// Every reader parses every row.
    File,
}

impl Statistics {
    /// The rows of a dataset for which nobody gave a count.
    pub const DEFAULT_ROWS: u64 = 100_000;

    pub fn rows(&self, dataset: &Dataset) -> Option<f64> {
        let key = dataset.key();
        let stated = self.stated.get(&key).and_then(|known| known.rows);
        stated.map(|rows| rows as f64).or_else(|| self.counted.get(&key).copied())
    }

    pub fn storage(&self, dataset: &Dataset) -> Storage {
        let by_kind = if dataset.kind == DatasetKind::File { Storage::File } else { Storage::Table };
        self.stated.get(&dataset.key()).and_then(|known| known.storage).unwrap_or(by_kind)
    }
}

impl FromIterator<(DatasetKey, DatasetStatistics)> for Statistics {
    fn from_iter<I: IntoIterator<Item = (DatasetKey, DatasetStatistics)>>(datasets: I) -> Self {
        Self { stated: Arc::new(datasets.into_iter().collect()), ..Self::default() }
    }
}
