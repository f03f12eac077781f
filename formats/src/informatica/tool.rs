//! The importer's state while it lowers one flow.

use std::collections::HashMap;
use std::sync::Arc;

use braid_schema::{Column, Expr, SourceFile, TableDefinition};

use super::element::Element;
use super::library::Library;
use super::mapping::Action;
use super::variables::{self, Variables};
use crate::Estate;
use crate::canvas::{self, Outcome, Rows};

pub(super) type Lowering<'a> = canvas::Lowering<Informatica<'a>>;

pub(super) struct Informatica<'a> {
    pub library: &'a Library<'a>,
    /// The mapping, mapplet, workflow or worklet.
    pub owner: Element<'a>,
    pub variables: &'a Variables<'a>,
    /// The mapping's source definitions by [`crate::table_key`], which stand in for DDL that the estate lacks.
    pub sources: HashMap<String, Element<'a>>,
    /// In a mapplet, how the rows of each output may be flagged.
    pub flagged: HashMap<String, Vec<Action>>,
}

impl<'a> Informatica<'a> {
    pub fn new(library: &'a Library<'a>, owner: Element<'a>, variables: &'a Variables<'a>) -> Self {
        Self { library, owner, variables, sources: HashMap::new(), flagged: HashMap::new() }
    }
}

impl canvas::Tool for Informatica<'_> {
    fn file(&self) -> &SourceFile {
        self.library.file
    }

    fn estate(&self) -> &dyn Estate {
        self
    }

    fn variable(name: &str) -> Expr {
        variables::variable(name)
    }
}

impl Estate for Informatica<'_> {
    fn tables(&self, key: &str) -> Vec<(String, Arc<TableDefinition>)> {
        let defined = self.library.estate.tables(key);
        let Some(source) = self.sources.get(key).filter(|_| defined.is_empty()) else { return defined };
        // A definition may list only some of its table's columns.
        let names = source.children("SOURCEFIELD").map(Element::name).chain([Column::WILDCARD]);
        let table = TableDefinition { name: key.to_owned(), columns: names.map(Column::named).collect() };
        vec![(self.library.file.path.clone(), Arc::new(table))]
    }

    fn paths(&self, key: &str) -> Vec<String> {
        self.library.estate.paths(key)
    }

    fn source(&self, path: &str) -> Option<Arc<SourceFile>> {
        self.library.estate.source(path)
    }
}

/// Keeps a setting that bears on the result with the step that was added last.
pub(super) fn keep_setting(lowering: &mut Lowering<'_>, name: &str, value: impl Into<String>) {
    let step = lowering.last_step();
    lowering.builder.flow.steps[step.index()].settings.insert(name.to_lowercase(), value.into());
}

/// Takes back the steps and diagnostics of `work` if it declines. The current rows are then none.
pub(super) fn tentatively<'a>(lowering: &mut Lowering<'a>, work: impl FnOnce(&mut Lowering<'a>) -> Outcome) -> Outcome {
    let start = lowering.mark();
    work(lowering).inspect_err(|_| {
        lowering.undo(start);
        lowering.rows = Rows::default();
    })
}
