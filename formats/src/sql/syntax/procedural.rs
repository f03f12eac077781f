//! Variables, cursors and calls.

use braid_schema::{Diagnostic, Dialect};
use sqlparser::ast;
use sqlparser::tokenizer::Token as TokenKind;

use super::command::{Argument, Command, Create, Invocation, Kind, Shape};
use super::cursor::{Cursor, Token, is, keyword, parenthesized, split_commas};
use super::ddl::{begins_query, elements, from_query, named, renamed, select_all};
use super::dynamic::{execute, execute_for, executesql, unknown_text};
use super::parse::{check_nesting, parse_expression, parse_query, parse_values, unreadable};
use crate::sql::dialect::Rules;
use crate::sql::name::{Name, among};

type Commands = Result<Vec<Command>, Diagnostic>;

/// `variable := value`, if that is what the statement is.
pub(super) fn assignment(tokens: &[Token], rules: Rules) -> Option<Commands> {
    let mut at = Cursor::new(tokens);
    at.eat_kind(&TokenKind::Colon);
    let name = at.name()?;
    let assigns = at.eat_kind(&TokenKind::Assignment) || at.eat_kind(&TokenKind::Eq);
    assigns.then(|| Ok(vec![assign(vec![spelled(&name)], at.rest, rules)?]))
}

fn spelled(variable: &Name) -> String {
    variable.0.iter().map(|part| &*part.value).collect::<Vec<_>>().join(".")
}

pub(super) fn assign(variables: Vec<String>, value: &[Token], rules: Rules) -> Result<Command, Diagnostic> {
    let query = match Cursor::new(value).group().filter(|_| variables.len() > 1) {
        Some(inside) if begins_query(Cursor::new(inside)) => parse_query(inside, rules)?,
        Some(inside) => parse_values(inside, rules)?,
        None => parse_values(value, rules)?,
    };
    Ok(Command::Assign { variables, is_record: false, query })
}

/// What follows `SET`. A setting of the session is no command.
pub(super) fn set(tokens: &[Token], rules: Rules) -> Commands {
    let mut commands = Vec::new();
    for item in split_commas(tokens) {
        let mut at = Cursor::new(item);
        let is_declared = at.eat("VAR VARIABLE");
        let names = at.group().map_or_else(|| Vec::from_iter(at.name()), |list| Cursor::new(list).names());
        let variables: Vec<_> = names.iter().map(spelled).collect();
        let operator = at.until(|token| matches!(token.token, TokenKind::Eq | TokenKind::Assignment));
        at.take(1);
        let is_user_variable = variables.iter().all(|name| name.starts_with('@') && !name.starts_with("@@"));
        let has_bare_variables = rules.is_any(&[Dialect::Bigquery, Dialect::Mysql, Dialect::Snowflake]);
        let reads = at.rest.iter().any(|token| is(token, "SELECT"));
        if variables.is_empty() || at.is_done() || !(is_user_variable || has_bare_variables || is_declared || reads) {
            continue;
        }
        let command = match operator {
            _ if at.at("CURSOR") => cursor(Name::plain(&variables[0]), at, rules),
            [] => assign(variables, at.rest, rules),
            // `SET @total += value`.
            [_] => assign(variables, &[item[..2].to_vec(), parenthesized(at.rest)].concat(), rules),
            _ => continue,
        };
        if command.is_ok() || is_user_variable || reads {
            commands.push(command?);
        }
    }
    Ok(commands)
}

/// One declaration, or T-SQL's list of them, without the word `DECLARE`.
pub(super) fn declaration(tokens: &[Token], rules: Rules) -> Commands {
    check_nesting(tokens)?;
    let mut at = Cursor::new(tokens);
    if at.at("PRAGMA") {
        return Ok(Vec::new());
    }
    if at.eat("TYPE SUBTYPE") {
        let name = at.word(0).to_owned();
        at.take(2);
        if at.at("TABLE VARRAY") {
            at.until_word("OF");
            at.take(1);
        }
        return Ok(Vec::from_iter(shape(at).map(|shape| Command::Shape(name, shape))));
    }
    if at.eat("CURSOR") || (1..4).any(|ahead| at.sees(ahead, "CURSOR RESULTSET")) {
        let name = named(&mut at)?;
        let has_query = at.rest.iter().any(|token| is(token, "SELECT"));
        return Ok(if has_query { vec![cursor(name, at, rules)?] } else { Vec::new() });
    }
    let mut commands = Vec::new();
    // In `DECLARE a, b INT DEFAULT 0` the names share what follows the last one.
    let mut variables = Vec::new();
    for item in split_commas(tokens) {
        let mut at = Cursor::new(item);
        at.eat_phrase("OR REPLACE");
        at.eat("VARIABLE");
        let Some(name) = at.identifier() else { continue };
        at.eat("AS");
        if at.eat("TABLE") {
            let mut create = Create { is_local: true, ..Create::new(Name(vec![name]), Kind::Temporary) };
            elements(at.group().unwrap_or_default(), rules, &mut create);
            commands.push(Command::Create(create));
            continue;
        }
        commands.push(Command::Declare(name.value.clone()));
        commands.extend(shape(at).map(|shape| Command::Shape(name.value.clone(), shape)));
        variables.push(name.value);
        if at.is_done() {
            continue;
        }
        at.until(|token| matches!(token.token, TokenKind::Eq | TokenKind::Assignment) || is(token, "DEFAULT"));
        at.take(1);
        for variable in variables.drain(..).filter(|_| !at.is_done()) {
            commands.push(assign(vec![variable], at.rest, rules)?);
        }
    }
    Ok(commands)
}

/// What a type says of a record's fields.
fn shape(mut at: Cursor<'_>) -> Option<Shape> {
    if at.eat("RECORD") {
        let fields = split_commas(at.group().unwrap_or_default()).into_iter();
        return Some(Shape::Fields(fields.filter_map(|field| Some(Cursor::new(field).identifier()?.value)).collect()));
    }
    let name = at.name()?;
    match at.eat_kind(&TokenKind::Mod) {
        true => at.at("ROWTYPE").then_some(Shape::Row(name)),
        false => Some(Shape::Type(name.last().to_owned())),
    }
}

/// A cursor is a temporary table of its query's rows.
pub(super) fn cursor(name: Name, at: Cursor<'_>, rules: Rules) -> Result<Command, Diagnostic> {
    let query = from_query(at);
    let mut lock = Cursor::new(query);
    let before_lock = lock.until_word("FOR");
    let tokens = if lock.sees(1, "UPDATE READ") { before_lock } else { query };
    Ok(cursor_over(name, parse_query(tokens, rules)?))
}

fn cursor_over(name: Name, query: Box<ast::Query>) -> Command {
    Command::Create(Create { query: Some(query), is_local: true, ..Create::new(name, Kind::Temporary) })
}

/// `OPEN` and `FETCH`.
pub(super) fn cursor_step(mut at: Cursor<'_>, rules: Rules) -> Commands {
    if at.eat("OPEN") {
        let name = named(&mut at)?;
        at.until_word("FOR");
        return match at.eat("FOR") {
            false => Ok(Vec::new()),
            true if begins_query(at) => Ok(vec![cursor(name, at, rules)?]),
            true => {
                at.eat("EXECUTE");
                execute_for(at, rules, |query| cursor_over(name, query))
            }
        };
    }
    let before = at.until_word("BULK INTO");
    at.eat_phrase("BULK COLLECT");
    if !at.eat("INTO") {
        return Ok(Vec::new());
    }
    let name = named(&mut Cursor::new(&before[before.len() - 1..]))?;
    let variables = at.names().iter().map(spelled).collect();
    Ok(vec![Command::Assign { variables, is_record: false, query: select_all(&name, rules)? }])
}

/// What follows `FOR` in the head of a loop.
pub(super) fn loop_variable(tokens: &[Token], rules: Rules) -> Commands {
    let mut at = Cursor::new(tokens);
    let variables: Vec<_> = at.names().iter().map(spelled).collect();
    at.eat("IN AS");
    let mut after_cursor = at;
    // The ends of a range, `first..last`, look like a name with an empty part.
    let cursor = after_cursor.name().filter(|name| name.0.iter().all(|part| !part.value.is_empty()));
    let is_record = variables.len() == 1;
    after_cursor.group();
    let query = match cursor {
        _ if at.eat("EXECUTE") => {
            return execute_for(at, rules, |query| Command::Assign { variables, is_record, query });
        }
        _ if at.eat("ARRAY") => {
            return Ok(vec![assign(variables, &[vec![keyword("unnest")], parenthesized(at.rest)].concat(), rules)?]);
        }
        _ if begins_query(at) => parse_query(at.rest, rules)?,
        Some(cursor) if after_cursor.is_done() => select_all(&cursor, rules)?,
        _ => return Ok(variables.into_iter().map(Command::Declare).collect()),
    };
    Ok(vec![Command::Assign { is_record, variables, query }])
}

/// What follows `RETURN`. Only a query's rows count as a result.
pub(super) fn returned(tokens: &[Token], rules: Rules) -> Commands {
    let mut at = Cursor::new(tokens);
    at.eat("QUERY");
    if at.eat("EXECUTE") {
        return execute_for(at, rules, Command::Select);
    }
    if !tokens.iter().any(|token| is(token, "SELECT")) {
        return Ok(Vec::new());
    }
    Ok(vec![Command::Select(parse_query(at.rest, rules).or_else(|_| parse_values(at.rest, rules))?)])
}

/// The query for the value of a statement `RETURN value` that reads no table.
pub(in crate::sql) fn returned_value(tokens: &[Token], rules: Rules) -> Option<Command> {
    let mut at = Cursor::new(tokens);
    (at.eat("RETURN") && !at.is_done()).then(|| parse_values(at.rest, rules).ok().map(Command::Select))?
}

pub(super) fn call(mut at: Cursor<'_>, rules: Rules) -> Commands {
    let whole = at;
    let is_dynamic = at.at("EXECUTE") && !rules.is_any(&[Dialect::Tsql, Dialect::Oracle]);
    at.eat("EXEC EXECUTE CALL PERFORM");
    let is_trigger_action = at.eat("FUNCTION PROCEDURE");
    if at.word(0).starts_with('@') && *at.kind(1) == TokenKind::Eq {
        at.take(2);
    }
    if at.at("AS") {
        return Ok(Vec::new());
    }
    if at.eat("IMMEDIATE")
        || (is_dynamic && !is_trigger_action)
        || (*at.kind(0) == TokenKind::LParen && !whole.at("PERFORM"))
    {
        return execute(at, rules);
    }
    let routine = at.name().filter(|name| !name.last().starts_with('@'));
    if routine.as_ref().is_some_and(|name| among(name.last(), "SP_EXECUTESQL")) {
        return executesql(at.rest, rules);
    }
    let list = at.group();
    if whole.at("PERFORM") && (list.is_none() || !at.is_done()) {
        return Ok(vec![Command::Select(parse_values(&whole.rest[1..], rules)?)]);
    }
    let routine = routine.ok_or_else(unknown_text)?;
    if !whole.at("EXEC EXECUTE CALL") && !at.is_done() {
        return Err(unreadable(format!("no known statement begins with `{}`", whole.kind(0))));
    }
    if is_housekeeping(&routine) {
        return Ok(Vec::new());
    }
    let arguments = split_commas(list.unwrap_or(at.rest)).into_iter().map(|item| argument(item, rules));
    let arguments = arguments.collect::<Result<Vec<_>, _>>()?;
    Ok(vec![table_rename(&routine, &arguments).unwrap_or(Command::Call(Invocation {
        routine,
        arguments,
        gives_rows: false,
    }))])
}

fn argument(item: &[Token], rules: Rules) -> Result<Argument, Diagnostic> {
    let mut at = Cursor::new(item);
    let is_named = matches!(at.kind(1), TokenKind::RArrow | TokenKind::Assignment)
        || (*at.kind(1) == TokenKind::Eq && rules.is(Dialect::Tsql));
    let name = is_named.then(|| at.take(2)[0].token.to_string());
    let value = parse_expression(at.until_word("OUT OUTPUT"), rules)?;
    Ok(Argument { name, value, is_output: !at.is_done() })
}

/// The engines' own procedures for messages, descriptions and statistics.
fn is_housekeeping(routine: &Name) -> bool {
    const OWN: &str = "SP_ADDEXTENDEDPROPERTY SP_UPDATEEXTENDEDPROPERTY SP_DROPEXTENDEDPROPERTY SP_UPDATESTATS \
        SP_REFRESHVIEW SP_RECOMPILE DBMS_OUTPUT DBMS_STATS DBMS_APPLICATION_INFO RAISE_APPLICATION_ERROR";
    routine.0.iter().any(|part| among(&part.value, OWN))
}

/// `sp_rename 'old', 'new'`.
fn table_rename(routine: &Name, arguments: &[Argument]) -> Option<Command> {
    let name = |argument: &Argument| match &argument.value {
        ast::Expr::Value(text) => {
            let text = text.value.clone().into_string()?;
            Some(Name::new(text.split('.').map(|part| ast::Ident::new(part.trim_matches(['[', ']'])))))
        }
        _ => None,
    };
    match arguments {
        [from, to] if among(routine.last(), "SP_RENAME") => {
            Some(renamed(name(from).filter(|it| it.0.len() < 3)?, name(to)?))
        }
        _ => None,
    }
}
