//! Damages a file along its structure, so that it stays well formed and its reader gets past the syntax.

use std::ops::Range;
use std::sync::LazyLock;

use rand::Rng;
use rand::seq::IndexedRandom;
use regex::Regex;

use crate::words;

#[derive(Clone, Copy, PartialEq)]
enum Syntax {
    Xml,
    Json,
    Dsx,
    Lines,
}

/// A text, with the places of its parts.
#[derive(Clone)]
pub struct Tree {
    pub text: String,
    syntax: Syntax,
    /// Elements, members, records or lines.
    blocks: Vec<Part>,
    /// Attributes and texts, as they are escaped.
    values: Vec<Part>,
}

#[derive(Clone)]
struct Part {
    name: Range<usize>,
    place: Range<usize>,
}

impl Tree {
    pub fn of(text: String) -> Self {
        let mut tree = Self { text: String::new(), syntax: Syntax::Lines, blocks: Vec::new(), values: Vec::new() };
        match text.trim_start() {
            start if start.starts_with('<') => tree.read_xml(&text),
            start if start.starts_with(['{', '[']) => tree.read_json(&text),
            start if start.starts_with("BEGIN HEADER") => tree.read_dsx(&text),
            _ => {}
        }
        if tree.blocks.is_empty() || tree.values.is_empty() {
            tree.read_lines(&text);
        }
        Self { text, ..tree }
    }

    /// A few changes at places that do not overlap. `other` is a file of the same format, which lends its parts.
    pub fn mutate(&self, other: &Self, random: &mut impl Rng) -> String {
        let other = if other.syntax == self.syntax { other } else { self };
        let count = *[1, 1, 2, 3, 5, 10, 30].choose(random).expect("there are some");
        let edit = |_| match random.random_bool(0.3) {
            true => self.change_block(other, random),
            false => self.change_value(other, random),
        };
        let mut edits: Vec<_> = (0..count).filter_map(edit).collect();
        edits.sort_by_key(|(place, _)| place.start);
        let (mut text, mut done) = (String::new(), 0);
        for (place, new) in edits {
            if place.start >= done {
                text.extend([&self.text[done..place.start], &new]);
                done = place.end;
            }
        }
        text + &self.text[done..]
    }

    fn change_block(&self, other: &Self, random: &mut impl Rng) -> Option<(Range<usize>, String)> {
        let block = self.blocks.choose(random)?;
        let (text, name) = (&self.text[block.place.clone()], &self.text[block.name.clone()]);
        let joint = if self.syntax == Syntax::Json { "," } else { "" };
        let new = match random.random_range(0..7) {
            0 if self.syntax == Syntax::Json && text.starts_with('"') => r#""": null"#.to_owned(),
            0 | 1 if self.syntax != Syntax::Json => String::new(),
            0..3 => vec![text; words::times(text.len(), random)].join(joint),
            3 => [text, other.namesake(&other.blocks, name, random)?].join(joint),
            4 => other.namesake(&other.blocks, name, random)?.to_owned(),
            5 => self.namesake(&self.blocks, name, random)?.to_owned(),
            _ => {
                let mut inside = self
                    .blocks
                    .iter()
                    .filter(|it| block.place.start < it.place.start && it.place.end < block.place.end);
                let inner = inside.clone().find(|it| self.text[it.name.clone()] == *name).or_else(|| inside.next())?;
                let (open, close) = (block.place.start..inner.place.start, inner.place.end..block.place.end);
                let times = words::times(open.len() + close.len(), random);
                self.text[open].repeat(times) + &self.text[inner.place.clone()] + &self.text[close].repeat(times)
            }
        };
        Some((block.place.clone(), new))
    }

    fn change_value(&self, other: &Self, random: &mut impl Rng) -> Option<(Range<usize>, String)> {
        // Of a few, the one that looks most like an expression, since most values are flags and names.
        let few = *[1, 1, 10, 60].choose(random)?;
        let is_code = |part: &&Part| self.text[part.place.clone()].contains(['(', '=', '+', '&']);
        let value = (0..few).filter_map(|_| self.values.choose(random)).max_by_key(is_code)?;
        let (text, name) = (&self.text[value.place.clone()], &self.text[value.name.clone()]);
        let lent = other.namesake(&other.values, name, random).unwrap_or(text);
        let new = match random.random_range(0..10) {
            0 => lent.to_owned(),
            1 | 2 => self.namesake(&self.values, name, random)?.to_owned(),
            3 => self.text[self.values.choose(random)?.place.clone()].to_owned(),
            4 => self.escape(words::edge(random)),
            _ => self.escape(&words::mutate(&self.unescape(text), &self.unescape(lent), random)),
        };
        Some((value.place.clone(), new))
    }

    fn namesake(&self, parts: &[Part], name: &str, random: &mut impl Rng) -> Option<&str> {
        let named: Vec<_> = parts.iter().filter(|part| self.text[part.name.clone()] == *name).collect();
        named.choose(random).map(|part| &self.text[part.place.clone()])
    }

    fn unescape(&self, value: &str) -> String {
        let plain = match self.syntax {
            Syntax::Xml => match value.strip_prefix("<![CDATA[").and_then(|it| it.strip_suffix("]]>")) {
                Some(literal) => Some(literal.to_owned()),
                None => quick_xml::escape::unescape(value).ok().map(Into::into),
            },
            Syntax::Json => serde_json::from_str(value).ok(),
            Syntax::Dsx => Some(value.replace("\\\"", "\"")),
            Syntax::Lines => None,
        };
        plain.unwrap_or_else(|| value.to_owned())
    }

    fn escape(&self, value: &str) -> String {
        match self.syntax {
            Syntax::Xml => quick_xml::escape::escape(value).into_owned(),
            Syntax::Json if serde_json::from_str::<serde_json::Value>(value).is_ok() => value.to_owned(),
            Syntax::Json => serde_json::Value::from(value).to_string(),
            Syntax::Dsx => value.replace('"', "\\\""),
            Syntax::Lines => value.to_owned(),
        }
    }

    fn read_xml(&mut self, text: &str) {
        let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
        let Ok(document) = roxmltree::Document::parse_with_options(text, options) else { return };
        self.syntax = Syntax::Xml;
        for element in document.descendants().filter(|node| node.is_element()) {
            let place = element.range();
            let length = text[place.clone()].find(|it: char| it.is_whitespace() || "/>".contains(it)).unwrap_or(0);
            let name = place.start..place.start + length;
            let attributes = element.attributes().map(|it| Part { name: it.range_qname(), place: it.range_value() });
            self.values.extend(attributes.filter(|it| text.get(it.place.clone()).is_some()));
            let content = element.first_child().filter(|child| child.is_text() && child.next_sibling().is_none());
            self.values.extend(content.map(|child| Part { name: name.clone(), place: child.range() }));
            self.blocks.push(Part { name, place });
        }
    }

    fn read_json(&mut self, text: &str) {
        static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"(?-u)("(?u:[^"\\]|\\.)*"\s*:\s*)?("(?u:[^"\\]|\\.)*"|[\w.+-]+|[\[\]{}])"#)
                .expect("the pattern is valid")
        });
        self.syntax = Syntax::Json;
        let mut open: Vec<Part> = Vec::new();
        for token in TOKEN.captures_iter(text) {
            let (place, value) = (token.get_match().range(), token.get(2).expect("it always matches"));
            // An item is named after its list, and apart from the member that the list is.
            let of_list =
                open.last().map_or(0..0, |list| list.name.start..list.name.end.saturating_sub(1).max(list.name.start));
            let name = token.get(1).map_or(of_list, |key| key.range());
            match value.as_str() {
                "[" | "{" => open.push(Part { name, place }),
                "]" | "}" => self.blocks.extend(open.pop().map(|it| Part { place: it.place.start..place.end, ..it })),
                _ => {
                    self.values.push(Part { name: name.clone(), place: value.range() });
                    self.blocks.push(Part { name, place });
                }
            }
        }
    }

    fn read_dsx(&mut self, text: &str) {
        static LINE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"(?m)^ *(\w+) (?:"(.*)"|=\+=\+=\+=\n((?s:.*?))\n=\+=\+=\+=|(\w+))\n"#)
                .expect("the pattern is valid")
        });
        self.syntax = Syntax::Dsx;
        let mut open = Vec::new();
        for line in LINE.captures_iter(text) {
            let mut found = line.iter().flatten().map(|it| it.range());
            let (Some(place), Some(name), Some(value)) = (found.next(), found.next(), found.next()) else { continue };
            match &text[name.clone()] {
                "BEGIN" => open.push(Part { name: value, place }),
                "END" => self.blocks.extend(open.pop().map(|it| Part { place: it.place.start..place.end, ..it })),
                _ => {
                    self.values.push(Part { name: name.clone(), place: value });
                    self.blocks.push(Part { name, place });
                }
            }
        }
    }

    /// The blocks are lines, and the values statements.
    fn read_lines(&mut self, text: &str) {
        let parts = |end| {
            let place = |piece: &str| {
                let start = piece.as_ptr() as usize - text.as_ptr() as usize;
                Part { name: 0..0, place: start..start + piece.len() }
            };
            text.split_inclusive(end).map(place).collect()
        };
        (self.syntax, self.blocks, self.values) = (Syntax::Lines, parts('\n'), parts(';'));
    }
}
