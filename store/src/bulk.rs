//! Reads a whole estate straight from SQLite's file. The async driver passes each row from one thread to another, which
//! costs more than reading it. All of this blocks.

use std::path::Path;

use rayon::prelude::*;
use rusqlite::{Connection, OpenFlags, OptionalExtension};

use crate::entity::{CHUNK, file, flow};
use crate::read::{Model, lost, parse};
use crate::{Revision, StoreError};

/// The rows of an entity that hold at a revision.
macro_rules! rows {
    ($name:ident, $table:ident: $($field:ident),*) => {
        pub(crate) fn $name(database: &Path, revision: Revision) -> Result<Vec<$table::Model>, StoreError> {
            let (connection, fields, table) = (open(database)?, stringify!($($field),*), stringify!($table));
            let sql = format!("SELECT {fields} FROM {table} WHERE since <= ?1 AND (until IS NULL OR until > ?1)");
            let mut statement = connection.prepare(&sql)?;
            let rows = statement.query_map([revision], |row| {
                let mut columns = 0usize..;
                Ok($table::Model { $($field: row.get(columns.next().unwrap_or_default())?),* })
            });
            Ok(rows?.collect::<Result<_, _>>()?)
        }
    };
}

rows!(files, file: path, since, until, source, format, dialect, definitions, dependencies, diagnostics, removed_flows);
rows!(flows, flow: name, since, until, version, created, path, position, source, format, dialect, tags, diagnostics, model);

pub(crate) fn models(database: &Path, digests: &[String]) -> Result<Vec<Model>, StoreError> {
    let read = |digests: &[String]| {
        let mut connection = open(database)?;
        let reading = connection.transaction()?;
        let mut statement = reading.prepare(r#"SELECT content FROM "text" WHERE digest = ?1"#)?;
        let model = |digest: &String| {
            let parsed = statement.query_row([digest], |row| Ok(parse(digest, row.get_ref(0)?.as_str()?)));
            parsed.optional()?.ok_or_else(|| lost(digest))?
        };
        digests.iter().map(model).collect::<Result<Vec<_>, StoreError>>()
    };
    // A single chunk is read on this thread, so a small estate does not wait for a pool that a long search fills.
    let chunks: Vec<_> = digests.par_chunks(4 * CHUNK).map(read).collect::<Result<_, _>>()?;
    Ok(chunks.into_iter().flatten().collect())
}

fn open(database: &Path) -> rusqlite::Result<Connection> {
    Connection::open_with_flags(database, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX)
}
