//! Turns what differs between the callers' texts for one setting into variables.

use std::sync::LazyLock;

use regex::Regex;

use super::names::Names;
use super::occurrence::depends_on_file;

/// A quoted text, a comment with its line end, a variable, a word, or any other character.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?s)'[^']*'|"[^"]*"|(?:--|#)[^\n]*\n?|(?:\$\{[^{}\n]+\}|%%[\w.]+%%|\$\[[\w,]+\]|\w)+|\S"#)
        .expect("it is valid")
});

/// A mapping's parameters, each with its value in every call.
pub(super) struct Parameters<'a> {
    pub list: Vec<(String, Vec<String>)>,
    prefix: String,
    names: Names,
    /// The callers' files, whose own variables no parameter may hide.
    texts: Vec<&'a str>,
}

impl<'a> Parameters<'a> {
    pub fn new(title: &str, texts: Vec<&'a str>) -> Self {
        Self { list: Vec::new(), prefix: variable_name(title), names: Names::default(), texts }
    }

    /// The mapping's text for a setting that has these texts in the calls, if it is not just the first of them.
    pub fn generalize(&mut self, tag: &str, texts: &[&str], is_moved: bool) -> Option<String> {
        let is_tied = |text: &&str| depends_on_file(text, is_moved);
        if texts.iter().all(|text| *text == texts[0]) && !texts.iter().any(is_tied) {
            return None;
        }
        if tag != "sql" || texts.iter().any(is_tied) {
            return Some(self.variable(tag, texts));
        }
        // Only the words that differ, so that the statement can still be read in the mapping.
        let tokens: Vec<Vec<_>> = texts.iter().map(|text| TOKEN.find_iter(text).collect()).collect();
        let (first, shortest) = (&tokens[0], tokens.iter().map(Vec::len).min().unwrap_or(0));
        let agree = |place: &dyn Fn(usize) -> usize| {
            tokens.iter().all(|own| own[place(own.len())].as_str() == first[place(first.len())].as_str())
        };
        // Each span is a number of tokens to skip at the start, and one at the end.
        let spans: Vec<(usize, usize)> = if tokens.iter().all(|own| own.len() == first.len()) {
            (0..shortest).filter(|place| !agree(&|_| *place)).map(|place| (place, shortest - 1 - place)).collect()
        } else if shortest == 0 {
            return Some(self.variable(tag, texts));
        } else {
            // A token is left to every text, since the tools take an empty argument for none.
            let start = (0..shortest - 1).take_while(|place| agree(&|_| *place)).count();
            vec![(start, (0..shortest - 1 - start).take_while(|back| agree(&|length| length - 1 - back)).count())]
        };
        let (mut general, mut done) = (String::new(), 0);
        for (start, end) in &spans {
            let range = |own: &[regex::Match<'_>]| own[*start].start()..own[own.len() - 1 - end].end();
            let values: Vec<_> = texts.iter().zip(&tokens).map(|(text, own)| &text[range(own)]).collect();
            let unquoted = values.iter().map(|value| {
                value
                    .strip_prefix('\'')?
                    .strip_suffix('\'')
                    .filter(|it| !it.is_empty() && it.trim() == *it && !it.contains('\''))
            });
            general += &texts[0][done..range(first).start];
            general += &match unquoted.collect::<Option<Vec<_>>>() {
                Some(inside) => format!("'{}'", self.variable(tag, &inside)),
                None => self.variable(tag, &values),
            };
            done = range(first).end;
        }
        (!spans.is_empty()).then(|| general + &texts[0][done..])
    }

    /// Places whose values agree in every call share one.
    fn variable(&mut self, tag: &str, values: &[&str]) -> String {
        if let Some((name, _)) = self.list.iter().find(|(_, known)| known == values) {
            return format!("${{{name}}}");
        }
        let spell = |number: &str| format!("{}_{}{number}", self.prefix, variable_name(tag));
        let name = self.names.take_if(spell, |name| !self.texts.iter().any(|text| text.contains(name)));
        self.list.push((name.clone(), values.iter().map(|value| (*value).to_owned()).collect()));
        format!("${{{name}}}")
    }
}

fn variable_name(text: &str) -> String {
    text.chars().map(|it| if it.is_ascii_alphanumeric() { it.to_ascii_uppercase() } else { '_' }).collect()
}
