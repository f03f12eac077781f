//! Zip archives, read in memory. Nothing is written to disk.

use std::collections::HashSet;
use std::io::{Cursor, Read};
use std::sync::LazyLock;

use braid_schema::{Diagnostic, Limit};
use percent_encoding::percent_decode_str;
use regex::bytes::Regex;
use zip::ZipArchive;

use crate::file_too_large;

/// Marks a built SSIS project, an `.ispac`. It is packed as Office documents are, with names escaped as in a URL.
const SSIS_PROJECT: &str = "@Project.manifest";

/// A file in a zip.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    /// Relative, with forward slashes and without `.` or `..`. Where `bytes` is an error it may be the name as written.
    pub path: String,
    pub bytes: Result<Vec<u8>, Diagnostic>,
}

type Archive<'a> = ZipArchive<Cursor<&'a [u8]>>;

/// Whether the bytes are a zip of files, even a damaged one. Office documents and Java libraries do not count.
pub fn is_zip(bytes: &[u8]) -> bool {
    const DOCUMENT_MARKS: [&str; 3] = ["[Content_Types].xml", "META-INF/MANIFEST.MF", "META-INF/manifest.xml"];
    let is_document = |archive: Archive<'_>| {
        let has = |name: &str| archive.index_for_name(name).is_some();
        DOCUMENT_MARKS.into_iter().any(has) && !has(SSIS_PROJECT)
    };
    (bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"PK\x05\x06")) && !open(bytes).is_ok_and(is_document)
}

/// What the zips of one request have taken of the limits, by the sizes that they state.
#[derive(Default)]
pub struct Tally {
    entries: usize,
    bytes: u64,
}

/// The files of a zip, each unpacked when it is asked for. A bad entry fails alone, and `Err` refuses the whole zip,
/// which then takes nothing of the limits. Hidden folders, such as `.git`, are left out.
pub fn unzip<'a>(bytes: &'a [u8], tally: &mut Tally) -> Result<impl Iterator<Item = Entry> + use<'a>, Diagnostic> {
    let mut archive = open(bytes)?;
    let entries = tally.entries + archive.len();
    if entries > Limit::ArchiveFiles.get() {
        return Err(too_many_files());
    }
    let sizes = (0..archive.len()).filter_map(|index| Some(archive.by_index_raw(index).ok()?.size()));
    let bytes = sizes.filter(|size| *size <= Limit::FileBytes.get() as u64).fold(tally.bytes, u64::saturating_add);
    if bytes > Limit::UnzippedBytes.get() as u64 {
        return Err(Limit::UnzippedBytes.exceeded("zips that are read together unpack to at most", ""));
    }
    *tally = Tally { entries, bytes };
    let (mut paths, is_escaped) = (HashSet::new(), archive.index_for_name(SSIS_PROJECT).is_some());
    Ok((0..archive.len()).filter_map(move |index| {
        let name = archive.name_for_index(index)?;
        let name = if is_escaped { percent_decode_str(name).decode_utf8_lossy() } else { name.into() };
        let name = name.replace('\\', "/");
        if name.ends_with('/') {
            return None;
        }
        let Some(path) = relative_path(&name) else {
            let fault = Diagnostic::error("UNSAFE_PATH", "the entry's path does not stay inside the zip");
            return Some(Entry { path: name, bytes: Err(fault) });
        };
        if path.rsplit('/').skip(1).any(|folder| folder.starts_with('.')) {
            return None;
        }
        let bytes = match paths.insert(path.clone()) {
            true => unpack(&mut archive, index),
            false => Err(malformed("an earlier entry of the zip has the same path")),
        };
        Some(Entry { path, bytes })
    }))
}

/// Reading the list of entries takes several times its size, so one that is plainly too long is not read. Its
/// records are counted by their mark, which those of a zip inside the zip have too.
fn open(bytes: &[u8]) -> Result<Archive<'_>, Diagnostic> {
    static RECORD: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"PK\x01\x02").expect("the pattern is valid"));
    let most = Limit::ArchiveFiles.get().max(Limit::ArchiveFiles.default_value());
    if RECORD.find_iter(bytes).nth(4 * most).is_some() {
        return Err(too_many_files());
    }
    ZipArchive::new(Cursor::new(bytes)).map_err(|error| malformed(format!("the zip is damaged or cut short: {error}")))
}

fn relative_path(name: &str) -> Option<String> {
    let parts: Vec<_> = name.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    let absolute = name.starts_with('/') || parts.first()?.ends_with(':');
    (!absolute && !parts.contains(&"..") && !name.contains(char::is_control)).then(|| parts.join("/"))
}

/// Never reads past the size that the entry declares, which is what the limits were checked against.
fn unpack(archive: &mut Archive<'_>, index: usize) -> Result<Vec<u8>, Diagnostic> {
    let unreadable = |error: &dyn std::fmt::Display| malformed(format!("the entry cannot be unpacked: {error}"));
    let entry = archive.by_index(index).map_err(|error| unreadable(&error))?;
    let size = entry.size();
    if entry.is_symlink() {
        return Err(Diagnostic::error("UNSAFE_PATH", "the entry is a symbolic link, which is not followed"));
    }
    if size > Limit::FileBytes.get() as u64 {
        return Err(file_too_large());
    }
    let mut bytes = Vec::new();
    entry.take(size + 1).read_to_end(&mut bytes).map_err(|error| unreadable(&error))?;
    if bytes.len() as u64 == size { Ok(bytes) } else { Err(unreadable(&"it is not of the size that the zip states")) }
}

fn malformed(message: impl Into<String>) -> Diagnostic {
    Diagnostic::error("MALFORMED_ZIP", message)
}

fn too_many_files() -> Diagnostic {
    Limit::ArchiveFiles.exceeded("zips that are read together hold at most", "entries")
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use expect_test::{Expect, expect};
    use zip::write::SimpleFileOptions;

    use super::*;

    fn zip(names: &[&str]) -> Vec<u8> {
        let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for name in names {
            writer.start_file(*name, SimpleFileOptions::default()).unwrap();
            writer.write_all(b"select 1").unwrap();
        }
        writer.finish().unwrap().into_inner()
    }

    /// Overwrites a field in the first records of the zip's directory.
    fn patched(mut bytes: Vec<u8>, records: usize, offset: usize, value: u32) -> Vec<u8> {
        let starts: Vec<_> = (0..bytes.len()).filter(|at| bytes[*at..].starts_with(b"PK\x01\x02")).collect();
        for start in &starts[..records] {
            bytes[start + offset..][..4].copy_from_slice(&value.to_le_bytes());
        }
        bytes
    }

    const CHECKSUM: usize = 16;
    const SIZE: usize = 24;

    fn check(bytes: &[u8], expected: Expect) {
        assert!(is_zip(bytes));
        let line = |Entry { path, bytes }| match bytes {
            Ok(bytes) => format!("{path}: {}\n", String::from_utf8(bytes).unwrap()),
            Err(fault) => format!("{path}: {fault}\n"),
        };
        expected.assert_eq(
            &unzip(bytes, &mut Tally::default())
                .map_or_else(|fault| fault.message, |entries| entries.map(line).collect()),
        );
    }

    #[test]
    fn paths_are_relative_and_distinct() {
        check(
            &zip(&["a/", "./a//é.sql", "a\\b.sql", "a/b.sql", "../c.sql", "/c.sql", "C:\\c.sql"]),
            expect![[r#"
            a/é.sql: select 1
            a/b.sql: select 1
            a/b.sql: an earlier entry of the zip has the same path
            ../c.sql: the entry's path does not stay inside the zip
            /c.sql: the entry's path does not stay inside the zip
            C:/c.sql: the entry's path does not stay inside the zip
        "#]],
        );
    }

    #[test]
    fn hidden_folders_are_left_out() {
        check(&zip(&[".git/a.sql", "b/.svn/c/d.sql", "b/.e.sql"]), expect!["b/.e.sql: select 1\n"]);
    }

    #[test]
    fn a_bad_entry_fails_alone() {
        check(
            &patched(zip(&["a", "b"]), 1, CHECKSUM, 7),
            expect![[r#"
            a: the entry cannot be unpacked: Invalid checksum
            b: select 1
        "#]],
        );
        check(
            &patched(zip(&["a", "b"]), 1, SIZE, 3),
            expect![[r#"
            a: the entry cannot be unpacked: it is not of the size that the zip states
            b: select 1
        "#]],
        );
        check(
            &patched(zip(&["a", "b"]), 1, SIZE, 1 << 30),
            expect![[r#"
            a: the file is larger than 256 MiB (the limit file-bytes)
            b: select 1
        "#]],
        );
    }

    #[test]
    fn a_damaged_or_oversized_zip_is_refused() {
        check(&zip(&["a"])[..40], expect!["the zip is damaged or cut short: invalid Zip archive: Could not find EOCD"]);
        check(
            &patched(zip(&["1", "2", "3", "4", "5", "6", "7", "8", "9"]), 9, SIZE, 250 << 20),
            expect!["zips that are read together unpack to at most 2 GiB (the limit unzipped-bytes)"],
        );
    }

    #[test]
    fn a_built_ssis_project_is_a_zip_with_escaped_names() {
        check(
            &zip(&["Load%20caf%C3%A9s.dtsx", "%2E%2E/a.dtsx", "@Project.manifest", "[Content_Types].xml"]),
            expect![[r#"
            Load cafés.dtsx: select 1
            ../a.dtsx: the entry's path does not stay inside the zip
            @Project.manifest: select 1
            [Content_Types].xml: select 1
        "#]],
        );
    }

    #[test]
    fn a_spreadsheet_is_no_zip_of_files() {
        assert!(!is_zip(&zip(&["[Content_Types].xml", "xl/workbook.xml"])));
        assert!(!is_zip(b"PKG"));
    }
}
