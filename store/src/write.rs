//! One write: one transaction, with its rows and its entry in the log.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use chrono::{DateTime, Utc};
use sea_orm::sea_query::{Expr, OnConflict};
use sea_orm::{
    ColumnTrait, DatabaseTransaction, EntityTrait, IntoActiveModel, QueryFilter, SqliteTransactionMode,
    TransactionOptions, TransactionTrait,
};
use tokio::sync::MutexGuard;

use crate::entity::{CHUNK, event, file, flow, flow_change, multi_flow, requirement, setting, text};
use crate::{
    Digest, Event, FlowChange, Purge, Revision, Settings, Store, StoreError, StoredFile, StoredFlow, StoredMultiFlow,
};

/// Everything that one revision changes. `None` removes a file, a flow or a setting.
#[derive(Debug, Default)]
pub struct Write {
    /// The one after the latest.
    pub revision: Revision,
    pub summary: String,
    pub author: Option<String>,
    /// The sources and models that the files and flows name, unless they are stored already.
    pub texts: HashMap<Digest, String>,
    pub files: BTreeMap<Arc<str>, Option<Arc<StoredFile>>>,
    pub flows: BTreeMap<Arc<str>, Option<Arc<StoredFlow>>>,
    pub multi_flows: BTreeMap<String, Arc<StoredMultiFlow>>,
    pub settings: Settings<Option<String>>,
    /// For each of those multi-flows, the flows that join it (true) or leave it.
    pub memberships: BTreeMap<String, BTreeMap<Arc<str>, bool>>,
    pub changes: Vec<FlowChange>,
    pub purge: Option<Purge>,
}

impl Write {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
            && self.purge.is_none()
            && self.flows.is_empty()
            && self.multi_flows.is_empty()
            && self.settings.values().all(BTreeMap::is_empty)
    }
}

impl Store {
    /// Puts a write on disk, whole or not at all, and takes its texts.
    pub async fn commit(&self, write: &mut Write, now: DateTime<Utc>) -> Result<Event, StoreError> {
        let (_turn, tx) = self.begin().await?;
        let revision = write.revision;
        let previous = event::Entity::find_by_id(revision - 1).one(&tx).await?;
        let at = now.timestamp_micros().max(previous.map_or(0, |event| event.at));
        let event = event::Model { revision, at, summary: write.summary.clone(), author: write.author.clone() };
        insert::<event::Entity>(&tx, [event.clone()]).await?;
        if let Some(purge) = &write.purge {
            purge.erase(&tx).await?;
        }
        put_texts(&tx, std::mem::take(&mut write.texts)).await?;
        end::<file::Entity>(&tx, file::Column::Path, file::Column::Until, write.files.keys(), revision).await?;
        insert::<file::Entity>(
            &tx,
            write.files.values().flatten().map(|it| file::Model::new(it, revision)).collect::<Vec<_>>(),
        )
        .await?;
        end::<flow::Entity>(&tx, flow::Column::Name, flow::Column::Until, write.flows.keys(), revision).await?;
        insert::<flow::Entity>(&tx, write.flows.values().flatten().map(|it| flow::Model::new(it)).collect::<Vec<_>>())
            .await?;
        insert::<flow_change::Entity>(
            &tx,
            write.changes.iter().map(|it| flow_change::Model::new(it, revision)).collect::<Vec<_>>(),
        )
        .await?;
        for multi_flow in write.multi_flows.values() {
            put_multi_flow(&tx, multi_flow, write.memberships.get(&multi_flow.name)).await?;
        }
        for (kind, values) in &write.settings {
            put_settings(&tx, kind, values, revision).await?;
        }
        tx.commit().await?;
        Ok(event.into())
    }

    pub(crate) async fn begin(&self) -> Result<(MutexGuard<'_, ()>, DatabaseTransaction), StoreError> {
        let options = TransactionOptions {
            sqlite_transaction_mode: Some(SqliteTransactionMode::Immediate),
            ..Default::default()
        };
        Ok((self.writing.lock().await, self.db.begin_with_options(options).await?))
    }
}

async fn put_texts(tx: &DatabaseTransaction, texts: HashMap<Digest, String>) -> Result<(), StoreError> {
    let rows = texts.into_iter().map(|(digest, content)| text::Model { digest: digest.to_string(), content });
    // PostgreSQL takes at most a gigabyte in one statement.
    let (long, short): (Vec<_>, Vec<_>) = rows.partition(|row| row.content.len() > 1 << 20);
    for rows in long.into_iter().map(|row| vec![row]).chain([short]) {
        upsert::<text::Entity>(tx, rows, OnConflict::column(text::Column::Digest).do_nothing().to_owned()).await?;
    }
    Ok(())
}

async fn put_multi_flow(
    tx: &DatabaseTransaction,
    multi_flow: &StoredMultiFlow,
    memberships: Option<&BTreeMap<Arc<str>, bool>>,
) -> Result<(), StoreError> {
    use requirement::Column;
    let StoredMultiFlow { name, version, revision, .. } = multi_flow;
    let row = multi_flow::Model { name: name.clone(), version: *version, revision: *revision };
    insert::<multi_flow::Entity>(tx, [row]).await?;
    let flows =
        |joins: bool| memberships.into_iter().flatten().filter(move |(_, it)| **it == joins).map(|(flow, _)| flow);
    for chunk in chunks(flows(false).map(ToString::to_string)) {
        let leaving =
            requirement::Entity::update_many().filter(Column::MultiFlow.eq(name)).filter(Column::Flow.is_in(chunk));
        leaving.filter(Column::Until.is_null()).col_expr(Column::Until, Expr::value(*revision)).exec(tx).await?;
    }
    let row = |flow: &Arc<str>| requirement::Model {
        multi_flow: name.clone(),
        flow: flow.to_string(),
        since: *revision,
        until: None,
    };
    insert::<requirement::Entity>(tx, flows(true).map(row).collect::<Vec<_>>()).await
}

async fn put_settings(
    tx: &DatabaseTransaction,
    kind: &str,
    values: &BTreeMap<String, Option<String>>,
    revision: Revision,
) -> Result<(), StoreError> {
    use setting::Column;
    for keys in chunks(values.keys().cloned()) {
        let rows = setting::Entity::update_many().filter(Column::Kind.eq(kind)).filter(Column::Key.is_in(keys));
        rows.filter(Column::Until.is_null()).col_expr(Column::Until, Expr::value(revision)).exec(tx).await?;
    }
    let rows = values.iter().filter_map(|(key, value)| {
        Some(setting::Model {
            kind: kind.to_owned(),
            key: key.clone(),
            since: revision,
            until: None,
            value: value.clone()?,
        })
    });
    insert::<setting::Entity>(tx, rows.collect::<Vec<_>>()).await
}

/// Ends the current rows with these keys.
async fn end<E: EntityTrait>(
    tx: &DatabaseTransaction,
    key: E::Column,
    until: E::Column,
    keys: impl Iterator<Item = &Arc<str>>,
    revision: Revision,
) -> Result<(), StoreError> {
    for chunk in chunks(keys.map(ToString::to_string)) {
        let rows = E::update_many().filter(key.is_in(chunk)).filter(until.is_null());
        rows.col_expr(until, Expr::value(revision)).exec(tx).await?;
    }
    Ok(())
}

pub(crate) async fn insert<E: EntityTrait>(
    tx: &DatabaseTransaction,
    rows: impl IntoIterator<Item = E::Model>,
) -> Result<(), StoreError>
where
    E::Model: IntoActiveModel<E::ActiveModel>,
{
    for chunk in chunks(rows) {
        let rows: Vec<_> = chunk.into_iter().map(IntoActiveModel::into_active_model).collect();
        E::insert_many(rows).exec_without_returning(tx).await?;
    }
    Ok(())
}

/// Like [`insert`], with what to do where a key is taken.
pub(crate) async fn upsert<E: EntityTrait>(
    tx: &DatabaseTransaction,
    rows: Vec<E::Model>,
    on_conflict: OnConflict,
) -> Result<(), StoreError>
where
    E::Model: IntoActiveModel<E::ActiveModel>,
{
    for chunk in chunks(rows) {
        let rows: Vec<_> = chunk.into_iter().map(IntoActiveModel::into_active_model).collect();
        E::insert_many(rows).on_conflict(on_conflict.clone()).exec_without_returning(tx).await?;
    }
    Ok(())
}

pub(crate) fn chunks<T>(items: impl IntoIterator<Item = T>) -> Vec<Vec<T>> {
    let mut items = items.into_iter().peekable();
    std::iter::from_fn(|| items.peek().is_some().then(|| items.by_ref().take(CHUNK).collect())).collect()
}
