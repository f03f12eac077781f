//! Reads and writes the user's files.

use std::path::Path;
use std::{fs, io};

use anyhow::{Context, Result, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use braid_schema::Limit;
use serde_json::{Value, json};

use super::client::graphql_name;
use crate::graphql::Dialect;

/// A file on disk as a `FileInput` with this path.
pub(super) fn file_input(file: &Path, path: &str, dialect: Option<Dialect>) -> Result<Value> {
    let shown = || file.display().to_string();
    let size = file.metadata().with_context(shown)?.len();
    ensure!(
        size <= Limit::FileBytes.get() as u64,
        Limit::FileBytes.refusal(&format!("{} is larger than", shown()), "")
    );
    Ok(bytes_input(&fs::read(file).with_context(shown)?, path, dialect))
}

pub(super) fn bytes_input(bytes: &[u8], path: &str, dialect: Option<Dialect>) -> Value {
    json!({ "path": path, "base64": BASE64_STANDARD.encode(bytes), "dialect": dialect.map(graphql_name) })
}

pub(super) fn file_name(file: &Path) -> String {
    file.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

pub(super) fn read_text(file: &Path) -> io::Result<String> {
    Ok(decode(&fs::read(file)?))
}

/// As UTF-8, unless a byte order mark says otherwise.
pub(super) fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

/// Whether something other than this very text lies at the path.
pub(super) fn is_in_the_way(path: &Path, text: &str) -> bool {
    path.symlink_metadata().is_ok() && !fs::read(path).is_ok_and(|there| there == text.as_bytes())
}

pub(super) fn write_with_folders(path: &Path, text: &str) -> Result<()> {
    let folders = path.parent().map_or(Ok(()), fs::create_dir_all);
    folders.and_then(|()| fs::write(path, text)).with_context(|| path.display().to_string())
}
