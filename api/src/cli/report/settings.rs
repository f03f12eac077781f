//! The report's settings file.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use serde::Deserialize;

use crate::service::findings::ReportSettings;
use crate::service::{DatasetName, RuleChange};

const MAX_BYTES: u64 = 16 << 20;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct SettingsFile {
    exclude: List,
    tests: Option<List>,
    entry_points: List,
    read_outside: Option<List>,
    written_outside: List,
    variables: BTreeMap<String, Text>,
    connections: BTreeMap<String, Text>,
    aliases: BTreeMap<String, Text>,
}

/// A list of one needs no brackets.
#[derive(Default, Deserialize)]
#[serde(try_from = "toml::Value")]
struct List(Vec<String>);

impl TryFrom<toml::Value> for List {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        let items = if let toml::Value::Array(items) = value { items } else { vec![value] };
        let texts: Result<_, _> = items.into_iter().map(|item| Text::try_from(item).map(|text| text.0)).collect();
        texts.map(Self).map_err(|_| r#"this takes a list of texts, as in ["a", "b"]"#)
    }
}

/// A value as users type it, which for a year or a flag is without quotes.
#[derive(Deserialize)]
#[serde(try_from = "toml::Value")]
struct Text(String);

impl TryFrom<toml::Value> for Text {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        match value {
            toml::Value::String(text) => Ok(Self(text)),
            toml::Value::Integer(number) => Ok(Self(number.to_string())),
            toml::Value::Boolean(flag) => Ok(Self(flag.to_string())),
            toml::Value::Datetime(date) => Ok(Self(date.to_string())),
            toml::Value::Float(_) => Err("put this value in quotes"),
            toml::Value::Table(_) => Err("a name with a dot in it needs quotes"),
            toml::Value::Array(_) => Err("this takes one text, and lists belong above the first [section]"),
        }
    }
}

impl SettingsFile {
    pub fn read(path: &Path) -> Result<Self> {
        let read = || {
            ensure!(path.metadata()?.len() <= MAX_BYTES, "the file is larger than {} MiB", MAX_BYTES >> 20);
            let bytes = std::fs::read(path)?;
            let (text, _, is_garbled) = encoding_rs::UTF_8.decode(&bytes);
            ensure!(!is_garbled && !text.contains('\0'), "save the file as UTF-8");
            let text = text.replace("\r\n", "\n").replace('\r', "\n");
            let file: Self = toml::from_str(&text).map_err(|error| anyhow!(fault(&error, &text)))?;
            file.report_settings().check()?;
            Ok(file)
        };
        read().with_context(|| format!("the settings in {}", path.display()))
    }

    /// The report's own settings, and the rules that name datasets.
    pub fn split(self) -> (ReportSettings, Vec<RuleChange>) {
        let (settings, prefix) = (self.report_settings(), String::new);
        let variables = self.variables.into_iter();
        let variables =
            variables.map(|(name, value)| RuleChange::Variable { prefix: prefix(), name, value: Some(value.0) });
        let connections = self.connections.into_iter().map(|(namespace, same_as)| RuleChange::Connection {
            prefix: prefix(),
            namespace,
            same_as: Some(same_as.0),
        });
        let aliases = self.aliases.into_iter();
        let aliases = aliases
            .map(|(name, same_as)| RuleChange::Alias { dataset: dataset(&name), same_as: Some(dataset(&same_as.0)) });
        (settings, variables.chain(connections).chain(aliases).collect())
    }

    fn report_settings(&self) -> ReportSettings {
        ReportSettings {
            exclude: self.exclude.0.clone(),
            tests: self.tests.as_ref().map(|list| list.0.clone()),
            entry_points: self.entry_points.0.clone(),
            read_outside: self.read_outside.as_ref().map(|list| list.0.clone()),
            written_outside: self.written_outside.0.clone(),
        }
    }
}

/// Gives the place and never the text there, which may be a password that a CI would log.
fn fault(error: &toml::de::Error, text: &str) -> String {
    let start = error.span().map_or(0, |span| text.floor_char_boundary(span.start));
    let (number, before) = text[..start].split('\n').enumerate().last().unwrap_or_default();
    let line = text.split('\n').nth(number).unwrap_or_default();
    // Serde quotes a value that is of the wrong type, and only a section can have one.
    let cause = if error.message().starts_with("invalid type") { "this is a [section]" } else { error.message() };
    let hint = match line {
        _ if line.contains(['“', '”', '‘', '’']) => ". Use straight quotes",
        _ if before.contains('\\') => ". Write a path with /, or in single quotes",
        _ => "",
    };
    format!("line {}, column {}: {cause}{hint}", number + 1, before.chars().count() + 1)
}

/// As the report spells it: `orders`, or `orders (warehouse)`.
fn dataset(spelling: &str) -> DatasetName {
    match spelling.trim().strip_suffix(')').and_then(|it| it.rsplit_once(" (")) {
        Some((name, namespace)) => DatasetName { name: name.to_owned(), namespace: Some(namespace.to_owned()) },
        None => DatasetName { name: spelling.trim().to_owned(), namespace: None },
    }
}
