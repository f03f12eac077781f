//! Walks a run of tokens that holds no white space or comments.

use sqlparser::ast::Ident;
use sqlparser::tokenizer::Token as Kind;
pub(in crate::sql) use sqlparser::tokenizer::TokenWithSpan as Token;

use crate::sql::name::{Name, among};

/// These stand for the dollar quotes around a routine's body, whose tokens lie between them.
pub(super) const BODY_START: Kind = Kind::Char('\u{27e6}');
pub(super) const BODY_END: Kind = Kind::Char('\u{27e7}');
/// A `GO` or `/` on a line of its own.
pub(super) const BATCH_END: Kind = Kind::Char('\u{b6}');

/// Where the tokenizer gave up.
pub(super) const UNCLOSED: Kind = Kind::Char(char::REPLACEMENT_CHARACTER);

/// Every `words` argument is a list of alternatives with spaces between them.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub rest: &'a [Token],
}

impl<'a> Cursor<'a> {
    pub fn new(tokens: &'a [Token]) -> Self {
        Self { rest: tokens }
    }

    pub fn is_done(&self) -> bool {
        self.rest.is_empty()
    }

    pub fn kind(&self, ahead: usize) -> &'a Kind {
        self.rest.get(ahead).map_or(&Kind::EOF, |token| &token.token)
    }

    /// The unquoted word that far ahead, or nothing.
    pub fn word(&self, ahead: usize) -> &'a str {
        self.rest.get(ahead).map_or("", word)
    }

    pub fn at(&self, words: &str) -> bool {
        self.sees(0, words)
    }

    pub fn sees(&self, ahead: usize, words: &str) -> bool {
        among(self.word(ahead), words)
    }

    pub fn take(&mut self, count: usize) -> &'a [Token] {
        let (taken, rest) = self.rest.split_at(count.min(self.rest.len()));
        self.rest = rest;
        taken
    }

    pub fn eat(&mut self, words: &str) -> bool {
        self.at(words) && !self.take(1).is_empty()
    }

    pub fn eat_kind(&mut self, kind: &Kind) -> bool {
        self.kind(0) == kind && !self.take(1).is_empty()
    }

    /// Takes these words in a row, or nothing.
    pub fn eat_phrase(&mut self, phrase: &str) -> bool {
        let found = phrase.split(' ').enumerate().all(|(ahead, word)| self.sees(ahead, word));
        found && !self.take(phrase.split(' ').count()).is_empty()
    }

    /// Takes what comes before the first such token outside parentheses and `CASE`, or all that is left.
    pub fn until(&mut self, stop: impl Fn(&Token) -> bool) -> &'a [Token] {
        let found = outermost(self.rest).find(|(_, token)| stop(token));
        self.take(found.map_or(self.rest.len(), |(index, _)| index))
    }

    pub fn until_word(&mut self, words: &str) -> &'a [Token] {
        self.until(|token| is(token, words))
    }

    /// Takes a pair of parentheses and gives what is inside.
    pub fn group(&mut self) -> Option<&'a [Token]> {
        if *self.kind(0) != Kind::LParen {
            return None;
        }
        let mut depth = 0;
        let end = self.rest.iter().take_while(|token| !ends_statement(token)).position(|token| {
            depth += i32::from(token.token == Kind::LParen) - i32::from(token.token == Kind::RParen);
            depth == 0
        })?;
        Some(&self.take(end + 1)[1..end])
    }

    pub fn identifier(&mut self) -> Option<Ident> {
        let token = self.rest.first()?;
        let (value, quote_style) = match &token.token {
            Kind::Word(word) => (word.value.clone(), word.quote_style),
            Kind::DoubleQuotedString(text) => (text.clone(), Some('"')),
            Kind::Placeholder(text) => (text.clone(), None),
            _ => return None,
        };
        self.take(1);
        Some(Ident { value, quote_style, span: token.span })
    }

    pub fn name(&mut self) -> Option<Name> {
        let mut parts = vec![self.identifier()?];
        loop {
            // A BigQuery project has hyphens in its name.
            while let ([hyphen, next, ..], Some(last)) = (self.rest, parts.last_mut())
                && hyphen.token == Kind::Minus
                && last.span.end == hyphen.span.start
            {
                last.value = format!("{}-{}", last.value, next.token);
                last.span = self.take(2)[1].span;
            }
            // The tokenizer takes the point after such a name's last digits for part of a number.
            let has_point =
                parts.last_mut().is_some_and(|last| last.value.ends_with('.') && last.value.pop().is_some());
            if !has_point && !self.eat_kind(&Kind::Period) {
                return Some(Name::new(parts));
            }
            if self.eat_kind(&Kind::Period) {
                parts.push(Ident::new(""));
            }
            parts.push(self.identifier()?);
        }
    }

    /// Names with commas between them.
    pub fn names(&mut self) -> Vec<Name> {
        let mut names = Vec::from_iter(self.name());
        while self.eat_kind(&Kind::Comma) {
            names.extend(self.name());
        }
        names
    }

    pub fn text(&mut self) -> Option<&'a str> {
        let found = text(self.rest.first()?)?;
        self.take(1);
        Some(found)
    }
}

pub(super) fn word(token: &Token) -> &str {
    match &token.token {
        Kind::Word(word) if word.quote_style.is_none() => &word.value,
        _ => "",
    }
}

pub(super) fn text(token: &Token) -> Option<&str> {
    match &token.token {
        Kind::SingleQuotedString(text)
        | Kind::DoubleQuotedString(text)
        | Kind::NationalStringLiteral(text)
        | Kind::EscapedStringLiteral(text)
        | Kind::TripleSingleQuotedString(text)
        | Kind::TripleDoubleQuotedString(text) => Some(text),
        Kind::DollarQuotedString(quoted) => Some(&quoted.value),
        Kind::QuoteDelimitedStringLiteral(quoted) => Some(&quoted.value),
        _ => None,
    }
}

pub(super) fn is(token: &Token, words: &str) -> bool {
    let word = word(token);
    !word.is_empty() && among(word, words)
}

pub(super) fn ends_statement(token: &Token) -> bool {
    token.token == Kind::SemiColon || token.token == BATCH_END || token.token == BODY_END
}

pub(super) fn keyword(word: &str) -> Token {
    Token::wrap(Kind::make_keyword(word))
}

pub(super) fn parenthesized(tokens: &[Token]) -> Vec<Token> {
    [&[Token::wrap(Kind::LParen)], tokens, &[Token::wrap(Kind::RParen)]].concat()
}

pub(super) fn name_tokens(name: &Name) -> Vec<Token> {
    let kinds = name.0.iter().flat_map(|part| [Kind::Period, Kind::make_word(&part.value, part.quote_style)]);
    kinds.skip(1).map(Token::wrap).collect()
}

/// The tokens outside parentheses and `CASE`, with their positions, up to and with the end of the statement.
pub(super) fn outermost(tokens: &[Token]) -> impl Iterator<Item = (usize, &Token)> {
    let (mut parentheses, mut cases) = (0usize, 0usize);
    tokens.iter().enumerate().filter(move |(_, token)| {
        let outside = parentheses == 0 && cases == 0;
        match token.token {
            Kind::LParen | Kind::LBracket | Kind::LBrace => parentheses += 1,
            Kind::RParen | Kind::RBracket | Kind::RBrace => parentheses = parentheses.saturating_sub(1),
            _ if parentheses == 0 && is(token, "CASE") => cases += 1,
            _ if parentheses == 0 && is(token, "END") => cases = cases.saturating_sub(1),
            _ => {}
        }
        outside || ends_statement(token)
    })
}

/// The items of a list.
pub(super) fn split_commas(tokens: &[Token]) -> Vec<&[Token]> {
    let mut cursor = Cursor::new(tokens);
    let mut items = Vec::new();
    while !cursor.is_done() {
        items.push(cursor.until(|token| token.token == Kind::Comma));
        cursor.take(1);
    }
    items
}

pub(in crate::sql) fn line(tokens: &[Token]) -> Option<u32> {
    tokens.iter().find_map(|token| u32::try_from(token.span.start.line).ok().filter(|line| *line > 0))
}

/// The tokens as text, with one space wherever they stood apart.
pub(in crate::sql) fn spell(tokens: &[Token]) -> String {
    let mut text = String::new();
    for (index, token) in tokens.iter().enumerate() {
        if index > 0 && tokens[index - 1].span.end != token.span.start {
            text.push(' ');
        }
        match &token.token {
            kind if *kind == BODY_START || *kind == BODY_END => text.push_str("$$"),
            Kind::SingleQuotedString(content) => text.push_str(&quoted(content)),
            other => text.push_str(&other.to_string()),
        }
    }
    text
}

/// The text as a string in SQL.
pub(in crate::sql) fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}
