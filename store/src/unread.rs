//! The files whose last import failed or was skipped. They take no revision.

use sea_orm::sea_query::OnConflict;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder};

use crate::entity::unread_file::{Column, Entity, Model};
use crate::follow::{UNREAD, count_change};
use crate::write::{chunks, upsert};
use crate::{Store, StoreError};

impl Store {
    /// Keeps the JSON of a report for each path, or forgets it for `None`. Of two changes to a path the later counts.
    pub async fn put_unread_files(&self, changes: Vec<(String, Option<String>)>) -> Result<(), StoreError> {
        let (mut kept, mut forgotten) = (Vec::new(), Vec::new());
        for (path, report) in std::collections::BTreeMap::from_iter(changes) {
            match report {
                Some(report) => kept.push(Model { path, report }),
                None => forgotten.push(path),
            }
        }
        let (_turn, tx) = self.begin().await?;
        for paths in chunks(forgotten) {
            Entity::delete_many().filter(Column::Path.is_in(paths)).exec(&tx).await?;
        }
        upsert::<Entity>(&tx, kept, OnConflict::column(Column::Path).update_column(Column::Report).to_owned()).await?;
        count_change(&tx, UNREAD).await?;
        Ok(tx.commit().await?)
    }

    /// Paths and reports, in the order of the paths.
    pub async fn unread_files(&self) -> Result<Vec<(String, String)>, StoreError> {
        let rows = Entity::find().order_by_asc(Column::Path).all(&self.db).await?;
        Ok(rows.into_iter().map(|row| (row.path, row.report)).collect())
    }
}
