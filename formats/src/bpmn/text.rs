//! Cuts users' text to size and breaks it into lines.

use unicode_width::UnicodeWidthChar;

use crate::layout::Size;

const MAX_LABEL_CHARS: usize = 200;
const MAX_DOCUMENTATION_CHARS: usize = 2_000;

/// Text as it is drawn.
#[derive(Default)]
pub(super) struct Paragraph {
    pub(super) lines: Vec<String>,
    /// What the lines hold, unbroken, for tools that break lines themselves.
    pub(super) text: String,
    pub(super) font_size: i64,
    pub(super) size: Size,
}

impl Paragraph {
    /// Breaks between words where it can. Text that needs more lines ends in an ellipsis.
    pub(super) fn wrap(text: &str, font_size: i64, width: i64, max_lines: usize) -> Self {
        let room = width * 100 / font_size;
        let mut lines = Vec::new();
        let (mut rest, mut shown) = (text, text.to_owned());
        while !rest.is_empty() {
            let mut end = line_end(rest, room);
            if end < rest.len() && lines.len() + 1 == max_lines {
                end = fitting(rest, room - advance('…'));
                lines.push(format!("{}…", rest[..end].trim_end()));
                shown = format!("{}…", text[..text.len() - rest.len() + end].trim_end());
                break;
            }
            lines.push(rest[..end].trim_end().to_owned());
            rest = rest[end..].trim_start();
        }
        let widest = lines.iter().map(|line| line.chars().map(advance).sum::<i64>()).max().unwrap_or(0);
        let size = Size { width: (widest * font_size + 99) / 100, height: lines.len() as i64 * line_height(font_size) };
        Self { lines, text: shown, font_size, size }
    }
}

pub(super) fn line_height(font_size: i64) -> i64 {
    font_size + 3
}

fn line_end(text: &str, room: i64) -> usize {
    let end = fitting(text, room);
    if end == text.len() || text[end..].starts_with(' ') {
        return end;
    }
    let after = |(at, letter): (usize, char)| at + letter.len_utf8();
    let breaks = |is_break: fn(char) -> bool| text[..end].char_indices().rfind(|(_, it)| is_break(*it)).map(after);
    // A word is broken only if it would not fit on a line of its own either.
    let space = breaks(|letter| letter == ' ').filter(|&start| {
        let word = text[start..].split(' ').next().unwrap_or_default();
        fitting(word, room) == word.len()
    });
    let punctuation = || breaks(|letter| " _./\\,(-".contains(letter) || letter.width() == Some(2));
    let capital = || {
        let mut capitals = text[..end].rmatch_indices(char::is_uppercase).map(|(at, _)| at);
        capitals.find(|&at| text[..at].ends_with(char::is_lowercase))
    };
    space.or_else(punctuation).or_else(capital).unwrap_or(end)
}

/// The length in bytes of the longest start that fits, which is at least one character.
fn fitting(text: &str, room: i64) -> usize {
    let mut used = 0;
    let overflow = text.char_indices().find(|&(at, letter)| {
        used += advance(letter);
        at > 0 && used > room
    });
    overflow.map_or(text.len(), |(at, _)| at)
}

/// In hundredths of the font's size. The reader's font is not known, so this errs on the wide side of Arial.
fn advance(letter: char) -> i64 {
    match letter {
        'i' | 'j' | 'l' | 'I' | '\'' | '|' => 28,
        ' ' | '.' | ',' | ':' | ';' | '/' | '\\' => 32,
        'f' | 't' | 'r' | '(' | ')' | '[' | ']' | '-' | '!' => 39,
        'c' | 's' | 'z' | '_' => 54,
        'm' | 'M' | 'W' | '%' | '@' | '…' => 97,
        'w' | '=' | '<' | '>' | '+' | '#' | '&' => 80,
        _ => match letter.width() {
            Some(0) => 0,
            Some(2) => 100,
            _ if letter.is_uppercase() => 72,
            _ => 62,
        },
    }
}

/// On one line, and short enough for a label.
pub(super) fn tidy(text: &str) -> String {
    let words =
        text.split(|letter: char| letter.is_whitespace() || letter.is_control()).filter(|word| !word.is_empty());
    shorten(&words.take(MAX_LABEL_CHARS).collect::<Vec<_>>().join(" "), MAX_LABEL_CHARS)
}

pub(super) fn document(text: &str) -> String {
    shorten(text.trim(), MAX_DOCUMENTATION_CHARS)
}

fn shorten(text: &str, most: usize) -> String {
    text.char_indices().nth(most).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}

/// The last part of a path.
pub(super) fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).find(|part| !part.is_empty()).unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::*;

    #[test]
    fn text_breaks_at_words_then_at_punctuation_then_anywhere() {
        let texts = [
            "Keep rows where total > 100",
            "Read warehouse.customer_address",
            "ComparisonErrorDetails",
            "表输入表输入表输入表输入",
            &"x".repeat(99),
        ];
        let lines = texts.map(|text| Paragraph::wrap(text, 12, 100, 3).lines.join("|") + "\n");
        expect![[r#"
        Keep rows|where total >|100
        Read|warehouse.|customer_add…
        Comparison|ErrorDetails
        表输入表输入表输|入表输入
        xxxxxxxxxxxxx|xxxxxxxxxxxxx|xxxxxxxxxxx…
    "#]]
        .assert_eq(&lines.concat());
    }
}
