//! Text to commands. Scripts, control flow and DDL are read here; queries and DML are left to sqlparser, one statement
//! at a time, so that a statement which cannot be read costs only itself.

mod bind_cursors;
mod boundary;
mod command;
mod cursor;
mod ddl;
mod detect;
mod dml;
mod dump;
mod dynamic;
mod enclosing;
mod guess;
mod jumps;
mod lex;
mod next_rows;
mod parse;
mod procedural;
mod reword;
mod routine;
mod structure;
mod tokenize;
mod transfer;
pub(super) mod unmodelled;

pub(super) use command::{Argument, Command, Create, Fill, Invocation, Kind, Shape};
pub(super) use cursor::{Token, line, quoted, spell};
pub(super) use dump::{MAX_ROWS, MORE_ROWS};
pub(super) use dynamic::{Dynamic, result as dynamic_result, unknown_text};
pub(super) use guess::touched_tables;
pub(super) use lex::{Lexed, lex};
pub(super) use parse::{fits_spare_stack, parse_expression, with_stack_for};
pub(super) use procedural::returned_value;
pub(super) use reword::{PIVOT_KEYS, TRAVERSAL, UNREAD};
pub(super) use structure::{
    Condition, Node, Routine, Script, Statement, commands, made_tables, read_script, statements,
};
