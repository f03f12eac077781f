//! Tables and views. Only names, columns and queries matter, so every vendor's storage options are passed over.

use braid_schema::{Column, DataType, Diagnostic, Dialect};
use sqlparser::ast;
use sqlparser::tokenizer::Token as TokenKind;

use super::command::{Command, Create, Fill, Kind};
use super::cursor::{Cursor, Token, is, keyword, name_tokens, outermost, parenthesized, split_commas};
use super::parse::{parse_expression, parse_query, parse_type, unreadable};
use crate::sql::alteration::Alteration;
use crate::sql::data_type::{GENERATED, data_type};
use crate::sql::dialect::Rules;
use crate::sql::name::{Name, among, same};

/// Objects that hold no rows and run no SQL.
const PASSIVE: &str = "INDEX SCHEMA DATABASE SEQUENCE TYPE DOMAIN ROLE USER LOGIN GROUP EXTENSION TABLESPACE STATISTICS \
    SYNONYM WAREHOUSE STAGE FORMAT SERVER POLICY COLLATION CAST OPERATOR AGGREGATE LANGUAGE PARTITION CREDENTIAL KEY \
    SOURCE DIRECTORY SECRET MACRO CATALOG LOG SEARCH INTEGRATION";

pub(super) fn create(mut at: Cursor<'_>, rules: Rules) -> Result<Vec<Command>, Diagnostic> {
    let is_cache = at.at("CACHE");
    let modifiers = at.until(|token| is(token, "TABLE VIEW AS ON") || is(token, PASSIVE));
    if at.at(PASSIVE) || (at.sees(1, "LOG") && at.sees(2, "ON")) {
        return Ok(Vec::new());
    }
    let is_view = at.at("VIEW");
    if !at.eat("TABLE VIEW") {
        return Err(Diagnostic::warning("UNSUPPORTED_SQL", "it creates a kind of object that is not read"));
    }
    let has = |words| modifiers.iter().any(|token| is(token, words));
    let if_absent = at.eat_phrase("IF NOT EXISTS");
    let name = named(&mut at)?;
    // Other scripts use Oracle's global temporary tables, which outlast the script that creates them.
    let is_shared = has("GLOBAL") && rules.is(Dialect::Oracle);
    let kind = match is_view {
        _ if is_cache || (has("TEMP TEMPORARY VOLATILE") && !is_shared) => Kind::Temporary,
        true => Kind::View,
        false => Kind::Table,
    };
    let mut create =
        Create { if_absent, is_view, is_global: is_shared, replaces: has("REPLACE"), ..Create::new(name, kind) };
    if !begins_query(at) && *at.kind(0) == TokenKind::LParen {
        let list = at.group().ok_or_else(|| unreadable("its list of columns is never closed"))?;
        elements(list, rules, &mut create);
    }
    options(at, rules, &mut create)?;
    if has("RECURSIVE") {
        create.query = Some(recursive_view(&create, at, rules)?);
    }
    if is_view && create.query.is_none() {
        return Err(unreadable("the view has no query"));
    }
    Ok(if is_cache && create.query.is_none() { Vec::new() } else { vec![Command::Create(create)] })
}

/// `CREATE RECURSIVE VIEW v (columns) AS query` is short for a recursive `WITH` list.
fn recursive_view(view: &Create, mut at: Cursor<'_>, rules: Rules) -> Result<Box<ast::Query>, Diagnostic> {
    at.until_word("AS");
    at.take(1);
    let name = Name::plain(view.name.last());
    let head = [keyword("WITH"), keyword("RECURSIVE"), keyword(name.last()), keyword("AS")];
    let mut query = parse_query(&[head.to_vec(), parenthesized(at.rest), select_all_tokens(&name)].concat(), rules)?;
    for cte in query.with.iter_mut().flat_map(|with| &mut with.cte_tables) {
        cte.alias.columns = view.columns.iter().map(|it| ast::TableAliasColumnDef::from_name(&it.name)).collect();
    }
    Ok(query)
}

fn options(mut at: Cursor<'_>, rules: Rules, create: &mut Create) -> Result<(), Diagnostic> {
    let mut is_plain_files = false;
    while !at.is_done() {
        is_plain_files |= at.at("USING") && at.sees(1, "PARQUET ORC CSV JSON AVRO");
        if begins_query(at) {
            let mut query = at.rest;
            if let Some((index, _)) = outermost(query).filter(|(_, token)| is(token, "WITH")).last()
                && let tail = Cursor::new(&query[index + 1..])
                && (tail.at("DATA") && !tail.sees(1, "AS") && index > 0 || tail.at("NO") && tail.sees(1, "DATA"))
            {
                create.with_rows = tail.at("DATA");
                query = &query[..index];
            }
            create.query = Some(parse_query(query, rules)?);
            break;
        } else if at.eat_phrase("STORED AS") || at.eat_phrase("DEFINED AS") || at.eat_phrase("EXECUTE AS") {
            continue;
        } else if at.eat("AS") {
            // After a list of columns the word may also belong to an option.
            if !begins_query(at) && (create.columns.is_empty() || at.at("VALUES TABLE FROM EXECUTE")) {
                create.query = Some(parse_query(at.take(usize::MAX), rules)?);
            }
        } else if at.eat("CLONE COPY") && !at.at("GRANTS") {
            create.query = Some(select_all(&named(&mut at)?, rules)?);
        } else if at.eat("LIKE") || at.eat_phrase("PARTITION OF") {
            create.like.extend(at.name());
        } else if at.eat("INHERITS") {
            create.like.extend(Cursor::new(at.group().unwrap_or_default()).names());
        } else if at.eat_phrase("PARTITIONED BY") {
            // Hive's partition columns come after the others. Spark may instead name columns that the table has, and
            // moves those to the end if its files are plain ones.
            let items = split_commas(at.group().unwrap_or_default());
            let (typed, named): (Vec<_>, Vec<_>) =
                items.into_iter().partition(|item| !Cursor::new(item).word(1).is_empty());
            create.columns.extend(typed.into_iter().filter_map(|item| column(item, rules)));
            for name in named.into_iter().filter(|_| is_plain_files).filter_map(|item| Cursor::new(item).identifier()) {
                create.columns.sort_by_key(|column| same(&column.name, &name.value));
            }
        } else if at.group().is_none() {
            at.take(1);
        }
    }
    Ok(())
}

pub(super) fn begins_query(mut at: Cursor<'_>) -> bool {
    while at.eat_kind(&TokenKind::LParen) {}
    if !at.eat("WITH") {
        return at.at("SELECT");
    }
    at.eat("RECURSIVE");
    at.identifier().is_some() && {
        at.group();
        at.at("AS") && (*at.kind(1) == TokenKind::LParen || at.sees(1, "MATERIALIZED NOT"))
    }
}

/// The tokens from the first query on.
pub(super) fn from_query(mut at: Cursor<'_>) -> &[Token] {
    while !at.is_done() && !begins_query(at) {
        at.take(1);
    }
    at.rest
}

pub(super) fn select_all(table: &Name, rules: Rules) -> Result<Box<ast::Query>, Diagnostic> {
    parse_query(&select_all_tokens(table), rules)
}

pub(super) fn select_all_tokens(table: &Name) -> Vec<Token> {
    [vec![keyword("SELECT"), Token::wrap(TokenKind::Mul), keyword("FROM")], name_tokens(table)].concat()
}

pub(super) fn elements(list: &[Token], rules: Rules, create: &mut Create) {
    for item in split_elements(list) {
        let mut at = Cursor::new(item);
        if at.eat("LIKE") {
            create.like.extend(at.name());
        } else {
            create.columns.extend(column(item, rules));
        }
    }
}

/// Keeps the commas of `STRUCT<a INT, b INT>` inside their column.
fn split_elements(list: &[Token]) -> Vec<&[Token]> {
    let (mut items, mut start, mut angles) = (Vec::new(), 0, 0usize);
    for (index, token) in outermost(list) {
        match token.token {
            TokenKind::Lt if index > 0 && is(&list[index - 1], "STRUCT ARRAY MAP UNIONTYPE RANGE") => angles += 1,
            TokenKind::Gt => angles = angles.saturating_sub(1),
            TokenKind::ShiftRight => angles = angles.saturating_sub(2),
            TokenKind::Comma if angles == 0 => items.push(&list[std::mem::replace(&mut start, index + 1)..index]),
            _ => {}
        }
    }
    items.push(&list[start..]);
    items
}

/// `None` for a constraint or an index.
fn column(item: &[Token], rules: Rules) -> Option<Column> {
    let mut at = Cursor::new(item);
    if is_constraint(at) {
        return None;
    }
    let name = at.identifier().map(|name| name.value).or_else(|| at.text().map(str::to_owned))?;
    let is_untyped = at.at("AS NOT NULL PRIMARY DEFAULT COMMENT OPTIONS REFERENCES UNIQUE GENERATED CONSTRAINT");
    let declared = parse_type(at.rest, rules).filter(|_| !is_untyped).map(|it| data_type(&it, rules));
    if rules.is(Dialect::Tsql)
        && (at.at("AS ROWVERSION TIMESTAMP") || outermost(at.rest).any(|(_, token)| is(token, "IDENTITY")))
    {
        let spelled = declared.map_or(GENERATED.to_owned(), |declared| format!("{declared} {GENERATED}"));
        return Some(Column { name, data_type: Some(DataType::Other(spelled)) });
    }
    Some(Column { name, data_type: declared })
}

fn is_constraint(at: Cursor<'_>) -> bool {
    let lists_columns =
        |ahead| *at.kind(ahead) == TokenKind::LParen && matches!(at.kind(ahead + 1), TokenKind::Word(_));
    at.at("CONSTRAINT UNIQUE CHECK FULLTEXT SPATIAL")
        || (at.at("PRIMARY FOREIGN") && at.sees(1, "KEY"))
        || (at.at("PERIOD EXCLUDE SUPPLEMENTAL") && at.sees(1, "FOR USING LOG"))
        || (at.at("KEY INDEX")
            && (lists_columns(1)
                || (lists_columns(2) && !at.sees(3, "MAX"))
                || at.sees(2, "CLUSTERED NONCLUSTERED UNIQUE USING")))
}

pub(super) fn alter(mut at: Cursor<'_>, rules: Rules) -> Result<Vec<Command>, Diagnostic> {
    let whole = at;
    at.take(1);
    if at.at("VIEW") && outermost(at.rest).any(|(_, token)| is(token, "SELECT")) {
        return create(whole, rules);
    }
    if !at.eat("TABLE") {
        return Ok(Vec::new());
    }
    at.eat_phrase("IF EXISTS");
    at.eat("ONLY");
    let table = named(&mut at)?;
    if at.at("SWITCH EXCHANGE SWAP APPEND ATTACH TRUNCATE") || (at.at("DROP") && at.sees(1, "PARTITION")) {
        return Err(Diagnostic::warning("UNSUPPORTED_SQL", "it moves or removes a partition's or table's rows"));
    }
    let mut commands = Vec::new();
    let mut verb = "";
    for item in split_elements(at.rest) {
        let mut at = Cursor::new(item);
        // T-SQL says `ADD` once for a whole list.
        if !rules.is(Dialect::Tsql) || verb.is_empty() {
            verb = at.word(0);
            at.take(1);
        }
        let mut new_name = at;
        if among(verb, "RENAME") && (new_name.eat("TO AS") || at.rest.len() == 1) {
            commands.extend(new_name.name().map(|to| renamed(table.clone(), to)));
        } else {
            let alterations = alterations(&verb.to_ascii_uppercase(), at, rules).into_iter().flatten();
            let fill = fill(at, rules);
            let command = |alteration| Command::Alter { table: table.clone(), alteration, fill: fill.clone() };
            commands.extend(alterations.map(command));
        }
    }
    Ok(commands)
}

fn fill(mut at: Cursor<'_>, rules: Rules) -> Fill {
    const FILLS: &str = "DEFAULT AS GENERATED IDENTITY SERIAL SMALLSERIAL BIGSERIAL AUTO_INCREMENT AUTOINCREMENT";
    if !at.rest.iter().any(|token| is(token, FILLS)) {
        return Fill::Null;
    }
    at.until_word(FILLS);
    if !at.eat("DEFAULT") {
        return Fill::Unknown;
    }
    let value = at.until_word("NOT CONSTRAINT CHECK REFERENCES COMMENT AFTER FIRST");
    parse_expression(value, rules).map_or(Fill::Unknown, |value| Fill::Value(Box::new(value)))
}

fn alterations(verb: &str, mut at: Cursor<'_>, rules: Rules) -> Option<Vec<Alteration>> {
    let says_column = at.eat("COLUMN COLUMNS");
    _ = at.eat_phrase("IF NOT EXISTS") || at.eat_phrase("IF EXISTS");
    let is_no_column = at.at("CONSTRAINT PRIMARY FOREIGN KEY INDEX CHECK DEFAULT PARTITION PERIOD ROW")
        || (at.at("SEARCH CLUSTERING") && at.sees(1, "OPTIMIZATION KEY"));
    if is_no_column && !says_column {
        return None;
    }
    let item = at;
    let mut alterations = match verb {
        "ADD" => {
            let list = at.group().unwrap_or(at.rest);
            split_elements(list).into_iter().filter_map(|item| column(item, rules)).map(Alteration::Add).collect()
        }
        "DROP" => {
            let names = Cursor::new(at.group().unwrap_or(at.rest)).names();
            names.iter().map(|name| Alteration::Drop(name.last().to_owned())).collect()
        }
        "RENAME" | "CHANGE" => {
            let from = at.identifier()?.value;
            at.eat("TO");
            vec![Alteration::Rename { from, to: Cursor::new(at.rest).identifier()?.value }]
        }
        "MODIFY" => Vec::new(),
        _ => return None,
    };
    let after = match item.rest {
        [_, _, .., last] if is(last, "FIRST") => None,
        [_, _, .., word, _] if is(word, "AFTER") => {
            Some(Cursor::new(&item.rest[item.rest.len() - 1..]).identifier()?.value)
        }
        _ => return Some(alterations),
    };
    alterations.extend(at.identifier().map(|name| Alteration::Move { name: name.value, after }));
    Some(alterations)
}

pub(super) fn rename(mut at: Cursor<'_>) -> Result<Vec<Command>, Diagnostic> {
    at.take(1);
    at.eat("TABLE OBJECT");
    at.eat_kind(&TokenKind::DoubleColon);
    let pair = |item| {
        let mut at = Cursor::new(item);
        let from = named(&mut at)?;
        at.eat("TO");
        Ok(renamed(from, named(&mut at)?))
    };
    split_commas(at.rest).into_iter().map(pair).collect()
}

/// A table stays in its schema unless the new name gives another.
pub(super) fn renamed(from: Name, mut to: Name) -> Command {
    if !to.is_qualified() {
        to.0.splice(..0, from.0[..from.0.len() - 1].iter().cloned());
    }
    Command::Rename { from, to }
}

pub(super) fn drop(mut at: Cursor<'_>) -> Vec<Command> {
    at.take(1);
    at.eat("TEMP TEMPORARY MATERIALIZED");
    if !at.eat("TABLE VIEW") {
        return Vec::new();
    }
    at.eat_phrase("IF EXISTS");
    at.names().into_iter().map(Command::Drop).collect()
}

pub(super) fn truncate(mut at: Cursor<'_>) -> Result<Vec<Command>, Diagnostic> {
    at.take(1);
    at.eat("TABLE");
    at.eat_phrase("IF EXISTS");
    let mut names = Vec::new();
    loop {
        // PostgreSQL says of each table whether those that inherit from it are meant too.
        at.eat("ONLY");
        names.extend(at.name());
        at.eat_kind(&TokenKind::Mul);
        if !at.eat_kind(&TokenKind::Comma) {
            break;
        }
    }
    if names.is_empty() || at.rest.iter().any(|token| is(token, "PARTITION PARTITIONS")) {
        return Err(Diagnostic::warning("UNSUPPORTED_SQL", "it does not empty a whole table"));
    }
    Ok(names.into_iter().map(Command::Truncate).collect())
}

pub(super) fn named(at: &mut Cursor<'_>) -> Result<Name, Diagnostic> {
    let found = at.kind(0);
    at.name().ok_or_else(|| unreadable(format!("expected a name, found {found}")))
}
