//! What names mean at one point of a script: its own tables and variables so far, then the estate's definitions.

mod session;
mod variables;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use braid_schema::{Column, Dataset, DatasetKey, DatasetKind, Diagnostic, Flow, Opaque, StepId, TableDefinition};

use super::alteration::Alteration;
use super::dialect::Rules;
use super::name::{Name, among, same, variable_name};
use super::published::{self, READER_MARK, ROUTINE_MARK, find};
use super::syntax::Argument;
use crate::{Estate, table_key};

pub(super) struct Catalog<'a> {
    pub rules: Rules,
    pub path: &'a str,
    pub estate: &'a dyn Estate,
    namespace: &'a str,
    /// The branch or loop that the script is in.
    pub guard: Option<Guard>,
    /// By [`table_key`].
    tables: HashMap<String, Vec<(Name, Table)>>,
    /// By name in lower case. One that has been set has a table.
    variables: HashMap<String, Option<Table>>,
    /// The variables, in lower case, whose values come from the caller.
    parameters: HashSet<String>,
    /// How many temporary datasets have had each name.
    lives: HashMap<String, u32>,
    /// Its definitions are to be published, so it has no estate and marks what it would need one for.
    pub publishes: bool,
    /// What the script does to tables that it does not define.
    alterations: BTreeMap<String, Vec<Alteration>>,
    /// In lower case, a name that the script reads, and that of a table which it makes from it.
    apart: HashSet<(String, String)>,
    /// The lasting tables that the script has dropped.
    dropped: HashSet<DatasetKey>,
    /// Those that it has then created again, and where, while they still have no rows.
    pub renewed: HashMap<DatasetKey, Option<Guard>>,
    /// The script moves rows, so what it does to a table's columns is a step among the others.
    pub moves_rows: bool,
    /// The tables that it defines by a list of columns. Altering one is a part of that definition.
    pub declared: HashSet<DatasetKey>,
    /// The routine that the script is the body of, its parameters in order, and the table that runs it as a trigger.
    pub routine: Option<String>,
    pub positions: Vec<String>,
    pub trigger_on: Option<Name>,
    /// By [`table_key`], the temporary tables that anything in the routine's file makes.
    pub made_nearby: Rc<HashSet<String>>,
    /// By [`table_key`], the cursors and table variables, which no callee sees.
    pub local_tables: HashSet<String>,
    /// By [`table_key`], the global temporary tables that the script fills for itself.
    private: HashSet<String>,
    /// The fields of records and of their types, by name in lower case. None are listed where they are unknown.
    pub shapes: HashMap<String, Vec<String>>,
    /// The rows that a call or dynamic SQL has just given, and the name under which the next command reads them.
    pub result: Option<(Name, Table)>,
    /// The functions whose values the statement at hand looks up in these tables. It looks up none unless it `follows`.
    pub functions: Vec<(Callee, Table)>,
    pub follows: bool,
    /// What stands before each write, while dynamic SQL is lowered.
    pub doubt: Option<Opaque>,
}

/// A routine of the estate.
#[derive(Clone)]
pub(super) struct Callee {
    pub path: String,
    pub name: String,
    /// Its columns are the parameters.
    pub definition: Arc<TableDefinition>,
}

impl Callee {
    pub fn flow(&self) -> String {
        format!("{}#{}", self.path, self.name)
    }

    /// Whether the argument is for an output parameter.
    pub fn gives_back(&self, position: usize, argument: &Argument) -> bool {
        let parameters = &self.definition.columns;
        let named = |name: &String| parameters.iter().find(|it| same(variable_name(&it.name), variable_name(name)));
        argument.name.as_ref().map_or(parameters.get(position), named).is_some_and(published::is_output)
    }
}

/// A port of a router.
pub(super) type Guard = (StepId, String);

#[derive(Clone)]
pub(super) struct Table {
    pub dataset: Dataset,
    pub definition: Option<Arc<TableDefinition>>,
    /// Where a temporary table came to be.
    guard: Option<Guard>,
    /// It is the caller's, so it stays one dataset.
    is_shared: bool,
}

impl Table {
    pub fn new(dataset: Dataset, columns: Option<Vec<Column>>) -> Self {
        let definition = columns.map(|columns| Arc::new(TableDefinition { name: dataset.name.clone(), columns }));
        Self { dataset, definition, guard: None, is_shared: false }
    }
}

impl<'a> Catalog<'a> {
    pub fn new(rules: Rules, namespace: &'a str, path: &'a str, estate: &'a dyn Estate) -> Self {
        Self {
            rules,
            path,
            estate,
            namespace,
            guard: None,
            tables: HashMap::new(),
            variables: HashMap::new(),
            parameters: HashSet::new(),
            lives: HashMap::new(),
            publishes: false,
            alterations: BTreeMap::new(),
            apart: HashSet::new(),
            dropped: HashSet::new(),
            renewed: HashMap::new(),
            moves_rows: false,
            declared: HashSet::new(),
            routine: None,
            positions: Vec::new(),
            trigger_on: None,
            local_tables: HashSet::new(),
            private: HashSet::new(),
            shapes: HashMap::new(),
            result: None,
            functions: Vec::new(),
            made_nearby: Rc::default(),
            follows: false,
            doubt: None,
        }
    }

    pub fn table(&self, name: &Name, notes: &mut Vec<Diagnostic>) -> Table {
        if let Some(own) = self.own_or_undefined(name) {
            if self.own(name).is_none() && !name.last().starts_with('@') {
                let message = format!("a caller makes {name}, so lineage through it is in the flows of the callers");
                notes.push(Diagnostic::note("CALLERS_TABLE", message));
            }
            return own;
        }
        let dataset = self.dataset(name);
        let mut own = self.tables.get(&name.key()).into_iter().flatten();
        let is_apart = |other: &str| self.apart.contains(&(dataset.name.to_lowercase(), other.to_lowercase()));
        let fits = |(other, table): &&(Name, Table)| {
            table.dataset.is_lasting() && other.answers_to(&name.0) && !is_apart(&table.dataset.name)
        };
        let definition = match own.rfind(fits) {
            Some((_, table)) if !self.is_defined_exactly(&dataset.name) => table.definition.clone(),
            _ => find(&dataset.name, self.path, self.estate, &is_apart, notes)
                .map(|(_, found)| found)
                .filter(|found| self.may_be(name, found)),
        };
        Table { definition, ..Table::new(dataset, None) }
    }

    /// A wildcard alone if they are unknown.
    pub fn columns(&self, table: &Table) -> Vec<Column> {
        match &table.definition {
            Some(definition) => definition.columns.clone(),
            None if self.publishes && table.dataset.kind == DatasetKind::Table => {
                vec![published::copy_of(&table.dataset.name)]
            }
            None => vec![Column::named(Column::WILDCARD)],
        }
    }

    /// A table's definition does not describe what it is made from, however alike their names are.
    pub fn keep_apart(&mut self, read: &Name, made: &Name) {
        if read.answers_to(&made.0) {
            self.apart.insert((self.dataset(read).name.to_lowercase(), self.dataset(made).name.to_lowercase()));
        }
    }

    pub fn alter(&mut self, name: &Name, alteration: &Alteration, notes: &mut Vec<Diagnostic>) {
        let mut table = self.table(name, notes);
        if let Some(definition) = &mut table.definition {
            alteration.apply(&mut Arc::make_mut(definition).columns);
            self.define(name, table);
        } else if table.dataset.is_lasting() {
            self.alterations.entry(table.dataset.name).or_default().push(alteration.clone());
        }
    }

    /// Whether the script has dropped this table since it last created it.
    pub fn take_dropped(&mut self, name: &Name) -> bool {
        self.dropped.remove(&self.dataset(name).key())
    }

    /// Through a connection, a bare name means its default schema, and not a copy of the table in another.
    fn may_be(&self, name: &Name, defined: &TableDefinition) -> bool {
        let schema = defined.name.rsplit('.').nth(1);
        self.namespace == Dataset::DEFAULT_NAMESPACE
            || name.is_qualified()
            || schema.is_none_or(|schema| {
                among(schema, "dbo public main")
                    || self.namespace.rsplit('/').next().is_some_and(|database| same(database, schema))
            })
    }

    fn is_defined_exactly(&self, name: &str) -> bool {
        self.estate.tables(&table_key(name)).iter().any(|(_, table)| same(&table.name, name))
    }

    /// The table that the script has made under just this name.
    pub fn own(&self, name: &Name) -> Option<&Table> {
        let rivals = self.result.iter().chain(self.tables.get(&name.key()).into_iter().flatten());
        rivals.filter(|(other, _)| self.is_same(other, name)).map(|(_, table)| table).next()
    }

    pub fn own_or_undefined(&self, name: &Name) -> Option<Table> {
        self.own(name).cloned().or_else(|| Some(Table::new(self.undefined_temporary(name)?, None)))
    }

    pub fn name_of_temporary(&self, dataset: &Dataset) -> Option<Name> {
        let mut tables = self.tables.values().flatten().filter(|_| !dataset.is_lasting());
        tables.find(|(_, table)| table.dataset == *dataset).map(|(name, _)| name.clone())
    }

    fn is_same(&self, a: &Name, b: &Name) -> bool {
        let key = |name: &Name| self.dataset(self.in_temporary_schema(name).as_ref().unwrap_or(name)).key();
        key(a) == key(b)
    }

    pub fn dataset(&self, name: &Name) -> Dataset {
        dataset(name, self.namespace, self.rules)
    }

    pub fn define(&mut self, name: &Name, table: Table) {
        self.forget(name);
        self.tables.entry(name.key()).or_default().push((name.clone(), table));
    }

    /// A lasting table keeps its definition: scripts drop what they defined, and other files still speak of it.
    pub fn drop(&mut self, name: &Name) {
        if self.own(name).is_none_or(|table| table.dataset.is_lasting()) && self.guard.is_none() {
            self.dropped.insert(self.dataset(name).key());
        }
        let temporary = self.own(name).filter(|table| !table.dataset.is_lasting() && !table.is_shared);
        if temporary.is_some_and(|table| self.guard.is_none() || self.guard == table.guard) {
            self.forget(name);
        }
    }

    pub fn forget(&mut self, name: &Name) {
        let key = name.key();
        if let Some(mut rivals) = self.tables.remove(&key) {
            rivals.retain(|(other, _)| !self.is_same(other, name));
            self.tables.insert(key, rivals);
        }
    }

    /// A temporary table that takes the place of `old`. It is another dataset, unless the old one may still be read: by
    /// the caller, or because this branch may not run.
    pub fn temporary(&mut self, name: &str, old: Option<Table>, columns: Option<Vec<Column>>) -> Table {
        let outlasts = |old: &Table| old.is_shared || (self.guard.is_some() && old.guard != self.guard);
        if let Some(old) = old.filter(|old| !old.dataset.is_lasting() && outlasts(old)) {
            return Table { guard: old.guard, is_shared: old.is_shared, ..Table::new(old.dataset, columns) };
        }
        let life = self.lives.entry(name.to_lowercase()).and_modify(|count| *count += 1).or_insert(1);
        let name = if *life == 1 { name.to_owned() } else { format!("{name} ({life})") };
        Table { guard: self.guard.clone(), ..Table::new(Dataset::temporary(name), columns) }
    }

    /// Keeps the script's temporary tables and variables apart from those of other scripts in the same flow.
    pub fn follow_on(&mut self, flow: &Flow) {
        let written = flow.steps.iter().flat_map(|step| step.operation.datasets_written());
        for dataset in written.filter(|dataset| dataset.kind == DatasetKind::Temporary) {
            let numbered = |open, close| {
                let (name, life) = dataset.name.strip_suffix(close)?.rsplit_once(open)?;
                Some((name, life.parse().ok()?))
            };
            let unnamed = numbered(" [", ']').map(|(_, life)| ("", life));
            let (name, life) = unnamed.or(numbered(" (", ')')).unwrap_or((&dataset.name, 1));
            self.lives.entry(name.to_lowercase()).and_modify(|last| *last = life.max(*last)).or_insert(life);
        }
    }

    /// A temporary table that no name of the script means.
    pub fn unnamed(&mut self, name: &str, columns: Vec<Column>) -> Table {
        let life = self.lives.entry(String::new()).and_modify(|count| *count += 1).or_insert(1);
        Table::new(Dataset::temporary(format!("{name} [{life}]")), Some(columns))
    }

    /// In a trigger, the rows that changed are read as rows of its table.
    pub fn enter_trigger(&mut self, name: &Name) {
        let table = self.table(name, &mut Vec::new());
        self.trigger_on = Some(name.clone());
        for alias in ["inserted", "deleted"] {
            self.define(&Name::plain(alias), table.clone());
        }
        self.variables.extend(["new", "old", ":new", ":old"].map(|record| (record.to_owned(), Some(table.clone()))));
    }

    pub fn routine(&self, name: &Name, notes: &mut Vec<Diagnostic>) -> Option<Callee> {
        let (path, definition) = find(&format!("{name}{ROUTINE_MARK}"), self.path, self.estate, &|_| false, notes)?;
        Some(Callee { path, name: definition.name.strip_suffix(ROUTINE_MARK)?.to_owned(), definition })
    }

    /// The function of this name, if it reads tables.
    pub fn reading_function(&self, name: &Name) -> Option<Callee> {
        let marks = self.estate.tables(&table_key(&format!("{name}{READER_MARK}")));
        let callee = self.routine(Some(name).filter(|_| !marks.is_empty())?, &mut Vec::new())?;
        let mark = format!("{}{READER_MARK}", callee.name);
        marks.iter().any(|(path, it)| *path == callee.path && it.name == mark).then_some(callee)
    }

    /// The lasting tables and views that the script has defined or altered.
    pub fn definitions(&self) -> impl Iterator<Item = TableDefinition> {
        let lasting = self.tables.values().flatten().filter(|(_, table)| table.dataset.is_lasting());
        let defined = lasting.filter_map(|(_, table)| table.definition.as_deref());
        let altered = self.alterations.iter().map(|(table, alterations)| published::altered(table, alterations));
        defined.filter(|table| published::is_informative(table)).cloned().chain(altered)
    }
}

pub(super) fn dataset(name: &Name, namespace: &str, rules: Rules) -> Dataset {
    let case_sensitive = name.0.iter().any(|part| rules.keeps_case(part));
    let mut name = name.clone();
    for part in name.0.iter_mut().filter(|part| case_sensitive && !rules.keeps_case(part)) {
        part.value = part.value.to_lowercase();
    }
    let has_dot = name.0.iter().any(|part| part.quote_style.is_some() && part.value.contains('.'));
    let parts = name.0.iter().filter(|_| has_dot).map(|part| part.value.clone()).collect();
    Dataset { case_sensitive, parts, ..Dataset::table(namespace, name.to_string()) }
}
