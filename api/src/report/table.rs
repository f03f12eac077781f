//! A part of the report as a table, whatever it is written into.

use std::borrow::Cow;
use std::sync::Arc;

use braid_analysis::findings::{Place, Topic};

pub(super) struct Section<'a> {
    pub layout: &'static Layout,
    /// What holds for every row.
    pub notes: &'a [String],
    /// How many entries there are, if that is known before they are made.
    pub count: Option<usize>,
    pub entries: Box<dyn Iterator<Item = Entry<'a>> + 'a>,
}

/// What a section is, apart from its rows.
pub(super) struct Layout {
    /// Its anchor in the page.
    pub id: &'static str,
    /// Also the name of its sheet, which has room for 31 characters with a number.
    pub title: &'static str,
    /// That of the highlights and cuts that stand above it.
    pub topic: Option<Topic>,
    pub method: &'static str,
    /// What stands in place of an empty table.
    pub if_empty: &'static str,
    /// Headings with widths in characters. One that starts with `>` is that of numbers.
    pub columns: &'static [(&'static str, u8)],
}

/// One thing that was found. Its own cells come first, and stand beside each of its rows, if it has any.
pub(super) struct Entry<'a> {
    pub cells: Vec<Cell<'a>>,
    pub rows: Vec<Vec<Cell<'a>>>,
}

pub(super) enum Cell<'a> {
    Empty,
    Text(Cow<'a, str>),
    Code(Cow<'a, str>),
    Number(usize),
    /// From 0 to 1.
    Share(f64),
    Flow(Cow<'a, str>),
    Place(&'a Place),
    Badge(&'static str, Tone),
    List(Vec<Cell<'a>>),
}

/// A badge says all in words, and its colour only adds to that.
#[derive(Clone, Copy)]
pub(super) enum Tone {
    Plain,
    Good,
    Note,
    Warning,
    Bad,
}

impl<'a> Section<'a> {
    /// With an entry for each item, which gets its number, from 1.
    pub fn of<T, E: Into<Entry<'a>>>(
        layout: &'static Layout,
        items: &'a [T],
        entry: impl Fn(usize, &'a T) -> E + 'a,
    ) -> Self {
        let entries = Box::new(items.iter().enumerate().map(move |(position, item)| entry(position + 1, item).into()));
        Self { layout, notes: &[], count: Some(items.len()), entries }
    }
}

impl Layout {
    /// Each with whether it holds numbers.
    pub fn headings(&self) -> impl Iterator<Item = (&'static str, bool)> {
        self.columns.iter().map(|(heading, _)| (heading.trim_start_matches('>'), heading.starts_with('>')))
    }
}

impl<'a> From<Vec<Cell<'a>>> for Entry<'a> {
    fn from(cells: Vec<Cell<'a>>) -> Self {
        Self { cells, rows: Vec::new() }
    }
}

impl<'a> Cell<'a> {
    pub fn text(text: &'a str) -> Self {
        Self::Text(text.into())
    }

    pub fn code(code: &'a str) -> Self {
        Self::Code(code.into())
    }

    pub fn flow(name: &'a str) -> Self {
        Self::Flow(name.into())
    }

    pub fn texts(texts: &'a [String]) -> Self {
        Self::List(texts.iter().map(|text| Self::text(text)).collect())
    }

    pub fn flows(names: &'a [Arc<str>]) -> Self {
        Self::List(names.iter().map(|name| Self::flow(name)).collect())
    }

    pub fn places(places: &'a [Place]) -> Self {
        Self::List(places.iter().map(Self::Place).collect())
    }

    pub fn optional(number: Option<usize>) -> Self {
        number.map_or(Self::Empty, Self::Number)
    }

    pub fn role(is_test: bool) -> Self {
        if is_test { Self::Badge("Test", Tone::Plain) } else { Self::text("Production") }
    }

    pub fn yes_or_no(is_so: bool) -> Self {
        Self::text(if is_so { "Yes" } else { "No" })
    }
}

/// The step and line of a place, to follow the name of its flow.
pub(super) fn step_and_line(place: &Place) -> String {
    let step = place.step.as_ref().map(|step| format!("\"{step}\""));
    step.into_iter().chain(place.line.map(|line| format!("line {line}"))).collect::<Vec<_>>().join(", ")
}

/// Spells out what neither HTML nor a workbook's XML may hold, and what would turn the text around it.
pub(super) fn visible(text: &str) -> Cow<'_, str> {
    let is_hidden = |letter: char| {
        (letter.is_control() && !matches!(letter, '\n' | '\t'))
            || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    // Most texts are printable ASCII, which is told without decoding.
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) || !text.contains(is_hidden) {
        return text.into();
    }
    let spelled =
        |letter: char| if is_hidden(letter) { letter.escape_unicode().to_string() } else { letter.to_string() };
    text.replace("\r\n", "\n").chars().map(spelled).collect()
}
