//! Removes passwords, tokens and keys from a file's text, before anything is read from it or stored.
//!
//! Each secret becomes [`MASK`]. Everything else stays on its line, and the file stays well formed. A reference to a
//! variable is no secret, and neither is a column that is only named like one.

mod code;
mod datastage;
mod dbt;
mod informatica;
mod json;
mod names;
mod ssis;
mod talend;
#[cfg(test)]
mod tests;
mod text;
mod xml;

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use braid_schema::{Diagnostic, Format};
use regex::Regex;

/// A plain word, so that it is valid wherever a secret can stand, quoted or not.
pub(crate) const MASK: &str = "REDACTED";

/// `Err` means that the file is broken in a way that could hide a secret, so it must not be kept.
pub(crate) fn remove(format: Format, text: &str) -> Result<String, Diagnostic> {
    Ok(match format {
        Format::Kettle | Format::Hop | Format::Xlm => xml::mask(text)?,
        Format::Braid | Format::Openlineage => json::mask(text, &HashSet::new()),
        Format::Dbt => json::mask(text, &dbt::compiled_secrets(text)),
        Format::Informatica => informatica::mask(text)?,
        Format::Datastage => datastage::mask(text)?,
        Format::Ssis => ssis::mask(text)?,
        Format::Talend => talend::mask(text)?,
        Format::Sql => mask(text, Kind::Sql).into_owned(),
        Format::Graph => mask(text, Kind::Value).into_owned(),
    })
}

/// What a piece of text is, which decides what `password=x` means in it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Kind {
    Sql,
    /// JavaScript, Java or a formula.
    Script,
    /// A URL, a connection string, a command line or any other setting.
    Value,
    /// A note or a comment.
    Prose,
}

impl Kind {
    /// Judged by the name of the setting that holds the text, and else by the text.
    fn of(setting: &str, text: &str) -> Self {
        let setting = setting.to_lowercase();
        let ends_with = |endings: &[&str]| endings.iter().any(|ending| setting.ends_with(ending));
        if ends_with(&["note", "description", "comment"]) {
            Self::Prose
        } else if ends_with(&["sql", "query"]) || code::looks_like_sql(text) {
            Self::Sql
        } else if ends_with(&["script", "class_source", "formula_string", "formula", "expression", "condition"]) {
            Self::Script
        } else {
            Self::Value
        }
    }
}

fn mask(text: &str, kind: Kind) -> Cow<'_, str> {
    if is_plain(text) {
        return Cow::Borrowed(text);
    }
    let mut secrets = text::by_shape(text);
    if names::may_occur_in(text) {
        secrets.extend(match kind {
            Kind::Sql | Kind::Script => code::find(text, kind),
            Kind::Value | Kind::Prose => text::by_name(text, kind),
        });
    }
    secrets.retain(|secret| is_worth_hiding(&text[secret.clone()]));
    if secrets.is_empty() {
        return Cow::Borrowed(text);
    }
    secrets.sort_by_key(|secret| secret.start);
    secrets.dedup_by(|next, kept| {
        let overlaps = next.start <= kept.end;
        kept.end = if overlaps { kept.end.max(next.end) } else { kept.end };
        overlaps
    });
    let masked = |secret: Range<usize>| (secret.clone(), MASK.to_owned() + &"\n".repeat(line_breaks(&text[secret])));
    Cow::Owned(splice(text, secrets.into_iter().map(masked).collect()))
}

/// A setting's value, which is a secret as a whole if the setting's name says so. The kind is worked out only for the
/// few values that have to be searched.
fn mask_setting<'a>(name: &str, value: &'a str, kind: impl FnOnce() -> Kind) -> Cow<'a, str> {
    match names::holds_secret(name, value) {
        true => Cow::Borrowed(MASK),
        false if is_plain(value) => Cow::Borrowed(value),
        false => mask(value, kind()),
    }
}

/// Whether no secret stands inside a text. Most settings are a flag, a number or a name, too short to be a token.
fn is_plain(text: &str) -> bool {
    let is_made_of = |signs: &[u8]| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || signs.contains(&byte));
    (text.len() < 20 && is_made_of(b"_.-")) || (text.len() < 15 && is_made_of(b" ")) || !text::is_suspect(text)
}

/// Blanks, flags, placeholders and references to variables are not.
fn is_worth_hiding(value: &str) -> bool {
    static HARMLESS: LazyLock<Regex> = pattern!(
        r"^(?:(?:Bearer |Basic )?(?:\$\{[^}]*\}|%%[^%]+%%|\$\([\w.]+\)|\{\{[^}]*\}\}|#\{[^}]*\}|[$&][A-Z_]+|%[A-Z_]+%|%s)+",
        r"|[%?*_]*|(?i:y|n|true|false|null))$"
    );
    !HARMLESS.is_match(value.trim())
}

/// The text between the quotes, if the code is one string and nothing else.
fn string_literal(code: &str, quote: char) -> Option<&str> {
    code.trim().strip_prefix(quote)?.strip_suffix(quote).filter(|inside| !inside.contains(quote))
}

/// A place in a text, and what is to stand there.
type Edit = (Range<usize>, String);

/// Replaces ranges that do not overlap.
fn splice(text: &str, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|(range, _)| range.start);
    let mut result = String::with_capacity(text.len());
    let mut done = 0;
    for (range, replacement) in edits {
        result.push_str(&text[done..range.start]);
        result.push_str(&replacement);
        done = range.end;
    }
    result + &text[done..]
}

fn line_breaks(text: &str) -> usize {
    text.matches('\n').count()
}

/// A regular expression that is compiled on first use.
macro_rules! pattern {
    ($($part:expr),+) => {
        std::sync::LazyLock::new(|| regex::Regex::new(concat!($($part),+)).expect("the pattern is valid"))
    };
}
use pattern;
