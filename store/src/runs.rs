//! The log of runs. It takes no revisions, and an entry is replaced as more of its run's events come.

use sea_orm::sea_query::OnConflict;
use sea_orm::{ColumnTrait, EntityTrait, ExprTrait, PaginatorTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait};

use crate::entity::run::{self, Column};
use crate::write::{chunks, upsert};
use crate::{Store, StoreError};

/// What events have told of one run, or of a job or dataset outside any run.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RunEntry {
    /// That of the file which stands for its job or dataset.
    pub path: String,
    pub is_run: bool,
    pub place: RunPlace,
    /// JSON, whose meaning the service knows.
    pub report: String,
}

/// Where an entry stands among those of its path.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RunPlace {
    pub rank: i32,
    /// In microseconds since 1970.
    pub began: i64,
    /// No two entries of a path have the same.
    pub key: String,
    /// Entries that belong together have the same.
    pub execution: String,
}

impl Store {
    /// Puts entries on disk, all or none, each in place of the one with its path and key.
    pub async fn put_runs(&self, entries: Vec<RunEntry>) -> Result<(), StoreError> {
        let rows = entries.into_iter().map(|RunEntry { path, is_run, place, report }| {
            let RunPlace { rank, began, key, execution } = place;
            run::Model { path, key, is_run, rank, began, execution, report }
        });
        let rows = rows.collect();
        let (_turn, tx) = self.begin().await?;
        let mut replace = OnConflict::columns([Column::Path, Column::Key]);
        replace.update_columns([Column::Rank, Column::Began, Column::Execution, Column::Report]);
        upsert::<run::Entity>(&tx, rows, replace).await?;
        Ok(tx.commit().await?)
    }

    /// The reports of those of these keys that a path has.
    pub async fn run_reports(&self, path: &str, keys: Vec<String>) -> Result<Vec<String>, StoreError> {
        let mut reports = Vec::new();
        for keys in chunks(keys) {
            let rows = run::Entity::find().filter(Column::Path.eq(path)).filter(Column::Key.is_in(keys));
            reports.extend(rows.select_only().column(Column::Report).into_tuple::<String>().all(&self.db).await?);
        }
        Ok(reports)
    }

    /// The highest rank first, and within a rank the latest.
    pub async fn best_runs(&self, path: &str, limit: usize) -> Result<Vec<RunPlace>, StoreError> {
        let rows = run::Entity::find().filter(Column::Path.eq(path)).limit(limit as u64);
        let rows = rows.order_by_desc(Column::Rank).order_by_desc(Column::Began).order_by_desc(Column::Key);
        let rows = rows.select_only().columns([Column::Rank, Column::Began, Column::Key, Column::Execution]);
        let rows = rows.into_tuple().all(&self.db).await?;
        Ok(rows.into_iter().map(|(rank, began, key, execution)| RunPlace { rank, began, key, execution }).collect())
    }

    /// The reports of the runs before a time and key, the latest first, and the number of all the path's runs.
    pub async fn runs(
        &self,
        path: &str,
        before: Option<(i64, String)>,
        limit: usize,
    ) -> Result<(Vec<String>, usize), StoreError> {
        let runs = run::Entity::find().filter(Column::Path.eq(path)).filter(Column::IsRun.eq(true)).select_only();
        let total = runs.clone().column(Column::Key).count(&self.db).await?;
        let page = runs.column(Column::Report).apply_if(before, |runs, (began, key)| {
            runs.filter(Column::Began.lte(began)).filter(Column::Began.lt(began).or(Column::Key.lt(key)))
        });
        let page = page.order_by_desc(Column::Began).order_by_desc(Column::Key).limit(limit as u64);
        Ok((page.into_tuple().all(&self.db).await?, total as usize))
    }
}
