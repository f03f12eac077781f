//! What can go wrong in the store.

use std::path::PathBuf;

use sea_orm::{DbErr, RuntimeErr, sqlx};

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("{} is in use by another process; if that is a server, reach it with --server {}", .database.display(), .server.as_deref().unwrap_or("URL"))]
    InUse { database: PathBuf, server: Option<String> },
    #[error("the repository was written by a newer release of Braid: this one does not know its migration {0}")]
    NewerFormat(String),
    #[error("{0} exists already, and a copy overwrites nothing")]
    Exists(String),
    #[error("name a database as sqlite://PATH or as postgres://USER@HOST/NAME")]
    UnsupportedDatabase,
    #[error("the database's URL is malformed; in a password, characters such as @, / and # must be percent-encoded")]
    MalformedUrl,
    #[error("the database cannot be reached: {0}")]
    Unreachable(String),
    #[error("the database's disk is full")]
    Full,
    #[error("another server wrote first, so nothing was stored: send the same again")]
    Overtaken,
    #[error("PostgreSQL takes no name that holds a NUL character or is longer than about 2,600 bytes")]
    Unstorable,
    #[error("a search holds at most {} words", crate::MAX_SEARCH_WORDS)]
    TooManyWords,
    #[error("the repository is damaged: {0}")]
    Damaged(String),
    #[error("{}: {cause}", .path.display())]
    Io { path: PathBuf, cause: std::io::Error },
    #[error("the database failed: {0}")]
    Database(String),
    #[error("the search index failed: {0}")]
    Search(String),
}

impl StoreError {
    pub(crate) fn silent() -> Self {
        Self::Unreachable(format!("it gave no answer within {} seconds", crate::database::PATIENCE.as_secs()))
    }

    pub(crate) fn io(path: impl Into<PathBuf>) -> impl FnOnce(std::io::Error) -> Self {
        move |cause| Self::Io { path: path.into(), cause }
    }
}

impl From<DbErr> for StoreError {
    fn from(error: DbErr) -> Self {
        let cause = match &error {
            DbErr::ConnectionAcquire(_) => return Self::silent(),
            DbErr::Conn(RuntimeErr::SqlxError(cause))
            | DbErr::Exec(RuntimeErr::SqlxError(cause))
            | DbErr::Query(RuntimeErr::SqlxError(cause)) => &**cause,
            _ => return Self::Database(error.to_string()),
        };
        match cause {
            sqlx::Error::PoolTimedOut => Self::silent(),
            sqlx::Error::Io(cause) => Self::Unreachable(cause.to_string()),
            sqlx::Error::Tls(cause) => Self::Unreachable(cause.to_string()),
            // PostgreSQL gives a SQLSTATE of five characters, and SQLite a shorter number.
            sqlx::Error::Database(fault) => match &*fault.code().unwrap_or_default() {
                // 4874: there is no room for the index of the write-ahead log.
                "13" | "4874" | "53100" => Self::Full,
                "22021" | "54000" => Self::Unstorable,
                "23505" if fault.table() == Some("event") => Self::Overtaken,
                code if code.starts_with("08")
                    || code.starts_with("57P")
                    || matches!(code, "53300" | "55000" | "25006") =>
                {
                    Self::Unreachable(fault.message().to_owned())
                }
                _ => Self::Database(fault.message().to_owned()),
            },
            _ => Self::Database(cause.to_string()),
        }
    }
}

impl From<tantivy::TantivyError> for StoreError {
    fn from(error: tantivy::TantivyError) -> Self {
        Self::Search(error.to_string())
    }
}

impl From<tokio::task::JoinError> for StoreError {
    fn from(error: tokio::task::JoinError) -> Self {
        Self::Database(error.to_string())
    }
}

impl From<serde_json::Error> for StoreError {
    fn from(error: serde_json::Error) -> Self {
        Self::Damaged(error.to_string())
    }
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        Self::Database(error.to_string())
    }
}
