//! Sums up the words under which a flow is found, so that an index can be verified without building a second one.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use tantivy::postings::Postings;
use tantivy::schema::{Field, IndexRecordOption, Value};
use tantivy::tokenizer::MAX_TOKEN_LEN;
use tantivy::{DocSet, TERMINATED, TantivyDocument};

use super::words::tokens;
use super::{SearchIndex, document};
use crate::{StoreError, StoredFlow};

#[derive(Clone, Copy, Hash)]
enum Part {
    Heading,
    Body,
}

impl SearchIndex {
    /// Each document's name and imprint. A name comes twice if its flow was indexed twice.
    pub fn imprints(&self) -> Result<Vec<(String, u64)>, StoreError> {
        let fields = [(Part::Heading, self.fields.heading), (Part::Body, self.fields.body)];
        let (searcher, mut imprints) = (self.reader.searcher(), Vec::new());
        for segment in searcher.segment_readers() {
            imprints.extend(of_segment(segment, self.fields.name, fields)?);
        }
        Ok(imprints)
    }

    /// The imprint that a flow has in a sound index.
    pub fn imprint_of(flow: &StoredFlow) -> u64 {
        let headings = document::headings(flow).flat_map(tokens).map(|token| (Part::Heading, token.text));
        let body = document::body(flow).into_iter().flat_map(|line| tokens(&line)).map(|it| (Part::Body, it.text));
        let indexed = headings.chain(body).filter(|(_, word)| word.len() <= MAX_TOKEN_LEN);
        indexed.map(|(part, word)| hash(part, word.as_bytes())).fold(0, u64::wrapping_add)
    }
}

fn of_segment(
    segment: &tantivy::SegmentReader,
    name: Field,
    fields: [(Part, Field); 2],
) -> tantivy::Result<Vec<(String, u64)>> {
    let mut sums = vec![0u64; segment.max_doc() as usize];
    for (part, field) in fields {
        let index = segment.inverted_index(field)?;
        let mut words = index.terms().stream()?;
        while let Some((word, place)) = words.next() {
            let word = hash(part, word);
            let mut postings = index.read_postings_from_terminfo(place, IndexRecordOption::WithFreqs)?;
            while postings.doc() != TERMINATED {
                let sum = &mut sums[postings.doc() as usize];
                *sum = sum.wrapping_add(word.wrapping_mul(postings.term_freq().into()));
                postings.advance();
            }
        }
    }
    let documents = segment.get_store_reader(1)?;
    let imprint = |number: u32| {
        let document: TantivyDocument = documents.get(number)?;
        let name = document.get_first(name).and_then(|name| name.as_str()).unwrap_or_default().to_owned();
        Ok((name, sums[number as usize]))
    };
    segment.doc_ids_alive().map(imprint).collect()
}

fn hash(part: Part, word: &[u8]) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one((part, word))
}
