//! Copies a repository, history and all, within one kind of database or from one to the other.

use std::fs;
use std::io::ErrorKind;

use sea_orm::sea_query::Expr;
use sea_orm::{
    ConnectionTrait, DatabaseConnection, DatabaseTransaction, DbBackend, EntityTrait, ExprTrait, IntoActiveModel,
    IsolationLevel, Iterable, ModelTrait, PrimaryKeyToColumn, QueryFilter, QueryOrder, QuerySelect, QueryTrait,
    Statement, TransactionOptions, TransactionTrait,
};

use crate::entity::{self, CHUNK};
use crate::lease::exclude_others;
use crate::write::insert;
use crate::{Location, StoreError, Topic, database, migration};

/// Texts are long, so few are held at once.
const TEXTS_AT_ONCE: usize = 16;

impl Location {
    /// Copies the repository as of its latest write, whole or not at all, to a place that holds none. It takes no lock,
    /// so a server may be running. Unless both are SQLite, it must have the present format, as opening it sees to.
    pub async fn copy_to(&self, to: &Location) -> Result<(), StoreError> {
        let source = database::connect_for_copy(self).await?;
        if to.is_shared() {
            fill(&source, to).await?;
            return Ok(source.close().await?);
        }
        // SQLite would lay the log of a deleted database over the copy.
        if let Some(taken) = ["", "-wal"].map(|suffix| to.beside(suffix)).iter().find(|path| path.exists()) {
            return Err(StoreError::Exists(taken.display().to_string()));
        }
        to.create_folder()?;
        let part = Location { file: to.file.with_added_extension("part"), postgres: None };
        let discard = || ["", "-journal"].into_iter().for_each(|suffix| _ = fs::remove_file(part.beside(suffix)));
        discard();
        let copying = if self.is_shared() { fill(&source, &part).await } else { vacuum_into(&source, &part).await };
        copying.inspect_err(|_| discard()).map_err(|error| match error {
            StoreError::Full => StoreError::Io { path: to.file.clone(), cause: ErrorKind::StorageFull.into() },
            error => error,
        })?;
        // SQLite does not wait for the disk after `VACUUM INTO`.
        let syncing = fs::File::options().write(true).open(&part.file).and_then(|file| file.sync_all());
        let renaming = syncing.and_then(|()| fs::rename(&part.file, &to.file));
        renaming.inspect_err(|_| discard()).map_err(StoreError::io(&to.file))?;
        // The new name must outlast a power cut too. Not every system lets a folder be synced.
        _ = fs::File::open(to.parent()).and_then(|folder| folder.sync_all());
        Ok(source.close().await?)
    }
}

async fn vacuum_into(source: &DatabaseConnection, to: &Location) -> Result<(), StoreError> {
    let path = to.file.to_string_lossy().into_owned();
    source.execute_raw(Statement::from_sql_and_values(DbBackend::Sqlite, "VACUUM INTO ?", [path.into()])).await?;
    Ok(())
}

async fn fill(source: &DatabaseConnection, to: &Location) -> Result<(), StoreError> {
    migration::migrate(source).await?;
    let target = database::connect_for_copy(to).await?;
    migration::migrate(&target).await?;
    {
        let _alone = exclude_others(&target, Topic::Estate).await?;
        let is_postgres = source.get_database_backend() == DbBackend::Postgres;
        let snapshot = TransactionOptions {
            isolation_level: is_postgres.then_some(IsolationLevel::RepeatableRead),
            ..Default::default()
        };
        let (from, into) = (source.begin_with_options(snapshot).await?, target.begin().await?);
        macro_rules! copy {
            ($($table:ident)*) => {
                $(if entity::$table::Entity::find().one(&into).await?.is_some() {
                    return Err(StoreError::Exists(format!("a repository in {to}")));
                })*
                $(copy_rows::<entity::$table::Entity>(&from, &into).await?;)*
            };
        }
        copy!(event counter text file flow flow_change multi_flow requirement setting run measurement forecast watch
            reoptimization unread_file token);
        into.commit().await?;
    }
    Ok(target.close().await?)
}

/// Page by page, in the order of the primary key.
async fn copy_rows<E: EntityTrait>(from: &DatabaseTransaction, into: &DatabaseTransaction) -> Result<(), StoreError>
where
    E::Model: IntoActiveModel<E::ActiveModel>,
{
    let size = if E::default().table_name() == "text" { TEXTS_AT_ONCE } else { CHUNK };
    let key = || E::PrimaryKey::iter().map(PrimaryKeyToColumn::into_column);
    let mut past = None;
    loop {
        let page = key().fold(E::find(), QueryOrder::order_by_asc).apply_if(past, QueryFilter::filter::<Expr>);
        let rows = page.limit(size as u64).all(from).await?;
        let Some(last) = rows.last() else { return Ok(()) };
        past = Some(Expr::tuple(key().map(Expr::col)).gt(Expr::tuple(key().map(|it| Expr::value(last.get(it))))));
        insert::<E>(into, rows).await?;
    }
}
