//! The encoding that a file declares, and the one form in which its text is kept.

use std::borrow::Cow;
use std::sync::LazyLock;

use encoding_rs::{Encoding, UTF_8};
use regex::bytes::Regex;

/// What an XML declaration or the header of a `.dsx` file names, or else UTF-8.
pub(super) fn of(bytes: &[u8]) -> &'static Encoding {
    let declared = declared_encoding(bytes).and_then(|label| Encoding::for_label_no_replacement(label.as_bytes()));
    // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    declared.or_else(|| dsx_encoding(bytes)).map_or(UTF_8, Encoding::output_encoding)
}

/// Where an XML declaration names its encoding.
fn declared_encoding(bytes: &[u8]) -> Option<regex::bytes::Match<'_>> {
    static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?-u)^\s*<\?xml\s[^>]*?encoding\s*=\s*["']([\w.:-]+)["']"#).expect("the pattern is valid")
    });
    DECLARATION.captures(bytes)?.get(1)
}

/// Where the header of a `.dsx` file names its encoding.
fn dsx_character_set(bytes: &[u8]) -> Option<regex::bytes::Match<'_>> {
    static HEADER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?-u)^\s*BEGIN HEADER\s+CharacterSet\s+"([\w.:-]+)""#).expect("the pattern is valid")
    });
    HEADER.captures(bytes)?.get(1)
}

/// DataStage names Windows code pages by their numbers, and calls the western one `ENGLISH` where it runs without NLS.
fn dsx_encoding(bytes: &[u8]) -> Option<&'static Encoding> {
    let label = dsx_character_set(bytes)?.as_bytes().to_ascii_lowercase();
    Encoding::for_label_no_replacement(match &label[..] {
        b"english" => b"cp1252",
        b"cp874" => b"windows-874",
        b"cp932" => b"shift_jis",
        b"cp936" => b"gbk",
        b"cp949" => b"euc-kr",
        b"cp950" => b"big5",
        other => other,
    })
}

/// The kept text is UTF-8, and says so to whatever reads it next.
pub(super) fn declare_utf8(mut text: String) -> String {
    let label = declared_encoding(text.as_bytes()).or_else(|| dsx_character_set(text.as_bytes()));
    if let Some(label) = label.map(|label| label.range()) {
        text.replace_range(label, UTF_8.name());
    }
    text
}

/// Files can be hundreds of megabytes, so this makes one copy at most.
pub(super) fn with_line_feeds(text: Cow<'_, str>) -> String {
    if !text.contains('\r') {
        return text.into_owned();
    }
    let mut lines = text.split('\r');
    let mut joined = String::with_capacity(text.len()) + lines.next().unwrap_or_default();
    lines.for_each(|line| joined.extend(["\n", line.strip_prefix('\n').unwrap_or(line)]));
    joined
}
