//! Where a repository is, where a process keeps its files, and who has them open.

use std::fs::{self, File, TryLockError};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use sea_orm::sqlx::postgres::PgConnectOptions;

use crate::StoreError;

#[derive(Clone)]
pub struct Location {
    /// The SQLite file, or a name that stands for it. The lock, the search index and the saved views lie beside it.
    pub(crate) file: PathBuf,
    pub(crate) postgres: Option<Postgres>,
}

#[derive(Clone)]
pub(crate) struct Postgres {
    pub url: String,
    /// Without the user, the password and the options.
    shown: String,
}

impl Location {
    pub fn folder(folder: &Path) -> Self {
        Self { file: folder.join("braid.db"), postgres: None }
    }

    /// What a process derives from a PostgreSQL database goes into `cache`.
    pub fn url(url: &str, cache: &Path) -> Result<Self, StoreError> {
        if url.starts_with("postgres://") || url.starts_with("postgresql://") {
            // The parser's message may quote the URL, and with it the password.
            let options: PgConnectOptions = url.parse().map_err(|_| StoreError::MalformedUrl)?;
            let host = options.get_socket().map_or(options.get_host().into(), |socket| socket.to_string_lossy());
            let name = options.get_database().unwrap_or(options.get_username());
            let shown = format!("postgres://{host}:{}/{name}", options.get_port());
            let identity =
                blake3::hash(format!("{shown} {} {:?}", options.get_username(), options.get_options()).as_bytes());
            let file = cache.join(format!("postgres-{}", &identity.to_hex()[..12]));
            return Ok(Self { file, postgres: Some(Postgres { url: url.to_owned(), shown }) });
        }
        let path = url.strip_prefix("sqlite://").or(url.strip_prefix("sqlite:"));
        let path = path.map(|path| path.split_once('?').map_or(path, |(path, _)| path));
        let path = path.filter(|path| !path.is_empty() && *path != ":memory:");
        Ok(Self { file: path.ok_or(StoreError::UnsupportedDatabase)?.into(), postgres: None })
    }

    /// Whether other processes may write to it while this one has it open.
    pub fn is_shared(&self) -> bool {
        self.postgres.is_some()
    }

    pub(crate) fn search_folder(&self) -> PathBuf {
        self.file.with_added_extension("search")
    }

    /// One of the files that SQLite keeps beside the database.
    pub(crate) fn beside(&self, suffix: &str) -> PathBuf {
        let mut path = self.file.clone().into_os_string();
        path.push(suffix);
        path.into()
    }

    pub(crate) fn parent(&self) -> &Path {
        self.file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
    }

    pub(crate) fn create_folder(&self) -> Result<(), StoreError> {
        let folder = self.parent();
        if folder.is_file() {
            return Err(StoreError::Io { path: folder.into(), cause: ErrorKind::NotADirectory.into() });
        }
        fs::create_dir_all(folder).map_err(StoreError::io(folder))
    }

    /// Takes the files for this process. Those that share a database and a cache folder get the first free set each.
    pub(crate) fn claim(&self) -> Result<(Self, Lock), StoreError> {
        self.create_folder()?;
        if !self.is_shared() {
            return Ok((self.clone(), self.lock()?));
        }
        let mut number = 0;
        loop {
            number += 1;
            let own = Self { file: self.file.with_added_extension(number.to_string()), ..self.clone() };
            match own.lock() {
                Err(StoreError::InUse { .. }) => {}
                locking => return Ok((own, locking?)),
            }
        }
    }

    /// Keeps other processes out until the lock is dropped or this process ends.
    fn lock(&self) -> Result<Lock, StoreError> {
        let path = self.file.with_added_extension("lock");
        let file = File::options().create(true).append(true).open(&path).map_err(StoreError::io(&path))?;
        match file.try_lock().and_then(|()| file.set_len(0).map_err(TryLockError::Error)) {
            Ok(()) => Ok(Lock { file, path }),
            Err(TryLockError::Error(cause)) => Err(StoreError::Io { path, cause }),
            Err(TryLockError::WouldBlock) => Err(StoreError::InUse {
                database: self.file.clone(),
                server: fs::read_to_string(path).ok().filter(|url| !url.is_empty()),
            }),
        }
    }
}

impl std::fmt::Display for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.postgres {
            Some(postgres) => postgres.shown.fmt(f),
            None => self.file.display().fmt(f),
        }
    }
}

pub(crate) struct Lock {
    file: File,
    path: PathBuf,
}

impl Lock {
    pub(crate) fn announce(&self, url: &str) -> Result<(), StoreError> {
        (&self.file).write_all(url.as_bytes()).map_err(StoreError::io(&self.path))
    }
}
