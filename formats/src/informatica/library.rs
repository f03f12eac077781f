//! Finds objects by folder and name, in the file that is being read or in another, and through shortcuts.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use braid_schema::SourceFile;
use roxmltree::Document;
use self_cell::self_cell;

use super::element::{Element, Identity};
use super::index::{self, Index};
use super::published::{OBJECT, USE};
use super::session::Runs;
use crate::canvas::catalog;
use crate::{Estate, xml};

/// How many other exports one import opens, and how many bytes of them.
const MAX_OTHER_FILES: usize = 1_000;
const MAX_OTHER_BYTES: usize = 256 << 20;
/// The tool allows no shortcut to a shortcut.
const MAX_SHORTCUTS: usize = 3;

pub(super) struct Library<'a> {
    pub file: &'a SourceFile,
    pub estate: &'a dyn Estate,
    pub root: Element<'a>,
    others: Shelf,
    opened_bytes: Cell<usize>,
    /// An export was left unopened for the limits.
    pub is_exhausted: Cell<bool>,
    /// By mapping.
    pub runs: RefCell<HashMap<Identity, Rc<Runs>>>,
}

/// A list that grows while its items are borrowed.
#[derive(Default)]
struct Shelf(OnceCell<Box<(Other, Shelf)>>);

struct Other {
    path: String,
    /// Absent if it cannot be read.
    content: Option<(Parsed, Index)>,
}

self_cell!(
    struct Parsed {
        owner: Arc<SourceFile>,
        #[covariant]
        dependent: Document,
    }
);

#[derive(Clone, Copy)]
pub(super) struct Found<'a> {
    /// The object's own name, which a shortcut tells even if the object is missing.
    pub name: &'a str,
    pub element: Option<Element<'a>>,
    /// Several other files hold one of this name.
    pub guessed: bool,
}

impl<'a> Found<'a> {
    /// The description of an instance of the object, or else the object's own.
    pub fn description(self, instance: Element<'a>) -> &'a str {
        let mut descriptions = [Some(instance), self.element].into_iter().flatten().map(|it| it.get("DESCRIPTION"));
        descriptions.find(|it| !it.is_empty()).unwrap_or_default()
    }
}

impl<'a> Library<'a> {
    pub fn new(file: &'a SourceFile, estate: &'a dyn Estate, root: Element<'a>) -> Self {
        let (others, opened_bytes, is_exhausted, runs) = Default::default();
        Self { file, estate, root, others, opened_bytes, is_exhausted, runs }
    }

    /// An object in the folder of `from`. Only a source has a database.
    pub fn find(&'a self, from: Element<'a>, kind: &str, database: &str, name: &'a str) -> Found<'a> {
        let key = index::key(kind, from.folder(), &index::qualified(kind, database, name));
        let mut found = self.by_key(from, &key, name);
        for _ in 0..MAX_SHORTCUTS {
            let Some(shortcut) = found.element.filter(|it| it.tag() == "SHORTCUT") else { return found };
            let name = shortcut.get("REFOBJECTNAME");
            let qualified = index::qualified(kind, shortcut.get("REFERENCEDDBD"), name);
            found = self.by_key(shortcut, &index::key(kind, shortcut.get("FOLDERNAME"), &qualified), name);
        }
        Found { element: None, ..found }
    }

    /// The session, worklet or other task of a task instance.
    pub fn task(&'a self, instance: Element<'a>, kind: &str) -> Found<'a> {
        self.by_key(instance, &instance.index.task_key(instance.node, kind), instance.get("TASKNAME"))
    }

    pub fn mapping_of(&'a self, session: Element<'a>) -> Found<'a> {
        self.find(session, "MAPPING", "", session.get("MAPPINGNAME"))
    }

    pub fn by_key(&'a self, from: Element<'a>, key: &str, name: &'a str) -> Found<'a> {
        let within = |file: Element<'a>| file.index.objects.get(key).map(|id| file.at(*id));
        if let Some(element) = within(from) {
            return Found { name, element: Some(element), guessed: false };
        }
        let entries = catalog::find(self.estate, &from.index.path, OBJECT, key);
        let element = entries.first().and_then(|entry| within(self.open(&entry.path)?));
        Found { name, element, guessed: entries.len() > 1 }
    }

    /// The sessions that run a mapping, or the task instances that run a session or a worklet, in any file.
    pub fn users(&'a self, object: Element<'a>) -> Vec<Element<'a>> {
        let key = index::key_of(object.node);
        let entries = match key.starts_with('#') {
            true => Vec::new(),
            false => catalog::find(self.estate, &object.index.path, USE, &key),
        };
        let files = std::iter::once(object).chain(entries.iter().filter_map(|entry| self.open(&entry.path)));
        let users = files.flat_map(|file| file.index.users.get(&key).into_iter().flatten().map(move |id| file.at(*id)));
        let used = |user: Element<'a>| match user.tag() {
            "SESSION" => self.mapping_of(user),
            _ => self.task(user, object.tag()),
        };
        users.filter(|user| used(*user).element.is_some_and(|it| it.identity() == object.identity())).collect()
    }

    /// The root of an export, which is parsed once.
    fn open(&'a self, path: &str) -> Option<Element<'a>> {
        if path == self.file.path {
            return Some(self.root);
        }
        let mut shelf = &self.others;
        for number in 1..=MAX_OTHER_FILES {
            let load = || (Other { path: path.to_owned(), content: self.load(path, number) }, Shelf::default());
            let (other, rest) = &**shelf.0.get_or_init(|| Box::new(load()));
            if other.path == path {
                let (parsed, index) = other.content.as_ref()?;
                return Some(Element { node: parsed.borrow_dependent().root_element(), index });
            }
            shelf = rest;
        }
        self.is_exhausted.set(true);
        None
    }

    fn load(&self, path: &str, number: usize) -> Option<(Parsed, Index)> {
        let file = self.estate.source(path)?;
        if self.opened_bytes.get() + file.text.len() > MAX_OTHER_BYTES {
            self.is_exhausted.set(true);
            return None;
        }
        self.opened_bytes.set(self.opened_bytes.get() + file.text.len());
        let parsed = Parsed::try_new(file, |file| xml::parse(&file.text)).ok()?;
        let index = Index::of(parsed.borrow_dependent(), parsed.borrow_owner(), number);
        Some((parsed, index))
    }
}

/// The name of the flow of a mapplet, a workflow or a worklet.
pub(super) fn flow_name(object: Element<'_>) -> String {
    format!("{}#{}", object.index.path, object.index.parts[&object.node.id()])
}
