//! Cursors whose rows depend on parameters or variables. Those take their values where the cursor is opened.

use std::collections::{HashMap, HashSet};

use braid_schema::{Diagnostic, Dialect};
use sqlparser::tokenizer::Token as Kind;

use super::command::{Command, Create};
use super::cursor::{Cursor, Token, is, split_commas, word};
use super::ddl::begins_query;
use super::enclosing::Repeats;
use super::procedural::{assign, cursor};
use super::structure::{Node, Parameter, Statement, statements_mut};
use crate::sql::dialect::Rules;
use crate::sql::name::{Name, same};

struct Declared<'a> {
    name: Name,
    /// Each with its default.
    parameters: Vec<(&'a str, &'a [Token])>,
    /// The query, in which each parameter has the name of a variable of its own.
    query: Vec<Token>,
}

pub(super) fn bind_cursors(nodes: &mut [Node<'_>], parameters: &[Parameter], rules: Rules, repeats: &mut Repeats) {
    // T-SQL takes the values where the cursor is declared.
    if rules.is(Dialect::Tsql) {
        return;
    }
    let mut variables: HashSet<_> = parameters.iter().map(|it| it.name.to_lowercase()).collect();
    let mut cursors = HashMap::new();
    for Statement { tokens, commands: outcome } in statements_mut(nodes) {
        let Ok(commands) = outcome else { continue };
        match &commands[..] {
            [Command::Declare(name), ..] => _ = variables.insert(name.to_lowercase()),
            [Command::Create(Create { name, is_local: true, query: Some(_), .. })]
                if tokens.iter().take(5).any(|token| is(token, "CURSOR")) =>
            {
                let (key, declared) = (name.last().to_lowercase(), Declared::of(name.clone(), tokens));
                cursors.remove(&key);
                if !declared.parameters.is_empty() || declared.uses(&variables) {
                    *outcome = declared.without_rows(rules);
                    cursors.insert(key, declared);
                }
            }
            _ if let Some((name, arguments)) = opened(tokens)
                && let Some(declared) = cursors.get(&name.last().to_lowercase()) =>
            {
                let opening = repeats.spend(&declared.query).and_then(|()| declared.open(arguments, rules));
                *outcome = opening.map(|opening| opening.into_iter().chain(commands.drain(..)).collect());
            }
            _ => {}
        }
    }
}

/// `OPEN name (arguments)` or `FOR record IN name (arguments)`.
fn opened(tokens: &[Token]) -> Option<(Name, &[Token])> {
    let mut at = Cursor::new(tokens);
    if at.at("FOR") && at.sees(2, "IN") {
        at.take(3);
    } else if !at.eat("OPEN") {
        return None;
    }
    let (name, arguments) = (at.name()?, at.group().unwrap_or_default());
    at.is_done().then_some((name, arguments))
}

impl<'a> Declared<'a> {
    fn of(name: Name, tokens: &'a [Token]) -> Self {
        let (mut at, mut parameters) = (Cursor::new(tokens), Vec::new());
        while !at.is_done() && !begins_query(at) {
            match at.group() {
                Some(list) => parameters = split_commas(list).into_iter().filter_map(parameter).collect(),
                None => _ = at.take(1),
            }
        }
        let mut declared = Self { name, parameters, query: at.rest.to_vec() };
        let names: HashSet<_> = declared.parameters.iter().map(|(name, _)| name.to_lowercase()).collect();
        for (position, token) in at.rest.iter().enumerate().skip(1) {
            let is_function = at.rest.get(position + 1).is_some_and(|next| next.token == Kind::LParen);
            let is_column = at.rest[position - 1].token == Kind::Period || is(&at.rest[position - 1], "AS");
            if !is_function && !is_column && names.contains(&word(token).to_lowercase()) {
                declared.query[position].token = Kind::make_word(&declared.variable(word(token)), None);
            }
        }
        declared
    }

    fn variable(&self, parameter: &str) -> String {
        format!("{parameter} of {}", self.name.last())
    }

    fn uses(&self, variables: &HashSet<String>) -> bool {
        self.query.iter().any(|token| variables.contains(&word(token).to_lowercase()))
    }

    /// Records take their fields from it before it is opened.
    fn without_rows(&self, rules: Rules) -> Result<Vec<Command>, Diagnostic> {
        let mut empty = cursor(self.name.clone(), Cursor::new(&self.query), rules)?;
        if let Command::Create(create) = &mut empty {
            create.with_rows = false;
        }
        Ok(self.parameters.iter().map(|(name, _)| Command::Declare(self.variable(name))).chain([empty]).collect())
    }

    fn open(&self, arguments: &[Token], rules: Rules) -> Result<Vec<Command>, Diagnostic> {
        let arguments = split_commas(arguments);
        let is_named = |it: &&&[Token]| matches!(Cursor::new(it).kind(1), Kind::RArrow | Kind::Assignment);
        let mut commands = Vec::new();
        for (position, (name, default)) in self.parameters.iter().enumerate() {
            let named = arguments.iter().filter(is_named).find(|it| same(word(&it[0]), name)).map(|it| &it[2..]);
            let value = named.or(arguments.get(position).filter(|it| !is_named(it)).copied()).unwrap_or(default);
            commands.push(assign(vec![self.variable(name)], value, rules)?);
        }
        commands.push(cursor(self.name.clone(), Cursor::new(&self.query), rules)?);
        Ok(commands)
    }
}

fn parameter(tokens: &[Token]) -> Option<(&str, &[Token])> {
    let mut at = Cursor::new(tokens);
    at.until(|token| token.token == Kind::Assignment || is(token, "DEFAULT"));
    at.take(1);
    Some((word(tokens.first()?), at.rest))
}
