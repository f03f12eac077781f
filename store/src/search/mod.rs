//! Full-text search: a view on disk, with one document for each flow.

mod document;
mod imprint;
mod words;

use std::fs;
use std::path::Path;

pub use document::snippet;
use serde::{Deserialize, Serialize};
use tantivy::collector::TopDocs;
use tantivy::directory::MmapDirectory;
use tantivy::query::{BooleanQuery, BoostQuery, PhraseQuery, Query, TermQuery};
use tantivy::schema::{Field, IndexRecordOption, STORED, STRING, Schema, TextFieldIndexing, TextOptions, Value};
use tantivy::{Index, IndexReader, IndexWriter, ReloadPolicy, TantivyDocument, Term};
use words::{Word, WordTokenizer, words};

use crate::{Event, Location, Revision, StoreError, StoredFlow};

pub const MAX_SEARCH_WORDS: usize = 256;

/// Names what is indexed and how. An index made under another name is built afresh.
const TOKENIZER: &str = "words-1";
const WRITER_BYTES: usize = 48 << 20;
/// How much more a word counts in a flow's name or title.
const HEADING_BOOST: f32 = 3.0;

pub struct SearchIndex {
    reader: IndexReader,
    writer: IndexWriter,
    fields: Fields,
    checkpoint: Checkpoint,
}

/// The last write that an index holds. Its time tells it from the same revision of another history, such as the one
/// that a restored backup replaced.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checkpoint {
    pub revision: Revision,
    at: i64,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Hit {
    pub flow: String,
    pub score: f32,
}

#[derive(Clone, Copy)]
struct Fields {
    name: Field,
    heading: Field,
    body: Field,
}

impl Checkpoint {
    /// That of an empty repository, without an event.
    pub fn of(event: Option<&Event>) -> Self {
        event.map_or_else(Self::default, |event| Self { revision: event.revision, at: event.at.timestamp_micros() })
    }
}

impl SearchIndex {
    /// Opens the index of a repository that the caller holds. One that is missing or damaged starts out empty.
    pub fn open(location: &Location) -> Result<Self, StoreError> {
        let folder = location.search_folder();
        // Tantivy panics at some files that were cut short.
        match std::panic::catch_unwind(|| Self::open_folder(&folder)) {
            Ok(Ok(index)) => Ok(index),
            _ => Self::create(location),
        }
    }

    /// Replaces the index by an empty one.
    pub fn create(location: &Location) -> Result<Self, StoreError> {
        let folder = location.search_folder();
        if folder.exists() {
            fs::remove_dir_all(&folder).map_err(StoreError::io(&folder))?;
        }
        fs::create_dir_all(&folder).map_err(StoreError::io(&folder))?;
        Self::open_folder(&folder)
    }

    pub fn checkpoint(&self) -> Checkpoint {
        self.checkpoint
    }

    /// Replaces the flows of these names, or removes them, and puts the result on disk.
    pub fn update<'a>(
        &mut self,
        changes: impl IntoIterator<Item = (&'a str, Option<&'a StoredFlow>)>,
        checkpoint: Checkpoint,
    ) -> Result<(), StoreError> {
        for (name, flow) in changes {
            if self.checkpoint.revision > 0 {
                self.writer.delete_term(Term::from_field_text(self.fields.name, name));
            }
            let Some(flow) = flow else { continue };
            let mut document = TantivyDocument::new();
            document.add_text(self.fields.name, name);
            document::headings(flow).for_each(|line| document.add_text(self.fields.heading, line));
            document::body(flow).into_iter().for_each(|line| document.add_text(self.fields.body, line));
            self.writer.add_document(document)?;
        }
        let mut commit = self.writer.prepare_commit()?;
        commit.set_payload(&serde_json::to_string(&checkpoint)?);
        commit.commit()?;
        self.reader.reload()?;
        self.checkpoint = checkpoint;
        Ok(())
    }

    /// The flows that hold every word, best first. No character of the text is an operator.
    pub fn search(&self, text: &str, first: usize) -> Result<Vec<Hit>, StoreError> {
        let words: Vec<_> = words(text).take(MAX_SEARCH_WORDS + 1).collect();
        if words.len() > MAX_SEARCH_WORDS {
            return Err(StoreError::TooManyWords);
        }
        if words.is_empty() || first == 0 {
            return Ok(Vec::new());
        }
        let anywhere = |word: &Word| -> Box<dyn Query> {
            let heading = BoostQuery::new(word_query(self.fields.heading, word), HEADING_BOOST);
            Box::new(BooleanQuery::union(vec![Box::new(heading), word_query(self.fields.body, word)]))
        };
        let query = BooleanQuery::intersection(words.iter().map(anywhere).collect());
        let searcher = self.reader.searcher();
        let mut hits = Vec::new();
        // Ties go by name, so all that tie with the last hit are fetched.
        let mut limit = 2 * first;
        let best = loop {
            let best = searcher.search(&query, &TopDocs::with_limit(limit).order_by_score())?;
            if best.len() < limit || best[limit - 1].0 < best[first - 1].0 {
                break best;
            }
            limit *= 8;
        };
        for (score, address) in best {
            let document: TantivyDocument = searcher.doc(address)?;
            let name = document.get_first(self.fields.name).and_then(|name| name.as_str());
            hits.extend(name.map(|name| Hit { flow: name.to_owned(), score }));
        }
        hits.sort_by(|a, b| b.score.total_cmp(&a.score).then_with(|| a.flow.cmp(&b.flow)));
        hits.truncate(first);
        Ok(hits)
    }

    pub fn flow_count(&self) -> usize {
        self.reader.searcher().num_docs() as usize
    }

    fn open_folder(folder: &Path) -> Result<Self, StoreError> {
        let indexing = TextFieldIndexing::default().set_tokenizer(TOKENIZER);
        let text = TextOptions::default()
            .set_indexing_options(indexing.set_index_option(IndexRecordOption::WithFreqsAndPositions));
        let mut schema = Schema::builder();
        let fields = Fields {
            name: schema.add_text_field("name", STRING | STORED),
            heading: schema.add_text_field("heading", text.clone()),
            body: schema.add_text_field("body", text),
        };
        let directory = MmapDirectory::open(folder).map_err(tantivy::TantivyError::from)?;
        let index = Index::open_or_create(directory, schema.build())?;
        if let Some(file) = index.validate_checksum()?.into_iter().next() {
            return Err(StoreError::Search(format!("{} is damaged", file.display())));
        }
        index.tokenizers().register(TOKENIZER, WordTokenizer);
        let checkpoint = index.load_metas()?.payload.map(|payload| serde_json::from_str(&payload)).transpose()?;
        let writer = index.writer_with_num_threads(1, WRITER_BYTES)?;
        // An update that a crash cut short leaves files under the names that it needs when it is made again.
        writer.garbage_collect_files().wait()?;
        Ok(Self {
            reader: index.reader_builder().reload_policy(ReloadPolicy::Manual).try_into()?,
            writer,
            fields,
            checkpoint: checkpoint.unwrap_or_default(),
        })
    }
}

/// A word matches its parts side by side, however they are joined, and its parts run together.
fn word_query(field: Field, word: &Word) -> Box<dyn Query> {
    let term = |text: &String| Term::from_field_text(field, text);
    let whole = Box::new(TermQuery::new(term(&word.joined()), IndexRecordOption::WithFreqs));
    if word.parts.len() == 1 {
        return whole;
    }
    Box::new(BooleanQuery::union(vec![whole, Box::new(PhraseQuery::new(word.parts.iter().map(term).collect()))]))
}

#[cfg(test)]
mod tests;
