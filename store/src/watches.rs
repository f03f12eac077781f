//! What the optimizer watches for each flow, and the log of the times that it searched again. Neither takes a revision.

use sea_orm::sea_query::OnConflict;
use sea_orm::{ColumnTrait, EntityTrait, PaginatorTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait};

use crate::entity::reoptimization::{self, Column};
use crate::entity::watch;
use crate::write::{insert, upsert};
use crate::{Store, StoreError};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reoptimization {
    /// Counts from 1, over all flows.
    pub id: i64,
    pub flow: String,
    /// JSON, whose meaning the service knows.
    pub event: String,
}

impl Store {
    /// Replaces a flow's state and logs its events, all or none.
    pub async fn put_watch(&self, flow: &str, state: String, events: Vec<String>) -> Result<(), StoreError> {
        let (_turn, tx) = self.begin().await?;
        let replace = OnConflict::column(watch::Column::Flow).update_column(watch::Column::State).to_owned();
        upsert::<watch::Entity>(&tx, vec![watch::Model { flow: flow.to_owned(), state }], replace).await?;
        let last = reoptimization::Entity::find().order_by_desc(Column::Id).one(&tx).await?.map_or(0, |row| row.id);
        let row = |(event, id)| reoptimization::Model { id, flow: flow.to_owned(), event };
        insert::<reoptimization::Entity>(&tx, events.into_iter().zip(last + 1..).map(row).collect::<Vec<_>>()).await?;
        Ok(tx.commit().await?)
    }

    pub async fn watch(&self, flow: &str) -> Result<Option<String>, StoreError> {
        Ok(watch::Entity::find_by_id(flow.to_owned()).one(&self.db).await?.map(|row| row.state))
    }

    /// The latest events first, and the number of all those of the flow or the estate.
    pub async fn reoptimizations(
        &self,
        flow: Option<&str>,
        limit: usize,
    ) -> Result<(Vec<Reoptimization>, usize), StoreError> {
        let all = reoptimization::Entity::find().apply_if(flow, |rows, flow| rows.filter(Column::Flow.eq(flow)));
        let total = all.clone().count(&self.db).await?;
        let page = all.order_by_desc(Column::Id).limit(limit as u64).all(&self.db).await?.into_iter();
        let event = |reoptimization::Model { id, flow, event }| Reoptimization { id, flow, event };
        Ok((page.map(event).collect(), total as usize))
    }
}
