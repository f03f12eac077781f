//! What a statement says that bears on the result, and that no step states. It is kept as text, to be compared.

use braid_schema::Dialect;
use sqlparser::tokenizer::Token as Kind;

use super::command::Command;
use super::cursor::{Cursor, Token, is, outermost, quoted, text};
use crate::sql::dialect::Rules;

/// The settings of a session that decide which table a name means, or what a value is.
const SESSION: &str = "ROWCOUNT DATEFIRST DATEFORMAT LANGUAGE SEARCH_PATH SCHEMA CURRENT_SCHEMA TIME TIMEZONE TIME_ZONE \
    DATESTYLE SQL_MODE NLS_DATE_FORMAT HIVEVAR HIVECONF VARIABLE";

/// A statement without commands, if it ends or diverts the run, or changes what later ones do. Messages are left out.
pub(in crate::sql) fn effect(tokens: &[Token], rules: Rules) -> Option<String> {
    let at = Cursor::new(tokens);
    let is_severe =
        |token: &Token| matches!(&token.token, Kind::Number(it, _) if matches!(it.parse::<u8>(), Ok(11..=25)));
    let counts = match at.word(0).to_ascii_uppercase().as_str() {
        "THROW" | "SIGNAL" | "RESIGNAL" => return Some("raise an error".to_owned()),
        "RAISE" => return (!at.sees(1, "DEBUG LOG INFO NOTICE WARNING")).then(|| "raise an error".to_owned()),
        "RAISERROR" => return tokens.iter().any(is_severe).then(|| "raise an error".to_owned()),
        "ROLLBACK" => return Some("rollback".to_owned()),
        "RETURN" | "GOTO" | "BREAK" | "CONTINUE" | "LEAVE" | "ITERATE" | "ASSERT" | "USE" | "DEFINE" => true,
        "EXIT" => !rules.is(Dialect::Oracle) || at.sees(1, "WHEN"),
        "SET" => {
            let has_variables = rules.is_any(&[Dialect::Hive, Dialect::Spark]) && *at.kind(2) == Kind::Eq;
            has_variables || at.sees(1, SESSION) || (at.sees(1, "LOCAL SESSION") && at.sees(2, SESSION))
        }
        "ALTER" if at.sees(1, "SESSION") => at.sees(3, SESSION),
        "CREATE" | "ALTER" => (1..4).any(|ahead| at.sees(ahead, "SEQUENCE MACRO SYNONYM UNIQUE")),
        _ => matches!(at.kind(0), Kind::Colon | Kind::Backslash) && at.sees(1, "SETVAR SET"),
    };
    counts.then(|| plainly(tokens))
}

/// Whether a statement that has an [`effect`] may skip, undo or cut short others.
pub(in crate::sql) fn diverts(tokens: &[Token]) -> bool {
    let at = Cursor::new(tokens);
    !at.sees(0, "USE DEFINE SET ALTER CREATE") && !at.sees(1, "SETVAR SET") || at.sees(1, "ROWCOUNT")
}

/// The options of a load or an export: what follows the file.
pub(in crate::sql) fn file_options(command: &Command, tokens: &[Token]) -> Option<String> {
    let (Command::Load { file, .. } | Command::Unload { file, format: None, .. }) = command else { return None };
    let begins_file = |token: &Token| match text(token) {
        Some(text) => text == file,
        None => is(token, "STDIN STDOUT") || (file.starts_with('@') && token.token.to_string().starts_with('@')),
    };
    let (start, _) = outermost(tokens).find(|(_, token)| begins_file(token))?;
    // A stage's path is several tokens with no space between them.
    let is_joined = |pair: &&[Token]| text(&tokens[start]).is_none() && pair[0].span.end == pair[1].span.start;
    let mut rest = Cursor::new(&tokens[start + 1 + tokens[start..].windows(2).take_while(is_joined).count()..]);
    if rest.eat("FROM") && rest.group().is_none() {
        rest.name();
    }
    rest.eat("WITH");
    Some(plainly(rest.until_word("SELECT"))).filter(|options| !options.is_empty())
}

/// The types, defaults and constraints that a `CREATE TABLE` lists.
pub(in crate::sql) fn column_definitions(tokens: &[Token]) -> Option<String> {
    let mut at = Cursor::new(tokens);
    at.until(|token| token.token == Kind::LParen);
    at.group().map(plainly)
}

/// The same text whatever the case of its words, the quotes of its names and its spacing.
pub(in crate::sql) fn plainly(tokens: &[Token]) -> String {
    let mut spelled = String::new();
    for token in tokens {
        let is_tight = matches!(token.token, Kind::Comma | Kind::LParen | Kind::RParen | Kind::Period);
        if !(is_tight || spelled.is_empty() || spelled.ends_with(['(', '.'])) {
            spelled.push(' ');
        }
        spelled += &match (&token.token, text(token)) {
            (Kind::Word(word), _) => word.value.to_lowercase(),
            (_, Some(text)) => quoted(text),
            (other, None) => other.to_string(),
        };
    }
    spelled
}

/// The condition of `ASSERT`, `EXIT WHEN` or `CONTINUE WHEN`.
pub(in crate::sql) fn tested(tokens: &[Token]) -> Option<&[Token]> {
    let mut at = Cursor::new(tokens);
    if at.at("EXIT CONTINUE") {
        at.until_word("WHEN");
    }
    at.eat("ASSERT WHEN").then(|| at.until(|token| token.token == Kind::Comma || is(token, "AS")))
}
