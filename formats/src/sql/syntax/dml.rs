//! Queries and DML, taken apart where sqlparser lacks a dialect's form of them.

use braid_schema::{Diagnostic, Dialect};
use sqlparser::ast;
use sqlparser::tokenizer::Token as Kind;

use super::command::Command;
use super::cursor::{Cursor, Token, is, keyword, outermost, split_commas};
use super::ddl::select_all_tokens;
use super::dynamic;
use super::parse::{parse_query, parse_statement, unreadable};
use super::procedural::call;
use super::transfer::directory;
use crate::sql::dialect::Rules;
use crate::sql::name::Name;

pub(super) fn read(tokens: &[Token], rules: Rules) -> Result<Vec<Command>, Diagnostic> {
    if let Some(assignment) = returning_into(tokens, rules) {
        return Ok(vec![assignment?]);
    }
    let verb = outermost(tokens).find(|(_, token)| is(token, "SELECT INSERT REPLACE UPDATE DELETE MERGE"));
    match verb {
        Some((_, verb)) if is(verb, "SELECT") => select(tokens, rules),
        Some((index, verb)) if is(verb, "INSERT") && outermost(&tokens[..index]).any(|(_, it)| is(it, "FROM")) => {
            from_first(tokens, rules)
        }
        Some((index, _)) if rules.is(Dialect::Tsql) => tsql_change(tokens, index, rules),
        Some((index, verb)) if is(verb, "UPDATE") => Ok(vec![update(tokens, index, rules)?]),
        Some(_) => Ok(vec![Command::Change(Box::new(parse_statement(tokens, rules)?))]),
        None => Ok(vec![Command::Select(parse_query(tokens, rules)?)]),
    }
}

/// A change whose `RETURNING` list goes into variables.
fn returning_into(tokens: &[Token], rules: Rules) -> Option<Result<Command, Diagnostic>> {
    let mut at = Cursor::new(tokens);
    let change = at.until_word("RETURNING RETURN");
    let list = at.eat("RETURNING RETURN").then(|| at.until_word("INTO"))?;
    at.eat("INTO").then(|| {
        at.eat("STRICT");
        let variables = variables(&mut at)?.iter().map(Name::to_string).collect();
        let query = parse_query(&[change, &[keyword("RETURNING")], list].concat(), rules)?;
        Ok(Command::Assign { variables, is_record: false, query })
    })
}

/// What follows `INTO`.
pub(super) fn variables(at: &mut Cursor<'_>) -> Result<Vec<Name>, Diagnostic> {
    let mut names = Vec::new();
    while names.is_empty() || at.eat_kind(&Kind::Comma) {
        at.eat_kind(&Kind::Colon);
        names.push(at.name().ok_or_else(|| unreadable("INTO is followed by no name"))?);
    }
    Ok(names)
}

/// MySQL may list the tables of an `UPDATE` with commas between them.
fn update(tokens: &[Token], verb: usize, rules: Rules) -> Result<Command, Diagnostic> {
    let mut at = Cursor::new(tokens);
    let head = at.take(verb + 1);
    let mut tables = Vec::new();
    for table in split_commas(at.until_word("SET")) {
        if !tables.is_empty() {
            tables.extend(["CROSS", "JOIN"].map(keyword));
        }
        tables.extend_from_slice(table);
    }
    Ok(Command::Change(Box::new(parse_statement(&[head, &tables, at.rest].concat(), rules)?)))
}

fn select(tokens: &[Token], rules: Rules) -> Result<Vec<Command>, Diagnostic> {
    let mut at = Cursor::new(tokens);
    let before = at.until_word("INTO");
    if at.sees(1, "NAME") && at.sees(3, "VALUE") || !at.eat("INTO") {
        return Ok(vec![assignment_or_select(parse_query(tokens, rules)?, rules)]);
    }
    if at.eat("OUTFILE DUMPFILE") {
        let file = at.text().ok_or_else(|| unreadable("INTO OUTFILE names no file"))?.to_owned();
        at.until_word("FROM");
        return Ok(vec![Command::Unload {
            query: parse_query(&[before, at.rest].concat(), rules)?,
            file,
            format: None,
        }]);
    }
    let temporary = at.eat("TEMP TEMPORARY");
    while at.eat("STRICT UNLOGGED TABLE") {}
    let into = variables(&mut at)?;
    Ok(vec![Command::SelectInto { into, temporary, query: parse_query(&[before, at.rest].concat(), rules)? }])
}

/// T-SQL's `SELECT @a = x, @b = y FROM ...`, and the same with MySQL's `:=`.
fn assignment_or_select(query: Box<ast::Query>, rules: Rules) -> Command {
    let variable = |item: &ast::SelectItem| match item {
        ast::SelectItem::ExprWithAlias { alias, .. } if alias.value.starts_with('@') && rules.is(Dialect::Tsql) => {
            Some(alias.value.clone())
        }
        ast::SelectItem::UnnamedExpr(ast::Expr::BinaryOp { left, op: ast::BinaryOperator::Assignment, .. }) => {
            Some(left.to_string())
        }
        _ => None,
    };
    let items = query.body.as_select().map(|select| &select.projection).filter(|items| !items.is_empty());
    match items.and_then(|items| items.iter().map(variable).collect()) {
        Some(variables) => Command::Assign { variables, is_record: false, query },
        None => Command::Select(query),
    }
}

/// T-SQL's `TOP (n)` and `INSERT ... EXEC`, in a statement whose verb is at this position.
fn tsql_change(tokens: &[Token], verb: usize, rules: Rules) -> Result<Vec<Command>, Diagnostic> {
    let mut at = Cursor::new(tokens);
    let mut reworded = at.take(verb + 1).to_vec();
    let top = at.eat("TOP").then(|| at.group()).flatten();
    if top.is_some() && at.at("PERCENT") {
        return Err(Diagnostic::warning("UNSUPPORTED_SQL", "it changes a percentage of the rows"));
    }
    if is(&tokens[verb], "DELETE") && !at.at("FROM") && !outermost(at.rest).any(|(_, token)| is(token, "FROM")) {
        reworded.push(keyword("FROM"));
    }
    let mut commands = Vec::new();
    reworded.extend_from_slice(at.until_word("EXEC EXECUTE"));
    if !at.is_done() {
        commands = call(at, rules)?;
        let (gives_rows, result) = match &mut commands[..] {
            [Command::Call(call)] => (&mut call.gives_rows, call.routine.clone()),
            [Command::Dynamic(dynamic)] => (&mut dynamic.gives_rows, dynamic::result()),
            _ => return Err(unreadable("EXEC names no routine")),
        };
        *gives_rows = true;
        reworded.extend(select_all_tokens(&result));
    }
    if let Some(count) = top {
        reworded.extend([&[keyword("LIMIT")], count].concat());
    }
    commands.push(Command::Change(Box::new(parse_statement(&reworded, rules)?)));
    Ok(commands)
}

/// Hive's `FROM source INSERT ... SELECT ... INSERT ... SELECT ...`, as one statement for each `INSERT`.
fn from_first(tokens: &[Token], rules: Rules) -> Result<Vec<Command>, Diagnostic> {
    let mut at = Cursor::new(tokens);
    let (ctes, from) = (at.until_word("FROM"), at.until_word("INSERT"));
    let mut commands = Vec::new();
    while at.eat("INSERT") {
        let mut insert = Cursor::new(at.until_word("INSERT"));
        let list = insert.until_word("WHERE GROUP HAVING ORDER SORT CLUSTER DISTRIBUTE LIMIT LATERAL");
        let tokens = [ctes, &[keyword("INSERT")], list, from, insert.rest].concat();
        if Cursor::new(list).sees(1, "LOCAL DIRECTORY") {
            let mut head = Cursor::new(list);
            let place = head.until_word("SELECT");
            commands.extend(directory(Cursor::new(&[place, ctes, head.rest, from, insert.rest].concat()), rules)?);
        } else {
            commands.push(Command::Change(Box::new(parse_statement(&tokens, rules)?)));
        }
    }
    Ok(commands)
}
