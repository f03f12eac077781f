//! Opens a repository's database.

use std::fs::File;
use std::io::ErrorKind;
use std::time::Duration;

use sea_orm::sqlx::postgres::PgConnectOptions;
use sea_orm::sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqliteSynchronous};
use sea_orm::sqlx::{Connection, PgConnection};
use sea_orm::{ConnectOptions, Database, DatabaseConnection, DbErr, RuntimeErr};
use sea_orm_migration::SchemaManager;
use tokio::sync::Mutex;

use crate::lease::Turns;
use crate::location::Lock;
use crate::{Location, StoreError, migration};

/// How long PostgreSQL may take to give a connection, or to say how far its log is.
pub(crate) const PATIENCE: Duration = Duration::from_secs(5);

/// One process's hold on a repository.
pub struct Store {
    pub(crate) db: DatabaseConnection,
    location: Location,
    lock: Lock,
    /// Held through a transaction. SQLite takes one at a time, and fails one that has waited for seconds.
    pub(crate) writing: Mutex<()>,
    pub(crate) turns: Turns,
}

impl Store {
    /// Creates the repository if it is new, and migrates it if it is old.
    pub async fn open(location: &Location) -> Result<Self, StoreError> {
        let (location, lock) = location.claim()?;
        let db = connect(&location).await?;
        migration::migrate(&db).await?;
        Ok(Self { db, location, lock, writing: Mutex::default(), turns: Turns::default() })
    }

    /// With the files that this process has taken.
    pub fn location(&self) -> &Location {
        &self.location
    }

    /// Leaves a server's address for the processes that find the repository locked.
    pub fn announce(&self, url: &str) -> Result<(), StoreError> {
        self.lock.announce(url)
    }

    /// Folds SQLite's write-ahead log into the database file.
    pub async fn close(&self) -> Result<(), StoreError> {
        Ok(self.db.close_by_ref().await?)
    }
}

impl Location {
    /// Whether it holds a repository.
    pub async fn exists(&self) -> Result<bool, StoreError> {
        if !self.is_shared() {
            return Ok(self.file.exists());
        }
        let db = connect(self).await?;
        let exists = SchemaManager::new(&db).has_table("flow_change").await?;
        db.close().await?;
        Ok(exists)
    }

    /// Whether nobody can write to its SQLite file, and the file holds all. The log is looked for first, since closing a
    /// file ends the locks that this process's connections have on it.
    fn is_frozen(&self) -> bool {
        let is_on_read_only_disk = || {
            File::options().append(true).open(&self.file).is_err_and(|it| it.kind() == ErrorKind::ReadOnlyFilesystem)
        };
        !self.beside("-wal").exists()
            && (self.file.metadata().is_ok_and(|it| it.permissions().readonly()) || is_on_read_only_disk())
    }
}

async fn connect(location: &Location) -> Result<DatabaseConnection, StoreError> {
    connect_with(location, |sqlite| sqlite.journal_mode(SqliteJournalMode::Wal)).await
}

/// Leaves SQLite's journal mode alone, so that a source is not written to, and a new file is whole once it commits. With
/// a write-ahead log it would be whole only after closing, which keeps quiet about a full disk.
pub(crate) async fn connect_for_copy(location: &Location) -> Result<DatabaseConnection, StoreError> {
    let is_frozen = location.is_frozen();
    connect_with(location, move |sqlite| sqlite.immutable(is_frozen)).await
}

async fn connect_with(
    location: &Location,
    adapt: impl Fn(SqliteConnectOptions) -> SqliteConnectOptions + Send + Sync + 'static,
) -> Result<DatabaseConnection, StoreError> {
    let mut options = match &location.postgres {
        Some(postgres) => {
            try_once(&postgres.url).await?;
            let mut options = ConnectOptions::new(&postgres.url);
            options.max_connections(16).acquire_timeout(PATIENCE).set_application_name("braid");
            options
        }
        None => {
            // The path is set apart from the URL, in which `?` and `%` would have a meaning.
            let (path, mut options) = (location.file.clone(), ConnectOptions::new("sqlite://braid.db"));
            options.max_connections(4).acquire_timeout(Duration::from_secs(600)).map_sqlx_sqlite_opts(move |sqlite| {
                adapt(sqlite.filename(&path).create_if_missing(true).synchronous(SqliteSynchronous::Full))
            });
            options
        }
    };
    options.sqlx_logging(false);
    Ok(Database::connect(options).await?)
}

/// A pool that cannot connect says only that it timed out. One connection says why.
async fn try_once(url: &str) -> Result<(), StoreError> {
    let options: PgConnectOptions = url.parse().map_err(|_| StoreError::MalformedUrl)?;
    let trying = async { PgConnection::connect_with(&options).await?.close().await };
    let outcome = tokio::time::timeout(PATIENCE, trying).await.map_err(|_| StoreError::silent())?;
    Ok(outcome.map_err(|error| DbErr::Conn(RuntimeErr::SqlxError(error.into())))?)
}
