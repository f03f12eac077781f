//! Turns bytes into a source file of a known format.

mod content;
mod encoding;
mod script;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::sync::LazyLock;

use braid_schema::{Diagnostic, Dialect, Format, Limit, SourceFile};
use content::Content;
use encoding::{declare_utf8, with_line_feeds};
use encoding_rs::{Encoding, UTF_8};
use regex::bytes::Regex;

use crate::{dbt, file_key, json, secrets};

/// The most files that the note on one skipped script names.
const MAX_LAUNCHED: usize = 1000;

/// Why a file is not imported.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Unreadable {
    /// It is of no known format.
    Skipped(Diagnostic),
    /// It should be of a known format, but cannot be read as one.
    Failed(Diagnostic),
}

/// Decodes a file, tells its format from its content unless that is named, and removes its secrets.
///
/// The bytes are UTF-8 unless a byte order mark, an XML declaration or the header of a `.dsx` file says otherwise.
/// Lines end in `\n` afterwards.
pub fn recognize(
    path: &str,
    bytes: &[u8],
    format: Option<Format>,
    dialect: Option<Dialect>,
) -> Result<SourceFile, Unreadable> {
    read(path, bytes, encoding::of(bytes), format, dialect)
}

/// [`recognize`] for text that arrives decoded, in which an XML declaration no longer tells the encoding.
pub fn recognize_text(
    path: &str,
    text: &str,
    format: Option<Format>,
    dialect: Option<Dialect>,
) -> Result<SourceFile, Unreadable> {
    read(path, text.as_bytes(), UTF_8, format, dialect)
}

pub fn file_too_large() -> Diagnostic {
    Limit::FileBytes.exceeded("the file is larger than", "")
}

fn read(
    path: &str,
    bytes: &[u8],
    encoding: &'static Encoding,
    named: Option<Format>,
    dialect: Option<Dialect>,
) -> Result<SourceFile, Unreadable> {
    let expected = named.or_else(|| format_by_extension(path));
    if named.is_none() && matches!(expected, None | Some(Format::Sql)) && dbt::folder::is_generated(path) {
        return Err(Unreadable::Skipped(dbt::folder::left_to_manifest()));
    }
    if bytes.len() > Limit::FileBytes.get() {
        let Diagnostic { code, message, .. } = file_too_large();
        return Err(refuse(expected, &code, message));
    }
    if named.is_none() && bytes.starts_with(content::APPLE_DOUBLE) {
        return Err(refuse(None, "UNKNOWN_FORMAT", "the file holds the attributes that macOS keeps for another file"));
    }
    let (text, encoding, undecodable) = encoding.decode(bytes);
    let text = with_line_feeds(text);
    if text.trim().is_empty() {
        return Err(refuse(expected, "EMPTY_FILE", "the file is empty"));
    }
    let format = match named {
        Some(format) if !text.contains('\0') => format,
        _ => {
            choose(content::examine(bytes, &text, expected), expected).map_err(|why| with_launched(why, path, &text))?
        }
    };
    if undecodable {
        let message = format!("the file is not valid {}: save it as UTF-8", encoding.name());
        let line = text.lines().zip(1..).find(|(line, _)| line.contains(char::REPLACEMENT_CHARACTER));
        return Err(Unreadable::Failed(Diagnostic::error("BAD_ENCODING", message).at_line(line.map(|(_, at)| at))));
    }
    json::admit(format, &text).map_err(Unreadable::Failed)?;
    let text = secrets::remove(format, &declare_utf8(text)).map_err(Unreadable::Failed)?;
    Ok(SourceFile { path: path.to_owned(), format, dialect, text })
}

/// Tells which flows' files a skipped shell script or crontab names, since that is how many flows are started.
fn with_launched(why: Unreadable, path: &str, text: &str) -> Unreadable {
    static FLOW_FILE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i)[\w.-]{1,200}\.(ktr|kjb|hpl|hwf|dtsx|sql)\b").expect("the pattern is valid"));
    let name = file_key(path);
    let is_launcher = text.starts_with("#!")
        || name.contains("cron")
        || [".sh", ".bash", ".ksh", ".bat", ".cmd", ".ps1", ".py"].iter().any(|extension| name.ends_with(extension));
    match why {
        Unreadable::Skipped(mut note) if is_launcher => {
            let named = FLOW_FILE.find_iter(text.as_bytes()).map(|found| String::from_utf8_lossy(found.as_bytes()));
            let named: Vec<_> = named.collect::<BTreeSet<_>>().into_iter().take(MAX_LAUNCHED).collect();
            note.message.extend((!named.is_empty()).then(|| format!(", and may start {}", named.join(", "))));
            Unreadable::Skipped(note)
        }
        other => other,
    }
}

/// The content decides. The extension only speaks for a file whose content does not.
fn choose(content: Content, expected: Option<Format>) -> Result<Format, Unreadable> {
    match (content, expected) {
        (Content::Known(format), _) | (Content::Text, Some(format)) => Ok(format),
        (Content::Broken(fault), _) => Err(Unreadable::Failed(fault)),
        (Content::Text, None) => Err(refuse(None, "UNKNOWN_FORMAT", "the file is text of no format that Braid reads")),
        (Content::Other(what), None) => {
            Err(refuse(None, "UNKNOWN_FORMAT", format!("the file seems to be {what}, which Braid does not read")))
        }
        (Content::Other(what), Some(format)) => Err(refuse(
            expected,
            "WRONG_FORMAT",
            format!("the file should be {}, but seems to be {what}", name(format)),
        )),
    }
}

fn refuse(expected: Option<Format>, code: &str, message: impl Into<String>) -> Unreadable {
    match expected {
        Some(_) => Unreadable::Failed(Diagnostic::error(code, message)),
        None => Unreadable::Skipped(Diagnostic::note(code, message)),
    }
}

fn format_by_extension(path: &str) -> Option<Format> {
    let name = file_key(path);
    match name.rsplit_once('.')? {
        (_, "ktr" | "kjb") => Some(Format::Kettle),
        (_, "hpl" | "hwf") => Some(Format::Hop),
        (_, "sql" | "ddl" | "dml" | "hql" | "psql" | "pgsql" | "tsql" | "plsql") => Some(Format::Sql),
        (_, "dsx") => Some(Format::Datastage),
        (_, "dtsx" | "conmgr") => Some(Format::Ssis),
        (_, "xlm") => Some(Format::Xlm),
        (_, "graph") => Some(Format::Graph),
        (stem, "json") if stem.ends_with(".braid") => Some(Format::Braid),
        _ => None,
    }
}

fn name(format: Format) -> &'static str {
    match format {
        Format::Braid => "Braid JSON",
        Format::Xlm => "xLM",
        Format::Kettle => "a Kettle transformation or job",
        Format::Hop => "a Hop pipeline or workflow",
        Format::Sql => "SQL",
        Format::Graph => "GRAPH text",
        Format::Informatica => "an Informatica PowerCenter export",
        Format::Datastage => "an IBM DataStage export or flow",
        Format::Ssis => "an SSIS package, connection manager or parameter file",
        Format::Talend => "a Talend job",
        Format::Dbt => "a dbt manifest or catalog",
        Format::Openlineage => "OpenLineage events",
    }
}
