//! The tables that unreadable SQL seems to touch, going by the words before them.

use std::collections::HashSet;

use sqlparser::tokenizer::Token as Kind;

use super::cursor::{Cursor, Token, is, text};
use super::lex::lex;
use crate::sql::dialect::Rules;
use crate::sql::name::{Name, among};

const NOT_TABLES: &str = "SELECT SET WITH VALUES WHERE FROM JOIN ON OF INTO TABLE LATERAL UNNEST DUAL STDIN AS USING \
    GROUP ORDER HAVING UNION LEFT RIGHT INNER FULL CROSS LIMIT CASCADE NOWAIT WHEN";

/// Those read and those written. Strings that begin like a statement are searched too.
pub(in crate::sql) fn touched_tables(tokens: &[Token], rules: Rules) -> (Vec<Name>, Vec<Name>) {
    let (mut reads, mut writes) = scan(tokens);
    for content in tokens.iter().filter_map(text) {
        let first = content.split_whitespace().next().unwrap_or_default();
        if among(first, "SELECT WITH INSERT UPDATE DELETE MERGE TRUNCATE CREATE BEGIN DECLARE FROM JOIN")
            && let Ok(lexed) = lex(content, rules.0)
        {
            let (more_reads, more_writes) = scan(&lexed.tokens);
            reads.extend(more_reads);
            writes.extend(more_writes);
        }
    }
    (reads, writes)
}

fn scan(tokens: &[Token]) -> (Vec<Name>, Vec<Name>) {
    let defines_cte = |it: &&[Token]| is(&it[1], "AS") && it[2].token == Kind::LParen;
    let ctes = tokens.windows(4).filter(|it| is(&it[0], "WITH RECURSIVE") || it[0].token == Kind::Comma);
    let ctes: HashSet<_> =
        ctes.map(|it| &it[1..]).filter(defines_cte).map(|it| it[0].to_string().to_lowercase()).collect();
    let (mut reads, mut writes) = (Vec::new(), Vec::new());
    // Whether each open parenthesis belongs to a function that says `FROM` of a value.
    let mut calls = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        let after = |words| index > 0 && is(&tokens[index - 1], words);
        let mut at = Cursor::new(&tokens[index + 1..]);
        match token.token {
            Kind::LParen => calls.push(after("EXTRACT SUBSTRING TRIM OVERLAY")),
            Kind::RParen => _ = calls.pop(),
            _ if calls.last() == Some(&true) || after("DISTINCT FOR ON KEY") && is(token, "FROM UPDATE DELETE") => {}
            _ if is(token, "INTO UPDATE TABLE VIEW MERGE INSERT TRUNCATE COPY") && !after("LATERAL")
                || (is(token, "FROM") && after("DELETE"))
                || (is(token, "DELETE") && at.at("TOP")) =>
            {
                if at.at("TOP") && *at.kind(1) == Kind::LParen {
                    _ = (at.eat("TOP"), at.group(), at.eat("PERCENT"), at.eat("FROM"));
                }
                _ = at.eat_phrase("IF NOT EXISTS") || at.eat_phrase("IF EXISTS");
                if !at.at("OVERWRITE ALL FIRST IGNORE OR TOP") {
                    writes.extend(table(&mut at));
                }
            }
            _ if is(token, "FROM JOIN") || (is(token, "USING") && !is(&tokens[0], "CREATE")) => {
                while let Some(name) = table(&mut at).filter(|_| *at.kind(0) != Kind::LParen) {
                    reads.push(name);
                    at.eat("AS");
                    if !at.at(NOT_TABLES) {
                        at.identifier();
                    }
                    if !at.eat_kind(&Kind::Comma) {
                        break;
                    }
                }
            }
            _ => {}
        }
    }
    for names in [&mut reads, &mut writes] {
        names.retain(|name| !ctes.contains(&name.to_string().to_lowercase()));
    }
    (reads, writes)
}

fn table(at: &mut Cursor<'_>) -> Option<Name> {
    at.eat("ONLY");
    if at.at(NOT_TABLES) { None } else { at.name() }
}
