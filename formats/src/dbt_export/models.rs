//! The models and sources of a project.
//!
//! dbt builds each table once, so all the writes to one table must make one model. A reader after them refers to that
//! model. A reader before them has a model of its own that copies the table, and the writer waits for that copy.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use braid_schema::{Dataset, DatasetKey, DatasetKind, StepId};

use super::text::{Names, jinja, plain};
use crate::sql_export::queries::{Engine, Link, Piece, Purpose, Queries, Query, UNFILLED, may_be_one};
use crate::table_key;

type Outcome<T> = Result<T, (StepId, String)>;

#[derive(Default)]
pub(super) struct Models {
    pub models: Vec<Model>,
    /// By database and schema.
    pub sources: BTreeMap<[Option<String>; 2], Source>,
}

pub(super) struct Model {
    pub name: String,
    /// Where a target lies. A model without one is only a step on the way.
    pub place: Option<Place>,
    pub build: Build,
    /// In Jinja.
    pub query: String,
    /// The models that must run before it, though it does not read them.
    pub waits_for: BTreeSet<String>,
}

#[derive(Clone)]
pub(super) struct Place {
    pub database: Option<String>,
    pub schema: Option<String>,
    pub table: String,
}

#[derive(PartialEq)]
pub(super) enum Build {
    Table,
    View,
    /// Empties a table that is defined elsewhere, and fills it.
    Replace,
    Append,
    /// By quoted columns.
    Merge {
        keys: Vec<String>,
        updated: Vec<String>,
    },
}

pub(super) struct Source {
    pub name: String,
    /// The project's name for each table.
    pub tables: BTreeMap<String, String>,
    names: Names,
}

struct Builder<'a> {
    given: &'a Queries,
    engine: Engine,
    built: Models,
    source_names: Names,
    /// For each query, its model's place.
    owners: Vec<usize>,
    /// The queries that write each dataset, in order.
    writes: HashMap<DatasetKey, Vec<usize>>,
    /// By [`table_key`], the spellings under which lasting tables are written.
    spellings: HashMap<String, Vec<DatasetKey>>,
    /// For a view, the position of the last write to anything behind it.
    settled: HashMap<DatasetKey, usize>,
}

impl Models {
    pub fn of(given: &Queries, project: &str, engine: Engine) -> Outcome<Self> {
        let (built, source_names, owners, writes, spellings, settled) = Default::default();
        let mut builder = Builder { given, engine, built, source_names, owners, writes, spellings, settled };
        builder.declare(project)?;
        let mut parts = vec![Vec::new(); builder.built.models.len()];
        for (place, query) in given.queries.iter().enumerate().filter(|(_, query)| query.purpose != Purpose::Truncation)
        {
            parts[builder.owners[place]].push((query, builder.text(place)?));
        }
        for (model, parts) in builder.built.models.iter_mut().zip(parts) {
            model.query = union(parts);
        }
        Ok(builder.built)
    }
}

impl<'a> Builder<'a> {
    /// Makes a model, as yet without its query, for each shared step and each dataset that is written.
    fn declare(&mut self, project: &str) -> Outcome<()> {
        let Queries { flow, queries, .. } = self.given;
        let mut names = Names::default();
        let mut groups: Vec<Vec<usize>> = Vec::new();
        for (place, query) in queries.iter().enumerate() {
            let earlier = self.written(query).map(|dataset| self.writes.entry(dataset.key()).or_default());
            let owner = earlier.as_ref().and_then(|it| it.first()).map_or(groups.len(), |first| self.owners[*first]);
            earlier.into_iter().for_each(|earlier| earlier.push(place));
            groups.resize(groups.len().max(owner + 1), Vec::new());
            groups[owner].push(place);
            self.owners.push(owner);
        }
        // A step's model is a table under the model's name, which must be none of the flow's or another project's.
        let datasets = flow.steps.iter().flat_map(|it| it.operation.datasets());
        let tables: BTreeSet<_> = datasets.filter(|it| it.is_lasting()).map(|it| table_key(&it.name)).collect();
        for group in groups {
            let first = &queries[group[0]];
            let build = self.build(&group)?;
            let (name, place) = match self.written(first) {
                Some(dataset) if dataset.is_lasting() => {
                    self.spellings.entry(table_key(&dataset.name)).or_default().push(dataset.key());
                    (names.take(&dataset.name), Some(self.place(first.step, dataset)?))
                }
                dataset => {
                    let own = dataset.map_or(&flow.step(first.step).name, |it| &it.name);
                    let wanted = format!("int_{:.16}__{own}", plain(project));
                    let mut candidates = std::iter::repeat_with(|| names.take(&wanted));
                    (candidates.find(|name| !tables.contains(name)).unwrap_or_default(), None)
                }
            };
            self.built.models.push(Model { name, place, build, query: String::new(), waits_for: BTreeSet::new() });
        }
        Ok(())
    }

    fn written(&self, query: &Query) -> Option<&'a Dataset> {
        let written = self.given.flow.step(query.step).operation.datasets_written();
        written.first().filter(|_| query.purpose != Purpose::Shared)
    }

    /// How the writes to one dataset are built as one model: the first decides, and the others may only add rows.
    fn build(&self, group: &[usize]) -> Outcome<Build> {
        let mut queries = group.iter().map(|place| &self.given.queries[*place]).peekable();
        let last = self.given.queries[group[group.len() - 1]].step;
        let is_emptied = queries.next_if(|query| query.purpose == Purpose::Truncation).is_some();
        let first = queries.next().ok_or((last, "it only empties its table".to_owned()))?;
        let kind = self.written(first).map(|dataset| dataset.kind);
        let (build, columns) = match &first.purpose {
            Purpose::Shared => return Ok(Build::Table),
            Purpose::Definition { columns } if kind == Some(DatasetKind::View) => (Build::View, columns),
            Purpose::Definition { columns } => (Build::Table, columns),
            Purpose::Addition { columns } if kind == Some(DatasetKind::Temporary) => (Build::Table, columns),
            Purpose::Addition { columns } if !is_emptied => (Build::Append, columns),
            Purpose::Addition { columns } | Purpose::Replacement { columns } => (Build::Replace, columns),
            Purpose::Upsert { columns, .. } if is_emptied => (Build::Replace, columns),
            Purpose::Upsert { columns, keys, updated } if kind != Some(DatasetKind::Temporary) => {
                (Build::Merge { keys: keys.clone(), updated: updated.clone() }, columns)
            }
            _ => return Err((first.step, AGAIN.into())),
        };
        let is_unquotable = |column: &&String| column[1..column.len() - 1].contains('"');
        if let Some(column) =
            columns.iter().find(is_unquotable).filter(|_| !matches!(build, Build::Table | Build::View))
        {
            return Err((first.step, format!("dbt cannot quote the column {column}")));
        }
        let set = |columns: &[String]| columns.iter().map(|it| it.to_lowercase()).collect::<BTreeSet<_>>();
        let can_grow = !matches!(build, Build::View) && !matches!(first.purpose, Purpose::Upsert { .. });
        match queries.find(
            |it| !matches!(&it.purpose, Purpose::Addition { columns: own } if can_grow && set(own) == set(columns)),
        ) {
            Some(query) => Err((query.step, AGAIN.into())),
            None => Ok(build),
        }
    }

    fn text(&mut self, place: usize) -> Outcome<String> {
        let query = &self.given.queries[place];
        if let Some(dataset) = self.written(query) {
            self.check_spelling(query.step, dataset)?;
        }
        let mut text = String::new();
        for piece in &query.pieces {
            text += &match piece {
                Piece::Text(sql) => jinja(sql),
                Piece::Link(Link::Query(other)) => self.reference(*other),
                Piece::Link(Link::Source(step)) => self.read(place, *step)?,
            };
        }
        Ok(text)
    }

    fn reference(&self, query: usize) -> String {
        format!("{{{{ ref('{}') }}}}", self.built.models[self.owners[query]].name)
    }

    /// What stands for a source step in a query.
    fn read(&mut self, reader: usize, step: StepId) -> Outcome<String> {
        let Queries { flow, positions, queries } = self.given;
        let dataset = &flow.step(step).operation.datasets_read()[0];
        self.check_spelling(step, dataset)?;
        let (key, position) = (dataset.key(), positions[step.index()]);
        let view = self.written(&queries[reader]).filter(|it| it.kind == DatasetKind::View);
        let Some(writes) = self.writes.get(&key) else {
            return if dataset.is_lasting() { self.source(step, dataset) } else { Err((step, UNFILLED.into())) };
        };
        let [first, last] = [writes[0], writes[writes.len() - 1]].map(|write| positions[queries[write].step.index()]);
        let (writer, settled) = (writes[0], self.settled.get(&key).map_or(last, |behind| last.max(*behind)));
        // A view shows whatever its tables hold in the end.
        if let Some(view) = view.filter(|view| view.key() != key) {
            let behind = self.settled.entry(view.key()).or_default();
            *behind = settled.max(*behind);
            return Ok(self.reference(writer));
        }
        if position > settled {
            return Ok(self.reference(writer));
        }
        if position > first || view.is_some() {
            return Err((
                step,
                format!("it reads {} between two changes to it, and dbt builds a table once", dataset.name),
            ));
        }
        if !dataset.is_lasting() {
            return Err((step, UNFILLED.into()));
        }
        let copy = self.built.models[self.owners[reader]].name.clone();
        self.built.models[self.owners[writer]].waits_for.insert(copy);
        self.source(step, dataset)
    }

    fn check_spelling(&self, step: StepId, dataset: &Dataset) -> Outcome<()> {
        let (key, mut written) = (dataset.key(), self.spellings.get(&table_key(&dataset.name)).into_iter().flatten());
        match written.find(|other| **other != key && may_be_one(other, &key)) {
            Some(other) => {
                Err((step, format!("{} and {} may be one table; spell them alike", dataset.name, other.name)))
            }
            None => Ok(()),
        }
    }

    fn source(&mut self, step: StepId, dataset: &Dataset) -> Outcome<String> {
        let Place { database, schema, table } = self.place(step, dataset)?;
        let source = self.built.sources.entry([database, schema.clone()]).or_insert_with(|| Source {
            name: self.source_names.take(schema.as_deref().unwrap_or("default")),
            tables: BTreeMap::new(),
            names: Names::default(),
        });
        let name = source.tables.entry(table).or_insert_with_key(|table| source.names.take(table));
        Ok(format!("{{{{ source('{}', '{name}') }}}}", source.name))
    }

    fn place(&self, step: StepId, dataset: &Dataset) -> Outcome<Place> {
        // dbt pastes names between quotes of both kinds, and escapes nothing.
        if dataset.name.contains(|it: char| it.is_control() || "\"'\\".contains(it)) {
            return Err((step, format!("dbt cannot quote the name {:?}", dataset.name)));
        }
        let parts = dataset.name_parts().into_iter().map(|part| self.engine.stored_name(part, dataset.case_sensitive));
        let mut parts = parts.collect::<Result<Vec<_>, _>>().map_err(|reason| (step, reason))?;
        let (table, schema, database) = (parts.pop().unwrap_or_default(), parts.pop(), parts.pop());
        if !parts.is_empty() {
            return Err((
                step,
                format!("the name {} has more parts than a database, a schema and a table", dataset.name),
            ));
        }
        Ok(Place { database, schema, table })
    }
}

const AGAIN: &str =
    "its table is written before, and one model can only add rows with the same columns to those of another step";

/// One query for the rows of all the steps that write a table, under the columns of the first.
fn union(mut parts: Vec<(&Query, String)>) -> String {
    let first_of_several = parts.first().filter(|_| parts.len() > 1).map(|(query, _)| &query.purpose);
    let columns = match first_of_several {
        Some(Purpose::Definition { columns } | Purpose::Replacement { columns } | Purpose::Addition { columns }) => {
            jinja(&columns.join(", "))
        }
        _ => return parts.pop().map(|(_, text)| text).unwrap_or_default(),
    };
    let part = |(_, text): &(_, String)| format!("SELECT {columns} FROM (\n{text}\n) AS part");
    parts.iter().map(part).collect::<Vec<_>>().join("\nUNION ALL\n")
}
