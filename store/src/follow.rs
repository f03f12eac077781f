//! Tells a process what the others on its database have done.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use sea_orm::sea_query::{Expr, OnConflict};
use sea_orm::{
    ColumnTrait, ConnectionTrait, DatabaseTransaction, EntityTrait, ExprTrait, IntoActiveModel, QueryFilter,
    QuerySelect, Statement,
};

use crate::database::PATIENCE;
use crate::entity::{counter, file, flow, multi_flow, setting};
use crate::{Event, Revision, Store, StoreError, Write};

/// How far the log is, and how often each thing that takes no revision has changed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Head {
    pub revision: Revision,
    pub forecasts: i64,
    pub unread: i64,
    pub tokens: i64,
}

pub(crate) const FORECASTS: &str = "forecasts";
pub(crate) const UNREAD: &str = "unread";
pub(crate) const TOKENS: &str = "tokens";

impl Store {
    /// One statement, since every request to a shared database begins with it.
    pub async fn head(&self) -> Result<Head, StoreError> {
        let sql = "SELECT name, count FROM counter UNION ALL SELECT '', COALESCE(MAX(revision), 0) FROM event";
        let asking = self.db.query_all_raw(Statement::from_string(self.db.get_database_backend(), sql));
        let rows = if self.location().is_shared() {
            tokio::time::timeout(PATIENCE, asking).await.map_err(|_| StoreError::silent())?
        } else {
            asking.await
        };
        let mut head = Head::default();
        for row in rows? {
            let count: i64 = row.try_get_by_index(1)?;
            match &*row.try_get_by_index::<String>(0)? {
                "" => head.revision = count as Revision,
                FORECASTS => head.forecasts = count,
                UNREAD => head.unread = count,
                TOKENS => head.tokens = count,
                _ => {}
            }
        }
        Ok(head)
    }

    /// What a revision changed, as far as the present state of the estate goes: without texts and memberships.
    pub async fn written(&self, revision: Revision) -> Result<(Write, Event), StoreError> {
        let lost = || StoreError::Damaged(format!("the log lacks revision {revision}"));
        let event = self.event(revision).await?.ok_or_else(lost)?;
        let mut write = Write { revision, changes: self.changes(revision).await?, ..Write::default() };
        write.files = self.ended::<file::Entity, _>(file::Column::Path, file::Column::Until, revision).await?;
        for row in file::Entity::find().filter(file::Column::Since.eq(revision)).all(&self.db).await? {
            let file = row.into_record()?;
            write.files.insert(file.path.clone(), Some(Arc::new(file)));
        }
        write.flows = self.ended::<flow::Entity, _>(flow::Column::Name, flow::Column::Until, revision).await?;
        let rows = flow::Entity::find().filter(flow::Column::Since.eq(revision)).all(&self.db).await?;
        write
            .flows
            .extend(self.with_models(rows, HashMap::new()).await?.into_iter().map(|it| (it.name.clone(), Some(it))));
        for row in multi_flow::Entity::find().filter(multi_flow::Column::Revision.eq(revision)).all(&self.db).await? {
            let stored = self.multi_flow(&row.name, row.version).await?;
            write.multi_flows.extend(stored.map(|stored| (row.name, Arc::new(stored))));
        }
        let touched = setting::Column::Since.eq(revision).or(setting::Column::Until.eq(revision));
        for row in setting::Entity::find().filter(touched).all(&self.db).await? {
            let value = write.settings.entry(row.kind).or_default().entry(row.key).or_default();
            if row.since == revision {
                *value = Some(row.value);
            }
        }
        Ok((write, event))
    }

    async fn ended<E: EntityTrait, T>(
        &self,
        key: E::Column,
        until: E::Column,
        revision: Revision,
    ) -> Result<BTreeMap<Arc<str>, Option<T>>, StoreError> {
        let keys = E::find().select_only().column(key).filter(until.eq(revision)).into_tuple::<String>();
        Ok(keys.all(&self.db).await?.into_iter().map(|key| (key.into(), None)).collect())
    }
}

/// Gives the counter's new value. Its row stays locked to the end of the transaction, so values show in their order.
pub(crate) async fn count_change(tx: &DatabaseTransaction, name: &str) -> Result<i64, StoreError> {
    use counter::{Column, Entity, Model};
    let mut add = OnConflict::column(Column::Name);
    add.value(Column::Count, Expr::col((Entity, Column::Count)).add(1));
    let first = Model { name: name.to_owned(), count: 1 }.into_active_model();
    Ok(Entity::insert(first).on_conflict(add).exec_with_returning(tx).await?.count)
}
