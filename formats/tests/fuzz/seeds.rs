//! The files that the fuzzer starts from, each in the estate of its folder.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use braid_formats::{Estate, FileSet, definitions, import, recognize, table_key};
use braid_schema::{Format, SourceFile, TableDefinition};
use walkdir::WalkDir;

use crate::tree::Tree;

/// Larger files would leave little time for the others.
const MAX_BYTES: u64 = 2 << 20;

pub struct Seed {
    pub path: String,
    pub format: Format,
    pub tree: Tree,
    pub estate: Arc<FileSet>,
    /// The other files whose import reads this one.
    pub readers: Vec<Arc<SourceFile>>,
}

pub fn in_folder(folder: &Path) -> Vec<Seed> {
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter().map(|it| it.expect("the folder can be listed"));
    let files = entries.filter(|it| it.metadata().is_ok_and(|it| it.len() <= MAX_BYTES)).filter_map(|it| {
        let (path, bytes) = (it.path().strip_prefix(folder).ok()?.to_str()?, std::fs::read(it.path()).ok()?);
        // The text as it was saved still has its secrets.
        let file = recognize(path, &bytes, None, None).ok()?;
        let saved = String::from_utf8(bytes).map(|text| text.trim_start_matches('\u{feff}').replace("\r\n", "\n"));
        Some((saved.unwrap_or_else(|_| file.text.clone()), file))
    });
    let files: Vec<_> = files.collect();
    let estate: Arc<FileSet> = Arc::new(files.iter().map(|(_, file)| file.clone()).collect());
    let mut readers = BTreeMap::<_, Vec<_>>::new();
    for (_, file) in &files {
        let watched = Changed::new(&estate, file.clone());
        _ = import(file, &watched);
        for path in watched.asked.take().into_iter().filter(|path| *path != file.path) {
            readers.entry(path).or_default().extend(estate.source(&file.path));
        }
    }
    let seed = |(text, SourceFile { path, format, .. })| {
        let readers = readers.remove(&path).unwrap_or_default();
        Seed { path, format, tree: Tree::of(text), estate: estate.clone(), readers }
    };
    files.into_iter().map(seed).collect()
}

/// An estate in which one file is replaced. It notes the files that it is asked about.
pub struct Changed<'a> {
    estate: &'a FileSet,
    file: Arc<SourceFile>,
    tables: BTreeMap<String, Vec<Arc<TableDefinition>>>,
    asked: RefCell<BTreeSet<String>>,
}

impl<'a> Changed<'a> {
    pub fn new(estate: &'a FileSet, file: SourceFile) -> Self {
        let mut tables = BTreeMap::<_, Vec<_>>::new();
        for table in definitions(&file) {
            tables.entry(table_key(&table.name)).or_default().push(Arc::new(table));
        }
        Self { estate, file: Arc::new(file), tables, asked: RefCell::default() }
    }
}

impl Estate for Changed<'_> {
    fn tables(&self, key: &str) -> Vec<(String, Arc<TableDefinition>)> {
        let mut tables = self.estate.tables(key);
        tables.retain(|(path, _)| *path != self.file.path);
        let own = self.tables.get(key).into_iter().flatten();
        tables.extend(own.map(|table| (self.file.path.clone(), table.clone())));
        tables.sort_by(|a, b| a.0.cmp(&b.0));
        self.asked.borrow_mut().extend(tables.iter().map(|(path, _)| path.clone()));
        tables
    }

    fn paths(&self, key: &str) -> Vec<String> {
        self.estate.paths(key)
    }

    fn source(&self, path: &str) -> Option<Arc<SourceFile>> {
        self.asked.borrow_mut().insert(path.to_owned());
        if path == self.file.path { Some(self.file.clone()) } else { self.estate.source(path) }
    }
}
