//! Refuses requests that would take more than any real question needs, before they are run.

use std::collections::HashMap;

use async_graphql::parser::types::{ExecutableDocument, Selection, SelectionSet};
use async_graphql::{Name, Request};
use braid_schema::Limit;
use braid_schema::json::Extent;

use super::{memory, too_much};
use crate::error::Result;

/// A word of a request's text costs the parser as much as this many values. A longer one counts by its letters, since
/// the validator spell-checks it.
const VALUES_PER_WORD: usize = 5;

/// Measures a JSON body before it is parsed, since its tree takes up to fifty times its size.
pub(crate) fn check_body(body: &[u8]) -> Result<()> {
    within(Limit::RequestValues, Extent::of(body).values)
}

/// The parser and the validator recurse, expand fragments and copy variables without a bound, so all is measured first.
pub(in crate::graphql) fn check(request: &mut Request) -> Result<()> {
    let mentions = check_text(&request.query)?;
    // A variable is named once where it is defined, and its first use is free.
    let copies = request.variables.iter().map(|(name, value)| match mentions.get(name.as_bytes()).copied() {
        Some(count @ 3..) => memory(value).saturating_mul(count - 2),
        _ => 0,
    });
    within(Limit::AnswerBytes, copies.fold(0, usize::saturating_add))?;
    // A syntax error is reported, with its place, when the request is run.
    let Ok(document) = request.parsed_query() else { return Ok(()) };
    let (mut counter, mut all) = (Counter { document, fragments: HashMap::new() }, Size::default());
    for (_, operation) in document.operations.iter() {
        all.add(counter.count(&operation.node.selection_set.node, 1)?)?;
    }
    let unused: Vec<_> = document.fragments.keys().filter(|name| !counter.fragments.contains_key(*name)).collect();
    unused.into_iter().try_for_each(|name| all.add(counter.fragment(name, 1)?))
}

fn within(limit: Limit, amount: usize) -> Result<()> {
    if amount > limit.get() { Err(too_much(limit)) } else { Ok(()) }
}

/// Checks the nesting and the length of what stands outside strings and comments. Gives how often it names each variable.
fn check_text(query: &str) -> Result<HashMap<&[u8], usize>> {
    let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let (mut rest, mut depth, mut values) = (query.as_bytes(), 0usize, 0);
    let (mut mentions, mut is_variable) = (HashMap::new(), false);
    while let Some((&byte, after)) = rest.split_first() {
        let (token, mut weight) = (rest, VALUES_PER_WORD);
        rest = after;
        match byte {
            b' ' | b'\t' | b'\r' | b'\n' | b',' | b':' | 0x80.. => continue,
            b'#' => {
                rest = &after[after.iter().position(|it| b"\r\n".contains(it)).unwrap_or(after.len())..];
                continue;
            }
            b'"' if after.starts_with(b"\"\"") => rest = past(&after[2..], b"\"\"\"", &[b"\\\"\"\""]),
            b'"' => rest = past(after, b"\"", &[b"\\\"", b"\\\\"]),
            b'{' | b'[' | b'(' => depth += 1,
            b'}' | b']' | b')' => depth = depth.saturating_sub(1),
            _ if is_in_word(&byte) => {
                let word;
                (word, rest) = token.split_at(token.iter().take_while(|it| is_in_word(it)).count());
                weight = weight.max(word.len());
                if is_variable {
                    *mentions.entry(word).or_default() += 1;
                }
            }
            _ => {}
        }
        (values, is_variable) = (values + weight, byte == b'$');
        within(Limit::QueryDepth, depth)?;
        within(Limit::RequestValues, values)?;
    }
    Ok(mentions)
}

/// What follows the first `end` that is not part of an escape.
fn past<'a>(mut text: &'a [u8], end: &[u8], escapes: &[&[u8]]) -> &'a [u8] {
    while !text.is_empty() && !text.starts_with(end) {
        text = &text[escapes.iter().find(|escape| text.starts_with(escape)).map_or(1, |escape| escape.len())..];
    }
    text.get(end.len()..).unwrap_or_default()
}

/// Of a selection, with every fragment written out.
#[derive(Default, Clone, Copy)]
struct Size {
    fields: usize,
    aliases: usize,
    levels: usize,
}

impl Size {
    fn add(&mut self, other: Self) -> Result<()> {
        self.fields += other.fields;
        self.aliases += other.aliases;
        self.levels = self.levels.max(other.levels);
        within(Limit::QueryFields, self.fields).and_then(|()| within(Limit::QueryAliases, self.aliases))
    }
}

struct Counter<'a> {
    document: &'a ExecutableDocument,
    fragments: HashMap<&'a Name, Size>,
}

impl<'a> Counter<'a> {
    fn count(&mut self, selections: &'a SelectionSet, depth: usize) -> Result<Size> {
        let mut size = Size::default();
        for selection in &selections.items {
            within(Limit::QueryDepth, depth)?;
            let inner = match &selection.node {
                Selection::Field(field) => self.count(&field.node.selection_set.node, depth + 1)?,
                Selection::InlineFragment(inline) => self.count(&inline.node.selection_set.node, depth + 1)?,
                Selection::FragmentSpread(spread) => self.fragment(&spread.node.fragment_name.node, depth + 1)?,
            };
            within(Limit::QueryDepth, depth + inner.levels)?;
            let is_aliased = matches!(&selection.node, Selection::Field(field) if field.node.alias.is_some());
            let aliases = inner.aliases + usize::from(is_aliased);
            size.add(Size { fields: inner.fields + 1, aliases, levels: inner.levels + 1 })?;
        }
        Ok(size)
    }

    fn fragment(&mut self, name: &'a Name, depth: usize) -> Result<Size> {
        if let Some(size) = self.fragments.get(name) {
            return Ok(*size);
        }
        let Some(fragment) = self.document.fragments.get(name) else { return Ok(Size::default()) };
        let size = self.count(&fragment.node.selection_set.node, depth)?;
        self.fragments.insert(name, size);
        Ok(size)
    }
}
