//! JSON values that know their path and line, so that a fault can be pointed at.

use std::fmt;

use serde::de::{Deserialize, DeserializeOwned, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("line {line}, at {path}: {message}")]
pub struct Fault {
    /// Such as `$.pattern[0].sequence[1]`.
    pub path: String,
    pub line: usize,
    pub message: String,
}

pub(super) struct Document {
    /// With a space for each control character in a string, where the thesis's own dictionary breaks its lines.
    text: String,
    /// The offsets of the line feeds in the text as it came.
    line_ends: Vec<usize>,
}

#[derive(Clone)]
pub(super) struct Value<'a> {
    document: &'a Document,
    pub(super) text: &'a str,
    path: String,
}

/// An object's members in the order in which they were written.
pub(super) struct Object<'a> {
    pub(super) whole: Value<'a>,
    pub(super) members: Vec<(String, Value<'a>)>,
}

impl Document {
    pub(super) fn new(given: &str) -> Self {
        let given = given.trim_start_matches('\u{feff}');
        let (mut in_string, mut is_escaped) = (false, false);
        let mend = |letter: char| {
            in_string ^= letter == '"' && !is_escaped;
            is_escaped = letter == '\\' && !is_escaped;
            if in_string && letter.is_ascii_control() { ' ' } else { letter }
        };
        Self { text: given.chars().map(mend).collect(), line_ends: given.match_indices('\n').map(|it| it.0).collect() }
    }

    pub(super) fn root(&self) -> Result<Value<'_>, Fault> {
        let raw: &RawValue = serde_json::from_str(&self.text).map_err(|error| {
            let lines_before = self.text.split_inclusive('\n').take(error.line().saturating_sub(1));
            let offset = lines_before.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
            let message = error.to_string();
            let cause = message.split(" at line ").next().unwrap_or_default();
            Fault { path: "$".into(), line: self.line(offset), message: format!("this is not JSON: {cause}") }
        })?;
        Ok(Value { document: self, text: raw.get(), path: "$".into() })
    }

    fn line(&self, offset: usize) -> usize {
        self.line_ends.partition_point(|&end| end < offset) + 1
    }
}

impl<'a> Value<'a> {
    pub(super) fn fault(&self, message: impl ToString) -> Fault {
        let offset = self.text.as_ptr().addr() - self.document.text.as_ptr().addr();
        Fault { path: self.path.clone(), line: self.document.line(offset), message: message.to_string() }
    }

    pub(super) fn is_object(&self) -> bool {
        self.text.starts_with('{')
    }

    pub(super) fn string(&self) -> Result<String, Fault> {
        serde_json::from_str(self.text).map_err(|_| self.fault("expected text in quotes"))
    }

    /// The thesis writes numbers and truth values in quotes, and they are taken either way.
    pub(super) fn scalar<T: DeserializeOwned>(&self, expected: &str) -> Result<T, Fault> {
        serde_json::from_str(self.text.trim_matches('"')).map_err(|_| self.fault(format!("expected {expected}")))
    }

    /// A value by itself stands for a list of one.
    pub(super) fn items(&self) -> Vec<Self> {
        let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(self.text) else { return vec![self.clone()] };
        items.into_iter().enumerate().map(|(index, raw)| self.child(raw, format_args!("[{index}]"))).collect()
    }

    pub(super) fn object(&self) -> Result<Object<'a>, Fault> {
        let Members(raw) = serde_json::from_str(self.text).map_err(|_| self.fault("expected an object in { }"))?;
        let member = |(key, raw): (String, &'a RawValue)| (key.clone(), self.child(raw, format_args!(".{key}")));
        Ok(Object { whole: self.clone(), members: raw.into_iter().map(member).collect() })
    }

    fn child(&self, raw: &'a RawValue, segment: fmt::Arguments<'_>) -> Self {
        Self { document: self.document, text: raw.get(), path: format!("{}{segment}", self.path) }
    }
}

impl<'a> Object<'a> {
    /// Removes a member, whose name may be in any letter case.
    pub(super) fn take(&mut self, key: &str) -> Option<Value<'a>> {
        let place = self.members.iter().position(|(own, _)| own.eq_ignore_ascii_case(key))?;
        Some(self.members.remove(place).1)
    }

    pub(super) fn need(&mut self, key: &str) -> Result<Value<'a>, Fault> {
        self.take(key).ok_or_else(|| self.whole.fault(format!("\"{key}\" is missing")))
    }

    pub(super) fn flag(&mut self, key: &str) -> Result<bool, Fault> {
        self.take(key).map_or(Ok(false), |value| value.scalar("true or false"))
    }

    /// Refuses any member that was not taken.
    pub(super) fn finish(self, known: &str) -> Result<(), Fault> {
        let refuse = |(key, value): &(String, Value<'_>)| {
            Err(value.fault(format!("\"{key}\" is unknown here, or given twice; known are {known}")))
        };
        self.members.first().map_or(Ok(()), refuse)
    }
}

/// A map would lose the order of the members, and all but one of those with the same name.
struct Members<'a>(Vec<(String, &'a RawValue)>);

impl<'a> Deserialize<'a> for Members<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Members(Vec::new()))
    }
}

impl<'a> Visitor<'a> for Members<'a> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}
