//! What an importer may ask about the other files.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use braid_schema::{Flow, Identity, SourceFile, TableDefinition};

/// The files beside the one being read. Every question becomes a dependency: when its answer changes, the file is read
/// again. Answers are in the order of their paths.
pub trait Estate {
    /// The definitions with this [`table_key`], each with the path of its file.
    fn tables(&self, key: &str) -> Vec<(String, Arc<TableDefinition>)>;
    /// The paths of the files with this [`file_key`].
    fn paths(&self, key: &str) -> Vec<String>;
    fn source(&self, path: &str) -> Option<Arc<SourceFile>>;
    /// Gives the datasets of a flow in the file at this path the names that users have set for them.
    fn identify(&self, _flow: &mut Flow, _path: &str) {}
}

/// A table's name without its qualifiers, in lower case.
pub fn table_key(name: &str) -> String {
    name.rsplit('.').next().unwrap_or(name).to_lowercase()
}

/// A file's name without its folders, in lower case.
pub fn file_key(path: &str) -> String {
    path.rsplit(['/', '\\']).next().unwrap_or(path).to_lowercase()
}

/// The folder of a path in the estate, without a slash at its end.
pub(crate) fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// Sorts rival definitions as seen from a file: its own first, then those in the nearest folder, then by path.
pub(crate) fn precedence<'a>(from: &str, rival: &'a str) -> impl Ord + use<'a> {
    let folders = |path: &str| path.matches('/').count();
    let shared = from.split('/').zip(rival.split('/')).take_while(|(a, b)| a == b).count();
    (from != rival, Reverse(shared), folders(rival), rival)
}

/// An estate that is held in memory.
#[derive(Default)]
pub struct FileSet {
    files: BTreeMap<String, Arc<SourceFile>>,
    tables: BTreeMap<String, Vec<(String, Arc<TableDefinition>)>>,
    paths: BTreeMap<String, Vec<String>>,
    pub identity: Identity,
}

impl FileSet {
    /// The files come in the order of their paths, each with its [definitions](crate::definitions).
    pub fn defining(files: impl IntoIterator<Item = (Arc<SourceFile>, Vec<Arc<TableDefinition>>)>) -> Self {
        let mut set = Self::default();
        for (file, definitions) in files {
            for table in definitions {
                set.tables.entry(table_key(&table.name)).or_default().push((file.path.clone(), table));
            }
            set.paths.entry(file_key(&file.path)).or_default().push(file.path.clone());
            set.files.insert(file.path.clone(), file);
        }
        set
    }
}

impl FromIterator<SourceFile> for FileSet {
    fn from_iter<I: IntoIterator<Item = SourceFile>>(files: I) -> Self {
        let files: BTreeMap<_, _> = files.into_iter().map(|file| (file.path.clone(), Arc::new(file))).collect();
        Self::defining(files.into_values().map(|file| {
            let definitions = crate::definitions(&file).into_iter().map(Arc::new).collect();
            (file, definitions)
        }))
    }
}

impl Estate for FileSet {
    fn tables(&self, key: &str) -> Vec<(String, Arc<TableDefinition>)> {
        self.tables.get(key).cloned().unwrap_or_default()
    }

    fn paths(&self, key: &str) -> Vec<String> {
        self.paths.get(key).cloned().unwrap_or_default()
    }

    fn source(&self, path: &str) -> Option<Arc<SourceFile>> {
        self.files.get(path).cloned()
    }

    fn identify(&self, flow: &mut Flow, path: &str) {
        self.identity.apply(flow, path);
    }
}
