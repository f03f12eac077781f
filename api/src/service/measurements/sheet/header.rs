//! Finds the row of headings, the delimiter, and what each column holds.

use std::mem::discriminant;

use csv::{ReaderBuilder, StringRecord, Trim};

use super::values::{Unit, is_absent};
use crate::service::count;

const DELIMITERS: [u8; 4] = *b",;\t|";
/// How many lines of titles and notes may stand above the headings.
const MAX_PREAMBLE: usize = 50;
const MAX_INPUTS: usize = 100;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Field {
    Flow,
    Version,
    Run,
    At,
    /// The time of day, where `At` is only the day.
    Clock,
    Step,
    Dataset,
    Namespace,
    Path,
    RowsIn(usize),
    RowsOut,
    Rounds,
    PathRows,
    Seconds(Unit),
    Wait(Unit),
    Blocked(Unit),
    PathSeconds(Unit),
}

pub(super) struct Header {
    /// Counted from 1.
    pub line: u64,
    pub delimiter: u8,
    pub ignored: Vec<String>,
    titles: StringRecord,
    fields: Vec<Option<Field>>,
}

impl Field {
    /// Case, spaces and punctuation make no difference.
    fn named(title: &str) -> Option<Self> {
        let word = word(title);
        Some(match word.as_str() {
            "flow" | "flowname" => Self::Flow,
            "version" | "flowversion" => Self::Version,
            "run" | "runid" => Self::Run,
            "at" | "date" | "timestamp" | "started" | "startedat" | "start" | "starttime" => Self::At,
            "timeofday" | "clock" => Self::Clock,
            "step" | "stepname" | "stepid" => Self::Step,
            "dataset" | "table" => Self::Dataset,
            "namespace" => Self::Namespace,
            "path" | "port" => Self::Path,
            "rowsin" | "inputrows" | "rowsread" => Self::RowsIn(0),
            "rowsout" | "outputrows" | "rowswritten" | "rows" | "rowcount" => Self::RowsOut,
            "rounds" => Self::Rounds,
            "pathrows" | "pathcount" => Self::PathRows,
            _ => return Self::input(&word).or_else(|| Self::time(&word)),
        })
    }

    fn input(word: &str) -> Option<Self> {
        let number: usize = word.strip_prefix("rowsin")?.parse().ok()?;
        (1..=MAX_INPUTS).contains(&number).then(|| Self::RowsIn(number - 1))
    }

    fn time(word: &str) -> Option<Self> {
        Unit::SUFFIXES.iter().chain([&("", Unit::SECOND)]).find_map(|&(suffix, unit)| {
            match word.strip_suffix(suffix)? {
                "" if suffix.len() > 1 => Some(Self::Seconds(unit)),
                "time" | "duration" | "elapsed" => Some(Self::Seconds(unit)),
                "wait" | "waittime" => Some(Self::Wait(unit)),
                "blocked" | "blockedtime" => Some(Self::Blocked(unit)),
                "path" | "pathtime" => Some(Self::PathSeconds(unit)),
                _ => None,
            }
        })
    }

    pub fn is_figure(self) -> bool {
        use Field::{At, Clock, Dataset, Flow, Namespace, Path, Run, Step, Version};
        !matches!(self, Flow | Version | Run | At | Clock | Step | Dataset | Namespace | Path)
    }

    fn rivals(self, other: Self) -> bool {
        if let Self::RowsIn(_) = self { self == other } else { discriminant(&self) == discriminant(&other) }
    }
}

impl Header {
    /// The first line that names a figure and what it is about, and the text after it. Lines end in a line feed.
    pub fn find(text: &str) -> Result<(Self, &str), String> {
        let mut offset = 0;
        for (content, line) in text.split_inclusive('\n').take(MAX_PREAMBLE).zip(1..) {
            offset += content.len();
            let readings = DELIMITERS.into_iter().filter_map(|delimiter| Self::of(content, line, delimiter));
            let Some(header) = readings.max_by_key(|header| header.fields.iter().flatten().count()) else { continue };
            let named: Vec<_> =
                header.fields.iter().zip(&header.titles).filter_map(|(it, title)| Some(((*it)?, title))).collect();
            for (place, (field, title)) in named.iter().enumerate() {
                if let Some((_, other)) = named[..place].iter().find(|(earlier, _)| earlier.rivals(*field)) {
                    return Err(format!(
                        "line {line}: the columns \"{other}\" and \"{title}\" mean the same: rename one"
                    ));
                }
            }
            return Ok((header, &text[offset..]));
        }
        Err("the file has no row of headings, such as flow,run,step,rows_in,rows_out,seconds or dataset,run,rows"
            .into())
    }

    fn of(content: &str, line: u64, delimiter: u8) -> Option<Self> {
        let titles = reader(content, delimiter).into_records().next()?.ok()?;
        let mut fields: Vec<_> = titles.iter().map(Field::named).collect();
        tell_times_apart(&titles, &mut fields);
        let has = |is_wanted: fn(Field) -> bool| fields.iter().flatten().any(|field| is_wanted(*field));
        if !has(Field::is_figure) || !has(|it| matches!(it, Field::Flow | Field::Step | Field::Dataset | Field::Run)) {
            return None;
        }
        let unknown = titles.iter().zip(&fields).filter(|(title, field)| field.is_none() && !title.is_empty());
        let ignored = unknown.map(|(title, _)| format!("\"{title}\"")).collect();
        Some(Self { line, delimiter, ignored, titles, fields })
    }

    /// Each with its line. Empty rows, comments, and the headings of files that were joined are left out.
    pub fn records<'a>(&'a self, body: &'a str) -> impl Iterator<Item = (u64, StringRecord)> + 'a {
        let mut records = reader(body, self.delimiter).into_records();
        let numbered = std::iter::from_fn(move || {
            let record = records.next()?.expect("text is UTF-8, and rows may have any length");
            let breaks = record.as_slice().matches('\n').count() as u64;
            Some((
                (self.line + records.reader().position().line() - 1).saturating_sub(breaks).max(self.line + 1),
                record,
            ))
        });
        numbered.filter(|(_, record)| {
            let is_comment =
                record.get(0).is_some_and(|it| it.starts_with('#')) && record.iter().skip(1).all(str::is_empty);
            !record.iter().all(|cell| cell.is_empty() || is_absent(cell)) && !is_comment && *record != self.titles
        })
    }

    /// Those that are read and not empty.
    pub fn cells<'a>(&'a self, record: &'a StringRecord) -> impl Iterator<Item = (Field, &'a str)> {
        let cells = self.fields.iter().zip(record).filter(|(_, cell)| !cell.is_empty());
        cells.filter_map(|(field, cell)| Some(((*field)?, cell)))
    }

    /// A delimiter too many or too few shifts all that follows it.
    pub fn fits(&self, record: &StringRecord) -> Result<(), String> {
        let columns = self.titles.len() - self.titles.iter().rev().take_while(|title| title.is_empty()).count();
        let advice = if record.len() < columns {
            "leave a value empty, not out"
        } else if record.iter().skip(columns).any(|cell| !cell.is_empty()) {
            "quote a value that holds the delimiter"
        } else {
            return Ok(());
        };
        Err(format!("it has {} for {columns} columns: {advice}", count(record.len(), "value")))
    }

    pub fn title(&self, field: Field) -> &str {
        self.fields.iter().zip(&self.titles).find(|(it, _)| **it == Some(field)).map_or("", |(_, title)| title)
    }

    /// Its durations stand under a bare `time`, which may as well mean the time of day.
    pub fn is_vague(&self, field: Field) -> bool {
        matches!(field, Field::Seconds(_)) && word(self.title(field)) == "time"
    }

    /// The first cell of a row, if its column is not read.
    pub fn label<'a>(&self, record: &'a StringRecord) -> Option<&'a str> {
        record.get(0).filter(|_| self.fields.first() == Some(&None))
    }

    pub fn inputs(&self) -> usize {
        let port = |field: &Field| if let Field::RowsIn(port) = field { Some(port + 1) } else { None };
        self.fields.iter().flatten().filter_map(port).max().unwrap_or(0)
    }
}

fn word(title: &str) -> String {
    title.chars().filter(|it| it.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Logs split an instant into `date` and `start_time`. Beside another duration, a bare `time` is an instant too.
fn tell_times_apart(titles: &StringRecord, fields: &mut [Option<Field>]) {
    let durations = fields.iter().filter(|field| matches!(field, Some(Field::Seconds(_)))).count();
    let has_day = titles.iter().any(|title| word(title) == "date");
    for (field, title) in fields.iter_mut().zip(titles) {
        let word = word(title);
        if (*field == Some(Field::At) && word != "date") || (word == "time" && durations > 1) {
            *field = Some(if has_day { Field::Clock } else { Field::At });
        }
    }
}

fn reader(text: &str, delimiter: u8) -> csv::Reader<&[u8]> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true).trim(Trim::All).from_reader(text.as_bytes())
}
