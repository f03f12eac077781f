//! Statements about files: bulk loads, exports, and the commands of psql, sqlcmd, SQL*Plus and the MySQL client.

use braid_schema::{Delimited, Diagnostic, Dialect, FileFormat};
use sqlparser::ast;
use sqlparser::tokenizer::Token as Kind;

use super::command::Command;
use super::cursor::{Cursor, Token, is, spell, split_commas};
use super::ddl::{begins_query, from_query, named, select_all};
use super::parse::{parse_query, unreadable};
use super::structure::Statement;
use crate::sql::dialect::Rules;

/// Takes a command that ends with its line, if one begins here.
pub(super) fn client_command<'a>(cursor: &mut Cursor<'a>, rules: Rules, is_outermost: bool) -> Option<Statement<'a>> {
    const SQL_PLUS: &str =
        "SET PROMPT REM REMARK SPOOL WHENEVER DEFINE UNDEFINE COLUMN SHOW CONNECT ACCEPT VARIABLE EXIT";
    let is_script = cursor.word(0).starts_with('@') || matches!(cursor.kind(0), Kind::AtSign | Kind::AtAt);
    let is_command = match cursor.kind(0) {
        Kind::Backslash => true,
        Kind::Colon => cursor.sees(1, "R SETVAR ON CONNECT"),
        _ if !is_outermost => false,
        _ => cursor.at("SOURCE") || is_script || (rules.is(Dialect::Oracle) && cursor.at(SQL_PLUS)),
    };
    if !is_command {
        return None;
    }
    let line = cursor.rest[0].span.start.line;
    let tokens = cursor.take(cursor.rest.iter().take_while(|token| token.span.start.line == line).count());
    let mut at = Cursor::new(tokens);
    let has_sigil = at.eat_kind(&Kind::Backslash) || at.eat_kind(&Kind::Colon);
    let commands = if at.at("COPY") {
        copy(at, rules)
    } else if is_script || at.eat(if has_sigil { "I IR R INCLUDE INCLUDE_RELATIVE" } else { "SOURCE" }) {
        Ok(vec![Command::Include(spell(at.rest).trim_matches(['@', '\'', '"', ';', ' ']).to_owned())])
    } else {
        Ok(Vec::new())
    };
    Some(Statement { tokens, commands })
}

/// `COPY`, `BULK INSERT` and `LOAD DATA`.
pub(super) fn copy(mut at: Cursor<'_>, rules: Rules) -> Result<Vec<Command>, Diagnostic> {
    if at.eat("LOAD") {
        return if at.at("DATA") { load_data(at) } else { Ok(Vec::new()) };
    }
    at.take(1);
    if at.eat("INTO INSERT") && (at.word(0).starts_with('@') || matches!(at.kind(0), Kind::SingleQuotedString(_))) {
        let file = location(Cursor::new(at.until_word("FROM")));
        at.take(1);
        let query = match at.group() {
            Some(query) => parse_query(query, rules)?,
            None => select_all(&named(&mut at)?, rules)?,
        };
        return Ok(vec![Command::Unload { query, file, format: None }]);
    }
    if let Some(query) = at.group() {
        at.eat("TO");
        return Ok(vec![Command::Unload {
            query: parse_query(query, rules)?,
            file: location(at),
            format: format(at, rules),
        }]);
    }
    let table = named(&mut at)?;
    let listed = at.group();
    if at.eat("TO") {
        let mut query = select_all(&table, rules)?;
        if let (Some(listed), ast::SetExpr::Select(select)) = (listed, &mut *query.body) {
            let columns = Cursor::new(listed).names().into_iter().flat_map(|name| name.0);
            let item = |column| ast::SelectItem::UnnamedExpr(ast::Expr::Identifier(column));
            select.projection = columns.map(item).collect();
        }
        return Ok(vec![Command::Unload { query, file: location(at), format: format(at, rules) }]);
    }
    if !at.eat("FROM") || begins_query(at) {
        return Err(Diagnostic::warning("UNSUPPORTED_SQL", "the load does not read a plain file"));
    }
    Ok(vec![Command::Load { table, columns: column_names(listed), file: location(at), replaces: false }])
}

/// What DuckDB's `COPY ... TO` makes of a path and its options, if all of them are understood.
fn format(mut at: Cursor<'_>, rules: Rules) -> Option<FileFormat> {
    let path = at.text().filter(|_| rules.is(Dialect::Duckdb))?;
    let mut kind = path.rsplit('.').next()?.to_lowercase();
    // The ending also picks a compression, and for some a delimiter.
    if !matches!(kind.as_str(), "csv" | "txt" | "parquet") {
        return None;
    }
    let mut text =
        Delimited { delimiter: ',', quote: Some('"'), header: true, carriage_return: false, columns: Vec::new() };
    at.eat("WITH");
    for option in split_commas(at.group().unwrap_or_default()).into_iter().filter(|option| !option.is_empty()) {
        let mut option = Cursor::new(option);
        let name = option.word(0).to_lowercase();
        option.take(1);
        let value = option.text().map_or_else(|| spell(option.rest), str::to_owned);
        match name.as_str() {
            "format" => kind = value.to_lowercase(),
            "header" => text.header = !matches!(value.to_lowercase().as_str(), "false" | "0"),
            "delimiter" | "delim" | "sep" => text.delimiter = value.parse().ok()?,
            _ => return None,
        }
    }
    match kind.as_str() {
        _ if !at.is_done() => None,
        "parquet" => Some(FileFormat::Parquet),
        "csv" | "txt" => Some(FileFormat::Delimited(text)),
        _ => None,
    }
}

fn load_data(mut at: Cursor<'_>) -> Result<Vec<Command>, Diagnostic> {
    at.until_word("INFILE INPATH");
    at.take(1);
    let file = at.text().ok_or_else(|| unreadable("LOAD DATA names no file"))?.to_owned();
    let replaces = at.until_word("TABLE").iter().any(|token| is(token, "OVERWRITE"));
    at.take(1);
    let table = named(&mut at)?;
    if at.eat("PARTITION") {
        at.group();
    }
    at.until(|token| token.token == Kind::LParen || is(token, "SET"));
    let mut columns = column_names(at.group());
    if at.eat("SET") {
        let set = split_commas(at.rest).into_iter().filter_map(|item| Cursor::new(item).identifier());
        columns.extend(set.map(|column| column.value));
    }
    columns.retain(|column| !column.starts_with('@'));
    Ok(vec![Command::Load { table, columns, file, replaces }])
}

/// Hive's `INSERT OVERWRITE DIRECTORY`.
pub(super) fn directory(mut at: Cursor<'_>, rules: Rules) -> Result<Vec<Command>, Diagnostic> {
    at.until_word("DIRECTORY");
    at.take(1);
    Ok(vec![Command::Unload { query: parse_query(from_query(at), rules)?, file: location(at), format: None }])
}

/// BigQuery's `EXPORT DATA`.
pub(super) fn export(mut at: Cursor<'_>, rules: Rules) -> Result<Vec<Command>, Diagnostic> {
    let options = at.until_word("AS");
    let mut uri = Cursor::new(&options[options.iter().position(|token| is(token, "URI")).unwrap_or(0)..]);
    uri.take(2);
    at.take(1);
    Ok(vec![Command::Unload { query: parse_query(at.rest, rules)?, file: location(uri), format: None }])
}

fn column_names(list: Option<&[Token]>) -> Vec<String> {
    Cursor::new(list.unwrap_or_default()).names().iter().map(|name| name.last().to_owned()).collect()
}

/// A quoted path, or one without spaces such as `STDIN` or a Snowflake stage.
fn location(mut at: Cursor<'_>) -> String {
    at.eat("PROGRAM");
    let joined = at.rest.windows(2).take_while(|pair| pair[0].span.end == pair[1].span.start).count();
    at.text().map_or_else(|| spell(at.take(joined + 1)), str::to_owned)
}
