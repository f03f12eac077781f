//! Hands one statement's tokens to sqlparser, within limits.

use braid_schema::{Diagnostic, Dialect, Limit};
use sqlparser::ast;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Token as Kind, Whitespace};

use super::cursor::{Token, UNCLOSED, ends_statement, is, keyword};
use super::reword::reword;
use crate::sql::dialect::Rules;

/// sqlparser's grammars each lack some of their dialect's syntax, which another often has.
const FALLBACKS: [Option<Dialect>; 7] = [
    None,
    Some(Dialect::Postgres),
    Some(Dialect::Snowflake),
    Some(Dialect::Duckdb),
    Some(Dialect::Mysql),
    Some(Dialect::Tsql),
    Some(Dialect::Bigquery),
];

/// Runs `work` on a stack that is deep enough for any tree made of these tokens. sqlparser nests a chain of `AND`s or
/// `UNION`s one level for each link, and drops it by recursion. Pages that are never touched cost nothing.
pub(in crate::sql) fn with_stack_for<T>(tokens: &[Token], work: impl FnOnce() -> T) -> T {
    stacker::grow((64 << 20) + 256 * longest_statement(tokens), work)
}

/// Whether these tokens can be read too on a stack that was made for others.
pub(in crate::sql) fn fits_spare_stack(tokens: &[Token]) -> bool {
    longest_statement(tokens) <= 100_000
}

fn longest_statement(tokens: &[Token]) -> usize {
    tokens.split(ends_statement).map(<[Token]>::len).max().unwrap_or(0)
}

pub(super) fn parse_statement(tokens: &[Token], rules: Rules) -> Result<ast::Statement, Diagnostic> {
    parse(tokens, rules, |parser| parser.parse_statement())
}

pub(super) fn parse_query(tokens: &[Token], rules: Rules) -> Result<Box<ast::Query>, Diagnostic> {
    parse(tokens, rules, |parser| parser.parse_query())
}

/// The query that selects these values.
pub(super) fn parse_values(tokens: &[Token], rules: Rules) -> Result<Box<ast::Query>, Diagnostic> {
    parse_query(&[&[keyword("SELECT")], tokens].concat(), rules)
}

pub(in crate::sql) fn parse_expression(tokens: &[Token], rules: Rules) -> Result<ast::Expr, Diagnostic> {
    parse(tokens, rules, |parser| parser.parse_expr())
}

/// The type that the tokens begin with.
pub(super) fn parse_type(tokens: &[Token], rules: Rules) -> Option<ast::DataType> {
    parser(tokens.to_vec(), rules).parse_data_type().ok()
}

pub(super) fn unreadable(problem: impl Into<String>) -> Diagnostic {
    Diagnostic::warning("SQL_SYNTAX", problem)
}

pub(super) fn templated() -> Diagnostic {
    Diagnostic::warning("UNSUPPORTED_SQL", "a template decides what its text is")
}

pub(super) fn too_deep() -> Diagnostic {
    Diagnostic::warning("LIMIT_EXCEEDED", Limit::SqlDepth.refusal("the SQL nests more than", "deep"))
}

fn parse<T>(
    tokens: &[Token],
    rules: Rules,
    read: impl Fn(&mut Parser<'_>) -> Result<T, ParserError>,
) -> Result<T, Diagnostic> {
    check_nesting(tokens)?;
    let attempt = |grammar| {
        let mut parser = parser(reword(tokens, rules), grammar);
        let tree = read(&mut parser)?;
        match parser.peek_token() {
            next if next.token == Kind::EOF => Ok(tree),
            next => parser.expected("the end of the statement", next),
        }
    };
    attempt(rules).or_else(|error| match error {
        ParserError::RecursionLimitExceeded => Err(too_deep()),
        _ if tokens.iter().any(|token| token.token == UNCLOSED) => {
            Err(unreadable("a quote or comment is never closed"))
        }
        _ if tokens.windows(2).any(is_template_logic) => Err(templated()),
        ParserError::ParserError(problem) | ParserError::TokenizerError(problem) => {
            let mut others = FALLBACKS.into_iter().map(Rules).filter(|other| *other != rules);
            // Columns are left out because templates shift them.
            let problem = problem.rsplit_once(", Column: ").map_or(&*problem, |(before, _)| before);
            let problem = problem.replace("Expected: ", "expected ").replace("found: ", "found ");
            others.find_map(|other| attempt(other).ok()).ok_or_else(|| unreadable(problem.replace(" Line: ", " line ")))
        }
    })
}

fn parser(tokens: Vec<Token>, rules: Rules) -> Parser<'static> {
    // Only a few rules, those for `:name` and hyphenated names, look at white space.
    let mut spaced: Vec<Token> = Vec::with_capacity(tokens.len() * 2);
    for token in tokens {
        if spaced.last().is_some_and(|last| last.span.end != token.span.start) {
            spaced.push(Token::wrap(Kind::Whitespace(Whitespace::Space)));
        }
        spaced.push(token);
    }
    // A level of nesting takes sqlparser up to three of its own, and a plain statement a few.
    let levels = 3 * Limit::SqlDepth.get().max(Limit::SqlDepth.default_value());
    Parser::new(rules.grammar()).with_recursion_limit(levels).with_tokens_with_locations(spaced)
}

pub(super) fn check_nesting(tokens: &[Token]) -> Result<(), Diagnostic> {
    let mut depths = tokens.iter().scan(0usize, |depth, token| {
        match token.token {
            Kind::LParen | Kind::LBracket => *depth += 1,
            Kind::RParen | Kind::RBracket => *depth = depth.saturating_sub(1),
            _ if is(token, "CASE") => *depth += 1,
            _ if is(token, "END") => *depth = depth.saturating_sub(1),
            _ => {}
        }
        Some(*depth)
    });
    let mut negations = tokens.split(|token| !is(token, "NOT")).map(<[Token]>::len);
    let most = Limit::SqlDepth.get();
    if depths.any(|depth| depth > most) || negations.any(|count| count > most) { Err(too_deep()) } else { Ok(()) }
}

/// Jinja's `{%` and `{{`, and SqlRender's `} ?`.
pub(super) fn is_template_logic(pair: &[Token]) -> bool {
    matches!(
        (&pair[0].token, &pair[1].token),
        (Kind::LBrace, Kind::Mod | Kind::LBrace) | (Kind::RBrace, Kind::Placeholder(_))
    )
}
