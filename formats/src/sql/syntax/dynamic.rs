//! Statements that run a string as SQL.

use braid_schema::{Diagnostic, Dialect};
use sqlparser::ast;
use sqlparser::tokenizer::Token as Kind;

use super::command::Command;
use super::cursor::{Cursor, Token, parenthesized, split_commas, word};
use super::ddl::select_all;
use super::dml::variables;
use super::parse::{parse_expression, parse_values};
use crate::sql::dialect::Rules;
use crate::sql::name::{Name, same};

/// The table under which the next command finds the rows of dynamic SQL.
const RESULT: &str = "(result)";

pub(in crate::sql) struct Dynamic {
    pub text: ast::Expr,
    /// The values of the text's placeholders, each with its name if it has one.
    values: Vec<(Option<String>, Vec<Token>)>,
    pub gives_rows: bool,
}

pub(in crate::sql) fn result() -> Name {
    Name::plain(RESULT)
}

pub(in crate::sql) fn unknown_text() -> Diagnostic {
    Diagnostic::warning("DYNAMIC_SQL", "it runs SQL that is put together at run time")
}

/// `text [INTO variables] [USING values]`, with the clauses in either order.
pub(super) fn execute(mut at: Cursor<'_>, rules: Rules) -> Result<Vec<Command>, Diagnostic> {
    const CLAUSES: &str = "BULK INTO USING RETURNING";
    let text = parse_expression(at.until_word(CLAUSES), rules).map_err(|_| unknown_text())?;
    let (mut values, mut into) = (Vec::new(), Vec::new());
    while !at.is_done() {
        at.eat_phrase("BULK COLLECT");
        if at.eat("INTO") {
            at.eat("STRICT");
            into = variables(&mut at)?.iter().map(Name::to_string).collect();
        } else if at.eat("USING") {
            let mut list = Cursor::new(at.until_word(CLAUSES));
            let inside = rules.is(Dialect::Snowflake).then(|| list.group()).flatten();
            values = split_commas(inside.unwrap_or(list.rest)).into_iter().map(used_value).collect();
        } else {
            return Err(unknown_text());
        }
    }
    let mut commands = vec![Command::Dynamic(Box::new(Dynamic { text, values, gives_rows: !into.is_empty() }))];
    if !into.is_empty() {
        commands.push(Command::Assign { variables: into, is_record: false, query: select_all(&result(), rules)? });
    }
    Ok(commands)
}

/// The same, followed by a command that is made of the query for its rows.
pub(super) fn execute_for(
    at: Cursor<'_>,
    rules: Rules,
    reader: impl FnOnce(Box<ast::Query>) -> Command,
) -> Result<Vec<Command>, Diagnostic> {
    let Some(Command::Dynamic(mut dynamic)) = execute(at, rules)?.into_iter().next() else {
        return Err(unknown_text());
    };
    dynamic.gives_rows = true;
    Ok(vec![Command::Dynamic(dynamic), reader(select_all(&result(), rules)?)])
}

fn used_value(item: &[Token]) -> (Option<String>, Vec<Token>) {
    let mut at = Cursor::new(item);
    while at.eat("IN OUT") {}
    let value = at.until_word("AS").to_vec();
    (at.eat("AS").then(|| format!("@{}", at.word(0))), value)
}

/// What follows `sp_executesql`: the text, the declaration of its parameters, and their values.
pub(super) fn executesql(list: &[Token], rules: Rules) -> Result<Vec<Command>, Diagnostic> {
    let mut arguments = split_commas(list).into_iter().map(|item| {
        let mut at = Cursor::new(item);
        let name = (*at.kind(1) == Kind::Eq).then(|| word(&at.take(2)[0]).to_owned());
        (name, at.until_word("OUT OUTPUT"))
    });
    let text = arguments.next().and_then(|(_, text)| parse_expression(text, rules).ok()).ok_or_else(unknown_text)?;
    let declared = arguments.next().and_then(|(_, list)| Cursor::new(list).text()).unwrap_or_default();
    let mut names = declared.split([',', ' ', '\t', '\n']).filter(|name| name.starts_with('@')).map(str::to_owned);
    let values = arguments.map(|(name, value)| (name.or(names.next()), value.to_vec())).collect();
    Ok(vec![Command::Dynamic(Box::new(Dynamic { text, values, gives_rows: false }))])
}

/// MySQL's `PREPARE name FROM text` keeps the text as a variable would.
pub(super) fn prepare(mut at: Cursor<'_>, rules: Rules) -> Result<Vec<Command>, Diagnostic> {
    let variables = vec![at.word(1).to_owned()];
    at.take(3);
    Ok(vec![Command::Assign { variables, is_record: false, query: parse_values(at.rest, rules)? }])
}

impl Dynamic {
    /// The tokens of its text, with the values in the places of their placeholders.
    pub fn bind(&self, tokens: &[Token], rules: Rules) -> Vec<Token> {
        let (mut bound, mut at, mut in_turn) = (Vec::new(), Cursor::new(tokens), 0..);
        while let Some(token) = at.take(1).first() {
            let numbered = |number: usize| self.values.get(number);
            let named = |name: &str| self.values.iter().find(|(it, _)| it.as_ref().is_some_and(|it| same(it, name)));
            let is_oracles = rules.is(Dialect::Oracle) && !self.values.is_empty();
            let value = match &token.token {
                Kind::Colon if is_oracles && !at.take(1).is_empty() => in_turn.next().and_then(numbered),
                Kind::Placeholder(_) if is_oracles => in_turn.next().and_then(numbered),
                Kind::Placeholder(name) if let Some(Ok(number)) = name.get(1..).map(str::parse::<usize>) => {
                    number.checked_sub(1).and_then(numbered)
                }
                Kind::Placeholder(name) => named(name),
                _ => named(word(token)),
            };
            match value.map(|(_, value)| &value[..]) {
                None => bound.push(token.clone()),
                Some([only]) => bound.push(only.clone()),
                Some(value) => bound.extend(parenthesized(value)),
            }
        }
        bound
    }
}
