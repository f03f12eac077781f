//! The names of tables, routines, columns and variables.

use std::collections::{HashMap, HashSet};
use std::fmt;

use braid_schema::Column;
use sqlparser::ast::{Ident, ObjectName, ObjectNamePart};

use crate::table_key;

/// The name of a table or routine, part by part.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Name(pub Vec<Ident>);

impl Name {
    pub fn new(parts: impl IntoIterator<Item = Ident>) -> Self {
        // BigQuery puts one pair of backticks around a whole path.
        let split = |part: Ident| match part.quote_style {
            Some('`') => part.value.split('.').map(|value| Ident { value: value.to_owned(), ..part }).collect(),
            _ => vec![part],
        };
        Self(parts.into_iter().flat_map(split).collect())
    }

    pub fn plain(name: &str) -> Self {
        Self(vec![Ident::new(name)])
    }

    pub fn last(&self) -> &str {
        self.0.last().map_or("", |part| &part.value)
    }

    /// The [`table_key`] of its last part.
    pub fn key(&self) -> String {
        table_key(self.last())
    }

    /// Whether it is T-SQL's `#name`. Other connections can see `##name`, so that does not count.
    pub fn has_temporary_mark(&self) -> bool {
        self.last().starts_with('#') && !self.last().starts_with("##")
    }

    pub fn is_qualified(&self) -> bool {
        self.0.len() > 1
    }

    /// Whether it and the other agree in all the parts that both have.
    pub fn answers_to(&self, other: &[Ident]) -> bool {
        !self.0.is_empty() && self.0.iter().rev().zip(other.iter().rev()).all(|(a, b)| same(&a.value, &b.value))
    }
}

impl From<&ObjectName> for Name {
    fn from(name: &ObjectName) -> Self {
        Self::new(name.0.iter().map(|part| match part {
            ObjectNamePart::Identifier(part) => part.clone(),
            ObjectNamePart::Function(call) => Ident::new(call.to_string()),
        }))
    }
}

impl fmt::Display for Name {
    /// Without quotes. A qualifier such as `@schema` is a template's variable.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for part in &self.0[..self.0.len().saturating_sub(1)] {
            match part.value.strip_prefix('@') {
                Some(variable) => write!(f, "${{{variable}}}.")?,
                None => write!(f, "{}.", part.value)?,
            }
        }
        f.write_str(self.last())
    }
}

/// Equality without regard to case.
pub(super) fn same(a: &str, b: &str) -> bool {
    a.eq_ignore_ascii_case(b) || (a.len() == b.len() && !a.is_ascii() && a.to_lowercase() == b.to_lowercase())
}

/// Whether a word is in a list of words with spaces between them, in any case.
pub(super) fn among(word: &str, words: &str) -> bool {
    words.split_ascii_whitespace().any(|it| it.eq_ignore_ascii_case(word))
}

/// Gives each column whose name is taken a number, as DuckDB does: `k`, `k_1`.
pub(crate) fn number_repeats<'a>(names: impl Iterator<Item = &'a mut String>) {
    let (mut taken, mut repeats) = (HashSet::new(), HashMap::<_, usize>::new());
    for name in names.filter(|name| name.as_str() != Column::WILDCARD) {
        let length = name.len();
        while !taken.insert(name.to_lowercase()) {
            name.truncate(length);
            let number = repeats.entry(name.to_lowercase()).or_default();
            *number += 1;
            name.push_str(&format!("_{number}"));
        }
    }
}

/// The name of a variable without its sigil.
pub(super) fn variable_name(spelled: &str) -> &str {
    let template = spelled.strip_prefix("${").and_then(|rest| rest.strip_suffix('}'));
    template.unwrap_or_else(|| spelled.strip_prefix(['@', ':', '$']).unwrap_or(spelled))
}
