//! Reads entries from JSON, in the thesis's spelling or in a shorter one.

mod elements;
mod json;
mod pattern;

use std::collections::HashSet;

pub use json::Fault;
use json::{Document, Value};
use pattern::Patterns;

use super::entry::Entry;

const MAX_ENTRY_BYTES: usize = 20_000;
const MAX_DOCUMENT_BYTES: usize = 4_000_000;
const MAX_NAME_CHARACTERS: usize = 64;
const KEYS: &str =
    "name, title, description, priority, pattern, alternatives, whiteList, blackList, sameTable and bpmnElement";

/// One entry, a list of them, or an object with that list as `patternDictionary`.
pub fn read(json: &str) -> Result<Vec<Entry>, Fault> {
    if json.len() > MAX_DOCUMENT_BYTES {
        let message = format!("a dictionary has at most {MAX_DOCUMENT_BYTES} bytes");
        return Err(Fault { path: "$".into(), line: 1, message });
    }
    if json.contains('\0') {
        let message = "it holds NUL characters, as UTF-16 without a byte order mark does: save it as UTF-8".to_owned();
        return Err(Fault { path: "$".into(), line: 1, message });
    }
    let document = Document::new(json);
    let mut list = document.root()?;
    if let Ok(mut wrapper) = list.object()
        && let Some(inner) = wrapper.take("patternDictionary")
    {
        wrapper.finish("patternDictionary alone")?;
        list = inner;
    }
    let (mut entries, mut names) = (Vec::new(), HashSet::new());
    for value in list.items() {
        let Some(entry) = entry(&value)? else { continue };
        if !names.insert(entry.name.clone()) {
            return Err(value.fault(format!("there are two entries named \"{}\"", entry.name)));
        }
        entries.push(entry);
    }
    if entries.is_empty() { Err(list.fault("there is no entry with a pattern")) } else { Ok(entries) }
}

/// `None` for the thesis's entry for edges, which has no pattern and says what is always so.
fn entry(value: &Value<'_>) -> Result<Option<Entry>, Fault> {
    if value.text.len() > MAX_ENTRY_BYTES {
        return Err(value.fault(format!("an entry has at most {MAX_ENTRY_BYTES} bytes")));
    }
    let mut object = value.object()?;
    let [title, description, priority, alternatives, white_list, black_list] =
        ["title", "description", "priority", "alternatives", "whiteList", "blackList"].map(|key| object.take(key));
    let [name, pattern, elements] = ["name", "pattern", "bpmnElement"].map(|key| object.need(key));
    let same_table = object.flag("sameTable")?;
    // A misspelt key is the better clue to one that is missing.
    object.finish(KEYS)?;
    let (name, pattern, elements) = (self::name(&name?)?, pattern?, elements?);
    if name == "edge" && pattern.items().is_empty() {
        return Ok(None);
    }
    let line = |text: Option<Value<'_>>| {
        text.map(|text| Ok(text.string()?.split_whitespace().collect::<Vec<_>>().join(" "))).transpose()
    };
    let mut patterns = Patterns::default();
    let (white_list, black_list) = (patterns.list(white_list)?, patterns.list(black_list)?);
    patterns.has_white_list = !white_list.is_empty();
    let forms = [pattern].into_iter().chain(alternatives.iter().flat_map(Value::items));
    let forms = forms.map(|form| patterns.forms(&form)).collect::<Result<Vec<_>, Fault>>()?;
    let forms: Vec<_> = forms.into_iter().flatten().collect();
    let is_one_step = matches!(&forms[..], [only] if only.before.is_empty() && only.after.is_empty());
    let title = line(title)?.filter(|title| !title.is_empty()).unwrap_or_else(|| name.clone());
    Ok(Some(Entry {
        meaning: elements::meaning(&elements, is_one_step, &title)?,
        name,
        title,
        description: line(description)?.unwrap_or_default(),
        json: value.text.to_owned(),
        is_built_in: false,
        priority: priority.map_or(Ok(0), |priority| priority.scalar("a whole number"))?,
        forms,
        white_list,
        black_list,
        same_table,
        own_optypes: patterns.own_optypes,
    }))
}

/// It goes into the ids of a diagram, which bpmn-js takes only in ASCII.
fn name(value: &Value<'_>) -> Result<String, Fault> {
    let name = value.string()?;
    let is_plain = name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-".contains(letter));
    if is_plain && (1..=MAX_NAME_CHARACTERS).contains(&name.len()) {
        return Ok(name);
    }
    let rule =
        format!("a name has 1 to {MAX_NAME_CHARACTERS} ASCII letters, digits, _ and -; a \"title\" may be any text");
    Err(value.fault(rule))
}

/// The value that goes by this name, in any letter case.
fn choice<'a, T>(value: &Value<'_>, what: &str, known: impl IntoIterator<Item = (&'a str, T)>) -> Result<T, Fault> {
    let given = value.string()?;
    let mut names = Vec::new();
    for (name, it) in known {
        if name.eq_ignore_ascii_case(given.trim()) {
            return Ok(it);
        }
        names.push(name);
    }
    Err(value.fault(format!("\"{given}\" is not {what}; known are {}", names.join(", "))))
}
