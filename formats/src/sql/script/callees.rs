//! The routines that a file calls, read once for all its flows.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use self_cell::self_cell;

use crate::Estate;
use crate::sql::dialect::Rules;
use crate::sql::name::{Name, same};
use crate::sql::syntax::{Command, Create, Kind, Lexed, Routine, Script, commands, fits_spare_stack, lex, read_script};

/// The most words that are read for one file besides its own: in callees, and in dynamic SQL.
const MAX_EFFORT: usize = 5_000_000;

self_cell!(
    struct File {
        owner: Lexed,
        #[covariant]
        dependent: Script,
    }
);

pub(in crate::sql) struct Callees<'a> {
    own: (&'a str, Rules, &'a Script<'a>),
    estate: &'a dyn Estate,
    others: RefCell<HashMap<String, Option<Rc<File>>>>,
    pub(super) effort: Effort,
    /// By [`Name::key`], those that the file's own statements and routines make.
    pub(super) temporary_tables: Rc<HashSet<String>>,
}

/// What is left of [`MAX_EFFORT`]. Its copies draw on the same.
#[derive(Clone)]
pub(super) struct Effort(Rc<Cell<usize>>);

impl<'a> Callees<'a> {
    pub fn new(path: &'a str, rules: Rules, script: &'a Script<'a>, estate: &'a dyn Estate) -> Self {
        let bodies = script.routines.iter().map(|routine| &routine.body).chain([&script.nodes]);
        let made = bodies.flat_map(|nodes| commands(nodes)).filter(|command| {
            matches!(
                command,
                Command::Create(Create { kind: Kind::Temporary, is_local: false, .. })
                    | Command::SelectInto { temporary: true, .. }
            )
        });
        let temporary_tables = Rc::new(made.filter_map(Command::made).map(Name::key).collect());
        Self {
            own: (path, rules, script),
            estate,
            others: RefCell::default(),
            effort: Effort::default(),
            temporary_tables,
        }
    }

    pub(super) fn is_own(&self, path: &str) -> bool {
        path == self.own.0
    }

    /// `None` unless the file has just one routine of this name.
    pub(super) fn with<T>(&self, path: &str, name: &str, work: impl FnOnce(&Routine<'_>, Rules) -> T) -> Option<T> {
        let other = if self.is_own(path) { None } else { Some(self.file(path)?) };
        let (rules, script) = match &other {
            Some(file) => (file.borrow_owner().rules, file.borrow_dependent()),
            None => (self.own.1, self.own.2),
        };
        self.effort.spend(script.routines.len() / 16).then_some(())?;
        let last = name.rsplit('.').next()?;
        let mut namesakes =
            script.routines.iter().filter(|it| it.name.last() == last && same(&it.name.to_string(), name));
        Some(work(namesakes.next().filter(|_| namesakes.next().is_none())?, rules))
    }

    fn file(&self, path: &str) -> Option<Rc<File>> {
        let read = || {
            let file = self.estate.source(path)?;
            self.effort.spend(file.text.len() / 8).then_some(())?;
            let lexed = lex(&file.text, file.dialect).ok().filter(|it| fits_spare_stack(&it.tokens))?;
            Some(Rc::new(File::new(lexed, |lexed| read_script(&lexed.tokens, lexed.rules))))
        };
        self.others.borrow_mut().entry(path.to_owned()).or_insert_with(read).clone()
    }
}

impl Default for Effort {
    fn default() -> Self {
        Self(Rc::new(Cell::new(MAX_EFFORT)))
    }
}

impl Effort {
    /// Whether there was enough.
    pub fn spend(&self, words: usize) -> bool {
        self.0.get().checked_sub(words).inspect(|left| self.0.set(*left)).is_some()
    }
}
