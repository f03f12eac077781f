//! Erases the early versions of a flow, or all, with the texts that nothing else needs.

use std::collections::BTreeSet;

use sea_orm::sea_query::{Expr, SelectStatement};
use sea_orm::{
    ColumnTrait, ConnectionTrait, DatabaseTransaction, EntityTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait,
};

use crate::entity::{
    file, flow, flow_change, forecast, measurement, reoptimization, requirement, run, setting, text, watch, word,
};
use crate::write::chunks;
use crate::{ChangeKind, Digest, Revision, Store, StoreError};

#[derive(Debug, Clone)]
pub struct Purge {
    pub flow: String,
    /// The first version that stays, and the write that made it. `None` for a flow that is no longer in the estate.
    pub kept: Option<(i32, Revision)>,
    /// The flow's key in the log of measurements.
    pub subject: String,
    /// The kind of setting that is kept under the flow's name and tells of its versions.
    pub setting: &'static str,
}

impl Purge {
    pub(crate) async fn erase(&self, tx: &DatabaseTransaction) -> Result<(), StoreError> {
        let (version, revision) = self.kept.unwrap_or((i32::MAX, Revision::MAX));
        let versions = || flow::Column::Name.eq(&self.flow);
        let erased = flow::Entity::find().filter(versions()).filter(flow::Column::Version.lt(version)).all(tx).await?;
        flow::Entity::delete_many().filter(versions()).filter(flow::Column::Version.lt(version)).exec(tx).await?;

        let paths: BTreeSet<_> = erased.iter().map(|row| row.path.clone()).collect();
        let mut texts: BTreeSet<_> = erased.into_iter().flat_map(|row| [row.source, row.model]).collect();
        for path in paths {
            let needed =
                flow::Entity::find().filter(flow::Column::Path.eq(&path)).select_only().column(flow::Column::Source);
            let files = file::Entity::delete_many().filter(file::Column::Path.eq(&path));
            let files = files.filter(file::Column::Until.is_not_null());
            let files = files.filter(file::Column::Source.not_in_subquery(needed.into_query()));
            texts.extend(files.exec_with_returning(tx).await?.into_iter().map(|row| row.source));
        }
        for digests in chunks(texts) {
            let mut texts = text::Entity::delete_many().filter(text::Column::Digest.is_in(digests.clone()));
            for holders in [
                among::<flow::Entity>(flow::Column::Source, &digests),
                among::<flow::Entity>(flow::Column::Model, &digests),
                among::<file::Entity>(file::Column::Source, &digests),
            ] {
                texts = texts.filter(text::Column::Digest.not_in_subquery(holders));
            }
            texts.exec(tx).await?;
        }
        self.erase_history(tx, revision).await?;
        self.erase_runs(tx, version).await
    }

    async fn erase_history(&self, tx: &DatabaseTransaction, before: Revision) -> Result<(), StoreError> {
        let changes = flow_change::Entity::delete_many().filter(flow_change::Column::Flow.eq(&self.flow));
        let changes = changes.filter(flow_change::Column::Kind.ne(word(ChangeKind::Purged)));
        changes.filter(flow_change::Column::Revision.lt(before)).exec(tx).await?;
        let settings = setting::Entity::delete_many().filter(setting::Column::Kind.eq(self.setting));
        settings
            .filter(setting::Column::Key.eq(&self.flow))
            .filter(setting::Column::Until.lte(before))
            .exec(tx)
            .await?;
        let memberships = || requirement::Column::Flow.eq(&self.flow);
        let ended = requirement::Entity::delete_many().filter(memberships());
        ended.filter(requirement::Column::Until.lte(before)).exec(tx).await?;
        let lasting = requirement::Entity::update_many().filter(memberships());
        let lasting = lasting.filter(requirement::Column::Since.lt(before));
        lasting.col_expr(requirement::Column::Since, Expr::value(before)).exec(tx).await?;
        Ok(())
    }

    async fn erase_runs(&self, tx: &DatabaseTransaction, before: i32) -> Result<(), StoreError> {
        let runs = measurement::Entity::delete_many().filter(measurement::Column::Subject.eq(&self.subject));
        runs.filter(measurement::Column::Version.lt(before)).exec(tx).await?;
        let forecasts = forecast::Entity::delete_many().filter(forecast::Column::Subject.eq(&self.subject));
        forecasts.filter(forecast::Column::Version.lt(before)).exec(tx).await?;
        reoptimization::Entity::delete_many().filter(reoptimization::Column::Flow.eq(&self.flow)).exec(tx).await?;
        watch::Entity::delete_by_id(self.flow.clone()).exec(tx).await?;
        if self.kept.is_none() {
            run::Entity::delete_many().filter(run::Column::Path.eq(&self.flow)).exec(tx).await?;
        }
        Ok(())
    }
}

fn among<E: EntityTrait>(column: E::Column, digests: &[String]) -> SelectStatement {
    E::find().select_only().column(column).filter(column.is_in(digests)).into_query()
}

impl Store {
    /// The flows, and the files without one, that still have one of these texts as a source, in name order.
    pub async fn holders(&self, sources: &[Digest]) -> Result<Vec<String>, StoreError> {
        let mut holders = BTreeSet::new();
        for digests in chunks(sources.iter().map(Digest::to_string)) {
            let flows = flow::Entity::find().filter(flow::Column::Source.is_in(&digests)).all(&self.db).await?;
            let files = file::Entity::find().filter(file::Column::Source.is_in(&digests)).all(&self.db).await?;
            let paths: BTreeSet<_> = flows.iter().map(|flow| &flow.path).collect();
            holders.extend(files.into_iter().map(|file| file.path).filter(|path| !paths.contains(path)));
            holders.extend(flows.into_iter().map(|flow| flow.name));
        }
        Ok(holders.into_iter().collect())
    }

    /// Each purged flow with the last version that it had then and the purge's revision, oldest first.
    pub async fn purges(&self) -> Result<Vec<(String, i32, Revision)>, StoreError> {
        use flow_change::Column;
        let rows = flow_change::Entity::find().filter(Column::Kind.eq(word(ChangeKind::Purged)));
        let rows = rows.select_only().columns([Column::Flow, Column::Version, Column::Revision]);
        Ok(rows.order_by_asc(Column::Revision).into_tuple().all(&self.db).await?)
    }

    /// Writes SQLite's files anew, so that erased rows leave them. PostgreSQL is told to reuse their space.
    pub async fn compact(&self) -> Result<(), StoreError> {
        let _turn = self.writing.lock().await;
        if self.location().is_shared() {
            self.db.execute_unprepared(r#"VACUUM "text", "file", "flow", "run", "setting", "forecast""#).await?;
            return Ok(());
        }
        self.db.execute_unprepared("VACUUM").await?;
        let checkpoint = sea_orm::Statement::from_string(sea_orm::DbBackend::Sqlite, "PRAGMA wal_checkpoint(TRUNCATE)");
        match self.db.query_one_raw(checkpoint).await?.map(|row| row.try_get_by_index::<i32>(0)).transpose()? {
            Some(0) => Ok(()),
            _ => Err(StoreError::Database("a long read, such as a backup, keeps its old pages".to_owned())),
        }
    }
}
