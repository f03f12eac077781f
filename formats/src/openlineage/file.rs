//! Event files: one event, a list of them, or one on each line.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use braid_schema::Diagnostic;
use regex::Regex;
use serde::de::IgnoredAny;
use serde_json::Deserializer;
use serde_json::value::RawValue;

use super::event::{self, MISSING, Malformed};
use super::{Report, Subject};

/// The most events that get a diagnostic of their own.
const MAX_NAMED_FAULTS: usize = 20;

pub(super) struct Events {
    pub subjects: BTreeMap<Subject, Vec<Report>>,
    pub diagnostics: Vec<Diagnostic>,
}

/// Judged by its first event or, if that is no JSON, by its first keys.
pub(crate) fn holds_events(json: &str) -> bool {
    static TELLING_KEY: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#""(?:runId|schemaURL|_schemaURL|_producer)"\s*:"#).expect("the pattern is valid")
    });
    let first = json.trim_start().strip_prefix('[').unwrap_or(json);
    let Some(Ok(keys)) = Deserializer::from_str(first).into_iter::<BTreeMap<String, IgnoredAny>>().next() else {
        return TELLING_KEY.is_match(&json[..json.floor_char_boundary(4 << 10)]);
    };
    let has_any = |names: &[&str]| names.iter().any(|name| keys.contains_key(*name));
    has_any(&["job"]) && has_any(&["eventTime", "run", "inputs", "outputs"])
        || has_any(&["dataset", "run"]) && has_any(&["eventTime", "schemaURL"])
}

/// A malformed event costs only itself. Broken JSON fails the file, as it could hide a secret.
pub(super) fn read(text: &str) -> Result<Events, Diagnostic> {
    let (mut subjects, mut faults, mut flaws) = (BTreeMap::<_, Vec<_>>::new(), Vec::new(), BTreeMap::new());
    let (mut line, mut counted) = (1, 0);
    for (position, json) in split(text)?.into_iter().enumerate() {
        let start = json.as_ptr() as usize - text.as_ptr() as usize;
        line += text[std::mem::replace(&mut counted, start)..start].matches('\n').count() as u32;
        let parsed = braid_schema::json::parse(json).map_err(|error| Malformed::new("", error.to_string()));
        match parsed.and_then(|json| event::read(json, position)) {
            Ok(read) => {
                let matters = |flaw: &Malformed| flaw.problem != MISSING || read.reports[0].is_run();
                for flaw in read.flaws.into_iter().filter(matters) {
                    flaws.entry(flaw.field.clone()).or_insert((line, flaw));
                }
                for report in read.reports {
                    subjects.entry(report.subject.clone()).or_default().push(report);
                }
            }
            Err(fault) => faults.push((line, fault)),
        }
    }
    if subjects.is_empty() {
        return Err(match faults.first() {
            Some((line, fault)) => Diagnostic::error("MALFORMED_EVENT", fault.to_string()).at_line(*line),
            None => Diagnostic::error("EMPTY_FILE", "the file holds no event"),
        });
    }
    Ok(Events { subjects, diagnostics: left_out(&faults).chain(flaws.into_values().map(tolerated)).collect() })
}

/// The text of each event.
fn split(text: &str) -> Result<Vec<&str>, Diagnostic> {
    let broken = |error: serde_json::Error| {
        Diagnostic::error("MALFORMED_JSON", format!("the file is not valid JSON: {error}")).at_line(error.line() as u32)
    };
    let mut events = Vec::new();
    for value in Deserializer::from_str(text).into_iter::<&RawValue>() {
        let json = value.map_err(broken)?.get();
        match json.starts_with('[') {
            true => {
                events.extend(serde_json::from_str::<Vec<&RawValue>>(json).map_err(broken)?.iter().map(|it| it.get()))
            }
            false => events.push(json),
        }
    }
    Ok(events)
}

fn left_out(faults: &[(u32, Malformed)]) -> impl Iterator<Item = Diagnostic> {
    let warning = |line: u32, message| Diagnostic::warning("MALFORMED_EVENT", message).at_line(line);
    let (named, rest) = faults.split_at(faults.len().min(MAX_NAMED_FAULTS));
    let more = rest.first().map(|(line, _)| warning(*line, format!("{} more events are left out", rest.len())));
    named.iter().map(move |(line, fault)| warning(*line, format!("the event is left out: {fault}"))).chain(more)
}

fn tolerated((line, flaw): (u32, Malformed)) -> Diagnostic {
    let outcome = if flaw.field == "eventTime" { "count in the order of the file" } else { "count as one run" };
    Diagnostic::note("INCOMPLETE_EVENT", format!("{} {}, so such events {outcome}", flaw.field, flaw.problem))
        .at_line(line)
}
