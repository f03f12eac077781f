//! Finds the files that the user's paths stand for, and gives each its path in the repository.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use braid_formats::{Unreadable, archive, file_too_large};
use braid_schema::{Diagnostic, Limit};
use walkdir::WalkDir;

use super::build_output::Projects;
use crate::service::{clean_path, entry_path, zip_folder};

/// Enough of a file to tell what it is.
const HEAD_BYTES: u64 = 64 << 10;

/// One of the user's paths.
pub(in crate::cli) struct Root {
    /// Empty, or with a slash at its end.
    prefix: String,
    content: Content,
}

enum Content {
    File(Listed),
    Folder(Vec<Listed>),
    Zip { name: String, bytes: Vec<u8> },
}

/// A file on disk, under its path within its root.
struct Listed {
    path: String,
    /// `Err` for a part of a folder that could not be listed.
    on_disk: Result<PathBuf, String>,
}

pub(in crate::cli) struct Found {
    pub path: String,
    pub bytes: Result<Vec<u8>, Unreadable>,
}

/// Fails before anything is imported if a path does not exist, or two files would get one path.
pub(in crate::cli) fn roots(paths: &[PathBuf], prefix: Option<&str>) -> Result<Vec<Root>> {
    let prefix =
        prefix.map(|it| if it.is_empty() { Ok(String::new()) } else { clean_path(it) }).transpose().context("--as")?;
    let root = |path: &PathBuf| Root::new(path, prefix.as_deref()).with_context(|| path.display().to_string());
    let roots = paths.iter().map(root).collect::<Result<Vec<_>>>()?;
    let mut owners = HashMap::new();
    for (root, given) in roots.iter().zip(paths) {
        for path in root.listed().iter().map(|file| format!("{}{}", root.prefix, file.path)) {
            if let Some(other) = owners.insert(path.clone(), given) {
                bail!(
                    "{} and {} would both give \"{path}\": import them apart, with --as",
                    other.display(),
                    given.display()
                );
            }
        }
    }
    Ok(roots)
}

impl Root {
    fn new(path: &Path, prefix: Option<&str>) -> Result<Self> {
        // `.` and `..` have no name of their own.
        let real = path.canonicalize()?;
        let name = path.file_name().or(real.file_name()).unwrap_or_default().to_string_lossy().into_owned();
        let (own_prefix, content) = if real.is_dir() {
            (name, Content::Folder(list_folder(&real)))
        } else if archive::is_zip(&head(&real)?)
            && let bytes = std::fs::read(&real)?
            && archive::is_zip(&bytes)
        {
            (zip_folder(&name).to_owned(), Content::Zip { name, bytes })
        } else {
            (String::new(), Content::File(Listed { path: name, on_disk: Ok(real) }))
        };
        let prefix = prefix.unwrap_or(&own_prefix);
        Ok(Self { prefix: if prefix.is_empty() { String::new() } else { format!("{prefix}/") }, content })
    }

    pub fn prefix(&self) -> &str {
        &self.prefix
    }

    /// Takes these files out of a folder's list. Their paths are canonical.
    pub fn leave_out(&mut self, files: &[PathBuf]) {
        if let Content::Folder(listed) = &mut self.content {
            listed.retain(|file| !file.on_disk.as_ref().is_ok_and(|path| files.contains(path)));
        }
    }

    pub fn is_collection(&self) -> bool {
        !matches!(self.content, Content::File(_))
    }

    /// Unknown for a zip.
    pub fn file_count(&self) -> Option<usize> {
        (!matches!(self.content, Content::Zip { .. })).then(|| self.listed().len())
    }

    /// Each is read when it is asked for.
    pub fn files(&self) -> Box<dyn Iterator<Item = Found> + Send + '_> {
        let found = |path: &str, bytes| Found { path: format!("{}{path}", self.prefix), bytes };
        let Content::Zip { name, bytes } = &self.content else {
            let paths = self.listed().iter().map(|file| &file.path);
            let folders: HashSet<_> =
                paths.flat_map(|path| path.match_indices('/').map(|(at, _)| &path[..at])).collect();
            let projects = Projects::of(self.listed().iter().map(|file| file.path.as_str()));
            let read = move |file: &Listed| {
                let skip = |code, message| Err(Unreadable::Skipped(Diagnostic::note(code, message)));
                if folders.contains(zip_folder(&file.path)) {
                    skip("DUPLICATE_PATH", "the folder of the same name is read instead")
                } else if projects.have_built(&file.path) {
                    skip("BUILD_OUTPUT", "the files that it was built from are read instead")
                } else {
                    file.read()
                }
            };
            return Box::new(self.listed().iter().map(move |file| found(&file.path, read(file))));
        };
        match archive::unzip(bytes, &mut archive::Tally::default()) {
            Ok(entries) => {
                Box::new(entries.map(move |it| found(entry_path(name, &it.path), it.bytes.map_err(failed_here))))
            }
            Err(why) => {
                let path = self.prefix.strip_suffix('/').map_or_else(|| name.clone(), |folder| format!("{folder}.zip"));
                Box::new(std::iter::once(Found { path, bytes: Err(failed_here(why)) }))
            }
        }
    }

    fn listed(&self) -> &[Listed] {
        match &self.content {
            Content::File(file) => std::slice::from_ref(file),
            Content::Folder(files) => files,
            Content::Zip { .. } => &[],
        }
    }
}

impl Listed {
    fn read(&self) -> Result<Vec<u8>, Unreadable> {
        let failed = |cause: String| Unreadable::Failed(Diagnostic::error("UNREADABLE", cause));
        let path = self.on_disk.as_ref().map_err(|cause| failed(cause.clone()))?;
        if !path.metadata().is_ok_and(|file| file.len() > Limit::FileBytes.get() as u64) {
            return std::fs::read(path).map_err(|cause| failed(cause.to_string()));
        }
        // A large data file among the flows is no failure.
        let head = head(path).map_err(|cause| failed(cause.to_string()))?;
        match braid_formats::recognize(&self.path, &head, None, None) {
            Err(skipped @ Unreadable::Skipped(_)) if !archive::is_zip(&head) => Err(skipped),
            _ => Err(failed_here(file_too_large())),
        }
    }
}

/// A limit that is met here is this command's own, whatever a server's may be.
fn failed_here(mut why: Diagnostic) -> Unreadable {
    if why.code == "LIMIT_EXCEEDED" {
        why.message += ", so this command did not send it: give it `--limit`, as well as any server";
    }
    Unreadable::Failed(why)
}

/// Hidden folders, such as `.git`, are left out. Links are followed.
fn list_folder(folder: &Path) -> Vec<Listed> {
    let within = |path: &Path| path.strip_prefix(folder).unwrap_or(path).to_string_lossy().replace('\\', "/");
    let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let entries = entries.filter_entry(|it| {
        it.depth() == 0 || !(it.file_type().is_dir() && it.file_name().as_encoded_bytes().starts_with(b"."))
    });
    let files = entries.filter_map(|entry| match entry {
        Ok(entry) => {
            entry.file_type().is_file().then(|| Listed { path: within(entry.path()), on_disk: Ok(entry.into_path()) })
        }
        Err(error) => {
            let cause = error.io_error().map_or_else(|| "the link leads in a circle".to_owned(), ToString::to_string);
            Some(Listed { path: within(error.path().unwrap_or(folder)), on_disk: Err(cause) })
        }
    });
    files.collect()
}

fn head(path: &Path) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(HEAD_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}
