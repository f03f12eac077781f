//! Turns what users send into source files: paths are checked, zips opened, and each file recognized.

use braid_formats::archive::{self, Entry, Tally};
use braid_formats::{MAX_PATH_BYTES, Unreadable, file_too_large};
use braid_schema::{Diagnostic, Dialect, Format, Limit, SourceFile};
use rayon::prelude::*;

pub(crate) struct Upload {
    pub path: String,
    /// `Err` says why what was sent holds no content.
    pub content: Result<Content, String>,
    pub format: Option<Format>,
    pub dialect: Option<Dialect>,
}

pub(crate) enum Content {
    Text(String),
    Bytes(Vec<u8>),
}

pub(super) struct Recognized {
    pub path: String,
    pub file: Result<SourceFile, Unreadable>,
}

/// In the order given. The files of `estate.zip` take its place, under `estate/`.
pub(super) fn recognize(uploads: Vec<Upload>) -> Vec<Recognized> {
    // Zips take their share of the limits in order and before any is unpacked, so the same ones are always refused.
    let mut tally = Tally::default();
    let zips: Vec<_> = uploads.iter().map(|upload| open_zip(upload, &mut tally)).collect();
    uploads.par_iter().zip(zips).flat_map_iter(|(upload, zip)| recognize_upload(upload, zip)).collect()
}

/// The folder that stands for a zip.
pub(crate) fn zip_folder(path: &str) -> &str {
    path.rsplit_once('.').filter(|(_, extension)| extension.eq_ignore_ascii_case("zip")).map_or(path, |(stem, _)| stem)
}

/// Where an entry lies in its zip's folder. Zipping a folder puts its name before every entry, and once is enough.
pub(crate) fn entry_path<'a>(zip: &str, entry: &'a str) -> &'a str {
    let name = zip_folder(zip).rsplit('/').next().unwrap_or_default();
    entry.strip_prefix(name).and_then(|rest| rest.strip_prefix('/')).unwrap_or(entry)
}

/// With forward slashes, and without empty and `.` parts.
pub(crate) fn clean_path(path: &str) -> Result<String, Diagnostic> {
    let parts: Vec<_> = path.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect();
    let problem = if parts.is_empty() {
        "is empty".to_owned()
    } else if path.starts_with(['/', '\\']) || parts[0].ends_with(':') || parts.contains(&"..") {
        "must be relative, and without \"..\"".to_owned()
    } else if path.contains(char::is_control) {
        "holds a control character".to_owned()
    } else if path.len() > MAX_PATH_BYTES {
        format!("is longer than {MAX_PATH_BYTES} bytes")
    } else {
        return Ok(parts.join("/"));
    };
    Err(Diagnostic::error("INVALID_PATH", format!("the path {problem}")))
}

type Zip<'a> = Result<Box<dyn Iterator<Item = Entry> + Send + 'a>, Diagnostic>;

/// `None` if it is no zip.
fn open_zip<'a>(upload: &'a Upload, tally: &mut Tally) -> Option<Zip<'a>> {
    let Ok(Content::Bytes(bytes)) = &upload.content else { return None };
    archive::is_zip(bytes).then(|| -> Zip<'a> {
        if bytes.len() > Limit::FileBytes.get() {
            return Err(file_too_large());
        }
        Ok(Box::new(archive::unzip(bytes, tally)?))
    })
}

fn recognize_upload(upload: &Upload, zip: Option<Zip<'_>>) -> Vec<Recognized> {
    let Upload { path, content, format, dialect } = upload;
    let path = match clean_path(path) {
        Ok(path) => path,
        Err(why) => return vec![failed(path.clone(), why)],
    };
    if let Some(zip) = zip {
        return unzip(&path, zip, *format, *dialect).unwrap_or_else(|why| vec![failed(path, why)]);
    }
    let file = match content {
        Err(why) => Err(Unreadable::Failed(Diagnostic::error("INVALID_INPUT", why))),
        Ok(Content::Text(text)) => braid_formats::recognize_text(&path, text, *format, *dialect),
        Ok(Content::Bytes(bytes)) => braid_formats::recognize(&path, bytes, *format, *dialect),
    };
    vec![Recognized { path, file }]
}

fn unzip(
    name: &str,
    zip: Zip<'_>,
    format: Option<Format>,
    dialect: Option<Dialect>,
) -> Result<Vec<Recognized>, Diagnostic> {
    let files = zip?.map(|entry| {
        let path = format!("{}/{}", zip_folder(name), entry_path(name, &entry.path));
        match entry.bytes.and_then(|bytes| clean_path(&path).map(|_| bytes)) {
            Ok(bytes) => Recognized { file: braid_formats::recognize(&path, &bytes, format, dialect), path },
            Err(why) => failed(path, why),
        }
    });
    let files: Vec<_> = files.collect();
    if files.is_empty() { Err(Diagnostic::error("EMPTY_FILE", "the zip holds no file")) } else { Ok(files) }
}

fn failed(path: String, why: Diagnostic) -> Recognized {
    Recognized { path, file: Err(Unreadable::Failed(why)) }
}
