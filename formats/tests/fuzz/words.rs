//! Damages text word by word: expressions, SQL, settings and sheets.

use rand::Rng;
use rand::seq::IndexedRandom;

/// Values at which arithmetic, slicing and quoting tend to break.
#[rustfmt::skip]
const EDGES: &[&str] = &[
    "", " ", "0", "-1", "1", "255", "65536", "2147483647", "-2147483648", "4294967295", "4294967296",
    "9223372036854775807", "-9223372036854775808", "18446744073709551615", "18446744073709551616", "1e308", "1e-999",
    "1e999999999", "0.", ".5", "0x", "NaN", "inf", "99999999999999999999999999999999999999999", "é", "İ", "ß", "\u{2003}",
    "\u{feff}", "😀", "\n", "\t", "\\", "\"", "'", "''", "\"\"", "`", "(", ")", "()", "[", "]", "{", "}", ",", ";", ":", ".",
    "..", "/", "|", "?", "*", "#", "##", "@", "$", "$$", "${", "${x}", "%%", "{{", "/*", "*/", "--", "//", "=", "+", "-", "!",
    "&", "<", ">", "\\u", "null", "true", "Y", "N", "password=", "://a:b@",
];

/// What nests: the text before and after.
#[rustfmt::skip]
const WRAPS: &[(&str, &str)] = &[
    ("(", ")"), ("[", "]"), ("{", "}"), ("-", ""), ("!", ""), ("NOT ", ""), ("f(", ")"), ("IIF(1,", ",0)"),
    ("1?", ":0"), ("1?0:", ""), ("If 1 Then ", " Else 0"), ("CASE WHEN 1 THEN ", " END"), ("(SELECT ", ")"),
    ("BEGIN ", " END"), ("if(a){", "}"), ("(DT_I4)", ""), ("${", "}"), ("", ".trim()"), ("", "[1]"), ("", "+1"),
];

/// One change to a text. `other` is a text of the same kind, which lends its words.
pub fn mutate(text: &str, other: &str, random: &mut impl Rng) -> String {
    let (words, lent) = (split(text), split(other));
    let (before, chosen, after) = stretch(&words, random);
    let times = times(chosen.len() + 8, random);
    let changed = match random.random_range(0..12) {
        0 => String::new(),
        1 => return before,
        2 => chosen.repeat(times),
        3 | 4 => stretch(&lent, random).1,
        5 => chosen + &stretch(&lent, random).1,
        6 => words.choose(random).copied().unwrap_or_default().to_owned(),
        7 => chosen + edge(random),
        8 => {
            let (open, close) = WRAPS.choose(random).expect("there are some");
            open.repeat(times) + &chosen + &close.repeat(times)
        }
        // What surrounds the words surrounds them again, so the text's own syntax nests.
        9 => {
            let (open, inner, close) = stretch(&split(&chosen), random);
            open.repeat(times) + &inner + &close.repeat(times)
        }
        _ => edge(random).to_owned(),
    };
    before + &changed + &after
}

pub fn edge(random: &mut impl Rng) -> &'static str {
    EDGES.choose(random).expect("there are some")
}

/// How often to repeat so many bytes: mostly a few times, and now and then enough to show what grows too fast.
pub fn times(bytes: usize, random: &mut impl Rng) -> usize {
    let times = match random.random_range(0..40) {
        0 => 20_000,
        1..4 => random.random_range(20..300),
        _ => random.random_range(2..5),
    };
    times.min(2 + 200_000 / bytes.max(1))
}

/// Some words in a row, with the text before and after them. Those that open with a bracket end with its partner.
fn stretch(words: &[&str], random: &mut impl Rng) -> (String, String, String) {
    let start = random.random_range(0..words.len().max(1));
    let mut depths = words[start..].iter().scan(0, |depth, word| {
        *depth += i32::from(*word == "(") - i32::from(*word == ")");
        Some(*depth)
    });
    let most = *[1, 1, 1, 3, 8, 40].choose(random).expect("there are some");
    let least = random.random_range(0..most);
    let length = depths.nth(least).filter(|depth| *depth > 0).and_then(|_| depths.position(|depth| depth == 0));
    let end = words.len().min(start + least + 1 + length.map_or(0, |more| more + 1));
    (words[..start].concat(), words[start..end].concat(), words[end..].concat())
}

/// Names and numbers, runs of spaces, and single signs.
fn split(mut text: &str) -> Vec<&str> {
    let is_letter = |sign: char| sign.is_alphanumeric() || sign == '_';
    let next = || {
        let first = text.chars().next()?;
        let rest = match first {
            ' ' => text.trim_start_matches(' '),
            _ if is_letter(first) => text.trim_start_matches(is_letter),
            _ => &text[first.len_utf8()..],
        };
        let word;
        (word, text) = text.split_at(text.len() - rest.len());
        Some(word)
    };
    std::iter::from_fn(next).collect()
}
